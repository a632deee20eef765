/* What drivers accept and glslang alone does not. */
#include "ir/program.h"
#include "tests/compiler/input/reading.h"

#define VERTEX(version) "[vertex shader]\n#version " version "\n"
#define FRAGMENT(version) "[fragment shader]\n#version " version "\n"
#define USES(extension) "#extension GL_" extension " : require\n"
#define COLOR(value) "void main() { gl_FragColor = vec4(" value "); }\n"

static const struct {
    const char *text, *expected;
} cases[] = {
    {VERTEX("110") "void main() { gl_Position = ftransform(); }\n", "gl_ModelViewProjectionMatrix"},
    {VERTEX("120")
         USES("ARB_draw_instanced") "void main() { gl_Position = vec4(gl_InstanceIDARB); }\n",
     "BuiltIn InstanceId"},
    {FRAGMENT("110") "uniform float f;\n" COLOR("f * 2"), "OpFMul"},
    {FRAGMENT("120") "uniform float f = 2.5;\n" COLOR("f"), "UniformConstant %float_2_5"},
    {FRAGMENT("120") USES("NV_image_formats") COLOR("3.0"), "%float_3"},
    {FRAGMENT("120") "#ifdef GL_EXT_gpu_shader4\n" COLOR("7.0") "#endif\n", "%float_7"},
    {FRAGMENT("120") "\n" COLOR("__LINE__"), "%float_3"},
    {FRAGMENT("330") "#line 40\nout int c; void main() { c = __LINE__; }\n", "%int_40"},
    {FRAGMENT("120") "uniform vec2 p;\n" COLOR("noise3(p), 1.0"), "%float_0 %float_0 %float_0"},
    /* In the second attempt, names and __VERSION__ stay what they were. */
    {FRAGMENT("120")
         USES("EXT_texture_array") "uniform sampler2DArray texture; varying vec3 sample;\n" COLOR(
             "texture2DArray(texture, sample)"),
     "OpName %sample \"sample\""},
    {FRAGMENT("120") USES("ARB_arrays_of_arrays") COLOR("__VERSION__"), "%float_120"},
    {FRAGMENT("120") USES("EXT_gpu_shader4") "uniform sampler2DShadow s; varying out vec4 c;\n"
                                             "void main() { unsigned int u = 1u; c = "
                                             "shadow2DOffset(s, vec3(u), ivec2(1)).rgba; }\n",
     "OpImageSampleDrefImplicitLod"},
    {FRAGMENT("120") USES("EXT_gpu_shader4") "float truncate(float x) { return x * 9.0; }\n"
                                             "uniform float f;\n" COLOR("truncate(f)"),
     "OpFunctionCall"},
    {FRAGMENT("150") USES("ARB_gpu_shader5") "sample in float f; flat in int i;\n" COLOR(
         "f, bitCount(i), 0, 0"),
     "OpDecorate %f Sample"},
    {"[compute shader]\n#version 330\n" USES("ARB_compute_shader") USES(
         "ARB_shader_atomic_counter_ops") "layout(local_size_x = 2) in; shared uint s;\n"
                                          "layout(binding = 3, offset = 8) uniform atomic_uint c;\n"
                                          "void main() { s = atomicCounterAddARB(c, 2u); }\n",
     "OpDecorate %c Offset 8"},
    {"[geometry shader]\n#version 150 compatibility\nlayout(points) in;\n"
     "layout(points, max_vertices = 1) out;\n"
     "void main() { gl_FrontColor = gl_in[0].gl_FrontColor; EmitVertex(); }\n",
     "gl_FrontColor"},
    {"[fragment shader]\n// First a comment.\n#version 300 es\nout lowp vec4 c;\n"
     "void main() { c = vec4(1.0); }\n",
     "OpSource ESSL 300"},
    {"[require]\nGLSL ES >= 3.00\n[vertex shader]\nvoid main() {}\n", "OpSource ESSL 300"},
    /* Blocks have offsets whatever their layout. */
    {FRAGMENT("140") "uniform B { float a[2]; vec2 b; };\n" COLOR("b, b"), "%B 1 Offset 32"},
    {FRAGMENT("140") "layout(packed) uniform B { float a[2]; vec2 b; };\n" COLOR("b, b"),
     "%B 1 Offset 32"},
    {FRAGMENT("120")
         USES("ARB_uniform_buffer_object") "uniform B { float a[2]; vec2 b; };\n" COLOR("b, b"),
     "%B 1 Offset 32"},
    {FRAGMENT("430") "buffer B { float a[2]; vec2 b; };\nvoid main() { a[0] = b.x; }\n",
     "%B 1 Offset 8"},
    {FRAGMENT("430") "layout(std140) buffer;\nbuffer B { float a[2]; vec2 b; };\n"
                     "void main() { a[0] = b.x; }\n",
     "%B 1 Offset 32"},
};

static void shaders_come_out_as_drivers_read_them(void **state)
{
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        const struct input_stage *stage = compiled(*state, cases[i].text)->stages;
        while (!stage->words)
            stage++;
        assert_has(disassembly(*state, stage), cases[i].expected);
    }
}

static uint32_t equations(struct reading *reading, const char *layout)
{
    const char *text = arena_format(
        &reading->arena,
        FRAGMENT("310 es") USES("KHR_blend_equation_advanced") "%s\nvoid main() {}\n", layout);
    return compiled(reading, text)->stages[STAGE_FRAGMENT].blend_equations;
}

static void blend_equations_are_noted(void **state)
{
    assert_int_equal(equations(*state, "layout(blend_support_all_equations) out;"), 0x7fff);
    assert_int_equal(
        equations(*state, "layout(BLEND_SUPPORT_SCREEN, blend_support_hsl_color) out;"),
        1 << IR_BLEND_SCREEN | 1 << IR_BLEND_HSL_COLOR);
    assert_int_equal(equations(*state, "#if 0\nlayout(blend_support_screen) out;\n#endif\n"
                                       "const int blend_support_darken = 1;"),
                     0);
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

/* glslang stores a constant array anew for each use, and takes time for each element every time. */
static void a_long_table_is_built_once(void **state)
{
    static const char *const elements[] = {"0.5, ", "1.0 / 3.0, "};
    struct reading *reading = *state;
    for (size_t i = 0; i < ARRAY_LENGTH(elements); i++) {
        const char *text =
            arena_format(&reading->arena,
                         FRAGMENT("450") "const float t[] = {%s}; uniform int k; out float sum;\n"
                                         "void main() { %s }\n",
                         repeated(reading, elements[i], 1000),
                         repeated(reading, "{ const float x = t[k]; sum += x; }", 10));
        const char *code = disassembly(reading, &compiled(reading, text)->stages[STAGE_FRAGMENT]);
        assert_int_equal(occurrences(code, "OpVariable %_ptr_Private__arr"), 1);
        assert_int_equal(occurrences(code, "OpVariable %_ptr_Function__arr"), 0);
        /* Plain numbers do not pass through glslang at all. */
        assert_int_equal(occurrences(code, "OpStore %t "), i);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(shaders_come_out_as_drivers_read_them),
        READING_TEST(a_long_table_is_built_once),
        READING_TEST(blend_equations_are_noted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
