/* Building blocks of the back end's form. */
#include "intel/mir/mir.h"

#include "intel/isa/messages.h"

void mir_start(struct mir_shader *machine, uint32_t expected_count)
{
    RESERVE(machine->arena, machine->insts, expected_count);
    RESERVE(machine->arena, machine->values, expected_count);
    RESERVE(machine->arena, machine->groups, 64);
    RESERVE(machine->arena, machine->lists, 128);
    machine->insts.items[0] = (struct mir_inst){.native.op = GEN_NOP, .role = ROLE_START};
}

struct mir_group *mir_add_group(struct mir_shader *machine, const mir_ref *members, unsigned count)
{
    for (unsigned slot = 0; slot < count; slot++) {
        machine->values.items[members[slot]].group = machine->groups.count;
        machine->values.items[members[slot]].slot = slot;
    }
    struct mir_group *group = APPEND(machine->arena, machine->groups);
    *group = (struct mir_group){
        .members = arena_copy(machine->arena, members, count, sizeof *members),
        .count = count,
        .unit = machine->values.items[members[0]].size,
    };
    return group;
}

void mir_set_lists(struct mir_shader *machine, struct mir_inst *inst, struct span defs,
                   struct span uses)
{
    if (defs.count > UINT16_MAX || uses.count > UINT16_MAX)
        refuse(machine->arena, "more than the limit of %d values meet at a branch", UINT16_MAX);
    inst->list = machine->lists.count;
    inst->def_count = defs.count;
    inst->use_count = uses.count;
    for (uint32_t at = 0; at < defs.count; at++)
        *APPEND(machine->arena, machine->lists) = defs.items[at];
    for (uint32_t at = 0; at < uses.count; at++)
        *APPEND(machine->arena, machine->lists) = uses.items[at];
}

struct mir_inst mir_scratch_block(struct mir_shader *machine, bool write, mir_ref value,
                                  uint32_t offset)
{
    unsigned size = machine->values.items[value].size;
    if ((offset + size) * GEN_REGISTER_SIZE > SCRATCH_BLOCK_REACH)
        refuse(machine->arena, "the %s spills more than the limit of %d KB",
               stage_name(machine->stage), SCRATCH_BLOCK_REACH >> 10);
    struct mir_inst inst = {
        .native = {.op = write ? GEN_SENDS : GEN_SEND,
                   .size = 8 * MIN(size, 2),
                   .no_mask = !write,
                   .sfid = GEN_SFID_DATA0,
                   .second_length = write ? size : 0,
                   .dst = write ? gen_null(GEN_UD) : gen_vector(0, GEN_UD),
                   .src = {gen_vector(0, GEN_UD)},
                   .descriptor = gen_lengths(1, write ? 0 : size, true) |
                                 (write ? GEN_SCRATCH_BLOCK_DWORDS : 0) |
                                 gen_scratch_block_descriptor(write, size, offset)},
        .dst = write ? 0 : value,
        .src = {machine->thread_header, write ? value : 0},
        .role = write ? ROLE_WRITES_MEMORY : ROLE_READS_MEMORY,
    };
    if (write)
        inst.native.src[1] = gen_vector(0, GEN_UD);
    else
        machine->values.items[value].response = true;
    return inst;
}

struct loop_nest mir_find_loops(const struct mir_shader *machine)
{
    struct arena *arena = machine->arena;
    uint32_t *innermost = NEW_UNSET(arena, uint32_t, machine->insts.count + 1);
    LIST(struct loop) loops = {0};
    *APPEND(arena, loops) = (struct loop){0};
    uint32_t current = 0;
    for (uint32_t at = 0; at < machine->insts.count; at++) {
        const struct mir_inst *inst = &machine->insts.items[at];
        innermost[at] = current;
        if (inst->role == ROLE_LOOP) {
            *APPEND(arena, loops) = (struct loop){.start = at, .parent = current};
            current = loops.count - 1;
        } else if (inst->native.op == GEN_WHILE) {
            loops.items[current].end = at;
            current = loops.items[current].parent;
        }
    }
    innermost[machine->insts.count] = 0;
    return (struct loop_nest){loops.items, loops.count - 1, innermost};
}
