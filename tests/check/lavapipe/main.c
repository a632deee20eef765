/* genc-lavapipe FILE: runs a compute shader on lavapipe and, as it is translated and before any
 * pass, on the interpreter. The inputs are those of `--check`. It prints one verdict, which
 * scripts/second_opinion.py reads. */
#include "check/differential/steer/search.h"
#include "check/differential/trial/evidence.h"
#include "check/differential/trial/use_analysis.h"
#include "intel/intel.h"
#include "passes/passes.h"
#include "rules/matcher.h"
#include "spirv/spirv.h"
#include "tests/check/lavapipe/trial.h"

#include <spirv/unified1/spirv.h>
#include <stdlib.h>

enum { SUBGROUP_SIZE = 8, DRAWN_TRIALS = 8, STEP_LIMIT = 1000000 };

struct session {
    struct arena arena;
    const char *path;
    bool plants_fault;
    struct lavapipe *lavapipe;
    struct lavapipe_limits limits;
    const struct check_program_pair *pair;
    uint32_t trial_count, compared, known_values;
    const char *difference;
};

static void check_resources(struct arena *arena, const struct ir_program *program)
{
    for (uint32_t at = 0; at < program->resources.count; at++) {
        const struct ir_resource *resource = &program->resources.items[at];
        if (resource->kind == IR_RESOURCE_TEXTURE || resource->kind == IR_RESOURCE_IMAGE)
            refuse(arena, "it has images, whose texels a trial only makes up");
        if (resource->bindless)
            refuse(arena, "it has a bindless array");
    }
}

/* Only to guide the search for inputs. */
static const struct ir_program *optimise(struct arena *arena, const struct options *options,
                                         const struct ir_program *source)
{
    struct rule_table *table = NEW(arena, struct rule_table);
    rule_table_add_built_in(arena, table);
    struct ir_program *program = ir_copy_program(arena, source);
    pass_optimise_program(arena,
                          &(struct pass_optimiser){
                              .options = options, .rules = rule_matcher_create(arena, table, NULL)},
                          program);
    return program;
}

/* A slip that a translator might make, to show that the comparison can fail. */
static void plant_fault(struct ir_shader *shader)
{
    for (ir_ref at = 1; at < shader->count; at++) {
        if (shader->insts[at].op == IR_ISHR)
            shader->insts[at].op = IR_USHR;
    }
}

/* Gives shared variables a null initialiser. Shaders do read what they never wrote, and both sides
 * must find the same there. */
static void zero_shared_memory(struct arena *arena, struct input_stage *stage)
{
    enum { HEADER_WORDS = 5, BOUND = 3 };
    const uint32_t *old = stage->words;
    uint32_t *pointees = NEW_ARRAY(arena, uint32_t, old[BOUND]);
    uint32_t *words = NEW_UNSET(arena, uint32_t, 2 * (size_t)stage->word_count),
             count = HEADER_WORDS;
    memcpy(words, old, HEADER_WORDS * sizeof *words);
    for (uint32_t at = HEADER_WORDS, length; at < stage->word_count; at += length) {
        const uint32_t *inst = &old[at];
        length = inst[0] >> SpvWordCountShift;
        if ((inst[0] & SpvOpCodeMask) == SpvOpTypePointer)
            pointees[inst[1]] = inst[3];
        if (inst[0] != (4 << SpvWordCountShift | SpvOpVariable) ||
            inst[3] != SpvStorageClassWorkgroup) {
            memcpy(&words[count], inst, length * sizeof *inst);
            count += length;
            continue;
        }
        uint32_t null = words[BOUND]++;
        const uint32_t added[] = {3 << SpvWordCountShift | SpvOpConstantNull,
                                  pointees[inst[1]],
                                  null,
                                  5 << SpvWordCountShift | SpvOpVariable,
                                  inst[1],
                                  inst[2],
                                  inst[3],
                                  null};
        memcpy(&words[count], added, sizeof added);
        count += ARRAY_LENGTH(added);
    }
    stage->words = words;
    stage->word_count = count;
}

static void load(struct session *session)
{
    struct arena *arena = &session->arena;
    const struct input_file *file = input_open(arena, session->path);
    if (file->program_count != 1)
        refuse(arena, "it is not one program");
    struct input_program input = *input_load(arena, file, 0, &(struct input_options){0});
    if (input.refusal)
        refuse(arena, "%s", input.refusal);
    if (!input.vulkan || !input.stages[STAGE_COMPUTE].words)
        refuse(arena, "it is no compute shader for Vulkan");
    zero_shared_memory(arena, &input.stages[STAGE_COMPUTE]);
    input.subgroup_size = SUBGROUP_SIZE;
    struct options options = intel_default_options();
    struct ir_program *source = spirv_translate(arena, options.features, &input, NULL);
    check_resources(arena, source);
    session->lavapipe =
        lavapipe_open(arena, &input.stages[STAGE_COMPUTE], source, &session->limits);
    if (session->limits.subgroup_size != SUBGROUP_SIZE)
        refuse(arena, "lavapipe's subgroups have %u invocations", session->limits.subgroup_size);
    if (session->plants_fault)
        plant_fault(source->shaders[STAGE_COMPUTE]);
    const struct ir_program *optimised = optimise(arena, &options, source);
    session->pair =
        check_pair_programs(arena, options.features, check_analyse_uses(arena, source, optimised),
                            source, optimised, optimised);
}

/* lavapipe is given one workgroup, and says so. */
static void set_workgroup_count(const struct check_trial *trial)
{
    const struct ir_program *program = trial->pair->program;
    for (uint32_t at = 0; at < program->symbols.count; at++) {
        const struct ir_symbol *symbol = &program->symbols.items[at];
        for (unsigned axis = 0; axis < 3 && !strcmp(symbol->name, "gl_NumWorkGroups"); axis++)
            trial->buffers[IR_DEFAULT_UNIFORMS].words[symbol->offset / 4 + axis] = 1;
    }
}

static bool is_defined(const struct check_run *run)
{
    struct interpreter_result result = run->result;
    return result.ended && !result.broke_barrier && !result.unpredictable && !result.out_of_range &&
           !run->shadow.learnt && !run->overflowed;
}

/* The values that the run has written, and that its error bounds pin down. */
static uint32_t count_known_values(const struct check_run *run)
{
    struct check_evidence evidence[EVIDENCE_EXTRAS] = {0};
    check_gather_evidence(run, run, evidence);
    struct check_evidence memory = evidence[EVIDENCE_OF_MEMORY];
    return memory.close - MIN(memory.close, memory.open_close + memory.not_finite);
}

/* Blocks with one binding are views of one buffer. */
static void join_views(const struct check_trial *trial)
{
    const struct ir_resource *resources = trial->pair->program->resources.items;
    struct check_memory *memory = trial->memory;
    uint32_t count = memory ? trial->pair->program->resources.count : 0;
    for (uint32_t at = 0; at < count; at++) {
        const struct ir_resource *view = &resources[at];
        for (const struct ir_resource *earlier = resources; earlier < view; earlier++) {
            if (view->kind == IR_RESOURCE_STORAGE && earlier->kind == view->kind &&
                earlier->set == view->set && earlier->binding == view->binding &&
                earlier->element == view->element)
                memory->aliases[at] = memory->aliases[earlier - resources];
        }
        uint32_t *size = &memory->sizes[memory->aliases[at]];
        *size = MAX(*size, memory->sizes[at]);
    }
    for (uint32_t at = 0; at < count; at++)
        memory->sizes[at] = memory->sizes[memory->aliases[at]];
}

static void run_trial(struct session *session, struct check_trial_spec spec)
{
    size_t mark = session->arena.used;
    spec.subgroup_size = SUBGROUP_SIZE;
    spec.most_invocations[STAGE_COMPUTE] = UINT16_MAX;
    struct check_trial trial = check_start_trial(session->pair, &spec, session->trial_count++);
    set_workgroup_count(&trial);
    join_views(&trial);
    struct check_batch batch = check_make_batch(&trial, &session->pair->stages[0],
                                                (const struct check_run *[FORM_COUNT]){0});
    const struct check_run *run = check_interpret_form(
        &batch, FORM_SOURCE, true,
        (struct interpreter_options){.step_limit = STEP_LIMIT / (1 + batch.invocation_count / 32)});
    struct repetition repetition = {0};
    if (is_defined(run))
        repetition = repeat_on_lavapipe(session->lavapipe, session->limits, run);
    session->compared += repetition.has_run;
    session->known_values += repetition.has_run ? count_known_values(run) : 0;
    if (repetition.difference)
        session->difference =
            arena_format(&session->arena, "in trial %u, %s", trial.number, repetition.difference);
    else
        arena_release(&session->arena, mark);
}

static void run_trials(void *argument)
{
    struct session *session = argument;
    load(session);
    struct check_search *search = NEW(&session->arena, struct check_search);
    check_search_sizes(session->pair, SUBGROUP_SIZE, search);
    /* Each found trial runs as it was found, and with quarters, which keep sums exact. */
    for (uint32_t at = 0; at < 2 * search->found_count && !session->difference; at++) {
        struct check_trial_spec spec = search->found[at / 2];
        spec.seed = at % 2 ? 1 + 12 * at : spec.seed;
        run_trial(session, spec);
    }
    for (uint32_t seed = 0; seed < DRAWN_TRIALS && !session->difference; seed++)
        run_trial(session, (struct check_trial_spec){.seed = seed});
}

int main(int count, char **words)
{
    struct session session = {.path = words[count - 1],
                              .plants_fault = count == 3 && !strcmp(words[1], "--plant")};
    if (count != 2 + session.plants_fault) {
        fputs("usage: genc-lavapipe [--plant] FILE\n", stderr);
        return 2;
    }
    /* In bits: eight floats, whatever the CPU's own vectors. */
    setenv("LP_NATIVE_VECTOR_WIDTH", "256", true);
    setenv("MESA_SHADER_CACHE_DISABLE", "true", true);
    /* LLVM would optimise for far longer than the trials run. */
    setenv("GALLIVM_PERF", "nopt", true);
    arena_create(&session.arena, ARENA_DEFAULT_LIMIT);
    const char *refusal = arena_attempt(&session.arena, run_trials, &session);
    if (refusal)
        printf("not run: %s\n", refusal);
    else if (session.difference)
        printf("DIFFERS: %s\n", session.difference);
    else if (!session.known_values)
        printf("not compared: no trial that ends and is defined gives a known result\n");
    else
        printf("agrees: %u values in %u trials\n", session.known_values, session.compared);
    /* The driver's threads are still running, so nothing is torn down. */
    fflush(stdout);
    _Exit(0);
}
