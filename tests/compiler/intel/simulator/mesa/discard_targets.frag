#version 450
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 0) out vec4 o;
layout(location = 1) out vec4 p;

void main()
{
    if (a.x > b.x)
        discard;
    o = a;
    p = b;
    gl_FragDepth = a.z * b.z;
}
