#version 450
layout(isolines) in;
layout(location = 0) in vec4 a[];
layout(location = 1) patch in vec4 p;
layout(location = 0) out vec4 o;

void main()
{
    gl_Position = mix(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_TessCoord.x);
    o = vec4(gl_TessLevelOuter[0], gl_TessLevelOuter[1], p.x, a[1].y);
}
