/* Prints IR. Constants, undefs and components stand where they are used and have no lines of their
 * own, so a shader has as many instruction lines as its `ir` measure says. */
#include "ir/evaluate.h"
#include "ir/form.h"
#include "ir/text.h"

#include <math.h>
#include <stdlib.h>

struct printer {
    FILE *file;
    const struct ir_shader *shader;
    uint32_t *numbers; /* NULL if a value is called by its place. */
};

static void format_float(char *text, float value)
{
    int digits = 1;
    do
        snprintf(text, IR_CONSTANT_TEXT_SIZE, "%.*g", digits, value);
    while (strtof(text, NULL) != value && ++digits <= 9);
    if (value == truncf(value) && fabsf(value) < 1e10f)
        snprintf(text, IR_CONSTANT_TEXT_SIZE, "%.1f", value);
}

char *ir_format_constant(char text[IR_CONSTANT_TEXT_SIZE], uint32_t bits, enum ir_type type)
{
    float value = ir_as_float(bits);
    bool small = bits + 0x10000 <= 0x20000;
    if (type == IR_ANY)
        type = small ? IR_INT : fabsf(value) > 1e-10f && fabsf(value) < 1e10f ? IR_FLOAT : IR_UINT;
    if (type == IR_FLOAT && !isnan(value))
        format_float(text, value);
    else if (type == IR_BOOL && (bits == 0 || bits == IR_TRUE))
        snprintf(text, IR_CONSTANT_TEXT_SIZE, "%s", bits ? "true" : "false");
    else if ((type == IR_INT && small) || bits <= 4096)
        snprintf(text, IR_CONSTANT_TEXT_SIZE, "%d", (int32_t)bits);
    else
        snprintf(text, IR_CONSTANT_TEXT_SIZE, "0x%x", bits);
    return text;
}

static void print_constant(FILE *file, uint32_t bits, enum ir_type type)
{
    char text[IR_CONSTANT_TEXT_SIZE];
    fputs(ir_format_constant(text, bits, type), file);
}

static void print_word(FILE *file, const char *const *words, uint32_t value)
{
    if (ir_word(words, value))
        fputs(ir_word(words, value), file);
    else
        fprintf(file, "%u", value);
}

static bool stands_inline(const struct ir_shader *shader, ir_ref at)
{
    if (at >= shader->count)
        return false;
    const struct ir_inst *inst = &shader->insts[at];
    if (inst->op != IR_COMPONENT)
        return inst->op == IR_CONST || inst->op == IR_UNDEF;
    return inst->src[0] < at && inst->index < MIN(shader->insts[inst->src[0]].width, 4);
}

static uint32_t number_of(const struct printer *printer, ir_ref value)
{
    return printer->numbers && value < printer->shader->count ? printer->numbers[value] : value;
}

static void print_source(const struct printer *printer, ir_ref value, enum ir_type type)
{
    if (!stands_inline(printer->shader, value)) {
        fprintf(printer->file, "%%%u", number_of(printer, value));
        return;
    }
    const struct ir_inst *inst = &printer->shader->insts[value];
    if (inst->op == IR_CONST)
        print_constant(printer->file, inst->index, type);
    else if (inst->op == IR_UNDEF)
        fputs("undef", printer->file);
    else
        fprintf(printer->file, "%%%u.%c", number_of(printer, inst->src[0]), "xyzw"[inst->index]);
}

static void print_immediate(FILE *file, const struct ir_operand *operand, uint32_t value)
{
    switch (operand->kind) {
    case IR_OPERAND_SIGNED: fprintf(file, "%d", (int32_t)value); break;
    case IR_OPERAND_LOCATION: fprintf(file, "%u.%c", value / 4, "xyzw"[value % 4]); break;
    case IR_OPERAND_WORD: print_word(file, operand->words, value); break;
    default: fprintf(file, "%u", value);
    }
}

/* Lines first, in their order, with components after their vector; then undefs and constants. */
static uint64_t rank(const struct printer *printer, ir_ref value)
{
    if (!stands_inline(printer->shader, value))
        return 4 * (uint64_t)number_of(printer, value);
    const struct ir_inst *inst = &printer->shader->insts[value];
    if (inst->op == IR_COMPONENT)
        return 4 * (uint64_t)number_of(printer, inst->src[0]) + inst->index;
    return ((uint64_t)(inst->op == IR_CONST ? 2 : 1) << 40) + inst->index;
}

static void print_operands(const struct printer *printer, struct ir_inst inst)
{
    const struct ir_shader *shader = printer->shader;
    if (printer->numbers && ir_op_is(inst.op, IR_COMMUTATIVE) &&
        rank(printer, inst.src[0]) > rank(printer, inst.src[1])) {
        ir_ref first = inst.src[1];
        inst.src[1] = inst.src[0];
        inst.src[0] = first;
    }
    const char *separator = " ";
    bool skipped = false;
    struct ir_operand operand;
    for (unsigned which = 0; ir_operand_of(inst.op, which, &operand); which++) {
        bool is_source = operand.kind == IR_OPERAND_SOURCE;
        uint32_t value =
            is_source ? ir_source(shader, &inst, operand.place) : ir_get_immediate(&inst, &operand);
        if (operand.optional && value == operand.fallback) {
            skipped = true;
            continue;
        }
        fputs(separator, printer->file);
        if (skipped || operand.labelled)
            fprintf(printer->file, "%s=", operand.label);
        if (is_source)
            print_source(printer, value, operand.type);
        else
            print_immediate(printer->file, &operand, value);
        separator = ", ";
        skipped = false;
    }
}

static void print_inst(const struct printer *printer, ir_ref at)
{
    struct ir_inst inst = printer->shader->insts[at];
    if (inst.op >= IR_OP_COUNT) {
        fprintf(printer->file, "opcode_%u", inst.op);
        return;
    }
    if (inst.count > IR_INLINE_SOURCES &&
        (uint64_t)inst.src[0] + inst.count > printer->shader->lists.count)
        inst.count = 0;
    if (ir_ops[inst.op].result != IR_VOID)
        fprintf(printer->file, "%%%u = ", number_of(printer, at));
    fputs(ir_ops[inst.op].name, printer->file);
    if (inst.width)
        fprintf(printer->file, ".%u", inst.width);
    if (inst.flags & IR_EXACT)
        fputs(" exact", printer->file);
    if (inst.flags & IR_VOLATILE)
        fputs(" volatile", printer->file);
    print_operands(printer, inst);
}

char *ir_format_inst(struct arena *arena, const struct ir_shader *shader, ir_ref at)
{
    enum { ROOM = 64 + 32 * IR_MAX_SOURCES };
    char text[ROOM] = "";
    FILE *file = fmemopen(text, ROOM - 1, "w");
    if (!file)
        refuse(arena, "out of memory");
    print_inst(&(struct printer){file, shader, NULL}, at);
    fclose(file);
    return arena_string(arena, text, strlen(text));
}

static bool is_floating(const struct ir_inst *inst)
{
    return inst->op < IR_OP_COUNT && ir_op_is(inst->op, IR_FLOATING);
}

static int compare_lines(const void *left, const void *right, void *insts)
{
    ir_ref first = *(const ir_ref *)left, second = *(const ir_ref *)right;
    const struct ir_inst *a = (struct ir_inst *)insts + first,
                         *b = (struct ir_inst *)insts + second;
    if (is_floating(a) != is_floating(b))
        return is_floating(a) ? -1 : 1;
    if (is_floating(a) && a->op != b->op)
        return a->op - b->op;
    if (is_floating(a) && a->index != b->index)
        return a->index < b->index ? -1 : 1;
    if (is_floating(a) && a->detail != b->detail)
        return a->detail < b->detail ? -1 : 1;
    return (first > second) - (first < second);
}

static void print_variables(FILE *file, const struct ir_shader *shader)
{
    for (uint32_t at = 0; at < shader->variables.count; at++) {
        const struct ir_variable *variable = &shader->variables.items[at];
        fprintf(file, "variable %u", at);
        for (uint32_t member = 0; member < variable->member_count; member++)
            fprintf(file, "%s%u", member ? ", " : " lengths=", variable->lengths[member]);
        fputc('\n', file);
    }
}

void ir_print_shader(FILE *file, const struct ir_shader *shader, unsigned options)
{
    struct arena arena;
    arena_create(&arena, 2 * sizeof(ir_ref) * shader->count + 4096);
    struct printer printer = {file, shader, NULL};
    ir_ref *lines = NEW_UNSET(&arena, ir_ref, shader->count);
    uint32_t count = 0;
    for (ir_ref at = 1; at < shader->count; at++) {
        unsigned op = shader->insts[at].op;
        if (op != IR_NOP && !(op == IR_END && at + 1 == shader->count) &&
            !stands_inline(shader, at))
            lines[count++] = at;
    }
    if (options & IR_PRINT_RENUMBERED) {
        qsort_r(lines, count, sizeof *lines, compare_lines, shader->insts);
        printer.numbers = NEW_ARRAY(&arena, uint32_t, shader->count);
        for (uint32_t line = 0, values = 0; line < count; line++) {
            unsigned op = shader->insts[lines[line]].op;
            if (op < IR_OP_COUNT && ir_ops[op].result != IR_VOID)
                printer.numbers[lines[line]] = ++values;
        }
    }
    fprintf(file, "shader %s\n", stage_name(shader->stage));
    print_variables(file, shader);
    int depth = 0;
    for (uint32_t line = 0; line < count; line++) {
        unsigned op = shader->insts[lines[line]].op;
        depth -= depth && (op == IR_ELSE || op == IR_END_IF || op == IR_END_LOOP);
        fprintf(file, "%*s", 4 * MIN(depth, 32), "");
        print_inst(&printer, lines[line]);
        fputc('\n', file);
        depth += op == IR_IF || op == IR_ELSE || op == IR_LOOP;
    }
    arena_destroy(&arena);
}

static bool is_stated(const void *record, const struct ir_field *field)
{
    return ir_get_field(record, field) != (field->kind == IR_FIELD_NUMBER ? field->value : 0);
}

static bool any_stated(const void *record, const struct ir_field *fields)
{
    while (fields->label && !is_stated(record, fields))
        fields++;
    return fields->label;
}

static void print_fields(FILE *file, const void *record, const struct ir_field *fields)
{
    for (const struct ir_field *field = fields; field->label; field++) {
        if (!is_stated(record, field))
            continue;
        fprintf(file, " %s", field->label);
        if (field->kind == IR_FIELD_NUMBER) {
            fprintf(file, "=%u", ir_get_field(record, field));
        } else if (field->kind == IR_FIELD_WORD) {
            fputc('=', file);
            print_word(file, field->words, ir_get_field(record, field));
        }
    }
}

static void print_name(FILE *file, const char *name)
{
    if (!name || !*name)
        return;
    fputs(" \"", file);
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        fprintf(file, *at < ' ' || *at == '"' || *at == '\\' || *at == 127 ? "\\%02x" : "%c", *at);
    fputc('"', file);
}

static void print_resource(FILE *file, const struct ir_resource *resource, uint32_t number)
{
    bool implied = number == IR_DEFAULT_UNIFORMS && resource->kind == IR_RESOURCE_UNIFORMS &&
                   !(resource->name && *resource->name) && !resource->data &&
                   !any_stated(resource, ir_resource_fields);
    if (implied)
        return;
    fprintf(file, "resource %u ", number);
    print_word(file, ir_resource_words, resource->kind);
    print_name(file, resource->name);
    print_fields(file, resource, ir_resource_fields);
    if (resource->data)
        fputs(" data=", file);
    for (uint32_t word = 0; resource->data && word < resource->size / 4; word++) {
        fputs(word ? ", " : "", file);
        print_constant(file, resource->data[word], IR_ANY);
    }
    fputc('\n', file);
}

void ir_print_program(FILE *file, const struct ir_program *program, unsigned options)
{
    if (any_stated(program, ir_program_fields)) {
        fputs("program", file);
        print_fields(file, program, ir_program_fields);
        fputc('\n', file);
    }
    for (uint32_t at = 0; at < program->resources.count; at++)
        print_resource(file, &program->resources.items[at], at);
    for (uint32_t at = 0; at < program->symbols.count; at++) {
        const struct ir_symbol *symbol = &program->symbols.items[at];
        fputs("symbol ", file);
        print_word(file, ir_symbol_words, symbol->kind);
        print_name(file, symbol->name);
        print_fields(file, symbol, ir_symbol_fields);
        fputc('\n', file);
    }
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
        if (program->shaders[stage])
            ir_print_shader(file, program->shaders[stage], options);
    }
}
