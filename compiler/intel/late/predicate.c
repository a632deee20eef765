/* The pass `predicate_accesses`: a short `if` around an access to memory becomes a predicate on
 * each of its instructions. That saves both branches, at the price of a few instructions that no
 * channel may need:
 *
 *     (f0.0) if
 *     add r8 r5 4                (f0.0) add r8 r5 4
 *     sends null r8 r10          (f0.0) sends null r8 r10
 *     endif
 *
 * The optimiser cannot do this, since the IR has no predicated access. */
#include "intel/isa/messages.h"
#include "intel/mir/mir.h"

enum { MOST_PER_16_CHANNELS = 5 }; /* Instructions between the branches. */

static bool is_access(const struct gen_inst *inst)
{
    return (inst->sfid == GEN_SFID_DATA0 || inst->sfid == GEN_SFID_DATA1) &&
           gen_scratch_access(inst) == GEN_NOT_SCRATCH;
}

/* What ignores the execution mask relies on the branch to skip it. A predicate would make a `sel`
 * choose, and a write to a flag could change the predicate. */
static bool takes_predicate(const struct gen_inst *inst)
{
    if (inst->no_mask || inst->predicate || inst->condition || gen_is_branch(inst))
        return false;
    return gen_is_send(inst) ? is_access(inst) : inst->dst.file == GEN_GRF;
}

static bool can_predicate(const struct mir_shader *machine, uint32_t at)
{
    const struct gen_inst *branch = &machine->native.insts[at];
    if (branch->op != GEN_IF || branch->predicate != GEN_PREDICATE_NORMAL ||
        branch->uip - at - 1 > MOST_PER_16_CHANNELS * MAX(machine->width / 16, 1))
        return false;
    bool accesses = false;
    for (const struct gen_inst *inst = branch + 1; inst < machine->native.insts + branch->uip;
         inst++) {
        if (!takes_predicate(inst))
            return false;
        accesses |= gen_is_send(inst);
    }
    return accesses;
}

mir_pass late_predicate_accesses;

bool late_predicate_accesses(struct mir_shader *machine)
{
    struct gen_program old = machine->native;
    uint32_t first = 0;
    while (first < old.count && (old.insts[first].op != GEN_IF || !can_predicate(machine, first)))
        first++;
    if (first == old.count)
        return false;

    struct gen_inst *insts = NEW_UNSET(machine->arena, struct gen_inst, old.count);
    bool *fills_payload = NEW_UNSET(machine->arena, bool, old.count);
    uint32_t *places = NEW_UNSET(machine->arena, uint32_t, old.count), count = 0;
    const struct gen_inst *open = NULL;
    for (uint32_t at = 0; at < old.count; at++) {
        places[at] = count;
        if (open ? at == open->uip : can_predicate(machine, at)) {
            open = open ? NULL : &old.insts[at];
            continue;
        }
        fills_payload[count] = machine->fills_payload[at];
        struct gen_inst *inst = &insts[count++];
        *inst = old.insts[at];
        if (open) {
            inst->predicate = open->predicate;
            inst->invert_predicate = open->invert_predicate;
            inst->flag = open->flag;
        }
    }
    machine->native = (struct gen_program){insts, count};
    machine->fills_payload = fills_payload;
    mir_move_targets(machine->native, places);
    gen_resolve_branches(machine->arena, machine->native);
    return true;
}
