/* The simulator's state, shared by its parts.
 *
 * Every byte of a register, and every bit of a flag, is marked undefined until it is written. A
 * channel that computes from an undefined source writes an undefined result, so a stray read is
 * harmless until it reaches an output, memory or a branch. Beside the marks runs a "cause": one
 * more than the index of the instruction that first read the unwritten register, or 0. */
#ifndef INTEL_SIMULATOR_MACHINE_H
#define INTEL_SIMULATOR_MACHINE_H

#include "intel/isa/messages.h"
#include "intel/simulator/simulator.h"

enum { MAX_CHANNELS = 32, REGISTER_WORDS = GEN_REGISTER_SIZE / 4 };

/* Architecture registers are stored after the GRF, a register each. */
enum {
    ADDRESS_REGISTER = GEN_REGISTER_COUNT,
    FLAG_REGISTERS, /* f0 and f1 together. */
    ENABLE_REGISTER,
    STATE_REGISTER,
    CONTROL_REGISTER,
    STORED_REGISTERS = CONTROL_REGISTER + 2, /* One spare, for operands of two registers. */
};

/* What the dispatcher puts into r0. The values are arbitrary but not 0, so that code must carry
 * them into its messages properly. */
enum {
    SAMPLER_STATE_POINTER = 0x4A60,
    SCRATCH_SIZE_CODE = 0x3,
    SCRATCH_BASE = 0x00DEC400,
    BARRIER_ID = 0x5,
};

/* A dword outside the registers: in a URB entry, scratch memory or a pixel's outputs. */
struct cell {
    uint32_t bits;
    uint32_t cause;  /* 0 if it is defined. */
    uint32_t writer; /* One more than the index of the send; 0 if nothing wrote it. */
};

/* A URB handle says which entry it stands for. */
enum handle_kind { HANDLE_OUTPUT = 1, HANDLE_INPUT, HANDLE_PATCH };
enum { HANDLE_OWN_CHANNEL = 8 }; /* An input vertex that the thread's channels share. */

static inline uint32_t make_handle(enum handle_kind kind, unsigned channel, unsigned vertex)
{
    return kind << 12 | channel << 8 | vertex;
}

enum thread_state { THREAD_RUNNING, THREAD_AT_BARRIER, THREAD_ENDED };

struct thread {
    struct machine *machine;
    uint32_t ip, first_invocation;
    uint64_t steps;
    enum thread_state state;
    bool barrier_signalled;

    uint32_t dispatched, running;
    uint32_t next_rejoin, parked_count; /* The lowest address ahead at which channels wait. */
    struct {
        uint32_t address, channels;
    } parked[MAX_CHANNELS];

    uint32_t cause;           /* Of the undefined values in the current instruction. */
    uint64_t undefined_flags; /* f0, then f1. */
    uint32_t undefined_accumulator;
    uint32_t undefined[STORED_REGISTERS]; /* A bit for each byte. */
    uint32_t causes[STORED_REGISTERS];
    int64_t accumulator[MAX_CHANNELS]; /* An integer with its extra bits, or a float's bits. */
    union {
        uint8_t bytes[STORED_REGISTERS * GEN_REGISTER_SIZE];
        uint32_t words[STORED_REGISTERS * REGISTER_WORDS];
    };
    struct cell *scratch;
};

enum { PIXEL_LOCATIONS = IR_LOCATION_SAMPLE_MASK + 1 };

struct machine {
    struct simulator *simulator;
    struct arena *arena;
    struct world *world;
    const struct gen_layout *layout;
    enum stage stage;
    uint64_t step_limit;
    struct simulation result;
    jmp_buf stop;

    struct thread *threads;
    struct cell *entries; /* The output entry of each channel, or the one of a patch. */
    uint32_t entry_size, entry_capacity;

    uint32_t pixel_mask, kept_pixels; /* As dispatched, and at the last render target write. */
    uint32_t quad_positions[MAX_CHANNELS / 4];
    uint64_t written_locations;
    struct cell pixels[PIXEL_LOCATIONS][MAX_CHANNELS];

    char fault[SIMULATOR_MESSAGE_SIZE], undefined_read[SIMULATOR_MESSAGE_SIZE];
};

static inline uint32_t first_channels(unsigned count)
{
    return count >= MAX_CHANNELS ? UINT32_MAX : (1U << count) - 1;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `channel` is being declared. */
#define EACH_CHANNEL(channel, mask)                                        \
    for (uint32_t channel##s_left = (mask), channel;                       \
         channel##s_left && (channel = __builtin_ctz(channel##s_left), 1); \
         channel##s_left &= channel##s_left - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

/* thread.c */
void thread_start(struct thread *thread, uint32_t first_invocation, uint32_t channels);
/* Until the thread ends or waits at a barrier. */
void thread_run(struct thread *thread);
/* Ends the run, blaming the current instruction if the thread has started. */
_Noreturn void thread_fault(struct thread *thread, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void machine_note_undefined(struct machine *machine, enum simulation_undefined where,
                            uint32_t cause);

/* Masks of channels count from the instruction's first. */
struct channels {
    uint32_t enabled;   /* By the execution mask alone. */
    uint32_t passing;   /* By the predicate alone. */
    uint32_t uncertain; /* The predicate is undefined. */
};

/* registers.c */
struct lanes {
    uint32_t undefined;
    uint32_t low[MAX_CHANNELS];  /* Narrow types are extended with zeros. */
    uint32_t high[MAX_CHANNELS]; /* Only for 64-bit types. */
};

void note_cause(struct thread *thread, unsigned number);
/* Only the channels in `wanted` can come out marked undefined. */
void read_source(struct thread *thread, const struct gen_inst *inst, struct gen_operand source,
                 uint32_t wanted, struct lanes *lanes);
void write_destination(struct thread *thread, const struct gen_inst *inst, uint32_t channels,
                       const struct lanes *lanes);
void write_flags(struct thread *thread, const struct gen_inst *inst, uint32_t channels,
                 uint32_t values, uint32_t undefined);
void evaluate_predicate(struct thread *thread, const struct gen_inst *inst,
                        struct channels *channels);

/* Dwords are numbered through the whole file. This gives the cause if the dword is undefined. */
static inline uint32_t word_cause(const struct thread *thread, unsigned word)
{
    unsigned number = word / REGISTER_WORDS;
    if (!(thread->undefined[number] >> word % REGISTER_WORDS * 4 & 15))
        return 0;
    return thread->causes[number] ? thread->causes[number] : thread->ip + 1;
}

static inline void set_word(struct thread *thread, unsigned word, uint32_t bits, uint32_t cause)
{
    unsigned number = word / REGISTER_WORDS;
    uint32_t bytes = 15U << word % REGISTER_WORDS * 4;
    thread->words[word] = bits;
    thread->undefined[number] &= ~bytes;
    if (cause) {
        thread->undefined[number] |= bytes;
        thread->causes[number] = cause;
    }
}

/* alu.c */
void execute_alu(struct thread *thread, const struct gen_inst *inst, struct channels channels);

/* dispatch.c: what lies in the URB for a thread to read. */
struct cell read_entry(struct thread *thread, uint32_t handle, unsigned channel, uint32_t dword);

/* collect.c: hands what a thread, or the threads of a patch, left behind to the world. */
void collect_results(struct thread *thread);

/* setup.c */

/* Refuses a fragment shader's layout that the set-up unit could not be programmed for. */
void check_setup(struct arena *arena, const struct gen_layout *layout);

#endif
