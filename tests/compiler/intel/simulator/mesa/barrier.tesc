#version 450
layout(vertices = 12) out;
layout(location = 0) in vec4 a[];
layout(location = 0) out vec4 o[];
layout(location = 1) patch out vec4 p;

void main()
{
    o[gl_InvocationID] = a[gl_InvocationID & 1] * float(gl_InvocationID);
    barrier();
    if (gl_InvocationID == 0)
        p = o[11] + o[7];
}
