#version 450
layout(std140, binding = 0) uniform Block {
    ivec4 n;
    vec4 u[8];
};
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 0) out vec4 o;

void main()
{
    o = b;
    for (int i = 0; i < (n.x & 7); i++) {
        o += u[i];
        if (a.x * float(i) > 1.0) {
            if (a.y > 0.25)
                discard;
            break;
        }
    }
}
