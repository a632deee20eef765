#version 450
layout(binding = 0) uniform sampler2DShadow s;
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 0) out vec4 o;

void main()
{
    o = vec4(texture(s, a.xyz), texture(s, b.xyz, a.w), textureLod(s, a.zyx, b.w),
             textureLod(s, b.zyx, 0.0));
}
