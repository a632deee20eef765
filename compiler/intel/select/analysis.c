/* Decides, before selection, which IR values are folded into others. A walk backwards sees all the
 * uses of a value before the value, and so knows whether it needs a register or only a flag. A walk
 * forwards then finds the values that are the same in all channels.
 *
 * For example, in `c = flt(a, b); x = fmul(a, b); y = fsat(x); z = bcsel(c, y, w)`, `c` is only a
 * condition and gets no register, `x` saturates itself, and `y` is computed over `w` under the
 * flag. That is two instructions: `cmp.lt.f0.0 null a b` and `(f0.0) mul.sat w a b`. */
#include "intel/select/analysis.h"

#include "intel/select/patterns.h"
#include "intel/select/uniform_loads.h"
#include "ir/evaluate.h"

enum {
    SPARE_FLAGS = 3, /* Other conditions that can come between two uses of one, and not evict it. */
    FURTHEST_SELECTION = 400, /* In instructions, that a `bcsel` is moved up to share a flag. */
};

static bool absorbs_saturation(const struct ir_shader *shader,
                               const struct select_analysis *analysis, ir_ref value)
{
    const struct ir_inst *inst = &shader->insts[value];
    return analysis->uses[value] <= 1 && has_trait(inst->op, SATURATES) &&
           (inst->op != IR_BCSEL || inst->bit_size == IR_32_BIT);
}

static bool takes_condition(unsigned op)
{
    return op == IR_BCSEL || op == IR_B2F || op == IR_B2I || op == IR_IF || op == IR_BREAK_IF ||
           op == IR_DISCARD_IF || op == IR_VOTE_ANY || op == IR_VOTE_ALL || op == IR_BALLOT;
}

static bool is_single_use_comparison(const struct ir_shader *shader, const uint32_t *uses,
                                     ir_ref value)
{
    return is_comparison(shader->insts[value].op) && uses[value] == 1;
}

/* Decides how a boolean is made, and returns whether its sources are wanted as conditions. */
static bool plan_logic(const struct ir_shader *shader, struct select_analysis *analysis, ir_ref at)
{
    const struct ir_inst *inst = &shader->insts[at];
    struct select_value_info *info = &analysis->values[at];
    if (inst->op == IR_INOT)
        return !info->needs_register;
    if (inst->op != IR_IAND && inst->op != IR_IOR)
        return false;
    unsigned lone = is_single_use_comparison(shader, analysis->uses, inst->src[0]) +
                    is_single_use_comparison(shader, analysis->uses, inst->src[1]);
    bool as_flag =
        lone && !info->needs_register && (analysis->uses[at] == 1 || !info->leaves_block);
    info->deferred |= as_flag;
    info->chained = as_flag || lone == 2;
    return info->chained;
}

/* Rates an arm as the one that a `bcsel` overwrites in place: 2 if nothing else reads it, 1 if only
 * earlier instructions do, and 0 if it is read later or has no register of its own. */
static unsigned rate_for_overwriting(const struct ir_shader *shader,
                                     const struct select_analysis *analysis, ir_ref value)
{
    unsigned op = shader->insts[value].op;
    bool has_registers = op == IR_INPUT
                             ? shader->stage == STAGE_VERTEX
                             : !ir_op_is(op, IR_FLOATING) && !has_trait(op, SOURCE_MODIFIER);
    if (!has_registers || analysis->values[value].needs_register)
        return 0;
    return analysis->uses[value] == 1 ? 2 : 1;
}

static bool can_be_predicated(const struct ir_shader *shader, const struct ir_inst *inst)
{
    return has_trait(inst->op, PREDICATED) && inst->bit_size == IR_32_BIT &&
           ir_operating_size(shader, inst) == IR_32_BIT;
}

/* `c ? op(...) : x` needs no `sel` if `op` can write over x where c holds. */
static void plan_predicated_arm(const struct ir_shader *shader, struct select_analysis *analysis,
                                ir_ref at)
{
    const struct ir_inst *inst = &shader->insts[at];
    struct select_value_info *values = analysis->values, *info = &values[at];
    unsigned best = 0;
    for (unsigned which = 1; which <= 2 && !info->saturated; which++) {
        ir_ref arm = inst->src[which];
        const struct ir_inst *maker = &shader->insts[arm];
        unsigned chance = rate_for_overwriting(shader, analysis, inst->src[3 - which]);
        if (chance <= best || analysis->uses[arm] > 1 || values[arm].block != info->block ||
            !can_be_predicated(shader, maker) || values[arm].lane_depth)
            continue;
        if ((maker->op == IR_IAND || maker->op == IR_IOR) &&
            (is_comparison(shader->insts[maker->src[0]].op) ||
             is_comparison(shader->insts[maker->src[1]].op)))
            continue;
        if (maker->op == IR_FSAT && absorbs_saturation(shader, analysis, maker->src[0]) &&
            (!can_be_predicated(shader, &shader->insts[maker->src[0]]) ||
             values[maker->src[0]].block != info->block))
            continue;
        best = chance;
        info->predicated_arm = which;
    }
    if (!best)
        return;
    values[inst->src[info->predicated_arm]].deferred = true;
    values[inst->src[3 - info->predicated_arm]].needs_vector = true;
}

/* A message takes texel offsets as it does an index: once, for all its channels. */
static bool is_resource_index(unsigned op, unsigned which)
{
    switch (op) {
    case IR_TEXTURE:
        return which == IR_TEXTURE_RESOURCE || which == IR_TEXTURE_SAMPLER ||
               which == IR_TEXTURE_OFFSETS;
    case IR_LOAD_UBO:
    case IR_LOAD_MEMORY:
    case IR_STORE_MEMORY:
    case IR_ATOMIC:
    case IR_BUFFER_SIZE: return which == IR_MEMORY_RESOURCE;
    case IR_LOAD_IMAGE:
    case IR_STORE_IMAGE:
    case IR_IMAGE_ATOMIC: return which == IR_IMAGE_RESOURCE;
    default: return false;
    }
}

/* A scalar that takes a flag or is a phi needs scalar sources at every width, so it is settled
 * before they are. In a compute shader, where loads and branches often depend on such values, it is
 * made one unless it is wanted in a vector. */
static void plan_scalar(const struct ir_shader *shader, struct select_value_info *info, unsigned op)
{
    bool is_choice = op == IR_PHI || op == IR_BCSEL || op == IR_B2F || op == IR_B2I;
    if (!is_choice && !info->chained && !is_comparison(op))
        return;
    info->feeds_index |= info->can_run_once && shader->stage == STAGE_COMPUTE &&
                         !info->needs_vector && (is_choice || info->needs_register);
    info->can_run_once &= info->feeds_index;
}

static void note_subgroup_use(const struct ir_inst *inst, struct select_value_info *source,
                              unsigned which)
{
    /* A pattern of lanes that is known needs no register, unless no region has it. */
    if (which == 1 && source->lane_depth)
        return;
    source->needs_register = source->integer_use = true;
    source->feeds_index |= which == 1 && (inst->op == IR_READ_INVOCATION || source->can_run_once);
}

static void note_uses(const struct ir_shader *shader, struct select_analysis *analysis, ir_ref at)
{
    const struct ir_inst *inst = &shader->insts[at];
    struct select_value_info *info = &analysis->values[at];
    const ir_ref *sources = ir_sources(shader, inst);
    bool arithmetic = ir_op_is(inst->op, IR_ARITHMETIC);
    if (info->lane_depth &&
        (!info->varies_by_lane || (!info->needs_register && !info->condition_uses))) {
        info->deferred = true;
        return;
    }
    bool conditions = arithmetic && plan_logic(shader, analysis, at);
    plan_scalar(shader, info, inst->op);
    if (inst->op == IR_BCSEL && !info->can_run_once)
        plan_predicated_arm(shader, analysis, at);
    info->deferred |=
        has_trait(inst->op, SOURCE_MODIFIER) || (is_comparison(inst->op) && !info->needs_register);
    if ((inst->op == IR_U2U32 || inst->op == IR_UNPACK_64_Y) &&
        ir_operating_size(shader, inst) == IR_64_BIT)
        info->deferred = select_stays_in_qwords(analysis, at);
    bool is_scalar_phi = inst->op == IR_PHI && info->can_run_once;
    for (unsigned which = 0; which < inst->count; which++) {
        struct select_value_info *source = &analysis->values[sources[which]];
        source->leaves_block |= source->block != info->block;
        source->feeds_index |= (arithmetic || is_scalar_phi) && info->feeds_index;
        if (conditions || (which == 0 && takes_condition(inst->op))) {
            source->condition_uses += source->condition_uses < UINT16_MAX;
            source->integer_use = true;
            continue;
        }
        if (ir_op_is(inst->op, IR_SUBGROUP)) {
            note_subgroup_use(inst, source, which);
            continue;
        }
        source->needs_register = true;
        if (inst->op == IR_PACK_32)
            source->deferred |= select_converts_into_pack(shader, analysis, sources[which]);
        if (inst->op == IR_BCSEL)
            source->integer_use |= info->integer_use;
        else
            source->integer_use |= ir_source_type(inst->op, which) != IR_FLOAT;
        if (arithmetic || is_scalar_phi)
            continue;
        if (sources[which] && is_resource_index(inst->op, which)) {
            source->feeds_index = analysis->indexes_resources = true;
        } else if (!analysis->divergent[at] && select_can_load_once(shader, inst)) {
            source->feeds_index = true;
        } else {
            source->needs_vector = true;
            source->payload_uses += source->payload_uses < UINT8_MAX && inst->op != IR_PHI;
        }
    }
    if (inst->op == IR_COMPONENT)
        analysis->values[sources[0]].components |= 1 << inst->index;
    if (inst->op == IR_FSAT && absorbs_saturation(shader, analysis, sources[0])) {
        analysis->values[sources[0]].deferred = info->deferred;
        analysis->values[sources[0]].saturated = true;
        analysis->values[sources[0]].needs_vector = info->needs_vector;
    }
}

static void note_definition(const struct ir_shader *shader, struct select_analysis *analysis,
                            ir_ref at)
{
    const struct ir_inst *inst = &shader->insts[at];
    struct select_value_info *values = analysis->values, *info = &values[at];
    switch (inst->op) {
    case IR_CONST:
        info->normal_float =
            ir_flush(inst->index) == inst->index && (inst->index & ~IR_SIGN_BIT) <= 0x7f800000u;
        break;
    case IR_BARYCENTRIC: analysis->barycentrics |= 1u << inst->index; break;
    case IR_BCSEL:
        info->normal_float = values[inst->src[1]].normal_float && values[inst->src[2]].normal_float;
        break;
    case IR_FNEG:
    case IR_FABS: info->normal_float = values[inst->src[0]].normal_float; break;
    default: info->normal_float = ir_ops[inst->op].result == IR_FLOAT; break;
    }
    info->same_in_thread = info->can_run_once;
    if (!info->can_run_once || !ir_op_is(inst->op, IR_ARITHMETIC) || info->feeds_index)
        return;
    info->same_in_thread = !info->needs_vector;
    for (unsigned which = 0; which < inst->count; which++)
        info->same_in_thread &= values[inst->src[which]].same_in_thread;
}

static bool is_convergent(const struct ir_shader *shader, const struct select_value_info *values,
                          ir_ref at)
{
    const struct ir_inst *inst = &shader->insts[at];
    if (values[at].same_in_thread)
        return true;
    /* The running channels are all in the same trip of a loop, so they agree on its counter. */
    if (is_loop_phi(inst, at)) {
        const struct ir_inst *next = &shader->insts[inst->src[1]];
        return values[inst->src[0]].convergent && next->op == IR_IADD && next->src[0] == at &&
               ir_is_const(shader, next->src[1]);
    }
    bool convergent =
        ir_op_is(inst->op, IR_ARITHMETIC) || inst->op == IR_LOAD_UBO || inst->op == IR_COMPONENT;
    for (unsigned which = 0; convergent && which < inst->count; which++) {
        ir_ref source = ir_source(shader, inst, which);
        convergent = !source || values[source].convergent;
    }
    return convergent;
}

static bool reads_neighbours(const struct ir_inst *inst)
{
    if (inst->op != IR_TEXTURE)
        return ir_op_is(inst->op, IR_QUAD);
    unsigned kind = (union ir_texture){.bits = inst->detail}.kind;
    return kind == IR_SAMPLE || kind == IR_SAMPLE_BIAS || kind == IR_QUERY_LOD;
}

static void scan_resource_indices(const struct ir_shader *shader, struct select_analysis *analysis)
{
    ir_ref outer_loop = IR_NONE;
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        analysis->values[at].convergent = is_convergent(shader, analysis->values, at);
        for (unsigned which = 0; which < inst->count; which++) {
            ir_ref source = ir_source(shader, inst, which);
            analysis->has_divergent_index |= source && is_resource_index(inst->op, which) &&
                                             !analysis->values[source].convergent;
        }
        if (inst->op == IR_LOOP && !outer_loop)
            outer_loop = at;
        else if (outer_loop && at == analysis->partners[outer_loop])
            outer_loop = IR_NONE;
        /* In a loop, a derivative also follows what comes after it. */
        if (reads_neighbours(inst))
            analysis->last_quad = outer_loop ? analysis->partners[outer_loop] : at;
    }
}

static void scan_structure(const struct ir_shader *shader, struct select_analysis *analysis)
{
    uint32_t block = 0, depth = 0;
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        analysis->values[at].block = block;
        if (ir_op_is(inst->op, IR_ARITHMETIC))
            continue;
        block += ir_op_is(inst->op, IR_MARKER);
        depth += (inst->op == IR_IF || inst->op == IR_LOOP) -
                 (inst->op == IR_END_IF || inst->op == IR_END_LOOP);
        if (inst->op == IR_DISCARD_IF && !analysis->first_discard) {
            analysis->first_discard = at;
            analysis->discards_in_branch = depth > 0;
        }
        if (inst->op == IR_SYSTEM)
            analysis->systems |= 1u << inst->index;
        if (ir_op_is(inst->op, IR_BUFFER | IR_IMAGE))
            analysis->writes_memory |= ir_op_is(inst->op, IR_EFFECT);
        analysis->has_branches |= depth > 0;
        analysis->has_loads |= inst->op == IR_LOAD_UBO || inst->op == IR_LOAD_MEMORY;
        analysis->has_subgroup_operations |= ir_op_is(inst->op, IR_SUBGROUP);
    }
}

/* A loop's phi stands before the value on its back edge, so the walk backwards would see that use
 * too late. */
static void note_back_edges(const struct ir_shader *shader, struct select_value_info *values)
{
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (!is_loop_phi(inst, at))
            continue;
        struct select_value_info *next = &values[inst->src[1]];
        next->needs_register = next->integer_use = true;
        if (values[at].can_run_once)
            values[at].feeds_index = next->feeds_index = true;
        else
            next->needs_vector = true;
    }
}

/* Chains the `bcsel`s of a block that have one condition; see `select_choice`. */
static void link_distant_selections(struct arena *arena, const struct ir_shader *shader,
                                    struct select_analysis *analysis)
{
    struct {
        ir_ref user;
        uint32_t changes;
    } *last = NULL;
    ir_ref current = IR_NONE;
    uint32_t changes = 0;
    for (ir_ref at = 1; at < shader->count; at++) {
        if (shader->insts[at].op != IR_BCSEL || analysis->values[at].predicated_arm)
            continue;
        ir_ref condition = shader->insts[at].src[0];
        changes += condition != current;
        current = condition;
        if (analysis->uses[condition] == 1)
            continue;
        last = last ? last : arena_zeroed(arena, shader->count, sizeof *last);
        ir_ref before = last[condition].user;
        if (before && analysis->values[before].block == analysis->values[at].block &&
            at - before < FURTHEST_SELECTION) {
            analysis->values[before].next_user = at;
            analysis->values[before].loses_flag = changes - last[condition].changes > SPARE_FLAGS;
        }
        last[condition].user = at;
        last[condition].changes = changes;
    }
}

struct select_analysis select_analyse(struct arena *arena, const struct ir_shader *shader)
{
    struct select_analysis analysis = {
        .values = NEW_ARRAY(arena, struct select_value_info, shader->count),
        .uses = ir_count_uses(arena, shader),
        .partners = ir_match_markers(arena, shader),
    };
    scan_structure(shader, &analysis);
    select_find_uniform_values(arena, shader, &analysis);
    note_back_edges(shader, analysis.values);
    for (ir_ref at = shader->count - 1; at > 0; at--) {
        if (shader->insts[at].count)
            note_uses(shader, &analysis, at);
    }
    for (ir_ref at = 1; at < shader->count; at++)
        note_definition(shader, &analysis, at);
    if (analysis.indexes_resources)
        scan_resource_indices(shader, &analysis);
    link_distant_selections(arena, shader, &analysis);
    if (analysis.has_loads)
        analysis.block_parts = select_plan_blocks(arena, shader, &analysis);
    return analysis;
}
