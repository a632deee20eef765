/* Prints IR. Constants, undefs and components stand where they are used and have no lines of their
 * own, so a shader has as many instruction lines as its `ir` measure says.
 *
 * A run stores the text of every shader, so instructions are put together without printf. Each
 * `put_` function writes at `to` and returns the end of what it wrote. */
#include "ir/evaluate.h"
#include "ir/form.h"
#include "ir/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { DEEPEST_INDENT = 32, LINE_ROOM = 512 + (IR_CONSTANT_TEXT_SIZE + 2) * IR_MAX_SOURCES };

struct printer {
    const struct ir_shader *shader;
    uint32_t *numbers; /* NULL if a value is called by its place. */
};

static inline char *put_text(char *to, const char *text)
{
    while (*text)
        *to++ = *text++;
    return to;
}

static inline char *put_digits(char *to, uint64_t number, unsigned base, unsigned least)
{
    unsigned count = 1;
    for (uint64_t bound = base; bound <= number; bound *= base)
        count++;
    count = MAX(count, least);
    for (unsigned at = count; at--; number /= base)
        to[at] = "0123456789abcdef"[number % base];
    return to + count;
}

static char *put_number(char *to, uint32_t number)
{
    return put_digits(to, number, 10, 1);
}

static char *put_signed(char *to, uint32_t bits)
{
    return bits & IR_SIGN_BIT ? put_number(put_text(to, "-"), -bits) : put_number(to, bits);
}

/* With the fewest digits that read back as the same float. */
static char *put_float(char *to, float value)
{
    if (signbit(value))
        *to++ = '-';
    value = fabsf(value);
    bool is_plain = value == 0 || (value >= 1e-4f && value < 1e10f);
    for (uint64_t places = 1, scale = 10; is_plain && places <= 12; places++, scale *= 10) {
        uint64_t scaled = (int64_t)rint((double)value * (double)scale);
        double back = (double)scaled / (double)scale;
        /* Both neighbours must agree, or rounding twice could differ from reading the digits. */
        if ((float)(back * (1 + 0x1p-50)) == value && (float)(back * (1 - 0x1p-50)) == value) {
            to = put_text(put_digits(to, scaled / scale, 10, 1), ".");
            return put_digits(to, scaled % scale, 10, places);
        }
    }
    for (int places = 0;; places++) {
        int length = snprintf(to, IR_CONSTANT_TEXT_SIZE - 1, "%.*e", places, value);
        if (strtof(to, NULL) == value || places == 8)
            return to + length;
    }
}

static char *put_constant(char *to, uint32_t bits, enum ir_type type)
{
    float value = ir_as_float(bits);
    bool small = bits + 0x10000 <= 0x20000;
    if (type == IR_ANY)
        type = small ? IR_INT : fabsf(value) > 1e-10f && fabsf(value) < 1e10f ? IR_FLOAT : IR_UINT;
    if (type == IR_FLOAT && !isnan(value))
        return put_float(to, value);
    if (type == IR_BOOL && (bits == 0 || bits == IR_TRUE))
        return put_text(to, bits ? "true" : "false");
    if ((type == IR_INT && small) || bits <= 4096)
        return put_signed(to, bits);
    return put_digits(put_text(to, "0x"), bits, 16, 1);
}

char *ir_format_constant(char text[IR_CONSTANT_TEXT_SIZE], uint32_t bits, enum ir_type type)
{
    *put_constant(text, bits, type) = '\0';
    return text;
}

static inline char *put_size(char *to, enum ir_bit_size size)
{
    return size == IR_32_BIT ? to
                             : put_number(put_text(to, ":"), ir_bits(size % IR_BIT_SIZE_COUNT));
}

/* A half or a double, with the fewest digits that read back as the same. */
static char *put_sized_float(char *to, enum ir_bit_size size, uint64_t bits)
{
    enum { ROOM = IR_CONSTANT_TEXT_SIZE - sizeof ".0:64" };
    double value = ir_float_value(size, bits);
    int length = 0;
    for (int digits = fabs(value) < 1e5 && value == trunc(value) ? 5 : 1; digits <= 17; digits++) {
        length = snprintf(to, ROOM, "%.*g", digits, value);
        if (ir_float_bits(size, strtod(to, NULL)) == bits)
            break;
    }
    return strpbrk(to, ".en") ? to + length : put_text(to + length, ".0");
}

static char *put_sized_constant(char *to, enum ir_bit_size size, uint64_t bits, enum ir_type type)
{
    if (size == IR_32_BIT || size >= IR_BIT_SIZE_COUNT)
        return put_constant(to, (uint32_t)bits, type);
    int64_t number = ir_sign_extend(size, bits);
    if (type == IR_FLOAT && size != IR_8_BIT && !isnan(ir_float_value(size, bits)))
        to = put_sized_float(to, size, bits);
    else if (type == IR_INT && number < 0 && number >= -0x10000)
        to = put_signed(to, (uint32_t)number);
    else if (bits <= 4096)
        to = put_number(to, (uint32_t)bits);
    else
        to += snprintf(to, sizeof "0x0123456789abcdef", "0x%" PRIx64, bits);
    return put_size(to, size);
}

char *ir_format_sized_constant(char text[IR_CONSTANT_TEXT_SIZE], enum ir_bit_size size,
                               uint64_t bits, enum ir_type type)
{
    *put_sized_constant(text, size, bits, type) = '\0';
    return text;
}

static inline bool stands_inline(const struct ir_shader *shader, ir_ref at)
{
    if (at >= shader->count)
        return false;
    const struct ir_inst *inst = &shader->insts[at];
    if (inst->op != IR_COMPONENT)
        return inst->op == IR_CONST || inst->op == IR_UNDEF;
    return inst->src[0] < at && inst->index < MIN(shader->insts[inst->src[0]].width, IR_MAX_WIDTH);
}

static inline uint32_t number_of(const struct printer *printer, ir_ref value)
{
    return printer->numbers && value < printer->shader->count ? printer->numbers[value] : value;
}

static inline char *put_component(char *to, unsigned which)
{
    *to++ = '.';
    *to++ = IR_COMPONENT_LETTERS[which];
    return to;
}

static inline char *put_name(char *to, const struct printer *printer, ir_ref value)
{
    *to++ = '%';
    return put_number(to, number_of(printer, value));
}

static inline char *put_source(char *to, const struct printer *printer, ir_ref value,
                               enum ir_type type)
{
    if (!stands_inline(printer->shader, value))
        return put_name(to, printer, value);
    const struct ir_inst *inst = &printer->shader->insts[value];
    if (inst->op == IR_COMPONENT)
        return put_component(put_name(to, printer, inst->src[0]), inst->index);
    return inst->op == IR_CONST ? put_sized_constant(to, inst->bit_size, ir_constant(inst), type)
                                : put_size(put_text(to, "undef"), inst->bit_size);
}

static char *put_immediate(char *to, const struct ir_operand *operand, uint32_t value)
{
    if (operand->kind == IR_OPERAND_SIGNED)
        return put_signed(to, value);
    if (operand->kind == IR_OPERAND_LOCATION)
        return put_component(put_number(to, value / 4), value % 4);
    const char *word = operand->words ? ir_word(operand->words, value) : NULL;
    return word ? put_text(to, word) : put_number(to, value);
}

/* Lines first, in their order, with components after their vector; then undefs and constants. */
static inline uint64_t rank(const struct printer *printer, ir_ref value)
{
    if (!stands_inline(printer->shader, value))
        return IR_MAX_WIDTH * (uint64_t)number_of(printer, value);
    const struct ir_inst *inst = &printer->shader->insts[value];
    if (inst->op == IR_COMPONENT)
        return IR_MAX_WIDTH * (uint64_t)number_of(printer, inst->src[0]) + inst->index;
    return ((uint64_t)(inst->op == IR_CONST ? 2 : 1) << 40) + inst->index;
}

static inline bool swaps_sources(const struct printer *printer, const struct ir_inst *inst)
{
    return printer->numbers && ir_op_is(inst->op, IR_COMMUTATIVE) &&
           rank(printer, inst->src[0]) > rank(printer, inst->src[1]);
}

static char *put_arithmetic(char *to, const struct printer *printer, const struct ir_inst *inst)
{
    bool swaps = swaps_sources(printer, inst);
    for (unsigned which = 0; which < ir_ops[inst->op].source_count; which++) {
        if (which)
            *to++ = ',';
        *to++ = ' ';
        to = put_source(to, printer, inst->src[which < 2 ? which ^ swaps : which],
                        ir_source_type(inst->op, which));
    }
    return to;
}

static char *put_operands(char *to, const struct printer *printer, struct ir_inst inst)
{
    const struct ir_shader *shader = printer->shader;
    if (inst.count > IR_INLINE_SOURCES && (uint64_t)inst.src[0] + inst.count > shader->lists.count)
        inst.count = 0;
    const char *separator = " ";
    bool skipped = false;
    struct ir_operand operand;
    for (unsigned which = 0; ir_operand_of(inst.op, which, &operand); which++) {
        if (inst.op == IR_PHI && which == inst.count)
            break;
        bool is_source = operand.kind == IR_OPERAND_SOURCE;
        uint32_t value =
            is_source ? ir_source(shader, &inst, operand.place) : ir_get_immediate(&inst, &operand);
        if (operand.optional && value == operand.fallback) {
            skipped = true;
            continue;
        }
        to = put_text(to, separator);
        if (skipped || operand.labelled)
            to = put_text(put_text(to, operand.label), "=");
        to = is_source ? put_source(to, printer, value, operand.type)
                       : put_immediate(to, &operand, value);
        separator = ", ";
        skipped = false;
    }
    return to;
}

static char *put_inst(char *to, const struct printer *printer, ir_ref at)
{
    const struct ir_inst *inst = &printer->shader->insts[at];
    if (inst->op >= IR_OP_COUNT)
        return put_number(put_text(to, "opcode_"), inst->op);
    if (ir_ops[inst->op].result != IR_VOID)
        to = put_text(put_name(to, printer, at), " = ");
    to = put_text(to, ir_ops[inst->op].name);
    if (inst->width)
        to = put_number(put_text(to, "."), inst->width);
    if (!ir_ops[inst->op].result_bits)
        to = put_size(to, inst->bit_size);
    if (inst->flags & IR_UNALIGNED)
        to = put_text(to, " unaligned");
    if (inst->flags & IR_EXACT)
        to = put_text(to, " exact");
    if (inst->flags & IR_VOLATILE)
        to = put_text(to, " volatile");
    if (inst->flags & IR_NON_UNIFORM)
        to = put_text(to, " non_uniform");
    return ir_op_is(inst->op, IR_ARITHMETIC) ? put_arithmetic(to, printer, inst)
                                             : put_operands(to, printer, *inst);
}

char *ir_format_inst(struct arena *arena, const struct ir_shader *shader, ir_ref at)
{
    char text[LINE_ROOM];
    return arena_string(arena, text, put_inst(text, &(struct printer){shader, NULL}, at) - text);
}

static inline bool is_floating(const struct ir_inst *inst)
{
    return inst->op < IR_OP_COUNT && ir_op_is(inst->op, IR_FLOATING);
}

static int compare_floating(const void *left, const void *right, void *argument)
{
    const struct ir_inst *insts = argument;
    const struct ir_inst *a = &insts[*(const ir_ref *)left], *b = &insts[*(const ir_ref *)right];
    if (a->op != b->op)
        return ir_ops[a->op].sort_key - ir_ops[b->op].sort_key;
    if (a->index != b->index)
        return a->index < b->index ? -1 : 1;
    if (a->detail != b->detail)
        return a->detail < b->detail ? -1 : 1;
    return (a > b) - (a < b);
}

/* Returns how many instructions have a line. */
static uint32_t order_lines(const struct printer *printer, ir_ref *lines)
{
    const struct ir_shader *shader = printer->shader;
    uint32_t count = 0;
    for (ir_ref at = 1; printer->numbers && at < shader->count; at++) {
        if (is_floating(&shader->insts[at]) && !stands_inline(shader, at))
            lines[count++] = at;
    }
    qsort_r(lines, count, sizeof *lines, compare_floating, shader->insts);
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (inst->op != IR_NOP && !(inst->op == IR_END && at + 1 == shader->count) &&
            !stands_inline(shader, at) && !(printer->numbers && is_floating(inst)))
            lines[count++] = at;
    }
    for (uint32_t line = 0, values = 0; printer->numbers && line < count; line++) {
        unsigned op = shader->insts[lines[line]].op;
        if (op < IR_OP_COUNT && ir_ops[op].result != IR_VOID)
            printer->numbers[lines[line]] = ++values;
    }
    return count;
}

uint32_t ir_list_lines(struct arena *arena, const struct ir_shader *shader, unsigned options,
                       struct ir_line **lines)
{
    ir_ref *order = NEW_ARRAY(arena, ir_ref, 2 * (size_t)shader->count);
    struct printer printer = {shader, options & IR_PRINT_RENUMBERED ? order + shader->count : NULL};
    uint32_t count = order_lines(&printer, order);
    *lines = NEW_UNSET(arena, struct ir_line, count);
    for (uint32_t line = 0; line < count; line++)
        (*lines)[line] =
            (struct ir_line){order[line], swaps_sources(&printer, &shader->insts[order[line]])};
    return count;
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
    ir_ref *lines = calloc(2 * (size_t)shader->count + 1, sizeof *lines);
    if (!lines)
        abort();
    struct printer printer = {shader, options & IR_PRINT_RENUMBERED ? lines + shader->count : NULL};
    uint32_t count = order_lines(&printer, lines), depth = 0;
    fprintf(file, "shader %s\n", stage_name(shader->stage));
    print_variables(file, shader);
    char text[2 * LINE_ROOM], *to = text;
    for (uint32_t line = 0; line < count; line++) {
        unsigned op = shader->insts[lines[line]].op;
        depth -= depth && (op == IR_ELSE || op == IR_END_IF || op == IR_END_LOOP);
        for (unsigned level = 0; level < MIN(depth, DEEPEST_INDENT); level++)
            to = put_text(to, "    ");
        to = put_text(put_inst(to, &printer, lines[line]), "\n");
        depth += op == IR_IF || op == IR_ELSE || op == IR_LOOP;
        if (to - text >= LINE_ROOM || line + 1 == count) {
            fwrite(text, 1, to - text, file);
            to = text;
        }
    }
    free(lines);
}

static void print_word(FILE *file, const char *const *words, uint32_t value)
{
    if (ir_word(words, value))
        fputs(ir_word(words, value), file);
    else
        fprintf(file, "%u", value);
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
        char text[IR_CONSTANT_TEXT_SIZE];
        fputs(ir_format_constant(text, resource->data[word], IR_ANY), file);
    }
    fputc('\n', file);
}

void ir_print_declarations(FILE *file, const struct ir_program *program)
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
}

void ir_print_program(FILE *file, const struct ir_program *program, unsigned options)
{
    ir_print_declarations(file, program);
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
        if (program->shaders[stage])
            ir_print_shader(file, program->shaders[stage], options);
    }
}
