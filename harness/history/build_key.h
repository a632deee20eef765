/* What a build depends on, apart from its commit. */
#ifndef HARNESS_HISTORY_BUILD_KEY_H
#define HARNESS_HISTORY_BUILD_KEY_H

#include "harness/system/process.h"

/* A hash of the texts, as 16 hexadecimal digits. */
const char *build_key_hash(struct arena *arena, string_list texts);

/* NAME=VALUE for each variable of the environment whose name is a word of the text, if any. */
string_list build_key_variables_in(struct arena *arena, const char *text);

/* The same for the variables that compilers and build systems read by convention. */
string_list build_key_standard_variables(struct arena *arena);

/* Changes with the C compiler, and with the headers and libraries that are installed. */
const char *build_key_toolchain(struct runtime *runtime);

/* The words that run the C compiler through ccache, or NULL if it cannot be used. */
const char *build_key_cached_cc(struct runtime *runtime);

bool build_key_is_makefile(const char *path);

/* The text of all the makefiles in a commit. */
const char *build_key_makefiles(struct runtime *runtime, const char *repository,
                                const char *commit);

#endif
