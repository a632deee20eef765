#version 450
layout(binding = 0) uniform sampler2D s;
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 0) out vec4 o;

void main()
{
    o = textureOffset(s, a.xy, ivec2(-3, 5)) + textureGrad(s, a.zw, b.xy, b.zw);
    o.x += textureLodOffset(s, b.xy, a.x, ivec2(7, -8)).y;
}
