/* A file that holds no shader is passed over, unless an earlier version of it was a program. */
#include "harness/corpus/corpus.h"

static bool has_file(const struct corpus *corpus, const char *file_name)
{
    for (uint32_t i = 0; i < corpus->files.count; i++)
        if (!strcmp(corpus->files.items[i].file_name, file_name))
            return true;
    return false;
}

static string_list without_one(struct arena *arena, string_list names, const char *name)
{
    string_list rest = {0};
    for (uint32_t i = 0; i < names.count; i++)
        if (name && !strcmp(names.items[i], name))
            name = NULL;
        else
            *APPEND(arena, rest) = names.items[i];
    return rest;
}

bool corpus_keep_programs_of(struct arena *arena, struct corpus *corpus,
                             const struct corpus *earlier)
{
    struct corpus kept = *corpus;
    memset(&kept.files, 0, sizeof kept.files);
    bool was_program = false;
    for (uint32_t i = 0; i < corpus->non_programs.count; i++) {
        const struct corpus_file *file = &corpus->non_programs.items[i];
        if (!i || strcmp(file->file_name, file[-1].file_name) != 0) {
            was_program = has_file(earlier, file->file_name);
            if (was_program)
                kept.passed_over.files =
                    without_one(arena, kept.passed_over.files, basename(file->file_name));
        }
        if (was_program)
            *APPEND(arena, kept.files) = *file;
    }
    if (!kept.files.count)
        return false;
    for (uint32_t i = 0; i < corpus->files.count; i++)
        *APPEND(arena, kept.files) = corpus->files.items[i];
    corpus_sort(&kept);
    kept.skipped = skipped_describe(arena, &kept.passed_over);
    *corpus = kept;
    return true;
}
