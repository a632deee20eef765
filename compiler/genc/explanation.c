/* Writes an explanation with cJSON. Only the locations that it mentions are listed, numbered in the
 * order in which it first does. */
#include "genc/explanation.h"

#include "genc/lines.h"
#include "intel/isa/timing.h"

#include <cjson/cJSON.h>
#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

enum { LONGEST_WAITS = 10 };

static const char *const unit_names[GEN_UNIT_COUNT] = {
    [GEN_UNIT_NONE] = "none",
    [GEN_UNIT_FPU] = "fpu",
    [GEN_UNIT_MATH] = "math",
    [GEN_UNIT_SAMPLER] = "sampler",
    [GEN_UNIT_URB] = "urb",
    [GEN_UNIT_RENDER] = "render",
    [GEN_UNIT_CONSTANT] = "constant",
    [GEN_UNIT_DATA] = "data",
    [GEN_UNIT_INTERPOLATOR] = "interpolator",
    [GEN_UNIT_GATEWAY] = "gateway",
    [GEN_UNIT_SPAWNER] = "spawner",
};

static const char *const wait_names[] = {
    [GEN_WAITS_FOR_RESULT] = "result",
    [GEN_WAITS_FOR_PAYLOAD] = "payload",
    [GEN_WAITS_FOR_UNIT] = "unit",
};

struct writer {
    struct arena *arena;
    const struct genc_explained *explained;
    const struct ir_locations *locations;
    cJSON *root;
    uint32_t *numbers;        /* By location: its index in `mentioned`, once it is there. */
    LIST(uint32_t) mentioned; /* Locations. */
};

static cJSON *add_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

static void add_count(cJSON *object, const char *name, uint64_t count)
{
    cJSON_AddNumberToObject(object, name, (double)count);
}

static void add_text(cJSON *object, const char *name, const char *text)
{
    if (text)
        cJSON_AddStringToObject(object, name, text);
}

static void add_hash(struct writer *writer, cJSON *object, const char *name, uint64_t hash)
{
    add_text(object, name, arena_format(writer->arena, "%016" PRIx64, hash));
}

static void add_location(struct writer *writer, cJSON *object, const char *name, uint32_t location)
{
    if (location && !writer->numbers[location]) {
        writer->numbers[location] = writer->mentioned.count;
        *APPEND(writer->arena, writer->mentioned) = location;
    }
    add_count(object, name, writer->numbers[location]);
}

static void add_place(const struct writer *writer, cJSON *object, struct ir_location place)
{
    add_count(object, "file", place.file);
    add_count(object, "line", place.line);
    add_text(object, "function", place.function);
    if (writer->locations->files.items[place.file].module_stage)
        add_count(object, "id", place.line);
}

static void count_name(cJSON *counts, const char *name)
{
    cJSON *count = cJSON_GetObjectItemCaseSensitive(counts, name);
    if (count)
        cJSON_SetNumberValue(count, count->valuedouble + 1);
    else
        add_count(counts, name, 1);
}

static const char *rule_name(const struct writer *writer, uint32_t rule)
{
    return writer->explained->rules->rules.items[rule].name;
}

static void add_optimiser_steps(struct writer *writer, cJSON *array)
{
    const struct genc_steps *steps = writer->explained->steps;
    for (uint32_t at = 0, firing = 0; at < steps->list.count; at++) {
        const struct genc_step *step = &steps->list.items[at];
        cJSON *object = add_object(array);
        add_text(object, "pass", step->pass);
        add_text(object, "stage", stage_name(step->stage));
        add_hash(writer, object, "hash", step->hash);
        add_count(object, "ir", step->size);
        cJSON_AddBoolToObject(object, "changed", step->changed);
        cJSON *rules = cJSON_AddObjectToObject(object, "rules");
        for (; firing < step->firings_end; firing++)
            count_name(rules, rule_name(writer, steps->firings.items[firing].rule));
    }
}

/* Pairs of numbers, to be counted. */
struct pairs {
    LIST(uint64_t) list;
};

struct pair_count {
    uint32_t first, second, count;
};

static int compare_pairs(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Gives the different pairs in order, and then a count of 0. `*at` starts as 0. */
static struct pair_count next_pair(struct pairs *pairs, uint32_t *at)
{
    if (*at == pairs->list.count)
        return (struct pair_count){0};
    uint64_t *items = pairs->list.items;
    if (!*at)
        qsort(items, pairs->list.count, sizeof *items, compare_pairs);
    uint32_t first = *at;
    while (*at < pairs->list.count && items[*at] == items[first])
        ++*at;
    return (struct pair_count){items[first] >> 32, (uint32_t)items[first], *at - first};
}

static void add_rules(struct writer *writer, cJSON *object, enum stage stage)
{
    const struct genc_steps *steps = writer->explained->steps;
    cJSON *totals = cJSON_AddObjectToObject(object, "rules");
    cJSON *array = cJSON_AddArrayToObject(object, "rule_lines");
    struct pairs pairs = {0};
    for (uint32_t at = 0; at < steps->firings.count; at++) {
        struct genc_firing firing = steps->firings.items[at];
        if (firing.stage != stage)
            continue;
        count_name(totals, rule_name(writer, firing.rule));
        *APPEND(writer->arena, pairs.list) = (uint64_t)firing.rule << 32 | firing.location;
    }
    uint32_t at = 0;
    for (struct pair_count pair; (pair = next_pair(&pairs, &at)).count;) {
        cJSON *entry = add_object(array);
        add_text(entry, "rule", rule_name(writer, pair.first));
        add_location(writer, entry, "location", pair.second);
        add_count(entry, "count", pair.count);
    }
}

static void add_input_sizes(struct writer *writer, cJSON *array, const struct ir_shader *shader)
{
    struct pairs pairs = {0};
    for (ir_ref at = 1; at < shader->count; at++) {
        struct ir_location place = writer->locations->list.items[shader->insts[at].location];
        if (ir_op_is_counted(shader->insts[at].op))
            *APPEND(writer->arena, pairs.list) = (uint64_t)place.file << 32 | place.line;
    }
    uint32_t at = 0;
    for (struct pair_count pair; (pair = next_pair(&pairs, &at)).count;) {
        cJSON *entry = add_object(array);
        add_count(entry, "file", pair.first);
        add_count(entry, "line", pair.second);
        add_count(entry, "count", pair.count);
    }
}

static void add_stage(struct writer *writer, cJSON *object, const struct ir_shader *shader)
{
    add_text(object, "stage", stage_name(shader->stage));
    add_rules(writer, object, shader->stage);
    add_input_sizes(writer, cJSON_AddArrayToObject(object, "input_ir"),
                    writer->explained->steps->input->shaders[shader->stage]);
    cJSON *opcodes = cJSON_AddObjectToObject(object, "opcodes");
    for (ir_ref at = 1; at < shader->count; at++) {
        if (ir_op_is_counted(shader->insts[at].op))
            count_name(opcodes, ir_ops[shader->insts[at].op].name);
    }
}

static void add_holders(struct writer *writer, cJSON *array, struct mir_holders holders)
{
    for (uint32_t at = 0; at < holders.list.count; at++) {
        const struct mir_holder *holder = &holders.list.items[at];
        cJSON *object = add_object(array);
        add_count(object, "registers", holder->registers);
        add_location(writer, object, "location", holder->location);
        add_text(object, "kind", holder->kind);
        add_text(object, "opcode", holder->opcode);
    }
}

static void add_peak(struct writer *writer, cJSON *parent, const struct mir_peak *peak)
{
    cJSON *object = cJSON_AddObjectToObject(parent, "peak");
    add_count(object, "registers", peak->registers);
    add_location(writer, object, "location", peak->location);
    add_holders(writer, cJSON_AddArrayToObject(object, "values"), peak->live);
}

static void add_reason(struct writer *writer, cJSON *object, const struct intel_width *width)
{
    add_text(object, "reason", width->reason);
    add_text(object, "text", width->text);
    if (width->demand) {
        uint32_t needed = width->demand->registers;
        add_count(object, "needed", needed);
        add_count(object, "budget", width->budget);
        add_count(object, "over", needed - MIN(needed, width->budget));
        add_peak(writer, object, width->demand);
    }
    if (width->cycle_limit) {
        add_count(object, "cycles", width->cycles);
        add_count(object, "cycle_limit", width->cycle_limit);
    }
}

static void add_back_end_steps(struct writer *writer, cJSON *array, const struct intel_step *step)
{
    if (!step)
        return;
    add_back_end_steps(writer, array, step->previous);
    cJSON *object = add_object(array);
    add_text(object, "pass", step->pass);
    add_hash(writer, object, "hash", step->hash);
    cJSON_AddBoolToObject(object, "changed", !step->previous || step->previous->hash != step->hash);
    add_count(object, "instructions", step->instructions);
    if (step->registers)
        add_count(object, "registers", step->registers);
}

static void add_costs(cJSON *object, const struct genc_line *costs)
{
    add_count(object, "instructions", costs->instructions);
    add_count(object, "cycles", costs->cycles);
    add_count(object, "weighted_cycles", costs->weighted_cycles);
    add_count(object, "registers", costs->registers);
    add_count(object, "spills", costs->spills);
    add_count(object, "fills", costs->fills);
    add_count(object, "sends", costs->sends);
}

static void add_lines(struct writer *writer, cJSON *array, const struct intel_width *width)
{
    struct genc_lines lines = genc_sum_lines(writer->arena, writer->locations, width);
    for (uint32_t at = 0; at < lines.list.count; at++) {
        cJSON *object = add_object(array);
        add_place(writer, object, lines.list.items[at].place);
        add_costs(object, &lines.list.items[at]);
    }
}

static void add_code(struct writer *writer, cJSON *array, const struct intel_width *width)
{
    for (uint32_t at = 0; at < width->code.count; at++) {
        const struct intel_instruction *inst = &width->code.items[at];
        char text[GEN_TEXT_SIZE];
        gen_format(text, &inst->native);
        cJSON *object = add_object(array);
        add_text(object, "text", text);
        add_text(object, "opcode", gen_opcodes[inst->native.op].mnemonic);
        add_location(writer, object, "location", inst->location);
        add_count(object, "cycles", inst->charge.cycles);
        add_count(object, "registers", inst->registers);
        add_text(object, "unit", unit_names[gen_timing(width->binary->device, &inst->native).unit]);
        if (!inst->charge.wait)
            continue;
        add_count(object, "wait", inst->charge.wait);
        add_count(object, "waits_for", inst->charge.cause);
        add_text(object, "wait_kind", wait_names[inst->charge.waits_for]);
    }
}

static void add_longest_waits(struct writer *writer, cJSON *array, const struct intel_width *width)
{
    struct pairs waits = {0};
    for (uint32_t at = 0; at < width->code.count; at++) {
        uint32_t wait = width->code.items[at].charge.wait;
        if (wait)
            *APPEND(writer->arena, waits.list) = (uint64_t)(UINT32_MAX - wait) << 32 | at;
    }
    for (uint32_t done = 0; done < MIN(waits.list.count, LONGEST_WAITS);) {
        uint32_t at = next_pair(&waits, &done).second;
        const struct gen_charge *charge = &width->code.items[at].charge;
        cJSON *object = add_object(array);
        add_count(object, "at", at);
        add_count(object, "for", charge->cause);
        add_text(object, "kind", wait_names[charge->waits_for]);
        add_count(object, "cycles", charge->wait);
    }
}

static void add_units(cJSON *object, const uint32_t loads[GEN_UNIT_COUNT])
{
    cJSON *units = cJSON_AddObjectToObject(object, "units");
    unsigned busiest = GEN_UNIT_FPU;
    for (unsigned unit = GEN_UNIT_FPU; unit < GEN_UNIT_COUNT; unit++) {
        if (loads[unit])
            add_count(units, unit_names[unit], loads[unit]);
        busiest = loads[unit] > loads[busiest] ? unit : busiest;
    }
    add_text(object, "busiest_unit", unit_names[busiest]);
}

static void add_shader(struct writer *writer, cJSON *object, const struct intel_width *width)
{
    const struct gen_binary *binary = width->binary;
    struct gen_counts counts = binary->counts;
    add_hash(writer, object, "code_hash", XXH3_64bits(binary->code, binary->size));
    add_costs(object, &(struct genc_line){.instructions = counts.instructions,
                                          .cycles = counts.cycles,
                                          .weighted_cycles = counts.weighted_cycles,
                                          .registers = counts.registers,
                                          .spills = counts.spills,
                                          .fills = counts.fills,
                                          .sends = counts.sends});
    add_count(object, "budget", width->budget);
    add_lines(writer, cJSON_AddArrayToObject(object, "lines"), width);
    add_code(writer, cJSON_AddArrayToObject(object, "code"), width);
    add_units(object, width->statistics.loads);
    add_longest_waits(writer, cJSON_AddArrayToObject(object, "waits"), width);
    add_peak(writer, object, &width->peak);
    if (!width->reason)
        return;
    cJSON *spill = cJSON_AddObjectToObject(object, "spill");
    add_reason(writer, spill, width);
    add_holders(writer, cJSON_AddArrayToObject(spill, "spilled"), width->spilled);
}

static void add_widths(struct writer *writer)
{
    const struct intel_explanation *back_end = writer->explained->back_end;
    cJSON *shaders = cJSON_AddArrayToObject(writer->root, "shaders");
    cJSON *missing = cJSON_AddArrayToObject(writer->root, "missing");
    for (uint32_t at = 0; at < back_end->widths.count; at++) {
        const struct intel_width *width = &back_end->widths.items[at];
        cJSON *object = add_object(width->binary ? shaders : missing);
        add_text(object, "stage", stage_name(width->stage));
        add_count(object, "width", width->width);
        (width->binary ? add_shader : add_reason)(writer, object, width);
        if (width->last_step)
            add_back_end_steps(writer, cJSON_AddArrayToObject(object, "steps"), width->last_step);
    }
}

/* The list grows meanwhile, by the callers of those on it. */
static void add_sources(struct writer *writer)
{
    cJSON *locations = cJSON_AddArrayToObject(writer->root, "locations");
    for (uint32_t at = 0; at < writer->mentioned.count; at++) {
        struct ir_location location = writer->locations->list.items[writer->mentioned.items[at]];
        cJSON *object = add_object(locations);
        add_place(writer, object, location);
        add_text(object, "variable", location.variable);
        if (location.caller)
            add_location(writer, object, "caller", location.caller);
    }
    cJSON *files = cJSON_AddArrayToObject(writer->root, "files");
    for (uint32_t at = 0; at < writer->locations->files.count; at++) {
        const struct ir_source_file *file = &writer->locations->files.items[at];
        cJSON *object = add_object(files);
        add_text(object, "path", file->path);
        add_text(object, "text", file->text);
        add_text(object, "stage", file->module_stage);
    }
}

static void write_all(void *argument)
{
    struct writer *writer = argument;
    const struct ir_program *program = writer->explained->program;
    writer->numbers = NEW_ARRAY(writer->arena, uint32_t, writer->locations->list.count);
    *APPEND(writer->arena, writer->mentioned) = IR_DRIVER_LOCATION;
    add_text(writer->root, "program", writer->locations->files.items[0].path);
    add_optimiser_steps(writer, cJSON_AddArrayToObject(writer->root, "steps"));
    cJSON *stages = cJSON_AddArrayToObject(writer->root, "stages");
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (program->shaders[stage])
            add_stage(writer, add_object(stages), program->shaders[stage]);
    }
    add_widths(writer);
    add_sources(writer);
}

void genc_print_explanation(struct arena *arena, FILE *file, const struct genc_explained *explained)
{
    struct writer writer = {arena, explained, explained->program->locations,
                            .root = cJSON_CreateObject()};
    const char *refusal = arena_attempt(arena, write_all, &writer);
    char *text = refusal ? NULL : cJSON_PrintUnformatted(writer.root);
    cJSON_Delete(writer.root);
    if (!text)
        refuse(arena, "%s", refusal ?: "there is not enough memory for the explanation");
    fprintf(file, "%s\n", text);
    cJSON_free(text);
}
