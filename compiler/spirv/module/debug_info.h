/* Gives the IR its source locations, from a module's debug information. `translator->debug` is NULL
 * unless locations are wanted. */
#ifndef SPIRV_MODULE_DEBUG_INFO_H
#define SPIRV_MODULE_DEBUG_INFO_H

#include "ir/locations.h"
#include "spirv/module/module.h"

struct spirv_debug {
    uint32_t *locations; /* By the offset of an instruction of a function, as if not inlined. */
    uint32_t caller;     /* The location of the call that is being inlined, or 0. */
};

/* debug_info.c. The module must have been indexed. */
struct spirv_debug *spirv_read_debug_info(struct spirv_translator *translator,
                                          const struct input_file *file);

/* debug_names.c. By id: the name of a function, or of the variable that a pointer leads into, or
 * that a value is assigned to or loaded from; NULL if there is none. */
const char **spirv_find_names(struct spirv_translator *translator);

/* locate.c */
void spirv_set_location(struct spirv_translator *translator, uint32_t offset);

/* After an instruction: moves the interpolation of the inputs that it is the first to pick to its
 * line. A swizzle loads the whole vector, so that would be the line of any component's first use.
 */
void spirv_locate_inputs(struct spirv_translator *translator, spirv_instruction words);

/* The builder's location, with the variable that is stored to at `store`. */
uint32_t spirv_location_of_join(struct spirv_translator *translator, uint32_t store);

/* What is built from here on belongs to the instruction at this offset. */
static inline void spirv_locate(struct spirv_translator *translator, uint32_t offset)
{
    if (translator->debug)
        spirv_set_location(translator, offset);
}

#endif
