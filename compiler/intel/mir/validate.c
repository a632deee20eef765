/* Checks the structure of the machine IR: its control flow, values, groups and messages. */
#include "intel/mir/validate.h"

#include "intel/isa/messages.h"
#include "intel/mir/text.h"

#include <stdarg.h>

struct validator {
    const struct mir_shader *machine;
    bool *defined;      /* By value, as far as the walk has come. */
    LIST(uint8_t) open; /* The opcode that began each open arm or loop. */
    uint32_t open_loops;
};

void mir_reject(const struct mir_shader *machine, uint32_t at, const char *format, ...)
{
    char message[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (!at && machine->form != MIR_NATIVE)
        refuse(machine->arena, "the thread payload %s", message);
    refuse(machine->arena, "instruction %u %s: %s", at + (machine->form == MIR_NATIVE), message,
           mir_format_inst(machine, at));
}

static void check_group(const struct mir_shader *machine, uint32_t number)
{
    const struct mir_group *group = &machine->groups.items[number];
    uint32_t first = machine->area_start[group->area] + group->first;
    for (unsigned slot = 0; slot < group->count; slot++) {
        mir_ref member = group->members[slot];
        if (!member || member >= machine->values.count)
            refuse(machine->arena, "a group has a member that is no value");
        const struct mir_value *value = &machine->values.items[member];
        if (value->group != number || value->slot != slot)
            refuse(machine->arena, "%%%u has two places in groups", member);
        if (value->size != group->unit)
            refuse(machine->arena, "%%%u differs in size from the rest of its group", member);
        if (group->area && first + (slot + 1) * group->unit > machine->layout.payload_registers)
            refuse(machine->arena, "%%%u lies beyond the thread payload", member);
        if (machine->form != MIR_ALLOCATED)
            continue;
        unsigned start = group->area ? first : machine->registers[group->members[0]];
        if (start != MIR_NO_REGISTER && machine->registers[member] != start + slot * group->unit)
            refuse(machine->arena, "%%%u is not in the register that its group gives it", member);
        if (group->ends_thread && start < machine->options->device->first_eot_register)
            refuse(machine->arena, "%%%u is too low for the message that ends the thread", member);
    }
}

static bool have_one_layout(const struct mir_value *a, const struct mir_value *b)
{
    return a->size == b->size && mir_channel_bytes(a) == mir_channel_bytes(b);
}

static void check_value(const struct mir_shader *machine, uint32_t at, mir_ref ref)
{
    if (ref >= machine->values.count)
        mir_reject(machine, at, "names a value that does not exist");
    const struct mir_value *value = &machine->values.items[ref];
    const struct mir_group *group = &machine->groups.items[value->group];
    if (value->group && (value->slot >= group->count || group->members[value->slot] != ref))
        mir_reject(machine, at, "names %%%u, which its group lacks", ref);
    if (value->phi && machine->form != MIR_SSA)
        mir_reject(machine, at, "names %%%u, the source of a phi, after coalescing", ref);
    const struct mir_value *phi = &machine->values.items[value->phi];
    if (value->phi && (!have_one_layout(phi, value) || phi->phi || phi->group || value->group))
        mir_reject(machine, at, "names %%%u, which cannot share registers with its phi", ref);
    if (machine->form == MIR_ALLOCATED && machine->registers[ref] == MIR_NO_REGISTER)
        mir_reject(machine, at, "names %%%u, which has no register", ref);
}

static bool is_in(struct mir_span list, mir_ref wanted)
{
    MIR_EACH_VALUE(value, list) {
        if (*value == wanted)
            return true;
    }
    return false;
}

static void check_operand(const struct mir_shader *machine, uint32_t at, struct gen_operand operand,
                          mir_ref value, struct mir_span list)
{
    bool is_direct = operand.file == GEN_GRF && !operand.indirect;
    if (!value && is_direct)
        mir_reject(machine, at, "names a register that is no value");
    if (value && !is_in(list, value))
        mir_reject(machine, at, "does not list its operand %%%u", value);
    if (value && is_direct && operand.number >= machine->values.items[value].size)
        mir_reject(machine, at, "has an operand beyond the end of %%%u", value);
}

/* A payload or a response is `length` registers from `first` on, and `list` must have them all. */
static void check_run(const struct mir_shader *machine, uint32_t at, mir_ref first, unsigned length,
                      struct mir_span list)
{
    const struct mir_value *value = &machine->values.items[first];
    const struct mir_group *group = &machine->groups.items[value->group];
    for (unsigned slot = value->slot + 1u, covered = value->size; covered < length;
         slot++, covered += value->size) {
        if (slot >= group->count)
            mir_reject(machine, at, "needs %u registers side by side from %%%u", length, first);
        if (!is_in(list, group->members[slot]))
            mir_reject(machine, at, "does not list %%%u, a part of its message",
                       group->members[slot]);
    }
}

static void check_message(const struct mir_shader *machine, uint32_t at)
{
    const struct mir_inst *inst = &machine->insts.items[at];
    const struct gen_inst *native = &inst->native;
    struct mir_span uses = mir_uses(machine, inst);
    check_run(machine, at, inst->src[0], gen_message_length(native->descriptor), uses);
    check_run(machine, at, inst->src[1], native->second_length, uses);
    check_run(machine, at, inst->dst, gen_response_length(native->descriptor),
              mir_defs(machine, inst));
    if (native->descriptor_in_a0 && !inst->src[2])
        mir_reject(machine, at, "has no value for its descriptor");
    if (native->end_of_thread &&
        !machine->groups.items[machine->values.items[inst->src[0]].group].ends_thread)
        mir_reject(machine, at, "has a payload that is not in a group with ends_thread");
}

static void check_operands(const struct mir_shader *machine, uint32_t at)
{
    const struct mir_inst *inst = &machine->insts.items[at];
    struct mir_span defs = mir_defs(machine, inst), uses = mir_uses(machine, inst);
    MIR_EACH_VALUE(def, defs)
        check_value(machine, at, *def);
    MIR_EACH_VALUE(use, uses)
        check_value(machine, at, *use);
    check_operand(machine, at, inst->native.dst, inst->dst, defs);
    for (unsigned which = 0; which < ARRAY_LENGTH(inst->native.src); which++)
        check_operand(machine, at, inst->native.src[which], inst->src[which], uses);
    if (inst->src[MIR_PARTIAL] && (inst->src[MIR_PARTIAL] != inst->dst || !is_in(uses, inst->dst)))
        mir_reject(machine, at, "writes a part of a value that it does not use");
    if (inst->copy_of >= machine->values.count ||
        (inst->copy_of &&
         (inst->native.op != GEN_MOV || !have_one_layout(&machine->values.items[inst->copy_of],
                                                         &machine->values.items[inst->dst]))))
        mir_reject(machine, at, "is no copy of a whole value");
    if (gen_is_send(&inst->native))
        check_message(machine, at);
    else if (inst->native.descriptor_in_a0)
        mir_reject(machine, at, "has a descriptor, but is no message");
    if (defs.count > MIR_MAX_RESULTS && inst->role != MIR_ROLE_BRANCH &&
        inst->role != MIR_ROLE_LOOP)
        mir_reject(machine, at, "has more than %d results", MIR_MAX_RESULTS);
}

/* A message may read a value that nothing defines: a parameter that does not matter. */
static void check_definitions(struct validator *validator, uint32_t at)
{
    const struct mir_shader *machine = validator->machine;
    const struct mir_inst *inst = &machine->insts.items[at];
    MIR_EACH_VALUE(use, mir_uses(machine, inst)) {
        if (!validator->defined[*use] && !mir_in_thread_payload(machine, *use) &&
            !gen_is_send(&inst->native))
            mir_reject(machine, at, "reads %%%u before it is defined", *use);
    }
    MIR_EACH_VALUE(def, mir_defs(machine, inst)) {
        if (!validator->defined[*def])
            validator->defined[*def] = true;
        else if (machine->form == MIR_SSA && inst->src[MIR_PARTIAL] != *def)
            mir_reject(machine, at, "defines %%%u a second time", *def);
    }
}

static void check_control_flow(struct validator *validator, uint32_t at)
{
    const struct mir_shader *machine = validator->machine;
    const struct mir_inst *inst = &machine->insts.items[at];
    unsigned op = inst->native.op;
    bool is_discard = op == GEN_HALT && inst->native.predicate;
    if ((inst->role == MIR_ROLE_BRANCH) != (gen_is_branch(&inst->native) && !is_discard) ||
        (inst->role == MIR_ROLE_END) != inst->native.end_of_thread || inst->role == MIR_ROLE_START)
        mir_reject(machine, at, "has the wrong role");
    if (op == GEN_HALT && !machine->layout.fragment.discards)
        mir_reject(machine, at, "halts in a shader that does not discard");
    if (op == GEN_BREAK && !validator->open_loops)
        mir_reject(machine, at, "is outside any loop");
    if (op == GEN_ELSE || op == GEN_ENDIF || op == GEN_WHILE) {
        if (!validator->open.count)
            mir_reject(machine, at, "closes nothing that is open");
        unsigned opener = validator->open.items[--validator->open.count];
        if (op == GEN_WHILE ? opener != GEN_NOP
                            : opener != GEN_IF && (op == GEN_ELSE || opener != GEN_ELSE))
            mir_reject(machine, at, "does not match what is open");
    }
    if (op == GEN_IF || op == GEN_ELSE || inst->role == MIR_ROLE_LOOP)
        *APPEND(machine->arena, validator->open) = op;
    validator->open_loops += (inst->role == MIR_ROLE_LOOP) - (op == GEN_WHILE);
}

static void check_native(const struct mir_shader *machine)
{
    struct gen_program program = machine->native;
    for (uint32_t at = 0; at < program.count; at++) {
        const struct gen_inst *inst = &program.insts[at];
        bool has_uip = gen_opcodes[inst->op].traits & GEN_HAS_UIP;
        if (gen_is_branch(inst) &&
            (inst->jip >= program.count || (has_uip && inst->uip >= program.count)))
            mir_reject(machine, at, "jumps out of the shader");
        if (gen_is_branch(inst) && (inst->op == GEN_WHILE) != (inst->jip <= at))
            mir_reject(machine, at, "jumps the wrong way");
    }
    if (!program.count || !program.insts[program.count - 1].end_of_thread)
        refuse(machine->arena, "the last instruction does not end the thread");
}

static void check_shader(void *argument)
{
    struct validator *validator = argument;
    const struct mir_shader *machine = validator->machine;
    if (machine->form == MIR_NATIVE) {
        check_native(machine);
        return;
    }
    if (machine->layout.payload_registers > machine->options->device->register_count)
        refuse(machine->arena, "the thread payload is larger than the register file");
    for (uint32_t number = 1; number < machine->groups.count; number++)
        check_group(machine, number);
    validator->defined = NEW_ARRAY(machine->arena, bool, machine->values.count);
    for (uint32_t at = 1; at < machine->insts.count; at++) {
        check_control_flow(validator, at);
        check_operands(machine, at);
        check_definitions(validator, at);
    }
    if (validator->open.count)
        refuse(machine->arena, "an `if` or a loop is not closed");
    if (machine->insts.items[machine->insts.count - 1].role != MIR_ROLE_END)
        refuse(machine->arena, "the last instruction does not end the thread");
    if (machine->form == MIR_ALLOCATED)
        mir_validate_registers(machine);
}

const char *mir_validate(const struct mir_shader *machine)
{
    size_t mark = machine->arena->used;
    const char *fault =
        arena_attempt(machine->arena, check_shader, &(struct validator){.machine = machine});
    arena_release(machine->arena, mark);
    return fault;
}
