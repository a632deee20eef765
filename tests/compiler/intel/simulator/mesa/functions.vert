#version 450
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 0) out vec4 o;
layout(location = 1) out vec4 p;

void main()
{
    gl_Position = vec4(sqrt(abs(a.x)), inversesqrt(abs(a.y) + 1.0), exp2(a.z),
                       log2(abs(a.w) + 0.5));
    o = vec4(sin(b.x), cos(b.y), pow(abs(b.z) + 0.25, a.x), a.y / (abs(b.w) + 1.0));
    p = vec4(floor(a.x * 4.0), ceil(a.y * 4.0), trunc(b.x * 4.0), fract(b.y)) + sign(b);
}
