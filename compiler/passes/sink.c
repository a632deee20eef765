/* Moves an instruction into the one branch that uses it, so that other paths neither compute nor
 * hold it. It never moves into a loop. Nor does it raise register pressure: it may extend the
 * live range of one source at most, in exchange for its own. */
#include "passes/rebuild.h"

enum { MOST_LEVELS = 32 };

struct sinking {
    const struct ir_shader *shader;
    const struct pass_analysis *analysis;
    ir_ref *anchors;
    ir_ref *first_use, *last_use;
};

/* An arm's end marker stands for the last place within the arm. */
static ir_ref scope_of_place(const struct sinking *sinking, ir_ref place)
{
    const struct pass_structure *structure = sinking->analysis->structure;
    unsigned op = sinking->shader->insts[place].op;
    if (op != IR_ELSE && op != IR_END_IF && op != IR_END_LOOP)
        return sinking->analysis->scope[place];
    ir_ref opening = structure[place].opening;
    return structure[opening].first_end == place ? opening : structure[opening].first_end;
}

static ir_ref place_of_edge(const struct sinking *sinking, ir_ref phi, unsigned edge)
{
    const struct pass_structure *structure = sinking->analysis->structure;
    ir_ref opening = structure[phi].opening;
    if (sinking->shader->insts[opening].op == IR_LOOP)
        return edge ? structure[opening].end : opening;
    if (!edge)
        return structure[opening].first_end;
    return structure[opening].first_end == structure[opening].end ? opening
                                                                  : structure[opening].end;
}

static void note_use(struct sinking *sinking, ir_ref value, ir_ref place)
{
    ir_ref first = sinking->first_use[value];
    sinking->first_use[value] = first ? MIN(first, place) : place;
    sinking->last_use[value] = MAX(sinking->last_use[value], place);
}

static void note_phi(struct sinking *sinking, ir_ref phi)
{
    const struct pass_structure *structure = sinking->analysis->structure;
    const struct ir_inst *inst = &sinking->shader->insts[phi];
    const ir_ref *sources = ir_sources(sinking->shader, inst);
    const struct pass_structure *construct = &structure[structure[phi].opening];
    if (sinking->shader->insts[construct->end].op == IR_END_LOOP && phi > construct->end) {
        for (ir_ref exit = construct->last_break; exit; exit = structure[exit].last_break)
            note_use(sinking, sources[structure[exit].breaks], exit);
        return;
    }
    for (unsigned edge = 0; edge < 2; edge++)
        note_use(sinking, sources[edge], place_of_edge(sinking, phi, edge));
}

static ir_ref find_anchor(const struct sinking *sinking, ir_ref at)
{
    const struct pass_analysis *analysis = sinking->analysis;
    ir_ref place = sinking->first_use[at], anchor = IR_NONE;
    ir_ref scope = scope_of_place(sinking, place);
    for (unsigned level = 0; scope != analysis->scope[at]; level++) {
        if (level == MOST_LEVELS || !scope)
            return IR_NONE;
        if (sinking->shader->insts[scope].op == IR_LOOP)
            anchor = IR_NONE;
        else if (!anchor && scope_end(sinking->shader, analysis, scope) >= sinking->last_use[at])
            anchor = place;
        place = analysis->structure[scope].opening;
        scope = analysis->scope[place];
    }
    return anchor;
}

static bool may_sink(const struct sinking *sinking, ir_ref at)
{
    const struct ir_shader *shader = sinking->shader;
    const struct ir_inst *inst = &shader->insts[at];
    if (!ir_op_is(inst->op, IR_ARITHMETIC) && inst->op != IR_INTERPOLATE)
        return false;
    unsigned held = 0;
    for (unsigned which = 0; which < inst->count; which++) {
        ir_ref source = inst->src[which];
        held += !ir_op_is(shader->insts[source].op, IR_FLOATING) &&
                shader->insts[source].op != IR_INTERPOLATE &&
                sinking->last_use[source] < sinking->first_use[at];
    }
    return held <= 1;
}

bool opt_sink(struct pass *pass)
{
    const struct ir_shader *shader = pass->shader;
    if (!pass_analysis_of(pass)->has[IR_IF])
        return false;
    struct sinking sinking = {shader, &pass->analysis,
                              .anchors = NEW_ARRAY(pass->arena, ir_ref, shader->count),
                              .first_use = NEW_ARRAY(pass->arena, ir_ref, shader->count),
                              .last_use = NEW_ARRAY(pass->arena, ir_ref, shader->count)};
    /* The walk backwards would meet a loop's phi after the value that comes round to it. */
    for (ir_ref at = 1; at < shader->count; at++) {
        if (shader->insts[at].op == IR_PHI && pass->analysis.uses[at])
            note_phi(&sinking, at);
    }
    bool any = false;
    for (ir_ref at = shader->count - 1; at > 0; at--) {
        const struct ir_inst *inst = &shader->insts[at];
        if (!pass->analysis.uses[at] || inst->op == IR_PHI || !inst->count)
            continue;
        if (may_sink(&sinking, at))
            sinking.anchors[at] = find_anchor(&sinking, at);
        any |= sinking.anchors[at] != IR_NONE;
        const ir_ref *sources = ir_sources(shader, inst);
        for (unsigned which = 0; which < inst->count; which++)
            note_use(&sinking, sources[which], sinking.anchors[at] ? sinking.anchors[at] : at);
    }
    if (any)
        rebuild_moved(pass, sinking.anchors);
    return any;
}
