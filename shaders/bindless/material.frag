// Picks its textures from one array of all of them, and cuts out leaves by a mask.
#version 450
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_KHR_shader_subgroup_quad : require

layout(set = 1, binding = 0) uniform sampler trilinear;
layout(set = 1, binding = 1) uniform texture2D all_textures[];
layout(set = 0, binding = 1) uniform Sun { f16vec4 direction, colour; } sun;
layout(location = 0) in f16vec3 normal;
layout(location = 1) in vec2 coordinates;
layout(location = 2) flat in uvec2 textures;
layout(location = 0) out f16vec4 colour;

vec4 look_up(uint which)
{
    return texture(nonuniformEXT(sampler2D(all_textures[which], trilinear)), coordinates);
}

void main()
{
    float mask = look_up(textures.y).a;
    if (mask < 0.1)
        demote;
    float edge = abs(subgroupQuadSwapHorizontal(mask) - mask) + abs(subgroupQuadSwapVertical(mask) - mask);
    float16_t light = max(dot(normalize(normal), sun.direction.xyz), 0.1hf);
    colour.rgb = f16vec3(look_up(textures.x).rgb) * sun.colour.rgb * light;
    colour.a = float16_t(clamp((mask - 0.5) / max(edge, 1e-3) + 0.5, 0.0, 1.0));
}
