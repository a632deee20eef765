/* Finds shaders in folders. Links are followed, and a folder is read once however many ways lead
 * to it, which also ends loops. */
#include "harness/corpus.h"

#include "harness/files.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <xxhash.h>

static const char *const container_suffixes[] = {".shader_test", ".spv", ".foz"};

/* glslang's. The compiler refuses the stages that it lacks, so that they are counted. */
static const char *const glsl_suffixes[] = {
    ".vert", ".tesc", ".tese", ".geom",  ".frag",  ".comp",  ".mesh",
    ".task", ".rgen", ".rint", ".rahit", ".rchit", ".rmiss", ".rcall",
};

struct identity {
    dev_t device;
    ino_t inode;
};

struct place {
    const char *path, *name;
};

struct walk {
    struct arena *arena;
    struct corpus corpus;
    void *folders_read; /* A `tsearch` tree of identities. */
    /* Read last, so that a folder that has a name of its own is found by that name. */
    LIST(struct place) linked_folders;
    string_list paths;
};

static bool is_glsl(const char *name)
{
    size_t length = strlen(name) - (ends_with(name, ".glsl") ? strlen(".glsl") : 0);
    const char *suffix = memrchr(name, '.', length);
    for (size_t i = 0; suffix && i < ARRAY_LENGTH(glsl_suffixes); i++)
        if (starts_with(suffix, glsl_suffixes[i]) &&
            suffix + strlen(glsl_suffixes[i]) == name + length)
            return true;
    return false;
}

static bool is_shader(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(container_suffixes); i++)
        if (ends_with(name, container_suffixes[i]))
            return true;
    return is_glsl(name);
}

static int by_identity(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct identity));
}

static void keep(void *node)
{
    (void)node;
}

static void add_file(struct walk *walk, struct place place, const struct stat *status)
{
    uint64_t modified = (uint64_t)status->st_mtime * 1000000000 + status->st_mtim.tv_nsec;
    *APPEND(walk->arena, walk->corpus.files) =
        (struct corpus_file){place.name, place.path, status->st_size, modified};
}

static void read_folder(struct walk *walk, struct place folder)
{
    struct arena *arena = walk->arena;
    struct stat status = {0};
    stat(folder.path, &status);
    struct identity *identity = NEW(arena, struct identity);
    identity->device = status.st_dev;
    identity->inode = status.st_ino;
    if (*(void **)tsearch(identity, &walk->folders_read, by_identity) != identity)
        return;

    string_list names = folder_entries(arena, folder.path);
    for (uint32_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        struct place entry = {path_join(arena, folder.path, name),
                              *folder.name ? path_join(arena, folder.name, name) : name};
        bool found = lstat(entry.path, &status) == 0;
        bool linked = found && S_ISLNK(status.st_mode);
        if (linked)
            found = stat(entry.path, &status) == 0;
        if (found && S_ISDIR(status.st_mode) && linked)
            *APPEND(arena, walk->linked_folders) = entry;
        else if (found && S_ISDIR(status.st_mode))
            read_folder(walk, entry);
        else if (is_shader(name) && (!found || S_ISREG(status.st_mode)))
            add_file(walk, entry,
                     found ? &status : &(struct stat){0}); /* A dead link gets a refusal. */
        else if (!found)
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
        const char *path = absolute_path(arena, paths.items[i]);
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
    walk->corpus.root = absolute_path(arena, root);
    for (uint32_t i = 0; i < walk->paths.count; i++) {
        const char *path = walk->paths.items[i];
        const char *absolute = absolute_path(arena, path);
        struct place place = {path, absolute + MIN(strlen(root), strlen(absolute))};
        struct stat status;
        if (is_folder(arena, path, &status))
            read_folder(walk, place);
        else
            add_file(walk, place, &status);
    }
    for (uint32_t i = 0; i < walk->linked_folders.count; i++)
        read_folder(walk, walk->linked_folders.items[i]);
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct corpus_file *)left)->name,
                  ((const struct corpus_file *)right)->name);
}

struct corpus corpus_find(struct arena *arena, string_list paths)
{
    struct walk walk = {.arena = arena, .paths = paths};
    const char *refusal = arena_attempt(arena, walk_paths, &walk);
    tdestroy(walk.folders_read, keep);
    if (refusal)
        refuse(arena, "%s", refusal);
    struct corpus_file *files = walk.corpus.files.items;
    if (!files)
        refuse(arena,
               "no shaders in %s: looked for .shader_test, .vert, .frag, .comp and "
               "glslang's other suffixes, .spv and .foz",
               join_strings(arena, paths, ", "));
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
    struct corpus subset = {.root = corpus->root};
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

static uint64_t mix(uint64_t hash, uint64_t more)
{
    return XXH3_64bits_withSeed(&more, sizeof more, hash);
}

/* Follows every `#include`, used or not: one too many only makes a stored result less reusable. */
static uint64_t hash_with_includes(struct arena *arena, const char *path, uint64_t hash,
                                   uint32_t *budget)
{
    size_t size;
    const char *text = file_contents(arena, path, &size);
    if (!text)
        return hash;
    hash = XXH3_64bits_withSeed(text, size, hash);
    for (const char *at = text; *budget && (at = strchr(at, '#'));) {
        at += 1 + strspn(at + 1, " \t");
        if (!starts_with(at, "include"))
            continue;
        at += strlen("include");
        at += strspn(at, " \t\"<");
        const char *name = arena_string(arena, at, strcspn(at, "\">\n"));
        const char *folder = arena_string(arena, path, strrchr(path, '/') - path);
        --*budget;
        hash = hash_with_includes(arena, *name == '/' ? name : path_join(arena, folder, name), hash,
                                  budget);
    }
    return hash;
}

uint64_t corpus_hash(struct arena *arena, const struct corpus *corpus, enum hash_basis basis)
{
    enum { INCLUDES_FOLLOWED = 1024, LARGEST_SCANNED = 1 << 24 };
    uint64_t hash = 0;
    for (uint32_t i = 0; i < corpus->files.count; i++) {
        const struct corpus_file *file = &corpus->files.items[i];
        size_t mark = arena->used;
        const char *path = path_join(arena, corpus->root, file->name);
        uint32_t budget = INCLUDES_FOLLOWED;
        hash = XXH3_64bits_withSeed(file->name, strlen(file->name), hash);
        if (is_glsl(file->name) && file->size < LARGEST_SCANNED)
            hash = hash_with_includes(arena, path, hash, &budget);
        else if (basis == HASH_BY_TIME)
            hash = mix(mix(hash, file->size), file->modified);
        else
            hash = mix(hash, file_hash(path));
        arena_release(arena, mark);
    }
    return hash;
}
