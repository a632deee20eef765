/* The commands that are written in C. Each returns the exit status. */
#ifndef HARNESS_COMMANDS_COMMANDS_H
#define HARNESS_COMMANDS_COMMANDS_H

#include "harness/commands/options.h"

int command_run(struct run_context *context, struct options *options);
int command_reduce(struct run_context *context, struct options *options);
/* Those of a run's options that `reduce` needs too, beyond the compiler's and the input's. */
string_list command_reduce_words(struct arena *arena, const struct options *options);
int command_list(struct run_context *context, struct options *options);
int command_gpus(struct run_context *context, struct options *options);
int command_remove(struct run_context *context, struct options *options);
int command_merge(struct run_context *context, struct options *options);
int command_capture(struct run_context *context, struct options *options);

#endif
