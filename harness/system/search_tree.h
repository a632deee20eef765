/* What `tsearch` trees share. */
#ifndef HARNESS_SYSTEM_SEARCH_TREE_H
#define HARNESS_SYSTEM_SEARCH_TREE_H

#include <search.h>

static inline void search_tree_keep_key(void *key)
{
    (void)key;
}

/* Frees a tree whose keys belong to an arena. */
static inline void search_tree_free(void *root)
{
    tdestroy(root, search_tree_keep_key);
}

#endif
