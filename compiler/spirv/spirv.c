/* Translates the stages of a program in pipeline order, so that each finds the locations that the
 * one before it chose. */
#include "spirv/spirv.h"
#include "ir/validate.h"
#include "spirv/arithmetic/arithmetic.h"
#include "spirv/control_flow/control_flow.h"
#include "spirv/memory/memory.h"
#include "spirv/module/debug_info.h"
#include "spirv/module/ssa.h"

#include <stdio.h>

static void translate_stage(struct arena *arena, const struct ir_features *features,
                            struct spirv_linker *linker, enum stage stage,
                            struct spirv_place *place, const struct input_file *located)
{
    struct spirv_translator translator = {.arena = arena,
                                          .features = features,
                                          .linker = linker,
                                          .program = linker->program,
                                          .input = &linker->input->stages[stage],
                                          .stage = stage,
                                          .position = &place->offset,
                                          .work = linker->work,
                                          .fold_arithmetic = spirv_translate_arithmetic,
                                          .pointer_as_value = spirv_pointer_as_value,
                                          .has_quads = stage == STAGE_FRAGMENT};
    *place = (struct spirv_place){stage, 0};
    spirv_index_module(&translator);
    translator.debug = located ? spirv_read_debug_info(&translator, located) : NULL;
    struct ir_shader *shader = linker->program->shaders[stage] = NEW(arena, struct ir_shader);
    *shader = (struct ir_shader){.program = linker->program, .stage = stage};
    /* A first guess, which spares most shaders from growing. */
    ir_start(&translator.builder, arena, shader,
             MIN((translator.input->word_count - translator.first_function) / 2 + 32, 1 << 16));
    translator.has_non_uniform = spirv_uses_non_uniform(&translator);
    spirv_apply_modes(&translator);
    if (stage == STAGE_GEOMETRY) {
        spirv_start_geometry(&translator);
    } else if (stage == STAGE_FRAGMENT) {
        linker->program->fragment.per_sample = linker->input->sample_shading;
        linker->program->fragment.blend_equations = translator.input->blend_equations;
        translator.state_count = translator.terminates + translator.demotes;
        translator.state_var = spirv_new_ssa_vars(&translator, 2);
        for (uint32_t at = 0; at < 2; at++)
            write_ssa_var(&translator, translator.state_var + at, ir_const(&translator.builder, 0));
    }
    spirv_declare_globals(&translator);
    spirv_inline_function(&translator, translator.entry_point[2], NULL);
    translator.builder.location = IR_DRIVER_LOCATION;
    if (stage == STAGE_GEOMETRY)
        spirv_finish_geometry(&translator);
    else
        spirv_write_outputs(&translator);
    ir_marker(&translator.builder, IR_END);
    spirv_store_escapes(&translator);
    spirv_mark_invariants(&translator);
    linker->work = translator.work;
    linker->is_unvalidated |= translator.is_unvalidated;
}

/* `located` is the program's file if it is to have source locations, and otherwise NULL. */
static struct ir_program *translate(struct arena *arena, const struct ir_features *features,
                                    const struct input_program *input, struct spirv_place *place,
                                    const struct input_file *located)
{
    struct ir_program *program = NEW(arena, struct ir_program);
    if (located)
        program->locations =
            ir_new_locations(arena, arena_format(arena, "%s%s", located->path, input->suffix));
    struct spirv_linker linker = {.input = input, .program = program};
    program->vulkan = input->vulkan;
    program->separate = input->separate;
    program->subgroup_size = input->subgroup_size;
    if (!input->subgroup_size && input->full_subgroups &&
        !spirv_subgroups_vary(&input->stages[STAGE_COMPUTE]))
        program->subgroup_size = STATED_SUBGROUP_SIZE;
    program->robust = input->robust;
    program->view_mask = input->view_mask;
    spirv_start_uniforms(arena, &linker);
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (input->stages[stage].words)
            translate_stage(arena, features, &linker, stage, place, located);
    }
    if (program->shaders[STAGE_TESS_CONTROL] && !program->tessellation.output_vertices)
        refuse(arena, "neither tessellation stage gives the number of vertices in a patch");
    spirv_finish_uniforms(arena, &linker);
    const char *fault = linker.is_unvalidated ? ir_validate_program(arena, program) : NULL;
    if (fault)
        refuse(arena, "the SPIR-V is malformed, and gives IR that is not valid: %s", fault);
    return program;
}

struct ir_program *spirv_translate(struct arena *arena, const struct ir_features *features,
                                   const struct input_program *input, struct spirv_place *place)
{
    return translate(arena, features, input, place ?: &(struct spirv_place){0}, NULL);
}

struct attempt {
    struct arena *arena;
    const struct ir_features *features;
    const struct input_program *input;
    const struct input_file *located;
    struct spirv_place place;
    struct ir_program *program;
};

static void attempt_translation(void *argument)
{
    struct attempt *attempt = argument;
    attempt->program = translate(attempt->arena, attempt->features, attempt->input, &attempt->place,
                                 attempt->located);
}

struct ir_program *spirv_translate_file(struct arena *arena, const struct ir_features *features,
                                        const struct input_file *file, uint32_t index,
                                        const struct input_program *input)
{
    size_t mark = arena->used;
    struct attempt attempt = {.arena = arena,
                              .features = features,
                              .input = input,
                              .located = input->wants_locations ? file : NULL};
    const char *refusal = arena_attempt(arena, attempt_translation, &attempt);
    if (!refusal)
        return attempt.program;
    char cause[ARENA_MESSAGE_SIZE];
    snprintf(cause, sizeof cause, "%s", refusal);
    arena_release(arena, mark);

    /* Only GLSL gains lines by being loaded again. */
    const char *position = file->path;
    if (file->section_count) {
        attempt.input =
            input_load(arena, file, index, &(struct input_options){.line_information = true});
        mark = arena->used;
    }
    if (!file->section_count ||
        (!attempt.input->refusal && arena_attempt(arena, attempt_translation, &attempt))) {
        arena_release(arena, mark);
        position = input_position(arena, file, &attempt.input->stages[attempt.place.stage],
                                  attempt.place.offset);
    }
    refuse(arena, "%s: %s", position, cause);
}
