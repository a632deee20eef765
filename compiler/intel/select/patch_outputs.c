/* A tessellation control shader's stores to its patch in the URB. Other invocations write the same
 * entry, so a message may overwrite only what no other store writes. */
#include "intel/select/message.h"
#include "intel/select/stages.h"
#include "intel/select/urb.h"

/* Stores to one or two neighbouring slots, which one message can carry. */
struct patch_write {
    const struct ir_inst *last;
    uint32_t slot;
    ir_ref values[GEN_MAX_URB_DATA];
    unsigned written; /* A bit for each of `values`. */
    unsigned kept;    /* Those that another store may write, or that are reserved. */
};

/* Returns false if the store needs a message of its own. `write` is then no longer valid. */
static bool add_store(const struct selector *selector, struct patch_write *write,
                      const struct ir_inst *inst)
{
    const struct ir_shader *shader = selector->shader;
    for (unsigned which = 0; write->last && which < IR_ENTRY_DATA; which++) {
        if (ir_source(shader, inst, which) != ir_source(shader, write->last, which))
            return false;
    }
    write->last = inst;
    bool of_patch = !ir_source(shader, inst, IR_ENTRY_VERTEX);
    unsigned kept =
        (of_patch && inst->index / 4 < IR_PATCH_GENERIC) || ir_source(shader, inst, IR_ENTRY_SLOT)
            ? 0xf
            : selector->stored_components[2 * (inst->index / 4) + of_patch];
    for (unsigned which = 0; IR_ENTRY_DATA + which < inst->count; which++) {
        ir_ref value = ir_source(shader, inst, IR_ENTRY_DATA + which);
        uint32_t dword = select_urb_entry(selector, inst)->positions[inst->index + which],
                 slot = dword / 4;
        if (!value || dword == NO_POSITION)
            continue;
        if (!write->written) {
            write->slot = slot;
        } else if (slot + 1 == write->slot && write->written <= 0xf) {
            memcpy(write->values + 4, write->values, 4 * sizeof *write->values);
            memset(write->values, 0, 4 * sizeof *write->values);
            write->slot = slot;
            write->written <<= 4;
            write->kept <<= 4;
        }
        if (slot - write->slot > 1)
            return false;
        write->values[dword - 4 * write->slot] = value;
        write->written |= 1u << (dword - 4 * write->slot);
        write->kept |= kept << 4 * (slot - write->slot);
    }
    return true;
}

static struct patch_write waiting_stores(const struct selector *selector)
{
    struct patch_write write = {0};
    for (uint32_t at = 0; at < selector->outputs.count; at++)
        add_store(selector, &write, inst_of(selector, selector->outputs.items[at]));
    return write;
}

static void send_stores(struct selector *selector, const struct patch_write *write,
                        bool ends_thread)
{
    struct select_message message;
    selector->location = write->last->location;
    struct select_urb_address address = select_urb_locate(
        selector, write->last, select_urb_entry(selector, write->last), write->slot);
    /* Without a mask, all of each slot is overwritten. */
    select_urb_message(selector, &message, &address, GEN_URB_WRITE,
                       write->kept & ~write->written ? (int)write->written : UNMASKED);
    message.role = MIR_ROLE_WRITES_MEMORY;
    message.leading = message.count;
    for (unsigned dword = 0; write->written >> dword; dword++)
        select_add_parameter(selector, &message, write->values[dword]);
    message.native.end_of_thread = ends_thread;
    select_send_message(selector, &message, 0, 8);
}

/* A store is held back if the next effect is a store that can share its message, or the end of the
 * shader, which it can then signal. */
void select_patch_store(struct selector *selector, ir_ref at)
{
    *APPEND(selector->arena, selector->outputs) = at;
    struct patch_write write = waiting_stores(selector), longer = write;
    const struct ir_inst *next = inst_of(selector, at) + 1;
    while (!ir_op_is(next->op, IR_EFFECT | IR_MARKER) && next->op != IR_LOAD_OUTPUT)
        next++;
    if (next->op == IR_END
            ? !select_masks_surplus_channels(selector)
            : next->op == IR_STORE_OUTPUT && selector->outputs.count < 2 * GEN_MAX_URB_DATA &&
                  add_store(selector, &longer, next))
        return;
    selector->outputs.count = 0;
    if (write.written)
        send_stores(selector, &write, false);
}

/* If no store is left to end the thread, a write of 0 to the patch's first dword does, as in Mesa.
 * That dword is reserved. */
void select_end_tess_control(struct selector *selector)
{
    struct patch_write write = waiting_stores(selector);
    if (write.written) {
        send_stores(selector, &write, true);
        return;
    }
    struct select_message message;
    struct select_urb_address address = {.handles =
                                             element(selector->machine->thread_header, 0, GEN_UD)};
    select_urb_message(selector, &message, &address, GEN_URB_WRITE, 1);
    select_add_source(&message, immediate(GEN_UD, 0));
    message.native.end_of_thread = true;
    select_send_message(selector, &message, 0, 8);
}
