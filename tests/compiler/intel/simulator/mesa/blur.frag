#version 450
layout(std140, binding = 0) uniform Block {
    ivec4 n;
    vec4 u[8];
};
layout(binding = 0) uniform sampler2D s;
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 0) out vec4 o;

void main()
{
    o = vec4(0.0);
    for (int i = 0; i <= (n.y & 3); i++)
        o += texture(s, a.xy + u[i].xy) * u[i].z;
}
