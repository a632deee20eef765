/* Lists the inputs behind a wrong result. */
#include "check/differential/trial/compare.h"

#include <inttypes.h>

enum { MOST_LISTED = 48 };

struct listing_line {
    const char *text;
    uint32_t count;
};

/* Denormals and NaNs are hardly ever meant as floats. */
static const char *describe_number(struct arena *arena, uint32_t bits)
{
    if (ir_flush(bits) != bits || (is_nan_bits(bits) && bits >= 0xffff0000u))
        return arena_format(arena, "%d", (int)bits);
    return arena_format(arena, "%.9g", ir_as_float(bits));
}

const char *check_describe_bits(struct arena *arena, enum ir_bit_size size, uint64_t bits)
{
    const char *number =
        size == IR_32_BIT ? describe_number(arena, (uint32_t)bits)
        : size == IR_8_BIT
            ? arena_format(arena, "%u", (unsigned)bits)
            : arena_format(arena, "%.*g", size == IR_16_BIT ? 5 : 17, ir_float_value(size, bits));
    return arena_format(arena, "%s (0x%0*" PRIx64 ")", number, (int)ir_bits(size) / 4, bits);
}

/* Marks the instructions that an output depends on. If there is no output to blame, or it depends
 * on memory, marks what every effect depends on. */
static const bool *find_causes(struct arena *arena, const struct ir_shader *shader,
                               uint32_t io_index)
{
    bool *needed = NEW_ARRAY(arena, bool, shader->count);
    bool control = io_index == DIFFERENCE_NO_IO_INDEX || shader->stage == STAGE_TESS_CONTROL;
    bool effects = control;
    for (unsigned round = 0; round < 3; round++) {
        for (ir_ref at = shader->count - 1; at > 0; at--) {
            const struct ir_inst *inst = &shader->insts[at];
            if (inst->op == IR_OUTPUT)
                needed[at] = inst->index == io_index;
            else if (ir_op_is(inst->op, IR_EFFECT | IR_MARKER))
                needed[at] = ir_op_is(inst->op, IR_EFFECT) ? effects : control;
            if (!needed[at])
                continue;
            effects |= inst->op == IR_LOAD_VARIABLE || inst->op == IR_LOAD_MEMORY;
            control |= effects || inst->op == IR_PHI;
            for (unsigned which = 0; which < inst->count; which++)
                needed[ir_source(shader, inst, which)] = true;
        }
    }
    return needed;
}

static const char *word_name(struct arena *arena, const struct ir_program *program,
                             uint32_t resource, uint32_t offset)
{
    for (uint32_t at = 0; at < program->symbols.count; at++) {
        const struct ir_symbol *symbol = &program->symbols.items[at];
        if (symbol->kind != IR_SYMBOL_BUFFER_MEMBER || symbol->resource != resource ||
            offset < symbol->offset || !symbol->name || !symbol->name[0])
            continue;
        uint32_t rest = offset - symbol->offset;
        uint32_t element = symbol->array_length > 1 ? rest / MAX(symbol->array_stride, 1) : 0;
        rest -= element * symbol->array_stride;
        uint32_t vector = symbol->columns > 1 ? rest / MAX(symbol->matrix_stride, 1) : 0;
        uint32_t within = (rest - vector * symbol->matrix_stride) / 4;
        uint32_t column = symbol->row_major ? within : vector;
        uint32_t row = symbol->row_major ? vector : within;
        if (element >= symbol->array_length || column >= symbol->columns || row >= symbol->rows)
            continue;
        return arena_format(arena, "%s%s%s%s", symbol->name,
                            symbol->array_length > 1 ? arena_format(arena, "[%u]", element) : "",
                            symbol->columns > 1 ? arena_format(arena, "[%u]", column) : "",
                            symbol->rows > 1 ? arena_format(arena, ".%c", "xyzw"[row % 4]) : "");
    }
    return arena_format(arena, "byte %u of buffer %u", offset, resource);
}

static void list(struct arena *arena, struct listing_line *line, const char *name, uint32_t bits)
{
    if (line->count < MOST_LISTED) {
        line->text = arena_format(arena, "%s%s %s = %s", line->text, line->count ? "," : "", name,
                                  describe_number(arena, bits));
    }
    line->count++;
}

static const char *finish_line(struct arena *arena, struct listing_line line)
{
    if (line.count <= MOST_LISTED)
        return line.count ? line.text : "";
    return arena_format(arena, "%s and %u more", line.text, line.count - MOST_LISTED);
}

static uint32_t fragment_input(struct world *world, const struct ir_shader *shader,
                               const struct ir_inst *inst, uint32_t invocation)
{
    uint32_t plane[3], weights[2];
    world->plane(world, inst->index, inst->op == IR_INPUT, plane);
    if (inst->op == IR_INPUT)
        return plane[2];
    world->barycentric(world, invocation, shader->insts[inst->src[0]].index, WORLD_AT_PAYLOAD, 0, 0,
                       weights);
    return ir_interpolate(plane, weights[0], weights[1]);
}

static void list_entry_input(struct arena *arena, struct listing_line *line, struct world *world,
                             const struct ir_shader *shader, const struct ir_inst *component,
                             uint32_t invocation)
{
    const struct ir_inst *load = &shader->insts[component->src[0]];
    ir_ref source = ir_source(shader, load, IR_ENTRY_VERTEX);
    const char *name = interpreter_io_name(arena, shader->stage, false,
                                           entry_io_index(shader, load) + component->index);
    uint32_t vertex = WORLD_NO_VERTEX;
    if (source) {
        vertex = ir_is_const(shader, source) ? shader->insts[source].index
                                             : invocation % MAX(world->input_vertices, 1);
        name = arena_format(arena, "%s of vertex %u", name, vertex);
    }
    list(arena, line, name,
         world->input(world, invocation, vertex, load->index + component->index));
}

static const char *describe_memory(struct arena *arena, const struct check_trial *trial)
{
    static const char *const shapes[] = {[SHAPE_DRAWN] = "seeded by the trial's number",
                                         [SHAPE_ZEROS] = "every float is 0",
                                         [SHAPE_ONES] = "every float is 1",
                                         [SHAPE_EQUAL] = "every float is 0.75",
                                         [SHAPE_MIXED] = "many vectors are all 0 or all 0.5",
                                         [SHAPE_EXTREME] =
                                             "seeded, with magnitudes from 1e-9 to 1e9"};
    const struct check_trial_spec *spec = trial->spec;
    const struct ir_program *program = trial->pair->program;
    struct listing_line line = {"; but", 0};
    for (const struct check_fixed_input *fixed = spec->fixed;
         fixed < spec->fixed + spec->fixed_count; fixed++) {
        struct interpreter_origin origin = fixed->origin;
        if (origin.kind == ORIGIN_BYTES && origin.index == WORLD_GLOBAL) {
            list(arena, &line, arena_format(arena, "address 0x%" PRIx64, origin.detail),
                 (uint32_t)fixed->bits);
        } else if (origin.kind == ORIGIN_BYTES && origin.index != IR_DEFAULT_UNIFORMS) {
            list(arena, &line,
                 word_name(arena, program, world_resource(origin.index), (uint32_t)origin.detail),
                 (uint32_t)fixed->bits);
        } else if (origin.kind == ORIGIN_TEXEL) {
            list(arena, &line,
                 arena_format(arena, "%s.%c",
                              program->resources.items[origin.index].name ?: "texel",
                              "xyzw"[origin.detail]),
                 fixed->bits);
        }
    }
    return arena_format(arena, "\ntextures and buffers: %s%s", shapes[spec->shape],
                        finish_line(arena, line));
}

const char *check_describe_inputs(const struct check_run *expected,
                                  struct check_difference difference)
{
    static const char *const system_names[IR_SYSTEM_COUNT] = {
        "first vertex", "base instance",   "vertex ID",       "instance ID",  "draw ID",
        "primitive ID", "invocation ID",   "tess coord.x",    "tess coord.y", "tess coord.z",
        "pixel.x",      "pixel.y",         "pixel depth",     "pixel w",      "front facing",
        "sample ID",    "sample offset.x", "sample offset.y", "coverage",     "helper",
        "workgroup.x",  "workgroup.y",     "workgroup.z",     "local index"};
    const struct check_batch *batch = expected->batch;
    struct arena *arena = batch->trial->pair->arena;
    const struct ir_shader *shader = batch->paired->shaders[expected->form];
    struct world *world = (struct world *)&expected->world;
    const bool *needed = find_causes(arena, shader, difference.io_index);
    struct listing_line inputs = {"\ninputs:", 0}, uniforms = {"\nuniforms:", 0};
    uint32_t invocation = difference.invocation;
    bool seeded = false;
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (!needed[at])
            continue;
        if (inst->op == IR_UNIFORM && inst->detail / 4 < world->buffers[inst->index].size / 4) {
            list(arena, &uniforms, word_name(arena, world->program, inst->index, inst->detail),
                 world->buffers[inst->index].words[inst->detail / 4]);
        } else if (inst->op == IR_INPUT || inst->op == IR_INTERPOLATE) {
            list(arena, &inputs, interpreter_io_name(arena, shader->stage, false, inst->index),
                 shader->stage == STAGE_FRAGMENT
                     ? fragment_input(world, shader, inst, invocation)
                     : world->input(world, invocation, WORLD_NO_VERTEX, inst->index));
        } else if (inst->op == IR_SYSTEM && !depends_on_subgroup(inst)) {
            list(arena, &inputs, system_names[inst->index] ?: "system value",
                 world->system(world, invocation, inst->index));
        } else if (inst->op == IR_COMPONENT && shader->insts[inst->src[0]].op == IR_LOAD_INPUT) {
            list_entry_input(arena, &inputs, world, shader, inst, invocation);
        } else {
            seeded |= names_resource(inst->op) && ir_op_is(inst->op, IR_VECTOR);
        }
    }
    return arena_format(arena, "%s%s%s", finish_line(arena, inputs), finish_line(arena, uniforms),
                        seeded ? describe_memory(arena, batch->trial) : "");
}
