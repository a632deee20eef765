/* Reads a function's blocks into a tree, by their merge instructions. Each block is visited once,
 * so the order of blocks in the module does not matter. */
#include "spirv/control_flow/structure.h"

/* What follows `if (c) return;` moves into the other arm, which saves a flag and a test. That
 * deepens the nesting, so it is only done up to this depth. */
enum { MAX_SINK_DEPTH = 32 };

struct reader {
    struct spirv_translator *translator;
    struct spirv_function *function;
    uint32_t start, end; /* Of the function, in words. */
    uint32_t depth, loop_depth;
};

/* A list of nodes being made. */
struct sequence {
    struct spirv_node **tail, *last;
    bool falls; /* Its end can be reached. */
};

static struct sequence read_sequence(struct reader *reader, struct spirv_node **head,
                                     struct spirv_block *block, const struct spirv_block *stop);

struct spirv_block *spirv_block_within(struct spirv_translator *translator, uint32_t label,
                                       uint32_t start, uint32_t end)
{
    const struct spirv_id *id = id_at(translator, label);
    require(translator, id->kind == ID_BLOCK && id->at > start && id->at < end,
            "a branch leads to no block of its function");
    return id->block;
}

static struct spirv_block *block_at(struct reader *reader, spirv_instruction words, uint32_t which)
{
    return spirv_block_within(reader->translator, word(reader->translator, words, which),
                              reader->start, reader->end);
}

static struct spirv_node *new_node(struct reader *reader, enum spirv_node_kind kind)
{
    struct spirv_node *node = NEW(reader->translator->arena, struct spirv_node);
    node->kind = kind;
    node->offset = *reader->translator->position;
    node->loop_depth = reader->loop_depth;
    return node;
}

static struct spirv_node *append(struct sequence *sequence, struct spirv_node *node)
{
    *sequence->tail = sequence->last = node;
    sequence->tail = &node->next;
    return node;
}

static void append_jump(struct reader *reader, struct sequence *sequence, struct spirv_node *target)
{
    struct spirv_node *jump = append(sequence, new_node(reader, NODE_JUMP));
    jump->target = target;
    jump->breaks = target->loop_depth < reader->loop_depth;
    target->targeted = true;
    sequence->falls = false;
}

/* The construct that a branch to `block` leaves, if any. */
static struct spirv_node *exit_through(struct reader *reader, struct spirv_block *block)
{
    block->reached = true;
    if (block->exit_of || !block->case_of)
        return block->exit_of;
    struct spirv_node *from = block->case_of->second, *to = block->case_node;
    require(reader->translator,
            from->second == to || (!from->second && !to->fallen_into && to != from),
            "cases fall through in a way that no switch can");
    from->second = to;
    to->fallen_into = true;
    return from;
}

static bool ends_in_break(struct sequence arm)
{
    return !arm.falls && arm.last && arm.last->breaks;
}

/* Adds an `if`, and decides where what follows it goes. */
static void append_if(struct reader *reader, struct sequence *sequence, struct spirv_node *node,
                      const struct sequence arms[2])
{
    append(sequence, node);
    sequence->falls = arms[0].falls || arms[1].falls || node->targeted;
    if (node->targeted || arms[0].falls == arms[1].falls)
        return;
    bool second_stays = arms[1].falls;
    struct spirv_node **staying = second_stays ? &node->second : &node->first;
    if (ends_in_break(arms[!second_stays])) {
        /* The arm that stays in the loop needs no `if` around it. */
        if (*staying) {
            node->next = *staying;
            *staying = NULL;
            *sequence = arms[second_stays];
        }
    } else if (reader->depth < MAX_SINK_DEPTH) {
        reader->depth++;
        sequence->tail = arms[second_stays].tail;
        sequence->last = NULL;
    }
}

/* Each of the following gives the block to go on with, or NULL. */
static struct spirv_block *read_selection(struct reader *reader, struct sequence *sequence,
                                          const struct spirv_block *header)
{
    struct spirv_block *merge = block_at(reader, header->merge, 1);
    struct spirv_node *node = new_node(reader, NODE_IF), *outer = merge->exit_of;
    node->operand = word(reader->translator, header->branch, 1);
    merge->exit_of = node;
    struct sequence arms[2];
    arms[0] = read_sequence(reader, &node->first, block_at(reader, header->branch, 2), merge);
    arms[1] = read_sequence(reader, &node->second, block_at(reader, header->branch, 3), merge);
    merge->exit_of = outer;
    append_if(reader, sequence, node, arms);
    return merge->reached ? merge : NULL;
}

/* A conditional branch with no merge block of its own: one way, at least, leaves a construct. */
static struct spirv_block *read_exit(struct reader *reader, struct sequence *sequence,
                                     spirv_instruction branch, const struct spirv_block *stop)
{
    struct spirv_block *targets[2] = {block_at(reader, branch, 2), block_at(reader, branch, 3)};
    if (targets[0] == targets[1])
        return targets[0];
    struct spirv_node *node = new_node(reader, NODE_IF);
    node->operand = branch[1];
    struct sequence arms[2] = {{&node->first, NULL, true}, {&node->second, NULL, true}};
    struct spirv_node *exits[2] = {exit_through(reader, targets[0]),
                                   exit_through(reader, targets[1])};
    if (!exits[0] && !exits[1]) {
        arms[0] = read_sequence(reader, &node->first, targets[0], stop);
        arms[1] = read_sequence(reader, &node->second, targets[1], stop);
        append_if(reader, sequence, node, arms);
        return NULL;
    }
    bool leaving = !exits[0] || (exits[1] && targets[0] == stop);
    append_jump(reader, &arms[leaving], exits[leaving]);
    append_if(reader, sequence, node, arms);
    return targets[!leaving];
}

static struct spirv_node *add_case(struct reader *reader, struct spirv_node *node,
                                   struct sequence *cases, struct spirv_block *block)
{
    if (block->case_of == node)
        return block->case_node;
    struct spirv_node *added = append(cases, new_node(reader, NODE_CASE));
    added->block = block;
    block->case_of = node;
    return block->case_node = added;
}

static void read_block(struct reader *reader, struct sequence *sequence, struct spirv_block *block,
                       const struct spirv_block *stop);

uint32_t spirv_literal_length(struct spirv_translator *translator, spirv_instruction words)
{
    spirv_instruction selector = definition_of(translator, word(translator, words, 1));
    return words_in(result_type(translator, selector)->bit_size);
}

static struct spirv_block *read_switch(struct reader *reader, struct sequence *sequence,
                                       const struct spirv_block *header)
{
    struct spirv_translator *translator = reader->translator;
    spirv_instruction words = header->branch;
    struct spirv_block *merge = block_at(reader, header->merge, 1);
    struct spirv_block *fallback = block_at(reader, words, 2);
    struct spirv_node *node = append(sequence, new_node(reader, NODE_SWITCH)),
                      *outer = merge->exit_of;
    node->operand = words[1];
    uint32_t step = spirv_literal_length(translator, words);
    merge->exit_of = node;

    struct sequence cases = {.tail = &node->first};
    for (uint32_t at = 3; at < length_of(words); at += step + 1) {
        struct spirv_block *block = block_at(reader, words, at + step);
        uint64_t literal = words[at] | (step > 1 ? (uint64_t)words[at + 1] << 32 : 0);
        if (block == fallback)
            continue;
        *APPEND(translator->arena, node->literals) = literal;
        merge->reached |= block == merge;
        if (block != merge) {
            struct spirv_node *added = add_case(reader, node, &cases, block);
            *APPEND(translator->arena, added->literals) = literal;
        }
    }
    merge->reached |= fallback == merge;
    if (fallback != merge)
        add_case(reader, node, &cases, fallback)->is_default = true;

    bool falls = false;
    spirv_enter_nesting(translator);
    for (node->second = node->first; node->second; node->second = node->second->next) {
        struct spirv_node *current = node->second;
        struct spirv_block *block = (struct spirv_block *)current->block;
        struct sequence body = {&current->first, NULL, true};
        if (block->exit_of)
            append_jump(reader, &body, exit_through(reader, block));
        else
            read_block(reader, &body, block, NULL);
        falls |= body.falls;
    }
    leave_nesting(translator);
    for (struct spirv_node *current = node->first; current; current = current->next)
        ((struct spirv_block *)current->block)->case_of = NULL;
    merge->exit_of = outer;
    sequence->falls = falls || merge->reached;
    return merge->reached ? merge : NULL;
}

/* Goes on from a branch to `block`. */
static void follow(struct reader *reader, struct sequence *sequence, struct spirv_block *block,
                   const struct spirv_block *stop);

/* Reads the header's conditional branch inside a scope that ends at `end`, and inside that a scope
 * for `join` and each join before it. A branch to any of these blocks then leaves a scope. */
static struct spirv_block *read_scope(struct reader *reader, struct sequence *sequence,
                                      const struct spirv_block *header, struct spirv_block *end,
                                      struct spirv_block *join)
{
    struct spirv_node *scope = append(sequence, new_node(reader, NODE_SCOPE)),
                      *outer = end->exit_of;
    struct sequence body = {&scope->first, NULL, true};
    uint32_t depth = reader->depth++;
    spirv_enter_nesting(reader->translator);
    end->exit_of = scope;
    follow(reader, &body,
           join ? read_scope(reader, &body, header, join, join->earlier_join)
                : read_exit(reader, &body, header->branch, end),
           end);
    end->exit_of = outer;
    leave_nesting(reader->translator);
    reader->depth = depth;
    sequence->falls = body.falls || scope->targeted;
    return end->reached ? end : NULL;
}

static struct spirv_block *read_conditional(struct reader *reader, struct sequence *sequence,
                                            const struct spirv_block *block, bool selects,
                                            const struct spirv_block *stop)
{
    struct spirv_block *join = block->last_join;
    if (!selects)
        return join ? read_scope(reader, sequence, block, join, join->earlier_join)
                    : read_exit(reader, sequence, block->branch, stop);
    if (join || block_at(reader, block->branch, 2) == block_at(reader, block->branch, 3))
        return read_scope(reader, sequence, block, block_at(reader, block->merge, 1), join);
    return read_selection(reader, sequence, block);
}

static struct spirv_block *read_branch(struct reader *reader, struct sequence *sequence,
                                       const struct spirv_block *block,
                                       const struct spirv_block *stop)
{
    if (block->first != block->end || block->copies)
        append(sequence, new_node(reader, NODE_BLOCK))->block = block;
    bool selects = block->merge && opcode_of(block->merge) == SpvOpSelectionMerge;
    switch (opcode_of(block->branch)) {
    case SpvOpBranch: return block_at(reader, block->branch, 1);
    case SpvOpBranchConditional: return read_conditional(reader, sequence, block, selects, stop);
    case SpvOpSwitch:
        require(reader->translator, selects, "a switch has no merge block");
        return read_switch(reader, sequence, block);
    case SpvOpReturn:
    case SpvOpReturnValue:
        append_jump(reader, sequence, reader->function->body);
        sequence->last->operand = length_of(block->branch) > 1 ? block->branch[1] : 0;
        return NULL;
    case SpvOpUnreachable: return NULL;
    default: append(sequence, new_node(reader, NODE_DISCARD)); return NULL;
    }
}

static struct spirv_block *read_loop(struct reader *reader, struct sequence *sequence,
                                     struct spirv_block *header)
{
    struct spirv_block *merge = block_at(reader, header->merge, 1);
    struct spirv_block *latch = block_at(reader, header->merge, 2);
    struct spirv_node *loop = append(sequence, new_node(reader, NODE_LOOP));
    struct spirv_node *outer = merge->exit_of, *outer_latch = latch->exit_of;
    uint32_t depth = reader->depth++;
    spirv_enter_nesting(reader->translator);
    reader->loop_depth++;
    loop->block = header;
    loop->first = new_node(reader, NODE_SCOPE);
    loop->second = new_node(reader, NODE_SCOPE);
    merge->exit_of = loop;

    latch->exit_of = loop->first;
    struct sequence body = {&loop->first->first, NULL, true};
    follow(reader, &body, read_branch(reader, &body, header, latch), latch);
    latch->exit_of = outer_latch;
    if (latch != header && latch->reached) {
        header->exit_of = loop->second;
        read_sequence(reader, &loop->second->first, latch, header);
        header->exit_of = NULL;
    }

    merge->exit_of = outer;
    reader->loop_depth--;
    reader->depth = depth;
    leave_nesting(reader->translator);
    return merge->reached ? merge : NULL;
}

static struct spirv_block *read_statement(struct reader *reader, struct sequence *sequence,
                                          struct spirv_block *block, const struct spirv_block *stop)
{
    require(reader->translator, !block->visited, "its control flow is not structured");
    block->visited = true;
    *reader->translator->position = (uint32_t)(block->branch - reader->translator->words);
    if (block->merge && opcode_of(block->merge) == SpvOpLoopMerge)
        return read_loop(reader, sequence, block);
    return read_branch(reader, sequence, block, stop);
}

static void follow(struct reader *reader, struct sequence *sequence, struct spirv_block *block,
                   const struct spirv_block *stop)
{
    while (block) {
        struct spirv_node *target = exit_through(reader, block);
        if (block == stop)
            return;
        if (target) {
            append_jump(reader, sequence, target);
            return;
        }
        block = read_statement(reader, sequence, block, stop);
    }
}

/* The same, but begins with `block` even if a branch to it would leave a construct. */
static void read_block(struct reader *reader, struct sequence *sequence, struct spirv_block *block,
                       const struct spirv_block *stop)
{
    uint32_t depth = reader->depth++;
    follow(reader, sequence, read_statement(reader, sequence, block, stop), stop);
    reader->depth = depth;
}

static struct sequence read_sequence(struct reader *reader, struct spirv_node **head,
                                     struct spirv_block *block, const struct spirv_block *stop)
{
    struct sequence sequence = {head, NULL, true};
    uint32_t depth = reader->depth++;
    spirv_enter_nesting(reader->translator);
    follow(reader, &sequence, block, stop);
    leave_nesting(reader->translator);
    reader->depth = depth;
    return sequence;
}

static bool ends_block(SpvOp opcode)
{
    return (opcode >= SpvOpBranch && opcode <= SpvOpUnreachable) ||
           opcode == SpvOpTerminateInvocation;
}

/* Gives the first. */
static struct spirv_block *find_blocks(struct reader *reader)
{
    struct spirv_translator *translator = reader->translator;
    struct spirv_block *entry = NULL, **last = &entry, *block = NULL;
    spirv_instruction words = translator->words + reader->start;
    for (; opcode_of(words) != SpvOpFunctionEnd; words += length_of(words)) {
        SpvOp opcode = opcode_of(words);
        if (opcode == SpvOpLabel) {
            require(translator, !block, "a block has no end");
            block = NEW(translator->arena, struct spirv_block);
            block->first = block->end = words + length_of(words);
            translator->ids[words[1]].kind = ID_BLOCK;
            translator->ids[words[1]].block = block;
            *last = block;
            last = &block->next;
        } else if (!block) {
            if (opcode == SpvOpFunctionParameter)
                *APPEND(translator->arena, reader->function->parameters) = words[2];
        } else if (opcode == SpvOpLoopMerge || opcode == SpvOpSelectionMerge) {
            if (opcode == SpvOpLoopMerge)
                spirv_require_feature(translator, FEATURE_LOOP_CONTROL, words, 3);
            else
                spirv_require_feature(translator, FEATURE_SELECTION_CONTROL, words, 2);
            block->merge = words;
        } else if (ends_block(opcode)) {
            block->branch = words;
            block = NULL;
        } else if (opcode != SpvOpLine && opcode != SpvOpNoLine) {
            block->end = words + length_of(words);
            if (opcode == SpvOpPhi)
                *APPEND(translator->arena, reader->function->phis) = words[2];
        }
    }
    require(translator, entry && !block, "a function has no body, or a block no end");
    reader->end = (uint32_t)(words - translator->words);
    count_work(translator, (reader->end - reader->start) / 16);
    return entry;
}

static void find_copies(struct reader *reader)
{
    struct spirv_translator *translator = reader->translator;
    for (uint32_t which = 0; which < reader->function->phis.count; which++) {
        spirv_instruction phi = definition_of(translator, reader->function->phis.items[which]);
        for (uint32_t at = 3; at < length_of(phi); at += 2) {
            struct spirv_block *from = block_at(reader, phi, at + 1);
            struct spirv_phi_copy *copy = NEW(translator->arena, struct spirv_phi_copy);
            *copy = (struct spirv_phi_copy){from->copies, phi[2], phi[at]};
            from->copies = copy;
        }
    }
}

struct spirv_function *spirv_function_of(struct spirv_translator *translator, uint32_t id)
{
    struct spirv_id *entry = id_at(translator, id);
    if (entry->kind == ID_FUNCTION)
        return entry->function;
    require(translator, opcode_of(definition_of(translator, id)) == SpvOpFunction,
            "a call names no function");
    spirv_require_feature(translator, FEATURE_FUNCTION_CONTROL, definition_of(translator, id), 3);
    struct spirv_function *function = NEW(translator->arena, struct spirv_function);
    struct reader reader = {translator, function, .start = entry->at};
    struct spirv_block *first = find_blocks(&reader);
    find_copies(&reader);
    spirv_find_joins(translator, first, reader.start, reader.end);
    function->body = new_node(&reader, NODE_SCOPE);
    read_sequence(&reader, &function->body->first, first, NULL);
    if (first->branch + length_of(first->branch) != translator->words + reader.end)
        spirv_find_lexical_scopes(translator, function);
    entry->kind = ID_FUNCTION;
    return entry->function = function;
}
