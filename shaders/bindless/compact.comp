// Lists the meshes above the horizon, with one atomic for each subgroup.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
#include "scene.glsl"

layout(local_size_x = 64) in;

void main()
{
    uint index = gl_GlobalInvocationID.x;
    if (index >= scene.mesh_count)
        return;
    vec4 bounds = scene.meshes.at[index].bounds;
    bool visible = dot(scene.horizon, vec4(bounds.xyz, 1.0)) > -bounds.w;
    if (!subgroupAny(visible))
        return;
    uvec4 lanes = subgroupBallot(visible);
    uint triangles = subgroupAdd(visible ? scene.meshes.at[index].triangles : 0u), first = 0u;
    if (subgroupElect()) {
        first = atomicAdd(scene.visible.count, subgroupBallotBitCount(lanes));
        atomicAdd(scene.visible.triangles, uint64_t(triangles));
    }
    first = subgroupBroadcastFirst(first);
    if (visible)
        scene.visible.meshes[first + subgroupBallotExclusiveBitCount(lanes)] = index;
}
