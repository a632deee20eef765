/* Parses IR text, a line at a time. Names are resolved when their shader ends, so a loop's phi can
 * look ahead; whether a use may come before its definition is the validator's question. */
#include "ir/builder.h"
#include "ir/form.h"
#include "ir/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <xxhash.h>

/* A value's name, or the spelling of a constant's bits. */
struct name {
    const char *text;
    ir_ref value;
};

struct use {
    const char *name;
    int component; /* Or -1. */
    unsigned line;
    ir_ref user;
    uint8_t source;
};

struct parser {
    struct arena *arena;
    const char *file, *at;
    unsigned line;
    struct ir_program *program;
    struct ir_source_map *map;
    struct ir_shader *shader;
    LIST(struct ir_inst) insts;
    LIST(struct use) uses;
    struct name *names;
    uint32_t name_mask, name_count;
};

__attribute__((format(printf, 2, 3))) static _Noreturn void fail(const struct parser *parser,
                                                                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    refuse_at_line(parser->arena, parser->file, parser->line, format, arguments);
}

/* Commas count as spaces. */
static bool line_has_more(struct parser *parser)
{
    parser->at += strspn(parser->at, " \t\r,");
    if (*parser->at == '#')
        parser->at += strcspn(parser->at, "\n");
    return *parser->at && *parser->at != '\n';
}

static char *take_token(struct parser *parser, const char *wanted)
{
    size_t length = line_has_more(parser) ? strcspn(parser->at, " \t\r\n,=#") : 0;
    if (!length)
        fail(parser, "expected %s", wanted);
    parser->at += length;
    return arena_string(parser->arena, parser->at - length, length);
}

static bool take_equals(struct parser *parser)
{
    bool found = line_has_more(parser) && *parser->at == '=';
    parser->at += found;
    return found;
}

static bool read_integer(const char *text, uint32_t *value)
{
    const char *digits = text + (*text == '-');
    char *end;
    errno = 0;
    long long number = strtoll(text, &end, digits[0] == '0' && digits[1] == 'x' ? 16 : 10);
    *value = (uint32_t)number;
    return isdigit((unsigned char)*digits) && !*end && !errno && number >= INT32_MIN &&
           number <= UINT32_MAX;
}

static uint32_t to_number(const struct parser *parser, const char *text)
{
    uint32_t value;
    if (*text == '-' || !read_integer(text, &value))
        fail(parser, "`%s` is not a number from 0 to 4294967295", text);
    return value;
}

/* Hexadecimal always gives the bits; where a float is read, so is a decimal integer. */
static uint32_t to_constant(const struct parser *parser, const char *text, enum ir_type type)
{
    uint32_t bits;
    if (!strcmp(text, "true") || !strcmp(text, "false"))
        return *text == 't' ? IR_TRUE : 0;
    bool hexadecimal = strchr(text, 'x');
    if ((hexadecimal || type != IR_FLOAT) && read_integer(text, &bits))
        return bits;
    char *end;
    float value = strtof(text, &end);
    if (*end || hexadecimal)
        fail(parser, "`%s` is neither a value nor a constant", text);
    if ((isinf(value) && !strpbrk(text, "iI")) || (type != IR_FLOAT && !strpbrk(text, ".eEnN")))
        fail(parser, "`%s` does not fit in 32 bits", text);
    return ir_as_bits(value);
}

/* Cuts `:8`, `:16`, `:32` or `:64` off the text. */
static enum ir_bit_size cut_size(const struct parser *parser, char *text)
{
    char *colon = strchr(text, ':');
    if (!colon)
        return IR_32_BIT;
    *colon = '\0';
    uint32_t bits = 0;
    if (!read_integer(colon + 1, &bits) || ir_bits(ir_bit_size_with(bits)) != bits)
        fail(parser, "a bit size is 8, 16, 32 or 64, not `%s`", colon + 1);
    return ir_bit_size_with(bits);
}

static uint64_t to_sized_bits(const struct parser *parser, const char *text, enum ir_bit_size size,
                              enum ir_type type)
{
    bool is_negative = *text == '-', hexadecimal = strchr(text, 'x');
    char *end;
    if (!hexadecimal && (type == IR_FLOAT || strpbrk(text, ".eEnN"))) {
        uint64_t bits = ir_float_bits(size, strtod(text, &end));
        if (*end || end == text || size == IR_8_BIT)
            fail(parser, "`%s` is no constant of %u bits", text, ir_bits(size));
        if (isinf(ir_float_value(size, bits)) && !strpbrk(text, "iI"))
            fail(parser, "`%s` does not fit in %u bits", text, ir_bits(size));
        return bits;
    }
    errno = 0;
    uint64_t magnitude = strtoull(text + is_negative, &end, hexadecimal ? 16 : 10);
    if (*end || !isdigit((unsigned char)text[is_negative]))
        fail(parser, "`%s` is neither a value nor a constant", text);
    if (errno || magnitude > (is_negative ? ir_sign_bit(size) : ir_all_ones(size)))
        fail(parser, "`%s` does not fit in %u bits", text, ir_bits(size));
    return (is_negative ? -magnitude : magnitude) & ir_all_ones(size);
}

static void set_constant(const struct parser *parser, struct ir_inst *inst, const char *text,
                         enum ir_type type)
{
    uint64_t bits = inst->bit_size == IR_32_BIT ? to_constant(parser, text, type)
                                                : to_sized_bits(parser, text, inst->bit_size, type);
    inst->index = (uint32_t)bits;
    inst->detail = bits >> 32;
}

static uint32_t to_word(const struct parser *parser, const char *text, const char *const *words)
{
    const char *choices = "";
    for (uint32_t value = 0; words[value]; value++) {
        if (!strcmp(text, words[value]))
            return value;
    }
    for (uint32_t value = 0; words[value]; value++)
        choices = arena_format(parser->arena, "%s%s%s", choices, value ? ", " : "", words[value]);
    refuse(parser->arena, "%s:%u: `%.64s` is not one of %s", parser->file, parser->line, text,
           choices);
}

/* Cuts `.x`, `.y`, `.z`, `.w` or `.s` off the text and returns which it was, or -1. */
static int cut_component(const struct parser *parser, char *text)
{
    char *dot = strchr(text, '.');
    if (!dot)
        return -1;
    size_t which = strcspn(IR_COMPONENT_LETTERS, (char[]){dot[1], '\0'});
    if (which == IR_MAX_WIDTH || dot[2])
        fail(parser, "`%s`: a component is x, y, z or w, or s for residency", text);
    *dot = '\0';
    return (int)which;
}

static uint32_t to_immediate(const struct parser *parser, char *text,
                             const struct ir_operand *operand)
{
    if (operand->kind == IR_OPERAND_WORD)
        return to_word(parser, text, operand->words);
    if (operand->kind == IR_OPERAND_SIGNED)
        return to_constant(parser, text, IR_INT);
    int component = operand->kind == IR_OPERAND_LOCATION ? cut_component(parser, text) : -1;
    uint32_t number = to_number(parser, text);
    if (component == IR_RESIDENCY)
        fail(parser, "a location's component is x, y, z or w");
    if (component >= 0 && number > UINT32_MAX / 4)
        fail(parser, "there is no slot %u", number);
    return component < 0 ? number : 4 * number + component;
}

static struct name *find_name(const struct parser *parser, const char *text)
{
    for (uint32_t place = XXH32(text, strlen(text), 0);; place++) {
        struct name *name = &parser->names[place & parser->name_mask];
        if (!name->text || !strcmp(name->text, text))
            return name;
    }
}

static void resize_names(struct parser *parser, uint32_t size)
{
    const struct name *old = parser->names;
    uint32_t old_size = old ? parser->name_mask + 1 : 0;
    parser->names = NEW_ARRAY(parser->arena, struct name, size);
    parser->name_mask = size - 1;
    for (uint32_t at = 0; at < old_size; at++) {
        if (old[at].text)
            *find_name(parser, old[at].text) = old[at];
    }
}

static void define(struct parser *parser, const char *text, ir_ref value)
{
    if (find_name(parser, text)->text)
        fail(parser, "%s is defined twice", text);
    *find_name(parser, text) = (struct name){text, value};
    if (2 * ++parser->name_count > parser->name_mask)
        resize_names(parser, 4 * (parser->name_mask + 1));
}

static ir_ref append(struct parser *parser, struct ir_inst inst)
{
    if (parser->insts.count == IR_MAX_INSTRUCTIONS)
        fail(parser, "the shader is over the limit of %d instructions", IR_MAX_INSTRUCTIONS);
    *APPEND(parser->arena, parser->insts) = inst;
    *APPEND(parser->arena, parser->map->origins[parser->shader->stage]) = (struct ir_origin){0};
    return parser->insts.count - 1;
}

/* Equal constants are one value, as they are in built IR. */
static ir_ref inline_value(struct parser *parser, char *text, enum ir_type type)
{
    struct ir_inst inst = {.op = IR_UNDEF, .bit_size = cut_size(parser, text)};
    if (strcmp(text, "undef") != 0) {
        inst.op = IR_CONST;
        set_constant(parser, &inst, text, type);
    }
    text =
        arena_format(parser->arena, "%u %u %x %x", inst.op, inst.bit_size, inst.detail, inst.index);
    if (!find_name(parser, text)->text)
        define(parser, text, append(parser, inst));
    return find_name(parser, text)->value;
}

static void resolve(struct parser *parser, const struct use *use)
{
    parser->line = use->line;
    ir_ref value = find_name(parser, use->name)->value;
    if (!value)
        fail(parser, "%s is not defined", use->name);
    struct ir_inst *insts = parser->shader->insts;
    if (use->component >= insts[value].width)
        fail(parser, "%s has no component %c", use->name, IR_COMPONENT_LETTERS[use->component]);
    if (use->component >= 0) {
        insts[value + 1 + use->component] = (struct ir_inst){.op = IR_COMPONENT,
                                                             .count = 1,
                                                             .bit_size = insts[value].bit_size,
                                                             .index = use->component,
                                                             .src = {value}};
    }
    ir_sources(parser->shader, &insts[use->user])[use->source] = value + 1 + use->component;
}

static void finish_shader(struct parser *parser)
{
    if (!parser->shader)
        return;
    if (parser->insts.items[parser->insts.count - 1].op != IR_END)
        append(parser, (struct ir_inst){.op = IR_END});
    parser->shader->insts = parser->insts.items;
    parser->shader->count = parser->insts.count;
    unsigned line = parser->line;
    for (uint32_t at = 0; at < parser->uses.count; at++)
        resolve(parser, &parser->uses.items[at]);
    parser->line = line;
}

static void start_shader(struct parser *parser, enum stage stage)
{
    finish_shader(parser);
    if (parser->program->shaders[stage])
        fail(parser, "the program already has a %s", stage_name(stage));
    parser->shader = parser->program->shaders[stage] = NEW(parser->arena, struct ir_shader);
    *parser->shader = (struct ir_shader){.program = parser->program, .stage = stage};
    parser->map->shader_lines[stage] = parser->line;
    memset(&parser->insts, 0, sizeof parser->insts);
    parser->uses.count = parser->name_count = 0;
    parser->names = NULL;
    resize_names(parser, 64);
    append(parser, (struct ir_inst){.op = IR_NOP});
}

static struct ir_inst to_opcode(const struct parser *parser, char *text)
{
    struct ir_inst inst = {.bit_size = cut_size(parser, text)};
    char *width = text;
    strsep(&width, ".");
    while (inst.op < IR_OP_COUNT && strcmp(text, ir_ops[inst.op].name) != 0)
        inst.op++;
    if (inst.op == IR_OP_COUNT)
        fail(parser, "there is no opcode `%s`", text);
    if (width && !ir_op_is(inst.op, IR_VECTOR))
        fail(parser, "%s gives no vector, so it has no width", text);
    int widest = inst.op == IR_TEXTURE ? IR_MAX_WIDTH : 4;
    if (width && (*width < '1' || *width > '0' + widest || width[1]))
        fail(parser, "a width is 1 to %d, not `%s`", widest, width);
    if (ir_ops[inst.op].result_bits && inst.bit_size == IR_32_BIT)
        inst.bit_size = ir_bit_size_with(ir_ops[inst.op].result_bits);
    inst.width = width ? *width - '0' : ir_op_is(inst.op, IR_VECTOR);
    return inst;
}

static unsigned find_label(const struct parser *parser, unsigned op, const char *label)
{
    struct ir_operand operand;
    for (unsigned which = 0; ir_operand_of(op, which, &operand); which++) {
        if (!strcmp(label, operand.label))
            return which;
    }
    fail(parser, "%s has no operand `%s`", ir_ops[op].name, label);
}

/* Reads the rest of the line into `inst`'s flags and, by operand, into `texts`. */
static void take_operands(struct parser *parser, struct ir_inst *inst, char **texts)
{
    for (unsigned next = 0; line_has_more(parser);) {
        char *text = take_token(parser, "an operand");
        if (!strcmp(text, "exact") || !strcmp(text, "volatile")) {
            inst->flags |= *text == 'e' ? IR_EXACT : IR_VOLATILE;
            continue;
        }
        if (!strcmp(text, "non_uniform") || !strcmp(text, "unaligned")) {
            inst->flags |= *text == 'n' ? IR_NON_UNIFORM : IR_UNALIGNED;
            continue;
        }
        if (take_equals(parser)) {
            next = find_label(parser, inst->op, text);
            text = take_token(parser, "an operand after `=`");
        }
        struct ir_operand operand;
        if (!ir_operand_of(inst->op, next, &operand))
            fail(parser, "`%s` is an operand too many for %s", text, ir_ops[inst->op].name);
        if (texts[next])
            fail(parser, "`%s` is given twice", operand.label);
        texts[next++] = text;
    }
}

static void parse_immediate(const struct parser *parser, struct ir_inst *inst,
                            const struct ir_operand *operand, char *text)
{
    if (inst->op == IR_CONST && operand->place == 0)
        set_constant(parser, inst, text, IR_ANY);
    if (inst->op == IR_CONST && (operand->place == 0 || !text))
        return;
    uint32_t value = text ? to_immediate(parser, text, operand) : operand->fallback;
    ir_set_immediate(inst, operand, value);
    if (ir_get_immediate(inst, operand) != value)
        fail(parser, "`%s` does not fit in the %u bits of `%s`", text, operand->bits,
             operand->label);
}

static void parse_instruction(struct parser *parser, char *first)
{
    const char *name = *first == '%' ? first : NULL;
    if (name && (strchr(name, '.') || !take_equals(parser)))
        fail(parser, "expected `=` after a name, which has no dot: `%s`", name);
    struct ir_inst inst = to_opcode(parser, name ? take_token(parser, "an opcode") : first);
    if (name && ir_ops[inst.op].result == IR_VOID)
        fail(parser, "%s gives no value to name", ir_ops[inst.op].name);
    char *texts[IR_MAX_SOURCES] = {0};
    take_operands(parser, &inst, texts);

    ir_ref sources[IR_MAX_SOURCES] = {0};
    uint32_t first_use = parser->uses.count;
    struct ir_operand operand;
    for (unsigned which = 0; ir_operand_of(inst.op, which, &operand); which++) {
        char *text = texts[which];
        if (!text && !operand.optional)
            fail(parser, "%s lacks operand %u, `%s`", ir_ops[inst.op].name, which + 1,
                 operand.label);
        if (operand.kind != IR_OPERAND_SOURCE) {
            parse_immediate(parser, &inst, &operand, text);
        } else if (text) {
            inst.count = MAX(inst.count, operand.place + 1);
            if (*text == '%')
                *APPEND(parser->arena, parser->uses) =
                    (struct use){text, cut_component(parser, text), parser->line, 0, operand.place};
            else
                sources[operand.place] = inline_value(parser, text, operand.type);
        }
    }
    if (inst.count > IR_INLINE_SOURCES) {
        inst.src[0] = parser->shader->lists.count;
        for (unsigned which = 0; which < inst.count; which++)
            *APPEND(parser->arena, parser->shader->lists) = sources[which];
    } else {
        memcpy(inst.src, sources, sizeof inst.src);
    }
    ir_ref at = append(parser, inst);
    parser->map->origins[parser->shader->stage].items[at] = (struct ir_origin){parser->line, name};
    for (uint32_t use = first_use; use < parser->uses.count; use++)
        parser->uses.items[use].user = at;
    if (name)
        define(parser, name, at);
    /* Room for the components that turn out to be used. */
    for (unsigned component = 0; component < inst.width; component++)
        append(parser, (struct ir_inst){.op = IR_NOP});
}

static const char *take_name(struct parser *parser)
{
    if (!line_has_more(parser) || *parser->at != '"')
        return "";
    size_t length = strcspn(++parser->at, "\"\n");
    if (parser->at[length] != '"')
        fail(parser, "the name has no closing quote");
    char *name = arena_string(parser->arena, parser->at, length), *to = name;
    parser->at += length + 1;
    for (const char *from = name; *from; from++, to++) {
        *to = *from;
        if (*from != '\\')
            continue;
        if (!isxdigit((unsigned char)from[1]) || !isxdigit((unsigned char)from[2]))
            fail(parser, "in a name, two hexadecimal digits follow a backslash");
        *to = (char)strtoul((char[]){from[1], from[2], '\0'}, NULL, 16);
        from += 2;
    }
    *to = '\0';
    return name;
}

static void set_fallbacks(void *record, const struct ir_field *fields)
{
    for (; fields->label; fields++) {
        if (fields->kind == IR_FIELD_NUMBER)
            ir_set_field(record, fields, fields->value);
    }
}

/* Returns whether it stopped at `data=`, which only a resource may have. */
static bool take_fields(struct parser *parser, void *record, const struct ir_field *fields)
{
    while (line_has_more(parser)) {
        const char *label = take_token(parser, "a setting");
        if (fields == ir_resource_fields && !strcmp(label, "data") && take_equals(parser))
            return true;
        const struct ir_field *field = fields;
        while (field->label && strcmp(label, field->label) != 0)
            field++;
        if (!field->label)
            fail(parser, "there is no setting `%s` here", label);
        bool has_value = field->kind == IR_FIELD_NUMBER || field->kind == IR_FIELD_WORD;
        if (take_equals(parser) != has_value)
            fail(parser, "`%s` %s", label, has_value ? "needs `=` and a value" : "takes no value");
        const char *text = has_value ? take_token(parser, "a value after `=`") : "1";
        ir_set_field(record, field,
                     field->words ? to_word(parser, text, field->words) : to_number(parser, text));
    }
    return false;
}

static void take_own_number(struct parser *parser, const char *what, uint32_t expected)
{
    uint32_t number = to_number(parser, take_token(parser, "a number"));
    if (number != expected)
        fail(parser, "the next %s is number %u, not %u", what, expected, number);
}

static void parse_resource(struct parser *parser, bool is_first)
{
    /* Resource 0 exists even if it is not declared. */
    bool is_default = is_first && line_has_more(parser) && *parser->at == '0';
    parser->program->resources.count -= is_default;
    parser->map->resource_lines.count -= is_default;
    *APPEND(parser->arena, parser->map->resource_lines) = parser->line;
    take_own_number(parser, "resource", parser->program->resources.count);
    struct ir_resource *resource = APPEND(parser->arena, parser->program->resources);
    *resource = (struct ir_resource){
        .kind = to_word(parser, take_token(parser, "a kind of resource"), ir_resource_words)};
    resource->name = take_name(parser);
    set_fallbacks(resource, ir_resource_fields);
    if (!take_fields(parser, resource, ir_resource_fields))
        return;
    LIST(uint32_t) words = {NEW(parser->arena, uint32_t), 0, 1};
    while (line_has_more(parser))
        *APPEND(parser->arena, words) = to_constant(parser, take_token(parser, "a word"), IR_ANY);
    if (resource->size && resource->size / 4 != words.count)
        fail(parser, "the size is %u bytes, but the data has %u", resource->size, 4 * words.count);
    resource->size = MAX(resource->size, 4 * words.count);
    resource->data = words.items;
}

static void parse_symbol(struct parser *parser)
{
    *APPEND(parser->arena, parser->map->symbol_lines) = parser->line;
    struct ir_symbol *symbol = APPEND(parser->arena, parser->program->symbols);
    *symbol = (struct ir_symbol){
        .kind = to_word(parser, take_token(parser, "a kind of symbol"), ir_symbol_words)};
    symbol->name = take_name(parser);
    set_fallbacks(symbol, ir_symbol_fields);
    take_fields(parser, symbol, ir_symbol_fields);
}

static void parse_variable(struct parser *parser)
{
    take_own_number(parser, "variable", parser->shader->variables.count);
    if (line_has_more(parser) &&
        (strcmp(take_token(parser, "`lengths=`"), "lengths") != 0 || !take_equals(parser)))
        fail(parser, "expected `lengths=`");
    LIST(uint32_t) lengths = {0};
    while (line_has_more(parser))
        *APPEND(parser->arena, lengths) = to_number(parser, take_token(parser, "a length"));
    *APPEND(parser->arena, parser->shader->variables) =
        (struct ir_variable){.member_count = lengths.count, .lengths = lengths.items};
}

static void parse_stage(struct parser *parser)
{
    const char *names[STAGE_COUNT + 1] = {0};
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++)
        names[stage] = stage_name(stage);
    start_shader(parser, to_word(parser, take_token(parser, "a stage"), names));
    if (line_has_more(parser))
        fail(parser, "nothing follows the stage");
}

struct ir_program *ir_parse(struct arena *arena, const char *name, unsigned first_line,
                            const char *text)
{
    return ir_parse_with_map(arena, name, first_line, text, &(struct ir_source_map){0});
}

struct ir_program *ir_parse_with_map(struct arena *arena, const char *name, unsigned first_line,
                                     const char *text, struct ir_source_map *map)
{
    struct parser parser = {
        arena, name, text, first_line, .program = NEW(arena, struct ir_program), .map = map};
    memset(map, 0, sizeof *map);
    *APPEND(arena, map->resource_lines) = first_line;
    *APPEND(arena, parser.program->resources) = (struct ir_resource){.name = "", .array_length = 1};
    if (!strncmp(text, "\xef\xbb\xbf", 3))
        parser.at += 3;
    for (unsigned resources = 0; *parser.at; parser.at += *parser.at == '\n', parser.line++) {
        if (!line_has_more(&parser))
            continue;
        char *first = take_token(&parser, "an instruction or a declaration");
        if (!strcmp(first, "program")) {
            take_fields(&parser, parser.program, ir_program_fields);
        } else if (!strcmp(first, "resource")) {
            parse_resource(&parser, resources++ == 0);
        } else if (!strcmp(first, "symbol")) {
            parse_symbol(&parser);
        } else if (!strcmp(first, "shader")) {
            parse_stage(&parser);
        } else {
            if (!parser.shader)
                start_shader(&parser, STAGE_FRAGMENT);
            if (!strcmp(first, "variable"))
                parse_variable(&parser);
            else
                parse_instruction(&parser, first);
        }
    }
    finish_shader(&parser);
    return parser.program;
}
