/* genc's part in `shaderstat reduce`. */
#ifndef GENC_REDUCING_H
#define GENC_REDUCING_H

#include "genc/session.h"

/* `--worker --audit`, in the place of genc_compile_file. Each program's result is one shader, whose
 * labels name its flaws. */
void genc_audit_file(void *context, const char *path, const struct input_settings *settings,
                     struct result_sink *sink);

/* `--sources`. Returns the exit status. */
int genc_print_sources(struct genc_session *session);

/* If the program has a wrong shader, prints the command that reduces it. */
void genc_suggest_reducing(struct genc_session *session, const char *path, const char *suffix,
                           const struct input_settings *settings,
                           const struct program_result *result);

#endif
