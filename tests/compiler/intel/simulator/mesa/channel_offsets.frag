#version 450
layout(location = 0) noperspective in vec4 a;
layout(location = 1) flat in ivec2 b;
layout(location = 0) out vec4 o;

void main()
{
    o = interpolateAtOffset(a, vec2((b & 15) - 8) / 16.0);
}
