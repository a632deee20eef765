/* Runs the cases in IR text. After `run` come passes, each run once, or `all`; no rules apply
 * unless the first word is `rules`. After the word `bare_gpu`, the GPU has no optional feature.
 */
#include "ir/features.h"
#include "passes/passes.h"
#include "rules/matcher.h"
#include "tests/compiler/ir/cases.h"

#include <stdarg.h>

#include <cmocka.h>

static void run_words(struct arena *arena, struct ir_program *program, const char *words)
{
    struct options options = default_options();
    options.validate = 1;
    struct pass_optimiser optimiser = {.options = &options};
    char *rest = arena_string(arena, words, strlen(words));
    for (const char *word; (word = strsep(&rest, " "));) {
        options.lower_extract_byte = !strcmp(word, "lower_extract_byte");
        if (!strcmp(word, "rules")) {
            struct rule_table *table = NEW(arena, struct rule_table);
            rule_table_add_built_in(arena, table);
            optimiser.rules = rule_matcher_create(arena, table, NULL);
        } else if (!strcmp(word, "bare_gpu")) {
            options.features = NEW(arena, struct ir_features);
        } else if (!strcmp(word, "all")) {
            pass_optimise_program(arena, &optimiser, program);
        } else {
            pass_run_named(arena, &optimiser, program, word);
        }
    }
    pass_run_named(arena, &optimiser, program, "dead_code");
}

static void each_case_gives_its_expected_text(void **state)
{
    (void)state;
    assert_int_equal(run_ir_cases("tests/compiler/passes/*.ir", run_words), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_case_gives_its_expected_text)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
