/* Lists the files in folders. Links are followed, and a folder is read once however many ways lead
 * to it, which also ends loops. */
#include "harness/corpus/walk.h"

#include "harness/corpus/suffix.h"
#include "harness/system/search_tree.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* Hidden, and nobody's shaders, so not worth a mention. */
static const char *const version_control[] = {".git", ".hg", ".svn"};

struct walker {
    struct arena *arena;
    const struct corpus_place *places;
    uint32_t place_count;
    struct walk walk;
    void *folders_read; /* A `tsearch` tree of identities. */
    /* Read last, so that a folder that has a name of its own is found by that name. */
    LIST(struct corpus_place) linked_folders;
};

static bool is_version_control(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(version_control); i++)
        if (!strcmp(name, version_control[i]))
            return true;
    return false;
}

static void add_file(struct walker *walker, struct corpus_place place, const struct stat *status,
                     bool named)
{
    const char *name = basename(place.name);
    bool is_shader = named || (*name != '.' && suffix_is_shader(name));
    *APPEND(walker->arena, walker->walk.files) = (struct walk_file){
        place, file_identity(status), status->st_size, file_modified_at(status), named, is_shader};
}

static void read_folder(struct walker *walker, struct corpus_place folder)
{
    struct arena *arena = walker->arena;
    struct stat status = {0};
    stat(folder.path, &status);
    struct file_identity *identity = NEW(arena, struct file_identity);
    *identity = file_identity(&status);
    if (*(void **)tsearch(identity, &walker->folders_read, file_identity_compare) != identity)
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
            *APPEND(arena, walker->walk.hidden_folders) = entry.path;
        else if (S_ISDIR(status.st_mode) && linked)
            *APPEND(arena, walker->linked_folders) = entry;
        else if (S_ISDIR(status.st_mode))
            read_folder(walker, entry);
        else if (found || hidden || suffix_is_shader(name))
            add_file(walker, entry, &status, false); /* The compiler refuses a dead link or pipe. */
        else
            fprintf(stderr, "warning: %s: %s\n", entry.path, strerror(errno));
    }
}

static struct stat status_of(struct arena *arena, const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        refuse(arena, "%s: %s", path, strerror(errno));
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
        refuse(arena, "%s is neither a file nor a folder", path);
    return status;
}

bool walk_is_folder(struct arena *arena, const char *path)
{
    return S_ISDIR(status_of(arena, path).st_mode);
}

static void read_places(void *argument)
{
    struct walker *walker = argument;
    for (uint32_t i = 0; i < walker->place_count; i++) {
        struct stat status = status_of(walker->arena, walker->places[i].path);
        if (S_ISDIR(status.st_mode))
            read_folder(walker, walker->places[i]);
        else
            add_file(walker, walker->places[i], &status, true);
    }
    for (uint32_t i = 0; i < walker->linked_folders.count; i++)
        read_folder(walker, walker->linked_folders.items[i]);
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct walk_file *)left)->place.name,
                  ((const struct walk_file *)right)->place.name);
}

struct walk walk_places(struct arena *arena, const struct corpus_place *places, uint32_t count)
{
    struct walker walker = {arena, places, .place_count = count};
    const char *refusal = arena_attempt(arena, read_places, &walker);
    search_tree_free(walker.folders_read);
    if (refusal)
        refuse(arena, "%s", refusal);
    struct walk_file *files = walker.walk.files.items;
    if (!files)
        return walker.walk;
    qsort(files, walker.walk.files.count, sizeof *files, by_name);
    uint32_t distinct = 1;
    for (uint32_t i = 1; i < walker.walk.files.count; i++)
        if (by_name(&files[i], &files[distinct - 1]))
            files[distinct++] = files[i];
        else if (files[i].named)
            files[distinct - 1] = files[i];
    walker.walk.files.count = distinct;
    return walker.walk;
}
