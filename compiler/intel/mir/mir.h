/* The back end's form of a shader at one width: native instructions whose registers are values.
 *
 * Selection gives SSA, except that some values are written in parts. Phis and message payloads
 * are isolated by copies, which coalescing then removes by renaming; from there on a value may
 * have several definitions. A SIMD32 shader has two values, and two instructions, wherever a
 * SIMD16 shader has one. */
#ifndef INTEL_MIR_MIR_H
#define INTEL_MIR_MIR_H

#include "intel/isa/binary.h"
#include "intel/isa/code.h"
#include "support/options.h"

typedef uint32_t mir_ref; /* 0 is none. */

struct mir_value {
    uint32_t group; /* 0 if it may lie anywhere. */
    uint32_t def;   /* Its first definition; 0 if it arrives with the thread or is undefined. */
    mir_ref joined; /* The phi that this is a source of, and must share registers with. */
    uint8_t slot;   /* In its group. */
    uint8_t size;   /* In registers. */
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
struct mir_group {
    mir_ref *members; /* An entry may be 0. */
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

struct mir_inst {
    struct gen_inst native; /* The number of a value's register counts from the value's first. */
    mir_ref dst;
    /* A message's third is the variable part of its descriptor. An instruction that writes only
     * a part of `dst` after another has begun it names it again in src[MODIFIED]. */
    mir_ref src[4];
    mir_ref copy_of; /* It may be dropped if `dst` can share this value's registers. */
    /* Messages and branches list all that they define, then all that they use; a branch's lists
     * are those of its phis. Their `dst` and `src` only say where each operand starts. */
    uint32_t list;
    uint16_t def_count, use_count;
    uint8_t role;
};

struct mir_shader {
    struct arena *arena;
    const struct options *options;
    enum stage stage;
    uint32_t width;
    LIST(struct mir_inst) insts;
    LIST(struct mir_value) values;
    LIST(struct mir_group) groups;
    LIST(mir_ref) lists;
    uint32_t area_start[AREA_COUNT];
    mir_ref thread_header; /* r0 */
    int room_at_end;       /* Registers by which the groups that end the thread may still grow. */
    bool spills;           /* Set before selection, if spilling will follow. */
    uint32_t spill_start;  /* In registers of scratch memory. */
    struct gen_layout layout;
};

struct span {
    mir_ref *items;
    uint32_t count;
};

static inline struct span mir_defs(const struct mir_shader *machine, const struct mir_inst *inst)
{
    if (inst->list)
        return (struct span){&machine->lists.items[inst->list], inst->def_count};
    return (struct span){(mir_ref *)&inst->dst, 1};
}

static inline struct span mir_uses(const struct mir_shader *machine, const struct mir_inst *inst)
{
    if (inst->list)
        return (struct span){&machine->lists.items[inst->list + inst->def_count], inst->use_count};
    return (struct span){(mir_ref *)inst->src, ARRAY_LENGTH(inst->src)};
}

/* Visits the entries of a span that are not 0; `entry` points at each in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `entry` is being declared. */
#define EACH_VALUE(entry, from)                                                            \
    for (struct span entry##_span = (from); entry##_span.items; entry##_span.items = NULL) \
        for (mir_ref *entry = entry##_span.items;                                          \
             (entry) < entry##_span.items + entry##_span.count; (entry)++)                 \
            if (*(entry))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool ends_block(const struct mir_inst *inst)
{
    return inst->role >= ROLE_START;
}

static inline bool arrives_with_thread(const struct mir_shader *machine, mir_ref value)
{
    return machine->groups.items[machine->values.items[value].group].area != AREA_NONE;
}

/* Starts a list whose entry 0 stands for none. */
#define RESERVE(arena, list, wanted)                                     \
    ((list).items = arena_allocate(arena, wanted, sizeof *(list).items), \
     memset((list).items, 0, sizeof *(list).items), (list).capacity = (wanted), (list).count = 1)

void mir_start(struct mir_shader *machine, uint32_t expected_count);
static inline mir_ref mir_add_value(struct mir_shader *machine, struct mir_value value)
{
    *APPEND(machine->arena, machine->values) = value;
    return machine->values.count - 1;
}

/* Puts `count` values of one size side by side. */
struct mir_group *mir_add_group(struct mir_shader *machine, const mir_ref *members, unsigned count);

void mir_set_lists(struct mir_shader *machine, struct mir_inst *inst, struct span defs,
                   struct span uses);

/* The offset of a scratch block message has 12 bits, and counts registers. */
enum { SCRATCH_BLOCK_REACH = 4096 * GEN_REGISTER_SIZE };

/* Moves whole registers to or from scratch memory, at `offset` registers. A write follows the
 * execution mask, and a read fills every channel. */
struct mir_inst mir_scratch_block(struct mir_shader *machine, bool write, mir_ref value,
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

struct loop_nest mir_find_loops(const struct mir_shader *machine);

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
