/* A function's control flow as a tree, made once however often the function is inlined. */
#ifndef SPIRV_CONTROL_FLOW_STRUCTURE_H
#define SPIRV_CONTROL_FLOW_STRUCTURE_H

#include "spirv/module/module.h"

/* What a block gives to a phi. All of a block's copies are made whichever way it branches: the
 * phi's variables are read only where its own block begins, and every path there has set them. */
struct spirv_phi_copy {
    const struct spirv_phi_copy *next;
    uint32_t phi, value;
};

struct spirv_block {
    spirv_instruction first,
        end; /* Its body, which stops before the merge instruction or branch. */
    spirv_instruction merge, branch;
    const struct spirv_phi_copy *copies;
    struct spirv_node *exit_of; /* The open construct that a branch to this block leaves. */
    struct spirv_node *case_of; /* The open switch that it is a case of, */
    struct spirv_node *case_node;
    struct spirv_block *next; /* In the module. */
    /* The last of the joins that this block immediately dominates, and a join's one before it. */
    struct spirv_block *last_join, *earlier_join;
    struct spirv_block
        *dominator; /* This and `postorder` are set only if the function has joins. */
    uint32_t postorder;
    uint32_t predecessor_count;
    bool is_structured_target; /* A merge block, continue target or case. */
    bool visited, reached;
};

enum spirv_node_kind {
    NODE_BLOCK,
    NODE_IF,     /* `first` if the id `operand` is true, else `second`. */
    NODE_SCOPE,  /* `first`. */
    NODE_LOOP,   /* `first`, then `second`, again and again. Both are scopes. */
    NODE_SWITCH, /* `first` lists the cases. Leaving the switch is leaving a run of them. */
    NODE_CASE,   /* A scope; it may fall through to `second`. */
    NODE_JUMP,   /* To the end of `target`, returning the id `operand` unless that is 0. */
    NODE_DISCARD,
};

struct spirv_id_set {
    LIST(uint32_t) ids;
    bool known;
};

struct spirv_node {
    enum spirv_node_kind kind;
    bool targeted;    /* By a jump. */
    bool breaks;      /* A jump that leaves a loop. */
    bool fallen_into; /* A case. */
    bool is_default;
    uint32_t operand;
    uint32_t offset; /* Of the branch that it was made for. */
    uint32_t loop_depth;
    uint32_t inner_sequence; /* The number of the first within it: see scopes.c. */
    struct spirv_node *next, *first, *second, *target;
    const struct spirv_block *block; /* Also a loop's header. */
    LIST(uint64_t) literals;    /* Of a case; of a switch, all that do not lead to the default. */
    struct spirv_id_set writes; /* Of a loop. */
    struct spirv_frame *frame;  /* While it is being emitted. */
};

struct spirv_function {
    struct spirv_node *body; /* A scope. */
    LIST(uint32_t) parameters;
    LIST(uint32_t) phis;
    struct spirv_id_set writes;
    bool running;
};

struct spirv_function *spirv_function_of(struct spirv_translator *translator, uint32_t id);

/* The block with this label, which must lie between the words `start` and `end`. */
struct spirv_block *spirv_block_within(struct spirv_translator *translator, uint32_t label,
                                       uint32_t start, uint32_t end);

/* The words of each literal of an OpSwitch: 1 or 2. */
uint32_t spirv_literal_length(struct spirv_translator *translator, spirv_instruction words);

void spirv_find_joins(struct spirv_translator *translator, struct spirv_block *entry,
                      uint32_t start, uint32_t end);
void spirv_find_lexical_scopes(struct spirv_translator *translator,
                               struct spirv_function *function);

/* The variables and parameters from outside a loop that it may write, itself or through calls. */
const struct spirv_id_set *spirv_loop_writes(struct spirv_translator *translator,
                                             struct spirv_node *loop);

#endif
