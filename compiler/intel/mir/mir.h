/* The machine IR: a shader at one width, as native instructions whose registers are values.
 * docs/contributor/machine-ir.md describes it and its text.
 *
 * Control flow is structured, and a block is a run of instructions up to one that ends it. A
 * SIMD32 shader has two values, and two instructions, wherever a SIMD16 shader has one.
 *
 * An instruction's `native.origin` is its source location (ir/locations.h). After allocation, in a
 * shader that is being explained, it is instead the position that it had then, which also tells
 * how many registers are live. Either way, 0 stands for what the driver adds. */
#ifndef INTEL_MIR_MIR_H
#define INTEL_MIR_MIR_H

#include "intel/device.h"
#include "intel/isa/binary.h"
#include "intel/isa/code.h"

typedef uint32_t mir_ref; /* 0 is none. */

/* A shader goes through these in order. */
enum mir_form {
    /* Each value has one definition, or is written in parts. Copies isolate phis and payloads. */
    MIR_SSA,
    MIR_COALESCED, /* A phi and its sources are one value, which has several definitions. */
    MIR_ALLOCATED, /* Each value has registers. */
    MIR_NATIVE,    /* There are no values left: `native` has the code, with its branch targets. */
};

struct mir_value {
    uint32_t group;       /* 0 if it may lie anywhere. */
    uint32_t def;         /* See mir_find_definitions. */
    mir_ref phi;          /* The phi that this is a source of, and must share registers with. */
    uint8_t slot;         /* In its group. */
    uint8_t size;         /* In registers. */
    bool per_channel : 1; /* An element for each channel, written only under the execution mask. */
    bool narrow : 1;      /* That element is a word, not a dword. */
    bool wide : 1;        /* It is a qword, and there are eight channels. */
    bool modified : 1;    /* See mir_find_definitions. */
    bool distinct : 1;    /* A copy that may not share registers with its live original. */
    bool response : 1;    /* A message writes it. */
    bool unspillable : 1;
    /* These are notes of selection's, which no later pass may read. */
    bool paired : 1;          /* The next value is the same thing for channels 16 to 31. */
    bool unread : 1;          /* A part of a response that no instruction reads. */
    uint8_t scalar_bytes : 4; /* If it holds one scalar and nothing else: its size. */
};

/* The parts of the thread payload, whose starts are known only after selection. */
enum mir_area { MIR_AREA_NONE, MIR_AREA_FIXED, MIR_AREA_PUSH, MIR_AREA_INPUT, MIR_AREA_COUNT };

/* Values of one size that must lie side by side. */
struct mir_group {
    mir_ref *members;
    uint8_t count;       /* 0 once it has been merged into another. */
    uint8_t unit;        /* The size of each member. */
    uint8_t area, first; /* Its place in the thread payload, if it has one. */
    bool is_payload;     /* A message reads it. */
    bool ends_thread;    /* That message is the last, whose payload must lie in high registers. */
};

enum mir_role {
    MIR_ROLE_PLAIN,
    MIR_ROLE_READS_MEMORY,
    MIR_ROLE_WRITES_MEMORY,
    /* These end a block. The first is instruction 0, and it and the second emit nothing. */
    MIR_ROLE_START,
    MIR_ROLE_LOOP,
    MIR_ROLE_BRANCH,
    MIR_ROLE_END,
};

enum mir_rounding { MIR_ROUND_BY_MODE, MIR_ROUND_TO_NEAREST, MIR_ROUND_TO_ZERO };

enum { MIR_PARTIAL = 3, MIR_MAX_RESULTS = 8, MIR_NO_REGISTER = UINT8_MAX };

struct mir_inst {
    struct gen_inst native; /* The number of a value's register counts from the value's first. */
    mir_ref dst;
    /* A message's third is the variable part of its descriptor. With an immediate, it is a value
     * whose address is added. An instruction that writes only a part of `dst` after another has
     * begun it names it again in src[MIR_PARTIAL]. */
    mir_ref src[4];
    mir_ref copy_of; /* It may be dropped if `dst` can share this value's registers. */
    /* Messages and branches list all that they define, then all that they use; a branch's lists
     * are those of its phis. Their `dst` and `src` only say where each operand starts. */
    uint32_t list;
    uint16_t def_count, use_count;
    uint8_t role;
    uint8_t rounding; /* enum mir_rounding */
};

/* Which copies into message payloads may go. A value that lies in a payload cannot be spilled. */
enum mir_coalescing {
    MIR_COALESCE_ALL,
    MIR_COALESCE_NEARBY, /* Those of values that are made just before and die at the copy. */
    MIR_COALESCE_PHIS,   /* None; only copies between values that are in no group. */
};

/* What one attempt to fit the shader into registers asks of the passes. Targets are the most
 * registers that should be live at once. */
struct mir_goals {
    enum mir_coalescing coalescing;
    uint32_t pressure_target, spill_target, schedule_target;
    bool reuse_reloads; /* One load of a spilled value may serve several uses. */
};

/* What the passes measured on their way. */
struct mir_estimates {
    uint32_t peak, peak_before_spilling; /* Of live registers. */
    uint64_t cycles;                     /* By the scheduler, before registers add stalls. */
};

struct mir_shader {
    struct arena *arena;
    const struct options *options;
    enum stage stage;
    uint32_t width;
    uint32_t float_modes; /* enum ir_float_mode */
    enum mir_form form;
    LIST(struct mir_inst) insts;
    LIST(struct mir_value) values;
    LIST(struct mir_group) groups;
    LIST(mir_ref) lists;
    uint32_t area_start[MIR_AREA_COUNT];
    mir_ref thread_header; /* r0 */
    int room_at_end;       /* Registers by which the groups that end the thread may still grow. */
    bool spills;           /* Set before selection, if spilling will follow. */
    uint32_t spill_start;  /* In registers of scratch memory. */
    struct gen_layout layout;
    const uint32_t *trip_counts; /* As for gen_measure_program. */

    const uint8_t *registers; /* MIR_ALLOCATED: the first register of each value. */
    struct gen_program native;
    /* MIR_NATIVE, by instruction: a move that may ignore the execution mask, because it is the only
     * write to a register of a payload and no channel is waiting at a branch. */
    bool *fills_payload;

    struct mir_goals goals;
    struct mir_estimates estimates;
    struct mir_analyses *analyses; /* See liveness.h. */
};

/* A pass returns whether it changed the shader. Its file declares it as `mir_pass late_halts;`,
 * and a row of pipeline.c runs it. */
typedef bool mir_pass(struct mir_shader *machine);

struct mir_span {
    mir_ref *items;
    uint32_t count;
};

static inline struct mir_span mir_defs(const struct mir_shader *machine,
                                       const struct mir_inst *inst)
{
    if (inst->list)
        return (struct mir_span){&machine->lists.items[inst->list], inst->def_count};
    return (struct mir_span){(mir_ref *)&inst->dst, 1};
}

static inline struct mir_span mir_uses(const struct mir_shader *machine,
                                       const struct mir_inst *inst)
{
    if (inst->list)
        return (struct mir_span){&machine->lists.items[inst->list + inst->def_count],
                                 inst->use_count};
    return (struct mir_span){(mir_ref *)inst->src, ARRAY_LENGTH(inst->src)};
}

/* Visits the entries of a span that are not 0; `entry` points at each in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `entry` is being declared. */
#define MIR_EACH_VALUE(entry, from)                                                            \
    for (struct mir_span entry##_span = (from); entry##_span.items; entry##_span.items = NULL) \
        for (mir_ref *entry = entry##_span.items;                                              \
             (entry) < entry##_span.items + entry##_span.count; (entry)++)                     \
            if (*(entry))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool mir_ends_block(const struct mir_inst *inst)
{
    return inst->role >= MIR_ROLE_START;
}

/* Of a value that is laid out by channel. */
static inline unsigned mir_channel_bytes(const struct mir_value *value)
{
    return value->wide ? 8 : value->narrow ? 2 : 4;
}

static inline bool mir_in_thread_payload(const struct mir_shader *machine, mir_ref value)
{
    return machine->groups.items[machine->values.items[value].group].area != MIR_AREA_NONE;
}

/* Starts a list whose entry 0 stands for none. */
#define MIR_RESERVE(arena, list, wanted)                                 \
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

void mir_set_lists(struct mir_shader *machine, struct mir_inst *inst, struct mir_span defs,
                   struct mir_span uses);

/* Sets each value's `def` to the position of its first definition, or to 0 if it has none, and
 * `modified` if it has more. Selection keeps both as it goes; other passes let them go stale. */
void mir_find_definitions(struct mir_shader *machine);

/* Changes to the list of instructions, noted in the order of their positions and made together, so
 * that positions hold during the walk. All zeros is none. */
struct mir_edit {
    uint32_t at;
    bool removes;
    struct mir_inst inserted;
};

struct mir_edits {
    LIST(struct mir_edit) list;
};

/* An instruction with no origin gets that of the one at `at`. */
void mir_insert_before(struct mir_shader *machine, struct mir_edits *edits, uint32_t at,
                       struct mir_inst inst);
void mir_remove(struct mir_shader *machine, struct mir_edits *edits, uint32_t at);

/* Returns whether there were any. */
bool mir_apply_edits(struct mir_shader *machine, const struct mir_edits *edits);

/* For a pass that moves native instructions: `places` has the new position for each old one. */
void mir_move_targets(struct gen_program program, const uint32_t *places);

/* The offset of a scratch block message has 12 bits, and counts registers. */
enum { MIR_SCRATCH_REACH = 4096 * GEN_REGISTER_SIZE };

/* Moves whole registers to or from scratch memory, at `offset` registers. A write follows the
 * execution mask, and a read fills every channel. */
struct mir_inst mir_scratch_block(struct mir_shader *machine, bool write, mir_ref value,
                                  uint32_t offset);

/* The loops of a program, which scheduling leaves where they are. */
struct mir_loop {
    uint32_t start, end, parent;
};

struct mir_loop_nest {
    struct mir_loop *loops; /* From 1. */
    uint32_t count;
    uint32_t *innermost; /* For each position. A loop's `while` is inside it, its start is not. */
};

struct mir_loop_nest mir_find_loops(const struct mir_shader *machine);

/* Where a value dies that is defined before `from` and last read at `use`. A loop that starts
 * between the two reads it again on each trip, so it lives to the end of that loop. */
static inline uint32_t mir_extend_through_loops(const struct mir_loop_nest *nest, uint32_t from,
                                                uint32_t use)
{
    uint32_t loop = nest->innermost[use];
    for (; loop && nest->loops[loop].start >= from; loop = nest->loops[loop].parent)
        use = nest->loops[loop].end;
    return use;
}

#endif
