#version 450
layout(location = 0) flat in ivec4 a;
layout(location = 1) flat in uvec4 b;
layout(location = 0) out ivec4 o;
layout(location = 1) out uvec4 p;

void main()
{
    ivec2 at = ivec2(gl_FragCoord.xy);
    o = ivec4(a.x * at.x, (a.y + at.y) / (at.x | 1), at.x / 3, a.z < at.y);
    p = b * uint(at.x) + uint(at.y) % (b | 1u);
}
