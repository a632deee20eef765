/* Accesses to memory and textures: which messages they become, and that those compute what the
 * interpreter does, at every width and with few registers. */
#include "intel/isa/code.h"
#include "intel/isa/messages.h"
#include "tests/compiler/intel/compiling.h"

#define RESOURCES                                                           \
    "resource 0 uniforms size=256\n"                                        \
    "resource 1 storage \"In\" readonly restrict open_stride=4\n"           \
    "resource 2 storage \"Out\" binding=1 open_stride=4\n"                  \
    "resource 3 shared size=256\n"                                          \
    "resource 4 global\n"                                                   \
    "resource 5 uniform_block \"Block\" binding=2 size=512\n"               \
    "resource 6 storage \"Many\" binding=3 bindless open_stride=4\n"        \
    "resource 7 texture \"T\" binding=4 bindless dimension=2d type=float\n" \
    "resource 8 image \"I\" binding=5 bindless dimension=2d type=uint format=33\n"

/* %i is the invocation, %own the offset of 16 bytes of its own, %common a multiple of 16 that all
 * share, %pick a small number that all share, and %base a device address. */
#define VALUES                  \
    "shader CS\n"               \
    "%i = system local_index\n" \
    "%own = ishl %i, 4\n"       \
    "%word = uniform 0, 8\n"    \
    "%pick = iand %word, 3\n"   \
    "%common = ishl %pick, 4\n" \
    "%low = uniform 0, 0\n"     \
    "%high = uniform 0, 4\n"    \
    "%base = pack_64_2x32_split %low, %high\n"

#define OWN_ADDRESS "%wide = u2u64 %own\n%address = iadd:64 %base, %wide\n"

struct expectation {
    const char *message; /* A part of its name in the listing. */
    unsigned count;
};

#define EXPECT(...) ((const struct expectation[]){__VA_ARGS__, {0}})

static void expect_messages(struct arena *arena, const struct gen_binary *binary,
                            const struct expectation *expected)
{
    struct gen_program program =
        gen_decode(arena, binary->device, (struct gen_code){binary->code, binary->size});
    for (; expected->message; expected++) {
        unsigned count = 0;
        for (uint32_t at = 0; at < program.count; at++) {
            char text[GEN_TEXT_SIZE];
            gen_format(text, &program.insts[at]);
            count += gen_is_send(&program.insts[at]) && strstr(text, expected->message);
        }
        if (count != expected->count) {
            gen_print(arena, stderr, program);
            fail_msg("%u of \"%s\", not %u", count, expected->message, expected->count);
        }
    }
}

/* The expected messages are those of SIMD16. */
static void run_compute(void **state, const char *settings, const char *body,
                        const struct expectation *expected)
{
    struct arena *arena = *state;
    for (unsigned width = 8; width <= 32; width *= 2) {
        const char *text = arena_format(arena,
                                        "program vulkan %s local_size_x=32 local_size_y=1 "
                                        "local_size_z=1 subgroup_size=%u\n%s%s",
                                        settings, width, RESOURCES VALUES, body);
        struct options options = intel_default_options();
        options.registers = width == 8 ? 24 : options.registers;
        struct intel_result result = compile_and_run(arena, options, text);
        if (width == 16)
            expect_messages(arena, result.binaries, expected);
    }
}

static void narrow_and_unaligned_values_are_scattered_by_bytes(void **state)
{
    run_compute(state, "",
                "%odd = iadd %own, 1\n"
                "%even = iadd %own, 2\n"
                "%later = iadd %own, 7\n"
                "%b = load_memory.1:8 resource=1, offset=%odd\n"
                "%h = load_memory.1:16 resource=1, offset=%even\n"
                "%w = load_memory.1 unaligned resource=1, offset=%later\n"
                "store_memory resource=2, offset=%odd, data=%b.x\n"
                "store_memory resource=3, offset=%i, data=%b.x\n"
                "store_memory resource=2, offset=%even, data=%h.x\n"
                "store_memory unaligned resource=2, offset=%later, data=%w.x\n",
                EXPECT({"byte read bytes=1", 1}, {"byte read bytes=2", 1}, {"byte read bytes=4", 1},
                       {"byte write bytes=1 shared", 1}, {"byte write", 4}));
}

static void device_addresses_take_a64_messages(void **state)
{
    run_compute(state, "",
                OWN_ADDRESS "%last = iadd:64 %address, 14:64\n"
                            "%v = load_memory.3 resource=4, offset=%address\n"
                            "%h = load_memory.1:16 resource=4, offset=%last\n"
                            "%byte = u2u8 %v.z\n"
                            "%sum = u2u32 %h.x\n"
                            "store_memory resource=4, offset=%address, data=%v.z, %sum, %v.x\n"
                            "store_memory resource=4, offset=%last, data=%byte\n",
                EXPECT({"a64 untyped read xz", 1}, {"a64 byte read bytes=2", 1},
                       {"a64 untyped write xyz", 1}, {"a64 byte write bytes=1", 1}));
}

static void atomics_on_addresses_have_eight_channels(void **state)
{
    run_compute(state, "",
                OWN_ADDRESS "%second = iadd:64 %address, 8:64\n"
                            "%third = iadd:64 %address, 12:64\n"
                            "%f = u2f32 %i\n"
                            "%a = atomic.1:64 compare_exchange, resource=4, offset=%address, "
                            "data=%wide, %address\n"
                            "%b = atomic.1 add, resource=4, offset=%second, data=1\n"
                            "%c = atomic.1 fmax, resource=4, offset=%third, data=%f\n"
                            "%top = unpack_64_2x32_split_y %a.x\n"
                            "store_memory resource=2, offset=%own, data=%top, %b.x, %c.x\n",
                EXPECT({"a64 atomic compare_exchange bytes=8", 2}, {"a64 atomic increment", 2},
                       {"a64 atomic fmax", 2}));
}

static void float_atomics_on_surfaces_have_all_channels(void **state)
{
    run_compute(state, "",
                "%f = u2f32 %i\n"
                "%a = atomic.1 fmin, resource=2, offset=%own, data=%f\n"
                "%next = iadd %own, 4\n"
                "store_memory resource=2, offset=%next, data=%a.x\n",
                EXPECT({"untyped atomic fmin", 1}));
}

static void wide_atomics_find_the_address_of_a_buffer(void **state)
{
    const char *body = "%wide = u2u64 %own\n"
                       "%a = atomic.1:64 umax, resource=2, offset=%own, data=%base\n"
                       "%b = atomic.1:64 add, resource=6, offset=%own, data=%wide, index=%pick\n"
                       "%both = ixor:64 %a.x, %b.x\n"
                       "%top = unpack_64_2x32_split_y %both\n"
                       "%next = iadd %own, 8\n"
                       "store_memory resource=2, offset=%next, data=%top\n";
    const struct expectation *expected = EXPECT({"a64 block read bytes=16", 2}, {"bytes=8", 4});
    run_compute(state, "", body, expected);
    run_compute(state, "robust", body, expected);
}

static void a_robust_wide_atomic_stays_inside_its_buffer(void **state)
{
    run_compute(state, "robust",
                "%slot = ishl %i, 2\n"
                "%far = ishl %i, 27\n"
                "%a = atomic.1:64 exchange, resource=6, offset=%far, data=%base\n"
                "%top = unpack_64_2x32_split_y %a.x\n"
                "store_memory resource=3, offset=%slot, data=%top\n",
                EXPECT({"a64 atomic exchange", 2}));
}

#define THREE_LOADS(resource, first, size)                         \
    "%second = iadd" size " " first ", 16" size "\n"               \
    "%third = iadd" size " " first ", 32" size "\n"                \
    "%a = " resource ", offset=" first "\n"                        \
    "%b = " resource ", offset=%second\n"                          \
    "%c = " resource ", offset=%third\n"                           \
    "%x = iadd %a.x, %i\n%y = ixor %b.w, %i\n%z = iadd %c.w, %i\n" \
    "store_memory resource=2, offset=%own, data=%x, %y, %z\n"

static void neighbours_at_a_uniform_address_share_a_block(void **state)
{
    run_compute(state, "", THREE_LOADS("load_memory.4 resource=1", "%common", ""),
                EXPECT({"unaligned block read bytes=64", 1}, {" read ", 1}));
    run_compute(state, "", THREE_LOADS("load_ubo.4 resource=5", "%common", ""),
                EXPECT({"constant unaligned block read bytes=64", 1}, {" read ", 1}));
}

static void a_block_of_global_memory_ends_with_a_wanted_word(void **state)
{
    run_compute(state, "", THREE_LOADS("load_memory.4 resource=4", "%base", ":64"),
                EXPECT({"a64 block read bytes=32", 1}, {"a64 untyped read w", 1}, {" read ", 2}));
}

static void what_no_block_may_read_takes_one_channel(void **state)
{
    run_compute(state, "robust", THREE_LOADS("load_memory.4 resource=1", "%common", ""),
                EXPECT({"block", 0}, {"send (1)", 3}));
    run_compute(state, "",
                "%a = load_memory.3 resource=1, offset=%common\n"
                "%x = iadd %a.x, %i\n%z = iadd %a.z, %i\n"
                "store_memory resource=2, offset=%own, data=%x, %z\n",
                EXPECT({"block", 0}, {"untyped read xz", 1}, {"send (1)", 1}));
}

static void a_block_is_not_read_before_a_store_that_may_change_it(void **state)
{
    run_compute(state, "",
                "%first = ieq %i, 0\n"
                "if %first\n"
                "%a = load_memory.4 resource=2, offset=0\n"
                "%x = iadd %a.x, %a.w\n"
                "store_memory resource=2, offset=16, data=%x\n"
                "%b = load_memory.4 resource=2, offset=16\n"
                "%y = iadd %b.x, %b.w\n"
                "store_memory resource=2, offset=32, data=%y\n"
                "end_if\n",
                EXPECT({"block read bytes=16", 2}));
}

static void bindless_arrays_are_named_by_handles(void **state)
{
    run_compute(state, "",
                "%u = u2f32 %i\n"
                "%t = texture.2 sample_lod, resource=7, at=%u, %u, lod=1.0, index=%pick, "
                "sampler_index=5, bindless_sampler=1\n"
                "%p = load_image.1 resource=8, at=%i, 1, index=2\n"
                "store_memory resource=6, offset=%own, data=%t.y, %p.x, index=%pick\n",
                EXPECT({"sample_l bindless", 1}, {"typed read x bindless", 2},
                       {"untyped write xy bindless", 1}));
}

static void residency_comes_after_the_texels(void **state)
{
    run_compute(state, "",
                "%u = u2f32 %i\n"
                "%t = texture.5 sample_lod, resource=7, at=%u, %u, lod=1.0\n"
                "%g = texture.5 sample_gradient, resource=7, at=%u, 0.5, ddx=%u, 1.0, ddy=2.0, %u\n"
                "%m = texture.1 sample_gradient, resource=7, at=%u, 0.5, ddx=%u, 1.0, ddy=2.0, %u, "
                "min_lod=%u\n"
                "store_memory resource=2, offset=%own, data=%t.z, %t.s, %g.s, %m.x\n",
                EXPECT({"sample_l", 1}, {"sample_d", 4}));
}

static void a_fence_with_nothing_to_order_is_left_out(void **state)
{
    run_compute(state, "",
                "memory_barrier\n"
                "%slot = ishl %i, 2\n"
                "store_memory resource=3, offset=%slot, data=%i\n"
                "memory_barrier\nbarrier\nmemory_barrier\n"
                "%a = load_memory.1 resource=3, offset=%common\n"
                "%x = iadd %a.x, %i\n"
                "store_memory resource=2, offset=%own, data=%x\n",
                EXPECT({"fence", 1}, {"barrier", 1}, {"send (1)", 2}));
}

static void subgroups_are_threads(void **state)
{
    run_compute(state, "",
                "%lane = system subgroup_invocation\n"
                "%size = system subgroup_size\n"
                "%id = system subgroup_id\n"
                "store_memory resource=2, offset=%own, data=%lane, %size, %id\n",
                EXPECT({"untyped write xyz", 1}));
}

static void the_interlock_waits_for_earlier_pixels(void **state)
{
    struct intel_result result =
        compile_and_run(*state, intel_default_options(),
                        "program vulkan robust\n" RESOURCES "shader FS\n"
                        "%x = system pixel_x\n%at = ishl %x, 3\n%wide = u2u64 %x\n"
                        "begin_interlock\n"
                        "%a = atomic.1:64 add, resource=2, offset=%at, data=%wide\n"
                        "end_interlock\n"
                        "output 0, 1.0\n");
    expect_messages(*state, result.binaries, EXPECT({"sendc (1)", 1}, {"fence", 2}));
}

static void a_device_address_after_a_discard_is_read_under_the_mask(void **state)
{
    for (unsigned discards = 0; discards < 2; discards++) {
        const char *text = arena_format(
            *state,
            "program vulkan\n" RESOURCES "shader FS\n"
            "%%low = uniform 0, 0\n%%high = uniform 0, 4\n%%base = pack_64_2x32_split %%low, "
            "%%high\n"
            "%%x = system pixel_x\n%%left = ult %%x, 2\n%s"
            "%%a = load_memory.4 resource=4, offset=%%base\noutput 0, %%a.x\noutput 3, %%a.w\n",
            discards ? "discard_if %left\n" : "");
        expect_messages(*state, compile_and_run(*state, intel_default_options(), text).binaries,
                        EXPECT({"a64 block read", !discards}, {"send (1)", 0}));
    }
}

static void robust_access_clears_what_is_pushed_from_past_the_end(void **state)
{
    compile_and_run(*state, intel_default_options(),
                    "program vulkan robust\n"
                    "resource 1 uniform_block \"Block\" size=40\n"
                    "shader VS\n"
                    "%a = uniform 1, 4\n%b = uniform 1, 36\n%c = uniform 1, 44\n"
                    "%d = uniform 1, 136\n"
                    "output 4, %a\noutput 5, %b\noutput 6, %c\noutput 7, %d\n");
}

static void offsets_that_vary_go_in_the_header(void **state)
{
    run_compute(
        state, "",
        "%u = u2f32 %i\n"
        "%a = texture.1 sample_lod, resource=7, at=%u, %u, lod=1.0, offsets=%word\n"
        "%b = texture.5 sample_lod, resource=7, at=%u, %u, lod=2.0, offsets=%low, "
        "sampler_index=%pick, bindless_sampler=1\n"
        "%c = texture.2 sample_lod, resource=7, at=%u, %u, lod=3.0, offsets=0xf70, sampler=20\n"
        "store_memory resource=2, offset=%own, data=%a.x, %b.z, %b.s, %c.y\n",
        EXPECT({"sample_l", 3}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(narrow_and_unaligned_values_are_scattered_by_bytes),
        ARENA_TEST(device_addresses_take_a64_messages),
        ARENA_TEST(atomics_on_addresses_have_eight_channels),
        ARENA_TEST(float_atomics_on_surfaces_have_all_channels),
        ARENA_TEST(wide_atomics_find_the_address_of_a_buffer),
        ARENA_TEST(a_robust_wide_atomic_stays_inside_its_buffer),
        ARENA_TEST(neighbours_at_a_uniform_address_share_a_block),
        ARENA_TEST(a_block_of_global_memory_ends_with_a_wanted_word),
        ARENA_TEST(what_no_block_may_read_takes_one_channel),
        ARENA_TEST(a_block_is_not_read_before_a_store_that_may_change_it),
        ARENA_TEST(bindless_arrays_are_named_by_handles),
        ARENA_TEST(residency_comes_after_the_texels),
        ARENA_TEST(a_fence_with_nothing_to_order_is_left_out),
        ARENA_TEST(subgroups_are_threads),
        ARENA_TEST(the_interlock_waits_for_earlier_pixels),
        ARENA_TEST(a_device_address_after_a_discard_is_read_under_the_mask),
        ARENA_TEST(robust_access_clears_what_is_pushed_from_past_the_end),
        ARENA_TEST(offsets_that_vary_go_in_the_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
