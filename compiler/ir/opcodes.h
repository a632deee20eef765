/* The opcode table. Names are NIR's. Every value is 32 bits and has no type of its own: an
 * opcode says how it reads its sources. A boolean is all clear or all set. */
#ifndef IR_OPCODES_H
#define IR_OPCODES_H

#include <stdbool.h>
#include <stdint.h>

enum ir_type { IR_VOID, IR_FLOAT, IR_INT, IR_UINT, IR_BOOL, IR_ANY };

enum ir_property {
    IR_ARITHMETIC = 1 << 0,  /* A function of its sources alone, defined by `ir_evaluate`. */
    IR_COMMUTATIVE = 1 << 1, /* In its first two sources. */
    IR_PURE = 1 << 2,     /* Equal instructions give equal values, and running one is harmless. */
    IR_FLOATING = 1 << 3, /* Has no sources and is in scope everywhere after its definition. */
    IR_VECTOR = 1 << 4,   /* Gives `width` values, which only `component` may read. */
    IR_EFFECT = 1 << 5,   /* Stays, and stays in order, even when unused. */
    IR_MARKER = 1 << 6,   /* Control flow. */
    IR_QUAD = 1 << 7,     /* May read its neighbours' sources: never move it into a branch. */
};

#define IR_PLAIN (IR_ARITHMETIC | IR_PURE)
#define IR_EITHER_WAY (IR_PLAIN | IR_COMMUTATIVE)
#define IR_CONSTANT (IR_PURE | IR_FLOATING)

/* Columns: constant, name, properties, result, the types of the sources (f, i, u, b, or a for any).
 * "*" is a list, in which IR_NONE stands for an absent source; trailing ones are left off.
 * A comment shows the sources in brackets, then what `index` and `detail` hold. */
// clang-format off
#define IR_OPCODES(X) \
    X(NOP,              "nop",              0,             VOID,  "") \
    X(CONST,            "const",            IR_CONSTANT,   ANY,   "")  /* bits */ \
    X(UNDEF,            "undef",            IR_CONSTANT,   ANY,   "") \
    X(UNIFORM,          "uniform",          IR_CONSTANT,   ANY,   "")  /* resource, byte offset */ \
    /* A vertex attribute, or a flat input of a fragment shader: location. */ \
    X(INPUT,            "input",            IR_CONSTANT,   ANY,   "") \
    X(SYSTEM,           "system",           IR_CONSTANT,   ANY,   "")  /* enum ir_system */ \
    X(BARYCENTRIC,      "barycentric",      IR_CONSTANT,   ANY,   "")  /* enum ir_barycentric */ \
    \
    X(FADD,             "fadd",             IR_EITHER_WAY, FLOAT, "ff") \
    X(FMUL,             "fmul",             IR_EITHER_WAY, FLOAT, "ff") \
    X(FFMA,             "ffma",             IR_EITHER_WAY, FLOAT, "fff") \
    X(FLRP,             "flrp",             IR_PLAIN,      FLOAT, "fff") \
    X(FNEG,             "fneg",             IR_PLAIN,      FLOAT, "f") \
    X(FABS,             "fabs",             IR_PLAIN,      FLOAT, "f") \
    X(FSAT,             "fsat",             IR_PLAIN,      FLOAT, "f") \
    X(FSIGN,            "fsign",            IR_PLAIN,      FLOAT, "f") \
    X(FMIN,             "fmin",             IR_EITHER_WAY, FLOAT, "ff") \
    X(FMAX,             "fmax",             IR_EITHER_WAY, FLOAT, "ff") \
    X(FFLOOR,           "ffloor",           IR_PLAIN,      FLOAT, "f") \
    X(FCEIL,            "fceil",            IR_PLAIN,      FLOAT, "f") \
    X(FTRUNC,           "ftrunc",           IR_PLAIN,      FLOAT, "f") \
    X(FROUND_EVEN,      "fround_even",      IR_PLAIN,      FLOAT, "f") \
    X(FFRACT,           "ffract",           IR_PLAIN,      FLOAT, "f") \
    X(FRCP,             "frcp",             IR_PLAIN,      FLOAT, "f") \
    X(FRSQ,             "frsq",             IR_PLAIN,      FLOAT, "f") \
    X(FSQRT,            "fsqrt",            IR_PLAIN,      FLOAT, "f") \
    X(FEXP2,            "fexp2",            IR_PLAIN,      FLOAT, "f") \
    X(FLOG2,            "flog2",            IR_PLAIN,      FLOAT, "f") \
    X(FSIN,             "fsin",             IR_PLAIN,      FLOAT, "f") \
    X(FCOS,             "fcos",             IR_PLAIN,      FLOAT, "f") \
    X(FPOW,             "fpow",             IR_PLAIN,      FLOAT, "ff") \
    X(FAND,             "fand",             IR_EITHER_WAY, FLOAT, "ff") \
    X(FOR,              "for",              IR_EITHER_WAY, FLOAT, "ff") \
    X(FXOR,             "fxor",             IR_EITHER_WAY, FLOAT, "ff") \
    \
    X(FLT,              "flt",              IR_PLAIN,      BOOL,  "ff") \
    X(FGE,              "fge",              IR_PLAIN,      BOOL,  "ff") \
    X(FEQ,              "feq",              IR_EITHER_WAY, BOOL,  "ff") \
    X(FNEU,             "fneu",             IR_EITHER_WAY, BOOL,  "ff") \
    X(ILT,              "ilt",              IR_PLAIN,      BOOL,  "ii") \
    X(IGE,              "ige",              IR_PLAIN,      BOOL,  "ii") \
    X(IEQ,              "ieq",              IR_EITHER_WAY, BOOL,  "ii") \
    X(INE,              "ine",              IR_EITHER_WAY, BOOL,  "ii") \
    X(ULT,              "ult",              IR_PLAIN,      BOOL,  "uu") \
    X(UGE,              "uge",              IR_PLAIN,      BOOL,  "uu") \
    \
    X(IADD,             "iadd",             IR_EITHER_WAY, INT,   "ii") \
    X(IMUL,             "imul",             IR_EITHER_WAY, INT,   "ii") \
    X(IMUL_HIGH,        "imul_high",        IR_EITHER_WAY, INT,   "ii") \
    X(UMUL_HIGH,        "umul_high",        IR_EITHER_WAY, UINT,  "uu") \
    X(INEG,             "ineg",             IR_PLAIN,      INT,   "i") \
    X(IABS,             "iabs",             IR_PLAIN,      INT,   "i") \
    X(IMIN,             "imin",             IR_EITHER_WAY, INT,   "ii") \
    X(IMAX,             "imax",             IR_EITHER_WAY, INT,   "ii") \
    X(UMIN,             "umin",             IR_EITHER_WAY, UINT,  "uu") \
    X(UMAX,             "umax",             IR_EITHER_WAY, UINT,  "uu") \
    X(IDIV,             "idiv",             IR_PLAIN,      INT,   "ii") \
    X(IREM,             "irem",             IR_PLAIN,      INT,   "ii") \
    X(UDIV,             "udiv",             IR_PLAIN,      UINT,  "uu") \
    X(UMOD,             "umod",             IR_PLAIN,      UINT,  "uu") \
    X(IAND,             "iand",             IR_EITHER_WAY, UINT,  "uu") \
    X(IOR,              "ior",              IR_EITHER_WAY, UINT,  "uu") \
    X(IXOR,             "ixor",             IR_EITHER_WAY, UINT,  "uu") \
    X(INOT,             "inot",             IR_PLAIN,      UINT,  "u") \
    X(ISHL,             "ishl",             IR_PLAIN,      UINT,  "uu") \
    X(ISHR,             "ishr",             IR_PLAIN,      INT,   "iu") \
    X(USHR,             "ushr",             IR_PLAIN,      UINT,  "uu") \
    X(BITFIELD_REVERSE, "bitfield_reverse", IR_PLAIN,      UINT,  "u") \
    X(BIT_COUNT,        "bit_count",        IR_PLAIN,      UINT,  "u") \
    X(UFIND_MSB,        "ufind_msb",        IR_PLAIN,      INT,   "u") \
    X(IFIND_MSB,        "ifind_msb",        IR_PLAIN,      INT,   "i") \
    X(FIND_LSB,         "find_lsb",         IR_PLAIN,      INT,   "u") \
    X(UBFE,             "ubfe",             IR_PLAIN,      UINT,  "uuu") /* [value offset bits] */ \
    X(IBFE,             "ibfe",             IR_PLAIN,      INT,   "iuu") \
    X(BFM,              "bfm",              IR_PLAIN,      UINT,  "uu")  /* [bits offset] */ \
    X(BFI,              "bfi",              IR_PLAIN,      UINT,  "uuu") /* [mask insert base] */ \
    X(EXTRACT_U8,       "extract_u8",       IR_PLAIN,      UINT,  "uu")  /* [word which] */ \
    X(EXTRACT_I8,       "extract_i8",       IR_PLAIN,      INT,   "uu") \
    X(EXTRACT_U16,      "extract_u16",      IR_PLAIN,      UINT,  "uu") \
    X(EXTRACT_I16,      "extract_i16",      IR_PLAIN,      INT,   "uu") \
    \
    X(F2I,              "f2i32",            IR_PLAIN,      INT,   "f") \
    X(F2U,              "f2u32",            IR_PLAIN,      UINT,  "f") \
    X(I2F,              "i2f32",            IR_PLAIN,      FLOAT, "i") \
    X(U2F,              "u2f32",            IR_PLAIN,      FLOAT, "u") \
    X(B2F,              "b2f32",            IR_PLAIN,      FLOAT, "b") \
    X(B2I,              "b2i32",            IR_PLAIN,      INT,   "b") \
    X(PACK_HALF,        "pack_half_2x16_split",     IR_PLAIN, UINT,  "ff") \
    X(UNPACK_HALF_X,    "unpack_half_2x16_split_x", IR_PLAIN, FLOAT, "u") \
    X(UNPACK_HALF_Y,    "unpack_half_2x16_split_y", IR_PLAIN, FLOAT, "u") \
    X(BCSEL,            "bcsel",            IR_PLAIN,      ANY,   "baa") \
    \
    X(FDDX,             "fddx",             IR_PURE | IR_QUAD, FLOAT, "f") \
    X(FDDY,             "fddy",             IR_PURE | IR_QUAD, FLOAT, "f") \
    X(FDDX_FINE,        "fddx_fine",        IR_PURE | IR_QUAD, FLOAT, "f") \
    X(FDDY_FINE,        "fddy_fine",        IR_PURE | IR_QUAD, FLOAT, "f") \
    /* [x y] in sixteenths of a pixel, -8 to 7: 1 for no perspective. */ \
    X(BARYCENTRIC_AT_OFFSET, "barycentric_at_offset", IR_PURE, ANY, "ii") \
    X(BARYCENTRIC_AT_SAMPLE, "barycentric_at_sample", IR_PURE, ANY, "i") \
    /* [barycentric] location */ \
    X(INTERPOLATE,      "interpolate",      IR_PURE,       FLOAT, "a") \
    X(COMPONENT,        "component",        IR_PURE,       ANY,   "a") /* [vector] which */ \
    \
    /* [enum ir_texture_source] resource, union ir_texture */ \
    X(TEXTURE,          "texture",          IR_PURE | IR_VECTOR | IR_QUAD, ANY, "*") \
    /* [enum ir_memory_source] resource; an atomic's detail is an enum ir_atomic */ \
    X(LOAD_UBO,         "load_ubo",         IR_PURE | IR_VECTOR,   ANY,  "*") \
    X(LOAD_MEMORY,      "load_memory",      IR_VECTOR,             ANY,  "*") \
    X(STORE_MEMORY,     "store_memory",     IR_EFFECT,             VOID, "*") \
    X(ATOMIC,           "atomic",           IR_EFFECT | IR_VECTOR, ANY,  "*") \
    X(BUFFER_SIZE,      "buffer_size",      IR_PURE | IR_VECTOR,   ANY,  "*") \
    /* [enum ir_image_source] resource; an atomic's detail is an enum ir_atomic */ \
    X(LOAD_IMAGE,       "load_image",       IR_VECTOR,             ANY,  "*") \
    X(STORE_IMAGE,      "store_image",      IR_EFFECT,             VOID, "*") \
    X(IMAGE_ATOMIC,     "image_atomic",     IR_EFFECT | IR_VECTOR, ANY,  "*") \
    X(BARRIER,          "barrier",          IR_EFFECT,             VOID, "") \
    X(MEMORY_BARRIER,   "memory_barrier",   IR_EFFECT,             VOID, "") \
    \
    /* [element] or [element value]: variable, member. Past the end, a load gives the last \
     * element and a store does nothing. */ \
    X(LOAD_VARIABLE,    "load_variable",    0,                     ANY,  "u") \
    X(STORE_VARIABLE,   "store_variable",   IR_EFFECT,             VOID, "ua") \
    \
    /* [value] location. Outside all control flow, once per location; in a geometry shader, \
     * in the block of the `emit_vertex` that takes it. */ \
    X(OUTPUT,           "output",           IR_EFFECT,             VOID, "a") \
    /* [enum ir_entry_source] location, slots that IR_ENTRY_SLOT may reach. They stay within one \
     * slot. With no vertex, the location is one of the patch. Inputs of the geometry and \
     * tessellation stages; outputs of the tessellation control stage. */ \
    X(LOAD_INPUT,       "load_input",       IR_PURE | IR_VECTOR,   ANY,  "*") \
    X(LOAD_OUTPUT,      "load_output",      IR_VECTOR,             ANY,  "*") \
    X(STORE_OUTPUT,     "store_output",     IR_EFFECT,             VOID, "*") \
    /* [vertices emitted so far] stream. The vertex must be below the declared maximum. */ \
    X(EMIT_VERTEX,      "emit_vertex",      IR_EFFECT,             VOID, "u") \
    /* [vertices emitted, then the words of control data (cut or stream bits), if any]. The \
     * last instruction of a geometry shader. */ \
    X(END_VERTICES,     "end_vertices",     IR_EFFECT,             VOID, "*") \
    X(LOAD_TARGET,      "load_target",      IR_PURE | IR_VECTOR,   ANY,  "") /* render target */ \
    /* The channel goes on, for its neighbours' derivatives, but writes nothing any more. */ \
    X(DISCARD_IF,       "discard_if",       IR_EFFECT,             VOID, "b") \
    \
    X(IF,               "if",               IR_MARKER,             VOID, "b") \
    X(ELSE,             "else",             IR_MARKER,             VOID, "") \
    X(END_IF,           "end_if",           IR_MARKER,             VOID, "") \
    X(LOOP,             "loop",             IR_MARKER,             VOID, "") \
    X(BREAK_IF,         "break_if",         IR_MARKER,             VOID, "b") \
    X(END_LOOP,         "end_loop",         IR_MARKER,             VOID, "") \
    X(PHI,              "phi",              0,                     ANY,  "*") \
    X(END,              "end",              IR_MARKER,             VOID, "")
// clang-format on

enum ir_op {
#define X(constant, name, properties, result, sources) IR_##constant,
    IR_OPCODES(X)
#undef X
        IR_OP_COUNT
};

struct ir_op_info {
    const char *name;
    const char *sources;
    uint8_t source_count; /* Not for lists. */
    uint8_t result;       /* enum ir_type */
    uint16_t properties;
};

extern const struct ir_op_info ir_ops[IR_OP_COUNT];

static inline bool ir_op_is(unsigned op, unsigned properties)
{
    return ir_ops[op].properties & properties;
}

static inline bool ir_op_has_list(unsigned op)
{
    return ir_ops[op].sources[0] == '*';
}

static inline bool ir_op_compares(unsigned op)
{
    return op >= IR_FLT && op <= IR_UGE;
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

#endif
