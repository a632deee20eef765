/* Optimises across the boundary between two stages. Locations keep their numbers.
 *
 * Only generic varyings are replaced in the consumer: fixed function may clamp, flatten, swap or
 * substitute colours and texture coordinates on their way. */
#include "passes/rebuild.h"

#define DIFFERING UINT32_MAX

static void mark_entry_reads(const struct pass *pass, unsigned op, bool patch, bool *read)
{
    const struct ir_shader *shader = pass->shader;
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (inst->op != IR_COMPONENT || !pass->analysis.uses[at])
            continue;
        const struct ir_inst *load = &shader->insts[inst->src[0]];
        if (load->op != op || patch != !ir_source(shader, load, IR_ENTRY_VERTEX))
            continue;
        uint32_t location = load->index + inst->index;
        for (uint32_t slot = 0; slot < MAX(load->detail, 1); slot++) {
            if (location + 4 * slot < IR_LOCATION_COUNT)
                read[location + 4 * slot] = true;
        }
    }
}

static bool reads_fragment_input(const struct ir_shader *shader, const struct ir_inst *inst)
{
    return shader->stage == STAGE_FRAGMENT && (inst->op == IR_INPUT || inst->op == IR_INTERPOLATE);
}

static void mark_rasteriser_reads(const struct pass *consumer, bool *read)
{
    const struct ir_shader *shader = consumer->shader;
    for (ir_ref at = 1; at < shader->count; at++) {
        if (consumer->analysis.uses[at] && reads_fragment_input(shader, &shader->insts[at]))
            read[shader->insts[at].index] = true;
    }
    memset(read, true, 4 * IR_SLOT_COLOR);
    for (unsigned component = 0; component < 4; component++) {
        read[4 * IR_SLOT_CLIP_VERTEX + component] = true;
        read[4 * IR_SLOT_BACK_COLOR + component] |= read[4 * IR_SLOT_COLOR + component];
        read[4 * IR_SLOT_BACK_SECONDARY_COLOR + component] |=
            read[4 * IR_SLOT_SECONDARY_COLOR + component];
    }
}

static bool remove_unread_data(struct ir_shader *shader, ir_ref at, const bool *read)
{
    struct ir_inst *inst = &shader->insts[at];
    ir_ref *sources = ir_sources(shader, inst);
    bool changed = false, any_left = false;
    for (unsigned which = IR_ENTRY_DATA; which < inst->count; which++) {
        bool wanted = false;
        for (uint32_t slot = 0; slot < MAX(inst->detail, 1); slot++) {
            uint32_t location = inst->index + 4 * slot + which - IR_ENTRY_DATA;
            wanted |= location >= IR_LOCATION_COUNT || read[location];
        }
        changed |= sources[which] && !wanted;
        sources[which] = wanted ? sources[which] : IR_NONE;
        any_left |= sources[which];
    }
    if (!any_left)
        ir_make_nop(shader, at);
    return changed;
}

static bool link_control_outputs(struct pass *pass)
{
    struct ir_shader *shader = pass->shader;
    bool read[2][IR_LOCATION_COUNT] = {0}, changed = false;
    pass_analysis_of(pass);
    for (unsigned patch = 0; patch < 2; patch++) {
        mark_entry_reads(pass->consumer, IR_LOAD_INPUT, patch, read[patch]);
        mark_entry_reads(pass, IR_LOAD_OUTPUT, patch, read[patch]);
    }
    memset(read[true], true, 4 * IR_PATCH_GENERIC);
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (inst->op == IR_STORE_OUTPUT)
            changed |=
                remove_unread_data(shader, at, read[!ir_source(shader, inst, IR_ENTRY_VERTEX)]);
    }
    /* The builder takes the absent sources off the ends. */
    if (pass_edited(pass, changed))
        rebuild_shader(pass, NULL, NULL);
    return changed;
}

bool opt_link_outputs(struct pass *pass)
{
    struct ir_shader *shader = pass->shader;
    if (!pass->consumer || shader->program->keeps_outputs[shader->stage])
        return false;
    pass_analysis_of(pass->consumer);
    if (shader->stage == STAGE_TESS_CONTROL)
        return link_control_outputs(pass);
    bool read[IR_LOCATION_COUNT] = {0}, changed = false;
    if (pass->consumer->shader->stage == STAGE_FRAGMENT)
        mark_rasteriser_reads(pass->consumer, read);
    else
        mark_entry_reads(pass->consumer, IR_LOAD_INPUT, false, read);
    for (ir_ref at = 1; at < shader->count; at++) {
        if (shader->insts[at].op == IR_OUTPUT && !read[shader->insts[at].index]) {
            ir_make_nop(shader, at);
            changed = true;
        }
    }
    return pass_edited(pass, changed);
}

struct varyings {
    const struct ir_shader *producer;
    ir_ref values[IR_LOCATION_COUNT];         /* In the producer; IR_NONE if never written. */
    uint16_t duplicate_of[IR_LOCATION_COUNT]; /* An earlier location with the same value, or 0. */
};

/* The location that an instruction of the consumer reads for certain, or 0. */
static uint32_t location_read(const struct ir_shader *shader, const struct ir_inst *inst)
{
    uint32_t location = reads_fragment_input(shader, inst) ? inst->index : 0;
    if (inst->op == IR_COMPONENT) {
        const struct ir_inst *load = &shader->insts[inst->src[0]];
        if (load->op == IR_LOAD_INPUT && load->count == IR_ENTRY_VERTEX + 1)
            location = load->index + inst->index;
    }
    return location >= 4 * IR_SLOT_GENERIC ? location : 0;
}

/* With these, arithmetic may round differently in another stage. */
static bool has_float_modes(const struct ir_program *program)
{
    uint32_t modes = 0;
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++)
        modes |= program->float_modes[stage];
    return modes;
}

/* Whether the consumer can compute a value for no more than reading it costs. */
static bool can_carry(const struct ir_shader *producer, ir_ref value, unsigned depth,
                      unsigned *cost)
{
    const struct ir_inst *inst = &producer->insts[value];
    if (ir_op_is(inst->op, IR_THREAD_WIDE))
        return true;
    *cost += pass_instruction_cost(inst->op);
    if (!ir_op_is(inst->op, IR_ARITHMETIC) || *cost > 1 || depth > 2 ||
        has_float_modes(producer->program))
        return false;
    for (unsigned which = 0; which < inst->count; which++) {
        if (!can_carry(producer, inst->src[which], depth + 1, cost))
            return false;
    }
    return true;
}

static bool is_carried(const struct varyings *varyings, uint32_t location)
{
    return varyings->values[location] != DIFFERING &&
           can_carry(varyings->producer, varyings->values[location], 0, &(unsigned){0});
}

static ir_ref carry(struct ir_builder *builder, const struct ir_shader *producer, ir_ref value)
{
    const struct ir_inst *inst = &producer->insts[value];
    if (inst->op == IR_NOP || inst->op == IR_UNDEF)
        return ir_sized_const(builder, inst->bit_size, 0);
    ir_ref sources[IR_INLINE_SOURCES];
    for (unsigned which = 0; which < inst->count; which++)
        sources[which] = carry(builder, producer, inst->src[which]);
    builder->location = inst->location;
    return ir_emit(builder, *inst, sources);
}

static void find_values(struct varyings *varyings)
{
    const struct ir_shader *producer = varyings->producer;
    for (ir_ref at = 1; at < producer->count; at++) {
        const struct ir_inst *inst = &producer->insts[at];
        if (inst->op != IR_OUTPUT)
            continue;
        ir_ref *value = &varyings->values[inst->index];
        *value = !*value || *value == inst->src[0] ? inst->src[0] : DIFFERING;
    }
}

/* A flat input and an interpolated one cannot share a location. */
static void find_duplicates(struct pass *pass, struct varyings *varyings)
{
    const struct ir_shader *shader = pass->shader;
    uint16_t(*first)[2] = arena_zeroed(pass->arena, varyings->producer->count, sizeof *first);
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        uint32_t location = pass->analysis.uses[at] ? location_read(shader, inst) : 0;
        if (!location || varyings->values[location] == DIFFERING)
            continue;
        uint16_t *original = &first[varyings->values[location]][inst->op == IR_INPUT];
        if (!*original)
            *original = location;
        else if (*original != location)
            varyings->duplicate_of[location] = *original;
    }
}

static ir_ref replace_input(struct rebuild *rebuild, ir_ref at)
{
    const struct varyings *varyings = rebuild->state;
    struct ir_inst inst = rebuild->old.insts[at];
    uint32_t location = location_read(&rebuild->old, &inst);
    if (!location)
        return IR_NONE;
    if (is_carried(varyings, location)) {
        rebuild_define(rebuild, at,
                       carry(&rebuild->builder, varyings->producer, varyings->values[location]));
    } else if (varyings->duplicate_of[location]) {
        ir_ref barycentric = rebuilt_source(rebuild, at, 0);
        inst.index = varyings->duplicate_of[location];
        rebuild_define(rebuild, at, ir_emit(&rebuild->builder, inst, &barycentric));
    } else {
        return IR_NONE;
    }
    return at + 1;
}

bool opt_link_inputs(struct pass *pass)
{
    if (!pass->producer || pass->producer->shader->stage == STAGE_TESS_CONTROL)
        return false;
    const struct ir_shader *shader = pass->shader;
    const uint32_t *uses = pass_analysis_of(pass)->uses;
    struct varyings varyings = {.producer = pass->producer->shader};
    find_values(&varyings);
    /* A geometry shader may write two outputs for different vertices. */
    if (shader->stage == STAGE_FRAGMENT && varyings.producer->stage != STAGE_GEOMETRY)
        find_duplicates(pass, &varyings);
    bool any = false;
    for (ir_ref at = 1; at < shader->count && !any; at++) {
        uint32_t location = uses[at] ? location_read(shader, &shader->insts[at]) : 0;
        any = location && (varyings.duplicate_of[location] || is_carried(&varyings, location));
    }
    if (!any)
        return false;

    struct rebuild rebuild;
    rebuild_start(&rebuild, pass);
    rebuild.visit = replace_input;
    rebuild.state = &varyings;
    for (ir_ref at = 1; at < rebuild.old.count; at++) {
        if (uses[at] && rebuild.old.insts[at].op == IR_INPUT)
            replace_input(&rebuild, at);
    }
    rebuild_range(&rebuild, 1, rebuild.old.count - 1);
    rebuild_finish(&rebuild);
    return true;
}
