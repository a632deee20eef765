/* Makes values and appends instructions, splitting them to the size that the hardware takes. */
#include "intel/select/selector.h"

struct source new_vector(struct selector *selector, enum gen_type type)
{
    struct mir_value value = {
        .size = selector->lanes / 8, .per_channel = true, .paired = selector->width == 32};
    mir_ref first = mir_add_value(selector->machine, value);
    if (value.paired) {
        value.paired = false;
        mir_add_value(selector->machine, value);
    }
    return whole(first, type);
}

mir_ref new_registers(struct selector *selector, unsigned size)
{
    return mir_add_value(selector->machine, (struct mir_value){.size = size});
}

mir_ref new_halves(struct selector *selector, unsigned size)
{
    mir_ref first = new_registers(selector, size);
    if (selector->width == 32) {
        value_of(selector, first)->paired = true;
        new_registers(selector, size);
    }
    return first;
}

static void fix(struct selector *selector, mir_ref value, enum mir_area area, unsigned first)
{
    struct mir_group *group = mir_add_group(selector->machine, &value, 1);
    group->area = area;
    group->first = first;
}

mir_ref payload_value(struct selector *selector, enum mir_area area, unsigned first, unsigned size)
{
    mir_ref *known = area == MIR_AREA_FIXED  ? &selector->fixed[first]
                     : area == MIR_AREA_PUSH ? &selector->pushed[first]
                                             : &selector->inputs[first];
    if (!*known) {
        *known = new_registers(selector, size);
        fix(selector, *known, area, first);
    }
    return *known;
}

mir_ref per_channel_payload(struct selector *selector, unsigned first, unsigned half_size)
{
    if (!selector->fixed[first]) {
        mir_ref value = selector->fixed[first] = new_vector(selector, GEN_UD).value;
        fix(selector, value, MIR_AREA_FIXED, first);
        if (selector->width == 32)
            fix(selector, value + 1, MIR_AREA_FIXED, first + half_size);
    }
    return selector->fixed[first];
}

struct source slice(const struct selector *selector, struct source source, unsigned first)
{
    struct gen_operand *operand = &source.operand;
    if (!first || !source.value)
        return source;
    if (value_of(selector, source.value)->paired) {
        source.value += first / 16;
        first %= 16;
    }
    unsigned byte =
        operand->offset + first / operand->width * operand->vertical * gen_type_size(operand->type);
    operand->number += byte / GEN_REGISTER_SIZE;
    operand->offset = byte % GEN_REGISTER_SIZE;
    return source;
}

struct mir_inst *emit_one(struct selector *selector, struct gen_inst native, struct source dst,
                          struct source a, struct source b, struct source c)
{
    struct mir_shader *machine = selector->machine;
    struct mir_inst *inst = APPEND(machine->arena, machine->insts);
    *inst =
        (struct mir_inst){.native = native, .dst = dst.value, .src = {a.value, b.value, c.value}};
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
    return inst;
}

void emit(struct selector *selector, struct gen_inst native, struct source dst, struct source a,
          struct source b, struct source c)
{
    if (dst.value && gen_is_scalar(dst.operand)) {
        /* An Align16 instruction works on whole groups of four. */
        native.size = gen_is_three_source(&native) ? 4 : 1;
        native.no_mask = true;
        emit_one(selector, native, dst, a, b, c);
        return;
    }
    native.size = native.size ? MIN(native.size, selector->lanes) : selector->lanes;
    emit_one(selector, native, dst, a, b, c);
    for (unsigned first = native.size; first < selector->width; first += native.size) {
        native.channel_offset = first;
        emit_one(selector, native, slice(selector, dst, first), slice(selector, a, first),
                 slice(selector, b, first), slice(selector, c, first));
    }
}

struct source emit_op(struct selector *selector, unsigned op, struct source dst, struct source a,
                      struct source b)
{
    emit(selector, (struct gen_inst){.op = op}, dst, a, b, no_source());
    return dst;
}

void emit_operation(struct selector *selector, const struct operation *operation, struct source dst)
{
    const struct source *sources = operation->sources;
    emit(selector, operation->native, typed(dst, operation->result), sources[0], sources[1],
         sources[2]);
}

struct source copy_vector(struct selector *selector, struct source source)
{
    struct source copy = new_vector(selector, GEN_UD);
    for (unsigned first = 0; first < selector->width; first += selector->lanes)
        emit_copy(selector, copy.value + first / 16, source, first, selector->lanes);
    return copy;
}

struct source emit_unmasked(struct selector *selector, unsigned op, unsigned size,
                            struct source dst, struct source a, struct source b)
{
    emit_one(selector, (struct gen_inst){.op = op, .size = size, .no_mask = true}, dst, a, b,
             no_source());
    return dst;
}

struct mir_inst *emit_copy(struct selector *selector, mir_ref dst, struct source source,
                           unsigned first, unsigned lanes)
{
    /* As floats, more moves have a compact form; with no modifier the bits pass unchanged. */
    source = typed(slice(selector, source, first), is_immediate(source) ? GEN_UD : GEN_F);
    struct gen_inst native = {.op = GEN_MOV, .size = lanes, .channel_offset = first};
    struct mir_inst *copy = emit_one(selector, native, whole(dst, source.operand.type), source,
                                     no_source(), no_source());
    if (lanes == selector->lanes && is_whole(selector, source))
        copy->copy_of = source.value;
    return copy;
}

struct cached *find_keyed(struct selector *selector, struct keyed_cache *cache, uint64_t key,
                          uint32_t age)
{
    for (unsigned at = 0; at < ARRAY_LENGTH(cache->entries); at++) {
        struct keyed *entry = &cache->entries[at];
        if (entry->key == key && is_cached(selector, &entry->cached) &&
            position(selector) - entry->position <= age) {
            entry->position = position(selector);
            return &entry->cached;
        }
    }
    struct keyed *entry = &cache->entries[cache->next++ % ARRAY_LENGTH(cache->entries)];
    *entry = (struct keyed){.key = key, .position = position(selector)};
    return &entry->cached;
}
