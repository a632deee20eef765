#version 450
layout(binding = 0) uniform sampler2D s;
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 2) flat in ivec2 c;
layout(location = 0) out vec4 o;

void main()
{
    o = textureGather(s, a.xy, 2) + textureGatherOffset(s, b.xy, ivec2(1, -2), 1);
    o += textureGatherOffset(s, a.zw, (c & 15) - 8);
}
