/* Emits a function's tree as the IR's control flow, inlining every call.
 *
 * The IR can only leave its innermost loop. Every other jump sets a flag, which is a cell, for the
 * construct that it ends, and what follows in a construct runs only if its flag is clear. Those
 * in between get theirs one at a time, as each inner one closes, so a jump costs the same at any
 * depth. A flag that is still the constant false costs nothing. */
#include "ir/formulas.h"
#include "spirv/cells.h"
#include "spirv/structure.h"

/* An open construct that a jump may leave. */
struct frame {
    struct frame *outer, *loop; /* `loop` is the innermost, which may be this one. */
    uint32_t flag, depth;
    LIST(struct frame *) passing; /* Outer ones that jumps from within this one lead out of. */
    struct join *exits;           /* Of a loop. */
    LIST(ir_ref) tests;           /* The conditions of a loop's exits that every iteration meets. */
    ir_ref marker;
};

/* These give false if all channels that came in have left the innermost loop. */
static bool emit_sequence(struct translator *translator, struct node *node);

static bool is_false(const struct translator *translator, ir_ref value)
{
    return ir_is_bits(translator->builder.shader, value, 0);
}

static bool is_constant(const struct translator *translator, ir_ref value)
{
    return inst_at(translator, value)->op == IR_CONST;
}

static void set_flag(struct translator *translator, uint32_t flag, bool value)
{
    set_cell(translator, flag, ir_const(&translator->builder, value ? IR_TRUE : 0));
}

static void open_frame(struct translator *translator, struct frame *frame, struct node *node)
{
    struct frame *outer = translator->frame;
    *frame = (struct frame){outer, outer ? outer->loop : NULL, new_cells(translator, 1),
                            .depth = outer ? outer->depth + 1 : 0};
    set_flag(translator, frame->flag, false);
    translator->frame = node->frame = frame;
}

static void break_if(struct translator *translator, ir_ref condition)
{
    struct frame *loop = translator->frame->loop;
    if (is_false(translator, condition))
        return;
    if (loop->exits->way_count == IR_MAX_SOURCES)
        refuse(translator->arena, "a loop in the %s is over the limit of %d exits",
               stage_name(translator->stage), IR_MAX_SOURCES);
    if (translator->builder.scope == loop->marker)
        *APPEND(translator->arena, loop->tests) = condition;
    ir_unary(&translator->builder, IR_BREAK_IF, condition);
    arrive(translator, loop->exits);
}

static void set_cells(struct translator *translator, uint32_t first, uint32_t count, uint32_t id)
{
    struct value value = value_of(translator, id);
    require(translator, value.type->scalars == count, "a phi or a result has the wrong type");
    spend(translator, count);
    for (uint32_t at = 0; at < count; at++)
        set_cell(translator, first + at, value.scalars[at]);
}

static void note_passing(struct translator *translator, struct frame *frame, struct frame *target)
{
    spend(translator, frame->passing.count);
    for (uint32_t at = 0; at < frame->passing.count; at++) {
        if (frame->passing.items[at] == target)
            return;
    }
    if (frame != target)
        *APPEND(translator->arena, frame->passing) = target;
}

static bool leaves_loop(const struct frame *from, const struct frame *target)
{
    return from->loop && from->loop->depth >= target->depth;
}

/* A jump that leaves a loop is taken if `condition` holds; any other always is. */
static void emit_jump(struct translator *translator, const struct node *jump, ir_ref condition)
{
    struct frame *frame = translator->frame, *target = jump->target->frame;
    if (jump->operand)
        set_cells(translator, translator->result_cell, translator->result_count, jump->operand);
    if (target != frame->loop)
        set_flag(translator, target->flag, true);
    note_passing(translator, jump->breaks ? frame->loop : frame, target);
    if (jump->breaks)
        break_if(translator, condition);
    else
        set_flag(translator, frame->flag, true);
}

/* Takes the jumps that pass through the frame one construct further. */
static void close_frame(struct translator *translator, const struct frame *frame)
{
    struct frame *outer = translator->frame = frame->outer;
    for (uint32_t at = 0; at < frame->passing.count; at++) {
        struct frame *target = frame->passing.items[at];
        ir_ref taken = peek_cell(translator, target->flag),
               left = peek_cell(translator, outer->flag);
        bool breaks = leaves_loop(outer, target);
        note_passing(translator, breaks ? outer->loop : outer, target);
        if (breaks) {
            break_if(translator, taken);
            set_flag(translator, target->flag, false);
        } else if (outer != target) {
            set_cell(translator, outer->flag,
                     is_false(translator, left)
                         ? taken
                         : ir_binary(&translator->builder, IR_IOR, left, taken));
        }
    }
}

void discard_if(struct translator *translator, ir_ref condition)
{
    struct ir_builder *builder = &translator->builder;
    require(translator, translator->stage == STAGE_FRAGMENT, "only a fragment shader can discard");
    ir_unary(builder, IR_DISCARD_IF, condition);
    ir_ref before = peek_cell(translator, translator->state_cell);
    if (!is_false(translator, before) && !is_constant(translator, condition))
        condition = ir_binary(builder, IR_IOR, before, condition);
    set_cell(translator, translator->state_cell, condition);
}

static void emit_block(struct translator *translator, const struct block *block)
{
    for (instruction words = block->first; words != block->end; words += length_of(words)) {
        translator->place->offset = (uint32_t)(words - translator->words);
        spend(translator, 1 + length_of(words) / 8);
        translate_instruction(translator, words);
    }
    for (const struct copy *copy = block->copies; copy; copy = copy->next) {
        uint32_t count = result_type(translator, definition_of(translator, copy->phi))->scalars;
        set_cells(translator, translator->ids[copy->phi].first_cell, count, copy->value);
    }
}

static bool emit_arms(struct translator *translator, const struct node *node)
{
    struct ir_builder *builder = &translator->builder;
    struct value tested = value_of(translator, node->operand);
    require(translator, tested.type->scalars == 1, "a condition is no scalar");
    ir_ref condition = tested.scalars[0];
    if (is_constant(translator, condition))
        return emit_sequence(translator,
                             is_false(translator, condition) ? node->second : node->first);
    struct node *first = node->first, *second = node->second;
    if (!first && !second)
        return true;
    if (!first) {
        condition = ir_inot(builder, condition);
        first = second;
        second = NULL;
    }
    if (!second && !first->next && first->kind == NODE_DISCARD) {
        discard_if(translator, condition);
        return true;
    }
    if (!second && first->breaks) {
        /* The flags that it sets must hold only for the channels that leave. */
        struct join undone;
        open_join(translator, &undone);
        emit_jump(translator, first, condition);
        close_join(translator, &undone);
        return true;
    }
    struct join join;
    fork_cells(translator, &join, condition);
    bool first_stays = emit_sequence(translator, first), second_stays = true;
    if (second) {
        switch_arms(translator, &join, first_stays);
        second_stays = emit_sequence(translator, second);
    }
    join_cells(translator, &join, second ? second_stays : first_stays);
    return first_stays || second_stays;
}

/* An `if`, a scope or a case. */
static bool emit_construct(struct translator *translator, struct node *node)
{
    struct frame frame;
    if (node->targeted)
        open_frame(translator, &frame, node);
    bool stays = node->kind == NODE_IF ? emit_arms(translator, node)
                                       : emit_sequence(translator, node->first);
    if (node->targeted)
        close_frame(translator, &frame);
    return stays;
}

/* Runs code only for the channels that have not left the innermost construct. */
struct guard {
    struct join join;
    ir_ref left; /* IR_NONE while it is closed. */
};

static void close_guard(struct translator *translator, struct guard *guard, bool stays)
{
    if (!guard->left)
        return;
    uint32_t flag = translator->frame->flag;
    if (is_false(translator, peek_cell(translator, flag)))
        set_cell(translator, flag, guard->left);
    join_cells(translator, &guard->join, stays);
    guard->left = IR_NONE;
}

/* Returns false if no channel is left to run what follows. */
static bool renew_guard(struct translator *translator, struct guard *guard)
{
    uint32_t flag = translator->frame->flag;
    ir_ref left = peek_cell(translator, flag);
    if (is_constant(translator, left))
        return is_false(translator, left);
    close_guard(translator, guard, true);
    guard->left = peek_cell(translator, flag);
    fork_cells(translator, &guard->join, ir_inot(&translator->builder, guard->left));
    set_flag(translator, flag, false);
    return true;
}

static ir_ref matches_any(struct translator *translator, ir_ref selector, const struct node *node)
{
    struct ir_builder *builder = &translator->builder;
    ir_ref any = ir_const(builder, 0);
    spend(translator, node->literals.count);
    for (uint32_t at = 0; at < node->literals.count; at++) {
        ir_ref match = ir_binary_imm(builder, IR_IEQ, selector, node->literals.items[at]);
        any = at ? ir_binary(builder, IR_IOR, any, match) : match;
    }
    return any;
}

/* Cases that fall through, one into the next. */
static void emit_cases(struct translator *translator, struct node *node, struct node *current,
                       ir_ref selector)
{
    struct ir_builder *builder = &translator->builder;
    struct frame frame;
    open_frame(translator, &frame, node);
    ir_ref runs = IR_NONE;
    for (; current; current = current->second) {
        ir_ref match = current->is_default
                           ? ir_inot(builder, matches_any(translator, selector, node))
                           : matches_any(translator, selector, current);
        runs = runs ? ir_binary(builder, IR_IOR, runs, match) : match;
        ir_ref left = peek_cell(translator, frame.flag);
        if (!is_false(translator, left))
            runs = ir_binary(builder, IR_IAND, runs, ir_inot(builder, left));
        if (is_false(translator, runs))
            continue;
        struct join join;
        bool branches = !is_constant(translator, runs), stays;
        if (branches)
            fork_cells(translator, &join, runs);
        set_flag(translator, frame.flag, false);
        stays = emit_construct(translator, current);
        if (!current->second)
            set_cell(translator, frame.flag, left);
        if (branches)
            join_cells(translator, &join, stays);
        if (!stays && !branches)
            break;
    }
    close_frame(translator, &frame);
}

static void emit_switch(struct translator *translator, struct node *node)
{
    struct value selector = value_of(translator, node->operand);
    require(translator, selector.type->scalars == 1, "a selector is no scalar");
    for (struct node *current = node->first; current; current = current->next) {
        spend(translator, 1);
        if (!current->fallen_into)
            emit_cases(translator, node, current, selector.scalars[0]);
    }
}

struct carried {
    LIST(uint32_t) cells;
    LIST(ir_ref) phis;
};

static void carry(struct translator *translator, struct carried *carried, uint32_t first,
                  uint32_t count)
{
    struct ir_builder *builder = &translator->builder;
    spend(translator, count);
    for (uint32_t cell = first; cell < first + count; cell++) {
        /* Two parameters may lead to one variable. */
        if (translator->cells.items[cell].era == translator->era)
            continue;
        ir_ref phi = ir_phi(builder, read_cell(translator, cell), IR_NONE);
        set_cell(translator, cell, phi);
        *APPEND(translator->arena, carried->cells) = cell;
        *APPEND(translator->arena, carried->phis) = phi;
    }
}

static void carry_cells(struct translator *translator, struct carried *carried, struct node *loop)
{
    const struct id_set *writes = loop_writes(translator, loop);
    spend(translator, writes->ids.count);
    for (uint32_t at = 0; at < writes->ids.count; at++) {
        const struct id *id = &translator->ids[writes->ids.items[at]];
        const struct variable *variable = id->kind == ID_POINTER ? id->pointer->variable : NULL;
        if (variable && variable->space == SPACE_CELLS)
            carry(translator, carried, variable->first, variable->type->scalars);
    }
    const struct block *header = loop->block;
    for (instruction words = header->first; words != header->end; words += length_of(words)) {
        if (opcode_of(words) == SpvOpPhi)
            carry(translator, carried, translator->ids[words[2]].first_cell,
                  result_type(translator, words)->scalars);
    }
    carry(translator, carried, translator->state_cell, translator->state_count);
}

/* Whether a value depends only on what all pixels share, and on counters, which go by equal steps
 * from such a start. Sets `counts` if it meets one. */
static bool is_predictable(const struct translator *translator, ir_ref value, unsigned depth,
                           bool *counts)
{
    const struct ir_inst *inst = inst_at(translator, value);
    if (inst->op == IR_CONST || inst->op == IR_UNIFORM || inst->op == IR_NOP)
        return true;
    if (!depth--)
        return false;
    if (ir_op_is(inst->op, IR_ARITHMETIC))
        return is_predictable(translator, inst->src[0], depth, counts) &&
               is_predictable(translator, inst->src[1], depth, counts) &&
               is_predictable(translator, inst->src[2], depth, counts);
    if (inst->op != IR_PHI || inst->count != 2)
        return false;
    const struct ir_inst *step = inst_at(translator, inst->src[1]);
    *counts = true;
    return (step->op == IR_IADD || step->op == IR_FADD) &&
           (step->src[0] == value || step->src[1] == value) &&
           is_predictable(translator, inst->src[0], depth, counts) &&
           is_predictable(translator, step->src[step->src[0] == value], depth, counts);
}

static bool is_counted(const struct translator *translator, const struct frame *loop)
{
    enum { DEEPEST_LOOK = 6 };
    for (uint32_t at = 0; at < loop->tests.count; at++) {
        bool counts = false;
        if (is_predictable(translator, loop->tests.items[at], DEEPEST_LOOK, &counts) && counts)
            return true;
    }
    return false;
}

static void emit_loop(struct translator *translator, struct node *node)
{
    struct ir_builder *builder = &translator->builder;
    struct frame frame;
    struct join exits;
    struct carried carried = {0};
    open_frame(translator, &frame, node);
    frame.loop = &frame;
    frame.exits = &exits;
    frame.marker = ir_marker(builder, IR_LOOP);
    open_join(translator, &exits);
    carry_cells(translator, &carried, node);

    bool repeats =
        emit_construct(translator, node->first) && emit_construct(translator, node->second);
    for (uint32_t at = 0; at < carried.cells.count; at++) {
        ir_ref phi = carried.phis.items[at];
        ir_ref next = repeats ? read_cell(translator, carried.cells.items[at]) : phi;
        builder->shader->insts[phi].src[1] = next;
    }
    /* A discarded pixel runs on, but must not keep a loop going with values never meant for it. */
    if (repeats && translator->discards && translator->stage == STAGE_FRAGMENT &&
        !is_counted(translator, &frame))
        break_if(translator, peek_cell(translator, translator->state_cell));
    ir_marker(builder, IR_END_LOOP);
    close_join(translator, &exits);

    close_frame(translator, &frame);
}

static bool emit_node(struct translator *translator, struct node *node)
{
    struct ir_builder *builder = &translator->builder;
    spend(translator, 1);
    switch (node->kind) {
    case NODE_BLOCK: emit_block(translator, node->block); return true;
    case NODE_LOOP: emit_loop(translator, node); return true;
    case NODE_SWITCH: emit_switch(translator, node); return true;
    case NODE_DISCARD: discard_if(translator, ir_const(builder, IR_TRUE)); return true;
    case NODE_JUMP: emit_jump(translator, node, ir_const(builder, IR_TRUE)); return !node->breaks;
    default: return emit_construct(translator, node);
    }
}

static bool emit_sequence(struct translator *translator, struct node *node)
{
    struct guard guard = {.left = IR_NONE};
    bool stays = true;
    descend(translator);
    while (node && (stays = emit_node(translator, node))) {
        node = node->next;
        if (node && !renew_guard(translator, &guard))
            break;
    }
    bool guarded = guard.left;
    close_guard(translator, &guard, stays);
    ascend(translator);
    return stays || guarded;
}

static void pass_arguments(struct translator *translator, const struct function *function,
                           instruction call)
{
    for (uint32_t at = 0; at < function->parameters.count; at++) {
        uint32_t parameter = function->parameters.items[at];
        uint32_t argument = word(translator, call, 4 + at);
        if (type_of(translator, definition_of(translator, parameter)[1])->kind != TYPE_POINTER) {
            define_value(translator, parameter, value_of(translator, argument));
            continue;
        }
        /* A parameter may have qualifiers that its argument lacks. */
        uint32_t flags = decorations_of(translator, parameter, NULL, 0).flags &
                         (DECORATED_VOLATILE | DECORATED_COHERENT);
        flags |= translator->ids[parameter].exact ? DECORATED_PRECISE : 0;
        define_pointer(translator, parameter, qualified_pointer(translator, argument, flags));
    }
}

/* `call` is NULL for the entry point. */
void run_function(struct translator *translator, uint32_t id, instruction call)
{
    struct function *function = function_of(translator, id);
    if (function->running)
        unsupported(translator, "recursive functions");
    require(translator, call || !function->parameters.count, "an entry point has parameters");
    function->running = true;
    pass_arguments(translator, function, call);
    for (uint32_t at = 0; at < function->phis.count; at++) {
        uint32_t phi = function->phis.items[at];
        uint32_t count = type_of(translator, definition_of(translator, phi)[1])->scalars;
        spend(translator, 1);
        translator->ids[phi].first_cell = new_cells(translator, count);
    }
    uint32_t outer_cell = translator->result_cell, outer_count = translator->result_count;
    translator->result_count = call ? result_type(translator, call)->scalars : 0;
    translator->result_cell = new_cells(translator, translator->result_count);

    struct frame frame;
    open_frame(translator, &frame, function->body);
    emit_sequence(translator, function->body->first);
    close_frame(translator, &frame);

    ir_ref *result = call ? define_result(translator, call) : NULL;
    for (uint32_t at = 0; at < translator->result_count; at++)
        result[at] = read_cell(translator, translator->result_cell + at);
    if (call && translator->ids[id].exact)
        note_invariant(translator, value_of(translator, call[2]));
    translator->result_cell = outer_cell;
    translator->result_count = outer_count;
    function->running = false;
}
