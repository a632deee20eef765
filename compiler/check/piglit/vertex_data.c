/* The [vertex data] section: a header of NAME/TYPE/SHAPE[/COLUMN], then a row for each vertex. */
#include "check/piglit/context.h"

struct column {
    int slot; /* Negative if the attribute is not used. */
    uint32_t components;
    bool is_float, is_wide;
};

/* "3", "vec3", "mat2x3" and "float" all say how many values a row has. */
static uint32_t count_components(struct piglit_script *script, const char *shape)
{
    char last = shape[strlen(shape) - 1];
    if (last >= '1' && last <= '4')
        return last - '0';
    piglit_choose_word(
        script,
        (const char *const[]){"float", "int", "uint", "double", "int64_t", "uint64_t", NULL},
        shape);
    return 1;
}

static struct column read_column(struct piglit_context *context, const char *header)
{
    enum { FLOAT_TYPES = 2 };
    static const char *const types[] = {"float", "double", "int",   "uint",   "short", "ushort",
                                        "byte",  "ubyte",  "int64", "uint64", NULL};
    struct piglit_script *script = context->script;
    char *position, *copy = arena_string(context->arena, header, strlen(header));
    const char *parts[4];
    for (unsigned i = 0; i < 4; i++)
        parts[i] = strtok_r(i ? NULL : copy, "/", &position);
    if (!parts[2])
        piglit_fail_test(script, "expected NAME/TYPE/COUNT, not `%s`", header);
    uint32_t components = count_components(script, parts[2]);
    uint32_t column =
        parts[3] ? piglit_whole_number(script, piglit_parse_number(script, parts[3]), 3, "a column")
                 : 0;
    int slot = piglit_attribute_slot(context, parts[0], column);
    if (slot < 0)
        piglit_expect_unused(context, "attribute", parts[0]);
    /* The vertex fetcher converts doubles for an attribute of floats. */
    const struct ir_symbol *symbol =
        piglit_find_symbol(context, IR_SYMBOL_ATTRIBUTE, parts[0], NULL, &(uint32_t){0});
    return (struct column){slot, components,
                           piglit_choose_word(script, types, parts[1]) < FLOAT_TYPES,
                           symbol ? symbol->bit_size == IR_64_BIT
                                  : !strcmp(parts[1], "double") || strstr(parts[1], "64")};
}

/* A column of more than four words goes on into the next slot. */
static void feed_slots(struct piglit_context *context, struct column column, const uint32_t *words,
                       uint32_t stride)
{
    uint32_t count = column.components << column.is_wide;
    uint32_t one = column.is_wide ? 0 : column.is_float ? IR_FLOAT_ONE : 1;
    for (uint32_t first = 0; first < count && column.slot + first / 4 < IR_SLOT_COUNT; first += 4)
        context->vertex_data.attributes[column.slot + first / 4] =
            (struct piglit_attribute){words + first, stride, MIN(count - first, 4), {0, 0, 0, one}};
}

void piglit_read_vertex_data(struct piglit_context *context)
{
    struct piglit_script *script = context->script;
    struct piglit_lines lines = piglit_split_lines(script, "vertex data");
    context->vertex_data.count = lines.list.count - 1;
    if (!lines.list.count)
        return;
    const struct piglit_line *header = lines.list.items;
    struct column *columns = NEW_ARRAY(context->arena, struct column, header->count);
    uint32_t stride = 0, values = 0;
    script->line = header->number;
    for (uint32_t i = 0; i < header->count; i++) {
        columns[i] = read_column(context, header->words[i]);
        values += columns[i].components;
        stride += columns[i].components << columns[i].is_wide;
    }

    uint32_t *words = NEW_ARRAY(context->arena, uint32_t, (size_t)stride * lines.list.count);
    for (uint32_t i = 0, offset = 0; i < header->count; i++) {
        if (columns[i].slot >= 0)
            feed_slots(context, columns[i], words + offset, stride);
        offset += columns[i].components << columns[i].is_wide;
    }
    for (const struct piglit_line *row = header + 1; row < header + lines.list.count; row++) {
        script->line = row->number;
        if (row->count < values)
            piglit_fail_test(script, "this row has %u values, and the header needs %u", row->count,
                             values);
        const char *const *value = row->words;
        for (uint32_t i = 0; i < header->count; i++) {
            for (uint32_t left = columns[i].components; left; left--)
                words += piglit_parse_words(script, *value++, columns[i].is_float,
                                            columns[i].is_wide, words);
        }
    }
}
