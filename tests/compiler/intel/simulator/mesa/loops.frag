#version 450
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 0) out vec4 o;

void main()
{
    o = a;
    int count = int(gl_FragCoord.x) & 7;
    do {
        o = o.yzwx * 0.5 + b;
        if ((count & 1) == 0)
            continue;
        o.x -= 1.0;
    } while (--count > 0);
}
