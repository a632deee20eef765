/* Emits a function's tree as the IR's control flow, inlining every call.
 *
 * The IR can only leave its innermost loop. Every other jump sets a flag, an SSA variable, of the
 * construct that it ends, and what follows in a construct runs only if its flag is clear. The
 * constructs in between get their flags set one at a time, as each inner one closes, so a jump
 * costs the same at any depth. A flag that is still the constant false costs nothing.
 *
 *     if (a) { if (b) return; f(); }       if a { if !b { f() } }
 *     g();                                 returned = phi(b, false)
 *                                          if !returned { g() } */
#include "ir/formulas.h"
#include "spirv/control_flow/control_flow.h"
#include "spirv/control_flow/structure.h"
#include "spirv/memory/memory.h"
#include "spirv/module/debug_info.h"
#include "spirv/module/ssa.h"

/* An open construct that a jump may leave. */
struct spirv_frame {
    struct spirv_frame *outer, *loop; /* `loop` is the innermost, which may be this one. */
    uint32_t flag, depth;
    LIST(struct spirv_frame *)
    outer_targets;            /* Outer ones that jumps from within this one lead out of. */
    struct spirv_join *exits; /* Of a loop. */
    LIST(ir_ref) tests;       /* The conditions of a loop's exits that every iteration meets. */
    ir_ref marker;
};

/* These give false if all channels that came in have left the innermost loop. */
static bool emit_sequence(struct spirv_translator *translator, struct spirv_node *node);

static bool is_false(const struct spirv_translator *translator, ir_ref value)
{
    return ir_is_bits(translator->builder.shader, value, 0);
}

static bool is_constant(const struct spirv_translator *translator, ir_ref value)
{
    return inst_at(translator, value)->op == IR_CONST;
}

static void set_flag(struct spirv_translator *translator, uint32_t flag, bool value)
{
    write_ssa_var(translator, flag, ir_const(&translator->builder, value ? IR_TRUE : 0));
}

static void open_frame(struct spirv_translator *translator, struct spirv_frame *frame,
                       struct spirv_node *node)
{
    struct spirv_frame *outer = translator->frame;
    *frame =
        (struct spirv_frame){outer, outer ? outer->loop : NULL, spirv_new_ssa_vars(translator, 1),
                             .depth = outer ? outer->depth + 1 : 0};
    set_flag(translator, frame->flag, false);
    translator->frame = node->frame = frame;
}

static void break_if(struct spirv_translator *translator, ir_ref condition)
{
    struct spirv_frame *loop = translator->frame->loop;
    if (is_false(translator, condition))
        return;
    if (loop->exits->predecessor_count == IR_MAX_SOURCES)
        refuse(translator->arena, "a loop in the %s is over the limit of %d exits",
               stage_name(translator->stage), IR_MAX_SOURCES);
    if (translator->builder.scope == loop->marker)
        *APPEND(translator->arena, loop->tests) = condition;
    ir_unary(&translator->builder, IR_BREAK_IF, condition);
    spirv_add_predecessor(translator, loop->exits);
}

static void write_ssa_vars(struct spirv_translator *translator, uint32_t first, uint32_t count,
                           uint32_t id)
{
    struct spirv_value value = value_of(translator, id);
    require(translator, value.type->scalars == count, "a phi or a result has the wrong type");
    count_work(translator, count);
    for (uint32_t at = 0; at < count; at++)
        write_ssa_var(translator, first + at, value.scalars[at]);
}

static void note_outer_jump(struct spirv_translator *translator, struct spirv_frame *frame,
                            struct spirv_frame *target)
{
    count_work(translator, frame->outer_targets.count);
    for (uint32_t at = 0; at < frame->outer_targets.count; at++) {
        if (frame->outer_targets.items[at] == target)
            return;
    }
    if (frame != target)
        *APPEND(translator->arena, frame->outer_targets) = target;
}

static bool leaves_loop(const struct spirv_frame *from, const struct spirv_frame *target)
{
    return from->loop && from->loop->depth >= target->depth;
}

/* A jump that leaves a loop is taken if `condition` holds; any other always is. */
static void emit_jump(struct spirv_translator *translator, const struct spirv_node *jump,
                      ir_ref condition)
{
    struct spirv_frame *frame = translator->frame, *target = jump->target->frame;
    if (jump->operand)
        write_ssa_vars(translator, translator->result_var, translator->result_count, jump->operand);
    if (target != frame->loop)
        set_flag(translator, target->flag, true);
    note_outer_jump(translator, jump->breaks ? frame->loop : frame, target);
    if (jump->breaks)
        break_if(translator, condition);
    else
        set_flag(translator, frame->flag, true);
}

/* Takes the jumps that pass through the frame one construct further. */
static void close_frame(struct spirv_translator *translator, const struct spirv_frame *frame)
{
    struct spirv_frame *outer = translator->frame = frame->outer;
    for (uint32_t at = 0; at < frame->outer_targets.count; at++) {
        struct spirv_frame *target = frame->outer_targets.items[at];
        ir_ref taken = current_definition(translator, target->flag),
               left = current_definition(translator, outer->flag);
        bool breaks = leaves_loop(outer, target);
        note_outer_jump(translator, breaks ? outer->loop : outer, target);
        if (breaks) {
            break_if(translator, taken);
            set_flag(translator, target->flag, false);
        } else if (outer != target) {
            write_ssa_var(translator, outer->flag,
                          is_false(translator, left)
                              ? taken
                              : ir_binary(&translator->builder, IR_IOR, left, taken));
        }
    }
}

static void raise_flag_if(struct spirv_translator *translator, uint32_t flag, ir_ref condition)
{
    ir_ref before = current_definition(translator, flag);
    if (!is_false(translator, before) && !is_constant(translator, condition))
        condition = ir_binary(&translator->builder, IR_IOR, before, condition);
    write_ssa_var(translator, flag, condition);
}

void spirv_discard_if(struct spirv_translator *translator, ir_ref condition, bool terminates)
{
    require(translator, translator->stage == STAGE_FRAGMENT, "only a fragment shader can discard");
    ir_unary(&translator->builder, IR_DISCARD_IF, condition);
    raise_flag_if(translator, translator->state_var, condition);
    if (terminates && translator->demotes)
        raise_flag_if(translator, translator->state_var + 1, condition);
}

static void translate_with_location(struct spirv_translator *translator, spirv_instruction words)
{
    struct spirv_debug *debug = translator->debug;
    uint32_t caller = debug->caller;
    spirv_set_location(translator, *translator->position);
    bool calls = opcode_of(words) == SpvOpFunctionCall;
    ir_ref first = translator->builder.shader->count;
    debug->caller = calls ? translator->builder.location : caller;
    spirv_translate_instruction(translator, words);
    debug->caller = caller;
    if (!calls)
        spirv_claim_values(translator, words, first);
}

static void emit_block(struct spirv_translator *translator, const struct spirv_block *block)
{
    void (*translate)(struct spirv_translator *, spirv_instruction) =
        translator->debug ? translate_with_location : spirv_translate_instruction;
    for (spirv_instruction words = block->first; words != block->end; words += length_of(words)) {
        *translator->position = (uint32_t)(words - translator->words);
        count_work(translator, 1 + length_of(words) / 8);
        translate(translator, words);
    }
    for (const struct spirv_phi_copy *copy = block->copies; copy; copy = copy->next) {
        uint32_t count = result_type(translator, definition_of(translator, copy->phi))->scalars;
        write_ssa_vars(translator, translator->ids[copy->phi].first_var, count, copy->value);
    }
}

static bool emit_arms(struct spirv_translator *translator, const struct spirv_node *node)
{
    struct ir_builder *builder = &translator->builder;
    struct spirv_value tested = value_of(translator, node->operand);
    require(translator, tested.type->scalars == 1, "a condition is no scalar");
    ir_ref condition = tested.scalars[0];
    if (is_constant(translator, condition))
        return emit_sequence(translator,
                             is_false(translator, condition) ? node->second : node->first);
    struct spirv_node *first = node->first, *second = node->second;
    if (!first && !second)
        return true;
    if (!first) {
        condition = ir_inot(builder, condition);
        first = second;
        second = NULL;
    }
    if (!second && !first->next && first->kind == NODE_DISCARD) {
        spirv_discard_if(translator, condition, true);
        return true;
    }
    if (!second && first->breaks) {
        /* The flags that it sets must hold only for the channels that leave. */
        struct spirv_join undone;
        spirv_open_join(translator, &undone);
        emit_jump(translator, first, condition);
        spirv_close_join(translator, &undone);
        return true;
    }
    struct spirv_join join;
    spirv_begin_if(translator, &join, condition);
    bool first_stays = emit_sequence(translator, first), second_stays = true;
    if (second) {
        spirv_begin_else(translator, &join, first_stays);
        second_stays = emit_sequence(translator, second);
    }
    spirv_end_if(translator, &join, second ? second_stays : first_stays);
    return first_stays || second_stays;
}

/* An `if`, a scope or a case. */
static bool emit_construct(struct spirv_translator *translator, struct spirv_node *node)
{
    struct spirv_frame frame;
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
    struct spirv_join join;
    ir_ref left; /* IR_NONE while it is closed. */
};

static void close_guard(struct spirv_translator *translator, struct guard *guard, bool stays)
{
    if (!guard->left)
        return;
    uint32_t flag = translator->frame->flag;
    if (is_false(translator, current_definition(translator, flag)))
        write_ssa_var(translator, flag, guard->left);
    spirv_end_if(translator, &guard->join, stays);
    guard->left = IR_NONE;
}

/* Returns false if no channel is left to run what follows. */
static bool renew_guard(struct spirv_translator *translator, struct guard *guard)
{
    uint32_t flag = translator->frame->flag;
    ir_ref left = current_definition(translator, flag);
    if (is_constant(translator, left))
        return is_false(translator, left);
    close_guard(translator, guard, true);
    guard->left = current_definition(translator, flag);
    spirv_begin_if(translator, &guard->join, ir_inot(&translator->builder, guard->left));
    set_flag(translator, flag, false);
    return true;
}

static ir_ref matches_any(struct spirv_translator *translator, ir_ref selector,
                          const struct spirv_node *node)
{
    struct ir_builder *builder = &translator->builder;
    ir_ref any = ir_const(builder, 0);
    count_work(translator, node->literals.count);
    for (uint32_t at = 0; at < node->literals.count; at++) {
        ir_ref match = ir_binary_imm(builder, IR_IEQ, selector, node->literals.items[at]);
        any = at ? ir_binary(builder, IR_IOR, any, match) : match;
    }
    return any;
}

/* Cases that fall through, one into the next. */
static void emit_cases(struct spirv_translator *translator, struct spirv_node *node,
                       struct spirv_node *current, ir_ref selector)
{
    struct ir_builder *builder = &translator->builder;
    struct spirv_frame frame;
    open_frame(translator, &frame, node);
    ir_ref runs = IR_NONE;
    for (; current; current = current->second) {
        ir_ref match = current->is_default
                           ? ir_inot(builder, matches_any(translator, selector, node))
                           : matches_any(translator, selector, current);
        runs = runs ? ir_binary(builder, IR_IOR, runs, match) : match;
        ir_ref left = current_definition(translator, frame.flag);
        if (!is_false(translator, left))
            runs = ir_binary(builder, IR_IAND, runs, ir_inot(builder, left));
        if (is_false(translator, runs))
            continue;
        struct spirv_join join;
        bool branches = !is_constant(translator, runs), stays;
        if (branches)
            spirv_begin_if(translator, &join, runs);
        set_flag(translator, frame.flag, false);
        stays = emit_construct(translator, current);
        if (!current->second)
            write_ssa_var(translator, frame.flag, left);
        if (branches)
            spirv_end_if(translator, &join, stays);
        if (!stays && !branches)
            break;
    }
    close_frame(translator, &frame);
}

static void emit_switch(struct spirv_translator *translator, struct spirv_node *node)
{
    struct spirv_value selector = value_of(translator, node->operand);
    require(translator, selector.type->scalars == 1, "a selector is no scalar");
    for (struct spirv_node *current = node->first; current; current = current->next) {
        count_work(translator, 1);
        if (!current->fallen_into)
            emit_cases(translator, node, current, selector.scalars[0]);
    }
}

struct loop_phis {
    LIST(uint32_t) vars;
    LIST(ir_ref) phis;
};

static void add_loop_phis(struct spirv_translator *translator, struct loop_phis *carried,
                          uint32_t first, uint32_t count)
{
    struct ir_builder *builder = &translator->builder;
    count_work(translator, count);
    for (uint32_t var = first; var < first + count; var++) {
        /* Two parameters may lead to one variable. */
        if (translator->vars.items[var].epoch == translator->epoch)
            continue;
        ir_ref phi = ir_phi(builder, read_ssa_var(translator, var), IR_NONE);
        /* The move of its first value counts at the line that gave it. */
        builder->shader->insts[phi].location =
            translator->vars.items[var].stored_at ?: builder->location;
        write_ssa_var(translator, var, phi);
        *APPEND(translator->arena, carried->vars) = var;
        *APPEND(translator->arena, carried->phis) = phi;
    }
}

static void make_loop_phis(struct spirv_translator *translator, struct loop_phis *carried,
                           struct spirv_node *loop)
{
    const struct spirv_id_set *writes = spirv_loop_writes(translator, loop);
    count_work(translator, writes->ids.count);
    for (uint32_t at = 0; at < writes->ids.count; at++) {
        const struct spirv_id *id = &translator->ids[writes->ids.items[at]];
        const struct spirv_variable *variable =
            id->kind == ID_POINTER ? id->pointer->variable : NULL;
        if (variable && variable->space == SPACE_SSA)
            add_loop_phis(translator, carried, variable->first, variable->type->scalars);
    }
    const struct spirv_block *header = loop->block;
    for (spirv_instruction words = header->first; words != header->end; words += length_of(words)) {
        if (opcode_of(words) == SpvOpPhi)
            add_loop_phis(translator, carried, translator->ids[words[2]].first_var,
                          result_type(translator, words)->scalars);
    }
    add_loop_phis(translator, carried, translator->state_var, translator->state_count);
}

/* Whether a value depends only on what all pixels share, and on counters, which go by equal steps
 * from such a start. Sets `counts` if it meets one. */
static bool is_predictable(const struct spirv_translator *translator, ir_ref value, unsigned depth,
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

static bool is_counted(const struct spirv_translator *translator, const struct spirv_frame *loop)
{
    enum { MAX_SEARCH_DEPTH = 6 };
    for (uint32_t at = 0; at < loop->tests.count; at++) {
        bool counts = false;
        if (is_predictable(translator, loop->tests.items[at], MAX_SEARCH_DEPTH, &counts) && counts)
            return true;
    }
    return false;
}

static void emit_loop(struct spirv_translator *translator, struct spirv_node *node)
{
    struct ir_builder *builder = &translator->builder;
    struct spirv_frame frame;
    struct spirv_join exits;
    struct loop_phis carried = {0};
    open_frame(translator, &frame, node);
    frame.loop = &frame;
    frame.exits = &exits;
    uint32_t control = node->block->merge[3];
    frame.marker = ir_loop(builder, control & SpvLoopControlUnrollMask,
                           control & SpvLoopControlDontUnrollMask);
    spirv_open_join(translator, &exits);
    make_loop_phis(translator, &carried, node);

    bool repeats =
        emit_construct(translator, node->first) && emit_construct(translator, node->second);
    for (uint32_t at = 0; at < carried.vars.count; at++) {
        ir_ref phi = carried.phis.items[at];
        ir_ref next = repeats ? read_ssa_var(translator, carried.vars.items[at]) : phi;
        builder->shader->insts[phi].src[1] = next;
    }
    spirv_locate(translator, node->offset);
    /* A terminated pixel runs on, but must not keep a loop going with values never meant for it. */
    if (repeats && translator->terminates && !is_counted(translator, &frame))
        break_if(translator, spirv_has_terminated(translator));
    ir_marker(builder, IR_END_LOOP);
    spirv_close_join(translator, &exits);

    close_frame(translator, &frame);
}

static bool emit_node(struct spirv_translator *translator, struct spirv_node *node)
{
    struct ir_builder *builder = &translator->builder;
    count_work(translator, 1);
    spirv_locate(translator, node->offset);
    switch (node->kind) {
    case NODE_BLOCK: emit_block(translator, node->block); return true;
    case NODE_LOOP: emit_loop(translator, node); return true;
    case NODE_SWITCH: emit_switch(translator, node); return true;
    case NODE_DISCARD: spirv_discard_if(translator, ir_const(builder, IR_TRUE), true); return true;
    case NODE_JUMP: emit_jump(translator, node, ir_const(builder, IR_TRUE)); return !node->breaks;
    default: return emit_construct(translator, node);
    }
}

static bool emit_sequence(struct spirv_translator *translator, struct spirv_node *node)
{
    struct guard guard = {.left = IR_NONE};
    bool stays = true;
    spirv_enter_nesting(translator);
    while (node && (stays = emit_node(translator, node))) {
        node = node->next;
        if (node && !renew_guard(translator, &guard))
            break;
    }
    bool guarded = guard.left;
    close_guard(translator, &guard, stays);
    leave_nesting(translator);
    return stays || guarded;
}

static void pass_arguments(struct spirv_translator *translator,
                           const struct spirv_function *function, spirv_instruction call)
{
    for (uint32_t at = 0; at < function->parameters.count; at++) {
        uint32_t parameter = function->parameters.items[at];
        uint32_t argument = word(translator, call, 4 + at);
        if (spirv_type_of(translator, definition_of(translator, parameter)[1])->kind !=
            TYPE_POINTER) {
            define_value(translator, parameter, value_of(translator, argument));
            continue;
        }
        /* A parameter may have qualifiers that its argument lacks. */
        uint32_t flags = spirv_decorations_of(translator, parameter, NULL, 0).flags &
                         (DECORATED_VOLATILE | DECORATED_COHERENT);
        flags |= translator->ids[parameter].exact ? DECORATED_PRECISE : 0;
        spirv_define_pointer(translator, parameter,
                             spirv_qualified_pointer(translator, argument,
                                                     (struct spirv_qualifiers){.flags = flags}));
    }
}

void spirv_inline_function(struct spirv_translator *translator, uint32_t id, spirv_instruction call)
{
    struct spirv_function *function = spirv_function_of(translator, id);
    if (function->running)
        spirv_unsupported(translator, "recursive functions");
    require(translator, call || !function->parameters.count, "an entry point has parameters");
    function->running = true;
    pass_arguments(translator, function, call);
    for (uint32_t at = 0; at < function->phis.count; at++) {
        uint32_t phi = function->phis.items[at];
        const struct spirv_type *type =
            spirv_type_of(translator, definition_of(translator, phi)[1]);
        count_work(translator, 1);
        translator->ids[phi].first_var = spirv_new_typed_vars(translator, type);
    }
    uint32_t outer_var = translator->result_var, outer_count = translator->result_count;
    translator->result_count = call ? result_type(translator, call)->scalars : 0;
    translator->result_var =
        call ? spirv_new_typed_vars(translator, result_type(translator, call)) : 0;

    struct spirv_frame frame;
    open_frame(translator, &frame, function->body);
    emit_sequence(translator, function->body->first);
    close_frame(translator, &frame);

    ir_ref *result = call ? spirv_define_result(translator, call) : NULL;
    for (uint32_t at = 0; at < translator->result_count; at++)
        result[at] = read_ssa_var(translator, translator->result_var + at);
    if (call && translator->ids[id].exact)
        spirv_note_invariant(translator, value_of(translator, call[2]));
    translator->result_var = outer_var;
    translator->result_count = outer_count;
    function->running = false;
}
