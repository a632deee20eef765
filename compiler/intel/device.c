/* One row for each GPU. docs/contributor/machine-code.md says how to add one. */
#include "intel/device.h"

#include "support/arena.h"

static const struct intel_generation gen9 = {
    .name = "Gen9",
    .encoding = &gen9_encoding,
    .timing = &gen9_timing,
    .max_width = 32,
    .max_dual_source_width = 16,
    .max_stencil_width = 8,
    .workarounds = {.nop_after_pow = true,
                    .read_flags_before_eot = true,
                    .no_overlap_in_last_register = true,
                    .fragment_needs_input = true,
                    .null_texture_has_levels = true /* Wa_1940217 */},
    .lowers = {.cube_coordinates = true,
               .cube_gradients = true,
               .cube_image_size = true,
               .non_uniform = true,
               .advanced_blend = true,
               .image_formats = true,
               .wide_image_atomics = true},
};

/* Bytes can be read, but a result must be at least a word. Division and the roundings have one
 * size, the math unit has no doubles, and a product's factors are at most dwords. */
// clang-format off
#define GEN9_LACKS_SIZES { \
    [IR_ILT] = IR_AT_8, [IR_IGE] = IR_AT_8, [IR_IEQ] = IR_AT_8, \
    [IR_INE] = IR_AT_8, [IR_ULT] = IR_AT_8, [IR_UGE] = IR_AT_8, \
    [IR_IADD] = IR_AT_8, [IR_IADD_SAT] = IR_AT_8, [IR_UADD_SAT] = IR_AT_8, \
    [IR_INEG] = IR_AT_8, [IR_IABS] = IR_AT_8, [IR_IMIN] = IR_AT_8, \
    [IR_IMAX] = IR_AT_8, [IR_UMIN] = IR_AT_8, [IR_UMAX] = IR_AT_8, \
    [IR_IAND] = IR_AT_8, [IR_IOR] = IR_AT_8, [IR_IXOR] = IR_AT_8, \
    [IR_INOT] = IR_AT_8, [IR_ISHL] = IR_AT_8, [IR_ISHR] = IR_AT_8, \
    [IR_USHR] = IR_AT_8, [IR_BCSEL] = IR_AT_8, [IR_READ_FIRST] = IR_AT_8, \
    [IR_READ_INVOCATION] = IR_AT_8, [IR_SHUFFLE] = IR_AT_8, [IR_QUAD_SWIZZLE] = IR_AT_8, \
    [IR_REDUCE] = IR_AT_8, [IR_INCLUSIVE_SCAN] = IR_AT_8, [IR_EXCLUSIVE_SCAN] = IR_AT_8, \
    [IR_IMUL] = IR_AT_8 | IR_AT_64, \
    [IR_IMUL_HIGH] = ALL_BUT_32, [IR_UMUL_HIGH] = ALL_BUT_32, \
    [IR_IDIV] = ALL_BUT_32, [IR_IREM] = ALL_BUT_32, \
    [IR_UDIV] = ALL_BUT_32, [IR_UMOD] = ALL_BUT_32, \
    [IR_FFLOOR] = ALL_BUT_32, [IR_FCEIL] = ALL_BUT_32, \
    [IR_FTRUNC] = ALL_BUT_32, [IR_FROUND_EVEN] = ALL_BUT_32, \
    [IR_FFRACT] = ALL_BUT_32, \
    [IR_FRCP] = IR_AT_64, [IR_FRSQ] = IR_AT_64, [IR_FSQRT] = IR_AT_64, \
    [IR_FSIGN] = IR_AT_64, \
}
// clang-format on

enum { ALL_BUT_32 = IR_ALL_SIZES & ~IR_AT_32 };

const struct intel_device intel_devices[] = {
    {
        .name = "kbl",
        .full_name = "Kaby Lake",
        .generation = &gen9,
        .features =
            {
                .max_resources = 224, /* The binding table's 240, less 16 for render targets. */
                .max_samplers = 256,
                .max_shared_bytes = 64 << 10,
                .max_workgroup_invocations = 1024,
                .max_patch_vertices = 32,
                .max_geometry_vertices = 1024,
                .max_geometry_invocations = 32,
                .lacks_sizes = GEN9_LACKS_SIZES,
                .predicates_arithmetic = true,
                .pushes_inputs = true,
                .has_defined_opcode =
                    {[IR_FLRP] = true, [IR_FAND] = true, [IR_FOR] = true, [IR_FXOR] = true},
                .loads_any_image_format = false,
            },
        .register_count = 128,
        .first_eot_register = 112,
        .max_workgroup_threads = 56,
        .max_scratch_bytes = 2 << 20,
        .max_push_registers = 64,
        .max_attribute_slots = 30, /* The most that a thread's URB read can hold. */
        .max_urb_slots = 2048,
        .max_samples = 16,
    },
};

const unsigned intel_device_count = ARRAY_LENGTH(intel_devices);

const struct intel_device *intel_find_device(const char *name)
{
    for (unsigned at = 0; at < intel_device_count; at++) {
        if (!strcmp(intel_devices[at].name, name))
            return &intel_devices[at];
    }
    return NULL;
}

struct options intel_default_options(void)
{
    struct options options = default_options();
    intel_set_device(&options, INTEL_DEFAULT_DEVICE);
    return options;
}
