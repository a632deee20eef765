/* Each program becomes a plan, which is checked, created, reported on and destroyed. */
#include "harness/workers/mesa/vulkan/vulkan.h"

#include "harness/workers/mesa/vulkan/executables.h"
#include "input/input_limits.h"

#include <strings.h>

struct vulkan_driver {
    struct device_pool pool;
    bool assembly;
    const char *cache_folder, *version;
};

/* The compilation of one program. */
struct job {
    const struct vulkan_driver *driver;
    const struct input_file *file;
    struct result_sink *sink;
    uint32_t index;
    bool validated; /* The file is a module, and an earlier program found it valid. */
    struct fossil_reader reader;
    struct plan plan;
    struct program_result result;
};

struct vulkan_driver *vulkan_driver_open(struct arena *permanent, const char *library,
                                         bool assembly, bool uses_cache)
{
    struct vulkan_driver *driver = NEW(permanent, struct vulkan_driver);
    *driver = (struct vulkan_driver){
        {.library = library}, assembly, .cache_folder = uses_cache ? input_default_cache() : NULL};
    const struct device *device = device_get(permanent, &driver->pool, &(struct application){0}, 0);
    if (!device_find_offer(device, "pipelineExecutableInfo"))
        refuse(permanent, "%s lacks %s for this GPU, and so gives no statistics", library,
               VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME);
    driver->version = arena_format(permanent, "%s", device->driver.driverInfo);
    return driver;
}

const char *vulkan_driver_version(const struct vulkan_driver *driver)
{
    return driver->version;
}

static void plan_glsl(struct job *job)
{
    const struct input_program *program = input_load(
        job->plan.arena, job->file, job->index,
        &(struct input_options){.cache_folder = job->driver->cache_folder, .other_stages = true});
    if (program->refusal)
        refuse(job->plan.arena, "%s", program->refusal);
    struct bare_module modules[STAGE_COUNT];
    uint32_t count = 0;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        const struct input_stage *code = &program->stages[stage];
        if (!code->words)
            continue;
        const uint32_t *entry_point = next_instruction(code, NULL);
        while (instruction_opcode(entry_point) != SpvOpEntryPoint)
            entry_point = next_instruction(code, entry_point);
        modules[count++] = (struct bare_module){*code, entry_point[1]};
    }
    plan_bare_modules(&job->plan, modules, count, true);
    job->plan.source_hash = program->source_hash;
}

/* Not through input_load, which refuses the stages and capabilities that genc lacks. */
static void plan_entry_point(struct job *job)
{
    struct arena *arena = job->plan.arena;
    struct input_bytes bytes = input_read_bytes(arena, job->file->path, LIMIT_MODULE_MB);
    uint32_t *words = (uint32_t *)bytes.data;
    struct input_stage code = {.words = words,
                               .word_count = (uint32_t)(bytes.size / sizeof *words)};
    for (uint32_t i = code.word_count; i-- && words[0] != SpvMagicNumber;)
        words[i] = __builtin_bswap32(words[i]);
    uint32_t passed = 0;
    for (const uint32_t *at = NULL; (at = next_instruction(&code, at));) {
        code.entry_point =
            instruction_opcode(at) == SpvOpEntryPoint ? instruction_string(at, 3) : NULL;
        if (code.entry_point && passed++ == job->index) {
            plan_bare_modules(&job->plan, &(struct bare_module){code, at[1]}, 1, job->validated);
            job->validated = true;
            return;
        }
    }
    refuse(arena, "%s: the module has no entry point", job->file->path);
}

static void compile(void *argument)
{
    struct job *job = argument;
    struct plan *plan = &job->plan;
    if (job->file->section_count) {
        plan_glsl(job);
    } else if (!strcasecmp(strrchr(job->file->path, '.'), ".spv")) {
        plan_entry_point(job);
    } else {
        struct archive_entry entry = fossil_pipeline(job->file, job->index);
        job->reader.archive = entry.archive;
        plan->what = archive_describe(plan->arena, entry);
        plan_recorded_pipeline(plan, &job->reader, entry);
    }
    job->result.source_hash = plan->source_hash;
    VkPipelineCreateFlags flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
    if (job->driver->assembly)
        flags |= VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;
    executables_read(plan, plan_create(plan, flags), job->driver->assembly, job->sink,
                     &job->result);
    job->result.times = &plan->creation;
    job->result.time_count = 1;
}

void vulkan_compile_file(struct arena *scratch, struct vulkan_driver *driver,
                         const struct input_file *file, struct result_sink *sink)
{
    struct job job = {driver, file, .sink = sink};
    size_t mark = scratch->used;
    struct program_range wanted = sink_range(sink, file->program_count);
    for (job.index = wanted.first; job.index < wanted.end; job.index++) {
        if (!sink_begin(sink, input_suffix(file, job.index)))
            continue;
        job.reader = (struct fossil_reader){.arena = scratch};
        job.plan = (struct plan){scratch, file->path, driver->cache_folder, file->settings,
                                 .pool = &driver->pool};
        job.result = (struct program_result){0};
        job.result.refusal = fossil_attempt(&job.reader, compile, &job);
        /* Before the result, so that a crash in here is laid to this program and not the next. */
        plan_destroy(&job.plan);
        sink_finish(sink, &job.result);
        arena_release(scratch, mark);
    }
}
