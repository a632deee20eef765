/* genc-mesa: Mesa's Intel compiler behind the same interface as genc, for `run --driver mesa`. */
#include "harness/workers/mesa/build_folder.h"
#include "harness/workers/mesa/driver.h"

#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

static const char usage[] =
    "usage: genc-mesa [--option NAME=VALUE]... FILE...\n"
    "Prints a log line for each shader, as Mesa's Intel compiler counts it. No GPU is needed.\n"
    "  gpu=bdw|kbl|icl|tgl  the GPU to compile for (default kbl)\n"
    "  build=DIR            the Mesa built or installed in DIR, instead of the system's\n"
    "  assembly=1           keep each shader's assembly, for `shaderstat show` and `diff`";

static const struct gpu {
    const char *name;
    uint16_t pci_id;
} gpus[] = {{"kbl", 0x5912}, {"bdw", 0x1616}, {"icl", 0x8a52}, {"tgl", 0x9a49}};

struct mesa_worker {
    struct arena permanent, scratch;
    int argument_count;
    char **arguments;
    const struct gpu *gpu;
    const char *build;
    bool assembly, serves;
    struct mesa_driver *driver;
    uint64_t build_hash;
    /* Of the file being compiled. */
    const char *path;
    struct program_result result;
};

static void set_option(struct mesa_worker *worker, const char *option)
{
    for (size_t i = 0; i < ARRAY_LENGTH(gpus); i++)
        if (!strcmp(option, arena_format(&worker->permanent, "gpu=%s", gpus[i].name))) {
            worker->gpu = &gpus[i];
            return;
        }
    if (!strncmp(option, "build=", strlen("build=")))
        worker->build = option + strlen("build=");
    else if (!strcmp(option, "assembly=1") || !strcmp(option, "assembly=0"))
        worker->assembly = option[strlen("assembly=")] == '1';
    else
        refuse(&worker->permanent,
               "the Mesa driver has no option '%s'; it has gpu=bdw|kbl|icl|tgl, build=DIR and "
               "assembly=1",
               option);
}

static void read_arguments(struct mesa_worker *worker)
{
    static const struct option options[] = {
        {"option", required_argument, NULL, 'o'},
        {"worker", no_argument, NULL, 'w'},
        {"no-cache", no_argument, NULL, 'n'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    opterr = 0;
    for (int letter; (letter = getopt_long(worker->argument_count, worker->arguments, "h", options,
                                           NULL)) != -1;) {
        switch (letter) {
        case 'o': set_option(worker, optarg); break;
        case 'w': worker->serves = true; break;
        case 'n': break; /* Mesa's own cache is always off. */
        case 'h': puts(usage); exit(0);
        default:
            refuse(&worker->permanent, "%s does not apply to the Mesa driver",
                   worker->arguments[optind - 1]);
        }
    }
    if (!worker->serves && optind == worker->argument_count)
        refuse(&worker->permanent, "%s", usage);
}

static void start(void *argument)
{
    struct mesa_worker *worker = argument;
    struct arena *arena = &worker->permanent;
    read_arguments(worker);
    if (worker->build)
        worker->build = mesa_use_build_folder(arena, worker->build, worker->arguments);
    worker->driver = mesa_driver_open(arena, worker->gpu->pci_id, worker->assembly);
    if (worker->build)
        mesa_require_driver_from(arena, worker->build);
    if (worker->serves)
        worker->build_hash = mesa_hash_loaded_driver(arena);
}

static void compile(void *argument)
{
    struct mesa_worker *worker = argument;
    mesa_driver_compile(&worker->scratch, worker->driver,
                        input_open(&worker->scratch, worker->path), &worker->result);
}

static void compile_file(void *context, const char *path, struct result_sink *sink)
{
    struct mesa_worker *worker = context;
    if (!sink_begin(sink, ""))
        return;
    worker->path = path;
    worker->result = (struct program_result){0};
    worker->result.refusal = arena_attempt(&worker->scratch, compile, worker);
    sink_finish(sink, &worker->result);
    arena_reset(&worker->scratch);
}

int main(int argument_count, char **arguments)
{
    struct mesa_worker worker = {
        .argument_count = argument_count, .arguments = arguments, .gpu = gpus};
    arena_create(&worker.permanent, 16 << 20);
    arena_create(&worker.scratch, ARENA_DEFAULT_LIMIT);
    const char *failure = arena_attempt(&worker.permanent, start, &worker);
    int status = 2;
    if (failure) {
        fprintf(stderr, "genc-mesa: %s\n", failure);
    } else {
        const struct worker_compiler compiler = {
            .name = arena_format(&worker.permanent, "%s %s", mesa_driver_version(worker.driver),
                                 worker.gpu->name),
            .build_hash = worker.build_hash,
            .compile_file = compile_file,
            .context = &worker,
        };
        status = worker.serves
                     ? worker_serve(&compiler)
                     : worker_print(&compiler, arguments + optind, argument_count - optind);
    }
    /* Mesa is not torn down: that takes time, and the end of the process frees everything. */
    fflush(NULL);
    _exit(status);
}
