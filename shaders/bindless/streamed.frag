// Samples a texture that is only partly in memory, and asks for the pages that are missing.
#version 450
#extension GL_ARB_sparse_texture2 : require
#extension GL_ARB_sparse_texture_clamp : require

layout(set = 0, binding = 0) uniform sampler2D terrain;
layout(set = 0, binding = 1) buffer Requests { uint finest_level[]; };
layout(push_constant) uniform Pages { uvec2 count; float always_resident; } pages;
layout(location = 0) in vec2 coordinates;
layout(location = 0) out vec4 colour;

void main()
{
    vec4 coarse = textureClampARB(terrain, coordinates, pages.always_resident), fine;
    float level = textureQueryLod(terrain, coordinates).x;
    bool resident = sparseTexelsResidentARB(sparseTextureARB(terrain, coordinates, fine));
    colour = resident ? fine : coarse;
    if (!resident) {
        uvec2 page = uvec2(fract(coordinates) * vec2(pages.count));
        atomicMin(finest_level[page.y * pages.count.x + page.x], uint(level));
    }
}
