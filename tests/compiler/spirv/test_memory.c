/* Variables, uniforms, buffers and their layouts. */
#include "ir/evaluate.h"
#include "tests/compiler/spirv/running.h"

static void number_words(uint32_t *words, uint32_t first, bool as_floats)
{
    for (uint32_t at = 0; at < 256; at++)
        words[at] = as_floats ? ir_as_bits((float)(first + at)) : first + at;
}

static void aggregates_stay_variables_for_the_optimiser(void **state)
{
    struct run *run = prepare_kernel(
        *state, "struct S { uint n; uvec2 pairs[3]; mat2 m; };",
        "S s[2]; s[1].pairs = uvec2[](uvec2(1, 2), uvec2(3, i), uvec2(5, 6));\n"
        "s[0] = s[1]; s[i % 2u].pairs[i / 2u][i % 2u] += 10u; s[0].m = mat2(1, 2, 3, 4);\n"
        "results[i] = s[i % 2u].pairs[i / 2u][i % 2u] + 100u * uint(s[0].m[i / 2u][i % 2u]);");
    ASSERT_WORDS(finish_kernel(run), 111, 212, 313, 413);
    const struct ir_variable *variable =
        run->world.program->shaders[STAGE_COMPUTE]->variables.items;
    assert_int_equal(variable->member_count, 5);
    ASSERT_WORDS(variable->lengths, 2, 6, 6, 4, 4);
}

static void vectors_and_matrices_are_indexed_by_selects(void **state)
{
    struct run *run = prepare_kernel(
        *state, "",
        "mat2 m = mat2(1, 2, 3, 4); m[i / 2u][i % 2u] = 9.0; uvec4 v = uvec4(m); v[3u - i]++;\n"
        "results[i] = v.x * 1000u + v.y * 100u + v.z * 10u + v.w;");
    ASSERT_WORDS(finish_kernel(run), 9235, 1944, 1394, 2239);
    assert_int_equal(run->world.program->shaders[STAGE_COMPUTE]->variables.count, 0);
}

static void a_constant_array_is_one_table(void **state)
{
    struct run *run = prepare_kernel(
        *state,
        "const uvec2 pairs[10] = uvec2[](uvec2(1, 2), uvec2(3, 4), uvec2(5, "
        "6), uvec2(7, 8), uvec2(9), uvec2(0), uvec2(0), uvec2(0), uvec2(0), uvec2(0));\n"
        "uint few[2] = uint[](1000u, 2000u);",
        "results[i] = pairs[i].y * 10u + pairs[i + 1u].x + few[i % 2u];");
    ASSERT_WORDS(finish_kernel(run), 1023, 2045, 1067, 2089);
    assert_int_equal(run->world.program->resources.count, 3);
    assert_int_equal(run->world.program->shaders[STAGE_COMPUTE]->variables.count, 0);
}

static void blocks_follow_their_layout(void **state)
{
    struct run *run = prepare_kernel(
        *state,
        "struct S { float f; vec3 v; };\n"
        "layout(std140, binding = 1) uniform U { float a[2]; layout(row_major) mat3x2 m; S "
        "s[2]; } u;",
        "results[i] = uint(vec4(u.a[1], u.m[2].y, u.s[i % 2u].v.z, u.m[i - 2u][0])[i]);");
    number_words(bound_words(run, 1), 0, true);
    ASSERT_WORDS(finish_kernel(run), 4, 14, 22, 9);
    const struct ir_symbol *matrix = symbol_named(run->world.program, "U.m");
    assert_true(matrix->row_major && matrix->rows == 2 && matrix->columns == 3 &&
                matrix->matrix_stride == 16);
    assert_int_equal(symbol_named(run->world.program, "U.s[1].v")->offset, 112);
    assert_int_equal(run->world.program->resources.items[matrix->resource].size, 124);
}

static void loose_uniforms_have_names_and_initial_values(void **state)
{
    struct run *run = prepare_kernel(
        *state, "struct S { bool on; uint n[2]; }; uniform S s[2]; uniform uint base = 40u;",
        "results[i] = s[i / 2u].on ? s[i / 2u].n[i % 2u] : base;");
    *member_words(run, "s[1].on") = IR_TRUE;
    member_words(run, "s[1].n")[1] = 7;
    ASSERT_WORDS(finish_kernel(run), 40, 40, 0, 7);
}

static void an_open_array_has_the_length_of_its_buffer(void **state)
{
    struct run *run =
        prepare_kernel(*state, "layout(std430, binding = 1) buffer B { vec4 head; uvec3 rest[]; };",
                       "results[i] = rest.length();");
    ASSERT_WORDS(finish_kernel(run), RUN_BUFFER_WORDS / 4 - 1);
}

static void atomics_counters_and_shared_memory_work(void **state)
{
    struct run *run = prepare_kernel(
        *state,
        "layout(binding = 1, offset = 4) uniform atomic_uint counts[2]; shared uint pad, seen[4];",
        "pad = 1u; seen[i] = i * 3u; barrier(); atomicMax(results[0], seen[3u - i] + pad);\n"
        "atomicCompSwap(results[1], 0u, 5u); atomicCounterIncrement(counts[1]);\n"
        "barrier(); results[2] = atomicCounter(counts[1]);");
    ASSERT_WORDS(finish_kernel(run), 10, 5, 4);
    ASSERT_WORDS(bound_words(run, 1), 0, 0, 4);
}

static void qualifiers_reach_the_resource_and_the_access(void **state)
{
    struct run *run = prepare_kernel(*state,
                                     "layout(binding = 1) restrict readonly buffer A { uint a; };\n"
                                     "layout(binding = 2) volatile buffer B { uint b; };",
                                     "results[i] = a + b;");
    const struct ir_program *program = run->world.program;
    assert_int_equal(program->resources.items[symbol_named(program, "a")->resource].access,
                     IR_RESTRICT | IR_READ_ONLY);
    const struct ir_shader *shader = program->shaders[STAGE_COMPUTE];
    for (ir_ref at = 1; at < shader->count; at++) {
        if (shader->insts[at].op == IR_LOAD_MEMORY)
            assert_int_equal(shader->insts[at].flags == IR_VOLATILE,
                             shader->insts[at].index == symbol_named(program, "b")->resource);
    }
}

static void push_constants_and_specialisation_constants_are_used(void **state)
{
    struct reading *reading = *state;
    write_file(
        reading, "a.comp",
        kernel_text(reading,
                    "layout(constant_id = 3) const uint count = 1u; layout(constant_id = 4) "
                    "const bool twice = false;\n"
                    "layout(push_constant) uniform P { layout(offset = 16) uint pushed; };",
                    "uint list[count * 2u + 1u]; results[i] = uint(list.length()) + (twice ? 2u "
                    ": 1u) * pushed;"));
    struct input_program input = *load_file(reading, "a.comp");
    input.stages[STAGE_COMPUTE].specializations = (struct input_specialization[]){{4, 1}, {3, 3}};
    input.stages[STAGE_COMPUTE].specialization_count = 2;
    struct run *run = prepare_run(reading, translated_input(reading, &input));
    *member_words(run, "pushed") = 100;
    assert_int_equal(symbol_named(run->world.program, "pushed")->resource, IR_DEFAULT_UNIFORMS);
    ASSERT_WORDS(finish_kernel(run), 207);
}

static void a_non_uniform_index_reaches_each_channels_own_buffer(void **state)
{
    struct run *run =
        prepare_kernel(*state,
                       "#extension GL_EXT_nonuniform_qualifier : enable\n"
                       "layout(set = 0, binding = 1) buffer B { uint data[]; } buffers[4];",
                       "results[i] = buffers[nonuniformEXT(i % 3u)].data[i]; "
                       "buffers[nonuniformEXT(i)].data[9] = i;");
    for (uint32_t at = 0; at < 3; at++)
        number_words(bound_words(run, 1 + at), 100 * at, false);
    ASSERT_WORDS(finish_kernel(run), 0, 101, 202, 3);
    assert_int_equal(bound_words(run, 4)[9], 3);
}

static void stages_share_resources(void **state)
{
    const struct ir_program *program = translated(
        *state, "[vertex shader]\n#version 330\nuniform vec4 a; uniform U { vec4 b; }; uniform "
                "sampler2D t, unused;\n"
                "void main() { gl_Position = a + b + texture(t, vec2(0)); }\n"
                "[fragment shader]\n#version 330\nuniform vec4 a; uniform U { vec4 b; }; uniform "
                "sampler2D t;\n"
                "out vec4 color; void main() { color = texture(t, vec2(0)) + b + a; }\n");
    assert_int_equal(program->resources.count, 3);
    assert_int_equal(program->resources.items[IR_DEFAULT_UNIFORMS].size, 16);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(aggregates_stay_variables_for_the_optimiser),
        READING_TEST(vectors_and_matrices_are_indexed_by_selects),
        READING_TEST(a_constant_array_is_one_table),
        READING_TEST(blocks_follow_their_layout),
        READING_TEST(loose_uniforms_have_names_and_initial_values),
        READING_TEST(an_open_array_has_the_length_of_its_buffer),
        READING_TEST(atomics_counters_and_shared_memory_work),
        READING_TEST(qualifiers_reach_the_resource_and_the_access),
        READING_TEST(push_constants_and_specialisation_constants_are_used),
        READING_TEST(a_non_uniform_index_reaches_each_channels_own_buffer),
        READING_TEST(stages_share_resources),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
