#version 450
layout(location = 0) in ivec4 a;
layout(location = 1) in uvec4 b;
layout(location = 0) out ivec4 o;
layout(location = 1) out uvec4 p;

void main()
{
    o = ivec4(a.x * a.y, a.z >> (a.w & 31), min(a.x, a.y) - abs(a.z), ~a.x & (a.y ^ a.w));
    p = uvec4(b.x / (b.y | 1u), b.z % (b.w | 1u), max(b.x, b.z) << (b.y & 31u), b.w / 7u);
}
