#version 450
layout(location = 0) flat in ivec4 a;
layout(location = 1) flat in uvec4 b;
layout(location = 0) out vec4 o;
layout(location = 1) out ivec4 p;

void main()
{
    o = unpackSnorm4x8(b.x) + unpackUnorm2x16(b.y).xyxy + ldexp(1.5, a.x & 7);
    p = ivec4((a.x & 255) % (a.y & 15 | 1), sign(a.z), packUnorm4x8(vec4(a & 1)), 0);
    o.x += frexp(float(a.w), p.w);
}
