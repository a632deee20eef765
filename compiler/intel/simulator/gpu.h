/* The simulator's state, shared by its parts.
 *
 * Every byte of a register, and every bit of a flag, is marked undefined until it is written. A
 * channel that computes from an undefined source writes an undefined result, so a stray read is
 * harmless until it reaches an output, memory or a branch. An undefined value carries its "cause":
 * one more than the index of the instruction that first read the unwritten register. A defined
 * value has the cause 0.
 *
 * For example, if nothing wrote r40, then instruction 1, `add r11 r2 r40`, marks r11 undefined with
 * the cause 2. A later `mov r113 r11` passes that on, and the URB write of r113 reports
 * instruction 1. */
#ifndef INTEL_SIMULATOR_GPU_H
#define INTEL_SIMULATOR_GPU_H

#include "intel/isa/messages.h"
#include "intel/simulator/simulator.h"

enum { MAX_CHANNELS = 32, REGISTER_WORDS = GEN_REGISTER_SIZE / 4 };

/* Architecture registers are stored after the GRF, a register each. */
enum {
    ADDRESS_REGISTER = GEN_MAX_REGISTERS,
    FLAG_REGISTERS, /* f0 and f1 together. */
    ENABLE_REGISTER,
    STATE_REGISTER,
    TIMESTAMP_REGISTER,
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
struct sim_cell {
    uint32_t bits;
    uint32_t cause;        /* 0 if it is defined. */
    uint32_t writer;       /* One more than the index of the send; 0 if nothing wrote it. */
    uint8_t defined_bytes; /* In scratch memory: a bit for each that is, despite `cause`. */
};

/* A URB handle says which entry it stands for. */
enum sim_handle_kind { HANDLE_OUTPUT = 1, HANDLE_INPUT, HANDLE_PATCH };
enum { HANDLE_OWN_CHANNEL = 8 }; /* In place of a channel: whichever one uses the handle. */

static inline uint32_t make_handle(enum sim_handle_kind kind, unsigned channel, unsigned vertex)
{
    return kind << 12 | channel << 8 | vertex;
}

enum sim_thread_state { THREAD_RUNNING, THREAD_AT_BARRIER, THREAD_ENDED };

struct sim_thread {
    struct sim_gpu *gpu;
    uint32_t ip, first_invocation;
    uint64_t steps;
    enum sim_thread_state state;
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
    struct sim_cell *scratch;
};

enum { PIXEL_LOCATIONS = IR_LOCATION_SAMPLE_MASK + 1 };

struct sim_gpu {
    struct simulator *simulator;
    const struct intel_device *device;
    struct arena *arena;
    struct world *world;
    const struct gen_layout *layout;
    enum stage stage;
    uint64_t step_limit;
    struct simulation result;
    jmp_buf stop;

    struct sim_thread *threads;
    struct sim_cell *entries; /* The output entry of each channel, or the one of a patch. */
    uint32_t entry_size, entry_capacity;

    uint32_t pixel_mask, kept_pixels; /* As dispatched, and at the last render target write. */
    uint32_t quad_positions[MAX_CHANNELS / 4];
    uint64_t written_locations;
    struct sim_cell pixels[PIXEL_LOCATIONS][MAX_CHANNELS];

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
void sim_start_thread(struct sim_thread *thread, uint32_t first_invocation, uint32_t channels);
/* Until the thread ends or waits at a barrier. */
void sim_run_thread(struct sim_thread *thread);
/* Ends the run, blaming the current instruction if the thread has started. */
_Noreturn void sim_fault(struct sim_thread *thread, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* An undefined value has had an effect. */
void sim_note_undefined(struct sim_gpu *gpu, enum simulation_undefined where, uint32_t cause);

/* Bit 0 of each mask is the instruction's first channel. */
struct sim_channels {
    uint32_t enabled;   /* By the execution mask alone. */
    uint32_t passing;   /* By the predicate alone. */
    uint32_t uncertain; /* The predicate is undefined. */
};

/* registers.c */
struct sim_lanes {
    uint32_t undefined;
    uint32_t low[MAX_CHANNELS];            /* Narrow types are extended with zeros. */
    uint32_t high[MAX_CHANNELS];           /* Only for 64-bit types. */
    uint8_t undefined_bytes[MAX_CHANNELS]; /* Of each undefined channel of a source in the GRF. */
};

/* The current instruction has read undefined bytes of this register. */
void sim_note_cause(struct sim_thread *thread, unsigned number);
/* Only the channels in `wanted` can come out marked undefined. */
void sim_read_source(struct sim_thread *thread, const struct gen_inst *inst,
                     struct gen_operand source, uint32_t wanted, struct sim_lanes *lanes);
/* With `copied`, only its undefined bytes of an undefined channel are undefined. */
void sim_write_destination(struct sim_thread *thread, const struct gen_inst *inst,
                           uint32_t channels, const struct sim_lanes *lanes,
                           const struct sim_lanes *copied);
void sim_write_flags(struct sim_thread *thread, const struct gen_inst *inst, uint32_t channels,
                     uint32_t values, uint32_t undefined);
void sim_evaluate_predicate(struct sim_thread *thread, const struct gen_inst *inst,
                            struct sim_channels *channels);

/* Dwords are numbered through the whole file. This gives the cause if the dword is undefined. */
static inline uint32_t word_cause(const struct sim_thread *thread, unsigned word)
{
    unsigned number = word / REGISTER_WORDS;
    if (!(thread->undefined[number] >> word % REGISTER_WORDS * 4 & 15))
        return 0;
    return thread->causes[number] ? thread->causes[number] : thread->ip + 1;
}

static inline void set_word(struct sim_thread *thread, unsigned word, uint32_t bits, uint32_t cause)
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
void sim_execute_alu(struct sim_thread *thread, const struct gen_inst *inst,
                     struct sim_channels channels);

/* dispatch.c: what lies in the URB for a thread to read. */
struct sim_cell sim_read_entry(struct sim_thread *thread, uint32_t handle, unsigned channel,
                               uint32_t dword);

/* collect.c: hands what a thread, or the threads of a patch, left behind to the world. */
void sim_collect_results(struct sim_thread *thread);

/* setup.c */

/* Refuses a fragment shader's layout that the set-up unit could not be programmed for. */
void sim_check_setup(struct arena *arena, const struct intel_device *device,
                     const struct gen_layout *layout);

#endif
