/* The set-up unit, which turns a primitive's vertices into a fragment shader's inputs. The world
 * supplies the values; this checks that the unit could put them where the layout has them. */
#include "intel/simulator/gpu.h"

enum { NO_SLOT = UINT32_MAX };

/* The slot of the vertex that has all of an input's locations, each in the same component. */
static uint32_t find_source(const struct gen_entry *vertex, const uint16_t input[4])
{
    for (uint32_t slot = 0; slot < vertex->slots; slot++) {
        bool matches = true;
        for (unsigned component = 0; component < 4; component++)
            matches &= input[component] == GEN_NO_LOCATION ||
                       input[component] == vertex->locations[4 * slot + component];
        if (matches)
            return slot;
    }
    return NO_SLOT;
}

/* The unit can overwrite any input with a point's coordinates or the primitive's ID. */
static bool needs_vertex(const uint16_t input[4])
{
    for (unsigned component = 0; component < 4; component++) {
        unsigned slot = input[component] / 4;
        if (input[component] != GEN_NO_LOCATION && slot != IR_SLOT_POINT_COORD &&
            slot != IR_SLOT_PRIMITIVE_ID)
            return true;
    }
    return false;
}

void sim_check_setup(struct arena *arena, const struct intel_device *device,
                     const struct gen_layout *layout)
{
    uint32_t first = layout->fragment.first_read_slot;
    if (device->generation->workarounds.fragment_needs_input && !layout->inputs.slots &&
        !layout->push_count)
        refuse(arena, "a fragment shader with neither inputs nor constants can hang the GPU");
    if (layout->inputs.slots > GEN_SETUP_SLOTS || first % 2)
        refuse(arena, "the set-up unit reads at most %d slots, from an even one on",
               GEN_SETUP_SLOTS);
    for (uint32_t input = 0; input < layout->inputs.slots; input++) {
        const uint16_t *locations = &layout->inputs.locations[4 * (size_t)input];
        if (!needs_vertex(locations))
            continue;
        uint32_t source = find_source(&layout->fragment.vertex, locations);
        if (source == NO_SLOT || source - first >= GEN_SETUP_SLOTS)
            refuse(arena, "input %u is none of the slots that the set-up unit reads", input);
        if (input >= GEN_SWIZZLED_SLOTS && source - first != input)
            refuse(arena, "the set-up unit cannot move slot %u of the vertex to input %u", source,
                   input);
    }
}
