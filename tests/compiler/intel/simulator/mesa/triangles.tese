#version 450
layout(triangles) in;
layout(location = 0) in vec4 a[];
layout(location = 1) patch in vec4 p;
layout(location = 0) out vec4 o;

void main()
{
    gl_Position = a[0] * gl_TessCoord.x + a[1] * gl_TessCoord.y + a[2] * gl_TessCoord.z;
    o = p + vec4(gl_TessLevelOuter[0], gl_TessLevelOuter[2], gl_TessLevelInner[0], gl_PrimitiveID);
}
