/* The pass `workarounds`: adds the instructions that the device needs to avoid faults of its own.
 */
#include "intel/isa/messages.h"
#include "intel/mir/mir.h"

/* Instructions to add, in the order of their positions. */
struct insertion {
    uint32_t before;
    struct gen_inst inst;
};

struct insertions {
    LIST(struct insertion) list;
};

static bool writes_two_registers(const struct gen_inst *inst)
{
    if (gen_is_send(inst))
        return gen_response_length(inst->descriptor) > 1;
    unsigned stride = MAX(inst->dst.horizontal, 1) * gen_type_size(inst->dst.type);
    return !gen_is_branch(inst) && inst->size * stride > GEN_REGISTER_SIZE;
}

static void add_nops_after_pow(const struct mir_shader *machine, struct insertions *insertions)
{
    const struct gen_inst *insts = machine->native.insts;
    for (uint32_t at = 1, count = machine->native.count; at < count; at++) {
        if (insts[at - 1].op == GEN_MATH && gen_math_is_pow_or_fdiv(insts[at - 1].math) &&
            writes_two_registers(&insts[at]))
            *APPEND(machine->arena, insertions->list) =
                (struct insertion){at, {.op = GEN_NOP, .size = 1}};
    }
}

/* One move reads both halves of a flag register. */
static void read_flags_before_end(const struct mir_shader *machine, struct insertions *insertions)
{
    unsigned unread = gen_unread_flags(machine->arena, machine->native);
    for (enum gen_flag flag = GEN_F0_0; flag <= GEN_F1_0; flag += 2) {
        if (unread >> flag & 3)
            *APPEND(machine->arena, insertions->list) =
                (struct insertion){machine->native.count - 1,
                                   {.op = GEN_MOV,
                                    .size = 1,
                                    .no_mask = true,
                                    .dst = gen_null(GEN_UD),
                                    .src = {gen_flag_register(flag, GEN_UD)}}};
    }
}

/* A jump to an instruction arrives at whatever was inserted before it. */
static void insert_all(struct mir_shader *machine, const struct insertions *insertions)
{
    struct gen_program old = machine->native;
    uint32_t total = old.count + insertions->list.count, count = 0;
    struct gen_inst *insts = NEW_UNSET(machine->arena, struct gen_inst, total);
    bool *fills_payload = NEW_ARRAY(machine->arena, bool, total);
    uint32_t *places = NEW_UNSET(machine->arena, uint32_t, old.count);
    const struct insertion *next = insertions->list.items, *end = next + insertions->list.count;
    for (uint32_t at = 0; at < old.count; at++) {
        places[at] = count;
        for (; next < end && next->before == at; next++)
            insts[count++] = next->inst;
        fills_payload[count] = machine->fills_payload[at];
        insts[count++] = old.insts[at];
    }
    machine->native = (struct gen_program){insts, count};
    machine->fills_payload = fills_payload;
    mir_move_targets(machine->native, places);
}

mir_pass late_workarounds;

bool late_workarounds(struct mir_shader *machine)
{
    const struct intel_generation *generation = machine->options->device->generation;
    struct insertions insertions = {0};
    if (generation->workarounds.nop_after_pow)
        add_nops_after_pow(machine, &insertions);
    if (generation->workarounds.read_flags_before_eot)
        read_flags_before_end(machine, &insertions);
    if (insertions.list.count)
        insert_all(machine, &insertions);
    return insertions.list.count;
}
