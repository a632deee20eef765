#version 450
layout(binding = 0) uniform sampler2D s;
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 0) out vec4 o;

void main()
{
    o = textureGatherOffsets(s, a.xy, ivec2[](ivec2(1, 2), ivec2(-20, 4),
                             ivec2(0), ivec2(7, 31)), 1);
}
