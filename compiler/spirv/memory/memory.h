/* Variables, and the accesses to them: loads, stores, atomics, textures and images. */
#ifndef SPIRV_MEMORY_MEMORY_H
#define SPIRV_MEMORY_MEMORY_H

#include "spirv/interface/interface.h"

/* What an access or a parameter adds to a pointer. Any of them may be 0. */
struct spirv_qualifiers {
    uint32_t flags;                /* enum spirv_decoration_flag */
    uint32_t alignment;            /* Of a device address. */
    const struct spirv_type *type; /* Behind an untyped pointer. */
};

/* variables.c */
void spirv_declare_globals(struct spirv_translator *translator);
void spirv_declare_local(struct spirv_translator *translator, spirv_instruction words);
const struct spirv_pointer *spirv_pointer_of(struct spirv_translator *translator, uint32_t id);
const struct spirv_pointer *spirv_qualified_pointer(struct spirv_translator *translator,
                                                    uint32_t id,
                                                    struct spirv_qualifiers qualifiers);

/* accesses.c */
void spirv_translate_load(struct spirv_translator *translator, spirv_instruction words);
void spirv_translate_store(struct spirv_translator *translator, spirv_instruction words);
void spirv_translate_copy(struct spirv_translator *translator, spirv_instruction words);

/* addresses.c */
struct spirv_value spirv_pointer_as_value(struct spirv_translator *translator, uint32_t id);
const struct spirv_pointer *spirv_value_as_pointer(struct spirv_translator *translator,
                                                   struct spirv_value value);
void spirv_translate_pointer_comparison(struct spirv_translator *translator,
                                        spirv_instruction words);
/* The bytes between the elements that a pointer of this type steps over. */
uint32_t spirv_pointer_stride(struct spirv_translator *translator, const struct spirv_type *type,
                              const struct spirv_type *pointee);

/* pointers.c */
void spirv_step_into(struct spirv_translator *translator, struct spirv_pointer *pointer,
                     struct spirv_offset index);
void spirv_translate_access_chain(struct spirv_translator *translator, spirv_instruction words);
/* Says what lies behind an untyped pointer. */
void spirv_retype(struct spirv_translator *translator, struct spirv_pointer *pointer,
                  const struct spirv_type *type);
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
void spirv_translate_array_length(struct spirv_translator *translator, spirv_instruction words);

/* Emits an instruction at the pointer, but with `offset` as the constant part of its offset. */
void spirv_emit_at(struct spirv_translator *translator, const struct spirv_pointer *pointer,
                   uint32_t offset, struct ir_inst inst, const ir_ref *data, uint32_t data_count,
                   ir_ref *results);

/* Emits any instruction on a resource, and takes the components of its result. */
void spirv_emit_access(struct spirv_translator *translator, struct ir_inst inst,
                       const ir_ref *sources, ir_ref *results);

/* atomics.c */
void spirv_translate_atomic(struct spirv_translator *translator, spirv_instruction words);
void spirv_translate_barrier(struct spirv_translator *translator, spirv_instruction words);
void spirv_translate_interlock(struct spirv_translator *translator, spirv_instruction words);

/* shared.c */
void spirv_declare_shared(struct spirv_translator *translator, struct spirv_variable *variable);
uint32_t spirv_shared_resource(struct spirv_translator *translator);
void spirv_start_shared_memory(struct spirv_translator *translator);

/* resources.c */
uint32_t spirv_add_resource(struct spirv_translator *translator, struct ir_resource resource);
uint32_t spirv_global_resource(struct spirv_translator *translator, uint32_t flags);
uint64_t spirv_laid_out_size(const struct spirv_type *type, const struct spirv_decorations *member);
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
void spirv_translate_residency(struct spirv_translator *translator, spirv_instruction words);
void spirv_translate_image_access(struct spirv_translator *translator, spirv_instruction words);
ir_ref spirv_image_atomic(struct spirv_translator *translator, spirv_instruction texel,
                          enum ir_atomic operation, enum ir_bit_size size, const ir_ref data[2]);

#endif
