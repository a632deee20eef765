/* The tests of the back end share these. */
#include "tests/compiler/intel/compiling.h"

#include "check/differential/check.h"
#include "intel/isa/code.h"
#include "tests/compiler/ir/cases.h"

#include <stdlib.h>

int open_arena(void **state)
{
    *state = malloc(sizeof(struct arena));
    arena_create(*state, ARENA_DEFAULT_LIMIT);
    return 0;
}

int close_arena(void **state)
{
    arena_destroy(*state);
    free(*state);
    return 0;
}

static struct gen_program decoded(struct arena *arena, const struct gen_binary *binary)
{
    return gen_decode(arena, binary->device, (struct gen_code){binary->code, binary->size});
}

struct intel_result compile_and_run(struct arena *arena, struct options options, const char *text)
{
    const struct ir_program *program = program_from_text(arena, text);
    struct intel_result result;
    options.validate = options.validate ? options.validate : 2;
    intel_compile(arena, &options, program, &result);
    struct check_result checks[INTEL_MAX_BINARIES];
    check_program(arena, &(struct check_subject){program, program, &result, NULL, NULL}, checks);
    for (uint32_t at = 0; at < result.count; at++) {
        if (checks[at].verdict == VERDICT_RIGHT)
            continue;
        gen_print(arena, stderr, decoded(arena, &result.binaries[at]));
        fputs(text, stderr);
        fail_msg("%s", checks[at].detail);
    }
    return result;
}

static unsigned opcode_named(const char *word)
{
    for (unsigned op = 0; op < GEN_OPCODE_COUNT; op++) {
        if (gen_opcodes[op].mnemonic && !strcmp(gen_opcodes[op].mnemonic, word))
            return op;
    }
    fail_msg("there is no instruction %s", word);
    return 0;
}

void expect_mnemonics(struct arena *arena, const struct gen_binary *binary, const char *expected)
{
    struct gen_program program = decoded(arena, binary);
    int surplus[GEN_OPCODE_COUNT] = {0};
    for (uint32_t at = 0; at < program.count; at++)
        surplus[gen_is_send(&program.insts[at]) ? GEN_SEND : program.insts[at].op]++;
    char *rest = arena_string(arena, expected, strlen(expected));
    while (rest)
        surplus[opcode_named(strsep(&rest, " "))]--;
    for (unsigned op = 0; op < GEN_OPCODE_COUNT; op++) {
        if (!surplus[op] || op == GEN_NOP)
            continue;
        gen_print(arena, stderr, program);
        fail_msg("expected %s", expected);
    }
}
