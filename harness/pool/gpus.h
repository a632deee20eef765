/* The GPUs of `--option gpu=A,B,C`, and what a compiler can measure of them. One that is written
 * mesa:NAME is Mesa's whatever the others are, so that a list can mix it with genc. */
#ifndef HARNESS_POOL_GPUS_H
#define HARNESS_POOL_GPUS_H

#include "harness/corpus/corpus.h"
#include "harness/pool/compiler.h"

/* Empty unless the settings name several. Refuses a list with a gap or a repeat. */
string_list gpus_listed(struct arena *arena, const struct compiler_settings *settings);

/* The value of `--option gpu`, or NULL. */
const char *gpus_named(const struct compiler_settings *settings);

/* If every GPU is written mesa:NAME, chooses that driver. Refuses what then cannot go together. */
void gpus_choose_driver(struct arena *arena, struct compiler_settings *settings);

/* Whether some GPUs of the list are genc's, and some Mesa's. */
bool gpus_are_mixed(struct arena *arena, const struct compiler_settings *settings);

/* Adds those of these NAME=VALUE that the settings lack, and that are for a compiler in use. */
void gpus_add_options(struct arena *arena, struct compiler_settings *settings, string_list options);

/* For a command that compares two builds or settings of genc: takes Mesa's GPUs out of a mixed
 * list, and says so. Returns whether there were any. */
bool gpus_keep_genc(struct arena *arena, struct compiler_settings *settings);

/* A GPU of a list as the compiler knows it, and as it stands in a file's name. */
const char *gpus_plain_name(const char *listed);
const char *gpus_file_label(struct arena *arena, const char *listed);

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
