/* The words of the machine IR's text, which the printer and the parser share. */
#ifndef INTEL_MIR_SYNTAX_H
#define INTEL_MIR_SYNTAX_H

#include "intel/isa/messages.h"
#include "intel/mir/text.h"

/* Each row is a word and a field. A flag is written as its word if it is set, and a number as
 * WORD=N if it is not 0. */
#define MIR_SHADER_FLAGS(X) \
    X("spills", spills)     \
    X("discards", layout.fragment.discards)

#define MIR_SHADER_NUMBERS(X)                             \
    X("payload", layout.payload_registers, 0, UINT16_MAX) \
    X("push", area_start[MIR_AREA_PUSH], 0, UINT16_MAX)   \
    X("input", area_start[MIR_AREA_INPUT], 0, UINT16_MAX) \
    X("room_at_end", room_at_end, INT8_MIN, INT8_MAX)     \
    X("float_modes", float_modes, 0, UINT8_MAX)           \
    X("spill_start", spill_start, 0, INT32_MAX)           \
    X("scratch_bytes", layout.scratch_bytes, 0, INT32_MAX)

#define MIR_VALUE_FLAGS(X)  \
    X("narrow", narrow)     \
    X("wide", wide)         \
    X("response", response) \
    X("distinct", distinct) \
    X("unspillable", unspillable)

#define MIR_GROUP_FLAGS(X)   \
    X("payload", is_payload) \
    X("ends_thread", ends_thread)

#define MIR_NATIVE_FLAGS(X)            \
    X("NoMask", no_mask)               \
    X("Align16", align16)              \
    X("AccWrEn", write_accumulator)    \
    X("NoDDClr", no_dependency_clear)  \
    X("NoDDChk", no_dependency_check)  \
    X("Breakpoint", breakpoint)        \
    X("desc_in_a0", descriptor_in_a0)  \
    X("ex_desc_in_a0", extended_in_a0) \
    X("EOT", end_of_thread)

#define MIR_NATIVE_NUMBERS(X)                 \
    X("thread_control", thread_control, 0, 3) \
    X("masked", masked_components, 0, 15)

extern const char *const mir_area_names[MIR_AREA_COUNT];
extern const char *const mir_role_names[MIR_ROLE_END + 1];
extern const char *const mir_rounding_names[MIR_ROUND_TO_ZERO + 1];
extern const char *const mir_sfid_names[16];

/* What a value is unless the text says otherwise. */
static inline struct mir_value mir_usual_value(const struct mir_shader *machine)
{
    return (struct mir_value){.size = MIN(machine->width, 16) / 8, .per_channel = true};
}

/* Likewise for an instruction's role. */
static inline enum mir_role mir_usual_role(const struct gen_inst *native)
{
    if (native->op == GEN_HALT && native->predicate)
        return MIR_ROLE_WRITES_MEMORY;
    return gen_is_branch(native)   ? MIR_ROLE_BRANCH
           : native->end_of_thread ? MIR_ROLE_END
                                   : MIR_ROLE_PLAIN;
}

/* The text gives these bits of a descriptor as `mlen` and `rlen`. */
static inline uint32_t mir_length_bits(uint32_t descriptor)
{
    return gen_lengths(gen_message_length(descriptor), gen_response_length(descriptor), false);
}

/* The text has a trip count for each. */
uint32_t mir_count_loops(const struct mir_shader *machine);

#endif
