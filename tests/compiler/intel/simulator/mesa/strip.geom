#version 450
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
layout(std140, binding = 0) uniform Block {
    ivec4 n;
    vec4 u[8];
};
layout(location = 0) in vec4 a[];
layout(location = 0) out vec4 o;

void main()
{
    for (int i = 0; i < 3; i++) {
        gl_Position = gl_in[i].gl_Position * u[0];
        o = a[2 - i] + float(gl_PrimitiveIDIn);
        EmitVertex();
    }
}
