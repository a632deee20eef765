#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_atomic_float2 : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 16) in;
struct Cell { uint64_t sum; int64_t least; uint64_t swapped; uint bits; float most; uint64_t old; };
layout(buffer_reference, buffer_reference_align = 8) buffer Cells { Cell v[]; };
layout(push_constant) uniform Job { Cells cells; uint64_t step; };

void main()
{
    uint i = gl_LocalInvocationIndex;
    uint64_t before = atomicAdd(cells.v[i].sum, step << i);
    atomicMin(cells.v[i].least, int64_t(step) - int64_t(before));
    atomicExchange(cells.v[i].swapped, uint64_t(i & 1));
    before ^= atomicCompSwap(cells.v[i].swapped, 1ul, step);
    before += atomicXor(cells.v[i].bits, i);
    atomicMax(cells.v[i].most, float(i) - 7.5);
    cells.v[i].old = before;
}
