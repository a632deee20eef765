/* Division by a constant against the opcode's own definition, where it is likeliest to be off by
 * one: around multiples of the divisor at both ends of the range. */
#include "ir/evaluate.h"
#include "passes/passes.h"
#include "tests/compiler/ir/cases.h"

#include <stdarg.h>

#include <cmocka.h>

static uint32_t run(const struct ir_shader *shader, uint32_t input)
{
    uint32_t values[64] = {0};
    assert_in_range(shader->count, 1, ARRAY_LENGTH(values));
    for (ir_ref at = 1;; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (inst->op == IR_OUTPUT)
            return values[inst->src[0]];
        assert_false(ir_op_is(inst->op, IR_DIVISION));
        if (ir_op_is(inst->op, IR_ARITHMETIC))
            values[at] = ir_evaluate(inst->op, values[inst->src[0]], values[inst->src[1]], 0);
        else
            values[at] = inst->op == IR_INPUT ? input : inst->index;
    }
}

static void check_divisor(struct arena *arena, uint32_t divisor)
{
    const struct options options = default_options();
    const uint32_t magnitude = MIN(divisor, -divisor), top = IR_SIGN_BIT / magnitude * magnitude;
    const uint32_t centres[] = {
        0, divisor, -divisor, IR_SIGN_BIT, top, -top, UINT32_MAX / divisor * divisor};
    for (unsigned op = 0; op < IR_OP_COUNT; op++) {
        if (!ir_op_is(op, IR_DIVISION))
            continue;
        struct ir_program *program = program_from_text(
            arena, arena_format(arena, "%%a = input 80\n%%q = %s %%a, 0x%x\noutput 0, %%q\n",
                                ir_ops[op].name, divisor));
        pass_run_named(arena, &(struct pass_optimiser){.options = &options}, program, "divide");
        for (unsigned at = 0; at < 3 * ARRAY_LENGTH(centres); at++) {
            uint32_t value = centres[at / 3] + at % 3 - 1;
            assert_int_equal(run(program->shaders[STAGE_FRAGMENT], value),
                             ir_evaluate(op, value, divisor, 0));
        }
        arena_reset(arena);
    }
}

static void quotients_and_remainders_are_exact(void **state)
{
    (void)state;
    struct arena arena;
    arena_create(&arena, ARENA_DEFAULT_LIMIT);
    uint32_t random = 1;
    for (uint32_t at = 1; at <= 640; at++) {
        random = random * 1664525 + 1013904223;
        check_divisor(&arena, at);
        check_divisor(&arena, -at);
        check_divisor(&arena, MAX(random >> at % 24, 1));
        check_divisor(&arena, MAX((1u << at % 32) + at / 32 % 3 - 1, 1));
    }
    arena_destroy(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(quotients_and_remainders_are_exact)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
