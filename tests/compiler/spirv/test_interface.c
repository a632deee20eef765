/* Inputs, outputs and built-ins of every stage, and how `precise` and `invariant` mark the IR. */
#include "ir/evaluate.h"
#include "tests/compiler/spirv/running.h"

#define GENERIC(slot) (4 * (IR_SLOT_GENERIC + (slot)))

static struct run *ran(struct reading *reading, const char *text, enum stage stage,
                       uint32_t invocations)
{
    struct run *run = prepare_run(reading, translated(reading, text));
    run_shader(run, stage, invocations);
    return run;
}

/* Runs the fragment shader on what the first vertex wrote. */
static const uint32_t *shade_first_vertex(struct run *run)
{
    memcpy(run->inputs[0], run->outputs[0], sizeof run->inputs[0]);
    run_shader(run, STAGE_FRAGMENT, 1);
    return run->outputs[0];
}

static void varyings_match_by_name_or_location(void **state)
{
    struct run *run = ran(
        *state,
        "[vertex shader]\n#version 450\nout float a[2]; out Block { mat2 m; flat int n; } block;\n"
        "layout(location = 1, component = 2) out vec2 mine;\n"
        "void main() { a = float[](1, 2); block.m = mat2(3, 4, 5, 6); block.n = 7; mine = vec2(8, "
        "9); }\n"
        "[fragment shader]\n#version 450\nin Block { mat2 m; flat int n; }; in float a[2];\n"
        "layout(location = 1, component = 3) in float yours; out vec4 color;\n"
        "void main() { color = vec4(yours, n, m[1].x, a[n - 6]); }\n",
        STAGE_VERTEX, 1);
    assert_floats(&run->outputs[0][GENERIC(1) + 2], FLOATS(8, 9));
    assert_floats(shade_first_vertex(run), FLOATS(9, 7, 5, 2));
}

static void compatibility_built_ins_have_their_slots(void **state)
{
    struct run *run =
        ran(*state,
            "[vertex shader]\nvoid main() { gl_Position = gl_Vertex; gl_FrontColor = vec4(1.0);\n"
            "gl_BackColor = vec4(2.0); gl_TexCoord[3] = vec4(3.0); gl_FogFragCoord = 4.0; "
            "gl_PointSize = 5.0; }\n"
            "[fragment shader]\nvoid main() { gl_FragColor = vec4(gl_Color.x, gl_TexCoord[3].w, "
            "gl_FogFragCoord, 0); }\n",
            STAGE_VERTEX, 1);
    assert_floats(&run->outputs[0][4 * IR_SLOT_HEADER + 3], FLOATS(5, 0, 1, 2, 3));
    assert_floats(&run->outputs[0][4 * IR_SLOT_BACK_COLOR], FLOATS(2));
    assert_floats(shade_first_vertex(run), FLOATS(1, 3, 4, 0));
    assert_true(run->world.program->fragment.broadcasts_color);
}

static void attributes_and_targets_take_free_slots(void **state)
{
    const struct ir_program *program = translated(
        *state,
        "[vertex shader]\n#version 330\nin mat2 m; layout(location = 1) in vec4 fixed_one; in "
        "float f;\n"
        "void main() { gl_Position = vec4(m) + fixed_one + f; }\n"
        "[fragment shader]\n#version 330\nlayout(location = 0, index = 1) out vec4 second;\n"
        "layout(location = 0) out vec4 first; void main() { first = second = vec4(1); }\n");
    assert_int_equal(symbol_named(program, "m")->offset, 8);
    assert_int_equal(symbol_named(program, "f")->offset, 0);
    assert_int_equal(symbol_named(program, "second")->offset, 4 * IR_SLOT_SECOND_SOURCE);
}

static void cull_distances_follow_clip_distances(void **state)
{
    struct run *run =
        ran(*state,
            "[vertex shader]\n#version 450\nout float gl_ClipDistance[3], gl_CullDistance[2];\n"
            "void main() { for (int i = 0; i < 3; i++) gl_ClipDistance[i] = i; gl_CullDistance[1] "
            "= 9.0; }\n"
            "[fragment shader]\n#version 450\nin float gl_CullDistance[2]; out float color;\n"
            "void main() { color = gl_CullDistance[1]; }\n",
            STAGE_VERTEX, 1);
    assert_true(run->world.program->clip_count == 3 && run->world.program->cull_count == 2);
    assert_floats(&run->outputs[0][4 * IR_SLOT_CLIP], FLOATS(0, 1, 2));
    assert_floats(shade_first_vertex(run), FLOATS(9));
}

static void the_window_may_be_upside_down(void **state)
{
    static const char *const layouts[] = {
        "", "layout(origin_upper_left, pixel_center_integer) in vec4 gl_FragCoord;"};
    struct reading *reading = *state;
    for (int upper = 0; upper < 2; upper++) {
        struct run *run = prepare_run(
            reading,
            translated(
                reading,
                arena_format(
                    &reading->arena,
                    "[fragment shader]\n#version 450\n%s\nout vec4 color;\n"
                    "void main() { color = vec4(gl_FragCoord.xyw, dFdy(gl_FragCoord.y)); }\n",
                    layouts[upper])));
        set_floats(member_words(run, "gl_FragCoordTransform"), FLOATS(-1, 100, 1, 0));
        run->systems[IR_PIXEL_X] = run->systems[IR_PIXEL_Y] = 10;
        run->systems[IR_PIXEL_W] = ir_as_bits(4);
        run_shader(run, STAGE_FRAGMENT, 4);
        assert_floats(run->outputs[0],
                      FLOATS(upper ? 10 : 10.5f, upper ? 10 : 89.5f, 0.25f, upper ? -1 : 1));
    }
}

static void interpolation_is_where_the_shader_asks(void **state)
{
    static const struct {
        const char *qualifier, *read;
        int32_t expected[4];
    } cases[] = {
        {"noperspective centroid", "v.y", {IR_LINEAR_CENTROID, WORLD_AT_PAYLOAD}},
        {"sample", "v.y", {IR_PERSPECTIVE_SAMPLE, WORLD_AT_PAYLOAD}},
        {"", "interpolateAtCentroid(v.y)", {IR_PERSPECTIVE_CENTROID, WORLD_AT_PAYLOAD}},
        {"", "interpolateAtSample(v, 3).y", {IR_PERSPECTIVE_PIXEL, WORLD_AT_SAMPLE, 3}},
        {"noperspective",
         "interpolateAtOffset(v, vec2(0.5, -0.25)).y",
         {IR_LINEAR_PIXEL, WORLD_AT_OFFSET, 7, -4}},
    };
    struct reading *reading = *state;
    for (size_t at = 0; at < ARRAY_LENGTH(cases); at++) {
        struct run *run = ran(reading,
                              arena_format(&reading->arena,
                                           "[fragment shader]\n#version 450\n%s in vec2 v; out "
                                           "float color;\nvoid main() { color = %s; }\n",
                                           cases[at].qualifier, cases[at].read),
                              STAGE_FRAGMENT, 1);
        assert_memory_equal(run->interpolation, cases[at].expected, sizeof run->interpolation);
        assert_floats(run->outputs[0], FLOATS(GENERIC(0) + 1));
        assert_int_equal(run->world.program->fragment.per_sample, at == 1);
    }
}

static void a_geometry_shader_counts_and_cuts_its_vertices(void **state)
{
    struct run *run = ran(*state,
                          "[geometry shader]\n#version 450\nlayout(triangles) in; "
                          "layout(line_strip, max_vertices = 35) out;\n"
                          "in float a[][2]; out float b;\nvoid main() { EndPrimitive();\n"
                          "for (int i = 0; i < 38; i++) { b = a[i % 3][i % 2]; EmitVertex(); if (i "
                          "% 33 == 1) EndPrimitive(); } }\n",
                          STAGE_GEOMETRY, 1);
    assert_int_equal(run->vertex_count, 35);
    ASSERT_WORDS(run->control, 1 << 1, 1 << 2);
    assert_floats(&run->outputs[5][GENERIC(0)], FLOATS(2000 + GENERIC(1)));
    assert_false(run->written[35][GENERIC(0)]);
}

static void points_carry_their_streams(void **state)
{
    struct run *run =
        ran(*state,
            "[geometry shader]\n#version 450\nlayout(points) in; layout(points, max_vertices = 3) "
            "out;\n"
            "void main() { EmitStreamVertex(2); EmitStreamVertex(0); EmitStreamVertex(1); }\n",
            STAGE_GEOMETRY, 1);
    assert_true(run->world.program->geometry.stream_bits);
    ASSERT_WORDS(run->control, 2 | 1 << 4);
}

static void a_control_shader_shares_its_outputs(void **state)
{
    struct run *run =
        ran(*state,
            "[tessellation control shader]\n#version 450\nlayout(vertices = 3) out;\n"
            "out vec2 own[]; patch out float sums[3];\nvoid main() { int i = gl_InvocationID;\n"
            "own[gl_InvocationID] = gl_in[i].gl_Position.xy; barrier();\n"
            "sums[i] = own[2 - i].y; gl_TessLevelOuter[i] = i + gl_PatchVerticesIn; }\n",
            STAGE_TESS_CONTROL, 3);
    const uint32_t *patch = run->outputs[RUN_ROWS - 1];
    assert_floats(&run->outputs[1][GENERIC(0)], FLOATS(1004, 1005));
    assert_floats(&patch[4 * IR_PATCH_OUTER], FLOATS(3, 4, 5));
    assert_floats(&patch[4 * IR_PATCH_GENERIC], FLOATS(2005, 0, 0, 0, 1005));
}

static void invocation_ids_come_from_the_index(void **state)
{
    struct run *run = prepare_run(
        *state,
        translated(
            *state,
            "[compute shader]\n#version 450\nlayout(local_size_x = 3, local_size_y = 2, "
            "local_size_z = 4) in;\n"
            "layout(std430, binding = 0) buffer B { uvec4 ids[]; };\n"
            "void main() { ids[gl_LocalInvocationIndex] = uvec4(gl_GlobalInvocationID, 0); }\n"));
    run->systems[IR_WORKGROUP_Y] = 5;
    run_shader(run, STAGE_COMPUTE, 24);
    ASSERT_WORDS(bound_words(run, 0) + 4 * 23, 2, 11, 3);
}

static void a_workgroup_may_be_cut_into_squares(void **state)
{
    struct run *run =
        ran(*state,
            "[compute shader]\n#version 450\n#extension GL_NV_compute_shader_derivatives : enable\n"
            "layout(local_size_x = 6, local_size_y = 4, derivative_group_quadsNV) in;\n"
            "layout(std430, binding = 0) buffer B { vec2 slopes[]; };\n"
            "void main() { float i = gl_LocalInvocationIndex; slopes[int(i)] = vec2(dFdx(i), "
            "dFdy(i)); }\n",
            STAGE_COMPUTE, 24);
    for (size_t at = 0; at < 24; at++)
        assert_floats(bound_words(run, 0) + 2 * at, FLOATS(1, 6));
}

static const struct ir_shader *vertex_shader(struct reading *reading, const char *declarations,
                                             const char *body)
{
    return translated(reading, arena_format(&reading->arena,
                                            "[vertex shader]\n#version 450\nuniform mat4 a, b; in "
                                            "vec4 v; out float other;\n%s\nvoid main() { %s }\n",
                                            declarations, body))
        ->shaders[STAGE_VERTEX];
}

static uint32_t exact_ops(const struct ir_shader *shader, unsigned op)
{
    uint32_t count = 0;
    for (ir_ref at = 1; at < shader->count; at++)
        count += shader->insts[at].op == op && shader->insts[at].flags & IR_EXACT;
    return count;
}

static void only_what_feeds_a_precise_or_invariant_value_is_exact(void **state)
{
    const struct ir_shader *shader =
        vertex_shader(*state, "invariant gl_Position;",
                      "float list[2]; list[0] = sin(v.x); for (int i = 0; i < 9; i++) { if "
                      "(cos(v.y) < i) break; list[1] += 1.0; }\n"
                      "gl_Position = vec4(list[0]) + list[1]; other = sqrt(v.z);");
    assert_true(exact_ops(shader, IR_FSIN) && exact_ops(shader, IR_FCOS) &&
                !exact_ops(shader, IR_FSQRT));
    shader = vertex_shader(*state, "", "precise float p = v.x * v.y; other = p + v.z;");
    assert_true(exact_ops(shader, IR_FMUL) && !exact_ops(shader, IR_FADD));
    shader = vertex_shader(
        *state,
        "precise gl_Position; precise float f(float x) { return floor(x); }\n"
        "void g(precise out float x) { x = sin(v.w); }",
        "gl_Position.x = fma(v.x, v.y, v.z); float s; g(s); other = f(v.x) < s ? cos(s) : s;");
    assert_true(exact_ops(shader, IR_FFMA) && exact_ops(shader, IR_FFLOOR) &&
                exact_ops(shader, IR_FSIN));
    assert_true(exact_ops(shader, IR_FLT) && !exact_ops(shader, IR_FCOS));
}

static uint32_t live_products(struct reading *reading, const struct ir_shader *shader)
{
    bool *live = NEW_ARRAY(&reading->arena, bool, shader->count);
    uint32_t count = 0;
    for (ir_ref at = shader->count; --at;) {
        const struct ir_inst *inst = &shader->insts[at];
        for (unsigned which = 0; which < inst->count && (live[at] || inst->op == IR_OUTPUT);
             which++)
            live[inst->src[which]] = true;
        count += live[at] && inst->op == IR_FMUL;
    }
    return count;
}

static void a_product_of_matrices_is_regrouped_unless_it_is_exact(void **state)
{
    const char *body = "mat4 both = a * b; gl_Position = both * v;";
    assert_int_equal(live_products(*state, vertex_shader(*state, "", body)), 32);
    assert_int_equal(live_products(*state, vertex_shader(*state, "invariant gl_Position;", body)),
                     80);
    assert_int_equal(
        live_products(*state,
                      vertex_shader(*state, "", "precise vec4 p = a * b * v; gl_Position = p;")),
        80);
    struct run *run =
        prepare_run(*state, vertex_shader(*state, "",
                                          "mat3x2 p = mat3x2(a); mat2x3 q = mat2x3(b); gl_Position "
                                          "= vec4(p * q * v.yz, v.yz * (p * q));")
                                ->program);
    set_floats(member_words(run, "a"), FLOATS(1, 2, 0, 0, 3, 4, 0, 0, 5, 6));
    set_floats(member_words(run, "b"), FLOATS(1, 0, 2, 0, 0, 1, 3));
    run_shader(run, STAGE_VERTEX, 1);
    assert_floats(&run->outputs[0][4 * IR_SLOT_POSITION], FLOATS(47, 58, 39, 62));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(varyings_match_by_name_or_location),
        READING_TEST(compatibility_built_ins_have_their_slots),
        READING_TEST(attributes_and_targets_take_free_slots),
        READING_TEST(cull_distances_follow_clip_distances),
        READING_TEST(the_window_may_be_upside_down),
        READING_TEST(interpolation_is_where_the_shader_asks),
        READING_TEST(a_geometry_shader_counts_and_cuts_its_vertices),
        READING_TEST(points_carry_their_streams),
        READING_TEST(a_control_shader_shares_its_outputs),
        READING_TEST(invocation_ids_come_from_the_index),
        READING_TEST(a_workgroup_may_be_cut_into_squares),
        READING_TEST(only_what_feeds_a_precise_or_invariant_value_is_exact),
        READING_TEST(a_product_of_matrices_is_regrouped_unless_it_is_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
