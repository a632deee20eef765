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
    if (stride != 1)
        term = ir_binary_imm(builder, IR_IMUL, term, stride);
    sum->dynamic = sum->dynamic ? ir_binary(builder, IR_IADD,
                                            spirv_bring_into_scope(translator, sum->dynamic), term)
                                : term;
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
    *indirect = (struct spirv_indirect){pointer->indirects, index.dynamic, length, stride};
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
        pointer->column_stride = row_major ? 4 : field->decorations.matrix_stride;
        pointer->component_stride = row_major ? field->decorations.matrix_stride : 4;
    } else if (variable->space >= SPACE_UNIFORM) {
        pointer->offset.constant += 4 * field->first_scalar;
    } else {
        pointer->offset.constant +=
            variable->space == SPACE_LOCAL ? field->first_member : field->first_scalar;
    }
}

static void step_bytes(struct spirv_translator *translator, struct spirv_pointer *pointer,
                       const struct spirv_type *outer, struct spirv_offset index)
{
    uint32_t stride = 4 * pointer->type->scalars;
    if (pointer->variable->has_layout) {
        stride = outer->kind == TYPE_ARRAY    ? outer->array_stride
                 : outer->kind == TYPE_MATRIX ? pointer->column_stride
                                              : pointer->component_stride;
        /* glslang gives RowMajor to members that are no matrix, with no stride. */
        stride = stride || outer->kind != TYPE_VECTOR ? stride : 4;
    }
    bool of_blocks = outer->is_block && pointer->variable->storage != SpvStorageClassWorkgroup;
    if (of_blocks || outer->has_handles) {
        if (!outer->length && index.constant >= LIMIT_OPEN_DESCRIPTORS)
            refuse(translator->arena,
                   "an array of descriptors with no length is over the limit of %d elements",
                   LIMIT_OPEN_DESCRIPTORS);
        step_element(translator, pointer, index, outer->length);
    }
    if (!of_blocks && outer->has_numbers)
        advance(translator, &pointer->offset, index, stride);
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
    if (outer->length && (variable->space != SPACE_MEMORY || outer->is_block))
        index.constant = MIN(index.constant, outer->length - 1);
    if (variable->space >= SPACE_UNIFORM)
        step_bytes(translator, pointer, outer, index);
    else if (variable->space == SPACE_IO)
        step_io(translator, pointer, outer, index);
    else if (variable->space == SPACE_LOCAL && outer->kind != TYPE_VECTOR)
        step_element(translator, pointer, index, outer->length);
    else
        step_selected(translator, pointer, index, outer->length, pointer->type->scalars);
}

static struct spirv_offset index_of(struct spirv_translator *translator, uint32_t id)
{
    spirv_instruction words = definition_of(translator, id);
    if (opcode_of(words) == SpvOpConstant)
        return (struct spirv_offset){word(translator, words, 3), IR_NONE};
    struct spirv_value value = value_of(translator, id);
    require(translator, value.type->scalars == 1, "an index is no scalar");
    const struct ir_inst *inst = inst_at(translator, value.scalars[0]);
    return inst->op == IR_CONST ? (struct spirv_offset){inst->index, IR_NONE}
                                : (struct spirv_offset){0, value.scalars[0]};
}

void spirv_translate_access_chain(struct spirv_translator *translator, spirv_instruction words)
{
    struct spirv_pointer *pointer = NEW_UNSET(translator->arena, struct spirv_pointer, 1);
    *pointer = *spirv_pointer_of(translator, word(translator, words, 3));
    count_work(translator, 4);

    for (uint32_t at = 4; at < length_of(words); at++)
        spirv_step_into(translator, pointer, index_of(translator, words[at]));
    spirv_define_pointer(translator, words[2], pointer);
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
    for (uint32_t at = 0; at < type->scalars; at++) {
        struct ir_inst inst = {.op = stores ? IR_STORE_VARIABLE : IR_LOAD_VARIABLE,
                               .count = 1 + stores,
                               .index = pointer->variable->first,
                               .detail = pointer->offset.constant + at};
        ir_ref result =
            ir_emit(&translator->builder, inst, (ir_ref[]){element, stores ? scalars[at] : 0});
        if (!stores)
            scalars[at] = result;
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

static void load_table(struct spirv_translator *translator, const struct spirv_pointer *pointer,
                       ir_ref *scalars)
{
    struct spirv_variable table = {.space = SPACE_UNIFORM,
                                   .storage = SpvStorageClassPrivate,
                                   .first =
                                       spirv_constant_table(translator, pointer->variable->first)};
    struct spirv_pointer bytes = {&table, pointer->type,
                                  .offset = {4 * pointer->offset.constant, IR_NONE}};
    for (const struct spirv_indirect *indirect = pointer->indirects; indirect;
         indirect = indirect->outer)
        advance(translator, &bytes.offset, (struct spirv_offset){0, indirect->index},
                4 * indirect->stride);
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
