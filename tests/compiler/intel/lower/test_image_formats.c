/* The shader's conversion of texels, against known words and the test runner's own conversion. */
#include "check/piglit/texture.h"
#include "ir/evaluate.h"
#include "tests/compiler/spirv/running.h"

#include <math.h>
#include <spirv/unified1/spirv.h>

/* Stores the buffer's first vector to a texel, and loads the texel into its second. */
static struct run *prepare(struct reading *reading, const char *format)
{
    const char *prefix = strstr(format, "ui") ? "u" : "";
    return prepare_run(
        reading,
        translated(
            reading,
            arena_format(&reading->arena,
                         "[compute shader]\n#version 450\nlayout(local_size_x = 1) in;\n"
                         "layout(%s) uniform %simage1D i;\n"
                         "layout(binding = 3) buffer B { %svec4 stored, loaded; };\n"
                         "void main() { imageStore(i, 0, stored); loaded = imageLoad(i, 0); }",
                         format, prefix, prefix)));
}

static const uint32_t *round_trip(struct run *run, const uint32_t stored[4])
{
    memcpy(bound_words(run, 3), stored, 4 * sizeof *stored);
    run_shader(run, STAGE_COMPUTE, 1);
    return bound_words(run, 3) + 4;
}

static const uint32_t *words_for(struct reading *reading, const char *format, const float *color,
                                 size_t count)
{
    uint32_t stored[4];
    set_floats(stored, color, count);
    struct run *run = prepare(reading, format);
    round_trip(run, stored);
    return run->texel;
}

static void channels_lie_from_the_lowest_bit(void **state)
{
    ASSERT_WORDS(words_for(*state, "rgba8", FLOATS(1, 0.5f, -1, 0.2f)), 0x330080ff);
    ASSERT_WORDS(words_for(*state, "rgba16_snorm", FLOATS(1, -2, 0, -0.25f)), 0x80017fff,
                 0xe0000000);
    ASSERT_WORDS(words_for(*state, "rgb10_a2", FLOATS(1, 0, 0.25f, 0.6f)), 0x900003ff);
    ASSERT_WORDS(words_for(*state, "r11f_g11f_b10f", FLOATS(1, 1e9f, INFINITY, 0)),
                 0x3c0 | 0x7bf << 11 | 0x3e0u << 22);
}

static void assert_same_channel(const char *format, uint32_t actual, uint32_t expected)
{
    float value = ir_as_float(expected);
    /* A product with a reciprocal may be off by one in the last place, but not at either end. */
    uint32_t slack = strchr(format, 'f') || strstr(format, "ui") || value == rintf(value) ? 0 : 1;
    if (actual - expected + slack > 2 * slack && !(isnan(value) && isnan(ir_as_float(actual))))
        fail_msg("%s gives %#x, not %#x", format, actual, expected);
}

static void every_format_gives_back_what_a_surface_would(void **state)
{
    static const struct {
        const char *name;
        struct piglit_format format;
        SpvImageFormat surface;
    } formats[] = {
        {"rgba16", {ENCODING_UNORM, 4, 16}, SpvImageFormatRg32ui},
        {"rgba16_snorm", {ENCODING_SNORM, 4, 16}, SpvImageFormatRg32ui},
        {"rgba8", {ENCODING_UNORM, 4, 8}, SpvImageFormatR32ui},
        {"rgba8_snorm", {ENCODING_SNORM, 4, 8}, SpvImageFormatR32ui},
        {"rg16", {ENCODING_UNORM, 2, 16}, SpvImageFormatR32ui},
        {"rg16_snorm", {ENCODING_SNORM, 2, 16}, SpvImageFormatR32ui},
        {"rgb10_a2", {ENCODING_UNORM, 4, 10}, SpvImageFormatR32ui},
        {"rgb10_a2ui", {ENCODING_UINT, 4, 10}, SpvImageFormatR32ui},
        {"r11f_g11f_b10f", {ENCODING_FLOAT, 3, 11}, SpvImageFormatR32ui},
        {"rg8", {ENCODING_UNORM, 2, 8}, SpvImageFormatR16ui},
        {"rg8_snorm", {ENCODING_SNORM, 2, 8}, SpvImageFormatR16ui},
        {"r16", {ENCODING_UNORM, 1, 16}, SpvImageFormatR16ui},
        {"r16_snorm", {ENCODING_SNORM, 1, 16}, SpvImageFormatR16ui},
        {"r8", {ENCODING_UNORM, 1, 8}, SpvImageFormatR8ui},
        {"r8_snorm", {ENCODING_SNORM, 1, 8}, SpvImageFormatR8ui},
    };
    static const float values[] = {0,     1,      -1,    0.5f,  0.3f,     -0.7f,     0.999f, 2,
                                   1e-5f, 1e-30f, 65000, 65500, INFINITY, -INFINITY, NAN};
    for (size_t which = 0; which < ARRAY_LENGTH(formats); which++) {
        struct piglit_format format = formats[which].format;
        struct run *run = prepare(*state, formats[which].name);
        const struct ir_program *program = run->world.program;
        const struct ir_resource *image = &program->resources.items[1];
        image += image->kind != IR_RESOURCE_IMAGE;
        assert_int_equal(image->surface_format, formats[which].surface);
        /* Only a float has a defined NaN. */
        size_t count = ARRAY_LENGTH(values) - (format.encoding != ENCODING_FLOAT);
        for (size_t first = 0; first < count; first++) {
            struct piglit_texel stored;
            for (size_t at = 0; at < 4; at++)
                stored.words[at] = is_integer_format(format)
                                       ? (1u << (first + at) % count) - first % 2
                                       : ir_as_bits(values[(first + at) % count]);
            const uint32_t *loaded = round_trip(run, stored.words);
            for (size_t at = 0; at < 4; at++)
                assert_same_channel(formats[which].name, loaded[at],
                                    piglit_encode_texel(format, stored).words[at]);
        }
    }
}

static const struct ir_program *two_stages(struct reading *reading, const char *format,
                                           const char *fragment_body)
{
    return translated(
        reading, arena_format(&reading->arena,
                              "[vertex shader]\n#version 450\nlayout(%s) uniform image1D i[2];\n"
                              "in vec4 v; void main() { for (int n = 0; n < v.x; n++)\n"
                              "imageStore(i[0], n, v); }\n"
                              "[fragment shader]\n#version 450\nlayout(%s) uniform image1D i[2];\n"
                              "out vec4 color; void main() { %s }\n",
                              format, format, fragment_body));
}

static void a_read_in_any_stage_decides_for_the_whole_array(void **state)
{
    const struct ir_program *program = two_stages(*state, "rgba8", "color = imageLoad(i[1], 0);");
    assert_int_equal(program->resources.items[1].surface_format, SpvImageFormatR32ui);
    assert_int_equal(count_of(program->shaders[STAGE_VERTEX], IR_F2U), 4);
}

static void the_surface_converts_what_it_can(void **state)
{
    const struct ir_program *written = two_stages(*state, "rgba8", "");
    const struct ir_program *half = two_stages(*state, "rgba16f", "color = imageLoad(i[1], 0);");
    assert_int_equal(written->resources.items[1].surface_format, 0);
    assert_int_equal(count_of(written->shaders[STAGE_VERTEX], IR_F2U), 0);
    assert_int_equal(half->resources.items[1].surface_format, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(channels_lie_from_the_lowest_bit),
        READING_TEST(every_format_gives_back_what_a_surface_would),
        READING_TEST(a_read_in_any_stage_decides_for_the_whole_array),
        READING_TEST(the_surface_converts_what_it_can),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
