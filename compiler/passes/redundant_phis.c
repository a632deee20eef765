/* Finds redundant loop phis: those whose value comes back unchanged, however many inner loops and
 * branches it passes through. Each becomes its own second source, and the next rebuild drops it. A
 * rebuild alone would find only one level of nesting at a time. The pass is `idle_phis` on the
 * command line. */
#include "passes/pass.h"

/* `origins` is a union-find forest, from each phi to the value that it merely passes on. */
static ir_ref origin_of(ir_ref *origins, ir_ref value)
{
    while (origins[value]) {
        if (origins[origins[value]])
            origins[value] = origins[origins[value]];
        value = origins[value];
    }
    return value;
}

static void note_join(const struct ir_shader *shader, ir_ref *origins, ir_ref phi)
{
    const struct ir_inst *inst = &shader->insts[phi];
    ir_ref origin = origin_of(origins, ir_source(shader, inst, 0));
    for (unsigned which = 1; which < inst->count; which++) {
        if (origin_of(origins, ir_source(shader, inst, which)) != origin)
            return;
    }
    origins[phi] = origin;
}

bool opt_redundant_phis(struct pass *pass)
{
    const struct pass_analysis *analysis = pass_analysis_of(pass);
    struct ir_shader *shader = pass->shader;
    if (!analysis->has[IR_LOOP])
        return false;
    ir_ref *origins = NEW_ARRAY(pass->arena, ir_ref, shader->count);
    bool changed = false;
    for (ir_ref at = 1; at < shader->count; at++) {
        unsigned op = shader->insts[at].op;
        if (op != IR_END_IF && op != IR_END_LOOP)
            continue;
        if (op == IR_END_LOOP) {
            FOR_PHIS(phi, shader, analysis->uses, analysis->structure[at].opening)
            {
                ir_ref *sources = shader->insts[phi].src;
                if (origin_of(origins, sources[1]) != phi)
                    continue;
                origins[phi] = sources[0];
                changed |= sources[1] != phi;
                sources[1] = phi;
            }
        }
        FOR_PHIS(phi, shader, analysis->uses, at)
        note_join(shader, origins, phi);
    }
    return pass_edited(pass, changed);
}
