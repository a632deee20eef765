/* Runs the cases in IR text. After `run` come lowering passes, or `all`. They lower for the default
 * GPU; after the word `native`, for one that lacks nothing. */
#include "intel/lower/lower.h"
#include "tests/compiler/ir/cases.h"

#include <stdarg.h>

#include <cmocka.h>

static void run_words(struct arena *arena, struct ir_program *program, const char *words)
{
    static const struct intel_generation lacks_nothing = {.name = "native"};
    struct intel_device device = intel_devices[0];
    struct options options = default_options();
    intel_set_device(&options, &device);
    char *rest = arena_string(arena, words, strlen(words));
    for (const char *word; (word = strsep(&rest, " "));) {
        if (!strcmp(word, "native"))
            device.generation = &lacks_nothing;
        else if (!strcmp(word, "all"))
            intel_lower(arena, &options, program);
        else if (intel_find_lowering(word))
            intel_find_lowering(word)->run(arena, &device, program);
        else
            refuse(arena, "there is no lowering pass '%s'", word);
    }
}

static void each_case_gives_its_expected_text(void **state)
{
    (void)state;
    assert_int_equal(run_ir_cases("tests/compiler/intel/lower/*.ir", run_words), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_case_gives_its_expected_text)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
