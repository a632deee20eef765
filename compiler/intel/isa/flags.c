/* Finds the flags that a thread may leave written and unread. On some GPUs the dependency on such a
 * flag outlives the thread (Intel's WaClearArfDependenciesBeforeEot), so it must be read before the
 * end. The hardware tracks a flag by 16-bit halves, and the sets here have a bit for each. */
#include "intel/isa/code.h"

static unsigned halves_of_channels(const struct gen_inst *inst)
{
    return (inst->size > 16 ? 3U : 1U) << (inst->flag + inst->channel_offset / 16);
}

static unsigned halves_of_operand(struct gen_operand operand)
{
    if (!gen_is_arf(operand, GEN_ARF_FLAG))
        return 0;
    return (gen_type_size(operand.type) > 2 ? 3U : 1U)
           << (operand.number % 2 * 2 + operand.offset / 2);
}

unsigned gen_unread_flags(struct arena *arena, struct gen_program program)
{
    size_t mark = arena->used;
    uint8_t *arriving = NEW_ARRAY(arena, uint8_t, program.count); /* By a jump. */
    unsigned unread;
    bool again;
    do {
        unread = 0;
        again = false;
        for (uint32_t at = 0; at < program.count; at++) {
            const struct gen_inst *inst = &program.insts[at];
            unread |= arriving[at];
            if (inst->predicate)
                unread &= ~halves_of_channels(inst);
            if (gen_is_branch(inst)) {
                again |= inst->jip <= at && unread & ~arriving[inst->jip];
                arriving[inst->jip] |= unread;
                if (gen_opcodes[inst->op].traits & GEN_HAS_UIP)
                    arriving[inst->uip] |= unread;
                continue;
            }
            unread &= ~halves_of_operand(inst->src[0]);
            unread |= halves_of_operand(inst->dst);
            if (gen_writes_flag(inst))
                unread |= halves_of_channels(inst);
        }
    } while (again);
    arena_release(arena, mark);
    return unread;
}
