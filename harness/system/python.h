/* Runs the parts of shaderstat that are written in Python. */
#ifndef HARNESS_SYSTEM_PYTHON_H
#define HARNESS_SYSTEM_PYTHON_H

#include "harness/system/process.h"

struct process_command python_command(const struct runtime *runtime, const char *module,
                                      string_list arguments);

/* Returns what the module prints. If it fails, refuses with its message. */
const char *python_ask(struct runtime *runtime, const char *module, string_list arguments);

#endif
