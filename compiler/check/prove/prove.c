/* Puts a claim to Z3 in several ways, cheapest first, with an effort that grows from round to
 * round. Every way may only weaken what the solver knows, so that any "unsatisfiable" is a proof.
 * Effort is counted in Z3's own steps: a rule is proved the same way on a busy machine. */
#include "check/prove/prove.h"

#include "check/prove/constants.h"
#include "check/prove/hazard_search.h"
#include "rules/folding.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

enum {
    FIRST_EFFORT = 1500000, /* About a fifth of a second. */
    FIRST_CASES = 64,
    MAX_CASES = 4096,
    MAX_REFINEMENTS = 40, /* False counter-examples before giving up. */
    MAX_MEGABYTES = 2048,
    MAX_STALE_TERMS = 20000,
};

enum engine { ENGINE_BITS, ENGINE_FLOATS, ENGINE_LINEAR, ENGINE_POLYNOMIAL, ENGINE_COUNT };

struct prover {
    struct arena *arena;
    struct proof_options options;
    Z3_context z3;
    Z3_tactic engines[ENGINE_COUNT];
    Z3_params algebra;

    const struct rule *rule;
    prove_hazard_test *refutes; /* Judges the solver's values for the claim at hand. */
    struct proof proof;
    int64_t deadline;
    unsigned effort;
    Z3_model model; /* Of the last satisfiable question. */
};

/* How one way of asking ended. */
enum progress { PROVED, REFUTED, STUCK, NEEDS_EFFORT };

static int64_t milliseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void stop_on_error(Z3_context z3, Z3_error_code code)
{
    fprintf(stderr, "genc: Z3 failed: %s\n", Z3_get_error_msg(z3, code));
    exit(2);
}

static Z3_tactic chain(Z3_context z3, const char *const *names)
{
    Z3_tactic first = Z3_mk_tactic(z3, *names);
    Z3_tactic_inc_ref(z3, first);
    if (!names[1])
        return first;
    Z3_tactic rest = chain(z3, names + 1), both = Z3_tactic_and_then(z3, first, rest);
    Z3_tactic_inc_ref(z3, both);
    Z3_tactic_dec_ref(z3, first);
    Z3_tactic_dec_ref(z3, rest);
    return both;
}

static void open_context(struct prover *prover)
{
    static const char *const recipes[ENGINE_COUNT][9] = {
        [ENGINE_BITS] = {"simplify", "bit-blast", "sat"},
        [ENGINE_FLOATS] = {"simplify", "fpa2bv", "simplify", "propagate-values", "bit-blast",
                           "sat"},
        [ENGINE_LINEAR] = {"simplify", "smt"},
        [ENGINE_POLYNOMIAL] = {"simplify", "bit-blast", "qfnra-nlsat"},
    };
    Z3_config config = Z3_mk_config();
    Z3_context z3 = Z3_mk_context(config);
    Z3_del_config(config);
    Z3_set_error_handler(z3, stop_on_error);
    *prover = (struct prover){prover->arena, prover->options, z3, .algebra = Z3_mk_params(z3)};
    Z3_params_inc_ref(z3, prover->algebra);
    Z3_params_set_bool(z3, prover->algebra, Z3_mk_string_symbol(z3, "som"), true);
    for (unsigned engine = 0; engine < ENGINE_COUNT; engine++)
        prover->engines[engine] = chain(z3, recipes[engine]);
}

struct prover *prover_create(struct arena *arena, struct proof_options options)
{
    Z3_global_param_set("memory_max_size", arena_format(arena, "%d", MAX_MEGABYTES));
    struct prover *prover = NEW(arena, struct prover);
    *prover = (struct prover){.arena = arena, .options = options};
    open_context(prover);
    return prover;
}

void prover_destroy(struct prover *prover)
{
    if (prover->model)
        Z3_model_dec_ref(prover->z3, prover->model);
    for (unsigned engine = 0; engine < ENGINE_COUNT; engine++)
        Z3_tactic_dec_ref(prover->z3, prover->engines[engine]);
    Z3_params_dec_ref(prover->z3, prover->algebra);
    Z3_del_context(prover->z3);
}

/* A context keeps every term, and each question takes time in proportion to them all. */
static void drop_stale_terms(struct prover *prover)
{
    Z3_context z3 = prover->z3;
    Z3_ast marker = Z3_mk_fresh_const(z3, "marker", Z3_mk_bool_sort(z3));
    if (Z3_get_ast_id(z3, marker) < MAX_STALE_TERMS)
        return;
    prover_destroy(prover);
    open_context(prover);
}

static void ignore_error(Z3_context z3, Z3_error_code code)
{
    (void)z3;
    (void)code;
}

static Z3_lbool ask(struct prover *prover, enum engine engine, Z3_ast question)
{
    Z3_context z3 = prover->z3;
    question = Z3_simplify(z3, question);
    if (Z3_get_bool_value(z3, question) == Z3_L_FALSE)
        return Z3_L_FALSE;
    int64_t left = prover->deadline - milliseconds_now();
    if (left <= 0)
        return Z3_L_UNDEF;
    Z3_solver solver = Z3_mk_solver_from_tactic(z3, prover->engines[engine]);
    Z3_solver_inc_ref(z3, solver);
    Z3_params limits = Z3_mk_params(z3);
    Z3_params_inc_ref(z3, limits);
    Z3_params_set_uint(z3, limits, Z3_mk_string_symbol(z3, "timeout"), left);
    Z3_params_set_uint(z3, limits, Z3_mk_string_symbol(z3, "rlimit"), prover->effort);
    Z3_params_set_bool(z3, limits, Z3_mk_string_symbol(z3, "ctrl_c"), false);
    Z3_solver_set_params(z3, solver, limits);
    Z3_solver_assert(z3, solver, question);
    /* Running out of a limit may be reported as an error, with the answer "unknown". */
    Z3_set_error_handler(z3, ignore_error);
    Z3_lbool answer = Z3_solver_check(z3, solver);
    Z3_set_error_handler(z3, stop_on_error);
    if (answer == Z3_L_TRUE) {
        if (prover->model)
            Z3_model_dec_ref(z3, prover->model);
        prover->model = Z3_solver_get_model(z3, solver);
        Z3_model_inc_ref(z3, prover->model);
    }
    Z3_params_dec_ref(z3, limits);
    Z3_solver_dec_ref(z3, solver);
    return answer;
}

static Z3_ast in_model(const struct prover *prover, Z3_ast term)
{
    Z3_model_eval(prover->z3, prover->model, term, true, &term);
    return term;
}

static bool holds_in_model(const struct prover *prover, Z3_ast term)
{
    return Z3_get_bool_value(prover->z3, in_model(prover, term)) == Z3_L_TRUE;
}

static uint64_t word_in_model(const struct prover *prover, Z3_ast word)
{
    uint64_t bits = 0;
    if (word)
        Z3_get_numeral_uint64(prover->z3, in_model(prover, word), &bits);
    return bits;
}

/* Z3 ends the digits with a `?` where it has cut them off. */
static const char *real_in_model(const struct prover *prover, Z3_ast real)
{
    const char *digits = Z3_get_numeral_decimal_string(prover->z3, in_model(prover, real), 50);
    size_t length = strcspn(digits, "?");
    return arena_format(prover->arena, "%.*s%s", (int)length, digits, digits[length] ? "..." : "");
}

/* Whether `ir_evaluate_sized` agrees that the rule fails for the model's values. */
static bool confirm(struct prover *prover, const struct prove_claim *claim)
{
    const struct rule *rule = prover->rule;
    struct prove_example *example = &prover->proof.example;
    for (unsigned at = 0; at < rule->variable_count; at++) {
        const struct prove_value *variable = &claim->variables[at];
        const char *real =
            variable->real_is_determined ? real_in_model(prover, variable->real) : NULL;
        prover->proof.reals[at] = real;
        example->variables[at] =
            real ? ir_float_bits(rule_variable_size(rule, at), strtod(real, NULL))
                 : word_in_model(prover, variable->word);
    }
    for (unsigned at = 0; at < rule->node_count; at++) {
        example->unknown[at] =
            rule->nodes[at].kind == RULE_KNOWN && !word_in_model(prover, claim->values[at].word);
    }
    return prover->proof.confirmed = prover->refutes(rule, example);
}

/* Tells the solver what the opcodes really give for the sources that its model chose. */
static void refine_model(const struct prover *prover, struct prove_formula *formula)
{
    for (uint32_t at = 0; at < formula->applications.count; at++) {
        const struct prove_application *use = &formula->applications.items[at];
        uint64_t bits[3] = {0};
        Z3_ast here = ALWAYS;
        for (unsigned which = 0; which < ir_ops[use->op].source_count; which++) {
            bits[which] = word_in_model(prover, use->sources[which]);
            here = ALL(here, EQUAL(use->sources[which], LIKE(use->sources[which], bits[which])));
        }
        Z3_ast result = LIKE(use->result, ir_evaluate_sized(use->op, SIZE_OF(use->sources[0]), 0,
                                                            bits[0], bits[1], bits[2]));
        add_implication(formula, here,
                        ir_ops[use->op].result == IR_FLOAT
                            ? prove_same_float(formula, use->result, result)
                            : EQUAL(use->result, result));
    }
}

static Z3_ast question_of(const struct prover *prover, struct prove_claim *claim,
                          bool with_definitions)
{
    return prove_claim_question(claim, with_definitions,
                                prover->effort > FIRST_EFFORT ? MAX_CASES : FIRST_CASES);
}

static bool algebra_settles(const struct prover *prover)
{
    struct prove_claim *claim =
        prove_state_claim(prover->arena, prover->z3, prover->rule, CLAIM_PRODUCTS);
    Z3_ast simple =
        Z3_simplify_ex(prover->z3, prove_claim_question(claim, false, 1), prover->algebra);
    return Z3_get_bool_value(prover->z3, simple) == Z3_L_FALSE;
}

static bool factors_settle(struct prover *prover)
{
    struct prove_claim *claim =
        prove_state_claim(prover->arena, prover->z3, prover->rule, CLAIM_FACTORS);
    return claim->formula.products.count > 1 &&
           ask(prover, ENGINE_BITS, prove_claim_question(claim, false, 1)) == Z3_L_FALSE;
}

static void check_splits(struct prover *prover, struct prove_claim *claim)
{
    struct prove_formula *formula = &claim->formula;
    for (unsigned at = 0; at < prover->rule->variable_count; at++) {
        if (claim->splits[at] != SPLIT_POWERS)
            continue;
        Z3_ast other =
            ALL(claim->premise, NOT(prove_is_power_of_two(formula, claim->variables[at].word)));
        if (ask(prover, ENGINE_BITS, other) != Z3_L_FALSE)
            claim->splits[at] = SPLIT_NONE;
    }
}

static enum progress try_bits(struct prover *prover, struct prove_claim *claim)
{
    Z3_lbool answer = ask(prover, ENGINE_BITS, question_of(prover, claim, false));
    for (unsigned refinements = 0; answer == Z3_L_TRUE; refinements++) {
        if (confirm(prover, claim))
            return REFUTED;
        if (refinements == MAX_REFINEMENTS || !claim->formula.applications.count)
            return STUCK;
        refine_model(prover, &claim->formula);
        answer = ask(prover, ENGINE_FLOATS, question_of(prover, claim, true));
    }
    return answer == Z3_L_FALSE ? PROVED : NEEDS_EFFORT;
}

static enum progress try_reals(struct prover *prover, struct prove_claim *claim)
{
    struct prove_formula *formula = &claim->formula;
    Z3_lbool answer = ask(prover, ENGINE_POLYNOMIAL, question_of(prover, claim, false));
    if (answer == Z3_L_TRUE && formula->definitions != ALWAYS)
        answer = Z3_L_UNDEF;
    if (!answer)
        answer = ask(prover, ENGINE_LINEAR, question_of(prover, claim, true));
    if (!answer && formula->definitions != ALWAYS)
        answer = ask(prover, ENGINE_POLYNOMIAL, question_of(prover, claim, true));
    if (answer != Z3_L_TRUE)
        return answer == Z3_L_FALSE ? PROVED : NEEDS_EFFORT;
    if (confirm(prover, claim))
        return REFUTED;
    if (formula->approximate || !holds_in_model(prover, question_of(prover, claim, true)))
        return STUCK;
    const struct rule *rule = prover->rule;
    const struct prove_value *sides[2] = {&claim->values[rule->pattern],
                                          &claim->values[rule->replacement]};
    const char *texts[2];
    for (unsigned side = 0; side < 2; side++) {
        texts[side] = prove_result_type(rule) == IR_FLOAT
                          ? real_in_model(prover, sides[side]->real)
                          : arena_format(prover->arena, "0x%" PRIx64,
                                         word_in_model(prover, sides[side]->word));
    }
    bool defined = holds_in_model(prover, sides[1]->defined);
    prover->proof.real_pattern = texts[0];
    prover->proof.real_replacement = defined ? texts[1] : NULL;
    return REFUTED;
}

static bool has_floats(const struct rule *rule)
{
    for (unsigned at = 0; at < rule->node_count; at++) {
        if (rule->nodes[at].type == IR_FLOAT)
            return true;
    }
    return false;
}

/* What holds to the bit needs no proof over the reals, where some of it has no meaning. */
static bool holds_exactly(struct prover *prover, struct prove_claim **proved)
{
    const struct rule *rule = prover->rule;
    struct rule exact = *rule;
    exact.inexact = false;
    if (prove_find_counter_example(&exact, &(struct prove_example){0}, &(bool){false}))
        return false;
    struct proof over_reals = prover->proof;
    prover->rule = &exact;
    prover->refutes = prove_example_refutes;
    *proved = prove_state_claim(prover->arena, prover->z3, &exact, CLAIM_BITS);
    check_splits(prover, *proved);
    bool holds = try_bits(prover, *proved) == PROVED;
    prover->rule = rule;
    prover->proof = over_reals;
    return holds;
}

static bool has_time(const struct prover *prover)
{
    return milliseconds_now() < prover->deadline;
}

static void raise_effort(struct prover *prover)
{
    prover->effort = MIN(prover->effort, UINT32_MAX / 8) * 8;
}

/* Leaves in `*proved` the claim that a proof is of. */
static enum proof_verdict decide(struct prover *prover, struct prove_claim **proved)
{
    const struct rule *rule = prover->rule;
    bool reals = rule->inexact && has_floats(rule);
    struct prove_claim *claim = *proved =
        prove_state_claim(prover->arena, prover->z3, rule, reals ? CLAIM_REALS : CLAIM_BITS);
    if (!reals && (algebra_settles(prover) || factors_settle(prover)))
        return PROOF_EXACT;
    check_splits(prover, claim);
    for (; has_time(prover); raise_effort(prover)) {
        enum progress progress = reals ? try_reals(prover, claim) : try_bits(prover, claim);
        if (progress == PROVED)
            return reals ? PROOF_OVER_REALS : PROOF_EXACT;
        if (progress == NEEDS_EFFORT)
            continue;
        if (reals && !prover->proof.confirmed && holds_exactly(prover, proved))
            return PROOF_EXACT;
        return progress == REFUTED ? PROOF_REFUTED : PROOF_UNDECIDED;
    }
    return PROOF_TIMED_OUT;
}

/* Whether, for all finite constants that meet the condition, what the rule computes from them is
 * safe to fold. */
static enum progress try_constants(struct prover *prover)
{
    const struct rule *rule = prover->rule;
    struct proof *proof = &prover->proof;
    unsigned at = 0;
    while (at < rule->node_count && !prove_computes_constant(rule, at))
        at++;
    if (at == rule->node_count)
        return PROVED;
    prover->refutes = prove_example_loses_constant;
    if (!prover->options.solver_only &&
        prove_find_hazard(rule, prover->refutes, NULL, &proof->example, &(bool){false})) {
        proof->confirmed = true;
        return REFUTED;
    }
    struct prove_claim *claim = prove_state_constants_claim(prover->arena, prover->z3, rule);
    enum progress progress = NEEDS_EFFORT;
    for (; progress == NEEDS_EFFORT && has_time(prover); raise_effort(prover))
        progress = try_bits(prover, claim);
    return progress;
}

/* A condition may be too narrow for any of the usual values. The solver then supplies some. */
static enum progress try_classes(struct prover *prover)
{
    const struct rule *rule = prover->rule;
    struct proof *proof = &prover->proof;
    bool applies;
    proof->confirmed =
        prove_find_hazard(rule, prove_example_changes_class, NULL, &proof->example, &applies);
    if (proof->confirmed || applies)
        return proof->confirmed ? REFUTED : PROVED;
    struct prove_claim *claim = prove_state_constants_claim(prover->arena, prover->z3, rule);
    claim->failure = Z3_mk_true(prover->z3);
    Z3_lbool answer = Z3_L_UNDEF;
    for (; !answer && has_time(prover); raise_effort(prover))
        answer = ask(prover, ENGINE_FLOATS, prove_claim_question(claim, true, 1));
    if (answer != Z3_L_TRUE)
        return answer == Z3_L_FALSE ? PROVED : NEEDS_EFFORT;
    uint64_t seed[RULE_MAX_VARIABLES];
    for (unsigned at = 0; at < rule->variable_count; at++)
        seed[at] = word_in_model(prover, claim->variables[at].word);
    proof->confirmed =
        prove_find_hazard(rule, prove_example_changes_class, seed, &proof->example, &applies);
    return proof->confirmed ? REFUTED : PROVED;
}

/* Holds an inexact rule, which the solver has not refuted, to what it may do in floats. */
static enum proof_verdict decide_hazards(struct prover *prover, enum proof_verdict verdict,
                                         struct prove_claim **proved)
{
    prover->effort = FIRST_EFFORT;
    enum progress progress = verdict == PROOF_EXACT ? PROVED : try_constants(prover);
    /* If the rule holds to the bit, the pattern loses the same constant at run time. */
    if (progress == REFUTED && holds_exactly(prover, proved)) {
        verdict = PROOF_EXACT;
        progress = PROVED;
    }
    if (progress != REFUTED) {
        enum progress classes = try_classes(prover);
        progress = classes != PROVED ? classes : progress;
    }
    switch (progress) {
    case PROVED: return verdict;
    case REFUTED: return PROOF_REFUTED;
    case STUCK: return PROOF_UNDECIDED;
    default: return PROOF_TIMED_OUT;
    }
}

/* Over the reals a float has no size, so two instances may state the very same claim. */
static bool reads_alike_over_reals(const struct rule *a, const struct rule *b)
{
    if (a->node_count != b->node_count)
        return false;
    for (unsigned at = 0; at < a->node_count; at++) {
        const struct rule_node *ours = &a->nodes[at], *theirs = &b->nodes[at];
        bool same_value =
            ours->kind == RULE_LITERAL && ours->type == IR_FLOAT
                ? fold_value(ours->size, ours->value) == fold_value(theirs->size, theirs->value)
                : ours->value == theirs->value;
        if (!same_value || ours->kind != theirs->kind || ours->op != theirs->op ||
            (ours->size != theirs->size && ours->type != IR_FLOAT))
            return false;
        for (unsigned which = 0; ours->kind == RULE_OPERATION && which < rule_source_count(ours);
             which++) {
            enum ir_type type = ir_source_type(ours->op, which);
            if (ours->src[which] != theirs->src[which] ||
                (type != IR_FLOAT && type != IR_ANY &&
                 a->nodes[ours->src[which]].size != b->nodes[ours->src[which]].size))
                return false;
        }
    }
    return true;
}

/* `over_reals` is NULL, or another instance that has been proved so. With `may_be_vacuous`, it is
 * worth finding out whether this one ever applies. */
static struct proof prove_instance(struct prover *prover, const struct rule *rule,
                                   const struct rule *over_reals, bool may_be_vacuous)
{
    bool applies = false;
    drop_stale_terms(prover);
    prover->rule = rule;
    prover->refutes = prove_example_refutes;
    prover->proof = (struct proof){.verdict = PROOF_REFUTED, .instance = rule, .confirmed = true};
    if (!prover->options.solver_only &&
        prove_find_counter_example(rule, &prover->proof.example, &applies))
        return prover->proof;
    prover->proof.confirmed = false;
    prover->deadline = milliseconds_now() + prover->options.milliseconds;
    prover->effort = FIRST_EFFORT;
    struct prove_claim *claim = NULL;
    enum proof_verdict verdict =
        over_reals && !may_be_vacuous && reads_alike_over_reals(rule, over_reals)
            ? PROOF_OVER_REALS
            : decide(prover, &claim);
    if (verdict != PROOF_REFUTED && rule->inexact && has_floats(rule))
        verdict = decide_hazards(prover, verdict, &claim);
    prover->proof.verdict = verdict;
    if (verdict <= PROOF_OVER_REALS && !applies && may_be_vacuous) {
        struct prove_formula *formula = &claim->formula;
        prover->proof.vacuous = ask(prover, verdict == PROOF_EXACT ? ENGINE_BITS : ENGINE_LINEAR,
                                    ALL(claim->premise, formula->facts)) == Z3_L_FALSE;
    }
    return prover->proof;
}

struct proof prove_rule(struct prover *prover, const struct rule *rule)
{
    struct proof worst = {.verdict = PROOF_EXACT, .instance = rule};
    const struct rule *over_reals = NULL;
    bool vacuous = true;
    for (const struct rule *instance = rule; instance; instance = instance->next_instance) {
        struct proof proof = prove_instance(prover, instance, over_reals, vacuous);
        if (proof.verdict == PROOF_REFUTED)
            return proof;
        if (proof.verdict == PROOF_OVER_REALS && !over_reals)
            over_reals = instance;
        if (proof.verdict > worst.verdict)
            worst = proof;
        vacuous &= proof.vacuous;
    }
    worst.vacuous = vacuous;
    return worst;
}
