/* Finds shaders in folders. Links are followed, and a folder is read once however many ways lead
 * to it, which also ends loops. */
#include "harness/corpus/corpus.h"

#include "harness/corpus/includes.h"
#include "harness/corpus/skipped.h"

#include <ctype.h>
#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <xxhash.h>

static const char *const container_suffixes[] = {".shader_test", ".spv", ".foz"};

/* glslang's. The compiler refuses the stages that it lacks, so that they are counted. */
static const char *const glsl_suffixes[] = {
    ".vert", ".tesc", ".tese", ".geom",  ".frag",  ".comp",  ".mesh",
    ".task", ".rgen", ".rint", ".rahit", ".rchit", ".rmiss", ".rcall",
};

/* Hidden, and nobody's shaders, so not worth a mention. */
static const char *const version_control[] = {".git", ".hg", ".svn"};

struct place {
    const char *path, *name;
};

/* A file that is no shader, though one may include it. */
struct other_file {
    const char *name;
    struct file_identity identity;
};

struct walk {
    struct arena *arena;
    struct corpus corpus;
    void *folders_read; /* A `tsearch` tree of identities. */
    /* Read last, so that a folder that has a name of its own is found by that name. */
    LIST(struct place) linked_folders;
    string_list paths;
    struct includes includes;
    LIST(struct other_file) others;
    struct skipped skipped;
};

/* Whether the first `length` characters of the name end in the suffix, in any letter case. */
static bool has_suffix(const char *name, size_t length, const char *suffix)
{
    size_t size = strlen(suffix);
    return length >= size && !strncasecmp(name + length - size, suffix, size);
}

static bool is_glsl(const char *name)
{
    size_t length = strlen(name);
    length -= has_suffix(name, length, ".glsl") ? strlen(".glsl") : 0;
    for (size_t i = 0; i < ARRAY_LENGTH(glsl_suffixes); i++)
        if (has_suffix(name, length, glsl_suffixes[i]))
            return true;
    return false;
}

bool corpus_is_shader_name(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(container_suffixes); i++)
        if (has_suffix(name, strlen(name), container_suffixes[i]))
            return true;
    return is_glsl(name);
}

static bool is_version_control(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(version_control); i++)
        if (!strcmp(name, version_control[i]))
            return true;
    return false;
}

static int by_identity(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct file_identity));
}

static void keep(void *node)
{
    (void)node;
}

static uint64_t modified_at(const struct stat *status)
{
    return (uint64_t)status->st_mtime * 1000000000 + status->st_mtim.tv_nsec;
}

static void add_file(struct walk *walk, struct place place, const struct stat *status)
{
    struct corpus_file file = {place.name, place.path, status->st_size, modified_at(status), 0};
    if (is_glsl(place.name))
        file.text_hash = includes_hash_shader(
            &walk->includes, path_join(walk->arena, walk->corpus.root, place.name));
    *APPEND(walk->arena, walk->corpus.files) = file;
}

static void read_folder(struct walk *walk, struct place folder)
{
    struct arena *arena = walk->arena;
    struct stat status = {0};
    stat(folder.path, &status);
    struct file_identity *identity = NEW(arena, struct file_identity);
    *identity = file_identity(&status);
    if (*(void **)tsearch(identity, &walk->folders_read, by_identity) != identity)
        return;

    string_list names = folder_entries(arena, folder.path);
    for (uint32_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (is_version_control(name))
            continue;
        struct place entry = {path_join(arena, folder.path, name),
                              *folder.name ? path_join(arena, folder.name, name) : name};
        bool found = lstat(entry.path, &status) == 0;
        bool linked = found && S_ISLNK(status.st_mode), hidden = *name == '.';
        if (linked)
            found = stat(entry.path, &status) == 0;
        if (!found)
            status = (struct stat){0};
        if (S_ISDIR(status.st_mode) && hidden)
            *APPEND(arena, walk->skipped.hidden_folders) = entry.path;
        else if (S_ISDIR(status.st_mode) && linked)
            *APPEND(arena, walk->linked_folders) = entry;
        else if (S_ISDIR(status.st_mode))
            read_folder(walk, entry);
        else if (corpus_is_shader_name(name) && !hidden)
            add_file(walk, entry, &status); /* The compiler refuses a dead link or a pipe. */
        else if (found || hidden)
            *APPEND(arena, walk->others) = (struct other_file){name, file_identity(&status)};
        else
            fprintf(stderr, "warning: %s: %s\n", entry.path, strerror(errno));
    }
}

static bool is_folder(struct arena *arena, const char *path, struct stat *status)
{
    if (stat(path, status) < 0)
        refuse(arena, "%s: %s", path, strerror(errno));
    if (!S_ISDIR(status->st_mode) && !S_ISREG(status->st_mode))
        refuse(arena, "%s is neither a file nor a folder", path);
    return S_ISDIR(status->st_mode);
}

/* With a slash at its end. */
static const char *common_folder(struct arena *arena, string_list paths)
{
    char *common = NULL;
    for (uint32_t i = 0; i < paths.count; i++) {
        bool folder = is_folder(arena, paths.items[i], &(struct stat){0});
        const char *path = path_absolute(arena, paths.items[i]);
        path = folder ? path_join(arena, path, "") : path;
        common = common ? common : arena_string(arena, path, strlen(path));
        size_t length = 0;
        while (common[length] && common[length] == path[length])
            length++;
        ((char *)memrchr(common, '/', length))[1] = '\0';
    }
    return common;
}

static void walk_paths(void *argument)
{
    struct walk *walk = argument;
    struct arena *arena = walk->arena;
    const char *root = common_folder(arena, walk->paths);
    walk->corpus.root = path_absolute(arena, root);
    for (uint32_t i = 0; i < walk->paths.count; i++) {
        const char *path = walk->paths.items[i];
        const char *absolute = path_absolute(arena, path);
        struct place place = {path, absolute + MIN(strlen(root), strlen(absolute))};
        struct stat status;
        if (is_folder(arena, path, &status))
            read_folder(walk, place);
        else
            add_file(walk, place, &status);
    }
    for (uint32_t i = 0; i < walk->linked_folders.count; i++)
        read_folder(walk, walk->linked_folders.items[i]);
    for (uint32_t i = 0; i < walk->others.count; i++)
        if (!includes_contain(&walk->includes, walk->others.items[i].identity))
            *APPEND(arena, walk->skipped.files) = walk->others.items[i].name;
    walk->corpus.included = walk->includes.paths;
    walk->corpus.skipped = skipped_describe(arena, &walk->skipped);
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct corpus_file *)left)->name,
                  ((const struct corpus_file *)right)->name);
}

struct corpus corpus_find(struct arena *arena, string_list paths)
{
    struct walk walk = {.arena = arena, .paths = paths};
    includes_open(&walk.includes, arena);
    const char *refusal = arena_attempt(arena, walk_paths, &walk);
    includes_close(&walk.includes);
    tdestroy(walk.folders_read, keep);
    if (refusal)
        refuse(arena, "%s", refusal);
    struct corpus_file *files = walk.corpus.files.items;
    if (!files)
        refuse(arena,
               "no shaders in %s: looked for .shader_test, .vert, .frag, .comp and "
               "glslang's other suffixes, .spv and .foz%s",
               strings_join(arena, paths, ", "),
               walk.corpus.skipped ? arena_format(arena, "; %s", walk.corpus.skipped) : "");
    qsort(files, walk.corpus.files.count, sizeof *files, by_name);
    uint32_t distinct = 1;
    for (uint32_t i = 1; i < walk.corpus.files.count; i++)
        if (by_name(&files[i], &files[distinct - 1]))
            files[distinct++] = files[i];
    walk.corpus.files.count = distinct;
    return walk.corpus;
}

struct corpus corpus_subset(struct arena *arena, const struct corpus *corpus, const bool *wanted)
{
    struct corpus subset = {
        .root = corpus->root, .included = corpus->included, .skipped = corpus->skipped};
    for (uint32_t i = 0; i < corpus->files.count; i++)
        if (wanted[i])
            *APPEND(arena, subset.files) = corpus->files.items[i];
    return subset;
}

/* Dealt out like cards, so that each shard has its share of every application. */
struct corpus corpus_shard(struct arena *arena, const struct corpus *corpus, uint32_t shard,
                           uint32_t shard_count)
{
    bool *wanted = NEW_ARRAY(arena, bool, corpus->files.count);
    for (uint32_t i = shard - 1; i < corpus->files.count; i += shard_count)
        wanted[i] = true;
    return corpus_subset(arena, corpus, wanted);
}

int64_t corpus_file_of(const struct corpus *corpus, const char *program)
{
    char *name = strdup(program);
    const struct corpus_file key = {.name = name}, *found = NULL;
    for (size_t length = strlen(program); name && length && corpus->files.count && !found;) {
        found = bsearch(&key, corpus->files.items, corpus->files.count, sizeof key, by_name);
        name[--length] = '\0';
    }
    free(name);
    return found ? found - corpus->files.items : -1;
}

/* For NAME.N.foz, where N is a number, the length of NAME. Otherwise 0. */
static size_t numbered_archive_stem(const char *name)
{
    if (!has_suffix(name, strlen(name), ".foz"))
        return 0;
    size_t end = strlen(name) - strlen(".foz"), start = end;
    while (start && isdigit((unsigned char)name[start - 1]))
        start--;
    return start && start < end && name[start - 1] == '.' ? start - 1 : 0;
}

static uint64_t hash_file(struct arena *arena, uint64_t hash, const char *root,
                          const struct corpus_file *file, enum corpus_hash_basis basis)
{
    hash = XXH3_64bits_withSeed(file->name, strlen(file->name), hash);
    if (is_glsl(file->name))
        return file_hash_mix(hash, file->text_hash);
    if (basis == HASH_BY_TIME)
        return file_hash_mix(file_hash_mix(hash, file->size), file->modified);
    return file_hash_mix(hash, file_hash(path_join(arena, root, file->name)));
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
            bsearch(&file, corpus->files.items, corpus->files.count, sizeof file, by_name) ||
            stat(path_join(arena, corpus->root, file.name), &status) < 0)
            continue;
        file.size = status.st_size;
        file.modified = modified_at(&status);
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
        size_t mark = arena->used, stem = numbered_archive_stem(file->name);
        hash = hash_file(arena, hash, corpus->root, file, basis);
        if (stem &&
            (stem != numbered_archive_stem(family) || strncmp(family, file->name, stem) != 0)) {
            family = file->name;
            hash = hash_sibling_archives(arena, hash, corpus, family, basis);
        }
        arena_release(arena, mark);
    }
    return hash;
}
