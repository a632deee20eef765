/* What is not supported, the limits, and modules that are malformed. The arena's 256 MB caps the
 * memory that any of these may take. */
#include "intel/device.h"
#include "spirv/module/spirv_limits.h"
#include "tests/compiler/spirv/running.h"

#include <spirv/unified1/spirv.h>
#include <stdio.h>

/* The declarations are on line 3 of the file, and the body on line 5. */
static const char *write_shader(struct reading *reading, const char *stage,
                                const char *declarations, const char *body)
{
    write_file(reading, "a.shader_test",
               arena_format(&reading->arena,
                            "[%s shader]\n#version 450\n%s\nvoid main() {\n%s\n}\n", stage,
                            declarations, body));
    return "a.shader_test";
}

static void refuses(struct reading *reading, const char *stage, const char *declarations,
                    const char *body, const char *cause)
{
    assert_refused(reading, write_shader(reading, stage, declarations, body),
                   arena_format(&reading->arena, "a.shader_test%s", cause));
}

static void unsupported_features_are_named_with_their_line(void **state)
{
    refuses(*state, "compute",
            "#extension GL_EXT_shader_atomic_float : enable\nlayout(local_size_x = 1) in; buffer B "
            "{ float f; };",
            "atomicAdd(f, 1.0);",
            ":6: atomic additions of floats are not supported (OpAtomicFAddEXT)");
    refuses(*state, "compute",
            "#extension GL_EXT_shader_atomic_int64 : enable\n#extension GL_ARB_gpu_shader_int64 : "
            "enable\n"
            "layout(local_size_x = 1) in; shared uint64_t n;",
            "atomicAdd(n, 1ul);", ":7: 64-bit atomics in shared memory");
    refuses(*state, "fragment", "layout(r32f) uniform image2DMS i;",
            "imageStore(i, ivec2(0), 0, vec4(0));", ":5: multisample storage images");
    refuses(*state, "fragment",
            "#extension GL_EXT_shader_image_load_formatted : enable\nuniform image2D i;",
            "gl_FragDepth = imageLoad(i, ivec2(0)).x;",
            ":6: loads from images with no format qualifier");
}

static void a_newer_feature_is_refused_by_name(void **state)
{
    const char *name = kernel_module(
        *state, (struct kernel_parts){"OpCapability !6022", .body = "%result = OpUndef %uint"});
    assert_non_null(
        strstr(load_file(*state, name)->refusal, "cooperative matrices are not supported"));
}

static void an_array_may_be_specialised_to_nothing(void **state)
{
    struct run *run = ASSEMBLED_KERNEL(
            .declarations =
                "%length = OpSpecConstantOp %uint IMul %zero %two\n %row = OpTypeArray %uint "
                "%length\n"
                "%to_row = OpTypePointer Private %row\n %unused = OpVariable %to_row Private",
            .body = "%result = OpIAdd %uint %i %length");
    ASSERT_WORDS(finish_kernel(run), 0, 1, 2, 3);
}

static void what_is_only_declared_is_not_refused(void **state)
{
    struct ir_program *program = translated_file(
        *state,
        write_shader(
            *state, "vertex",
            "in dvec2 unused; uniform U { double d; vec4 v; }; uniform sampler2D many[1000];",
            "gl_Position = v;"));
    assert_int_equal(symbol_named(program, "v")->offset, 16);
}

static void each_limit_is_named(void **state)
{
    refuses(*state, "vertex", "", "vec4 big[1 << 20]; gl_Position = big[gl_VertexID];",
            ":4: a variable is over the limit of 1048576 components");
    refuses(*state, "vertex", "uniform vec4 big[1 << 17];", "gl_Position = big[1];",
            ":5: the uniforms are over the limit");
    refuses(*state, "vertex", "uniform sampler2D t[300];", "gl_Position = texture(t[1], vec2(0));",
            ":5: the program is over the limit of 223");
    refuses(*state, "fragment", "in float v[200];", "gl_FragDepth = v[199];",
            ":5: the FS is over the limit of 172 varyings");
    refuses(*state, "compute", "layout(local_size_x = 1) in; shared float s[20000];", "s[0] = 1.0;",
            ":5: shared memory is over the limit");
    refuses(*state, "compute", "layout(local_size_x = 64, local_size_y = 64) in;", "",
            ": the CS is over the limit of 1024 invocations");
    refuses(*state, "vertex", "out float gl_ClipDistance[6], gl_CullDistance[6];",
            "gl_ClipDistance[0] = gl_CullDistance[0] = 1.0;",
            ": the VS is over the limit of 8 clip and cull");
    refuses(*state, "vertex", "in int n;",
            arena_format(&((struct reading *)*state)->arena, "for (int i = 0;; i++) { %s}",
                         repeated(*state, "if (n == i) break; ", IR_MAX_SOURCES + 1)),
            ":5: a loop in the VS is over the limit of 255 exits");
}

/* f0 to f<count>, on one line. Each calls the one before it, and then that again or f0. */
static const char *chain_of_calls(struct reading *reading, unsigned count, bool twice)
{
    char *text = NEW_ARRAY(&reading->arena, char, 100 * (count + 1)), *end = text;
    end += sprintf(end, "void f0() {}");
    for (unsigned at = 1; at <= count; at++)
        end += sprintf(end, "void f%u() { f%u(); f%u(); }", at, at - 1, twice ? at - 1 : 0);
    return text;
}

static void inlining_has_limits(void **state)
{
    refuses(*state, "vertex", chain_of_calls(*state, 40, true), "f40();",
            ":3: the VS is over the limit of 8388608 operations");
    refuses(*state, "vertex", chain_of_calls(*state, LIMIT_DEPTH, false), "f1024();",
            ":3: control flow, calls or constants in the VS are nested over the limit of 1024");
    refuses(
        *state, "vertex", "in int n;",
        arena_format(&((struct reading *)*state)->arena, "%s;",
                     repeated(*state, "if (n == 1) gl_PointSize = 1.0; else ", LIMIT_DEPTH + 1)),
        ":5: control flow, calls or constants");
}

static size_t memory_for(struct reading *reading, const char *opening, const char *closing,
                         size_t count)
{
    const char *body =
        arena_format(&reading->arena, "float x = 0.0; %s%s gl_PointSize = x;",
                     repeated(reading, opening, count), repeated(reading, closing, count));
    const struct input_program *input =
        load_file(reading, write_shader(reading, "vertex", "in float y;", body));
    size_t before = reading->arena.used;
    translated_input(reading, input);
    return reading->arena.used - before;
}

/* Time goes with memory here: nothing is freed, and every step makes something. */
static void cost_is_linear_in_length_and_in_depth(void **state)
{
    static const char *const shapes[][2] = {
        {"if (x < y) { x += y; ", "} "},
        {"while (x < y) { x += y; if (x > 9.0) return; ", "} "},
        {"for (int i = 0; i < y; i++) { float z = x * y; x += z; ", "} "},
        {"x += y; if (x > y) return; ", ""},
        {"switch (int(x)) { case 1: x += y; case 2: x *= y; break; } ", ""},
    };
    for (size_t at = 0; at < ARRAY_LENGTH(shapes); at++) {
        size_t small = memory_for(*state, shapes[at][0], shapes[at][1], 50);
        assert_in_range(memory_for(*state, shapes[at][0], shapes[at][1], 400), small, 12 * small);
    }
}

struct damaged {
    struct arena *arena;
    struct input_program input;
};

static void translate_damaged(void *argument)
{
    struct damaged *damaged = argument;
    spirv_translate(damaged->arena, &intel_devices[0].features, &damaged->input, NULL);
}

/* The sanitised build is what checks that nothing is read out of bounds. */
static void any_one_wrong_word_gives_ir_or_a_refusal(void **state)
{
    struct reading *reading = *state;
    struct damaged damaged = {
        &reading->arena,
        *load_file(reading,
                   write_shader(reading, "fragment",
                                "uniform sampler2D t[2]; buffer B { mat2 m[]; }; in vec4 v; out "
                                "vec4 color; float f(inout int n) { return n++; }",
                                "float list[3]; for (int i = 0; i < 3 && f(i) < v.x;) { switch (i) "
                                "{ case 1: list[i] = m[i][1].x; default: discard; } }"
                                "color = texture(t[int(list[1])], normalize(v.xy) * m[0]);"))};
    struct input_stage *stage = &damaged.input.stages[STAGE_FRAGMENT];
    uint32_t *words = (uint32_t *)stage->words, refusals = 0;
    for (uint32_t at = 0; at < stage->word_count; at++) {
        uint32_t kept = words[at];
        const uint32_t wrong[] = {
            0, kept + 1, kept - 1, kept + 7, kept - (1 << SpvWordCountShift), UINT32_MAX};
        for (size_t which = 0; which < ARRAY_LENGTH(wrong); which++) {
            size_t mark = reading->arena.used;
            words[at] = wrong[which];
            refusals += arena_attempt(&reading->arena, translate_damaged, &damaged) != NULL;
            arena_release(&reading->arena, mark);
        }
        words[at] = kept;
    }
    assert_in_range(refusals, stage->word_count, 6 * stage->word_count - 1);
    assert_null(arena_attempt(&reading->arena, translate_damaged, &damaged));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(unsupported_features_are_named_with_their_line),
        READING_TEST(a_newer_feature_is_refused_by_name),
        READING_TEST(an_array_may_be_specialised_to_nothing),
        READING_TEST(what_is_only_declared_is_not_refused),
        READING_TEST(each_limit_is_named),
        READING_TEST(inlining_has_limits),
        READING_TEST(cost_is_linear_in_length_and_in_depth),
        READING_TEST(any_one_wrong_word_gives_ir_or_a_refusal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
