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

struct session {
    struct arena lasting, scratch;
    int argument_count;
    char **arguments;
    const struct gpu *gpu;
    const char *build;
    bool assembly, worker;
    struct driver *driver;
    uint64_t build_hash;
    /* Of the file being compiled. */
    const char *path;
    struct program_result result;
};

static void set_option(struct session *session, const char *option)
{
    for (size_t i = 0; i < ARRAY_LENGTH(gpus); i++)
        if (!strcmp(option, arena_format(&session->lasting, "gpu=%s", gpus[i].name))) {
            session->gpu = &gpus[i];
            return;
        }
    if (!strncmp(option, "build=", strlen("build=")))
        session->build = option + strlen("build=");
    else if (!strcmp(option, "assembly=1") || !strcmp(option, "assembly=0"))
        session->assembly = option[strlen("assembly=")] == '1';
    else
        refuse(&session->lasting,
               "the Mesa driver has no option '%s'; it has gpu=bdw|kbl|icl|tgl, build=DIR and "
               "assembly=1",
               option);
}

static void read_arguments(struct session *session)
{
    static const struct option options[] = {
        {"option", required_argument, NULL, 'o'},
        {"worker", no_argument, NULL, 'w'},
        {"no-cache", no_argument, NULL, 'n'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    opterr = 0;
    for (int letter; (letter = getopt_long(session->argument_count, session->arguments, "h",
                                           options, NULL)) != -1;) {
        switch (letter) {
        case 'o': set_option(session, optarg); break;
        case 'w': session->worker = true; break;
        case 'n': break; /* Mesa's own cache is always off. */
        case 'h': puts(usage); exit(0);
        default:
            refuse(&session->lasting, "%s does not apply to the Mesa driver",
                   session->arguments[optind - 1]);
        }
    }
    if (!session->worker && optind == session->argument_count)
        refuse(&session->lasting, "%s", usage);
}

static void start(void *argument)
{
    struct session *session = argument;
    struct arena *arena = &session->lasting;
    read_arguments(session);
    if (session->build)
        session->build = use_build_folder(arena, session->build, session->arguments);
    session->driver = driver_open(arena, session->gpu->pci_id, session->assembly);
    if (session->build)
        require_driver_from(arena, session->build);
    if (session->worker)
        session->build_hash = hash_loaded_driver(arena);
}

static void compile(void *argument)
{
    struct session *session = argument;
    driver_compile(&session->scratch, session->driver, input_open(&session->scratch, session->path),
                   &session->result);
}

static void compile_file(void *context, const char *path, struct result_sink *sink)
{
    struct session *session = context;
    if (!sink_begin(sink, ""))
        return;
    session->path = path;
    session->result = (struct program_result){0};
    session->result.refusal = arena_attempt(&session->scratch, compile, session);
    sink_finish(sink, &session->result);
    arena_reset(&session->scratch);
}

int main(int argument_count, char **arguments)
{
    struct session session = {
        .argument_count = argument_count, .arguments = arguments, .gpu = gpus};
    arena_create(&session.lasting, 16 << 20);
    arena_create(&session.scratch, ARENA_DEFAULT_LIMIT);
    const char *failure = arena_attempt(&session.lasting, start, &session);
    int status = 2;
    if (failure) {
        fprintf(stderr, "genc-mesa: %s\n", failure);
    } else {
        const struct worker_compiler compiler = {
            .name = arena_format(&session.lasting, "%s %s", driver_version(session.driver),
                                 session.gpu->name),
            .build_hash = session.build_hash,
            .compile_file = compile_file,
            .context = &session,
        };
        status = session.worker
                     ? worker_serve(&compiler)
                     : worker_print(&compiler, arguments + optind, argument_count - optind);
    }
    /* Mesa is not torn down: that takes time, and the end of the process frees everything. */
    fflush(NULL);
    _exit(status);
}
