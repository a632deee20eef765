/* Prints the machine IR. It leaves out only what the parser would assume, and what no later pass
 * reads. */
#include "intel/mir/syntax.h"

#include <math.h>
#include <stdarg.h>

const char *const mir_form_names[] = {"ssa", "coalesced", "allocated", "native"};
const char *const mir_area_names[] = {NULL, "fixed", "push", "input"};
const char *const mir_rounding_names[] = {NULL, "nearest", "zero"};
const char *const mir_role_names[] = {
    [MIR_ROLE_PLAIN] = "plain",
    [MIR_ROLE_READS_MEMORY] = "reads_memory",
    [MIR_ROLE_WRITES_MEMORY] = "writes_memory",
    [MIR_ROLE_BRANCH] = "branch",
    [MIR_ROLE_END] = "end",
};
const char *const mir_sfid_names[] = {
    [GEN_SFID_SAMPLER] = "sampler", [GEN_SFID_GATEWAY] = "gateway",
    [GEN_SFID_RENDER] = "render",   [GEN_SFID_URB] = "urb",
    [GEN_SFID_SPAWNER] = "spawner", [GEN_SFID_CONSTANT] = "constant",
    [GEN_SFID_DATA0] = "data0",     [GEN_SFID_INTERPOLATOR] = "interpolator",
    [GEN_SFID_DATA1] = "data1",
};

#define NAME(table, index) ((index) < ARRAY_LENGTH(table) && (table)[index] ? (table)[index] : "?")

struct printer {
    const struct mir_shader *machine;
    LIST(char) text;
    uint32_t *numbers;   /* By value; 0 if nothing names it. NULL if they are not worked out. */
    LIST(mir_ref) named; /* In the order of their numbers. */
};

__attribute__((format(printf, 2, 3))) static void add(struct printer *printer, const char *format,
                                                      ...)
{
    char piece[GEN_TEXT_SIZE + 8];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(piece, sizeof piece, format, arguments);
    va_end(arguments);
    for (const char *letter = piece; *letter; letter++)
        *APPEND(printer->machine->arena, printer->text) = *letter;
}

static char *finish(struct printer *printer)
{
    *APPEND(printer->machine->arena, printer->text) = '\0';
    return printer->text.items;
}

#define ADD_FLAG(word, field) \
    if (subject->field)       \
        add(printer, " %s", word);
#define ADD_NUMBER(word, field, least, greatest) \
    if (subject->field)                          \
        add(printer, " %s=%d", word, (int)subject->field);

static void add_value(struct printer *printer, mir_ref value)
{
    const struct mir_shader *machine = printer->machine;
    add(printer, "%%%u", printer->numbers ? printer->numbers[value] : value);
    if (machine->form == MIR_ALLOCATED && value < machine->values.count &&
        machine->registers[value] != MIR_NO_REGISTER)
        add(printer, "@r%u", machine->registers[value]);
}

static void add_immediate(struct printer *printer, struct gen_operand operand)
{
    uint32_t bits = operand.immediate;
    float number;
    memcpy(&number, &bits, sizeof number);
    if (bits == gen_immediate(bits & 0xffff, operand.type).immediate)
        bits &= 0xffff;
    if (operand.type == GEN_F && isfinite(number))
        add(printer, "%.9g", number);
    else if (operand.type == GEN_D)
        add(printer, "%d", (int32_t)bits);
    else
        add(printer, bits < 256 ? "%u" : "0x%x", bits);
}

static void add_register(struct printer *printer, struct gen_operand operand, mir_ref value)
{
    unsigned bytes = operand.offset;
    if (value) {
        add_value(printer, value);
        bytes += operand.number * GEN_REGISTER_SIZE;
    } else if (operand.indirect) {
        add(printer, "r");
    } else if (operand.file == GEN_GRF) {
        add(printer, "r%u", operand.number);
    } else {
        add(printer, "%s", NAME(gen_architecture_names, operand.number / 16u));
        if (operand.number)
            add(printer, "%u", operand.number % 16u);
    }
    if (operand.indirect)
        add(printer, "[a0.%u%+d]", operand.address_word, operand.displacement);
    else if (bytes)
        add(printer, "+%u", bytes);
}

static bool has_region(struct gen_operand operand, unsigned vertical, unsigned width,
                       unsigned horizontal)
{
    return operand.vertical == vertical && operand.width == width &&
           operand.horizontal == horizontal;
}

static bool is_absent(struct gen_operand operand)
{
    return operand.file == GEN_ARF && !operand.type && !operand.negate && !operand.absolute &&
           !operand.number && !operand.offset && !operand.immediate;
}

static void add_operand(struct printer *printer, struct gen_operand operand, mir_ref value)
{
    add(printer, " ");
    if (is_absent(operand)) {
        if (value)
            add_value(printer, value);
        else
            add(printer, "_");
        return;
    }
    if (operand.file == GEN_IMMEDIATE) {
        if (value) {
            add(printer, "&");
            add_value(printer, value);
            add(printer, "+");
        }
        add_immediate(printer, operand);
    } else {
        add(printer, "%s%s", operand.negate ? "-" : "", operand.absolute ? "(abs)" : "");
        add_register(printer, operand, value);
        if (has_region(operand, 0, 1, 0))
            add(printer, "<0>");
        else if (!has_region(operand, 8, 8, 1))
            add(printer, "<%u;%u,%u>", operand.vertical, operand.width, operand.horizontal);
        for (unsigned at = 0; at < 4 && operand.swizzle != GEN_XYZW; at++)
            add(printer, "%s%c", at ? "" : ".", "xyzw"[operand.swizzle >> 2 * at & 3]);
    }
    add(printer, ":%s", NAME(gen_type_names, operand.type));
}

static void add_operation(struct printer *printer, const struct mir_inst *inst)
{
    const struct gen_inst *native = &inst->native;
    if (native->predicate)
        add(printer, "(%sf%u.%u%s) ", native->invert_predicate ? "~" : "", native->flag / 2u,
            native->flag % 2u, NAME(gen_predicate_names, native->predicate));
    const char *mnemonic = native->op < GEN_OPCODE_COUNT ? gen_opcodes[native->op].mnemonic : NULL;
    add(printer, "%s", inst->role == MIR_ROLE_LOOP ? "loop" : mnemonic ? mnemonic : "?");
    if (native->op == GEN_MATH)
        add(printer, ".%s", NAME(gen_math_names, native->math));
    if (native->saturate)
        add(printer, ".sat");
    if (native->condition)
        add(printer, ".%s", NAME(gen_condition_names, native->condition));
    if (gen_writes_flag(native) || (native->flag && !native->predicate))
        add(printer, ".f%u.%u", native->flag / 2u, native->flag % 2u);
    add(printer, " (%u", native->size);
    if (native->channel_offset)
        add(printer, "|M%u", native->channel_offset);
    add(printer, ")");

    unsigned sources = ARRAY_LENGTH(native->src);
    while (sources && is_absent(native->src[sources - 1]) && !inst->src[sources - 1])
        sources--;
    if (sources || inst->dst || !is_absent(native->dst))
        add_operand(printer, native->dst, inst->dst);
    for (unsigned which = 0; which < sources; which++)
        add_operand(printer, native->src[which], inst->src[which]);
}

static void add_native_fields(struct printer *printer, const struct gen_inst *subject, uint32_t at)
{
    if (gen_is_send(subject)) {
        uint32_t descriptor = subject->descriptor;
        add(printer, " sfid=%s mlen=%u", NAME(mir_sfid_names, subject->sfid),
            gen_message_length(descriptor));
        if (subject->second_length)
            add(printer, " ex_mlen=%u", subject->second_length);
        if (gen_response_length(descriptor))
            add(printer, " rlen=%u", gen_response_length(descriptor));
        add(printer, " desc=0x%x", descriptor & ~mir_length_bits(descriptor));
        if (subject->extended_descriptor)
            add(printer, " ex_desc=0x%x", subject->extended_descriptor);
    } else if (gen_is_branch(subject) && printer->machine->form == MIR_NATIVE) {
        add(printer, " jip=%+d", (int32_t)(subject->jip - at));
        if (gen_opcodes[subject->op].traits & GEN_HAS_UIP)
            add(printer, " uip=%+d", (int32_t)(subject->uip - at));
    } else if (subject->immediate_high) {
        add(printer, " high=0x%x", subject->immediate_high);
    }
    MIR_NATIVE_FLAGS(ADD_FLAG)
    MIR_NATIVE_NUMBERS(ADD_NUMBER)
}

static bool same_values(struct mir_span a, struct mir_span b)
{
    for (uint32_t in_a = 0, in_b = 0;; in_a++, in_b++) {
        while (in_a < a.count && !a.items[in_a])
            in_a++;
        while (in_b < b.count && !b.items[in_b])
            in_b++;
        if (in_a == a.count || in_b == b.count)
            return in_a == a.count && in_b == b.count;
        if (a.items[in_a] != b.items[in_b])
            return false;
    }
}

static void add_list(struct printer *printer, const char *word, struct mir_span list,
                     struct mir_span operands)
{
    if (same_values(list, operands))
        return;
    add(printer, " %s=", word);
    const char *separator = "";
    MIR_EACH_VALUE(value, list) {
        add(printer, "%s", separator);
        add_value(printer, *value);
        separator = ",";
    }
}

static void add_inst(struct printer *printer, uint32_t at)
{
    const struct mir_shader *machine = printer->machine;
    bool is_native = machine->form == MIR_NATIVE;
    struct mir_inst inst = is_native ? (struct mir_inst){.native = machine->native.insts[at]}
                                     : machine->insts.items[at];
    add_operation(printer, &inst);
    add_native_fields(printer, &inst.native, at);
    if (is_native && machine->fills_payload[at])
        add(printer, " fills_payload");
    if (!is_native && inst.role != MIR_ROLE_LOOP && inst.role != mir_usual_role(&inst.native))
        add(printer, " role=%s", NAME(mir_role_names, inst.role));
    if (inst.rounding)
        add(printer, " round=%s", NAME(mir_rounding_names, inst.rounding));
    if (inst.src[MIR_PARTIAL])
        add(printer, " partial");
    if (inst.copy_of && inst.copy_of == inst.src[0]) {
        add(printer, " copy");
    } else if (inst.copy_of) {
        add(printer, " copy_of=");
        add_value(printer, inst.copy_of);
    }
    add_list(printer, "defs", mir_defs(machine, &inst), (struct mir_span){&inst.dst, 1});
    add_list(printer, "uses", mir_uses(machine, &inst),
             (struct mir_span){inst.src, ARRAY_LENGTH(inst.src)});
    if (gen_is_send(&inst.native)) {
        char message[GEN_TEXT_SIZE];
        gen_format_message(message, &inst.native);
        add(printer, "  # %s", message);
    }
}

static void name_value(struct printer *printer, mir_ref value)
{
    for (; value && !printer->numbers[value]; value = printer->machine->values.items[value].phi) {
        *APPEND(printer->machine->arena, printer->named) = value;
        printer->numbers[value] = printer->named.count;
    }
}

/* Finds the values that the text names, which are the only ones that it declares. */
static void number_values(struct printer *printer, bool renumbered)
{
    const struct mir_shader *machine = printer->machine;
    printer->numbers = NEW_ARRAY(machine->arena, uint32_t, machine->values.count);
    for (uint32_t at = 1; at < machine->insts.count; at++) {
        const struct mir_inst *inst = &machine->insts.items[at];
        name_value(printer, inst->dst);
        for (unsigned which = 0; which < ARRAY_LENGTH(inst->src); which++)
            name_value(printer, inst->src[which]);
        name_value(printer, inst->copy_of);
        MIR_EACH_VALUE(def, mir_defs(machine, inst))
            name_value(printer, *def);
        MIR_EACH_VALUE(use, mir_uses(machine, inst))
            name_value(printer, *use);
    }
    for (uint32_t number = 1; number < machine->groups.count; number++) {
        const struct mir_group *group = &machine->groups.items[number];
        for (unsigned slot = 0; slot < group->count; slot++)
            name_value(printer, group->members[slot]);
    }
    for (mir_ref value = 1, count = 0; !renumbered && value < machine->values.count; value++) {
        if (printer->numbers[value])
            printer->named.items[count++] = printer->numbers[value] = value;
    }
}

static bool are_alike(const struct mir_value *a, const struct mir_value *b)
{
#define X(word, field) a->field == b->field &&
    return MIR_VALUE_FLAGS(X) a->size == b->size && a->per_channel == b->per_channel &&
           a->phi == b->phi;
#undef X
}

/* Neighbours that are alike share a line. */
static void add_values(struct printer *printer)
{
    enum { MOST_ON_A_LINE = 8 };
    const struct mir_value *values = printer->machine->values.items;
    const struct mir_value usual = mir_usual_value(printer->machine);
    const mir_ref *named = printer->named.items;
    for (uint32_t first = 0, end = 0; first < printer->named.count; first = end) {
        const struct mir_value *subject = &values[named[first]];
        while (end < MIN(printer->named.count, first + MOST_ON_A_LINE) &&
               are_alike(subject, &values[named[end]]))
            end++;
        if (are_alike(subject, &usual))
            continue;
        add(printer, "value");
        for (uint32_t at = first; at < end; at++)
            add(printer, " %%%u", printer->numbers[named[at]]);
        if (subject->size != usual.size)
            add(printer, " size=%u", subject->size);
        if (!subject->per_channel)
            add(printer, " raw");
        MIR_VALUE_FLAGS(ADD_FLAG)
        if (subject->phi)
            add(printer, " phi=%%%u", printer->numbers[subject->phi]);
        add(printer, "\n");
    }
}

static void add_group(struct printer *printer, const struct mir_group *subject)
{
    add(printer, "group");
    for (unsigned slot = 0; slot < subject->count; slot++) {
        add(printer, " ");
        add_value(printer, subject->members[slot]);
    }
    if (subject->area)
        add(printer, " %s=%u", NAME(mir_area_names, subject->area), subject->first);
    MIR_GROUP_FLAGS(ADD_FLAG)
    add(printer, "\n");
}

uint32_t mir_count_loops(const struct mir_shader *machine)
{
    uint32_t count = 0;
    if (machine->form == MIR_NATIVE) {
        for (uint32_t at = 0; at < machine->native.count; at++)
            count += machine->native.insts[at].op == GEN_WHILE;
    } else {
        for (uint32_t at = 1; at < machine->insts.count; at++)
            count += machine->insts.items[at].native.op == GEN_WHILE;
    }
    return count;
}

static void add_heading(struct printer *printer)
{
    const struct mir_shader *subject = printer->machine;
    add(printer, "machine %s SIMD%u %s", stage_name(subject->stage), subject->width,
        mir_form_names[subject->form]);
    if (subject->form != MIR_NATIVE) {
        MIR_SHADER_NUMBERS(ADD_NUMBER)
        MIR_SHADER_FLAGS(ADD_FLAG)
    }
    uint32_t loops = subject->trip_counts ? mir_count_loops(subject) : 0;
    for (uint32_t loop = 0; loop < loops; loop++)
        add(printer, "%s%u", loop ? "," : " trips=", subject->trip_counts[loop]);
    add(printer, "\n");
}

static void add_code(struct printer *printer)
{
    enum { MOST_INDENTS = 16 };
    const struct mir_shader *machine = printer->machine;
    bool is_native = machine->form == MIR_NATIVE;
    uint32_t count = is_native ? machine->native.count : machine->insts.count, depth = 0;
    for (uint32_t at = !is_native; at < count; at++) {
        unsigned op = is_native ? GEN_NOP : machine->insts.items[at].native.op;
        depth -= depth && (op == GEN_ELSE || op == GEN_ENDIF || op == GEN_WHILE);
        add(printer, "%*s", 4 * (int)MIN(depth, MOST_INDENTS), "");
        add_inst(printer, at);
        add(printer, "\n");
        depth += op == GEN_IF || op == GEN_ELSE ||
                 (!is_native && machine->insts.items[at].role == MIR_ROLE_LOOP);
    }
}

char *mir_print(const struct mir_shader *machine, unsigned options)
{
    size_t mark = machine->arena->used;
    struct printer printer = {.machine = machine};
    add_heading(&printer);
    if (machine->form != MIR_NATIVE) {
        number_values(&printer, options & MIR_PRINT_RENUMBERED);
        add_values(&printer);
        for (uint32_t number = 1; number < machine->groups.count; number++) {
            if (machine->groups.items[number].count)
                add_group(&printer, &machine->groups.items[number]);
        }
    }
    add_code(&printer);
    const char *text = finish(&printer);
    return arena_keep(machine->arena, mark, text, printer.text.count);
}

char *mir_format_inst(const struct mir_shader *machine, uint32_t at)
{
    struct printer printer = {.machine = machine};
    add_inst(&printer, at);
    return finish(&printer);
}
