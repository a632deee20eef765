/* Keeps the builder's location in step with the instruction that is being translated. */
#include "spirv/module/debug_info.h"
#include "spirv/module/pointer.h"

static struct ir_location location_at(const struct spirv_translator *translator, uint32_t index)
{
    return translator->program->locations->list.items[index];
}

static uint32_t add(struct spirv_translator *translator, struct ir_location location)
{
    return ir_add_location(translator->arena, translator->program->locations, location);
}

void spirv_set_location(struct spirv_translator *translator, uint32_t offset)
{
    struct ir_location location = location_at(translator, translator->debug->locations[offset]);
    location.caller = translator->debug->caller;
    translator->builder.location = add(translator, location);
}

uint32_t spirv_location_of_join(struct spirv_translator *translator, uint32_t store)
{
    struct ir_location location = location_at(translator, translator->builder.location);
    location.variable = location_at(translator, store).variable;
    return add(translator, location);
}

static bool picks_components(spirv_instruction words)
{
    return opcode_of(words) == SpvOpVectorShuffle || opcode_of(words) == SpvOpCompositeExtract;
}

/* A swizzle loads the whole of an input, although it may want one component. A block ends in a
 * branch, so there is always an instruction after a load. */
static bool loads_input_for_swizzle(struct spirv_translator *translator, spirv_instruction words)
{
    if (opcode_of(words) != SpvOpLoad || translator->stage != STAGE_FRAGMENT)
        return false;
    const struct spirv_id *pointer = &translator->ids[words[3]];
    if (pointer->kind != ID_POINTER || pointer->pointer->variable->space != SPACE_IO)
        return false;
    spirv_instruction next = words + length_of(words);
    while (opcode_of(next) == SpvOpLine)
        next += length_of(next);
    return picks_components(next) && length_of(next) > 3 && next[3] == words[2];
}

static bool is_unclaimed(const struct ir_inst *inst)
{
    return !inst->location && !ir_op_is(inst->op, IR_INLINE);
}

/* Gives a location to a value that has none, and likewise to what it is made from. */
static void claim(struct spirv_translator *translator, ir_ref value, uint32_t location)
{
    struct ir_shader *shader = translator->builder.shader;
    struct spirv_debug *debug = translator->debug;
    *APPEND(translator->arena, debug->pending) = value;
    while (debug->pending.count) {
        struct ir_inst *inst = &shader->insts[debug->pending.items[--debug->pending.count]];
        if (!is_unclaimed(inst))
            continue;
        inst->location = location;
        for (unsigned which = 0; which < inst->count; which++)
            *APPEND(translator->arena, debug->pending) = ir_source(shader, inst, which);
    }
}

void spirv_claim_values(struct spirv_translator *translator, spirv_instruction words, ir_ref first)
{
    struct ir_shader *shader = translator->builder.shader;
    uint32_t location = translator->builder.location;
    bool leaves_them = translator->debug->unused[words - translator->words] ||
                       loads_input_for_swizzle(translator, words);
    for (ir_ref at = first; location && at < shader->count; at++) {
        struct ir_inst *inst = &shader->insts[at];
        if (leaves_them && ir_op_is(inst->op, IR_PURE)) {
            inst->location = IR_DRIVER_LOCATION;
            continue;
        }
        for (unsigned which = 0; which < inst->count; which++)
            claim(translator, ir_source(shader, inst, which), location);
    }
    const struct spirv_id *result =
        length_of(words) > 2 && words[2] < translator->id_count ? &translator->ids[words[2]] : NULL;
    if (!location || leaves_them || !result || translator->words + result->at != words ||
        result->kind != ID_VALUE)
        return;
    for (uint32_t at = 0; at < result->value.type->scalars; at++)
        claim(translator, result->value.scalars[at], location);
}
