/* The 64-bit form of an instruction. Some fields are copied into it, and groups of others are
 * replaced by their index in a table that is fixed in the hardware. An instruction has this form
 * only if every group's value is in its table. For example, `add (8) r2:f r3:f r4:f` keeps its
 * opcode and three register numbers, and has an index each for "SIMD8, no predicate", "three float
 * registers", "no subregister offsets" and, twice, "<8;8,1>". */
#ifndef INTEL_ISA_COMPACTION_H
#define INTEL_ISA_COMPACTION_H

#include "intel/isa/encoding.h"

/* Adds to `compact`, and gives 0 if everything fits. */
GEN_INLINE uint64_t compact_fields(const struct gen_compaction *part, struct gen_native native,
                                   struct gen_native *compact)
{
    struct gen_native mask = {0}, wanted = {0};
#pragma GCC unroll 4
    for (unsigned i = 0; i < ARRAY_LENGTH(part->fixed); i++) {
        gen_put(&mask, &part->fixed[i].native, UINT32_MAX);
        gen_put(&wanted, &part->fixed[i].native, part->fixed[i].value);
    }
    uint64_t misses =
        ((native.low & mask.low) ^ wanted.low) | ((native.high & mask.high) ^ wanted.high);
#pragma GCC unroll 12
    for (unsigned i = 0; i < ARRAY_LENGTH(part->copied); i++)
        gen_put(compact, &part->copied[i].compact, gen_get(native, &part->copied[i].native));
#pragma GCC unroll 3
    for (unsigned i = 0; i < ARRAY_LENGTH(part->indexed); i++) {
        const struct gen_index_table *table = part->indexed[i].table;
        if (!table)
            continue;
        uint32_t value = gen_get(native, &part->indexed[i].native);
        unsigned index = table->indices[GEN_INDEX_HASH(table->multiplier, value)];
        misses |= table->values[index] ^ value;
        gen_put(compact, &part->indexed[i].compact, index);
    }
    return misses;
}

GEN_INLINE void expand_fields(const struct gen_compaction *part, struct gen_native compact,
                              struct gen_native *native)
{
#pragma GCC unroll 4
    for (unsigned i = 0; i < ARRAY_LENGTH(part->fixed); i++)
        gen_put(native, &part->fixed[i].native, part->fixed[i].value);
#pragma GCC unroll 12
    for (unsigned i = 0; i < ARRAY_LENGTH(part->copied); i++)
        gen_put(native, &part->copied[i].native, gen_get(compact, &part->copied[i].compact));
#pragma GCC unroll 3
    for (unsigned i = 0; i < ARRAY_LENGTH(part->indexed); i++) {
        if (part->indexed[i].table)
            gen_put(native, &part->indexed[i].native,
                    part->indexed[i].table->values[gen_get(compact, &part->indexed[i].compact)]);
    }
}

GEN_INLINE bool has_immediate(const struct gen_encoding *encoding, struct gen_native native)
{
    return gen_get(native, &encoding->src[0].file) == GEN_IMMEDIATE ||
           gen_get(native, &encoding->src[1].file) == GEN_IMMEDIATE;
}

/* Gives a lone immediate another type with the same bits, if the table of types has only that. */
GEN_INLINE void retype_immediate(const struct gen_encoding *encoding, const struct gen_inst *inst,
                                 struct gen_native *native)
{
    const uint8_t *registers = encoding->register_types.code;
    const uint8_t *immediates = encoding->immediate_types.code;
    unsigned from = inst->src[0].type, to = inst->dst.type;
    gen_replace(native, &encoding->src[1].type, registers[GEN_UD]);
    if (from == GEN_F && to == GEN_F && inst->src[0].immediate == 0 &&
        gen_get(*native, &encoding->dst.offset) % 16 == 0) {
        gen_replace(native, &encoding->src[0].type, immediates[GEN_VF]);
    } else if (from == GEN_D && to == GEN_D && !inst->condition && !inst->math && !inst->saturate) {
        gen_replace(native, &encoding->src[0].type, immediates[GEN_UD]);
        gen_replace(native, &encoding->dst.type, registers[GEN_UD]);
    }
}

/* These two give the compact form, or 0 if there is none. */
GEN_INLINE uint64_t compact_alu(const struct gen_encoding *encoding, const struct gen_inst *inst,
                                struct gen_native native)
{
    struct gen_native compact = {0};
    uint64_t misses;
    if (has_immediate(encoding, native)) {
        uint32_t immediate = gen_get(native, &encoding->immediate);
        uint32_t range = 1U << gen_field_width(&encoding->compact.immediate);
        if (immediate + range / 2 >= range)
            return 0;
        if (inst->src[0].file == GEN_IMMEDIATE) {
            if (gen_type_size(inst->src[0].type) == 8 || inst->src[0].type == GEN_HF)
                return 0;
            retype_immediate(encoding, inst, &native);
        }
        gen_put(&compact, &encoding->compact.immediate, immediate);
        misses = compact_fields(&encoding->compact.with_immediate, native, &compact);
    } else {
        misses = compact_fields(&encoding->compact.with_register, native, &compact);
    }
    misses |= compact_fields(&encoding->compact.common, native, &compact);
    gen_put(&compact, &encoding->compacted, 1);
    return misses ? 0 : compact.low;
}

GEN_INLINE uint64_t compact_three_source(const struct gen_encoding *encoding,
                                         struct gen_native native)
{
    struct gen_native compact = {0};
    gen_put(&compact, &encoding->compacted, 1);
    return compact_fields(&encoding->compact.three_source, native, &compact) ? 0 : compact.low;
}

GEN_INLINE struct gen_native expand(const struct gen_encoding *encoding, enum gen_form form,
                                    struct gen_native compact)
{
    struct gen_native native = {0};
    if (form == GEN_FORM_THREE_SOURCE) {
        expand_fields(&encoding->compact.three_source, compact, &native);
        return native;
    }
    expand_fields(&encoding->compact.common, compact, &native);
    if (has_immediate(encoding, native)) {
        expand_fields(&encoding->compact.with_immediate, compact, &native);
        gen_put(&native, &encoding->immediate,
                gen_get_signed(compact, &encoding->compact.immediate));
    } else {
        expand_fields(&encoding->compact.with_register, compact, &native);
    }
    return native;
}

#endif
