/* Keeps what a scan of a large archive found, in the cache folder. Every worker opens an archive
 * for each range of pipelines and again after a crash, and so pays for the scan only once. Like the
 * cache, this never fails: what cannot be read is missing, what cannot be stored is lost. */
#ifndef INPUT_STORED_INDEX_H
#define INPUT_STORED_INDEX_H

#include "input/cache.h"

/* An archive with fewer entries is scanned in a few milliseconds. */
enum { STORED_INDEX_LEAST_ENTRIES = 512 };

/* The index as private memory of the arena, or NULL. The time does not depend on its size. */
void *stored_index_find(struct arena *arena, struct cache_key key, size_t *size);

/* Also removes the least recently used indexes, while they take more than the cache's limit. */
void stored_index_store(struct arena *arena, struct cache_key key, const void *data, size_t size);

#endif
