/* Runs a shader's machine code in a world, standing in for the execution unit, the shared
 * functions that it sends messages to, and the fixed-function hardware that starts its threads.
 * It sees the bytes, the layout and the device, and nothing else of the compiler's. */
#ifndef INTEL_SIMULATOR_SIMULATOR_H
#define INTEL_SIMULATOR_SIMULATOR_H

#include "intel/isa/binary.h"
#include "intel/isa/code.h"
#include "ir/world.h"

enum { SIMULATOR_NO_RESOURCE = 0xFF, SIMULATOR_MESSAGE_SIZE = GEN_TEXT_SIZE + 200 };

struct simulator {
    const struct gen_binary *binary;
    struct gen_program program; /* Without a final nop. */
    /* For each instruction, whether a channel has executed it in any run so far. */
    bool *reached;
    /* What a driver binds. They start as isa/binary.h has them; another compiler's code needs
     * its own. */
    uint8_t resources[256]; /* By binding table index. */
    uint8_t samplers[256];
    uint8_t first_target_read;
    /* During a call of `world->output`: the index of the send that carried the value. */
    uint32_t output_send;
    struct sim_gpu *gpu; /* Private. */
};

enum simulation_end {
    SIMULATION_FINISHED,
    SIMULATION_OUT_OF_STEPS,
    SIMULATION_FAULT, /* The code did what would hang or mislead the hardware. */
};

/* Where a value that stems from a register or flag that nothing wrote has arrived. That is a
 * miscompile only if the source program has no undefined value there. */
enum simulation_undefined {
    UNDEFINED_OUTPUT = 1 << 0,  /* The world was told which, by `defined`. */
    UNDEFINED_MEMORY = 1 << 1,  /* The address or the data of a store or an atomic. */
    UNDEFINED_CONTROL = 1 << 2, /* A branch, a discard, or whether a store happens. */
};

/* The texts name the instruction, and last until the simulator's next run. */
struct simulation {
    enum simulation_end end;
    uint64_t steps;
    const char *fault;
    unsigned undefined;
    const char *undefined_read; /* The read that caused the first of `undefined`. */
};

/* Decodes and validates once, for any number of runs. Refuses code that is not legal. */
struct simulator *simulator_load(struct arena *arena, const struct gen_binary *binary);

/* Runs all the world's invocations, in as many threads as that takes. Each thread may execute
 * `step_limit` instructions. The first run may allocate from the arena of simulator_load. */
struct simulation simulator_run(struct simulator *simulator, struct world *world,
                                uint64_t step_limit);

#endif
