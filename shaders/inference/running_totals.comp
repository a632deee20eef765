// Counts the tokens routed to each expert. The workgroup that finishes last turns the counts into
// offsets, which Vulkan's memory model lets it see.
#version 450
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_EXT_shader_8bit_storage : require

const uint EXPERTS = 8;
layout(local_size_x = 32) in;
layout(set = 0, binding = 0) readonly buffer Routes { uint8_t experts[]; };
layout(set = 0, binding = 1) buffer Totals { uint finished, counts[EXPERTS], offsets[EXPERTS]; };

shared bool is_last;

void main()
{
    uint own = gl_LocalInvocationIndex, expert = uint(experts[gl_GlobalInvocationID.x]) % EXPERTS;
    atomicAdd(counts[expert], 1u, gl_ScopeQueueFamily, gl_StorageSemanticsNone, gl_SemanticsRelaxed);
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeQueueFamily, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
    if (own == 0u)
        is_last = atomicAdd(finished, 1u, gl_ScopeQueueFamily, gl_StorageSemanticsBuffer,
                            gl_SemanticsAcquireRelease) + 1u == gl_NumWorkGroups.x;
    barrier();
    if (is_last && own < EXPERTS) {
        uint count = atomicLoad(counts[own], gl_ScopeQueueFamily, gl_StorageSemanticsBuffer, gl_SemanticsAcquire);
        offsets[own] = subgroupExclusiveAdd(count);
    }
}
