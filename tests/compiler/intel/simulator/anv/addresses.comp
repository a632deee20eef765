#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 16) in;
layout(buffer_reference, scalar, buffer_reference_align = 4) buffer Words { uvec3 v[]; };
layout(buffer_reference, scalar, buffer_reference_align = 2) buffer Halves { uint16_t v[]; };
layout(buffer_reference, scalar, buffer_reference_align = 1) buffer Bytes { uint8_t v[]; };
layout(buffer_reference) readonly buffer Table { uvec4 a, b; };
layout(push_constant) uniform Job { Words words; Halves halves; Bytes bytes; Table table; };
shared uint8_t passed[16];

void main()
{
    uint i = gl_LocalInvocationIndex;
    uvec3 triple = words.v[i];
    uint small = bytes.v[i], medium = halves.v[i];
    uvec4 common_sum = table.a + table.b;
    passed[i] = uint8_t(small + triple.z);
    barrier();
    bytes.v[i] = uint8_t(triple.x + medium);
    halves.v[i] = uint16_t(triple.y ^ passed[i ^ 5]);
    words.v[i] = triple + common_sum.xyz + uvec3(small, medium, common_sum.w);
}
