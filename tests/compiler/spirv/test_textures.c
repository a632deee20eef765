/* What the sampler and the data port are asked for. */
#include "ir/evaluate.h"
#include "tests/compiler/spirv/running.h"

#include <math.h>

static struct run *shade(struct reading *reading, const char *declarations, const char *color)
{
    write_file(reading, "a.frag",
               arena_format(&reading->arena,
                            "#version 450\n%s;\nlayout(location = 0) out vec4 color;\nvoid main() "
                            "{ color = vec4(%s); }\n",
                            declarations, color));
    struct run *run = prepare_run(reading, translated_file(reading, "a.frag"));
    run->systems[IR_PIXEL_X] = 5;
    run->systems[IR_PIXEL_Y] = 6;
    run_shader(run, STAGE_FRAGMENT, 1);
    return run;
}

static void a_projection_divides_the_reference_too(void **state)
{
    const struct world_sample *request =
        shade(*state, "uniform sampler2DShadow t",
              "textureProjOffset(t, vec4(2, 4, 6, 8), ivec2(-8, 7), 1.5)")
            ->samples;
    assert_true(request->kind == IR_SAMPLE_BIAS && request->compares);
    assert_floats(request->coordinates, FLOATS(0.25f, 0.5f, 0, 0, 1.5f, 0.75f));
    ASSERT_WORDS(request->offsets, -8, 7, 0);
}

static void the_layer_follows_the_coordinates(void **state)
{
    const struct world_sample *request =
        shade(*state, "uniform sampler1DArray t", "textureGrad(t, vec2(1, 2), 3.0, 4.0)")->samples;
    assert_floats(request->coordinates, FLOATS(1, 2, 0, 0, 0, 0, 3, 0, 0, 4));
    request =
        shade(*state, "uniform samplerCubeArrayShadow t", "texture(t, vec4(1, -4, 2, 3), 0.5)")
            ->samples;
    assert_floats(request->coordinates, FLOATS(0.25f, -1, 0.5f, 3, 0, 0.5f));
}

static bool only_the_left_is_resident(struct world *world, const struct world_sample *request)
{
    (void)world;
    return ir_as_float(request->coordinates[0]) < 0.5f;
}

static void a_sparse_look_up_reports_residency_and_takes_a_clamp(void **state)
{
    write_file(
        *state, "a.frag",
        "#version 450\n#extension GL_ARB_sparse_texture_clamp : enable\n"
        "#extension GL_ARB_sparse_texture2 : enable\nuniform sampler2D t; out vec4 color;\n"
        "void main() { vec4 a, b; int left = sparseTextureClampARB(t, vec2(0), 3.0, a);\n"
        "int right = sparseTextureLodARB(t, vec2(1), 0.0, b);\n"
        "color = vec4(sparseTexelsResidentARB(left), sparseTexelsResidentARB(right), a.y, b.w); }");
    struct run *run = prepare_run(*state, translated_file(*state, "a.frag"));
    run->world.is_resident = only_the_left_is_resident;
    run_shader(run, STAGE_FRAGMENT, 1);
    assert_floats(run->outputs[0], FLOATS(1, 0, 11, 23));
    assert_floats(&run->samples[0].min_lod, FLOATS(3));
}

static void a_texel_of_64_bits_is_two_words(void **state)
{
    struct run *run = prepare_kernel(*state,
                                     "#extension GL_EXT_shader_image_int64 : enable\n#extension "
                                     "GL_ARB_gpu_shader_int64 : enable\n"
                                     "layout(set = 0, binding = 1, r64ui) uniform u64image2D m;",
                                     "imageStore(m, ivec2(0), imageLoad(m, ivec2(0)) + 1ul);");
    memcpy(run->texel, (uint32_t[]){UINT32_MAX, 6}, 8);
    run_shader(run, STAGE_COMPUTE, 1);
    ASSERT_WORDS(run->texel, 0, 7);
}

static void the_gradients_of_a_cube_become_a_level(void **state)
{
    /* The face is 10 texels wide. At y = -2, z / y changes by 0.8 / 2 + 0.4 / 4 of half of it. */
    const struct world_sample *request =
        &shade(*state, "uniform samplerCube t",
               "textureGrad(t, vec3(0, -2, 1), vec3(0.1, 0, 0), vec3(0, 0.4, 0.8))")
             ->samples[1];
    assert_int_equal(request->kind, IR_SAMPLE_LOD);
    assert_floats(&request->lod, FLOATS(log2f(2.5f)));
}

static void a_fetch_adds_its_offset(void **state)
{
    const struct world_sample *request =
        shade(*state, "uniform sampler2DArray t",
              "texelFetchOffset(t, ivec3(1, 2, 3), 4, ivec2(-1, 5))")
            ->samples;
    ASSERT_WORDS(request->coordinates, 0, 7, 3, 0, 4);
    request = shade(*state, "uniform sampler2DMS t", "texelFetch(t, ivec2(1, 2), 3)")->samples;
    assert_true(request->kind == IR_FETCH_SAMPLE && request->lod == 3);
}

static void four_offsets_are_four_gathers(void **state)
{
    struct run *run = shade(*state, "uniform sampler2D t",
                            "textureGatherOffsets(t, vec2(0), ivec2[](ivec2(1, 2), ivec2(-20, 4), "
                            "ivec2(5, 6), ivec2(0)), 2)");
    assert_floats(run->outputs[0], FLOATS(13, 23, 33, 43));
    ASSERT_WORDS(run->samples[1].offsets, -20, 4);
    ASSERT_WORDS(run->samples[2].offsets, 5, 6);
    assert_int_equal(run->samples[3].gather_component, 2);
}

static void queries_take_the_right_components(void **state)
{
    struct run *run = shade(*state, "uniform sampler2D t; layout(r32f) uniform imageCubeArray c",
                            "textureSize(t, 2), textureQueryLevels(t), imageSize(c).z");
    assert_floats(run->outputs[0], FLOATS(10, 11, 23, 5));
    assert_int_equal(run->samples[0].lod, 2);
}

static void give_null_surface(struct world *world, const struct world_sample *request,
                              uint32_t result[4])
{
    (void)world, (void)request;
    memcpy(result, (uint32_t[]){0, 0, 0, 7}, 4 * sizeof *result);
}

static void a_null_surface_has_no_levels(void **state)
{
    struct run *run = shade(*state, "uniform sampler2D t", "textureQueryLevels(t)");
    run->world.sample = give_null_surface;
    run_shader(run, STAGE_FRAGMENT, 1);
    assert_floats(run->outputs[0], FLOATS(0));
}

static void samplers_in_structs_and_arguments_keep_their_identity(void **state)
{
    struct run *run = shade(
        *state,
        "struct S { sampler2D a; float x; sampler2D b[2]; }; uniform S s[3]; uniform int zero;\n"
        "vec4 f(S one) { return texture(one.b[1], vec2(one.x)); } float end",
        "f(s[zero + 2])");
    const struct ir_resource *resource =
        &run->world.program->resources.items[run->samples->resource];
    assert_string_equal(resource->name, "s[3].b");
    assert_true(resource->element == 5 && resource->array_length == 6 &&
                run->samples->sampler == 3 + 5);
}

static void vulkan_has_separate_samplers_and_attachments(void **state)
{
    struct run *run = shade(
        *state,
        "layout(set = 1, binding = 2) uniform texture2D t; layout(set = 0, binding = 0) uniform "
        "sampler s[2];\n"
        "layout(input_attachment_index = 0, set = 0, binding = 1) uniform subpassInput before",
        "texture(sampler2D(t, s[1]), vec2(0)) + subpassLoad(before)");
    const struct ir_resource *resource =
        &run->world.program->resources.items[run->samples->resource];
    assert_true(resource->set == 1 && resource->binding == 2 && run->samples->sampler == 1);
    assert_int_equal(run->samples[1].kind, IR_FETCH);
    ASSERT_WORDS(run->samples[1].coordinates, 5, 6, run->inputs[0][4 * IR_SLOT_HEADER + 1]);
}

static void images_are_stored_loaded_and_updated(void **state)
{
    struct run *run = shade(*state, "layout(r32ui) uniform uimage2DArray i",
                            "(imageStore(i, ivec3(0), uvec4(7)), imageAtomicCompSwap(i, ivec3(0), "
                            "7u, 9u)), imageLoad(i, ivec3(1, 2, 3)).xyz");
    assert_floats(run->outputs[0], FLOATS(7, 9));
    ASSERT_WORDS(run->texel_place, 1, 2, 3);
}

static void an_atomic_on_a_64_bit_texel_finds_its_address(void **state)
{
    /* Texel (2 + i, 1, 1), in a view that begins at (1, 28) and has 4 rows to a layer: so column
     * 3 + i of row 33. The view is 5 wide, which leaves out the last invocation. */
    static const uint32_t offsets[2][3] = {
        {33 * 128 + 24, 33 * 128 + 32, 33 * 128 + 40},
        {4096 + 512 + 16 + 8, 4096 + 1024 + 16, 4096 + 1024 + 16 + 8}};
    for (uint32_t tiled = 0; tiled < 2; tiled++) {
        struct run *run = prepare_kernel(
            *state,
            "#extension GL_EXT_shader_image_int64 : enable\n#extension GL_ARB_gpu_shader_int64 : "
            "enable\n"
            "layout(set = 0, binding = 1, r64ui) uniform u64image2DArray m[2];",
            "results[i] = uint(imageAtomicAdd(m[1], ivec3(2u + i, 1, 1), 1ul << 32));");
        const struct ir_program *program = run->world.program;
        uint32_t block = 0;
        while (strcmp(program->resources.items[block].name, "gl_ImageLayouts") != 0)
            assert_true(++block < program->resources.count);
        const uint32_t layout[] = {
            (uint32_t)RUN_ADDRESS, RUN_ADDRESS >> 32, 128, 4, 5, 2, 2, tiled, 1, 28};
        memcpy(run->world.buffers[block].words + 12, layout, sizeof layout);
        for (uint32_t word = 0; word < RUN_BUFFER_WORDS; word += 2)
            run->memory[word] = 4 * word;
        const uint32_t *own = offsets[tiled];
        ASSERT_WORDS(finish_kernel(run), own[0], own[1], own[2], 0);
        for (unsigned i = 0; i < 3; i++)
            assert_int_equal(run->memory[own[i] / 4 + 1], 1);
    }
}

static void each_invocation_may_have_its_own_offset(void **state)
{
    struct run *run = ASSEMBLED_KERNEL(
        "OpCapability ImageGatherExtended", .interface = "%texture",
        .decorations = "OpDecorate %texture Binding 1",
        .declarations =
            "%image = OpTypeImage %float 3D 0 0 0 1 Unknown\n"
            "%sampled = OpTypeSampledImage %image\n %to_sampled = OpTypePointer UniformConstant "
            "%sampled\n"
            "%texture = OpVariable %to_sampled UniformConstant\n %texel = OpTypeVector %float 4\n"
            "%triple = OpTypeVector %uint 3\n %point = OpTypeVector %float 3\n"
            "%origin = OpConstantNull %point\n %level = OpConstantNull %float",
        .body =
            "%back = OpSNegate %uint %i\n %offset = OpCompositeConstruct %triple %i %back %two\n"
            "%t = OpLoad %sampled %texture\n"
            "%color = OpImageSampleExplicitLod %texel %t %origin Lod|Offset %level %offset\n"
            "%result = OpCopyObject %uint %i");
    finish_kernel(run);
    assert_int_equal(run->sample_count, 4);
    for (int i = 0; i < 4; i++)
        ASSERT_WORDS(run->samples[i].offsets, i, -i, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(a_projection_divides_the_reference_too),
        READING_TEST(the_layer_follows_the_coordinates),
        READING_TEST(a_sparse_look_up_reports_residency_and_takes_a_clamp),
        READING_TEST(a_texel_of_64_bits_is_two_words),
        READING_TEST(the_gradients_of_a_cube_become_a_level),
        READING_TEST(a_fetch_adds_its_offset),
        READING_TEST(four_offsets_are_four_gathers),
        READING_TEST(queries_take_the_right_components),
        READING_TEST(a_null_surface_has_no_levels),
        READING_TEST(samplers_in_structs_and_arguments_keep_their_identity),
        READING_TEST(vulkan_has_separate_samplers_and_attachments),
        READING_TEST(images_are_stored_loaded_and_updated),
        READING_TEST(an_atomic_on_a_64_bit_texel_finds_its_address),
        READING_TEST(each_invocation_may_have_its_own_offset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
