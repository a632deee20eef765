/* The state of selection, and what its parts offer one another. */
#ifndef INTEL_SELECT_SELECTOR_H
#define INTEL_SELECT_SELECTOR_H

#include "intel/isa/messages.h"
#include "intel/select/select.h"
#include "ir/evaluate.h"

/* An operand: a region of a value or, with no value, an immediate or a special register. */
struct source {
    mir_ref value;
    struct gen_operand operand;
};

/* Something made at its first use, which later uses may share while its scope is open. */
struct cached {
    struct source source;
    uint32_t scope; /* 0 if there is nothing. */
};

struct predicate {
    uint8_t flag;
    bool inverted;
};

enum { FLAG_COUNT = 4, MAX_PARAMETERS = 12 };

struct flag_state {
    ir_ref holds; /* For the running channels. */
    bool inverted;
    uint32_t written, touched; /* Positions. */
};

struct flag_file {
    struct flag_state states[FLAG_COUNT];
};

/* A uniform block's 64 bytes, or a sampler's header. */
struct keyed {
    uint64_t key;
    uint32_t position;
    struct cached cached;
};

struct keyed_cache {
    struct keyed entries[16];
    uint32_t next;
};

/* Where a value first went in a payload: a guess at what coalescing will do with it. */
struct claim {
    uint32_t group;
    uint32_t slot;
};

struct sent {
    ir_ref value;
    mir_ref place;
};

struct selector {
    struct mir_shader *machine;
    struct arena *arena;
    const struct shader_plan *plan;
    const struct ir_shader *shader;
    const struct fact *facts;
    uint32_t width, lanes; /* `lanes` is the width of one instruction. */

    struct cached *sources; /* By IR value; for a vector, see `results`. */
    struct source **results;
    struct claim *claims;
    struct sent last_sent[4][MAX_PARAMETERS]; /* By first channel / 8, and by place. */
    mir_ref *last_copies;                     /* Of a constant or uniform, into a payload. */
    uint32_t scope, block_start;
    uint32_t depth; /* Of branches and loops. */
    ir_ref current;
    LIST(bool) scope_is_open;

    struct flag_file flags;
    uint8_t usable_flags;
    uint16_t *conditions_left;

    mir_ref fixed[GEN_REGISTER_COUNT], pushed[MAX_PUSH_REGISTERS], inputs[GEN_REGISTER_COUNT];
    uint8_t input_registers;
    struct cached pixel_centres, channel_index, scratch_header, patch_handle;
    struct keyed_cache blocks, headers, constants, handles, indices;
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
    /* Of a tessellation control shader. For each slot: of a vertex, then of the patch. */
    uint8_t *stored_components;
};

static inline const struct ir_inst *inst_of(const struct selector *selector, ir_ref value)
{
    return &selector->shader->insts[value];
}

static inline struct mir_value *value_of(const struct selector *selector, mir_ref value)
{
    return &selector->machine->values.items[value];
}

static inline uint32_t position(const struct selector *selector)
{
    return selector->machine->insts.count;
}

static inline struct source no_source(void)
{
    return (struct source){0};
}

static inline struct source null_source(enum gen_type type)
{
    return (struct source){.operand = gen_null(type)};
}

static inline struct source immediate(enum gen_type type, uint32_t bits)
{
    if (type == GEN_UW || type == GEN_W)
        bits = (bits & 0xffff) * 0x10001u;
    return (struct source){.operand = {.type = type, .file = GEN_IMMEDIATE, .immediate = bits}};
}

static inline bool is_immediate(struct source source)
{
    return source.operand.file == GEN_IMMEDIATE;
}

static inline bool is_present(struct source source)
{
    return source.value || is_immediate(source);
}

/* Whether it is all of a per-channel value, as it is. */
static inline bool is_whole(const struct selector *selector, struct source source)
{
    struct gen_operand operand = source.operand;
    return value_of(selector, source.value)->per_channel && !operand.negate && !operand.absolute &&
           gen_type_size(operand.type) == 4 && operand.horizontal == 1;
}

static inline struct source typed(struct source source, enum gen_type type)
{
    source.operand.type = type;
    return source;
}

static inline struct source whole(mir_ref value, enum gen_type type)
{
    return (struct source){value, gen_vector(0, type)};
}

static inline struct source element(mir_ref value, unsigned byte, enum gen_type type)
{
    return (struct source){value, gen_scalar(0, byte, type)};
}

static inline struct source region(mir_ref value, unsigned byte, enum gen_type type,
                                   unsigned vertical, unsigned width, unsigned horizontal)
{
    return (struct source){value,
                           gen_region(gen_scalar(0, byte, type), vertical, width, horizontal)};
}

/* emit.c: values and instructions. */

struct source new_vector(struct selector *selector, enum gen_type type);
mir_ref new_registers(struct selector *selector, unsigned size);
/* A value for each half of the channels, like a vector's, but of any size and layout. */
mir_ref new_halves(struct selector *selector, unsigned size);

/* A register, or a run of them, of the thread payload. */
mir_ref payload_value(struct selector *selector, enum mir_area area, unsigned first, unsigned size);
mir_ref per_channel_payload(struct selector *selector, unsigned first, unsigned half_size);

/* The part of a source that the channels from `first` on see. */
struct source slice(const struct selector *selector, struct source source, unsigned first);

/* One instruction, with the size and mask that `native` has. The pointer lasts until the next. */
struct mir_inst *emit_one(struct selector *selector, struct gen_inst native, struct source dst,
                          struct source a, struct source b, struct source c);

/* For all channels, at most `native.size` at a time if that is set; or, for a scalar `dst`, once.
 */
void emit(struct selector *selector, struct gen_inst native, struct source dst, struct source a,
          struct source b, struct source c);
struct source emit_op(struct selector *selector, unsigned op, struct source dst, struct source a,
                      struct source b);

/* Regardless of the execution mask. */
struct source emit_unmasked(struct selector *selector, unsigned op, unsigned size,
                            struct source dst, struct source a, struct source b);

/* A move of the channels from `first` on that coalescing may remove. */
struct mir_inst *emit_copy(struct selector *selector, mir_ref dst, struct source source,
                           unsigned first, unsigned lanes);

struct source copy_vector(struct selector *selector, struct source source);

static inline bool is_cached(const struct selector *selector, const struct cached *cached)
{
    return selector->scope_is_open.items[cached->scope];
}

static inline struct source remember(const struct selector *selector, struct cached *cached,
                                     struct source source)
{
    *cached = (struct cached){source, selector->scope};
    return source;
}

/* The entry for `key`, which is empty unless it was made in the last `age` instructions. */
struct cached *find_keyed(struct selector *selector, struct keyed_cache *cache, uint64_t key,
                          uint32_t age);

/* operands.c: IR values as operands. */

/* Its bits, with no modifier. */
struct source read_plain(struct selector *selector, ir_ref value, enum gen_type type);
struct source read_float(struct selector *selector, ir_ref value);
struct source read_signed(struct selector *selector, ir_ref value);
struct source read_logic(struct selector *selector, ir_ref value);
/* As bytes or words where it is an extraction; only for a `mov`. */
struct source read_narrow(struct selector *selector, ir_ref value, enum gen_type type);
struct source in_register(struct selector *selector, struct source source);
struct source in_vector(struct selector *selector, struct source source);
/* Makes the place for an IR value's result. */
struct source define(struct selector *selector, ir_ref value, enum gen_type type);

/* arithmetic.c and conditions.c */

/* One instruction that has its sources, but no destination yet. */
struct operation {
    struct gen_inst native;
    struct source sources[3];
    enum gen_type result;
};

/* For a value that is the `overlaid` source of a selection. */
struct operation prepare_operation(struct selector *selector, ir_ref value);
struct operation prepare_interpolation(struct selector *selector, ir_ref value);
void emit_operation(struct selector *selector, const struct operation *operation,
                    struct source dst);

void select_arithmetic(struct selector *selector, ir_ref value);
void select_boolean(struct selector *selector, ir_ref value);
void select_choice(struct selector *selector, ir_ref value);
struct predicate use_condition(struct selector *selector, ir_ref value);
unsigned take_flag(struct selector *selector);
/* Sets the flag's bit where `value` is true. With `keep`, a bit that is set stays so. */
void or_into_flag(struct selector *selector, ir_ref value, unsigned flag, bool keep);

static inline struct gen_inst predicated(unsigned op, struct predicate predicate)
{
    return (struct gen_inst){.op = op,
                             .predicate = GEN_PREDICATE_NORMAL,
                             .flag = predicate.flag,
                             .invert_predicate = predicate.inverted};
}

/* message.c */

struct parameter {
    struct source source; /* None if the value does not matter. */
    ir_ref value;         /* If it is an IR value as it is. */
    bool unmasked;        /* Its register is not laid out by channel. */
};

struct message {
    struct gen_inst native; /* Unit, function bits of the descriptor, predicate, end of thread. */
    uint8_t role;
    bool waits_for_pixels; /* `sendc` */
    mir_ref header;        /* A payload of its own, of any size. */
    mir_ref variable_descriptor;
    struct parameter parameters[MAX_PARAMETERS];
    unsigned count;
    unsigned leading; /* If not 0, the parameters that form the first payload. */
    struct source *results;
    unsigned result_count;
};

void add_parameter(struct selector *selector, struct message *message, ir_ref value);
void add_source(struct message *message, struct source source);

/* Room for the first `count` components of a vector. */
void expect_results(struct selector *selector, struct message *message, ir_ref vector,
                    unsigned count);
/* The same, up to the last one that is read. */
void expect_used_results(struct selector *selector, struct message *message, ir_ref vector);

/* Sends the message for `lanes` channels from `first` on. */
void send_message(struct selector *selector, const struct message *message, unsigned first,
                  unsigned lanes);

/* Sends `payload` as it is, and gives `response` (which may be 0) back whole. */
struct mir_inst *send_registers(struct selector *selector, struct gen_inst native, mir_ref payload,
                                mir_ref response, enum mir_role role);

/* A register that starts as a copy of r0. */
mir_ref copy_thread_header(struct selector *selector);

/* resources.c */

/* An index that is the same in all live channels, as a scalar; and `base` plus that. Only the low
 * 31 bits are meaningful. */
struct source read_uniform_index(struct selector *selector, ir_ref value);
struct source uniform_sum(struct selector *selector, ir_ref value, uint32_t base);

/* The binding table index, or 0 with `variable_descriptor` set. */
unsigned address_resource(struct selector *selector, struct message *message, uint32_t resource,
                          ir_ref offset);

/* One file for each family of messages, and for the thread payload. */

void select_texture(struct selector *selector, ir_ref at);

void select_memory(struct selector *selector, ir_ref at);
struct source pull_uniform(struct selector *selector, const struct ir_inst *uniform);
void end_compute(struct selector *selector);

void plan_scratch(struct selector *selector);
void select_variable(struct selector *selector, ir_ref at);

void start_fragment(struct selector *selector);
void select_fragment(struct selector *selector, ir_ref at);
/* Keeps a message from acting for helper and discarded pixels. */
void only_live_pixels(struct selector *selector, struct gen_inst *native);
struct source barycentric_set(struct selector *selector, enum ir_barycentric mode);
struct source flat_input(struct selector *selector, uint32_t location);
void end_fragment(struct selector *selector);
void fill_target_header(struct selector *selector, mir_ref header, unsigned first, unsigned target);

void plan_entry_access(struct selector *selector);
void select_entry_access(struct selector *selector, ir_ref at);
void select_emit_vertex(struct selector *selector, ir_ref at);
void select_end_vertices(struct selector *selector);
void end_vertex(struct selector *selector);
void end_control(struct selector *selector);

void plan_payload(struct selector *selector);
struct source read_input(struct selector *selector, unsigned dword);
struct source read_system(struct selector *selector, enum ir_system system);
/* 0, 1, 2 and so on, as words. */
struct source channel_index(struct selector *selector);

/* A patch's threads always have eight channels. The surplus ones repeat an invocation, storing the
 * same values in the same places, unless the shader writes memory: then an `if` turns them off. */
bool repeats_invocations(const struct selector *selector);
bool masks_surplus_channels(const struct selector *selector);

enum { DEAD_FLAG = GEN_F1_0 }; /* Set for the pixels that are discarded. */

#endif
