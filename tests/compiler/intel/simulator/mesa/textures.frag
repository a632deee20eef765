#version 450
layout(binding = 0) uniform sampler2D s;
layout(binding = 1) uniform sampler3D volume;
layout(binding = 2) uniform sampler2DArray layers;
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 0) out vec4 o;

void main()
{
    o = texture(s, a.xy) + texture(volume, b.xyz, a.w).wzyx;
    o.x += textureLod(layers, vec3(a.zw, 2.0), b.w).x;
    o.yz += textureProj(s, vec3(b.xy, abs(a.z) + 1.0)).xy;
}
