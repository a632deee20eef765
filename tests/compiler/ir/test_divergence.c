/* In each text, the names of divergent values start with `d` and those of the others with `u`. */
#include "ir/divergence.h"
#include "ir/text.h"
#include "ir/validate.h"

#include <stdarg.h>

#include <cmocka.h>

static void check(const char *body)
{
    struct arena arena;
    arena_create(&arena, ARENA_DEFAULT_LIMIT);
    struct ir_source_map map;
    const char *text = arena_format(&arena,
                                    "program local_size_x=64 local_size_y=1 local_size_z=1\n"
                                    "resource 1 storage open_stride=4\nshader CS\n"
                                    "%%u = uniform 0, 0\n%%d = system local_index\n"
                                    "%%uc = ult %%u, 9\n%%dc = ult %%d, 9\n%s",
                                    body);
    const struct ir_program *program = ir_parse_with_map(&arena, "case", 1, text, &map);
    assert_null(ir_validate_program(&arena, program));
    const struct ir_shader *shader = program->shaders[STAGE_COMPUTE];
    const bool *divergent = ir_find_divergence(&arena, shader);
    for (ir_ref at = 1; at < shader->count; at++) {
        const char *name = map.origins[STAGE_COMPUTE].items[at].name;
        if (name && divergent[at] != (name[1] == 'd'))
            fail_msg("%s in\n%s", name, body);
    }
    arena_destroy(&arena);
}

static void values_follow_their_sources(void **unused)
{
    (void)unused;
    check("%u1 = system workgroup_x\n%u2 = load_memory 1, %u1\n%u3 = iadd %u2.x, %u\n"
          "%d1 = load_memory 1, %d\n%d2 = atomic add, 1, %u, 1\n%d3 = iadd %d2.x, 1\n"
          "%u4 = reduce iadd, %d\n%d4 = reduce iadd, %d, cluster=4\n%u5 = shuffle %d, %u\n"
          "%d5 = inclusive_scan iadd, %u\n%u6 = ballot %dc\n");
}

static void a_phi_diverges_with_its_branch(void **unused)
{
    (void)unused;
    check("if %uc\nend_if\n%u1 = phi 1, 2\nif %dc\n%u2 = iadd %u, 1\nend_if\n%d1 = phi %u2, 2\n");
}

static void channels_leave_a_loop_on_different_trips(void **unused)
{
    (void)unused;
    check("loop\n%u1 = phi 0, %u2\nif %dc\nbreak_if %uc\nend_if\n%u2 = iadd %u1, 1\nend_loop\n"
          "%d1 = phi %u1\n"
          "if %dc\nloop\n%u3 = phi 0, %u4\nbreak_if %uc\n%u4 = iadd %u3, 1\nend_loop\n"
          "%u5 = phi %u3\nend_if\n");
}

static void divergence_comes_round_a_loop(void **unused)
{
    (void)unused;
    check("loop\n%d1 = phi 0, %d2\n%d2 = phi 0, %d3\n%d4 = ult %d1, 9\nbreak_if %d4\n"
          "%d3 = iadd %d2, %d\nend_loop\n%d5 = phi 1\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_follow_their_sources),
        cmocka_unit_test(a_phi_diverges_with_its_branch),
        cmocka_unit_test(channels_leave_a_loop_on_different_trips),
        cmocka_unit_test(divergence_comes_round_a_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
