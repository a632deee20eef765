/* Resolves paths as the kernel does, one name at a time, in a tree of nodes. Below the repository's
 * top a node comes from the commit. Everywhere else, and where git ignores what the work tree has,
 * it comes from the disk. A path is in the copy only after all its folders are, so nothing is ever
 * written through a link. */
#include "harness/history/shaders/export.h"

#include "harness/corpus/suffix.h"
#include "harness/system/files.h"
#include "harness/system/search_tree.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

enum { LINK_LIMIT = 40 }; /* As in Linux. */

struct export_node {
    const char *path; /* Absolute, with no link before its last name. */
    struct export_node *parent;
    enum { NODE_NOTHING, NODE_FILE, NODE_FOLDER, NODE_LINK, NODE_ABSENT_SUBMODULE } kind;
    struct object_store *store; /* NULL if it comes from the disk. */
    const char *commit;         /* Of that store. */
    const char *id;             /* NULL for a folder that only the work tree has. */
    struct git_tree tree;
    const char *target; /* Of a link, once it is placed. */
    bool placed, searched;
};

static struct arena *scratch(const struct export *export)
{
    return export->store->runtime->arena;
}

static int by_path(const void *left, const void *right)
{
    return strcmp(((const struct export_node *)left)->path,
                  ((const struct export_node *)right)->path);
}

static void set_tree(struct export_node *node, struct object_store *store, const char *commit)
{
    node->kind = store ? NODE_FOLDER : NODE_ABSENT_SUBMODULE;
    node->store = store;
    node->id = node->commit = commit;
}

void export_open(struct export *export, struct object_store *store, const char *commit,
                 const char *folder)
{
    *export = (struct export){.store = store, .commit = commit, .folder = folder};
    folder_make(scratch(export), folder);
    arena_create(&export->arena, ARENA_DEFAULT_LIMIT);
    export->root = NEW(&export->arena, struct export_node);
    *export->root = (struct export_node){"/", export->root, NODE_FOLDER, .placed = true};
    if (!strcmp(store->top, "/"))
        set_tree(export->root, store, commit);
}

void export_close(struct export *export)
{
    if (!export->root)
        return;
    export->root = NULL;
    search_tree_free(export->nodes);
    arena_destroy(&export->arena);
    path_remove_tree(scratch(export), export->folder);
}

static struct git_tree tree_of(struct export *export, struct export_node *folder)
{
    if (folder->id && !folder->tree.next)
        folder->tree = object_store_tree(folder->store, &export->arena, folder->id, folder->path);
    return folder->tree;
}

static void set_from_commit(struct export *export, struct export_node *node,
                            const struct git_tree_entry *entry)
{
    node->id = git_tree_entry_id(&export->arena, entry);
    switch (entry->kind) {
    case GIT_ENTRY_FILE: node->kind = NODE_FILE; break;
    case GIT_ENTRY_FOLDER: node->kind = NODE_FOLDER; break;
    case GIT_ENTRY_LINK: node->kind = NODE_LINK; break;
    case GIT_ENTRY_SUBMODULE:
        set_tree(node, object_store_submodule(node->store, node->commit, node->path), node->id);
        break;
    }
}

static void set_from_disk(struct export *export, struct export_node *node)
{
    struct stat status;
    /* The cache may lie among the shaders, and a copy of the copy would never end. */
    if (lstat(node->path, &status) < 0 || !strcmp(node->path, export->store->scratch))
        return;
    if (!strcmp(node->path, export->store->top)) {
        set_tree(node, export->store, export->commit);
        return;
    }
    if (node->store && object_store_ignores(node->store, node->path))
        node->store = NULL;
    /* A new folder may hold ignored files. */
    if (S_ISDIR(status.st_mode))
        node->kind = NODE_FOLDER;
    else if (!node->store)
        node->kind = S_ISLNK(status.st_mode) ? NODE_LINK : NODE_FILE;
}

/* `entry` is the commit's entry of that name, if the caller has it at hand. */
static struct export_node *child_of(struct export *export, struct export_node *folder,
                                    const char *name, const struct git_tree_entry *entry)
{
    size_t mark = export->arena.used;
    struct export_node *node = NEW(&export->arena, struct export_node);
    *node = (struct export_node){path_join(&export->arena, folder->path, name), folder,
                                 .store = folder->store, .commit = folder->commit};
    struct export_node **known = tfind(node, &export->nodes, by_path);
    if (known) {
        arena_release(&export->arena, mark);
        return *known;
    }
    struct git_tree_entry each;
    for (struct git_tree tree = tree_of(export, folder); !entry && git_tree_next(&tree, &each);)
        entry = strcmp(each.name, name) ? NULL : &each;
    if (entry)
        set_from_commit(export, node, entry);
    else
        set_from_disk(export, node);
    tsearch(node, &export->nodes, by_path);
    return node;
}

static const char *link_target(struct export *export, const struct export_node *node)
{
    if (node->store)
        return arena_format(&export->arena, "%s",
                            object_store_link(node->store, node->id, node->path));
    char target[PATH_MAX];
    ssize_t length = readlink(node->path, target, sizeof target);
    return arena_string(&export->arena, target, MAX(length, 0));
}

static void place(struct export *export, struct export_node *node)
{
    if (node->placed)
        return;
    place(export, node->parent);
    struct arena *arena = scratch(export);
    const char *copy = arena_format(arena, "%s%s", export->folder, node->path);
    int result = 0;
    if (node->kind == NODE_FOLDER) {
        result = mkdir(copy, 0777);
    } else if (node->kind == NODE_LINK) {
        node->target = link_target(export, node);
        result = symlink(
            arena_format(arena, "%s%s", *node->target == '/' ? export->folder : "", node->target),
            copy);
    } else if (node->store) {
        object_store_export(node->store, node->commit, node->id, node->path, copy);
    } else {
        result = symlink(node->path, copy);
    }
    if (result < 0)
        refuse(arena, "cannot write %s: %s", copy, strerror(errno));
    node->placed = true;
}

/* Places each node on the way. NULL if the path leads nowhere. */
static struct export_node *resolve(struct export *export, struct export_node *node,
                                   const char *path, int *links)
{
    struct arena *arena = scratch(export);
    node = *path == '/' ? export->root : node;
    while (node && *(path += strspn(path, "/"))) {
        char name[NAME_MAX + 1];
        size_t length = strcspn(path, "/");
        if (node->kind != NODE_FOLDER || length > NAME_MAX)
            return NULL;
        *(char *)mempcpy(name, path, length) = '\0';
        path += length;
        if (strcmp(name, ".") != 0)
            node = strcmp(name, "..") ? child_of(export, node, name, NULL) : node->parent;
        if (node->kind == NODE_ABSENT_SUBMODULE)
            refuse(arena,
                   "the submodule %s is not checked out; to get it: git submodule update --init",
                   node->path);
        if (node->kind == NODE_NOTHING)
            return NULL;
        place(export, node);
        if (node->kind == NODE_LINK)
            node =
                ++*links > LINK_LIMIT ? NULL : resolve(export, node->parent, node->target, links);
    }
    return node;
}

static void fetch_shaders(struct export *export, struct export_node *folder, const char *stem);

/* As the search for a corpus does, this follows links and passes over what is hidden. */
static void fetch_entry(struct export *export, struct export_node *folder, const char *name,
                        const struct git_tree_entry *entry, const char *stem)
{
    bool is_shader = suffix_is_shader(name);
    if (*name == '.' || strchr(name, '/') || (entry && entry->kind == GIT_ENTRY_FILE && !is_shader))
        return;
    if (stem && !(suffix_is_archive(name) && string_starts_with(name, stem)))
        return;
    struct export_node *node = child_of(export, folder, name, entry);
    if (node->kind == NODE_ABSENT_SUBMODULE && !node->searched)
        fprintf(stderr, "warning: the submodule %s is not checked out, so it is not searched\n",
                node->path);
    node->searched |= node->kind == NODE_ABSENT_SUBMODULE;
    if (node->kind == NODE_FILE && node->store && object_store_leaves_out(node->store, node->path))
        return;
    /* A link to an asset must not bring the asset. */
    struct stat status;
    if (node->kind == NODE_LINK && !is_shader && stat(node->path, &status) == 0 &&
        !S_ISDIR(status.st_mode))
        return;
    struct export_node *target =
        node->kind == NODE_LINK ? resolve(export, folder, name, &(int){0}) : node;
    if (!target && !is_shader) /* The search would warn of a dead link, by the copy's path. */
        node->placed =
            unlink(arena_format(scratch(export), "%s%s", export->folder, node->path)) < 0;
    else if (target && target->kind == NODE_FOLDER)
        fetch_shaders(export, target, NULL);
    else if (target && target->kind == NODE_FILE && is_shader)
        place(export, target);
}

/* With a `stem`, only the archives whose names begin with it. */
static void fetch_shaders(struct export *export, struct export_node *folder, const char *stem)
{
    if (folder->searched)
        return;
    folder->searched = !stem;
    struct git_tree_entry entry;
    for (struct git_tree tree = tree_of(export, folder); git_tree_next(&tree, &entry);)
        fetch_entry(export, folder, entry.name, &entry, stem);
    struct arena *arena = scratch(export);
    size_t mark = arena->used;
    string_list names = access(path_join(arena, folder->path, "."), R_OK) == 0
                            ? folder_entries(arena, folder->path)
                            : (string_list){0};
    for (uint32_t i = 0; i < names.count; i++) {
        struct stat status;
        if (suffix_is_shader(names.items[i]) ||
            (stat(path_join(arena, folder->path, names.items[i]), &status) == 0 &&
             S_ISDIR(status.st_mode)))
            fetch_entry(export, folder, names.items[i], NULL, stem);
    }
    arena_release(arena, mark);
}

static struct export_node *folder_of(struct export *export, const char *path)
{
    return resolve(export, export->root, arena_string(scratch(export), path, basename(path) - path),
                   &(int){0});
}

void export_fetch(struct export *export, const char *path, bool shaders_below)
{
    struct export_node *node = resolve(export, export->root, path, &(int){0});
    const char *name = basename(path);
    if (node && shaders_below && node->kind == NODE_FOLDER)
        fetch_shaders(export, node, NULL);
    /* A pipeline in NAME.N.foz takes modules from the archives beside it. */
    else if (node && shaders_below && suffix_is_archive(name))
        fetch_shaders(export, folder_of(export, path),
                      arena_string(scratch(export), name, strcspn(name, ".")));
}

bool export_is_borrowed(struct export *export, const char *path)
{
    const struct export_node *node = resolve(export, export->root, path, &(int){0});
    return node && !node->store;
}
