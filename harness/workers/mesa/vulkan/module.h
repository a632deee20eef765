/* What a SPIR-V module asks of its pipeline. A module that is newer than the validator gets here
 * unchecked, so nothing is read that is not there: a missing operand is 0, and a missing
 * definition is refused. */
#ifndef HARNESS_WORKERS_MESA_VULKAN_MODULE_H
#define HARNESS_WORKERS_MESA_VULKAN_MODULE_H

#include "harness/workers/mesa/vulkan/tables.h"
#include "input/spirv_words.h"

enum { NO_MEMBER = -1 };

struct module {
    struct arena *arena;
    const char *what;
    struct input_stage code;
    uint32_t bound;
    const uint32_t **definitions;    /* Of types, constants, global variables and functions. */
    struct decoration **decorations; /* A list for each id, with those of its members. */
    LIST(uint32_t) variables;        /* The global ones. */
    uint32_t workgroup_size;         /* The constant that is that built-in, or 0. */
};

/* An entry point, as a stage of a pipeline uses it. */
struct entry_point {
    const struct module *module;
    const uint32_t *instruction;
    const char *name;
    VkShaderStageFlagBits stage;
    const VkSpecializationInfo *constants;
    bool *used; /* For each id: a variable that it or a function that it calls refers to. */
};

struct descriptor {
    uint32_t set, binding;
    uint32_t count; /* 0 if the array has no length. */
    VkDescriptorType type;
    const uint32_t *element; /* The type, without arrays. */
};

static inline uint32_t operand(const uint32_t *instruction, uint32_t index)
{
    return index < instruction_length(instruction) ? instruction[index] : 0;
}

const struct module *module_read(struct arena *arena, const char *what, struct input_stage code);

/* The definition of the id that is operand `index` of another, which must come after it. */
const uint32_t *module_operand(const struct module *module, const uint32_t *user, uint32_t index);

/* The operands of a decoration of an id, or of one of its members. NULL if it has none such. */
const uint32_t *module_decoration(const struct module *module, uint32_t id, int member,
                                  SpvDecoration decoration);
uint32_t module_decoration_value(const struct module *module, uint32_t id, int member,
                                 SpvDecoration decoration);

bool module_has_capability(const struct module *module, SpvCapability capability);
SpvStorageClass module_storage(const struct module *module, uint32_t variable);
const uint32_t *module_pointee(const struct module *module, uint32_t variable);

/* 0 for a model that Vulkan does not have. */
VkShaderStageFlagBits module_stage_of(SpvExecutionModel model);

struct entry_point module_entry_point(const struct module *module,
                                      const VkPipelineShaderStageCreateInfo *stage);

/* The OpExecutionMode of this mode, or NULL. */
const uint32_t *entry_point_mode(const struct entry_point *entry, SpvExecutionMode mode);

bool entry_point_lists(const struct entry_point *entry, uint32_t variable);

/* An integer constant after specialisation, or 0 if it cannot be worked out. */
uint32_t entry_point_constant(const struct entry_point *entry, const uint32_t *constant);

/* The bytes that a type takes: by its offsets and strides, or else with no padding. */
uint64_t entry_point_size_of(const struct entry_point *entry, const uint32_t *type);

/* Returns false for a variable that is no descriptor. */
bool entry_point_descriptor(const struct entry_point *entry, uint32_t variable,
                            struct descriptor *descriptor);

#endif
