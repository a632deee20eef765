/* Fills in the record of a width as the pipeline goes. Nothing here changes the code. */
#include "intel/explanation.h"

#include "intel/mir/liveness.h"
#include "intel/mir/text.h"

#include <inttypes.h>
#include <xxhash.h>

static uint32_t count_instructions(const struct mir_shader *machine)
{
    bool is_native = machine->form == MIR_NATIVE;
    uint32_t count = 0;
    for (uint32_t at = 0; at < (is_native ? machine->native.count : machine->insts.count); at++)
        count +=
            (is_native ? machine->native.insts[at] : machine->insts.items[at].native).op != GEN_NOP;
    return count;
}

void intel_record_step(struct intel_record *record, struct mir_shader *machine, const char *pass)
{
    struct intel_step *step = NEW(machine->arena, struct intel_step);
    *step = (struct intel_step){record->width.last_step, pass,
                                .instructions = count_instructions(machine)};
    if (machine->form == MIR_COALESCED)
        step->registers = mir_get_liveness(machine)->peak;
    size_t mark = machine->arena->used;
    const char *text = mir_print(machine, MIR_PRINT_RENUMBERED);
    step->hash = XXH3_64bits(text, strlen(text));
    arena_release(machine->arena, mark);
    record->width.last_step = step;
}

static void blame_registers(struct intel_width *width, struct mir_shader *machine,
                            const struct mir_peak *demand)
{
    uint32_t needed = demand->registers, budget = mir_register_budget(machine);
    width->budget = budget;
    width->demand = arena_copy(machine->arena, demand, 1, sizeof *demand);
    width->reason = needed > budget ? "registers" : "fragmentation";
    width->text =
        needed > budget
            ? arena_format(machine->arena,
                           "it needs %u registers, %u more than the %u that there are", needed,
                           needed - budget, budget)
            : arena_format(machine->arena,
                           "it needs %u of the %u registers, but no placement was found in which "
                           "each vector and message has its registers side by side",
                           needed, budget);
}

bool intel_record_shortage(struct intel_record *record, struct mir_shader *machine)
{
    struct mir_peak peak = mir_describe_peak(machine, record->locations);
    if (record->width.demand && record->width.demand->registers <= peak.registers)
        return false;
    blame_registers(&record->width, machine, &peak);
    return true;
}

void intel_record_slowness(struct intel_record *record, struct arena *arena, uint64_t cycles,
                           uint64_t limit)
{
    struct intel_width *width = &record->width;
    width->reason = "no_faster";
    width->text = arena_format(arena,
                               "it would take %" PRIu64 " cycles for %u pixels, and a narrower "
                               "width takes %" PRIu64 " for as many",
                               cycles, width->width, limit);
    width->cycles = cycles;
    width->cycle_limit = limit;
}

/* The first attempt that spills gives the measure `peak registers`, so the reason quotes that one,
 * unless an earlier attempt had few enough. */
void intel_record_spilling(struct intel_record *record, struct mir_shader *machine)
{
    record->before_spilling = mir_describe_peak(machine, record->locations);
    if (!record->has_spilled && record->width.demand->registers > record->width.budget)
        blame_registers(&record->width, machine, &record->before_spilling);
    record->has_spilled = true;
}

void intel_record_spilled(struct intel_record *record, struct mir_shader *machine)
{
    record->width.spilled = mir_find_spilled(machine, &record->before_spilling);
}

void intel_record_allocation(struct intel_record *record, struct mir_shader *machine)
{
    struct intel_width *width = &record->width;
    if (!machine->spills)
        *width = (struct intel_width){
            .stage = width->stage, .width = width->width, .last_step = width->last_step};
    width->budget = mir_register_budget(machine);
    width->peak = mir_describe_peak(machine, record->locations);
    record->pressure = mir_get_liveness(machine)->pressure;
    record->position_count = machine->insts.count;
    record->origins = NEW_UNSET(machine->arena, uint32_t, machine->insts.count);
    for (uint32_t at = 0; at < machine->insts.count; at++) {
        record->origins[at] = machine->insts.items[at].native.origin;
        machine->insts.items[at].native.origin = at;
    }
}

/* The late passes keep the order of the instructions, but remove some. The rows of those count for
 * the next instruction that is left, so that the peak is always some instruction's. */
static void spread_pressure(struct intel_record *record)
{
    struct intel_width *width = &record->width;
    uint32_t row = 0;
    for (uint32_t at = 0; at < width->code.count; at++) {
        struct intel_instruction *inst = &width->code.items[at];
        uint32_t position = inst->native.origin;
        bool is_last = at + 1 == width->code.count;
        uint32_t last = is_last ? record->position_count - 1 : position;
        /* What the driver adds has no row of its own, and after the end nothing is live. */
        inst->registers =
            (uint32_t)record->pressure[position && !is_last ? position : row - (row > 0)];
        for (; row <= last; row++) {
            inst->registers = MAX(inst->registers, (uint32_t)record->pressure[row]);
            if (row == width->peak.row)
                width->peak.location = inst->location;
        }
    }
}

/* An array that is indexed by a variable may lie in scratch memory, and its accesses are counted
 * as spills and fills. */
static void blame_arrays(struct intel_width *width)
{
    if (width->reason || (!width->statistics.spills && !width->statistics.fills))
        return;
    width->reason = "arrays";
    width->text = "an array that is indexed by a variable lies in scratch memory, whatever "
                  "registers are free";
}

void intel_record_code(struct intel_record *record, const struct mir_shader *machine,
                       struct gen_program decoded)
{
    struct arena *arena = machine->arena;
    struct intel_width *width = &record->width;
    struct gen_charge *charges = NEW_ARRAY(arena, struct gen_charge, decoded.count);
    width->statistics =
        gen_charge_program(arena, machine->options->device, decoded, machine->trip_counts, charges);
    uint32_t *places = NEW_UNSET(arena, uint32_t, decoded.count + 1);
    places[0] = 0;
    for (uint32_t at = 0; at < decoded.count; at++)
        places[at + 1] = places[at] + (decoded.insts[at].op != GEN_NOP);
    mir_move_targets(decoded, places);
    for (uint32_t at = 0; at < decoded.count; at++) {
        if (decoded.insts[at].op == GEN_NOP)
            continue;
        assert(at < machine->native.count && decoded.insts[at].op == machine->native.insts[at].op);
        uint32_t position = decoded.insts[at].origin = machine->native.insts[at].origin;
        charges[at].cause = places[charges[at].cause];
        *APPEND(arena, width->code) = (struct intel_instruction){
            decoded.insts[at], record->origins[position], .charge = charges[at]};
    }
    spread_pressure(record);
    blame_arrays(width);
}
