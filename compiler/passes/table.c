/* The passes, in order. docs/contributor/passes.md describes each. */
#include "passes/table.h"

#include "passes/passes.h"

#include <inttypes.h>

// clang-format off
#define PASS(name, run, phase, rules, summary) \
    {name, run, PHASE_##phase, RULES_##rules, summary, false}

const struct pass_row pass_table[] = {
    PASS("split_structs", opt_split_structs, START, NONE, "give each member its own variable"),
    PASS("link_outputs", opt_link_outputs, OUTPUTS, NONE, "remove outputs that are not read"),
    PASS("split_arrays", opt_split_arrays, LOOP, NONE, "split arrays with constant indices"),
    PASS("promote_variables", opt_promote_variables, LOOP, NONE, "turn variables into SSA values"),
    PASS("dead_variables", opt_dead_variables, LOOP, NONE, "remove variables that are not read"),
    PASS("idle_phis", opt_redundant_phis, LOOP, NONE, "find values that loops leave alone"),
    PASS("algebraic", opt_algebraic, LOOP, MAIN, "apply the rules"),
    PASS("simplify", opt_simplify, LOOP, NONE, "fold, and number values"),
    PASS("load_combine", opt_load_combine, LOOP, MAIN, "merge loads, and forward stores"),
    PASS("store_combine", opt_store_combine, LOOP, MAIN, "merge stores"),
    PASS("implied_conditions", opt_implied_conditions, LOOP, MAIN,
         "decide comparisons from the branches around them"),
    PASS("flatten", opt_flatten, LOOP, MAIN, "turn small ifs into selects"),
    PASS("merge_branches", opt_merge_branches, LOOP, MAIN, "join ifs with one condition"),
    PASS("unroll", opt_unroll, LOOP, MAIN, "unroll short loops"),
    PASS("split_loops", opt_split_loops, LOOP, MAIN, "split a loop at its array's end"),
    PASS("endless_loops", opt_endless_loops, LOOP, MAIN, "remove what follows an endless loop"),
    PASS("link_inputs", opt_link_inputs, INPUTS, MAIN, "bring constants across stages"),
    PASS("lower_indexing", opt_lower_indexing, LOWER, NONE, "index short arrays by selects"),
    PASS("divide", opt_divide, LOWER, MAIN, "divide by multiplying"),
    PASS("widen_loads", opt_widen_loads, LOWER, MAIN, "read narrow neighbours as words"),
    PASS("lower_sizes", opt_lower_sizes, LOWER, MAIN, "use only the sizes that the GPU has"),
    PASS("share", opt_hoist_common, LOWER, MAIN, "compute once for all branches"),
    PASS("sink", opt_sink, LOWER, MAIN, "move work into its branch"),
    PASS("reassociate", opt_reassociate, FINISH, MAIN, "regroup sums and products"),
    PASS("extract_byte", opt_rules_once, FINISH, EXTRACT, "find bytes and words"),
    PASS("lower_extract_byte", opt_lower_extract_byte, FINISH, LOWER_EXTRACT,
         "turn them into shifts"),
    PASS("fuse_mad", opt_fuse_mad, FINISH, LATE, "fuse multiplies into additions"),
    PASS("late_rules", opt_rules_once, FINISH, LATE, "apply the late rules"),
    PASS("regroup_selects", opt_regroup_selects, FINISH, NONE, "let a predicate do a select"),
    PASS("hoist", opt_hoist_invariants, FINISH, NONE, "move invariants out of loops"),
    PASS("delay_loads", opt_delay_loads, FINISH, NONE, "keep large copies out of scratch"),
    {"lower_opcodes", opt_lower_opcodes, PHASE_FINISH, RULES_NONE,
     "expand what the GPU lacks", true},
    {"lower_last_sizes", opt_lower_sizes, PHASE_FINISH, RULES_NONE,
     "the same as lower_sizes, for what came later", true},
    {"dead_code", opt_dead_code, PHASE_FINISH, RULES_NONE, "remove what nothing uses", true},
};

const struct pass_step pass_steps[PASS_STEP_COUNT] = {
    {"start",              SWEEP_BACKWARDS, PHASE_START,   false},
    {"outputs",            SWEEP_BACKWARDS, PHASE_OUTPUTS, false},
    {"loop",               SWEEP_BACKWARDS, PHASE_LOOP,    false},
    {"inputs",             SWEEP_FORWARDS,  PHASE_INPUTS,  false},
    {"inputs_loop",        SWEEP_FORWARDS,  PHASE_LOOP,    true},
    {"final_outputs",      SWEEP_FINAL,     PHASE_OUTPUTS, false},
    {"final_outputs_loop", SWEEP_FINAL,     PHASE_LOOP,    true},
    {"lower",              SWEEP_FINAL,     PHASE_LOWER,   false},
    {"lower_loop",         SWEEP_FINAL,     PHASE_LOOP,    true},
    {"finish",             SWEEP_FINAL,     PHASE_FINISH,  false},
};
// clang-format on

static_assert(ARRAY_LENGTH(pass_table) <= PASS_MAX_COUNT, "struct pass_times has a row for each");

unsigned pass_count(void)
{
    return ARRAY_LENGTH(pass_table);
}

const char *pass_name(unsigned pass)
{
    return pass_table[pass].name;
}

const char *pass_summary(unsigned pass)
{
    return pass_table[pass].summary;
}

bool pass_can_be_skipped(unsigned pass)
{
    return !pass_table[pass].required;
}

int pass_find(const char *name)
{
    for (unsigned pass = 0; pass < pass_count(); pass++) {
        if (!strcmp(pass_table[pass].name, name))
            return (int)pass;
    }
    return -1;
}

void pass_print_times(FILE *file, const struct pass_times *times)
{
    uint64_t total = 0;
    for (unsigned pass = 0; pass < pass_count(); pass++)
        total += times->nanoseconds[pass];
    fprintf(file, "%-20s %10s %7s %9s %9s\n", "pass", "ms", "share", "runs", "changes");
    for (unsigned pass = 0; pass < pass_count(); pass++) {
        double nanoseconds = (double)times->nanoseconds[pass];
        fprintf(file, "%-20s %10.2f %6.1f%% %9" PRIu64 " %9" PRIu64 "\n", pass_name(pass),
                nanoseconds / 1e6, 100 * nanoseconds / (double)MAX(total, 1), times->runs[pass],
                times->changes[pass]);
    }
    fprintf(file, "%-20s %10.2f\n", "all passes", (double)total / 1e6);
}
