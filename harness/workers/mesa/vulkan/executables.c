#include "harness/workers/mesa/vulkan/executables.h"

#include <inttypes.h>

/* Sets `items` and `count` to all that vkGetPipelineExecutableNAMEKHR gives. */
#define QUERY(plan, name, subject, element, items, count)                                        \
    do {                                                                                         \
        const struct device *owner = (plan)->device;                                             \
        expect_success(plan, VK(owner, GetPipelineExecutable##name##KHR)(owner->handle, subject, \
                                                                         &(count), NULL));       \
        (items) = arena_zeroed((plan)->arena, count, sizeof *(items));                           \
        for (uint32_t each = 0; each < (count); each++)                                          \
            (items)[each].sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_##element##_KHR;         \
        expect_success(plan, VK(owner, GetPipelineExecutable##name##KHR)(owner->handle, subject, \
                                                                         &(count), items));      \
    } while (0)

static void expect_success(struct plan *plan, VkResult result)
{
    if (result < VK_SUCCESS)
        refuse(plan->arena, "%s: the driver fails to describe the pipeline (VkResult %d)",
               plan->what, result);
}

static double number_of(const VkPipelineExecutableStatisticKHR *statistic)
{
    switch (statistic->format) {
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR: return statistic->value.b32;
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR: return (double)statistic->value.i64;
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR: return (double)statistic->value.u64;
    default: return statistic->value.f64;
    }
}

/* Vulkan has no units, so they are taken from the driver's description. Nor has it directions:
 * schema.sql has those by name, for a run and for Fossilize's CSV alike. */
static const char *unit_of(const char *description)
{
    static const struct {
        const char *words, *unit;
    } units[] = {{"bytes", "bytes"},
                 {"dwords", "dwords"},
                 {"16-bit", "16-bit registers"},
                 {"in vec4", "vec4s"}};
    for (size_t i = 0; i < ARRAY_LENGTH(units); i++)
        if (strstr(description, units[i].words))
            return units[i].unit;
    return NULL;
}

/* NULL unless the statistic is a hash. Those are written as Fossilize writes them. */
static const char *hash_text(struct arena *arena, const VkPipelineExecutableStatisticKHR *statistic)
{
    if (strstr(statistic->name, " hash"))
        return arena_format(arena, "0x%016" PRIx64, statistic->value.u64);
    return strcmp(statistic->name, "Hash") ? NULL
                                           : arena_format(arena, "%" PRIu64, statistic->value.u64);
}

static void read_statistics(struct plan *plan, const VkPipelineExecutableInfoKHR *executable,
                            uint32_t subgroup_size, struct result_sink *sink,
                            struct shader_result *shader)
{
    VkPipelineExecutableStatisticKHR *statistics;
    uint32_t count = 0;
    QUERY(plan, Statistics, executable, STATISTIC, statistics, count);
    struct measure *measures = NEW_ARRAY(plan->arena, struct measure, count + 1);
    struct label *labels = NEW_ARRAY(plan->arena, struct label, count);
    shader->measures = measures;
    shader->labels = labels;
    for (uint32_t i = 0; i < count; i++) {
        const VkPipelineExecutableStatisticKHR *statistic = &statistics[i];
        const char *hash = hash_text(plan->arena, statistic);
        if (hash) {
            labels[shader->label_count++] = (struct label){statistic->name, hash};
            continue;
        }
        measures[shader->measure_count++] = (struct measure){statistic->name, number_of(statistic)};
        sink_describe(sink, &(struct measure_description){statistic->name, DIRECTION_UNSTATED,
                                                          unit_of(statistic->description),
                                                          statistic->description});
    }
    measures[shader->measure_count++] = (struct measure){"Subgroup size", subgroup_size};
}

/* Several representations of one kind follow each other, each under its name. */
static void add_text(struct plan *plan, struct listing *listing, const char *name, const char *text)
{
    const char *joined =
        arena_format(plan->arena, "%s%s%s%s%s", listing->data ? (const char *)listing->data : "",
                     name ? "; " : "", name ? name : "", name ? "\n" : "", text);
    if (strchr(joined, '\0')[-1] != '\n')
        joined = arena_format(plan->arena, "%s\n", joined);
    *listing = (struct listing){.data = joined, .size = strlen(joined)};
}

/* Turnip heads its code with a hash of the input, and follows it with its statistics under a serial
 * number. Either would make the same code look changed. */
static const char *without_remarks(char *text)
{
    char *out = text;
    for (const char *line = text, *end; *line; line = end) {
        end = strchrnul(line, '\n');
        end += *end != '\0';
        size_t length = (size_t)(end - line);
        if (strncmp(line, "Native code for ", strlen("Native code for ")) != 0 &&
            !(*line == ';' && memmem(line, length, " prog ", strlen(" prog "))))
            out = (char *)memmove(out, line, length) + length;
    }
    *out = '\0';
    return text;
}

static void read_listings(struct plan *plan, const VkPipelineExecutableInfoKHR *executable,
                          struct shader_result *shader)
{
    const struct device *device = plan->device;
    VkPipelineExecutableInternalRepresentationKHR *texts;
    uint32_t count = 0;
    QUERY(plan, InternalRepresentations, executable, INTERNAL_REPRESENTATION, texts, count);
    for (uint32_t i = 0; i < count; i++)
        texts[i].pData = arena_zeroed(plan->arena, texts[i].dataSize + 1, 1);
    expect_success(plan, VK(device, GetPipelineExecutableInternalRepresentationsKHR)(
                             device->handle, executable, &count, texts));
    for (uint32_t i = 0; i < count; i++) {
        if (!texts[i].isText || !*(const char *)texts[i].pData)
            continue;
        if (strcasestr(texts[i].name, "assembly"))
            add_text(plan, &shader->assembly, NULL, without_remarks(texts[i].pData));
        else
            add_text(plan, &shader->ir, texts[i].name, texts[i].pData);
    }
}

void executables_read(struct plan *plan, VkPipeline pipeline, bool with_listings,
                      struct result_sink *sink, struct program_result *result)
{
    VkPipelineInfoKHR info = {TYPE(PIPELINE_INFO_KHR), .pipeline = pipeline};
    VkPipelineExecutablePropertiesKHR *executables;
    uint32_t count = 0, kept = 0;
    QUERY(plan, Properties, &info, PROPERTIES, executables, count);
    struct shader_result *shaders = NEW_ARRAY(plan->arena, struct shader_result, count);
    struct listing *irs = NEW_ARRAY(plan->arena, struct listing, count);
    for (uint32_t i = 0; i < count; i++) {
        if (executables[i].stages && !(executables[i].stages & plan->reported))
            continue;
        VkPipelineExecutableInfoKHR executable = {TYPE(PIPELINE_EXECUTABLE_INFO_KHR),
                                                  .pipeline = pipeline, .executableIndex = i};
        struct shader_result *shader = &shaders[kept++];
        *shader = (struct shader_result){.stage = executables[i].name, .variant = ""};
        read_statistics(plan, &executable, executables[i].subgroupSize, sink, shader);
        if (with_listings)
            read_listings(plan, &executable, shader);
        /* A variant of a stage, such as Turnip's for binning, may come without the IR they share.
         */
        irs[i] = shader->ir;
        for (uint32_t j = 0; j < i && !shader->ir.size; j++)
            if (executables[j].stages == executables[i].stages)
                shader->ir = irs[j];
    }
    if (!kept)
        refuse(plan->arena, "%s: the driver reports no executable for it", plan->what);
    result->shaders = shaders;
    result->shader_count = kept;
}
