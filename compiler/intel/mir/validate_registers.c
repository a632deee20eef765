/* Checks an assignment of registers without the lifetimes that it was made from: follows which
 * value each register holds, through both arms of every branch and twice round every loop. */
#include "intel/regalloc/regalloc.h"

struct verifier {
    const struct mir_shader *machine;
    const uint32_t *order;
    const uint8_t *registers;
    bool *defined;
    mir_ref holders[GEN_REGISTER_COUNT];
    /* Phis that channels which are not running have written already. */
    mir_ref parked[GEN_REGISTER_COUNT];
};

static _Noreturn void fail(const struct verifier *verifier, uint32_t at, unsigned number,
                           const char *what)
{
    const struct mir_shader *machine = verifier->machine;
    refuse(machine->arena, "the registers of the %s SIMD%u are wrong: instruction %u %s r%u",
           stage_name(machine->stage), machine->width, at, what, number);
}

static unsigned end_of(const struct verifier *verifier, uint32_t at, mir_ref value)
{
    unsigned end = verifier->registers[value] + verifier->machine->values.items[value].size;
    if (end > GEN_REGISTER_COUNT)
        fail(verifier, at, end - 1, "names");
    return end;
}

static void note_write(struct verifier *verifier, uint32_t at, mir_ref value)
{
    for (unsigned number = verifier->registers[value]; number < end_of(verifier, at, value);
         number++) {
        if (verifier->parked[number] && verifier->parked[number] != value)
            fail(verifier, at, number, "overwrites what other channels left in");
        verifier->holders[number] = value;
    }
    verifier->defined[value] = true;
}

static void check_read(struct verifier *verifier, uint32_t at, mir_ref value)
{
    for (unsigned number = verifier->registers[value]; number < end_of(verifier, at, value);
         number++) {
        if (verifier->defined[value] && verifier->holders[number] != value)
            fail(verifier, at, number, "finds another value in");
    }
}

static void park(struct verifier *verifier, struct span values, bool parked)
{
    EACH_VALUE(value, values) {
        for (unsigned more = 0; more < verifier->machine->values.items[*value].size; more++)
            verifier->parked[verifier->registers[*value] + more] = parked ? *value : 0;
    }
}

static const struct mir_inst *inst_at(const struct verifier *verifier, uint32_t at)
{
    return &verifier->machine->insts.items[verifier->order ? verifier->order[at] : at];
}

static void follow_defs(struct verifier *verifier, uint32_t at)
{
    const struct mir_inst *inst = inst_at(verifier, at);
    EACH_VALUE(def, mir_defs(verifier->machine, inst))
        note_write(verifier, at, *def);
    if (inst->role == ROLE_BRANCH)
        park(verifier, mir_defs(verifier->machine, inst), false);
}

static void follow_uses(struct verifier *verifier, uint32_t at)
{
    const struct mir_inst *inst = inst_at(verifier, at);
    unsigned op = inst->native.op;
    EACH_VALUE(use, mir_uses(verifier->machine, inst))
        check_read(verifier, at, *use);
    if (op == GEN_IF || op == GEN_ELSE || op == GEN_BREAK)
        park(verifier, mir_uses(verifier->machine, inst), true);
}

void verify_assignment(const struct mir_shader *machine, const uint32_t *order,
                       const uint8_t *registers)
{
    struct verifier verifier = {
        .machine = machine,
        .order = order,
        .registers = registers,
        .defined = NEW_ARRAY(machine->arena, bool, machine->values.count),
    };
    for (uint32_t number = 1; number < machine->groups.count; number++) {
        const struct mir_group *group = &machine->groups.items[number];
        for (unsigned slot = 0; group->area && slot < group->count; slot++)
            note_write(&verifier, 0, group->members[slot]);
    }
    struct loop_nest nest = mir_find_loops(machine);
    for (uint32_t at = 1; at < machine->insts.count; at++) {
        follow_uses(&verifier, at);
        if (inst_at(&verifier, at)->native.op == GEN_WHILE) {
            uint32_t start = nest.loops[nest.innermost[at]].start;
            for (uint32_t again = start + 1; again < at; again++) {
                follow_uses(&verifier, again);
                follow_defs(&verifier, again);
            }
        }
        follow_defs(&verifier, at);
    }
}
