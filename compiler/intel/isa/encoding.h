/* The table that describes one generation's binary format: the codes of its opcodes and types,
 * where each field lies in an instruction's 128 bits, and its compaction.
 *
 * encoder.h, decoder.h and compaction.h work from such a table alone. All their functions are
 * inlined into the generation's own file, where the table is a constant, so each access to a field
 * compiles to a shift and a mask. */
#ifndef INTEL_ISA_ENCODING_H
#define INTEL_ISA_ENCODING_H

#include "intel/isa/code.h"

enum { GEN_NATIVE_SIZE = 16, GEN_COMPACT_SIZE = 8 };

/* An instruction's bits. A compacted one has only `low`. */
struct gen_native {
    uint64_t low, high;
};

/* It does not cross from one half into the other. */
struct gen_bit_range {
    uint8_t high, low;
};

/* A value of up to 32 bits, in pieces from its least significant on. A field that a generation
 * lacks has no pieces: it reads as 0, and writing it does nothing. */
struct gen_field {
    struct gen_bit_range pieces[5];
    uint8_t count;
};

struct gen_operand_fields {
    struct gen_field file, type, number, offset, absolute, negate;
    struct gen_field vertical, width, horizontal;
    /* In Align16: a source's swizzle, or the destination's write mask. It lies over the offset's
     * low four bits. */
    struct gen_field components;
    struct gen_field indirect, address_word, displacement;
};

/* Built by GEN_OPCODE_CODES from a list of X(NAME, code). Both ways, 0 stands for none. */
struct gen_opcode_codes {
    uint8_t code[GEN_OPCODE_COUNT], opcode[128];
};

/* Built by GEN_TYPE_CODES from such a list. */
struct gen_type_codes {
    uint8_t code[16], type[16];
    uint16_t known_types, known_codes; /* A bit for each. */
};

/* Built by GEN_INDEX_TABLE from a list of X(M, index, value), and a multiplier that makes a perfect
 * hash of the values. Any odd number may be tried: the C compiler warns if two values collide. */
struct gen_index_table {
    uint32_t values[32];
    uint8_t indices[128]; /* By hash. */
    uint32_t multiplier;
};

// clang-format off
#define GEN_CODE_OF_NAME(name, code) [GEN_##name] = (code),
#define GEN_NAME_OF_CODE(name, code) [code] = GEN_##name,
#define GEN_BIT_OF_NAME(name, code) | 1U << GEN_##name /* NOLINT(bugprone-macro-parentheses) */
#define GEN_BIT_OF_CODE(name, code) | 1U << (code)     /* NOLINT(bugprone-macro-parentheses) */
#define GEN_OPCODE_CODES(list) {{list(GEN_CODE_OF_NAME)}, {list(GEN_NAME_OF_CODE)}}
#define GEN_TYPE_CODES(list) {{list(GEN_CODE_OF_NAME)}, {list(GEN_NAME_OF_CODE)}, \
                              0 list(GEN_BIT_OF_NAME), 0 list(GEN_BIT_OF_CODE)}

#define GEN_INDEX_HASH(multiplier, value) ((uint32_t)((value) * (multiplier)) >> 25)
#define GEN_VALUE_OF_INDEX(multiplier, index, value) [index] = (value),
#define GEN_INDEX_OF_HASH(multiplier, index, value) [GEN_INDEX_HASH(multiplier, value)] = (index),
#define GEN_INDEX_TABLE(list, multiplier) \
    {{list(GEN_VALUE_OF_INDEX, multiplier)}, {list(GEN_INDEX_OF_HASH, multiplier)}, multiplier}
// clang-format on

/* How some of the native bits are held in the compact form. Unused entries are left zero. */
struct gen_compaction {
    struct { /* Not held, so they must have this value. */
        struct gen_field native;
        uint32_t value;
    } fixed[4];
    struct {
        struct gen_field native, compact;
    } copied[12];
    struct { /* Held as their index in a table. */
        struct gen_field native, compact;
        const struct gen_index_table *table;
    } indexed[3];
};

struct gen_encoding {
    /* gen_encode_with and gen_decode_with, compiled for this table. */
    struct gen_code (*encode)(struct arena *, const struct intel_device *, struct gen_program);
    struct gen_program (*decode)(struct arena *, const struct intel_device *, struct gen_code);

    struct gen_opcode_codes opcodes;
    struct gen_type_codes register_types, immediate_types, three_source_types;
    uint32_t sampler_messages; /* A bit for each enum gen_sampler_message that exists. */

    struct gen_field opcode, compacted; /* The same in the compact form. */
    struct gen_field align16, no_dependency_clear, no_dependency_check, thread_control;
    struct gen_field channel_group; /* The channel offset, in fours. */
    struct gen_field execution_size, no_mask, predicate, invert_predicate, flag;
    struct gen_field condition, math, saturate, write_accumulator, breakpoint;
    struct gen_operand_fields dst, src[2];
    struct gen_field immediate, immediate64_low, immediate64_high;
    struct { /* The Align16 form. */
        struct gen_field source_type, dst_type, write_mask, dst_dword, dst_number;
        struct gen_three_source_fields {
            struct gen_field absolute, negate, replicate, swizzle, dword, number, is_half;
        } src[3];
    } three_source;
    struct { /* In both kinds of send, `extended` is bits 31:16 of the extended descriptor. */
        struct gen_field sfid, descriptor, end_of_thread, extended;
    } send;
    struct {
        struct gen_field dst_is_grf, src1_is_grf, src1_number, src1_length;
        struct gen_field descriptor_in_a0, extended_in_a0, extended_dword, extended;
    } split_send;
    struct gen_field jip, uip; /* In bytes. */

    struct {
        /* An instruction with one or two sources uses `common`, and one of the next two. */
        struct gen_compaction common, with_register, with_immediate, three_source;
        struct gen_field immediate; /* Signed. */
    } compact;
};

static inline bool gen_has_opcode(const struct intel_device *device, enum gen_opcode op)
{
    return device->generation->encoding->opcodes.code[op];
}

static inline bool gen_has_sampler_message(const struct intel_device *device, unsigned type)
{
    return device->generation->encoding->sampler_messages >> type & 1;
}

enum { GEN_VERTICAL_CODE_VXH = 15 };

GEN_INLINE unsigned gen_range_width(struct gen_bit_range range)
{
    return range.high - range.low + 1;
}

GEN_INLINE unsigned gen_field_width(const struct gen_field *field)
{
    unsigned width = 0;
#pragma GCC unroll 5
    for (unsigned i = 0; i < field->count; i++)
        width += gen_range_width(field->pieces[i]);
    return width;
}

GEN_INLINE uint32_t gen_get(struct gen_native native, const struct gen_field *field)
{
    uint32_t value = 0;
    unsigned done = 0;
#pragma GCC unroll 5
    for (unsigned i = 0; i < field->count; i++) {
        struct gen_bit_range range = field->pieces[i];
        uint64_t half = range.low < 64 ? native.low : native.high;
        value |= (half >> range.low % 64 & ((1ULL << gen_range_width(range)) - 1)) << done;
        done += gen_range_width(range);
    }
    return value;
}

GEN_INLINE int32_t gen_get_signed(struct gen_native native, const struct gen_field *field)
{
    uint32_t sign = (1ULL << gen_field_width(field)) >> 1;
    return (int32_t)((gen_get(native, field) ^ sign) - sign);
}

/* The field must be clear. Bits of `value` that it has no room for are dropped. */
GEN_INLINE void gen_put(struct gen_native *native, const struct gen_field *field, uint64_t value)
{
#pragma GCC unroll 5
    for (unsigned i = 0; i < field->count; i++) {
        struct gen_bit_range range = field->pieces[i];
        uint64_t bits = (value & ((1ULL << gen_range_width(range)) - 1)) << range.low % 64;
        native->low |= range.low < 64 ? bits : 0;
        native->high |= range.low < 64 ? 0 : bits;
        value >>= gen_range_width(range);
    }
}

GEN_INLINE void gen_replace(struct gen_native *native, const struct gen_field *field,
                            uint64_t value)
{
    struct gen_native mask = {0};
    gen_put(&mask, field, UINT32_MAX);
    native->low &= ~mask.low;
    native->high &= ~mask.high;
    gen_put(native, field, value);
}

#endif
