// Multiplies two matrices of 16-bit floats, a tile at a time, and adds a bias.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_shader_16bit_storage : require

const uint TILE = 8;
layout(local_size_x = TILE, local_size_y = TILE) in;
layout(set = 0, binding = 0) readonly buffer Left { f16vec4 left[]; };
layout(set = 0, binding = 1) readonly buffer Right { f16vec4 right[]; };
layout(set = 0, binding = 2) readonly buffer Bias { float16_t bias[]; };
layout(set = 0, binding = 3) writeonly buffer Product { float16_t product[]; };
layout(push_constant) uniform Shape { uint rows, columns, depth; } shape;

shared f16vec4 left_tile[TILE][TILE], right_tile[TILE][TILE];

void main()
{
    uvec2 local = gl_LocalInvocationID.xy, place = gl_GlobalInvocationID.xy;
    uint quads = shape.depth / 4u;
    float sum = 0.0;
    for (uint start = 0u; start < quads; start += TILE) {
        bool has_left = place.y < shape.rows && start + local.x < quads;
        bool has_right = place.x < shape.columns && start + local.y < quads;
        left_tile[local.y][local.x] = has_left ? left[place.y * quads + start + local.x] : f16vec4(0);
        right_tile[local.x][local.y] = has_right ? right[place.x * quads + start + local.y] : f16vec4(0);
        barrier();
        f16vec4 part = f16vec4(0);
        for (uint k = 0u; k < TILE; k++)
            part = fma(left_tile[local.y][k], right_tile[local.x][k], part);
        sum += float(part.x + part.y) + float(part.z + part.w);
        barrier();
    }
    if (place.y < shape.rows && place.x < shape.columns)
        product[place.y * shape.columns + place.x] = float16_t(sum) + bias[place.x];
}
