/* One walk backwards gathers how each value is used; one forwards, what it is made of. */
#include "intel/select/analysis.h"

#include "intel/select/patterns.h"
#include "ir/evaluate.h"

enum { FLAGS_AT_HAND = 3, FURTHEST_SELECTION = 400 };

static bool absorbs_saturation(const struct ir_shader *shader, const struct shader_facts *facts,
                               ir_ref value)
{
    return facts->uses[value] <= 1 && has_trait(shader->insts[value].op, SATURATES);
}

static bool takes_condition(unsigned op)
{
    return op == IR_BCSEL || op == IR_B2F || op == IR_B2I || op == IR_IF || op == IR_BREAK_IF ||
           op == IR_DISCARD_IF;
}

static bool is_lone_comparison(const struct ir_shader *shader, const uint32_t *uses, ir_ref value)
{
    return ir_op_compares(shader->insts[value].op) && uses[value] == 1;
}

/* Decides how a boolean is made, and returns whether its sources are wanted as conditions. */
static bool plan_logic(const struct ir_shader *shader, struct shader_facts *facts, ir_ref at)
{
    const struct ir_inst *inst = &shader->insts[at];
    struct fact *fact = &facts->values[at];
    if (inst->op == IR_INOT)
        return !fact->needs_register;
    if (inst->op != IR_IAND && inst->op != IR_IOR)
        return false;
    unsigned lone = is_lone_comparison(shader, facts->uses, inst->src[0]) +
                    is_lone_comparison(shader, facts->uses, inst->src[1]);
    bool as_flag = lone && !fact->needs_register && (facts->uses[at] == 1 || !fact->leaves_block);
    fact->deferred |= as_flag;
    fact->chained = as_flag || lone == 2;
    return fact->chained;
}

/* How likely it is that a selection may overwrite this source; 0 if it has no registers to give. */
static unsigned chance_of_reuse(const struct ir_shader *shader, const struct shader_facts *facts,
                                ir_ref value)
{
    unsigned op = shader->insts[value].op;
    bool has_registers = op == IR_INPUT
                             ? shader->stage == STAGE_VERTEX
                             : !ir_op_is(op, IR_FLOATING) && !has_trait(op, SOURCE_MODIFIER);
    if (!has_registers || facts->values[value].needs_register)
        return 0;
    return facts->uses[value] == 1 ? 2 : 1;
}

/* `c ? op(...) : x` needs no `sel` if `op` can write over x where c holds. */
static void plan_overlay(const struct ir_shader *shader, struct shader_facts *facts, ir_ref at)
{
    const struct ir_inst *inst = &shader->insts[at];
    struct fact *values = facts->values, *fact = &values[at];
    unsigned best = 0;
    for (unsigned which = 1; which <= 2 && !fact->saturated; which++) {
        ir_ref arm = inst->src[which];
        const struct ir_inst *maker = &shader->insts[arm];
        unsigned chance = chance_of_reuse(shader, facts, inst->src[3 - which]);
        if (chance <= best || facts->uses[arm] > 1 || values[arm].block != fact->block ||
            !has_trait(maker->op, PREDICATED))
            continue;
        if ((maker->op == IR_IAND || maker->op == IR_IOR) &&
            (ir_op_compares(shader->insts[maker->src[0]].op) ||
             ir_op_compares(shader->insts[maker->src[1]].op)))
            continue;
        if (maker->op == IR_FSAT && absorbs_saturation(shader, facts, maker->src[0]) &&
            (!has_trait(shader->insts[maker->src[0]].op, PREDICATED) ||
             values[maker->src[0]].block != fact->block))
            continue;
        best = chance;
        fact->overlaid = which;
    }
    if (!best)
        return;
    values[inst->src[fact->overlaid]].deferred = true;
    values[inst->src[3 - fact->overlaid]].needs_vector = true;
}

static bool is_resource_index(unsigned op, unsigned which)
{
    switch (op) {
    case IR_TEXTURE: return which == IR_TEXTURE_RESOURCE || which == IR_TEXTURE_SAMPLER;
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

static void note_uses(const struct ir_shader *shader, struct shader_facts *facts, ir_ref at)
{
    const struct ir_inst *inst = &shader->insts[at];
    struct fact *fact = &facts->values[at];
    const ir_ref *sources = ir_sources(shader, inst);
    bool arithmetic = ir_op_is(inst->op, IR_ARITHMETIC);
    bool conditions = arithmetic && plan_logic(shader, facts, at);
    if (inst->op == IR_BCSEL)
        plan_overlay(shader, facts, at);
    fact->deferred |=
        has_trait(inst->op, SOURCE_MODIFIER) || (ir_op_compares(inst->op) && !fact->needs_register);
    for (unsigned which = 0; which < inst->count; which++) {
        struct fact *source = &facts->values[sources[which]];
        source->leaves_block |= source->block != fact->block;
        if (conditions || (which == 0 && takes_condition(inst->op))) {
            source->condition_uses += source->condition_uses < UINT16_MAX;
            source->integer_use = true;
            continue;
        }
        source->needs_register = true;
        if (inst->op == IR_BCSEL)
            source->integer_use |= fact->integer_use;
        else
            source->integer_use |= ir_source_type(inst->op, which) != IR_FLOAT;
        if (arithmetic) {
            source->feeds_index |= fact->feeds_index;
        } else if (sources[which] && is_resource_index(inst->op, which)) {
            source->feeds_index = facts->indexes_resources = true;
        } else {
            source->needs_vector = true;
            source->payload_uses += source->payload_uses < UINT8_MAX && inst->op != IR_PHI;
        }
    }
    if (inst->op == IR_COMPONENT)
        facts->values[sources[0]].components |= 1 << inst->index;
    if (inst->op == IR_FSAT && absorbs_saturation(shader, facts, sources[0])) {
        facts->values[sources[0]].deferred = fact->deferred;
        facts->values[sources[0]].saturated = true;
        facts->values[sources[0]].needs_vector = fact->needs_vector;
    }
}

static void note_makings(const struct ir_shader *shader, struct shader_facts *facts, ir_ref at)
{
    const struct ir_inst *inst = &shader->insts[at];
    struct fact *values = facts->values, *fact = &values[at];
    switch (inst->op) {
    case IR_CONST:
        fact->normal_float =
            ir_flush(inst->index) == inst->index && (inst->index & ~IR_SIGN_BIT) <= 0x7f800000u;
        fact->same_in_thread = true;
        return;
    case IR_UNIFORM: fact->same_in_thread = true; return;
    case IR_INPUT: fact->same_in_thread = shader->stage == STAGE_FRAGMENT; return;
    case IR_SYSTEM:
        facts->systems |= 1u << inst->index;
        fact->same_in_thread = inst->index >= IR_WORKGROUP_X && inst->index <= IR_WORKGROUP_Z;
        return;
    case IR_BARYCENTRIC: facts->barycentrics |= 1u << inst->index; return;
    case IR_BCSEL:
        fact->normal_float = values[inst->src[1]].normal_float && values[inst->src[2]].normal_float;
        return;
    case IR_FNEG:
    case IR_FABS: fact->normal_float = values[inst->src[0]].normal_float; break;
    default: fact->normal_float = ir_ops[inst->op].result == IR_FLOAT; break;
    }
    if (!has_trait(inst->op, RUNS_ONCE) || fact->needs_vector)
        return;
    fact->same_in_thread = true;
    for (unsigned which = 0; which < inst->count; which++)
        fact->same_in_thread &= values[inst->src[which]].same_in_thread;
}

static bool is_convergent(const struct ir_shader *shader, const struct fact *values, ir_ref at)
{
    const struct ir_inst *inst = &shader->insts[at];
    if (values[at].same_in_thread)
        return true;
    /* The running channels are all in the same trip of a loop, so they agree on its counter. */
    if (inst->op == IR_PHI && inst->count == 2 && inst->src[1] > at) {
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

static void survey_indices(const struct ir_shader *shader, struct shader_facts *facts)
{
    ir_ref outer_loop = IR_NONE;
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        facts->values[at].convergent = is_convergent(shader, facts->values, at);
        for (unsigned which = 0; which < inst->count; which++) {
            ir_ref source = ir_source(shader, inst, which);
            facts->has_divergent_index |=
                source && is_resource_index(inst->op, which) && !facts->values[source].convergent;
        }
        if (inst->op == IR_LOOP && !outer_loop)
            outer_loop = at;
        else if (outer_loop && at == facts->partners[outer_loop])
            outer_loop = IR_NONE;
        /* In a loop, a derivative also follows what comes after it. */
        if (reads_neighbours(inst))
            facts->last_quad = outer_loop ? facts->partners[outer_loop] : at;
    }
}

static void survey(const struct ir_shader *shader, struct shader_facts *facts)
{
    uint32_t block = 0, depth = 0;
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        facts->values[at].block = block;
        if (ir_op_is(inst->op, IR_ARITHMETIC))
            continue;
        block += ir_op_is(inst->op, IR_MARKER);
        depth += (inst->op == IR_IF || inst->op == IR_LOOP) -
                 (inst->op == IR_END_IF || inst->op == IR_END_LOOP);
        if (inst->op == IR_DISCARD_IF && !facts->first_discard) {
            facts->first_discard = at;
            facts->discards_in_branch = depth > 0;
        }
        if (ir_op_is(inst->op, IR_BUFFER | IR_IMAGE))
            facts->writes_memory |= ir_op_is(inst->op, IR_EFFECT);
        /* The walk backwards would meet a loop's phi after the value that comes round to it. */
        if (inst->op == IR_PHI && inst->count == 2 && inst->src[1] >= at) {
            struct fact *next = &facts->values[inst->src[1]];
            next->needs_register = next->needs_vector = next->integer_use = true;
        }
    }
}

static void link_distant_selections(struct arena *arena, const struct ir_shader *shader,
                                    struct shader_facts *facts)
{
    struct {
        ir_ref user;
        uint32_t changes;
    } *last = NULL;
    ir_ref current = IR_NONE;
    uint32_t changes = 0;
    for (ir_ref at = 1; at < shader->count; at++) {
        if (shader->insts[at].op != IR_BCSEL || facts->values[at].overlaid)
            continue;
        ir_ref condition = shader->insts[at].src[0];
        changes += condition != current;
        current = condition;
        if (facts->uses[condition] == 1)
            continue;
        last = last ? last : arena_zeroed(arena, shader->count, sizeof *last);
        ir_ref before = last[condition].user;
        if (before && facts->values[before].block == facts->values[at].block &&
            at - before < FURTHEST_SELECTION) {
            facts->values[before].next_user = at;
            facts->values[before].loses_flag = changes - last[condition].changes > FLAGS_AT_HAND;
        }
        last[condition].user = at;
        last[condition].changes = changes;
    }
}

struct shader_facts find_facts(struct arena *arena, const struct ir_shader *shader)
{
    struct shader_facts facts = {
        .values = NEW_ARRAY(arena, struct fact, shader->count),
        .uses = ir_count_uses(arena, shader),
        .partners = ir_match_markers(arena, shader),
    };
    survey(shader, &facts);
    for (ir_ref at = shader->count - 1; at > 0; at--) {
        if (shader->insts[at].count)
            note_uses(shader, &facts, at);
    }
    for (ir_ref at = 1; at < shader->count; at++)
        note_makings(shader, &facts, at);
    if (facts.indexes_resources)
        survey_indices(shader, &facts);
    link_distant_selections(arena, shader, &facts);
    return facts;
}
