/* Builds payloads and sends them. Every parameter is copied into a fresh group, and coalescing
 * removes the copies that it can. A split send takes two groups, so the split is put where the
 * fewest copies are likely to stay. */
#include "intel/select/message.h"
#include "intel/select/emit.h"
#include "intel/select/stages.h"

enum { HANDLE_DWORD = 1 }; /* Of a0. The first is for a descriptor. */

void select_add_source(struct select_message *message, struct select_source source)
{
    assert(message->count < MAX_PARAMETERS);
    message->parameters[message->count++] = (struct select_parameter){.source = source};
}

void select_add_parameter(struct selector *selector, struct select_message *message, ir_ref value)
{
    bool matters = value && inst_of(selector, value)->op != IR_UNDEF;
    select_add_source(message, matters ? select_read_low(selector, value) : no_source());
    message->parameters[message->count - 1].value = matters ? value : IR_NONE;
}

void select_add_output(struct selector *selector, struct select_message *message, ir_ref output)
{
    uint32_t of_message = selector->location;
    selector->location = location_of(selector, output) ?: of_message;
    select_add_parameter(selector, message, inst_of(selector, output)->src[0]);
    message->parameters[message->count - 1].location = selector->location;
    selector->location = of_message;
}

void select_expect_results(struct selector *selector, struct select_message *message, ir_ref vector,
                           unsigned count)
{
    message->results = selector->results[vector] =
        NEW_ARRAY(selector->arena, struct select_source, IR_MAX_WIDTH);
    message->result_count = count;
    unsigned used = selector->info[vector].components;
    for (unsigned which = 0; which < count; which++) {
        bool wide = inst_of(selector, vector)->bit_size == IR_64_BIT;
        message->results[which] = select_new_vector(selector, wide ? GEN_UQ : GEN_UD);
        value_of(selector, message->results[which].value)->unread = !(used >> which & 1);
    }
}

void select_expect_used_results(struct selector *selector, struct select_message *message,
                                ir_ref vector)
{
    select_expect_results(selector, message, vector,
                          32 - __builtin_clz(selector->info[vector].components | 1u));
}

void select_expect_chosen_results(struct selector *selector, struct select_message *message,
                                  ir_ref vector, unsigned wanted)
{
    selector->results[vector] = NEW_ARRAY(selector->arena, struct select_source, IR_MAX_WIDTH);
    message->results = NEW_UNSET(selector->arena, struct select_source, 4);
    message->result_count = 0;
    for (unsigned which = 0; which < 4; which++) {
        if (wanted >> which & 1)
            message->results[message->result_count++] = selector->results[vector][which] =
                select_new_vector(selector, GEN_UD);
    }
}

static struct select_placement placement_of(const struct selector *selector,
                                            const struct select_parameter *parameter)
{
    const struct mir_value *value = value_of(selector, parameter->source.value);
    if (value->group && is_whole(selector, parameter->source))
        return (struct select_placement){value->group, value->slot};
    return selector->placements[parameter->value];
}

/* Estimates, in half copies, what coalescing would leave if these parameters formed one payload. Of
 * those that are placed in a group already, only one set can stay: values of one group, at the same
 * distances as here. For (a, b, c) with a and b in slots 0 and 1 of a response and c in another, c
 * is copied, which costs 2. */
static unsigned estimate_copies(const struct selector *selector,
                                const struct select_placement *placements, unsigned count)
{
    unsigned placed = 0, best = 0;
    for (unsigned at = 0; at < count; at++) {
        if (!placements[at].group)
            continue;
        unsigned fitting = 0;
        for (unsigned other = 0; other < count; other++)
            fitting += placements[other].group == placements[at].group &&
                       placements[other].slot - other == placements[at].slot - at;
        /* It costs 1 more if other parameters would land on members of that group. */
        const struct mir_group *group = &selector->machine->groups.items[placements[at].group];
        unsigned inside =
            MIN(placements[at].slot, at) + MIN(group->count - placements[at].slot, count - at);
        placed += 2;
        best = MAX(best, 2 * fitting - (inside > fitting));
    }
    return placed - best;
}

static bool is_shared(const struct selector *selector, const struct select_parameter *parameter)
{
    return parameter->value && selector->info[parameter->value].payload_uses > 1;
}

/* How many parameters go in the first payload. */
static unsigned choose_split(const struct selector *selector, const struct select_message *message)
{
    unsigned count = message->count;
    if (message->header || message->leading || count <= 2)
        return message->header ? 0 : message->leading ? message->leading : 1;
    struct select_placement placements[MAX_PARAMETERS];
    for (unsigned at = 0; at < count; at++)
        placements[at] = placement_of(selector, &message->parameters[at]);
    unsigned best = count, best_cost = 4 * estimate_copies(selector, placements, count) + 1;
    for (unsigned split = 1; split < count; split++) {
        bool parts_shared = is_shared(selector, &message->parameters[split - 1]) !=
                            is_shared(selector, &message->parameters[split]);
        unsigned cost = 4 * (estimate_copies(selector, placements, split) +
                             estimate_copies(selector, placements + split, count - split)) +
                        (parts_shared && !message->native.end_of_thread ? 0 : 2);
        if (cost < best_cost) {
            best = split;
            best_cost = cost;
        }
    }
    return best;
}

/* The two payloads may not overlap, so a value has only one place in a message. */
static bool is_repeated(const struct selector *selector, const struct select_message *message,
                        unsigned which)
{
    const struct select_parameter *parameter = &message->parameters[which];
    for (const struct select_parameter *before = message->parameters; before < parameter;
         before++) {
        if ((before->value && before->value == parameter->value) ||
            (before->source.value == parameter->source.value && is_whole(selector, before->source)))
            return true;
    }
    return false;
}

static bool can_reuse(const struct selector *selector, mir_ref place, unsigned lanes)
{
    const struct mir_value *value = value_of(selector, place);
    return value->def >= selector->block_start && value->size == lanes / 8;
}

static mir_ref copy_parameter(struct selector *selector, const struct select_message *message,
                              unsigned which, unsigned first, unsigned lanes)
{
    const struct select_parameter *parameter = &message->parameters[which];
    mir_ref place = select_new_slice(selector, GEN_UD, lanes);
    if (!is_present(parameter->source))
        return place;
    struct mir_inst *copy = select_emit_copy(selector, place, parameter->source, first, lanes);
    bool repeated = value_of(selector, place)->distinct = is_repeated(selector, message, which);
    copy->native.no_mask = parameter->unmasked;
    copy->native.origin = parameter->location ?: copy->native.origin;
    if (!parameter->value)
        return place;
    /* A constant has no register of its own to coalesce with. Its copy in an earlier payload may
     * serve, best of all one at the same position. */
    struct select_sent_value *last = &selector->last_sent[first / 8][which];
    mir_ref *earlier = &selector->last_copies[2 * parameter->value + first / 16];
    if ((!copy->copy_of || repeated) && last->value == parameter->value &&
        can_reuse(selector, last->place, lanes))
        copy->copy_of = last->place;
    else if (!copy->copy_of && !repeated && lanes == selector->lanes &&
             can_reuse(selector, *earlier, lanes))
        copy->copy_of = *earlier;
    *last = (struct select_sent_value){parameter->value, place};
    if (lanes == selector->lanes)
        *earlier = place;
    return place;
}

static bool is_wide(struct select_source source)
{
    return source.operand.type == GEN_UQ;
}

/* The values that make up a payload. A parameter of quadwords has one for each eight channels. */
struct payload {
    mir_ref *members;
    unsigned count, length;
};

static void fill_payload(struct selector *selector, const struct select_message *message,
                         struct payload *payload, unsigned which, unsigned first, unsigned lanes)
{
    struct select_source source = message->parameters[which].source;
    if (!is_wide(source)) {
        payload->members[payload->count++] = copy_parameter(selector, message, which, first, lanes);
        payload->length += lanes / 8;
        return;
    }
    for (unsigned channel = first; channel < first + lanes; channel += 8) {
        mir_ref place = payload->members[payload->count++] = select_new_slice(selector, GEN_UQ, 8);
        select_emit_copy(selector, place, source, channel, 8);
        for (unsigned before = 0; before < which; before++)
            value_of(selector, place)->distinct |=
                message->parameters[before].source.value == source.value;
        payload->length += 2;
    }
}

static void group_payload(struct selector *selector, const struct select_message *message,
                          struct payload payload, unsigned length)
{
    if (!payload.count || (payload.count == 1 && !message->native.end_of_thread))
        return;
    struct mir_group *group = mir_add_group(selector->machine, payload.members, payload.count);
    group->is_payload = true;
    if (message->native.end_of_thread) {
        /* The last register is left out, since allocation keeps responses away from it. */
        unsigned room = selector->device->register_count - selector->device->first_eot_register - 1;
        group->ends_thread = true;
        selector->machine->room_at_end = (int)room - (int)length;
    }
}

static void record_placements(struct selector *selector, const struct select_message *message,
                              const mir_ref *places)
{
    for (unsigned at = 0; at < message->count; at++) {
        const struct mir_value *place = value_of(selector, places[at]);
        ir_ref value = message->parameters[at].value;
        if (value && !selector->placements[value].group)
            selector->placements[value] = (struct select_placement){place->group, place->slot};
    }
}

/* A message narrower than the values gives its response in pieces of its own. */
static bool responds_in_pieces(const struct selector *selector,
                               const struct select_message *message, unsigned lanes)
{
    return message->result_count && lanes < selector->lanes && !is_wide(message->results[0]) &&
           !message->native.no_mask;
}

/* Lists the values of the response in `defs`, and gives its length. */
static unsigned place_response(struct selector *selector, const struct select_message *message,
                               struct mir_span *defs, unsigned first, unsigned lanes)
{
    for (unsigned which = 0; which < message->result_count; which++)
        defs->items[defs->count++] =
            responds_in_pieces(selector, message, lanes)
                ? select_new_slice(selector, GEN_UD, lanes)
                : select_slice(selector, message->results[which], first).value;
    unsigned size = defs->count ? value_of(selector, defs->items[0])->size : 0;
    if (message->residency.value)
        defs->items[defs->count++] = select_new_registers(selector, size);
    if (defs->count > 1)
        mir_add_group(selector->machine, defs->items, defs->count);
    return message->result_count * size + !!message->residency.value;
}

/* Turns a bit for each of the message's channels into a boolean. */
static void spread_residency(struct selector *selector, struct select_source result, mir_ref bits,
                             unsigned first, unsigned lanes)
{
    struct gen_inst native = {.op = GEN_SHR, .size = lanes, .channel_offset = first};
    struct select_source lane = select_channel_index(selector);
    struct select_source lowest = whole(select_new_slice(selector, GEN_UD, lanes), GEN_UD);
    struct select_source highest = whole(select_new_slice(selector, GEN_UD, lanes), GEN_UD);
    select_emit_one(selector, native, lowest, element(bits, 0, GEN_UD), lane, no_source());
    native.op = GEN_SHL;
    select_emit_one(selector, native, highest, lowest, immediate(GEN_UD, 31), no_source());
    native.op = GEN_ASR;
    select_emit_one(selector, native, select_slice(selector, typed(result, GEN_D), first),
                    typed(highest, GEN_D), immediate(GEN_D, 31), no_source());
}

static void take_response(struct selector *selector, const struct select_message *message,
                          struct mir_span defs, unsigned first, unsigned lanes)
{
    for (unsigned which = 0; which < defs.count; which++) {
        if (which)
            value_of(selector, defs.items[which])->def = position(selector) - 1;
        value_of(selector, defs.items[which])->response = true;
    }
    for (unsigned which = 0; which < message->result_count; which++) {
        struct select_source result = message->results[which];
        if (responds_in_pieces(selector, message, lanes) &&
            !value_of(selector, result.value)->unread)
            select_emit_one(
                selector, (struct gen_inst){.op = GEN_MOV, .size = lanes, .channel_offset = first},
                select_slice(selector, result, first), whole(defs.items[which], GEN_UD),
                no_source(), no_source());
    }
    if (message->residency.value)
        spread_residency(selector, message->residency, defs.items[defs.count - 1], first, lanes);
}

/* Only a split send can take its extended descriptor from a0, and then takes all of it. */
static void set_handle(struct selector *selector, const struct select_message *message,
                       struct gen_inst *native)
{
    uint32_t rest = gen_extended_descriptor(native->sfid, native->second_length);
    select_emit_unmasked(selector, GEN_ADD, 1,
                         (struct select_source){.operand = gen_address(2 * HANDLE_DWORD, GEN_UD)},
                         message->handle, immediate(GEN_UD, message->handle_offset + rest));
    native->op = GEN_SENDS;
    native->extended_in_a0 = true;
    native->extended_descriptor = HANDLE_DWORD;
}

void select_send_message(struct selector *selector, const struct select_message *message,
                         unsigned first, unsigned lanes)
{
    unsigned split = choose_split(selector, message), listed = 0;
    mir_ref uses[MAX_PARAMETERS + 3] = {0}, header = message->header, results[MIR_MAX_RESULTS];
    struct payload payloads[2] = {{uses, 0, 0}};
    if (header)
        payloads[0] = (struct payload){&header, 1, value_of(selector, header)->size};
    for (unsigned which = 0; which < split; which++)
        fill_payload(selector, message, &payloads[0], which, first, lanes);
    listed += header ? 0 : payloads[0].count;
    payloads[1].members = uses + listed;
    for (unsigned which = split; which < message->count; which++)
        fill_payload(selector, message, &payloads[1], which, first, lanes);
    listed += payloads[1].count;
    uses[listed++] = header;
    uses[listed++] = message->variable_descriptor;
    for (unsigned which = 0; which < 2; which++)
        group_payload(selector, message, payloads[which], payloads[0].length + payloads[1].length);
    if (!first && lanes == selector->lanes && listed == message->count + 2)
        record_placements(selector, message, uses);
    struct mir_span defs = {results, 0};
    unsigned response_length = place_response(selector, message, &defs, first, lanes);

    struct gen_inst native = message->native;
    if (message->waits_for_pixels)
        native.op = payloads[1].count ? GEN_SENDSC : GEN_SENDC;
    else
        native.op = payloads[1].count ? GEN_SENDS : GEN_SEND;
    native.size = lanes;
    native.channel_offset = first;
    native.second_length = payloads[1].length;
    native.descriptor |= gen_lengths(payloads[0].length, response_length, false);
    native.descriptor_in_a0 = message->variable_descriptor;
    if (message->handle.value)
        set_handle(selector, message, &native);
    struct mir_inst *inst = select_emit_one(
        selector, native, defs.count ? whole(results[0], GEN_UD) : null_source(GEN_UD),
        whole(payloads[0].members[0], GEN_UD),
        payloads[1].count ? whole(payloads[1].members[0], GEN_UD) : no_source(), no_source());
    inst->src[2] = message->variable_descriptor;
    inst->role = native.end_of_thread ? MIR_ROLE_END : message->role;
    uses[listed++] = inst->src[MIR_PARTIAL];
    mir_set_lists(selector->machine, inst, defs, (struct mir_span){uses, listed});
    take_response(selector, message, defs, first, lanes);
}

struct mir_inst *select_send_registers(struct selector *selector, struct gen_inst native,
                                       mir_ref payload, mir_ref response, enum mir_role role)
{
    native.op = native.op ? native.op : GEN_SEND;
    native.descriptor |=
        gen_lengths(value_of(selector, payload)->size, value_of(selector, response)->size, false);
    if (native.end_of_thread)
        mir_add_group(selector->machine, &payload, 1)->ends_thread = true;
    if (response)
        value_of(selector, response)->response = true;
    struct mir_inst *inst =
        select_emit_one(selector, native, response ? whole(response, GEN_UD) : null_source(GEN_UD),
                        whole(payload, GEN_UD), no_source(), no_source());
    inst->role = role;
    return inst;
}

mir_ref select_copy_thread_header(struct selector *selector)
{
    return select_emit_unmasked(selector, GEN_MOV, 8,
                                whole(select_new_registers(selector, 1), GEN_UD),
                                whole(selector->machine->thread_header, GEN_UD), no_source())
        .value;
}
