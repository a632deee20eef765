/* Lays out vertex attributes and URB entries. Both sides of an interface come from one plan.
 * Varyings on their way to a fragment shader are packed by component; all others keep their
 * slots whole and in order, so that an array of them can be indexed. */
#include "intel/select/interface.h"

/* For each slot, a bit for each component. */
struct usage {
    uint8_t read[IR_SLOT_COUNT], flat[IR_SLOT_COUNT], written[IR_SLOT_COUNT], patch[IR_SLOT_COUNT];
    uint32_t systems;
};

static void mark(uint8_t *slots, uint32_t location)
{
    slots[location / 4] |= 1 << location % 4;
}

static void mark_slots(uint8_t *slots, const struct ir_inst *inst)
{
    for (uint32_t slot = 0; slot < MAX(inst->detail, 1); slot++)
        slots[MIN(inst->index / 4 + slot, IR_SLOT_COUNT - 1)] = 0xf;
}

static void find_usage(const struct ir_shader *shader, struct usage *usage)
{
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        switch (inst->op) {
        case IR_INPUT:
            mark(usage->flat, inst->index);
            mark(usage->read, inst->index);
            break;
        case IR_INTERPOLATE: mark(usage->read, inst->index); break;
        case IR_OUTPUT: mark(usage->written, inst->index); break;
        case IR_SYSTEM: usage->systems |= 1u << inst->index; break;
        case IR_LOAD_INPUT:
        case IR_LOAD_OUTPUT:
        case IR_STORE_OUTPUT:
            if (!ir_source(shader, inst, IR_ENTRY_VERTEX))
                mark_slots(usage->patch, inst);
            else
                mark_slots(inst->op == IR_LOAD_INPUT ? usage->read : usage->written, inst);
            break;
        default: break;
        }
    }
}

static struct select_entry_map new_entry(struct arena *arena, uint32_t slots)
{
    size_t count = IR_LOCATION_COUNT + 4 * 4;
    uint16_t *both = memset(NEW_UNSET(arena, uint16_t, 2 * count), 0xff, 4 * count);
    return (struct select_entry_map){{slots, both}, both + count};
}

static void place(struct select_entry_map *map, uint32_t location, uint32_t position)
{
    map->entry.locations[position] = location;
    map->positions[location] = position;
    map->entry.slots = MAX(map->entry.slots, position / 4 + 1);
}

static void place_slot(struct select_entry_map *map, uint32_t slot, uint32_t position)
{
    for (unsigned component = 0; component < 4; component++)
        place(map, 4 * slot + component, 4 * position + component);
}

static void append_slot(struct select_entry_map *map, uint32_t slot)
{
    place_slot(map, slot, map->entry.slots);
}

static void plan_attributes(struct arena *arena, const struct intel_device *device,
                            const struct usage *usage, struct select_interface *interface)
{
    struct select_entry_map *map = &interface->inputs;
    *map = new_entry(arena, 0);
    for (uint32_t slot = 0; slot < IR_SLOT_COUNT; slot++) {
        if (usage->read[slot])
            append_slot(map, slot);
    }
    /* The first four system values share an element, and the draw ID has the next. */
    for (unsigned system = 0; system <= IR_DRAW_ID; system++) {
        if (!(usage->systems & (system == IR_DRAW_ID ? 1u << IR_DRAW_ID : 0xf)))
            continue;
        map->entry.slots += system % 4 == 0;
        interface->system_positions[system] = 4 * (map->entry.slots - 1) + system % 4;
        map->entry.locations[interface->system_positions[system]] = GEN_SYSTEM_LOCATION + system;
    }
    if (map->entry.slots > device->max_attribute_slots)
        refuse(arena, "the VS reads %u attributes, over the limit of %u", map->entry.slots,
               device->max_attribute_slots);
}

/* A slot is interpolated or flat as a whole, so the two kinds are packed apart. What only transform
 * feedback reads comes last, where it is not in the set-up unit's way. */
static void pack_generic(struct select_entry_map *map, const uint8_t *used,
                         const struct usage *consumer)
{
    enum kind { INTERPOLATED, FLAT, UNREAD, KIND_COUNT };
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        uint32_t position = 4 * map->entry.slots;
        for (uint32_t slot = IR_SLOT_GENERIC; slot < IR_SLOT_COUNT; slot++) {
            unsigned read = consumer->read[slot], flat = consumer->flat[slot];
            unsigned components = kind == UNREAD ? used[slot] & ~read
                                  : kind == FLAT ? flat
                                                 : read & ~flat;
            for (; components; components &= components - 1)
                place(map, 4 * slot + __builtin_ctz(components), position++);
        }
    }
}

static struct select_entry_map plan_vertex(struct arena *arena, const struct ir_program *program,
                                           const struct usage *producer,
                                           const struct usage *consumer, bool rasterised,
                                           bool packed)
{
    uint8_t used[IR_SLOT_COUNT];
    for (uint32_t slot = 0; slot < IR_SLOT_COUNT; slot++)
        used[slot] = producer->written[slot] | consumer->read[slot];
    if (rasterised) {
        used[IR_SLOT_POINT_COORD] = 0;
        used[IR_SLOT_PRIMITIVE_ID] = producer->written[IR_SLOT_PRIMITIVE_ID];
    }
    used[IR_SLOT_HEADER] = used[IR_SLOT_POSITION] = 0xf;
    if (program->separate || used[IR_SLOT_CLIP] || used[IR_SLOT_CLIP + 1])
        used[IR_SLOT_CLIP] = used[IR_SLOT_CLIP + 1] = 0xf;

    struct select_entry_map map = new_entry(arena, 0);
    for (uint32_t slot = 0; slot < IR_SLOT_GENERIC; slot++) {
        if (used[slot])
            append_slot(&map, slot);
    }
    if (packed) {
        pack_generic(&map, used, consumer);
        return map;
    }
    uint32_t first_generic = map.entry.slots;
    for (uint32_t slot = IR_SLOT_GENERIC; slot < IR_SLOT_COUNT; slot++) {
        if (used[slot] && program->separate)
            place_slot(&map, slot, first_generic + slot - IR_SLOT_GENERIC);
        else if (used[slot])
            append_slot(&map, slot);
    }
    return map;
}

static bool is_read(const struct usage *usage, uint32_t location)
{
    return location != GEN_NO_LOCATION && usage->read[location / 4] >> location % 4 & 1;
}

static bool is_slot_read(const struct usage *usage, const struct gen_entry *vertex, uint32_t slot)
{
    const uint16_t *locations = &vertex->locations[4 * (size_t)slot];
    return is_read(usage, locations[0]) || is_read(usage, locations[1]) ||
           is_read(usage, locations[2]) || is_read(usage, locations[3]);
}

/* The set-up unit hands a fragment shader the slots of the vertex that it reads, and then its own.
 * If those of the vertex are more than it can rearrange, they keep their places, gaps and all. */
static void plan_fragment_inputs(struct arena *arena, const struct select_entry_map *vertex,
                                 const struct usage *usage, struct select_interface *interface)
{
    uint32_t count = 0, first = 0, end = 0;
    for (uint32_t slot = 0; slot < vertex->entry.slots; slot++) {
        if (!is_slot_read(usage, &vertex->entry, slot))
            continue;
        first = count++ ? first : slot / 2 * 2;
        end = slot + 1;
    }
    interface->rasterised = vertex->entry;
    interface->first_read_slot = first;

    struct select_entry_map *map = &interface->inputs;
    *map = new_entry(arena, 0);
    for (uint32_t slot = first; slot < end; slot++) {
        uint32_t input = count > GEN_SWIZZLED_SLOTS ? slot - first : map->entry.slots;
        for (unsigned component = 0; component < 4; component++) {
            uint32_t location = vertex->entry.locations[4 * slot + component];
            if (is_read(usage, location))
                place(map, location, 4 * input + component);
        }
    }
    for (uint32_t slot = IR_SLOT_PRIMITIVE_ID; slot <= IR_SLOT_POINT_COORD; slot++) {
        if (usage->read[slot] && vertex->positions[4 * (size_t)slot] == NO_POSITION)
            append_slot(map, slot);
    }
    uint32_t reach = MAX(map->entry.slots, end - first);
    if (reach > GEN_SETUP_SLOTS)
        refuse(arena, "the varyings that the FS reads span %u slots, over the limit of %d", reach,
               GEN_SETUP_SLOTS);
    for (uint32_t position = 0; position < 4 * map->entry.slots; position++) {
        uint32_t location = map->entry.locations[position];
        if (location != GEN_NO_LOCATION && usage->flat[location / 4] >> location % 4 & 1)
            interface->flat_slots |= (uint64_t)1 << position / 4;
    }
}

static struct select_entry_map plan_patch(struct arena *arena, const struct ir_program *program,
                                          const struct usage *control,
                                          const struct usage *evaluation)
{
    struct select_entry_map map = new_entry(arena, IR_PATCH_GENERIC);
    enum ir_primitive domain = program->tessellation.domain;
    if (domain == IR_ISOLINES) {
        place(&map, 4 * IR_PATCH_OUTER, 6);
        place(&map, 4 * IR_PATCH_OUTER + 1, 7);
    } else {
        /* From the last dword of the header down, the inner levels after the outer. */
        unsigned outer = domain == IR_TRIANGLES ? 3 : 4;
        for (unsigned level = 0; level < outer; level++)
            place(&map, 4 * IR_PATCH_OUTER + level, 7 - level);
        for (unsigned level = 0; level < outer - 2; level++)
            place(&map, 4 * IR_PATCH_INNER + level, 7 - outer - level);
    }
    for (uint32_t slot = IR_PATCH_GENERIC; slot < IR_SLOT_COUNT; slot++) {
        if (program->separate && (control->patch[slot] || evaluation->patch[slot]))
            place_slot(&map, slot, slot);
        else if (control->patch[slot] || evaluation->patch[slot])
            append_slot(&map, slot);
    }
    return map;
}

void select_plan_interfaces(struct arena *arena, const struct intel_device *device,
                            const struct ir_program *program,
                            struct select_interface interfaces[STAGE_COUNT])
{
    /* A stage that the program lacks has no usage, and the last entry stands for "no stage". */
    struct usage *usages = NEW_ARRAY(arena, struct usage, STAGE_COUNT + 1);
    memset(interfaces, 0, STAGE_COUNT * sizeof *interfaces);
    unsigned before = STAGE_COUNT;
    for (unsigned stage = 0; stage <= STAGE_FRAGMENT; stage++) {
        if (!program->shaders[stage])
            continue;
        find_usage(program->shaders[stage], &usages[stage]);
        if (stage == STAGE_VERTEX) {
            plan_attributes(arena, device, &usages[stage], &interfaces[stage]);
        } else {
            bool rasterised = stage == STAGE_FRAGMENT;
            bool packed = rasterised && before != STAGE_COUNT && !program->separate;
            struct select_entry_map vertex =
                plan_vertex(arena, program, &usages[before], &usages[stage], rasterised, packed);
            if (before != STAGE_COUNT)
                interfaces[before].outputs = vertex;
            if (rasterised)
                plan_fragment_inputs(arena, &vertex, &usages[stage], &interfaces[stage]);
            else
                interfaces[stage].inputs = vertex;
        }
        before = stage;
    }
    if (before < STAGE_FRAGMENT)
        interfaces[before].outputs =
            plan_vertex(arena, program, &usages[before], &usages[STAGE_COUNT], false, false);
    if (program->shaders[STAGE_TESS_CONTROL] || program->shaders[STAGE_TESS_EVALUATION])
        interfaces[STAGE_TESS_CONTROL].patch = interfaces[STAGE_TESS_EVALUATION].patch =
            plan_patch(arena, program, &usages[STAGE_TESS_CONTROL], &usages[STAGE_TESS_EVALUATION]);
}
