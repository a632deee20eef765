/* Gives the stages of a plan the values of --constant. */
#include "input/constants.h"

#include "harness/workers/mesa/vulkan/plan.h"

static bool has_id(struct input_constant_values values, uint32_t id)
{
    for (uint32_t i = 0; i < values.count; i++)
        if (values.items[i].constant.id == id)
            return true;
    return false;
}

void plan_specialize_stage(struct plan *plan, VkPipelineShaderStageCreateInfo *stage)
{
    static const VkSpecializationInfo none;
    struct arena *arena = plan->arena;
    if (!stage->module)
        return;
    const struct module *module = ((const struct object *)stage->module)->module;
    struct input_constant_values values =
        input_constants_for(arena, plan->what, plan->settings, &module->code, &plan->source_hash);
    if (!values.count)
        return;

    /* The new values go after the recorded ones, each in 8 bytes with its low ones first. */
    const VkSpecializationInfo *old =
        stage->pSpecializationInfo ? stage->pSpecializationInfo : &none;
    size_t start = (old->dataSize + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    uint64_t *data = NEW_ARRAY(arena, uint64_t, start + values.count);
    if (old->dataSize)
        memcpy(data, old->pData, old->dataSize);
    LIST(VkSpecializationMapEntry) entries = {0};
    for (uint32_t i = 0; i < old->mapEntryCount; i++)
        if (!has_id(values, old->pMapEntries[i].constantID))
            *APPEND(arena, entries) = old->pMapEntries[i];
    for (uint32_t i = 0; i < values.count; i++) {
        data[start + i] = values.items[i].constant.value;
        *APPEND(arena, entries) = (VkSpecializationMapEntry){
            values.items[i].constant.id, (start + i) * sizeof *data, values.items[i].size};
    }
    VkSpecializationInfo *info = NEW(arena, VkSpecializationInfo);
    *info = (VkSpecializationInfo){entries.count, entries.items,
                                   (start + values.count) * sizeof *data, data};
    stage->pSpecializationInfo = info;
}

static void specialize_stages(struct plan *plan, const VkPipelineShaderStageCreateInfo *stages,
                              uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        plan_specialize_stage(plan, (VkPipelineShaderStageCreateInfo *)&stages[i]);
}

void plan_specialize_pipelines(struct plan *plan)
{
    for (uint32_t i = 0; i < plan->objects.count; i++) {
        const struct object *object = plan->objects.items[i];
        const VkComputePipelineCreateInfo *compute = object->info;
        const VkGraphicsPipelineCreateInfo *graphics = object->info;
        const VkRayTracingPipelineCreateInfoKHR *rays = object->info;
        if (object->tag == TAG_COMPUTE_PIPELINE)
            specialize_stages(plan, &compute->stage, 1);
        else if (object->tag == TAG_GRAPHICS_PIPELINE)
            specialize_stages(plan, graphics->pStages, graphics->stageCount);
        else if (object->tag == TAG_RAY_TRACING_PIPELINE)
            specialize_stages(plan, rays->pStages, rays->stageCount);
    }
}
