#version 450
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 0) out vec4 o;

void main()
{
    o = vec4(dFdxCoarse(a.x * b.x), dFdyCoarse(a.y * b.y), dFdxFine(a.z * b.z),
             dFdyFine(a.w * b.w));
}
