#version 450
layout(binding = 0) uniform samplerCubeArray s;
layout(location = 0) flat in ivec4 a;
layout(location = 1) flat in uvec4 b;
layout(location = 0) out ivec4 o;

void main()
{
    o = ivec4(textureSize(s, 0), 1);
}
