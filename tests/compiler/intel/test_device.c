/* A GPU with other limits or other tables needs a device and nothing else: the back end, the
 * validator and the simulator all follow it. */
#include "tests/compiler/intel/compiling.h"

#include "intel/isa/encoding.h"
#include "intel/isa/timing.h"
#include "intel/simulator/simulator.h"
#include "tests/compiler/ir/cases.h"

/* A copy of the default device and of all that it points to, for a test to change. */
struct variant {
    struct arena *arena;
    struct intel_device device;
    struct intel_generation generation;
    struct gen_encoding encoding;
    struct gen_timing_table timing;
    struct options options;
    const char *text;
    struct gen_binary binary;
};

static struct variant *new_variant(struct arena *arena)
{
    const struct intel_generation *generation = INTEL_DEFAULT_DEVICE->generation;
    struct variant *variant = NEW(arena, struct variant);
    *variant = (struct variant){.arena = arena,
                                .device = *INTEL_DEFAULT_DEVICE,
                                .generation = *generation,
                                .encoding = *generation->encoding,
                                .timing = *generation->timing,
                                .options = default_options()};
    variant->device.full_name = "Variant";
    variant->device.generation = &variant->generation;
    variant->generation.encoding = &variant->encoding;
    variant->generation.timing = &variant->timing;
    intel_set_device(&variant->options, &variant->device);
    return variant;
}

static struct gen_binary first_binary(struct variant *variant, const char *text)
{
    return compile_and_run(variant->arena, variant->options, text).binaries[0];
}

static void compile_text(void *argument)
{
    struct variant *variant = argument;
    first_binary(variant, variant->text);
}

static void load_binary(void *argument)
{
    struct variant *variant = argument;
    simulator_load(variant->arena, &variant->binary);
}

static void expect_refusal(struct variant *variant, void (*work)(void *), const char *expected)
{
    const char *refusal = arena_attempt(variant->arena, work, variant);
    if (!refusal || !strstr(refusal, expected))
        fail_msg("expected \"%s\", not: %s", expected, refusal ? refusal : "no refusal");
}

/* `count` values that all live across a branch. */
static const char *live_values(struct arena *arena, unsigned count)
{
    const char *text = "shader VS\n%v0 = input 0\n%w = input 1\n";
    for (unsigned at = 1; at <= count; at++)
        text = arena_format(arena, "%s%%v%u = iadd %%v%u, %%w\n", text, at, at - 1);
    text = arena_format(
        arena, "%s%%t = ilt %%v0, %%w\nif %%t\n%%e = inot %%w\nend_if\n%%s0 = phi %%e, %%w\n",
        text);
    for (unsigned at = 1; at <= count; at++)
        text = arena_format(arena, "%s%%s%u = ixor %%s%u, %%v%u\n", text, at, at - 1, at);
    return arena_format(arena, "%soutput 1.x, %%s%u\n", text, count);
}

static void every_row_fits_the_arrays_and_is_found_by_name(void **state)
{
    (void)state;
    for (const struct intel_device *device = intel_devices;
         device < intel_devices + intel_device_count; device++) {
        assert_ptr_equal(intel_find_device(device->name), device);
        assert_in_range(device->register_count, device->first_eot_register + 1, GEN_MAX_REGISTERS);
        assert_in_range(device->max_push_registers, 1, GEN_MAX_PUSH_REGISTERS);
        assert_in_range(device->features.max_resources, 1, IR_MAX_RESOURCES);
        assert_true(device->max_workgroup_threads * device->generation->max_width >=
                    device->features.max_workgroup_invocations);
    }
    assert_null(intel_find_device("no such GPU"));
}

static void a_smaller_register_file_spills_and_rejects_other_code(void **state)
{
    struct variant *variant = new_variant(*state);
    const char *text = live_values(*state, 80);
    variant->binary = first_binary(variant, text);
    assert_int_equal(variant->binary.counts.spills, 0);

    variant->device.register_count = 64;
    variant->device.first_eot_register = 48;
    struct gen_counts counts = first_binary(variant, text).counts;
    assert_true(counts.spills > 0 && counts.registers <= 64);
    expect_refusal(variant, load_binary, "no such register");
}

static void fewer_threads_need_a_wider_workgroup(void **state)
{
    struct variant *variant = new_variant(*state);
    variant->text = "program local_size_x=128 local_size_y=1 local_size_z=1\nshader CS\n";
    variant->binary = first_binary(variant, variant->text);
    assert_int_equal(variant->binary.width, 16);
    variant->device.max_workgroup_threads = 4;
    assert_int_equal(first_binary(variant, variant->text).width, 32);
    expect_refusal(variant, load_binary, "more threads");
    variant->device.max_workgroup_threads = 3;
    expect_refusal(variant, compile_text, "limit of 96 invocations");
}

static void uniforms_beyond_the_push_registers_are_loaded(void **state)
{
    struct variant *variant = new_variant(*state);
    const char *text = "resource 0 uniforms size=256\nshader VS\n%s0 = input 0\n";
    for (unsigned at = 0; at < 64; at++)
        text = arena_format(*state, "%s%%u%u = uniform 0, %u\n%%s%u = iadd %%s%u, %%u%u\n", text,
                            at, 4 * at, at + 1, at, at);
    text = arena_format(*state, "%soutput 1.x, %%s64\n", text);
    assert_int_equal(first_binary(variant, text).counts.sends, 1);
    variant->device.max_push_registers = 4;
    struct gen_binary binary = first_binary(variant, text);
    assert_true(binary.layout.push_count <= 4 * 8 && binary.counts.sends > 1);
    variant->options.registers = 64;
    assert_true(first_binary(variant, text).layout.push_count <= 4 * 8);
}

static void refusals_name_the_devices_limits(void **state)
{
    struct variant *variant = new_variant(*state);
    variant->text = "shader VS\nvariable 0 lengths=20000\n%i = input 0.x\n%a = input 1.x\n"
                    "store_variable 0, 0, %i, %a\noutput 1.x, %a\n";
    variant->device.max_scratch_bytes = 512 << 10;
    expect_refusal(variant, compile_text, "limit of 0.5 MB");
    variant->device.max_attribute_slots = 1;
    expect_refusal(variant, compile_text, "2 attributes, over the limit of 1");

    variant->text = "program input_vertices=1 invocations=1 max_vertices=64\n"
                    "shader GS\nend_vertices 0\n";
    variant->device.max_urb_slots = 64;
    expect_refusal(variant, compile_text, "limit of 1 KB");

    variant->text = live_values(*state, 200);
    variant->device.max_attribute_slots = 2;
    variant->device.max_scratch_bytes = 1 << 10;
    expect_refusal(variant, compile_text, "the spills of the VS are over the limit");
}

static void what_a_generation_lacks_is_avoided_or_refused(void **state)
{
    struct variant *variant = new_variant(*state);
    variant->text = "resource 1 texture dimension=2d type=float\nshader VS\n%u = input 0\n"
                    "%t = texture.1 fetch, resource=1, at=%u, %u\n%r = bit_count %t.x\n"
                    "output 1.x, %r\n";
    variant->binary = first_binary(variant, variant->text);
    variant->encoding.sampler_messages &= ~(1U << GEN_LD_LZ);
    first_binary(variant, variant->text); /* The simulator would fault on `ld_lz`. */

    variant->encoding.opcodes.code[GEN_CBIT] = 0;
    expect_refusal(variant, load_binary, "no such opcode");
    variant->encoding.sampler_messages &= ~(1U << GEN_LD);
    expect_refusal(variant, compile_text, "Variant has no ld message");
}

static void cycles_follow_the_timing_table(void **state)
{
    struct variant *variant = new_variant(*state);
    const char *text = "shader VS\n%a = input 0\n%b = fsqrt %a\noutput 1.x, %b\n";
    uint32_t before = first_binary(variant, text).counts.cycles;
    variant->timing.costs[GEN_COST_MATH].result.base += 100;
    assert_in_range(first_binary(variant, text).counts.cycles, before + 90, before + 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_fits_the_arrays_and_is_found_by_name),
        ARENA_TEST(a_smaller_register_file_spills_and_rejects_other_code),
        ARENA_TEST(fewer_threads_need_a_wider_workgroup),
        ARENA_TEST(uniforms_beyond_the_push_registers_are_loaded),
        ARENA_TEST(refusals_name_the_devices_limits),
        ARENA_TEST(what_a_generation_lacks_is_avoided_or_refused),
        ARENA_TEST(cycles_follow_the_timing_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
