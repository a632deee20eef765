// Fetches its own compressed vertices, for both eyes of a headset.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_multiview : require
#include "scene.glsl"

layout(set = 0, binding = 0) uniform Eyes { mat4 transforms[2]; } eyes;
layout(location = 0) out f16vec3 normal;
layout(location = 1) out vec2 coordinates;
layout(location = 2) flat out uvec2 textures;

void main()
{
    Mesh mesh = scene.meshes.at[scene.visible.meshes[gl_InstanceIndex]];
    Vertex vertex = mesh.vertices.at[gl_VertexIndex];
    gl_Position = eyes.transforms[gl_ViewIndex] * vec4(vertex.position, 1.0);
    normal = f16vec3(vertex.normal.xyz) * (1.0hf / 127.0hf);
    coordinates = vec2(vertex.coordinates);
    textures = uvec2(mesh.albedo, mesh.mask);
}
