/* Division by a constant against the opcode's own definition, where it is likeliest to be off by
 * one: around multiples of the divisor at both ends of the range. */
#include "ir/evaluate.h"
#include "passes/passes.h"
#include "tests/compiler/ir/cases.h"

#include <inttypes.h>
#include <stdarg.h>

#include <cmocka.h>

static uint64_t run(const struct ir_shader *shader, uint64_t input)
{
    uint64_t values[64] = {0}, result = 0;
    assert_in_range(shader->count, 1, ARRAY_LENGTH(values));
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        assert_false(ir_op_is(inst->op, IR_DIVISION));
        if (inst->op == IR_OUTPUT)
            result |= values[inst->src[0]] << 32 * inst->index;
        else if (ir_op_is(inst->op, IR_ARITHMETIC))
            values[at] = ir_evaluate_sized(inst->op, ir_operating_size(shader, inst), 0,
                                           values[inst->src[0]], values[inst->src[1]], 0);
        else
            values[at] = inst->op == IR_INPUT ? (uint32_t)(input >> 32 * (inst->index - 80))
                                              : ir_constant(inst);
    }
    return result;
}

/* The dividend is cut to `mask`, which tells the pass its range. */
static const char *division_text(struct arena *arena, unsigned op, unsigned bits, uint64_t mask,
                                 uint64_t divisor)
{
    const char *size = bits == 32 ? "" : arena_format(arena, ":%u", bits);
    const char *narrow = bits == 64 ? "ior:64 %w, %w" : arena_format(arena, "u2u%u %%w", bits);
    return arena_format(arena,
                        "%%x = input 80\n%%y = input 81\n%%w = pack_64_2x32_split %%x, %%y\n"
                        "%%n = %s\n%%a = iand%s %%n, 0x%" PRIx64 "%s\n"
                        "%%q = %s%s %%a, 0x%" PRIx64 "%s\n%%r = %s\n"
                        "%%l = u2u32 %%r\n%%h = unpack_64_2x32_split_y %%r\n"
                        "output 0, %%l\noutput 1, %%h\n",
                        narrow, size, mask, size, ir_ops[op].name, size, divisor, size,
                        bits == 64 ? "ior:64 %q, %q" : "u2u64 %q");
}

static void check_divisor(struct arena *arena, enum ir_bit_size size, uint64_t mask,
                          uint64_t divisor)
{
    const struct options options = default_options();
    const uint64_t ones = ir_all_ones(size), sign = ir_sign_bit(size);
    divisor = MAX(divisor & ones, 1);
    const uint64_t magnitude = MIN(divisor, -divisor & ones), top = sign / magnitude * magnitude;
    const uint64_t centres[] = {0, divisor, -divisor, sign, top, -top, mask / divisor * divisor};
    for (unsigned op = 0; op < IR_OP_COUNT; op++) {
        if (!ir_op_is(op, IR_DIVISION))
            continue;
        struct ir_program *program =
            program_from_text(arena, division_text(arena, op, ir_bits(size), mask, divisor));
        pass_run_named(arena, &(struct pass_optimiser){.options = &options}, program, "divide");
        for (unsigned at = 0; at < 3 * ARRAY_LENGTH(centres); at++) {
            uint64_t value = (centres[at / 3] + at % 3 - 1) & mask;
            assert_int_equal(run(program->shaders[STAGE_FRAGMENT], value),
                             ir_evaluate_sized(op, size, 0, value, divisor, 0));
        }
        arena_reset(arena);
    }
}

static void quotients_and_remainders_are_exact(void **state)
{
    (void)state;
    struct arena arena;
    arena_create(&arena, ARENA_DEFAULT_LIMIT);
    uint64_t random = 1;
    for (uint64_t round = 0; round < UINT64_C(640) * IR_BIT_SIZE_COUNT; round++) {
        enum ir_bit_size size = round % IR_BIT_SIZE_COUNT;
        uint64_t at = 1 + round / IR_BIT_SIZE_COUNT, bits = ir_bits(size);
        random = random * 6364136223846793005u + 1442695040888963407u;
        uint64_t mask = ir_all_ones(size) >> (random >> 63 ? (random >> 40) % bits : 0);
        check_divisor(&arena, size, mask, at);
        check_divisor(&arena, size, mask, -at);
        check_divisor(&arena, size, mask, random >> at % 56);
        check_divisor(&arena, size, mask, (UINT64_C(1) << at % bits) + at / bits % 3 - 1);
    }
    arena_destroy(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(quotients_and_remainders_are_exact)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
