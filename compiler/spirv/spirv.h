/* Translates the SPIR-V of a linked program into IR, with constants folded and values numbered
 * but no rules applied. The result is the same for every GPU: `features` only decides what is
 * refused. docs/contributor/translation.md describes it. */
#ifndef SPIRV_SPIRV_H
#define SPIRV_SPIRV_H

#include "input/input.h"
#include "ir/features.h"
#include "ir/ir.h"

/* Where a refusal arose, as `input_position` wants it. */
struct spirv_place {
    enum stage stage;
    uint32_t offset;
};

/* `place` may be NULL. A refusal's message has no position. */
struct ir_program *spirv_translate(struct arena *arena, const struct ir_features *features,
                                   const struct input_program *input, struct spirv_place *place);

/* The same for `input`, which is program `index` of `file`, but a refusal's message begins
 * "FILE:LINE: ". To find the line, the program is loaded again. With `wants_locations`, the
 * IR has source locations, for which GLSL must have been loaded with `line_information`. */
struct ir_program *spirv_translate_file(struct arena *arena, const struct ir_features *features,
                                        const struct input_file *file, uint32_t index,
                                        const struct input_program *input);

#endif
