/* What the files that read and write the URB share. All of its messages are SIMD8. */
#ifndef INTEL_SELECT_URB_H
#define INTEL_SELECT_URB_H

#include "intel/select/message.h"

/* A place in an entry: `slot` plus, if present, each channel's own `offsets`. */
struct select_urb_address {
    struct select_source handles, offsets;
    uint32_t slot;
};

enum { UNMASKED = -1 };

/* Moves on by `index` times `slots_each`. `index` may be IR_NONE. */
void select_urb_advance(struct selector *selector, struct select_urb_address *address, ir_ref index,
                        uint32_t slots_each);

/* Fills in all but the data. `mask` has a bit for each dword to be written, or is UNMASKED. */
void select_urb_message(struct selector *selector, struct select_message *message,
                        const struct select_urb_address *address, enum gen_urb_operation operation,
                        int mask);

/* The entry that an IR load or store accesses, and the address of a slot in it. */
const struct select_entry_map *select_urb_entry(const struct selector *selector,
                                                const struct ir_inst *inst);
struct select_urb_address select_urb_locate(struct selector *selector, const struct ir_inst *inst,
                                            const struct select_entry_map *map, uint32_t slot);

#endif
