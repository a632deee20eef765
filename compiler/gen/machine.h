/* The back end's form of a shader at one width: native instructions whose registers are values.
 *
 * Selection gives SSA, except that some values are written in parts. Phis and message payloads
 * are isolated by copies, which coalescing then removes by renaming; from there on a value may
 * have several definitions. A SIMD32 shader has two values, and two instructions, wherever a
 * SIMD16 shader has one. */
#ifndef GEN_MACHINE_H
#define GEN_MACHINE_H

#include "gen/binary.h"
#include "gen/isa/code.h"
#include "support/options.h"

typedef uint32_t value_id; /* 0 is none. */

struct machine_value {
    uint32_t group;  /* 0 if it may lie anywhere. */
    uint32_t def;    /* Its first definition; 0 if it arrives with the thread or is undefined. */
    value_id joined; /* The phi that this is a source of, and must share registers with. */
    uint8_t slot;    /* In its group. */
    uint8_t size;    /* In registers. */
    bool per_channel : 1; /* A dword for each channel, written only under the execution mask. */
    bool paired : 1;      /* The next value is the same thing for channels 16 to 31. */
    bool modified : 1;    /* It is written more than once. */
    bool apart : 1;       /* A copy that may not share registers with its live original. */
    bool response : 1;
    bool unread : 1; /* A part of a response that nobody wants. */
    bool unspillable : 1;
};

/* The parts of the thread payload, whose starts are known only after selection. */
enum area { AREA_NONE, AREA_FIXED, AREA_PUSH, AREA_INPUT, AREA_COUNT };

/* Values of one size that must lie side by side. */
struct machine_group {
    value_id *members; /* An entry may be 0. */
    uint8_t count, unit;
    uint8_t area, first; /* If it arrives with the thread. */
    bool ends_thread, is_payload;
};

enum role {
    ROLE_PLAIN,
    ROLE_READS_MEMORY,
    ROLE_WRITES_MEMORY,
    /* These end a block. The first is instruction 0, and it and the second emit nothing. */
    ROLE_START,
    ROLE_LOOP,
    ROLE_BRANCH,
    ROLE_END,
};

enum { MODIFIED = 3, MAX_RESULTS = 8 };

struct machine_inst {
    struct gen_inst native; /* The number of a value's register counts from the value's first. */
    value_id dst;
    /* A message's third is the variable part of its descriptor. An instruction that writes only
     * a part of `dst` after another has begun it names it again in src[MODIFIED]. */
    value_id src[4];
    value_id copy_of; /* It may be dropped if `dst` can share this value's registers. */
    /* Messages and branches list all that they define, then all that they use; a branch's lists
     * are those of its phis. Their `dst` and `src` only say where each operand starts. */
    uint32_t list;
    uint16_t def_count, use_count;
    uint8_t role;
};

struct machine {
    struct arena *arena;
    const struct options *options;
    enum stage stage;
    uint32_t width;
    LIST(struct machine_inst) insts;
    LIST(struct machine_value) values;
    LIST(struct machine_group) groups;
    LIST(value_id) lists;
    uint32_t area_start[AREA_COUNT];
    value_id thread_header; /* r0 */
    int room_at_end;        /* Registers by which the groups that end the thread may still grow. */
    bool spills;            /* Set before selection, if spilling will follow. */
    uint32_t spill_start;   /* In registers of scratch memory. */
    struct gen_layout layout;
};

struct span {
    value_id *items;
    uint32_t count;
};

static inline struct span machine_defs(const struct machine *machine,
                                       const struct machine_inst *inst)
{
    if (inst->list)
        return (struct span){&machine->lists.items[inst->list], inst->def_count};
    return (struct span){(value_id *)&inst->dst, 1};
}

static inline struct span machine_uses(const struct machine *machine,
                                       const struct machine_inst *inst)
{
    if (inst->list)
        return (struct span){&machine->lists.items[inst->list + inst->def_count], inst->use_count};
    return (struct span){(value_id *)inst->src, ARRAY_LENGTH(inst->src)};
}

/* Visits the entries of a span that are not 0; `entry` points at each in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `entry` is being declared. */
#define EACH_VALUE(entry, from)                                                            \
    for (struct span entry##_span = (from); entry##_span.items; entry##_span.items = NULL) \
        for (value_id *entry = entry##_span.items;                                         \
             (entry) < entry##_span.items + entry##_span.count; (entry)++)                 \
            if (*(entry))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool ends_block(const struct machine_inst *inst)
{
    return inst->role >= ROLE_START;
}

static inline bool arrives_with_thread(const struct machine *machine, value_id value)
{
    return machine->groups.items[machine->values.items[value].group].area != AREA_NONE;
}

/* Starts a list whose entry 0 stands for none. */
#define RESERVE(arena, list, wanted)                                     \
    ((list).items = arena_allocate(arena, wanted, sizeof *(list).items), \
     memset((list).items, 0, sizeof *(list).items), (list).capacity = (wanted), (list).count = 1)

void machine_start(struct machine *machine, uint32_t expected_count);
static inline value_id machine_add_value(struct machine *machine, struct machine_value value)
{
    *APPEND(machine->arena, machine->values) = value;
    return machine->values.count - 1;
}

/* Puts `count` values of one size side by side. */
struct machine_group *machine_add_group(struct machine *machine, const value_id *members,
                                        unsigned count);

void machine_set_lists(struct machine *machine, struct machine_inst *inst, struct span defs,
                       struct span uses);

/* The offset of a scratch block message has 12 bits, and counts registers. */
enum { SCRATCH_BLOCK_REACH = 4096 * GEN_REGISTER_SIZE };

/* Moves whole registers to or from scratch memory, at `offset` registers. A write follows the
 * execution mask, and a read fills every channel. */
struct machine_inst machine_scratch_block(struct machine *machine, bool write, value_id value,
                                          uint32_t offset);

/* The loops of a program, which scheduling leaves where they are. */
struct loop {
    uint32_t start, end, parent;
};

struct loop_nest {
    struct loop *loops; /* From 1. */
    uint32_t count;
    uint32_t *innermost; /* For each position. A loop's `while` is inside it, its start is not. */
};

struct loop_nest machine_find_loops(const struct machine *machine);

/* A value lasts through each loop around its use that starts at `from` or later. */
static inline uint32_t extend_through_loops(const struct loop_nest *nest, uint32_t from,
                                            uint32_t use)
{
    uint32_t loop = nest->innermost[use];
    for (; loop && nest->loops[loop].start >= from; loop = nest->loops[loop].parent)
        use = nest->loops[loop].end;
    return use;
}

#endif
