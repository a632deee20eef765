#version 450
layout(binding = 0) uniform sampler2D s;
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 0) out vec4 o;

void main()
{
    o = texture(s, a.xy) * dFdx(b);
    if (a.z > 0.5)
        discard;
    o += texture(s, b.xy);
    if (b.z < a.w && b.w > 0.0)
        discard;
}
