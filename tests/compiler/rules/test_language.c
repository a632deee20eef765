/* The rule language: what a text means, and where a mistake is pointed at. */
#include "rules/rule.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

static struct arena arena;

static const char *spell(const struct rule *rule, unsigned at)
{
    const struct rule_node *node = &rule->nodes[at];
    if (node->kind == RULE_LITERAL)
        return arena_format(&arena, "%" PRIx64, node->value);
    if (node->kind == RULE_VARIABLE)
        return rule->variables[node->value].name;
    if (node->kind == RULE_KNOWN)
        return arena_format(&arena, "{%s}", spell(rule, node->src[0]));
    const char *text = ir_ops[node->op].name;
    for (unsigned which = 0; which < ir_ops[node->op].source_count; which++)
        text =
            arena_format(&arena, "%s%c%s", text, which ? ' ' : '(', spell(rule, node->src[which]));
    return arena_format(&arena, "%s)", text);
}

static void means(const char *text, const char *expected)
{
    struct rule_table table = {0};
    const char *error = rule_table_add_user(&arena, &table, text);
    if (error)
        fail_msg("%s", error);
    const struct rule *rule = &table.rules.items[0];
    assert_string_equal(arena_format(&arena, "%s ? %s : %s", spell(rule, rule->pattern),
                                     spell(rule, rule->condition), spell(rule, rule->replacement)),
                        expected);
}

static void constants_take_the_type_of_their_operand(void **unused)
{
    (void)unused;
    means("imin(imax(x, LOW), HIGH) when LOW >= HIGH -> HIGH",
          "imin(imax(x LOW) HIGH) ? ige(LOW HIGH) : HIGH");
    means("iand(ult(x, A), ult(x, B)) when A <= B -> ult(x, A)",
          "iand(ult(x A) ult(x B)) ? uge(B A) : ult(x A)");
    means("ffma(A, a, B) when A == -2.0 * B -> flrp(B, -B, a)",
          "ffma(A a B) ? feq(A fmul(c0000000 B)) : flrp(B fneg(B) a)");
    means("fadd(a, bcsel(c, A, 1)) when A > 2 -> 0",
          "fadd(a bcsel(c A 3f800000)) ? flt(40000000 A) : 0");
    means("bcsel(c, 1, 0) -> -1", "bcsel(c 1 0) ? ffffffff : ffffffff");
    means("bcsel(c, 1.0, 2) -> 3", "bcsel(c 3f800000 40000000) ? ffffffff : 40400000");
    means("fmul(a, 0x3f800000) -> -0", "fmul(a 3f800000) ? ffffffff : 80000000");
    means("fadd(1e-1f, inf) -> nan", "fadd(3dcccccd 7f800000) ? ffffffff : 7fc00000");
    means("iand(0xFFu, ~0) -> -2147483648", "iand(ff ffffffff) ? ffffffff : 80000000");
}

static void operators_bind_as_in_python(void **unused)
{
    (void)unused;
    means("iand(a, B) when B & B - 1 == 0 || B > 1 && !(B << 1 + 1 < 9) -> a",
          "iand(a B) ? ior(ieq(iand(B iadd(B ffffffff)) 0) "
          "iand(ult(1 B) inot(ult(ishl(B iadd(1 1)) 9)))) : a");
    means("fsub(a, B) -> a - 1 / B",
          "fadd(a fneg(B)) ? ffffffff : fadd(a fneg(fmul(3f800000 frcp(B))))");
}

static void conditions_on_values_are_questions(void **unused)
{
    (void)unused;
    means("fabs(a) when a >= 0 -> a", "fabs(a) ? {fge(a 0)} : a");
    means("fabs(a) when !(a < 0) -> a", "fabs(a) ? {inot(flt(a 0))} : a");
    means("fabs(a) when !known(a < 0) -> a", "fabs(a) ? inot({flt(a 0)}) : a");
    means("fabs(a) when number(a) && !uniform(a) -> a",
          "fabs(a) ? iand({feq(a a)} inot({ffffffff})) : a");
}

/* `expected` has each instance's replacement. */
static void instances_are(const char *text, const char *expected)
{
    struct rule_table table = {0};
    const char *error = rule_table_add_user(&arena, &table, text), *found = "";
    if (error)
        fail_msg("%s", error);
    for (const struct rule *rule = table.rules.items; rule; rule = rule->next_instance)
        found = arena_format(&arena, "%s%s%u:%s", found, *found ? " " : "",
                             ir_bits(rule_variable_size(rule, 0)), spell(rule, rule->replacement));
    assert_string_equal(found, expected);
}

static void a_rule_has_an_instance_for_each_size(void **unused)
{
    (void)unused;
    instances_are("ineg(a) -> -1", "32:ffffffff");
    instances_are("ineg(a@16) -> -1", "16:ffff");
    instances_are("ineg(a@N) -> -1", "32:ffffffff 8:ff 16:ffff 64:ffffffffffffffff");
    instances_are("ineg(a@N) -> 200", "32:c8 16:c8 64:c8");
    instances_are("inot(a@N) -> 0x100000000", "64:100000000");
    instances_are("ineg@N(a) when N < 32 -> N - 1", "8:7 16:f");
    instances_are("fneg(a@N) -> 1.0", "32:3f800000 16:3c00 64:3ff0000000000000");
    instances_are("fsin(a@N) -> 1e-8", "32:322bcc77");
    instances_are("u2u16(u2u32(a)) -> u2u(a)", "8:u2u16(a) 16:a 64:u2u16(a)");
    instances_are("i2i32(i2i(a)) -> i2i(a)", "8:i2i32(a)");
    instances_are("u2u32(A@8) -> bit_count(A)", "8:bit_count(u2u32(A))");
}

/* `marked` is a rule with a `$` before the column that the error must name. */
static void refused(const char *marked, const char *cause)
{
    int before = (int)strcspn(marked, "$");
    const char *text = arena_format(&arena, "%.*s%s", before, marked, marked + before + 1);
    const char *error = rule_table_add_user(&arena, &(struct rule_table){0}, text);
    const char *start = arena_format(&arena, "rule:1:%d: ", before + 1);
    const char *end = arena_format(&arena, "\n%s\n%*s^", text, before, "");
    if (!error || strncmp(error, start, strlen(start)) != 0 || !strstr(error, cause) ||
        strcmp(strchr(error, '\n'), end) != 0)
        fail_msg("%s gave %s", marked, error ? error : "no error");
}

static void mistakes_are_pointed_at(void **unused)
{
    (void)unused;
    refused("$", "expected a name");
    refused("r: $fmull(a, b) -> a", "unknown opcode `fmull`");
    refused("r: fadd(a, $texture(b)) -> a", "not arithmetic");
    refused("r: $fadd(a) -> a", "takes 2 operands, not 1");
    refused("r: ffma(a, b, c, $d) -> a", "too many operands");
    refused("r: fadd(a, b $-> a", "expected `,` or `)`");
    refused("r: fadd(a, b)$", "expected `when` or `->`");
    refused("r: fadd(a, b) ->$", "expected a name");
    refused("r: fadd(a, b) $=> a", "the arrow is `->`");
    refused("r: fadd(a, b) $\xe2\x86\x92 a", "ASCII");
    refused("r: fadd(a, b) -> $c", "`c` is not in the pattern");
    refused("r: fadd(a, b) -> a $b", "expected the end of the rule");
    refused("r: fadd(a, B) -> a $when B == 0", "goes before");
    refused("r$ fadd(a, b) -> a", "expected `:`");
    refused("$my-rule: fadd(a, b) -> a", "name is made of");
    refused("r: $a -> a", "starts with an opcode");
    refused("r: fneg(a $+ b) -> a", "made of opcodes");
    refused("r: fadd(a, $-a) -> 0", "write fneg");
    refused("r: iadd(a, $1.5) -> a", "is a float");
    refused("r: iadd(a, $4294967296) -> a", "does not fit");
    refused("r: fadd(a, $1e39) -> a", "does not fit");
    refused("r: fadd(a, $1.2.3) -> a", "not a number");
    refused("r: iadd(a, $0x) -> a", "not a number");
    refused("r: flt(a, a) -> $1", "all clear or all set");
    refused("r: iadd(a, B) when $B -> a", "expected a comparison");
    refused("r: iadd(a, B) when 0 < B $< 4 -> a", "do not chain");
    refused("r: iand(ult(x, A), ilt(x, B)) when A $< B -> x", "write ilt or ult");
    refused("r: iand(flt(x, A), ilt(x, B)) when A $== B -> x", "a float and an integer");
    refused("r: fadd(a, B) when B $& 1 == 0 -> a", "does not take floats");
    refused("r: fneg(a) when $once(a) -> a", "within the pattern");
    refused("~r: fadd(a, B) when $safe(a + B) -> a", "arithmetic on constants");
    refused("r: fneg(a) when has($flarp) -> a", "unknown opcode");
    refused("r: fneg(a) when has($1) -> a", "the name of an opcode");
    refused("r: fneg(a@$24) -> a", "8, 16, 32, 64 or a name");
    refused("r: fneg(a@$) -> a", "expected a size");
    refused("r: fneg(a@$n) -> a", "by capitals");
    refused("r: fadd(A, b@$A) -> b", "name nothing else");
    refused("r: fneg($a@8) -> a", "cannot have");
    refused("r: fadd(a@16, $b@64) -> a", "cannot have 16 bits");
    refused("r: flt(a@16, b) -> $a", "cannot have 32 bits");
    refused("r: $fneg(a@N) when N == 8 -> a", "applies at no size");
    refused("r: ineg(a@N) -> $18446744073709551616", "does not fit in 64 bits");
    refused("r: fneg(a) -> $integral(a)", "belongs in the condition");
}

static const char *repeated(const char *text, unsigned count)
{
    return count ? arena_format(&arena, "%s%s", repeated(text, count - 1), text) : "";
}

static void limits_are_named(void **unused)
{
    (void)unused;
    const char *texts[] = {
        arena_format(&arena, "%sa%s -> a", repeated("fneg(", 17), repeated(")", 17)),
        arena_format(&arena, "fneg(a) -> a%s", repeated(" + a", 300)),
        arena_format(&arena, "fneg(a) -> %sa", repeated("(", 1000)),
        arena_format(&arena, "fneg(a) -> %sa", repeated("-", 1000)),
    };
    for (unsigned at = 0; at < ARRAY_LENGTH(texts); at++)
        assert_non_null(
            strstr(rule_table_add_user(&arena, &(struct rule_table){0}, texts[at]), "limit"));
}

static void a_chain_of_negations_is_read_at_once(void **unused)
{
    (void)unused;
    refused(arena_format(&arena, "fneg(a) when %s$a -> a", repeated("!", 90)), "a comparison");
}

static const char *add_file(struct rule_table *table, const char *text)
{
    return rule_table_add_file(&arena, table, "some/topic.rules", text, strlen(text));
}

static void a_file_may_come_from_any_editor(void **unused)
{
    (void)unused;
    struct rule_table table = {0};
    assert_null(add_file(&table, "\xef\xbb\xbf# One\r\n\tone :\tfneg(a)\r\n  -> a # caf\xc3\xa9\r\n"
                                 "[late extract]\r\n~two: fabs(a) -> a"));
    const struct rule *rules = table.rules.items;
    assert_int_equal(table.rules.count, 2);
    assert_true(rules[0].line == 2 && !rules[0].inexact && rules[0].sets == 1 << RULES_MAIN);
    assert_true(rules[1].line == 5 && rules[1].inexact &&
                rules[1].sets == (1 << RULES_LATE | 1 << RULES_EXTRACT));
    assert_string_equal(rules[1].text, "~two: fabs(a) -> a");
    assert_true(rule_table_has_name(&table, "topic") && rule_table_has_name(&table, "two"));
    assert_false(rule_table_has_name(&table, "three"));
}

static void names_are_unique(void **unused)
{
    (void)unused;
    struct rule_table table = {0};
    assert_string_equal(add_file(&table, "one: fneg(a) -> a\n~one: fabs(a) -> a\n"),
                        "some/topic.rules:2:2: line 1 of topic has this name already\n"
                        "~one: fabs(a) -> a\n ^");
    assert_null(rule_table_add_user(&arena, &table, "one: fsat(a) -> a"));
    assert_string_equal(rule_table_names(&arena, &table)[0], "built_in_one");
    assert_string_equal(rule_table_names(&arena, &table)[1], "one");
    assert_non_null(rule_table_add_user(&arena, &table, "one: fsin(a) -> a"));
    assert_non_null(strstr(add_file(&table, "fneg(a) -> a"), "starts with its name"));
}

int main(void)
{
    arena_create(&arena, ARENA_DEFAULT_LIMIT);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_take_the_type_of_their_operand),
        cmocka_unit_test(operators_bind_as_in_python),
        cmocka_unit_test(conditions_on_values_are_questions),
        cmocka_unit_test(a_rule_has_an_instance_for_each_size),
        cmocka_unit_test(mistakes_are_pointed_at),
        cmocka_unit_test(limits_are_named),
        cmocka_unit_test(a_chain_of_negations_is_read_at_once),
        cmocka_unit_test(a_file_may_come_from_any_editor),
        cmocka_unit_test(names_are_unique),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
