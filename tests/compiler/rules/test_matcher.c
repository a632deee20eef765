/* The matcher and the rules on IR text. The words of a case are passes, each run until it settles,
 * or `-NAME` to skip a rule or group. After a `|` comes a rule to use in place of ours. */
#include "passes/passes.h"
#include "rules/matcher.h"
#include "tests/compiler/ir/cases.h"

#include <stdarg.h>

#include <cmocka.h>

enum { MOST_ROUNDS = 8 };

static struct arena lasting;
static struct rule_table built_in;

static void run_words(struct arena *arena, struct ir_program *program, const char *words)
{
    char *passes = arena_string(arena, words, strcspn(words, "|")), *rest;
    const char *bar = strchr(words, '|'), *skipped[1];
    struct rule_table own = {0};
    const char *error = bar ? rule_table_add_user(arena, &own, bar + 1) : NULL;
    if (error)
        refuse(arena, "%s", error);
    struct options options = default_options();
    for (char *word = strtok_r(passes, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        if (word[0] == '-') {
            skipped[0] = word + 1;
            options.skipped = (struct name_list){skipped, 1};
            continue;
        }
        options.lower_extract_byte = !strcmp(word, "lower_extract_byte");
        struct pass_optimiser optimiser = {
            .options = &options,
            .rules = rule_matcher_create(arena, bar ? &own : &built_in, &options.skipped)};
        for (unsigned round = 0;
             round < MOST_ROUNDS && pass_run_named(arena, &optimiser, program, word);)
            round++;
        pass_run_named(arena, &optimiser, program, "dead_code");
    }
}

static void cases_give_the_expected_ir(void **unused)
{
    (void)unused;
    assert_int_equal(run_ir_cases("tests/compiler/rules/*.ir", run_words), 0);
}

struct bench {
    struct rule_table table;
    struct rule_matcher *matcher;
    struct ir_program program;
    struct ir_shader shader;
    struct ir_builder builder;
    ir_ref input;
};

static void set_up(struct bench *bench, const char *rules, const char *user_rule)
{
    *bench = (struct bench){.shader.program = &bench->program};
    assert_null(rule_table_add_file(&lasting, &bench->table, "test", rules, strlen(rules)));
    if (user_rule)
        assert_null(rule_table_add_user(&lasting, &bench->table, user_rule));
    bench->matcher = rule_matcher_create(&lasting, &bench->table, NULL);
    ir_start(&bench->builder, &lasting, &bench->shader, 0);
    rule_matcher_attach(bench->matcher, &bench->builder, RULES_MAIN);
    bench->input = ir_leaf(&bench->builder, IR_INPUT, 0, 0);
}

static unsigned op_made_of(struct bench *bench, unsigned op)
{
    ir_ref value = ir_unary(&bench->builder, op, bench->input);
    return bench->shader.insts[value].op;
}

static void firings_are_counted_and_can_be_limited(void **unused)
{
    (void)unused;
    struct bench bench;
    set_up(&bench, "first: fsin(a) -> fcos(a)\nsecond: fcos(a) -> fabs(a)", NULL);
    assert_int_equal(op_made_of(&bench, IR_FSIN), IR_FABS);
    assert_int_equal(op_made_of(&bench, IR_FCOS), IR_FABS);
    assert_true(bench.matcher->firings[0] == 1 && bench.matcher->firings[1] == 2);
    rule_matcher_reset(bench.matcher);
    bench.matcher->limit = 1;
    assert_int_equal(op_made_of(&bench, IR_FSIN), IR_FCOS);
    assert_string_equal(bench.matcher->last_fired->name, "first");
    assert_int_equal(bench.matcher->firings[1], 0);
}

static void a_users_rule_goes_first_and_has_the_last_word(void **unused)
{
    (void)unused;
    struct bench bench;
    set_up(&bench, "rival: fsin(a) -> a\nundo: fcos(a) -> fsin(a)", "fsin(a) -> fcos(a)");
    assert_int_equal(op_made_of(&bench, IR_FSIN), IR_FCOS);
    assert_int_equal(op_made_of(&bench, IR_FCOS), IR_FCOS);
}

static void rules_that_never_settle_are_stopped(void **unused)
{
    (void)unused;
    struct bench bench;
    set_up(&bench, "grow: fsin(a) -> fsin(fsin(fsin(a)))", NULL);
    assert_int_equal(op_made_of(&bench, IR_FSIN), IR_FSIN);
    assert_in_range(bench.matcher->fired, 1, 100);
}

static void an_opcode_may_have_any_number_of_rules(void **unused)
{
    (void)unused;
    const char *text = "";
    for (unsigned number = 0; number < 150; number++)
        text = arena_format(&lasting, "%sr%u: iadd(a, %u) -> a\n", text, number, number);
    struct bench bench;
    set_up(&bench, text, NULL);
    ir_binary(&bench.builder, IR_IADD, bench.input, ir_const(&bench.builder, 149));
    assert_int_equal(bench.matcher->firings[149], 1);
    bool has[IR_OP_COUNT] = {[IR_FADD] = true};
    assert_false(rule_matcher_could_fire(bench.matcher, RULES_MAIN, has));
    has[IR_IADD] = true;
    assert_true(rule_matcher_could_fire(bench.matcher, RULES_MAIN, has));
    assert_false(rule_matcher_could_fire(bench.matcher, RULES_LATE, has));
}

static void a_rule_that_names_no_size_keeps_to_32_bits(void **unused)
{
    (void)unused;
    for (unsigned named = 0; named < 2; named++) {
        struct bench bench;
        set_up(&bench, "", named ? "ineg(a@N) -> a" : "ineg(a) -> a");
        assert_int_equal(op_made_of(&bench, IR_INEG), IR_INPUT);
        bench.input = ir_unary(&bench.builder, IR_U2U64, bench.input);
        assert_int_equal(op_made_of(&bench, IR_INEG), named ? IR_U2U64 : IR_INEG);
    }
}

static void a_float_mode_stops_the_rules_that_it_bears_on(void **unused)
{
    (void)unused;
    static const struct {
        unsigned modes;
        bool rounding_fires, sign_fires;
    } cases[] = {{IR_TOWARD_ZERO_16 | IR_FLUSH_DENORMALS_64, true, true},
                 {IR_TOWARD_ZERO_32, false, true},
                 {IR_KEEP_DENORMALS_32, false, false}};
    for (unsigned at = 0; at < ARRAY_LENGTH(cases); at++) {
        struct bench bench;
        set_up(&bench, "rounds: fsqrt(a@N) -> a\nsign: fabs(a@N) -> a", NULL);
        bench.program.float_modes[bench.shader.stage] = cases[at].modes;
        rule_matcher_attach(bench.matcher, &bench.builder, RULES_MAIN);
        assert_int_equal(op_made_of(&bench, IR_FSQRT) == IR_INPUT, cases[at].rounding_fires);
        assert_int_equal(op_made_of(&bench, IR_FABS) == IR_INPUT, cases[at].sign_fires);
    }
}

static void no_rule_brings_in_a_size_that_the_gpu_lacks(void **unused)
{
    (void)unused;
    struct bench bench;
    set_up(&bench, "r: ineg(a@N) -> iabs(a)", NULL);
    bench.matcher->features = &(struct ir_features){.lacks_sizes[IR_IABS] = IR_AT_8};
    ir_ref word = bench.input;
    bench.input = ir_unary(&bench.builder, IR_U2U8, word);
    assert_int_equal(op_made_of(&bench, IR_INEG), IR_INEG);
    bench.input = ir_unary(&bench.builder, IR_U2U16, word);
    assert_int_equal(op_made_of(&bench, IR_INEG), IR_IABS);
}

int main(void)
{
    arena_create(&lasting, ARENA_DEFAULT_LIMIT);
    if (rule_table_add_built_in(&lasting, &built_in))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cases_give_the_expected_ir),
        cmocka_unit_test(firings_are_counted_and_can_be_limited),
        cmocka_unit_test(a_users_rule_goes_first_and_has_the_last_word),
        cmocka_unit_test(rules_that_never_settle_are_stopped),
        cmocka_unit_test(an_opcode_may_have_any_number_of_rules),
        cmocka_unit_test(a_rule_that_names_no_size_keeps_to_32_bits),
        cmocka_unit_test(a_float_mode_stops_the_rules_that_it_bears_on),
        cmocka_unit_test(no_rule_brings_in_a_size_that_the_gpu_lacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
