/* The native opcodes of all generations. Every property of an opcode is a column here, and their
 * order means nothing. Which of them a generation has, and under what number, is in its encoding.
 */
#ifndef INTEL_ISA_OPCODES_H
#define INTEL_ISA_OPCODES_H

#include <stdint.h>

/* How an opcode's fields are laid out. */
enum gen_form {
    GEN_FORM_INVALID,
    GEN_FORM_ALU,
    GEN_FORM_THREE_SOURCE,
    GEN_FORM_SEND,
    GEN_FORM_SPLIT_SEND,
    GEN_FORM_BRANCH, /* JIP and, with GEN_HAS_UIP, UIP. */
    GEN_FORM_BARE,   /* No operands. */
};

enum gen_trait {
    GEN_HAS_UIP = 1 << 0,
    GEN_JUMPS_FORWARD = 1 << 1, /* Structured control flow whose targets lie ahead. */
    GEN_MESSAGE = 1 << 2,
    GEN_LOGIC = 1 << 3, /* Negation is bitwise. */
    GEN_INTEGER_ONLY = 1 << 4,
    GEN_FLOAT_ONLY = 1 << 5,
    GEN_READS_ACCUMULATOR = 1 << 6,
    GEN_WRITES_ACCUMULATOR = 1 << 7,
    GEN_DOT_PRODUCT = 1 << 8,
    GEN_MULTIPLIES = 1 << 9, /* With two dwords, it costs GEN_COST_DWORD_MULTIPLY. */
    GEN_SELECTS = 1 << 10,   /* Its condition picks a source, and writes no flag. */
    /* With a condition, it sets the flag as a `cmp` of its result with zero would: for floats, and
     * for the equality of dwords. */
    GEN_TESTS_FLOAT = 1 << 11,
    GEN_TESTS_INTEGER = 1 << 12,
    GEN_TAKES_QWORDS = 1 << 13, /* Its sources may have 64 bits. */
    GEN_TAKES_HALVES = 1 << 14, /* They may be half floats. */
    GEN_TAKES_ANY_SIZE = GEN_TAKES_QWORDS | GEN_TAKES_HALVES,
};

/* The rows of a generation's timing table. An opcode names its usual one; its types, its math
 * function or its message can lead to another (see timing.h). */
enum gen_cost_class {
    GEN_COST_FREE,
    GEN_COST_BRANCH,
    GEN_COST_ALU,
    GEN_COST_ALU_64,
    GEN_COST_DWORD_MULTIPLY,
    GEN_COST_PLANE,
    GEN_COST_DOT_PRODUCT,
    GEN_COST_GATHER,  /* A source with an address for each channel. */
    GEN_COST_CONTROL, /* A write to cr0. */
    GEN_COST_MATH,
    GEN_COST_POW,
    GEN_COST_DIVIDE,
    GEN_COST_SAMPLER,
    GEN_COST_URB,
    GEN_COST_RENDER,
    GEN_COST_CONSTANT,
    GEN_COST_DATA,
    GEN_COST_ATOMIC,
    GEN_COST_FENCE,
    GEN_COST_INTERPOLATOR,
    GEN_COST_BARRIER,
    GEN_COST_SPAWNER,
    GEN_COST_COUNT,
};

/* Name, mnemonic, form, sources, cost class, traits. */
// clang-format off
#define GEN_OPCODES(X) \
    X(MOV,    "mov",    ALU,          1, ALU,         GEN_TAKES_ANY_SIZE) \
    X(SEL,    "sel",    ALU,          2, ALU,         GEN_SELECTS | GEN_TAKES_ANY_SIZE) \
    X(MOVI,   "movi",   ALU,          1, ALU,         GEN_TAKES_ANY_SIZE) \
    X(NOT,    "not",    ALU,          1, ALU, \
      GEN_LOGIC | GEN_INTEGER_ONLY | GEN_TESTS_INTEGER | GEN_TAKES_QWORDS) \
    X(AND,    "and",    ALU,          2, ALU, \
      GEN_LOGIC | GEN_INTEGER_ONLY | GEN_TESTS_INTEGER | GEN_TAKES_QWORDS) \
    X(OR,     "or",     ALU,          2, ALU, \
      GEN_LOGIC | GEN_INTEGER_ONLY | GEN_TESTS_INTEGER | GEN_TAKES_QWORDS) \
    X(XOR,    "xor",    ALU,          2, ALU, \
      GEN_LOGIC | GEN_INTEGER_ONLY | GEN_TESTS_INTEGER | GEN_TAKES_QWORDS) \
    X(SHR,    "shr",    ALU,          2, ALU, \
      GEN_INTEGER_ONLY | GEN_TESTS_INTEGER | GEN_TAKES_QWORDS) \
    X(SHL,    "shl",    ALU,          2, ALU,         GEN_INTEGER_ONLY | GEN_TAKES_QWORDS) \
    X(SMOV,   "smov",   ALU,          2, ALU,         GEN_TAKES_ANY_SIZE) \
    X(ASR,    "asr",    ALU,          2, ALU,         GEN_INTEGER_ONLY | GEN_TAKES_QWORDS) \
    X(CMP,    "cmp",    ALU,          2, ALU,         GEN_TAKES_ANY_SIZE) \
    X(CMPN,   "cmpn",   ALU,          2, ALU,         GEN_TAKES_ANY_SIZE) \
    X(CSEL,   "csel",   THREE_SOURCE, 3, ALU,         GEN_FLOAT_ONLY | GEN_SELECTS) \
    X(BFREV,  "bfrev",  ALU,          1, ALU,         GEN_INTEGER_ONLY) \
    X(BFE,    "bfe",    THREE_SOURCE, 3, ALU,         GEN_INTEGER_ONLY) \
    X(BFI1,   "bfi1",   ALU,          2, ALU,         GEN_INTEGER_ONLY) \
    X(BFI2,   "bfi2",   THREE_SOURCE, 3, ALU,         GEN_INTEGER_ONLY) \
    X(JMPI,   "jmpi",   BRANCH,       0, BRANCH,      0) \
    X(BRD,    "brd",    BRANCH,       0, BRANCH,      0) \
    X(IF,     "if",     BRANCH,       0, BRANCH,      GEN_HAS_UIP | GEN_JUMPS_FORWARD) \
    X(BRC,    "brc",    BRANCH,       0, BRANCH,      GEN_HAS_UIP) \
    X(ELSE,   "else",   BRANCH,       0, BRANCH,      GEN_HAS_UIP | GEN_JUMPS_FORWARD) \
    X(ENDIF,  "endif",  BRANCH,       0, BRANCH,      GEN_JUMPS_FORWARD) \
    X(WHILE,  "while",  BRANCH,       0, BRANCH,      0) \
    X(BREAK,  "break",  BRANCH,       0, BRANCH,      GEN_HAS_UIP | GEN_JUMPS_FORWARD) \
    X(CONT,   "cont",   BRANCH,       0, BRANCH,      GEN_HAS_UIP | GEN_JUMPS_FORWARD) \
    X(HALT,   "halt",   BRANCH,       0, BRANCH,      GEN_HAS_UIP | GEN_JUMPS_FORWARD) \
    X(CALLA,  "calla",  ALU,          2, ALU,         0) \
    X(CALL,   "call",   ALU,          2, ALU,         0) \
    X(RET,    "ret",    ALU,          1, ALU,         0) \
    X(GOTO,   "goto",   BRANCH,       0, BRANCH,      GEN_HAS_UIP) \
    X(JOIN,   "join",   BRANCH,       0, BRANCH,      0) \
    X(WAIT,   "wait",   ALU,          1, FREE,        0) \
    X(SEND,   "send",   SEND,         1, FREE,        GEN_MESSAGE) \
    X(SENDC,  "sendc",  SEND,         1, FREE,        GEN_MESSAGE) \
    X(SENDS,  "sends",  SPLIT_SEND,   2, FREE,        GEN_MESSAGE) \
    X(SENDSC, "sendsc", SPLIT_SEND,   2, FREE,        GEN_MESSAGE) \
    X(MATH,   "math",   ALU,          2, MATH,        GEN_TAKES_HALVES) \
    X(ADD,    "add",    ALU,          2, ALU, \
      GEN_TESTS_FLOAT | GEN_TESTS_INTEGER | GEN_TAKES_ANY_SIZE) \
    X(MUL,    "mul",    ALU,          2, ALU, \
      GEN_TESTS_FLOAT | GEN_MULTIPLIES | GEN_TAKES_ANY_SIZE) \
    X(AVG,    "avg",    ALU,          2, ALU,         GEN_INTEGER_ONLY) \
    X(FRC,    "frc",    ALU,          1, ALU,         GEN_FLOAT_ONLY | GEN_TESTS_FLOAT) \
    X(RNDU,   "rndu",   ALU,          1, ALU,         GEN_FLOAT_ONLY | GEN_TESTS_FLOAT) \
    X(RNDD,   "rndd",   ALU,          1, ALU,         GEN_FLOAT_ONLY | GEN_TESTS_FLOAT) \
    X(RNDE,   "rnde",   ALU,          1, ALU,         GEN_FLOAT_ONLY | GEN_TESTS_FLOAT) \
    X(RNDZ,   "rndz",   ALU,          1, ALU,         GEN_FLOAT_ONLY | GEN_TESTS_FLOAT) \
    X(MAC,    "mac",    ALU,          2, ALU,         GEN_READS_ACCUMULATOR | GEN_TAKES_ANY_SIZE) \
    X(MACH,   "mach",   ALU,          2, ALU, \
      GEN_INTEGER_ONLY | GEN_READS_ACCUMULATOR | GEN_WRITES_ACCUMULATOR | GEN_MULTIPLIES) \
    X(LZD,    "lzd",    ALU,          1, ALU,         GEN_INTEGER_ONLY) \
    X(FBH,    "fbh",    ALU,          1, ALU,         GEN_INTEGER_ONLY) \
    X(FBL,    "fbl",    ALU,          1, ALU,         GEN_INTEGER_ONLY) \
    X(CBIT,   "cbit",   ALU,          1, ALU,         GEN_INTEGER_ONLY) \
    X(ADDC,   "addc",   ALU,          2, ALU,         GEN_INTEGER_ONLY | GEN_WRITES_ACCUMULATOR) \
    X(SUBB,   "subb",   ALU,          2, ALU,         GEN_INTEGER_ONLY | GEN_WRITES_ACCUMULATOR) \
    X(SAD2,   "sad2",   ALU,          2, ALU,         GEN_INTEGER_ONLY) \
    X(SADA2,  "sada2",  ALU,          2, ALU,         GEN_INTEGER_ONLY | GEN_READS_ACCUMULATOR) \
    X(DP4,    "dp4",    ALU,          2, DOT_PRODUCT, GEN_FLOAT_ONLY | GEN_DOT_PRODUCT) \
    X(DPH,    "dph",    ALU,          2, DOT_PRODUCT, GEN_FLOAT_ONLY | GEN_DOT_PRODUCT) \
    X(DP3,    "dp3",    ALU,          2, DOT_PRODUCT, GEN_FLOAT_ONLY | GEN_DOT_PRODUCT) \
    X(DP2,    "dp2",    ALU,          2, DOT_PRODUCT, GEN_FLOAT_ONLY | GEN_DOT_PRODUCT) \
    X(LINE,   "line",   ALU,          2, ALU,         GEN_FLOAT_ONLY) \
    X(PLN,    "pln",    ALU,          2, PLANE,       GEN_FLOAT_ONLY | GEN_TESTS_FLOAT) \
    X(MAD,    "mad",    THREE_SOURCE, 3, ALU, \
      GEN_FLOAT_ONLY | GEN_TESTS_FLOAT | GEN_TAKES_ANY_SIZE) \
    X(LRP,    "lrp",    THREE_SOURCE, 3, PLANE,       GEN_FLOAT_ONLY | GEN_TESTS_FLOAT) \
    X(NOP,    "nop",    BARE,         0, FREE,        0)
// clang-format on

enum gen_opcode {
    GEN_NO_OPCODE,
#define X(name, ...) GEN_##name,
    GEN_OPCODES(X)
#undef X
        GEN_OPCODE_COUNT,
};

struct gen_opcode_info {
    const char *mnemonic; /* NULL for GEN_NO_OPCODE. */
    uint8_t form, sources, cost_class;
    uint16_t traits;
};

extern const struct gen_opcode_info gen_opcodes[GEN_OPCODE_COUNT];

#endif
