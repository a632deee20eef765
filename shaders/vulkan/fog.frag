// A second subpass, which reads the first one's colour and depth as input attachments.
#version 450

layout(input_attachment_index = 0, set = 0, binding = 0) uniform subpassInput lit;
layout(input_attachment_index = 1, set = 0, binding = 1) uniform subpassInput depth;
layout(push_constant) uniform Fog { vec3 color; float density, near; } fog;
layout(location = 0) out vec4 color;

void main()
{
    float away = fog.near / max(subpassLoad(depth).r, 1e-6);
    color = vec4(mix(fog.color, subpassLoad(lit).rgb, exp(-away * fog.density)), 1.0);
}
