/* What the source language leaves undefined is never wrong, and what it defines is still checked.
 */
#include "tests/check/differential/verdicts.h"

/* An operation on %a, %b and %c, and code that sets %t where it is undefined. */
static const struct {
    const char *operation, *undefined;
} operations[] = {
    {"udiv %a, %b", "%t = ieq %b, 0"},
    {"umod %a, %b", "%t = ieq %b, 0"},
    {"idiv %a, %b", "%t = ieq %b, 0"},
    {"irem %a, %b", "%t = ieq %b, 0"},
    {"idiv %a, -1", "%t = ieq %a, 0x80000000"},
    {"ishl %a, %b", "%t = uge %b, 32"},
    {"ishr %a, %b", "%t = uge %b, 32"},
    {"ushr %a, %b", "%t = uge %b, 32"},
    {"ubfe %a, %b, 8", "%t = uge %b, 25"},
    {"ibfe %a, 8, %b", "%t = uge %b, 25"},
    {"bfm 8, %b", "%t = uge %b, 25"},
    {"f2u32 %a", "%t = fge -1.0, %a"},
    {"f2i32 %large", "%s = fabs %large\n%t = flt 2147483648.0, %s"},
    {"fsqrt exact %a", "%t = flt %a, 0.0"},
    {"frsq exact %a", "%t = fge 0.0, %a"},
    {"flog2 exact %a", "%t = fge 0.0, %a"},
    {"fpow exact %a, %b", "%t = flt %a, 0.0"},
    {"fpow 0.0, %b", "%t = fge 0.0, %b"},
};

static void an_operation_outside_its_domain_may_give_anything(void **state)
{
    for (size_t at = 0; at < ARRAY_LENGTH(operations); at++) {
        const char *start =
            arena_format(*state, "%s\n%%large = fmul exact %%c, 2147483648.0\n%%x = %s\n%s", VERTEX,
                         operations[at].operation, operations[at].undefined);
        tell_apart(state, STAGE_VERTEX, start, "output 1.x, %x", "%r = bcsel %t, 77.0, %x" RESULT,
                   "%r = bcsel %t, %x, 77.0" RESULT, "position.x");
    }
}

static void neighbours_may_be_merged_across_a_wrap(void **state)
{
#define SUM(first, second) \
    "%r = iadd " first ", " second "\nstore_memory 2, 0, %r\nstore_memory 2, 4, " second
    tell_apart(
        state, STAGE_COMPUTE,
        "program local_size_x=1 local_size_y=1 local_size_z=1\nresource 0 uniforms size=4\n"
        "resource 1 storage open_stride=4\nresource 2 storage binding=1 size=8 restrict\n"
        "shader CS\n%u = uniform 0, 0\n%i = iadd %u, -1\n%at = ishl %i, 2\n%next = iadd %at, 4",
        "%x = load_memory 1, %at\n%y = load_memory 1, %next\n" SUM("%x.x", "%y.x"),
        "%x = load_memory.2 1, %at\n" SUM("%x.x", "%x.y"),
        "%x = load_memory.2 1, %at\n" SUM("%x.y", "%x.x"), "byte 4");
}

static void a_store_out_of_range_may_go_anywhere(void **state)
{
#define SHARED(address)                              \
    "store_memory 3, 0, 5\nstore_memory 3, " address \
    ", 9\n%x = load_memory 3, 0\nstore_memory 1, 0, %x.x"
    tell_apart(
        state, STAGE_COMPUTE,
        "program local_size_x=1 local_size_y=1 local_size_z=1\nresource 0 uniforms size=4\n"
        "resource 1 storage size=4\nresource 2 storage binding=1 size=4\nresource 3 shared size=8\n"
        "shader CS\n%u = uniform 0, 0\n%at = ishl %u, 2\n%wrapped = iand %at, 4",
        SHARED("%at"), SHARED("%wrapped"), SHARED("4"), "expected 9");
}

static void an_index_past_an_array_may_read_any_element(void **state)
{
#define ELEMENT(index) "%r = load_variable 0, 0, " index RESULT
    tell_apart(state, STAGE_VERTEX,
               "shader VS\nvariable 0 lengths=2\n%a = input 0\n%w = iand %a, 1\nstore_variable 0, "
               "0, 0, 5\nstore_variable 0, 0, 1, 9",
               ELEMENT("%a"), ELEMENT("%w"), ELEMENT("0"), "expected 9");
}

static void a_difference_that_is_always_excused_is_unchecked(void **state)
{
    expect(judged(*state, STAGE_COMPUTE, GROUP "\n%x = load_memory 1, 0xffffff80",
                  "store_memory 2, %at, 1", "store_memory 2, %at, 2"),
           VERDICT_UNCHECKED, "undefined behaviour");
}

static void open_integers_are_not_close_as_floats(void **state)
{
#define MARKED(mark) "%s = ishl %i, 40\n%r = ior %s, " mark "\nstore_memory 2, %at, %r"
    expect(judged(*state, STAGE_COMPUTE, GROUP, MARKED("0x41234567"), MARKED("0x41234566")),
           VERDICT_UNCHECKED, "undefined behaviour");
}

static void a_look_up_has_a_texel_where_only_one_form_is_unsure(void **state)
{
/* Adds 0, by comparing two equal sums whose order is open. */
#define UNSURE(value)                                                                              \
    "%n = reduce fadd, %a\n%m = reduce fadd, %a\n%c = flt %n, %m\n%u = b2i32 %c\n%x = iadd " value \
    ", %u\n"
#define LOOK_UP(x) "%t = texture sample, 1, " x ", %b\noutput 0.x, %t.x"
    tell_apart(state, STAGE_FRAGMENT, PIXEL, LOOK_UP("%a"), UNSURE("%a") LOOK_UP("%x"),
               UNSURE("%b") LOOK_UP("%x"), "color");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(an_operation_outside_its_domain_may_give_anything),
        ARENA_TEST(neighbours_may_be_merged_across_a_wrap),
        ARENA_TEST(a_store_out_of_range_may_go_anywhere),
        ARENA_TEST(an_index_past_an_array_may_read_any_element),
        ARENA_TEST(open_integers_are_not_close_as_floats),
        ARENA_TEST(a_difference_that_is_always_excused_is_unchecked),
        ARENA_TEST(a_look_up_has_a_texel_where_only_one_form_is_unsure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
