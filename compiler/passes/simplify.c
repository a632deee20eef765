/* The passes that are nothing but a rebuild, and the sweep that ends the pipeline. */
#include "passes/rebuild.h"

static bool rebuild_until_settled(struct pass *pass)
{
    if (pass->settled)
        return false;
    pass->settled = !rebuild_shader(pass, NULL, NULL);
    return !pass->settled;
}

/* When there are rules, the rebuild of `algebraic` has already done this work. */
bool opt_simplify(struct pass *pass)
{
    return !pass->has_rules && rebuild_until_settled(pass);
}

bool opt_algebraic(struct pass *pass)
{
    return pass->matcher && rebuild_until_settled(pass);
}

bool opt_rules_once(struct pass *pass)
{
    return pass->matcher && pass->last_rules != pass->rules &&
           rule_matcher_could_fire(pass->matcher, pass->rules, pass_analysis_of(pass)->has) &&
           rebuild_shader(pass, NULL, NULL);
}

bool opt_lower_extract_byte(struct pass *pass)
{
    return pass->options->lower_extract_byte && opt_rules_once(pass);
}

bool opt_dead_code(struct pass *pass)
{
    const struct pass_analysis *analysis = pass_analysis_of(pass);
    struct ir_shader *shader = pass->shader;
    bool changed = false;
    for (ir_ref at = 1; at < shader->count - 1; at++) {
        unsigned op = shader->insts[at].op;
        if (analysis->uses[at] || op == IR_NOP)
            continue;
        bool closes = op == IR_END_IF || op == IR_END_LOOP ||
                      (op == IR_ELSE && analysis->structure[at].filled);
        if (closes && analysis->uses[analysis->structure[at].opening])
            continue;
        ir_make_nop(shader, at);
        changed = true;
    }
    return pass_edited(pass, changed);
}
