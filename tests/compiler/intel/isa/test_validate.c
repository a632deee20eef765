/* Each rule of the validator has a case that breaks it, and the nearest legal forms pass. */
#include "tests/compiler/intel/isa/assemble.h"

#include <stdarg.h>

#include <cmocka.h>

static struct arena arena;
static LIST(const char *) broken_rules;

static void program_breaks(const char *rule, struct gen_program program)
{
    const char *report = gen_validate(&arena, INTEL_DEFAULT_DEVICE, program);
    if (!report || !strstr(report, rule))
        fail_msg("expected \"%s\", not: %s", rule, report ? report : "no complaint");
    *APPEND(&arena, broken_rules) = rule;
}

static void breaks(const char *rule, struct gen_inst inst)
{
    program_breaks(rule, PROGRAM(inst, END_OF_VERTEX));
}

static void program_passes(struct gen_program program)
{
    const char *report = gen_validate(&arena, INTEL_DEFAULT_DEVICE, program);
    if (report)
        fail_msg("%s", report);
}

static void passes(struct gen_inst inst)
{
    program_passes(PROGRAM(inst, END_OF_VERTEX));
}

#define MOVE(channels, result, source, ...) INST(MOV, channels, result, {source}, __VA_ARGS__)
#define RAW(...) ((struct gen_operand){__VA_ARGS__})

static void controls(void **state)
{
    (void)state;
    breaks("no such opcode", (struct gen_inst){.op = 0x7F});
    breaks("no such execution size", MOVE(6, F(2), F(4)));
    breaks("no such channel offset", MOVE(16, F(2), F(4), .channel_offset = 24));
    breaks("the channel offset must be a multiple of the execution size",
           MOVE(16, F(2), F(4), .channel_offset = 8));
    breaks("no such predicate", MOVE(8, F(2), F(4), .predicate = GEN_PREDICATE_COUNT));
    breaks("no such condition", MOVE(8, F(2), F(4), .condition = 7));
    breaks("the channels run past the end of the flag register",
           MOVE(16, F(2), F(4), PREDICATED, .flag = GEN_F0_1, .channel_offset = 16));
    passes(MOVE(16, F(2), F(4), PREDICATED, .flag = GEN_F1_0, .channel_offset = 16));
    breaks("this opcode takes no condition",
           INST(MATH, 8, F(2), {F(4)}, .math = GEN_MATH_INV, .condition = GEN_EQ));
    breaks("this opcode takes no function", MOVE(8, F(2), F(4), .math = GEN_MATH_INV));
    breaks("only a send can end the thread", MOVE(8, F(2), F(4), .end_of_thread = true));
    breaks("fewer than 4 channels need NoMask", MOVE(1, F(2), SCALAR(4, 0, F)));
    passes(MOVE(1, F(2), SCALAR(4, 0, F), .no_mask = true));
    breaks("jmpi needs one channel and NoMask", BRANCH(JMPI, .jip = 1));
    program_breaks("no instruction ends the thread", PROGRAM(MOVE(8, F(2), F(4))));
}

static void operands(void **state)
{
    (void)state;
    breaks("not a register", MOVE(8, FLOAT(1), F(4)));
    breaks("a register cannot have this type", MOVE(8, VECTOR(2, VF), F(4)));
    breaks("no such horizontal stride", MOVE(8, REGION(2, 0, W, 8, 8, 3), VECTOR(4, W)));
    breaks("only the GRF can be addressed indirectly",
           MOVE(8, F(2), RAW(.indirect = true, .width = 1)));
    breaks("the offset lies outside the register",
           MOVE(8, RAW(.file = GEN_GRF, .offset = 32), F(4)));
    breaks("an operand is not aligned", MOVE(8, F(2), SCALAR(4, 2, F)));
    breaks("no such register", MOVE(8, F(128), F(4)));
    breaks("a destination takes no modifier", MOVE(8, gen_negate(F(2)), F(4)));
    breaks("a source is null", MOVE(8, F(2), NOTHING(F)));
    breaks("no such width", MOVE(8, F(2), REGION(4, 0, F, 4, 3, 1)));
    breaks("no such vertical stride", MOVE(8, F(2), REGION(4, 0, F, GEN_VXH, 1, 0)));
}

static void immediates(void **state)
{
    (void)state;
    breaks("a three-source instruction takes no immediate",
           INST(MAD, 8, F(2), {F(3), F(4), FLOAT(1)}));
    breaks("only the last source can be an immediate", INST(ADD, 8, F(2), {FLOAT(1), F(4)}));
    breaks("an immediate cannot have this type", MOVE(8, D(2), IMMEDIATE(1, B)));
    breaks("an immediate takes no modifier", MOVE(8, F(2), gen_negate(FLOAT(1))));
    breaks("a 64-bit immediate must be the only source",
           INST(ADD, 8, VECTOR(2, Q), {VECTOR(4, Q), IMMEDIATE(1, Q)}));
    passes(MOVE(8, VECTOR(2, Q), IMMEDIATE(1, Q)));
    breaks("math needs a register as src0", INST(MATH, 8, F(2), {FLOAT(2)}, .math = GEN_MATH_INV));
    breaks("a vector immediate needs a stride of 2 bytes, or 4 for floats",
           MOVE(8, D(2), IMMEDIATE(0x76543210, V)));
    breaks("a vector immediate needs a destination aligned to 16 bytes",
           MOVE(8, STRIDED(2, 8, W, 1), IMMEDIATE(0x76543210, V)));
    passes(MOVE(8, STRIDED(2, 16, W, 1), IMMEDIATE(0x76543210, V)));
}

static void regions(void **state)
{
    (void)state;
    breaks("the width exceeds the execution size", MOVE(4, F(2), F(4)));
    breaks("a width of 1 needs a horizontal stride of 0", MOVE(8, F(2), REGION(4, 0, F, 1, 1, 1)));
    breaks("a0 has only 16 words",
           MOVE(16, F(2), gen_region(gen_indirect(1, 0, GEN_F), GEN_VXH, 1, 0)));
    passes(MOVE(16, F(2), gen_indirect_per_channel(0, GEN_F)));
    breaks("a single row needs a vertical stride of width * horizontal stride",
           MOVE(8, F(2), REGION(4, 0, F, 4, 8, 1)));
    breaks("one channel needs a vertical stride of 0",
           MOVE(1, F(2), REGION(4, 0, F, 1, 1, 0), .no_mask = true));
    breaks("a scalar needs a width of 1", MOVE(8, F(2), REGION(4, 0, F, 0, 4, 0)));
    breaks("a row crosses from one register into the next",
           MOVE(8, F(2), REGION(4, 16, F, 8, 8, 1)));
    passes(MOVE(8, F(2), REGION(4, 16, F, 4, 4, 1)));
    breaks("the destination spans more than two registers", MOVE(32, F(2), FLOAT(1)));
    breaks("the destination runs past the last register", MOVE(16, F(127), F(4)));
    breaks("a source spans more than two registers", MOVE(16, F(2), STRIDED(4, 0, F, 2)));
    breaks("a source runs past the last register", MOVE(16, F(2), F(127)));
    breaks("a source runs past the last register", INST(PLN, 16, F(2), {SCALAR(4, 0, F), F(125)}));
}

static void overlaps(void **state)
{
    (void)state;
    const char *rule = "the first half overwrites what the second half reads";
    breaks(rule, MOVE(16, F(3), F(2)));
    breaks(rule, MOVE(16, F(2), SCALAR(2, 4, F)));
    breaks(rule, MOVE(16, D(2), VECTOR(2, W)));
    breaks(rule, INST(PLN, 16, F(6), {SCALAR(2, 0, F), F(4)}));
    passes(MOVE(16, F(2), F(3)));
    passes(MOVE(16, F(2), F(2)));
    passes(MOVE(16, F(2), SCALAR(3, 4, F)));
}

static void conversions(void **state)
{
    (void)state;
    breaks("bytes and half floats do not convert to or from 64-bit types",
           MOVE(8, VECTOR(2, DF), VECTOR(4, B)));
    breaks("only a plain copy can write packed bytes", MOVE(8, VECTOR(2, B), VECTOR(4, W)));
    passes(MOVE(8, VECTOR(2, B), STRIDED(4, 0, UB, 4)));
    breaks("a narrow destination needs the stride of the execution type",
           MOVE(8, VECTOR(2, W), D(4)));
    breaks("a narrow destination needs the alignment of the execution type",
           MOVE(8, STRIDED(2, 2, W, 2), D(4)));
    passes(MOVE(8, STRIDED(2, 0, W, 2), D(4)));
    breaks("between integers and half floats the destination takes whole dwords",
           MOVE(8, VECTOR(2, HF), VECTOR(4, W)));
    breaks("mixed precision allows no indirect source", MOVE(8, F(2), gen_indirect(0, 0, GEN_HF)));
    breaks("packed half floats from floats need 16-byte alignment and at most 8 channels",
           MOVE(16, VECTOR(2, HF), F(4)));
    passes(MOVE(16, STRIDED(2, 0, HF, 2), F(4)));
    passes(MOVE(16, STRIDED(2, 0, B, 4), STRIDED(4, 0, HF, 2)));
    passes(MOVE(16, STRIDED(2, 2, HF, 2), F(4)));
    breaks("mixed precision in Align16 takes packed registers and at most 8 channels",
           INST(ADD, 8, F(2), {gen_swizzle(F(4), GEN_XYZW), REGION(6, 0, HF, 0, 4, 1)},
                .align16 = true));
    breaks("mixed precision in math needs strided half floats",
           INST(MATH, 8, F(2), {VECTOR(4, HF)}, .math = GEN_MATH_INV));
    passes(INST(MATH, 8, F(2), {STRIDED(4, 0, HF, 2)}, .math = GEN_MATH_INV));
    breaks("half floats from the accumulator need a stride of 2",
           INST(MAC, 8, VECTOR(2, HF), {F(4), F(5)}));
    breaks("this opcode takes no half floats", INST(RNDD, 8, VECTOR(2, HF), {VECTOR(4, HF)}));
    breaks("this opcode takes no 64-bit type", INST(FRC, 8, VECTOR(2, DF), {VECTOR(4, DF)}));
    breaks("64-bit types are limited to 8 channels",
           INST(CMP, 16, NOTHING(Q), {SCALAR(4, 0, Q), SCALAR(5, 0, Q)}, .condition = GEN_LT));
    breaks("only a mov converts to or from doubles",
           INST(ADD, 8, VECTOR(2, DF), {VECTOR(4, DF), F(6)}));
    passes(INST(ADD, 8, VECTOR(2, Q), {VECTOR(4, Q), UD(6)}));
    breaks("qwords cannot be multiplied", INST(MUL, 8, VECTOR(2, Q), {VECTOR(4, Q), D(6)}));
    passes(INST(MUL, 8, VECTOR(2, Q), {D(4), D(6)}));
    breaks("only src0 can have an address for each row",
           INST(ADD, 8, D(2), {D(4), gen_indirect_per_channel(0, GEN_D)}));
    struct gen_operand control = gen_register(GEN_ARF, GEN_ARF_CONTROL, 0, GEN_UD);
    breaks("an instruction that names cr0 must switch threads",
           MOVE(1, UD(2), control, .no_mask = true));
    passes(MOVE(1, UD(2), control, .no_mask = true, .thread_control = GEN_THREAD_SWITCH));
    breaks("mixed precision is limited to 8 channels", INST(ADD, 16, F(2), {F(4), VECTOR(6, HF)}));
}

static void three_sources(void **state)
{
    (void)state;
    breaks("three-source operands must be direct GRF registers",
           INST(MAD, 8, NOTHING(F), {F(3), F(4), F(5)}));
    breaks("three-source operands must be direct GRF registers",
           INST(MAD, 8, F(2), {gen_accumulator(GEN_F), F(4), F(5)}));
    breaks("a three-source destination must be packed",
           INST(MAD, 8, STRIDED(2, 0, F, 2), {F(4), F(5), F(6)}));
    breaks("a three-source destination must be aligned to 16 bytes",
           INST(MAD, 1, SCALAR(2, 4, F), {F(3), F(4), F(5)}, .no_mask = true));
    breaks("32 channels allow no condition here",
           INST(MAD, 32, VECTOR(2, HF), {VECTOR(4, HF), VECTOR(6, HF), VECTOR(8, HF)},
                .condition = GEN_EQ));
    breaks("only a dword can be replicated",
           INST(MAD, 4, VECTOR(2, DF), {SCALAR(3, 0, DF), VECTOR(4, DF), VECTOR(5, DF)}));
    breaks("a three-source operand must be packed or scalar",
           INST(MAD, 8, F(2), {STRIDED(3, 0, F, 2), F(5), F(6)}));
    breaks("a packed three-source operand must be aligned to 16 bytes",
           INST(MAD, 8, F(2), {STRIDED(3, 4, F, 1), F(5), F(6)}));
    passes(INST(MAD, 8, F(2), {SCALAR(3, 4, F), gen_negate(F(5)), gen_absolute(F(6))}));
    breaks("the three sources must have one type", INST(BFE, 8, D(2), {D(3), UD(4), D(5)}));
    breaks("bit fields need dwords", INST(BFE, 8, F(2), {D(3), D(4), D(5)}));
    breaks("the destination must be a float", INST(MAD, 8, D(2), {F(3), F(4), F(5)}));
    breaks("this opcode needs floats", INST(LRP, 8, F(2), {F(3), VECTOR(4, HF), F(5)}));
    breaks("csel needs a condition and no predicate", INST(CSEL, 8, F(2), {F(3), F(4), F(5)}));
    breaks("the sources of bfi2 need its destination's type",
           INST(BFI2, 8, UD(2), {D(3), D(4), D(5)}));
    breaks("bfi2 takes no condition or saturation",
           INST(BFI2, 8, D(2), {D(3), D(4), D(5)}, .condition = GEN_EQ));
}

static void align16(void **state)
{
    (void)state;
    struct gen_operand pairs = gen_swizzle(F(4), GEN_XYXY);
    passes(MOVE(8, F(2), pairs, .align16 = true));
    breaks("Align16 needs a packed destination",
           MOVE(8, STRIDED(2, 0, F, 2), pairs, .align16 = true));
    breaks("Align16 offsets are 0 or 16 bytes",
           MOVE(8, STRIDED(2, 4, F, 1), pairs, .align16 = true));
    breaks("Align16 offsets are 0 or 16 bytes",
           MOVE(8, F(2), gen_advance(pairs, 8), .align16 = true));
    breaks("Align16 widens to 64 bits for at most 2 channels",
           MOVE(4, VECTOR(2, DF), pairs, .align16 = true));
    breaks("Align16 needs a vertical stride of 0, 2 or 4", MOVE(8, F(2), F(4), .align16 = true));
}

static void math(void **state)
{
    (void)state;
    breaks("no such math function", INST(MATH, 8, F(2), {F(4)}, .math = 8));
    breaks("math needs a packed GRF destination",
           INST(MATH, 8, NOTHING(F), {F(4)}, .math = GEN_MATH_SIN));
    breaks("math must split its destination evenly between two registers",
           INST(MATH, 8, STRIDED(2, 8, F, 1), {F(4)}, .math = GEN_MATH_SIN));
    breaks("too many channels for this math function",
           INST(MATH, 16, D(2), {D(4), D(6)}, .math = GEN_MATH_QUOTIENT));
    breaks("the wrong type for this function", INST(MATH, 8, F(2), {D(4)}, .math = GEN_MATH_SIN));
    breaks("the wrong type for this function",
           INST(MATH, 8, D(2), {D(4), UD(5)}, .math = GEN_MATH_QUOTIENT));
    breaks("integer division takes no source modifier",
           INST(MATH, 8, D(2), {gen_negate(D(4)), D(6)}, .math = GEN_MATH_REMAINDER));
    struct gen_inst power = INST(MATH, 16, F(2), {F(4), FLOAT(3)}, .math = GEN_MATH_POW);
    program_breaks("two registers cannot be written directly after pow or fdiv",
                   PROGRAM(power, MOVE(16, F(6), F(8)), END_OF_VERTEX));
    program_passes(PROGRAM(power, NOP, MOVE(16, F(6), F(8)), END_OF_VERTEX));
}

static void opcodes(void **state)
{
    (void)state;
    breaks("the accumulator holds 8 integer products", INST(MACH, 16, D(2), {D(4), D(6)}));
    breaks("of mixed widths, the dword must be src0", INST(MUL, 8, D(2), {VECTOR(3, W), D(4)}));
    breaks("an integer multiply cannot read the accumulator",
           INST(MUL, 8, D(2), {gen_accumulator(GEN_D), D(4)}));
    breaks("a product of integers cannot become a float", INST(MUL, 8, F(2), {D(3), D(4)}));
    breaks("a dword multiply takes no saturation or condition",
           INST(MUL, 8, D(2), {D(3), D(4)}, .condition = GEN_EQ));
    breaks("cmp needs a condition", INST(CMP, 8, F(2), {F(3), F(4)}));
    breaks("sel needs a predicate or a condition", INST(SEL, 8, F(2), {F(3), F(4)}));
    breaks("sel needs a predicate or a condition",
           INST(SEL, 8, F(2), {F(3), F(4)}, PREDICATED, .condition = GEN_LT));
    breaks("pln needs 8 or 16 channels, an aligned plane and whole registers",
           INST(PLN, 8, F(2), {SCALAR(3, 4, F), F(4)}));
    breaks("a logic operation cannot take this condition",
           INST(AND, 8, D(2), {D(3), D(4)}, .condition = GEN_UNORDERED));
    breaks("this opcode needs integers", INST(AND, 8, F(2), {F(3), F(4)}));
    breaks("this opcode needs floats", INST(FRC, 8, F(2), {D(3)}));
    breaks("floats and integers cannot be mixed", INST(ADD, 8, F(2), {F(3), D(4)}));
    breaks("a logic operation cannot take this modifier",
           INST(OR, 8, D(2), {gen_absolute(D(3)), D(4)}));
    breaks("a negated unsigned source allows no condition",
           INST(ADD, 8, UD(2), {gen_negate(UD(3)), UD(4)}, .condition = GEN_EQ));
}

static struct gen_inst split_send(unsigned first, unsigned length, unsigned second, unsigned extra)
{
    return INST(SENDS, 8, NOTHING(UD), {UD(first), UD(second)}, .sfid = GEN_SFID_SAMPLER,
                .descriptor = gen_lengths(length, 0, false), .second_length = extra);
}

static void sends(void **state)
{
    (void)state;
    uint32_t usual = gen_lengths(2, 4, false);
    breaks("a field of the send is out of range", SEND(8, UD(2), UD(8), URB, usual | 1U << 31));
    breaks("a send cannot saturate", SEND(8, UD(2), UD(8), URB, usual, .saturate = true));
    breaks("a payload is whole GRF registers", SEND(8, UD(2), SCALAR(8, 4, UD), URB, usual));
    breaks("the message is empty", SEND(8, UD(2), UD(8), URB, gen_lengths(0, 1, false)));
    breaks("the second payload is too long", SEND(8, UD(2), UD(8), URB, usual, .second_length = 1));
    breaks("the response is too long", SEND(8, UD(2), UD(8), URB, gen_lengths(1, 17, false)));
    breaks("a response is whole GRF registers", SEND(8, SCALAR(2, 16, UD), UD(8), URB, usual));
    breaks("the message runs past the last register", SEND(8, UD(2), UD(127), URB, usual));
    breaks("the message runs past the last register", SEND(8, UD(125), UD(8), URB, usual));
    breaks("the two payloads overlap", split_send(2, 3, 4, 1));
    breaks("the sampler takes at most 11 registers", split_send(2, 6, 8, 6));
    passes(split_send(2, 6, 8, 5));
    breaks("a response that overlaps its payload must not reach the last register",
           SEND(8, UD(124), UD(124), URB, usual));
    passes(SEND(8, UD(123), UD(124), URB, usual));

    uint32_t atomic = usual | gen_a64_atomic_descriptor(false, GEN_ATOMIC_INCREMENT, false, true);
    passes(SEND(8, UD(2), UD(8), DATA1, atomic));
    breaks("an A64 atomic has at most 8 channels", SEND(16, UD(2), UD(8), DATA1, atomic));
    breaks("an A64 message is stateless", SEND(8, UD(2), UD(8), DATA1, atomic & ~0xFFU));
    breaks("of the A64 messages, just those for blocks have a header",
           SEND(8, UD(2), UD(8), DATA1, atomic | GEN_HEADER_PRESENT));
    breaks("shared memory has no block read",
           SEND(8, UD(2), UD(8), DATA0,
                usual | gen_unaligned_block_descriptor(16, GEN_SURFACE_SHARED)));
    struct gen_inst bound = split_send(2, 1, 4, 1);
    bound.extended_in_a0 = true;
    breaks("only a bindless surface has a handle", bound);

    struct gen_inst last = split_send(112, 1, 111, 1);
    last.end_of_thread = true;
    breaks("a message that ends the thread must lie at the top of the register file", last);
    breaks("a message that ends the thread has no response",
           SEND(8, UD(2), UD(112), URB, usual, .end_of_thread = true));
}

static void branches(void **state)
{
    (void)state;
    breaks("the branch leaves the program", BRANCH(ENDIF, .jip = 2));
    breaks("while must jump backwards", BRANCH(WHILE, .jip = 1));
    breaks("JIP must lie ahead, and not beyond UIP", BRANCH(ENDIF, .jip = 0));
    breaks("UIP must be the endif", BRANCH(IF, .jip = 1, .uip = 1));
    program_breaks(
        "UIP must be the while of an enclosing loop",
        PROGRAM(BRANCH(BREAK, .jip = 2, .uip = 2), NOP, BRANCH(WHILE, .jip = 1), END_OF_VERTEX));
    breaks("UIP must follow a closing halt that every channel takes",
           BRANCH(HALT, PREDICATED, .jip = 1, .uip = 1));
    passes(BRANCH(HALT, .jip = 1, .uip = 1));
}

static void a_report_names_each_instruction(void **state)
{
    (void)state;
    const char *report = gen_validate(&arena, INTEL_DEFAULT_DEVICE,
                                      PROGRAM(NOP, MOVE(8, F(128), F(4)), MOVE(6, F(2), F(4))));
    assert_string_equal(report, "instruction 1: no such register: "
                                "mov (8)                   r128:f            r4:f\n"
                                "instruction 2: no such execution size: "
                                "mov (6)                   r2:f              r4:f");
}

/* Every text in the validator that is neither a file name nor a format is a rule. */
static void no_rule_is_without_a_case(void **state)
{
    (void)state;
    struct gen_code file = gen_load(&arena, "compiler/intel/isa/validate.c");
    struct gen_code alu = gen_load(&arena, "compiler/intel/isa/validate_alu.c");
    char *rest = arena_format(&arena, "%.*s%.*s", (int)file.size, (const char *)file.bytes,
                              (int)alu.size, (const char *)alu.bytes);
    unsigned rules = 0;
    for (char *text; strsep(&rest, "\"") && (text = strsep(&rest, "\""));) {
        bool has_case = !strchr(text, ' ') || strchr(text, '%');
        rules += !has_case;
        for (uint32_t i = 0; i < broken_rules.count; i++)
            has_case |= !strcmp(text, broken_rules.items[i]);
        if (!has_case)
            fail_msg("no case breaks the rule \"%s\"", text);
    }
    assert_true(rules > 80);
}

int main(void)
{
    arena_create(&arena, ARENA_DEFAULT_LIMIT);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(controls),
        cmocka_unit_test(operands),
        cmocka_unit_test(immediates),
        cmocka_unit_test(regions),
        cmocka_unit_test(overlaps),
        cmocka_unit_test(conversions),
        cmocka_unit_test(three_sources),
        cmocka_unit_test(align16),
        cmocka_unit_test(math),
        cmocka_unit_test(opcodes),
        cmocka_unit_test(sends),
        cmocka_unit_test(branches),
        cmocka_unit_test(a_report_names_each_instruction),
        cmocka_unit_test(no_rule_is_without_a_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
