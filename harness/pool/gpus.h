/* The GPUs of `--option gpu=A,B,C`, and what a compiler can measure of them. */
#ifndef HARNESS_POOL_GPUS_H
#define HARNESS_POOL_GPUS_H

#include "harness/corpus/corpus.h"
#include "harness/pool/compiler.h"

/* Empty unless the settings name several. Refuses a list with a gap or a repeat. */
string_list gpus_listed(struct arena *arena, const struct compiler_settings *settings);

/* The settings for one GPU of the list. Without a list, they are unchanged. */
struct compiler_settings
gpus_settings_for(struct arena *arena, const struct compiler_settings *settings, uint32_t index);

/* The same for a compiler. */
struct compiler gpus_compiler_for(struct arena *arena, const struct compiler *compiler,
                                  uint32_t index);

/* A line of a worker's `--probe`. */
struct gpu_support {
    const char *gpu, *description, *api;
    const char *driver; /* NULL if no driver has this API on this GPU. */
    const char *detail; /* The version, or what is missing. */
    bool usable;
};

typedef LIST(struct gpu_support) gpu_support_list;

/* Of the GPU that the settings name, or else of all. Refuses in the worker's words. */
gpu_support_list gpus_probe(struct runtime *runtime, const struct compiler *compiler);

/* For Mesa: refuses if some GPU has no driver for any of the corpus, and warns if it has none for a
 * part. */
void gpus_check_drivers(struct runtime *runtime, const struct compiler *compiler,
                        const struct corpus *corpus);

/* For a Mesa that is not built yet: refuses a GPU or an option that the worker does not know. */
void gpus_check_names(struct runtime *runtime, const struct compiler_settings *settings);

#endif
