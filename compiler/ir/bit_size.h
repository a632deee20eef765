/* The sizes that a value may have. */
#ifndef IR_BIT_SIZE_H
#define IR_BIT_SIZE_H

#include <stdint.h>

/* 32 bits is 0, so that it is the size of an instruction that names none. */
enum ir_bit_size { IR_32_BIT, IR_8_BIT, IR_16_BIT, IR_64_BIT, IR_BIT_SIZE_COUNT };

enum ir_size_mask {
    IR_AT_8 = 1 << IR_8_BIT,
    IR_AT_16 = 1 << IR_16_BIT,
    IR_AT_32 = 1 << IR_32_BIT,
    IR_AT_64 = 1 << IR_64_BIT,
    IR_FLOAT_SIZES = IR_AT_16 | IR_AT_32 | IR_AT_64,
    IR_ALL_SIZES = IR_AT_8 | IR_FLOAT_SIZES,
};

static inline unsigned ir_bits(enum ir_bit_size size)
{
    return (const uint8_t[]){32, 8, 16, 64}[size];
}

static inline enum ir_bit_size ir_bit_size_with(unsigned bits)
{
    return bits == 8 ? IR_8_BIT : bits == 16 ? IR_16_BIT : bits == 64 ? IR_64_BIT : IR_32_BIT;
}

static inline uint64_t ir_all_ones(enum ir_bit_size size)
{
    return UINT64_MAX >> (64 - ir_bits(size));
}

static inline uint64_t ir_sign_bit(enum ir_bit_size size)
{
    return (uint64_t)1 << (ir_bits(size) - 1);
}

static inline int64_t ir_sign_extend(enum ir_bit_size size, uint64_t bits)
{
    return (int64_t)(((bits & ir_all_ones(size)) ^ ir_sign_bit(size)) - ir_sign_bit(size));
}

#endif
