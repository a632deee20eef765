/* Booleans and the flag registers. A boolean that is only ever a condition never has a register:
 * it is computed into a flag where it is needed, and again if the flag was taken meanwhile.
 * For a scalar selection it is computed `once`, into the flag's first bit. */
#include "intel/select/arithmetic.h"
#include "intel/select/emit.h"
#include "intel/select/patterns.h"
#include "intel/select/subgroups.h"

/* `a condition b`, ready to emit. */
struct test {
    struct select_source a, b;
    uint8_t condition;
    uint32_t location; /* Of the comparison, if the source has one. */
};

/* The type in which it compares, which is also that of the mask that it writes. */
static enum gen_type type_of(const struct test *test)
{
    enum gen_type type =
        (element_bytes(test->b) > element_bytes(test->a) ? test->b : test->a).operand.type;
    return gen_type_size(type) == 1 ? GEN_W : type;
}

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
    const struct select_pattern *pattern = &select_patterns[inst->op];
    struct select_source sources[2];
    select_require_size(selector, inst - selector->shader->insts);
    select_read_pair(selector, inst, sources);
    unsigned condition = pattern->function;
    if (is_immediate(sources[0]))
        return (struct test){select_in_register(selector, sources[1]), sources[0],
                             mirrored(condition), inst->location};
    return (struct test){sources[0], sources[1], condition, inst->location};
}

/* A test that passes where `value` is true or, if `inverted`, where it is false. */
static struct test make_test(struct selector *selector, ir_ref value, bool inverted)
{
    value = strip_inversions(selector, value, &inverted);
    const struct ir_inst *inst = inst_of(selector, value);
    bool in_a_register = is_cached(selector, &selector->sources[value]);
    struct test test;
    if (is_comparison(inst->op) && !in_a_register && (!inverted || can_invert(inst->op)))
        test = comparison(selector, inst);
    else if (inst->op == IR_SYSTEM && inst->index == IR_FRONT_FACING)
        test = (struct test){element(selector->machine->thread_header, 0, GEN_W),
                             immediate(GEN_W, 0), .condition = GEN_GE};
    else
        test = (struct test){
            select_in_register(selector, select_read(selector, value, GEN_D, FORM_EXTENDED)),
            immediate(GEN_D, 0), .condition = GEN_NE};
    if (inverted)
        test.condition = opposite(test.condition);
    return test;
}

/* Whether it compares a dword or a float with zero. */
static bool is_against_zero(const struct test *test)
{
    uint32_t bits = test->b.operand.immediate;
    return is_immediate(test->b) && element_bytes(test->a) == 4 &&
           (test->b.operand.type == GEN_F ? bits << 1 : bits) == 0;
}

static void run_test(struct selector *selector, struct gen_inst native, struct select_source dst,
                     const struct test *test)
{
    native.op = GEN_CMP;
    native.condition = test->condition;
    native.origin = test->location;
    select_emit(selector, native, typed(dst, type_of(test)), test->a, test->b, no_source());
    selector->flags.states[native.flag].written = position(selector);
}

static bool is_dead(const struct selector *selector, const struct select_flag_state *state)
{
    return !state->holds || !selector->conditions_left[state->holds];
}

/* Among the flags last accessed before `limit`, one whose boolean has no uses left, or else the
 * least recently used. FLAG_COUNT if there is none. */
static unsigned choose_flag(const struct selector *selector, uint32_t limit)
{
    unsigned best = FLAG_COUNT;
    uint64_t best_cost = UINT64_MAX;
    for (unsigned flag = 0; flag < FLAG_COUNT; flag++) {
        const struct select_flag_state *state = &selector->flags.states[flag];
        uint64_t cost = (uint64_t)!is_dead(selector, state) << 32 | state->touched;
        if (selector->usable_flags >> flag & 1 && state->touched < limit && cost < best_cost) {
            best = flag;
            best_cost = cost;
        }
    }
    return best;
}

unsigned select_allocate_flag(struct selector *selector)
{
    unsigned flag = choose_flag(selector, UINT32_MAX);
    selector->flags.states[flag] =
        (struct select_flag_state){.written = position(selector), .touched = position(selector)};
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
    if (!is_against_zero(test) || !value->per_channel || value->wide ||
        value->def < selector->block_start || (test->a.operand.absolute && !tests_equality(test)))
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
    selector->flags.states[flag] = (struct select_flag_state){.written = position(selector),
                                                              .touched = position(selector) - 1};
    return flag;
}

static unsigned find_flag(const struct selector *selector, ir_ref value, bool once)
{
    const struct select_flag_state *states = selector->flags.states;
    unsigned flag = 0;
    while (flag < FLAG_COUNT && (states[flag].holds != value || states[flag].once != once))
        flag++;
    return flag;
}

static struct select_predicate hold(struct selector *selector, unsigned flag, ir_ref value,
                                    bool inverted, bool once)
{
    selector->flags.states[flag].holds = value;
    selector->flags.states[flag].once = once;
    selector->flags.states[flag].inverted = inverted;
    return (struct select_predicate){flag, inverted};
}

static struct select_predicate use_condition(struct selector *selector, ir_ref value, bool once);

/* For `x and y`, y is tested only where x set the flag; for `x or y`, only where it did not. */
static struct select_predicate chain(struct selector *selector, ir_ref value, bool once)
{
    const struct ir_inst *inst = inst_of(selector, value);
    ir_ref first = inst->src[0], second = inst->src[1];
    if (!is_comparison(inst_of(selector, second)->op) ||
        selector->plan->analysis.uses[second] > 1) {
        first = inst->src[1];
        second = inst->src[0];
    }
    /* Operands come first, since making one may take a flag. */
    struct test test = make_test(selector, second, false);
    struct select_predicate so_far = use_condition(selector, first, once);
    if (so_far.inverted && can_invert(inst_of(selector, second)->op)) {
        test.condition = opposite(test.condition);
    } else if (so_far.inverted) {
        struct test again = make_test(selector, first, false);
        so_far = (struct select_predicate){select_allocate_flag(selector), false};
        run_test(selector, (struct gen_inst){.size = once, .flag = so_far.flag}, null_source(GEN_D),
                 &again);
    }
    struct select_predicate where = {so_far.flag, so_far.inverted == (inst->op == IR_IAND)};
    struct gen_inst native = predicated(GEN_CMP, where);
    native.size = once;
    run_test(selector, native, null_source(GEN_D), &test);
    return hold(selector, so_far.flag, value, so_far.inverted, once);
}

static struct select_predicate compute_flag(struct selector *selector, ir_ref value, bool once)
{
    if (selector->info[value].chained && !is_cached(selector, &selector->sources[value]))
        return chain(selector, value, once);
    struct test test = make_test(selector, value, false);
    unsigned flag = fold_into_producer(selector, &test);
    if (flag == FLAG_COUNT) {
        flag = select_allocate_flag(selector);
        run_test(selector, (struct gen_inst){.size = once, .flag = flag}, null_source(GEN_D),
                 &test);
    }
    return hold(selector, flag, value, false, once);
}

static void count_use(struct selector *selector, ir_ref value)
{
    uint16_t *left = &selector->conditions_left[value];
    *left -= *left > 0;
    if (!*left && inst_of(selector, value)->op == IR_INOT)
        count_use(selector, inst_of(selector, value)->src[0]);
}

static struct select_predicate use_condition(struct selector *selector, ir_ref value, bool once)
{
    bool inverted = false;
    ir_ref base = strip_inversions(selector, value, &inverted);
    unsigned flag = find_flag(selector, base, once);
    struct select_predicate predicate =
        flag < FLAG_COUNT ? (struct select_predicate){flag, selector->flags.states[flag].inverted}
                          : compute_flag(selector, base, once);
    count_use(selector, value);
    predicate.inverted ^= inverted;
    return predicate;
}

struct select_predicate select_use_condition(struct selector *selector, ir_ref value)
{
    return use_condition(selector, value, false);
}

static bool is_scalar(const struct selector *selector, ir_ref value)
{
    return selector->info[value].same_in_thread &&
           (!ir_op_is(inst_of(selector, value)->op, IR_ARITHMETIC) ||
            select_runs_once(selector, value));
}

bool select_use_uniform_condition(struct selector *selector, ir_ref value,
                                  struct select_predicate *predicate)
{
    bool inverted = false;
    ir_ref base = strip_inversions(selector, value, &inverted);
    const struct ir_inst *inst = inst_of(selector, base);
    bool compares = is_comparison(inst->op) && selector->info[base].deferred;
    bool once = compares ? is_scalar(selector, inst->src[0]) && is_scalar(selector, inst->src[1])
                         : is_scalar(selector, base);
    bool first_runs = select_first_channel_runs(selector);
    if (!once && !first_runs)
        return false;
    *predicate = use_condition(
        selector, value, once && !(first_runs && find_flag(selector, base, false) < FLAG_COUNT));
    return true;
}

void select_or_into_flag(struct selector *selector, ir_ref value, unsigned flag, bool keep)
{
    const struct ir_inst *inst = inst_of(selector, value);
    const struct select_value_info *info = &selector->info[value];
    if (info->chained && info->deferred && (inst->op == IR_IOR || !keep)) {
        select_or_into_flag(selector, inst->src[0], flag, keep);
        if (inst->op == IR_IOR) {
            select_or_into_flag(selector, inst->src[1], flag, true);
            return;
        }
        struct test test = make_test(selector, inst->src[1], false);
        run_test(selector, predicated(GEN_CMP, (struct select_predicate){flag, false}),
                 null_source(GEN_D), &test);
        return;
    }
    struct test test = make_test(selector, value, false);
    struct gen_inst native = {.flag = flag};
    run_test(selector, keep ? predicated(GEN_CMP, (struct select_predicate){flag, true}) : native,
             null_source(GEN_D), &test);
    count_use(selector, value);
}

struct select_source select_ballot(struct selector *selector, ir_ref value, uint32_t others)
{
    struct select_source any = element(selector->machine->thread_header, 0, GEN_UW);
    struct test test =
        value ? make_test(selector, value, false) : (struct test){any, any, .condition = GEN_EQ};
    unsigned flag = select_allocate_flag(selector);
    enum gen_type type = selector->width == 32 ? GEN_UD : GEN_UW;
    struct select_source bits = {0, gen_flag_register(flag, type)};
    if (selector->width == 8 || !select_all_channels_run(selector))
        select_emit_unmasked(selector, GEN_MOV, 1, bits, immediate(type, others), no_source());
    run_test(selector, (struct gen_inst){.flag = flag}, null_source(GEN_D), &test);
    count_use(selector, value);
    return bits;
}

void select_boolean(struct selector *selector, ir_ref value)
{
    const struct ir_inst *inst = inst_of(selector, value);
    bool compares = is_comparison(inst->op);
    struct test first =
        compares ? comparison(selector, inst) : make_test(selector, inst->src[0], false);
    struct test second = compares ? first : make_test(selector, inst->src[1], false);
    /* A `cmp` writes a mask of the size that it compares, so two can share one only at one size. */
    unsigned bytes = gen_type_size(type_of(&first));
    if (bytes != gen_type_size(type_of(&second))) {
        struct select_source a = select_read_plain(selector, inst->src[0], GEN_D);
        struct select_source b = select_read_plain(selector, inst->src[1], GEN_D);
        select_emit_op(selector, inst->op == IR_IAND ? GEN_AND : GEN_OR,
                       select_define(selector, value, GEN_D), a, b);
        return;
    }
    struct select_source result = select_new_place(selector, value, gen_integer_type(bytes, true));
    unsigned flag = select_allocate_flag(selector);
    run_test(selector, (struct gen_inst){.flag = flag}, result, &first);
    if (!compares)
        run_test(selector, predicated(GEN_CMP, (struct select_predicate){flag, inst->op == IR_IOR}),
                 result, &second);
    hold(selector, flag, value, false, select_runs_once(selector, value));
    select_define_as(selector, value, bytes == 8 ? part_of(result, 0, GEN_D) : result);
}

/* `csel` compares a float with zero and selects in one instruction, with no flag. */
static bool select_by_sign(struct selector *selector, ir_ref value, ir_ref condition,
                           struct select_source arms[2])
{
    bool inverted = false;
    ir_ref base = strip_inversions(selector, condition, &inverted);
    const struct ir_inst *inst = inst_of(selector, base);
    if (!ir_op_compares_floats(inst->op) || bytes_of(selector, inst->src[0]) != 4 ||
        find_flag(selector, base, select_runs_once(selector, value)) < FLAG_COUNT)
        return false;
    struct test test = comparison(selector, inst);
    if (!is_against_zero(&test) || value_of(selector, test.a.value)->wide)
        return false;
    struct gen_inst native = {
        .op = GEN_CSEL, .condition = test.condition, .saturate = selector->info[value].saturated};
    struct select_source passed = select_in_register(selector, arms[inverted]);
    struct select_source failed = select_in_register(selector, arms[!inverted]);
    select_emit(selector, native, select_define(selector, value, GEN_F), passed, failed, test.a);
    count_use(selector, condition);
    return true;
}

static void select_predicated_arm(struct selector *selector, ir_ref value, unsigned arm)
{
    const struct ir_inst *inst = inst_of(selector, value);
    struct select_operation operation = select_prepare_operation(selector, inst->src[arm]);
    struct select_source under = select_read_plain(selector, inst->src[3 - arm], GEN_UD);
    struct select_predicate predicate = select_use_condition(selector, inst->src[0]);
    struct select_source result = select_copy_vector(selector, under);
    /* Reading the copy instead lets the original die there. */
    for (unsigned which = 0; which < 3 && is_whole(selector, under); which++) {
        if (operation.sources[which].value == under.value)
            operation.sources[which].value = result.value;
    }
    operation.native.origin = location_of(selector, inst->src[arm]);
    operation.native.predicate = GEN_PREDICATE_NORMAL;
    operation.native.flag = predicate.flag;
    operation.native.invert_predicate = predicate.inverted ^ (arm == 2);
    select_emit_operation(selector, &operation,
                          set_cached(selector, &selector->sources[value], result));
}

static void choose(struct selector *selector, ir_ref value)
{
    const struct ir_inst *inst = inst_of(selector, value);
    const struct select_value_info *info = &selector->info[value];
    if (info->predicated_arm) {
        select_predicated_arm(selector, value, info->predicated_arm);
        return;
    }
    ir_ref condition = inst->src[0];
    bool floats = inst->op == IR_B2F ||
                  (inst->op == IR_BCSEL && inst->bit_size == IR_32_BIT && selects_floats(info));
    unsigned bytes = bytes_of(selector, value);
    enum gen_type type = floats ? GEN_F : gen_integer_type(bytes, false);
    struct select_source arms[2] = {immediate(type, floats ? IR_FLOAT_ONE : 1), immediate(type, 0)};
    for (unsigned arm = 0; arm < 2 && inst->op == IR_BCSEL; arm++)
        arms[arm] = floats ? select_read_float(selector, inst->src[1 + arm])
                           : select_read(selector, inst->src[1 + arm], type, FORM_STRIDED);

    /* With the boolean in a register, a choice against zero is a mask. */
    bool inverted = false;
    ir_ref base = strip_inversions(selector, condition, &inverted);
    unsigned zero = is_immediate(arms[1]) && !arms[1].operand.immediate;
    struct gen_operand kept = arms[!zero].operand;
    if (bytes == 4 && is_cached(selector, &selector->sources[base]) && !info->saturated &&
        !kept.negate && !kept.absolute && is_immediate(arms[zero]) &&
        !arms[zero].operand.immediate) {
        struct select_source mask = select_read_plain(selector, base, GEN_D);
        mask.operand.negate = inverted == zero;
        select_emit_op(selector, GEN_AND, select_define(selector, value, GEN_D), mask,
                       typed(arms[!zero], GEN_D));
        count_use(selector, condition);
        return;
    }
    if (floats && select_by_sign(selector, value, condition, arms))
        return;

    bool swapped = is_immediate(arms[0]) && !is_immediate(arms[1]);
    struct select_source first = select_in_register(selector, arms[swapped]);
    struct gen_inst native =
        predicated(GEN_SEL, use_condition(selector, condition, select_runs_once(selector, value)));
    native.invert_predicate ^= swapped;
    native.saturate = info->saturated;
    select_emit(selector, native, select_define(selector, value, type), first, arms[!swapped],
                no_source());
}

static bool is_available(const struct selector *selector, ir_ref value)
{
    const struct ir_inst *inst = inst_of(selector, value);
    if (inst->op == IR_FNEG || inst->op == IR_FABS)
        return is_available(selector, inst->src[0]);
    return ir_op_is(inst->op, IR_FLOATING) || is_cached(selector, &selector->sources[value]);
}

/* If the flag would be evicted before later selections on the same condition, those are made here
 * too, as far as their sources are ready. */
void select_choice(struct selector *selector, ir_ref value)
{
    if (is_cached(selector, &selector->sources[value]))
        return;
    choose(selector, value);
    bool lost = false;
    for (ir_ref at = value; selector->info[at].next_user;) {
        lost |= selector->info[at].loses_flag;
        at = selector->info[at].next_user;
        const struct ir_inst *inst = inst_of(selector, at);
        if (!lost || !is_available(selector, inst->src[1]) || !is_available(selector, inst->src[2]))
            return;
        uint32_t of_first = selector->location;
        selector->location = inst->location;
        if (!is_cached(selector, &selector->sources[at]))
            choose(selector, at);
        selector->location = of_first;
    }
}
