/* Makes values and instructions, and reads IR values as operands. */
#ifndef INTEL_SELECT_EMIT_H
#define INTEL_SELECT_EMIT_H

#include "intel/select/selector.h"

/* emit.c */

/* An element for each channel, packed. It is one value for every 16 channels or, if the elements
 * are qwords, for every 8; `select_slice` finds each. */
struct select_source select_new_vector(struct selector *selector, enum gen_type type);
/* One such value alone, for `lanes` channels. */
mir_ref select_new_slice(struct selector *selector, enum gen_type type, unsigned lanes);
struct select_source select_new_scalar(struct selector *selector, enum gen_type type);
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

/* For all channels, as many at a time as the operands allow and at most `native.size` if that is
 * set. For a scalar `dst`, or a size of 1, it runs once and ignores the execution mask. */
void select_emit(struct selector *selector, struct gen_inst native, struct select_source dst,
                 struct select_source a, struct select_source b, struct select_source c);
struct select_source select_emit_op(struct selector *selector, unsigned op,
                                    struct select_source dst, struct select_source a,
                                    struct select_source b);

/* With NoMask, so for all `size` channels whether or not they run. */
struct select_source select_emit_unmasked(struct selector *selector, unsigned op, unsigned size,
                                          struct select_source dst, struct select_source a,
                                          struct select_source b);

/* A move of the channels from `first` on that coalescing may remove. The layout of `dst` gives the
 * size of what is moved. */
struct mir_inst *select_emit_copy(struct selector *selector, mir_ref dst,
                                  struct select_source source, unsigned first, unsigned lanes);

/* Such copies of all of a source, into a new vector or a new scalar. */
struct select_source select_copy_vector(struct selector *selector, struct select_source source);
struct select_source select_copy_scalar(struct selector *selector, struct select_source source);

/* How many values a vector or a scalar is. They have consecutive numbers. */
unsigned select_count_slices(const struct selector *selector, struct select_source source);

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

/* What an instruction can take as a source. Each asks more than the one before. */
enum select_form {
    FORM_EXTENDED, /* An integer may have a smaller type, which extends to its value. */
    FORM_STRIDED,  /* Any region. */
    FORM_PLAIN,    /* Dwords and qwords are a whole vector or a scalar; less is not in qwords. */
    FORM_PACKED,   /* Words are whole too, and a scalar is aligned to a dword. */
};

/* The value's bits, with no source modifier. `type` has the value's size. A constant is an
 * immediate if one can hold it; that of a byte is a word. */
struct select_source select_read(struct selector *selector, ir_ref value, enum gen_type type,
                                 enum select_form form);
struct select_source select_read_plain(struct selector *selector, ir_ref value, enum gen_type type);
/* These fold negation and absolute value, or else inversion, into modifiers. */
struct select_source select_read_number(struct selector *selector, ir_ref value, enum gen_type type,
                                        enum select_form form);
struct select_source select_read_logic(struct selector *selector, ir_ref value, enum gen_type type,
                                       enum select_form form);
struct select_source select_read_float(struct selector *selector, ir_ref value);
/* As bytes or words where the value is an extension of those. */
struct select_source select_read_narrow(struct selector *selector, ir_ref value,
                                        enum gen_type type);
/* Plain dwords whose low bits are a value of up to 32 bits. The other bytes may be undefined. */
struct select_source select_read_low(struct selector *selector, ir_ref value);
/* An immediate or, for a qword, a scalar. */
struct select_source select_constant(struct selector *selector, enum gen_type type, uint64_t bits);
/* The first makes an immediate a register. The second also gives each channel its own copy. */
struct select_source select_in_register(struct selector *selector, struct select_source source);
struct select_source select_in_vector(struct selector *selector, struct select_source source);
/* Whether the value is computed in one channel, for all of them. */
bool select_runs_once(const struct selector *selector, ir_ref value);
/* A scalar if that is so, and otherwise a vector. `select_define` makes it the value's own. */
struct select_source select_new_place(struct selector *selector, ir_ref value, enum gen_type type);
struct select_source select_define(struct selector *selector, ir_ref value, enum gen_type type);
/* Makes a region that has been computed the value's own. */
void select_define_as(struct selector *selector, ir_ref value, struct select_source source);

#endif
