/* One native instruction with physical operands: what the back end emits, the encoder
 * takes and the decoder gives back. Fields hold plain values (a stride of 4 is 4), not codes.
 * A field left zero means "none", so `(struct gen_inst){.op = ..., .size = 8, ...}` is enough. */
#ifndef INTEL_ISA_ISA_H
#define INTEL_ISA_ISA_H

#include "intel/isa/opcodes.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    GEN_REGISTER_SIZE = 32,
    /* For the sizes of arrays. The device says how many there are. */
    GEN_MAX_REGISTERS = 128,
    GEN_MAX_PUSH_REGISTERS = 64,
};

#define GEN_INLINE static inline __attribute__((always_inline))

enum gen_file { GEN_ARF = 0, GEN_GRF = 1, GEN_IMMEDIATE = 3 };

/* Numbers in the architecture register file: the kind, plus an index in the low nibble. */
enum gen_arf {
    GEN_ARF_NULL = 0x00,
    GEN_ARF_ADDRESS = 0x10,
    GEN_ARF_ACCUMULATOR = 0x20,
    GEN_ARF_FLAG = 0x30,
    GEN_ARF_CHANNEL_ENABLE = 0x40,
    GEN_ARF_STATE = 0x70,
    GEN_ARF_CONTROL = 0x80,
    GEN_ARF_NOTIFICATION = 0x90,
    GEN_ARF_IP = 0xA0,
    GEN_ARF_THREAD_DEPENDENCY = 0xB0,
    GEN_ARF_TIMESTAMP = 0xC0,
};

/* Bits of cr0.0. A thread starts with them all clear: it rounds to nearest even, and flushes. */
enum gen_control {
    GEN_ALTERNATIVE_FLOATS = 1 << 0,
    GEN_ROUNDING = 3 << 4,
    GEN_ROUND_TO_ZERO = 3 << 4,
    GEN_KEEP_DENORMALS_64 = 1 << 6,
    GEN_KEEP_DENORMALS_32 = 1 << 7,
    GEN_KEEP_DENORMALS_16 = 1 << 10,
};

enum { GEN_THREAD_SWITCH = 2 }; /* As an instruction's `thread_control`. */

/* The last three are packed vectors, which only an immediate can be. */
enum gen_type {
    GEN_UD,
    GEN_D,
    GEN_UW,
    GEN_W,
    GEN_UB,
    GEN_B,
    GEN_DF,
    GEN_F,
    GEN_UQ,
    GEN_Q,
    GEN_HF,
    GEN_UV,
    GEN_V,
    GEN_VF,
    GEN_TYPE_COUNT,
};

enum gen_condition {
    GEN_ALWAYS = 0,
    GEN_EQ = 1,
    GEN_NE = 2,
    GEN_GT = 3,
    GEN_GE = 4,
    GEN_LT = 5,
    GEN_LE = 6,
    GEN_OVERFLOW = 8,
    GEN_UNORDERED = 9,
};

enum gen_predicate {
    GEN_PREDICATE_NONE,
    GEN_PREDICATE_NORMAL,
    GEN_PREDICATE_ANYV,
    GEN_PREDICATE_ALLV,
    GEN_PREDICATE_ANY2H,
    GEN_PREDICATE_ALL2H,
    GEN_PREDICATE_ANY4H,
    GEN_PREDICATE_ALL4H,
    GEN_PREDICATE_ANY8H,
    GEN_PREDICATE_ALL8H,
    GEN_PREDICATE_ANY16H,
    GEN_PREDICATE_ALL16H,
    GEN_PREDICATE_ANY32H,
    GEN_PREDICATE_ALL32H,
    GEN_PREDICATE_COUNT,
};

enum gen_flag { GEN_F0_0, GEN_F0_1, GEN_F1_0, GEN_F1_1 };

enum gen_math {
    GEN_MATH_INV = 1,
    GEN_MATH_LOG = 2,
    GEN_MATH_EXP = 3,
    GEN_MATH_SQRT = 4,
    GEN_MATH_RSQ = 5,
    GEN_MATH_SIN = 6,
    GEN_MATH_COS = 7,
    GEN_MATH_FDIV = 9,
    GEN_MATH_POW = 10,
    GEN_MATH_DIVIDE_BOTH = 11,
    GEN_MATH_QUOTIENT = 12,
    GEN_MATH_REMAINDER = 13,
    GEN_MATH_INVM = 14,
    GEN_MATH_RSQRTM = 15,
};

#define GEN_SWIZZLE(x, y, z, w) ((x) | (y) << 2 | (z) << 4 | (w) << 6)

enum {
    GEN_XYZW = GEN_SWIZZLE(0, 1, 2, 3),
    GEN_XYXY = GEN_SWIZZLE(0, 1, 0, 1),
    GEN_ZWZW = GEN_SWIZZLE(2, 3, 2, 3),
    GEN_VXH = 255, /* As `vertical`: each row of an indirect source has its own word of a0. */
};

/* All zeros is the null register. A destination uses only `horizontal` of its region; there 0
 * stands for 1, so that a scalar can be written as it is read. */
struct gen_operand {
    uint8_t type;
    uint8_t file : 2;
    uint8_t negate : 1;
    uint8_t absolute : 1;
    uint8_t indirect : 1;
    union {
        struct {
            uint8_t number;
            uint8_t offset; /* In bytes, below 32. */
        };
        struct { /* If `indirect`. */
            int16_t displacement : 10;
            uint16_t address_word : 4;
        };
    };
    union {
        struct {
            uint8_t vertical, width, horizontal;
            uint8_t swizzle; /* Align16 only. */
        };
        uint32_t immediate; /* The low half of a 64-bit one. */
    };
};

struct gen_inst {
    uint8_t op;
    uint8_t size;           /* Execution size: 1, 2, 4, 8, 16 or 32. */
    uint8_t channel_offset; /* A multiple of 4. */
    uint8_t predicate;
    uint8_t flag; /* What the predicate reads and the condition writes. */
    uint8_t condition;
    union {
        uint8_t math; /* enum gen_math */
        uint8_t sfid; /* enum gen_sfid */
    };
    uint8_t second_length; /* Registers in the second payload of a split send. */

    bool no_mask : 1;
    bool invert_predicate : 1;
    bool saturate : 1;
    bool end_of_thread : 1;
    bool align16 : 1;           /* Three-source forms are Align16 whatever this says. */
    bool write_accumulator : 1; /* AccWrEn; BranchCtrl on a branch. */
    bool descriptor_in_a0 : 1;  /* a0.0 holds the whole descriptor; see `descriptor`. */
    bool extended_in_a0 : 1;    /* Split sends: `extended_descriptor` is the dword of a0. */
    bool no_dependency_clear : 1;
    bool no_dependency_check : 1;
    bool breakpoint : 1;
    bool compacted : 1;            /* Set by the decoder; the encoder decides for itself. */
    uint8_t thread_control : 2;    /* 1 atomic, 2 switch. */
    uint8_t masked_components : 4; /* Align16: those of x, y, z, w that are not written. */

    struct gen_operand dst;
    struct gen_operand src[3]; /* Of a send: the payloads. */

    union {
        struct {
            /* With `descriptor_in_a0` this is not encoded. It should then hold the bits that are
             * known at compile time, which the decoder recovers from the write to a0.0. */
            uint32_t descriptor;
            uint32_t extended_descriptor; /* Bits 31:16 only; ignored unless bindless. */
        };
        struct {
            uint32_t jip, uip; /* Indices of instructions; the count itself means the end. */
        };
        uint32_t immediate_high; /* Of a 64-bit immediate. */
    };

    /* Not encoded: where it comes from. A pass copies it to what it adds for this instruction's
     * sake. See mir/mir.h. */
    uint32_t origin;
};

_Static_assert(sizeof(struct gen_operand) == 8, "an operand travels in one register");
_Static_assert(sizeof(struct gen_inst) == 56, "instructions are copied often");

/* In bytes. That of a vector immediate is the size of the elements that it expands to. */
static inline unsigned gen_type_size(unsigned type)
{
    static const uint8_t sizes[16] = {4, 4, 2, 2, 1, 1, 8, 4, 8, 8, 2, 2, 2, 4};
    return sizes[type & 15];
}

static inline bool gen_type_is_float(unsigned type)
{
    return (1U << GEN_DF | 1U << GEN_F | 1U << GEN_HF | 1U << GEN_VF) >> type & 1;
}

static inline bool gen_type_is_signed_integer(unsigned type)
{
    return (1U << GEN_D | 1U << GEN_W | 1U << GEN_B | 1U << GEN_Q | 1U << GEN_V) >> type & 1;
}

static inline bool gen_type_is_dword(unsigned type)
{
    return type == GEN_D || type == GEN_UD;
}

static inline bool gen_type_is_vector(unsigned type)
{
    return type == GEN_UV || type == GEN_V || type == GEN_VF;
}

static inline enum gen_type gen_integer_type(unsigned bytes, bool is_signed)
{
    if (is_signed)
        return bytes == 4 ? GEN_D : bytes == 2 ? GEN_W : bytes == 1 ? GEN_B : GEN_Q;
    return bytes == 4 ? GEN_UD : bytes == 2 ? GEN_UW : bytes == 1 ? GEN_UB : GEN_UQ;
}

/* The type of the same kind that has this size. */
static inline enum gen_type gen_resize_type(enum gen_type type, unsigned bytes)
{
    if (gen_type_is_float(type))
        return bytes == 4 ? GEN_F : bytes == 2 ? GEN_HF : GEN_DF;
    return gen_integer_type(bytes, gen_type_is_signed_integer(type));
}

static inline struct gen_operand gen_region(struct gen_operand operand, unsigned vertical,
                                            unsigned width, unsigned horizontal)
{
    operand.vertical = vertical;
    operand.width = width;
    operand.horizontal = horizontal;
    return operand;
}

static inline struct gen_operand gen_register(enum gen_file file, unsigned number, unsigned offset,
                                              enum gen_type type)
{
    return (struct gen_operand){.type = type,
                                .file = file,
                                .number = number,
                                .offset = offset,
                                .width = 1,
                                .swizzle = GEN_XYZW};
}

/* One element for every channel, `<0;1,0>`. The byte offset may run past the register. */
static inline struct gen_operand gen_scalar(unsigned number, unsigned offset, enum gen_type type)
{
    return gen_register(GEN_GRF, number + offset / GEN_REGISTER_SIZE, offset % GEN_REGISTER_SIZE,
                        type);
}

/* Every `stride`-th element, as a legal region for execution sizes of 8 and more. */
static inline struct gen_operand gen_strided(unsigned number, unsigned offset, enum gen_type type,
                                             unsigned stride)
{
    unsigned width = gen_type_size(type) * stride <= 4 ? 8 : 32 / (gen_type_size(type) * stride);
    return gen_region(gen_scalar(number, offset, type), width * stride, width, stride);
}

/* An element per channel from the start of a register, `<8;8,1>`. */
static inline struct gen_operand gen_vector(unsigned number, enum gen_type type)
{
    return gen_strided(number, 0, type, 1);
}

/* The element at the byte address a0.`word` + `displacement`, for every channel. */
static inline struct gen_operand gen_indirect(unsigned word, int displacement, enum gen_type type)
{
    struct gen_operand operand = gen_scalar(0, 0, type);
    operand.indirect = true;
    operand.address_word = word;
    operand.displacement = displacement;
    return operand;
}

/* For channel i, the element at a0.i + `displacement`. */
static inline struct gen_operand gen_indirect_per_channel(int displacement, enum gen_type type)
{
    return gen_region(gen_indirect(0, displacement, type), GEN_VXH, 1, 0);
}

static inline struct gen_operand gen_null(enum gen_type type)
{
    return gen_region(gen_register(GEN_ARF, GEN_ARF_NULL, 0, type), 8, 8, 1);
}

static inline struct gen_operand gen_accumulator(enum gen_type type)
{
    return gen_region(gen_register(GEN_ARF, GEN_ARF_ACCUMULATOR, 0, type), 8, 8, 1);
}

static inline struct gen_operand gen_address(unsigned word, enum gen_type type)
{
    return gen_register(GEN_ARF, GEN_ARF_ADDRESS, word * 2, type);
}

static inline struct gen_operand gen_flag_register(enum gen_flag flag, enum gen_type type)
{
    return gen_register(GEN_ARF, GEN_ARF_FLAG + flag / 2, flag % 2 * 2, type);
}

static inline struct gen_operand gen_immediate(uint32_t bits, enum gen_type type)
{
    if (type == GEN_UW || type == GEN_W || type == GEN_HF)
        bits = (bits & 0xFFFF) * 0x10001; /* The hardware wants a word in both halves. */
    return (struct gen_operand){.type = type, .file = GEN_IMMEDIATE, .immediate = bits};
}

static inline struct gen_operand gen_immediate_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return gen_immediate(bits, GEN_F);
}

static inline struct gen_operand gen_retype(struct gen_operand operand, enum gen_type type)
{
    operand.type = type;
    return operand;
}

/* Of a register; an immediate has no modifiers. */
static inline struct gen_operand gen_negate(struct gen_operand operand)
{
    operand.negate ^= 1;
    return operand;
}

static inline struct gen_operand gen_absolute(struct gen_operand operand)
{
    operand.absolute = true;
    operand.negate = false;
    return operand;
}

/* For a two-source instruction with `align16` set. */
static inline struct gen_operand gen_swizzle(struct gen_operand operand, unsigned swizzle)
{
    operand.swizzle = swizzle;
    return gen_region(operand, 4, 4, 1);
}

/* Moves a direct register operand on by some bytes. */
static inline struct gen_operand gen_advance(struct gen_operand operand, unsigned bytes)
{
    bytes += operand.offset;
    operand.number += bytes / GEN_REGISTER_SIZE;
    operand.offset = bytes % GEN_REGISTER_SIZE;
    return operand;
}

static inline bool gen_is_arf(struct gen_operand operand, enum gen_arf kind)
{
    return operand.file == GEN_ARF && !operand.indirect && (operand.number & 0xF0) == kind;
}

static inline bool gen_is_null(struct gen_operand operand)
{
    return gen_is_arf(operand, GEN_ARF_NULL);
}

static inline bool gen_is_scalar(struct gen_operand operand)
{
    return operand.vertical == 0 && (operand.horizontal == 0 || operand.width == 1);
}

static inline bool gen_is_send(const struct gen_inst *inst)
{
    return gen_opcodes[inst->op].traits & GEN_MESSAGE;
}

static inline bool gen_is_branch(const struct gen_inst *inst)
{
    return gen_opcodes[inst->op].form == GEN_FORM_BRANCH;
}

static inline bool gen_is_three_source(const struct gen_inst *inst)
{
    return gen_opcodes[inst->op].form == GEN_FORM_THREE_SOURCE;
}

static inline bool gen_math_divides_integers(unsigned function)
{
    return function == GEN_MATH_DIVIDE_BOTH || function == GEN_MATH_QUOTIENT ||
           function == GEN_MATH_REMAINDER;
}

/* These take twice as long as the other functions of floats. */
static inline bool gen_math_is_pow_or_fdiv(unsigned function)
{
    return function == GEN_MATH_POW || function == GEN_MATH_FDIV;
}

static inline unsigned gen_source_count(const struct gen_inst *inst)
{
    if (inst->op == GEN_MATH && !gen_math_is_pow_or_fdiv(inst->math) &&
        !gen_math_divides_integers(inst->math) && inst->math != GEN_MATH_INVM)
        return 1;
    return gen_opcodes[inst->op].sources;
}

/* How many adjacent flag bits a predicate combines. */
static inline unsigned gen_predicate_group(enum gen_predicate predicate)
{
    return predicate < GEN_PREDICATE_ANY2H ? 1 : 1U << (predicate / 2 - 1);
}

static inline bool gen_writes_flag(const struct gen_inst *inst)
{
    return inst->condition && !(gen_opcodes[inst->op].traits & GEN_SELECTS);
}

#endif
