/* Whole programs of native instructions: to bytes and back, to text, and checked. */
#ifndef INTEL_ISA_CODE_H
#define INTEL_ISA_CODE_H

#include "intel/device.h"
#include "intel/isa/isa.h"
#include "support/arena.h"

#include <stdio.h>

struct gen_program {
    struct gen_inst *insts;
    uint32_t count;
};

struct gen_code {
    const uint8_t *bytes;
    uint32_t size;
};

/* Fills in the JIP and UIP of properly nested control flow. On entry each `while` has the first
 * instruction of its body as `jip`, and each `halt` the instruction after the closing `halt` as
 * `uip` (the closing one too). */
void gen_resolve_branches(struct arena *arena, struct gen_program program);

/* A bit for each enum gen_flag that some path to the last instruction writes and does not read
 * afterwards. The branches must be resolved. */
unsigned gen_unread_flags(struct arena *arena, struct gen_program program);

/* Compacts what can be. Every field must be one that the hardware can hold, as gen_validate
 * checks. Refuses an opcode that the device lacks. */
struct gen_code gen_encode(struct arena *arena, const struct intel_device *device,
                           struct gen_program program);

/* Takes any bytes; refuses (see `refuse`) those that are no code of the device, naming the byte
 * offset. */
struct gen_program gen_decode(struct arena *arena, const struct intel_device *device,
                              struct gen_code code);

/* NULL for a legal program; otherwise a line for each broken rule, with its instruction. */
const char *gen_validate(struct arena *arena, const struct intel_device *device,
                         struct gen_program program);

enum { GEN_TEXT_SIZE = 320 };

/* One instruction as text; a branch target is `@` and the index of the instruction. */
void gen_format(char text[static GEN_TEXT_SIZE], const struct gen_inst *inst);

/* A send's message alone, as in "sample surface=3 sampler=1". */
void gen_format_message(char text[static GEN_TEXT_SIZE], const struct gen_inst *send);

/* As listings spell them, with NULL for a value that has no name. The last is indexed by the high
 * nibble of an enum gen_arf. */
extern const char *const gen_type_names[16], *const gen_condition_names[16],
                                                 *const gen_predicate_names[16],
                                                     *const gen_math_names[16],
                                                         *const gen_architecture_names[16];

/* A listing: an instruction a line, with labels for branch targets. */
void gen_print(struct arena *arena, FILE *out, struct gen_program program);

enum gen_unit {
    GEN_UNIT_NONE,
    GEN_UNIT_FPU,
    GEN_UNIT_MATH,
    GEN_UNIT_SAMPLER,
    GEN_UNIT_URB,
    GEN_UNIT_RENDER,
    GEN_UNIT_CONSTANT,
    GEN_UNIT_DATA,
    GEN_UNIT_INTERPOLATOR,
    GEN_UNIT_GATEWAY,
    GEN_UNIT_SPAWNER,
    GEN_UNIT_COUNT,
};

struct gen_statistics {
    uint32_t instructions; /* Without `nop`. */
    uint32_t loops, sends, spills, fills;
    uint32_t cycles;
    uint64_t weighted_cycles; /* With each loop weighted by its own trip count. */
    /* The larger of `cycles` and the busiest unit's load: throughput is the SIMD width over it. */
    uint32_t bottleneck;
    uint32_t loads[GEN_UNIT_COUNT];
};

/* Counts and cycles, from the bytes alone. Refuses what gen_decode refuses. */
struct gen_statistics gen_measure(struct arena *arena, const struct intel_device *device,
                                  struct gen_code code);

/* The same for instructions, given a trip count for each loop in the order in which they begin. A
 * loop whose count is 0 gets the usual weight, as all do if `trip_counts` is NULL. */
struct gen_statistics gen_measure_program(struct arena *arena, const struct intel_device *device,
                                          struct gen_program program, const uint32_t *trip_counts);

enum gen_wait { GEN_WAITS_FOR_RESULT, GEN_WAITS_FOR_PAYLOAD, GEN_WAITS_FOR_UNIT };

/* An instruction's share of the cycles: the time to issue it, and the time that others wait for it.
 */
struct gen_charge {
    uint32_t cycles;
    uint64_t weighted_cycles;
    uint32_t wait;  /* For how many of the program's cycles it is itself held up. */
    uint32_t cause; /* If it is, the index of the instruction that is charged for that. */
    enum gen_wait waits_for;
};

/* The same again, and fills in a charge for each instruction. `charges` starts as zeros. */
struct gen_statistics gen_charge_program(struct arena *arena, const struct intel_device *device,
                                         struct gen_program program, const uint32_t *trip_counts,
                                         struct gen_charge *charges);

/* The bytes of a file. A refusal gives the cause without the path. */
struct gen_code gen_load(struct arena *arena, const char *path);

/* `genc --estimate` and `genc --disassemble`, to standard output. Each gives the exit status. */
int gen_estimate_files(const struct intel_device *device, char *const *paths, int count);
int gen_disassemble_files(const struct intel_device *device, char *const *paths, int count);

#endif
