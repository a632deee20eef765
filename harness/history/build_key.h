/* What a build depends on, apart from its commit. */
#ifndef HARNESS_HISTORY_BUILD_KEY_H
#define HARNESS_HISTORY_BUILD_KEY_H

#include "harness/system/process.h"

/* A hash of the texts, as 16 hexadecimal digits. */
const char *key_of(struct arena *arena, string_list texts);

/* NAME=VALUE for each variable of the environment whose name is a word of the text, if any. */
string_list variables_named_in(struct arena *arena, const char *text);

/* The same for the variables that compilers and build systems read by convention. */
string_list conventional_build_variables(struct arena *arena);

/* Changes with the C compiler, and with the headers and libraries that are installed. */
const char *toolchain_identity(struct session *session);

/* The words that run the C compiler through ccache, or NULL if it cannot be used. */
const char *cached_c_compiler(struct session *session);

bool is_makefile(const char *path);

/* The text of all the makefiles in a commit. */
const char *makefiles_text(struct session *session, const char *repository, const char *commit);

#endif
