/* Builds payloads and sends them. Every parameter is copied into a fresh group, and coalescing
 * removes the copies that it can. A split send takes two groups, so the split is put where the
 * fewest copies are likely to stay. */
#include "intel/select/message.h"
#include "intel/select/emit.h"

void select_add_source(struct select_message *message, struct select_source source)
{
    assert(message->count < MAX_PARAMETERS);
    message->parameters[message->count++] = (struct select_parameter){.source = source};
}

void select_add_parameter(struct selector *selector, struct select_message *message, ir_ref value)
{
    bool matters = value && inst_of(selector, value)->op != IR_UNDEF;
    select_add_source(message, matters ? select_read_plain(selector, value, GEN_UD) : no_source());
    message->parameters[message->count - 1].value = matters ? value : IR_NONE;
}

void select_expect_results(struct selector *selector, struct select_message *message, ir_ref vector,
                           unsigned count)
{
    message->results = selector->results[vector] =
        NEW_ARRAY(selector->arena, struct select_source, MAX(count, 4));
    message->result_count = count;
    unsigned used = selector->info[vector].components;
    for (unsigned which = 0; which < count; which++) {
        message->results[which] = select_new_vector(selector, GEN_UD);
        value_of(selector, message->results[which].value)->unread = !(used >> which & 1);
    }
}

void select_expect_used_results(struct selector *selector, struct select_message *message,
                                ir_ref vector)
{
    select_expect_results(selector, message, vector,
                          32 - __builtin_clz(selector->info[vector].components | 1u));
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

static mir_ref new_slice(struct selector *selector, unsigned lanes)
{
    return mir_add_value(selector->machine,
                         (struct mir_value){.size = lanes / 8, .per_channel = true});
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
    mir_ref place = new_slice(selector, lanes);
    if (!is_present(parameter->source))
        return place;
    struct mir_inst *copy = select_emit_copy(selector, place, parameter->source, first, lanes);
    bool repeated = value_of(selector, place)->distinct = is_repeated(selector, message, which);
    copy->native.no_mask = parameter->unmasked;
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

static void group_payload(struct selector *selector, const struct select_message *message,
                          const mir_ref *members, unsigned count, unsigned length)
{
    if (count == 1 && !message->native.end_of_thread)
        return;
    struct mir_group *group = mir_add_group(selector->machine, members, count);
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

void select_send_message(struct selector *selector, const struct select_message *message,
                         unsigned first, unsigned lanes)
{
    unsigned unit = lanes / 8, count = message->count, split = choose_split(selector, message);
    mir_ref uses[MAX_PARAMETERS + 3] = {0}, defs[MIR_MAX_RESULTS];
    for (unsigned which = 0; which < count; which++)
        uses[which] = copy_parameter(selector, message, which, first, lanes);
    uses[count] = message->header;
    uses[count + 1] = message->variable_descriptor;

    unsigned first_length = split ? split * unit : value_of(selector, message->header)->size;
    unsigned second_length = (count - split) * unit, length = first_length + second_length;
    if (split)
        group_payload(selector, message, uses, split, length);
    else if (message->native.end_of_thread)
        group_payload(selector, message, &message->header, 1, length);
    if (split < count)
        group_payload(selector, message, uses + split, count - split, length);
    if (!first && lanes == selector->lanes)
        record_placements(selector, message, uses);

    /* A message narrower than the values gives its response in pieces of its own. */
    bool narrow = lanes < selector->lanes;
    for (unsigned which = 0; which < message->result_count; which++)
        defs[which] = narrow ? new_slice(selector, lanes)
                             : select_slice(selector, message->results[which], first).value;
    if (message->result_count > 1)
        mir_add_group(selector->machine, defs, message->result_count);
    unsigned response_length =
        message->result_count ? message->result_count * value_of(selector, defs[0])->size : 0;

    struct gen_inst native = message->native;
    if (message->waits_for_pixels)
        native.op = split < count ? GEN_SENDSC : GEN_SENDC;
    else
        native.op = split < count ? GEN_SENDS : GEN_SEND;
    native.size = lanes;
    native.channel_offset = first;
    native.second_length = second_length;
    native.descriptor |= gen_lengths(first_length, response_length, false);
    native.descriptor_in_a0 = message->variable_descriptor;
    struct mir_inst *inst = select_emit_one(
        selector, native, message->result_count ? whole(defs[0], GEN_UD) : null_source(GEN_UD),
        whole(split ? uses[0] : message->header, GEN_UD),
        split < count ? whole(uses[split], GEN_UD) : no_source(), no_source());
    inst->src[2] = message->variable_descriptor;
    inst->role = native.end_of_thread ? MIR_ROLE_END : message->role;
    uses[count + 2] = inst->src[MIR_PARTIAL];
    mir_set_lists(selector->machine, inst, (struct mir_span){defs, message->result_count},
                  (struct mir_span){uses, count + 3});
    uint32_t sent = position(selector) - 1;
    for (unsigned which = 0; which < message->result_count; which++) {
        if (which)
            value_of(selector, defs[which])->def = sent;
        value_of(selector, defs[which])->response = true;
        struct select_source result = message->results[which];
        if (narrow && !value_of(selector, result.value)->unread)
            select_emit_one(
                selector, (struct gen_inst){.op = GEN_MOV, .size = lanes, .channel_offset = first},
                select_slice(selector, result, first), whole(defs[which], GEN_UD), no_source(),
                no_source());
    }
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
