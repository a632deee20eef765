/* The [vertex data] section: a header of NAME/TYPE/SHAPE[/COLUMN], then a row for each vertex. */
#include "check/piglit/context.h"

struct column {
    int slot; /* Negative if the attribute is not used. */
    uint32_t components;
    bool is_float;
};

/* "3", "vec3", "mat2x3" and "float" all say how many values a row has. */
static uint32_t count_components(struct script *script, const char *shape)
{
    if (*shape == 'd' || strstr(shape, "64"))
        skip_test(script, "a 64-bit attribute");
    char last = shape[strlen(shape) - 1];
    if (last >= '1' && last <= '4')
        return last - '0';
    choose_word(script, (const char *const[]){"float", "int", "uint", NULL}, shape);
    return 1;
}

static struct column read_column(struct session *session, const char *header)
{
    enum { FLOAT_TYPES = 2 };
    static const char *const types[] = {"float",  "double", "int",   "uint", "short",
                                        "ushort", "byte",   "ubyte", NULL};
    struct script *script = session->script;
    char *position, *copy = arena_string(session->arena, header, strlen(header));
    const char *parts[4];
    for (unsigned i = 0; i < 4; i++)
        parts[i] = strtok_r(i ? NULL : copy, "/", &position);
    if (!parts[2])
        fail_test(script, "expected NAME/TYPE/COUNT, not `%s`", header);
    uint32_t components = count_components(script, parts[2]);
    uint32_t column =
        parts[3] ? whole_number(script, parse_number(script, parts[3]), 3, "a column") : 0;
    int slot = attribute_slot(session, parts[0], column);
    if (slot < 0)
        expect_unused(session, "attribute", parts[0]);
    return (struct column){slot, components, choose_word(script, types, parts[1]) < FLOAT_TYPES};
}

void read_vertex_data(struct session *session)
{
    struct script *script = session->script;
    struct lines lines = split_lines(script, "vertex data");
    session->vertex_data.count = lines.list.count - 1;
    if (!lines.list.count)
        return;
    const struct line *header = lines.list.items;
    struct column *columns = NEW_ARRAY(session->arena, struct column, header->count);
    uint32_t stride = 0;
    script->line = header->number;
    for (uint32_t i = 0; i < header->count; i++) {
        columns[i] = read_column(session, header->words[i]);
        stride += columns[i].components;
    }

    uint32_t *words = NEW_ARRAY(session->arena, uint32_t, (size_t)stride * lines.list.count);
    for (uint32_t i = 0, offset = 0; i < header->count; offset += columns[i++].components) {
        if (columns[i].slot < 0)
            continue;
        struct attribute *attribute = &session->vertex_data.attributes[columns[i].slot];
        *attribute = (struct attribute){words + offset,
                                        stride,
                                        columns[i].components,
                                        {0, 0, 0, columns[i].is_float ? IR_FLOAT_ONE : 1}};
    }
    for (const struct line *row = header + 1; row < header + lines.list.count; row++) {
        script->line = row->number;
        if (row->count < stride)
            fail_test(script, "this row has %u values, and the header needs %u", row->count,
                      stride);
        const char *const *value = row->words;
        for (uint32_t i = 0; i < header->count; i++) {
            for (uint32_t left = columns[i].components; left; left--)
                *words++ = parse_bits(script, *value++, columns[i].is_float);
        }
    }
}
