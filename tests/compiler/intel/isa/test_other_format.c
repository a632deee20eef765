/* The encoder and the decoder follow their table: with fields, types and opcodes moved, the bytes
 * change and the instructions come back. */
#include "intel/isa/decoder.h"
#include "intel/isa/encoder.h"
#include "tests/compiler/intel/isa/assemble.h"

#include <stdarg.h>

#include <cmocka.h>

static struct arena arena;

/* A format with just `mov`. No instruction has the opcode 0, so none is compacted. */
static const struct gen_encoding other = {
    .opcodes = {.code = {[GEN_MOV] = 0x61}, .opcode = {[0x61] = GEN_MOV}},
    .register_types = {{[GEN_F] = 2, [GEN_D] = 1}, {[2] = GEN_F, [1] = GEN_D}, .known_codes = 6},
    .opcode = {{{14, 8}}, 1},
    .execution_size = {{{2, 0}}, 1},
    .saturate = {{{127, 127}}, 1},
    .dst = {.file = {{{16, 16}}, 1},
            .type = {{{18, 17}}, 1},
            .horizontal = {{{20, 19}}, 1},
            .number = {{{63, 60}, {67, 64}}, 2}},
    .src = {{.file = {{{24, 24}}, 1}, .type = {{{26, 25}}, 1}, .number = {{{39, 32}}, 1}}},
    .compact.common.fixed = {{{{{14, 8}}, 1}, 0}},
};

static void encode(void *program)
{
    struct gen_code code =
        gen_encode_with(&other, &arena, INTEL_DEFAULT_DEVICE, *(struct gen_program *)program);
    static const uint64_t expected[2] = {0xA0000004030D6103, 0x8000000000000005};
    assert_int_equal(code.size, sizeof expected);
    assert_memory_equal(code.bytes, expected, sizeof expected);
    *(struct gen_program *)program = gen_decode_with(&other, &arena, INTEL_DEFAULT_DEVICE, code);
}

static void an_instruction_comes_back_from_other_bits(void **state)
{
    (void)state;
    struct gen_inst inst = INST(MOV, 8, F(0x5A), {SCALAR(4, 0, D)}, .saturate = true);
    struct gen_program program = PROGRAM(inst);
    assert_null(arena_attempt(&arena, encode, &program));
    char before[GEN_TEXT_SIZE], after[GEN_TEXT_SIZE];
    gen_format(before, &inst);
    gen_format(after, program.insts);
    assert_string_equal(after, before);
}

static void an_opcode_that_the_table_lacks_is_refused_by_name(void **state)
{
    (void)state;
    const char *refusal = arena_attempt(&arena, encode, &PROGRAM(INST(FRC, 8, F(2), {F(4)})));
    assert_true(refusal && strstr(refusal, "has no frc instruction"));
}

int main(void)
{
    arena_create(&arena, ARENA_DEFAULT_LIMIT);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_instruction_comes_back_from_other_bits),
        cmocka_unit_test(an_opcode_that_the_table_lacks_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
