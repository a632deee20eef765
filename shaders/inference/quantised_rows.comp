// Multiplies a matrix of 4-bit weights by a vector of signed bytes. A workgroup takes one row.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_spirv_intrinsics : require
#extension GL_KHR_shader_subgroup_arithmetic : require

// OpSDot on packed bytes, which this glslang has no function for.
spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6019, 6018], id = 4450)
int dot_bytes(int a, int b, spirv_literal int format);

layout(local_size_x = 32) in;
struct Weights { float16_t scale; uint16_t nibbles[4]; };
struct Activations { float scale; int bytes[4]; };
layout(set = 0, binding = 0) readonly buffer Matrix { Weights matrix[]; };
layout(set = 0, binding = 1) readonly buffer Vector { Activations vector[]; };
layout(set = 0, binding = 2) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Shape { uint blocks_in_row; } shape;

shared float partial[32];

void main()
{
    float sum = 0.0;
    for (uint block = gl_LocalInvocationIndex; block < shape.blocks_in_row; block += 32u) {
        Weights weights = matrix[gl_WorkGroupID.x * shape.blocks_in_row + block];
        int whole = 0;
        for (uint k = 0u; k < 2u; k++) {
            int pairs = int(pack32(u16vec2(weights.nibbles[2u * k], weights.nibbles[2u * k + 1u])));
            whole += dot_bytes(pairs & 0x0f0f0f0f, vector[block].bytes[k], 0);
            whole += dot_bytes(pairs >> 4 & 0x0f0f0f0f, vector[block].bytes[k + 2u], 0);
        }
        sum += float(weights.scale) * vector[block].scale * float(whole);
    }
    sum = subgroupAdd(sum);
    if (subgroupElect())
        partial[gl_SubgroupID] = sum;
    barrier();
    if (gl_LocalInvocationIndex == 0u) {
        for (uint other = 1u; other < gl_NumSubgroups; other++)
            sum += partial[other];
        result[gl_WorkGroupID.x] = sum;
    }
}
