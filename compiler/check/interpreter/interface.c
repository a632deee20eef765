/* Finds a shader's interface, and names its parts. */
#include "check/interpreter/interface.h"

static uint32_t slots_within_reach(const struct ir_shader *shader, const struct ir_inst *inst)
{
    return ir_source(shader, inst, IR_ENTRY_SLOT) ? MAX(inst->detail, 1) : 1;
}

static void note_resource(struct interpreter_interface *interface, const struct ir_shader *shader,
                          const struct ir_inst *inst)
{
    const struct ir_resource *first = &shader->program->resources.items[inst->index];
    bool has_neighbours = ir_source(shader, inst, resource_source(inst->op)) && !first->bindless;
    uint32_t count = has_neighbours ? first->array_length - first->element : 1;
    memset(&interface->uses[inst->index], true, count);
    if (inst->op == IR_BUFFER_SIZE)
        memset(&interface->asks_size[inst->index], true, count);
    interface->writes_memory |= ir_op_is(inst->op, IR_EFFECT);
    interface->writes_results |= ir_op_is(inst->op, IR_EFFECT) && first->kind != IR_RESOURCE_SHARED;
}

const struct interpreter_interface *interpreter_find_interface(struct arena *arena,
                                                               const struct ir_shader *shader,
                                                               uint32_t resource_count)
{
    struct interpreter_interface *interface = NEW(arena, struct interpreter_interface);
    interface->uses = NEW_ARRAY(arena, bool, resource_count);
    interface->asks_size = NEW_ARRAY(arena, bool, resource_count);
    const uint32_t *uses = ir_count_uses(arena, shader);
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        interface->has_subgroups |= depends_on_subgroup(inst);
        if (names_resource(inst->op)) {
            note_resource(interface, shader, inst);
        } else if (inst->op == IR_OUTPUT) {
            interface->writes[inst->index] = true;
        } else if (inst->op == IR_STORE_OUTPUT) {
            for (uint32_t slot = 0; slot < slots_within_reach(shader, inst); slot++) {
                for (unsigned data = IR_ENTRY_DATA; data < inst->count; data++) {
                    uint32_t io_index =
                        entry_io_index(shader, inst) + 4 * slot + data - IR_ENTRY_DATA;
                    interface->writes[io_index] |= ir_source(shader, inst, data) != IR_NONE;
                }
            }
        } else if (uses[at] && (inst->op == IR_INPUT || inst->op == IR_INTERPOLATE)) {
            interface->reads[inst->index] |=
                inst->op == IR_INPUT ? READ_DIRECTLY : READ_INTERPOLATED;
        } else if (uses[at] && inst->op == IR_COMPONENT &&
                   shader->insts[inst->src[0]].op == IR_LOAD_INPUT) {
            const struct ir_inst *load = &shader->insts[inst->src[0]];
            for (uint32_t slot = 0; slot < slots_within_reach(shader, load); slot++) {
                interface->reads[entry_io_index(shader, load) + 4 * slot + inst->index] |=
                    ir_source(shader, load, IR_ENTRY_SLOT) ? READ_BY_INDEX : READ_DIRECTLY;
            }
        }
    }
    return interface;
}

void interpreter_add_io_index(struct arena *arena, struct interpreter_io_list *list,
                              uint32_t io_index)
{
    *APPEND(arena, list->indices) = io_index;
    list->numbers[io_index] = list->indices.count;
}

static const char *varying_name(struct arena *arena, uint32_t slot)
{
    static const char *const names[IR_SLOT_TEXTURE_COORD] = {
        [IR_SLOT_HEADER] = "header",
        [IR_SLOT_POSITION] = "position",
        [IR_SLOT_CLIP] = "clip distances 0",
        [IR_SLOT_CLIP + 1] = "clip distances 1",
        [IR_SLOT_COLOR] = "front color",
        [IR_SLOT_BACK_COLOR] = "back color",
        [IR_SLOT_SECONDARY_COLOR] = "front secondary color",
        [IR_SLOT_BACK_SECONDARY_COLOR] = "back secondary color",
        [IR_SLOT_PRIMITIVE_ID] = "primitive ID",
        [IR_SLOT_POINT_COORD] = "point coordinate",
        [IR_SLOT_CLIP_VERTEX] = "clip vertex",
        [IR_SLOT_FOG] = "fog",
    };
    if (slot < IR_SLOT_TEXTURE_COORD)
        return names[slot];
    if (slot < IR_SLOT_GENERIC)
        return arena_format(arena, "texture coordinate %u", slot - IR_SLOT_TEXTURE_COORD);
    return arena_format(arena, "varying %u", slot - IR_SLOT_GENERIC);
}

const char *interpreter_io_name(struct arena *arena, enum stage stage, bool is_output,
                                uint32_t io_index)
{
    uint32_t slot = io_index % IR_LOCATION_COUNT / 4;
    char component = "xyzw"[io_index % 4];
    if (io_index >= FIRST_PATCH_IO_INDEX && slot < IR_PATCH_GENERIC) {
        return arena_format(arena, "%s level %u", slot == IR_PATCH_OUTER ? "outer" : "inner",
                            io_index % 4);
    }
    if (io_index >= FIRST_PATCH_IO_INDEX)
        return arena_format(arena, "patch varying %u.%c", slot - IR_PATCH_GENERIC, component);
    if (stage == STAGE_VERTEX && !is_output)
        return arena_format(arena, "attribute %u.%c", slot, component);
    if (stage != STAGE_FRAGMENT || !is_output)
        return arena_format(arena, "%s.%c", varying_name(arena, slot), component);
    if (io_index >= IR_LOCATION_DEPTH) {
        return io_index == IR_LOCATION_DEPTH     ? "depth"
               : io_index == IR_LOCATION_STENCIL ? "stencil"
                                                 : "sample mask";
    }
    if (slot == IR_SLOT_SECOND_SOURCE)
        return arena_format(arena, "second color.%c", component);
    return arena_format(arena, "color %u.%c", slot, component);
}
