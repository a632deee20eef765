/* Borrows objects. The result is what copying the user's tree with its file times and then
 * checking out the commit would give: a file with the same contents has the user's time and any
 * other is new, so `make` rebuilds exactly what differs. */
#include "harness/seed.h"

#include "harness/files.h"
#include "harness/git.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Objects depend on the flags in here, and `make` does not know it. */
static const char flags_file[] = "Makefile";

static bool same_contents(struct arena *arena, const char *tree, const char *donor,
                          const char *name)
{
    return file_hash(path_join(arena, tree, name)) == file_hash(path_join(arena, donor, name));
}

static const char *find_donor(struct session *session, const char *tree, const char *repository)
{
    const char *const donors[] = {repository, session->home};
    for (size_t i = 0; i < ARRAY_LENGTH(donors); i++)
        if (file_exists(path_join(session->arena, donors[i], "build/objects/compiler")) &&
            same_contents(session->arena, tree, donors[i], flags_file))
            return donors[i];
    return NULL;
}

static uint32_t count_sources(string_list names)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < names.count; i++)
        count += starts_with(names.items[i], "compiler/") &&
                 (ends_with(names.items[i], ".c") || ends_with(names.items[i], ".h"));
    return count;
}

static void borrow(struct session *session, const char *tree, const char *donor, string_list files,
                   string_list differing)
{
    struct arena *arena = session->arena;
    const char *objects = path_join(arena, tree, "build/objects");
    remove_tree(arena, path_join(arena, tree, "build"));
    make_folders(arena, objects);
    struct command copy = {.arguments =
                               STRINGS(arena, "cp", "-R", "--preserve=timestamps",
                                       path_join(arena, donor, "build/objects/compiler"), objects)};
    if (command_capture(session, &copy).status)
        remove_tree(arena, objects);
    for (uint32_t i = 0; i < files.count; i++) {
        struct stat status;
        bool same = !strings_contain(differing, files.items[i]) &&
                    stat(path_join(arena, donor, files.items[i]), &status) == 0;
        utimensat(AT_FDCWD, path_join(arena, tree, files.items[i]),
                  same ? (struct timespec[]){status.st_atim, status.st_mtim} : NULL,
                  AT_SYMLINK_NOFOLLOW);
    }
    /* Otherwise git would take the new times for edits, and write the files again. */
    GIT(session, tree, "update-index", "-q", "--refresh");
}

bool seed_build(struct session *session, const char *tree, const char *repository,
                const char *previous, const char *commit)
{
    struct arena *arena = session->arena;
    const char *build = path_join(arena, tree, "build");
    string_list moved = split_lines(
        arena,
        previous ? GIT(session, tree, "diff-tree", "-r", "--name-only", previous, commit) : "");
    if (!previous || strings_contain(moved, flags_file))
        remove_tree(arena, build);
    const char *donor = find_donor(session, tree, repository);
    if (!donor)
        return false;
    string_list files = split_lines(arena, GIT(session, tree, "ls-files")), differing = {0};
    for (uint32_t i = 0; i < files.count; i++)
        if (!same_contents(arena, tree, donor, files.items[i]))
            *APPEND(arena, differing) = files.items[i];
    if (file_exists(build) && count_sources(moved) <= count_sources(differing))
        return false;
    borrow(session, tree, donor, files, differing);
    return true;
}
