/* An arithmetic instruction while it executes. It computes in one of three domains: single floats
 * in the default mode, which is the fast path; any other floats (floats.c); or integers of 64 bits,
 * which hold every dword result exactly. conversions.c brings the sources into that domain and the
 * result out of it. */
#ifndef INTEL_SIMULATOR_ALU_H
#define INTEL_SIMULATOR_ALU_H

#include "intel/simulator/gpu.h"
#include "ir/evaluate.h"

enum sim_domain { SINGLE, SIZED_FLOAT, INTEGER };

struct sim_values {
    struct sim_lanes raw;           /* Singles stay in `low`. */
    int64_t integers[MAX_CHANNELS]; /* Or the bits of sized floats. */
};

struct sim_operation {
    struct sim_thread *thread;
    const struct gen_inst *inst;
    enum sim_domain domain;
    enum ir_bit_size float_size; /* In which floats are computed. */
    unsigned float_modes;        /* enum ir_float_mode, from cr0. */
    unsigned size;
    uint32_t channels; /* Those that write. */
    struct sim_values sources[3], result;
};

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `i` is being declared. */
#define EACH_LANE(i, operation) for (unsigned i = 0; (i) < (operation)->size; (i)++)

/* The value that the low bits of `value` have in an integer type. */
static inline int64_t wrap_integer(uint64_t value, unsigned type)
{
    unsigned unused = 64 - 8 * gen_type_size(type);
    return gen_type_is_signed_integer(type) ? (int64_t)(value << unused) >> unused
                                            : (int64_t)(value << unused >> unused);
}

static inline uint64_t whole_lane(const struct sim_lanes *lanes, unsigned type, unsigned i)
{
    return lanes->low[i] | (gen_type_size(type) == 8 ? (uint64_t)lanes->high[i] << 32 : 0);
}

static inline void set_whole_lane(struct sim_lanes *lanes, unsigned i, uint64_t bits)
{
    lanes->low[i] = bits;
    lanes->high[i] = bits >> 32;
}

static inline enum ir_bit_size size_of_type(unsigned type)
{
    return ir_bit_size_with(8 * gen_type_size(type));
}

static inline float flushed_float(uint32_t bits)
{
    return ir_as_float(ir_flush(bits));
}

static inline void set_accumulator(struct sim_thread *thread, unsigned lane, int64_t value,
                                   bool undefined)
{
    thread->accumulator[lane] = value;
    thread->undefined_accumulator &= ~(1U << lane);
    thread->undefined_accumulator |= (uint32_t)undefined << lane;
}

/* floats.c */

/* Chooses the domain, from the types and from cr0. */
void sim_choose_domain(struct sim_operation *operation);
/* A float's value as arithmetic sees it. */
double sim_float_value(const struct sim_operation *operation, enum ir_bit_size size, uint64_t bits);
/* Widens a source of the domain SIZED_FLOAT, and applies its modifiers. */
uint64_t sim_load_float(const struct sim_operation *operation, struct gen_operand source,
                        uint64_t bits);
/* A result of any domain as the destination holds it, where either is a float. */
uint64_t sim_convert_float(const struct sim_operation *operation, uint64_t bits);

/* conversions.c */

/* Reads a source, converts it to the operation's domain and applies its modifiers. */
void sim_load_source(struct sim_operation *operation, struct gen_operand source,
                     struct sim_values *values);
/* Loads them all, and marks the result undefined wherever one of them is. */
void sim_load_sources(struct sim_operation *operation);
/* Saturates the result, and leaves the bits of the destination's type in `result.raw`. */
void sim_convert_result(struct sim_operation *operation);
void sim_write_accumulator(struct sim_operation *operation, struct gen_operand where);

#endif
