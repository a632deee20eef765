/* The command spells out the program's own settings, so it needs neither `--vary` nor the project
 * file, and works from the folder where the run was begun. */
#include "harness/pool/reduce_hint.h"

#include "harness/pool/gpus.h"

#include <errno.h>

struct hinted_run {
    const struct run_plan *plan;
    uint32_t index;
};

static const char *hint(void *argument, const char *program, const char *stage)
{
    const struct hinted_run *run = argument;
    const struct run_plan *plan = run->plan;
    struct arena *arena = plan->context->arena;
    const struct corpus *corpus = plan->shaders.committed ? plan->shaders.committed : &plan->corpus;
    int64_t found = corpus_file_of(corpus, program);
    if (found < 0)
        return NULL;
    const struct corpus_file *file = &corpus->files.items[found];
    struct compiler_settings settings =
        gpus_settings_for(arena, &plan->compiler.settings, run->index);
    string_list words = STRINGS(arena, program_invocation_name, "reduce");
    strings_extend(arena, &words, compiler_settings_arguments(arena, &settings));
    strings_extend(arena, &words, plan->context->options->reduce_words);
    if (corpus->project || plan->context->options->request.no_project)
        ADD_STRINGS(arena, &words, "--no-project");
    strings_extend(arena, &words, corpus_settings_words(arena, corpus, file, CORPUS_PATHS_TYPED));
    ADD_STRINGS(arena, &words, "-o", "reduced",
                arena_format(arena, "%s%s%s%s%s", *file->path == '-' ? "./" : "", file->path,
                             program + strlen(file->name), *stage ? " " : "", stage));
    return arena_format(arena, "to reduce it: %s", strings_shell_command(arena, words));
}

void reduce_hint_print_faults(const struct run_plan *plan, uint32_t index, FILE *output)
{
    run_summary_print_hinted_faults(plan->context->database, plan->runs.items[index], hint,
                                    &(struct hinted_run){plan, index}, output);
}
