/* What sampling and image accesses have in common. */
#ifndef SPIRV_MEMORY_TEXTURES_H
#define SPIRV_MEMORY_TEXTURES_H

#include "spirv/memory/memory.h"

struct spirv_image {
    const struct spirv_type *type;
    uint32_t resource, sampler;
    ir_ref resource_index, sampler_index;
    uint32_t axes; /* Coordinates, without the layer. */
};

/* The ids of an instruction's optional operands; 0 for those that it lacks. */
struct spirv_image_operands {
    uint32_t bias, lod, gradients[2], offset, offsets, sample, min_lod;
    bool is_volatile, is_coherent;
};

struct spirv_image spirv_image_of(struct spirv_translator *translator, struct spirv_value value);
struct spirv_image_operands spirv_image_operands_of(struct spirv_translator *translator,
                                                    spirv_instruction words, uint32_t first);

/* The type of the texel that an instruction gives. A sparse one gives its residency too. */
const struct spirv_type *spirv_texel_type(struct spirv_translator *translator,
                                          spirv_instruction words, bool is_sparse);
/* How many words the IR gives or takes for it. One of 64 bits has a single channel. */
static inline uint32_t words_in_texel(const struct spirv_type *texel)
{
    return texel->bit_size == IR_64_BIT ? 2 : texel->scalars;
}

/* Defines such a result from words, of which IR_RESIDENCY is the residency. */
void spirv_define_texel(struct spirv_translator *translator, spirv_instruction words,
                        bool is_sparse, const ir_ref *results);

/* `sources` are those of IR_TEXTURE; the image's own are filled in. */
void spirv_emit_texture(struct spirv_translator *translator, const struct spirv_image *image,
                        union ir_texture texture, ir_ref *sources, ir_ref *results, uint32_t count);

#endif
