/* Gives the IR its source locations, from a module's debug information. `translator->debug` is NULL
 * unless locations are wanted. */
#ifndef SPIRV_MODULE_DEBUG_INFO_H
#define SPIRV_MODULE_DEBUG_INFO_H

#include "ir/locations.h"
#include "spirv/module/module.h"

struct spirv_debug {
    uint32_t *locations; /* By the offset of an instruction of a function, as if not inlined. */
    uint32_t caller;     /* The location of the call that is being inlined, or 0. */
    const bool *unused;
    LIST(ir_ref) pending; /* Scratch. */
};

/* debug_info.c. The module must have been indexed. */
struct spirv_debug *spirv_read_debug_info(struct spirv_translator *translator,
                                          const struct input_file *file);

/* debug_names.c. By id: the name of a function, or of the variable that a pointer leads into, or
 * that a value is assigned to or loaded from; NULL if there is none. */
const char **spirv_find_names(struct spirv_translator *translator);

/* unused.c. By offset: whether the instruction has no effect, and nothing needs its result. */
const bool *spirv_find_unused(struct spirv_translator *translator);

/* locate.c */
void spirv_set_location(struct spirv_translator *translator, uint32_t offset);

/* Call it after translating an instruction, which made the IR from `first` on. Equal values are
 * made once, and must not count at a line that has no use for them. So the values of such an
 * instruction are left with no location, and the first that wants them gives them its own. */
void spirv_claim_values(struct spirv_translator *translator, spirv_instruction words, ir_ref first);

/* The builder's location, with the variable that is stored to at `store`. */
uint32_t spirv_location_of_join(struct spirv_translator *translator, uint32_t store);

/* What is built from here on belongs to the instruction at this offset. */
static inline void spirv_locate(struct spirv_translator *translator, uint32_t offset)
{
    if (translator->debug)
        spirv_set_location(translator, offset);
}

#endif
