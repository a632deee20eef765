/* The solver on its own, with no values tried first to cover for it. */
#include "check/prove/prove.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

struct bench {
    struct arena arena;
    struct prover *prover;
};

static struct proof prove_text(struct bench *bench, const char *text)
{
    struct rule_table table = {0};
    const char *error = rule_table_add_user(&bench->arena, &table, text);
    if (error)
        fail_msg("%s", error);
    return prove_rule(bench->prover, table.rules.items);
}

static void verdicts_are_right(void **state)
{
    static const struct {
        enum proof_verdict verdict;
        const char *text;
    } cases[] = {
        {PROOF_REFUTED, "fand(a, a) -> a"},
        {PROOF_REFUTED, "fadd(a, 0.0) -> a"},
        {PROOF_REFUTED, "feq(fadd(a, b), 0.0) -> feq(a, fneg(b))"},
        {PROOF_REFUTED, "f2i32(i2f32(a)) when a >= 0 && a <= 16777217 -> a"},
        {PROOF_REFUTED, "imul(a, B) when bit_count(B) <= 1 -> ishl(a, find_lsb(B))"},
        {PROOF_REFUTED, "ishl(ishl(a, B), C) -> ishl(a, B + C)"},
        {PROOF_REFUTED, "iadd(a, b) when !known(a == 0) -> iadd(umax(a, 1), b)"},
        {PROOF_REFUTED, "ine(a, 0) -> b2i32(a)"},
        {PROOF_REFUTED, "fsin(fneg(a)) -> fsin(a)"},
        {PROOF_REFUTED, "bcsel(feq(A, b), c, bcsel(feq(D, b), e, c)) when ine(A, D) "
                        "-> bcsel(feq(D, b), e, c)"},
        {PROOF_REFUTED, "~r: fsqrt(fmul(a, a)) -> a"},
        {PROOF_REFUTED, "~r: fabs(a) -> fmul(fsqrt(a), fsqrt(a))"},
        {PROOF_REFUTED, "~r: ffloor(fadd(a, b)) -> fadd(ffloor(a), ffloor(b))"},
        {PROOF_REFUTED, "~r: fmul(a, 1.0000001) -> a"},
        {PROOF_REFUTED, "fneg(a) when !has(flrp) -> a"},
        {PROOF_REFUTED, "~r: feq(a, a) when has(flrp) && !has(fand) -> true"},
        {PROOF_REFUTED, "iand(a@N, 0xffffffff) -> a"},
        {PROOF_REFUTED, "ishl(a@N, iand(b, 31)) -> ishl(a, b)"},
        {PROOF_REFUTED, "f2f32(f2f16(a@32)) -> a"},
        {PROOF_REFUTED, "f2f16(f2f32(a@64)) -> f2f16(a)"},
        {PROOF_REFUTED, "f2f16_rtz(a) -> f2f16(a)"},
        {PROOF_REFUTED, "feq(a@N, 0.0) -> flt(fabs(a), 0x1p-126)"},
        {PROOF_REFUTED, "u2u64(iadd(a@32, b)) -> iadd(u2u64(a), u2u64(b))"},
        {PROOF_REFUTED,
         "imul(a@64, b) when ushr(a | b, 33) == 0 -> umul_2x32_64(u2u32(a), u2u32(b))"},
        {PROOF_REFUTED,
         "umul_2x32_64(iadd(a, B), C) -> iadd(umul_2x32_64(a, C), umul_2x32_64(B, C))"},
        {PROOF_EXACT, "f2i32(i2f64(a@32)) -> a"},
        {PROOF_EXACT, "fmul(a, 2.0) -> fadd(a, a)"},
        {PROOF_EXACT, "ffma(a, 1.0, c) -> fadd(a, c)"},
        {PROOF_EXACT, "ffma(a, b, -0.0) -> fmul(b, a)"},
        {PROOF_EXACT, "fcos(fneg(a)) -> fcos(a)"},
        {PROOF_EXACT, "~r: iadd(a, 0) -> a"},
        {PROOF_EXACT, "~r: f2u32(fmax(a, 0.0)) -> f2u32(a)"},
        {PROOF_OVER_REALS, "~r: flt(i2f32(a), i2f32(b)) -> ilt(a, b)"},
        {PROOF_OVER_REALS, "~r: ffma(A, a, B) when A == -2.0 * B -> flrp(B, -B, a)"},
        {PROOF_OVER_REALS, "~r: fpow(a, 3.0) -> fmul(a, fmul(a, a))"},
        {PROOF_OVER_REALS, "~r: flog2(fmul(a, a)) -> fmul(flog2(fabs(a)), 2.0)"},
        {PROOF_OVER_REALS, "~r: fmul(fmul(a, B), C) when safe(B * C) -> fmul(a, B * C)"},
        {PROOF_OVER_REALS, "~r: fmul(fadd(a, a), B) when fabs(B) < 1e38 -> fmul(a, 2.0 * B)"},
        {PROOF_REFUTED, "~r: fmul(fadd(a, a), B) when fabs(B) < 2e38 -> fmul(a, 2.0 * B)"},
        {PROOF_REFUTED, "~r: fadd(fadd(a, B), C) when B > 37.0 && B < 38.0 && C > 0.003 && "
                        "C < 0.004 -> fadd(a, B + C)"},
        {PROOF_EXACT, "~r: fmul(bcsel(a, B, C), 2.0) -> bcsel(a, B * 2.0, C * 2.0)"},
        {PROOF_OVER_REALS, "~r: ffloor(fadd(a, 3.0)) -> fadd(ffloor(a), 3.0)"},
        {PROOF_UNDECIDED, "~r: fsin(fadd(a, a)) -> fmul(2.0, fmul(fsin(a), fcos(a)))"},
    };
    for (size_t at = 0; at < ARRAY_LENGTH(cases); at++) {
        struct proof proof = prove_text(*state, cases[at].text);
        if (proof.verdict != cases[at].verdict || proof.vacuous)
            fail_msg("verdict %d for %s", proof.verdict, cases[at].text);
        if (proof.verdict == PROOF_REFUTED && *cases[at].text != '~')
            assert_true(proof.confirmed);
    }
}

static void a_rule_that_never_applies_is_pointed_out(void **state)
{
    assert_true(prove_text(*state, "iand(a, B) when B != B -> a").vacuous);
    assert_true(prove_text(*state, "~r: fadd(a, B) when B < 0.0 && B > 1.0 -> a").vacuous);
}

/* Changes one opcode for a neighbour with the same types, or one literal. */
static bool mutate(struct rule_node *node, unsigned step)
{
    if (node->kind == RULE_LITERAL && node->type != IR_BOOL) {
        node->value ^=
            node->type == IR_FLOAT ? ir_sign_bit(node->size) >> step % 2 : 1u << step % 5;
        return true;
    }
    unsigned op = node->op + step % 4 + 1;
    if (node->kind != RULE_OPERATION || !ir_op_is(op, IR_ARITHMETIC) ||
        ir_op_sizes(op) != ir_op_sizes(node->op) ||
        ir_ops[op].result_bits != ir_ops[node->op].result_bits ||
        ir_ops[op].result != ir_ops[node->op].result ||
        strcmp(ir_ops[op].sources, ir_ops[node->op].sources) != 0)
        return false;
    node->op = op;
    return true;
}

static void no_broken_rule_is_proved(void **state)
{
    struct bench *bench = *state;
    struct rule_table table = {0};
    assert_null(rule_table_add_built_in(&bench->arena, &table));
    struct prover *prover = prover_create(&bench->arena, (struct proof_options){300, true});
    const char *rounds = getenv("SHADERSTAT_TEST_MUTANTS");
    unsigned wanted = rounds ? strtoul(rounds, NULL, 10) : 60;
    for (uint32_t random = 1, broken = 0; broken < wanted;) {
        random = random * 1664525 + 1013904223;
        struct rule rule = table.rules.items[(random >> 8) % table.rules.count];
        for (unsigned skipped = random >> 4 & 3; skipped && rule.next_instance; skipped--)
            rule = *rule.next_instance;
        rule.next_instance = NULL;
        struct rule_node nodes[RULE_MAX_NODES];
        rule.nodes = memcpy(nodes, rule.nodes, rule.node_count * sizeof *nodes);
        unsigned at = (random >> 20) % rule.node_count;
        struct prove_example example;
        bool applies;
        if (!mutate(&nodes[at], random >> 27) ||
            !prove_find_counter_example(&rule, &example, &applies))
            continue;
        broken++;
        if (prove_rule(prover, &rule).verdict <= PROOF_OVER_REALS)
            fail_msg("proved with node %u as %s or %#" PRIx64 ": %s", at, ir_ops[nodes[at].op].name,
                     nodes[at].value, rule.text);
    }
    prover_destroy(prover);
}

int main(void)
{
    struct bench bench;
    arena_create(&bench.arena, ARENA_DEFAULT_LIMIT);
    bench.prover = prover_create(&bench.arena, (struct proof_options){120000, true});
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(verdicts_are_right, &bench),
        cmocka_unit_test_prestate(a_rule_that_never_applies_is_pointed_out, &bench),
        cmocka_unit_test_prestate(no_broken_rule_is_proved, &bench),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    prover_destroy(bench.prover);
    arena_destroy(&bench.arena);
    return failures;
}
