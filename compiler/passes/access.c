/* A buffer's offset is read as a sum of scaled values and a constant, so that `a[i + 1]` is seen
 * to follow `a[i]` however the arithmetic is spelled. */
#include "passes/access.h"

#include "ir/formulas.h"
#include "passes/rebuild.h"

enum { DEEPEST_SUM = 8, DEEPEST_FACT = 6 };

/* Scales and offsets are kept in 32 bits. Those of a 64-bit address stay below this, so that their
 * sums cannot wrap. */
enum { LARGEST_WIDE_STEP = 1 << 22 };

/* Of a phi with two sources: what each trip adds to it, if it is a counter. */
static ir_ref step_or_second_source(const struct ir_shader *shader, ir_ref phi)
{
    ir_ref second = shader->insts[phi].src[1];
    const struct ir_inst *next = &shader->insts[second];
    bool counts = next->op == IR_IADD && (next->src[0] == phi || next->src[1] == phi);
    return counts ? next->src[next->src[0] == phi] : second;
}

/* How many of the lowest bits are known to be 0. */
static unsigned low_zeros(const struct ir_shader *shader, ir_ref value, unsigned depth)
{
    const struct ir_inst *inst = &shader->insts[value];
    const ir_ref *src = inst->src;
    if (inst->op == IR_CONST)
        return inst->index ? (unsigned)__builtin_ctz(inst->index) : 32;
    if (!depth--)
        return 0;
    unsigned first = 0, second = 0;
    if (ir_op_is(inst->op, IR_ARITHMETIC) && ir_ops[inst->op].result != IR_FLOAT) {
        first = low_zeros(shader, src[inst->op == IR_BCSEL], depth);
        second = inst->count > 1 ? low_zeros(shader, src[inst->count - 1], depth) : first;
    }
    switch (inst->op) {
    case IR_ISHL:
        second =
            ir_is_const(shader, src[1]) ? shader->insts[src[1]].index % ir_bits(inst->bit_size) : 0;
        return MIN(first + second, 32);
    case IR_IMUL:
    case IR_IMUL_2X32_64:
    case IR_UMUL_2X32_64: return MIN(first + second, 32);
    case IR_IAND: return MAX(first, second);
    case IR_PACK_64: return first;
    case IR_IADD:
    case IR_INEG:
    case IR_IOR:
    case IR_IXOR:
    case IR_UMIN:
    case IR_BCSEL:
    case IR_U2U32:
    case IR_U2U64:
    case IR_I2I64: return MIN(first, second);
    case IR_PHI: {
        if (inst->count != 2)
            return 0;
        first = low_zeros(shader, src[0], depth);
        second = low_zeros(shader, step_or_second_source(shader, value), depth);
        return MIN(first, second);
    }
    default: return 0;
    }
}

uint32_t pass_base_alignment(const struct ir_shader *shader, const struct pass_address_base *base)
{
    uint32_t bits = 16;
    for (unsigned at = 0; at < BASE_TERMS && base->terms[at]; at++) {
        unsigned zeros = low_zeros(shader, base->terms[at], DEEPEST_FACT);
        bits |= base->scales[at] << MIN(zeros, 4);
    }
    return bits & -bits;
}

/* Whether it is `x + constant` or `x | constant`, with the constant below x's lowest set bit. */
static bool adds_without_carry(const struct ir_shader *shader, const struct ir_inst *inst)
{
    return (inst->op == IR_IADD || inst->op == IR_IOR) && ir_is_const(shader, inst->src[1]) &&
           !(ir_constant(&shader->insts[inst->src[1]]) >>
             low_zeros(shader, inst->src[0], DEEPEST_FACT));
}

/* A constant's value times `scale`, if that can be part of an address of its size. */
static bool scale_by(const struct ir_inst *constant, bool shifts, enum ir_bit_size size,
                     uint32_t *scale)
{
    uint64_t factor =
        shifts ? (uint64_t)1 << constant->index % ir_bits(size) : ir_constant(constant);
    __int128 product = (__int128)(int32_t)*scale * (int64_t)factor;
    if (size == IR_64_BIT && (product > LARGEST_WIDE_STEP || product < -LARGEST_WIDE_STEP))
        return false;
    *scale = (uint32_t)product;
    return true;
}

static bool add_term(struct pass_address_base *base, ir_ref value, uint32_t scale)
{
    unsigned at = 0;
    while (at < BASE_TERMS && base->terms[at] > value)
        at++;
    if (at < BASE_TERMS && base->terms[at] == value) {
        base->scales[at] += scale;
        return true;
    }
    if (base->terms[BASE_TERMS - 1])
        return false;
    for (unsigned later = BASE_TERMS - 1; later > at; later--) {
        base->terms[later] = base->terms[later - 1];
        base->scales[later] = base->scales[later - 1];
    }
    base->terms[at] = value;
    base->scales[at] = scale;
    return true;
}

/* In a 64-bit address, a 32-bit term stands for its zero extension. A constant comes out of that
 * only if adding it cannot wrap. */
static bool add_extended(const struct ir_shader *shader, struct pass_access *access, ir_ref value,
                         uint32_t scale)
{
    const struct ir_inst *inst = &shader->insts[value];
    uint32_t step = scale;
    if (adds_without_carry(shader, inst) &&
        scale_by(&shader->insts[inst->src[1]], false, IR_64_BIT, &step)) {
        access->offset += step;
        value = inst->src[0];
    }
    return add_term(&access->base, value, scale);
}

static bool add_sum(const struct ir_shader *shader, struct pass_access *access, ir_ref value,
                    uint32_t scale, unsigned depth)
{
    const struct ir_inst *inst = &shader->insts[value];
    if (inst->op == IR_CONST && scale_by(inst, false, inst->bit_size, &scale)) {
        access->offset += scale;
        return true;
    }
    if (depth++ == DEEPEST_SUM)
        return add_term(&access->base, value, scale);
    if (inst->op == IR_IADD || adds_without_carry(shader, inst))
        return add_sum(shader, access, inst->src[0], scale, depth) &&
               add_sum(shader, access, inst->src[1], scale, depth);
    if (inst->op == IR_INEG)
        return add_sum(shader, access, inst->src[0], -scale, depth);
    if (inst->op == IR_U2U64)
        return add_extended(shader, access, inst->src[0], scale);
    bool scales = inst->op == IR_IMUL || inst->op == IR_ISHL || inst->op == IR_UMUL_2X32_64;
    if (scales && ir_is_const(shader, inst->src[1]) &&
        scale_by(&shader->insts[inst->src[1]], inst->op == IR_ISHL, inst->bit_size, &scale))
        return inst->op == IR_UMUL_2X32_64 ? add_extended(shader, access, inst->src[0], scale)
                                           : add_sum(shader, access, inst->src[0], scale, depth);
    return add_term(&access->base, value, scale);
}

static struct pass_access describe_buffer(const struct ir_shader *shader,
                                          const struct ir_inst *inst)
{
    struct pass_access start = {.base = {inst->op == IR_LOAD_UBO ? SPACE_CONSTANT : SPACE_BUFFER,
                                         inst->index, ir_source(shader, inst, IR_MEMORY_RESOURCE)},
                                .words = inst->width ? inst->width : inst->count - IR_MEMORY_DATA};
    if (ir_access_size(shader, inst) != IR_32_BIT || inst->flags & IR_UNALIGNED)
        start.piece = ir_bits(ir_access_size(shader, inst)) / 8;
    for (unsigned depth = 0;; depth++) {
        struct pass_access access = start;
        if (add_sum(shader, &access, ir_source(shader, inst, IR_MEMORY_OFFSET), 1, depth))
            return access;
    }
}

struct pass_access pass_describe_access(const struct ir_shader *shader, const struct ir_inst *inst)
{
    switch (inst->op) {
    case IR_LOAD_UBO:
    case IR_LOAD_MEMORY:
    case IR_STORE_MEMORY: return describe_buffer(shader, inst);
    case IR_LOAD_IMAGE:
    case IR_STORE_IMAGE:
        return (struct pass_access){
            .base = {SPACE_IMAGE, inst->index, ir_source(shader, inst, IR_IMAGE_RESOURCE),
                     .terms = {ir_source(shader, inst, 0), ir_source(shader, inst, 1),
                               ir_source(shader, inst, 2)}},
            .words = inst->width ? inst->width : 4};
    case IR_LOAD_INPUT:
    case IR_LOAD_OUTPUT:
    case IR_STORE_OUTPUT:
        /* There is no resource, so that member holds the number of slots that the index reaches. */
        return (struct pass_access){
            .base = {inst->op == IR_LOAD_INPUT ? SPACE_INPUT : SPACE_OUTPUT, MAX(inst->detail, 1),
                     ir_source(shader, inst, IR_ENTRY_SLOT),
                     .terms = {ir_source(shader, inst, IR_ENTRY_VERTEX)}},
            .offset = 4 * inst->index,
            .words = inst->width ? inst->width : inst->count - IR_ENTRY_DATA};
    default: return (struct pass_access){.base.space = SPACE_ALL};
    }
}

/* Whether two ranges of bytes can meet, given only that their bases differ by a multiple of
 * `mask + 1` bytes. */
static bool ranges_meet(const struct pass_access *a, const struct pass_access *b, uint32_t mask)
{
    return ((b->offset - a->offset) & mask) < pass_access_bytes(a) ||
           ((a->offset - b->offset) & mask) < pass_access_bytes(b);
}

static bool offsets_meet(const struct pass_access *a, const struct pass_access *b)
{
    if (pass_same_base(a, b))
        return ranges_meet(a, b, UINT32_MAX);
    uint32_t scales = 0;
    for (unsigned at = 0; at < BASE_TERMS; at++)
        scales |= a->base.scales[at] | b->base.scales[at];
    return ranges_meet(a, b, (scales & -scales) - 1);
}

static bool outputs_meet(const struct pass_access *a, const struct pass_access *b)
{
    if (!a->base.terms[0] != !b->base.terms[0])
        return false;
    return a->offset / 16 < b->offset / 16 + b->base.resource &&
           b->offset / 16 < a->offset / 16 + a->base.resource && ranges_meet(a, b, 15);
}

static bool lives_in_buffer(const struct ir_resource *resource)
{
    return resource->kind != IR_RESOURCE_IMAGE || resource->dimension == IR_TEXEL_BUFFER;
}

/* Whether two resources that are not the same may be bound to the same memory. */
static bool may_alias(const struct ir_resource *a, const struct ir_resource *b)
{
    /* `restrict` does not keep the elements of one array apart. */
    if (a - a->element == b - b->element)
        return true;
    /* Nor does it keep two device addresses apart: one may have been copied from the other. */
    if (a->kind == IR_RESOURCE_GLOBAL && b->kind == IR_RESOURCE_GLOBAL)
        return true;
    if (a->kind == IR_RESOURCE_SHARED || b->kind == IR_RESOURCE_SHARED ||
        (a->access | b->access) & IR_RESTRICT)
        return false;
    return lives_in_buffer(a) == lives_in_buffer(b) || a->access & b->access & IR_ALIASED;
}

static bool is_writable(const struct ir_resource *resource)
{
    return resource->kind >= IR_RESOURCE_STORAGE && resource->kind != IR_RESOURCE_TEXTURE &&
           !(resource->access & IR_READ_ONLY);
}

/* Whether any thread may write to the resource's memory while the program runs. */
static bool may_be_written(const struct ir_program *program, const struct ir_resource *resource)
{
    if (is_writable(resource) || resource->access & IR_COHERENT)
        return true;
    for (uint32_t at = 0; at < program->resources.count; at++) {
        const struct ir_resource *other = &program->resources.items[at];
        if (is_writable(other) && may_alias(resource, other))
            return true;
    }
    return false;
}

bool pass_may_change(const struct ir_program *program, const struct pass_access *write,
                     const struct pass_access *other)
{
    if (other->base.space == SPACE_CONSTANT || other->base.space == SPACE_INPUT)
        return false;
    if (other->base.space == SPACE_OUTPUT)
        return write->base.space == SPACE_ALL ||
               (write->base.space == SPACE_OUTPUT && outputs_meet(write, other));
    const struct ir_resource *read = &program->resources.items[other->base.resource];
    if (write->base.space == SPACE_OUTPUT)
        return false;
    if (write->base.space == SPACE_ALL)
        return may_be_written(program, read);
    const struct ir_resource *written = &program->resources.items[write->base.resource];
    if (read == written && write->base.dynamic_index == other->base.dynamic_index)
        return write->base.space == SPACE_IMAGE || offsets_meet(write, other);
    return may_alias(read, written);
}

/* Whether a value is a count or an index that cannot be below zero. Overflow is disregarded: an
 * index that overflows is out of range for both neighbours. */
static bool is_never_negative(const struct ir_shader *shader, ir_ref value, unsigned depth)
{
    const struct ir_inst *inst = &shader->insts[value];
    if (inst->op == IR_CONST)
        return inst->index <= INT32_MAX;
    if (!depth--)
        return false;
    switch (inst->op) {
    case IR_SYSTEM: return inst->index != IR_FIRST_VERTEX && inst->index != IR_BASE_INSTANCE;
    case IR_IAND:
    case IR_UMIN:
    case IR_IMAX:
        return is_never_negative(shader, inst->src[1], depth) ||
               is_never_negative(shader, inst->src[0], depth);
    case IR_IADD:
    case IR_IMUL:
    case IR_IMIN:
    case IR_IOR:
        return is_never_negative(shader, inst->src[1], depth) &&
               is_never_negative(shader, inst->src[0], depth);
    case IR_ISHL:
    case IR_ISHR: return is_never_negative(shader, inst->src[0], depth);
    case IR_PHI: /* A counter must only rise. */
        return inst->count == 2 && is_never_negative(shader, inst->src[0], depth) &&
               is_never_negative(shader, step_or_second_source(shader, value), depth);
    default: return ir_ops[inst->op].gives_index;
    }
}

static uint32_t common_divisor(uint32_t a, uint32_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* Whether the byte at `low` from the base may lie below address 0 while the byte at `high` does
 * not. A message that starts there wraps, and so takes the words that are in range for out of
 * range. */
static bool may_straddle_zero(const struct ir_shader *shader, const struct pass_address_base *base,
                              int64_t low, int64_t high)
{
    uint32_t stride = 0;
    bool never_negative = low >= 0;
    for (unsigned at = 0; at < BASE_TERMS && base->terms[at]; at++) {
        bool rises = base->scales[at] <= INT32_MAX;
        stride = common_divisor(stride, rises ? base->scales[at] : -base->scales[at]);
        never_negative =
            never_negative && rises && is_never_negative(shader, base->terms[at], DEEPEST_FACT);
    }
    if (!stride)
        return low < 0 && high >= 0;
    /* The base is a multiple of the stride, so zero can only be at such a multiple from it. */
    return !never_negative && (high % stride + stride) % stride < high - low;
}

/* A load from a uniform block may have been moved out of the branch that kept it in range. */
static bool keeps_bounds(const struct ir_shader *shader, const struct pass_access *access)
{
    const struct ir_program *program = shader->program;
    return (ir_defines_stray_accesses(program) || access->base.space == SPACE_CONSTANT) &&
           program->resources.items[access->base.resource].kind != IR_RESOURCE_GLOBAL;
}

bool pass_may_join_unaligned(const struct ir_shader *shader, const struct pass_access *access)
{
    return !keeps_bounds(shader, access);
}

bool pass_fits_one_message(const struct ir_shader *shader, const struct pass_access *access,
                           int32_t first, int32_t end)
{
    if (access->piece)
        return false;
    if (access->base.space == SPACE_IMAGE)
        return (int64_t)end - first <= 4;
    if (access->base.space < SPACE_INPUT) {
        int64_t offset = (int32_t)access->offset;
        return (int64_t)end - first <= 4 &&
               !(keeps_bounds(shader, access) &&
                 may_straddle_zero(shader, &access->base, offset + 4 * (int64_t)first,
                                   offset + 4 * ((int64_t)end - 1)));
    }
    int32_t component = (int32_t)(access->offset / 4 % 4);
    return component + first >= 0 && component + end <= 4;
}

static bool has_safe_vertex(const struct ir_shader *shader, const struct ir_inst *inst)
{
    ir_ref vertex = ir_source(shader, inst, IR_ENTRY_VERTEX);
    const struct ir_inst *made = &shader->insts[vertex];
    return !vertex || made->op == IR_CONST ||
           (shader->stage == STAGE_TESS_CONTROL && made->op == IR_SYSTEM &&
            made->index == IR_INVOCATION_ID);
}

/* A bindless descriptor need be valid only where it is used. */
static bool is_bound(const struct ir_shader *shader, const struct ir_inst *inst)
{
    return !shader->program->resources.items[inst->index].bindless;
}

/* A dynamic index into an array of resources must be uniform, which it may be only inside its
 * branch. An index into the inputs is not bounds-checked, so the branch may be what keeps it in
 * range. Neither kind of access may move. */
bool pass_can_run_early(const struct ir_shader *shader, const struct ir_inst *inst)
{
    switch (inst->op) {
    case IR_LOAD_UBO: return !ir_source(shader, inst, IR_MEMORY_RESOURCE) && is_bound(shader, inst);
    case IR_LOAD_INPUT:
        return has_safe_vertex(shader, inst) && !ir_source(shader, inst, IR_ENTRY_SLOT);
    case IR_TEXTURE:
        return (union ir_texture){.bits = inst->detail}.kind == IR_QUERY_SIZE &&
               is_bound(shader, inst) && !ir_source(shader, inst, IR_TEXTURE_RESOURCE) &&
               !ir_source(shader, inst, IR_TEXTURE_SAMPLER);
    default: return pass_can_speculate(inst->op);
    }
}

void rebuild_address(struct rebuild *rebuild, ir_ref at, int32_t bytes, struct ir_inst *inst,
                     ir_ref *sources)
{
    *inst = rebuild->old.insts[at];
    bool is_image = inst->op == IR_LOAD_IMAGE;
    for (unsigned which = 0; which < (is_image ? IR_IMAGE_DATA : IR_MEMORY_DATA); which++)
        sources[which] = rebuilt_source(rebuild, at, which);
    if (ir_op_is(inst->op, IR_ENTRY))
        inst->index += (uint32_t)(bytes / 4);
    else if (bytes)
        sources[IR_MEMORY_OFFSET] = ir_binary_imm(
            &rebuild->builder, IR_IADD, sources[IR_MEMORY_OFFSET], (uint64_t)(int64_t)bytes);
}
