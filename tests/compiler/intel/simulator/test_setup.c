/* The layouts of a fragment shader's inputs that the set-up unit can and cannot give. */
#include "tests/compiler/intel/simulator/rig.h"

#include "intel/simulator/gpu.h"

struct attempt {
    struct arena *arena;
    struct gen_layout layout;
};

static void check(void *argument)
{
    struct attempt *attempt = argument;
    sim_check_setup(attempt->arena, INTEL_DEFAULT_DEVICE, &attempt->layout);
}

/* The inputs are the first `count` slots from `first` on, but for the last, which is `last`. */
static const char *complaint(struct rig *rig, uint32_t first, uint32_t count, uint32_t last)
{
    enum { SLOTS = 40 };
    uint16_t vertex[4 * SLOTS], inputs[4 * SLOTS];
    for (unsigned dword = 0; dword < 4 * SLOTS; dword++) {
        unsigned slot = dword / 4 + 1 == count ? last : first + dword / 4;
        vertex[dword] = 4 * IR_SLOT_GENERIC + dword;
        inputs[dword] = 4 * (IR_SLOT_GENERIC + slot) + dword % 4;
    }
    struct attempt attempt = {&rig->arena,
                              {.inputs = {count, inputs},
                               .fragment = {.vertex = {SLOTS, vertex}, .first_read_slot = first}}};
    return arena_attempt(&rig->arena, check, &attempt) ?: "";
}

static void only_sixteen_inputs_can_be_moved(void **state)
{
    assert_string_equal(complaint(*state, 2, 16, 30), "");
    assert_string_equal(complaint(*state, 2, 32, 33), "");
    assert_string_equal(complaint(*state, 2, 17, 30),
                        "the set-up unit cannot move slot 30 of the vertex to input 16");
}

static void the_unit_reads_one_run_of_slots(void **state)
{
    assert_non_null(strstr(complaint(*state, 2, 3, 34), "input 2 is none of the slots"));
    assert_non_null(strstr(complaint(*state, 2, 3, 1), "input 2 is none of the slots"));
    assert_non_null(strstr(complaint(*state, 3, 3, 5), "from an even one on"));
    assert_non_null(strstr(complaint(*state, 2, 33, 34), "at most 32 slots"));
}

static void a_thread_needs_more_than_its_header(void **state)
{
    assert_non_null(strstr(complaint(*state, 0, 0, 0), "neither inputs nor constants"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(only_sixteen_inputs_can_be_moved),
        RIG_TEST(the_unit_reads_one_run_of_slots),
        RIG_TEST(a_thread_needs_more_than_its_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
