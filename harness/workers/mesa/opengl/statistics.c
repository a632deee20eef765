/* A line has one of two forms, of which the second is radeonsi's:
 *
 *     FS SIMD16 shader: 180 inst, 0:0 spills:fills, ..., compacted 2928 to 2048 bytes.
 *     Shader Stats: SGPRS: 40 VGPRS: 28 Code Size: 1180 ... (PS, W64)
 *
 * Every item is kept, so that a patched Mesa can add its own. The names are those that an imported
 * log gets, and schema.sql gives both their direction and unit. */
#include "harness/workers/mesa/opengl/statistics.h"

#include "generated/log_line.h"

#include <ctype.h>
#include <stdlib.h>

#define SCHEDULED "scheduled with mode "
#define AMD_STATISTICS "Shader Stats: "
#define AMD_ASSEMBLY_BEGINS "Shader Disassembly Begin"
#define AMD_ASSEMBLY_ENDS "Shader Disassembly End"

struct items {
    struct arena *arena;
    LIST(struct measure) measures;
    LIST(struct label) labels;
};

/* The rest of `text` if it begins with `start`, otherwise NULL. */
static char *after(char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) ? NULL : text + strlen(start);
}

static void add(struct items *items, const char *name, double value)
{
    *APPEND(items->arena, items->measures) = (struct measure){
        .name = strcmp(name, LOG_SHORT_NAME) ? name : LOG_LONG_NAME, .value = value};
}

/* A hash can look like any number, so only its name tells. */
static bool is_label(const char *value, const char *name)
{
    const char *space = strrchr(name, ' ');
    return isalpha((unsigned char)*value) || !strcasecmp(space ? space + 1 : name, "hash");
}

static void read_item(struct items *items, char *item)
{
    char *rest, *end;
    if ((rest = after(item, LOG_PROMOTED))) {
        add(items, LOG_PROMOTED_NAME, strtod(rest, NULL));
    } else if ((rest = after(item, LOG_COMPACTED))) {
        add(items, LOG_COMPACTED_FROM_NAME, strtod(rest, &end));
        add(items, LOG_COMPACTED_TO_NAME, strtod(end + strspn(end, " to"), NULL));
    } else if ((rest = after(item, SCHEDULED))) {
        *APPEND(items->arena, items->labels) = (struct label){"scheduler mode", rest};
    } else {
        char *values = strsep(&item, " ");
        if (item && is_label(values, item)) {
            *APPEND(items->arena, items->labels) = (struct label){item, values};
            return;
        }
        /* Several values may share an item, as in "2:5 spills:fills". */
        while (values && item) {
            const char *digits = strsep(&values, ":"), *name = strsep(&item, ":");
            double value = strtod(digits, &end);
            if (end > digits && !*end)
                add(items, name, value);
        }
    }
}

static void read_values_first(struct items *items, char *text, struct shader_result *shader)
{
    char *rest = strstr(text, LOG_AFTER_STAGE);
    if (!rest)
        return;
    *rest = '\0';
    rest += strlen(LOG_AFTER_STAGE);
    /* ir3's remark on a second variant has numbers in it, but is not statistics. */
    if (after(rest, "recompiling"))
        return;
    for (char *item; (item = strsep(&rest, ","));)
        read_item(items, item + strspn(item, " "));
    shader->stage = strsep(&text, " ");
    shader->variant = text ? text : "";
}

/* Some versions have commas between some of the items. */
static void read_names_first(struct items *items, char *text, struct shader_result *shader)
{
    char *ending = strrchr(text, '('), *wave_size = ending ? strstr(ending, ", W") : NULL;
    if (wave_size) {
        *ending = *wave_size = '\0';
        shader->stage = ending + 1;
    }
    for (char *colon; (colon = strchr(text, ':'));) {
        const char *name = text + strspn(text, ", ");
        *colon = '\0';
        double value = strtod(colon + 1, &text);
        if (text > colon + 1)
            add(items, name, value);
    }
    if (wave_size)
        add(items, "wave size", strtod(wave_size + strlen(", W"), NULL));
}

static bool read_assembly(struct arena *arena, struct opengl_reports *reports, const char *message)
{
    if (!strcmp(message, AMD_ASSEMBLY_BEGINS)) {
        memset(&reports->assembly, 0, sizeof reports->assembly);
        reports->in_assembly = true;
    } else if (!reports->in_assembly) {
        return false;
    } else if (!strcmp(message, AMD_ASSEMBLY_ENDS)) {
        reports->in_assembly = false;
    } else {
        for (; *message; message++)
            *APPEND(arena, reports->assembly) = *message;
        *APPEND(arena, reports->assembly) = '\n';
    }
    return true;
}

bool opengl_read_message(struct arena *arena, struct opengl_reports *reports, const char *message)
{
    if (read_assembly(arena, reports, message))
        return false;
    size_t length = strcspn(message, "\n");
    char *text = arena_string(arena, message, length - (length && message[length - 1] == '.'));
    struct items items = {.arena = arena};
    struct shader_result shader = {.stage = "", .variant = ""};
    if (after(text, AMD_STATISTICS))
        read_names_first(&items, after(text, AMD_STATISTICS), &shader);
    else
        read_values_first(&items, text, &shader);
    if (!items.measures.count)
        return false;
    shader.measures = items.measures.items;
    shader.measure_count = items.measures.count;
    shader.labels = items.labels.items;
    shader.label_count = items.labels.count;
    shader.assembly = (struct listing){reports->assembly.items, reports->assembly.count, 0};
    memset(&reports->assembly, 0, sizeof reports->assembly);
    *APPEND(arena, reports->shaders) = shader;
    return true;
}
