/* Value numbering uses one open hash table for the whole shader. An entry whose scope has closed
 * is not removed: it is replaced when the same instruction is wanted again. */
#include "ir/builder.h"

/* In the note of a marker whose arm or body has ended. Open ones hold the scope around them. */
#define CLOSED UINT32_MAX

/* Each caller knows enough about its instruction for much of the numbering to fold away. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

static void make_table(struct ir_builder *builder, uint32_t entries)
{
    uint32_t size = 64;
    while (size < 2 * entries)
        size *= 2;
    builder->table = NEW_ARRAY(builder->arena, ir_ref, size);
    builder->table_mask = size - 1;
}

void ir_start(struct ir_builder *builder, struct arena *arena, struct ir_shader *shader,
              uint32_t expected_count)
{
    *builder = (struct ir_builder){.arena = arena, .shader = shader};
    builder->capacity = expected_count + 16;
    builder->notes = NEW_UNSET(arena, struct ir_note, builder->capacity);
    shader->insts = NEW_UNSET(arena, struct ir_inst, builder->capacity);
    shader->insts[0] = (struct ir_inst){.op = IR_NOP};
    builder->notes[0] = (struct ir_note){0};
    shader->count = 1;
    memset(&shader->lists, 0, sizeof shader->lists);
    make_table(builder, builder->capacity);
}

bool ir_in_scope(const struct ir_builder *builder, ir_ref value)
{
    return builder->notes[builder->notes[value].scope].scope != CLOSED;
}

static __attribute__((noinline)) void grow(struct ir_builder *builder)
{
    struct ir_shader *shader = builder->shader;
    if (shader->count >= IR_MAX_INSTRUCTIONS)
        refuse(builder->arena, "the %s is over the limit of %d instructions, inlined and unrolled",
               stage_name(shader->stage), IR_MAX_INSTRUCTIONS);
    uint32_t capacity = builder->capacity;
    shader->insts = arena_grow(builder->arena, shader->insts, &capacity, sizeof *shader->insts);
    builder->notes =
        arena_grow(builder->arena, builder->notes, &builder->capacity, sizeof *builder->notes);
    builder->capacity = MIN(builder->capacity, IR_MAX_INSTRUCTIONS);
}

static ALWAYS_INLINE ir_ref append(struct ir_builder *builder, const struct ir_inst *inst)
{
    struct ir_shader *shader = builder->shader;
    if (shader->count == builder->capacity)
        grow(builder);
    shader->insts[shader->count] = *inst;
    builder->notes[shader->count] =
        (struct ir_note){.scope = ir_op_is(inst->op, IR_FLOATING) ? 0 : builder->scope};
    return shader->count++;
}

static ALWAYS_INLINE uint32_t hash(const struct ir_shader *shader, const struct ir_inst *inst)
{
    const uint64_t multiplier = 0x9e3779b97f4a7c15u;
    uint64_t sum = inst->op + ((uint64_t)inst->index << 8) + ((uint64_t)inst->detail << 32);
    if (inst->count > IR_INLINE_SOURCES) {
        for (unsigned which = 0; which < inst->count; which++)
            sum = sum * multiplier + shader->lists.items[inst->src[0] + which];
    } else {
        sum ^= (inst->src[0] + ((uint64_t)inst->src[1] << 21) + ((uint64_t)inst->src[2] << 42)) *
               0xc2b2ae3d27d4eb4fu;
    }
    return (sum ^ sum >> 29) * multiplier >> 32;
}

static inline bool equal(const struct ir_shader *shader, const struct ir_inst *a,
                         const struct ir_inst *b)
{
    if (a->op != b->op || a->index != b->index || a->detail != b->detail || a->count != b->count ||
        a->width != b->width || a->bit_size != b->bit_size)
        return false;
    if (a->count <= IR_INLINE_SOURCES)
        return a->src[0] == b->src[0] && a->src[1] == b->src[1] && a->src[2] == b->src[2];
    return !memcmp(ir_sources(shader, a), ir_sources(shader, b), a->count * sizeof(ir_ref));
}

static __attribute__((noinline)) void grow_table(struct ir_builder *builder)
{
    const ir_ref *old = builder->table;
    uint32_t old_size = builder->table_mask + 1;
    make_table(builder, 2 * old_size);
    for (uint32_t at = 0; at < old_size; at++) {
        if (!old[at])
            continue;
        uint32_t place = hash(builder->shader, &builder->shader->insts[old[at]]);
        while (builder->table[place & builder->table_mask])
            place++;
        builder->table[place & builder->table_mask] = old[at];
    }
}

static ALWAYS_INLINE ir_ref number(struct ir_builder *builder, const struct ir_inst *inst)
{
    struct ir_shader *shader = builder->shader;
    if (2 * builder->table_load > builder->table_mask)
        grow_table(builder);
    for (uint32_t place = hash(shader, inst);; place++) {
        ir_ref *entry = &builder->table[place & builder->table_mask];
        if (!*entry) {
            builder->table_load++;
            return *entry = append(builder, inst);
        }
        if (!equal(shader, &shader->insts[*entry], inst))
            continue;
        if (!ir_in_scope(builder, *entry))
            return *entry = append(builder, inst);
        shader->insts[*entry].flags |= inst->flags;
        builder->changed |= inst->count > 0;
        return *entry;
    }
}

ir_ref ir_leaf(struct ir_builder *builder, unsigned op, uint32_t index, uint32_t detail)
{
    struct ir_inst inst = {
        .op = op, .index = index, .detail = detail, .location = builder->location};
    return ir_op_is(op, IR_PURE) ? number(builder, &inst) : append(builder, &inst);
}

ir_ref ir_sized_const(struct ir_builder *builder, enum ir_bit_size size, uint64_t bits)
{
    bits &= ir_all_ones(size);
    struct ir_inst inst = {
        .op = IR_CONST, .bit_size = size, .index = (uint32_t)bits, .detail = bits >> 32};
    return number(builder, &inst);
}

ir_ref ir_sized_undef(struct ir_builder *builder, enum ir_bit_size size)
{
    return number(builder, &(struct ir_inst){.op = IR_UNDEF, .bit_size = size});
}

/* A constant goes second; otherwise the older value goes first. */
static inline void order_operands(const struct ir_inst *insts, struct ir_inst *inst)
{
    ir_ref a = inst->src[0], b = inst->src[1];
    if (ir_op_is(inst->op, IR_COMMUTATIVE) && insts[b].op != IR_CONST &&
        (a > b || insts[a].op == IR_CONST)) {
        inst->src[0] = b;
        inst->src[1] = a;
    }
}

ir_ref ir_copy(struct ir_builder *builder, const struct ir_inst *model, ir_ref a, ir_ref b,
               ir_ref c)
{
    struct ir_inst inst = *model;
    inst.count &= IR_INLINE_SOURCES;
    inst.src[0] = a;
    inst.src[1] = b;
    inst.src[2] = c;
    order_operands(builder->shader->insts, &inst);
    return number(builder, &inst);
}

static inline ir_ref emit_arithmetic(struct ir_builder *builder, struct ir_inst *inst)
{
    const struct ir_inst *insts = builder->shader->insts;
    const struct ir_inst *a = &insts[inst->src[0]], *b = &insts[inst->src[1]];
    enum ir_bit_size size = ir_operating_size(builder->shader, inst);
    inst->bit_size = ir_result_size(inst->op, size);
    if (a->op == IR_CONST && ir_op_is(b->op, IR_LITERAL) &&
        ir_op_is(insts[inst->src[2]].op, IR_LITERAL)) {
        builder->changed = true;
        return ir_sized_const(builder, inst->bit_size,
                              ir_evaluate_sized(inst->op, size, ir_float_modes(builder->shader),
                                                ir_constant(a), ir_constant(b),
                                                ir_constant(&insts[inst->src[2]])));
    }
    if (inst->op == IR_BCSEL && a->op == IR_CONST) {
        builder->changed = true;
        return inst->src[a->index ? 1 : 2];
    }
    order_operands(insts, inst);
    ir_ref simpler = builder->simplify ? builder->simplify(builder, inst) : IR_NONE;
    builder->changed |= simpler != IR_NONE;
    return simpler ? simpler : number(builder, inst);
}

static ir_ref emit_marker(struct ir_builder *builder, struct ir_inst *inst)
{
    if (inst->op == IR_ELSE || inst->op == IR_END_IF || inst->op == IR_END_LOOP) {
        assert(builder->depth > 0);
        inst->location = builder->location = builder->shader->insts[builder->scope].location;
        ir_ref outer = builder->notes[builder->scope].scope;
        builder->notes[builder->scope].scope = CLOSED;
        builder->scope = outer;
        builder->depth--;
    }
    ir_ref marker = append(builder, inst);
    if (inst->op == IR_IF || inst->op == IR_ELSE || inst->op == IR_LOOP) {
        builder->scope = marker;
        if (++builder->depth > IR_MAX_NESTING)
            refuse(builder->arena, "control flow in the %s is nested over the limit of %d levels",
                   stage_name(builder->shader->stage), IR_MAX_NESTING);
    }
    return marker;
}

/* Takes a constant source away, if it is below `limit`, and returns its value; otherwise 0. */
static uint32_t absorb(struct ir_builder *builder, ir_ref *source, uint32_t limit)
{
    const struct ir_inst *inst = &builder->shader->insts[*source];
    if (inst->op != IR_CONST || inst->index >= limit)
        return 0;
    *source = IR_NONE;
    builder->changed = true;
    return inst->index;
}

static uint32_t absorb_resource(struct ir_builder *builder, ir_ref *source, uint32_t resource)
{
    const struct ir_program *program = builder->shader->program;
    if (!*source || resource >= program->resources.count)
        return 0;
    const struct ir_resource *first = &program->resources.items[resource];
    return first->bindless ? 0 : absorb(builder, source, first->array_length - first->element);
}

/* Moves constant offsets of resources, samplers and slots into the immediates. */
static void absorb_offsets(struct ir_builder *builder, struct ir_inst *inst, ir_ref *sources)
{
    if (inst->op == IR_TEXTURE) {
        union ir_texture texture = {.bits = inst->detail};
        inst->index += absorb_resource(builder, &sources[IR_TEXTURE_RESOURCE], inst->index);
        if (!texture.bindless_sampler)
            texture.sampler += absorb(builder, &sources[IR_TEXTURE_SAMPLER], 256 - texture.sampler);
        inst->detail = texture.bits;
    } else if (ir_op_is(inst->op, IR_BUFFER)) {
        inst->index += absorb_resource(builder, &sources[IR_MEMORY_RESOURCE], inst->index);
    } else if (ir_op_is(inst->op, IR_IMAGE)) {
        inst->index += absorb_resource(builder, &sources[IR_IMAGE_RESOURCE], inst->index);
    } else if (ir_op_is(inst->op, IR_ENTRY)) {
        inst->index += 4 * absorb(builder, &sources[IR_ENTRY_SLOT], inst->detail);
        if (!sources[IR_ENTRY_SLOT])
            inst->detail = 1;
    }
}

static void store_sources(struct ir_builder *builder, struct ir_inst *inst, const ir_ref *sources)
{
    struct ir_shader *shader = builder->shader;
    memset(inst->src, 0, sizeof inst->src);
    if (inst->count > IR_INLINE_SOURCES)
        inst->src[0] = shader->lists.count;
    for (unsigned which = 0; which < inst->count; which++) {
        if (inst->count > IR_INLINE_SOURCES)
            *APPEND(builder->arena, shader->lists) = sources[which];
        else
            inst->src[which] = sources[which];
    }
}

/* A component of a uniform block at a known place is a uniform, or a constant of a table. */
static ir_ref fold_component(struct ir_builder *builder, const struct ir_inst *component)
{
    const struct ir_shader *shader = builder->shader;
    const struct ir_inst *load = &shader->insts[component->src[0]];
    if (load->op != IR_LOAD_UBO || load->count != 1 || !ir_is_const(shader, load->src[0]))
        return IR_NONE;
    uint32_t offset = shader->insts[load->src[0]].index + 4 * component->index;
    const struct ir_resource *resource = load->index < shader->program->resources.count
                                             ? &shader->program->resources.items[load->index]
                                             : NULL;
    if (resource && resource->bindless)
        return IR_NONE;
    builder->changed = true;
    if (resource && resource->kind == IR_RESOURCE_TABLE && offset < resource->size)
        return ir_const(builder, resource->data[offset / 4]);
    return ir_leaf(builder, IR_UNIFORM, load->index, offset);
}

static enum ir_bit_size phi_size(const struct ir_shader *shader, const struct ir_inst *phi)
{
    ir_ref first = ir_source(shader, phi, 0);
    return first ? ir_bit_size_of(shader, first) : phi->bit_size;
}

ir_ref ir_emit(struct ir_builder *builder, struct ir_inst inst, const ir_ref *sources)
{
    ir_ref padded[IR_TEXTURE_SOURCE_COUNT];
    inst.location = inst.location ?: builder->location;
    if (ir_op_has_list(inst.op) && !ir_op_is(inst.op, IR_VARIADIC)) {
        assert(inst.count <= ARRAY_LENGTH(padded));
        for (unsigned which = 0; which < ARRAY_LENGTH(padded); which++)
            padded[which] = which < inst.count ? sources[which] : IR_NONE;
        absorb_offsets(builder, &inst, padded);
        while (inst.count && !padded[inst.count - 1])
            inst.count--;
        sources = padded;
    }
    store_sources(builder, &inst, sources);
    if (ir_op_is(inst.op, IR_ARITHMETIC))
        return emit_arithmetic(builder, &inst);
    if (ir_op_is(inst.op, IR_MARKER))
        return emit_marker(builder, &inst);
    if (inst.op == IR_PHI)
        inst.bit_size = phi_size(builder->shader, &inst);
    else if (inst.op == IR_COMPONENT || ir_op_is(inst.op, IR_SUBGROUP))
        inst.bit_size = ir_bit_size_of(builder->shader, inst.src[0]);
    ir_ref folded = inst.op == IR_COMPONENT ? fold_component(builder, &inst) : IR_NONE;
    if (folded)
        return folded;
    bool is_numbered = ir_op_is(inst.op, IR_PURE) && !(inst.flags & IR_NON_UNIFORM);
    return is_numbered ? number(builder, &inst) : append(builder, &inst);
}

ir_ref ir_build(struct ir_builder *builder, unsigned op, ir_ref a, ir_ref b, ir_ref c)
{
    assert(!ir_op_has_list(op));
    struct ir_inst inst = {.op = op, .count = ir_ops[op].source_count, .src = {a, b, c}};
    if (!ir_op_is(op, IR_ARITHMETIC))
        return ir_emit(builder, inst, (ir_ref[]){a, b, c});
    inst.flags = builder->flags;
    inst.location = builder->location;
    return emit_arithmetic(builder, &inst);
}
