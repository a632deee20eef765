/* A function's control flow as a tree, made once however often the function is inlined. */
#ifndef SPIRV_STRUCTURE_H
#define SPIRV_STRUCTURE_H

#include "spirv/translator.h"

/* What a block gives to a phi. All of a block's copies are made whichever way it branches: the
 * phi's cells are read only where its own block begins, and every way there has set them. */
struct copy {
    const struct copy *next;
    uint32_t phi, value;
};

struct block {
    instruction first, end; /* Its body, which stops before the merge instruction or branch. */
    instruction merge, branch;
    const struct copy *copies;
    struct node *exit_of; /* The open construct that a branch to this block leaves. */
    struct node *case_of; /* The open switch that it is a case of, */
    struct node *case_node;
    struct block *next; /* In the module. */
    /* The last of the joins that this block immediately dominates, and a join's one before it. */
    struct block *last_join, *earlier_join;
    struct block *dominator; /* This and `postorder` are set only if the function has joins. */
    uint32_t postorder;
    uint32_t ways_in;
    bool is_announced; /* A merge block, continue target or case. */
    bool visited, reached;
};

enum node_kind {
    NODE_BLOCK,
    NODE_IF,     /* `first` if the id `operand` is true, else `second`. */
    NODE_SCOPE,  /* `first`. */
    NODE_LOOP,   /* `first`, then `second`, again and again. Both are scopes. */
    NODE_SWITCH, /* `first` lists the cases. Leaving the switch is leaving a run of them. */
    NODE_CASE,   /* A scope; it may fall through to `second`. */
    NODE_JUMP,   /* To the end of `target`, returning the id `operand` unless that is 0. */
    NODE_DISCARD,
};

struct id_set {
    LIST(uint32_t) ids;
    bool known;
};

struct node {
    enum node_kind kind;
    bool targeted;    /* By a jump. */
    bool breaks;      /* A jump that leaves a loop. */
    bool fallen_into; /* A case. */
    bool is_default;
    uint32_t operand;
    uint32_t loop_depth;
    uint32_t inner_sequence; /* The number of the first within it: see homes.c. */
    struct node *next, *first, *second, *target;
    const struct block *block; /* Also a loop's header. */
    LIST(uint32_t) literals;   /* Of a case; of a switch, all that do not lead to the default. */
    struct id_set writes;      /* Of a loop. */
    struct frame *frame;       /* While it is being emitted. */
};

struct function {
    struct node *body; /* A scope. */
    LIST(uint32_t) parameters;
    LIST(uint32_t) phis;
    struct id_set writes;
    bool running;
};

struct function *function_of(struct translator *translator, uint32_t id);

/* The block with this label, which must lie between the words `start` and `end`. */
struct block *block_within(struct translator *translator, uint32_t label, uint32_t start,
                           uint32_t end);

void find_joins(struct translator *translator, struct block *entry, uint32_t start, uint32_t end);
void find_homes(struct translator *translator, struct function *function);

/* The variables and parameters from outside a loop that it may write, itself or through calls. */
const struct id_set *loop_writes(struct translator *translator, struct node *loop);

#endif
