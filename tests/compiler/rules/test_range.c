/* Ranges must hold every value that the evaluator can give, and be tight enough to be of use. */
#include "ir/formulas.h"
#include "rules/folding.h"
#include "rules/range.h"
#include "tests/compiler/rules/instances.h"

#include <inttypes.h>
#include <stdarg.h>

#include <cmocka.h>

enum { INPUTS = 8, SHADERS = 9000, OPERATIONS = 40, TRIALS = 6 };

static struct arena arena;

static bool contains(const struct range *range, uint64_t bits)
{
    double value = fold_value(range->size, bits);
    int64_t whole = ir_sign_extend(range->size, bits);
    bool as_float = isnan(value) ? !range->number
                                 : value >= range->low && value <= range->high &&
                                       (!range->integral || value == floor(value));
    return as_float && whole >= range->least && whole <= range->most && !(bits & ~range->possible);
}

static unsigned random_opcode(uint64_t *state, enum ir_type result)
{
    for (;;) {
        unsigned op = next_random(state) % IR_OP_COUNT;
        if (ir_op_is(op, IR_ARITHMETIC) && (result == IR_ANY || ir_ops[op].result == result))
            return op;
    }
}

/* Of the sizes in a mask. Words are the commonest. */
static enum ir_bit_size random_size(uint64_t *state, unsigned sizes)
{
    for (;;) {
        enum ir_bit_size size = next_random(state) % 5 % IR_BIT_SIZE_COUNT;
        if (sizes >> size & 1)
            return size;
    }
}

static ir_ref random_operation(struct ir_builder *builder, uint64_t *state, enum ir_type result);

static ir_ref random_operand(struct ir_builder *builder, uint64_t *state, enum ir_type type,
                             enum ir_bit_size size)
{
    if (type == IR_BOOL)
        return random_operation(builder, state, IR_BOOL);
    if (next_random(state) % 4 == 0)
        return ir_sized_const(builder, size, telling_sized_bits(state, type, size));
    for (unsigned tries = 0;; tries++) {
        ir_ref value = 1 + next_random(state) % (builder->shader->count - 1);
        const struct ir_inst *inst = &builder->shader->insts[value];
        if (inst->bit_size == size &&
            (tries > 12 || (ir_ops[inst->op].result == IR_FLOAT) == (type == IR_FLOAT)))
            return value;
    }
}

static ir_ref random_operation(struct ir_builder *builder, uint64_t *state, enum ir_type result)
{
    unsigned op = random_opcode(state, result);
    enum ir_bit_size size = random_size(state, ir_op_sizes(op));
    ir_ref sources[3] = {0};
    for (unsigned which = 0; which < ir_ops[op].source_count; which++)
        sources[which] = random_operand(builder, state, ir_source_type(op, which),
                                        ir_source_is_sized(op, which) ? size : IR_32_BIT);
    return ir_build(builder, op, sources[0], sources[1], sources[2]);
}

static void build_random_shader(struct ir_builder *builder, uint64_t *state)
{
    for (unsigned input = 0; input < INPUTS; input++)
        sized_leaf(builder, IR_INPUT, input, input % IR_BIT_SIZE_COUNT);
    for (unsigned count = 0; count < OPERATIONS; count++)
        random_operation(builder, state, IR_ANY);
}

static void ranges_hold_every_result(void **unused)
{
    (void)unused;
    for (uint64_t seed = 0; seed < SHADERS; seed++) {
        uint64_t state = seed;
        struct ir_builder builder;
        struct range_cache cache = {0};
        start_shader(&builder, &arena);
        const struct ir_shader *shader = builder.shader;
        build_random_shader(&builder, &state);
        for (unsigned trial = 0; trial < TRIALS; trial++) {
            uint64_t inputs[INPUTS];
            for (unsigned input = 0; input < INPUTS; input++)
                inputs[input] = telling_sized_bits(&state, IR_ANY, input % IR_BIT_SIZE_COUNT);
            const uint64_t *values = evaluate_all(&arena, shader, inputs);
            for (ir_ref at = 1; at < shader->count; at++) {
                const struct ir_inst *inst = &shader->insts[at];
                struct range range = range_of_value(&cache, &builder, at);
                if (!contains(&range, values[at]))
                    fail_msg("seed %u: %s(%#" PRIx64 ", %#" PRIx64 ", %#" PRIx64 ") is %#" PRIx64
                             ", outside its range",
                             (unsigned)seed, ir_ops[inst->op].name, values[inst->src[0]],
                             values[inst->src[1]], values[inst->src[2]], values[at]);
            }
        }
        arena_release(&arena, 0);
    }
}

static void bounds_are_carried_along(void **unused)
{
    (void)unused;
    struct ir_builder builder;
    struct range_cache cache = {0};
    start_shader(&builder, &arena);
    ir_ref unit = ir_unary(&builder, IR_FSAT, ir_leaf(&builder, IR_INPUT, 0, 0));
    ir_ref scaled = ir_binary(&builder, IR_FMUL, unit, ir_float(&builder, 7));
    ir_ref offset =
        ir_binary(&builder, IR_ISHL, ir_unary(&builder, IR_F2I, scaled), ir_const(&builder, 4));
    struct range range = range_of_value(&cache, &builder, scaled);
    assert_true(range.low == 0 && range.high == 7 && range.number && !range.integral);
    range = range_of_value(&cache, &builder, offset);
    assert_true(range.least == 0 && range.most == 112 && range.possible == 0x70);
    ir_ref wide =
        ir_binary_imm(&builder, IR_ISHL, ir_resize(&builder, offset, IR_64_BIT, true), 32);
    range = range_of_value(&cache, &builder, wide);
    assert_true(range.most == INT64_C(112) << 32 && range.possible == UINT64_C(0x70) << 32);
}

static void a_loop_counter_is_unknown(void **unused)
{
    (void)unused;
    struct ir_builder builder;
    struct range_cache cache = {0};
    start_shader(&builder, &arena);
    ir_ref zero = ir_const(&builder, 0);
    ir_marker(&builder, IR_LOOP);
    struct range range = range_of_value(&cache, &builder, ir_phi(&builder, zero, IR_NONE));
    assert_true(range.least == INT32_MIN && range.most == INT32_MAX);
}

static void a_long_chain_does_not_exhaust_the_stack(void **unused)
{
    (void)unused;
    struct ir_builder builder;
    struct range_cache cache = {0};
    start_shader(&builder, &arena);
    ir_ref value = ir_leaf(&builder, IR_INPUT, 0, 0);
    for (unsigned count = 0; count < 200000; count++)
        value = ir_binary(&builder, IR_FMUL, value, value);
    assert_true(range_of_value(&cache, &builder, value).low == 0);
}

int main(void)
{
    arena_create(&arena, ARENA_DEFAULT_LIMIT);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_hold_every_result),
        cmocka_unit_test(bounds_are_carried_along),
        cmocka_unit_test(a_loop_counter_is_unknown),
        cmocka_unit_test(a_long_chain_does_not_exhaust_the_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
