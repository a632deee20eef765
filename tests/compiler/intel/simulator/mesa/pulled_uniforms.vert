#version 450
layout(std140, binding = 0) uniform Block {
    vec4 u[256];
};
layout(location = 0) in ivec4 a;
layout(location = 1) in uvec4 b;
layout(location = 0) out vec4 o;

void main()
{
    o = u[a.x & 255] + u[b.y & 15u].wzyx * u[2];
}
