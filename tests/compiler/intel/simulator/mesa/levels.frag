#version 450
layout(binding = 0) uniform sampler2D s;
layout(binding = 1) uniform sampler2DShadow depths;
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 0) out vec4 o;

void main()
{
    o = textureQueryLod(s, b.zw).xyxy + textureGather(depths, a.xy, b.x);
}
