/* Translates the stages of a program in pipeline order, so that each finds the locations that the
 * one before it chose. */
#include "spirv/cells.h"

#include <stdio.h>

static void set_geometry_input(struct translator *translator, enum ir_primitive primitive,
                               uint32_t vertices)
{
    translator->program->geometry.input = primitive;
    translator->program->geometry.input_vertices = vertices;
}

static uint32_t within(struct translator *translator, uint64_t count, uint32_t limit,
                       const char *what)
{
    if (count > limit)
        refuse(translator->arena, "the %s is over the limit of %u %s",
               stage_name(translator->stage), limit, what);
    return (uint32_t)count;
}

static void apply_geometry_mode(struct translator *translator, instruction words)
{
    struct ir_program *program = translator->program;
    switch (words[2]) {
    case SpvExecutionModeInputPoints: set_geometry_input(translator, IR_POINTS, 1); break;
    case SpvExecutionModeInputLines: set_geometry_input(translator, IR_LINES, 2); break;
    case SpvExecutionModeInputLinesAdjacency:
        set_geometry_input(translator, IR_LINES_ADJACENCY, 4);
        break;
    case SpvExecutionModeTriangles: set_geometry_input(translator, IR_TRIANGLES, 3); break;
    case SpvExecutionModeInputTrianglesAdjacency:
        set_geometry_input(translator, IR_TRIANGLES_ADJACENCY, 6);
        break;
    case SpvExecutionModeOutputPoints: program->geometry.output = IR_POINTS; break;
    case SpvExecutionModeOutputLineStrip: program->geometry.output = IR_LINE_STRIP; break;
    case SpvExecutionModeOutputTriangleStrip: program->geometry.output = IR_TRIANGLE_STRIP; break;
    case SpvExecutionModeOutputVertices:
        program->geometry.max_vertices =
            within(translator, word(translator, words, 3),
                   translator->features->max_geometry_vertices, "vertices");
        break;
    case SpvExecutionModeInvocations:
        program->geometry.invocations =
            within(translator, MAX(word(translator, words, 3), 1),
                   translator->features->max_geometry_invocations, "invocations");
        break;
    default: break;
    }
}

static void apply_tessellation_mode(struct translator *translator, instruction words)
{
    struct ir_program *program = translator->program;
    switch (words[2]) {
    case SpvExecutionModeTriangles: program->tessellation.domain = IR_TRIANGLES; break;
    case SpvExecutionModeQuads: program->tessellation.domain = IR_QUADS; break;
    case SpvExecutionModeIsolines: program->tessellation.domain = IR_ISOLINES; break;
    case SpvExecutionModeSpacingFractionalEven:
        program->tessellation.spacing = IR_SPACING_FRACTIONAL_EVEN;
        break;
    case SpvExecutionModeSpacingFractionalOdd:
        program->tessellation.spacing = IR_SPACING_FRACTIONAL_ODD;
        break;
    case SpvExecutionModeVertexOrderCw: program->tessellation.clockwise = true; break;
    case SpvExecutionModePointMode: program->tessellation.point_mode = true; break;
    case SpvExecutionModeOutputVertices:
        program->tessellation.output_vertices =
            within(translator, word(translator, words, 3), translator->features->max_patch_vertices,
                   "vertices in a patch");
        break;
    default: break;
    }
}

static void apply_mode(struct translator *translator, instruction words)
{
    struct ir_program *program = translator->program;
    switch (spirv_require_feature(translator, FEATURE_EXECUTION_MODE, words, 2)) {
    case SpvExecutionModeXfb: program->keeps_outputs[translator->stage] = true; break;
    case SpvExecutionModeOriginUpperLeft: translator->upper_left = true; break;
    case SpvExecutionModePixelCenterInteger: translator->integer_centres = true; break;
    case SpvExecutionModePostDepthCoverage:
        program->fragment.post_depth_coverage = true;
        /* Falls through. */
    case SpvExecutionModeEarlyFragmentTests: program->fragment.early_tests = true; break;
    case SpvExecutionModeDerivativeGroupQuadsNV:
    case SpvExecutionModeDerivativeGroupLinearNV:
        translator->has_quads |= translator->stage == STAGE_COMPUTE;
        translator->square_quads = words[2] == SpvExecutionModeDerivativeGroupQuadsNV;
        break;
    case SpvExecutionModeDenormPreserve:
    case SpvExecutionModeRoundingModeRTZ:
        if (word(translator, words, 3) == 32)
            unsupported(translator, "float controls that keep denormals or round to zero");
        break;
    case SpvExecutionModeDenormFlushToZero:
        translator->flushes_halves |= word(translator, words, 3) == 16;
        break;
    case SpvExecutionModeSignedZeroInfNanPreserve:
        translator->all_exact |= word(translator, words, 3) == 32;
        break;
    case SpvExecutionModeLocalSize:
    case SpvExecutionModeLocalSizeId:
        for (unsigned axis = 0; axis < 3; axis++) {
            uint32_t size = word(translator, words, 3 + axis);
            program->local_size[axis] =
                words[2] == SpvExecutionModeLocalSize ? size : constant_of(translator, size);
        }
        break;
    default:
        if (translator->stage == STAGE_GEOMETRY)
            apply_geometry_mode(translator, words);
        else if (translator->stage == STAGE_TESS_CONTROL ||
                 translator->stage == STAGE_TESS_EVALUATION)
            apply_tessellation_mode(translator, words);
    }
}

static void size_workgroup(struct translator *translator)
{
    uint32_t *size = translator->program->local_size, id = translator->workgroup_size;
    uint64_t invocations = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        if (id && opcode_of(definition_of(translator, id)) != SpvOpVariable)
            size[axis] = inst_at(translator, vector_of(translator, id, 3)[axis])->index;
        invocations =
            within(translator, invocations * size[axis],
                   translator->features->max_workgroup_invocations, "invocations in a workgroup");
    }
    require(translator, invocations, "a workgroup has no size");
    require(translator,
            !translator->has_quads ||
                (translator->square_quads ? (size[0] | size[1]) % 2 : invocations % 4) == 0,
            "a workgroup does not divide into groups for derivatives");
}

static void apply_modes(struct translator *translator)
{
    struct ir_program *program = translator->program;
    if (translator->stage == STAGE_GEOMETRY)
        program->geometry.invocations = 1;
    for (uint32_t at = 0; at < translator->modes.count; at++) {
        instruction words = translator->modes.items[at];
        word(translator, words, 2);
        if (words[1] == translator->entry_point[2])
            apply_mode(translator, words);
    }
    if (translator->stage == STAGE_COMPUTE)
        size_workgroup(translator);
    if (translator->stage == STAGE_GEOMETRY)
        require(translator, program->geometry.input_vertices, "it names no input primitive");
}

static void translate_stage(struct arena *arena, const struct ir_features *features,
                            struct linker *linker, enum stage stage, struct spirv_place *place)
{
    struct translator translator = {.arena = arena,
                                    .features = features,
                                    .linker = linker,
                                    .program = linker->program,
                                    .input = &linker->input->stages[stage],
                                    .stage = stage,
                                    .place = place,
                                    .has_quads = stage == STAGE_FRAGMENT};
    *place = (struct spirv_place){stage, 0};
    index_module(&translator);
    struct ir_shader *shader = linker->program->shaders[stage] = NEW(arena, struct ir_shader);
    *shader = (struct ir_shader){.program = linker->program, .stage = stage};
    /* A first guess, which spares most shaders from growing. */
    ir_start(&translator.builder, arena, shader,
             MIN((translator.input->word_count - translator.first_function) / 2 + 32, 1 << 16));
    apply_modes(&translator);
    if (stage == STAGE_GEOMETRY) {
        start_geometry(&translator);
    } else if (stage == STAGE_FRAGMENT) {
        linker->program->fragment.per_sample = linker->input->sample_shading;
        linker->program->fragment.blend_equations = translator.input->blend_equations;
        translator.state_count = translator.discards;
        translator.state_cell = new_cells(&translator, 1);
        set_cell(&translator, translator.state_cell, ir_const(&translator.builder, 0));
    }
    declare_globals(&translator);
    run_function(&translator, translator.entry_point[2], NULL);
    if (stage == STAGE_GEOMETRY)
        finish_geometry(&translator);
    else
        write_outputs(&translator);
    ir_marker(&translator.builder, IR_END);
    store_escapes(&translator);
    mark_invariants(&translator);
}

struct ir_program *spirv_translate(struct arena *arena, const struct ir_features *features,
                                   const struct input_program *input, struct spirv_place *place)
{
    struct spirv_place unused;
    struct ir_program *program = NEW(arena, struct ir_program);
    struct linker linker = {.input = input, .program = program};
    program->vulkan = input->vulkan;
    program->separate = input->separate;
    program->subgroup_size = input->subgroup_size;
    start_uniforms(arena, &linker);
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (input->stages[stage].words)
            translate_stage(arena, features, &linker, stage, place ? place : &unused);
    }
    if (program->shaders[STAGE_TESS_CONTROL] && !program->tessellation.output_vertices)
        refuse(arena, "neither tessellation stage gives the number of vertices in a patch");
    finish_uniforms(arena, &linker);
    return program;
}

struct attempt {
    struct arena *arena;
    const struct ir_features *features;
    const struct input_program *input;
    struct spirv_place place;
    struct ir_program *program;
};

static void attempt_translation(void *argument)
{
    struct attempt *attempt = argument;
    attempt->program =
        spirv_translate(attempt->arena, attempt->features, attempt->input, &attempt->place);
}

struct ir_program *spirv_translate_file(struct arena *arena, const struct ir_features *features,
                                        const struct input_file *file, uint32_t index,
                                        const struct input_program *input)
{
    size_t mark = arena->used;
    struct attempt attempt = {.arena = arena, .features = features, .input = input};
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
