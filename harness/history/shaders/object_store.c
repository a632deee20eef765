/* Objects come from one `git cat-file --batch`. The index is never asked what has changed: it can
 * be stale, or told to assume that a file has not. No filter is run either, since Git LFS's would
 * download into the repository. */
#include "harness/history/shaders/object_store.h"

#include "harness/system/files.h"
#include "harness/system/git.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* A larger file is no pointer and no text that is worth a look, so it is copied in blocks. */
enum { LARGEST_TEXT = 16 << 20, LARGEST_POINTER = 1024, SHA256_DIGITS = 64 };

static const char pointer_start[] = "version https://git-lfs.github.com/spec/v1\n";
static const char pointer_id[] = "\noid sha256:";

#define ASK(store, ...) ask(store, STRINGS((store)->runtime->arena, __VA_ARGS__))

static struct process_command command_in(const struct object_store *store, string_list arguments)
{
    struct arena *arena = store->runtime->arena;
    if (!store->git_folder)
        return git_command(arena, store->top, arguments);
    string_list words = STRINGS(arena, "--git-dir=.", "--work-tree=.");
    strings_extend(arena, &words, arguments);
    return git_command(arena, store->git_folder, words);
}

/* NULL if git fails. */
static const char *ask(const struct object_store *store, string_list arguments)
{
    return git_output(store->runtime, command_in(store, arguments), false);
}

static const char *from_top(const struct object_store *store, const char *path)
{
    path += strlen(store->top);
    return path + strspn(path, "/");
}

static const char *common_folder(const struct object_store *store)
{
    return git_output(store->runtime,
                      command_in(store, STRINGS(store->runtime->arena, "rev-parse",
                                                "--path-format=absolute", "--git-common-dir")),
                      true);
}

struct object_store *object_store_open(struct runtime *runtime, struct arena *arena,
                                       const char *top, const char *scratch)
{
    struct object_store *store = NEW(arena, struct object_store);
    *store = (struct object_store){runtime, arena, .top = arena_format(arena, "%s", top),
                                   .scratch = scratch};
    return store;
}

/* Git keeps a removed submodule's objects, under the name that .gitmodules gave it. */
static const char *folder_of_removed(struct object_store *parent, const char *commit,
                                     const char *path)
{
    struct arena *arena = parent->runtime->arena;
    const char *line = ASK(
        parent, "config", "--blob", arena_format(arena, "%s:.gitmodules", commit), "--name-only",
        "--fixed-value", "--get-regexp", "^submodule\\..*\\.path$", from_top(parent, path));
    if (!line)
        return NULL;
    const char *name = line + strlen("submodule.");
    const char *folder =
        ASK(parent, "rev-parse", "--path-format=absolute", "--git-path",
            arena_format(arena, "modules/%.*s", (int)(strrchr(name, '.') - name), name));
    return folder && file_exists(folder) ? arena_format(parent->arena, "%s", folder) : NULL;
}

struct object_store *object_store_submodule(struct object_store *parent, const char *commit,
                                            const char *path)
{
    struct arena *arena = parent->runtime->arena;
    for (struct object_store *store = parent->next; store; store = store->next)
        if (!strcmp(store->top, path))
            return store;
    const char *git_folder = NULL;
    if (!file_exists(path_join(arena, path, ".git"))) {
        if (file_exists(path_join(arena, path, ".")) && !folder_entries(arena, path).count)
            return NULL;
        git_folder = folder_of_removed(parent, commit, path);
        if (!git_folder)
            return NULL;
    }
    struct object_store *store =
        object_store_open(parent->runtime, parent->arena, path, parent->scratch);
    store->git_folder = git_folder;
    store->next = parent->next;
    return parent->next = store;
}

void object_store_close(struct object_store *store)
{
    for (; store; store = store->next) {
        git_batch_stop(&store->objects);
        git_batch_stop(&store->attributes);
    }
}

/* A partial clone fetches the objects that it lacks. They go to a folder of ours, which borrows
 * all the others from the repository. */
static void start_reading(struct object_store *store)
{
    struct arena *arena = store->runtime->arena;
    char *objects = arena_format(arena, "%s/objects-XXXXXX", store->scratch);
    if (!mkdtemp(objects))
        refuse(arena, "cannot make a folder in %s: %s", store->scratch, strerror(errno));
    folder_make(arena, path_join(arena, objects, "info"));
    file_write_text(arena, path_join(arena, objects, "info/alternates"),
                    path_join(arena, common_folder(store), "objects"));
    struct process_command command =
        command_in(store, STRINGS(arena, "-c", "maintenance.auto=false", "-c", "gc.auto=0", "-c",
                                  "fetch.writeCommitGraph=false", "cat-file", "--batch"));
    /* It has no terminal on which to ask for a password. */
    ADD_STRINGS(arena, &command.environment, "GIT_NO_LAZY_FETCH", "GIT_TERMINAL_PROMPT=0",
                "SSH_ASKPASS_REQUIRE=force",
                arena_format(arena, "GIT_OBJECT_DIRECTORY=%s", objects));
    git_batch_start(&store->objects, store->runtime, &command);
}

static _Noreturn void refuse_missing(struct object_store *store, const char *id, const char *path)
{
    struct arena *arena = store->runtime->arena;
    const char *errors = git_batch_stop(&store->objects);
    int length = (int)strcspn(id, "^");
    refuse(arena, "git lacks the object %.*s, for %s; to get it: git -C %s fetch origin %.*s%s%.*s",
           length, id, path,
           string_shell_quoted(arena, store->git_folder ? store->git_folder : store->top), length,
           id, *errors ? "\n" : "", (int)strcspn(errors, "\n"), errors);
}

/* Returns the size of the contents, which follow. */
static size_t request_object(struct object_store *store, const char *id, const char *path)
{
    if (!store->objects.answers)
        start_reading(store);
    git_batch_ask(&store->objects, id, '\n');
    const char *heading = git_batch_field(&store->objects, '\n');
    if (!heading || string_ends_with(heading, " missing"))
        refuse_missing(store, id, path);
    return strtoull(strrchr(heading, ' '), NULL, 10);
}

static char *read_contents(struct object_store *store, struct arena *arena, size_t size,
                           const char *id, const char *path)
{
    /* A newline follows them. */
    char *contents = NEW_UNSET(arena, char, size + 1);
    if (fread(contents, 1, size + 1, store->objects.answers) != size + 1)
        refuse_missing(store, id, path);
    contents[size] = '\0';
    return contents;
}

struct git_tree object_store_tree(struct object_store *store, struct arena *arena, const char *id,
                                  const char *path)
{
    size_t size = request_object(store, arena_format(store->runtime->arena, "%s^{tree}", id), path);
    const char *entries = read_contents(store, arena, size, id, path);
    return (struct git_tree){entries, entries + size, strlen(id) / 2};
}

const char *object_store_link(struct object_store *store, const char *id, const char *path)
{
    return read_contents(store, store->runtime->arena, request_object(store, id, path), id, path);
}

/* An entry is its mode in octal, a space, its name, a NUL and its id. */
bool git_tree_next(struct git_tree *tree, struct git_tree_entry *entry)
{
    if (tree->next >= tree->end)
        return false;
    char *after;
    unsigned long mode = strtoul(tree->next, &after, 8);
    if (*after != ' ' || strlen(after) + 1 + tree->id_size > (size_t)(tree->end - after))
        return false;
    const char *name = after + 1, *id = name + strlen(name) + 1;
    *entry = (struct git_tree_entry){S_ISREG(mode)   ? GIT_ENTRY_FILE
                                     : S_ISDIR(mode) ? GIT_ENTRY_FOLDER
                                     : S_ISLNK(mode) ? GIT_ENTRY_LINK
                                                     : GIT_ENTRY_SUBMODULE,
                                     name, (const unsigned char *)id, tree->id_size};
    tree->next = id + tree->id_size;
    return true;
}

const char *git_tree_entry_id(struct arena *arena, const struct git_tree_entry *entry)
{
    char *digits = NEW_ARRAY(arena, char, 2 * entry->id_size + 1);
    for (size_t i = 0; i < entry->id_size; i++)
        snprintf(digits + 2 * i, 3, "%02x", entry->id[i]);
    return digits;
}

static FILE *create_file(struct arena *arena, const char *path)
{
    FILE *file = fopen(path, "wxe");
    if (!file)
        refuse(arena, "cannot write %s: %s", path, strerror(errno));
    return file;
}

static void close_file(struct arena *arena, FILE *file, const char *path)
{
    if (ferror(file) | fclose(file))
        refuse(arena, "cannot write %s: %s", path, strerror(errno));
}

static void write_file(struct arena *arena, const char *path, const char *data, size_t size)
{
    FILE *file = create_file(arena, path);
    fwrite(data, 1, size, file);
    close_file(arena, file, path);
}

/* Copies `size` bytes, or as many as there are. Returns how many are missing. */
static size_t copy_to_file(struct arena *arena, FILE *source, size_t size, const char *path)
{
    FILE *file = create_file(arena, path);
    char block[1 << 16];
    for (size_t length; (length = fread(block, 1, MIN(size, sizeof block), source)); size -= length)
        fwrite(block, 1, length, file);
    close_file(arena, file, path);
    return size;
}

/* Git stores text with LF, whatever the work tree has. */
static bool same_but_for_line_ends(const char *stored, size_t size, const char *present,
                                   size_t present_size)
{
    if (size == present_size || strlen(stored) != size || strlen(present) != present_size)
        return size == present_size && !memcmp(stored, present, size);
    for (; *stored || *present; stored++, present++) {
        present += *stored == '\n' && *present == '\r';
        if (*stored != *present)
            return false;
    }
    return true;
}

static void export_from_lfs(struct object_store *store, const char *commit, const char *id,
                            const char *path, const char *destination)
{
    struct arena *arena = store->runtime->arena;
    const char *storage = ASK(store, "config", "lfs.storage");
    if (!storage || *storage != '/')
        storage = path_join(arena, common_folder(store), storage ? storage : "lfs");
    const char *object =
        arena_format(arena, "%s/objects/%.2s/%.2s/%.*s", storage, id, id + 2, SHA256_DIGITS, id);
    if (!file_exists(object))
        refuse(arena,
               "%s is in Git LFS, and that version of it is not here; to get it: git -C %s lfs "
               "fetch --include=%s origin %s",
               path, string_shell_quoted(arena, store->top),
               string_shell_quoted(arena, from_top(store, path)), commit);
    if (symlink(object, destination) < 0)
        refuse(arena, "cannot write %s: %s", destination, strerror(errno));
}

/* Whether a checkout changes more of the file than its line ends. Refuses if it takes a filter. */
static bool is_converted(struct object_store *store, const char *path)
{
    static const char *const names[] = {"filter", "ident", "working-tree-encoding"};
    struct arena *arena = store->runtime->arena;
    if (!store->attributes.answers) {
        struct process_command command = command_in(
            store, STRINGS(arena, "check-attr", "--stdin", "-z", names[0], names[1], names[2]));
        ADD_STRINGS(arena, &command.environment, "GIT_FLUSH=1");
        git_batch_start(&store->attributes, store->runtime, &command);
    }
    git_batch_ask(&store->attributes, from_top(store, path), '\0');
    const char *values[ARRAY_LENGTH(names)];
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        const char *value = NULL;
        for (int field = 0; field < 3; field++) /* The path, the attribute and its value. */
            value = git_batch_field(&store->attributes, '\0');
        if (!value)
            refuse(arena, "git check-attr failed: %s", git_batch_stop(&store->attributes));
        values[i] = strcmp(value, "unspecified") != 0 && strcmp(value, "unset") != 0 ? value : NULL;
    }
    /* Git LFS leaves a file that is no pointer as it is, and git ignores an unknown filter. */
    if (!values[0])
        return values[1] || values[2];
    if (strcmp(values[0], "lfs") != 0 &&
        (ASK(store, "config", arena_format(arena, "filter.%s.smudge", values[0])) ||
         ASK(store, "config", arena_format(arena, "filter.%s.process", values[0]))))
        refuse(arena,
               "%s is stored through the git filter '%s', which is not run here; check that "
               "commit out, store a run of it, and compare the two runs",
               path, values[0]);
    return false;
}

static void export_converted(struct object_store *store, const char *id, const char *path,
                             const char *destination)
{
    struct arena *arena = store->runtime->arena;
    struct process_command command =
        command_in(store, STRINGS(arena, "cat-file", "--filters",
                                  arena_format(arena, "--path=%s", from_top(store, path)), id));
    string_list words = STRINGS(arena, "sh", "-c", "exec \"$@\" >\"$0\"", destination);
    strings_extend(arena, &words, command.arguments);
    command.arguments = words;
    git_output(store->runtime, command, true);
}

static void export_small(struct object_store *store, size_t size, const char *commit,
                         const char *id, const char *path, const char *destination)
{
    struct arena *arena = store->runtime->arena;
    const char *stored = read_contents(store, arena, size, id, path);
    const char *pointer = size < LARGEST_POINTER && string_starts_with(stored, pointer_start)
                              ? strstr(stored, pointer_id)
                              : NULL;
    struct stat status;
    size_t present_size = 0;
    const char *present =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) && (size_t)status.st_size <= 2 * size
            ? file_contents(arena, path, &present_size)
            : NULL;
    bool same = present && same_but_for_line_ends(stored, size, present, present_size);
    if (pointer && same)
        refuse(arena, "%s is only a pointer of Git LFS; to get the file: git -C %s lfs pull", path,
               string_shell_quoted(arena, store->top));
    if (pointer && strspn(pointer + strlen(pointer_id), "0123456789abcdef") == SHA256_DIGITS)
        export_from_lfs(store, commit, pointer + strlen(pointer_id), path, destination);
    else if (same)
        write_file(arena, destination, present, present_size);
    else if (is_converted(store, path))
        export_converted(store, id, path, destination);
    else
        write_file(arena, destination, stored, size);
}

void object_store_export(struct object_store *store, const char *commit, const char *id,
                         const char *path, const char *destination)
{
    struct arena *arena = store->runtime->arena;
    size_t mark = arena->used, size = request_object(store, id, path);
    if (size <= LARGEST_TEXT) {
        export_small(store, size, commit, id, path, destination);
    } else {
        if (copy_to_file(arena, store->objects.answers, size, destination))
            refuse_missing(store, id, path);
        fgetc(store->objects.answers);
        if (is_converted(store, path))
            export_converted(store, id, path, destination);
    }
    arena_release(arena, mark);
}

/* The paths that `git ls-files -t` gives this tag, without the slash of a folder. */
static string_list tagged_paths(struct object_store *store, const char *output, char tag)
{
    struct arena *arena = store->runtime->arena;
    string_list lines = strings_split_lines(arena, output ? output : ""), paths = {0};
    for (uint32_t i = 0; i < lines.count; i++) {
        if (*lines.items[i] != tag)
            continue;
        const char *path = git_paths(arena, lines.items[i] + strlen("? ")).items[0];
        *APPEND(store->arena, paths) =
            arena_string(store->arena, path, strlen(path) - string_ends_with(path, "/"));
    }
    strings_sort(paths);
    return paths;
}

bool object_store_ignores(struct object_store *store, const char *path)
{
    if (!store->knows_ignored && !store->git_folder)
        store->ignored = tagged_paths(store,
                                      GIT(store->runtime, store->top, "ls-files", "-t", "--others",
                                          "--ignored", "--exclude-standard", "--directory"),
                                      '?');
    store->knows_ignored = true;
    /* Of a folder that is ignored as a whole, git lists nothing else. */
    char *name = arena_format(store->runtime->arena, "%s", from_top(store, path));
    while (!strings_sorted_contain(store->ignored, name)) {
        char *slash = strrchr(name, '/');
        if (!slash)
            return false;
        *slash = '\0';
    }
    return true;
}

bool object_store_leaves_out(struct object_store *store, const char *path)
{
    if (file_exists(path))
        return false;
    if (!store->knows_sparse && !store->git_folder)
        store->sparse = tagged_paths(store, GIT(store->runtime, store->top, "ls-files", "-t"), 'S');
    store->knows_sparse = true;
    return strings_sorted_contain(store->sparse, from_top(store, path));
}
