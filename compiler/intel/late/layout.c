/* The pass `layout`: turns allocated machine IR into native instructions. It puts in each value's
 * registers, leaves out what does nothing, and works out the targets of branches. */
#include "intel/mir/mir.h"

static inline void put_register(struct gen_operand *operand, mir_ref value,
                                const uint8_t *registers)
{
    if (value && operand->file == GEN_GRF && !operand->indirect)
        operand->number += registers[value];
    else if (value && operand->file == GEN_IMMEDIATE)
        *operand =
            gen_immediate(operand->immediate + registers[value] * GEN_REGISTER_SIZE, operand->type);
}

/* A conditional `break` just before the `while` at `at` becomes the `while`'s own condition. */
static bool absorb_break(struct gen_inst *loop_end, uint32_t at)
{
    if (at <= loop_end->jip + 1)
        return false;
    struct gen_inst *before = loop_end - 1;
    if (before->op != GEN_BREAK || !before->predicate)
        return false;
    before->op = GEN_WHILE;
    before->invert_predicate = !before->invert_predicate;
    before->jip = loop_end->jip;
    return true;
}

/* A copy whose source and destination were assigned the same register does nothing. */
static bool is_self_copy(const struct mir_inst *inst, const uint8_t *registers)
{
    return inst->copy_of && inst->copy_of == inst->src[0] &&
           registers[inst->dst] == registers[inst->copy_of];
}

/* Whether this is the only write to a register of a payload, and laid out by channel. */
static bool fills_payload(const struct mir_shader *machine, const struct mir_inst *inst)
{
    const struct mir_value *dst = &machine->values.items[inst->dst];
    return machine->width == 8 && dst->group && dst->per_channel && !inst->src[MIR_PARTIAL];
}

struct jumps {
    /* For each open `if`: one more than the place of its last jump, or 0 if it has masks. */
    LIST(uint32_t) open;
    uint32_t last_target;
};

/* An `if` with NoMask is one that all channels take alike, by the first bit of its flag. It and its
 * `else` become jumps. Returns whether the instruction at `at` is then left out. */
static bool make_jump(struct arena *arena, struct jumps *jumps, struct gen_inst *insts, uint32_t at)
{
    struct gen_inst *native = &insts[at];
    if (native->op == GEN_IF) {
        *APPEND(arena, jumps->open) = native->no_mask ? at + 1 : 0;
        native->invert_predicate ^= native->no_mask;
        native->op = native->no_mask ? GEN_JMPI : GEN_IF;
        return false;
    }
    assert(jumps->open.count);
    uint32_t *pending = &jumps->open.items[jumps->open.count - 1];
    bool ends = native->op == GEN_ENDIF;
    jumps->open.count -= ends;
    if (!*pending)
        return false;
    jumps->last_target = insts[*pending - 1].jip = at + !ends;
    *pending = at + 1;
    *native =
        (struct gen_inst){.op = GEN_JMPI, .size = 1, .no_mask = true, .origin = native->origin};
    return ends;
}

mir_pass late_layout;

bool late_layout(struct mir_shader *machine)
{
    const uint8_t *registers = machine->registers;
    struct gen_inst *insts = NEW_UNSET(machine->arena, struct gen_inst, machine->insts.count);
    bool *fills = NEW_ARRAY(machine->arena, bool, machine->insts.count);
    LIST(uint32_t) loops = {0}, halts = {0};
    struct jumps jumps = {0};
    uint32_t count = 0, depth = 0;
    const struct mir_inst *end = machine->insts.items + machine->insts.count;
    for (const struct mir_inst *inst = machine->insts.items + 1; inst < end; inst++) {
        if (inst->role == MIR_ROLE_LOOP) {
            *APPEND(machine->arena, loops) = count;
            depth++;
            continue;
        }
        if (is_self_copy(inst, registers))
            continue;
        struct gen_inst *native = &insts[count++];
        *native = inst->native;
        put_register(&native->dst, inst->dst, registers);
        for (unsigned which = 0; which < ARRAY_LENGTH(native->src); which++)
            put_register(&native->src[which], inst->src[which], registers);
        switch (native->op) {
        case GEN_MOV: fills[count - 1] = !depth && fills_payload(machine, inst); break;
        case GEN_IF:
        case GEN_ELSE:
        case GEN_ENDIF:
            depth += (native->op == GEN_IF) - (native->op == GEN_ENDIF);
            count -= make_jump(machine->arena, &jumps, insts, count - 1);
            break;
        case GEN_HALT: *APPEND(machine->arena, halts) = count - 1; break;
        case GEN_WHILE:
            assert(loops.count);
            native->jip = loops.items[--loops.count];
            count -= jumps.last_target != count - 1 && absorb_break(native, count - 1);
            depth--;
            break;
        default: break;
        }
    }
    for (uint32_t at = 0; at < halts.count; at++)
        insts[halts.items[at]].uip = halts.items[halts.count - 1] + 1;
    machine->native = (struct gen_program){insts, count};
    machine->fills_payload = fills;
    machine->form = MIR_NATIVE;
    gen_resolve_branches(machine->arena, machine->native);
    return true;
}
