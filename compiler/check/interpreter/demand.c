/* Finds the bytes of each load that the shader uses. A merged load also reads the gaps between
 * them, and those cannot race. */
#include "check/interpreter/state.h"

enum { ALL_BYTES = 15 };

static unsigned bytes_with_bits(uint64_t bits)
{
    unsigned bytes = 0;
    for (unsigned byte = 0; byte < 4; byte++)
        bytes |= ((bits >> 8 * byte & 0xff) != 0) << byte;
    return bytes;
}

/* Of the first source, given those of the result. */
static unsigned used_bytes(const struct ir_shader *shader, const struct ir_inst *inst,
                           unsigned used)
{
    if (!ir_op_is(inst->op, IR_ARITHMETIC) || ir_operating_size(shader, inst) == IR_64_BIT)
        return ALL_BYTES;
    uint32_t operand = shader->insts[inst->src[1]].index;
    switch (inst->op) {
    case IR_U2U8: return 1;
    case IR_U2U16: return used & 3;
    case IR_UNPACK_HALF_X: return 3;
    case IR_UNPACK_HALF_Y: return 12;
    default: break;
    }
    if (!ir_is_const(shader, inst->src[1]))
        return ALL_BYTES;
    switch (inst->op) {
    case IR_EXTRACT_U8:
    case IR_EXTRACT_I8: return 1u << operand % 4;
    case IR_EXTRACT_U16:
    case IR_EXTRACT_I16: return 3u << operand % 2 * 2;
    case IR_IAND: return used & bytes_with_bits(operand);
    case IR_USHR:
        operand %= ir_bits(inst->bit_size);
        return (used << operand / 8 | used << (operand + 7) / 8) & ALL_BYTES;
    default: return ALL_BYTES;
    }
}

const uint32_t *interpreter_find_used_bytes(struct arena *arena, const struct ir_shader *shader)
{
    uint32_t *used = NEW_ARRAY(arena, uint32_t, shader->count);
    /* Only a phi can use a value that comes after it. */
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        for (unsigned which = 0; inst->op == IR_PHI && which < inst->count; which++)
            used[ir_source(shader, inst, which)] = ALL_BYTES;
    }
    for (ir_ref at = shader->count - 1; at > 0; at--) {
        const struct ir_inst *inst = &shader->insts[at];
        if (inst->op == IR_COMPONENT) {
            used[inst->src[0]] |= used[at] << 4 * inst->index;
            continue;
        }
        for (unsigned which = 0; which < inst->count; which++)
            used[ir_source(shader, inst, which)] |=
                which ? ALL_BYTES : used_bytes(shader, inst, used[at]);
    }
    return used;
}
