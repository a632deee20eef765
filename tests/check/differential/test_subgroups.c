/* Subgroup operations, against formulas for their results and against their near misses. */
#include "tests/check/differential/verdicts.h"

#define LANES                                                                            \
    "program local_size_x=64 local_size_y=1 local_size_z=1\n"                            \
    "resource 1 storage restrict open_stride=4\n"                                        \
    "resource 2 storage binding=1 restrict open_stride=4\nshader CS\n"                   \
    "%i = system local_index\n%at = ishl %i, 2\n%lane = system subgroup_invocation\n"    \
    "%size = system subgroup_size\n%id = system subgroup_id\n%first = imul %id, %size\n" \
    "%x = load_memory 1, %at\n%bit = iand %i, 1\n%odd = ine %bit, 0"
#define STORE "\nstore_memory 2, %at, %r"
#define IF_ODD(body) "if %odd\n" body STORE "\nend_if"

static const struct {
    const char *operation, *formula, *near_miss;
} cases[] = {
    {"%r = iadd %first, %lane" STORE, "%r = ior %i, 0" STORE, "%r = iand %i, 31" STORE},
    {"%r = reduce iadd, 1" STORE, "%r = ior %size, 0" STORE, "%r = umin %size, 16" STORE},
    {"%r = reduce umax, %i, cluster=4" STORE, "%r = ior %i, 3" STORE, "%r = ior %i, 7" STORE},
    {IF_ODD("%r = exclusive_scan iadd, 1"), IF_ODD("%r = ushr %lane, 1"),
     IF_ODD("%r = ior %lane, 0")},
    {"%r = inclusive_scan umin, %i" STORE, "%r = ior %first, 0" STORE,
     "%r = exclusive_scan umin, %i" STORE},
    {IF_ODD("%r = read_first %i"), IF_ODD("%r = iadd %first, 1"),
     "%r = read_first %i\n" IF_ODD("")},
    {"%r = read_invocation %i, 5" STORE, "%r = iadd %first, 5" STORE, "%r = read_first %i" STORE},
    {"%n = ixor %lane, 6\n%r = shuffle %i, %n" STORE, "%r = ixor %i, 6" STORE,
     "%r = ixor %lane, 6" STORE},
    {"%r = quad_swizzle %i, 0x1b" STORE, "%r = ixor %i, 3" STORE, "%r = ixor %i, 1" STORE},
    {"%r = ballot %odd" STORE, "%n = ineg %size\n%m = iand %n, 31\n%r = ushr 0xaaaaaaaa, %m" STORE,
     "%r = ior 0xaaaaaaaa, 0" STORE},
    {IF_ODD("%r = vote_all %odd"), IF_ODD("%r = ior -1, 0"), "%r = vote_all %odd\n" IF_ODD("")},
    {"%t = ieq %i, 9\n%r = vote_any %t" STORE,
     "%n = ineg %size\n%m = iand %n, 9\n%r = ieq %m, %first" STORE, "%r = ult %i, 16" STORE},
    {"%w = u2u64 %i\n%s = ishl:64 %w, 31\n%t = reduce:64 iadd, %s, cluster=2\n%r = "
     "unpack_64_2x32_split_y %t" STORE,
     "%r = iand %i, -2" STORE, "%r = ior %i, 1" STORE},
};

static void each_operation_gives_its_formula_at_every_size(void **state)
{
    for (size_t at = 0; at < ARRAY_LENGTH(cases); at++) {
        tell_apart(state, STAGE_COMPUTE, LANES, cases[at].operation, cases[at].formula,
                   cases[at].near_miss, "with subgroups of");
    }
}

static void floats_may_be_summed_in_any_order(void **state)
{
#define BY_HAND(last) \
    "%a = quad_swizzle %x.x, 0x4e\n%s = fadd %x.x, %a\n%b = quad_swizzle %s, 0xb1\n%r = " last STORE
    tell_apart(state, STAGE_COMPUTE, LANES, "%r = reduce fadd, %x.x, cluster=4" STORE,
               BY_HAND("fadd %s, %b"), BY_HAND("ffma %s, 1.0001, %b"), "of buffer 2");
}

static void a_lane_that_is_not_running_gives_anything(void **state)
{
#define READ(value) IF_ODD("%n = ushr %lane, 1\n" value)
#define OR_77(test) \
    "%v = shuffle %i, %n\n%m = iand %n, 1\n%t = " test " %m, 0\n%r = bcsel %t, 77, %v"
    tell_apart(state, STAGE_COMPUTE, LANES, READ("%r = shuffle %i, %n"), READ(OR_77("ieq")),
               READ(OR_77("ine")), "got 77");
}

static void a_broadcast_is_no_shuffle(void **state)
{
    tell_apart(state, STAGE_COMPUTE, LANES "\n%other = ixor %lane, 1",
               "%r = shuffle %i, %other" STORE, "%r = ixor %i, 1" STORE,
               "%r = read_invocation %i, %other" STORE, "of buffer 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(each_operation_gives_its_formula_at_every_size),
        ARENA_TEST(floats_may_be_summed_in_any_order),
        ARENA_TEST(a_lane_that_is_not_running_gives_anything),
        ARENA_TEST(a_broadcast_is_no_shuffle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
