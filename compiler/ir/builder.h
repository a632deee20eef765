/* Appends instructions to a shader. In one visit it orders operands, folds constants, offers the
 * instruction to the rules and numbers values, so what it returns may be an older value.
 * The array moves as it grows: keep references across a call, never pointers. */
#ifndef IR_BUILDER_H
#define IR_BUILDER_H

#include "ir/evaluate.h"
#include "ir/ir.h"

/* Bounds what inlining and unrolling may make of one shader, and so its time and memory. */
enum { IR_MAX_INSTRUCTIONS = 1 << 20, IR_MAX_NESTING = 1024 };

struct ir_builder;

/* Returns a value to use in place of the arithmetic instruction `inst`, or IR_NONE. */
typedef ir_ref ir_simplifier(struct ir_builder *builder, const struct ir_inst *inst);

/* Kept beside each instruction while it is being built. */
struct ir_note {
    uint32_t scope;
    uint32_t uses;  /* How many it is expected to get. Left to the caller; 0 if not known. */
    uint32_t facts; /* Left to the simplifier; starts as 0. */
};

struct ir_builder {
    struct arena *arena;
    struct ir_shader *shader;
    ir_simplifier *simplify; /* May be NULL. */
    void *simplifier_state;
    uint8_t flags; /* Given to each arithmetic instruction made by `ir_build`. */
    bool changed;  /* Something was folded, simplified or found to exist already. */
    /* Given to each instruction that has none of its own. A marker that ends an arm or a loop sets
     * it back to that of the construct. */
    uint32_t location;

    struct ir_note *notes;
    uint32_t capacity;
    ir_ref *table;
    uint32_t table_mask, table_load;
    ir_ref scope; /* The marker that opened the current arm or body; 0 outside all. */
    uint32_t depth;
};

/* Empties `shader`, keeping its stage and variables. Its old arrays stay valid, so a pass can
 * copy the struct first and rebuild from the copy. */
void ir_start(struct ir_builder *builder, struct arena *arena, struct ir_shader *shader,
              uint32_t expected_count);

/* Any instruction. `inst.src` is ignored in favour of the `inst.count` entries of `sources`.
 * Markers open and close scopes; they and phis are appended as they are. The result's size follows
 * from the sources, except that of a load or an atomic, or of a phi with no source yet. */
ir_ref ir_emit(struct ir_builder *builder, struct ir_inst inst, const ir_ref *sources);

/* An instruction with no immediates. Pass IR_NONE for the sources that it does not have. */
ir_ref ir_build(struct ir_builder *builder, unsigned op, ir_ref a, ir_ref b, ir_ref c);

/* A pure instruction of up to three sources that is known not to simplify: it is only numbered. */
ir_ref ir_copy(struct ir_builder *builder, const struct ir_inst *model, ir_ref a, ir_ref b,
               ir_ref c);

/* An instruction with no sources. */
ir_ref ir_leaf(struct ir_builder *builder, unsigned op, uint32_t index, uint32_t detail);

/* Bits above the size are dropped. */
ir_ref ir_sized_const(struct ir_builder *builder, enum ir_bit_size size, uint64_t bits);

ir_ref ir_sized_undef(struct ir_builder *builder, enum ir_bit_size size);

/* Whether an instruction appended now could use `value`. */
bool ir_in_scope(const struct ir_builder *builder, ir_ref value);

static inline ir_ref ir_const(struct ir_builder *builder, uint32_t bits)
{
    return ir_leaf(builder, IR_CONST, bits, 0);
}

static inline ir_ref ir_float(struct ir_builder *builder, float value)
{
    return ir_const(builder, ir_as_bits(value));
}

static inline ir_ref ir_sized_float(struct ir_builder *builder, enum ir_bit_size size, double value)
{
    return ir_sized_const(builder, size, ir_float_bits(size, value));
}

static inline ir_ref ir_undef(struct ir_builder *builder)
{
    return ir_leaf(builder, IR_UNDEF, 0, 0);
}

static inline ir_ref ir_unary(struct ir_builder *builder, unsigned op, ir_ref a)
{
    return ir_build(builder, op, a, IR_NONE, IR_NONE);
}

static inline ir_ref ir_binary(struct ir_builder *builder, unsigned op, ir_ref a, ir_ref b)
{
    return ir_build(builder, op, a, b, IR_NONE);
}

static inline ir_ref ir_marker(struct ir_builder *builder, unsigned op)
{
    return ir_build(builder, op, IR_NONE, IR_NONE, IR_NONE);
}

static inline ir_ref ir_loop(struct ir_builder *builder, bool unroll, bool dont_unroll)
{
    return ir_emit(builder, (struct ir_inst){.op = IR_LOOP, .index = unroll, .detail = dont_unroll},
                   NULL);
}

static inline ir_ref ir_component(struct ir_builder *builder, ir_ref vector, unsigned which)
{
    return ir_emit(builder, (struct ir_inst){.op = IR_COMPONENT, .count = 1, .index = which},
                   &vector);
}

/* For a loop's phi, set `src[1]` of the result once the body is built. */
static inline ir_ref ir_phi(struct ir_builder *builder, ir_ref first, ir_ref second)
{
    return ir_emit(builder, (struct ir_inst){.op = IR_PHI, .count = 2}, (ir_ref[]){first, second});
}

#endif
