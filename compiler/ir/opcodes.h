/* The opcode table. Names are NIR's. A value has a bit size but no type of its own: an opcode says
 * how it reads its sources. A boolean is 32 bits, all clear or all set. */
#ifndef IR_OPCODES_H
#define IR_OPCODES_H

#include "ir/bit_size.h"
#include "support/stage.h"

#include <stdbool.h>
#include <stdint.h>

enum ir_type { IR_VOID, IR_FLOAT, IR_INT, IR_UINT, IR_BOOL, IR_ANY };

/* Code asks for these, and never for an opcode's place in the table. Only IR_NOP has a fixed
 * place, the first, so that an absent source reads as a nop. */
enum ir_property {
    /* What a pass may do with it. */
    IR_ARITHMETIC = 1 << 0,  /* A function of its sources alone, defined by `ir_evaluate`. */
    IR_COMMUTATIVE = 1 << 1, /* In its first two sources. */
    IR_PURE = 1 << 2,     /* Equal instructions give equal values, and running one is harmless. */
    IR_FLOATING = 1 << 3, /* Has no sources and is in scope everywhere after its definition. */
    IR_VECTOR = 1 << 4,   /* Gives `width` values, which only `component` may read. */
    IR_EFFECT = 1 << 5,   /* Stays, and stays in order, even when unused. */
    IR_MARKER = 1 << 6,   /* Control flow. */
    IR_QUAD = 1 << 7,     /* May read its neighbours' sources: never move it into a branch. */

    /* How little it takes. Each of these implies the next, and the nop has them all. */
    IR_LITERAL = 1 << 8,      /* Its bits are known at compile time. */
    IR_INLINE = 1 << 9,       /* It is no instruction of its own, in the text or in a count. */
    IR_THREAD_WIDE = 1 << 10, /* One value serves every channel. */
    IR_LEAF = 1 << 11,        /* It has no sources, and nothing computes it. */
    IR_SCALAR = 1 << 12,      /* One pure value, with its sources in the instruction itself. */

    /* Families of arithmetic. */
    IR_MODIFIER = 1 << 13, /* Hardware usually does it for free, as part of another instruction. */
    IR_POLYNOMIAL = 1 << 14, /* Float sums and products. */
    IR_FUNCTION = 1 << 15,   /* Reciprocals, roots, powers and logarithms. */
    IR_EXTREME = 1 << 16,    /* A minimum or maximum. */
    IR_PRODUCT = 1 << 17,    /* Of integers. */
    IR_DIVISION = 1 << 18,   /* Of integers, or its remainder. */
    IR_LOGIC = 1 << 19,      /* Bit by bit, so that booleans give a boolean. */
    IR_SHIFT = 1 << 20,      /* The sources after the first count bits, modulo the size. */
    IR_ON_BITS = 1 << 21,    /* Its sources matter as patterns of bits, and not as magnitudes. */

    /* What it accesses. The first three say which enum of operands.h names its sources. */
    IR_BUFFER = 1 << 22,   /* enum ir_memory_source */
    IR_IMAGE = 1 << 23,    /* enum ir_image_source */
    IR_ENTRY = 1 << 24,    /* enum ir_entry_source */
    IR_MUTABLE = 1 << 25,  /* Memory that invocations can write, so that it may be volatile. */
    IR_FENCE = 1 << 26,    /* Orders accesses to memory. */
    IR_LOAD = 1 << 27,     /* Reads neighbouring words at an address, and does nothing else. */
    IR_VARIABLE = 1 << 28, /* An element of a local variable. */

    /* Its form. */
    IR_BARYCENTRICS = 1 << 29, /* Gives a pair of weights, which only `interpolate` may read. */
    IR_VARIADIC = 1 << 30,     /* Has any number of sources, all alike and none absent. */

    /* Its result depends on which channels run it, so it is not pure: it is never moved, merged or
     * speculated. It goes if it is unused. */
    IR_SUBGROUP = 1u << 31,
};

enum ir_stage_mask {
    IR_IN_VS = 1 << STAGE_VERTEX,
    IR_IN_TCS = 1 << STAGE_TESS_CONTROL,
    IR_IN_TES = 1 << STAGE_TESS_EVALUATION,
    IR_IN_GS = 1 << STAGE_GEOMETRY,
    IR_IN_FS = 1 << STAGE_FRAGMENT,
    IR_IN_CS = 1 << STAGE_COMPUTE,
};

#define IR_VALUE (IR_PURE | IR_SCALAR)
#define IR_PLAIN (IR_ARITHMETIC | IR_VALUE)
#define IR_SOURCELESS (IR_VALUE | IR_FLOATING | IR_LEAF)

/* Columns: constant, name, result, the types of the sources, properties, meaning, and then any of
 * the optional members of struct ir_op_info.
 *
 * A source's type is f, i, u, a for any, b for a boolean or c for a count. The last two are 32
 * bits; the others share one size, the operating size, which must be among the row's `sizes`. "*"
 * is a list, in which IR_NONE stands for an absent source; trailing ones are left off. The meaning
 * of an IR_ARITHMETIC opcode is one of:
 *
 *     DEFINE(term)    In terms of other opcodes: OP(IADD, A, BITS(1)), where A, B and C are the
 *                     sources. Folding, the interpreter, the prover, ranges and a lowering all
 *                     follow from this, so such a row is all that a new opcode needs.
 *     COMPUTE(C)      A primitive, as an expression of evaluate.c in the sources' bits a, b, c,
 *                     their signed values i, j and their float values x, y, z. The prover and the
 *                     back end must each be taught it, and their tests fail until they are.
 *     EACH_SIZE(C)    Likewise, for several sizes. evaluate_sized.c compiles it too, with wider
 *                     types and its own SIZE, SIGN, ONES and helpers.
 *     RESIZE(C)       Likewise, if it never has only 32-bit values. Only evaluate_sized.c has it.
 *
 * That of any other opcode is its form in the text:
 *
 *     OPERANDS(...)   Its sources and immediates with their labels, in the vocabulary of form.c.
 *     SOURCES         Just its sources.
 *
 * A comment shows the sources in brackets, then what `index` and `detail` hold. */
// clang-format off
#define IR_OPCODES(X) \
    X(NOP,              "nop",              VOID,  "", \
      IR_LITERAL | IR_INLINE | IR_THREAD_WIDE | IR_LEAF | IR_SCALAR, SOURCES) \
    /* low word, high word */ \
    X(CONST,            "const",            ANY,   "", \
      IR_SOURCELESS | IR_LITERAL | IR_INLINE | IR_THREAD_WIDE, \
      OPERANDS({NUMBER("bits", INDEX)}, {NUMBER("high", DETAIL), OPTIONAL}), \
      .sizes = IR_ALL_SIZES) \
    X(UNDEF,            "undef",            ANY,   "", \
      IR_SOURCELESS | IR_INLINE | IR_THREAD_WIDE, SOURCES, .sizes = IR_ALL_SIZES) \
    /* resource, byte offset */ \
    X(UNIFORM,          "uniform",          ANY,   "",    IR_SOURCELESS | IR_THREAD_WIDE, \
      OPERANDS({NUMBER("resource", INDEX)}, {NUMBER("offset", DETAIL)}), \
      .resources = CONSTANT_BUFFERS, .sort_key = 1) \
    /* A vertex attribute, or a flat input of a fragment shader: location. */ \
    X(INPUT,            "input",            ANY,   "",    IR_SOURCELESS, \
      OPERANDS({LOCATION}), .stages = IR_IN_VS | IR_IN_FS, .sort_key = 2) \
    /* enum ir_system */ \
    X(SYSTEM,           "system",           ANY,   "",    IR_SOURCELESS, \
      OPERANDS({WORD("value", INDEX, systems)}), .sort_key = 3) \
    /* enum ir_barycentric */ \
    X(BARYCENTRIC,      "barycentric",      ANY,   "",    IR_SOURCELESS | IR_BARYCENTRICS, \
      OPERANDS({WORD("mode", INDEX, barycentrics)}), .stages = IR_IN_FS, .sort_key = 4) \
    \
    X(FADD,             "fadd",             FLOAT, "ff", \
      IR_PLAIN | IR_COMMUTATIVE | IR_POLYNOMIAL, EACH_SIZE(output(x + y)), \
      .sizes = IR_FLOAT_SIZES, .alias = {"fsub", IR_FNEG}) \
    X(FMUL,             "fmul",             FLOAT, "ff", \
      IR_PLAIN | IR_COMMUTATIVE | IR_POLYNOMIAL, EACH_SIZE(output(x * y)), \
      .sizes = IR_FLOAT_SIZES, .alias = {"fdiv", IR_FRCP}) \
    X(FFMA,             "ffma",             FLOAT, "fff", \
      IR_PLAIN | IR_COMMUTATIVE | IR_POLYNOMIAL, EACH_SIZE(output(fused(x, y, z))), \
      .sizes = IR_FLOAT_SIZES) \
    X(FLRP,             "flrp",             FLOAT, "fff", IR_PLAIN | IR_POLYNOMIAL, \
      COMPUTE(output(fused(z, y, input(output((1 - z) * x))))), \
      .expansion = OP(FFMA, C, B, OP(FMUL, OP(FADD, BITS(0x3f800000), OP(FNEG, C)), A))) \
    X(FNEG,             "fneg",             FLOAT, "f",   IR_PLAIN | IR_MODIFIER, \
      EACH_SIZE(a ^ SIGN), .sizes = IR_FLOAT_SIZES, .never_rounds = true) \
    X(FABS,             "fabs",             FLOAT, "f",   IR_PLAIN | IR_MODIFIER, \
      EACH_SIZE(a & ~SIGN), .sizes = IR_FLOAT_SIZES, .never_rounds = true) \
    X(FSAT,             "fsat",             FLOAT, "f",   IR_PLAIN | IR_MODIFIER, \
      EACH_SIZE(x > 1 ? output(1) : x > 0 ? a : 0), .sizes = IR_FLOAT_SIZES) \
    X(FSIGN,            "fsign",            FLOAT, "f",   IR_PLAIN, \
      EACH_SIZE((a & SIGN) | (x != 0 ? output(1) : 0)), .sizes = IR_FLOAT_SIZES) \
    X(FMIN,             "fmin",             FLOAT, "ff",  IR_PLAIN | IR_COMMUTATIVE | IR_EXTREME, \
      EACH_SIZE(output(extreme(x, y, false))), .sizes = IR_FLOAT_SIZES, .never_rounds = true) \
    X(FMAX,             "fmax",             FLOAT, "ff",  IR_PLAIN | IR_COMMUTATIVE | IR_EXTREME, \
      EACH_SIZE(output(extreme(x, y, true))), .sizes = IR_FLOAT_SIZES, .never_rounds = true) \
    X(FFLOOR,           "ffloor",           FLOAT, "f",   IR_PLAIN, \
      EACH_SIZE(output(floor(x))), .sizes = IR_FLOAT_SIZES) \
    X(FCEIL,            "fceil",            FLOAT, "f",   IR_PLAIN, \
      EACH_SIZE(output(ceil(x))), .sizes = IR_FLOAT_SIZES) \
    X(FTRUNC,           "ftrunc",           FLOAT, "f",   IR_PLAIN, \
      EACH_SIZE(output(trunc(x))), .sizes = IR_FLOAT_SIZES) \
    X(FROUND_EVEN,      "fround_even",      FLOAT, "f",   IR_PLAIN, \
      EACH_SIZE(output(nearest_even(x))), .sizes = IR_FLOAT_SIZES) \
    X(FFRACT,           "ffract",           FLOAT, "f",   IR_PLAIN, \
      EACH_SIZE(output(x - floor(x))), .sizes = IR_FLOAT_SIZES) \
    X(FRCP,             "frcp",             FLOAT, "f",   IR_PLAIN | IR_FUNCTION, \
      EACH_SIZE(output(1 / x)), .sizes = IR_FLOAT_SIZES) \
    X(FRSQ,             "frsq",             FLOAT, "f",   IR_PLAIN | IR_FUNCTION, \
      EACH_SIZE(output(1 / sqrt((double)x))), .sizes = IR_FLOAT_SIZES) \
    X(FSQRT,            "fsqrt",            FLOAT, "f",   IR_PLAIN | IR_FUNCTION, \
      EACH_SIZE(output(sqrt(x))), .sizes = IR_FLOAT_SIZES) \
    X(FEXP2,            "fexp2",            FLOAT, "f",   IR_PLAIN | IR_FUNCTION, \
      EACH_SIZE(output(exp2(x))), .sizes = IR_AT_16 | IR_AT_32) \
    X(FLOG2,            "flog2",            FLOAT, "f",   IR_PLAIN | IR_FUNCTION, \
      EACH_SIZE(output(log2(x))), .sizes = IR_AT_16 | IR_AT_32) \
    X(FSIN,             "fsin",             FLOAT, "f",   IR_PLAIN, \
      EACH_SIZE(output(sin(x))), .sizes = IR_AT_16 | IR_AT_32) \
    X(FCOS,             "fcos",             FLOAT, "f",   IR_PLAIN, \
      EACH_SIZE(output(cos(x))), .sizes = IR_AT_16 | IR_AT_32) \
    X(FPOW,             "fpow",             FLOAT, "ff",  IR_PLAIN | IR_FUNCTION, \
      EACH_SIZE(output(x < 0 ? NAN : pow(fabs(x), y))), .sizes = IR_AT_16 | IR_AT_32) \
    X(FAND,             "fand",             FLOAT, "ff",  IR_PLAIN | IR_COMMUTATIVE, \
      DEFINE(OP(B2F, OP(IAND, OP(FNEU, A, BITS(0)), OP(FNEU, B, BITS(0)))))) \
    X(FOR,              "for",              FLOAT, "ff",  IR_PLAIN | IR_COMMUTATIVE, \
      DEFINE(OP(B2F, OP(IOR, OP(FNEU, A, BITS(0)), OP(FNEU, B, BITS(0)))))) \
    X(FXOR,             "fxor",             FLOAT, "ff",  IR_PLAIN | IR_COMMUTATIVE, \
      DEFINE(OP(B2F, OP(IXOR, OP(FNEU, A, BITS(0)), OP(FNEU, B, BITS(0)))))) \
    \
    X(FLT,              "flt",              BOOL,  "ff",  IR_PLAIN, \
      EACH_SIZE(truth(x < y)), .sizes = IR_FLOAT_SIZES) \
    X(FGE,              "fge",              BOOL,  "ff",  IR_PLAIN, \
      EACH_SIZE(truth(x >= y)), .sizes = IR_FLOAT_SIZES) \
    X(FEQ,              "feq",              BOOL,  "ff",  IR_PLAIN | IR_COMMUTATIVE, \
      EACH_SIZE(truth(x == y)), .sizes = IR_FLOAT_SIZES) \
    X(FNEU,             "fneu",             BOOL,  "ff",  IR_PLAIN | IR_COMMUTATIVE, \
      EACH_SIZE(truth(x != y)), .sizes = IR_FLOAT_SIZES, .alias = {"fne"}) \
    X(ILT,              "ilt",              BOOL,  "ii",  IR_PLAIN, \
      EACH_SIZE(truth(i < j)), .sizes = IR_ALL_SIZES) \
    X(IGE,              "ige",              BOOL,  "ii",  IR_PLAIN, \
      EACH_SIZE(truth(i >= j)), .sizes = IR_ALL_SIZES) \
    X(IEQ,              "ieq",              BOOL,  "ii",  IR_PLAIN | IR_COMMUTATIVE, \
      EACH_SIZE(truth(a == b)), .sizes = IR_ALL_SIZES) \
    X(INE,              "ine",              BOOL,  "ii",  IR_PLAIN | IR_COMMUTATIVE, \
      EACH_SIZE(truth(a != b)), .sizes = IR_ALL_SIZES) \
    X(ULT,              "ult",              BOOL,  "uu",  IR_PLAIN, \
      EACH_SIZE(truth(a < b)), .sizes = IR_ALL_SIZES) \
    X(UGE,              "uge",              BOOL,  "uu",  IR_PLAIN, \
      EACH_SIZE(truth(a >= b)), .sizes = IR_ALL_SIZES) \
    \
    X(IADD,             "iadd",             INT,   "ii",  IR_PLAIN | IR_COMMUTATIVE, \
      EACH_SIZE(a + b), .sizes = IR_ALL_SIZES, .alias = {"isub", IR_INEG}) \
    X(IADD_SAT,         "iadd_sat",         INT,   "ii",  IR_PLAIN | IR_COMMUTATIVE, \
      EACH_SIZE((a ^ (a + b)) & (b ^ (a + b)) & SIGN ? SIGN - (i >= 0) : a + b), \
      .sizes = IR_ALL_SIZES) \
    X(UADD_SAT,         "uadd_sat",         UINT,  "uu",  IR_PLAIN | IR_COMMUTATIVE, \
      EACH_SIZE(b > ONES - a ? ONES : a + b), .sizes = IR_ALL_SIZES) \
    X(IMUL,             "imul",             INT,   "ii",  IR_PLAIN | IR_COMMUTATIVE | IR_PRODUCT, \
      EACH_SIZE(a * b), .sizes = IR_ALL_SIZES) \
    X(IMUL_HIGH,        "imul_high",        INT,   "ii", \
      IR_PLAIN | IR_COMMUTATIVE | IR_PRODUCT | IR_ON_BITS, \
      EACH_SIZE((signed_product)i * j >> SIZE), .sizes = IR_ALL_SIZES) \
    X(UMUL_HIGH,        "umul_high",        UINT,  "uu", \
      IR_PLAIN | IR_COMMUTATIVE | IR_PRODUCT | IR_ON_BITS, \
      EACH_SIZE((unsigned_product)a * b >> SIZE), .sizes = IR_ALL_SIZES) \
    X(IMUL_2X32_64,     "imul_2x32_64",     INT,   "ii",  IR_PLAIN | IR_COMMUTATIVE | IR_PRODUCT, \
      RESIZE(i * j), .result_bits = 64) \
    X(UMUL_2X32_64,     "umul_2x32_64",     UINT,  "uu",  IR_PLAIN | IR_COMMUTATIVE | IR_PRODUCT, \
      RESIZE(a * b), .result_bits = 64) \
    X(INEG,             "ineg",             INT,   "i",   IR_PLAIN | IR_MODIFIER, \
      EACH_SIZE(-a), .sizes = IR_ALL_SIZES) \
    X(IABS,             "iabs",             INT,   "i",   IR_PLAIN | IR_MODIFIER, \
      EACH_SIZE(i < 0 ? -a : a), .sizes = IR_ALL_SIZES) \
    X(IMIN,             "imin",             INT,   "ii",  IR_PLAIN | IR_COMMUTATIVE | IR_EXTREME, \
      EACH_SIZE(i < j ? a : b), .sizes = IR_ALL_SIZES) \
    X(IMAX,             "imax",             INT,   "ii",  IR_PLAIN | IR_COMMUTATIVE | IR_EXTREME, \
      EACH_SIZE(i > j ? a : b), .sizes = IR_ALL_SIZES) \
    X(UMIN,             "umin",             UINT,  "uu",  IR_PLAIN | IR_COMMUTATIVE | IR_EXTREME, \
      EACH_SIZE(a < b ? a : b), .sizes = IR_ALL_SIZES) \
    X(UMAX,             "umax",             UINT,  "uu",  IR_PLAIN | IR_COMMUTATIVE | IR_EXTREME, \
      EACH_SIZE(a > b ? a : b), .sizes = IR_ALL_SIZES) \
    X(IDIV,             "idiv",             INT,   "ii",  IR_PLAIN | IR_DIVISION, \
      EACH_SIZE(!b ? SIGN - (i >= 0) : j == -1 ? -a : (word)(i / j)), .sizes = IR_ALL_SIZES) \
    X(IREM,             "irem",             INT,   "ii",  IR_PLAIN | IR_DIVISION, \
      EACH_SIZE(!b ? SIGN - (i >= 0) : j == -1 ? 0 : (word)(i % j)), .sizes = IR_ALL_SIZES) \
    X(UDIV,             "udiv",             UINT,  "uu",  IR_PLAIN | IR_DIVISION, \
      EACH_SIZE(b ? a / b : ONES), .sizes = IR_ALL_SIZES, .gives_index = true) \
    X(UMOD,             "umod",             UINT,  "uu",  IR_PLAIN | IR_DIVISION, \
      EACH_SIZE(b ? a % b : ONES), .sizes = IR_ALL_SIZES, .gives_index = true) \
    X(IAND,             "iand",             UINT,  "uu", \
      IR_PLAIN | IR_COMMUTATIVE | IR_LOGIC | IR_ON_BITS, EACH_SIZE(a & b), .sizes = IR_ALL_SIZES) \
    X(IOR,              "ior",              UINT,  "uu", \
      IR_PLAIN | IR_COMMUTATIVE | IR_LOGIC | IR_ON_BITS, EACH_SIZE(a | b), .sizes = IR_ALL_SIZES) \
    X(IXOR,             "ixor",             UINT,  "uu", \
      IR_PLAIN | IR_COMMUTATIVE | IR_LOGIC | IR_ON_BITS, EACH_SIZE(a ^ b), .sizes = IR_ALL_SIZES) \
    X(INOT,             "inot",             UINT,  "u", \
      IR_PLAIN | IR_MODIFIER | IR_LOGIC | IR_ON_BITS, EACH_SIZE(~a), .sizes = IR_ALL_SIZES) \
    X(ISHL,             "ishl",             UINT,  "uc",  IR_PLAIN | IR_SHIFT | IR_ON_BITS, \
      EACH_SIZE(a << b % SIZE), .sizes = IR_ALL_SIZES) \
    X(ISHR,             "ishr",             INT,   "ic",  IR_PLAIN | IR_SHIFT | IR_ON_BITS, \
      EACH_SIZE(i >> b % SIZE), .sizes = IR_ALL_SIZES) \
    X(USHR,             "ushr",             UINT,  "uc",  IR_PLAIN | IR_SHIFT | IR_ON_BITS, \
      EACH_SIZE(a >> b % SIZE), .sizes = IR_ALL_SIZES, .gives_index = true) \
    /* [bytes bytes sum]; of the mixed one, the first bytes are the signed ones. */ \
    X(SDOT_4X8_IADD,    "sdot_4x8_iadd",    INT,   "uui", IR_PLAIN | IR_COMMUTATIVE | IR_ON_BITS, \
      DEFINE(DOT_4X8(EXTRACT_I8, EXTRACT_I8))) \
    X(UDOT_4X8_UADD,    "udot_4x8_uadd",    UINT,  "uuu", IR_PLAIN | IR_COMMUTATIVE | IR_ON_BITS, \
      DEFINE(DOT_4X8(EXTRACT_U8, EXTRACT_U8))) \
    X(SUDOT_4X8_IADD,   "sudot_4x8_iadd",   INT,   "uui", IR_PLAIN | IR_ON_BITS, \
      DEFINE(DOT_4X8(EXTRACT_I8, EXTRACT_U8))) \
    X(BITFIELD_REVERSE, "bitfield_reverse", UINT,  "u",   IR_PLAIN | IR_ON_BITS, \
      COMPUTE(reverse_bits(a))) \
    X(BIT_COUNT,        "bit_count",        UINT,  "u",   IR_PLAIN | IR_ON_BITS, \
      COMPUTE((uint32_t)__builtin_popcount(a))) \
    X(UFIND_MSB,        "ufind_msb",        INT,   "u",   IR_PLAIN | IR_ON_BITS, \
      COMPUTE(highest_bit(a))) \
    X(IFIND_MSB,        "ifind_msb",        INT,   "i",   IR_PLAIN | IR_ON_BITS, \
      COMPUTE(highest_bit(i < 0 ? ~a : a))) \
    X(FIND_LSB,         "find_lsb",         INT,   "u",   IR_PLAIN | IR_ON_BITS, \
      COMPUTE(a ? (uint32_t)__builtin_ctz(a) : UINT32_MAX)) \
    /* [value offset bits] */ \
    X(UBFE,             "ubfe",             UINT,  "uuu", IR_PLAIN | IR_SHIFT | IR_ON_BITS, \
      COMPUTE(field(a, b, c, false)), .gives_index = true) \
    X(IBFE,             "ibfe",             INT,   "iuu", IR_PLAIN | IR_SHIFT | IR_ON_BITS, \
      COMPUTE(field(a, b, c, true))) \
    /* [bits offset] */ \
    X(BFM,              "bfm",              UINT,  "uu",  IR_PLAIN | IR_ON_BITS, \
      COMPUTE(((1u << (a & 31)) - 1) << (b & 31))) \
    /* [mask insert base] */ \
    X(BFI,              "bfi",              UINT,  "uuu", IR_PLAIN | IR_ON_BITS, \
      COMPUTE(a ? (b << __builtin_ctz(a) & a) | (c & ~a) : c)) \
    /* [word which] */ \
    X(EXTRACT_U8,       "extract_u8",       UINT,  "uu",  IR_PLAIN | IR_ON_BITS, \
      COMPUTE(field(a, 8 * b, 8, false)), .gives_index = true) \
    X(EXTRACT_I8,       "extract_i8",       INT,   "uu",  IR_PLAIN | IR_ON_BITS, \
      COMPUTE(field(a, 8 * b, 8, true))) \
    X(EXTRACT_U16,      "extract_u16",      UINT,  "uu",  IR_PLAIN | IR_ON_BITS, \
      COMPUTE(field(a, 16 * b, 16, false)), .gives_index = true) \
    X(EXTRACT_I16,      "extract_i16",      INT,   "uu",  IR_PLAIN | IR_ON_BITS, \
      COMPUTE(field(a, 16 * b, 16, true))) \
    \
    X(F2I,              "f2i32",            INT,   "f",   IR_PLAIN, EACH_SIZE(to_signed(x)), \
      .sizes = IR_FLOAT_SIZES, .result_bits = 32, .alias = {"f2i"}) \
    X(F2U,              "f2u32",            UINT,  "f",   IR_PLAIN, EACH_SIZE(to_unsigned(x)), \
      .sizes = IR_FLOAT_SIZES, .result_bits = 32, .alias = {"f2u"}, .gives_index = true) \
    X(I2F,              "i2f32",            FLOAT, "i",   IR_PLAIN, EACH_SIZE(to_float(i)), \
      .sizes = IR_ALL_SIZES, .result_bits = 32, .alias = {"i2f"}) \
    X(U2F,              "u2f32",            FLOAT, "u",   IR_PLAIN, EACH_SIZE(to_float(a)), \
      .sizes = IR_ALL_SIZES, .result_bits = 32, .alias = {"u2f"}) \
    X(F2I64,            "f2i64",            INT,   "f",   IR_PLAIN, RESIZE(to_signed(x)), \
      .sizes = IR_FLOAT_SIZES, .result_bits = 64) \
    X(F2U64,            "f2u64",            UINT,  "f",   IR_PLAIN, RESIZE(to_unsigned(x)), \
      .sizes = IR_FLOAT_SIZES, .result_bits = 64) \
    X(I2F16,            "i2f16",            FLOAT, "i",   IR_PLAIN, RESIZE(to_float(i)), \
      .sizes = IR_ALL_SIZES, .result_bits = 16) \
    X(U2F16,            "u2f16",            FLOAT, "u",   IR_PLAIN, RESIZE(to_float(a)), \
      .sizes = IR_ALL_SIZES, .result_bits = 16) \
    X(I2F64,            "i2f64",            FLOAT, "i",   IR_PLAIN, RESIZE(to_float(i)), \
      .sizes = IR_ALL_SIZES, .result_bits = 64) \
    X(U2F64,            "u2f64",            FLOAT, "u",   IR_PLAIN, RESIZE(to_float(a)), \
      .sizes = IR_ALL_SIZES, .result_bits = 64) \
    X(F2F16,            "f2f16",            FLOAT, "f",   IR_PLAIN, RESIZE(output(x)), \
      .sizes = IR_AT_32 | IR_AT_64, .result_bits = 16) \
    /* These two round as their names say, whatever the shader's mode. */ \
    X(F2F16_RTZ,        "f2f16_rtz",        FLOAT, "f",   IR_PLAIN, RESIZE(to_half(x, true)), \
      .sizes = IR_AT_32 | IR_AT_64, .result_bits = 16) \
    X(F2F16_RTNE,       "f2f16_rtne",       FLOAT, "f",   IR_PLAIN, RESIZE(to_half(x, false)), \
      .sizes = IR_AT_32 | IR_AT_64, .result_bits = 16) \
    X(F2F32,            "f2f32",            FLOAT, "f",   IR_PLAIN, RESIZE(output(x)), \
      .sizes = IR_AT_16 | IR_AT_64, .result_bits = 32) \
    X(F2F64,            "f2f64",            FLOAT, "f",   IR_PLAIN, RESIZE(output(x)), \
      .sizes = IR_AT_16 | IR_AT_32, .result_bits = 64, .never_rounds = true) \
    /* Only the unsigned ones also narrow. */ \
    X(I2I16,            "i2i16",            INT,   "i",   IR_PLAIN, RESIZE(i), \
      .sizes = IR_AT_8, .result_bits = 16) \
    X(I2I32,            "i2i32",            INT,   "i",   IR_PLAIN, RESIZE(i), \
      .sizes = IR_AT_8 | IR_AT_16, .result_bits = 32) \
    X(I2I64,            "i2i64",            INT,   "i",   IR_PLAIN, RESIZE(i), \
      .sizes = IR_ALL_SIZES & ~IR_AT_64, .result_bits = 64) \
    X(U2U8,             "u2u8",             UINT,  "u",   IR_PLAIN, RESIZE(a), \
      .sizes = IR_ALL_SIZES & ~IR_AT_8, .result_bits = 8) \
    X(U2U16,            "u2u16",            UINT,  "u",   IR_PLAIN, RESIZE(a), \
      .sizes = IR_ALL_SIZES & ~IR_AT_16, .result_bits = 16) \
    X(U2U32,            "u2u32",            UINT,  "u",   IR_PLAIN, RESIZE(a), \
      .sizes = IR_ALL_SIZES & ~IR_AT_32, .result_bits = 32) \
    X(U2U64,            "u2u64",            UINT,  "u",   IR_PLAIN, RESIZE(a), \
      .sizes = IR_ALL_SIZES & ~IR_AT_64, .result_bits = 64) \
    /* [low high] */ \
    X(PACK_32,          "pack_32_2x16_split", UINT, "uu", IR_PLAIN | IR_ON_BITS, \
      RESIZE(a | b << 16), .sizes = IR_AT_16, .result_bits = 32) \
    X(PACK_64,          "pack_64_2x32_split", UINT, "uu", IR_PLAIN | IR_ON_BITS, \
      RESIZE(a | b << 32), .result_bits = 64) \
    /* The low half is u2u32. */ \
    X(UNPACK_64_Y,      "unpack_64_2x32_split_y", UINT, "u", IR_PLAIN | IR_ON_BITS, \
      RESIZE(a >> 32), .sizes = IR_AT_64, .result_bits = 32) \
    X(B2F,              "b2f32",            FLOAT, "b",   IR_PLAIN, \
      COMPUTE(a ? IR_FLOAT_ONE : 0), .alias = {"b2f"}) \
    X(B2I,              "b2i32",            INT,   "b",   IR_PLAIN, \
      COMPUTE(a != 0), .alias = {"b2i"}, .gives_index = true) \
    X(PACK_HALF,        "pack_half_2x16_split", UINT,  "ff",  IR_PLAIN, \
      COMPUTE(ir_float_to_half(a) | (uint32_t)ir_float_to_half(b) << 16)) \
    X(UNPACK_HALF_X,    "unpack_half_2x16_split_x", FLOAT, "u",   IR_PLAIN | IR_ON_BITS, \
      COMPUTE(ir_half_to_float((uint16_t)a))) \
    X(UNPACK_HALF_Y,    "unpack_half_2x16_split_y", FLOAT, "u",   IR_PLAIN | IR_ON_BITS, \
      COMPUTE(ir_half_to_float((uint16_t)(a >> 16)))) \
    X(BCSEL,            "bcsel",            ANY,   "baa", IR_PLAIN, \
      EACH_SIZE(a ? b : c), .sizes = IR_ALL_SIZES) \
    \
    X(VOTE_ANY,         "vote_any",         BOOL,  "b",   IR_SUBGROUP, SOURCES) \
    X(VOTE_ALL,         "vote_all",         BOOL,  "b",   IR_SUBGROUP, SOURCES) \
    X(BALLOT,           "ballot",           UINT,  "b",   IR_SUBGROUP, SOURCES) \
    X(READ_FIRST,       "read_first",       ANY,   "a",   IR_SUBGROUP, SOURCES, \
      .sizes = IR_ALL_SIZES) \
    /* [value lane]. Undefined if that lane is not running. Only a shuffle's lane may differ \
     * between channels. */ \
    X(READ_INVOCATION,  "read_invocation",  ANY,   "ac",  IR_SUBGROUP, SOURCES, \
      .sizes = IR_ALL_SIZES) \
    X(SHUFFLE,          "shuffle",          ANY,   "ac",  IR_SUBGROUP, SOURCES, \
      .sizes = IR_ALL_SIZES) \
    /* [value] two bits for each lane of a quad: the lane that it reads */ \
    X(QUAD_SWIZZLE,     "quad_swizzle",     ANY,   "a",   IR_SUBGROUP, \
      OPERANDS({SOURCE("value", 0, ANY)}, {IMMEDIATE("lanes", NUMBER, INDEX, 8)}), \
      .sizes = IR_ALL_SIZES) \
    /* [value] enum ir_reduction, and a reduction's cluster size or 0. Floats are combined in any \
     * order. */ \
    X(REDUCE,           "reduce",           ANY,   "a",   IR_SUBGROUP, \
      OPERANDS(REDUCTION, {NUMBER("cluster", DETAIL), OPTIONAL, LABELLED}), \
      .sizes = IR_ALL_SIZES) \
    X(INCLUSIVE_SCAN,   "inclusive_scan",   ANY,   "a",   IR_SUBGROUP, OPERANDS(REDUCTION), \
      .sizes = IR_ALL_SIZES) \
    X(EXCLUSIVE_SCAN,   "exclusive_scan",   ANY,   "a",   IR_SUBGROUP, OPERANDS(REDUCTION), \
      .sizes = IR_ALL_SIZES) \
    \
    X(FDDX,             "fddx",             FLOAT, "f",   IR_VALUE | IR_QUAD, SOURCES, \
      .stages = IR_IN_FS | IR_IN_CS) \
    X(FDDY,             "fddy",             FLOAT, "f",   IR_VALUE | IR_QUAD, SOURCES, \
      .stages = IR_IN_FS | IR_IN_CS) \
    X(FDDX_FINE,        "fddx_fine",        FLOAT, "f",   IR_VALUE | IR_QUAD, SOURCES, \
      .stages = IR_IN_FS | IR_IN_CS) \
    X(FDDY_FINE,        "fddy_fine",        FLOAT, "f",   IR_VALUE | IR_QUAD, SOURCES, \
      .stages = IR_IN_FS | IR_IN_CS) \
    /* [x y] in sixteenths of a pixel, -8 to 7: 1 for no perspective. */ \
    X(BARYCENTRIC_AT_OFFSET, "barycentric_at_offset", ANY,   "ii",  IR_VALUE | IR_BARYCENTRICS, \
      OPERANDS({WORD("mode", INDEX, perspectives)}, {SOURCE("x", 0, INT)}, {SOURCE("y", 1, INT)}), \
      .stages = IR_IN_FS) \
    X(BARYCENTRIC_AT_SAMPLE, "barycentric_at_sample", ANY,   "i",   IR_VALUE | IR_BARYCENTRICS, \
      OPERANDS({WORD("mode", INDEX, perspectives)}, {SOURCE("sample", 0, INT)}), \
      .stages = IR_IN_FS) \
    /* [barycentric] location */ \
    X(INTERPOLATE,      "interpolate",      FLOAT, "a",   IR_VALUE, \
      OPERANDS({LOCATION}, {SOURCE("barycentric", 0, ANY)}), .stages = IR_IN_FS) \
    /* [vector] which */ \
    X(COMPONENT,        "component",        ANY,   "a",   IR_VALUE | IR_MODIFIER, \
      OPERANDS({SOURCE("vector", 0, ANY)}, {NUMBER("which", INDEX)}), .sizes = IR_ALL_SIZES) \
    \
    /* [enum ir_texture_source] resource, union ir_texture */ \
    X(TEXTURE,          "texture",          ANY,   "*",   IR_PURE | IR_VECTOR | IR_QUAD, \
      OPERANDS({IMMEDIATE("kind", WORD, DETAIL, 4), .words = texture_kinds}, RESOURCE, \
               NAMED("at", IR_TEXTURE_COORDINATE), MORE("y", 1), MORE("z", 2), MORE("w", 3), \
               NAMED("lod", IR_TEXTURE_LOD), NAMED("reference", IR_TEXTURE_REFERENCE), \
               NAMED("ddx", IR_TEXTURE_DDX), MORE("ddx_y", IR_TEXTURE_DDX + 1), \
               MORE("ddx_z", IR_TEXTURE_DDX + 2), NAMED("ddy", IR_TEXTURE_DDY), \
               MORE("ddy_y", IR_TEXTURE_DDY + 1), MORE("ddy_z", IR_TEXTURE_DDY + 2), \
               ELEMENT(IR_TEXTURE_RESOURCE), \
               {IMMEDIATE("sampler", NUMBER, DETAIL + 6, 8), OPTIONAL, LABELLED}, \
               NAMED("sampler_index", IR_TEXTURE_SAMPLER), \
               {IMMEDIATE("gather", NUMBER, DETAIL + 4, 2), OPTIONAL, LABELLED}, \
               {IMMEDIATE("offset_u", SIGNED, DETAIL + 14, 4), OPTIONAL, LABELLED}, \
               {IMMEDIATE("offset_v", SIGNED, DETAIL + 18, 4), OPTIONAL, LABELLED}, \
               {IMMEDIATE("offset_r", SIGNED, DETAIL + 22, 4), OPTIONAL, LABELLED}, \
               {IMMEDIATE("bindless_sampler", NUMBER, DETAIL + 26, 1), OPTIONAL, LABELLED}, \
               NAMED("offsets", IR_TEXTURE_OFFSETS), NAMED("min_lod", IR_TEXTURE_MIN_LOD)), \
      .resources = KIND(TEXTURE) | KIND(IMAGE)) \
    /* [enum ir_memory_source] resource; an atomic's detail is an enum ir_atomic */ \
    X(LOAD_UBO,         "load_ubo",         ANY,   "*", \
      IR_PURE | IR_VECTOR | IR_BUFFER | IR_LOAD, \
      OPERANDS(RESOURCE, OFFSET, ELEMENT(IR_MEMORY_RESOURCE)), .resources = CONSTANT_BUFFERS) \
    X(LOAD_MEMORY,      "load_memory",      ANY,   "*", \
      IR_VECTOR | IR_BUFFER | IR_MUTABLE | IR_LOAD, \
      OPERANDS(RESOURCE, OFFSET, ELEMENT(IR_MEMORY_RESOURCE)), .resources = MEMORY, \
      .sizes = IR_AT_8 | IR_AT_16 | IR_AT_32) \
    X(STORE_MEMORY,     "store_memory",     VOID,  "*",   IR_EFFECT | IR_BUFFER | IR_MUTABLE, \
      OPERANDS(RESOURCE, OFFSET, DATA(IR_MEMORY_DATA), MORE("data_y", IR_MEMORY_DATA + 1), \
               MORE("data_z", IR_MEMORY_DATA + 2), MORE("data_w", IR_MEMORY_DATA + 3), \
               ELEMENT(IR_MEMORY_RESOURCE)), \
      .resources = MEMORY) \
    X(ATOMIC,           "atomic",           ANY,   "*", \
      IR_EFFECT | IR_VECTOR | IR_BUFFER | IR_MUTABLE, \
      OPERANDS({WORD("operation", DETAIL, atomics)}, RESOURCE, OFFSET, DATA(IR_MEMORY_DATA), \
               MORE("data_y", IR_MEMORY_DATA + 1), ELEMENT(IR_MEMORY_RESOURCE)), \
      .resources = MEMORY, .sizes = IR_AT_32 | IR_AT_64) \
    X(BUFFER_SIZE,      "buffer_size",      ANY,   "*", \
      IR_PURE | IR_VECTOR | IR_BUFFER | IR_MUTABLE, \
      OPERANDS(RESOURCE, NAMED("offset", IR_MEMORY_OFFSET), ELEMENT(IR_MEMORY_RESOURCE)), \
      .resources = KIND(STORAGE)) \
    /* [enum ir_image_source] resource; an atomic's detail is an enum ir_atomic */ \
    X(LOAD_IMAGE,       "load_image",       ANY,   "*", \
      IR_VECTOR | IR_IMAGE | IR_MUTABLE | IR_LOAD, \
      OPERANDS(RESOURCE, TEXEL, ELEMENT(IR_IMAGE_RESOURCE)), .resources = KIND(IMAGE)) \
    X(STORE_IMAGE,      "store_image",      VOID,  "*",   IR_EFFECT | IR_IMAGE | IR_MUTABLE, \
      OPERANDS(RESOURCE, TEXEL, DATA(IR_IMAGE_DATA), MORE("data_y", IR_IMAGE_DATA + 1), \
               MORE("data_z", IR_IMAGE_DATA + 2), MORE("data_w", IR_IMAGE_DATA + 3), \
               ELEMENT(IR_IMAGE_RESOURCE)), \
      .resources = KIND(IMAGE)) \
    X(IMAGE_ATOMIC,     "image_atomic",     ANY,   "*", \
      IR_EFFECT | IR_VECTOR | IR_IMAGE | IR_MUTABLE, \
      OPERANDS({WORD("operation", DETAIL, atomics)}, RESOURCE, TEXEL, DATA(IR_IMAGE_DATA), \
               MORE("data_y", IR_IMAGE_DATA + 1), ELEMENT(IR_IMAGE_RESOURCE)), \
      .resources = KIND(IMAGE), .sizes = IR_AT_32 | IR_AT_64) \
    X(BARRIER,          "barrier",          VOID,  "",    IR_EFFECT | IR_FENCE, SOURCES, \
      .stages = IR_IN_TCS | IR_IN_CS) \
    X(MEMORY_BARRIER,   "memory_barrier",   VOID,  "",    IR_EFFECT | IR_FENCE, SOURCES) \
    /* The low and the high word of a counter that never falls. */ \
    X(SHADER_CLOCK,     "shader_clock",     ANY,   "",    IR_EFFECT | IR_VECTOR, SOURCES) \
    /* Between these, pixels that overlap run in the order of their primitives. */ \
    X(BEGIN_INTERLOCK,  "begin_interlock",  VOID,  "",    IR_EFFECT | IR_FENCE, SOURCES, \
      .stages = IR_IN_FS) \
    X(END_INTERLOCK,    "end_interlock",    VOID,  "",    IR_EFFECT | IR_FENCE, SOURCES, \
      .stages = IR_IN_FS) \
    \
    /* [element] or [element value]: variable, member. Past the end, a load gives the last \
     * element and a store does nothing. */ \
    X(LOAD_VARIABLE,    "load_variable",    ANY,   "u",   IR_VARIABLE, \
      OPERANDS(VARIABLE)) \
    X(STORE_VARIABLE,   "store_variable",   VOID,  "ua",  IR_EFFECT | IR_VARIABLE, \
      OPERANDS(VARIABLE, DATA(1))) \
    \
    /* [value] location. Outside all control flow, once per location; in a geometry shader, \
     * in the block of the `emit_vertex` that takes it. */ \
    X(OUTPUT,           "output",           VOID,  "a",   IR_EFFECT, \
      OPERANDS({LOCATION}, {SOURCE("data", 0, ANY)}), \
      .stages = IR_IN_VS | IR_IN_TES | IR_IN_GS | IR_IN_FS) \
    /* [enum ir_entry_source] location, slots that IR_ENTRY_SLOT may reach. They stay within one \
     * slot. With no vertex, the location is one of the patch. Inputs of the geometry and \
     * tessellation stages; outputs of the tessellation control stage. */ \
    X(LOAD_INPUT,       "load_input",       ANY,   "*", \
      IR_PURE | IR_VECTOR | IR_ENTRY | IR_LOAD, OPERANDS(ENTRY, SLOTS), \
      .stages = IR_IN_TCS | IR_IN_TES | IR_IN_GS) \
    X(LOAD_OUTPUT,      "load_output",      ANY,   "*",   IR_VECTOR | IR_ENTRY | IR_LOAD, \
      OPERANDS(ENTRY, SLOTS), .stages = IR_IN_TCS) \
    X(STORE_OUTPUT,     "store_output",     VOID,  "*",   IR_EFFECT | IR_ENTRY, \
      OPERANDS(ENTRY, NAMED("data", IR_ENTRY_DATA), MORE("data_y", IR_ENTRY_DATA + 1), \
               MORE("data_z", IR_ENTRY_DATA + 2), MORE("data_w", IR_ENTRY_DATA + 3), SLOTS), \
      .stages = IR_IN_TCS) \
    /* [vertices emitted so far] stream. The vertex must be below the declared maximum. */ \
    X(EMIT_VERTEX,      "emit_vertex",      VOID,  "u",   IR_EFFECT, \
      OPERANDS({SOURCE("vertex", 0, UINT)}, {NUMBER("stream", INDEX), OPTIONAL, LABELLED}), \
      .stages = IR_IN_GS) \
    /* [vertices emitted, then the words of control data (cut or stream bits), if any]. The \
     * last instruction of a geometry shader. */ \
    X(END_VERTICES,     "end_vertices",     VOID,  "*",   IR_EFFECT | IR_VARIADIC, SOURCES, \
      .stages = IR_IN_GS) \
    /* render target */ \
    X(LOAD_TARGET,      "load_target",      ANY,   "",    IR_PURE | IR_VECTOR, \
      OPERANDS({NUMBER("target", INDEX)}), .stages = IR_IN_FS) \
    /* The channel goes on, for its neighbours' derivatives, but writes nothing any more. */ \
    X(DISCARD_IF,       "discard_if",       VOID,  "b",   IR_EFFECT, SOURCES, .stages = IR_IN_FS) \
    \
    X(IF,               "if",               VOID,  "b",   IR_MARKER, SOURCES) \
    X(ELSE,             "else",             VOID,  "",    IR_MARKER, SOURCES) \
    X(END_IF,           "end_if",           VOID,  "",    IR_MARKER, SOURCES) \
    /* Whether the source asks for it to be unrolled, or not to be. */ \
    X(LOOP,             "loop",             VOID,  "",    IR_MARKER, \
      OPERANDS({IMMEDIATE("unroll", NUMBER, INDEX, 1), OPTIONAL, LABELLED}, \
               {IMMEDIATE("dont_unroll", NUMBER, DETAIL, 1), OPTIONAL, LABELLED})) \
    X(BREAK_IF,         "break_if",         VOID,  "b",   IR_MARKER, SOURCES) \
    X(END_LOOP,         "end_loop",         VOID,  "",    IR_MARKER, SOURCES) \
    X(PHI,              "phi",              ANY,   "*",   IR_VARIADIC, SOURCES, \
      .sizes = IR_ALL_SIZES) \
    X(END,              "end",              VOID,  "",    IR_MARKER, SOURCES)
// clang-format on

enum ir_op {
#define X(constant, ...) IR_##constant,
    IR_OPCODES(X)
#undef X
        IR_OP_COUNT
};

/* A node of a definition: an operation, a constant (IR_CONST, with its bits in `value`), or a
 * source of the opcode being defined (IR_NOP, with its number in `value`). */
struct ir_term {
    uint8_t op;
    uint32_t value;
    const struct ir_term *operands[3];
};

struct ir_op_info {
    const char *name;
    const char *sources;
    uint8_t source_count; /* Not for lists. */
    uint8_t result;       /* enum ir_type */

    /* The rest are optional. */
    uint8_t stages;      /* enum ir_stage_mask: where it exists. 0 stands for everywhere. */
    uint16_t resources;  /* If `index` is a resource: a bit for each kind that it may be. */
    uint8_t sizes;       /* enum ir_size_mask: where it operates. 0 stands for 32 bits only. */
    uint8_t result_bits; /* Of a result whose size is not the operating size. */
    uint8_t sort_key;    /* Of a floating value: its place among the others in sorted text. */
    bool never_rounds;   /* A float result that is always exact. */
    bool gives_index;    /* An address made of its result is taken not to be negative. */
    /* Another name for it in rules. `second`, if set, is first applied to the second operand. */
    struct ir_alias {
        const char *name;
        uint8_t second;
    } alias;

    const struct ir_term *definition; /* From DEFINE, or NULL. */
    /* Of a primitive that some GPUs lack: a term with the same value, used only to lower it. */
    const struct ir_term *expansion;
};

extern const struct ir_op_info ir_ops[IR_OP_COUNT];

/* Apart from the other columns, since every pass reads it for every instruction. */
extern const uint32_t ir_op_properties[IR_OP_COUNT];

/* Whether it has any of these properties. */
static inline bool ir_op_is(unsigned op, unsigned properties)
{
    return ir_op_properties[op] & properties;
}

/* What a GPU that lacks the opcode runs in its place. NULL if every GPU must have it. */
static inline const struct ir_term *ir_op_lowering(unsigned op)
{
    return ir_ops[op].definition ? ir_ops[op].definition : ir_ops[op].expansion;
}

static inline bool ir_op_has_list(unsigned op)
{
    return ir_ops[op].sources[0] == '*';
}

static inline bool ir_op_compares(unsigned op)
{
    return ir_ops[op].result == IR_BOOL;
}

static inline enum ir_type ir_source_type(unsigned op, unsigned which)
{
    switch (ir_op_has_list(op) ? 'a' : ir_ops[op].sources[which]) {
    case 'f': return IR_FLOAT;
    case 'i': return IR_INT;
    case 'u':
    case 'c': return IR_UINT;
    case 'b': return IR_BOOL;
    default: return IR_ANY;
    }
}

static inline unsigned ir_op_sizes(unsigned op)
{
    return ir_ops[op].sizes ? ir_ops[op].sizes : IR_AT_32;
}

/* Whether that source has the operating size, and not always 32 bits. Not for lists. */
static inline bool ir_source_is_sized(unsigned op, unsigned which)
{
    return ir_ops[op].sources[which] != 'b' && ir_ops[op].sources[which] != 'c';
}

static inline enum ir_bit_size ir_result_size(unsigned op, enum ir_bit_size operating)
{
    return ir_ops[op].result_bits ? ir_bit_size_with(ir_ops[op].result_bits)
           : ir_op_compares(op)   ? IR_32_BIT
                                  : operating;
}

/* Whether it has a form in which all values are 32 bits. */
static inline bool ir_op_works_on_words(unsigned op)
{
    return ir_op_sizes(op) & IR_AT_32 && ir_result_size(op, IR_32_BIT) == IR_32_BIT;
}

static inline bool ir_op_compares_floats(unsigned op)
{
    return ir_op_compares(op) && ir_source_type(op, 0) == IR_FLOAT;
}

#endif
