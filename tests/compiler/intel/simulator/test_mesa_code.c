/* Mesa's code for the shaders in mesa/ and anv/ is a second opinion on the hardware: it must
 * decode, pass the validator, encode to the same bytes, cost what Mesa says, and compute on the
 * simulator what the interpreter computes from the same source. No pass and no back end of ours
 * takes part. */
#include "check/differential/checker.h"
#include "intel/lower/lower.h"
#include "spirv/spirv.h"
#include "tests/compiler/intel/simulator/mesa_dump.h"

#include <glob.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#define SHADERS "tests/compiler/intel/simulator/mesa/*"
#define VULKAN_SHADERS "tests/compiler/intel/simulator/anv/*"

enum { TRIALS = 24, STEP_LIMIT = 100000 };

struct sample {
    const char *path, *dump;
    const struct ir_shader *shader;
    struct gen_binary binary;
};

static struct arena arena;
static LIST(struct sample) samples;

static void add_samples(const char *path, const char *dump)
{
    const struct input_file *file = input_open(&arena, path);
    const struct input_program *input = input_load(&arena, file, 0, &(struct input_options){0});
    if (input->refusal)
        fail_msg("%s", input->refusal);
    struct options options = intel_default_options();
    struct ir_program *program = spirv_translate_file(&arena, options.features, file, 0, input);
    intel_lower(&arena, &options, program);
    struct ir_shader **shader = program->shaders;
    while (!*shader)
        shader++;
    struct gen_binary binaries[3];
    for (unsigned i = 0, count = mesa_binaries(&arena, dump, *shader, binaries); i < count; i++)
        *APPEND(&arena, samples) = (struct sample){path, dump, *shader, binaries[i]};
}

/* Adds nothing if ANV is not installed. */
static void compile_with_anv(void)
{
    if (system("\"$GENC_MESA\" --probe --option gpu=kbl | grep -q 'Vulkan.*\tok\t'") != 0)
        return;
    glob_t paths;
    assert_int_equal(glob(VULKAN_SHADERS, 0, NULL, &paths), 0);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        const char *path = arena_format(&arena, "%s", paths.gl_pathv[i]);
        FILE *pipe = popen(
            arena_format(&arena, "INTEL_DEBUG=cs,hex \"$GENC_MESA\" 2>&1 >/dev/null %s", path),
            "r");
        char *text = NULL;
        assert_true(getdelim(&text, &(size_t){0}, '\0', pipe) > 0);
        assert_int_equal(pclose(pipe), 0);
        uint32_t before = samples.count;
        add_samples(path, arena_format(&arena, "%s", text));
        assert_true(samples.count > before);
        free(text);
    }
    globfree(&paths);
}

/* Leaves no samples if genc-mesa is not built. */
static int compile_with_mesa(void **state)
{
    (void)state;
    const char *build = getenv("SHADERSTAT_TEST_BUILD");
    const char *program = arena_format(&arena, "%s/genc-mesa", build ? build : "build");
    if (access(program, X_OK))
        return 0;
    glob_t paths;
    assert_int_equal(glob(SHADERS, 0, NULL, &paths), 0);
    setenv("GENC_MESA", program, true);
    FILE *pipe = popen("INTEL_DEBUG=" MESA_DUMP_FLAGS " \"$GENC_MESA\" 2>&1 >/dev/null "
                       "$(LC_ALL=C ls " SHADERS ")",
                       "r");
    char *text = NULL;
    assert_true(getdelim(&text, &(size_t){0}, '\0', pipe) > 0);
    assert_int_equal(pclose(pipe), 0);

    const char *start = strstr(text, MESA_SHADER_HEADING);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        assert_non_null(start);
        const char *end = strstr(start + 1, MESA_SHADER_HEADING);
        add_samples(arena_format(&arena, "%s", paths.gl_pathv[i]),
                    arena_string(&arena, start, end ? (size_t)(end - start) : strlen(start)));
        start = end;
    }
    assert_true(!start && samples.count >= 60);
    free(text);
    globfree(&paths);
    compile_with_anv();
    return 0;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `sample` is being declared. */
#define EACH_SAMPLE(sample)                                                                   \
    if (!samples.count)                                                                       \
        skip();                                                                               \
    for (const struct sample *sample = samples.items; sample < samples.items + samples.count; \
         sample++)
/* NOLINTEND(bugprone-macro-parentheses) */

static struct gen_code code_of(const struct sample *sample)
{
    return (struct gen_code){sample->binary.code, sample->binary.size};
}

static void it_is_legal_and_encodes_to_the_same_bytes(void **state)
{
    (void)state;
    EACH_SAMPLE(sample)
    {
        struct gen_program program = gen_decode(&arena, INTEL_DEFAULT_DEVICE, code_of(sample));
        const char *broken = gen_validate(&arena, INTEL_DEFAULT_DEVICE, program);
        if (broken)
            fail_msg("%s: %s", sample->path, broken);
        gen_resolve_branches(&arena, program);
        struct gen_code code = gen_encode(&arena, INTEL_DEFAULT_DEVICE, program);
        if (code.size != sample->binary.size ||
            memcmp(code.bytes, sample->binary.code, code.size) != 0)
            fail_msg("%s: the bytes differ at SIMD%u", sample->path, sample->binary.width);
    }
}

static void it_costs_what_mesa_says(void **state)
{
    (void)state;
    unsigned close = 0;
    EACH_SAMPLE(sample)
    {
        struct gen_statistics ours = gen_measure(&arena, INTEL_DEFAULT_DEVICE, code_of(sample));
        const struct gen_counts *theirs = &sample->binary.counts;
        assert_int_equal(ours.loops, theirs->loops);
        assert_int_equal(ours.sends, theirs->sends);
        assert_int_equal(ours.spills, theirs->spills);
        assert_int_equal(ours.fills, theirs->fills);
        close += 50 * llabs((long long)ours.cycles - theirs->cycles) <= theirs->cycles;
    }
    print_message("%u of %u estimates are within 2%%\n", close, samples.count);
    assert_true(100 * close >= 90 * samples.count);
}

/* A few values may lie far apart with neither wrong: Mesa fuses the multiply and add that flip
 * gl_FragCoord.y, and the other rounding can name another texel. */
static bool is_mostly_close(const struct check_evidence *results, uint32_t count)
{
    uint32_t close = 0;
    for (const struct check_evidence *each = results; each < results + count; each++) {
        if (4 * each->unexplained > each->close || (each->open_apart && !each->close))
            return false;
        close += each->close;
    }
    return close > 0;
}

/* NULL if the binary is right, and the trials have told something about every output. */
static const char *judge(const struct sample *sample, const struct gen_binary *binary)
{
    const struct ir_program *program = sample->shader->program;
    const struct check_program_pair *pair = check_pair_programs(
        &arena, &binary->device->features, check_analyse_uses(&arena, program, program), program,
        program, program);
    struct check_binary check;
    check_start_binary(&arena, &check, pair->stages, binary, NULL);
    if (check.finding.wrong)
        return check.finding.wrong;
    mesa_bind(sample->dump, program, check.simulator);

    for (uint32_t number = 0; number < TRIALS; number++) {
        struct check_trial_spec spec = {.seed = number};
        struct check_trial trial = check_start_trial(pair, &spec, number);
        struct check_batch batch =
            check_make_batch(&trial, pair->stages, (const struct check_run *[FORM_COUNT]){0});
        const struct check_run *expected = check_interpret_form(
            &batch, FORM_OPTIMISED, true, (struct interpreter_options){.step_limit = STEP_LIMIT});
        assert_true(expected->result.ended);
        const char *wrong = check_binary_run(&check, expected);
        if (wrong)
            return wrong;
    }
    if (check.finding.compared < TRIALS / 2 ||
        !is_mostly_close(check.finding.evidence, evidence_count(pair->stages)))
        return "the trials have shown too little";
    return NULL;
}

static void it_computes_what_the_source_says(void **state)
{
    (void)state;
    unsigned wrong = 0;
    EACH_SAMPLE(sample)
    {
        size_t mark = arena.used;
        const char *complaint = judge(sample, &sample->binary);
        if (complaint)
            print_error("%s, SIMD%u: %s\n", sample->path, sample->binary.width, complaint);
        wrong += complaint != NULL;
        arena_release(&arena, mark);
    }
    print_message("%u of %u binaries are right\n", samples.count - wrong, samples.count);
    assert_int_equal(wrong, 0);
}

/* The comparison has teeth: with its first product made a sum, the code is found wrong. */
static void it_computes_something_else_once_it_is_changed(void **state)
{
    (void)state;
    unsigned changed = 0;
    EACH_SAMPLE(sample)
    {
        size_t mark = arena.used;
        struct gen_program program = gen_decode(&arena, INTEL_DEFAULT_DEVICE, code_of(sample));
        struct gen_inst *inst = program.insts, *end = inst + program.count;
        while (inst < end && (inst->op != GEN_MUL || inst->dst.type != GEN_F))
            inst++;
        if (inst < end) {
            inst->op = GEN_ADD;
            struct gen_binary binary = sample->binary;
            struct gen_code code = gen_encode(&arena, INTEL_DEFAULT_DEVICE, program);
            binary.code = code.bytes;
            binary.size = code.size;
            if (!judge(sample, &binary))
                fail_msg("%s: the change goes unnoticed", sample->path);
            changed++;
        }
        arena_release(&arena, mark);
    }
    assert_true(changed >= 20);
}

int main(void)
{
    arena_create(&arena, ARENA_DEFAULT_LIMIT);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_legal_and_encodes_to_the_same_bytes),
        cmocka_unit_test(it_costs_what_mesa_says),
        cmocka_unit_test(it_computes_what_the_source_says),
        cmocka_unit_test(it_computes_something_else_once_it_is_changed),
    };
    return cmocka_run_group_tests(tests, compile_with_mesa, NULL);
}
