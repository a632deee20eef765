/* What a pipeline's state changes in the translation: views, layouts and robust access. */
#include "tests/compiler/spirv/running.h"

/* One stage, translated with the rest of `state`. */
static struct ir_program *translated_under(struct reading *reading, struct input_program state,
                                           const char *name, const char *text)
{
    write_file(reading, name, text);
    memcpy(state.stages, load_file(reading, name)->stages, sizeof state.stages);
    state.vulkan = true;
    return translated_input(reading, &state);
}

#define UNDER(name, text, ...) \
    translated_under(*state, (struct input_program){__VA_ARGS__}, name, text)

static void the_view_is_a_uniform_only_if_no_pipeline_says(void **state)
{
    static const char text[] =
        "#version 450\n#extension GL_EXT_multiview : enable\n"
        "void main() { gl_Position = vec4(gl_ViewIndex, gl_InstanceIndex, 0, 1); }";
    assert_int_equal(count_of(UNDER("a.vert", text, 0)->shaders[STAGE_VERTEX], IR_UNIFORM), 1);
    assert_int_equal(
        count_of(UNDER("a.vert", text, .has_view_mask = true)->shaders[STAGE_VERTEX], IR_UNIFORM),
        0);

    /* Views 1 and 3, drawn as instances: the sixth is the second view of instance 2. */
    struct run *run =
        prepare_run(*state, UNDER("a.vert", text, .has_view_mask = true, .view_mask = 10));
    run->systems[IR_INSTANCE_ID] = 5;
    run_shader(run, STAGE_VERTEX, 1);
    assert_floats(&run->outputs[0][4 * IR_SLOT_POSITION], FLOATS(3, 2));
}

static void a_layout_gives_an_open_array_its_length(void **state)
{
    static const char text[] = "#version 450\n#extension GL_EXT_nonuniform_qualifier : enable\n"
                               "layout(set = 1, binding = 2) uniform sampler2D maps[];\n"
                               "void main() { gl_Position = "
                               "textureLod(maps[nonuniformEXT(gl_VertexIndex)], vec2(0), 0.0); }";
    struct input_binding bindings[] = {{0, 2, 9, false}, {1, 2, 3, false}};
    const struct ir_resource *maps =
        &UNDER("a.vert", text, .bindings = bindings, .binding_count = 2)->resources.items[1];
    assert_true(!maps->bindless && maps->array_length == 3);

    bindings[1].count = 5000;
    maps = &UNDER("a.vert", text, .bindings = bindings, .binding_count = 2)->resources.items[1];
    assert_true(maps->bindless && maps->descriptor_count == 5000);

    bindings[1] = (struct input_binding){1, 2, 3, true};
    maps = &UNDER("a.vert", text, .bindings = bindings, .binding_count = 2)->resources.items[1];
    assert_true(maps->bindless && !maps->descriptor_count);
}

static enum ir_bit_size size_of_first_load(const struct ir_program *program)
{
    const struct ir_inst *inst = program->shaders[STAGE_COMPUTE]->insts;
    while (inst->op != IR_LOAD_MEMORY)
        inst++;
    return inst->bit_size;
}

static void a_robust_load_takes_no_more_than_it_needs(void **state)
{
    const char *text = kernel_text(*state,
                                   "#extension GL_EXT_shader_16bit_storage : enable\n"
                                   "layout(binding = 1) readonly buffer B { uint16_t last; };",
                                   "results[i] = uint(last);");
    assert_int_equal(size_of_first_load(UNDER("a.comp", text, 0)), IR_32_BIT);
    const struct ir_program *robust = UNDER("a.comp", text, .robust = true);
    assert_true(robust->robust);
    assert_int_equal(size_of_first_load(robust), IR_16_BIT);
}

static void a_padded_size_gives_the_length_of_an_array_of_bytes(void **state)
{
    struct run *run =
        prepare_kernel(*state,
                       "#extension GL_EXT_shader_8bit_storage : enable\n"
                       "layout(std430, binding = 1) buffer B { uint8_t first, rest[]; };",
                       "results[i] = rest.length();");
    /* 13 bytes are padded to 16, and stated as 19. */
    run->world.buffers[symbol_named(run->world.program, "rest")->resource].size = 19;
    ASSERT_WORDS(finish_kernel(run), 12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(the_view_is_a_uniform_only_if_no_pipeline_says),
        READING_TEST(a_layout_gives_an_open_array_its_length),
        READING_TEST(a_robust_load_takes_no_more_than_it_needs),
        READING_TEST(a_padded_size_gives_the_length_of_an_array_of_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
