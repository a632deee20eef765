#version 450
layout(location = 0) in vec4 a;
layout(location = 1) in ivec4 b;
layout(location = 0) out vec4 o;
layout(location = 1) out uvec4 p;

void main()
{
    o = vec4(b.x, uint(b.y), unpackHalf2x16(uint(b.z) & 0x3fff3fffu));
    p = uvec4(int(a.x * 8.0), uint(abs(a.y) * 8.0), packHalf2x16(vec2(b.zw & 255)), a.z < a.w);
}
