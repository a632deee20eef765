/* Pairs of programs: a legal rewrite must be right, and its near miss wrong. */
#include "tests/check/differential/verdicts.h"

static void sums_may_be_reordered(void **state)
{
    tell_apart(state, STAGE_VERTEX, VERTEX, "%s = fadd %a, %b\n%r = fadd %s, %c" RESULT,
               "%s = fadd %c, %b\n%r = fadd %s, %a" RESULT,
               "%s = fadd %c, %b\n%r = ffma %a, 1.0001, %s" RESULT, "position.x of vertex");
}

static void exact_sums_may_not(void **state)
{
    tell_apart(state, STAGE_VERTEX, VERTEX, "%s = fadd exact %a, %b\n%r = fadd exact %s, %c" RESULT,
               "%s = fadd %b, %a\n%r = fadd %c, %s" RESULT,
               "%s = fadd %c, %b\n%r = fadd %s, %a" RESULT, "attribute 0.z = ");
}

static void ties_are_tried(void **state)
{
    tell_apart(state, STAGE_VERTEX, VERTEX, "%t = flt %a, 0.37\n%r = b2f32 %t" RESULT,
               "%t = flt %a, 0.37\n%r = iand %t, 1.0" RESULT,
               "%t = fge 0.37, %a\n%r = b2f32 %t" RESULT, "attribute 0.x = 0.37");
}

static void a_rare_case_is_reached(void **state)
{
    tell_apart(state, STAGE_VERTEX, VERTEX "\n%u = uniform 0, 0\n%t = ieq %u, 48611",
               "if %t\n%s = iadd %a, %b\nend_if\n%r = phi %s, %c" RESULT,
               "%s = iadd %a, %b\n%r = bcsel %t, %s, %c" RESULT, "%r = ior %c, 0" RESULT, "48611");
}

static void signs_of_integers_count(void **state)
{
    tell_apart(state, STAGE_VERTEX, VERTEX, "%r = idiv %a, 2" RESULT,
               "%s = ushr %a, 31\n%t = iadd %a, %s\n%r = ishr %t, 1" RESULT,
               "%r = ishr %a, 1" RESULT, NULL);
}

static void loops_are_followed(void **state)
{
    tell_apart(state, STAGE_VERTEX, VERTEX "\n%n = iand %a, 7",
               "loop\n%i = phi 0, %j\n%s = phi 0, %t\n%d = uge %i, %n\nbreak_if %d\n"
               "%j = iadd %i, 1\n%t = iadd %s, %b\nend_loop\n%r = phi %s" RESULT,
               "%r = imul %n, %b" RESULT, "%m = umax %n, 1\n%r = imul %m, %b" RESULT, NULL);
}

static void an_endless_loop_is_never_right(void **state)
{
    static const char endless[] = "loop\n%i = phi 1, %j\n%d = ieq %i, 0\nbreak_if %d\n"
                                  "%j = ior %i, %a\nend_loop\n%r = phi %i" RESULT;
    expect(judged(*state, STAGE_VERTEX, VERTEX, endless, endless), VERDICT_UNCHECKED, "loop");
    expect(judged(*state, STAGE_VERTEX, VERTEX, "output 1.x, 0", endless), VERDICT_WRONG, "loop");
}

static void only_an_undefined_value_may_change(void **state)
{
    tell_apart(state, STAGE_VERTEX, VERTEX "\n%t = flt %a, %b", "%r = bcsel %t, %c, undef" RESULT,
               "output 1.x, %c", "output 1.x, undef", "an undefined value");
}

static void every_texture_parameter_counts(void **state)
{
#define SAMPLE(operands) "%t = texture.2 " operands "\noutput 0.x, %t.y"
    static const char *const others[] = {
        SAMPLE("sample_lod, resource=1, at=%b, %a, lod=1.0"),
        SAMPLE("sample_lod, resource=1, at=%a, %b, lod=0.0"),
        SAMPLE("sample_bias, resource=1, at=%a, %b, lod=1.0"),
        SAMPLE("sample_lod, resource=1, at=%a, %b, lod=1.0, offset_v=1"),
        SAMPLE("sample_lod, resource=1, at=%a, %b, lod=1.0, sampler=1"),
        SAMPLE("sample_lod, resource=1, at=%a, %b, lod=1.0, reference=0.0"),
    };
    for (size_t at = 0; at < ARRAY_LENGTH(others); at++) {
        tell_apart(state, STAGE_FRAGMENT, PIXEL,
                   "%s = fmul %a, 0.1\n%u = fmul %s, 10.0\n" SAMPLE(
                       "sample_lod, resource=1, at=%u, %b, lod=1.0"),
                   SAMPLE("sample_lod, resource=1, at=%a, %b, lod=1.0"), others[at], "color 0.x");
    }
}

static void a_derivative_stays_out_of_a_branch(void **state)
{
    tell_apart(state, STAGE_FRAGMENT, PIXEL "\n%t = flt %a, %b",
               "%d = fddx %a\n%r = bcsel %t, %d, %b" COLOR,
               "%d = fddx %a\nif %t\nend_if\n%r = phi %d, %b" COLOR,
               "if %t\n%d = fddx %a\nend_if\n%r = phi %d, %b" COLOR, NULL);
}

static void discards_count(void **state)
{
    tell_apart(state, STAGE_FRAGMENT, PIXEL "\n%t = flt %a, 0.5\n%u = flt %b, 0.5\noutput 0.x, %a",
               "if %t\ndiscard_if %u\nend_if", "%d = iand %t, %u\ndiscard_if %d", "discard_if %u",
               "expected kept, got discarded");
}

static void buffers_may_alias(void **state)
{
    tell_apart(state, STAGE_COMPUTE,
               GROUP "\nstore_memory 1, %at, 77\n%x = load_memory 1, %at\nstore_memory 2, %at, 5",
               "%y = load_memory 1, %at\n%r = iadd %x.x, %y.x\nstore_memory 1, %at, %r",
               "%y = load_memory 1, %at\n%r = iadd 77, %y.x\nstore_memory 1, %at, %r",
               "store_memory 1, %at, 154", "of buffer");
}

#define ALIASED(resources) \
    "program local_size_x=1 local_size_y=1 local_size_z=1\n" resources "\nshader CS\n"

static void only_restrict_keeps_a_block_apart(void **state)
{
#define BLOCKS(access)                                                                     \
    ALIASED("resource 1 storage size=16 " access "\nresource 2 storage binding=1 size=16") \
    "%x = load_memory 1, 0\n%s = iadd %x.x, 1\nstore_memory 2, 0, %s"
    static const char again[] = "%y = load_memory 1, 0\nstore_memory 2, 4, %y.x";
    static const char reused[] = "store_memory 2, 4, %x.x";
    tell_apart(state, STAGE_COMPUTE, BLOCKS("readonly"), again, again, reused, "byte 4");
    expect(judged(*state, STAGE_COMPUTE, BLOCKS("readonly restrict"), again, reused), VERDICT_RIGHT,
           NULL);
}

static void images_may_alias(void **state)
{
    static const char again[] =
        "%y = load_image resource=1, at=0, 0\nstore_image resource=2, at=1, 0, data=%y.x";
    tell_apart(
        state, STAGE_COMPUTE,
        ALIASED("resource 1 image dimension=2d type=uint\nresource 2 image binding=1 dimension=2d "
                "type=uint") "%x = load_image resource=1, at=0, 0\n%s = iadd %x.x, 1\nstore_image "
                             "resource=2, at=0, 0, data=%s",
        again, again, "store_image resource=2, at=1, 0, data=%x.x", "texel (1, 0, 0).x");
}

static void a_write_keeps_its_memory_barrier(void **state)
{
    tell_apart(state, STAGE_COMPUTE, GROUP "\nstore_memory 1, %at, 7",
               "memory_barrier\nmemory_barrier\nstore_memory 2, %at, 1",
               "memory_barrier\nstore_memory 2, %at, 1", "store_memory 2, %at, 1",
               "memory barrier");
}

static void volatile_accesses_are_counted(void **state)
{
#define VOLATILE_STORE "store_memory volatile 1, %at, 7\n"
    tell_apart(state, STAGE_COMPUTE, GROUP, VOLATILE_STORE VOLATILE_STORE,
               VOLATILE_STORE VOLATILE_STORE, VOLATILE_STORE, "volatile accesses");
}

static void a_discarded_pixel_has_no_say_in_an_index(void **state)
{
#define BLOCK(index) "%v = load_ubo resource=1, offset=0, index=" index "\noutput 0.x, %v.x"
    tell_apart(state, STAGE_FRAGMENT,
               "resource 1 uniform_block array_length=2 size=16\nresource 2 uniform_block "
               "element=1 array_length=2 size=16\n"
               "shader FS\n%x = system pixel_x\n%i = iand %x, 1\n%t = ieq %i, 0\ndiscard_if %t",
               BLOCK("%i"), BLOCK("1"), BLOCK("0"), "color 0.x");
}

static void a_helper_pixel_gives_its_coordinate(void **state)
{
#define LOOK_UP(u) "%t = texture sample, resource=1, at=" u ", %b\noutput 0.x, %t.x"
    tell_apart(state, STAGE_FRAGMENT,
               PIXEL "\n%x = system pixel_x\n%i = iand %x, 1\n%d = ieq %i, 0\ndiscard_if %d",
               LOOK_UP("%a"), "%u = fmul %a, 1.0\n" LOOK_UP("%u"),
               "%u = bcsel %d, 0.0, %a\n" LOOK_UP("%u"), "color 0.x");
}

static void a_barrier_orders_shared_memory(void **state)
{
#define EXCHANGE(barrier)                                                            \
    "store_memory 3, %at, %i\n" barrier "%n = ixor %at, 4\n%x = load_memory 3, %n\n" \
    "store_memory 1, %at, %x.x"
    tell_apart(state, STAGE_COMPUTE, GROUP, EXCHANGE("barrier\n"),
               "%r = ixor %i, 1\nstore_memory 1, %at, %r", EXCHANGE(""), "race");
}

static void only_the_order_of_atomics_is_free(void **state)
{
    tell_apart(state, STAGE_COMPUTE, GROUP "\n%j = ixor %i, 0",
               "%o = atomic add, 1, 0, %i\n%p = atomic add, 1, 0, 3",
               "%s = iadd %j, 3\n%o = atomic add, 1, 0, %s", "%o = atomic add, 1, 0, 3", "byte 0");
}

static void linking_may_carry_only_what_is_true(void **state)
{
#define LINKED(outputs, value) outputs "\nshader FS\n%p = barycentric pixel\n" value COLOR
    tell_apart(state, STAGE_FRAGMENT, VERTEX "\noutput 20.x, %a\n%s = fmul %a, %b",
               LINKED("output 20.y, 0.5\noutput 20.z, %s",
                      "%x = interpolate 20.x, %p\n%y = interpolate 20.y, %p\n"
                      "%z = interpolate 20.z, %p\n%r = ffma %x, %y, %z"),
               LINKED("output 20.z, %s", "%x = interpolate 20.x, %p\n%z = interpolate 20.z, %p\n"
                                         "%r = ffma %x, 0.5, %z"),
               LINKED("", "%x = interpolate 20.x, %p\n%r = ffma %x, 0.5, %x"), NULL);
}

static void the_last_stage_is_compared_in_all_that_it_still_writes(void **state)
{
    tell_apart(state, STAGE_VERTEX, VERTEX "\noutput 1.x, %a", "output 20.x, %b", "",
               "output 20.x, %c", "varying 0.x");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(sums_may_be_reordered),
        ARENA_TEST(exact_sums_may_not),
        ARENA_TEST(ties_are_tried),
        ARENA_TEST(a_rare_case_is_reached),
        ARENA_TEST(signs_of_integers_count),
        ARENA_TEST(loops_are_followed),
        ARENA_TEST(an_endless_loop_is_never_right),
        ARENA_TEST(only_an_undefined_value_may_change),
        ARENA_TEST(every_texture_parameter_counts),
        ARENA_TEST(a_derivative_stays_out_of_a_branch),
        ARENA_TEST(discards_count),
        ARENA_TEST(buffers_may_alias),
        ARENA_TEST(only_restrict_keeps_a_block_apart),
        ARENA_TEST(images_may_alias),
        ARENA_TEST(a_write_keeps_its_memory_barrier),
        ARENA_TEST(volatile_accesses_are_counted),
        ARENA_TEST(a_discarded_pixel_has_no_say_in_an_index),
        ARENA_TEST(a_helper_pixel_gives_its_coordinate),
        ARENA_TEST(a_barrier_orders_shared_memory),
        ARENA_TEST(only_the_order_of_atomics_is_free),
        ARENA_TEST(linking_may_carry_only_what_is_true),
        ARENA_TEST(the_last_stage_is_compared_in_all_that_it_still_writes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
