/* Access chains, loads and stores. A pointer is no value of the IR: it is a variable and a place
 * in it. A dynamic index joins the address where the variable's space has addresses, and is
 * otherwise a choice among the places that it may name. */
#include "ir/formulas.h"
#include "spirv/cells.h"

/* Up to this many comparisons and selects are better than waiting for a message. */
enum { MOST_SELECTS = 16 };

ir_ref total(struct translator *translator, struct sum sum)
{
    struct ir_builder *builder = &translator->builder;
    if (!sum.dynamic)
        return ir_const(builder, sum.constant);
    ir_ref dynamic = in_scope(translator, sum.dynamic);
    return sum.constant ? ir_binary_imm(builder, IR_IADD, dynamic, sum.constant) : dynamic;
}

/* sum += index * stride */
static void advance(struct translator *translator, struct sum *sum, struct sum index,
                    uint32_t stride)
{
    struct ir_builder *builder = &translator->builder;
    sum->constant += index.constant * stride;
    if (!index.dynamic)
        return;
    ir_ref term = in_scope(translator, index.dynamic);
    if (stride != 1)
        term = ir_binary_imm(builder, IR_IMUL, term, stride);
    sum->dynamic =
        sum->dynamic ? ir_binary(builder, IR_IADD, in_scope(translator, sum->dynamic), term) : term;
}

static void step_element(struct translator *translator, struct pointer *pointer, struct sum index,
                         uint32_t length)
{
    advance(translator, &index, pointer->element, length);
    pointer->element = index;
}

static void step_choice(struct translator *translator, struct pointer *pointer, struct sum index,
                        uint32_t length, uint32_t stride)
{
    pointer->offset.constant += index.constant * stride;
    if (!index.dynamic)
        return;
    struct choice *choice = NEW_UNSET(translator->arena, struct choice, 1);
    *choice = (struct choice){pointer->choices, index.dynamic, length, stride};
    pointer->choices = choice;
}

static void step_field(struct translator *translator, struct pointer *pointer, struct sum index)
{
    require(translator, !index.dynamic && index.constant < pointer->type->length,
            "a struct has no such member");
    const struct field *field = &pointer->type->fields[index.constant];
    const struct variable *variable = pointer->variable;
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

static void step_bytes(struct translator *translator, struct pointer *pointer,
                       const struct type *outer, struct sum index)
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

static void step_ports(struct translator *translator, struct pointer *pointer,
                       const struct type *outer, struct sum index)
{
    const struct variable *variable = pointer->variable;
    uint32_t stride = pointer->type->scalars;
    bool addressed = translator->stage != STAGE_VERTEX && translator->stage != STAGE_FRAGMENT;
    if (index.dynamic && addressed && outer->length > 1 && stride) {
        const struct port *first = &variable->ports[pointer->offset.constant];
        uint32_t distance = first[stride].location - first->location;
        if (first->built_in == ABSENT && distance && distance % 4 == 0 &&
            first[(size_t)stride * (outer->length - 1)].location != NO_LOCATION) {
            advance(translator, &pointer->offset, index, distance / 4);
            pointer->further_slots += (outer->length - 1) * (distance / 4);
            return;
        }
    }
    step_choice(translator, pointer, index, outer->length, stride);
}

/* An index has a constant part or a dynamic one, never both. */
void step_into(struct translator *translator, struct pointer *pointer, struct sum index)
{
    const struct type *outer = pointer->type;
    const struct variable *variable = pointer->variable;
    if (outer->kind == TYPE_STRUCT) {
        step_field(translator, pointer, index);
        return;
    }
    require(translator, outer->kind >= TYPE_VECTOR && outer->kind <= TYPE_ARRAY,
            "an index leads into something that has no parts");
    pointer->type = outer->element;
    if (variable->per_vertex && !pointer->vertex) {
        pointer->vertex = total(translator, index);
        return;
    }
    /* A constant past the end can only be in code that never runs, or whose result is undefined. */
    if (outer->length && (variable->space != SPACE_MEMORY || outer->is_block))
        index.constant = MIN(index.constant, outer->length - 1);
    if (variable->space >= SPACE_UNIFORM)
        step_bytes(translator, pointer, outer, index);
    else if (variable->space == SPACE_PORTS)
        step_ports(translator, pointer, outer, index);
    else if (variable->space == SPACE_LOCAL && outer->kind != TYPE_VECTOR)
        step_element(translator, pointer, index, outer->length);
    else
        step_choice(translator, pointer, index, outer->length, pointer->type->scalars);
}

static struct sum index_of(struct translator *translator, uint32_t id)
{
    instruction words = definition_of(translator, id);
    if (opcode_of(words) == SpvOpConstant)
        return (struct sum){word(translator, words, 3), IR_NONE};
    struct value value = value_of(translator, id);
    require(translator, value.type->scalars == 1, "an index is no scalar");
    const struct ir_inst *inst = inst_at(translator, value.scalars[0]);
    return inst->op == IR_CONST ? (struct sum){inst->index, IR_NONE}
                                : (struct sum){0, value.scalars[0]};
}

void translate_access_chain(struct translator *translator, instruction words)
{
    struct pointer *pointer = NEW_UNSET(translator->arena, struct pointer, 1);
    *pointer = *pointer_of(translator, word(translator, words, 3));
    spend(translator, 4);

    for (uint32_t at = 4; at < length_of(words); at++)
        step_into(translator, pointer, index_of(translator, words[at]));
    define_pointer(translator, words[2], pointer);
}

/* Loads into `scalars`, or stores from them. Gives the end of those that it dealt with. */
static ir_ref *access_local(struct translator *translator, const struct pointer *pointer,
                            ir_ref *scalars, bool stores)
{
    const struct type *type = pointer->type;
    spend(translator, 1);
    if (type->kind > TYPE_VECTOR) {
        for (uint32_t at = 0; at < type->length; at++) {
            struct pointer part = *pointer;
            step_into(translator, &part, (struct sum){at, IR_NONE});
            scalars = access_local(translator, &part, scalars, stores);
        }
        return scalars;
    }
    ir_ref element = total(translator, pointer->element);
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

static void load_table(struct translator *translator, const struct pointer *pointer,
                       ir_ref *scalars)
{
    struct variable table = {.space = SPACE_UNIFORM,
                             .storage = SpvStorageClassPrivate,
                             .first = constant_table(translator, pointer->variable->first)};
    struct pointer bytes = {&table, pointer->type,
                            .offset = {4 * pointer->offset.constant, IR_NONE}};
    for (const struct choice *choice = pointer->choices; choice; choice = choice->outer)
        advance(translator, &bytes.offset, (struct sum){0, choice->index}, 4 * choice->stride);
    load_buffer(translator, &bytes, scalars);
}

static struct pointer candidate(const struct pointer *pointer, uint32_t which)
{
    struct pointer chosen = *pointer;
    chosen.offset.constant += which * pointer->choices->stride;
    chosen.choices = pointer->choices->outer;
    return chosen;
}

static void load_chosen(struct translator *translator, const struct pointer *pointer,
                        ir_ref *scalars)
{
    struct ir_builder *builder = &translator->builder;
    const struct choice *choice = pointer->choices;
    if (pointer->variable->space == SPACE_CONSTANT &&
        (choice->outer ||
         (uint64_t)(choice->length - 1) * (1 + pointer->type->scalars) > MOST_SELECTS)) {
        load_table(translator, pointer, scalars);
        return;
    }
    ir_ref *other = new_scalars(translator, pointer->type->scalars);
    ir_ref index = in_scope(translator, choice->index);
    for (uint32_t which = 0; which < choice->length; which++) {
        struct pointer chosen = candidate(pointer, which);
        load(translator, &chosen, which ? other : scalars);
        ir_ref picked = which ? ir_binary_imm(builder, IR_IEQ, index, which) : IR_NONE;
        for (uint32_t at = 0; which && at < pointer->type->scalars; at++)
            scalars[at] = ir_bcsel(builder, picked, other[at], scalars[at]);
    }
}

static void load_constant(struct translator *translator, const struct pointer *pointer,
                          ir_ref *scalars)
{
    const struct id *id = &translator->ids[pointer->variable->first];
    /* Constants are in scope everywhere, and `value_of` would look at each. */
    struct value whole =
        id->kind == ID_VALUE ? id->value : value_of(translator, pointer->variable->first);
    require(translator, whole.type->scalars == pointer->variable->type->scalars,
            "a store has the wrong type");
    memcpy(scalars, whole.scalars + pointer->offset.constant,
           pointer->type->scalars * sizeof *scalars);
}

void load(struct translator *translator, const struct pointer *pointer, ir_ref *scalars)
{
    const struct variable *variable = pointer->variable;
    spend(translator, 1 + pointer->type->scalars / 4);
    if (pointer->choices) {
        load_chosen(translator, pointer, scalars);
        return;
    }
    switch (variable->space) {
    case SPACE_CELLS:
        for (uint32_t at = 0; at < pointer->type->scalars; at++)
            scalars[at] = read_cell(translator, variable->first + pointer->offset.constant + at);
        break;
    case SPACE_LOCAL: access_local(translator, pointer, scalars, false); break;
    case SPACE_CONSTANT: load_constant(translator, pointer, scalars); break;
    case SPACE_PORTS: load_ports(translator, pointer, scalars); break;
    default: load_buffer(translator, pointer, scalars);
    }
}

static void store_where(struct translator *translator, const struct pointer *pointer,
                        struct value value, ir_ref condition)
{
    struct ir_builder *builder = &translator->builder;
    const struct choice *choice = pointer->choices;
    if (choice) {
        ir_ref index = in_scope(translator, choice->index);
        for (uint32_t which = 0; which < choice->length; which++) {
            struct pointer chosen = candidate(pointer, which);
            ir_ref picked = ir_binary_imm(builder, IR_IEQ, index, which);
            spend(translator, 1);
            store_where(translator, &chosen, value,
                        condition ? ir_binary(builder, IR_IAND, condition, picked) : picked);
        }
    } else if (pointer->variable->space == SPACE_PORTS) {
        /* Other invocations may be writing the places that were not chosen. */
        ir_unary(builder, IR_IF, condition);
        store(translator, pointer, value);
        ir_marker(builder, IR_END_IF);
    } else {
        ir_ref *scalars = new_scalars(translator, value.type->scalars);
        load(translator, pointer, scalars);
        for (uint32_t at = 0; at < value.type->scalars; at++)
            scalars[at] = ir_bcsel(builder, condition, value.scalars[at], scalars[at]);
        store(translator, pointer, (struct value){value.type, scalars});
    }
}

static void store_cells(struct translator *translator, const struct pointer *pointer,
                        struct value value)
{
    uint32_t first = pointer->variable->first + pointer->offset.constant;
    uint32_t home = translator->ids[pointer->variable->id].home;
    for (uint32_t at = 0; at < value.type->scalars; at++) {
        struct cell *cell = &translator->cells.items[first + at];
        if (home && home != ABSENT && !cell->depth)
            cell->depth = translator->depth;
        set_cell(translator, first + at, value.scalars[at]);
    }
}

void store(struct translator *translator, const struct pointer *pointer, struct value value)
{
    const struct variable *variable = pointer->variable;
    require(translator, pointer->type->scalars == value.type->scalars && !pointer->texel,
            "a store has the wrong type");
    spend(translator, value.type->scalars / 4);
    if (pointer->flags & DECORATED_PRECISE)
        note_invariant(translator, value);
    if (pointer->choices) {
        store_where(translator, pointer, value, IR_NONE);
        return;
    }
    switch (variable->space) {
    case SPACE_CELLS: store_cells(translator, pointer, value); break;
    case SPACE_LOCAL: access_local(translator, pointer, (ir_ref *)value.scalars, true); break;
    case SPACE_CONSTANT: break;
    case SPACE_PORTS: store_ports(translator, pointer, value.scalars); break;
    default: store_buffer(translator, pointer, value.scalars);
    }
}
