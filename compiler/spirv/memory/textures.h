/* What sampling and image accesses have in common. */
#ifndef SPIRV_TEXTURES_H
#define SPIRV_TEXTURES_H

#include "spirv/translator.h"

struct image {
    const struct type *type;
    uint32_t resource, sampler;
    ir_ref resource_index, sampler_index;
    uint32_t axes; /* Coordinates, without the layer. */
};

/* The ids of an instruction's optional operands; 0 for those that it lacks. */
struct image_operands {
    uint32_t bias, lod, gradients[2], offset, offsets, sample;
    bool is_volatile, is_coherent;
};

struct image image_of(struct translator *translator, struct value value);
struct image_operands image_operands_of(struct translator *translator, instruction words,
                                        uint32_t first);

/* `sources` are those of IR_TEXTURE; the image's own are filled in. */
void emit_texture(struct translator *translator, const struct image *image,
                  union ir_texture texture, ir_ref *sources, ir_ref *results, uint32_t count);

#endif
