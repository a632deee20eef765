/* The pass `halts`: removes the `halt` of each discard that has too little to skip. The final write
 * masks discarded pixels in any case, so a `halt` only saves time. */
#include "intel/mir/mir.h"

/* A jump over no more instructions than this, none of them slow, costs more than it saves. */
enum { WORTH_HALTING = 48 };

/* The position before which a `halt` is worth its cost, or 0 if no `halt` is. Each discard's `halt`
 * is predicated, and jumps to just after the closing one, which is not. */
static uint32_t find_halt_limit(const struct mir_shader *machine)
{
    uint32_t closing = 0, limit = 0;
    for (uint32_t at = machine->insts.count - 1; at > 0; at--) {
        const struct gen_inst *native = &machine->insts.items[at].native;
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

mir_pass late_halts;

bool late_halts(struct mir_shader *machine)
{
    if (!machine->layout.fragment.discards)
        return false;
    uint32_t limit = find_halt_limit(machine);
    struct mir_edits edits = {0};
    for (uint32_t at = limit + 1; at < machine->insts.count; at++) {
        const struct gen_inst *native = &machine->insts.items[at].native;
        /* The closing one stays as long as any other does. */
        if (native->op == GEN_HALT && (native->predicate || !limit))
            mir_remove(machine, &edits, at);
    }
    return mir_apply_edits(machine, &edits);
}
