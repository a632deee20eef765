/* A line reads "FS SIMD16 shader: 180 inst, 0:0 spills:fills, ..., compacted 2928 to 2048 bytes."
 * Any item of a number and a name is kept, so that a patched Mesa can add its own. The names are
 * those that an imported log gets. */
#include "harness/workers/mesa/statistics.h"

#include <stdlib.h>

typedef LIST(struct measure) measure_list;

static void add(struct arena *arena, measure_list *measures, const char *name, double value)
{
    *APPEND(arena, *measures) =
        (struct measure){strcmp(name, "inst") ? name : "instructions", value};
}

static void read_item(struct arena *arena, measure_list *measures, char *item)
{
    char *end;
    if (!strncmp(item, "Promoted ", strlen("Promoted "))) {
        add(arena, measures, "promoted constants", strtod(item + strlen("Promoted "), NULL));
    } else if (!strncmp(item, "compacted ", strlen("compacted "))) {
        add(arena, measures, "uncompacted bytes", strtod(item + strlen("compacted "), &end));
        add(arena, measures, "bytes", strtod(end + strspn(end, " to"), NULL));
    } else {
        /* Several values may share an item, as in "2:5 spills:fills". */
        char *values = strsep(&item, " ");
        while (values && item) {
            const char *digits = strsep(&values, ":"), *name = strsep(&item, ":");
            double value = strtod(digits, &end);
            if (end > digits && !*end)
                add(arena, measures, name, value);
        }
    }
}

bool mesa_read_statistics(struct arena *arena, const char *message, struct shader_result *shader)
{
    size_t length = strcspn(message, "\n");
    char *text = arena_string(arena, message, length - (length && message[length - 1] == '.'));
    char *items = strstr(text, " shader: ");
    if (!items)
        return false;
    *items = '\0';
    items += strlen(" shader: ");
    measure_list measures = {0};
    for (char *item; (item = strsep(&items, ","));)
        read_item(arena, &measures, item + strspn(item, " "));
    const char *stage = strsep(&text, " ");
    *shader = (struct shader_result){.stage = stage,
                                     .variant = text ? text : "",
                                     .measures = measures.items,
                                     .measure_count = measures.count};
    return measures.count;
}
