#version 450
layout(local_size_x = 4, local_size_y = 4) in;
layout(binding = 0, rgba32ui) uniform uimage2D picture;
layout(binding = 1, r32i) uniform iimage2D counts;

void main()
{
    ivec2 at = ivec2(gl_LocalInvocationID.xy);
    imageStore(picture, at, imageLoad(picture, at).wzyx + uint(at.x));
    imageAtomicAdd(counts, at >> 1, at.y + 2);
}
