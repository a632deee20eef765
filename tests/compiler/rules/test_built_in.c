/* The built-in rules as a whole. A proof shows that a rule is right; this shows that it can fire,
 * with no other rule always in its way, and that the matcher builds what was proved. */
#include "tests/compiler/rules/instances.h"

#include <glob.h>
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
    static const uint8_t float_ops[] = {IR_FSAT, IR_FSIN, IR_FFLOOR, IR_FFRACT, IR_FEXP2};
    static const uint8_t integer_ops[] = {IR_BIT_COUNT, IR_FIND_LSB};
    if (type == IR_BOOL || (type != IR_FLOAT && next_random(state) % 4 == 0))
        return ir_binary(builder, IR_ULT, input, ir_leaf(builder, IR_INPUT, RULE_MAX_VARIABLES, 0));
    if (next_random(state) % 2)
        return input;
    if (next_random(state) % 4 == 0)
        return ir_const(builder, telling_bits(state, type));
    bool floats = type == IR_FLOAT;
    ir_ref value =
        ir_unary(builder, floats ? ONE_OF(state, float_ops) : ONE_OF(state, integer_ops), input);
    if (next_random(state) % 2)
        return value;
    uint8_t ops[] = {floats ? IR_FADD : IR_IADD, floats ? IR_FMUL : IR_IMUL};
    return ir_binary(builder, ONE_OF(state, ops), value,
                     ir_const(builder, telling_bits(state, type)));
}

static bool conditions_are_booleans(const struct ir_shader *shader, const uint32_t *values,
                                    ir_ref last)
{
    for (ir_ref at = 1; at <= last; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        uint32_t first = values[inst->src[0]];
        if (inst->count && ir_source_type(inst->op, 0) == IR_BOOL && first && first != IR_TRUE)
            return false;
    }
    return true;
}

static void check_same_value(const struct rule *rule, const struct ir_shader *shader,
                             uint64_t *state, ir_ref before, ir_ref after)
{
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        uint32_t inputs[RULE_MAX_VARIABLES + 1];
        for (unsigned input = 0; input < ARRAY_LENGTH(inputs); input++)
            inputs[input] = telling_bits(state, IR_ANY);
        const uint32_t *values = evaluate_all(&arena, shader, inputs);
        if (!conditions_are_booleans(shader, values, before))
            continue;
        uint32_t a = values[before], b = values[after];
        bool alike = ir_flush(a) == ir_flush(b) || (isnan(ir_as_float(a)) && isnan(ir_as_float(b)));
        if (a != b && !(alike && rule->nodes[rule->pattern].type == IR_FLOAT))
            fail_msg("%s turned %#x into %#x", rule->name, a, b);
    }
}

static bool fires_on_an_instance(struct rule_matcher *matcher, uint32_t number, uint64_t *state)
{
    const struct rule *rule = &table.rules.items[number];
    struct ir_shader shader = {0};
    struct ir_builder builder;
    ir_start(&builder, &arena, &shader, 0);
    builder.flags = rule->inexact ? 0 : IR_EXACT;
    ir_ref variables[RULE_MAX_VARIABLES];
    for (unsigned at = 0; at < rule->variable_count; at++) {
        const struct rule_variable *variable = &rule->variables[at];
        unsigned leaf = next_random(state) % 4 ? IR_INPUT : IR_UNIFORM;
        variables[at] =
            variable->constant
                ? ir_const(&builder, telling_bits(state, variable->type))
                : bounded_value(&builder, state, ir_leaf(&builder, leaf, at, 0), variable->type);
    }
    ir_ref before = build_pattern(&builder, rule, variables, next_random(state) % 2);
    matcher->firings[number] = 0;
    rule_matcher_attach(matcher, &builder, __builtin_ctz(rule->sets));
    ir_ref after = build_pattern(&builder, rule, variables, next_random(state) % 2);
    if (matcher->firings[number] && !rule->inexact)
        check_same_value(rule, &shader, state, before, after);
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
        unsigned firings = 0;
        for (unsigned attempt = 0; attempt < MOST_ATTEMPTS && firings < WANTED_FIRINGS; attempt++) {
            firings += fires_on_an_instance(matcher, number, &state);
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
