#version 450
layout(local_size_x = 12) in;
layout(std430, binding = 0) buffer Data {
    int size;
    ivec4 items[];
};

void main()
{
    int at = int(gl_LocalInvocationIndex);
    items[at].x = atomicCompSwap(items[at].y, items[at].y + (at & 1), 77);
    items[at].z = atomicExchange(items[at].w, at) + atomicMax(items[at].x, -at);
    size = items.length();
}
