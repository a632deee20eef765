/* Where a load or store goes, and whether two of them can meet. */
#ifndef PASSES_ACCESS_H
#define PASSES_ACCESS_H

#include "ir/ir.h"

enum space {
    SPACE_NONE,
    SPACE_CONSTANT, /* Uniform blocks. */
    SPACE_BUFFER,   /* Storage buffers, counters and shared memory. */
    SPACE_IMAGE,
    SPACE_INPUT,
    SPACE_OUTPUT,
    SPACE_ALL, /* An atomic or a barrier, after which anything may have changed. */
};

enum { BASE_TERMS = 3 };

/* The part of an address that is not constant. Equal bases are equal byte for byte. */
struct base {
    uint32_t space, resource;
    ir_ref chooser; /* What is added to the resource's number or, in an entry, to the slot. */
    ir_ref terms[BASE_TERMS];    /* Of a sum; an image's coordinates; an entry's vertex. */
    uint32_t scales[BASE_TERMS]; /* Of a sum only. */
};

struct access {
    struct base base;
    uint32_t offset; /* In bytes. It wraps, as the address does. */
    uint32_t words;
};

static inline bool writes_memory(unsigned op)
{
    return (ir_op_is(op, IR_MUTABLE | IR_FENCE) && ir_op_is(op, IR_EFFECT)) ||
           op == IR_STORE_OUTPUT;
}

static inline bool same_base(const struct access *a, const struct access *b)
{
    return !memcmp(&a->base, &b->base, sizeof a->base);
}

/* In words, from `a` to `b`, which have the same base. */
static inline int32_t distance(const struct access *a, const struct access *b)
{
    return (int32_t)(b->offset - a->offset) / 4;
}

/* For a load, or anything that `writes_memory`. */
struct access describe_access(const struct ir_shader *shader, const struct ir_inst *inst);

/* Whether `write` may change a word of `other`. */
bool may_change(const struct ir_program *program, const struct access *write,
                const struct access *other);

/* Whether one message can hold the words from `first` up to `end`, counted from `access`, and give
 * each that is in range what a message of its own would. */
bool fits_one_message(const struct ir_shader *shader, const struct access *access, int32_t first,
                      int32_t end);

/* Like `can_speculate`, but also true of a harmless message that reads what never changes. */
bool can_run_early(const struct ir_shader *shader, const struct ir_inst *inst);

struct rebuild;

/* Sets `inst` and the sources of its address to those of the old access at `at`, moved on by
 * `words`. */
void rebuild_address(struct rebuild *rebuild, ir_ref at, int32_t words, struct ir_inst *inst,
                     ir_ref *sources);

#endif
