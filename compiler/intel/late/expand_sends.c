/* The pass `expand_sends`: adds the instructions that must be a message's direct neighbours, and so
 * are kept from the scheduler. */
#include "intel/isa/messages.h"
#include "intel/mir/mir.h"

/* A descriptor that is not a constant is read from a0.0. */
static struct mir_inst set_descriptor(const struct mir_inst *send)
{
    return (struct mir_inst){
        .native = {.op = GEN_OR,
                   .size = 1,
                   .no_mask = true,
                   .dst = gen_address(0, GEN_UD),
                   .src = {gen_scalar(0, 0, GEN_UD),
                           gen_immediate(send->native.descriptor, GEN_UD)}},
        .src = {send->src[2]},
    };
}

/* The message only announces the thread. The gateway notifies it when all have arrived. */
static struct mir_inst wait_for_barrier(const struct mir_inst *send)
{
    struct gen_operand notification = gen_register(GEN_ARF, GEN_ARF_NOTIFICATION, 0, GEN_UD);
    return (struct mir_inst){.native = {.op = GEN_WAIT,
                                        .size = 1,
                                        .no_mask = true,
                                        .dst = notification,
                                        .src = {notification},
                                        .origin = send->native.origin}};
}

mir_pass late_expand_sends;

bool late_expand_sends(struct mir_shader *machine)
{
    struct mir_edits edits = {0};
    const struct mir_inst *insts = machine->insts.items;
    for (uint32_t at = 1, count = machine->insts.count; at < count; at++) {
        const struct mir_inst *inst = &insts[at];
        if (inst->native.descriptor_in_a0)
            mir_insert_before(machine, &edits, at, set_descriptor(inst));
        if (inst->native.sfid == GEN_SFID_GATEWAY && gen_is_send(&inst->native))
            mir_insert_before(machine, &edits, at + 1, wait_for_barrier(inst));
    }
    return mir_apply_edits(machine, &edits);
}
