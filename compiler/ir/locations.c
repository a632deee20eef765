/* The table of locations keeps each once, since inlining asks for the same ones many times. */
#include "ir/locations.h"

static bool same_text(const char *a, const char *b)
{
    return a == b || (a && b && !strcmp(a, b));
}

uint32_t ir_add_file(struct arena *arena, struct ir_locations *locations,
                     struct ir_source_file file)
{
    for (uint32_t at = 0; at < locations->files.count; at++) {
        const struct ir_source_file *known = &locations->files.items[at];
        if (same_text(known->path, file.path) && same_text(known->text, file.text) &&
            same_text(known->module_stage, file.module_stage))
            return at;
    }
    *APPEND(arena, locations->files) = file;
    return locations->files.count - 1;
}

/* The entry of the hash table that has the location's index, or the free one where it belongs. */
static uint32_t *find_entry(const struct ir_locations *locations, struct ir_location wanted)
{
    const uint64_t multiplier = 0x9e3779b97f4a7c15u;
    uint64_t hash = ((uint64_t)wanted.file << 32 | wanted.line) * multiplier + wanted.caller;
    hash = (hash * multiplier + (uintptr_t)wanted.variable) * multiplier;
    for (uint32_t place = hash >> 32;; place++) {
        uint32_t *entry = &locations->table[place & locations->table_mask];
        const struct ir_location *known = &locations->list.items[*entry];
        if (!*entry || (known->file == wanted.file && known->line == wanted.line &&
                        known->caller == wanted.caller && known->function == wanted.function &&
                        known->variable == wanted.variable))
            return entry;
    }
}

uint32_t ir_add_location(struct arena *arena, struct ir_locations *locations,
                         struct ir_location location)
{
    if (!location.line)
        return IR_DRIVER_LOCATION;
    if (2 * locations->list.count > locations->table_mask) {
        locations->table_mask = 4 * locations->table_mask + 3;
        locations->table = NEW_ARRAY(arena, uint32_t, locations->table_mask + 1);
        for (uint32_t at = 1; at < locations->list.count; at++)
            *find_entry(locations, locations->list.items[at]) = at;
    }
    uint32_t *entry = find_entry(locations, location);
    if (!*entry) {
        *entry = locations->list.count;
        *APPEND(arena, locations->list) = location;
    }
    return *entry;
}

struct ir_locations *ir_new_locations(struct arena *arena, const char *program_name)
{
    struct ir_locations *locations = NEW(arena, struct ir_locations);
    *APPEND(arena, locations->files) = (struct ir_source_file){.path = program_name};
    *APPEND(arena, locations->list) = (struct ir_location){0};
    return locations;
}
