/* Checks an assignment of registers without the lifetimes that it was made from: follows which
 * value each register holds, through both arms of every branch and twice round every loop. */
#include "intel/mir/validate.h"

struct checker {
    const struct mir_shader *machine;
    const uint8_t *registers;
    bool *defined;
    mir_ref holders[UINT8_MAX + 1];
    /* Sources of phis that were written by channels which are waiting at a branch. */
    mir_ref parked[UINT8_MAX + 1];
};

static _Noreturn void fail(const struct checker *checker, uint32_t at, unsigned number,
                           const char *what)
{
    mir_reject(checker->machine, at, "%s r%u", what, number);
}

static unsigned end_of(const struct checker *checker, uint32_t at, mir_ref value)
{
    unsigned end = checker->registers[value] + checker->machine->values.items[value].size;
    if (end > checker->machine->options->device->register_count)
        fail(checker, at, end - 1, "has a value that reaches");
    return end;
}

static void note_write(struct checker *checker, uint32_t at, mir_ref value)
{
    for (unsigned number = checker->registers[value]; number < end_of(checker, at, value);
         number++) {
        if (checker->parked[number] && checker->parked[number] != value)
            fail(checker, at, number, "overwrites what other channels left in");
        checker->holders[number] = value;
    }
    checker->defined[value] = true;
}

static void check_read(struct checker *checker, uint32_t at, mir_ref value)
{
    for (unsigned number = checker->registers[value]; number < end_of(checker, at, value);
         number++) {
        if (checker->defined[value] && checker->holders[number] != value)
            fail(checker, at, number, "finds another value in");
    }
}

static void park(struct checker *checker, struct mir_span values, bool parked)
{
    MIR_EACH_VALUE(value, values) {
        for (unsigned more = 0; more < checker->machine->values.items[*value].size; more++)
            checker->parked[checker->registers[*value] + more] = parked ? *value : 0;
    }
}

static const struct mir_inst *inst_at(const struct checker *checker, uint32_t at)
{
    return &checker->machine->insts.items[at];
}

static void follow_defs(struct checker *checker, uint32_t at)
{
    const struct mir_inst *inst = inst_at(checker, at);
    MIR_EACH_VALUE(def, mir_defs(checker->machine, inst))
        note_write(checker, at, *def);
    if (inst->role == MIR_ROLE_BRANCH)
        park(checker, mir_defs(checker->machine, inst), false);
}

static void follow_uses(struct checker *checker, uint32_t at)
{
    const struct mir_inst *inst = inst_at(checker, at);
    unsigned op = inst->native.op;
    MIR_EACH_VALUE(use, mir_uses(checker->machine, inst))
        check_read(checker, at, *use);
    if (op == GEN_IF || op == GEN_ELSE || op == GEN_BREAK)
        park(checker, mir_uses(checker->machine, inst), true);
}

void mir_validate_registers(const struct mir_shader *machine)
{
    struct checker checker = {
        .machine = machine,
        .registers = machine->registers,
        .defined = NEW_ARRAY(machine->arena, bool, machine->values.count),
    };
    for (uint32_t number = 1; number < machine->groups.count; number++) {
        const struct mir_group *group = &machine->groups.items[number];
        for (unsigned slot = 0; group->area && slot < group->count; slot++)
            note_write(&checker, 0, group->members[slot]);
    }
    struct mir_loop_nest nest = mir_find_loops(machine);
    for (uint32_t at = 1; at < machine->insts.count; at++) {
        follow_uses(&checker, at);
        if (inst_at(&checker, at)->native.op == GEN_WHILE) {
            uint32_t start = nest.loops[nest.innermost[at]].start;
            for (uint32_t again = start + 1; again < at; again++) {
                follow_uses(&checker, again);
                follow_defs(&checker, again);
            }
        }
        follow_defs(&checker, at);
    }
}
