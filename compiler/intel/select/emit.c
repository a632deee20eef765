/* Makes values and appends instructions, splitting them to the size that the hardware takes. */
#include "intel/select/emit.h"
#include "intel/select/arithmetic.h"

static inline mir_ref new_slice(struct selector *selector, unsigned bytes, unsigned lanes)
{
    return mir_add_value(selector->machine,
                         (struct mir_value){.size = MAX(lanes * bytes / GEN_REGISTER_SIZE, 1),
                                            .per_channel = true,
                                            .narrow = bytes < 4,
                                            .wide = bytes == 8});
}

mir_ref select_new_slice(struct selector *selector, enum gen_type type, unsigned lanes)
{
    return new_slice(selector, gen_type_size(type), lanes);
}

struct select_source select_new_vector(struct selector *selector, enum gen_type type)
{
    if (gen_type_size(type) == 4 && selector->width == selector->lanes)
        return whole(new_slice(selector, 4, selector->lanes), type);
    unsigned lanes = gen_type_size(type) == 8 ? 8 : selector->lanes;
    mir_ref first = select_new_slice(selector, type, lanes);
    for (unsigned done = lanes; done < selector->width; done += lanes) {
        select_new_slice(selector, type, lanes);
        value_of(selector, first)->paired = lanes == 16;
    }
    return whole(first, type);
}

struct select_source select_new_scalar(struct selector *selector, enum gen_type type)
{
    struct mir_value value = {.size = 1, .scalar_bytes = gen_type_size(type)};
    return element(mir_add_value(selector->machine, value), 0, type);
}

unsigned select_count_slices(const struct selector *selector, struct select_source source)
{
    const struct mir_value *value = value_of(selector, source.value);
    return value->wide ? selector->width / 8 : 1u + value->paired;
}

mir_ref select_new_registers(struct selector *selector, unsigned size)
{
    return mir_add_value(selector->machine, (struct mir_value){.size = size});
}

mir_ref select_new_halves(struct selector *selector, unsigned size)
{
    mir_ref first = select_new_registers(selector, size);
    if (selector->width == 32) {
        value_of(selector, first)->paired = true;
        select_new_registers(selector, size);
    }
    return first;
}

static void pin_to_payload(struct selector *selector, mir_ref value, enum mir_area area,
                           unsigned first)
{
    struct mir_group *group = mir_add_group(selector->machine, &value, 1);
    group->area = area;
    group->first = first;
}

mir_ref select_payload_value(struct selector *selector, enum mir_area area, unsigned first,
                             unsigned size)
{
    mir_ref *known = area == MIR_AREA_FIXED  ? &selector->fixed[first]
                     : area == MIR_AREA_PUSH ? &selector->pushed[first]
                                             : &selector->inputs[first];
    if (!*known) {
        *known = select_new_registers(selector, size);
        pin_to_payload(selector, *known, area, first);
    }
    return *known;
}

mir_ref select_per_channel_payload(struct selector *selector, unsigned first, unsigned half_size)
{
    if (!selector->fixed[first]) {
        mir_ref value = selector->fixed[first] = select_new_vector(selector, GEN_UD).value;
        pin_to_payload(selector, value, MIR_AREA_FIXED, first);
        if (selector->width == 32)
            pin_to_payload(selector, value + 1, MIR_AREA_FIXED, first + half_size);
    }
    return selector->fixed[first];
}

struct select_source select_slice(const struct selector *selector, struct select_source source,
                                  unsigned first)
{
    struct gen_operand *operand = &source.operand;
    if (!first || !source.value)
        return source;
    if (value_of(selector, source.value)->wide) {
        source.value += first / 8;
        first %= 8;
    } else if (value_of(selector, source.value)->paired) {
        source.value += first / 16;
        first %= 16;
    }
    unsigned byte =
        operand->offset + first / operand->width * operand->vertical * gen_type_size(operand->type);
    operand->number += byte / GEN_REGISTER_SIZE;
    operand->offset = byte % GEN_REGISTER_SIZE;
    return source;
}

static void note_unmasked_flag(struct selector *selector, const struct gen_inst *native)
{
    unsigned flag = native->flag;
    if (gen_is_arf(native->dst, GEN_ARF_FLAG))
        flag = native->dst.number % 2 * 2 + native->dst.offset / 2;
    else if (!gen_writes_flag(native))
        return;
    selector->unmasked_writes[flag] = position(selector);
}

struct mir_inst *select_emit_one(struct selector *selector, struct gen_inst native,
                                 struct select_source dst, struct select_source a,
                                 struct select_source b, struct select_source c)
{
    struct mir_shader *machine = selector->machine;
    struct mir_inst *inst = APPEND(machine->arena, machine->insts);
    *inst =
        (struct mir_inst){.native = native, .dst = dst.value, .src = {a.value, b.value, c.value}};
    inst->native.origin = native.origin ?: selector->location;
    inst->native.dst = dst.operand;
    inst->native.src[0] = a.operand;
    inst->native.src[1] = b.operand;
    inst->native.src[2] = c.operand;
    uint32_t here = machine->insts.count - 1;
    if (dst.value) {
        struct mir_value *value = value_of(selector, dst.value);
        value->modified = value->def;
        if (value->def)
            inst->src[MIR_PARTIAL] = dst.value;
        else
            value->def = here;
    }
    if (native.predicate || gen_writes_flag(&native))
        selector->flags.states[native.flag].touched = here;
    if (native.no_mask)
        note_unmasked_flag(selector, &inst->native);
    return inst;
}

/* An operand reaches over two registers at most, and within one value. */
static bool takes_eight_channels(const struct selector *selector, struct select_source source)
{
    return element_bytes(source) == 8 || value_of(selector, source.value)->wide;
}

void select_emit(struct selector *selector, struct gen_inst native, struct select_source dst,
                 struct select_source a, struct select_source b, struct select_source c)
{
    if ((dst.value && gen_is_scalar(dst.operand)) || native.size == 1) {
        /* An Align16 instruction works on whole groups of four. */
        native.size = gen_is_three_source(&native) ? 4 : 1;
        native.no_mask = true;
        select_emit_one(selector, native, dst, a, b, c);
        return;
    }
    native.size = native.size ? MIN(native.size, selector->lanes) : selector->lanes;
    if (native.size > 8 && (takes_eight_channels(selector, dst) ||
                            takes_eight_channels(selector, a) || takes_eight_channels(selector, b)))
        native.size = 8;
    select_emit_one(selector, native, dst, a, b, c);
    for (unsigned first = native.size; first < selector->width; first += native.size) {
        native.channel_offset = first;
        select_emit_one(selector, native, select_slice(selector, dst, first),
                        select_slice(selector, a, first), select_slice(selector, b, first),
                        select_slice(selector, c, first));
    }
}

struct select_source select_emit_op(struct selector *selector, unsigned op,
                                    struct select_source dst, struct select_source a,
                                    struct select_source b)
{
    select_emit(selector, (struct gen_inst){.op = op}, dst, a, b, no_source());
    return dst;
}

void select_emit_operation(struct selector *selector, const struct select_operation *operation,
                           struct select_source dst)
{
    const struct select_source *sources = operation->sources;
    select_emit(selector, operation->native, typed(dst, operation->result), sources[0], sources[1],
                sources[2]);
}

struct select_source select_copy_vector(struct selector *selector, struct select_source source)
{
    struct select_source copy =
        select_new_vector(selector, gen_integer_type(MAX(element_bytes(source), 2), false));
    unsigned count = select_count_slices(selector, copy), lanes = selector->width / count;
    for (unsigned slice = 0; slice < count; slice++)
        select_emit_copy(selector, copy.value + slice, source, slice * lanes, lanes);
    return copy;
}

struct select_source select_copy_scalar(struct selector *selector, struct select_source source)
{
    unsigned bytes = element_bytes(source);
    struct select_source copy = select_new_scalar(selector, gen_integer_type(MAX(bytes, 2), false));
    source = typed(source, gen_integer_type(bytes, false));
    struct mir_inst *move =
        select_emit_one(selector, (struct gen_inst){.op = GEN_MOV, .size = 1, .no_mask = true},
                        copy, source, no_source(), no_source());
    if (value_of(selector, source.value)->scalar_bytes == bytes)
        move->copy_of = source.value;
    return copy;
}

struct select_source select_emit_unmasked(struct selector *selector, unsigned op, unsigned size,
                                          struct select_source dst, struct select_source a,
                                          struct select_source b)
{
    select_emit_one(selector, (struct gen_inst){.op = op, .size = size, .no_mask = true}, dst, a, b,
                    no_source());
    return dst;
}

struct mir_inst *select_emit_copy(struct selector *selector, mir_ref dst,
                                  struct select_source source, unsigned first, unsigned lanes)
{
    /* As floats, more moves have a compact form; with no modifier the bits pass unchanged. */
    unsigned bytes = mir_channel_bytes(value_of(selector, dst));
    enum gen_type type =
        bytes == 4 && !is_immediate(source) ? GEN_F : gen_integer_type(bytes, false);
    source = select_slice(selector, source, first);
    if (bytes == 4 || element_bytes(source) == bytes)
        source = typed(source, type);
    struct gen_inst native = {.op = GEN_MOV, .size = lanes, .channel_offset = first};
    struct mir_inst *copy =
        select_emit_one(selector, native, whole(dst, type), source, no_source(), no_source());
    if ((lanes == selector->lanes || bytes == 8) && is_whole(selector, source))
        copy->copy_of = source.value;
    return copy;
}

struct select_cached *select_find_cached(struct selector *selector, struct select_cache *cache,
                                         uint64_t key, uint32_t age)
{
    for (unsigned at = 0; at < ARRAY_LENGTH(cache->entries); at++) {
        struct select_cache_entry *entry = &cache->entries[at];
        if (entry->key == key && is_cached(selector, &entry->cached) &&
            position(selector) - entry->position <= age) {
            entry->position = position(selector);
            return &entry->cached;
        }
    }
    struct select_cache_entry *entry =
        &cache->entries[cache->next++ % ARRAY_LENGTH(cache->entries)];
    *entry = (struct select_cache_entry){.key = key, .position = position(selector)};
    return &entry->cached;
}
