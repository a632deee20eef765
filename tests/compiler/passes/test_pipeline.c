/* What the pass table drives: skipping, dumping, timing, validating and the observer. */
#include "passes/passes.h"
#include "tests/compiler/ir/cases.h"

#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

/* `flatten` and then `fuse_mad` have something to do. */
static const char text[] = "%a = input 80\n%c = input 81\n"
                           "if %c\n%p = fmul %a, %a\n%s = fadd %p, 1.0\nend_if\n"
                           "%r = phi %s, %a\noutput 0, %r\n";

struct bench {
    struct arena arena;
    struct options options;
    struct pass_optimiser optimiser;
    struct ir_program *program;
};

static int set_up(void **state)
{
    struct bench *bench = *state = test_calloc(1, sizeof(struct bench));
    arena_create(&bench->arena, ARENA_DEFAULT_LIMIT);
    bench->options = default_options();
    bench->options.validate = 1;
    bench->optimiser.options = &bench->options;
    bench->program = program_from_text(&bench->arena, text);
    return 0;
}

static int tear_down(void **state)
{
    struct bench *bench = *state;
    arena_destroy(&bench->arena);
    test_free(bench);
    return 0;
}

static const char *optimised(struct bench *bench)
{
    pass_optimise_program(&bench->arena, &bench->optimiser, bench->program);
    return program_as_text(&bench->arena, bench->program);
}

static void a_skipped_pass_leaves_the_others_running(void **state)
{
    struct bench *bench = *state;
    bench->options.skipped = (struct name_list){(const char *[]){"flatten"}, 1};
    const char *result = optimised(bench);
    assert_non_null(strstr(result, "end_if"));
    assert_non_null(strstr(result, "ffma"));
}

static void a_dump_shows_the_shader_just_after_its_pass(void **state)
{
    struct bench *bench = *state;
    char *dump;
    size_t size;
    bench->options.dumped = (struct name_list){(const char *[]){"flatten"}, 1};
    bench->optimiser.dump = open_memstream(&dump, &size);
    optimised(bench);
    assert_int_equal(fclose(bench->optimiser.dump), 0);
    assert_non_null(strstr(dump, "# FS after flatten\n"));
    assert_non_null(strstr(dump, "bcsel"));
    assert_null(strstr(dump, "ffma"));
    free(dump);
}

static bool stop_at_flatten(void *argument, const struct ir_program *program, enum stage stage,
                            const char *pass)
{
    (void)argument;
    assert_non_null(program->shaders[stage]);
    return strcmp(pass, "flatten") != 0;
}

static void the_observer_can_end_the_work(void **state)
{
    struct bench *bench = *state;
    bench->optimiser.observe = stop_at_flatten;
    const char *result = optimised(bench);
    assert_non_null(strstr(result, "bcsel"));
    assert_null(strstr(result, "ffma"));
}

static void changes_are_counted_by_pass(void **state)
{
    struct bench *bench = *state;
    struct pass_times times = {0};
    bench->optimiser.times = &times;
    optimised(bench);
    assert_int_equal(times.changes[pass_find("flatten")], 1);
    assert_int_equal(times.changes[pass_find("unroll")], 0);
    assert_true(times.runs[pass_find("unroll")] > 0);
}

static void optimise(void *bench)
{
    optimised(bench);
}

static void invalid_ir_is_refused_with_the_pass_that_left_it(void **state)
{
    struct bench *bench = *state;
    struct ir_shader *shader = bench->program->shaders[STAGE_FRAGMENT];
    shader->insts[shader->count - 2].index = IR_LOCATION_COUNT;
    const char *refusal = arena_attempt(&bench->arena, optimise, bench);
    assert_non_null(refusal);
    assert_non_null(strstr(refusal, "after the pass flatten"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_skipped_pass_leaves_the_others_running),
        TEST(a_dump_shows_the_shader_just_after_its_pass),
        TEST(the_observer_can_end_the_work),
        TEST(changes_are_counted_by_pass),
        TEST(invalid_ir_is_refused_with_the_pass_that_left_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
