/* genc: the compiler as a command. */
#include "genc/session.h"

#include "check/piglit/piglit.h"
#include "check/prove/launch.h"
#include "genc/reducing.h"
#include "genc/times.h"
#include "intel/intel.h"
#include "intel/isa/code.h"
#include "support/version.h"

#include <stdlib.h>

enum { LASTING_LIMIT = 64 << 20 };

struct command_line {
    struct genc_session *session;
    int count;
    char **arguments;
};

static void start(void *argument)
{
    const struct command_line *line = argument;
    genc_read_arguments(line->session, line->count, line->arguments);
}

static int compile_files(struct genc_session *session)
{
    const struct worker_property glslang = {"glslang", input_glslang_version()};
    const struct worker_compiler compiler = {
        .name = "genc " SHADERSTAT_VERSION,
        .rule_names = rule_table_names(&session->lasting, &session->rule_table),
        .rule_count = session->rule_table.rules.count,
        .properties = &glslang,
        .property_count = 1,
        .compile_file = session->audit ? genc_audit_file : genc_compile_file,
        .context = session,
    };
    lap_clock_lap(&session->stopwatch.clock);
    int status = session->task == TASK_SERVE
                     ? worker_serve(&compiler)
                     : worker_print(&compiler, &session->variation, session->operands,
                                    session->operand_count);
    if (session->options.stopwatch && session->task != TASK_SERVE)
        genc_print_times(session);
    if (session->task == TASK_COMPILE && !session->compiled_any) {
        if (session->chosen_program)
            fprintf(stderr, "genc: no program with the suffix '%s' was compiled\n",
                    session->chosen_program);
        else
            fputs("genc: no program was compiled\n", stderr);
        return 2;
    }
    return status;
}

static int perform(struct genc_session *session)
{
    char **operands = session->operands;
    int count = session->operand_count;
    switch (session->task) {
    case TASK_TEST:
        return piglit_test_files(&session->scratch, &session->input, &session->optimiser, operands,
                                 count);
    case TASK_SOURCES: return genc_print_sources(session);
    case TASK_PROVE: return prove_launch(operands[0]);
    case TASK_ESTIMATE: return gen_estimate_files(session->options.device, operands, count);
    case TASK_DISASSEMBLE: return gen_disassemble_files(session->options.device, operands, count);
    default: return compile_files(session);
    }
}

/* For `shaderstat gpus`, in the form that docs/contributor/worker-protocol.md gives. */
static int print_gpus(void)
{
    static const char *const apis[] = {"OpenGL", "Vulkan"};
    for (unsigned device = 0; device < intel_device_count; device++)
        for (unsigned api = 0; api < ARRAY_LENGTH(apis); api++)
            printf("%s\t%s\t%s\tgenc\tok\tgenc " SHADERSTAT_VERSION "\n",
                   intel_devices[device].name, intel_devices[device].full_name, apis[api]);
    return 0;
}

int main(int count, char **arguments)
{
    if (count == 2 && !strcmp(arguments[1], "--probe"))
        return print_gpus();
    struct genc_session session = {0};
    arena_create(&session.lasting, LASTING_LIMIT);
    arena_create(&session.scratch, ARENA_DEFAULT_LIMIT);
    const char *mistake =
        arena_attempt(&session.lasting, start, &(struct command_line){&session, count, arguments});
    if (mistake)
        fprintf(stderr, "genc: %s\n", mistake);
    int status = mistake ? 2 : perform(&session);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("genc: standard output");
        status = 2;
    }
    free((char *)session.input.cache_folder);
    return status;
}
