#version 450
layout(local_size_x = 64) in;
layout(std430, binding = 0) buffer Data {
    uint total, highest;
    uvec4 items[];
};
shared uint partial[64];

void main()
{
    uint at = gl_LocalInvocationIndex;
    partial[at] = at * at + highest;
    for (uint reach = 32u; reach > 0u; reach >>= 1) {
        barrier();
        if (at < reach)
            partial[at] += partial[at + reach];
    }
    if (at == 0u)
        total = partial[0];
}
