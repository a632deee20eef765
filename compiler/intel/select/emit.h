/* Makes values and instructions, and reads IR values as operands. */
#ifndef INTEL_SELECT_EMIT_H
#define INTEL_SELECT_EMIT_H

#include "intel/select/selector.h"

/* emit.c */

struct select_source select_new_vector(struct selector *selector, enum gen_type type);
mir_ref select_new_registers(struct selector *selector, unsigned size);
/* A value for each half of the channels, like a vector's, but of any size and layout. */
mir_ref select_new_halves(struct selector *selector, unsigned size);

/* A register, or a run of them, of the thread payload. */
mir_ref select_payload_value(struct selector *selector, enum mir_area area, unsigned first,
                             unsigned size);
mir_ref select_per_channel_payload(struct selector *selector, unsigned first, unsigned half_size);

/* The part of a source that the channels from `first` on see. */
struct select_source select_slice(const struct selector *selector, struct select_source source,
                                  unsigned first);

/* One instruction, with the size and mask that `native` has. The pointer lasts until the next. */
struct mir_inst *select_emit_one(struct selector *selector, struct gen_inst native,
                                 struct select_source dst, struct select_source a,
                                 struct select_source b, struct select_source c);

/* For all channels, at most `native.size` at a time if that is set; or, for a scalar `dst`, once.
 */
void select_emit(struct selector *selector, struct gen_inst native, struct select_source dst,
                 struct select_source a, struct select_source b, struct select_source c);
struct select_source select_emit_op(struct selector *selector, unsigned op,
                                    struct select_source dst, struct select_source a,
                                    struct select_source b);

/* With NoMask, so for all `size` channels whether or not they run. */
struct select_source select_emit_unmasked(struct selector *selector, unsigned op, unsigned size,
                                          struct select_source dst, struct select_source a,
                                          struct select_source b);

/* A move of the channels from `first` on that coalescing may remove. */
struct mir_inst *select_emit_copy(struct selector *selector, mir_ref dst,
                                  struct select_source source, unsigned first, unsigned lanes);

struct select_source select_copy_vector(struct selector *selector, struct select_source source);

static inline bool is_cached(const struct selector *selector, const struct select_cached *cached)
{
    return selector->scope_is_open.items[cached->scope];
}

static inline struct select_source set_cached(const struct selector *selector,
                                              struct select_cached *cached,
                                              struct select_source source)
{
    *cached = (struct select_cached){source, selector->scope};
    return source;
}

/* The entry for `key`, which is empty unless it was made in the last `age` instructions. */
struct select_cached *select_find_cached(struct selector *selector, struct select_cache *cache,
                                         uint64_t key, uint32_t age);

/* operands.c */

/* The value's bits, with no source modifier. The next three fold negation, absolute value and
 * inversion into modifiers. */
struct select_source select_read_plain(struct selector *selector, ir_ref value, enum gen_type type);
struct select_source select_read_float(struct selector *selector, ir_ref value);
struct select_source select_read_signed(struct selector *selector, ir_ref value);
struct select_source select_read_logic(struct selector *selector, ir_ref value);
/* As bytes or words where it is an extraction; only for a `mov`. */
struct select_source select_read_narrow(struct selector *selector, ir_ref value,
                                        enum gen_type type);
/* The first makes an immediate a register. The second also gives each channel its own copy. */
struct select_source select_in_register(struct selector *selector, struct select_source source);
struct select_source select_in_vector(struct selector *selector, struct select_source source);
/* Makes the place for an IR value's result. */
struct select_source select_define(struct selector *selector, ir_ref value, enum gen_type type);

#endif
