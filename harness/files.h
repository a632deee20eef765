/* Whole files and folders. Unless it says otherwise, each function refuses if the system does. */
#ifndef HARNESS_FILES_H
#define HARNESS_FILES_H

#include "harness/session.h"

/* The contents with a NUL after them, or NULL with `errno` set. `size` may be NULL. */
char *file_contents(struct arena *arena, const char *path, size_t *size);

/* A hash of the contents, or 0 if they cannot be read. */
uint64_t file_hash(const char *path);

bool file_exists(const char *path);
bool same_file(const char *path, const char *other);
void write_text_file(struct arena *arena, const char *path, const char *text);
void make_folders(struct arena *arena, const char *path);

/* Does nothing if the path does not exist. Links are removed, never followed. */
void remove_tree(struct arena *arena, const char *path);

/* The names in a folder in byte order, without those that begin with a dot. */
string_list folder_entries(struct arena *arena, const char *path);

/* The path from the root, without `.` and `..` but with its links as the user named them. */
const char *absolute_path(struct arena *arena, const char *path);

const char *path_join(struct arena *arena, const char *folder, const char *name);

#endif
