#version 450
layout(location = 0) in ivec4 a;
layout(location = 1) in uvec4 b;
layout(location = 0) out ivec4 o;
layout(location = 1) out uvec4 p;

void main()
{
    int table[80];
    for (int i = 0; i < 80; i++)
        table[i] = i * a.x;
    table[b.x % 80u] = a.y;
    o = ivec4(table[b.y % 80u], table[b.x % 80u], table[3], table[79]);
    p = b;
}
