/* What the back end records of a program that has source locations: where each width's cost lies,
 * and why a width spills or is left out. */
#ifndef INTEL_EXPLANATION_H
#define INTEL_EXPLANATION_H

#include "intel/mir/pressure.h"

/* One turn of a pass. */
struct intel_step {
    const struct intel_step *previous;
    const char *pass;
    uint64_t hash; /* Of the machine IR's text after it. */
    uint32_t instructions;
    uint32_t registers; /* Live at once; 0 in a form that does not tell. */
};

struct intel_instruction {
    struct gen_inst native; /* As decoded. Branch targets index the instructions of the width. */
    uint32_t location;
    uint32_t registers; /* Live after it. */
    struct gen_charge charge;
};

struct intel_width {
    enum stage stage;
    uint32_t width;
    const struct gen_binary *binary;    /* NULL if the width is left out. */
    const struct intel_step *last_step; /* They go back through every attempt. */
    uint32_t budget;                    /* The registers that it may use, if it was tried. */

    /* Why it spills or is left out, as a word and as a clause; otherwise NULL. */
    const char *reason, *text;
    const struct mir_peak *demand; /* If the reason is in the registers: before any spilling. */
    struct mir_holders spilled;
    uint64_t cycles, cycle_limit; /* If the reason is that it is no faster. */

    /* The rest is of a width that is kept. There are no nops among its instructions. */
    LIST(struct intel_instruction) code;
    struct gen_statistics statistics;
    struct mir_peak peak;
};

struct intel_explanation {
    LIST(struct intel_width) widths; /* By stage. */
};

/* What the pipeline keeps of one width for that purpose. It starts as zeros but for `locations`. */
struct intel_record {
    const struct ir_locations *locations;
    struct intel_width width;
    struct mir_peak before_spilling; /* Of the latest attempt. */
    bool has_spilled;
    /* Of the allocated shader, by position. */
    uint32_t *origins;
    const int32_t *pressure;
    uint32_t position_count;
};

void intel_record_step(struct intel_record *record, struct mir_shader *machine, const char *pass);

/* An attempt without spills has failed for want of registers. Returns whether it is the best yet.
 */
bool intel_record_shortage(struct intel_record *record, struct mir_shader *machine);

/* The width would take `cycles`, and the narrower ones take `limit` for as many channels. */
void intel_record_slowness(struct intel_record *record, struct arena *arena, uint64_t cycles,
                           uint64_t limit);

/* Before and after the spiller's turn. */
void intel_record_spilling(struct intel_record *record, struct mir_shader *machine);
void intel_record_spilled(struct intel_record *record, struct mir_shader *machine);

/* Turns the origins of the allocated shader's instructions into their positions. */
void intel_record_allocation(struct intel_record *record, struct mir_shader *machine);

/* `decoded` is the code of `machine`, which is in native form. */
void intel_record_code(struct intel_record *record, const struct mir_shader *machine,
                       struct gen_program decoded);

#endif
