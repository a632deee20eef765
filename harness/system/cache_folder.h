/* Folders in the user's cache, each of which keeps only its latest entries. */
#ifndef HARNESS_SYSTEM_CACHE_FOLDER_H
#define HARNESS_SYSTEM_CACHE_FOLDER_H

#include "harness/system/runtime.h"

/* Its path, whether or not it exists. Refuses if the environment names no cache. */
const char *cache_folder(struct arena *arena, const char *name);

/* Removes the entries that were modified longest ago, apart from any that is locked. */
void cache_keep_latest(struct arena *arena, const char *folder, uint32_t kept);

#endif
