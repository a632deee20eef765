/* Building and editing the machine IR. */
#include "intel/mir/mir.h"

#include "intel/isa/messages.h"

void mir_start(struct mir_shader *machine, uint32_t expected_count)
{
    MIR_RESERVE(machine->arena, machine->insts, expected_count);
    MIR_RESERVE(machine->arena, machine->values, expected_count);
    MIR_RESERVE(machine->arena, machine->groups, 64);
    MIR_RESERVE(machine->arena, machine->lists, 128);
    machine->insts.items[0] = (struct mir_inst){.native.op = GEN_NOP, .role = MIR_ROLE_START};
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

void mir_set_lists(struct mir_shader *machine, struct mir_inst *inst, struct mir_span defs,
                   struct mir_span uses)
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

void mir_find_definitions(struct mir_shader *machine)
{
    struct mir_value *values = machine->values.items;
    for (mir_ref value = 1; value < machine->values.count; value++) {
        values[value].def = 0;
        values[value].modified = false;
    }
    for (uint32_t at = 1; at < machine->insts.count; at++) {
        MIR_EACH_VALUE(def, mir_defs(machine, &machine->insts.items[at])) {
            if (values[*def].def)
                values[*def].modified = true;
            else
                values[*def].def = at;
        }
    }
}

void mir_insert_before(struct mir_shader *machine, struct mir_edits *edits, uint32_t at,
                       struct mir_inst inst)
{
    if (!inst.native.origin && at < machine->insts.count)
        inst.native.origin = machine->insts.items[at].native.origin;
    *APPEND(machine->arena, edits->list) = (struct mir_edit){.at = at, .inserted = inst};
}

void mir_remove(struct mir_shader *machine, struct mir_edits *edits, uint32_t at)
{
    *APPEND(machine->arena, edits->list) = (struct mir_edit){.at = at, .removes = true};
}

bool mir_apply_edits(struct mir_shader *machine, const struct mir_edits *edits)
{
    if (!edits->list.count)
        return false;
    const struct mir_inst *old = machine->insts.items;
    uint32_t capacity = machine->insts.count + edits->list.count, count = 0, from = 0;
    struct mir_inst *insts = NEW_UNSET(machine->arena, struct mir_inst, capacity);
    for (uint32_t number = 0; number < edits->list.count; number++) {
        const struct mir_edit *edit = &edits->list.items[number];
        assert(edit->at >= from || (!edit->removes && edit->at + 1 == from));
        while (from < edit->at)
            insts[count++] = old[from++];
        if (edit->removes)
            from++;
        else
            insts[count++] = edit->inserted;
    }
    while (from < machine->insts.count)
        insts[count++] = old[from++];
    machine->insts.items = insts;
    machine->insts.count = count;
    machine->insts.capacity = capacity;
    return true;
}

void mir_move_targets(struct gen_program program, const uint32_t *places)
{
    for (struct gen_inst *inst = program.insts; inst < program.insts + program.count; inst++) {
        if (!gen_is_branch(inst))
            continue;
        inst->jip = places[inst->jip];
        if (gen_opcodes[inst->op].traits & GEN_HAS_UIP)
            inst->uip = places[inst->uip];
    }
}

struct mir_inst mir_scratch_block(struct mir_shader *machine, bool write, mir_ref value,
                                  uint32_t offset)
{
    unsigned size = machine->values.items[value].size;
    if ((offset + size) * GEN_REGISTER_SIZE > MIR_SCRATCH_REACH)
        refuse(machine->arena, "the %s spills more than the limit of %d KB",
               stage_name(machine->stage), MIR_SCRATCH_REACH >> 10);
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
        .role = write ? MIR_ROLE_WRITES_MEMORY : MIR_ROLE_READS_MEMORY,
    };
    if (write)
        inst.native.src[1] = gen_vector(0, GEN_UD);
    else
        machine->values.items[value].response = true;
    return inst;
}

struct mir_loop_nest mir_find_loops(const struct mir_shader *machine)
{
    struct arena *arena = machine->arena;
    uint32_t *innermost = NEW_UNSET(arena, uint32_t, machine->insts.count + 1);
    LIST(struct mir_loop) loops = {0};
    *APPEND(arena, loops) = (struct mir_loop){0};
    uint32_t current = 0;
    for (uint32_t at = 0; at < machine->insts.count; at++) {
        const struct mir_inst *inst = &machine->insts.items[at];
        innermost[at] = current;
        if (inst->role == MIR_ROLE_LOOP) {
            *APPEND(arena, loops) = (struct mir_loop){.start = at, .parent = current};
            current = loops.count - 1;
        } else if (inst->native.op == GEN_WHILE) {
            loops.items[current].end = at;
            current = loops.items[current].parent;
        }
    }
    innermost[machine->insts.count] = 0;
    return (struct mir_loop_nest){loops.items, loops.count - 1, innermost};
}
