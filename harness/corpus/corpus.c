/* Finds shaders in folders. Links are followed, and a folder is read once however many ways lead
 * to it, which also ends loops. */
#include "harness/corpus/corpus.h"

#include "harness/corpus/includes.h"
#include "harness/corpus/skipped.h"
#include "harness/corpus/suffix.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

/* Hidden, and nobody's shaders, so not worth a mention. */
static const char *const version_control[] = {".git", ".hg", ".svn"};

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
    LIST(struct corpus_place) linked_folders;
    string_list paths;
    struct includes includes;
    LIST(struct other_file) others;
    struct skipped skipped;
};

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

/* The nodes are the arena's. */
static void free_nothing(void *node)
{
    (void)node;
}

static void add_file(struct walk *walk, struct corpus_place place, const struct stat *status)
{
    struct corpus_file file = {place.name, place.path, status->st_size,
                               .modified = file_modified_at(status)};
    if (suffix_is_glsl(place.name))
        file.text_hash = includes_hash_shader(
            &walk->includes, path_join(walk->arena, walk->corpus.root, place.name));
    *APPEND(walk->arena, walk->corpus.files) = file;
}

static void read_folder(struct walk *walk, struct corpus_place folder)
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
        struct corpus_place entry = {path_join(arena, folder.path, name),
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
        else if (suffix_is_shader(name) && !hidden)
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
        struct corpus_place place = {path, absolute + MIN(strlen(root), strlen(absolute))};
        *APPEND(arena, walk->corpus.operands) = place;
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
    tdestroy(walk.folders_read, free_nothing);
    if (refusal)
        refuse(arena, "%s", refusal);
    struct corpus_file *files = walk.corpus.files.items;
    if (!files)
        refuse(arena, "no shaders in %s: looked for %s%s", strings_join(arena, paths, ", "),
               suffix_describe_all(arena),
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
    struct corpus subset = *corpus;
    memset(&subset.files, 0, sizeof subset.files);
    for (uint32_t i = 0; i < corpus->files.count; i++)
        if (wanted[i])
            *APPEND(arena, subset.files) = corpus->files.items[i];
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
        if (file.shard == shard.index || suffix_is_archive(file.name))
            *APPEND(arena, part.files) = file;
    }
    return part;
}

const struct corpus_file *corpus_file_named(const struct corpus *corpus, const char *name)
{
    const struct corpus_file key = {.name = name};
    return corpus->files.count
               ? bsearch(&key, corpus->files.items, corpus->files.count, sizeof key, by_name)
               : NULL;
}

int64_t corpus_file_of(const struct corpus *corpus, const char *program)
{
    char *name = strdup(program);
    const struct corpus_file *found = NULL;
    for (size_t length = strlen(program); name && length && !found; name[--length] = '\0')
        found = corpus_file_named(corpus, name);
    free(name);
    return found ? found - corpus->files.items : -1;
}

const char *corpus_typed_prefix(struct arena *arena, const struct corpus *corpus)
{
    const char *prefix = NULL;
    for (uint32_t i = 0; i < corpus->files.count; i++) {
        const struct corpus_file *file = &corpus->files.items[i];
        if (!string_ends_with(file->path, file->name))
            return path_join(arena, corpus->root, "");
        size_t length = strlen(file->path) - strlen(file->name);
        prefix = prefix ? prefix : arena_string(arena, file->path, length);
        if (length != strlen(prefix) || !string_starts_with(file->path, prefix))
            return path_join(arena, corpus->root, "");
    }
    return prefix ? prefix : "";
}
