#version 450
layout(location = 0) in vec4 a;
layout(location = 1) noperspective in vec4 b;
layout(location = 2) flat in vec4 c;
layout(location = 0) out vec4 o;

void main()
{
    o = a + 2.0 * b + 4.0 * c;
}
