#version 450
layout(binding = 0) uniform isampler2D s;
layout(binding = 1) uniform usampler3D volume;
layout(location = 0) flat in ivec4 a;
layout(location = 1) flat in uvec4 b;
layout(location = 0) out ivec4 o;
layout(location = 1) out uvec4 p;

void main()
{
    o = texelFetch(s, a.xy, a.z & 3) + ivec4(textureSize(s, a.w & 3), textureQueryLevels(s), 0);
    p = texelFetch(volume, ivec3(gl_FragCoord.xy, b.x), 0);
}
