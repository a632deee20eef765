/* Carries each use of a value back to the values that it is computed from. */
#include "check/differential/trial/use_analysis.h"

enum {
    SMALL_FIELD_BITS = 5,
    MOST_ROUNDS = 6,
    TYPE_USES = USED_AS_FLOAT | USED_AS_INTEGER | USED_AS_BOOLEAN | USED_AS_BITS | SIZED_USES |
                USED_AS_SHIFT | USED_AS_RECIPROCAL | USED_AS_BYTE_OFFSET,
};

/* Whether the result is a small field of a word. The word itself must then take all its bits, or
 * its other fields would always be zero. */
static bool takes_small_field(const struct ir_shader *shader, const struct ir_inst *inst)
{
    if (inst->op != IR_UBFE && inst->op != IR_IAND)
        return false;
    const struct ir_inst *last = &shader->insts[inst->src[inst->count - 1]];
    return last->op == IR_CONST &&
           last->index <= (inst->op == IR_UBFE ? SMALL_FIELD_BITS : (1 << SMALL_FIELD_BITS) - 1);
}

/* What a float operand of this size is used as, besides. */
static unsigned float_uses(enum ir_bit_size size)
{
    return size == IR_16_BIT ? USED_AS_HALVES : size == IR_64_BIT ? DOUBLE_USES : 0;
}

/* How `inst`, whose result has `uses`, uses one of its sources. */
static unsigned source_uses(const struct ir_shader *shader, const struct ir_inst *inst,
                            unsigned which, unsigned uses)
{
    const unsigned index = USED_AS_INTEGER | USED_IN_INDEX;
    unsigned carried = uses & ~TYPE_USES;
    if (takes_small_field(shader, inst))
        carried = carried & (USED_IN_LOOP | USED_IN_LOOP_FIELD) ? USED_IN_LOOP_FIELD : 0;
    switch (inst->op) {
    /* A count of bits is undefined unless it is small. */
    case IR_ISHL:
    case IR_ISHR:
    case IR_USHR:
    case IR_UBFE:
    case IR_IBFE: return which ? index | USED_AS_SHIFT : USED_AS_INTEGER | USED_AS_BITS | carried;
    case IR_BFM: return index;
    case IR_UMUL_HIGH: return USED_AS_INTEGER | USED_AS_BITS | USED_AS_RECIPROCAL | carried;
    case IR_UDIV:
    case IR_UMOD:
    case IR_IDIV:
    case IR_IREM: return USED_AS_INTEGER | carried | (which ? USED_AS_DIVISOR : 0);
    case IR_COMPONENT: return uses & SIZED_USES;
    case IR_READ_INVOCATION:
    case IR_SHUFFLE: return which ? index : uses;
    case IR_READ_FIRST:
    case IR_QUAD_SWIZZLE:
    case IR_PHI: return uses;
    case IR_REDUCE:
    case IR_INCLUSIVE_SCAN:
    case IR_EXCLUSIVE_SCAN:
        if (ir_ops[ir_reduction_op(inst->index)].result == IR_FLOAT)
            return USED_AS_FLOAT | float_uses(inst->bit_size) | carried;
        return USED_AS_INTEGER | carried;
    case IR_BCSEL: return which ? uses : USED_AS_BOOLEAN | (uses & USED_IN_LOOP);
    case IR_BREAK_IF: return USED_AS_BOOLEAN | USED_IN_LOOP;
    case IR_LOAD_UBO:
    case IR_LOAD_MEMORY:
    case IR_STORE_MEMORY:
    case IR_BUFFER_SIZE:
    case IR_LOAD_INPUT:
    case IR_LOAD_OUTPUT:
    case IR_STORE_OUTPUT: return which < 2 ? index : 0;
    case IR_ATOMIC:
        if (which < IR_MEMORY_DATA)
            return index;
        return inst->detail == IR_ATOMIC_FMIN || inst->detail == IR_ATOMIC_FMAX ? USED_AS_FLOAT
                                                                                : USED_AS_INTEGER;
    case IR_LOAD_VARIABLE:
    case IR_STORE_VARIABLE: return which ? 0 : index;
    case IR_LOAD_IMAGE:
    case IR_STORE_IMAGE:
    case IR_IMAGE_ATOMIC:
        return which == IR_IMAGE_RESOURCE ? index : which < IR_IMAGE_RESOURCE ? USED_AS_INTEGER : 0;
    case IR_BARYCENTRIC_AT_SAMPLE: return index;
    case IR_TEXTURE: {
        unsigned kind = (union ir_texture){.bits = inst->detail}.kind;
        if (which == IR_TEXTURE_RESOURCE || which == IR_TEXTURE_SAMPLER)
            return index;
        bool integer = (kind >= IR_FETCH && kind != IR_QUERY_LOD) || which == IR_TEXTURE_OFFSETS ||
                       (kind == IR_GATHER && which >= IR_TEXTURE_DDX);
        return integer ? USED_AS_INTEGER : USED_AS_FLOAT;
    }
    default: break;
    }
    switch (ir_source_type(inst->op, which)) {
    case IR_FLOAT: return USED_AS_FLOAT | (carried & ~USED_AS_DIVISOR);
    case IR_BOOL: return USED_AS_BOOLEAN | (uses & USED_IN_LOOP);
    case IR_ANY: return 0;
    default: return USED_AS_INTEGER | (ir_op_is(inst->op, IR_ON_BITS) ? USED_AS_BITS : 0) | carried;
    }
}

/* The SIZED_USES of a source, which go through the operations that only move bits. */
static unsigned sized_uses(const struct ir_shader *shader, const struct ir_inst *inst,
                           unsigned which, unsigned uses)
{
    switch (inst->op) {
    case IR_PACK_64:
        return which ? (uses & HIGH_WORD_USES) | USED_AS_HIGH_WORD : uses & LOW_WORD_USES;
    case IR_UNPACK_64_Y: return uses & HIGH_WORD_USES;
    case IR_UNPACK_HALF_X:
    case IR_UNPACK_HALF_Y: return USED_AS_HALVES;
    case IR_U2U32:
        return uses & (ir_operating_size(shader, inst) == IR_64_BIT ? LOW_WORD_USES : HALF_USES);
    case IR_ISHL:
        if (uses & USED_AS_FLOAT && ir_is_bits(shader, inst->src[1], 16))
            return which ? 0 : USED_AS_BFLOATS;
        return which ? 0 : uses & HALF_USES;
    case IR_U2U16:
    case IR_USHR:
    case IR_UBFE:
    case IR_EXTRACT_U16: return which ? 0 : uses & HALF_USES;
    case IR_PACK_32: return uses & HALF_USES;
    case IR_IAND:
    case IR_IOR: return uses & (HALF_USES | ADDRESS_USES);
    case IR_IADD: return uses & ADDRESS_USES;
    default: break;
    }
    enum ir_bit_size size = ir_bit_size_of(shader, ir_source(shader, inst, which));
    if (ir_op_is(inst->op, IR_BUFFER))
        return which == IR_MEMORY_OFFSET && size == IR_64_BIT ? ADDRESS_USES : 0;
    return ir_op_is(inst->op, IR_ARITHMETIC) && ir_source_type(inst->op, which) == IR_FLOAT
               ? float_uses(size)
               : 0;
}

/* Whether the source is added to a device address as it is, or times a value that is not known. */
static bool is_byte_offset(const struct ir_shader *shader, const struct ir_inst *inst,
                           unsigned which, unsigned uses)
{
    switch (inst->op) {
    case IR_U2U64:
    case IR_I2I64: return uses & (USED_AS_BYTE_OFFSET | USED_AS_ADDRESS_LOW);
    case IR_IADD: return uses & USED_AS_BYTE_OFFSET;
    case IR_IMUL:
    case IR_UMUL_2X32_64:
    case IR_IMUL_2X32_64:
        return uses & (USED_AS_BYTE_OFFSET | USED_AS_ADDRESS_LOW) &&
               !ir_is_const(shader, inst->src[!which]);
    default: return false;
    }
}

/* The uses of what is loaded from where values are held for a while. */
struct held_uses {
    uint32_t shared[IR_BIT_SIZE_COUNT]; /* Only the SIZED_USES, since all shared variables mix. */
    uint32_t **variables;               /* By member. */
};

/* NULL unless the instruction loads or stores such a value. */
static uint32_t *held_at(const struct ir_shader *shader, const struct ir_inst *inst,
                         struct held_uses *held)
{
    if (ir_op_is(inst->op, IR_VARIABLE))
        return &held->variables[inst->index][inst->detail];
    if ((inst->op != IR_LOAD_MEMORY && inst->op != IR_STORE_MEMORY) ||
        shader->program->resources.items[inst->index].kind != IR_RESOURCE_SHARED)
        return NULL;
    return &held->shared[ir_access_size(shader, inst)];
}

const uint32_t *check_find_uses(struct arena *arena, const struct ir_shader *shader)
{
    uint32_t *uses = NEW_ARRAY(arena, uint32_t, shader->count);
    struct held_uses held = {.variables = NEW_UNSET(arena, uint32_t *, shader->variables.count)};
    for (uint32_t at = 0; at < shader->variables.count; at++)
        held.variables[at] = NEW_ARRAY(arena, uint32_t, shader->variables.items[at].member_count);
    /* The second round takes uses around the back edges of loops, and later ones through memory. */
    bool has_grown = true;
    for (unsigned round = 0; round < 2 || (has_grown && round < MOST_ROUNDS); round++) {
        has_grown = false;
        for (ir_ref at = shader->count - 1; at > 0; at--) {
            const struct ir_inst *inst = &shader->insts[at];
            const ir_ref *sources = ir_sources(shader, inst);
            uint32_t *stored = held_at(shader, inst, &held);
            if (stored) {
                unsigned added = uses[at] & ~*stored;
                has_grown |= added & SIZED_USES;
                *stored |= added;
            }
            unsigned first_data = inst->op == IR_STORE_VARIABLE ? 1 : IR_MEMORY_DATA;
            for (unsigned which = 0; which < inst->count; which++) {
                uses[sources[which]] |=
                    source_uses(shader, inst, which, uses[at]) |
                    sized_uses(shader, inst, which, uses[at]) |
                    (stored && which >= first_data ? *stored : 0) |
                    (is_byte_offset(shader, inst, which, uses[at]) ? USED_AS_BYTE_OFFSET : 0);
            }
        }
    }
    for (ir_ref at = 1; ir_float_modes(shader) & IR_KEEP_DENORMALS_32 && at < shader->count; at++)
        uses[at] |= uses[at] & USED_AS_FLOAT ? USED_WITH_DENORMALS : 0;
    return uses;
}
