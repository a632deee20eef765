/* Turns an index into an array of resources into the scalar that a message's descriptor needs: a
 * place in the binding table or, for a bindless array, a handle.
 *
 * The source promises one index for all the invocations that reach the access. Channels that wait
 * elsewhere, were discarded or are only helpers are not covered by that, and may hold anything. */
#include "intel/select/arithmetic.h"
#include "intel/select/emit.h"
#include "intel/select/message.h"
#include "intel/select/stages.h"
#include "intel/select/subgroups.h"

enum { INDEX_AGE = 256 };

/* Set in a gathered index, so that 0 means that no channel took part. A descriptor takes only the
 * low bits. */
#define INDEX_FOUND 0x80000000u

/* Merges `vector` into `all` where `predicate` holds, and leaves the `or` of all its dwords in the
 * first. The channels that take part agree, so that is their value. */
static void merge_channels(struct selector *selector, mir_ref all, struct select_source vector,
                           struct gen_inst predicate)
{
    for (unsigned first = 0; first < selector->width; first += selector->lanes) {
        struct gen_inst native = predicate;
        native.op = GEN_OR;
        native.size = selector->lanes;
        native.channel_offset = first;
        select_emit_one(selector, native, whole(all, GEN_UD), select_slice(selector, vector, first),
                        immediate(GEN_UD, INDEX_FOUND), no_source());
    }
    for (unsigned half = selector->lanes / 2; half; half /= 2) {
        unsigned row = half == 1 ? 0 : half, step = half > 1;
        select_emit_unmasked(selector, GEN_OR, half, whole(all, GEN_UD),
                             region(all, 0, GEN_UD, row, half, step),
                             region(all, 4 * half, GEN_UD, row, half, step));
    }
}

static struct select_source gather_index(struct selector *selector, ir_ref value,
                                         struct select_source vector)
{
    mir_ref all = select_new_registers(selector, selector->lanes / 8);
    value_of(selector, all)->unspillable = true;
    select_emit_unmasked(selector, GEN_MOV, selector->lanes, whole(all, GEN_UD),
                         immediate(GEN_UD, 0), no_source());
    struct gen_inst live = {0};
    if (!selector->info[value].convergent)
        select_only_live_pixels(selector, &live);
    merge_channels(selector, all, vector, live);

    /* A branch may be taken by helpers alone, and a live neighbour's derivative need the result. */
    if (live.predicate && selector->depth &&
        selector->current < selector->plan->analysis.last_quad) {
        struct gen_inst none = {
            .op = GEN_CMP, .condition = GEN_EQ, .flag = select_allocate_flag(selector)};
        select_emit(selector, none, null_source(GEN_UD), element(all, 0, GEN_UD),
                    immediate(GEN_UD, 0), no_source());
        merge_channels(selector, all, vector,
                       predicated(GEN_OR, (struct select_predicate){.flag = none.flag}));
    }
    return element(all, 0, GEN_UD);
}

struct select_source select_read_uniform_index(struct selector *selector, ir_ref value)
{
    struct select_source index =
        select_in_register(selector, select_read_plain(selector, value, GEN_UD));
    if (gen_is_scalar(index.operand))
        return index;
    /* Other channels may be running in another block, and have another value. */
    struct select_cached *known = select_find_cached(
        selector, &selector->indices, (uint64_t)selector->block_start << 32 | value, INDEX_AGE);
    if (!is_cached(selector, known))
        set_cached(selector, known, gather_index(selector, value, index));
    return known->source;
}

struct select_source select_uniform_sum(struct selector *selector, ir_ref value, uint32_t base)
{
    struct select_source index = select_read_uniform_index(selector, value);
    return select_emit_op(selector, GEN_ADD, select_new_scalar(selector, GEN_UD), index,
                          immediate(GEN_UD, base));
}

struct select_source select_read_scalar(struct selector *selector, ir_ref value, enum gen_type type)
{
    struct select_source source = select_read_plain(selector, value, type);
    return is_immediate(source) || gen_is_scalar(source.operand)
               ? source
               : select_first_channel(selector, source);
}

/* `index` times a power of two, as a scalar or an immediate. */
static struct select_source scale_index(struct selector *selector, ir_ref index, unsigned shift)
{
    if (!index || ir_is_const(selector->shader, index))
        return immediate(GEN_UD, inst_of(selector, index)->index << shift);
    struct select_source number = select_read_uniform_index(selector, index);
    return select_emit_op(selector, GEN_SHL, select_new_scalar(selector, GEN_UD), number,
                          immediate(GEN_UD, shift));
}

static void address_bindless(struct selector *selector, struct select_message *message,
                             uint32_t resource, ir_ref index)
{
    struct select_source step = scale_index(selector, index, GEN_SURFACE_HANDLE_SHIFT);
    message->handle = select_read_driver_value(selector, GEN_PUSH_SURFACES, resource, GEN_UD);
    if (is_immediate(step))
        message->handle_offset = step.operand.immediate;
    else
        message->handle = select_emit_op(selector, GEN_ADD, step, step, message->handle);
}

void select_address_bindless_sampler(struct selector *selector, struct select_source place,
                                     unsigned sampler, ir_ref index)
{
    struct select_source step = scale_index(selector, index, GEN_SAMPLER_HANDLE_SHIFT);
    select_emit_op(selector, GEN_ADD, place,
                   select_read_driver_value(selector, GEN_PUSH_SAMPLERS, sampler, GEN_UD), step);
}

mir_ref select_read_buffer_record(struct selector *selector, uint32_t resource, ir_ref index)
{
    struct select_source step = scale_index(selector, index, __builtin_ctz(GEN_RECORD_BYTES));
    struct select_message message = {
        .native = {.sfid = GEN_SFID_DATA1,
                   .descriptor = gen_a64_block_descriptor(GEN_RECORD_BYTES)},
        .header = select_new_registers(selector, 1),
    };
    select_emit_op(selector, GEN_ADD, element(message.header, 0, GEN_UQ),
                   select_read_driver_value(selector, GEN_PUSH_RECORDS, resource, GEN_UQ), step);
    return select_read_block(selector, &message, GEN_RECORD_BYTES);
}

unsigned select_address_resource(struct selector *selector, struct select_message *message,
                                 uint32_t resource, ir_ref offset)
{
    const struct ir_program *program = selector->shader->program;
    if (resource < program->resources.count &&
        program->resources.items[resource].kind == IR_RESOURCE_SHARED)
        return GEN_SURFACE_SHARED;
    if (!offset)
        return GEN_FIRST_RESOURCE + resource;
    if (resource < program->resources.count && program->resources.items[resource].bindless) {
        address_bindless(selector, message, resource, offset);
        return GEN_SURFACE_BINDLESS;
    }
    /* An index out of range must not spill into the other fields of the descriptor. */
    struct select_source surface =
        select_uniform_sum(selector, offset, GEN_FIRST_RESOURCE + resource);
    message->variable_descriptor =
        select_emit_op(selector, GEN_AND, surface, surface, immediate(GEN_UD, 0xff)).value;
    return 0;
}
