#version 450
layout(binding = 0) uniform sampler1DShadow s;
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 0) out vec4 o;

void main()
{
    o = vec4(texture(s, a.xyz), textureProj(s, vec4(a.xyz, 2.0)), 0, 0);
}
