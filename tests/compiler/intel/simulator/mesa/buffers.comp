#version 450
layout(local_size_x = 5, local_size_y = 4) in;
layout(std140, binding = 0) uniform Block {
    uvec4 u[16];
};
layout(std430, binding = 0) buffer Data {
    uint total, highest;
    uvec4 items[];
};

void main()
{
    uint at = gl_LocalInvocationIndex;
    items[at] = items[at].yzwx * u[9] + uvec4(gl_LocalInvocationID.xy, gl_WorkGroupID.yz);
    atomicXor(total, gl_GlobalInvocationID.x);
    atomicMin(highest, at + 1u);
}
