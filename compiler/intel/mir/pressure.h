/* Says which values fill the registers, for a shader that is being explained. */
#ifndef INTEL_MIR_PRESSURE_H
#define INTEL_MIR_PRESSURE_H

#include "intel/mir/mir.h"
#include "ir/locations.h"

/* Values of one kind that one source location defines, such as the components of a vector. */
struct mir_holder {
    uint32_t registers, location;
    const char *kind;
    const char *opcode; /* Of the definition; NULL for what arrives with the thread. */
};

struct mir_holders {
    LIST(struct mir_holder) list; /* The largest first. */
};

/* The first moment at which the most registers are live. */
struct mir_peak {
    uint32_t registers, row;
    uint32_t location; /* Of the instruction there. */
    struct mir_holders live;
    struct mir_holder *values; /* By value. Those that no instruction names have no registers. */
    uint32_t value_count;
};

/* For a shader in the coalesced or the allocated form, whose origins are still locations. */
struct mir_peak mir_describe_peak(struct mir_shader *machine, const struct ir_locations *locations);

/* The values that the shader had at the time of `before`, and that it no longer keeps in registers.
 */
struct mir_holders mir_find_spilled(struct mir_shader *machine, const struct mir_peak *before);

#endif
