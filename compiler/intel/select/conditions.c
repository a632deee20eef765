/* Booleans and the flag registers. A boolean that is only ever a condition never has a register:
 * it is computed into a flag where it is needed, and again if the flag was taken meanwhile. */
#include "intel/select/patterns.h"
#include "intel/select/selector.h"

/* `a condition b`, ready to emit. */
struct test {
    struct source a, b;
    uint8_t condition;
};

static unsigned mirrored(unsigned condition)
{
    static const uint8_t mirrors[] = {0, GEN_EQ, GEN_NE, GEN_LT, GEN_LE, GEN_GT, GEN_GE};
    return mirrors[condition];
}

static unsigned opposite(unsigned condition)
{
    static const uint8_t opposites[] = {0, GEN_NE, GEN_EQ, GEN_LE, GEN_LT, GEN_GE, GEN_GT};
    return opposites[condition];
}

static ir_ref strip_inversions(const struct selector *selector, ir_ref value, bool *inverted)
{
    for (; inst_of(selector, value)->op == IR_INOT; value = inst_of(selector, value)->src[0])
        *inverted = !*inverted;
    return value;
}

static struct test comparison(struct selector *selector, const struct ir_inst *inst)
{
    const struct recipe *recipe = &select_recipes[inst->op];
    struct source sources[2];
    for (unsigned which = 0; which < 2; which++)
        sources[which] = recipe->reading == FLOATS
                             ? read_float(selector, inst->src[which])
                             : read_plain(selector, inst->src[which],
                                          recipe->reading == UNSIGNED ? GEN_UD : GEN_D);
    unsigned condition = recipe->function;
    if (is_immediate(sources[0]))
        return (struct test){in_register(selector, sources[1]), sources[0], mirrored(condition)};
    return (struct test){sources[0], sources[1], condition};
}

/* A test that passes where `value` is true or, if `inverted`, where it is false. */
static struct test make_test(struct selector *selector, ir_ref value, bool inverted)
{
    value = strip_inversions(selector, value, &inverted);
    const struct ir_inst *inst = inst_of(selector, value);
    bool in_a_register = is_cached(selector, &selector->sources[value]);
    struct test test;
    if (ir_op_compares(inst->op) && !in_a_register && (!inverted || can_invert(inst->op)))
        test = comparison(selector, inst);
    else if (inst->op == IR_SYSTEM && inst->index == IR_FRONT_FACING)
        test = (struct test){element(selector->machine->thread_header, 0, GEN_W),
                             immediate(GEN_W, 0), GEN_GE};
    else
        test = (struct test){in_register(selector, read_plain(selector, value, GEN_D)),
                             immediate(GEN_D, 0), GEN_NE};
    if (inverted)
        test.condition = opposite(test.condition);
    return test;
}

static bool is_against_zero(const struct test *test)
{
    uint32_t bits = test->b.operand.immediate;
    return is_immediate(test->b) && (test->b.operand.type == GEN_F ? bits << 1 : bits) == 0;
}

static void run_test(struct selector *selector, struct gen_inst native, struct source dst,
                     const struct test *test)
{
    native.op = GEN_CMP;
    native.condition = test->condition;
    emit(selector, native, typed(dst, test->a.operand.type), test->a, test->b, no_source());
    selector->flags.states[native.flag].written = position(selector);
}

static bool is_spent(const struct selector *selector, const struct flag_state *state)
{
    return !state->holds || !selector->conditions_left[state->holds];
}

/* The flag that is least missed among those last touched before `limit`; or FLAG_COUNT. */
static unsigned choose_flag(const struct selector *selector, uint32_t limit)
{
    unsigned best = FLAG_COUNT;
    uint64_t best_cost = UINT64_MAX;
    for (unsigned flag = 0; flag < FLAG_COUNT; flag++) {
        const struct flag_state *state = &selector->flags.states[flag];
        uint64_t cost = (uint64_t)!is_spent(selector, state) << 32 | state->touched;
        if (selector->usable_flags >> flag & 1 && state->touched < limit && cost < best_cost) {
            best = flag;
            best_cost = cost;
        }
    }
    return best;
}

unsigned take_flag(struct selector *selector)
{
    unsigned flag = choose_flag(selector, UINT32_MAX);
    selector->flags.states[flag] =
        (struct flag_state){.written = position(selector), .touched = position(selector)};
    return flag;
}

static bool tests_equality(const struct test *test)
{
    return test->condition == GEN_EQ || test->condition == GEN_NE;
}

/* Whether the instruction's condition would see just what a comparison of its result sees. */
static bool can_take_condition(const struct gen_inst *native, const struct test *test)
{
    if (native->condition || native->predicate || native->saturate)
        return false;
    unsigned traits = gen_opcodes[native->op].traits;
    if (test->a.operand.type == GEN_F)
        return native->dst.type == GEN_F && traits & GEN_TESTS_FLOAT;
    return gen_type_is_dword(native->dst.type) && tests_equality(test) &&
           traits & GEN_TESTS_INTEGER;
}

/* Has the instruction that made the tested value set a flag; gives FLAG_COUNT if it cannot. */
static unsigned fold_into_producer(struct selector *selector, const struct test *test)
{
    const struct mir_value *value = value_of(selector, test->a.value);
    if (!is_against_zero(test) || !value->per_channel || value->def < selector->block_start ||
        (test->a.operand.absolute && !tests_equality(test)))
        return FLAG_COUNT;
    struct mir_inst *producer = &selector->machine->insts.items[value->def];
    unsigned halves = selector->width / selector->lanes, flag = choose_flag(selector, value->def);
    if (flag == FLAG_COUNT || producer->native.size != selector->lanes || value->modified ||
        !can_take_condition(&producer->native, test))
        return FLAG_COUNT;
    for (unsigned half = 0; half < halves; half++) {
        producer[half].native.flag = flag;
        producer[half].native.condition =
            test->a.operand.negate ? mirrored(test->condition) : test->condition;
    }
    selector->flags.states[flag] =
        (struct flag_state){.written = position(selector), .touched = position(selector) - 1};
    return flag;
}

static unsigned find_flag(const struct selector *selector, ir_ref value)
{
    unsigned flag = 0;
    while (flag < FLAG_COUNT && selector->flags.states[flag].holds != value)
        flag++;
    return flag;
}

static struct predicate hold(struct selector *selector, unsigned flag, ir_ref value, bool inverted)
{
    selector->flags.states[flag].holds = value;
    selector->flags.states[flag].inverted = inverted;
    return (struct predicate){flag, inverted};
}

/* For `x and y`, y is tested only where x set the flag; for `x or y`, only where it did not. */
static struct predicate chain(struct selector *selector, ir_ref value)
{
    const struct ir_inst *inst = inst_of(selector, value);
    ir_ref first = inst->src[0], second = inst->src[1];
    if (!ir_op_compares(inst_of(selector, second)->op) || selector->plan->facts.uses[second] > 1) {
        first = inst->src[1];
        second = inst->src[0];
    }
    /* Operands come first, since making one may take a flag. */
    struct test test = make_test(selector, second, false);
    struct predicate so_far = use_condition(selector, first);
    if (so_far.inverted && can_invert(inst_of(selector, second)->op)) {
        test.condition = opposite(test.condition);
    } else if (so_far.inverted) {
        struct test again = make_test(selector, first, false);
        so_far = (struct predicate){take_flag(selector), false};
        run_test(selector, (struct gen_inst){.flag = so_far.flag}, null_source(GEN_D), &again);
    }
    struct predicate where = {so_far.flag, so_far.inverted == (inst->op == IR_IAND)};
    run_test(selector, predicated(GEN_CMP, where), null_source(GEN_D), &test);
    return hold(selector, so_far.flag, value, so_far.inverted);
}

static struct predicate compute_flag(struct selector *selector, ir_ref value)
{
    if (selector->facts[value].chained && !is_cached(selector, &selector->sources[value]))
        return chain(selector, value);
    struct test test = make_test(selector, value, false);
    unsigned flag = fold_into_producer(selector, &test);
    if (flag == FLAG_COUNT) {
        flag = take_flag(selector);
        run_test(selector, (struct gen_inst){.flag = flag}, null_source(GEN_D), &test);
    }
    return hold(selector, flag, value, false);
}

static void count_use(struct selector *selector, ir_ref value)
{
    uint16_t *left = &selector->conditions_left[value];
    *left -= *left > 0;
    if (!*left && inst_of(selector, value)->op == IR_INOT)
        count_use(selector, inst_of(selector, value)->src[0]);
}

struct predicate use_condition(struct selector *selector, ir_ref value)
{
    bool inverted = false;
    ir_ref base = strip_inversions(selector, value, &inverted);
    unsigned flag = find_flag(selector, base);
    struct predicate predicate =
        flag < FLAG_COUNT ? (struct predicate){flag, selector->flags.states[flag].inverted}
                          : compute_flag(selector, base);
    count_use(selector, value);
    predicate.inverted ^= inverted;
    return predicate;
}

void or_into_flag(struct selector *selector, ir_ref value, unsigned flag, bool keep)
{
    const struct ir_inst *inst = inst_of(selector, value);
    const struct fact *fact = &selector->facts[value];
    if (fact->chained && fact->deferred && (inst->op == IR_IOR || !keep)) {
        or_into_flag(selector, inst->src[0], flag, keep);
        if (inst->op == IR_IOR) {
            or_into_flag(selector, inst->src[1], flag, true);
            return;
        }
        struct test test = make_test(selector, inst->src[1], false);
        run_test(selector, predicated(GEN_CMP, (struct predicate){flag, false}), null_source(GEN_D),
                 &test);
        return;
    }
    struct test test = make_test(selector, value, false);
    struct gen_inst native = {.flag = flag};
    run_test(selector, keep ? predicated(GEN_CMP, (struct predicate){flag, true}) : native,
             null_source(GEN_D), &test);
    count_use(selector, value);
}

void select_boolean(struct selector *selector, ir_ref value)
{
    const struct ir_inst *inst = inst_of(selector, value);
    bool compares = ir_op_compares(inst->op);
    struct test first =
        compares ? comparison(selector, inst) : make_test(selector, inst->src[0], false);
    struct test second = compares ? first : make_test(selector, inst->src[1], false);
    /* A test of words would write only words. */
    if (first.a.operand.type == GEN_W || second.a.operand.type == GEN_W) {
        struct source a = read_plain(selector, inst->src[0], GEN_D);
        struct source b = read_plain(selector, inst->src[1], GEN_D);
        emit_op(selector, inst->op == IR_IAND ? GEN_AND : GEN_OR, define(selector, value, GEN_D), a,
                b);
        return;
    }
    struct source result =
        remember(selector, &selector->sources[value], new_vector(selector, GEN_D));
    unsigned flag = take_flag(selector);
    run_test(selector, (struct gen_inst){.flag = flag}, result, &first);
    if (!compares)
        run_test(selector, predicated(GEN_CMP, (struct predicate){flag, inst->op == IR_IOR}),
                 result, &second);
    hold(selector, flag, value, false);
}

/* `csel` compares a float with zero and selects in one instruction, with no flag. */
static bool select_by_sign(struct selector *selector, ir_ref value, ir_ref condition,
                           struct source arms[2])
{
    bool inverted = false;
    ir_ref base = strip_inversions(selector, condition, &inverted);
    const struct ir_inst *inst = inst_of(selector, base);
    if (!ir_op_compares_floats(inst->op) || find_flag(selector, base) < FLAG_COUNT)
        return false;
    struct test test = comparison(selector, inst);
    if (!is_against_zero(&test))
        return false;
    struct gen_inst native = {
        .op = GEN_CSEL, .condition = test.condition, .saturate = selector->facts[value].saturated};
    struct source passed = in_register(selector, arms[inverted]);
    struct source failed = in_register(selector, arms[!inverted]);
    emit(selector, native, define(selector, value, GEN_F), passed, failed, test.a);
    count_use(selector, condition);
    return true;
}

static void select_overlay(struct selector *selector, ir_ref value, unsigned arm)
{
    const struct ir_inst *inst = inst_of(selector, value);
    struct operation operation = prepare_operation(selector, inst->src[arm]);
    struct source under = read_plain(selector, inst->src[3 - arm], GEN_UD);
    struct predicate predicate = use_condition(selector, inst->src[0]);
    struct source result = copy_vector(selector, under);
    /* Reading the copy instead lets the original die there. */
    for (unsigned which = 0; which < 3 && is_whole(selector, under); which++) {
        if (operation.sources[which].value == under.value)
            operation.sources[which].value = result.value;
    }
    operation.native.predicate = GEN_PREDICATE_NORMAL;
    operation.native.flag = predicate.flag;
    operation.native.invert_predicate = predicate.inverted ^ (arm == 2);
    emit_operation(selector, &operation, remember(selector, &selector->sources[value], result));
}

static void choose(struct selector *selector, ir_ref value)
{
    const struct ir_inst *inst = inst_of(selector, value);
    const struct fact *fact = &selector->facts[value];
    if (fact->overlaid) {
        select_overlay(selector, value, fact->overlaid);
        return;
    }
    ir_ref condition = inst->src[0];
    bool floats = inst->op == IR_B2F || (inst->op == IR_BCSEL && selects_floats(fact));
    enum gen_type type = floats ? GEN_F : GEN_UD;
    struct source arms[2] = {immediate(type, floats ? IR_FLOAT_ONE : 1), immediate(type, 0)};
    for (unsigned arm = 0; arm < 2 && inst->op == IR_BCSEL; arm++)
        arms[arm] = floats ? read_float(selector, inst->src[1 + arm])
                           : read_plain(selector, inst->src[1 + arm], GEN_UD);

    /* With the boolean in a register, a choice against zero is a mask. */
    bool inverted = false;
    ir_ref base = strip_inversions(selector, condition, &inverted);
    unsigned zero = is_immediate(arms[1]) && !arms[1].operand.immediate;
    struct gen_operand kept = arms[!zero].operand;
    if (is_cached(selector, &selector->sources[base]) && !fact->saturated && !kept.negate &&
        !kept.absolute && is_immediate(arms[zero]) && !arms[zero].operand.immediate) {
        struct source mask = read_plain(selector, base, GEN_D);
        mask.operand.negate = inverted == zero;
        emit_op(selector, GEN_AND, define(selector, value, GEN_D), mask, typed(arms[!zero], GEN_D));
        count_use(selector, condition);
        return;
    }
    if (floats && select_by_sign(selector, value, condition, arms))
        return;

    bool swapped = is_immediate(arms[0]) && !is_immediate(arms[1]);
    struct source first = in_register(selector, arms[swapped]);
    struct gen_inst native = predicated(GEN_SEL, use_condition(selector, condition));
    native.invert_predicate ^= swapped;
    native.saturate = fact->saturated;
    emit(selector, native, define(selector, value, type), first, arms[!swapped], no_source());
}

static bool is_available(const struct selector *selector, ir_ref value)
{
    const struct ir_inst *inst = inst_of(selector, value);
    if (inst->op == IR_FNEG || inst->op == IR_FABS)
        return is_available(selector, inst->src[0]);
    return ir_op_is(inst->op, IR_FLOATING) || is_cached(selector, &selector->sources[value]);
}

/* Later selections on the same condition are made at once, if by then the flag would be lost. */
void select_choice(struct selector *selector, ir_ref value)
{
    if (is_cached(selector, &selector->sources[value]))
        return;
    choose(selector, value);
    bool lost = false;
    for (ir_ref at = value; selector->facts[at].next_user;) {
        lost |= selector->facts[at].loses_flag;
        at = selector->facts[at].next_user;
        const struct ir_inst *inst = inst_of(selector, at);
        if (!lost || !is_available(selector, inst->src[1]) || !is_available(selector, inst->src[2]))
            return;
        if (!is_cached(selector, &selector->sources[at]))
            choose(selector, at);
    }
}
