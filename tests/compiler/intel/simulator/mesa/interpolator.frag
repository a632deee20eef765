#version 450
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 0) out vec4 o;

void main()
{
    o = interpolateAtOffset(a, vec2(0.125, -0.25)) + interpolateAtOffset(b, vec2(-0.375, 0.0625));
}
