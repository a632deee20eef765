#version 450
layout(lines, invocations = 3) in;
layout(points, max_vertices = 2) out;
layout(location = 0) in vec4 a[];
layout(location = 1) in ivec4 b[];
layout(location = 0) out vec4 o;

void main()
{
    gl_Position = a[gl_InvocationID & 1];
    gl_Layer = gl_InvocationID;
    o = vec4(b[1]);
    EmitVertex();
    if (b[0].x > 1) {
        gl_Position = a[0];
        gl_Layer = 0;
        o = -a[1];
        EmitVertex();
    }
}
