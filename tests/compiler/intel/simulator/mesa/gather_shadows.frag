#version 450
layout(binding = 0) uniform sampler2DArrayShadow s;
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 0) out vec4 o;

void main()
{
    o = textureGatherOffset(s, a.xyz, b.x, ivec2(gl_FragCoord.xy) & 7);
}
