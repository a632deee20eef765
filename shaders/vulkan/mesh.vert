// Places an instance from a storage buffer.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "scene.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 texture_position;
layout(location = 0) out vec3 world_normal;
layout(location = 1) out vec2 uv;

void main()
{
    mat4 model = instances[gl_InstanceIndex].model;
    world_normal = mat3(model) * normal;
    uv = texture_position;
    gl_Position = scene.view_projection * (model * vec4(position, 1.0));
}
