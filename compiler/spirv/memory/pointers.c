/* Access chains, loads and stores. Where a variable's space has addresses, a dynamic index is added
 * to the address. Elsewhere, every element is accessed and selects pick the one that it names. */
#include "ir/formulas.h"
#include "spirv/memory/memory.h"
#include "spirv/module/ssa.h"

/* Up to this many comparisons and selects are better than waiting for a message. */
enum { MAX_SELECTS = 16 };

ir_ref spirv_build_offset(struct spirv_translator *translator, struct spirv_offset sum)
{
    struct ir_builder *builder = &translator->builder;
    if (!sum.dynamic)
        return ir_const(builder, sum.constant);
    ir_ref dynamic = spirv_bring_into_scope(translator, sum.dynamic);
    return sum.constant ? ir_binary_imm(builder, IR_IADD, dynamic, sum.constant) : dynamic;
}

/* sum += index * stride */
static void advance(struct spirv_translator *translator, struct spirv_offset *sum,
                    struct spirv_offset index, uint32_t stride)
{
    struct ir_builder *builder = &translator->builder;
    sum->constant += index.constant * stride;
    if (!index.dynamic)
        return;
    ir_ref term = spirv_bring_into_scope(translator, index.dynamic);
    term = spirv_convert(builder, term, IR_INT, size_of(builder, sum->dynamic));
    if (stride != 1)
        term = ir_binary_imm(builder, IR_IMUL, term, stride);
    sum->dynamic = sum->dynamic ? ir_binary(builder, IR_IADD,
                                            spirv_bring_into_scope(translator, sum->dynamic), term)
                                : term;
}

static void advance_bytes(struct spirv_translator *translator, struct spirv_pointer *pointer,
                          struct spirv_offset index, uint32_t stride)
{
    if (index.dynamic)
        pointer->unknown_bits |= stride % 2 ? 3 : stride % 4;
    /* The constant part has 32 bits, and does not wrap round as an address does. */
    if (pointer->variable->space == SPACE_GLOBAL &&
        (uint64_t)index.constant * stride + pointer->offset.constant > INT32_MAX) {
        pointer->skew += index.constant * stride;
        index = (struct spirv_offset){0, ir_const(&translator->builder, index.constant)};
    }
    advance(translator, &pointer->offset, index, stride);
}

static void step_element(struct spirv_translator *translator, struct spirv_pointer *pointer,
                         struct spirv_offset index, uint32_t length)
{
    advance(translator, &index, pointer->element, length);
    pointer->element = index;
}

static void step_selected(struct spirv_translator *translator, struct spirv_pointer *pointer,
                          struct spirv_offset index, uint32_t length, uint32_t stride)
{
    pointer->offset.constant += index.constant * stride;
    if (!index.dynamic)
        return;
    struct spirv_indirect *indirect = NEW_UNSET(translator->arena, struct spirv_indirect, 1);
    *indirect = (struct spirv_indirect){pointer->indirects, index.dynamic, length, stride,
                                        pointer->type->packed_size};
    pointer->indirects = indirect;
}

static void step_field(struct spirv_translator *translator, struct spirv_pointer *pointer,
                       struct spirv_offset index)
{
    require(translator, !index.dynamic && index.constant < pointer->type->length,
            "a struct has no such member");
    const struct spirv_field *field = &pointer->type->fields[index.constant];
    const struct spirv_variable *variable = pointer->variable;
    pointer->type = field->type;
    pointer->member += field->first_member;
    pointer->flags |= field->decorations.flags;
    if (variable->has_layout) {
        bool row_major = field->decorations.flags & DECORATED_ROW_MAJOR;
        pointer->offset.constant += field->decorations.offset;
        uint32_t bytes = bytes_in(field->type->bit_size);
        pointer->column_stride = row_major ? bytes : field->decorations.matrix_stride;
        pointer->component_stride = row_major ? field->decorations.matrix_stride : bytes;
    } else if (variable->space >= SPACE_UNIFORM) {
        pointer->offset.constant += field->packed_offset;
    } else {
        pointer->offset.constant +=
            variable->space == SPACE_LOCAL ? field->first_member : field->first_scalar;
    }
}

static void step_bytes(struct spirv_translator *translator, struct spirv_pointer *pointer,
                       const struct spirv_type *outer, struct spirv_offset index)
{
    uint32_t stride = pointer->type->packed_size;
    if (pointer->variable->has_layout) {
        stride = outer->kind == TYPE_ARRAY    ? outer->array_stride
                 : outer->kind == TYPE_MATRIX ? pointer->column_stride
                                              : pointer->component_stride;
        /* glslang gives RowMajor to members that are no matrix, with no stride. Nor has a matrix
         * one that a device address leads straight to. */
        stride = stride ? stride : pointer->type->packed_size;
    }
    SpvStorageClass storage = pointer->variable->storage;
    bool of_blocks = outer->is_block && storage != SpvStorageClassWorkgroup &&
                     storage != SpvStorageClassPhysicalStorageBuffer;
    if (of_blocks || outer->has_handles)
        step_element(translator, pointer, index, outer->length);
    if (!of_blocks && outer->has_numbers)
        advance_bytes(translator, pointer, index, stride);
}

static void step_io(struct spirv_translator *translator, struct spirv_pointer *pointer,
                    const struct spirv_type *outer, struct spirv_offset index)
{
    const struct spirv_variable *variable = pointer->variable;
    uint32_t stride = pointer->type->scalars;
    bool addressed = translator->stage != STAGE_VERTEX && translator->stage != STAGE_FRAGMENT;
    if (index.dynamic && addressed && outer->length > 1 && stride) {
        const struct spirv_io_scalar *first = &variable->io[pointer->offset.constant];
        uint32_t distance = first[stride].location - first->location;
        if (first->built_in == ABSENT && distance && distance % 4 == 0 &&
            first[(size_t)stride * (outer->length - 1)].location != NO_LOCATION) {
            advance(translator, &pointer->offset, index, distance / 4);
            pointer->further_slots += (outer->length - 1) * (distance / 4);
            return;
        }
    }
    step_selected(translator, pointer, index, outer->length, stride);
}

/* An index has a constant part or a dynamic one, never both. */
void spirv_step_into(struct spirv_translator *translator, struct spirv_pointer *pointer,
                     struct spirv_offset index)
{
    const struct spirv_type *outer = pointer->type;
    const struct spirv_variable *variable = pointer->variable;
    if (outer->kind == TYPE_STRUCT) {
        step_field(translator, pointer, index);
        return;
    }
    require(translator, outer->kind >= TYPE_VECTOR && outer->kind <= TYPE_ARRAY,
            "an index leads into something that has no parts");
    pointer->type = outer->element;
    if (variable->per_vertex && !pointer->vertex) {
        pointer->vertex = spirv_build_offset(translator, index);
        return;
    }
    /* A constant past the end can only be in code that never runs, or whose result is undefined. */
    if (outer->length && (variable->space < SPACE_MEMORY || outer->is_block))
        index.constant = MIN(index.constant, outer->length - 1);
    if (variable->space >= SPACE_UNIFORM)
        step_bytes(translator, pointer, outer, index);
    else if (variable->space == SPACE_IO)
        step_io(translator, pointer, outer, index);
    else if (variable->space == SPACE_LOCAL && outer->kind != TYPE_VECTOR)
        step_element(translator, pointer, index, outer->length);
    else
        step_selected(translator, pointer, index, outer->length,
                      variable->space == SPACE_LOCAL ? pointer->type->members
                                                     : pointer->type->scalars);
}

/* An index is signed. Only one that is added to a device address keeps 64 bits. */
static struct spirv_offset index_of(struct spirv_translator *translator,
                                    const struct spirv_pointer *pointer, uint32_t id)
{
    spirv_instruction words = definition_of(translator, id);
    if (opcode_of(words) == SpvOpConstant && length_of(words) == 4 && words[3] <= INT8_MAX)
        return (struct spirv_offset){words[3], IR_NONE};
    struct spirv_value value = value_of(translator, id);
    require(translator, value.type->scalars == 1, "an index is no scalar");
    ir_ref index = value.scalars[0];
    const struct ir_inst *inst = inst_at(translator, index);
    if (pointer->variable->space == SPACE_GLOBAL && value.type->bit_size == IR_64_BIT &&
        (inst->op != IR_CONST || ir_constant(inst) > INT32_MAX))
        return (struct spirv_offset){0, index};
    index = spirv_convert(&translator->builder, index, IR_INT, IR_32_BIT);
    inst = inst_at(translator, index);
    return inst->op == IR_CONST ? (struct spirv_offset){inst->index, IR_NONE}
                                : (struct spirv_offset){0, index};
}

/* The first index of a pointer access chain, which steps over whole pointees. */
static void step_over(struct spirv_translator *translator, struct spirv_pointer *pointer,
                      const struct spirv_type *type, struct spirv_offset index)
{
    if (!index.constant && !index.dynamic)
        return;
    require(translator, pointer->variable->space >= SPACE_UNIFORM,
            "a pointer is stepped where there are no addresses");
    if (pointer->type->is_block && type->storage_class == SpvStorageClassStorageBuffer)
        advance(translator, &pointer->element, index, 1);
    else
        advance_bytes(translator, pointer, index,
                      spirv_pointer_stride(translator, type, pointer->type));
}

/* Any of the eight kinds. An untyped one names the type of its base first. */
void spirv_translate_access_chain(struct spirv_translator *translator, spirv_instruction words)
{
    uint32_t opcode = opcode_of(words), at = 3;
    const struct spirv_type *given = opcode >= OP_UNTYPED_ACCESS_CHAIN
                                         ? spirv_type_of(translator, word(translator, words, at++))
                                         : NULL;
    uint32_t base = word(translator, words, at++);
    struct spirv_pointer *pointer = NEW_UNSET(translator->arena, struct spirv_pointer, 1);
    *pointer = *spirv_pointer_of(translator, base);
    count_work(translator, 4);
    if (given)
        spirv_retype(translator, pointer, given);
    if (opcode == SpvOpPtrAccessChain || opcode == SpvOpInBoundsPtrAccessChain ||
        opcode >= OP_UNTYPED_PTR_ACCESS_CHAIN)
        step_over(translator, pointer,
                  spirv_type_of(translator, definition_of(translator, base)[1]),
                  index_of(translator, pointer, word(translator, words, at++)));
    for (; at < length_of(words); at++)
        spirv_step_into(translator, pointer, index_of(translator, pointer, words[at]));
    spirv_define_pointer(translator, words[2], pointer);
}

void spirv_retype(struct spirv_translator *translator, struct spirv_pointer *pointer,
                  const struct spirv_type *type)
{
    if (type == pointer->type)
        return;
    require(translator, pointer->variable->has_layout && !type->has_handles,
            "an untyped pointer leads to something with no layout");
    if (type->kind != TYPE_VECTOR || pointer->type->kind != TYPE_VECTOR ||
        type->bit_size != pointer->type->bit_size)
        pointer->component_stride = 0;
    pointer->type = type;
}

/* Loads into `scalars`, or stores from them. Gives the end of those that it dealt with. */
static ir_ref *access_local(struct spirv_translator *translator,
                            const struct spirv_pointer *pointer, ir_ref *scalars, bool stores)
{
    const struct spirv_type *type = pointer->type;
    count_work(translator, 1);
    if (type->kind > TYPE_VECTOR) {
        for (uint32_t at = 0; at < type->length; at++) {
            struct spirv_pointer part = *pointer;
            spirv_step_into(translator, &part, (struct spirv_offset){at, IR_NONE});
            scalars = access_local(translator, &part, scalars, stores);
        }
        return scalars;
    }
    ir_ref element = spirv_build_offset(translator, pointer->element);
    struct ir_builder *builder = &translator->builder;
    struct ir_inst inst = {.op = stores ? IR_STORE_VARIABLE : IR_LOAD_VARIABLE,
                           .count = 1 + stores,
                           .index = pointer->variable->first,
                           .detail = pointer->offset.constant};
    for (uint32_t at = 0; at < type->scalars; at++) {
        ir_ref words[2] = {0};
        if (stores)
            spirv_to_words(builder, scalars[at], IR_UINT, words);
        for (uint32_t which = 0; which < words_in(type->bit_size); which++, inst.detail++)
            words[which] = ir_emit(builder, inst, (ir_ref[]){element, words[which]});
        if (!stores)
            scalars[at] = spirv_from_words(builder, words, IR_UINT, type->bit_size);
    }
    return scalars + type->scalars;
}

/* A pointer to all the vertices' inputs or outputs is accessed one vertex at a time. */
static void access_io(struct spirv_translator *translator, const struct spirv_pointer *pointer,
                      ir_ref *scalars, bool stores)
{
    if (pointer->variable->per_vertex && !pointer->vertex) {
        for (uint32_t at = 0; at < pointer->type->length; at++) {
            struct spirv_pointer vertex = *pointer;
            count_work(translator, 1);
            spirv_step_into(translator, &vertex, (struct spirv_offset){at, IR_NONE});
            access_io(translator, &vertex, scalars + (size_t)at * vertex.type->scalars, stores);
        }
    } else if (stores) {
        spirv_store_io(translator, pointer, scalars);
    } else {
        spirv_load_io(translator, pointer, scalars);
    }
}

/* Where scalar `which` of a type lies in the packed layout. */
static uint32_t packed_offset_of(const struct spirv_type *type, uint32_t which)
{
    if (!type->has_sizes || !which)
        return 4 * which;
    if (type->kind != TYPE_STRUCT)
        return type->kind < TYPE_VECTOR
                   ? 0
                   : which / type->element->scalars * type->element->packed_size +
                         packed_offset_of(type->element, which % type->element->scalars);
    const struct spirv_field *field = &type->fields[type->length - 1];
    while (field->first_scalar > which)
        field--;
    return field->packed_offset + packed_offset_of(field->type, which - field->first_scalar);
}

static void load_table(struct spirv_translator *translator, const struct spirv_pointer *pointer,
                       ir_ref *scalars)
{
    struct spirv_variable table = {.space = SPACE_UNIFORM,
                                   .storage = SpvStorageClassPrivate,
                                   .first =
                                       spirv_constant_table(translator, pointer->variable->first)};
    const struct spirv_type *whole = pointer->variable->type;
    uint32_t first = pointer->offset.constant;
    struct spirv_pointer bytes = {&table, pointer->type,
                                  .offset = {packed_offset_of(whole, first), IR_NONE}};
    for (const struct spirv_indirect *indirect = pointer->indirects; indirect;
         indirect = indirect->outer)
        advance_bytes(translator, &bytes, (struct spirv_offset){0, indirect->index},
                      indirect->packed_stride);
    spirv_load_buffer(translator, &bytes, scalars);
}

static struct spirv_pointer candidate(const struct spirv_pointer *pointer, uint32_t which)
{
    struct spirv_pointer chosen = *pointer;
    chosen.offset.constant += which * pointer->indirects->stride;
    chosen.indirects = pointer->indirects->outer;
    return chosen;
}

static void load_selected(struct spirv_translator *translator, const struct spirv_pointer *pointer,
                          ir_ref *scalars)
{
    struct ir_builder *builder = &translator->builder;
    const struct spirv_indirect *indirect = pointer->indirects;
    if (pointer->variable->space == SPACE_CONSTANT &&
        (indirect->outer ||
         (uint64_t)(indirect->length - 1) * (1 + pointer->type->scalars) > MAX_SELECTS)) {
        load_table(translator, pointer, scalars);
        return;
    }
    ir_ref *other = spirv_new_scalars(translator, pointer->type->scalars);
    ir_ref index = spirv_bring_into_scope(translator, indirect->index);
    for (uint32_t which = 0; which < indirect->length; which++) {
        struct spirv_pointer chosen = candidate(pointer, which);
        spirv_load(translator, &chosen, which ? other : scalars);
        ir_ref picked = which ? ir_binary_imm(builder, IR_IEQ, index, which) : IR_NONE;
        for (uint32_t at = 0; which && at < pointer->type->scalars; at++)
            scalars[at] = ir_bcsel(builder, picked, other[at], scalars[at]);
    }
}

static void load_constant(struct spirv_translator *translator, const struct spirv_pointer *pointer,
                          ir_ref *scalars)
{
    const struct spirv_id *id = &translator->ids[pointer->variable->first];
    /* Constants are in scope everywhere, and `value_of` would look at each. */
    struct spirv_value whole =
        id->kind == ID_VALUE ? id->value : value_of(translator, pointer->variable->first);
    require(translator, whole.type->scalars == pointer->variable->type->scalars,
            "a store has the wrong type");
    memcpy(scalars, whole.scalars + pointer->offset.constant,
           pointer->type->scalars * sizeof *scalars);
}

void spirv_load(struct spirv_translator *translator, const struct spirv_pointer *pointer,
                ir_ref *scalars)
{
    const struct spirv_variable *variable = pointer->variable;
    count_work(translator, 1 + pointer->type->scalars / 4);
    if (pointer->indirects) {
        load_selected(translator, pointer, scalars);
        return;
    }
    switch (variable->space) {
    case SPACE_SSA:
        for (uint32_t at = 0; at < pointer->type->scalars; at++)
            scalars[at] = read_ssa_var(translator, variable->first + pointer->offset.constant + at);
        break;
    case SPACE_LOCAL: access_local(translator, pointer, scalars, false); break;
    case SPACE_CONSTANT: load_constant(translator, pointer, scalars); break;
    case SPACE_IO: access_io(translator, pointer, scalars, false); break;
    default: spirv_load_buffer(translator, pointer, scalars);
    }
}

static void store_where(struct spirv_translator *translator, const struct spirv_pointer *pointer,
                        struct spirv_value value, ir_ref condition)
{
    struct ir_builder *builder = &translator->builder;
    const struct spirv_indirect *indirect = pointer->indirects;
    if (indirect) {
        ir_ref index = spirv_bring_into_scope(translator, indirect->index);
        for (uint32_t which = 0; which < indirect->length; which++) {
            struct spirv_pointer chosen = candidate(pointer, which);
            ir_ref picked = ir_binary_imm(builder, IR_IEQ, index, which);
            count_work(translator, 1);
            store_where(translator, &chosen, value,
                        condition ? ir_binary(builder, IR_IAND, condition, picked) : picked);
        }
    } else if (pointer->variable->space == SPACE_IO) {
        /* Other invocations may be writing the places that were not chosen. */
        ir_unary(builder, IR_IF, condition);
        spirv_store(translator, pointer, value);
        ir_marker(builder, IR_END_IF);
    } else {
        ir_ref *scalars = spirv_new_scalars(translator, value.type->scalars);
        spirv_load(translator, pointer, scalars);
        for (uint32_t at = 0; at < value.type->scalars; at++)
            scalars[at] = ir_bcsel(builder, condition, value.scalars[at], scalars[at]);
        spirv_store(translator, pointer, (struct spirv_value){value.type, scalars});
    }
}

static void store_ssa_vars(struct spirv_translator *translator, const struct spirv_pointer *pointer,
                           struct spirv_value value)
{
    uint32_t first = pointer->variable->first + pointer->offset.constant;
    uint32_t lexical_scope = translator->ids[pointer->variable->id].lexical_scope;
    for (uint32_t at = 0; at < value.type->scalars; at++) {
        struct spirv_ssa_var *var = &translator->vars.items[first + at];
        if (lexical_scope && lexical_scope != ABSENT && !var->depth)
            var->depth = translator->depth;
        var->stored_at = translator->builder.location;
        write_ssa_var(translator, first + at, value.scalars[at]);
    }
}

void spirv_store(struct spirv_translator *translator, const struct spirv_pointer *pointer,
                 struct spirv_value value)
{
    const struct spirv_variable *variable = pointer->variable;
    require(translator, pointer->type->scalars == value.type->scalars && !pointer->texel,
            "a store has the wrong type");
    count_work(translator, value.type->scalars / 4);
    if (pointer->flags & DECORATED_PRECISE)
        spirv_note_invariant(translator, value);
    if (pointer->indirects) {
        store_where(translator, pointer, value, IR_NONE);
        return;
    }
    switch (variable->space) {
    case SPACE_SSA: store_ssa_vars(translator, pointer, value); break;
    case SPACE_LOCAL: access_local(translator, pointer, (ir_ref *)value.scalars, true); break;
    case SPACE_CONSTANT: break;
    case SPACE_IO: access_io(translator, pointer, (ir_ref *)value.scalars, true); break;
    default: spirv_store_buffer(translator, pointer, value.scalars);
    }
}

void spirv_translate_interpolation(struct spirv_translator *translator, spirv_instruction words)
{
    const struct spirv_pointer *pointer = spirv_pointer_of(translator, word(translator, words, 5));
    require(translator,
            translator->stage == STAGE_FRAGMENT && pointer->variable->space == SPACE_IO &&
                pointer->type->scalars == result_type(translator, words)->scalars,
            "only an input of a fragment shader can be interpolated");
    ir_ref *scalars = spirv_new_scalars(translator, pointer->type->scalars);
    translator->interpolation = words;
    spirv_load(translator, pointer, scalars);
    translator->interpolation = NULL;
    define_value(translator, words[2], (struct spirv_value){pointer->type, scalars});
}
