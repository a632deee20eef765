/* A line reads "FS SIMD16 shader: 180 inst, 0:0 spills:fills, ..., compacted 2928 to 2048 bytes."
 * Any item of a number and a name is kept, so that a patched Mesa can add its own. The names are
 * those that an imported log gets. */
#include "harness/workers/mesa/statistics.h"

#include "generated/log_line.h"

#include <stdlib.h>

typedef LIST(struct measure) measure_list;

static void add(struct arena *arena, measure_list *measures, const char *name, double value)
{
    *APPEND(arena, *measures) =
        (struct measure){strcmp(name, LOG_SHORT_NAME) ? name : LOG_LONG_NAME, value};
}

static void read_item(struct arena *arena, measure_list *measures, char *item)
{
    char *end;
    if (!strncmp(item, LOG_PROMOTED, strlen(LOG_PROMOTED))) {
        add(arena, measures, LOG_PROMOTED_NAME, strtod(item + strlen(LOG_PROMOTED), NULL));
    } else if (!strncmp(item, LOG_COMPACTED, strlen(LOG_COMPACTED))) {
        add(arena, measures, LOG_COMPACTED_FROM_NAME, strtod(item + strlen(LOG_COMPACTED), &end));
        add(arena, measures, LOG_COMPACTED_TO_NAME, strtod(end + strspn(end, " to"), NULL));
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
    char *items = strstr(text, LOG_AFTER_STAGE);
    if (!items)
        return false;
    *items = '\0';
    items += strlen(LOG_AFTER_STAGE);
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
