/* Lays out resource 0: loose uniforms, push constants and what the driver supplies. */
#include "spirv/interface/interface.h"

#include <xxhash.h>

void spirv_start_uniforms(struct arena *arena, struct spirv_linker *linker)
{
    *APPEND(arena, linker->program->resources) =
        (struct ir_resource){IR_RESOURCE_UNIFORMS, "", .array_length = 1};
}

static void pad_initial_values(struct arena *arena, struct spirv_linker *linker)
{
    while (4 * linker->initial_values.count < linker->program->resources.items[0].size)
        *APPEND(arena, linker->initial_values) = 0;
}

void spirv_finish_uniforms(struct arena *arena, struct spirv_linker *linker)
{
    if (linker->initial_values.count)
        pad_initial_values(arena, linker);
    linker->program->resources.items[0].data = linker->initial_values.items;
}

uint32_t *spirv_initial_values_at(struct spirv_translator *translator, uint32_t offset)
{
    pad_initial_values(translator->arena, translator->linker);
    return translator->linker->initial_values.items + offset / 4;
}

static uint32_t reserve_uniforms(struct spirv_translator *translator, uint64_t size,
                                 uint32_t alignment)
{
    struct ir_resource *uniforms = &translator->program->resources.items[IR_DEFAULT_UNIFORMS];
    uint32_t offset = align_up(uniforms->size, alignment);
    if (offset + size > LIMIT_UNIFORM_BYTES)
        refuse(translator->arena, "the uniforms are over the limit of %d bytes",
               LIMIT_UNIFORM_BYTES);
    uniforms->size = offset + size;
    return offset;
}

static uint32_t *find_uniform(struct spirv_linker *linker, const char *name)
{
    for (uint64_t place = XXH3_64bits(name, strlen(name));; place++) {
        uint32_t *entry = &linker->uniform_table[place & linker->uniform_mask];
        if (!*entry || !strcmp(linker->uniforms.items[*entry - 1].name, name))
            return entry;
    }
}

bool spirv_place_uniform(struct spirv_translator *translator, struct spirv_variable *variable,
                         const char *name, uint64_t size)
{
    struct spirv_linker *linker = translator->linker;
    if (2 * linker->uniforms.count >= linker->uniform_mask) {
        linker->uniform_mask = MAX(4 * linker->uniform_mask + 3, 63);
        linker->uniform_table = NEW_ARRAY(translator->arena, uint32_t, linker->uniform_mask + 1);
        for (uint32_t at = 0; at < linker->uniforms.count; at++)
            *find_uniform(linker, linker->uniforms.items[at].name) = at + 1;
    }
    uint32_t *entry = find_uniform(linker, name);
    /* An array whose size is implied may be longer in a later stage. */
    bool known = *name && *entry && linker->uniforms.items[*entry - 1].size >= size;
    if (!known) {
        uint32_t offset = reserve_uniforms(translator, size, variable->type->packed_alignment);
        *APPEND(translator->arena, linker->uniforms) =
            (struct spirv_loose_uniform){name, offset, size};
        *entry = linker->uniforms.count;
    }
    variable->offset = linker->uniforms.items[*entry - 1].offset;
    return !known;
}

ir_ref spirv_driver_uniform(struct spirv_translator *translator, enum ir_driver_uniform which,
                            unsigned component)
{
    static const struct {
        const char *name;
        enum ir_type type;
        uint32_t count;
        float values[4];
    } uniforms[] = {
#define X(constant, name, type, count, ...) {name, IR_##type, count, {__VA_ARGS__}},
        IR_DRIVER_UNIFORMS(X)
#undef X
    };
    uint32_t *known = &translator->linker->driver_offsets[which];
    if (!*known) {
        uint32_t offset = reserve_uniforms(translator, 4 * uniforms[which].count, 4);
        uint32_t *initial = spirv_initial_values_at(translator, offset);
        for (uint32_t at = 0; at < uniforms[which].count; at++) {
            float value = uniforms[which].values[at];
            initial[at] = uniforms[which].type == IR_FLOAT ? ir_as_bits(value) : (uint32_t)value;
        }
        *APPEND(translator->arena, translator->program->symbols) =
            (struct ir_symbol){IR_SYMBOL_BUFFER_MEMBER,
                               uniforms[which].name,
                               uniforms[which].type,
                               uniforms[which].count,
                               1,
                               1,
                               .offset = offset};
        *known = offset + 1;
    }
    component = MIN(component, uniforms[which].count - 1);
    return ir_leaf(&translator->builder, IR_UNIFORM, IR_DEFAULT_UNIFORMS,
                   *known - 1 + 4 * component);
}
