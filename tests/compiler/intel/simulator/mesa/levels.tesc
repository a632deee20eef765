#version 450
layout(vertices = 3) out;
layout(location = 0) in vec4 a[];
layout(location = 0) out vec4 o[];
layout(location = 1) patch out vec4 p;

void main()
{
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    o[gl_InvocationID].yz = a[2 - gl_InvocationID].xw;
    gl_TessLevelOuter[0] = a[0].x;
    gl_TessLevelOuter[1] = a[1].y;
    gl_TessLevelOuter[2] = a[2].z;
    gl_TessLevelInner[0] = float(gl_PrimitiveID);
    p = a[1];
}
