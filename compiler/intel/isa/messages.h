/* The descriptors of messages: named values, builders and readers.
 * A whole descriptor is `gen_lengths(...) | gen_sampler_descriptor(...)` and so on. */
#ifndef INTEL_ISA_MESSAGES_H
#define INTEL_ISA_MESSAGES_H

#include "intel/isa/isa.h"

enum gen_sfid {
    GEN_SFID_SAMPLER = 2,
    GEN_SFID_GATEWAY = 3,
    GEN_SFID_RENDER = 5,
    GEN_SFID_URB = 6,
    GEN_SFID_SPAWNER = 7,
    GEN_SFID_CONSTANT = 9,
    GEN_SFID_DATA0 = 10,
    GEN_SFID_INTERPOLATOR = 11,
    GEN_SFID_DATA1 = 12,
};

/* Binding table indices that name no surface. */
enum {
    GEN_SURFACE_BINDLESS = 252,
    GEN_SURFACE_SCRATCH = 253, /* Stateless, not coherent. */
    GEN_SURFACE_SHARED = 254,
    GEN_SURFACE_STATELESS = 255,
};

/* With GEN_SURFACE_BINDLESS, the top 20 bits of the extended descriptor number a surface state. A
 * bindless sampler is an address in dword 3 of the header, and so a multiple of 32. */
enum { GEN_SURFACE_HANDLE_SHIFT = 12, GEN_SAMPLER_HANDLE_SHIFT = 5 };

/* The other bits of an extended descriptor that is read from a0. */
static inline uint32_t gen_extended_descriptor(enum gen_sfid unit, unsigned second_length)
{
    return second_length << 6 | unit;
}

enum {
    GEN_MAX_MESSAGE_LENGTH = 15,
    GEN_MAX_RESPONSE_LENGTH = 16,
    GEN_MAX_SAMPLER_LENGTH = 11,
    GEN_MAX_URB_DATA = 8,
    GEN_MAX_URB_SLOT = 2047, /* That a descriptor can name. */
    GEN_HEADER_PRESENT = 1 << 19,
};

static inline uint32_t gen_bits(uint32_t word, unsigned high, unsigned low)
{
    return word >> low & ((2U << (high - low)) - 1);
}

/* In registers. Of a split send, `message` is the first payload alone. */
static inline uint32_t gen_lengths(unsigned message, unsigned response, bool header)
{
    return message << 25 | response << 20 | (header ? GEN_HEADER_PRESENT : 0);
}

static inline unsigned gen_message_length(uint32_t descriptor)
{
    return gen_bits(descriptor, 28, 25);
}

static inline unsigned gen_response_length(uint32_t descriptor)
{
    return gen_bits(descriptor, 24, 20);
}

static inline bool gen_has_header(uint32_t descriptor)
{
    return descriptor & GEN_HEADER_PRESENT;
}

static inline unsigned gen_surface(uint32_t descriptor)
{
    return gen_bits(descriptor, 7, 0);
}

/* The sampler. Name, mnemonic, code, and the parameters in order, a letter each:
 * u v r coordinates, a layer of a cube, b bias, l level, c reference, x X, y Y, z Z the
 * derivatives of u, v, r along x and y, o p offsets, s sample, m n multisample control,
 * L the minimum level. */
#define GEN_SAMPLER_MESSAGES(X)                    \
    X(SAMPLE, "sample", 0, "uvraL")                \
    X(SAMPLE_B, "sample_b", 1, "buvraL")           \
    X(SAMPLE_L, "sample_l", 2, "luvra")            \
    X(SAMPLE_C, "sample_c", 3, "cuvraL")           \
    X(SAMPLE_D, "sample_d", 4, "uxXvyYrzZaL")      \
    X(SAMPLE_B_C, "sample_b_c", 5, "cbuvra")       \
    X(SAMPLE_L_C, "sample_l_c", 6, "cluvra")       \
    X(LD, "ld", 7, "uvlr")                         \
    X(GATHER4, "gather4", 8, "uvra")               \
    X(LOD, "lod", 9, "uvra")                       \
    X(RESINFO, "resinfo", 10, "l")                 \
    X(SAMPLEINFO, "sampleinfo", 11, "")            \
    X(GATHER4_C, "gather4_c", 16, "cuvra")         \
    X(GATHER4_PO, "gather4_po", 17, "uvopr")       \
    X(GATHER4_PO_C, "gather4_po_c", 18, "cuvopr")  \
    X(SAMPLE_D_C, "sample_d_c", 20, "cuxXvyYrzZa") \
    X(SAMPLE_LZ, "sample_lz", 24, "uvra")          \
    X(SAMPLE_C_LZ, "sample_c_lz", 25, "cuvra")     \
    X(LD_LZ, "ld_lz", 26, "uvr")                   \
    X(LD2DMS_W, "ld2dms_w", 28, "smnuvr")          \
    X(LD_MCS, "ld_mcs", 29, "uvr")

enum gen_sampler_message {
#define X(name, mnemonic, code, parameters) GEN_##name = (code),
    GEN_SAMPLER_MESSAGES(X)
#undef X
};

struct gen_sampler_info {
    const char *mnemonic, *parameters; /* NULL for an unknown code. */
};

extern const struct gen_sampler_info gen_sampler_messages[32];

/* `sampler` counts within a group of 16; dword 3 of the header selects the group. */
static inline uint32_t gen_sampler_descriptor(enum gen_sampler_message type, unsigned surface,
                                              unsigned sampler, unsigned width)
{
    return (width == 16 ? 2 : 1) << 17 | type << 12 | sampler % 16 << 8 | surface;
}

static inline unsigned gen_sampler_type(uint32_t descriptor)
{
    return gen_bits(descriptor, 16, 12);
}

static inline unsigned gen_sampler_index(uint32_t descriptor)
{
    return gen_bits(descriptor, 11, 8);
}

static inline unsigned gen_sampler_width(uint32_t descriptor)
{
    return gen_bits(descriptor, 18, 17) * 8;
}

enum {
    GEN_SAMPLERS_IN_GROUP = 16,
    GEN_SAMPLER_GROUP_BYTES = 256,
    GEN_SAMPLER_HALF_RETURN = 1 << 30,
    /* In dword 2 of the header. The response gets one more register, whose first dword has a bit
     * for each channel that touched only resident pages. */
    GEN_SAMPLER_RESIDENCY = 1 << 23,
};

/* Dword 2 of the header. Components in `skipped` (red is bit 0) take no room in the response. */
static inline uint32_t gen_sampler_header(int u_offset, int v_offset, int r_offset,
                                          unsigned skipped, unsigned gather_component)
{
    return gather_component << 16 | skipped << 12 | (u_offset & 15) << 8 | (v_offset & 15) << 4 |
           (r_offset & 15);
}
enum { GEN_SAMPLER_OFFSETS = 0xfff };

/* The URB. The header bit is always set: the handles are the header. */
enum gen_urb_operation { GEN_URB_WRITE = 7, GEN_URB_READ = 8 };
enum { GEN_URB_MASKED = 1 << 15, GEN_URB_PER_SLOT = 1 << 17, GEN_URB_MASK_SHIFT = 16 };

static inline uint32_t gen_urb_descriptor(enum gen_urb_operation operation, unsigned slot,
                                          bool per_slot_offsets, bool masked)
{
    return GEN_HEADER_PRESENT | (per_slot_offsets ? GEN_URB_PER_SLOT : 0) |
           (masked ? GEN_URB_MASKED : 0) | slot << 4 | operation;
}

static inline unsigned gen_urb_operation(uint32_t descriptor)
{
    return gen_bits(descriptor, 3, 0);
}

static inline unsigned gen_urb_slot(uint32_t descriptor)
{
    return gen_bits(descriptor, 14, 4);
}

/* The data ports: render cache, constant cache and both data caches share one layout. */
static inline uint32_t gen_port_descriptor(unsigned type, unsigned control, unsigned surface)
{
    return type << 14 | control << 8 | surface;
}

static inline unsigned gen_port_type(uint32_t descriptor)
{
    return gen_bits(descriptor, 18, 14);
}

static inline unsigned gen_port_control(uint32_t descriptor)
{
    return gen_bits(descriptor, 13, 8);
}

/* Render targets. */
enum { GEN_RENDER_WRITE = 12, GEN_RENDER_READ = 13 };

enum gen_render_form {
    GEN_RENDER_SIMD16,
    GEN_RENDER_REPLICATED,
    GEN_RENDER_DUAL_LOW,
    GEN_RENDER_DUAL_HIGH,
    GEN_RENDER_SIMD8,
};

enum {
    GEN_RENDER_UPPER_HALF = 1 << 11, /* Channels 16 to 31. */
    GEN_RENDER_LAST = 1 << 12,
    GEN_RENDER_PER_SAMPLE = 1 << 13,
    GEN_RENDER_HEADER_ALPHA = 1 << 11, /* In dword 0 of the header. */
    GEN_RENDER_HEADER_MASK_AND_DEPTH = 3 << 12,
    GEN_RENDER_HEADER_STENCIL = 1 << 14,
    GEN_RENDER_HEADER_PARTS = 15 << 11, /* All of these, which a read must clear. */
};

static inline uint32_t gen_render_write_descriptor(enum gen_render_form form, unsigned target,
                                                   bool upper_half, bool last)
{
    return gen_port_descriptor(GEN_RENDER_WRITE, form, target) |
           (upper_half ? GEN_RENDER_UPPER_HALF : 0) | (last ? GEN_RENDER_LAST : 0);
}

/* The payload is the two-register header of a write; the response is R, G, B, A. */
static inline uint32_t gen_render_read_descriptor(unsigned width, unsigned target, bool upper_half)
{
    return gen_port_descriptor(GEN_RENDER_READ, width == 8, target) |
           (upper_half ? GEN_RENDER_UPPER_HALF : 0);
}

static inline unsigned gen_render_form(uint32_t descriptor)
{
    return gen_bits(descriptor, 10, 8);
}

/* Data cache 0. The constant cache has the two block reads. */
enum gen_data0_message {
    GEN_BLOCK_READ = 0,
    GEN_UNALIGNED_BLOCK_READ = 1,
    GEN_DWORD_READ = 3,
    GEN_BYTE_READ = 4,
    GEN_FENCE = 7,
    GEN_BLOCK_WRITE = 8,
    GEN_DWORD_WRITE = 11,
    GEN_BYTE_WRITE = 12,
};

enum {
    GEN_SCRATCH_BLOCK = 1 << 18,
    GEN_SCRATCH_BLOCK_WRITE = 1 << 17,
    GEN_SCRATCH_BLOCK_DWORDS = 1 << 16, /* Each dword follows its channel's execution mask. */
    GEN_FENCE_COMMIT = 1 << 13,
};

/* 16, 32, 64 or 128 bytes; dword 2 of the header is the offset in slots of 16 bytes. */
static inline uint32_t gen_block_descriptor(bool write, unsigned bytes, unsigned surface)
{
    return gen_port_descriptor(write ? GEN_BLOCK_WRITE : GEN_BLOCK_READ,
                               bytes == 16 ? 0 : __builtin_ctz(bytes) - 3, surface);
}

/* The same at an offset in bytes, which is a multiple of 4. Shared memory lacks both. */
static inline uint32_t gen_unaligned_block_descriptor(unsigned bytes, unsigned surface)
{
    return gen_block_descriptor(false, bytes, surface) |
           gen_port_descriptor(GEN_UNALIGNED_BLOCK_READ, 0, 0);
}

static inline unsigned gen_block_bytes(uint32_t descriptor)
{
    unsigned code = gen_bits(descriptor, 10, 8);
    return code < 2 ? 16 : 8 << code;
}

/* 1, 2 or 4 registers at an offset in registers, below 4096. The header is r0 as it is. */
static inline uint32_t gen_scratch_block_descriptor(bool write, unsigned registers, unsigned offset)
{
    return GEN_SCRATCH_BLOCK | (write ? GEN_SCRATCH_BLOCK_WRITE : 0) |
           __builtin_ctz(registers) << 12 | offset;
}

static inline unsigned gen_scratch_block_registers(uint32_t descriptor)
{
    return 1U << gen_bits(descriptor, 13, 12);
}

static inline unsigned gen_scratch_block_offset(uint32_t descriptor)
{
    return gen_bits(descriptor, 11, 0);
}

/* A dword per channel, at offsets in dwords. */
static inline uint32_t gen_dword_descriptor(bool write, unsigned width, unsigned surface)
{
    return gen_port_descriptor(write ? GEN_DWORD_WRITE : GEN_DWORD_READ, 2 | (width == 16),
                               surface);
}

/* 1, 2 or 4 bytes per channel, at offsets in bytes. */
static inline uint32_t gen_byte_descriptor(bool write, unsigned width, unsigned bytes,
                                           unsigned surface)
{
    return gen_port_descriptor(write ? GEN_BYTE_WRITE : GEN_BYTE_READ,
                               __builtin_ctz(bytes) << 2 | (width == 16), surface);
}

static inline unsigned gen_scattered_bytes(uint32_t descriptor)
{
    return 1U << gen_bits(descriptor, 11, 10);
}

/* Data cache 1. */
enum gen_data1_message {
    GEN_UNTYPED_READ = 1,
    GEN_UNTYPED_ATOMIC = 2,
    GEN_TYPED_READ = 5,
    GEN_TYPED_ATOMIC = 6,
    GEN_UNTYPED_WRITE = 9,
    GEN_TYPED_WRITE = 13,
    GEN_UNTYPED_FLOAT_ATOMIC = 27,
    /* These take 64-bit addresses, and name no surface. */
    GEN_A64_BYTE_READ = 16,
    GEN_A64_UNTYPED_READ = 17,
    GEN_A64_ATOMIC = 18,
    GEN_A64_BLOCK_READ = 20,
    GEN_A64_UNTYPED_WRITE = 25,
    GEN_A64_BYTE_WRITE = 26,
    GEN_A64_FLOAT_ATOMIC = 29,
};

enum gen_atomic {
    GEN_ATOMIC_AND = 1,
    GEN_ATOMIC_OR,
    GEN_ATOMIC_XOR,
    GEN_ATOMIC_EXCHANGE,
    GEN_ATOMIC_INCREMENT,
    GEN_ATOMIC_DECREMENT,
    GEN_ATOMIC_ADD,
    GEN_ATOMIC_SUBTRACT,
    GEN_ATOMIC_REVERSE_SUBTRACT,
    GEN_ATOMIC_IMAX,
    GEN_ATOMIC_IMIN,
    GEN_ATOMIC_UMAX,
    GEN_ATOMIC_UMIN,
    GEN_ATOMIC_COMPARE_EXCHANGE, /* The value to compare with comes first. */
    GEN_ATOMIC_PREDECREMENT,
};

enum gen_float_atomic { GEN_ATOMIC_FMAX = 1, GEN_ATOMIC_FMIN, GEN_ATOMIC_FCOMPARE_EXCHANGE };

enum { GEN_ATOMIC_RETURNS = 1 << 13 };

/* `components` has a bit for each one that is transferred, x lowest. */
static inline uint32_t gen_untyped_descriptor(bool write, unsigned width, unsigned components,
                                              unsigned surface)
{
    return gen_port_descriptor(write ? GEN_UNTYPED_WRITE : GEN_UNTYPED_READ,
                               (width == 16 ? 1 : 2) << 4 | (~components & 15), surface);
}

/* Typed messages are SIMD8; `high` picks the upper eight of a group of 16 channels. */
static inline uint32_t gen_typed_descriptor(bool write, bool high, unsigned components,
                                            unsigned surface)
{
    return gen_port_descriptor(write ? GEN_TYPED_WRITE : GEN_TYPED_READ,
                               (high ? 2 : 1) << 4 | (~components & 15), surface);
}

static inline unsigned gen_port_components(uint32_t descriptor)
{
    return ~gen_port_control(descriptor) & 15;
}

static inline uint32_t gen_untyped_atomic_descriptor(enum gen_atomic operation, unsigned width,
                                                     bool returns, unsigned surface)
{
    return gen_port_descriptor(GEN_UNTYPED_ATOMIC, returns << 5 | (width <= 8) << 4 | operation,
                               surface);
}

static inline uint32_t gen_float_atomic_descriptor(enum gen_float_atomic operation, unsigned width,
                                                   bool returns, unsigned surface)
{
    return gen_port_descriptor(GEN_UNTYPED_FLOAT_ATOMIC,
                               returns << 5 | (width <= 8) << 4 | operation, surface);
}

static inline uint32_t gen_typed_atomic_descriptor(enum gen_atomic operation, bool high,
                                                   bool returns, unsigned surface)
{
    return gen_port_descriptor(GEN_TYPED_ATOMIC, returns << 5 | high << 4 | operation, surface);
}

static inline unsigned gen_atomic_operation(uint32_t descriptor)
{
    return gen_port_control(descriptor) & 15;
}

static inline bool gen_is_float_atomic(uint32_t descriptor)
{
    unsigned type = gen_port_type(descriptor);
    return type == GEN_UNTYPED_FLOAT_ATOMIC || type == GEN_A64_FLOAT_ATOMIC;
}

/* The values that follow the address. */
static inline unsigned gen_atomic_operand_count(uint32_t descriptor)
{
    unsigned operation = gen_atomic_operation(descriptor);
    if (gen_is_float_atomic(descriptor))
        return operation == GEN_ATOMIC_FCOMPARE_EXCHANGE ? 2 : 1;
    if (operation == GEN_ATOMIC_INCREMENT || operation == GEN_ATOMIC_DECREMENT ||
        operation == GEN_ATOMIC_PREDECREMENT)
        return 0;
    return operation == GEN_ATOMIC_COMPARE_EXCHANGE ? 2 : 1;
}

/* An A64 message starts with a quadword for each channel. */
static inline bool gen_is_a64(uint32_t descriptor)
{
    unsigned type = gen_port_type(descriptor);
    return type >= GEN_A64_BYTE_READ && type != GEN_UNTYPED_FLOAT_ATOMIC;
}

enum {
    GEN_A64_UNALIGNED = 1 << 11, /* Of a block. */
    GEN_A64_BYTES_SIMD16 = 1 << 12,
    GEN_A64_WIDE_ATOMIC = 1 << 12, /* Its operands and its result are quadwords. */
};

static inline uint32_t gen_a64_descriptor(enum gen_data1_message type, unsigned control)
{
    return gen_port_descriptor(type, control, GEN_SURFACE_SCRATCH);
}

static inline uint32_t gen_a64_untyped_descriptor(bool write, unsigned width, unsigned components)
{
    return gen_a64_descriptor(
        write ? GEN_A64_UNTYPED_WRITE : GEN_A64_UNTYPED_READ,
        gen_port_control(gen_untyped_descriptor(write, width, components, 0)));
}

static inline uint32_t gen_a64_byte_descriptor(bool write, unsigned width, unsigned bytes)
{
    return gen_a64_descriptor(write ? GEN_A64_BYTE_WRITE : GEN_A64_BYTE_READ, __builtin_ctz(bytes)
                                                                                  << 2) |
           (width == 16 ? GEN_A64_BYTES_SIMD16 : 0);
}

/* The address is the header's first quadword, and a multiple of 4. */
static inline uint32_t gen_a64_block_descriptor(unsigned bytes)
{
    return gen_a64_descriptor(GEN_A64_BLOCK_READ,
                              gen_port_control(gen_block_descriptor(false, bytes, 0))) |
           GEN_A64_UNALIGNED;
}

/* A64 atomics are SIMD8. `operation` is an enum gen_atomic or gen_float_atomic. */
static inline uint32_t gen_a64_atomic_descriptor(bool floats, unsigned operation, bool wide,
                                                 bool returns)
{
    return gen_a64_descriptor(floats ? GEN_A64_FLOAT_ATOMIC : GEN_A64_ATOMIC, operation) |
           (wide ? GEN_A64_WIDE_ATOMIC : 0) | (returns ? GEN_ATOMIC_RETURNS : 0);
}

/* The pixel interpolator. `data` is a sample number times 16, or y << 4 | x in 1/16 pixel. */
enum gen_interpolation {
    GEN_AT_SHARED_OFFSET,
    GEN_AT_SAMPLE,
    GEN_AT_CENTROID,
    GEN_AT_CHANNEL_OFFSETS,
};

enum { GEN_INTERPOLATE_LINEAR = 1 << 14, GEN_INTERPOLATE_SIMD16 = 1 << 16 };

static inline uint32_t gen_interpolator_descriptor(enum gen_interpolation mode, unsigned width,
                                                   bool upper_half, bool linear, unsigned data)
{
    return (width == 16 ? GEN_INTERPOLATE_SIMD16 : 0) | (linear ? GEN_INTERPOLATE_LINEAR : 0) |
           mode << 12 | upper_half << 11 | data;
}

static inline unsigned gen_interpolation_mode(uint32_t descriptor)
{
    return gen_bits(descriptor, 13, 12);
}

/* Whole descriptors, lengths included. */
enum {
    GEN_FENCE_DESCRIPTOR = 0x0219E000,       /* Data cache 0; r0 in, one register back. */
    GEN_BARRIER_DESCRIPTOR = 0x02000004,     /* Gateway; then `wait n0.0`. */
    GEN_END_COMPUTE_DESCRIPTOR = 0x02000010, /* Thread spawner; a copy of r0. */
};

/* Spills, fills and local arrays: what the statistics count apart from other sends. */
enum gen_scratch_access { GEN_NOT_SCRATCH, GEN_SCRATCH_READ, GEN_SCRATCH_WRITE };

static inline enum gen_scratch_access gen_scratch_access(const struct gen_inst *send)
{
    uint32_t descriptor = send->descriptor;
    if (send->sfid != GEN_SFID_DATA0)
        return GEN_NOT_SCRATCH;
    if (descriptor & GEN_SCRATCH_BLOCK)
        return descriptor & GEN_SCRATCH_BLOCK_WRITE ? GEN_SCRATCH_WRITE : GEN_SCRATCH_READ;
    unsigned surface = gen_surface(descriptor), type = gen_port_type(descriptor);
    if ((surface != GEN_SURFACE_SCRATCH && surface != GEN_SURFACE_STATELESS) || type == GEN_FENCE)
        return GEN_NOT_SCRATCH;
    return type >= GEN_BLOCK_WRITE ? GEN_SCRATCH_WRITE : GEN_SCRATCH_READ;
}

/* Accesses to different spaces never meet. */
enum gen_memory_space { GEN_SPACE_SHARED, GEN_SPACE_SCRATCH, GEN_SPACE_OTHER, GEN_SPACE_COUNT };

/* A bit for each space in which an instruction that orders or accesses memory has a part. */
static inline unsigned gen_memory_spaces(const struct gen_inst *inst)
{
    if (!gen_is_send(inst) || (inst->sfid != GEN_SFID_DATA0 && inst->sfid != GEN_SFID_DATA1) ||
        (inst->sfid == GEN_SFID_DATA0 && gen_port_type(inst->descriptor) == GEN_FENCE))
        return (1U << GEN_SPACE_COUNT) - 1;
    if (gen_scratch_access(inst) != GEN_NOT_SCRATCH)
        return 1U << GEN_SPACE_SCRATCH;
    return 1U << (gen_surface(inst->descriptor) == GEN_SURFACE_SHARED ? GEN_SPACE_SHARED
                                                                      : GEN_SPACE_OTHER);
}

#endif
