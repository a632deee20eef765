/* Parts of a corpus, its files by name, and its settings as words. */
#include "harness/corpus/corpus.h"

#include "harness/corpus/paths.h"
#include "harness/corpus/suffix.h"

#include <stdlib.h>

static int in_order_of_name(const void *left, const void *right)
{
    return strcmp(((const struct corpus_file *)left)->name,
                  ((const struct corpus_file *)right)->name);
}

void corpus_sort(struct corpus *corpus)
{
    if (corpus->files.count)
        qsort(corpus->files.items, corpus->files.count, sizeof *corpus->files.items,
              in_order_of_name);
}

struct corpus corpus_subset(struct arena *arena, const struct corpus *corpus, const bool *wanted)
{
    struct corpus subset = *corpus;
    memset(&subset.files, 0, sizeof subset.files);
    for (uint32_t i = 0; i < corpus->files.count; i++)
        if (wanted[i])
            *APPEND(arena, subset.files) = corpus->files.items[i];
    subset.partial |= subset.files.count < corpus->files.count;
    return subset;
}

/* Round robin, so that each shard has its share of every application. */
struct corpus corpus_shard(struct arena *arena, const struct corpus *corpus,
                           struct corpus_shard shard)
{
    struct corpus part = *corpus;
    memset(&part.files, 0, sizeof part.files);
    for (uint32_t i = 0; i < corpus->files.count; i++) {
        struct corpus_file file = corpus->files.items[i];
        file.shard = i % shard.count + 1;
        if (file.shard == shard.index || suffix_is_archive(file.file_name))
            *APPEND(arena, part.files) = file;
    }
    return part;
}

static int has_name(const void *name, const void *file)
{
    return strcmp(name, ((const struct corpus_file *)file)->name);
}

const struct corpus_file *corpus_file_named(const struct corpus *corpus, const char *name)
{
    return corpus->files.count ? bsearch(name, corpus->files.items, corpus->files.count,
                                         sizeof *corpus->files.items, has_name)
                               : NULL;
}

int64_t corpus_file_of(const struct corpus *corpus, const char *program)
{
    char *name = strdup(program);
    const struct corpus_file *found = NULL;
    for (size_t length = strlen(program); name && length && !found; name[--length] = '\0')
        if (strchr(":#", program[length])) /* So that X=10 is not taken for X=1. */
            found = corpus_file_named(corpus, name);
    free(name);
    return found ? found - corpus->files.items : -1;
}

const char *corpus_typed_prefix(struct arena *arena, const struct corpus *corpus)
{
    if (corpus->project)
        return "";
    const char *prefix = NULL;
    for (uint32_t i = 0; i < corpus->files.count; i++) {
        const struct corpus_file *file = &corpus->files.items[i];
        if (!string_ends_with(file->path, file->file_name))
            return path_join(arena, corpus->root, "");
        size_t length = strlen(file->path) - strlen(file->file_name);
        prefix = prefix ? prefix : arena_string(arena, file->path, length);
        if (length != strlen(prefix) || !string_starts_with(file->path, prefix))
            return path_join(arena, corpus->root, "");
    }
    return prefix ? prefix : "";
}

/* A folder that shares nothing with the corpus's is the system's, and does not move with it. */
static const char *seen_from(struct arena *arena, const void *folder, const char *path)
{
    return folder && path_common(arena, folder, path)[1] ? path_relative(arena, folder, path)
                                                         : path;
}

static string_list words_seen_from(struct arena *arena, const struct input_settings *settings,
                                   const char *folder)
{
    struct input_settings mapped = paths_mapped(arena, settings, seen_from, folder);
    struct input_words words = input_settings_words(arena, &mapped);
    return (string_list){words.items, words.count, words.capacity};
}

static const char *start_of(struct arena *arena, const struct corpus *corpus,
                            enum corpus_paths paths)
{
    return paths == CORPUS_PATHS_TYPED       ? path_absolute(arena, ".")
           : paths == CORPUS_PATHS_FROM_ROOT ? corpus->root
                                             : NULL;
}

string_list corpus_settings_words(struct arena *arena, const struct corpus *corpus,
                                  const struct corpus_file *file, enum corpus_paths paths)
{
    const struct input_settings *settings = file->settings;
    if (!(settings->include_folders.count + settings->links.count) ||
        (paths == CORPUS_PATHS_TYPED && *file->path == '/'))
        paths = CORPUS_PATHS_ABSOLUTE;
    return words_seen_from(arena, settings, start_of(arena, corpus, paths));
}

string_list corpus_request_words(struct arena *arena, const struct corpus *corpus,
                                 enum corpus_paths paths)
{
    const struct input_variation *variation = &corpus->request.variation;
    string_list words =
        words_seen_from(arena, &variation->settings, start_of(arena, corpus, paths));
    for (uint32_t i = 0; i < variation->axes.count; i++) {
        const struct input_axis *axis = &variation->axes.items[i];
        string_list values = {0};
        for (uint32_t j = 0; j < axis->values.count; j++)
            *APPEND(arena, values) = axis->values.items[j];
        strings_sort(values);
        *APPEND(arena, words) =
            arena_format(arena, "--vary=%s=%s", axis->name, strings_join(arena, values, ","));
    }
    return words;
}

bool corpus_request_add(struct arena *arena, struct corpus_request *request, const char *root,
                        const char *word)
{
#define X(option, value, meaning) option,
    static const char *const options[] = {INPUT_VARIATION_OPTIONS(X)};
#undef X
    for (size_t i = 0; i < ARRAY_LENGTH(options); i++) {
        if (!string_starts_with(word, options[i]))
            continue;
        const char *value = word + strlen(options[i]) + (options[i][1] == '-');
        bool is_path = !strcmp(options[i], "-I") || !strcmp(options[i], "--link");
        input_variation_set(arena, &request->variation, options[i],
                            is_path ? path_from(arena, root, value) : value);
        return true;
    }
    return false;
}
