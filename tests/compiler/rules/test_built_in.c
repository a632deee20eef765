/* The built-in rules as a whole. A proof shows that a rule is right; this shows that it can fire,
 * with no other rule always in its way, and that the matcher builds what was proved. */
#include "ir/formulas.h"
#include "rules/folding.h"
#include "tests/compiler/rules/instances.h"

#include <glob.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

enum { MOST_ATTEMPTS = 60000, WANTED_FIRINGS = 8, TRIALS = 8 };

static struct arena arena;
static struct rule_table table;

/* A value of which the ranges know something, so that conditions on them can hold. */
static ir_ref bounded_value(struct ir_builder *builder, uint64_t *state, ir_ref input,
                            enum ir_type type)
{
    enum ir_bit_size size = ir_bit_size_of(builder->shader, input);
    static const uint8_t float_ops[] = {IR_FSAT, IR_FSIN, IR_FFLOOR, IR_FFRACT, IR_FEXP2};
    static const uint8_t integer_ops[] = {IR_BIT_COUNT, IR_FIND_LSB};
    if (type == IR_BOOL || (size == IR_32_BIT && type != IR_FLOAT && next_random(state) % 4 == 0))
        return ir_binary(builder, IR_ULT, input, ir_leaf(builder, IR_INPUT, RULE_MAX_VARIABLES, 0));
    if (next_random(state) % 2)
        return input;
    if (next_random(state) % 4 == 0)
        return ir_sized_const(builder, size, telling_sized_bits(state, type, size));
    bool floats = type == IR_FLOAT;
    unsigned op = floats ? ONE_OF(state, float_ops) : ONE_OF(state, integer_ops);
    ir_ref value = ir_op_sizes(op) >> size & 1 ? ir_unary(builder, op, input)
                   : floats                    ? input
                            : ir_binary_imm(builder, next_random(state) % 2 ? IR_USHR : IR_ISHR,
                                            input, ir_bits(size) - 5);
    if (next_random(state) % 2)
        return value;
    uint8_t ops[] = {floats ? IR_FADD : IR_IADD, floats ? IR_FMUL : IR_IMUL};
    return ir_binary(builder, ONE_OF(state, ops), value,
                     ir_sized_const(builder, size, telling_sized_bits(state, type, size)));
}

static bool conditions_are_booleans(const struct ir_shader *shader, const uint64_t *values,
                                    ir_ref last)
{
    for (ir_ref at = 1; at <= last; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        uint64_t first = values[inst->src[0]];
        if (inst->count && ir_source_type(inst->op, 0) == IR_BOOL && first && first != IR_TRUE)
            return false;
    }
    return true;
}

static void check_same_value(const struct rule *rule, const struct ir_shader *shader,
                             uint64_t *state, ir_ref before, ir_ref after)
{
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        uint64_t inputs[RULE_MAX_VARIABLES + 1];
        for (unsigned input = 0; input < ARRAY_LENGTH(inputs); input++)
            inputs[input] = telling_sized_bits(
                state, IR_ANY,
                input < rule->variable_count ? rule_variable_size(rule, input) : IR_32_BIT);
        const uint64_t *values = evaluate_all(&arena, shader, inputs);
        if (!conditions_are_booleans(shader, values, before))
            continue;
        enum ir_bit_size size = ir_bit_size_of(shader, before);
        assert_int_equal(ir_bit_size_of(shader, after), size);
        uint64_t a = values[before], b = values[after];
        double x = fold_value(size, a), y = fold_value(size, b);
        bool alike = (x == y && !signbit(x) == !signbit(y)) || (isnan(x) && isnan(y));
        if (a != b && !(alike && rule->nodes[rule->pattern].type == IR_FLOAT))
            fail_msg("%s turned %#" PRIx64 " into %#" PRIx64, rule->name, a, b);
    }
}

static bool fires_on_an_instance(struct rule_matcher *matcher, uint32_t number,
                                 const struct rule *rule, uint64_t *state)
{
    struct ir_builder builder;
    start_shader(&builder, &arena);
    builder.flags = rule->inexact ? 0 : IR_EXACT;
    ir_ref variables[RULE_MAX_VARIABLES];
    for (unsigned at = 0; at < rule->variable_count; at++) {
        const struct rule_variable *variable = &rule->variables[at];
        unsigned leaf = next_random(state) % 4 ? IR_INPUT : IR_UNIFORM;
        enum ir_bit_size size = rule_variable_size(rule, at);
        variables[at] =
            variable->constant
                ? ir_sized_const(&builder, size, telling_sized_bits(state, variable->type, size))
                : bounded_value(&builder, state, sized_leaf(&builder, leaf, at, size),
                                variable->type);
    }
    ir_ref before = build_pattern(&builder, rule, variables, next_random(state) % 2);
    matcher->firings[number] = 0;
    rule_matcher_attach(matcher, &builder, __builtin_ctz(rule->sets));
    ir_ref after = build_pattern(&builder, rule, variables, next_random(state) % 2);
    if (matcher->firings[number] && !rule->inexact)
        check_same_value(rule, builder.shader, state, before, after);
    return matcher->firings[number];
}

static void every_rule_can_fire(void **unused)
{
    (void)unused;
    struct rule_matcher *matcher = rule_matcher_create(&arena, &table, NULL);
    size_t mark = arena.used;
    unsigned idle = 0;
    for (uint32_t number = 0; number < table.rules.count; number++) {
        uint64_t state = 1;
        const struct rule *first = &table.rules.items[number], *rule = first;
        unsigned firings = 0, wanted = 0;
        for (; rule; rule = rule->next_instance)
            wanted += WANTED_FIRINGS;
        for (unsigned attempt = 0; attempt < MOST_ATTEMPTS && firings < wanted; attempt++) {
            rule = rule && rule->next_instance ? rule->next_instance : first;
            firings += fires_on_an_instance(matcher, number, rule, &state);
            arena_release(&arena, mark);
        }
        if (!firings)
            print_error("%s never fires\n", table.rules.items[number].name);
        idle += !firings;
    }
    assert_int_equal(idle, 0);
}

static void every_rule_file_is_built_in(void **unused)
{
    (void)unused;
    glob_t files;
    assert_int_equal(glob("compiler/rules/*.rules", 0, NULL, &files), 0);
    for (size_t at = 0; at < files.gl_pathc; at++) {
        char *group = strrchr(files.gl_pathv[at], '/') + 1;
        *strrchr(group, '.') = '\0';
        if (!rule_table_has_name(&table, group))
            fail_msg("%s.rules is not listed in compiler/rules/built_in.c", group);
    }
    globfree(&files);
}

int main(void)
{
    arena_create(&arena, ARENA_DEFAULT_LIMIT);
    const char *error = rule_table_add_built_in(&arena, &table);
    if (error) {
        fprintf(stderr, "%s\n", error);
        return 1;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_rule_can_fire),
        cmocka_unit_test(every_rule_file_is_built_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
