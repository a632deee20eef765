#version 450
layout(location = 0) in ivec4 a;
layout(location = 1) in uvec4 b;
layout(location = 0) out ivec4 o;
layout(location = 1) out uvec4 p;
layout(location = 2) out ivec4 q;

void main()
{
    int at = a.y & 15, size = a.z & 15;
    o = ivec4(bitfieldExtract(a.x, at, size), bitfieldInsert(a.x, a.w, at, size), findMSB(a.x),
              findLSB(a.y));
    uint high, low, carry;
    umulExtended(b.x * 0x9e3779b9u, b.y * 0x85ebca6bu, high, low);
    uint sum = uaddCarry(low, ~b.z, carry);
    p = uvec4(high, sum, carry, bitfieldExtract(low, at, size));
    q = ivec4(bitCount(low), findMSB(high), bitfieldReverse(a.x), (low >> 8) & 255u);
}
