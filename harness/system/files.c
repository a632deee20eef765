/* Whole files and folders. */
#include "harness/system/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

struct file_identity file_identity(const struct stat *status)
{
    return (struct file_identity){status->st_dev, status->st_ino};
}

int file_identity_compare(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct file_identity));
}

uint64_t file_modified_at(const struct stat *status)
{
    return (uint64_t)status->st_mtime * 1000000000 + status->st_mtim.tv_nsec;
}

char *file_contents(struct arena *arena, const char *path, size_t *size)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 ? fopen(path, "re") : NULL;
    if (!file)
        return NULL;
    char *contents = NEW_UNSET(arena, char, status.st_size + 1);
    size_t length = fread(contents, 1, status.st_size, file);
    fclose(file);
    contents[length] = '\0';
    if (size)
        *size = length;
    return contents;
}

uint64_t file_hash(const char *path)
{
    struct stat status;
    bool regular = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    int file = regular ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return 0;
    XXH3_state_t state;
    XXH3_64bits_reset(&state);
    char block[1 << 16];
    ssize_t length;
    while ((length = read(file, block, sizeof block)) > 0)
        XXH3_64bits_update(&state, block, length);
    close(file);
    return length ? 0 : XXH3_64bits_digest(&state);
}

uint64_t file_hash_mix(uint64_t hash, uint64_t more)
{
    return XXH3_64bits_withSeed(&more, sizeof more, hash);
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool file_is_same(const char *path, const char *other)
{
    struct stat first, second;
    return stat(path, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

void file_write_text(struct arena *arena, const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    if (file)
        fputs(text, file);
    if (!file || (ferror(file) | fclose(file)))
        refuse(arena, "cannot write %s: %s", path, strerror(errno));
}

void folder_make(struct arena *arena, const char *path)
{
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        const char *folder = arena_string(arena, path, end - path);
        if (mkdir(folder, 0777) < 0 && errno != EEXIST)
            refuse(arena, "cannot make the folder %s: %s", folder, strerror(errno));
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void path_remove_tree(struct arena *arena, const char *path)
{
    enum { OPEN_FOLDERS = 16 };
    if (nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) < 0 && errno != ENOENT)
        refuse(arena, "cannot remove %s: %s", path, strerror(errno));
}

string_list folder_entries(struct arena *arena, const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        refuse(arena, "cannot read the folder %s: %s", path, strerror(errno));
    string_list names = {0};
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            *APPEND(arena, names) = arena_string(arena, entry->d_name, strlen(entry->d_name));
    closedir(folder);
    strings_sort(names);
    return names;
}

const char *path_resolved(struct arena *arena, const char *path)
{
    char *real = realpath(path, NULL);
    if (!real)
        refuse(arena, "%s: %s", path, strerror(errno));
    const char *copy = arena_string(arena, real, strlen(real));
    free(real);
    return copy;
}

/* What `..` means depends on the links before it, so the system resolves that much. */
const char *path_absolute(struct arena *arena, const char *path)
{
    const char *result = *path == '/' ? "/" : path_resolved(arena, ".");
    while (*(path += strspn(path, "/"))) {
        const char *part = arena_string(arena, path, strcspn(path, "/"));
        path += strlen(part);
        if (!strcmp(part, ".."))
            result = path_resolved(arena, path_join(arena, result, part));
        else if (strcmp(part, ".") != 0)
            result = path_join(arena, result, part);
    }
    return result;
}

const char *path_join(struct arena *arena, const char *folder, const char *name)
{
    char *path = NEW_UNSET(arena, char, strlen(folder) + strlen(name) + 2);
    stpcpy(stpcpy(stpcpy(path, folder), string_ends_with(folder, "/") ? "" : "/"), name);
    return path;
}
