/* Takes each program of a file through the whole compiler. */
#include "genc/session.h"

#include "check/differential/check.h"
#include "genc/binaries.h"
#include "genc/explanation.h"
#include "genc/lines.h"
#include "genc/reducing.h"
#include "genc/replay.h"
#include "genc/times.h"
#include "intel/isa/code.h"
#include "intel/lower/lower.h"
#include "ir/text.h"
#include "ir/validate.h"
#include "passes/dump.h"
#include "passes/ir_file.h"
#include "spirv/spirv.h"

#include <stdlib.h>

struct job {
    struct genc_session *session;
    struct arena *arena;
    const char *path, *suffix;
    const struct input_settings *settings;
    const struct input_file *file; /* NULL if it is IR. */
    const struct ir_file *ir_file;
    uint32_t index, program_count;
    struct ir_program *program;
    struct intel_result code;
    struct program_result result;
};

static bool dumps(const struct job *job, const char *what)
{
    return is_listed(&job->session->options.dumped, what);
}

static void dump_code(const struct job *job)
{
    for (uint32_t at = 0; at < job->code.count; at++) {
        const struct gen_binary *binary = &job->code.binaries[at];
        printf("== %s SIMD%u\n", stage_name(binary->stage), binary->width);
        gen_print(
            job->arena, stdout,
            gen_decode(job->arena, binary->device, (struct gen_code){binary->code, binary->size}));
    }
}

static void dump_firings(const struct job *job)
{
    const struct rule_table *rule_table = &job->session->rule_table;
    for (uint32_t rule = 0; rule < rule_table->rules.count; rule++) {
        if (job->result.rule_firings[rule])
            printf("rule %s %u\n", rule_table->rules.items[rule].name,
                   job->result.rule_firings[rule]);
    }
}

static struct listing list_ir(struct arena *arena, const struct ir_shader *shader)
{
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    ir_print_shader(file, shader, IR_PRINT_RENUMBERED);
    fclose(file);
    struct listing listing = {.data = arena_copy(arena, text, size, 1), .size = size};
    free(text);
    return listing;
}

static struct shader_result describe(const struct job *job, const struct gen_binary *binary)
{
    struct gen_counts counts = binary->counts;
    const struct measure measures[] = {
        {"instructions", counts.instructions},
        {"loops", counts.loops},
        {"cycles", counts.cycles},
        {"spills", counts.spills},
        {"fills", counts.fills},
        {"sends", counts.sends},
        {"registers", counts.registers},
        {"ir", ir_size(job->program->shaders[binary->stage])},
        {"bytes", binary->size},
        {"peak registers", counts.peak_registers},
        {"weighted cycles", (double)counts.weighted_cycles},
    };
    return (struct shader_result){
        .stage = stage_name(binary->stage),
        .variant = binary->width == 8    ? "SIMD8"
                   : binary->width == 16 ? "SIMD16"
                                         : "SIMD32",
        .measures = arena_copy(job->arena, measures, ARRAY_LENGTH(measures), sizeof *measures),
        .measure_count = ARRAY_LENGTH(measures),
        .code = {.data = binary->code, .size = binary->size},
    };
}

static void fill_result(struct job *job, const struct check_result *checks)
{
    struct shader_result *shaders = NEW_UNSET(job->arena, struct shader_result, job->code.count);
    for (uint32_t at = 0; at < job->code.count; at++) {
        const struct gen_binary *binary = &job->code.binaries[at];
        shaders[at] = describe(job, binary);
        shaders[at].check = checks[at];
        if (job->session->task == TASK_SERVE && !job->session->options.stopwatch)
            shaders[at].ir = at && binary[-1].stage == binary->stage
                                 ? shaders[at - 1].ir
                                 : list_ir(job->arena, job->program->shaders[binary->stage]);
    }
    job->result.shaders = shaders;
    job->result.shader_count = job->code.count;
}

static void set_aside(struct job *job, uint64_t started)
{
    job->result.aside_seconds += (double)(stopwatch_now() - started) / 1e9;
}

static void translate(void *argument)
{
    struct job *job = argument;
    struct stopwatch *stopwatch = job->session->options.stopwatch;
    uint64_t started = stopwatch_now();
    const struct input_program *input =
        input_load(job->arena, job->file, job->index, &job->session->input);
    set_aside(job, started);
    job->result.source_hash = input->source_hash;
    stopwatch_lap(stopwatch, STEP_READ);
    if (input->refusal)
        refuse(job->arena, "%s", input->refusal);
    struct input_program chosen = *input;
    chosen.robust |= job->session->options.robust;
    chosen.wants_locations = job->session->input.line_information;
    job->program = spirv_translate_file(job->arena, job->session->options.features, job->file,
                                        job->index, &chosen);
    stopwatch_lap(stopwatch, STEP_TRANSLATE);
}

static void read_ir(void *argument)
{
    struct job *job = argument;
    const struct options *options = &job->session->options;
    job->result.source_hash = job->ir_file->source_hash;
    job->program = ir_file_load(job->arena, options->features, job->ir_file, job->index,
                                job->session->input.line_information);
    job->program->robust |= options->robust;
    stopwatch_lap(options->stopwatch, STEP_READ);
}

static void compile(void *argument)
{
    struct job *job = argument;
    struct genc_session *session = job->session;
    struct arena *arena = job->arena;
    struct rule_matcher *matcher = session->optimiser.rules;
    if (dumps(job, "translate"))
        pass_dump_lowering(arena, stdout, job->program);
    bool explains = dumps(job, "explanation");
    if (explains) {
        genc_start_steps(&session->steps, &session->options, matcher);
        genc_add_step(&session->steps, job->program, "translate");
    }
    intel_lower(arena, &session->options, job->program);
    stopwatch_lap(session->options.stopwatch, STEP_TRANSLATE);
    if (dumps(job, "input"))
        pass_dump_input(arena, stdout, job->program);
    const char *fault = session->options.validate ? ir_validate_program(arena, job->program) : NULL;
    if (fault)
        refuse(arena, "the translation is not valid IR: %s", fault);
    const struct ir_program *source = session->check ? ir_copy_program(arena, job->program) : NULL;
    if (explains) {
        genc_add_step(&session->steps, job->program, "input");
        session->steps.input = ir_copy_program(arena, job->program);
    }

    rule_matcher_reset(matcher);
    pass_optimise_program(arena, &session->optimiser, job->program);
    genc_stop_steps(&session->options, matcher);
    job->result.rule_firings = arena_copy(arena, matcher->firings, session->rule_table.rules.count,
                                          sizeof *matcher->firings);
    stopwatch_lap(session->options.stopwatch, STEP_OPTIMISE);
    if (dumps(job, "rules"))
        dump_firings(job);
    if (dumps(job, "final"))
        pass_dump_final(arena, stdout, job->program);

    intel_compile(arena, &session->options, job->program, &job->code);
    stopwatch_lap(session->options.stopwatch, STEP_MEASURE);
    if (dumps(job, "asm"))
        dump_code(job);
    if (dumps(job, "lines"))
        genc_print_lines(arena, stdout, job->program->locations, job->code.explanation);
    if (explains)
        genc_print_explanation(arena, stdout,
                               &(struct genc_explained){job->program, &session->steps,
                                                        &session->rule_table,
                                                        job->code.explanation});
    if (session->binary_folder)
        genc_write_binaries(arena, session->binary_folder, job->suffix, &job->code);

    struct check_result checks[INTEL_MAX_BINARIES] = {0};
    if (source) {
        uint64_t started = stopwatch_now();
        struct genc_replay replay = {arena, &session->optimiser, source};
        check_program(
            arena,
            &(struct check_subject){source, job->program, &job->code, genc_replay_steps, &replay},
            checks);
        set_aside(job, started);
        stopwatch_lap(session->options.stopwatch, STEP_CHECK);
    }
    fill_result(job, checks);
}

static void open_file(void *argument)
{
    struct job *job = argument;
    if (ir_file_has_suffix(job->path))
        job->ir_file = ir_file_open(job->arena, job->path);
    else
        job->file = input_open_with(job->arena, job->path, job->settings);
    job->program_count = job->file ? job->file->program_count : job->ir_file->program_count;
}

static void run_job(struct job *job, struct result_sink *sink)
{
    size_t mark = job->arena->used;
    job->result = (struct program_result){0};
    job->result.refusal = arena_attempt(job->arena, job->file ? translate : read_ir, job);
    /* Past the translation, a refusal is about the whole program, and has no line. */
    if (!job->result.refusal && arena_attempt(job->arena, compile, job)) {
        arena_release(job->arena, mark);
        job->result.rule_firings = NULL;
        job->result.refusal = arena_format(job->arena, "%s: %s", job->path, job->arena->message);
    }
    job->session->compiled_any |= job->result.shader_count > 0;
    if (job->session->options.stopwatch && job->session->task == TASK_SERVE)
        genc_take_times(job->arena, job->session, &job->result);
    sink_finish(sink, &job->result);
    genc_suggest_reducing(job->session, job->path, job->suffix, job->settings, &job->result);
    arena_release(job->arena, mark);
    stopwatch_lap(job->session->options.stopwatch, STEP_REPORT);
}

/* The colon that a suffix starts with may be left out. */
static bool is_chosen(const char *chosen, const char *suffix)
{
    return !chosen || !strcmp(chosen, suffix) || (*suffix == ':' && !strcmp(chosen, suffix + 1));
}

void genc_compile_file(void *context, const char *path, const struct input_settings *settings,
                       struct result_sink *sink)
{
    struct genc_session *session = context;
    struct job job = {
        .session = session, .arena = &session->scratch, .path = path, .settings = settings};
    const char *refusal = arena_attempt(job.arena, open_file, &job);
    if (refusal && sink_begin(sink, ""))
        sink_finish(sink, &(struct program_result){.refusal = refusal});
    struct program_range wanted =
        refusal ? (struct program_range){0} : sink_range(sink, job.program_count);
    for (job.index = wanted.first; job.index < wanted.end; job.index++) {
        job.suffix =
            job.file ? input_suffix(job.file, job.index) : ir_file_suffix(job.ir_file, job.index);
        if (is_chosen(session->chosen_program, job.suffix) && sink_begin(sink, job.suffix))
            run_job(&job, sink);
    }
    arena_reset(job.arena);
}
