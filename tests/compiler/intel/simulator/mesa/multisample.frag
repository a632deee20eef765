#version 450
layout(binding = 0) uniform sampler2DMS s;
layout(location = 0) flat in ivec4 a;
layout(location = 1) flat in uvec4 b;
layout(location = 0) out vec4 o;

void main()
{
    o = texelFetch(s, a.xy, int(b.x & 3u)) + float(textureSamples(s));
}
