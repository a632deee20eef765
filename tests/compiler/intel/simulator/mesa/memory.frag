#version 450
layout(std430, binding = 0) buffer Data {
    uint total, highest;
    uvec4 items[];
};
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 0) out vec4 o;

void main()
{
    if (a.x > 0.5)
        discard;
    atomicAdd(total, uint(gl_FragCoord.x));
    atomicMax(highest, uint(gl_FragCoord.y));
    o = b + vec4(items[1] & 255u);
}
