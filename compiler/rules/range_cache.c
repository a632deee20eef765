/* The ranges of a shader's values. They are computed on demand, from the user towards its sources,
 * and cached. There is no fixed point iteration, so nothing is known of a loop's phi. */
#include "rules/folding.h"
#include "rules/range.h"

/* How far back one question looks. What lies further is taken to be anything. */
enum { MAX_DEPTH = 24 };

/* From the widths of the fields in which the hardware delivers them. */
static const struct {
    bool known;
    int32_t least, most;
} system_bounds[IR_SYSTEM_COUNT] = {
    [IR_FRONT_FACING] = {true, -1, 0},
    [IR_HELPER_INVOCATION] = {true, -1, 0},
    [IR_PIXEL_X] = {true, 0, UINT16_MAX},
    [IR_PIXEL_Y] = {true, 0, UINT16_MAX},
    [IR_SAMPLE_ID] = {true, 0, 15},
    [IR_LOCAL_INDEX] = {true, 0, UINT16_MAX},
    [IR_INVOCATION_ID] = {true, 0, UINT16_MAX},
    [IR_SUBGROUP_ID] = {true, 0, UINT16_MAX},
    [IR_SUBGROUP_INVOCATION] = {true, 0, 31},
    [IR_SUBGROUP_SIZE] = {true, 1, 32},
};

static struct range range_of_system(const struct ir_program *program, enum ir_system system)
{
    const uint32_t *local = program->local_size;
    uint64_t invocations = (uint64_t)local[0] * local[1] * local[2];
    int32_t most = system_bounds[system].most;
    if ((system == IR_LOCAL_INDEX || system == IR_SUBGROUP_ID) && invocations)
        most = (int32_t)MIN(invocations - 1, (uint64_t)most);
    return range_of_integers(system_bounds[system].least, most);
}

/* A note's `facts` is 0, one of these, or FIRST_CACHED plus an index into the cache. */
enum { FACTS_NONE_FOUND = 1, FIRST_CACHED };

/* Each of these returns false, and leaves `range` unset, if nothing is known. */
static bool look_up(struct range_cache *cache, struct ir_builder *builder, ir_ref value,
                    unsigned depth, struct range *range);

/* The union of the ranges of a phi's or a select's sources, from `first` on. A loop's phi has no
 * range: its second source is missing while the body is built, and later depends on the phi. */
static bool join(struct range_cache *cache, struct ir_builder *builder, ir_ref value,
                 unsigned first, unsigned depth, struct range *range)
{
    const struct ir_inst *inst = &builder->shader->insts[value];
    for (unsigned which = first; which < inst->count; which++) {
        ir_ref source = ir_source(builder->shader, inst, which);
        struct range part;
        if (!source || source >= value || !look_up(cache, builder, source, depth, &part))
            return false;
        *range = which == first ? part : range_of_either(range, &part);
    }
    return inst->count > first;
}

/* Whether the result's range is useless as soon as one source's is unknown. This saves time. */
static bool needs_known_sources(const struct ir_inst *inst)
{
    return inst->op == IR_FADD || inst->op == IR_FNEG || inst->op == IR_IADD ||
           inst->op == IR_FRCP || (inst->op == IR_FMUL && inst->src[0] != inst->src[1]);
}

/* These have a useful range whatever their sources are, so those are not looked up. A comparison
 * that its sources' ranges decide has been folded by a rule already. */
static bool ignores_sources(unsigned op)
{
    return op == IR_B2F || op == IR_B2I || op == IR_FSAT || ir_op_compares(op);
}

static bool compute_range(struct range_cache *cache, struct ir_builder *builder, ir_ref value,
                          unsigned depth, struct range *range)
{
    const struct ir_inst *inst = &builder->shader->insts[value];
    if (inst->op == IR_PHI || inst->op == IR_BCSEL)
        return join(cache, builder, value, inst->op == IR_BCSEL, depth, range);
    const struct ir_shader *shader = builder->shader;
    unsigned modes = ir_float_modes(shader);
    if (modes && !ignores_sources(inst->op) &&
        modes & fold_modes_affecting(inst->op, ir_operating_size(shader, inst)))
        return false;
    struct range ranges[3];
    /* Two sources have the same pointer if, and only if, they are the same value. */
    const struct range *sources[3] = {ranges, &ranges[inst->src[0] != inst->src[1]], &ranges[2]};
    for (unsigned which = 0; which < inst->count; which++) {
        if (!ignores_sources(inst->op) &&
            look_up(cache, builder, inst->src[which], depth, &ranges[which]))
            continue;
        if (needs_known_sources(inst))
            return false;
        ranges[which] = range_of_anything(ir_bit_size_of(shader, inst->src[which]));
    }
    *range = range_of_operation(inst->op, sources);
    return true;
}

static bool look_up(struct range_cache *cache, struct ir_builder *builder, ir_ref value,
                    unsigned depth, struct range *range)
{
    const struct ir_inst *inst = &builder->shader->insts[value];
    uint32_t *facts = &builder->notes[value].facts;
    if (*facts >= FIRST_CACHED) {
        *range = cache->ranges.items[*facts - FIRST_CACHED];
        return true;
    }
    if (*facts == FACTS_NONE_FOUND)
        return false;
    if (inst->op == IR_CONST) {
        *range = range_of_constant(inst->bit_size, ir_constant(inst));
    } else if (inst->op == IR_SYSTEM && system_bounds[inst->index].known) {
        *range = range_of_system(builder->shader->program, inst->index);
    } else if (depth == MAX_DEPTH) {
        return false;
    } else if ((!ir_op_is(inst->op, IR_ARITHMETIC) && inst->op != IR_PHI) ||
               !compute_range(cache, builder, value, depth + 1, range)) {
        *facts = FACTS_NONE_FOUND;
        return false;
    }
    *facts = FIRST_CACHED + cache->ranges.count;
    *APPEND(builder->arena, cache->ranges) = *range;
    return true;
}

struct range range_of_value(struct range_cache *cache, struct ir_builder *builder, ir_ref value)
{
    struct range range;
    return look_up(cache, builder, value, 0, &range)
               ? range
               : range_of_anything(ir_bit_size_of(builder->shader, value));
}
