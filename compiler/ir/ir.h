/* Scalar SSA in one flat array: a value is the index of its instruction.
 *
 * Control flow is structured, by markers in the array:
 *
 *     if c ... [else ...] end_if    then phis [from the first arm, from the second]
 *     loop                          then phis [on entry, from the end of the body]
 *     ... break_if c ... end_loop   then phis [one source for each break_if, in order]
 *
 * Phis follow their marker with nothing between but nops and floating values. There is no
 * `continue` and no `return`. A value is in scope from its definition to the end of its arm or
 * loop body, and leaves only through a phi; floating values (constants, uniforms and so on) are in
 * scope to the end. Every source comes before its user, except the second of a loop's phi.
 * Instruction 0 is a nop, so that 0 can mean "none", and the last one is `end`. */
#ifndef IR_IR_H
#define IR_IR_H

#include "ir/opcodes.h"
#include "ir/operands.h"
#include "ir/program.h"
#include "support/arena.h"

#include <assert.h>

typedef uint32_t ir_ref;
enum { IR_NONE = 0, IR_INLINE_SOURCES = 3, IR_MAX_SOURCES = 255 };
#define IR_TRUE 0xffffffffu

enum ir_flag {
    IR_EXACT = 1 << 0,    /* Feeds a `precise` or `invariant` value: no inexact rewrites. */
    IR_VOLATILE = 1 << 1, /* A memory access that is never merged or removed. */
    /* An access whose resource or sampler index may differ between channels. It is lowered before
     * the optimiser runs. */
    IR_NON_UNIFORM = 1 << 2,
    IR_UNALIGNED = 1 << 3, /* A load or store of one value whose address may be any byte's. */
};

struct ir_inst {
    uint8_t op, flags;
    uint8_t count;        /* Of sources. */
    uint8_t width : 4;    /* Of an IR_VECTOR result, 1 to IR_MAX_WIDTH; otherwise 0. */
    uint8_t bit_size : 4; /* enum ir_bit_size: of the result, or of each of its components. */
    uint32_t index, detail;
    ir_ref src[IR_INLINE_SOURCES]; /* Unused ones are 0. With more, src[0] indexes `lists`. */
    uint32_t location;             /* In the source: see locations.h. */
};
static_assert(sizeof(struct ir_inst) == 28, "instructions are copied by every pass");

/* Local storage that may be indexed. Each member is an array of scalars: `vec2 a[8]` has two
 * members of 8 elements, and an array of structs has a member for each component of each field. */
struct ir_variable {
    uint32_t member_count;
    const uint32_t *lengths;
};

struct ir_shader {
    struct ir_program *program;
    enum stage stage;
    struct ir_inst *insts;
    uint32_t count;
    LIST(ir_ref) lists;
    LIST(struct ir_variable) variables;
};

static inline ir_ref *ir_sources(const struct ir_shader *shader, const struct ir_inst *inst)
{
    return inst->count > IR_INLINE_SOURCES ? &shader->lists.items[inst->src[0]]
                                           : (ir_ref *)inst->src;
}

static inline ir_ref ir_source(const struct ir_shader *shader, const struct ir_inst *inst,
                               unsigned which)
{
    return which < inst->count ? ir_sources(shader, inst)[which] : IR_NONE;
}

static inline bool ir_is_const(const struct ir_shader *shader, ir_ref value)
{
    return shader->insts[value].op == IR_CONST;
}

/* The bits of an IR_CONST, with zeros above its size. */
static inline uint64_t ir_constant(const struct ir_inst *inst)
{
    return inst->index | (uint64_t)inst->detail << 32;
}

static inline bool ir_is_bits(const struct ir_shader *shader, ir_ref value, uint64_t bits)
{
    return ir_is_const(shader, value) && ir_constant(&shader->insts[value]) == bits;
}

static inline enum ir_bit_size ir_bit_size_of(const struct ir_shader *shader, ir_ref value)
{
    return shader->insts[value].bit_size;
}

/* Of arithmetic or a subgroup operation: the size of its sources, but for booleans and counts. */
static inline enum ir_bit_size ir_operating_size(const struct ir_shader *shader,
                                                 const struct ir_inst *inst)
{
    return ir_bit_size_of(shader, inst->src[inst->op == IR_BCSEL]);
}

/* Of a load, store or atomic on a buffer: the size of each value that it moves. */
static inline enum ir_bit_size ir_access_size(const struct ir_shader *shader,
                                              const struct ir_inst *inst)
{
    return inst->op == IR_STORE_MEMORY
               ? ir_bit_size_of(shader, ir_source(shader, inst, IR_MEMORY_DATA))
               : inst->bit_size;
}

/* Whether an access outside its buffer leaves those next to it as they would be. In Vulkan without
 * robust access, it leaves everything undefined. */
static inline bool ir_defines_stray_accesses(const struct ir_program *program)
{
    return !program->vulkan || program->robust;
}

/* enum ir_float_mode */
static inline unsigned ir_float_modes(const struct ir_shader *shader)
{
    return shader->program->float_modes[shader->stage];
}

static inline void ir_make_nop(struct ir_shader *shader, ir_ref at)
{
    shader->insts[at] = (struct ir_inst){.op = IR_NOP};
}

/* The first phi after `at`, which is a marker or one of its phis; IR_NONE if there is no more. */
static inline ir_ref ir_next_phi(const struct ir_shader *shader, ir_ref at)
{
    do
        at++;
    while (shader->insts[at].op == IR_NOP || ir_op_is(shader->insts[at].op, IR_FLOATING));
    return shader->insts[at].op == IR_PHI ? at : IR_NONE;
}

/* How often each value is a source. */
uint32_t *ir_count_uses(struct arena *arena, const struct ir_shader *shader);

/* For each marker, another of its construct: an `if` leads to its `else` or else its `end_if`,
 * an `else` to its `end_if`, a `loop` to its `end_loop`; both ends and `break_if` lead back to the
 * opening marker. Other entries are not set. */
ir_ref *ir_match_markers(struct arena *arena, const struct ir_shader *shader);

/* The `ir` measure counts instructions other than nops, constants, undefs, components and `end`. */
static inline bool ir_op_is_counted(unsigned op)
{
    return !ir_op_is(op, IR_INLINE) && op != IR_COMPONENT && op != IR_END;
}

uint32_t ir_size(const struct ir_shader *shader);

/* A copy that later passes cannot change. */
struct ir_program *ir_copy_program(struct arena *arena, const struct ir_program *program);

#endif
