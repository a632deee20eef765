/* Reads a `.ir` file: IR that a person wrote, or the standard output of `genc --dump`. */
#ifndef PASSES_IR_FILE_H
#define PASSES_IR_FILE_H

#include "ir/features.h"
#include "ir/ir.h"

struct ir_file {
    const char *path;
    uint32_t program_count; /* The dump of an archive, or of several files, has several. */
    uint64_t source_hash;
    struct ir_file_program *programs;
};

bool ir_file_has_suffix(const char *path);

/* Splits the file into programs. Refuses one that cannot be read or holds no IR. */
const struct ir_file *ir_file_open(struct arena *arena, const char *path);

/* The same for bytes in memory. */
const struct ir_file *ir_file_open_bytes(struct arena *arena, const char *path, const void *bytes,
                                         size_t size);

/* What follows the path in a program's name: nothing if it is alone, otherwise `:1`, `:2`... */
const char *ir_file_suffix(const struct ir_file *file, uint32_t index);

/* A valid program, with the checkpoint from which the optimiser goes on. A mistake is refused as
 * `FILE:LINE: ...`. */
struct ir_program *ir_file_load(struct arena *arena, const struct ir_features *features,
                                const struct ir_file *file, uint32_t index, bool wants_locations);

#endif
