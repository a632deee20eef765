/* Uniforms, found by their API names, and the units that samplers and images are bound to.
 * Every uniform block has a buffer of its own, whatever its binding. */
#include "check/piglit/context.h"
#include "input/glsl/token.h"

#include <stdlib.h>

static bool mentions(const struct piglit_script *script, const char *word)
{
    for (uint32_t i = 0; i < script->file->section_count; i++) {
        const struct input_section *section = &script->file->sections[i];
        if (section->stage == STAGE_COUNT || !strstr(section->text, word))
            continue;
        for (struct token token = token_first(section->text, 1); token.length;
             token = token_next(token)) {
            if (token_is(token, word))
                return true;
        }
    }
    return false;
}

void piglit_start_resources(struct piglit_context *context)
{
    const struct ir_program *program = context->program;
    context->buffers = NEW_ARRAY(context->arena, struct world_buffer, program->resources.count);
    context->units = NEW_ARRAY(context->arena, uint32_t, program->resources.count);
    /* The elements of an array count up from a stated binding, and are otherwise all at 0. */
    bool binds = mentions(context->script, "binding");
    for (uint32_t i = 0; i < program->resources.count; i++) {
        const struct ir_resource *resource = &program->resources.items[i];
        context->units[i] =
            MIN(resource->binding + (binds ? resource->element : 0), UNIT_COUNT - 1);
        if (resource->kind > IR_RESOURCE_TABLE && resource->kind != IR_RESOURCE_SHARED)
            continue;
        uint32_t *words = NEW_ARRAY(context->arena, uint32_t, resource->size / 4 + 1);
        if (resource->data)
            memcpy(words, resource->data, resource->size);
        context->buffers[i] = (struct world_buffer){words, resource->size};
    }
}

/* Whether `name` is `declared`, or one of its elements. */
static bool names_element(const char *name, const char *declared, uint32_t *element)
{
    size_t length = strlen(declared);
    if (strncmp(name, declared, length) != 0)
        return false;
    *element = 0;
    if (name[length] != '[')
        return !name[length];
    char *end;
    unsigned long index = strtoul(name + length + 1, &end, 10);
    *element = MIN(index, UINT32_MAX);
    return !strcmp(end, "]");
}

const struct ir_symbol *piglit_find_symbol(const struct piglit_context *context,
                                           enum ir_symbol_kind kind, const char *name,
                                           const struct ir_symbol *previous, uint32_t *element)
{
    const struct ir_program *program = context->program;
    for (size_t i = previous ? previous - program->symbols.items + 1 : 0;
         i < program->symbols.count; i++) {
        const struct ir_symbol *symbol = &program->symbols.items[i];
        if (symbol->kind != kind || !names_element(name, symbol->name, element))
            continue;
        if (kind != IR_SYMBOL_BUFFER_MEMBER ||
            program->resources.items[symbol->resource].kind <= IR_RESOURCE_UNIFORM_BLOCK)
            return symbol;
    }
    return NULL;
}

void piglit_expect_unused(struct piglit_context *context, const char *kind, const char *name)
{
    const char *member = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
    if (!mentions(context->script, arena_string(context->arena, member, strcspn(member, "["))))
        piglit_fail_test(context->script, "the program has no %s `%s`", kind, name);
}

static void store(struct piglit_context *context, const struct ir_symbol *symbol, uint32_t element,
                  const uint32_t *words)
{
    const struct ir_resource *resource = &context->program->resources.items[symbol->resource];
    uint32_t block = resource->array_length > 1 ? context->block_element : 0;
    if (block >= resource->array_length)
        piglit_fail_test(context->script, "there are only %u blocks `%s`", resource->array_length,
                         resource->name);
    struct world_buffer buffer = context->buffers[symbol->resource - resource->element + block];
    uint32_t bytes = symbol->bit_size == IR_64_BIT ? 8 : 4;
    for (uint32_t column = 0; column < symbol->columns; column++) {
        for (uint32_t row = 0; row < symbol->rows; row++) {
            uint32_t offset = symbol->offset + element * symbol->array_stride +
                              (symbol->row_major && symbol->columns > 1
                                   ? row * symbol->matrix_stride + bytes * column
                                   : column * symbol->matrix_stride + bytes * row);
            if ((uint64_t)offset + bytes > buffer.size)
                piglit_fail_test(context->script, "`%s` lies outside its buffer", symbol->name);
            memcpy(buffer.words + offset / 4, words, bytes);
            words += bytes / 4;
        }
    }
}

void piglit_set_built_in(struct piglit_context *context, const char *name, const double *values)
{
    uint32_t element, words[16];
    const struct ir_symbol *symbol = NULL;
    while (
        (symbol = piglit_find_symbol(context, IR_SYMBOL_BUFFER_MEMBER, name, symbol, &element))) {
        for (uint32_t i = 0; i < symbol->rows * symbol->columns; i++)
            words[i] =
                symbol->type == IR_FLOAT ? ir_as_bits((float)values[i]) : (uint32_t)values[i];
        if (element < symbol->array_length)
            store(context, symbol, element, words);
    }
}

struct value_shape {
    bool is_float, is_wide;
    uint32_t rows, columns;
};

static bool is_dimension(char digit)
{
    return digit >= '2' && digit <= '4';
}

static struct value_shape parse_type(struct piglit_script *script, const char *type)
{
    static const struct {
        const char *scalar, *prefix;
        bool is_float, is_wide;
    } kinds[] = {
        {"float", "", true, false},       {"double", "d", true, true},
        {"int", "i", false, false},       {"uint", "u", false, false},
        {"bool", "b", false, false},      {"int64_t", "i64", false, true},
        {"uint64_t", "u64", false, true},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
        struct value_shape shape = {kinds[i].is_float, kinds[i].is_wide, 1, 1};
        if (!strcmp(type, kinds[i].scalar))
            return shape;
        if (strncmp(type, kinds[i].prefix, strlen(kinds[i].prefix)) != 0)
            continue;
        const char *rest = type + strlen(kinds[i].prefix);
        bool is_matrix = shape.is_float && !strncmp(rest, "mat", 3);
        if ((!is_matrix && strncmp(rest, "vec", 3) != 0) || !is_dimension(rest[3]))
            continue;
        bool is_oblong = is_matrix && rest[4] == 'x' && is_dimension(rest[5]);
        shape.rows = rest[is_oblong ? 5 : 3] - '0';
        shape.columns = is_matrix ? rest[3] - '0' : 1;
        if (!rest[is_oblong ? 6 : 4])
            return shape;
    }
    piglit_fail_test(script, "`%s` is not a uniform's type", type);
}

/* The resource's name has a length wherever `name` has an index, except for the last. */
static bool names_resource_element(const char *name, const struct ir_resource *resource)
{
    const char *declared = resource->name;
    uint32_t stride = resource->array_length, element = resource->element;
    for (const char *bracket; (bracket = strchr(declared, '['));) {
        size_t prefix = bracket + 1 - declared;
        if (strncmp(name, declared, prefix) != 0)
            return false;
        char *name_end, *declared_end;
        stride /= MAX(strtoul(declared + prefix, &declared_end, 10), 1);
        if (!stride || strtoul(name + prefix, &name_end, 10) != element / stride)
            return false;
        element %= stride;
        name = name_end;
        declared = declared_end;
    }
    uint32_t last;
    return names_element(name, declared, &last) && last == element;
}

static bool set_unit(struct piglit_context *context, const char *name, uint32_t unit)
{
    bool found = false;
    for (uint32_t i = 0; i < context->program->resources.count; i++) {
        const struct ir_resource *resource = &context->program->resources.items[i];
        if (resource->kind >= IR_RESOURCE_TEXTURE && resource->name &&
            names_resource_element(name, resource)) {
            context->units[i] = unit_number(context, unit);
            found = true;
        }
    }
    return found;
}

static void set_uniform(struct piglit_context *context, const struct piglit_command *command)
{
    struct piglit_script *script = context->script;
    const char *type = command->words[0], *name = command->words[1];
    struct value_shape shape = parse_type(script, type);
    uint32_t count = shape.rows * shape.columns, words[2 * 16] = {0}, element;
    /* Some of piglit's tests leave off the last component of a vec4. */
    if (command->rest.count < (strcmp(type, "vec4") != 0 ? count : 3))
        piglit_fail_test(script, "a %s needs %u values", type, count);
    for (uint32_t i = 0, *next = words; i < MIN(count, command->rest.count); i++)
        next +=
            piglit_parse_words(script, command->rest.words[i], shape.is_float, shape.is_wide, next);

    bool found = !strcmp(type, "int") && set_unit(context, name, words[0]);
    const struct ir_symbol *symbol = NULL;
    while (
        (symbol = piglit_find_symbol(context, IR_SYMBOL_BUFFER_MEMBER, name, symbol, &element))) {
        if (element >= symbol->array_length)
            piglit_fail_test(script, "`%s` has only %u elements", symbol->name,
                             symbol->array_length);
        if (shape.rows != symbol->rows || shape.columns != symbol->columns ||
            symbol->bit_size != (shape.is_wide ? IR_64_BIT : IR_32_BIT) ||
            (symbol->type != IR_BOOL && shape.is_float != (symbol->type == IR_FLOAT)))
            piglit_fail_test(script, "the type of `%s` is not %s", name, type);
        for (uint32_t i = 0; i < count && symbol->type == IR_BOOL && !found; i++)
            words[i] = (shape.is_float ? ir_as_float(words[i]) != 0 : words[i] != 0) ? IR_TRUE : 0;
        store(context, symbol, element, words);
        found = true;
    }
    if (!found)
        piglit_expect_unused(context, "uniform", name);
}

static void choose_block(struct piglit_context *context, const struct piglit_command *command)
{
    context->block_element = piglit_whole_number(context->script, command->numbers[0],
                                                 IR_MAX_RESOURCES, "a block's index");
}

const struct piglit_command_kind piglit_uniform_commands[] = {
    {"uniform %s %s ...", set_uniform, 0, 0},
    {"ubo array index %1", choose_block, 0, 0},
    {"block array index %1", choose_block, 0, 0},
    /* These repeat a block's layout, for programs that have lost their names. */
    {"block binding %1", NULL, 0, 0},
    {"block offset %1", NULL, 0, 0},
    {"block matrix stride %1", NULL, 0, 0},
    {"block row major %1", NULL, 0, 0},
    {0},
};
