#version 450
layout(location = 0) in ivec4 a;
layout(location = 0) out ivec4 o;

void main()
{
    ivec4 v[32];
    for (int i = 0; i < 32; i++)
        v[i] = a + i;
    int rounds = a.x & 3;
    while (rounds-- > 0) {
        for (int i = 0; i < 32; i++)
            v[i] ^= v[(i + 1) & 31].yzwx << 1;
    }
    o = ivec4(0);
    for (int i = 0; i < 32; i++)
        o += v[i];
}
