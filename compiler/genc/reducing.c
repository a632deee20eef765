#include "genc/reducing.h"

#include "check/reduce/reduce.h"
#include "harness/system/strings.h"
#include "intel/lower/lower.h"
#include "spirv/spirv.h"

#include <errno.h>

struct audit {
    struct genc_session *session;
    struct arena *arena;
    const char *path;
    const struct input_settings *settings;
    const struct input_file *file;
    uint32_t index;
    struct reduce_flaws flaws;
};

static void open_file(void *argument)
{
    struct audit *audit = argument;
    audit->file = input_open_with(audit->arena, audit->path, audit->settings);
}

static void audit_program(void *argument)
{
    struct audit *audit = argument;
    struct arena *arena = audit->arena;
    const struct options *options = &audit->session->options;
    struct input_program input =
        *input_load(arena, audit->file, audit->index, &audit->session->input);
    if (input.refusal && audit->file->section_count)
        *APPEND(arena, audit->flaws) = REDUCE_NOT_STANDARD;
    if (input.refusal)
        refuse(arena, "%s", input.refusal);
    reduce_audit_text(arena, audit->file, &audit->flaws);
    input.robust |= options->robust;
    struct ir_program *program =
        spirv_translate_file(arena, options->features, audit->file, audit->index, &input);
    intel_lower(arena, options, program);
    reduce_audit_program(arena, options->features, program, &audit->flaws);
}

static void report_flaws(struct audit *audit, struct result_sink *sink)
{
    audit->flaws = (struct reduce_flaws){0};
    const char *refusal = arena_attempt(audit->arena, audit_program, audit);
    struct label labels[audit->flaws.count + 1];
    for (uint32_t at = 0; at < audit->flaws.count; at++)
        labels[at] = (struct label){audit->flaws.items[at], ""};
    struct shader_result shader = {"", "", .labels = labels, .label_count = audit->flaws.count};
    sink_finish(sink, &(struct program_result){refusal, .shaders = &shader, .shader_count = 1});
}

void genc_audit_file(void *context, const char *path, const struct input_settings *settings,
                     struct result_sink *sink)
{
    struct genc_session *session = context;
    struct audit audit = {session, &session->scratch, path, .settings = settings};
    const char *refusal = arena_attempt(audit.arena, open_file, &audit);
    if (refusal && sink_begin(sink, ""))
        sink_finish(sink, &(struct program_result){.refusal = refusal});
    for (; !refusal && audit.index < audit.file->program_count; audit.index++) {
        size_t mark = audit.arena->used;
        if (sink_begin(sink, input_suffix(audit.file, audit.index)))
            report_flaws(&audit, sink);
        arena_release(audit.arena, mark);
    }
    arena_reset(audit.arena);
}

static void print_sources(void *argument)
{
    struct genc_session *session = argument;
    struct arena *arena = &session->scratch;
    if (session->operand_count != 1 || session->variation.axes.count)
        refuse(arena, "--sources takes one file, and no --vary");
    reduce_print_sources(
        arena, input_open_with(arena, session->operands[0], &session->variation.settings), stdout);
}

int genc_print_sources(struct genc_session *session)
{
    const char *refusal = arena_attempt(&session->scratch, print_sources, session);
    if (refusal)
        fprintf(stderr, "genc: %s\n", refusal);
    return refusal ? 2 : 0;
}

void genc_suggest_reducing(struct genc_session *session, const char *path, const char *suffix,
                           const struct input_settings *settings,
                           const struct program_result *result)
{
    bool is_wrong = false;
    for (uint32_t at = 0; at < result->shader_count; at++)
        is_wrong |= result->shaders[at].check.verdict == VERDICT_WRONG;
    if (!is_wrong || session->task != TASK_COMPILE)
        return;
    struct arena *arena = &session->scratch;
    int folder = (int)(program_invocation_short_name - program_invocation_name);
    string_list words =
        STRINGS(arena, arena_format(arena, "%.*sshaderstat", folder, program_invocation_name),
                "reduce", "--check", "--no-project");
    for (uint32_t at = 0; at < session->code_options.count; at++)
        *APPEND(arena, words) = session->code_options.items[at];
    strings_extend(arena, &words, strings_of(arena, input_settings_words(arena, settings).items));
    ADD_STRINGS(arena, &words, "-o", "reduced",
                arena_format(arena, "%s%s%s", *path == '-' ? "./" : "", path, suffix));
    fprintf(stderr, "to reduce it: %s\n", strings_shell_command(arena, words));
}
