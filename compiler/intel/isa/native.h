/* Where the fields of an instruction lie in its 128 bits. Private to the encoder and decoder. */
#ifndef INTEL_ISA_NATIVE_H
#define INTEL_ISA_NATIVE_H

#include "intel/isa/code.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

struct native {
    uint64_t low, high;
};

enum { NATIVE_SIZE = 16, COMPACT_SIZE = 8 };

/* A field is its highest and lowest bit. None crosses from one half into the other. */
#define OPCODE 6, 0
#define ALIGN16 8, 8
#define NO_DEPENDENCY_CLEAR 9, 9
#define NO_DEPENDENCY_CHECK 10, 10
#define NIBBLE 11, 11
#define QUARTER 13, 12
#define THREAD_CONTROL 15, 14
#define PREDICATE 19, 16
#define INVERT_PREDICATE 20, 20
#define EXECUTION_SIZE 23, 21
#define FUNCTION 27, 24 /* Condition, math function or SFID. */
#define WRITE_ACCUMULATOR 28, 28
#define COMPACTED 29, 29
#define BREAKPOINT 30, 30
#define SATURATE 31, 31
#define FLAG 33, 32
#define NO_MASK 34, 34

#define DST_FILE 36, 35
#define DST_TYPE 40, 37
#define DST_DISPLACEMENT_SIGN 47, 47
#define DST_WRITE_MASK 51, 48
#define DST_OFFSET 52, 48
#define DST_DISPLACEMENT 56, 48
#define DST_NUMBER 60, 53
#define DST_ADDRESS_WORD 60, 57
#define DST_HORIZONTAL 62, 61
#define DST_INDIRECT 63, 63

#define SRC0_FILE 42, 41
#define SRC0_TYPE 46, 43
#define SRC0_BODY 88, 64
#define SRC0_DISPLACEMENT_SIGN 95, 95
#define SRC1_FILE 90, 89
#define SRC1_TYPE 94, 91
#define SRC1_BODY 120, 96
#define SRC1_DISPLACEMENT_SIGN 121, 121
#define IMMEDIATE 127, 96

/* Within the body of either source. */
#define BODY_OFFSET 4, 0
#define BODY_SWIZZLE_XY 3, 0
#define BODY_DISPLACEMENT 8, 0
#define BODY_NUMBER 12, 5
#define BODY_ADDRESS_WORD 12, 9
#define BODY_ABSOLUTE 13, 13
#define BODY_NEGATE 14, 14
#define BODY_INDIRECT 15, 15
#define BODY_HORIZONTAL 17, 16
#define BODY_SWIZZLE_ZW 19, 16
#define BODY_WIDTH 20, 18
#define BODY_VERTICAL 24, 21

#define THREE_SRC2_IS_HALF 35, 35
#define THREE_SRC1_IS_HALF 36, 36
#define THREE_MODIFIERS 42, 37 /* Absolute and negate, for each source in turn. */
#define THREE_SOURCE_TYPE 45, 43
#define THREE_DST_TYPE 48, 46
#define THREE_WRITE_MASK 52, 49
#define THREE_DST_DWORD 55, 53
#define THREE_DST_NUMBER 63, 56

/* Within each of the three sources, which follow one another from bit 64. */
enum { THREE_SOURCE_BITS = 21 };
#define THREE_REPLICATE 0, 0
#define THREE_SWIZZLE 8, 1
#define THREE_DWORD 11, 9
#define THREE_NUMBER 19, 12

#define DESCRIPTOR 126, 96
#define END_OF_THREAD 127, 127
#define SEND_EXTENDED_0 67, 64 /* Nibbles of the extended descriptor, from bit 16 up. */
#define SEND_EXTENDED_1 83, 80
#define SEND_EXTENDED_2 88, 85
#define SEND_EXTENDED_3 94, 91
#define SEND_SRC0_NUMBER 76, 69
#define SPLIT_DST_IS_GRF 35, 35
#define SPLIT_SRC1_IS_GRF 36, 36
#define SPLIT_SRC1_NUMBER 51, 44
#define SPLIT_EXTENDED_IN_A0 61, 61
#define SPLIT_SRC1_LENGTH 67, 64
#define SPLIT_DESCRIPTOR_IN_A0 77, 77
#define SPLIT_EXTENDED_DWORD 82, 80
#define SPLIT_EXTENDED 95, 80

#define JIP 127, 96
#define UIP 95, 64

enum { VERTICAL_CODE_VXH = 15 };

ALWAYS_INLINE uint32_t extract(uint64_t word, unsigned high, unsigned low)
{
    return word >> low & ((2ULL << (high - low)) - 1);
}

ALWAYS_INLINE uint64_t place(uint64_t value, unsigned high, unsigned low)
{
    return (value & ((2ULL << (high - low)) - 1)) << low;
}

ALWAYS_INLINE uint32_t get(struct native native, unsigned high, unsigned low)
{
    return extract(low < 64 ? native.low : native.high, high % 64, low % 64);
}

/* The field must be clear. */
ALWAYS_INLINE void put(struct native *native, unsigned high, unsigned low, uint64_t value)
{
    *(low < 64 ? &native->low : &native->high) |= place(value, high % 64, low % 64);
}

ALWAYS_INLINE void replace(struct native *native, unsigned high, unsigned low, uint64_t value)
{
    *(low < 64 ? &native->low : &native->high) &= ~place(~0ULL, high % 64, low % 64);
    put(native, high, low, value);
}

/* Type and hardware code, for immediates and for the three-source form. */
#define IMMEDIATE_TYPES(X) \
    X(UD, 0)               \
    X(D, 1) X(UW, 2) X(W, 3) X(UV, 4) X(VF, 5) X(V, 6) X(F, 7) X(UQ, 8) X(Q, 9) X(DF, 10) X(HF, 11)
#define THREE_SOURCE_TYPES(X) X(F, 0) X(D, 1) X(UD, 2) X(DF, 3) X(HF, 4)

enum immediate_code {
#define X(type, code) IMMEDIATE_##type = (code),
    IMMEDIATE_TYPES(X)
#undef X
        IMMEDIATE_CODE_COUNT
};

/* The 64-bit form of an instruction, or 0 if it has none. */
uint64_t gen_compact(struct native native);
struct native gen_expand(uint64_t compact);

#endif
