#version 450
layout(quads) in;
layout(location = 0) in vec4 a[];
layout(location = 1) patch in vec4 p;
layout(location = 0) out vec4 o;

void main()
{
    gl_Position = a[gl_TessCoord.x > 0.5 ? 0 : gl_TessCoord.y > 0.5 ? 1 : 2] * p;
    o = vec4(gl_TessLevelOuter[1], gl_TessLevelOuter[3], gl_TessLevelInner[0],
             gl_TessLevelInner[1]);
}
