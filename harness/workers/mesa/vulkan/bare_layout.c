/* Makes a pipeline layout from the descriptors and push constants that the shaders declare. */
#include "harness/workers/mesa/vulkan/bare.h"

enum {
    UNSIZED_ARRAY = 1024,
    LEAST_PUSH_CONSTANTS = 128, /* What every GPU has. */
};

struct bindings {
    VkDescriptorSetLayoutBinding *items;
    uint32_t count, capacity;
};

static void add_descriptor(struct bare *bare, const struct entry_point *shader, uint32_t variable,
                           struct bindings *sets, uint32_t *set_count)
{
    struct plan *plan = bare->plan;
    struct descriptor found;
    if (!entry_point_descriptor(shader, variable, &found))
        return;
    bool is_input = found.type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
    /* What the shader does not use is only there to keep the numbering of the rest. */
    if (!shader->used[variable] &&
        (is_input ||
         found.set >= plan->device->properties.properties.limits.maxBoundDescriptorSets))
        return;
    CHECK_LIMIT(plan, maxBoundDescriptorSets, found.set + 1ull);
    plan_require_value(plan, &vulkan_VkDescriptorType, found.type);
    *set_count = MAX(*set_count, found.set + 1);
    uint32_t count = found.count ? found.count : is_input ? 1 : UNSIZED_ARRAY;
    uint64_t first = module_decoration_value(shader->module, variable, NO_MEMBER,
                                             SpvDecorationInputAttachmentIndex);
    if (is_input)
        plan_check_limit(plan, "maxPerStageDescriptorInputAttachments", first + count,
                         MOST_LOCATIONS);
    for (uint32_t i = 0; is_input && i < count; i++)
        bare->subpass_inputs[first + i] = found.element;

    struct bindings *set = &sets[found.set];
    for (uint32_t i = 0; i < set->count; i++) {
        VkDescriptorSetLayoutBinding *alias = &set->items[i];
        if (alias->binding != found.binding)
            continue;
        if (!shader->used[variable])
            return;
        /* HLSL's way to say a combined image and sampler is to give both one binding. */
        if (alias->descriptorType != found.type &&
            MAX(alias->descriptorType, found.type) <= VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE)
            alias->descriptorType = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
        else if (alias->descriptorType != found.type)
            refuse(plan->arena, "%s uses set %u, binding %u as two types of descriptor", plan->what,
                   found.set, found.binding);
        alias->stageFlags |= shader->stage;
        alias->descriptorCount = MAX(alias->descriptorCount, count);
        return;
    }
    *APPEND(plan->arena, *set) =
        (VkDescriptorSetLayoutBinding){found.binding, found.type, count, shader->stage, NULL};
}

/* GPUs allow far more descriptors in a set that can be updated after it is bound. */
static struct object *add_set_layout(struct plan *plan, const struct bindings *set)
{
    VkDescriptorSetLayoutCreateInfo *info =
        KEEP(plan, VkDescriptorSetLayoutCreateInfo, TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO),
             .bindingCount = set->count, .pBindings = set->items);
    for (uint32_t i = 0; i < set->count; i++)
        if (set->items[i].descriptorCount >= UNSIZED_ARRAY)
            info->flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT;
    return plan_add(plan, TAG_SET_LAYOUT, plan->what, info);
}

struct object *bare_add_layout(struct bare *bare)
{
    struct plan *plan = bare->plan;
    struct bindings *sets =
        NEW_ARRAY(plan->arena, struct bindings,
                  plan->device->properties.properties.limits.maxBoundDescriptorSets);
    VkPushConstantRange *range = KEEP(plan, VkPushConstantRange, .stageFlags = bare->own_stages);
    uint32_t set_count = 0;
    for (const struct entry_point *shader = bare->first; shader <= bare->last; shader++) {
        const struct module *module = shader->module;
        for (uint32_t i = 0; i < module->variables.count; i++) {
            uint32_t variable = module->variables.items[i];
            if (!shader->used[variable])
                continue;
            add_descriptor(bare, shader, variable, sets, &set_count);
            if (module_storage(module, variable) != SpvStorageClassPushConstant)
                continue;
            uint64_t size = entry_point_size_of(shader, module_pointee(module, variable));
            CHECK_LIMIT(plan, maxPushConstantsSize, size);
            range->size = MAX(range->size, MAX(((uint32_t)size + 3) & ~3u, LEAST_PUSH_CONSTANTS));
        }
    }
    for (const struct entry_point *shader = bare->first; shader <= bare->last; shader++)
        for (uint32_t i = 0; i < shader->module->variables.count; i++)
            if (!shader->used[shader->module->variables.items[i]])
                add_descriptor(bare, shader, shader->module->variables.items[i], sets, &set_count);

    VkDescriptorSetLayout *handles = NEW_ARRAY(plan->arena, VkDescriptorSetLayout, set_count);
    for (uint32_t i = 0; i < set_count; i++)
        plan_refer(plan, &handles[i], add_set_layout(plan, &sets[i]));
    return plan_add(plan, TAG_PIPELINE_LAYOUT, plan->what,
                    KEEP(plan, VkPipelineLayoutCreateInfo, TYPE(PIPELINE_LAYOUT_CREATE_INFO),
                         .setLayoutCount = set_count, .pSetLayouts = handles,
                         .pushConstantRangeCount = range->size != 0, .pPushConstantRanges = range));
}
