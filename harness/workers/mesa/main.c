/* genc-mesa: Mesa's compilers behind the same interface as genc, for `run --driver mesa`.
 * The GPU picks the drivers, and each input picks OpenGL or Vulkan. */
#include "harness/workers/mesa/environment.h"
#include "harness/workers/mesa/opengl/opengl.h"
#include "harness/workers/mesa/probe.h"
#include "harness/workers/mesa/vulkan/vulkan.h"
#include "input/permutations.h"

#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

static const char usage[] =
    "usage: genc-mesa [--option NAME=VALUE]... FILE...\n"
    "       genc-mesa [--option NAME=VALUE]... --probe\n"
    "Prints a log line for each shader, as one of Mesa's compilers counts it. No GPU is needed.\n"
    "With --probe, says for each GPU and API whether it can be measured, or what is missing.\n"
    "  gpu=NAME    the GPU to compile for (default " MESA_DEFAULT_GPU ")\n"
    "  build=DIR   the Mesa built, installed or unpacked in DIR, instead of the system's\n"
    "  assembly=1  keep each shader's IR and assembly, for `shaderstat show` and `diff`";

enum { CANNOT_RUN = 2 };

struct mesa_worker {
    struct arena permanent, scratch;
    int argument_count;
    char **arguments;
    const char *gpu, *build;
    bool serves, probes;
    struct input_variation variation;
    struct mesa_drivers drivers;
    bool lacked_driver; /* Some input needed a driver that cannot be had. */
    int status;
    /* Of the file being compiled. */
    const char *path;
    const struct input_settings *settings;
    const struct input_file *file;
};

static void set_option(struct mesa_worker *worker, const char *option)
{
    if (!strncmp(option, "gpu=", strlen("gpu=")))
        worker->gpu = option + strlen("gpu=");
    else if (!strncmp(option, "build=", strlen("build=")))
        worker->build = option + strlen("build=");
    else if (!strcmp(option, "assembly=1") || !strcmp(option, "assembly=0"))
        worker->drivers.assembly = option[strlen("assembly=")] == '1';
    else
        refuse(&worker->permanent,
               "the Mesa driver has no option '%s'; it has gpu=NAME, build=DIR and assembly=1",
               option);
}

static void read_arguments(struct mesa_worker *worker)
{
    static const struct option options[] = {
        {"option", required_argument, NULL, 'o'},
        {"worker", no_argument, NULL, 'w'},
        {"probe", no_argument, NULL, 'p'},
        {"no-cache", no_argument, NULL, 'n'},
        {"help", no_argument, NULL, 'h'},
        INPUT_VARIATION_GETOPT_ROWS,
        {0},
    };
    opterr = 0;
    for (int letter; (letter = getopt_long(worker->argument_count, worker->arguments,
                                           "hD:I:", options, NULL)) != -1;) {
        if (input_variation_take(&worker->permanent, &worker->variation, letter, optarg))
            continue;
        switch (letter) {
        case 'o': set_option(worker, optarg); break;
        case 'w': worker->serves = true; break;
        case 'p': worker->probes = true; break;
        case 'n': worker->drivers.no_cache = true; break;
        case 'h':
            printf("%s\n\nHow files are read:\n", usage);
            input_variation_print_help();
            exit(0);
        default:
            refuse(&worker->permanent, "%s does not apply to the Mesa driver",
                   worker->arguments[optind - 1]);
        }
    }
    input_settings_check_paths(&worker->permanent, &worker->variation.settings);
    if (!worker->serves && !worker->probes && optind == worker->argument_count)
        refuse(&worker->permanent, "%s", usage);
}

static void open_file(void *argument)
{
    struct mesa_worker *worker = argument;
    worker->file = input_open_with(&worker->scratch, worker->path, worker->settings);
}

static enum mesa_api api_of(const struct input_file *file)
{
    return file->vulkan || !file->section_count ? MESA_VULKAN : MESA_OPENGL;
}

/* Returns NULL, or why the file cannot be handed to its driver. */
static const char *prepare(struct mesa_worker *worker, struct result_sink *sink)
{
    const char *refusal = arena_attempt(&worker->scratch, open_file, worker);
    if (refusal)
        return refusal;
    enum mesa_api api = api_of(worker->file);
    const char *missing = mesa_drivers_start(&worker->drivers, api);
    if (!missing)
        return NULL;
    if (mesa_drivers_start(&worker->drivers, api == MESA_OPENGL ? MESA_VULKAN : MESA_OPENGL))
        sink_stop(sink, missing);
    worker->lacked_driver = true;
    return arena_format(&worker->scratch, "%s: %s", worker->path, missing);
}

static void compile_file(void *context, const char *path, const struct input_settings *settings,
                         struct result_sink *sink)
{
    struct mesa_worker *worker = context;
    worker->path = path;
    worker->settings = settings;
    const char *refusal = prepare(worker, sink);
    if (refusal) {
        if (sink_begin(sink, ""))
            sink_finish(sink, &(struct program_result){.refusal = refusal});
    } else if (api_of(worker->file) == MESA_OPENGL) {
        opengl_compile_file(&worker->scratch, worker->drivers.opengl, worker->file, sink);
    } else {
        vulkan_compile_file(&worker->scratch, worker->drivers.vulkan, worker->file, sink);
    }
    arena_reset(&worker->scratch);
}

static void compile(struct mesa_worker *worker)
{
    const struct mesa_target *target = &worker->drivers.target;
    const struct worker_compiler compiler = {
        .name = worker->serves ? mesa_drivers_name(&worker->drivers) : "",
        .build_hash = worker->serves ? mesa_target_hash(target) : 0,
        .compile_file = compile_file,
        .context = worker,
    };
    if (worker->serves) {
        worker->status = worker_serve(&compiler);
        return;
    }
    int status = worker_print(&compiler, &worker->variation, worker->arguments + optind,
                              worker->argument_count - optind);
    worker->status = worker->lacked_driver ? CANNOT_RUN : status;
}

_Noreturn static void refuse_without_drivers(struct arena *arena, const struct mesa_target *target)
{
    const char *opengl = target->missing[MESA_OPENGL], *vulkan = target->missing[MESA_VULKAN];
    if (!target->gpu->platform->drivers[MESA_OPENGL].name)
        refuse(arena, "%s", vulkan);
    refuse(arena, "for OpenGL, %s. For Vulkan, %s", opengl, vulkan);
}

static void run(void *argument)
{
    struct mesa_worker *worker = argument;
    struct arena *arena = &worker->permanent;
    read_arguments(worker);
    const struct mesa_gpu *gpu = mesa_find_gpu(arena, worker->gpu ? worker->gpu : MESA_DEFAULT_GPU);
    struct mesa_build *build = mesa_build_open(arena, worker->build);
    if (worker->probes && !worker->gpu) {
        mesa_probe_every_gpu(arena, build);
        return;
    }
    struct mesa_target *target = &worker->drivers.target;
    *target = mesa_target_find(arena, build, gpu);
    if (target->libraries[MESA_OPENGL] || target->libraries[MESA_VULKAN])
        mesa_enter_environment(arena, target, worker->arguments);
    else if (!worker->probes)
        refuse_without_drivers(arena, target);
    if (worker->probes)
        mesa_probe_gpu(&worker->drivers);
    else
        compile(worker);
}

int main(int argument_count, char **arguments)
{
    struct mesa_worker worker = {.argument_count = argument_count,
                                 .arguments = arguments,
                                 .drivers.arena = &worker.permanent};
    arena_create(&worker.permanent, 64 << 20);
    arena_create(&worker.scratch, ARENA_DEFAULT_LIMIT);
    const char *failure = arena_attempt(&worker.permanent, run, &worker);
    if (failure)
        fprintf(stderr, "genc-mesa: %s\n", failure);
    /* Mesa is not torn down: that takes time, and the end of the process frees everything. */
    fflush(NULL);
    _exit(failure ? CANNOT_RUN : worker.status);
}
