/* Computes an integer from an earlier one that differs from it by a constant. Unrolled loops are
 * full of such addresses: beside `(i + j) << 2`, the address `(i + (j + 32)) << 2` is one addition
 * of 128, in place of three instructions.
 *
 * Each sum, negation, and product or shift by a constant is written as a linear form: multiples of
 * other values, and a constant. Integers wrap, so values with the same multiples differ by exactly
 * the difference of their constants. */
#include "ir/formulas.h"
#include "passes/reassociate.h"
#include "passes/rebuild.h"

enum { MOST_TERMS = 10 };

struct form {
    uint64_t constant;
    uint32_t count;
    struct term {
        uint64_t factor;
        ir_ref value;
    } terms[]; /* In the order of their values. */
};

struct forms {
    struct pass *pass;
    const struct form **of; /* By value. NULL if it is only itself. */
    bool *is_needed;        /* Something other than linear arithmetic uses it. */
    ir_ref *bases;          /* By value: the one to compute it from, if any. */
    ir_ref *table;          /* An open hash table of needed values, by their terms. */
    uint32_t table_mask;
};

static bool is_linear(const struct ir_shader *shader, const struct ir_inst *inst)
{
    return inst->op == IR_IADD || inst->op == IR_INEG ||
           ((inst->op == IR_IMUL || inst->op == IR_ISHL) && ir_is_const(shader, inst->src[1]));
}

struct sum {
    uint64_t constant, ones;
    uint32_t count;
    struct term terms[2 * MOST_TERMS];
};

static void add_term(struct sum *sum, ir_ref value, uint64_t factor)
{
    struct term *term = sum->terms, *end = term + sum->count;
    while (term < end && term->value < value)
        term++;
    if (term == end || term->value != value) {
        memmove(term + 1, term, (end++ - term) * sizeof *term);
        *term = (struct term){0, value};
    }
    term->factor = (term->factor + factor) & sum->ones;
    if (!term->factor)
        memmove(term, term + 1, (--end - term) * sizeof *term);
    sum->count = end - sum->terms;
}

static void add_multiple(const struct forms *forms, struct sum *sum, ir_ref value, uint64_t factor)
{
    const struct ir_inst *inst = &forms->pass->shader->insts[value];
    const struct form *form = forms->of[value];
    if (inst->op == IR_CONST)
        sum->constant += factor * ir_constant(inst);
    else if (!form)
        add_term(sum, value, factor);
    else
        sum->constant += factor * form->constant;
    for (uint32_t at = 0; form && at < form->count; at++)
        add_term(sum, form->terms[at].value, factor * form->terms[at].factor);
}

static const struct form *find_form(const struct forms *forms, const struct ir_inst *inst)
{
    struct sum sum;
    sum.constant = sum.count = 0;
    sum.ones = ir_all_ones(inst->bit_size);
    uint64_t second = ir_constant(&forms->pass->shader->insts[inst->src[1]]);
    add_multiple(
        forms, &sum, inst->src[0],
        inst->op == IR_IADD ? 1 : ir_evaluate_sized(inst->op, inst->bit_size, 0, 1, second, 0));
    if (inst->op == IR_IADD)
        add_multiple(forms, &sum, inst->src[1], 1);
    if (!sum.count || sum.count > MOST_TERMS)
        return NULL;
    size_t bytes = sum.count * sizeof *sum.terms;
    struct form *form = arena_allocate(forms->pass->arena, 1, sizeof *form + bytes);
    *form = (struct form){sum.constant, sum.count};
    memcpy(form->terms, sum.terms, bytes);
    return form;
}

static bool has_same_terms(const struct form *a, const struct form *b)
{
    for (uint32_t at = 0; at < a->count && a->count == b->count; at++) {
        if (a->terms[at].value != b->terms[at].value || a->terms[at].factor != b->terms[at].factor)
            return false;
    }
    return a->count == b->count;
}

static ir_ref *find_entry(const struct forms *forms, const struct form *form)
{
    uint64_t hash = 0;
    for (const struct term *term = form->terms; term < form->terms + form->count; term++)
        hash = (hash + term->factor + ((uint64_t)term->value << 20)) * 0x9e3779b97f4a7c15u;
    for (uint32_t place = hash >> 32;; place++) {
        ir_ref *entry = &forms->table[place & forms->table_mask];
        if (!*entry || has_same_terms(forms->of[*entry], form))
            return entry;
    }
}

/* Whether a source might go away if the instruction did not use it. */
static bool may_free_source(const struct forms *forms, const struct ir_inst *inst)
{
    const struct ir_shader *shader = forms->pass->shader;
    if (inst->op == IR_IADD && ir_is_const(shader, inst->src[1]) &&
        forms->pass->analysis.uses[inst->src[0]] > 1)
        return false;
    for (unsigned which = 0; which < inst->count; which++) {
        ir_ref source = inst->src[which];
        if (shader->insts[source].op == IR_INEG)
            source = shader->insts[source].src[0];
        if (forms->of[source] && !forms->is_needed[source])
            return true;
    }
    return false;
}

static bool choose_base(struct forms *forms, ir_ref at)
{
    const struct ir_shader *shader = forms->pass->shader;
    const struct pass_analysis *analysis = &forms->pass->analysis;
    ir_ref *entry = find_entry(forms, forms->of[at]);
    if (!*entry || at > scope_end(shader, analysis, analysis->scope[*entry]))
        *entry = at;
    else if (may_free_source(forms, &shader->insts[at]))
        forms->bases[at] = *entry;
    return forms->bases[at];
}

static ir_ref visit(struct rebuild *rebuild, ir_ref at)
{
    const struct forms *forms = rebuild->state;
    ir_ref base = forms->bases[at];
    if (!base)
        return IR_NONE;
    uint64_t distance = forms->of[at]->constant - forms->of[base]->constant;
    rebuild_define(rebuild, at,
                   ir_binary_imm(&rebuild->builder, IR_IADD, rebuilt(rebuild, base), distance));
    return at + 1;
}

bool reassociate_offsets(struct pass *pass)
{
    const struct ir_shader *shader = pass->shader;
    const uint32_t *uses = pass_analysis_of(pass)->uses;
    struct forms forms = {.pass = pass,
                          .of = NEW_ARRAY(pass->arena, const struct form *, shader->count),
                          .is_needed = NEW_ARRAY(pass->arena, bool, shader->count),
                          .bases = NEW_ARRAY(pass->arena, ir_ref, shader->count)};
    uint32_t count = 0, size = 16;
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (uses[at] && is_linear(shader, inst)) {
            forms.of[at] = find_form(&forms, inst);
            count++;
        }
        for (unsigned which = 0; uses[at] && !forms.of[at] && which < inst->count; which++)
            forms.is_needed[ir_source(shader, inst, which)] = true;
    }
    while (size < 2 * count)
        size *= 2;
    forms.table = NEW_ARRAY(pass->arena, ir_ref, size);
    forms.table_mask = size - 1;
    bool any = false;
    for (ir_ref at = 1; at < shader->count; at++)
        any |= forms.of[at] && forms.is_needed[at] && choose_base(&forms, at);
    if (any)
        rebuild_shader(pass, visit, &forms);
    return any;
}
