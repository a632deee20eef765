#version 450
layout(binding = 0) uniform samplerCube s;
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 0) out vec4 o;

void main()
{
    o = texture(s, a.xyz) + textureQueryLod(s, b.xyz).xyxy;
}
