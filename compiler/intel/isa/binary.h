/* A compiled shader: its machine code, its counts, and everything that a driver would have to
 * program into the hardware to run it. The simulator is given this and nothing else. */
#ifndef INTEL_ISA_BINARY_H
#define INTEL_ISA_BINARY_H

#include "intel/device.h"
#include "ir/ir.h"

/* Binding table: the render targets, the same again for reading, then the resources in order.
 * Shared memory and scratch have the hardware's own indices. */
enum { GEN_FIRST_TARGET_READ = IR_TARGET_COUNT, GEN_FIRST_RESOURCE = 2 * IR_TARGET_COUNT };

/* In place of a resource: what else a pushed dword may be.
 *
 * The descriptors of a bindless array lie side by side, and the binding table has the first. */
enum gen_push_kind {
    GEN_PUSH_SURFACES = 0xfff0, /* The handle of the first surface of the array `offset`. */
    GEN_PUSH_SAMPLERS,          /* The address of the first sampler of the array `offset`. */
    /* The address of the record of the buffer `offset`, after which come those of the rest of its
     * array. The high half is the next dword. */
    GEN_PUSH_RECORDS,
    GEN_PUSH_RECORDS_HIGH,
    /* A bit for each of the 32 pushed dwords from `offset` on: it lies inside its buffer. */
    GEN_PUSH_BOUNDS,
    GEN_PUSH_PADDING = 0xfffe,
    GEN_PUSH_IMMEDIATE = 0xffff, /* A constant of the shader's, which `offset` holds. */
};

/* A buffer's record has its 64-bit address, then its size rounded down to whole quadwords. */
enum { GEN_RECORD_SIZE_BYTE = 8, GEN_RECORD_BYTES = 16 };

/* One pushed dword. */
struct gen_push {
    uint32_t resource, offset;
};

enum {
    GEN_NO_LOCATION = 0xffff,
    GEN_SYSTEM_LOCATION = 0x8000, /* Plus an enum ir_system: one that the vertex fetcher gives. */
};

/* Storage in slots of four dwords, and the location that each dword holds. */
struct gen_entry {
    uint32_t slots;
    uint16_t *locations;
};

/* The set-up unit reads a run of a vertex's slots, from an even one on. It can put any of them in
 * the first few of a fragment shader's inputs; the others are the run's own, in order. */
enum { GEN_SETUP_SLOTS = 32, GEN_SWIZZLED_SLOTS = 16 };

struct gen_layout {
    /* The payload: the stage's fixed part, then from `push_register` the constants, then from
     * `input_register` the pushed inputs. A compute shader has there one register whose first
     * dword is the thread's index in its group, and then any `local_indices`. */
    uint32_t push_register, input_register, payload_registers;
    uint32_t push_count; /* A multiple of 8. */
    const struct gen_push *push;

    /* Vertex shader: its attributes. Fragment shader: its attribute slots. Other stages: one
     * vertex of the stage before. */
    struct gen_entry inputs;
    struct gen_entry outputs; /* One vertex. */
    /* Both tessellation stages: a patch up to its first vertex, with the two header slots. */
    struct gen_entry patch;
    /* Geometry: leading slots of each vertex that are pushed, an even number. Tessellation
     * evaluation: likewise of the patch entry. */
    uint32_t pushed_slots;

    uint32_t scratch_bytes; /* For each thread. */

    struct {
        uint32_t barycentrics; /* A bit for each enum ir_barycentric. */
        bool depth, w, sample_offsets, coverage;
        uint64_t flat_slots;
        /* The vertices that reach the set-up unit, and the slot from which on it reads them. */
        struct gen_entry vertex;
        uint32_t first_read_slot;
        /* Present in the render target writes. */
        bool writes_depth, writes_stencil, writes_sample_mask, dual_source, discards;
        uint8_t written_components[IR_SLOT_SECOND_SOURCE + 1]; /* The others hold anything. */
    } fragment;
    struct {
        bool primitive_id;
        int32_t static_count;   /* Of vertices; -1 if the entry begins with the count. */
        uint32_t control_slots; /* Even. */
        uint32_t vertex_slots;  /* From one vertex to the next; even. */
    } geometry;
    bool local_indices; /* Compute: the driver pushes each channel's index in its group. */
    uint32_t threads;   /* For one workgroup, or one patch of a tessellation control shader. */
};

struct gen_counts {
    uint32_t instructions, loops, cycles, spills, fills, sends, registers;
    uint32_t peak_registers; /* Before spilling, so it may be more than the hardware has. */
    uint64_t weighted_cycles;
};

struct gen_binary {
    const struct intel_device *device;
    enum stage stage;
    uint32_t width;
    const uint8_t *code;
    uint32_t size;
    struct gen_layout layout;
    struct gen_counts counts;
};

#endif
