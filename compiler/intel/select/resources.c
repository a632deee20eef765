/* Turns an index into an array of resources into the scalar that a message's descriptor needs.
 *
 * The source promises one index for all the invocations that reach the access. Channels that wait
 * elsewhere, were discarded or are only helpers are not covered by that, and may hold anything. */
#include "intel/select/selector.h"

enum { INDEX_AGE = 256 };

/* Set in a gathered index, so that 0 means that no channel took part. A descriptor takes only the
 * low bits. */
#define INDEX_FOUND 0x80000000u

/* Merges `vector` into `all` where `predicate` holds, and leaves the `or` of all its dwords in the
 * first. The channels that take part agree, so that is their value. */
static void merge_channels(struct selector *selector, mir_ref all, struct source vector,
                           struct gen_inst predicate)
{
    for (unsigned first = 0; first < selector->width; first += selector->lanes) {
        struct gen_inst native = predicate;
        native.op = GEN_OR;
        native.size = selector->lanes;
        native.channel_offset = first;
        emit_one(selector, native, whole(all, GEN_UD), slice(selector, vector, first),
                 immediate(GEN_UD, INDEX_FOUND), no_source());
    }
    for (unsigned half = selector->lanes / 2; half; half /= 2) {
        unsigned row = half == 1 ? 0 : half, step = half > 1;
        emit_unmasked(selector, GEN_OR, half, whole(all, GEN_UD),
                      region(all, 0, GEN_UD, row, half, step),
                      region(all, 4 * half, GEN_UD, row, half, step));
    }
}

static struct source gather_index(struct selector *selector, ir_ref value, struct source vector)
{
    mir_ref all = new_registers(selector, selector->lanes / 8);
    value_of(selector, all)->unspillable = true;
    emit_unmasked(selector, GEN_MOV, selector->lanes, whole(all, GEN_UD), immediate(GEN_UD, 0),
                  no_source());
    struct gen_inst live = {0};
    if (!selector->facts[value].convergent)
        only_live_pixels(selector, &live);
    merge_channels(selector, all, vector, live);

    /* A branch may be taken by helpers alone, and a live neighbour's derivative need the result. */
    if (live.predicate && selector->depth && selector->current < selector->plan->facts.last_quad) {
        struct gen_inst none = {.op = GEN_CMP, .condition = GEN_EQ, .flag = take_flag(selector)};
        emit(selector, none, null_source(GEN_UD), element(all, 0, GEN_UD), immediate(GEN_UD, 0),
             no_source());
        merge_channels(selector, all, vector,
                       predicated(GEN_OR, (struct predicate){.flag = none.flag}));
    }
    return element(all, 0, GEN_UD);
}

struct source read_uniform_index(struct selector *selector, ir_ref value)
{
    struct source index = in_register(selector, read_plain(selector, value, GEN_UD));
    if (gen_is_scalar(index.operand))
        return index;
    /* Other channels may be running in another block, and have another value. */
    struct cached *known = find_keyed(selector, &selector->indices,
                                      (uint64_t)selector->block_start << 32 | value, INDEX_AGE);
    if (!is_cached(selector, known))
        remember(selector, known, gather_index(selector, value, index));
    return known->source;
}

struct source uniform_sum(struct selector *selector, ir_ref value, uint32_t base)
{
    struct source index = read_uniform_index(selector, value);
    return emit_op(selector, GEN_ADD, element(new_registers(selector, 1), 0, GEN_UD), index,
                   immediate(GEN_UD, base));
}

unsigned address_resource(struct selector *selector, struct message *message, uint32_t resource,
                          ir_ref offset)
{
    const struct ir_program *program = selector->shader->program;
    if (resource < program->resources.count &&
        program->resources.items[resource].kind == IR_RESOURCE_SHARED)
        return GEN_SURFACE_SHARED;
    if (!offset)
        return GEN_FIRST_RESOURCE + resource;
    /* An index out of range must not spill into the other fields of the descriptor. */
    struct source surface = uniform_sum(selector, offset, GEN_FIRST_RESOURCE + resource);
    message->variable_descriptor =
        emit_op(selector, GEN_AND, surface, surface, immediate(GEN_UD, 0xff)).value;
    return 0;
}
