// The softmax of rows of 8 scores, with the butterfly exchanges that attention kernels use.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_KHR_shader_subgroup_shuffle : require

layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Scores { float16_t scores[]; };
layout(set = 0, binding = 1) writeonly buffer Shares { float16_t shares[]; };
layout(push_constant) uniform Job { float temperature; } job;

void main()
{
    float score = float(scores[gl_GlobalInvocationID.x]) * job.temperature, greatest = score;
    for (uint distance = 1u; distance < 8u; distance *= 2u)
        greatest = max(greatest, subgroupShuffleXor(greatest, distance));
    float power = exp(score - greatest), total = power;
    for (uint distance = 1u; distance < 8u; distance *= 2u)
        total += subgroupShuffleXor(total, distance);
    shares[gl_GlobalInvocationID.x] = float16_t(power / total);
}
