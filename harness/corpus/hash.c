/* A corpus's hash, which decides whether two runs compiled the same shaders. */
#include "harness/corpus/corpus.h"

#include "harness/corpus/suffix.h"
#include "harness/system/files.h"

#include <ctype.h>
#include <strings.h>
#include <xxhash.h>

/* For NAME.N.foz, where N is a number, the length of NAME. Otherwise 0. */
static size_t numbered_archive_stem(const char *name)
{
    if (!suffix_is_archive(name))
        return 0;
    size_t end = strlen(name) - strlen(".foz"), start = end;
    while (start && isdigit((unsigned char)name[start - 1]))
        start--;
    return start && start < end && name[start - 1] == '.' ? start - 1 : 0;
}

static uint64_t hash_contents(struct arena *arena, uint64_t hash, const char *root,
                              const struct corpus_file *file, enum corpus_hash_basis basis)
{
    if (file->text_hash)
        hash = file_hash_mix(hash, file->text_hash);
    if (suffix_is_glsl(file->file_name))
        return hash;
    if (basis == HASH_BY_TIME)
        return file_hash_mix(file_hash_mix(hash, file->size), file->modified);
    return file_hash_mix(hash, file_hash(path_join(arena, root, file->file_name)));
}

static uint64_t hash_file(struct arena *arena, uint64_t hash, const char *root,
                          const struct corpus_file *file, enum corpus_hash_basis basis)
{
    return hash_contents(arena, XXH3_64bits_withSeed(file->name, strlen(file->name), hash), root,
                         file, basis);
}

/* A pipeline in NAME.N.foz takes the modules that it lacks from NAME.foz and the other NAME.M.foz,
 * whether or not those are part of the corpus. */
static uint64_t hash_sibling_archives(struct arena *arena, uint64_t hash,
                                      const struct corpus *corpus, const char *archive,
                                      enum corpus_hash_basis basis)
{
    size_t stem = numbered_archive_stem(archive);
    const char *slash = strrchr(archive, '/');
    const char *folder = arena_string(arena, archive, slash ? slash + 1 - archive : 0);
    string_list names = folder_entries(arena, path_join(arena, corpus->root, folder));
    for (uint32_t i = 0; i < names.count; i++) {
        struct corpus_file file = {.name = arena_format(arena, "%s%s", folder, names.items[i])};
        struct stat status;
        if (strncmp(file.name, archive, stem) != 0 ||
            (numbered_archive_stem(file.name) != stem &&
             strcasecmp(file.name + stem, ".foz") != 0) ||
            corpus_file_named(corpus, file.name) ||
            stat(path_join(arena, corpus->root, file.name), &status) < 0)
            continue;
        file.file_name = file.name;
        file.size = status.st_size;
        file.modified = file_modified_at(&status);
        hash = hash_file(arena, hash, corpus->root, &file, basis);
    }
    return hash;
}

uint64_t corpus_hash(struct arena *arena, const struct corpus *corpus, enum corpus_hash_basis basis)
{
    uint64_t hash = 0;
    const char *family = ""; /* The archive whose siblings were hashed last. */
    for (uint32_t i = 0; i < corpus->files.count; i++) {
        const struct corpus_file *file = &corpus->files.items[i];
        size_t mark = arena->used, stem = numbered_archive_stem(file->file_name);
        hash = hash_file(arena, hash, corpus->root, file, basis);
        if (stem && (stem != numbered_archive_stem(family) ||
                     strncmp(family, file->file_name, stem) != 0)) {
            family = file->file_name;
            hash = hash_sibling_archives(arena, hash, corpus, family, basis);
        }
        arena_release(arena, mark);
    }
    return hash;
}

uint64_t corpus_file_hash(struct arena *arena, const struct corpus *corpus,
                          const struct corpus_file *file)
{
    size_t mark = arena->used;
    uint64_t hash = hash_contents(arena, 0, corpus->root, file, HASH_BY_CONTENTS);
    if (numbered_archive_stem(file->file_name))
        hash = hash_sibling_archives(arena, hash, &(struct corpus){.root = corpus->root},
                                     file->file_name, HASH_BY_CONTENTS);
    arena_release(arena, mark);
    return hash;
}
