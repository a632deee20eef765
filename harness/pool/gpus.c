/* A worker compiles for one GPU, so a list never reaches it: it is taken apart here. */
#include "harness/pool/gpus.h"

#include "harness/corpus/suffix.h"
#include "harness/pool/environment.h"

#include <stdio.h>

static const char gpu_option[] = "gpu=", default_gpu[] = "gpu=kbl", mesa_prefix[] = "mesa:";

/* As with any option, the last counts. */
const char *gpus_named(const struct compiler_settings *settings)
{
    for (uint32_t i = settings->options.count; i--;)
        if (string_starts_with(settings->options.items[i], gpu_option))
            return settings->options.items[i] + strlen(gpu_option);
    return NULL;
}

static bool is_mesas(const char *listed)
{
    return string_starts_with(listed, mesa_prefix);
}

const char *gpus_plain_name(const char *listed)
{
    return listed + (is_mesas(listed) ? strlen(mesa_prefix) : 0);
}

/* Neither Windows nor the artifacts of a CI service take a colon. */
const char *gpus_file_label(struct arena *arena, const char *listed)
{
    return is_mesas(listed) ? arena_format(arena, "mesa-%s", gpus_plain_name(listed)) : listed;
}

string_list gpus_listed(struct arena *arena, const struct compiler_settings *settings)
{
    const char *text = gpus_named(settings);
    string_list gpus = {0};
    if (!text || !strchr(text, ','))
        return gpus;
    char *rest = arena_format(arena, "%s", text);
    for (const char *gpu; (gpu = strsep(&rest, ","));) {
        if (!*gpus_plain_name(gpu) || strpbrk(gpu, "@/ "))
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

static void set_gpus(struct arena *arena, struct compiler_settings *settings, const char *names)
{
    string_list others = without_option(arena, settings->options, gpu_option);
    settings->options = STRINGS(arena, arena_format(arena, "%s%s", gpu_option, names));
    strings_extend(arena, &settings->options, others);
}

static string_list listed_for(struct arena *arena, const struct compiler_settings *settings,
                              bool mesa)
{
    string_list all = gpus_listed(arena, settings), some = {0};
    for (uint32_t i = 0; i < all.count; i++)
        if (is_mesas(all.items[i]) == mesa)
            *APPEND(arena, some) = all.items[i];
    return some;
}

bool gpus_are_mixed(struct arena *arena, const struct compiler_settings *settings)
{
    return !settings->driver && listed_for(arena, settings, true).count;
}

void gpus_choose_driver(struct arena *arena, struct compiler_settings *settings)
{
    const char *names = gpus_named(settings);
    if (names && is_mesas(names) && !listed_for(arena, settings, false).count) {
        settings->driver = "mesa";
        if (!strchr(names, ','))
            set_gpus(arena, settings, gpus_plain_name(names));
    }
    if ((settings->command || settings->driver) &&
        (settings->check || settings->skips.count || settings->rules.count))
        refuse(arena, "--check, --skip and --rule work only with genc");
    gpus_listed(arena, settings);
}

/* Of options that are meant for genc and Mesa together, those of one of them. */
static string_list options_for(struct arena *arena, string_list options, bool mesa)
{
    string_list kept = {0};
    for (uint32_t i = 0; i < options.count; i++)
        if (mesa == (string_starts_with(options.items[i], "build=") ||
                     string_starts_with(options.items[i], "assembly=")))
            *APPEND(arena, kept) = options.items[i];
    return kept;
}

void gpus_add_options(struct arena *arena, struct compiler_settings *settings, string_list options)
{
    if (!gpus_are_mixed(arena, settings))
        options = options_for(arena, options, settings->driver);
    for (uint32_t i = 0; i < options.count && !settings->command; i++) {
        const char *option = options.items[i];
        const char *start = arena_string(arena, option, strcspn(option, "=") + 1);
        if (without_option(arena, settings->options, start).count == settings->options.count)
            *APPEND(arena, settings->options) = option;
    }
}

bool gpus_keep_genc(struct arena *arena, struct compiler_settings *settings)
{
    if (!gpus_are_mixed(arena, settings))
        return false;
    fprintf(stderr, "note: this compares genc with itself, so it leaves out %s\n",
            strings_join(arena, listed_for(arena, settings, true), ", "));
    const char *names = strings_join(arena, listed_for(arena, settings, false), ",");
    settings->options = options_for(arena, settings->options, false);
    set_gpus(arena, settings, names);
    return true;
}

struct compiler_settings gpus_settings_for(struct arena *arena,
                                           const struct compiler_settings *settings, uint32_t index)
{
    struct compiler_settings one = *settings;
    string_list gpus = gpus_listed(arena, settings);
    if (!gpus.count)
        return one;
    if (gpus_are_mixed(arena, settings)) {
        bool mesa = is_mesas(gpus.items[index]);
        if (mesa) {
            one = (struct compiler_settings){
                .driver = "mesa", .environment = one.environment, .no_cache = one.no_cache};
            environment_inherit(arena, &one);
        }
        one.options = options_for(arena, settings->options, mesa);
    }
    set_gpus(arena, &one, gpus_plain_name(gpus.items[index]));
    return one;
}

struct compiler gpus_compiler_for(struct arena *arena, const struct compiler *compiler,
                                  uint32_t index)
{
    struct compiler one = *compiler;
    one.settings = gpus_settings_for(arena, &compiler->settings, index);
    if (one.settings.driver && !compiler->settings.driver)
        one.source = (struct git_state){0}; /* The commit is genc's. */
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
    return suffix_is(file->file_name, ".shader_test") ? "OpenGL"
           : input_takes_macros(file->file_name)      ? NULL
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
    if (!gpus_named(&one.settings)) {
        one.settings.options = STRINGS(runtime->arena, default_gpu);
        strings_extend(runtime->arena, &one.settings.options, compiler->settings.options);
    }
    return gpus_probe(runtime, &one);
}

void gpus_check_drivers(struct runtime *runtime, const struct compiler *compiler,
                        const struct corpus *corpus)
{
    uint32_t count = MAX(gpus_listed(runtime->arena, &compiler->settings).count, 1);
    for (uint32_t i = 0; i < count; i++)
        if (gpus_settings_for(runtime->arena, &compiler->settings, i).driver)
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
