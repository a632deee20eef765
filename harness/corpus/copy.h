/* Another version of a corpus's files, such as a commit's, which is written out only as needed. */
#ifndef HARNESS_CORPUS_COPY_H
#define HARNESS_CORPUS_COPY_H

#include <stdbool.h>

struct corpus_copy {
    const char *folder; /* Absolute. The copy of /a/b is FOLDER/a/b. */
    /* Brings a path of the copy into being, if that version has it, and with `shaders_below` every
     * file under it that has a shader's name. It is called before the path is first looked at. */
    void (*fetch)(void *context, const char *path, bool shaders_below);
    void *context;
};

#endif
