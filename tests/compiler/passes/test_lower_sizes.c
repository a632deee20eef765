/* Each expansion against its opcode's own meaning, on a GPU that lacks every size that it may. */
#include "ir/evaluate.h"
#include "ir/features.h"
#include "passes/passes.h"
#include "tests/compiler/ir/cases.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

#include <cmocka.h>

enum { ROUNDS = 3000, MOST_INSTRUCTIONS = 2048 };

static uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return *state ^ *state >> 29;
}

/* Of any length, and often next to a power of two, a whole number or a tie. */
static uint64_t draw(uint64_t *state, enum ir_type type, enum ir_bit_size size)
{
    static const double floats[] = {0,         0.5,       1,        1.5,      2.5, 0x1p52 - 0.5,
                                    0x1p-1074, 0x1p-1023, 0x1p1023, INFINITY, NAN};
    uint64_t bits = next_random(state), choice = next_random(state) >> 16;
    if (type == IR_BOOL)
        return bits >> 40 & 1 ? IR_TRUE : 0;
    if (type == IR_FLOAT && choice % 3)
        return ir_float_bits(size, (choice & 8 ? -1 : 1) *
                                       (choice % 3 == 1 ? floats[bits % ARRAY_LENGTH(floats)]
                                                        : (double)(bits >> 44) / 64));
    if (type != IR_FLOAT && choice % 3 == 1)
        bits = ((uint64_t)1 << bits % 64) + (choice >> 16) % 3 - 1;
    else if (type != IR_FLOAT)
        bits >>= choice % 3 ? (choice >> 16) % 64 : 0;
    return (choice & 256 ? -bits : bits) & ir_all_ones(size);
}

static uint64_t run(const struct ir_shader *shader, const struct ir_features *features,
                    const uint64_t sources[3])
{
    static uint64_t values[MOST_INSTRUCTIONS];
    assert_in_range(shader->count, 1, MOST_INSTRUCTIONS);
    uint64_t result = 0;
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        const ir_ref *src = inst->src;
        if (inst->op == IR_OUTPUT) {
            result |= values[src[0]] << 32 * inst->index;
        } else if (ir_op_is(inst->op, IR_ARITHMETIC)) {
            enum ir_bit_size size = ir_operating_size(shader, inst);
            assert_false(features->lacks_sizes[inst->op] >> size & 1);
            values[at] = ir_evaluate_sized(inst->op, size, ir_float_modes(shader), values[src[0]],
                                           values[src[1]], values[src[2]]);
        } else {
            values[at] = inst->op == IR_INPUT
                             ? (uint32_t)(sources[inst->index / 2] >> 32 * (inst->index % 2))
                             : ir_constant(inst);
        }
    }
    return result;
}

static enum ir_bit_size source_size(unsigned op, unsigned which, enum ir_bit_size size)
{
    return ir_source_is_sized(op, which) ? size : IR_32_BIT;
}

static struct ir_program *program_of(struct arena *arena, unsigned op, enum ir_bit_size size)
{
    const char *text = "", *sources = "";
    for (unsigned at = 0; at < ir_ops[op].source_count; at++) {
        text = arena_format(
            arena,
            "%s%%l%u = input %u\n%%h%u = input %u\n%%w%u = pack_64_2x32_split %%l%u, %%h%u\n", text,
            at, 2 * at, at, 2 * at + 1, at, at, at);
        unsigned bits = ir_bits(source_size(op, at, size));
        if (bits < 64)
            text = arena_format(arena, "%s%%n%u = u2u%u %%w%u\n", text, at, bits, at);
        sources = arena_format(arena, "%s %%%c%u", sources, bits < 64 ? 'n' : 'w', at);
    }
    unsigned bits = ir_bits(ir_result_size(op, size));
    return program_from_text(
        arena, arena_format(arena,
                            "%s%%r = %s:%u%s\n%%w = %s\n%%l = u2u32 %%w\n"
                            "%%h = unpack_64_2x32_split_y %%w\noutput 0, %%l\noutput 1, %%h\n",
                            text, ir_ops[op].name, bits, sources,
                            bits < 64 ? "u2u64 %r" : "ior:64 %r, 0:64"));
}

/* Reciprocals and roots may be off in their last two places. */
static bool agrees(unsigned op, enum ir_bit_size size, uint64_t found, uint64_t wanted)
{
    if (ir_ops[op].result != IR_FLOAT)
        return found == wanted;
    if (isnan(ir_float_value(size, wanted)))
        return isnan(ir_float_value(size, found));
    uint64_t slack =
        ir_op_is(op, IR_FUNCTION) ? 2 : op == IR_FFMA || op == IR_FSIN || op == IR_FCOS;
    return MAX(found, wanted) - MIN(found, wanted) <= slack;
}

static void check_opcode(struct arena *arena, const struct ir_features *features, unsigned op,
                         enum ir_bit_size size, unsigned modes)
{
    struct options options = default_options();
    options.features = features;
    options.validate = 1;
    struct ir_program *program = program_of(arena, op, size);
    program->float_modes[STAGE_FRAGMENT] = modes;
    assert_true(pass_run_named(arena, &(struct pass_optimiser){.options = &options}, program,
                               "lower_sizes"));
    uint64_t state = op;
    for (unsigned round = 0; round < ROUNDS; round++) {
        uint64_t sources[3] = {0};
        for (unsigned at = 0; at < ir_ops[op].source_count; at++)
            sources[at] = draw(&state, ir_source_type(op, at), source_size(op, at, size));
        if (ir_op_is(op, IR_DIVISION) && !sources[1])
            continue;
        uint64_t wanted = ir_evaluate_sized(op, size, modes, sources[0], sources[1], sources[2]);
        uint64_t found = run(program->shaders[STAGE_FRAGMENT], features, sources);
        if (!agrees(op, ir_result_size(op, size), found, wanted))
            fail_msg("%s:%u of %" PRIx64 ", %" PRIx64 " gives %" PRIx64 ", not %" PRIx64,
                     ir_ops[op].name, ir_bits(size), sources[0], sources[1], found, wanted);
    }
    arena_reset(arena);
}

static unsigned lacking_sizes(unsigned op)
{
    if (op == IR_IMUL_2X32_64 || op == IR_UMUL_2X32_64)
        return IR_AT_32;
    if (!ir_op_is(op, IR_ARITHMETIC) || ir_ops[op].result_bits)
        return 0;
    bool is_basic_float =
        ir_source_type(op, 0) == IR_FLOAT &&
        (ir_op_is(op, IR_POLYNOMIAL | IR_MODIFIER | IR_EXTREME) || ir_op_compares(op));
    unsigned kept = op == IR_IADD_SAT || op == IR_UADD_SAT ? 0 : IR_AT_32;
    return ir_op_sizes(op) & ~kept & ~(is_basic_float ? IR_AT_64 : 0);
}

static void expansions_give_the_same_values(void **state)
{
    (void)state;
    struct arena arena;
    arena_create(&arena, ARENA_DEFAULT_LIMIT);
    struct ir_features features = {0};
    for (unsigned op = 0; op < IR_OP_COUNT; op++)
        features.lacks_sizes[op] = lacking_sizes(op);
    for (unsigned op = 0; op < IR_OP_COUNT; op++) {
        for (unsigned size = 0; size < IR_BIT_SIZE_COUNT; size++) {
            if (features.lacks_sizes[op] >> size & 1)
                check_opcode(&arena, &features, op, size, 0);
        }
    }
    const unsigned roundings[] = {IR_FFLOOR, IR_FCEIL, IR_FTRUNC, IR_FROUND_EVEN};
    for (unsigned at = 0; at < ARRAY_LENGTH(roundings); at++)
        check_opcode(&arena, &features, roundings[at], IR_64_BIT, IR_TOWARD_ZERO_64);
    arena_destroy(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(expansions_give_the_same_values)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
