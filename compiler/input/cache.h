/* A folder of entries named by a hash of all that went into them. Any number of processes may
 * use it at once. It never fails: what cannot be read is missing, what cannot be stored is lost. */
#ifndef INPUT_CACHE_H
#define INPUT_CACHE_H

#include "input/source.h"

struct cache_key {
    uint64_t high, low;
};

/* The entry, aligned to 8 bytes. Its `data` is NULL if it is missing or damaged. */
struct input_bytes cache_find(struct arena *arena, const char *folder, struct cache_key key);

/* Stores an entry, and drops the least recently used ones if the folder grows past its cap. */
void cache_store(struct arena *arena, const char *folder, struct cache_key key,
                 struct input_bytes entry);

/* Removes the least recently used files of a folder, until the rest take `share` bytes at most. */
void cache_evict_oldest(struct arena *arena, const char *subfolder, uint64_t share);

/* Makes the folders that lead to a file. */
void cache_make_parents(char *path);

#endif
