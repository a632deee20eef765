/* Compiles a test's program and runs its commands, once for each width that was compiled. After a
 * failure the IR is interpreted too, to say which part of the compiler to suspect. */
#include "check/piglit/piglit.h"

#include "check/piglit/context.h"
#include "intel/intel.h"
#include "intel/lower/lower.h"
#include "spirv/spirv.h"

struct test {
    struct piglit_script script;
    const char *path;
    const struct input_options *input;
    const struct pass_optimiser *optimiser;
    struct ir_program *source, *optimised;
    struct intel_result code;

    const struct ir_program *running;
    const struct gen_binary *binaries[STAGE_COUNT];
};

static void open_file(void *argument)
{
    struct test *test = argument;
    test->script.file = input_open(test->script.arena, test->path);
}

static void read_script(void *argument)
{
    struct test *test = argument;
    piglit_read_requirements(&test->script);
    piglit_read_commands(&test->script);
}

static void translate(void *argument)
{
    struct test *test = argument;
    struct arena *arena = test->script.arena;
    const struct input_program *input = input_load(arena, test->script.file, 0, test->input);
    if (input->refusal)
        refuse(arena, "%s", input->refusal);
    test->source = spirv_translate_file(arena, test->optimiser->options->features,
                                        test->script.file, 0, input);
    intel_lower(arena, test->optimiser->options, test->source);
}

static void compile(void *argument)
{
    struct test *test = argument;
    struct arena *arena = test->script.arena;
    test->optimised = ir_copy_program(arena, test->source);
    pass_optimise_program(arena, test->optimiser, test->optimised);
    intel_compile(arena, test->optimiser->options, test->optimised, &test->code);
}

static void run(void *argument)
{
    struct test *test = argument;
    piglit_run_script(&test->script, test->running, test->binaries);
}

/* Gives the reason for a failure, which lasts until the next attempt; or NULL. */
static const char *attempt_run(struct test *test, const struct ir_program *program)
{
    struct arena *arena = test->script.arena;
    size_t mark = arena->used;
    test->running = program;
    const char *reason = arena_attempt(arena, run, test);
    arena_release(arena, mark);
    return reason;
}

static const char *find_suspect(struct test *test)
{
    memset(test->binaries, 0, sizeof test->binaries);
    if (attempt_run(test, test->source))
        return "the IR fails before optimisation too";
    if (attempt_run(test, test->optimised))
        return "the IR passes before optimisation and fails after it";
    return "the optimised IR passes, so the machine code is wrong";
}

static bool passes_at_every_width(struct test *test)
{
    for (uint32_t i = 0; i < test->code.count;) {
        /* Later binaries of a stage replace the first, one in each run. */
        const struct gen_binary *replaced = test->binaries[test->code.binaries[i].stage];
        do {
            test->binaries[test->code.binaries[i].stage] = &test->code.binaries[i];
            i++;
        } while (!replaced && i < test->code.count &&
                 !test->binaries[test->code.binaries[i].stage]);
        const char *reason = attempt_run(test, test->optimised);
        if (!reason)
            continue;
        fprintf(stderr, "%s", reason);
        if (!test->script.skipped)
            fprintf(stderr, " (SIMD%u; %s)", test->code.binaries[i - 1].width, find_suspect(test));
        fprintf(stderr, "\n");
        return false;
    }
    return true;
}

static bool names_unsupported_feature(const char *refusal)
{
    return strstr(refusal, " not supported");
}

static bool test_passes(struct test *test)
{
    struct piglit_script *script = &test->script;
    const char *reason = arena_attempt(script->arena, open_file, test);
    script->skipped = reason && names_unsupported_feature(reason);
    if (!reason)
        reason = arena_attempt(script->arena, read_script, test);
    if (!reason) {
        reason = arena_attempt(script->arena, translate, test);
        if (script->flags & COMMAND_EXPECTS_REFUSAL && !reason)
            reason =
                arena_format(script->arena, "%s: the program links, and should not", test->path);
        else if (script->flags & COMMAND_EXPECTS_REFUSAL && !names_unsupported_feature(reason))
            return true;
    }
    if (reason) {
        fprintf(stderr, "%s\n", reason);
        return false;
    }
    reason = arena_attempt(script->arena, compile, test);
    if (reason)
        fprintf(stderr, "%s: %s\n", test->path, reason);
    return !reason && passes_at_every_width(test);
}

int piglit_test_files(struct arena *arena, const struct input_options *input,
                      const struct pass_optimiser *optimiser, char *const *paths, int path_count)
{
    int status = 0;
    for (int i = 0; i < path_count; i++) {
        struct test test = {.script = {.arena = arena, .features = optimiser->options->features},
                            .path = paths[i],
                            .input = input,
                            .optimiser = optimiser};
        bool passed = test_passes(&test);
        printf("%s %s\n", passed ? "pass" : test.script.skipped ? "skip" : "fail", paths[i]);
        fflush(stdout);
        status |= !passed && !test.script.skipped;
        arena_reset(arena);
    }
    return status;
}
