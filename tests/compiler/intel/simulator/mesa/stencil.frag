#version 450
#extension GL_ARB_shader_stencil_export : require
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 0) out vec4 o;

void main()
{
    o = a;
    gl_FragStencilRefARB = int(gl_FragCoord.x) & 255;
    gl_FragDepth = b.x;
}
