#version 450
layout(binding = 0) uniform sampler2D s;
layout(location = 0) flat in ivec4 a;
layout(location = 1) flat in uvec4 b;
layout(location = 0) out vec4 o;

void main()
{
    o = texelFetchOffset(s, a.xy, 1, ivec2(2, -3));
}
