// Packs each 8 activations into signed bytes with one 16-bit scale.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_clustered : require

layout(local_size_x = 64) in;
struct Block { float16_t scale; int8_t weights[8]; };
layout(set = 0, binding = 0) readonly buffer Activations { float activations[]; };
layout(set = 0, binding = 1) writeonly buffer Blocks { Block blocks[]; };
layout(push_constant) uniform Job { uint count; float16_t gain; } job;

void main()
{
    uint index = gl_GlobalInvocationID.x;
    float value = index < job.count ? activations[index] * float(job.gain) : 0.0;
    float greatest = subgroupClusteredMax(abs(value), 8u);
    if (index >= job.count)
        return;
    blocks[index / 8u].weights[index % 8u] = int8_t(round(value * 127.0 / max(greatest, 1e-6)));
    if (index % 8u == 0u)
        blocks[index / 8u].scale = float16_t(greatest / 127.0);
}
