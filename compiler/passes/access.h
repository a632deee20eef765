/* Where a load or store goes, and whether two of them can meet. */
#ifndef PASSES_ACCESS_H
#define PASSES_ACCESS_H

#include "ir/ir.h"

enum pass_address_space {
    SPACE_NONE,
    SPACE_CONSTANT, /* Uniform blocks. */
    SPACE_BUFFER,   /* Storage buffers, counters, shared and global memory. */
    SPACE_IMAGE,
    SPACE_INPUT,
    SPACE_OUTPUT,
    SPACE_ALL, /* An atomic or a barrier, after which anything may have changed. */
};

enum { BASE_TERMS = 6 };

/* The part of an address that is not constant. Equal bases are equal byte for byte. */
struct pass_address_base {
    uint32_t space, resource;
    ir_ref dynamic_index; /* What is added to the resource's number or, in an entry, to the slot. */
    ir_ref terms[BASE_TERMS];    /* Of a sum; an image's coordinates; an entry's vertex. */
    uint32_t scales[BASE_TERMS]; /* Of a sum only. */
};

struct pass_access {
    struct pass_address_base base;
    uint32_t offset; /* In bytes. It wraps, as the address does. */
    uint32_t words;
    /* Of a narrow or unaligned access, which counts as one word: its bytes. Otherwise 0. */
    uint32_t piece;
};

static inline uint32_t pass_access_bytes(const struct pass_access *access)
{
    return access->piece ? access->piece : 4 * access->words;
}

static inline bool pass_writes_memory(unsigned op)
{
    return (ir_op_is(op, IR_MUTABLE | IR_FENCE) && ir_op_is(op, IR_EFFECT)) ||
           op == IR_STORE_OUTPUT;
}

static inline bool pass_same_base(const struct pass_access *a, const struct pass_access *b)
{
    return !memcmp(&a->base, &b->base, sizeof a->base);
}

/* In words, from `a` to `b`, which have the same base. */
static inline int32_t pass_access_distance(const struct pass_access *a, const struct pass_access *b)
{
    return (int32_t)(b->offset - a->offset) / 4;
}

/* For a load, or anything that `pass_writes_memory`. */
struct pass_access pass_describe_access(const struct ir_shader *shader, const struct ir_inst *inst);

/* A power of two, up to 16, of which the base of a buffer's address is a multiple. */
uint32_t pass_base_alignment(const struct ir_shader *shader, const struct pass_address_base *base);

/* Whether an access of several bytes at any address may stand for narrow ones, although it would
 * lose all of them if one lay outside the buffer. */
bool pass_may_join_unaligned(const struct ir_shader *shader, const struct pass_access *access);

/* Whether `write` may change a word of `other`. */
bool pass_may_change(const struct ir_program *program, const struct pass_access *write,
                     const struct pass_access *other);

/* Whether one message can hold the words from `first` up to `end`, counted from `access`, and give
 * each that is in range what a message of its own would. */
bool pass_fits_one_message(const struct ir_shader *shader, const struct pass_access *access,
                           int32_t first, int32_t end);

/* Like `pass_can_speculate`, but also true of a harmless message that reads what never changes. */
bool pass_can_run_early(const struct ir_shader *shader, const struct ir_inst *inst);

struct rebuild;

/* Sets `inst` and the sources of its address to those of the old access at `at`, moved on by
 * `bytes`. */
void rebuild_address(struct rebuild *rebuild, ir_ref at, int32_t bytes, struct ir_inst *inst,
                     ir_ref *sources);

#endif
