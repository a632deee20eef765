#version 450
layout(local_size_x = 1) in;
layout(binding = 0, r32i) uniform iimageCubeArray s;
layout(binding = 1, r32i) uniform iimage1DArray t;
layout(std430, binding = 0) buffer Data { ivec4 o; };

void main()
{
    o.xyz = imageSize(s);
    o.w = imageLoad(t, ivec2(3, 4)).x + imageSize(t).y;
}
