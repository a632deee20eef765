// Separate textures and samplers, push constants and a specialisation constant.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "scene.glsl"

layout(constant_id = 0) const bool ALPHA_TEST = true;
layout(set = 1, binding = 0) uniform sampler trilinear;
layout(set = 1, binding = 1) uniform texture2D albedo_map;
layout(set = 1, binding = 2) uniform texture2D glow_map;
layout(push_constant) uniform Material { vec4 tint; float cutoff, glow; } material;
layout(location = 0) in vec3 world_normal;
layout(location = 1) in vec2 uv;
layout(location = 0) out vec4 color;

void main()
{
    vec4 albedo = texture(sampler2D(albedo_map, trilinear), uv) * material.tint;
    vec3 glow = texture(sampler2D(glow_map, trilinear), uv).rgb * material.glow;
    if (ALPHA_TEST && albedo.a < material.cutoff)
        discard;
    float facing = max(dot(normalize(world_normal), scene.sun_direction.xyz), 0.0);
    color = vec4(albedo.rgb * (0.1 + scene.sun_color.rgb * facing) + glow, albedo.a);
}
