/* Variables, and the accesses to them: loads, stores, atomics, textures and images. */
#ifndef SPIRV_MEMORY_MEMORY_H
#define SPIRV_MEMORY_MEMORY_H

#include "spirv/interface/interface.h"

/* variables.c */
void spirv_declare_globals(struct spirv_translator *translator);
void spirv_declare_local(struct spirv_translator *translator, spirv_instruction words);
const struct spirv_pointer *spirv_pointer_of(struct spirv_translator *translator, uint32_t id);
const struct spirv_pointer *spirv_qualified_pointer(struct spirv_translator *translator,
                                                    uint32_t id, uint32_t flags);

/* pointers.c */
void spirv_step_into(struct spirv_translator *translator, struct spirv_pointer *pointer,
                     struct spirv_offset index);
void spirv_translate_access_chain(struct spirv_translator *translator, spirv_instruction words);
void spirv_translate_interpolation(struct spirv_translator *translator, spirv_instruction words);
void spirv_load(struct spirv_translator *translator, const struct spirv_pointer *pointer,
                ir_ref *scalars);
void spirv_store(struct spirv_translator *translator, const struct spirv_pointer *pointer,
                 struct spirv_value value);
ir_ref spirv_build_offset(struct spirv_translator *translator, struct spirv_offset sum);

/* buffers.c */
void spirv_load_buffer(struct spirv_translator *translator, const struct spirv_pointer *pointer,
                       ir_ref *scalars);
void spirv_store_buffer(struct spirv_translator *translator, const struct spirv_pointer *pointer,
                        const ir_ref *scalars);
void spirv_translate_atomic(struct spirv_translator *translator, spirv_instruction words);
void spirv_translate_array_length(struct spirv_translator *translator, spirv_instruction words);
void spirv_translate_barrier(struct spirv_translator *translator, spirv_instruction words);

/* Emits any instruction on a resource, and takes the components of its result. */
void spirv_emit_access(struct spirv_translator *translator, struct ir_inst inst,
                       const ir_ref *sources, ir_ref *results);

/* resources.c */
void spirv_declare_resource(struct spirv_translator *translator, struct spirv_variable *variable,
                            uint32_t initializer);
void spirv_allow_writes(struct spirv_translator *translator, uint32_t resource);
void spirv_make_coherent(struct spirv_translator *translator, uint32_t resource);
bool spirv_attachments_have_layers(const struct spirv_translator *translator);
uint32_t spirv_constant_table(struct spirv_translator *translator, uint32_t constant);

/* symbols.c */
void spirv_name_buffer_members(struct spirv_translator *translator,
                               const struct spirv_variable *variable, const char *name);
const char *spirv_join_names(struct arena *arena, const char *outer, const char *inner);
const char *spirv_element_name(struct arena *arena, const char *array, uint32_t element);

/* textures.c, images.c */
void spirv_translate_texture(struct spirv_translator *translator, spirv_instruction words);
void spirv_translate_query(struct spirv_translator *translator, spirv_instruction words);
void spirv_translate_image_access(struct spirv_translator *translator, spirv_instruction words);
ir_ref spirv_image_atomic(struct spirv_translator *translator, spirv_instruction texel,
                          enum ir_atomic operation, const ir_ref data[2]);

#endif
