/* Looks for undefined behaviour by interpreting a program on the checker's drawn inputs.
 *
 * Those inputs are arbitrary, and a sound shader may count on the application for an index that is
 * in range or a divisor that is not zero. Such things are flaws only if every trial has them. A
 * value that nothing wrote is one in any trial. */
#include "check/reduce/reduce.h"

#include "check/differential/trial/trial.h"

/* A search tries hundreds of candidates, so a flaw that a few trials can miss would get through. */
enum { USUAL_TRIALS = 8, WARY_TRIALS = 64, STEP_LIMIT = 40000, WARY_STEPS = 20000 };

// clang-format off
#define FLAWS(X) \
    X(UNINITIALISED, ANY,   "it uses a value that nothing wrote") \
    X(MAY_BE_UNSET,  ANY,   "a value is unset on some path") \
    X(UNWRITTEN,     ANY,   "an output is left without a value") \
    X(UNFED,         ANY,   "a stage reads what the stage before does not write") \
    X(ENDLESS,       ANY,   "some inputs make a loop endless") \
    X(BARRIER,       ANY,   "some invocations miss a barrier") \
    X(MAY_OVERRUN,   ANY,   "some inputs take an index out of range") \
    X(OVERRUN,       EVERY, "an index is out of range") \
    X(DOMAIN,        EVERY, "an operation has operands for which it is undefined") \
    X(NON_FINITE,    ANY,   "it computes with a constant that is infinite or NaN") \
    X(RACE,          EVERY, "invocations race") \
    X(CUT_OFF,       EVERY, "no trial ends within the step limit")
// clang-format on

enum flaw {
#define X(name, ...) FLAW_##name,
    FLAWS(X)
#undef X
        FLAW_COUNT
};

static const struct {
    enum { IN_ANY_TRIAL, IN_EVERY_TRIAL } rule;
    const char *text;
} flaw_table[] = {
#define X(name, rule, text) {IN_##rule##_TRIAL, text},
    FLAWS(X)
#undef X
};

/* gl_PerVertex has a point size and distances whether or not the shader has a use for them. */
static bool is_optional_output(enum stage stage, uint32_t io_index)
{
    uint32_t slot = io_index / 4;
    return stage != STAGE_FRAGMENT && slot != IR_SLOT_POSITION && slot < IR_SLOT_COLOR;
}

/* The builder has folded whatever gave it, such as a division by zero. */
static bool uses_non_finite_constant(const struct ir_shader *shader, const struct ir_inst *inst)
{
    bool computes = ir_op_is(inst->op, IR_ARITHMETIC) && !ir_op_compares(inst->op);
    for (unsigned which = 0; computes && which < inst->count; which++) {
        const struct ir_inst *source = &shader->insts[ir_source(shader, inst, which)];
        if (source->op == IR_CONST && ir_source_type(inst->op, which) == IR_FLOAT &&
            !isfinite(float_value(source->bit_size, ir_constant(source))))
            return true;
    }
    return false;
}

static bool passes_on(const struct ir_inst *inst, unsigned source)
{
    return inst->op == IR_PHI || (inst->op == IR_BCSEL && source);
}

/* Whether something uses an undef itself, and whether one may reach a use on some path. Early
 * returns make such paths that cannot be taken, so the second is only a reason to look harder. */
static unsigned flaws_of_undefs(struct arena *arena, const struct ir_shader *shader)
{
    bool *may_be_undef = NEW_ARRAY(arena, bool, shader->count);
    unsigned found = 0;
    for (bool has_spread = true; has_spread;) {
        has_spread = false;
        for (ir_ref at = 1; at < shader->count; at++) {
            const struct ir_inst *inst = &shader->insts[at];
            for (unsigned which = 0; which < inst->count; which++) {
                ir_ref source = ir_source(shader, inst, which);
                bool is_undef = shader->insts[source].op == IR_UNDEF;
                if (!is_undef && !may_be_undef[source])
                    continue;
                if (passes_on(inst, which)) {
                    has_spread |= !may_be_undef[at];
                    may_be_undef[at] = true;
                } else if (inst->op != IR_OUTPUT ||
                           !is_optional_output(shader->stage, inst->index)) {
                    bool computes = ir_op_is(inst->op, IR_ARITHMETIC) || inst->op == IR_IF;
                    found |= 1u << FLAW_MAY_BE_UNSET | (is_undef && computes) << FLAW_UNINITIALISED;
                }
            }
        }
    }
    return found;
}

/* The translator drops a store of an undefined value, so that shows only as a missing store. */
static bool lacks_store(const struct check_program_pair *pair,
                        const struct check_stage_pair *paired)
{
    const struct ir_program *program = pair->program;
    const bool *writes = paired->interfaces[FORM_SOURCE]->writes;
    const struct check_stage_pair *next = paired + 1;
    bool is_last = next == pair->stages + pair->stage_count;
    bool lacks = false;
    if (paired->stage == STAGE_FRAGMENT) {
        for (uint32_t at = 0; at < program->symbols.count; at++) {
            const struct ir_symbol *symbol = &program->symbols.items[at];
            for (uint32_t row = 0; symbol->kind == IR_SYMBOL_TARGET && row < symbol->rows; row++)
                lacks |= !writes[symbol->offset + row];
        }
    } else if (paired->stage != STAGE_COMPUTE && paired->stage != STAGE_TESS_CONTROL &&
               (is_last || next->stage == STAGE_FRAGMENT)) {
        for (uint32_t row = 0; row < 4; row++)
            lacks |= !writes[4 * IR_SLOT_POSITION + row];
    }
    return lacks;
}

static bool is_unfed(const struct check_program_pair *pair, const struct check_stage_pair *paired)
{
    for (uint32_t at = 0; paired->producer && at < paired->inputs.indices.count; at++) {
        uint32_t io_index = paired->inputs.indices.items[at];
        uint32_t slot = io_index % IR_LOCATION_COUNT / 4;
        bool is_given = io_index >= FIRST_PATCH_IO_INDEX
                            ? slot < IR_PATCH_GENERIC
                            : slot == IR_SLOT_HEADER || slot == IR_SLOT_PRIMITIVE_ID ||
                                  slot == IR_SLOT_POINT_COORD;
        if (!is_given && !pair->program->separate && !paired->producer->outputs.numbers[io_index])
            return true;
    }
    return false;
}

static bool leaves_output_undefined(const struct check_run *run)
{
    const struct check_batch *batch = run->batch;
    const struct check_stage_pair *paired = batch->paired;
    uint32_t each = batch->output_rows / batch->invocation_count;
    for (uint32_t output = 0; output < paired->outputs.indices.count; output++) {
        uint32_t io_index = paired->outputs.indices.items[output];
        bool of_patch = io_index >= FIRST_PATCH_IO_INDEX;
        bool matters = paired->required[output] && !is_optional_output(paired->stage, io_index);
        for (uint32_t row = 0; matters && row < batch->output_rows; row++) {
            bool is_seen = paired->stage == STAGE_FRAGMENT || paired->stage == STAGE_GEOMETRY
                               ? row % each < run->outcomes[row / each].count
                               : !of_patch || !row;
            struct check_value value = check_output_value(run, output, row);
            if (is_seen &&
                (!value.present || error_bound_of_whole(value.bound) == ERROR_BOUND_UNDEFINED))
                return true;
        }
    }
    return false;
}

static bool has_race(const struct interpreter_shadow *shadow)
{
    for (uint32_t at = 0; at < shadow->count; at++) {
        if (shadow->words[at].read_races || shadow->words[at].write_races)
            return true;
    }
    return false;
}

/* A bit for each flaw. `hidden` gets those that the run could not have shown. */
static unsigned flaws_of_run(const struct check_run *run, unsigned *hidden)
{
    struct interpreter_result result = run->result;
    bool is_alone = run->batch->trial->seed % 3 == 2 || run->batch->invocation_count == 1;
    *hidden = is_alone << FLAW_RACE;
    /* What is read out of range is undefined too. */
    return (result.met_undefined && !result.out_of_range) << FLAW_UNINITIALISED |
           (result.ended && !result.out_of_range && leaves_output_undefined(run))
               << FLAW_UNWRITTEN |
           result.is_endless << FLAW_ENDLESS | result.broke_barrier << FLAW_BARRIER |
           result.out_of_range << FLAW_MAY_OVERRUN | result.out_of_range << FLAW_OVERRUN |
           result.left_domain << FLAW_DOMAIN | has_race(&run->shadow) << FLAW_RACE |
           !result.ended << FLAW_CUT_OFF;
}

static unsigned flaws_of_stage(const struct check_program_pair *pair,
                               const struct check_stage_pair *paired)
{
    const struct ir_shader *shader = paired->shaders[FORM_SOURCE];
    unsigned in_any = flaws_of_undefs(pair->arena, shader) |
                      lacks_store(pair, paired) << FLAW_UNWRITTEN |
                      is_unfed(pair, paired) << FLAW_UNFED;
    unsigned in_every = ~0u;
    /* Each stage gets inputs of its own, since those before it are audited too. */
    struct check_stage_pair alone = *paired;
    alone.needs_producer = false;
    alone.kept = NEW_UNSET(pair->arena, bool, alone.inputs.indices.count);
    memset(alone.kept, true, alone.inputs.indices.count);
    bool is_wary = in_any >> FLAW_MAY_BE_UNSET & 1 || shader->variables.count;
    const ir_ref *partners = ir_match_markers(pair->arena, shader);
    for (ir_ref at = 1; at < shader->count; at++) {
        in_any |= uses_non_finite_constant(shader, &shader->insts[at]) << FLAW_NON_FINITE;
        if (shader->insts[at].op == IR_LOOP) {
            is_wary = true;
            in_any |= interpreter_loop_stalls(pair->arena, shader, partners, at) << FLAW_ENDLESS;
        }
    }
    uint64_t steps = 0;
    for (uint32_t seed = 0;
         seed < USUAL_TRIALS || (is_wary && seed < WARY_TRIALS && steps < WARY_STEPS); seed++) {
        size_t mark = pair->arena->used;
        struct check_trial_spec spec = {.seed = seed,
                                        .subgroup_size = pair->program->subgroup_size};
        struct check_trial trial = check_start_trial(pair, &spec, seed);
        struct check_batch batch =
            check_make_batch(&trial, &alone, (const struct check_run *[FORM_COUNT]){0});
        struct interpreter_options options = {.step_limit =
                                                  STEP_LIMIT + 8 * (uint64_t)shader->count};
        const struct check_run *run = check_interpret_form(&batch, FORM_SOURCE, true, options);
        unsigned hidden, seen = flaws_of_run(run, &hidden);
        steps += run->result.steps;
        in_any |= seen;
        in_every &= seen | hidden;
        arena_release(pair->arena, mark);
    }
    for (unsigned flaw = 0; flaw < FLAW_COUNT; flaw++) {
        if (flaw_table[flaw].rule == IN_EVERY_TRIAL)
            in_any &= in_every | ~(1u << flaw);
    }
    return in_any;
}

void reduce_audit_program(struct arena *arena, const struct ir_features *features,
                          const struct ir_program *program, struct reduce_flaws *flaws)
{
    const struct check_program_pair *pair = check_pair_programs(
        arena, features, check_analyse_uses(arena, program, program), program, program, program);
    unsigned found = 0;
    for (uint32_t index = 0; index < pair->stage_count; index++)
        found |= flaws_of_stage(pair, &pair->stages[index]);
    for (unsigned flaw = 0; flaw < FLAW_COUNT; flaw++) {
        if (found >> flaw & 1)
            *APPEND(arena, *flaws) = flaw_table[flaw].text;
    }
}
