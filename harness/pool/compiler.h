/* A compiler that can be measured: some build of `genc`, Mesa, or anybody's command. */
#ifndef HARNESS_POOL_COMPILER_H
#define HARNESS_POOL_COMPILER_H

#include "harness/pool/run_context.h"
#include "harness/system/git.h"

struct compiler {
    struct compiler_settings settings;
    const char *genc;   /* Used if the settings name neither a command nor a driver. */
    const char *folder; /* Where it runs, and is then given absolute paths; NULL for here. */
    struct git_state source;
    const char *subject; /* Of the commit, or NULL. */
};

/* The one that the options name, as it is built now. */
struct compiler compiler_current(const struct run_context *context);

bool compiler_is_genc(const struct compiler_settings *settings);

/* `genc` with the compiler's settings, ready for more arguments. */
struct process_command genc_command(struct arena *arena, const struct compiler *compiler);
struct process_command compiler_worker_command(struct runtime *runtime,
                                               const struct compiler *compiler);

/* The options that can change the code, one a line. */
const char *compiler_options_text(struct arena *arena, const struct compiler *compiler);

/* A hash of the program's file, so far as we can tell which that is; otherwise 0. */
uint64_t compiler_hash(struct runtime *runtime, const struct compiler *compiler);

#endif
