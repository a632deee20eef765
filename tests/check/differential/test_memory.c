/* Pointers, bindless arrays and robust access; and the sizes that let a compute shader work. */
#include "tests/check/differential/verdicts.h"

#define PROGRAM(flags)                                                                  \
    "program vulkan " flags " local_size_x=8 local_size_y=1 local_size_z=1\n"           \
    "resource 0 uniforms size=32\nresource 1 storage open_stride=4\n"                   \
    "resource 2 storage binding=1 restrict open_stride=4\nresource 3 global\n"          \
    "resource 4 storage binding=2 bindless open_stride=4\nshader CS\n"                  \
    "%i = system local_index\n%at = ishl %i, 2\n%u = uniform 0, 0\n%v = uniform 0, 4\n" \
    "%n = uniform 0, 8\n%m = uniform 0, 12"
#define STORE "\nstore_memory 2, %at, %r"

static void a_pointer_in_memory_has_memory_too(void **state)
{
#define FOLLOW(offset)                                                                     \
    "%p = pack_64_2x32_split %u, %v\n%w = load_memory.2 3, %p\n"                           \
    "%q = pack_64_2x32_split %w.x, %w.y\n" offset "\n%o = u2u64 %b\n%a = iadd:64 %q, %o\n" \
    "store_memory 3, %a, %i"
    tell_apart(state, STAGE_COMPUTE, PROGRAM(""), FOLLOW("%b = imul %i, 4"),
               FOLLOW("%b = ishl %i, 2"), FOLLOW("%b = imul %i, 8"), "address 0x");
}

static void an_offset_carries_into_the_high_word(void **state)
{
#define LOAD(high) "%low = iadd %u, %b\n" high "\n%a = pack_64_2x32_split %low, %h\n" LOADED
#define LOADED "%x = load_memory 3, %a\n%r = iadd %x.x, 1" STORE
    tell_apart(state, STAGE_COMPUTE, PROGRAM("") "\n%b = imul %i, 64",
               "%p = pack_64_2x32_split %u, %v\n%o = u2u64 %b\n%a = iadd:64 %p, %o\n" LOADED,
               LOAD("%t = ult %low, %b\n%c = b2i32 %t\n%h = iadd %v, %c"), LOAD("%h = ior %v, 0"),
               "of buffer 2");
}

static void each_element_of_a_bindless_array_is_a_buffer_of_its_own(void **state)
{
#define ELEMENT(index) "%e = " index "\nstore_memory resource=4, offset=%at, data=%i, index=%e"
    tell_apart(state, STAGE_COMPUTE, PROGRAM(""), ELEMENT("iadd %u, %u"), ELEMENT("ishl %u, 1"),
               ELEMENT("ishl %u, 2"), "buffer 4 [");
}

static void a_robust_load_gives_zero_past_the_end(void **state)
{
#define BEYOND(value)                                                                              \
    "%s = buffer_size 1\n%t = ult %at, %s.x\n%x = load_memory 1, %at\n%r = bcsel %t, %x.x, " value \
        STORE
    const char *source = "%x = load_memory 1, %at\n%r = ior %x.x, 0" STORE;
    tell_apart(state, STAGE_COMPUTE, PROGRAM("robust"), source, BEYOND("0"), BEYOND("1"),
               "expected 0");
    expect(judged(*state, STAGE_COMPUTE, PROGRAM(""), source, BEYOND("1")), VERDICT_RIGHT, NULL);
}

static void residency_and_the_least_level_count(void **state)
{
#define SPARSE(operands, test) \
    "%t = texture.5 sample, 1, %a, %b" operands "\n%r = bcsel " test ", %t.x, 2.0" COLOR
    const char *source = SPARSE(", min_lod=%a", "%t.s");
    tell_apart(state, STAGE_FRAGMENT, PIXEL, source, source, SPARSE(", min_lod=%a", "-1"),
               "expected 2");
    expect(judged(*state, STAGE_FRAGMENT, PIXEL, source, SPARSE("", "%t.s")), VERDICT_WRONG, NULL);
}

static void a_race_ends_at_the_next_barrier(void **state)
{
#define COUNTED(use) "%o = atomic add, 2, 64, %i\nbarrier\n%x = load_memory 2, 64\n%r = " use STORE
    tell_apart(state, STAGE_COMPUTE, PROGRAM(""), COUNTED("imul %x.x, %i"),
               COUNTED("imul %i, %x.x"), "%j = iand %i, 1\n" COUNTED("imul %j, %x.x"),
               "of buffer 2");
}

static void a_write_stays_in_its_interlock(void **state)
{
#define WRITE "store_memory 1, 0, 5\n"
    tell_apart(state, STAGE_FRAGMENT, "resource 1 storage size=4\nshader FS",
               "begin_interlock\n" WRITE "end_interlock", "begin_interlock\n" WRITE "end_interlock",
               "begin_interlock\nend_interlock\n" WRITE, "interlock");
}

/* Only a row of at least three blocks of 512, in a workgroup that is in range, reaches the last
 * term; and only a stride that is not 0 lets it show. */
#define ROWS(term)                                                                          \
    "%g = system workgroup_x\n%row = imul %g, 8\n%end = iadd %row, 8\n%in = uge %m, %end\n" \
    "if %in\n%blocks = ushr %n, 9\nloop\n%k = phi 0, %l\n%s = phi 0, %sum\n"                \
    "%done = uge %k, %blocks\nbreak_if %done\n%e = imul %k, %u\n%o = ishl %e, 2\n"          \
    "%x = load_memory 1, %o\n%late = uge %k, 2\nif %late\n%y = " term "\nend_if\n"          \
    "%z = phi %y, %x.x\n%sum = iadd %s, %z\n%l = iadd %k, 1\nend_loop\n%r = phi %s\n"       \
    "%place = imul %at, %v\nstore_memory 2, %place, %r\nend_if"

static void sizes_are_found_that_reach_a_late_iteration(void **state)
{
    tell_apart(state, STAGE_COMPUTE, PROGRAM(""), ROWS("imul %x.x, 2"), ROWS("ishl %x.x, 1"),
               ROWS("ishl %x.x, 2"), "of buffer 2");
}

static void a_shader_that_never_gets_to_write_is_unchecked(void **state)
{
    static const char stuck[] =
        "%t = ine %n, 0\nif %t\nloop\n%k = phi %n, %l\n%d = ieq %k, 0\n"
        "break_if %d\n%l = ior %k, %i\nend_loop\n%r = phi %k" STORE "\nend_if";
    expect(judged(*state, STAGE_COMPUTE, PROGRAM(""), stuck, stuck), VERDICT_UNCHECKED,
           "no trial that ends writes");
}

#define FROM_POINTER(offset)                                                 \
    "%p = pack_64_2x32_split %u, %v\n%o = " offset "\n%a = iadd:64 %p, %o\n" \
    "%x = load_memory 3, %a\n%r = iadd %x.x, 1" STORE

static void an_unsigned_offset_may_pass_two_gigabytes(void **state)
{
    tell_apart(state, STAGE_COMPUTE, PROGRAM("") "\n%w = load_memory 1, %at\n%b = ishl %w.x, 2",
               FROM_POINTER("u2u64 %b"), FROM_POINTER("pack_64_2x32_split %b, 0"),
               FROM_POINTER("i2i64 %b"), "of buffer 2");
}

static void an_index_from_a_pointer_may_be_large_or_negative(void **state)
{
#define INDEX PROGRAM("") "\n%w = load_memory 1, %at\n%s = i2i64 %w.x\n%z = u2u64 %w.x"
    tell_apart(state, STAGE_COMPUTE, INDEX, FROM_POINTER("imul:64 %z, 12:64"),
               FROM_POINTER("umul_2x32_64 %w.x, 12"), FROM_POINTER("imul_2x32_64 %w.x, 12"),
               "of buffer 2");
    tell_apart(state, STAGE_COMPUTE, INDEX, FROM_POINTER("imul:64 %s, 12:64"),
               FROM_POINTER("imul_2x32_64 %w.x, 12"), FROM_POINTER("umul_2x32_64 %w.x, 12"),
               "of buffer 2");
}

static void a_large_stride_meets_an_index_that_is_seldom_above_zero(void **state)
{
#define SELDOM                                                          \
    PROGRAM("")                                                         \
    "\n%g = system workgroup_z\n%k = uniform 0, 16\n%j = umod %g, %k\n" \
    "%e = udiv %j, %m"
#define STRIDED(product) "%t = " product "\n" FROM_POINTER("ishl:64 %t, 2")
    tell_apart(state, STAGE_COMPUTE, SELDOM, STRIDED("umul_2x32_64 %n, %e"),
               STRIDED("umul_2x32_64 %e, %n"), STRIDED("imul_2x32_64 %n, %e"), "of buffer 2");
}

static void a_draw_may_start_at_a_negative_vertex(void **state)
{
    tell_apart(state, STAGE_VERTEX, VERTEX "\n%f = system first_vertex",
               "%w = i2i64 %f\n%r = unpack_64_2x32_split_y %w" RESULT, "%r = ishr %f, 31" RESULT,
               "%r = ushr %f, 31" RESULT, "position.x");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_pointer_in_memory_has_memory_too),
        ARENA_TEST(an_offset_carries_into_the_high_word),
        ARENA_TEST(each_element_of_a_bindless_array_is_a_buffer_of_its_own),
        ARENA_TEST(a_robust_load_gives_zero_past_the_end),
        ARENA_TEST(residency_and_the_least_level_count),
        ARENA_TEST(a_race_ends_at_the_next_barrier),
        ARENA_TEST(a_write_stays_in_its_interlock),
        ARENA_TEST(sizes_are_found_that_reach_a_late_iteration),
        ARENA_TEST(a_shader_that_never_gets_to_write_is_unchecked),
        ARENA_TEST(an_unsigned_offset_may_pass_two_gigabytes),
        ARENA_TEST(an_index_from_a_pointer_may_be_large_or_negative),
        ARENA_TEST(a_large_stride_meets_an_index_that_is_seldom_above_zero),
        ARENA_TEST(a_draw_may_start_at_a_negative_vertex),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
