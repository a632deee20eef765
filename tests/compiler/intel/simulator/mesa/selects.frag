#version 450
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 0) out vec4 o;

void main()
{
    o.x = a.x > 0.0 ? b.x : b.y;
    o.y = a.y < b.y && a.z >= b.z ? 1.0 : a.w;
    o.z = float(any(lessThan(a, b))) + step(a.x, b.w);
    o.w = a.w == b.w ? min(a.x, b.x) : max(-a.y, abs(b.y));
}
