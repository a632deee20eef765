/* Runs glslang through its C interface, which always preprocesses first and parses the result.
 * OpenGL's GLSL is compiled for no client, since the rules of ARB_gl_spirv forbid much of what
 * applications write. glslang's objects are freed on every way out, refusals included. */
#include "input/glsl/compile.h"

#include "input/glsl/condition_lines.h"
#include "input/glsl/dialect.h"
#include "input/glsl/program.h"
#include "input/glsl/target.h"
#include "input/spirv_words.h"

#include <glslang/Public/resource_limits_c.h>
#include <pthread.h>
#include <stdlib.h>

static const struct input_section passthrough = {PASSTHROUGH_SECTION, PASSTHROUGH_SHADER,
                                                 sizeof PASSTHROUGH_SHADER - 1, 2, STAGE_VERTEX};

/* What went wrong. Line 0 stands for no line in particular. */
struct failure {
    const char *cause;
    uint32_t line;
};

struct compilation {
    struct arena *arena;
    const struct input_file *file;
    enum stage stage;
    bool line_information;
    struct input_program *result;
    LIST(const struct input_section *) sections;
    glslang_resource_t resources;
    glslang_input_t input;
    LIST(glslang_shader_t *) shaders;
    glslang_shader_t *trial; /* The latest text that was parsed only for its errors. */
    glslang_program_t *program;
    bool lenient, keeps_tables, pins_indices; /* How the next attempt treats the text. */
    /* The rest is of the latest attempt. */
    const char *preamble; /* Of the section that is being parsed. */
    struct glsl_exactness exactness;
    struct glsl_hidden_tables tables;
    struct glsl_conditions conditions;
    int32_t line_shift;
    bool hid_tables, parsed;
    struct failure failure;
};

static void start_glslang(void)
{
    glslang_initialize_process();
}

/* Shaders see these as gl_MaxLights and the like, and they size the built-in arrays. */
static void set_driver_limits(glslang_resource_t *limits)
{
    limits->max_lights = limits->max_clip_planes = limits->max_draw_buffers = 8;
    limits->max_texture_units = limits->max_texture_coords = 8;
    limits->max_vertex_attribs = limits->max_samples = 16;
    limits->max_varying_floats = limits->max_varying_components = 128;
    limits->max_vertex_output_components = limits->max_geometry_input_components = 128;
    limits->max_varying_vectors = limits->max_vertex_output_vectors = 32;
    limits->max_fragment_input_vectors = 32;
    limits->max_vertex_uniform_components = limits->max_fragment_uniform_components = 16384;
    limits->max_vertex_uniform_vectors = limits->max_fragment_uniform_vectors = 4096;
    limits->max_combined_texture_image_units = limits->max_image_units = 192;
    limits->max_atomic_counter_bindings = 90;
    limits->max_compute_work_group_size_z = 1024;
}

static void describe_target(struct compilation *job)
{
    job->resources = *glslang_default_resource();
    set_driver_limits(&job->resources);
    job->input = glsl_target(job->file, job->stage, &job->resources);
    job->input.messages |= GLSLANG_MSG_RELAXED_ERRORS_BIT | GLSLANG_MSG_SUPPRESS_WARNINGS_BIT;
}

/* Takes the first error of a log, which reads "ERROR: 0:LINE: cause" or "ERROR: cause". One with
 * no line is put at the section's header. */
static bool fail(struct compilation *job, const char *log, const struct input_section *section,
                 int32_t line_shift)
{
    const char *error = strstr(log, "ERROR: ");
    const char *cause = error ? error + strlen("ERROR: ") : log;
    int64_t line = MAX(section->line - 1, 1);
    char *end;
    strtol(cause, &end, 10);
    if (end > cause && *end == ':') {
        long number = strtol(end + 1, &end, 10);
        if (*cause != '-') /* Strings before 0 are preambles. */
            line = MAX(number + line_shift, line);
        cause = end + strspn(end, ": ");
    }
    if (!strncmp(cause, "'' : ", 5))
        cause += 5 + strspn(cause + 5, " ");
    size_t length = strcspn(cause, "\n");
    /* The linker puts what it could not find on an indented line. */
    if (!strncmp(cause + length, "\n    ", 5))
        length += 1 + strcspn(cause + length + 1, "\n");
    while (length && cause[length - 1] == ' ')
        length--;
    char *text = arena_string(job->arena, cause, length), *line_end = strchr(text, '\n');
    if (line_end)
        memmove(line_end, line_end + 5, strlen(line_end + 5) + 1);
    job->failure.line = section == &passthrough ? 0 : (uint32_t)line;
    job->failure.cause = strcmp(text, "memory exhausted") != 0
                             ? text
                             : "statements are nested deeper than the limit of glslang's parser";
    return false;
}

static glslang_shader_t *preprocess(struct compilation *job, const struct glsl_unit *unit,
                                    const char *preamble)
{
    glslang_shader_t **shader = APPEND(job->arena, job->shaders);
    job->input.code = unit->text;
    *shader = glslang_shader_create(&job->input);
    glslang_shader_set_preamble(*shader, preamble);
    if (glslang_shader_preprocess(*shader, &job->input))
        return *shader;
    fail(job, glslang_shader_get_info_log(*shader), unit->section, unit->line_shift);
    return NULL;
}

static const char *errors_of(void *context, const char *text)
{
    struct compilation *job = context;
    glslang_input_t input = job->input;
    input.code = text;
    input.messages |= GLSLANG_MSG_CASCADING_ERRORS_BIT;
    if (job->trial)
        glslang_shader_delete(job->trial);
    job->trial = glslang_shader_create(&input);
    if (glslang_shader_preprocess(job->trial, &input)) {
        glslang_shader_set_preamble(job->trial, job->preamble);
        glslang_shader_parse(job->trial, &input);
    }
    return glslang_shader_get_info_log(job->trial);
}

/* `shader` has the unit's text preprocessed, or is NULL if that is still to be done. */
static bool parse(struct compilation *job, const struct glsl_unit *unit, glslang_shader_t *shader)
{
    shader = shader ? shader : preprocess(job, unit, "");
    if (!shader)
        return false;
    glslang_shader_set_preamble(shader, unit->preamble);
    if (!glslang_shader_parse(shader, &job->input))
        return fail(job, glslang_shader_get_info_log(shader), unit->section, unit->line_shift);
    glslang_program_add_shader(job->program, shader);
    return true;
}

static bool add_section(struct compilation *job, const struct input_section *section)
{
    struct glsl_unit unit = {job->arena, job->file, section, job->lenient,
                             .file_lines = job->line_information};
    glsl_prepare_text(&unit);
    glsl_limit_macros(&unit);
    glslang_shader_t *shader = preprocess(job, &unit, unit.preamble);
    if (!shader)
        return false;
    const char *preprocessed = glslang_shader_get_preprocessed_code(shader);
    glsl_limit_nesting(&unit, preprocessed);
    glsl_adapt_text(&unit, preprocessed);
    if (job->pins_indices)
        glsl_pin_output_indices(&unit);
    /* Variables are shared between the sections of a stage, and constants are not. */
    if (!job->keeps_tables && job->sections.count == 1)
        job->hid_tables = glsl_hide_tables(&unit, &job->tables);

    job->preamble = unit.preamble;
    bool parsed = parse(job, &unit, unit.text == preprocessed ? shader : NULL);
    if (!parsed && glsl_fold_built_ins(&unit, &(struct glsl_parser){errors_of, job}))
        parsed = parse(job, &unit, NULL);
    if (!parsed)
        return false;

    glsl_find_exactness(job->arena, &job->exactness, unit.text);
    if (job->line_information)
        glsl_find_conditions(job->arena, unit.text, unit.line_shift, &job->conditions);
    job->line_shift = unit.line_shift;
    job->result->stages[job->stage].blend_equations |= unit.blend_equations;
    job->result->es |= unit.es;
    if (section != &passthrough)
        job->result->glsl_version = MAX(job->result->glsl_version, unit.version);
    return true;
}

/* Takes the prefix off the name that starts at word `first`, and gives the new word count. */
static uint32_t restore_name(uint32_t *instruction, uint32_t count, uint32_t first)
{
    char *name = (char *)(instruction + first);
    size_t prefix = (size_t)(glsl_original_name(name) - name);
    if (!prefix)
        return count;
    size_t length = strlen(name + prefix);
    memmove(name, name + prefix, length);
    memset(name + length, 0, prefix);
    return first + (uint32_t)length / 4 + 1;
}

/* Copies glslang's module, with the user's own names and with lines as the file counts them. */
static void keep_module(struct compilation *job, const uint32_t *from, size_t word_count)
{
    uint32_t *words = NEW_UNSET(job->arena, uint32_t, word_count);
    uint32_t *to = mempcpy(words, from, SPIRV_HEADER_WORDS * sizeof *words);
    words[1] = MAX(words[1], GLSLANG_TARGET_SPV_1_0); /* With no client, it writes version 0. */
    for (size_t at = SPIRV_HEADER_WORDS; at < word_count; at += from[at] >> SpvWordCountShift) {
        uint32_t count = from[at] >> SpvWordCountShift, opcode = from[at] & SpvOpCodeMask;
        if (!count || count > word_count - at)
            refuse(job->arena, "%s: a constant or list is past SPIR-V's limit of 65535 words",
                   input_line_position(job->arena, job->file, job->sections.items[0]->line));
        memcpy(to, from + at, count * sizeof *to);
        if (opcode == SpvOpName || opcode == SpvOpMemberName)
            count = restore_name(to, count, opcode == SpvOpName ? 2 : 3);
        if (opcode == SpvOpLine)
            to[2] += job->line_shift;
        *to = count << SpvWordCountShift | opcode;
        to += count;
    }
    job->result->stages[job->stage].words = words;
    job->result->stages[job->stage].word_count = (uint32_t)(to - words);
}

static bool generate(struct compilation *job)
{
    glslang_spv_options_t options = {.generate_debug_info = job->line_information,
                                     .disable_optimizer = true};
    glslang_program_SPIRV_generate_with_options(job->program, job->input.stage, &options);
    const char *log = glslang_program_SPIRV_get_messages(job->program);
    const char *missing = log ? strstr(log, "Missing functionality") : NULL;
    if (missing)
        return fail(job, arena_format(job->arena, "glslang: %s", missing), job->sections.items[0],
                    0);
    keep_module(job, glslang_program_SPIRV_get_ptr(job->program),
                glslang_program_SPIRV_get_size(job->program));
    glsl_mark_conditions(job->arena, &job->conditions, &job->result->stages[job->stage]);
    glsl_mark_exactness(job->arena, &job->exactness, &job->result->stages[job->stage]);
    return glsl_fill_tables(job->arena, &job->tables, &job->result->stages[job->stage]);
}

static void free_objects(struct compilation *job)
{
    if (job->program)
        glslang_program_delete(job->program);
    job->program = NULL;
    if (job->trial)
        glslang_shader_delete(job->trial);
    job->trial = NULL;
    while (job->shaders.count)
        glslang_shader_delete(job->shaders.items[--job->shaders.count]);
}

static bool run_glslang(struct compilation *job)
{
    free_objects(job);
    job->program = glslang_program_create();
    job->parsed = job->hid_tables = false;
    job->exactness = (struct glsl_exactness){0};
    job->tables.count = job->conditions.count = 0;
    for (uint32_t i = 0; i < job->sections.count; i++)
        if (!add_section(job, job->sections.items[i]))
            return false;
    job->parsed = true;
    if (!glslang_program_link(job->program, job->input.messages))
        return fail(job, glslang_program_get_info_log(job->program), job->sections.items[0], 0);
    return generate(job);
}

/* glslang gives this name to the temporary that a converted `out` argument passes through. */
static bool converts_output(const struct input_stage *module)
{
    for (const uint32_t *at = NULL; (at = next_instruction(module, at));)
        if (instruction_opcode(at) == SpvOpName && !strcmp(instruction_string(at, 2), "tempArg"))
            return true;
    return false;
}

static bool attempt(struct compilation *job, bool lenient)
{
    job->lenient = lenient;
    job->keeps_tables = job->pins_indices = false;
    bool compiled = run_glslang(job);
    if (!compiled && job->hid_tables) {
        job->keeps_tables = true;
        compiled = run_glslang(job);
    }
    job->pins_indices = compiled && converts_output(&job->result->stages[job->stage]);
    return job->pins_indices ? run_glslang(job) : compiled;
}

static void compile(void *argument)
{
    struct compilation *job = argument;
    if (attempt(job, false))
        return;
    struct failure first = job->failure;
    if (!job->file->vulkan && attempt(job, true))
        return;
    /* Chooses which attempt's error to report. One that only the second attempt has comes from our
     * own edits. A first error that the second attempt got past, even if linking then failed, was
     * not the cause, though an unknown extension may be. */
    bool got_past = job->failure.line >= first.line || job->parsed;
    struct failure failure = got_past ? job->failure : first;
    const char *extension = strcmp(failure.cause, first.cause) != 0
                                ? strstr(first.cause, "extension not supported")
                                : NULL;
    refuse(job->arena, "%s: %s%s%s", input_line_position(job->arena, job->file, failure.line),
           failure.cause, extension ? "; " : "", extension ? extension : "");
}

void glsl_compile_stage(struct arena *arena, const struct input_file *file, enum stage stage,
                        bool line_information, struct input_program *program)
{
    struct compilation job = {arena, file, stage, line_information, .result = program};
    for (uint32_t i = 0; i < file->section_count; i++)
        if (file->sections[i].stage == stage)
            *APPEND(arena, job.sections) = &file->sections[i];
    if (stage == STAGE_VERTEX && input_find_section(file, PASSTHROUGH_SECTION))
        *APPEND(arena, job.sections) = &passthrough;
    if (!job.sections.count)
        return;

    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start_glslang);
    describe_target(&job);
    const char *refusal = arena_attempt(arena, compile, &job);
    free_objects(&job);
    if (refusal)
        refuse(arena, "%s", refusal);
}
