/* Instructions to bytes, bytes to instructions, and both to text. */
#include "tests/compiler/intel/isa/assemble.h"

#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static struct arena arena;

static struct gen_code from_hex(const char *digits)
{
    uint32_t size = strlen(digits) / 2;
    uint8_t *bytes = NEW_ARRAY(&arena, uint8_t, size);
    for (uint32_t i = 0; i < size; i++)
        bytes[i] = strtoul((char[]){digits[2 * i], digits[2 * i + 1], 0}, NULL, 16);
    return (struct gen_code){bytes, size};
}

/* With single spaces. */
static const char *text_of(const struct gen_inst *inst)
{
    char wide[GEN_TEXT_SIZE], *text = NEW_ARRAY(&arena, char, GEN_TEXT_SIZE), *end = text;
    gen_format(wide, inst);
    for (const char *at = wide; *at; at++)
        if (at[0] != ' ' || at[1] != ' ')
            *end++ = *at;
    return text;
}

/* The bytes are what Intel's assembler, iga64, makes of each instruction. */
static void agrees_with_intels_assembler(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"010b012007020400", "mov (8) r2:f r4:f"},
        {"40208080e83a402180408d3acc200000", "add.sat (16|M16) r10:f -r4:f (abs)r6.3:f"},
        {"020071002b0a402060008d0ef9ffffff", "(~f1.1) sel (8) r2:d r3:d -7:d"},
        {"10008005e23a002060008d3e0000003f", "cmp.lt.f1.0 (16) null:f r3:f 0.5:f"},
        {"010060004c3650200000000010325476", "mov (8) r2.8:uw 0x76543210:v NoMask"},
        {"01006000681a40408200ae0000000000", "mov (8) r2<2>:w r4.1<16;8,2>:w"},
        {"010000000c474820f0debc9a78563412", "mov (1) r2.1:uq 0x123456789abcdef0:uq NoMask"},
        {"056b01a0070203ff", "and (8) r2:ud ~r3:ud 0xff:ud"},
        {"0100600008024020c081e08100000000", "mov (8) r2:ud r[a0.0-64]<1,0>:ud"},
        {"5b01800000011e02c94b00390c200702", "mad (16) r2:f r4.5:f -r6:f r8:f"},
        {"5b29003014201810", "mad (8) r2:f r4.5:f -r6:f r8:f"},
        {"5c4206a002271810", "lrp.sat (16) r100:f r4:f r6:f r8.7:f"},
        {"3800600ae83a402060008d3a80008d00", "math.pow (8) r2:f r3:f r4:f"},
        {"01000000441220263c00000000000000", "mov (1) f1.0:uw r1.14:uw NoMask"},
        {"31008002080240218000000603018408", "send (16) r10-r17 r4-r7 sample surface=3 sampler=1"},
        {"3300600610800700080e000017000882", "sends (8) null r112, r120-r127 urb write slot=1 EOT"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct gen_code theirs = from_hex(cases[i][0]);
        struct gen_program program = gen_decode(&arena, INTEL_DEFAULT_DEVICE, theirs);
        assert_int_equal(program.count, 1);
        assert_string_equal(text_of(program.insts), cases[i][1]);
        struct gen_code ours = gen_encode(&arena, INTEL_DEFAULT_DEVICE, program);
        assert_string_equal(text_of(gen_decode(&arena, INTEL_DEFAULT_DEVICE, ours).insts),
                            cases[i][1]);
        if (program.insts->compacted)
            assert_memory_equal(ours.bytes, theirs.bytes, theirs.size);
    }
}

static uint64_t seed = 1;
static uint32_t rarity;

static uint32_t draw(uint32_t limit)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (seed >> 32) % limit;
}

/* Mostly 0, since only usual values have a compact form. */
static uint32_t seldom(uint32_t limit)
{
    return draw(rarity) ? 0 : draw(limit);
}

static struct gen_operand draw_operand(unsigned type, bool is_source)
{
    type = draw(8) ? type : draw(GEN_HF + 1);
    unsigned offset = seldom(GEN_REGISTER_SIZE) & -gen_type_size(type);
    struct gen_operand operand = gen_strided(draw(GEN_MAX_REGISTERS), offset, type, 1);
    if (!draw(16))
        operand = gen_indirect(seldom(16), (int)draw(1024) - 512, type);
    if (!is_source)
        return gen_region(operand, 0, 0, 1 << seldom(3));
    if (!draw(3))
        operand = gen_region(operand, 0, 1, 0);
    else if (!draw(4))
        operand = gen_region(operand, (1 << draw(7)) / 2, 1 << draw(5), (1 << draw(4)) / 2);
    operand.negate = seldom(2);
    operand.absolute = seldom(2);
    return operand;
}

static struct gen_inst draw_instruction(void)
{
    struct gen_inst inst = {.size = draw(4) ? 8 << draw(2) : 1 << draw(6)};
    do
        inst.op = draw(GEN_OPCODE_COUNT);
    while (!gen_opcodes[inst.op].sources);
    inst.channel_offset = 4 * seldom(8);
    inst.predicate = seldom(GEN_PREDICATE_COUNT);
    inst.invert_predicate = inst.predicate && draw(2);
    inst.flag = seldom(4);
    inst.no_mask = seldom(2);
    inst.saturate = seldom(2);
    inst.write_accumulator = seldom(2);
    if (gen_is_send(&inst)) {
        inst.sfid = draw(16);
        inst.descriptor = gen_lengths(draw(16), draw(17), draw(2)) | draw(1 << 19);
        inst.extended_descriptor = seldom(1 << 16) << 16;
        inst.second_length = gen_opcodes[inst.op].form == GEN_FORM_SPLIT_SEND ? draw(16) : 0;
        inst.dst = gen_region(UD(draw(GEN_MAX_REGISTERS)), 0, 0, 1);
        for (unsigned i = 0; i < gen_source_count(&inst); i++)
            inst.src[i] = UD(draw(GEN_MAX_REGISTERS));
        return inst;
    }
    *(inst.op == GEN_MATH ? &inst.math : &inst.condition) = draw(2) * draw(16);
    unsigned type = (unsigned[]){GEN_F, GEN_F, GEN_D, GEN_UD, GEN_UW}[draw(5)];
    unsigned count = gen_source_count(&inst);
    inst.dst = draw_operand(type, false);
    for (unsigned i = 0; i < count; i++)
        inst.src[i] = draw_operand(type, true);
    if (!draw(3))
        inst.src[count - 1] =
            gen_immediate(draw(2) ? draw(UINT32_MAX) : draw(0x2400) - 0x1200, type);
    return inst;
}

/* Compaction may give a lone immediate another type in which it has the same bits. */
static void undo_restatement(struct gen_inst *decoded, const struct gen_inst *original)
{
    struct gen_operand *source = decoded->src;
    if (source->file != GEN_IMMEDIATE || !decoded->compacted)
        return;
    if (source->type == GEN_VF && source->immediate == 0 && original->src->type == GEN_F)
        source->type = GEN_F;
    if (source->type == GEN_UD && original->src->type == GEN_D && original->dst.type == GEN_D &&
        !decoded->condition && !decoded->saturate)
        source->type = decoded->dst.type = GEN_D;
}

static void legal_instructions_come_back(void **state)
{
    (void)state;
    unsigned counts[GEN_FORM_BARE][2] = {0};
    for (unsigned round = 0; round < 60000; round++) {
        arena_release(&arena, 0);
        rarity = round % 2 ? 4 : 40;
        struct gen_program program = PROGRAM(draw_instruction(), END_OF_VERTEX);
        if (gen_validate(&arena, INTEL_DEFAULT_DEVICE, program))
            continue;
        struct gen_code code = gen_encode(&arena, INTEL_DEFAULT_DEVICE, program);
        struct gen_program decoded = gen_decode(&arena, INTEL_DEFAULT_DEVICE, code);
        assert_null(gen_validate(&arena, INTEL_DEFAULT_DEVICE, decoded));
        struct gen_code again = gen_encode(&arena, INTEL_DEFAULT_DEVICE, decoded);
        assert_int_equal(decoded.count, 2);
        assert_int_equal(again.size, code.size);
        assert_memory_equal(again.bytes, code.bytes, code.size);

        undo_restatement(decoded.insts, program.insts);
        /* Three-source forms keep only whether a source is scalar. */
        for (unsigned i = 0; i < 3 && gen_is_three_source(program.insts); i++) {
            struct gen_operand *source = &program.insts->src[i];
            *source = gen_is_scalar(*source) ? gen_region(*source, 0, 1, 0)
                                             : gen_region(*source, 4, 4, 1);
        }
        assert_string_equal(text_of(decoded.insts), text_of(program.insts));
        assert_int_equal(decoded.insts->descriptor, program.insts->descriptor);
        counts[gen_opcodes[program.insts->op].form][decoded.insts->compacted]++;
    }
    for (unsigned form = GEN_FORM_ALU; form <= GEN_FORM_SPLIT_SEND; form++)
        assert_true(counts[form][false] > 50);
    assert_true(counts[GEN_FORM_ALU][true] > 500 && counts[GEN_FORM_THREE_SOURCE][true] > 20);
}

static void branches_keep_their_targets_through_compaction(void **state)
{
    (void)state;
    struct gen_inst small = INST(MOV, 8, F(2), {F(4)}), large = INST(MOV, 8, F(2), {FLOAT(1)});
    struct gen_program program =
        PROGRAM(small, BRANCH(IF, PREDICATED), BRANCH(BREAK, PREDICATED), BRANCH(ELSE),
                BRANCH(HALT, PREDICATED, .uip = 10), large, BRANCH(ENDIF), BRANCH(CONT, PREDICATED),
                BRANCH(WHILE, .jip = 0), BRANCH(HALT, .uip = 10), END_OF_VERTEX);
    gen_resolve_branches(&arena, program);
    assert_null(gen_validate(&arena, INTEL_DEFAULT_DEVICE, program));
    char *listing;
    size_t size;
    FILE *out = open_memstream(&listing, &size);
    gen_print(&arena, out,
              gen_decode(&arena, INTEL_DEFAULT_DEVICE,
                         gen_encode(&arena, INTEL_DEFAULT_DEVICE, program)));
    fclose(out);
    assert_string_equal(listing,
                        "L1:\n"
                        "    mov (8)                   r2:f              r4:f\n"
                        "    (f0.0) if (8)             jip=L3 uip=L4\n"
                        "    (f0.0) break (8)          jip=L2 uip=L5\n"
                        "L2:\n"
                        "    else (8)                  jip=L4 uip=L4\n"
                        "L3:\n"
                        "    (f0.0) halt (8)           jip=L4 uip=L6\n"
                        "    mov (8)                   r2:f              1:f\n"
                        "L4:\n"
                        "    endif (8)                 jip=L5\n"
                        "    (f0.0) cont (8)           jip=L5 uip=L5\n"
                        "L5:\n"
                        "    while (8)                 jip=L1\n"
                        "    halt (8)                  jip=L6 uip=L6\n"
                        "L6:\n"
                        "    send (8)                  null              r112-r113         "
                        "urb write slot=0 EOT\n");
    free(listing);
}

static void decode(void *code)
{
    gen_decode(&arena, INTEL_DEFAULT_DEVICE, *(struct gen_code *)code);
}

static void bytes_that_are_no_code_are_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"010b0120070204000100", "byte 8: the code ends within an instruction"},
        {"01006000681a4040", "byte 0: the code ends within an instruction"},
        {"7f006000681a40408200ae0000000000", "byte 0: 0x7f is no Gen9 opcode"},
        {"0100e000681a40408200ae0000000000", "byte 0: a field of this mov has a reserved value"},
        {"25006000000e00000000000020000000", "byte 0: the branch does not lead to an instruction"},
        {"25006000000e00000000000008000000", "byte 0: the branch does not lead to an instruction"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct gen_code code = from_hex(cases[i][0]);
        const char *refusal = arena_attempt(&arena, decode, &code);
        assert_non_null(refusal);
        assert_string_equal(refusal, cases[i][1]);
    }
}

int main(void)
{
    arena_create(&arena, ARENA_DEFAULT_LIMIT);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_intels_assembler),
        cmocka_unit_test(legal_instructions_come_back),
        cmocka_unit_test(branches_keep_their_targets_through_compaction),
        cmocka_unit_test(bytes_that_are_no_code_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
