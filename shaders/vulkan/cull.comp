// Sets the instance count of each indirect draw by whether its bounds are in view.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "scene.glsl"

layout(local_size_x = 64) in;
struct Draw { uint index_count, instance_count, first_index, vertex_offset, first_instance; };
layout(set = 1, binding = 0, std430) buffer Draws { uint visible_count; Draw draws[]; };
layout(push_constant) uniform Job { uint count; } job;

void main()
{
    uint index = gl_GlobalInvocationID.x;
    if (index >= job.count)
        return;
    vec4 bounds = instances[index].bounds, centre = instances[index].model * vec4(bounds.xyz, 1.0);
    bool visible = true;
    for (int i = 0; i < 6; i++)
        visible = visible && dot(scene.frustum[i], centre) > -bounds.w;
    draws[index].instance_count = visible ? 1u : 0u;
    if (visible)
        atomicAdd(visible_count, 1u);
}
