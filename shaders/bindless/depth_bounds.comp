// Finds the nearest and farthest depth of each tile, and counts the tile's pixels by depth.
#version 450
#extension GL_EXT_null_initializer : require
#extension GL_EXT_shader_atomic_float2 : require
#extension GL_KHR_shader_subgroup_arithmetic : require

layout(local_size_x = 8, local_size_y = 8) in;
layout(set = 0, binding = 0) uniform sampler2D depths;
struct Tile { float nearest, farthest; uint slices[16]; };
layout(set = 0, binding = 1) buffer Tiles { Tile tiles[]; };

shared uint slices[16] = {};

void main()
{
    uint tile = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    float depth = texelFetch(depths, ivec2(gl_GlobalInvocationID.xy), 0).x;
    atomicAdd(slices[min(uint(depth * 16.0), 15u)], 1u);
    float nearest = subgroupMin(depth), farthest = subgroupMax(depth);
    if (subgroupElect()) {
        atomicMin(tiles[tile].nearest, nearest);
        atomicMax(tiles[tile].farthest, farthest);
    }
    barrier();
    if (gl_LocalInvocationIndex < 16u)
        tiles[tile].slices[gl_LocalInvocationIndex] = slices[gl_LocalInvocationIndex];
}
