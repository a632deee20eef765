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
    if (a.x > 0.5) {
        o = sin(a) * u[0];
        if (b.y < a.y)
            o.xy = sqrt(abs(o.yx)) + exp2(b.zw);
    } else if (n.x > 1 || a.z < b.z) {
        o = cos(a * b) + u[1];
    }
    gl_Position = clamp(o, 0.0, 1.0);
}
