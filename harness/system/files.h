/* Whole files and folders. Unless it says otherwise, each function refuses if the system does. */
#ifndef HARNESS_SYSTEM_FILES_H
#define HARNESS_SYSTEM_FILES_H

#include "harness/system/runtime.h"

#include <sys/stat.h>

/* The same for every path that leads to one file. */
struct file_identity {
    dev_t device;
    ino_t inode;
};

struct file_identity file_identity(const struct stat *status);

/* For `tsearch`. */
int file_identity_compare(const void *left, const void *right);

/* In nanoseconds. */
uint64_t file_modified_at(const struct stat *status);

/* The contents with a NUL after them, or NULL with `errno` set. `size` may be NULL. */
char *file_contents(struct arena *arena, const char *path, size_t *size);

/* A hash of the contents, or 0 unless it is a regular file that can be read. */
uint64_t file_hash(const char *path);
uint64_t file_hash_mix(uint64_t hash, uint64_t more);

bool file_exists(const char *path);
bool file_is_same(const char *path, const char *other);
void file_write_text(struct arena *arena, const char *path, const char *text);
void folder_make(struct arena *arena, const char *path);

/* Does nothing if the path does not exist. Links are removed, never followed. */
void path_remove_tree(struct arena *arena, const char *path);

/* The names in a folder in byte order, without `.` and `..`. */
string_list folder_entries(struct arena *arena, const char *path);

/* The path from the root, without `.` and `..` but with its links as the user named them. */
const char *path_absolute(struct arena *arena, const char *path);

/* The same with every link resolved. */
const char *path_resolved(struct arena *arena, const char *path);

const char *path_join(struct arena *arena, const char *folder, const char *name);

#endif
