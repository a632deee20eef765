/* Keeps the builder's location in step with the instruction that is being translated. */
#include "spirv/module/debug_info.h"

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

/* A block ends in a branch, so there is always an instruction after a load. */
static bool is_load_of_whole(spirv_instruction words)
{
    if (opcode_of(words) != SpvOpLoad)
        return false;
    spirv_instruction next = words + length_of(words);
    while (opcode_of(next) == SpvOpLine)
        next += length_of(next);
    return !picks_components(next) || length_of(next) < 4 || next[3] != words[2];
}

void spirv_locate_inputs(struct spirv_translator *translator, spirv_instruction words)
{
    if ((!picks_components(words) && !is_load_of_whole(words)) ||
        translator->ids[words[2]].kind != ID_VALUE)
        return;
    struct ir_builder *builder = &translator->builder;
    struct spirv_value value = translator->ids[words[2]].value;
    for (uint32_t at = 0; at < value.type->scalars; at++) {
        struct ir_inst *inst = &builder->shader->insts[value.scalars[at]];
        if (inst->op != IR_INTERPOLATE || builder->notes[value.scalars[at]].uses++)
            continue;
        struct ir_location location = location_at(translator, builder->location);
        location.variable = location_at(translator, inst->location).variable;
        inst->location = add(translator, location);
    }
}
