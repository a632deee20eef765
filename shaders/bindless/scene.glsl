// The scene as the GPU finds it: by device addresses, from one push constant.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types : require

struct Vertex { vec3 position; i8vec4 normal; f16vec2 coordinates; };
layout(buffer_reference, scalar, buffer_reference_align = 4) readonly buffer Vertices { Vertex at[]; };

struct Mesh { Vertices vertices; vec4 bounds; uint16_t albedo, mask; uint triangles; };
layout(buffer_reference, scalar, buffer_reference_align = 8) readonly buffer Meshes { Mesh at[]; };
layout(buffer_reference, scalar, buffer_reference_align = 8) buffer Visible {
    uint64_t triangles;
    uint count;
    uint meshes[];
};

layout(push_constant) uniform Scene { Meshes meshes; Visible visible; vec4 horizon; uint mesh_count; } scene;
