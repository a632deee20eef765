/* Fuzzes the reading of rules, and applies each rule that is accepted to its own pattern. */
#include "tests/compiler/rules/instances.h"
#include "tests/fuzz/fuzz.h"

static void apply_to_own_pattern(struct arena *arena, struct rule_matcher *matcher,
                                 const struct rule *rule, uint64_t *state)
{
    struct ir_builder builder;
    start_shader(&builder, arena);
    rule_matcher_attach(matcher, &builder, __builtin_ctz(rule->sets));
    ir_ref variables[RULE_MAX_VARIABLES];
    for (unsigned at = 0; at < rule->variable_count; at++) {
        const struct rule_variable *variable = &rule->variables[at];
        enum ir_bit_size size = rule_variable_size(rule, at);
        variables[at] =
            variable->constant
                ? ir_sized_const(&builder, size, telling_sized_bits(state, variable->type, size))
                : sized_leaf(&builder, IR_INPUT, at, size);
    }
    ir_ref value = build_pattern(&builder, rule, variables, next_random(state) % 2);
    assert(value != IR_NONE && value < builder.shader->count);
}

static void read_rules(void *argument)
{
    const struct fuzz_input *input = argument;
    const char *text = arena_string(input->arena, (const char *)input->data, input->size);
    struct rule_table table = {0};
    const char *errors[] = {
        rule_table_add_file(input->arena, &table, "fuzz.rules", text, input->size),
        rule_table_add_user(input->arena, &table, text)};
    for (unsigned at = 0; at < ARRAY_LENGTH(errors); at++)
        assert(!errors[at] || errors[at][strlen(errors[at]) - 1] == '^');
    struct rule_matcher *matcher = rule_matcher_create(input->arena, &table, NULL);
    uint64_t state = input->size;
    for (uint32_t number = 0; number < table.rules.count; number++) {
        for (const struct rule *rule = &table.rules.items[number]; rule; rule = rule->next_instance)
            apply_to_own_pattern(input->arena, matcher, rule, &state);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_with_arena(read_rules, data, size);
}
