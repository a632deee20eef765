// Keeps the two nearest transparent layers of each pixel, in order, under an interlock.
#version 450
#extension GL_ARB_fragment_shader_interlock : require

layout(pixel_interlock_ordered, early_fragment_tests) in;
layout(set = 0, binding = 0, rgba32ui) coherent uniform uimage2D layers;
layout(location = 0) in vec4 tint;

void main()
{
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    uvec2 own = uvec2(floatBitsToUint(gl_FragCoord.z), packUnorm4x8(tint));
    beginInvocationInterlockARB();
    uvec4 kept = imageLoad(layers, pixel);
    if (own.x < kept.z)
        imageStore(layers, pixel, own.x < kept.x ? uvec4(own, kept.xy) : uvec4(kept.xy, own));
    endInvocationInterlockARB();
}
