/* The opcode table. Names are NIR's. Every value is 32 bits and has no type of its own: an
 * opcode says how it reads its sources. A boolean is all clear or all set. */
#ifndef IR_OPCODES_H
#define IR_OPCODES_H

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
    IR_SHIFT = 1 << 20,      /* The sources after the first count bits, modulo 32. */
    IR_ON_BITS = 1 << 21,    /* Its sources matter as patterns of bits, and not as magnitudes. */

    /* What it accesses. The first three say which enum of operands.h names its sources. */
    IR_BUFFER = 1 << 22,  /* enum ir_memory_source */
    IR_IMAGE = 1 << 23,   /* enum ir_image_source */
    IR_ENTRY = 1 << 24,   /* enum ir_entry_source */
    IR_MUTABLE = 1 << 25, /* Memory that invocations can write, so that it may be volatile. */
    IR_FENCE = 1 << 26,   /* Orders accesses to memory. */
};

#define IR_VALUE (IR_PURE | IR_SCALAR)
#define IR_PLAIN (IR_ARITHMETIC | IR_VALUE)
#define IR_SOURCELESS (IR_VALUE | IR_FLOATING | IR_LEAF)

/* Columns: constant, name, result, the types of the sources (f, i, u, b, or a for any), properties.
 * "*" is a list, in which IR_NONE stands for an absent source; trailing ones are left off.
 * A comment shows the sources in brackets, then what `index` and `detail` hold. */
// clang-format off
#define IR_OPCODES(X) \
    X(NOP,              "nop",              VOID,  "", \
      IR_LITERAL | IR_INLINE | IR_THREAD_WIDE | IR_LEAF | IR_SCALAR) \
    /* bits */ \
    X(CONST,            "const",            ANY,   "", \
      IR_SOURCELESS | IR_LITERAL | IR_INLINE | IR_THREAD_WIDE) \
    X(UNDEF,            "undef",            ANY,   "", \
      IR_SOURCELESS | IR_INLINE | IR_THREAD_WIDE) \
    /* resource, byte offset */ \
    X(UNIFORM,          "uniform",          ANY,   "",    IR_SOURCELESS | IR_THREAD_WIDE) \
    /* A vertex attribute, or a flat input of a fragment shader: location. */ \
    X(INPUT,            "input",            ANY,   "",    IR_SOURCELESS) \
    X(SYSTEM,           "system",           ANY,   "",    IR_SOURCELESS) /* enum ir_system */ \
    /* enum ir_barycentric */ \
    X(BARYCENTRIC,      "barycentric",      ANY,   "",    IR_SOURCELESS) \
    \
    X(FADD,             "fadd",             FLOAT, "ff", \
      IR_PLAIN | IR_COMMUTATIVE | IR_POLYNOMIAL) \
    X(FMUL,             "fmul",             FLOAT, "ff", \
      IR_PLAIN | IR_COMMUTATIVE | IR_POLYNOMIAL) \
    X(FFMA,             "ffma",             FLOAT, "fff", \
      IR_PLAIN | IR_COMMUTATIVE | IR_POLYNOMIAL) \
    X(FLRP,             "flrp",             FLOAT, "fff", IR_PLAIN | IR_POLYNOMIAL) \
    X(FNEG,             "fneg",             FLOAT, "f",   IR_PLAIN | IR_MODIFIER) \
    X(FABS,             "fabs",             FLOAT, "f",   IR_PLAIN | IR_MODIFIER) \
    X(FSAT,             "fsat",             FLOAT, "f",   IR_PLAIN | IR_MODIFIER) \
    X(FSIGN,            "fsign",            FLOAT, "f",   IR_PLAIN) \
    X(FMIN,             "fmin",             FLOAT, "ff",  IR_PLAIN | IR_COMMUTATIVE | IR_EXTREME) \
    X(FMAX,             "fmax",             FLOAT, "ff",  IR_PLAIN | IR_COMMUTATIVE | IR_EXTREME) \
    X(FFLOOR,           "ffloor",           FLOAT, "f",   IR_PLAIN) \
    X(FCEIL,            "fceil",            FLOAT, "f",   IR_PLAIN) \
    X(FTRUNC,           "ftrunc",           FLOAT, "f",   IR_PLAIN) \
    X(FROUND_EVEN,      "fround_even",      FLOAT, "f",   IR_PLAIN) \
    X(FFRACT,           "ffract",           FLOAT, "f",   IR_PLAIN) \
    X(FRCP,             "frcp",             FLOAT, "f",   IR_PLAIN | IR_FUNCTION) \
    X(FRSQ,             "frsq",             FLOAT, "f",   IR_PLAIN | IR_FUNCTION) \
    X(FSQRT,            "fsqrt",            FLOAT, "f",   IR_PLAIN | IR_FUNCTION) \
    X(FEXP2,            "fexp2",            FLOAT, "f",   IR_PLAIN | IR_FUNCTION) \
    X(FLOG2,            "flog2",            FLOAT, "f",   IR_PLAIN | IR_FUNCTION) \
    X(FSIN,             "fsin",             FLOAT, "f",   IR_PLAIN) \
    X(FCOS,             "fcos",             FLOAT, "f",   IR_PLAIN) \
    X(FPOW,             "fpow",             FLOAT, "ff",  IR_PLAIN | IR_FUNCTION) \
    X(FAND,             "fand",             FLOAT, "ff",  IR_PLAIN | IR_COMMUTATIVE) \
    X(FOR,              "for",              FLOAT, "ff",  IR_PLAIN | IR_COMMUTATIVE) \
    X(FXOR,             "fxor",             FLOAT, "ff",  IR_PLAIN | IR_COMMUTATIVE) \
    \
    X(FLT,              "flt",              BOOL,  "ff",  IR_PLAIN) \
    X(FGE,              "fge",              BOOL,  "ff",  IR_PLAIN) \
    X(FEQ,              "feq",              BOOL,  "ff",  IR_PLAIN | IR_COMMUTATIVE) \
    X(FNEU,             "fneu",             BOOL,  "ff",  IR_PLAIN | IR_COMMUTATIVE) \
    X(ILT,              "ilt",              BOOL,  "ii",  IR_PLAIN) \
    X(IGE,              "ige",              BOOL,  "ii",  IR_PLAIN) \
    X(IEQ,              "ieq",              BOOL,  "ii",  IR_PLAIN | IR_COMMUTATIVE) \
    X(INE,              "ine",              BOOL,  "ii",  IR_PLAIN | IR_COMMUTATIVE) \
    X(ULT,              "ult",              BOOL,  "uu",  IR_PLAIN) \
    X(UGE,              "uge",              BOOL,  "uu",  IR_PLAIN) \
    \
    X(IADD,             "iadd",             INT,   "ii",  IR_PLAIN | IR_COMMUTATIVE) \
    X(IMUL,             "imul",             INT,   "ii",  IR_PLAIN | IR_COMMUTATIVE | IR_PRODUCT) \
    X(IMUL_HIGH,        "imul_high",        INT,   "ii", \
      IR_PLAIN | IR_COMMUTATIVE | IR_PRODUCT | IR_ON_BITS) \
    X(UMUL_HIGH,        "umul_high",        UINT,  "uu", \
      IR_PLAIN | IR_COMMUTATIVE | IR_PRODUCT | IR_ON_BITS) \
    X(INEG,             "ineg",             INT,   "i",   IR_PLAIN | IR_MODIFIER) \
    X(IABS,             "iabs",             INT,   "i",   IR_PLAIN | IR_MODIFIER) \
    X(IMIN,             "imin",             INT,   "ii",  IR_PLAIN | IR_COMMUTATIVE | IR_EXTREME) \
    X(IMAX,             "imax",             INT,   "ii",  IR_PLAIN | IR_COMMUTATIVE | IR_EXTREME) \
    X(UMIN,             "umin",             UINT,  "uu",  IR_PLAIN | IR_COMMUTATIVE | IR_EXTREME) \
    X(UMAX,             "umax",             UINT,  "uu",  IR_PLAIN | IR_COMMUTATIVE | IR_EXTREME) \
    X(IDIV,             "idiv",             INT,   "ii",  IR_PLAIN | IR_DIVISION) \
    X(IREM,             "irem",             INT,   "ii",  IR_PLAIN | IR_DIVISION) \
    X(UDIV,             "udiv",             UINT,  "uu",  IR_PLAIN | IR_DIVISION) \
    X(UMOD,             "umod",             UINT,  "uu",  IR_PLAIN | IR_DIVISION) \
    X(IAND,             "iand",             UINT,  "uu", \
      IR_PLAIN | IR_COMMUTATIVE | IR_LOGIC | IR_ON_BITS) \
    X(IOR,              "ior",              UINT,  "uu", \
      IR_PLAIN | IR_COMMUTATIVE | IR_LOGIC | IR_ON_BITS) \
    X(IXOR,             "ixor",             UINT,  "uu", \
      IR_PLAIN | IR_COMMUTATIVE | IR_LOGIC | IR_ON_BITS) \
    X(INOT,             "inot",             UINT,  "u", \
      IR_PLAIN | IR_MODIFIER | IR_LOGIC | IR_ON_BITS) \
    X(ISHL,             "ishl",             UINT,  "uu",  IR_PLAIN | IR_SHIFT | IR_ON_BITS) \
    X(ISHR,             "ishr",             INT,   "iu",  IR_PLAIN | IR_SHIFT | IR_ON_BITS) \
    X(USHR,             "ushr",             UINT,  "uu",  IR_PLAIN | IR_SHIFT | IR_ON_BITS) \
    X(BITFIELD_REVERSE, "bitfield_reverse", UINT,  "u",   IR_PLAIN | IR_ON_BITS) \
    X(BIT_COUNT,        "bit_count",        UINT,  "u",   IR_PLAIN | IR_ON_BITS) \
    X(UFIND_MSB,        "ufind_msb",        INT,   "u",   IR_PLAIN | IR_ON_BITS) \
    X(IFIND_MSB,        "ifind_msb",        INT,   "i",   IR_PLAIN | IR_ON_BITS) \
    X(FIND_LSB,         "find_lsb",         INT,   "u",   IR_PLAIN | IR_ON_BITS) \
    /* [value offset bits] */ \
    X(UBFE,             "ubfe",             UINT,  "uuu", IR_PLAIN | IR_SHIFT | IR_ON_BITS) \
    X(IBFE,             "ibfe",             INT,   "iuu", IR_PLAIN | IR_SHIFT | IR_ON_BITS) \
    /* [bits offset] */ \
    X(BFM,              "bfm",              UINT,  "uu",  IR_PLAIN | IR_ON_BITS) \
    /* [mask insert base] */ \
    X(BFI,              "bfi",              UINT,  "uuu", IR_PLAIN | IR_ON_BITS) \
    /* [word which] */ \
    X(EXTRACT_U8,       "extract_u8",       UINT,  "uu",  IR_PLAIN | IR_ON_BITS) \
    X(EXTRACT_I8,       "extract_i8",       INT,   "uu",  IR_PLAIN | IR_ON_BITS) \
    X(EXTRACT_U16,      "extract_u16",      UINT,  "uu",  IR_PLAIN | IR_ON_BITS) \
    X(EXTRACT_I16,      "extract_i16",      INT,   "uu",  IR_PLAIN | IR_ON_BITS) \
    \
    X(F2I,              "f2i32",            INT,   "f",   IR_PLAIN) \
    X(F2U,              "f2u32",            UINT,  "f",   IR_PLAIN) \
    X(I2F,              "i2f32",            FLOAT, "i",   IR_PLAIN) \
    X(U2F,              "u2f32",            FLOAT, "u",   IR_PLAIN) \
    X(B2F,              "b2f32",            FLOAT, "b",   IR_PLAIN) \
    X(B2I,              "b2i32",            INT,   "b",   IR_PLAIN) \
    X(PACK_HALF,        "pack_half_2x16_split", UINT,  "ff",  IR_PLAIN) \
    X(UNPACK_HALF_X,    "unpack_half_2x16_split_x", FLOAT, "u",   IR_PLAIN | IR_ON_BITS) \
    X(UNPACK_HALF_Y,    "unpack_half_2x16_split_y", FLOAT, "u",   IR_PLAIN | IR_ON_BITS) \
    X(BCSEL,            "bcsel",            ANY,   "baa", IR_PLAIN) \
    \
    X(FDDX,             "fddx",             FLOAT, "f",   IR_VALUE | IR_QUAD) \
    X(FDDY,             "fddy",             FLOAT, "f",   IR_VALUE | IR_QUAD) \
    X(FDDX_FINE,        "fddx_fine",        FLOAT, "f",   IR_VALUE | IR_QUAD) \
    X(FDDY_FINE,        "fddy_fine",        FLOAT, "f",   IR_VALUE | IR_QUAD) \
    /* [x y] in sixteenths of a pixel, -8 to 7: 1 for no perspective. */ \
    X(BARYCENTRIC_AT_OFFSET, "barycentric_at_offset", ANY,   "ii",  IR_VALUE) \
    X(BARYCENTRIC_AT_SAMPLE, "barycentric_at_sample", ANY,   "i",   IR_VALUE) \
    /* [barycentric] location */ \
    X(INTERPOLATE,      "interpolate",      FLOAT, "a",   IR_VALUE) \
    /* [vector] which */ \
    X(COMPONENT,        "component",        ANY,   "a",   IR_VALUE | IR_MODIFIER) \
    \
    /* [enum ir_texture_source] resource, union ir_texture */ \
    X(TEXTURE,          "texture",          ANY,   "*",   IR_PURE | IR_VECTOR | IR_QUAD) \
    /* [enum ir_memory_source] resource; an atomic's detail is an enum ir_atomic */ \
    X(LOAD_UBO,         "load_ubo",         ANY,   "*",   IR_PURE | IR_VECTOR | IR_BUFFER) \
    X(LOAD_MEMORY,      "load_memory",      ANY,   "*",   IR_VECTOR | IR_BUFFER | IR_MUTABLE) \
    X(STORE_MEMORY,     "store_memory",     VOID,  "*",   IR_EFFECT | IR_BUFFER | IR_MUTABLE) \
    X(ATOMIC,           "atomic",           ANY,   "*", \
      IR_EFFECT | IR_VECTOR | IR_BUFFER | IR_MUTABLE) \
    X(BUFFER_SIZE,      "buffer_size",      ANY,   "*", \
      IR_PURE | IR_VECTOR | IR_BUFFER | IR_MUTABLE) \
    /* [enum ir_image_source] resource; an atomic's detail is an enum ir_atomic */ \
    X(LOAD_IMAGE,       "load_image",       ANY,   "*",   IR_VECTOR | IR_IMAGE | IR_MUTABLE) \
    X(STORE_IMAGE,      "store_image",      VOID,  "*",   IR_EFFECT | IR_IMAGE | IR_MUTABLE) \
    X(IMAGE_ATOMIC,     "image_atomic",     ANY,   "*", \
      IR_EFFECT | IR_VECTOR | IR_IMAGE | IR_MUTABLE) \
    X(BARRIER,          "barrier",          VOID,  "",    IR_EFFECT | IR_FENCE) \
    X(MEMORY_BARRIER,   "memory_barrier",   VOID,  "",    IR_EFFECT | IR_FENCE) \
    \
    /* [element] or [element value]: variable, member. Past the end, a load gives the last \
     * element and a store does nothing. */ \
    X(LOAD_VARIABLE,    "load_variable",    ANY,   "u",   0) \
    X(STORE_VARIABLE,   "store_variable",   VOID,  "ua",  IR_EFFECT) \
    \
    /* [value] location. Outside all control flow, once per location; in a geometry shader, \
     * in the block of the `emit_vertex` that takes it. */ \
    X(OUTPUT,           "output",           VOID,  "a",   IR_EFFECT) \
    /* [enum ir_entry_source] location, slots that IR_ENTRY_SLOT may reach. They stay within one \
     * slot. With no vertex, the location is one of the patch. Inputs of the geometry and \
     * tessellation stages; outputs of the tessellation control stage. */ \
    X(LOAD_INPUT,       "load_input",       ANY,   "*",   IR_PURE | IR_VECTOR | IR_ENTRY) \
    X(LOAD_OUTPUT,      "load_output",      ANY,   "*",   IR_VECTOR | IR_ENTRY) \
    X(STORE_OUTPUT,     "store_output",     VOID,  "*",   IR_EFFECT | IR_ENTRY) \
    /* [vertices emitted so far] stream. The vertex must be below the declared maximum. */ \
    X(EMIT_VERTEX,      "emit_vertex",      VOID,  "u",   IR_EFFECT) \
    /* [vertices emitted, then the words of control data (cut or stream bits), if any]. The \
     * last instruction of a geometry shader. */ \
    X(END_VERTICES,     "end_vertices",     VOID,  "*",   IR_EFFECT) \
    /* render target */ \
    X(LOAD_TARGET,      "load_target",      ANY,   "",    IR_PURE | IR_VECTOR) \
    /* The channel goes on, for its neighbours' derivatives, but writes nothing any more. */ \
    X(DISCARD_IF,       "discard_if",       VOID,  "b",   IR_EFFECT) \
    \
    X(IF,               "if",               VOID,  "b",   IR_MARKER) \
    X(ELSE,             "else",             VOID,  "",    IR_MARKER) \
    X(END_IF,           "end_if",           VOID,  "",    IR_MARKER) \
    X(LOOP,             "loop",             VOID,  "",    IR_MARKER) \
    X(BREAK_IF,         "break_if",         VOID,  "b",   IR_MARKER) \
    X(END_LOOP,         "end_loop",         VOID,  "",    IR_MARKER) \
    X(PHI,              "phi",              ANY,   "*",   0) \
    X(END,              "end",              VOID,  "",    IR_MARKER)
// clang-format on

enum ir_op {
#define X(constant, name, result, sources, properties) IR_##constant,
    IR_OPCODES(X)
#undef X
        IR_OP_COUNT
};

struct ir_op_info {
    const char *name;
    const char *sources;
    uint8_t source_count; /* Not for lists. */
    uint8_t result;       /* enum ir_type */
};

extern const struct ir_op_info ir_ops[IR_OP_COUNT];

/* Apart from the other columns, since every pass reads it for every instruction. */
extern const uint32_t ir_op_properties[IR_OP_COUNT];

/* Whether it has any of these properties. */
static inline bool ir_op_is(unsigned op, unsigned properties)
{
    return ir_op_properties[op] & properties;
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
    case 'u': return IR_UINT;
    case 'b': return IR_BOOL;
    default: return IR_ANY;
    }
}

static inline bool ir_op_compares_floats(unsigned op)
{
    return ir_op_compares(op) && ir_source_type(op, 0) == IR_FLOAT;
}

#endif
