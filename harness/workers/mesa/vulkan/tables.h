/* Facts from Vulkan's registry, which generate_tables.py writes during the build. A `need` is a
 * list of names with | between them, of which the device must have one. It is empty if none. */
#ifndef HARNESS_WORKERS_MESA_VULKAN_TABLES_H
#define HARNESS_WORKERS_MESA_VULKAN_TABLES_H

#define VK_NO_PROTOTYPES

#include "input/archive.h"

#include <vulkan/vulkan_core.h>

/* Begins the initialiser of a Vulkan struct. */
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name

struct vulkan_value {
    uint64_t value;
    const char *name, *need;
    bool is_newer; /* Than the registry, and so than the validator of SPIR-V beside it. */
};

struct vulkan_enum {
    const char *name;
    const struct vulkan_value *values;
    uint32_t count;
    bool is_mask;
};

enum field_kind {
    FIELD_IGNORED,
    FIELD_UNSIGNED,
    FIELD_SIGNED,
    FIELD_FLOAT,
    FIELD_ENUM,
    FIELD_STRING,
    FIELD_BYTES, /* In base64. */
    FIELD_HANDLE,
    FIELD_STRUCT,
};

/* A member of a struct, under the key that Fossilize gives it. */
struct vulkan_field {
    const char *key;
    uint16_t offset, size; /* The size is that of one element. */
    enum field_kind kind;
    const struct vulkan_enum *values;
    const struct vulkan_struct *type;
    enum archive_tag tag;
    const char *need; /* Of a number that is not 0. */
    bool is_pointer;
    uint8_t length;                    /* The number of elements, or 0 if that varies. */
    uint16_t count_offset, count_size; /* The member that then has it, if any. */
    bool may_be_null;                  /* Even though that member is not 0. */
};

struct vulkan_struct {
    const char *name, *need;
    size_t size;
    bool has_type; /* It begins with sType and pNext. */
    uint32_t type;
    const struct vulkan_field *fields;
    uint32_t field_count;
};

/* A struct that has only a VkBool32 for each feature, after sType and pNext. */
struct vulkan_features {
    uint32_t type;
    const char *need;
    uint32_t replaced_in; /* The minor version whose own struct has these features, or 0. */
    const char *names;    /* With spaces between them. */
};

extern const struct vulkan_struct *const vulkan_recorded_structs[]; /* Ends in NULL. */
extern const struct vulkan_struct vulkan_VkApplicationInfo, vulkan_VkSamplerCreateInfo,
    vulkan_VkDescriptorSetLayoutCreateInfo, vulkan_VkPipelineLayoutCreateInfo,
    vulkan_VkRenderPassCreateInfo, vulkan_VkRenderPassCreateInfo2,
    vulkan_VkGraphicsPipelineCreateInfo, vulkan_VkComputePipelineCreateInfo,
    vulkan_VkRayTracingPipelineCreateInfoKHR, vulkan_VkPipelineCreateFlags2CreateInfo;
extern const struct vulkan_enum vulkan_VkFormat, vulkan_VkDescriptorType,
    vulkan_VkPipelineCreateFlagBits, vulkan_capabilities, vulkan_spirv_extensions;

/* VkPhysicalDeviceFeatures2 is first, and a row of zeros is last. */
extern const struct vulkan_features vulkan_feature_structs[];

/* The members of VkPhysicalDeviceFloatControlsProperties, with spaces between them. */
extern const char vulkan_float_controls[];

static inline const struct vulkan_value *vulkan_find_value(const struct vulkan_enum *values,
                                                           uint64_t value)
{
    for (uint32_t i = 0; i < values->count; i++)
        if (values->values[i].value == value)
            return &values->values[i];
    return NULL;
}

/* The struct of this sType in the chain that begins at `first`, or NULL. */
static inline void *vulkan_find_in_chain(const void *first, uint32_t type)
{
    const VkBaseInStructure *link = first;
    while (link && link->sType != type)
        link = link->pNext;
    return (void *)link;
}

#define IN_CHAIN(first, name) vulkan_find_in_chain(first, VK_STRUCTURE_TYPE_##name)

#endif
