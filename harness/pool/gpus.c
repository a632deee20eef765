/* A worker compiles for one GPU, so a list never reaches it: it is taken apart here. */
#include "harness/pool/gpus.h"

#include "harness/corpus/suffix.h"

#include <stdio.h>

static const char gpu_option[] = "gpu=", default_gpu[] = "gpu=kbl";

/* As with any option, the last counts. */
static const char *named_gpus(const struct compiler_settings *settings)
{
    for (uint32_t i = settings->options.count; i--;)
        if (string_starts_with(settings->options.items[i], gpu_option))
            return settings->options.items[i] + strlen(gpu_option);
    return NULL;
}

string_list gpus_listed(struct arena *arena, const struct compiler_settings *settings)
{
    const char *text = named_gpus(settings);
    string_list gpus = {0};
    if (!text || !strchr(text, ','))
        return gpus;
    char *rest = arena_format(arena, "%s", text);
    for (const char *gpu; (gpu = strsep(&rest, ","));) {
        if (!*gpu || gpu[strcspn(gpu, "@/ ")])
            refuse(arena, "--option gpu takes names with commas between them, not '%s'", text);
        if (strings_contain(gpus, gpu))
            refuse(arena, "--option gpu names %s twice", gpu);
        *APPEND(arena, gpus) = gpu;
    }
    return gpus;
}

static string_list without_option(struct arena *arena, string_list options, const char *start)
{
    string_list kept = {0};
    for (uint32_t i = 0; i < options.count; i++)
        if (!string_starts_with(options.items[i], start))
            *APPEND(arena, kept) = options.items[i];
    return kept;
}

struct compiler_settings gpus_settings_for(struct arena *arena,
                                           const struct compiler_settings *settings, uint32_t index)
{
    struct compiler_settings one = *settings;
    string_list gpus = gpus_listed(arena, settings);
    if (gpus.count) {
        one.options = STRINGS(arena, arena_format(arena, "%s%s", gpu_option, gpus.items[index]));
        strings_extend(arena, &one.options, without_option(arena, settings->options, gpu_option));
    }
    return one;
}

struct compiler gpus_compiler_for(struct arena *arena, const struct compiler *compiler,
                                  uint32_t index)
{
    struct compiler one = *compiler;
    one.settings = gpus_settings_for(arena, &compiler->settings, index);
    return one;
}

gpu_support_list gpus_probe(struct runtime *runtime, const struct compiler *compiler)
{
    enum { GPU, DESCRIPTION, API, DRIVER, STATE, DETAIL, FIELD_COUNT };
    struct arena *arena = runtime->arena;
    struct process_command command = compiler_log_command(runtime, compiler);
    ADD_STRINGS(arena, &command.arguments, "--probe");
    struct process_result result = process_capture(runtime, &command);
    if (result.status)
        refuse(arena, "%s", *result.errors ? result.errors : "the compiler does not start");
    gpu_support_list found = {0};
    string_list lines = strings_split_lines(arena, result.output);
    for (uint32_t i = 0; i < lines.count; i++) {
        char *rest = arena_format(arena, "%s", lines.items[i]);
        const char *fields[FIELD_COUNT];
        for (int field = 0; field < FIELD_COUNT; field++)
            fields[field] = strsep(&rest, "\t");
        /* Any other line is a driver's own, as a debug flag may cause. */
        if (fields[DETAIL])
            *APPEND(arena, found) = (struct gpu_support){
                .gpu = fields[GPU],
                .description = fields[DESCRIPTION],
                .api = fields[API],
                .driver = strcmp(fields[DRIVER], "-") != 0 ? fields[DRIVER] : NULL,
                .detail = fields[DETAIL],
                .usable = !strcmp(fields[STATE], "ok"),
            };
    }
    return found;
}

/* NULL for GLSL, which is for either, as its text decides. */
static const char *api_of(const struct corpus_file *file)
{
    return suffix_is_glsl(file->name)              ? NULL
           : suffix_is(file->name, ".shader_test") ? "OpenGL"
                                                   : "Vulkan";
}

static void check_support(struct arena *arena, gpu_support_list apis, const struct corpus *corpus)
{
    string_list lacking = {0}, certainly_lacking = {0};
    bool any_usable = false;
    for (const struct gpu_support *api = apis.items; api < apis.items + apis.count; api++) {
        bool needed = false, perhaps_needed = false;
        for (uint32_t i = 0; i < corpus->files.count && !needed; i++) {
            const char *wanted = api_of(&corpus->files.items[i]);
            needed = wanted && !strcmp(wanted, api->api);
            perhaps_needed |= needed || !wanted;
        }
        any_usable |= perhaps_needed && api->usable;
        if (perhaps_needed && !api->usable && !strings_contain(lacking, api->detail))
            *APPEND(arena, lacking) = api->detail;
        if (needed && !api->usable)
            *APPEND(arena, certainly_lacking) = api->detail;
    }
    if (lacking.count && !any_usable)
        refuse(arena, "%s", strings_join(arena, lacking, "; "));
    for (uint32_t i = 0; i < certainly_lacking.count; i++)
        fprintf(stderr, "warning: some programs will be refused: %s\n", certainly_lacking.items[i]);
}

static gpu_support_list probe_one(struct runtime *runtime, const struct compiler *compiler,
                                  uint32_t index)
{
    struct compiler one = gpus_compiler_for(runtime->arena, compiler, index);
    if (!named_gpus(&one.settings)) {
        one.settings.options = STRINGS(runtime->arena, default_gpu);
        strings_extend(runtime->arena, &one.settings.options, compiler->settings.options);
    }
    return gpus_probe(runtime, &one);
}

void gpus_check_drivers(struct runtime *runtime, const struct compiler *compiler,
                        const struct corpus *corpus)
{
    uint32_t count = MAX(gpus_listed(runtime->arena, &compiler->settings).count, 1);
    for (uint32_t i = 0; compiler->settings.driver && i < count; i++)
        check_support(runtime->arena, probe_one(runtime, compiler, i), corpus);
}

void gpus_check_names(struct runtime *runtime, const struct compiler_settings *settings)
{
    struct compiler installed = {.settings = *settings};
    installed.settings.options = without_option(runtime->arena, settings->options, "build=");
    uint32_t count = MAX(gpus_listed(runtime->arena, settings).count, 1);
    for (uint32_t i = 0; settings->driver && i < count; i++)
        probe_one(runtime, &installed, i);
}
