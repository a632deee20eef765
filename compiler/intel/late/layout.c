/* Puts in registers and branch targets, and the few instructions that must be another's neighbour.
 */
#include "intel/late/finish.h"

#include "intel/isa/messages.h"
#include "intel/late/pair_moves.h"

/* A jump over fewer instructions than this, none of them slow, costs more than it saves. */
enum { WORTH_HALTING = 48 };

/* The position from which on the `halt` of a discard has too little to skip. If that is so of all,
 * the closing one goes too, and the result is 0. */
static uint32_t find_halt_limit(const struct mir_shader *machine, const uint32_t *order)
{
    uint32_t closing = 0, limit = 0;
    for (uint32_t at = machine->insts.count - 1; at > 0 && machine->layout.fragment.discards;
         at--) {
        const struct gen_inst *native = &machine->insts.items[order ? order[at] : at].native;
        if (native->op == GEN_HALT && limit)
            return limit;
        if (native->op == GEN_HALT && !native->predicate)
            closing = at;
        else if (closing && !limit && native->op != GEN_HALT &&
                 (gen_is_send(native) || native->op == GEN_WHILE || closing - at > WORTH_HALTING))
            limit = at;
    }
    return 0;
}

static void put_register(struct gen_operand *operand, mir_ref value, const uint8_t *registers)
{
    if (value && operand->file == GEN_GRF && !operand->indirect)
        operand->number += registers[value];
}

static struct gen_inst set_descriptor(const struct mir_inst *send, const uint8_t *registers)
{
    return (struct gen_inst){
        .op = GEN_OR,
        .size = 1,
        .no_mask = true,
        .dst = gen_address(0, GEN_UD),
        .src = {gen_scalar(registers[send->src[2]], 0, GEN_UD),
                gen_immediate(send->native.descriptor, GEN_UD)},
    };
}

static struct gen_inst wait_for_barrier(void)
{
    struct gen_operand notification = gen_register(GEN_ARF, GEN_ARF_NOTIFICATION, 0, GEN_UD);
    return (struct gen_inst){
        .op = GEN_WAIT, .size = 1, .no_mask = true, .dst = notification, .src = {notification}};
}

static bool writes_two_registers(const struct gen_inst *inst)
{
    if (gen_is_send(inst))
        return gen_response_length(inst->descriptor) > 1;
    unsigned stride = MAX(inst->dst.horizontal, 1) * gen_type_size(inst->dst.type);
    return !gen_is_branch(inst) && inst->size * stride > GEN_REGISTER_SIZE;
}

/* A conditional `break` just before the `while` becomes the `while`'s own condition. */
static bool absorb_break(struct gen_inst *loop_end, uint32_t at)
{
    struct gen_inst *before = loop_end - 1;
    if (at <= loop_end->jip + 1 || before->op != GEN_BREAK || !before->predicate)
        return false;
    before->op = GEN_WHILE;
    before->invert_predicate = !before->invert_predicate;
    before->jip = loop_end->jip;
    return true;
}

/* Whether a copy that could not be coalesced found itself in the same registers after all. */
static bool is_idle(const struct mir_inst *inst, const uint8_t *registers)
{
    return inst->copy_of && inst->copy_of == inst->src[0] &&
           registers[inst->dst] == registers[inst->copy_of];
}

/* Whether this is the only write to a register of a payload, and laid out by channel. */
static bool fills_payload(const struct mir_shader *machine, const struct mir_inst *inst)
{
    const struct mir_value *dst = &machine->values.items[inst->dst];
    return machine->width == 8 && dst->group && dst->per_channel && !inst->src[MODIFIED];
}

/* Reads the flag registers that need it just before the last instruction, where a jump to that
 * instruction then arrives. There must be room for two more. */
static struct gen_program read_unread_flags(struct arena *arena, struct gen_program program)
{
    unsigned unread = gen_unread_flags(arena, program);
    struct gen_inst last = program.insts[--program.count];
    for (enum gen_flag flag = GEN_F0_0; flag <= GEN_F1_0; flag += 2) {
        if (unread >> flag & 3)
            program.insts[program.count++] =
                (struct gen_inst){.op = GEN_MOV,
                                  .size = 1,
                                  .no_mask = true,
                                  .dst = gen_null(GEN_UD),
                                  .src = {gen_flag_register(flag, GEN_UD)}};
    }
    program.insts[program.count++] = last;
    return program;
}

struct gen_program finish_program(const struct mir_shader *machine, const uint32_t *order,
                                  const uint8_t *registers, const uint32_t *trip_counts)
{
    uint32_t room = 3 * machine->insts.count;
    struct gen_inst *insts = NEW_UNSET(machine->arena, struct gen_inst, room);
    bool *pairable = NEW_ARRAY(machine->arena, bool, room);
    LIST(uint32_t) loops = {0}, halts = {0};
    uint32_t count = 0, depth = 0, halt_limit = find_halt_limit(machine, order);
    bool after_pow = false;
    for (uint32_t at = 1; at < machine->insts.count; at++) {
        const struct mir_inst *inst = &machine->insts.items[order ? order[at] : at];
        unsigned op = inst->native.op;
        depth += (op == GEN_IF || inst->role == ROLE_LOOP) - (op == GEN_ENDIF || op == GEN_WHILE);
        if (inst->role == ROLE_LOOP)
            *APPEND(machine->arena, loops) = count;
        if (inst->role == ROLE_LOOP || is_idle(inst, registers))
            continue;
        if (inst->native.op == GEN_HALT && (inst->native.predicate ? at > halt_limit : !halt_limit))
            continue;
        if (inst->native.descriptor_in_a0)
            insts[count++] = set_descriptor(inst, registers);
        else if (after_pow && writes_two_registers(&inst->native))
            insts[count++] = (struct gen_inst){.op = GEN_NOP, .size = 1};
        /* A pair ignores the execution mask, which is safe only where no channel is waiting. */
        pairable[count] = op == GEN_MOV && !depth && fills_payload(machine, inst);
        struct gen_inst *native = &insts[count++];
        *native = inst->native;
        put_register(&native->dst, inst->dst, registers);
        for (unsigned which = 0; which < ARRAY_LENGTH(native->src); which++)
            put_register(&native->src[which], inst->src[which], registers);
        after_pow = native->op == GEN_MATH && native->math == GEN_MATH_POW;

        if (native->op == GEN_WHILE) {
            assert(loops.count);
            native->jip = loops.items[--loops.count];
            count -= absorb_break(native, count - 1);
        } else if (native->op == GEN_HALT) {
            *APPEND(machine->arena, halts) = count - 1;
        } else if (gen_is_send(native) && native->sfid == GEN_SFID_GATEWAY) {
            insts[count++] = wait_for_barrier();
        }
    }
    for (uint32_t at = 0; at < halts.count; at++)
        insts[halts.items[at]].uip = halts.items[halts.count - 1] + 1;
    struct gen_program program = {insts, count};
    gen_resolve_branches(machine->arena, program);
    program = read_unread_flags(machine->arena, program);
    return pair_moves(machine->arena, machine->options->device, program, pairable, trip_counts);
}
