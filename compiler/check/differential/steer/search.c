/* Mutates a compute shader's parameters, and keeps the mutants that get furthest. */
#include "check/differential/steer/search.h"

#include "check/differential/trial/evidence.h"

enum {
    MOST_PARAMETERS = 64,
    MOST_CANDIDATES = 96,
    PATIENCE = 160, /* Probes that gain nothing before the search gives up. */
    FIRST_STEP_LIMIT = 12000,
    LAST_STEP_LIMIT = 1200000,
    WORK_BUDGET = 3000000, /* As `check_work_of` counts it. */
    WIDE_BATCH = 32,
    MOST_COUNT_BITS = 9,
};

/* How well a probe executed an instruction. */
enum grade {
    GRADE_NONE,
    GRADE_ENDLESS,
    GRADE_CUT_OFF,
    GRADE_ENDED,
    GRADE_TELLING, /* It wrote memory, and most of that could be compared. */
    GRADE_REPEATED /* More than once in such a run, so what one iteration hands on shows too. */
};

struct parameter {
    struct interpreter_origin origin;
    const struct check_hint *hint;
    unsigned uses;
    bool steers; /* A branch depends on it. */
};

struct candidate {
    uint32_t seed, invocations, count_bits;
    uint32_t values[MOST_PARAMETERS];
    uint64_t steps;
    uint8_t *grades; /* By instruction. */
};

struct searcher {
    const struct check_program_pair *pair;
    const struct check_stage_pair *paired;
    const struct ir_shader *shader;
    struct parameter parameters[MOST_PARAMETERS];
    uint32_t parameter_count, subgroup_size;
    struct candidate candidates[MOST_CANDIDATES];
    uint32_t candidate_count;
    struct interpreter_coverage *coverage; /* With nothing met. */
    uint8_t *best;                         /* By instruction. */
    uint64_t *behind; /* By instruction: a bit for each parameter that it depends on. */
    const ir_ref *partners;
    uint64_t random, work, step_limit;
};

static uint32_t choose(struct searcher *searcher, uint32_t count)
{
    searcher->random = mix(searcher->random, 1);
    return (searcher->random >> 32) % count;
}

/* Sets `behind`, and notes the parameters that steer. */
static void follow_parameters(struct searcher *searcher)
{
    const struct ir_shader *shader = searcher->shader;
    uint64_t steering = 0;
    /* Each round goes around one more back edge. */
    for (unsigned round = 0; round < 3; round++) {
        for (ir_ref at = 1; at < shader->count; at++) {
            const struct ir_inst *inst = &shader->insts[at];
            for (unsigned which = 0; !ir_op_is(inst->op, IR_VECTOR) && which < inst->count; which++)
                searcher->behind[at] |= searcher->behind[ir_source(shader, inst, which)];
            steering |= ir_op_is(inst->op, IR_MARKER) ? searcher->behind[at] : 0;
        }
    }
    for (uint32_t at = 0; at < searcher->parameter_count; at++)
        searcher->parameters[at].steers = steering >> at & 1;
}

static void find_parameters(struct searcher *searcher)
{
    const struct ir_shader *shader = searcher->shader;
    const struct check_use_analysis *analysis = searcher->pair->analysis;
    for (ir_ref at = 1; at < shader->count && searcher->parameter_count < MOST_PARAMETERS; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        struct parameter parameter = {0};
        if (inst->op == IR_SYSTEM && inst->index >= IR_WORKGROUP_X &&
            inst->index <= IR_WORKGROUP_Z) {
            parameter.origin = origin_at(ORIGIN_SYSTEM, STAGE_COMPUTE, inst->index);
            parameter.hint = &analysis->systems[inst->index];
            parameter.uses = USED_AS_INTEGER;
        } else if (inst->op == IR_UNIFORM &&
                   shader->program->resources.items[inst->index].kind != IR_RESOURCE_TABLE) {
            parameter.origin = origin_at(ORIGIN_BYTES, inst->index, inst->detail);
            parameter.hint = check_word_hint(searcher->pair, inst->index, inst->detail / 4, NULL,
                                             &parameter.uses);
        }
        if (parameter.uses & (USED_AS_INTEGER | USED_AS_BOOLEAN | USED_AS_SWITCH) &&
            !(parameter.uses & (USED_AS_FLOAT | SIZED_USES | USED_AS_BYTE_OFFSET))) {
            searcher->behind[at] = (uint64_t)1 << searcher->parameter_count;
            searcher->parameters[searcher->parameter_count++] = parameter;
        }
    }
    follow_parameters(searcher);
}

/* Sizes that matter are small, or lie at or beside a multiple of some block's. */
static uint32_t draw_size(struct searcher *searcher)
{
    uint32_t block = 2u << choose(searcher, 10);
    switch (choose(searcher, 8)) {
    case 0: return choose(searcher, 2);
    case 1: return 1;
    case 2:
    case 3: return 2 + choose(searcher, 8);
    case 4: return block + choose(searcher, block);
    case 5: return block * (1 + choose(searcher, 8)) + choose(searcher, 3) - 1;
    default: return block * (1 + choose(searcher, 8));
    }
}

static uint32_t draw_parameter(struct searcher *searcher, const struct parameter *parameter)
{
    unsigned uses = parameter->uses;
    if (parameter->origin.kind == ORIGIN_SYSTEM)
        return choose(searcher, parameter->steers ? 3 : 2) ? choose(searcher, 4) / 3
                                                           : choose(searcher, 5);
    if (uses & (USED_AS_BOOLEAN | USED_AS_SWITCH))
        return choose(searcher, 2) ? IR_TRUE : 0;
    if (uses & USED_AS_SHIFT)
        return choose(searcher, 6);
    if (uses & USED_AS_RECIPROCAL ||
        (uses & USED_AS_BITS && !(uses & (USED_IN_INDEX | USED_IN_LOOP)) && choose(searcher, 2)))
        return choose(searcher, UINT32_MAX);
    uint32_t count = parameter->hint->thresholds.count;
    if (count && choose(searcher, 4) < (uses & (USED_IN_INDEX | USED_IN_LOOP) ? 1 : 3)) {
        uint32_t threshold = parameter->hint->thresholds.items[choose(searcher, count)];
        if (threshold <= INT32_MAX || !(uses & (USED_IN_INDEX | USED_IN_LOOP)))
            return threshold;
    }
    if (parameter->steers)
        return draw_size(searcher) ?: (uses & USED_AS_DIVISOR) != 0;
    /* Strides that are far apart keep invocations from racing. */
    return 1 + choose(searcher, uses & USED_AS_DIVISOR && choose(searcher, 4) ? 5 : 2000);
}

static void mutate_parameter(struct searcher *searcher, struct candidate *candidate)
{
    uint32_t at = choose(searcher, searcher->parameter_count);
    for (unsigned tries = 0; tries < 4 && !searcher->parameters[at].steers; tries++)
        at = choose(searcher, searcher->parameter_count);
    uint32_t *value = &candidate->values[at];
    const struct parameter *parameter = &searcher->parameters[at];
    bool is_size = parameter->origin.kind == ORIGIN_BYTES && *value < 1 << 14 &&
                   !(parameter->uses & (USED_AS_BOOLEAN | USED_AS_SWITCH | USED_AS_SHIFT));
    switch (is_size ? choose(searcher, 8) : UINT32_MAX) {
    case 0: *value *= 2; break;
    case 1: *value += *value / 2 + 1; break;
    case 2: *value = (*value + 1) / 2; break;
    default: *value = draw_parameter(searcher, parameter);
    }
}

/* Whether no run that ended has executed the first instruction after a marker. */
static bool leads_to_new_code(const struct searcher *searcher, ir_ref marker)
{
    ir_ref at = marker + 1;
    while (!searcher->coverage[at].guard.cases &&
           !ir_op_is(searcher->shader->insts[at].op, IR_MARKER))
        at++;
    unsigned op = searcher->shader->insts[at].op;
    return (searcher->coverage[at].guard.cases || op == IR_LOOP) &&
           searcher->best[at] < GRADE_ENDED;
}

/* Changes a parameter behind one of the branches at which the parent passed by new code. */
static bool mutate_frontier(struct searcher *searcher, const struct candidate *parent,
                            struct candidate *candidate)
{
    const struct ir_inst *insts = searcher->shader->insts;
    uint64_t behind = 0;
    uint32_t count = 0;
    for (ir_ref at = 1; at < searcher->shader->count; at++) {
        if (!parent->grades[at] || !searcher->behind[at] || !ir_op_is(insts[at].op, IR_MARKER))
            continue;
        ir_ref other = searcher->partners[at];
        if ((leads_to_new_code(searcher, at) ||
             (insts[other].op == IR_ELSE && leads_to_new_code(searcher, other))) &&
            !choose(searcher, ++count))
            behind = searcher->behind[at];
    }
    if (!behind)
        return false;
    for (uint32_t skipped = choose(searcher, __builtin_popcountll(behind)); skipped; skipped--)
        behind &= behind - 1;
    uint32_t at = __builtin_ctzll(behind);
    const struct check_hint *hint = searcher->parameters[at].hint;
    bool is_free = searcher->parameters[at].origin.kind == ORIGIN_BYTES &&
                   !(searcher->parameters[at].uses & (USED_AS_BOOLEAN | USED_AS_SWITCH));
    candidate->values[at] = is_free && hint->thresholds.count && choose(searcher, 2)
                                ? hint->thresholds.items[choose(searcher, hint->thresholds.count)]
                                : draw_parameter(searcher, &searcher->parameters[at]);
    return true;
}

/* Edge cases and aliases leave too much open. */
static uint32_t draw_seed(struct searcher *searcher)
{
    for (;;) {
        uint32_t seed = choose(searcher, 4 * SEED_PERIOD);
        if (trial_style(seed) != STYLE_EDGE && !has_aliases(seed))
            return seed;
    }
}

static struct candidate next_candidate(struct searcher *searcher)
{
    struct candidate candidate = {.seed = draw_seed(searcher), .invocations = 1};
    uint32_t count = searcher->candidate_count;
    /* Where probes are dear, there are too few for chance to find much. */
    const struct candidate *last = &searcher->candidates[count - (count > 0)];
    if (count && last->steps > 4 * FIRST_STEP_LIMIT && choose(searcher, 8)) {
        candidate = *last;
        if (mutate_frontier(searcher, last, &candidate))
            return candidate;
    }
    if (!count || !choose(searcher, 4)) {
        for (uint32_t at = 0; at < searcher->parameter_count; at++)
            candidate.values[at] = draw_parameter(searcher, &searcher->parameters[at]);
    } else {
        /* Later ones have got further. */
        uint32_t first = choose(searcher, count), second = choose(searcher, count);
        const struct candidate *parent = &searcher->candidates[MAX(first, second)];
        candidate.count_bits = parent->count_bits;
        memcpy(candidate.values, parent->values, sizeof candidate.values);
        if (parent->steps < FIRST_STEP_LIMIT / 2 && searcher->step_limit < 4 * FIRST_STEP_LIMIT &&
            !choose(searcher, 6))
            candidate.invocations = WIDE_BATCH;
        if (choose(searcher, 3))
            candidate.seed = parent->seed;
        if (choose(searcher, 2) && mutate_frontier(searcher, parent, &candidate))
            return candidate;
        for (uint32_t left = 1 + choose(searcher, 3); left && searcher->parameter_count; left--)
            mutate_parameter(searcher, &candidate);
    }
    if (!choose(searcher, 4))
        candidate.count_bits = choose(searcher, MOST_COUNT_BITS + 1);
    return candidate;
}

static struct check_trial_spec spec_of(const struct searcher *searcher,
                                       const struct candidate *candidate)
{
    struct check_trial_spec spec = {.seed = candidate->seed,
                                    .most_invocations[STAGE_COMPUTE] = candidate->invocations,
                                    .subgroup_size = searcher->subgroup_size,
                                    .count_bits = candidate->count_bits,
                                    .fixed_count = searcher->parameter_count};
    for (uint32_t at = 0; at < searcher->parameter_count; at++)
        spec.fixed[at] =
            (struct check_fixed_input){searcher->parameters[at].origin, candidate->values[at]};
    return spec;
}

static enum grade grade_of(const struct check_run *run)
{
    if (!run->result.ended)
        return run->result.is_endless ? GRADE_ENDLESS : GRADE_CUT_OFF;
    if (run->result.broke_barrier || run->overflowed || run->shadow.learnt)
        return GRADE_ENDLESS;
    struct check_evidence evidence[EVIDENCE_EXTRAS] = {0};
    check_gather_evidence(run, run, evidence);
    struct check_evidence memory = evidence[EVIDENCE_OF_MEMORY];
    return memory.close > memory.open_close + memory.not_finite ? GRADE_TELLING : GRADE_ENDED;
}

/* Fills in the candidate's steps and grades. Returns whether it is the best yet at anything. */
static bool probe(struct searcher *searcher, struct candidate *candidate)
{
    struct arena *arena = searcher->pair->arena;
    size_t mark = arena->used;
    struct check_trial_spec spec = spec_of(searcher, candidate);
    struct check_trial trial = check_start_trial(searcher->pair, &spec, 0);
    trial.drawing_form = FORM_OPTIMISED;
    struct check_batch batch =
        check_make_batch(&trial, searcher->paired, (const struct check_run *[FORM_COUNT]){0});
    struct interpreter_coverage *coverage =
        arena_copy(arena, searcher->coverage, searcher->shader->count, sizeof *coverage);
    const struct check_run *run = check_interpret_form(
        &batch, FORM_OPTIMISED, true,
        (struct interpreter_options){searcher->step_limit, .coverage = coverage});
    candidate->steps = run->result.steps;
    searcher->work += check_work_of(&batch, run->result.steps) + searcher->shader->count / 2 + 200;
    enum grade grade = grade_of(run);
    bool is_better = false;
    for (ir_ref at = 1; at < searcher->shader->count; at++) {
        candidate->grades[at] = coverage[at].executor
                                    ? grade + (grade == GRADE_TELLING && coverage[at].is_repeated)
                                    : GRADE_NONE;
        /* An index of zero hides its stride. */
        if (coverage[at].guard.cases & ~coverage[at].met & CASE_NO_ZERO)
            candidate->grades[at] = MIN(candidate->grades[at], GRADE_ENDED);
        is_better |= candidate->grades[at] > searcher->best[at];
        searcher->best[at] = MAX(searcher->best[at], candidate->grades[at]);
    }
    arena_release(arena, mark);
    return is_better;
}

static uint32_t count_graded(const struct searcher *searcher, enum grade least, enum grade most)
{
    uint32_t count = 0;
    for (ir_ref at = 1; at < searcher->shader->count; at++) {
        count += searcher->coverage[at].guard.cases && searcher->best[at] >= least &&
                 searcher->best[at] <= most;
    }
    return count;
}

static void explore(struct searcher *searcher)
{
    uint8_t *grades = NULL;
    for (uint32_t idle = 0, cut_off = 0; searcher->work < WORK_BUDGET + 8 * searcher->step_limit &&
                                         searcher->candidate_count < MOST_CANDIDATES;
         idle++) {
        bool is_complete = !count_graded(searcher, GRADE_NONE, GRADE_ENDED);
        if (idle > (is_complete ? PATIENCE / 16 : PATIENCE))
            return;
        struct candidate candidate = next_candidate(searcher);
        candidate.grades = grades =
            grades ?: NEW_ARRAY(searcher->pair->arena, uint8_t, searcher->shader->count);
        if (probe(searcher, &candidate)) {
            searcher->candidates[searcher->candidate_count++] = candidate;
            grades = NULL;
            idle = cut_off = 0;
            /* A shader whose beginning is this long may well go on for longer. */
            if (candidate.steps > 4 * FIRST_STEP_LIMIT && candidate.steps < searcher->step_limit)
                searcher->step_limit =
                    MAX(searcher->step_limit, MIN(12 * candidate.steps, LAST_STEP_LIMIT));
        }
        /* Some code may be beyond every run that is this short. */
        cut_off += candidate.steps == searcher->step_limit;
        if (cut_off >= 3 && count_graded(searcher, GRADE_CUT_OFF, GRADE_CUT_OFF)) {
            searcher->step_limit = MIN(4 * searcher->step_limit, LAST_STEP_LIMIT);
            cut_off = 0;
        }
    }
}

/* How many instructions the candidate executes as well as any, of those that are still `wanted`. */
static uint32_t gain_of(const struct searcher *searcher, const struct candidate *candidate,
                        const uint8_t *wanted)
{
    uint32_t gain = 0;
    for (ir_ref at = 1; at < searcher->shader->count; at++)
        gain += wanted[at] >= GRADE_ENDED && candidate->grades[at] == wanted[at];
    return gain;
}

/* A greedy set cover. */
static void choose_trials(const struct searcher *searcher, struct check_search *search)
{
    uint8_t *wanted = arena_copy(searcher->pair->arena, searcher->best, searcher->shader->count, 1);
    while (search->found_count < MOST_FOUND_TRIALS) {
        const struct candidate *chosen = NULL;
        uint32_t most = 0;
        for (uint32_t at = 0; at < searcher->candidate_count; at++) {
            uint32_t gain = gain_of(searcher, &searcher->candidates[at], wanted);
            if (gain > most) {
                most = gain;
                chosen = &searcher->candidates[at];
            }
        }
        if (!chosen)
            return;
        struct check_trial_spec *spec = &search->found[search->found_count++];
        *spec = spec_of(searcher, chosen);
        spec->is_known_to_end = true;
        for (ir_ref at = 1; at < searcher->shader->count; at++)
            wanted[at] = chosen->grades[at] == wanted[at] ? GRADE_NONE : wanted[at];
    }
}

static struct check_trial_spec enlarge(struct searcher *searcher, struct check_trial_spec spec,
                                       uint32_t set_bits)
{
    for (uint32_t at = 0; at < searcher->parameter_count; at++) {
        const struct parameter *parameter = &searcher->parameters[at];
        if (!parameter->steers && parameter->origin.kind == ORIGIN_BYTES &&
            !(parameter->uses &
              (USED_AS_BOOLEAN | USED_AS_SWITCH | USED_AS_SHIFT | USED_AS_DIVISOR)))
            spec.fixed[at].bits = choose(searcher, UINT32_MAX) | set_bits;
    }
    spec.singular = true;
    return spec;
}

void check_search_sizes(const struct check_program_pair *pair, unsigned subgroup_size,
                        struct check_search *search)
{
    size_t mark = pair->arena->used;
    struct searcher *searcher = NEW(pair->arena, struct searcher);
    searcher->pair = pair;
    searcher->subgroup_size = subgroup_size;
    searcher->paired = &pair->stages[pair->stage_count - 1];
    searcher->shader = searcher->paired->shaders[FORM_OPTIMISED];
    searcher->random = pair->analysis->salt;
    searcher->step_limit = FIRST_STEP_LIMIT + 2 * (uint64_t)searcher->shader->count;
    searcher->best = NEW_ARRAY(pair->arena, uint8_t, searcher->shader->count);
    searcher->behind = NEW_ARRAY(pair->arena, uint64_t, searcher->shader->count);
    searcher->partners = ir_match_markers(pair->arena, searcher->shader);
    searcher->coverage = interpreter_start_coverage(pair->arena, searcher->shader);
    bool has_wide_products = false;
    for (ir_ref at = 1; at < searcher->shader->count; at++) {
        unsigned op = searcher->shader->insts[at].op;
        searcher->coverage[at].guard.cases &= CASE_EXECUTED;
        if (op == IR_UMUL_2X32_64 || op == IR_IMUL_2X32_64) {
            searcher->coverage[at].guard.cases |= CASE_NO_ZERO;
            has_wide_products = true;
        }
    }
    find_parameters(searcher);
    explore(searcher);
    choose_trials(searcher, search);
    if (search->found_count)
        search->large[search->large_count++] = enlarge(searcher, search->found[0], 0);
    for (uint32_t at = 0; has_wide_products && at < search->found_count; at++)
        search->large[search->large_count++] = enlarge(searcher, search->found[at], IR_SIGN_BIT);
    search->is_mostly_cut_off = count_graded(searcher, GRADE_CUT_OFF, GRADE_CUT_OFF) >
                                count_graded(searcher, GRADE_ENDED, GRADE_REPEATED);
    arena_release(pair->arena, mark);
}
