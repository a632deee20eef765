/* The state of selection. It ends with `select_instructions`: later passes have only the
 * machine IR. */
#ifndef INTEL_SELECT_SELECTOR_H
#define INTEL_SELECT_SELECTOR_H

#include "intel/isa/messages.h"
#include "intel/select/select.h"
#include "intel/select/source.h"
#include "ir/evaluate.h"

/* A value that is computed at its first use. Later uses share it if that computation dominates
 * them, which is so while the `if` arm or loop body that it lies in (its scope) is still open. */
struct select_cached {
    struct select_source source;
    uint32_t scope; /* 0 if there is nothing. */
};

struct select_predicate {
    uint8_t flag;
    bool inverted;
};

enum { FLAG_COUNT = 4, MAX_PARAMETERS = 12 };

struct select_flag_state {
    ir_ref holds; /* The boolean that the flag has for the running channels, or IR_NONE. */
    bool inverted;
    bool once; /* It has the boolean only in its first bit, for scalar instructions. */
    uint32_t written, touched; /* The positions of its last write, and of its last access. */
};

struct select_flag_file {
    struct select_flag_state states[FLAG_COUNT];
};

/* A cached value that has a key, such as 64 bytes of a uniform block or a sampler's header. */
struct select_cache_entry {
    uint64_t key;
    uint32_t position;
    struct select_cached cached;
};

struct select_cache {
    struct select_cache_entry entries[16];
    uint32_t next;
};

/* The place in a payload that a value was first copied to. Coalescing will probably keep the value
 * there, so later messages split their payloads to suit. */
struct select_placement {
    uint32_t group;
    uint32_t slot;
};

/* An IR value, and the payload register that it was copied to. */
struct select_sent_value {
    ir_ref value;
    mir_ref place;
};

struct selector {
    struct mir_shader *machine;
    struct arena *arena;
    const struct intel_device *device;
    const struct select_plan *plan;
    const struct ir_shader *shader;
    const struct select_value_info *info;
    uint32_t width, lanes; /* `lanes` is the width of one instruction. */

    struct select_cached *sources; /* By IR value; for a vector, see `results`. */
    /* By IR value, or NULL: its copy in a plainer region, for readers that need one. */
    struct select_cached *plain_copies;
    struct select_source **results;
    struct select_placement *placements;
    struct select_sent_value last_sent[4][MAX_PARAMETERS]; /* By first channel / 8, and by place. */
    mir_ref *last_copies; /* By IR value and half: its last copy into a payload. */
    uint32_t scope, block_start;
    uint32_t depth;           /* Of branches and loops. */
    uint32_t divergent_depth; /* Of those that some channels may skip or leave early. */
    ir_ref current;
    uint32_t location; /* In the source. Each instruction gets it, unless it has its own. */
    LIST(bool) scope_is_open;

    struct select_flag_file flags;
    uint8_t usable_flags;
    uint32_t unmasked_writes[FLAG_COUNT]; /* Where each was last written for waiting channels. */
    uint16_t *conditions_left; /* By IR value: its uses as a condition that are still to come. */

    mir_ref fixed[GEN_MAX_REGISTERS], pushed[GEN_MAX_PUSH_REGISTERS], inputs[GEN_MAX_REGISTERS];
    uint8_t input_registers;
    struct select_cached pixel_centres, channel_index, scratch_header, scratch_lanes, patch_handle;
    struct select_cache blocks, headers, constants, handles, indices;
    struct select_cache wide_constants, lane_offsets, first_lanes;
    uint32_t *variable_starts; /* In elements of scratch memory. */

    LIST(ir_ref) outputs; /* Not yet written. */
    struct {
        uint8_t barycentrics[IR_BARYCENTRIC_COUNT], depth, w, sample_offsets, coverage;
        uint8_t half_size; /* Registers from the payload of channels 0 to 15 to the next. */
        bool has_dead_flag;
        mir_ref headers[2]; /* Of the last render target write, by half. */
    } fragment;
    uint8_t first_handle; /* The register of the first input vertex's handle. */
    bool indexes_handles;
    bool is_on_its_own; /* No other thread can tell the order of this one's accesses. */
    /* Of a tessellation control shader. For each slot: of a vertex, then of the patch. */
    uint8_t *stored_components;
};

static inline const struct ir_inst *inst_of(const struct selector *selector, ir_ref value)
{
    return &selector->shader->insts[value];
}

static inline uint32_t location_of(const struct selector *selector, ir_ref value)
{
    return inst_of(selector, value)->location;
}

static inline struct mir_value *value_of(const struct selector *selector, mir_ref value)
{
    return &selector->machine->values.items[value];
}

static inline uint32_t position(const struct selector *selector)
{
    return selector->machine->insts.count;
}

static inline unsigned bytes_of(const struct selector *selector, ir_ref value)
{
    return ir_bits(inst_of(selector, value)->bit_size) / 8;
}

/* Whether it is all of a per-channel value, as it is. */
static inline bool is_whole(const struct selector *selector, struct select_source source)
{
    struct gen_operand operand = source.operand;
    const struct mir_value *value = value_of(selector, source.value);
    return value->per_channel && !operand.negate && !operand.absolute &&
           gen_type_size(operand.type) == mir_channel_bytes(value) && operand.horizontal == 1;
}

#endif
