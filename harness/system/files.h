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

/* The contents with a NUL after them, or NULL with `errno` set. `size` may be NULL. */
char *file_contents(struct arena *arena, const char *path, size_t *size);

/* A hash of the contents, or 0 unless it is a regular file that can be read. */
uint64_t file_hash(const char *path);
uint64_t hash_mix(uint64_t hash, uint64_t more);

bool file_exists(const char *path);
bool same_file(const char *path, const char *other);
void write_text_file(struct arena *arena, const char *path, const char *text);
void make_folders(struct arena *arena, const char *path);

/* Does nothing if the path does not exist. Links are removed, never followed. */
void remove_tree(struct arena *arena, const char *path);

/* The names in a folder in byte order, without `.` and `..`. */
string_list folder_entries(struct arena *arena, const char *path);

/* The path from the root, without `.` and `..` but with its links as the user named them. */
const char *absolute_path(struct arena *arena, const char *path);

/* The same with every link resolved. */
const char *real_path(struct arena *arena, const char *path);

const char *path_join(struct arena *arena, const char *folder, const char *name);

#endif
