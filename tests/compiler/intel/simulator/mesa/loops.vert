#version 450
layout(location = 0) in ivec4 a;
layout(location = 1) in uvec4 b;
layout(location = 0) out ivec4 o;
layout(location = 1) out uvec4 p;

void main()
{
    o = ivec4(0);
    p = b;
    for (int i = 0; i < (a.x & 7); i++) {
        if ((a.y >> i & 1) != 0)
            continue;
        for (int j = i; j < (a.z & 7); j++) {
            o.x += i * j;
            if (o.x > 20)
                break;
            p = p.yzwx + uint(j);
        }
        o.y++;
    }
}
