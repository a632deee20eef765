/* Runs glslang through its C interface, which always preprocesses first and parses the result.
 * OpenGL's GLSL is compiled for no client, since the rules of ARB_gl_spirv forbid much of what
 * applications write. glslang's objects are freed on every way out, refusals included. */
#include "input/glsl/compile.h"

#include "input/glsl/dialect.h"
#include "input/glsl/program.h"
#include "input/source.h"

#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>
#include <pthread.h>
#include <stdlib.h>

static const glslang_stage_t glslang_stages[STAGE_COUNT] = {
    GLSLANG_STAGE_VERTEX,   GLSLANG_STAGE_TESSCONTROL, GLSLANG_STAGE_TESSEVALUATION,
    GLSLANG_STAGE_GEOMETRY, GLSLANG_STAGE_FRAGMENT,    GLSLANG_STAGE_COMPUTE,
};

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
    glslang_program_t *program;
    struct failure failure;
};

static void start_glslang(void)
{
    glslang_initialize_process();
}

static void describe_target(struct compilation *job)
{
    job->resources = *glslang_default_resource();
    job->input = (glslang_input_t){
        .language = GLSLANG_SOURCE_GLSL,
        .stage = glslang_stages[job->stage],
        .default_version = 100,
        .default_profile = GLSLANG_NO_PROFILE,
        .messages = GLSLANG_MSG_RELAXED_ERRORS_BIT | GLSLANG_MSG_SUPPRESS_WARNINGS_BIT,
        .resource = &job->resources,
    };
    if (job->file->vulkan) {
        job->input.client = GLSLANG_CLIENT_VULKAN;
        job->input.client_version = GLSLANG_TARGET_VULKAN_1_1;
        job->input.target_language = GLSLANG_TARGET_SPV;
        job->input.target_language_version = GLSLANG_TARGET_SPV_1_3;
        job->input.messages |= GLSLANG_MSG_SPV_RULES_BIT | GLSLANG_MSG_VULKAN_RULES_BIT;
    }
}

/* Takes the first error of a log, which reads "ERROR: 0:LINE: cause" or "ERROR: cause". */
static bool fail(struct compilation *job, const char *log, const struct input_section *section)
{
    const char *error = strstr(log, "ERROR: ");
    const char *cause = error ? error + strlen("ERROR: ") : log;
    uint32_t line = section->line - 1;
    char *end;
    if (!strncmp(cause, "0:", 2)) {
        unsigned long number = strtoul(cause + 2, &end, 10);
        if (*end == ':') {
            line = (uint32_t)number + (job->line_information ? 0 : section->line - 2);
            cause = end + 1 + (end[1] == ' ');
        }
    }
    if (!strncmp(cause, "'' : ", 5))
        cause += 5 + strspn(cause + 5, " ");
    size_t length = strcspn(cause, "\n");
    while (length && cause[length - 1] == ' ')
        length--;
    job->failure = (struct failure){arena_string(job->arena, cause, length), line};
    return false;
}

static glslang_shader_t *preprocess(struct compilation *job, const struct unit *unit)
{
    glslang_shader_t **shader = APPEND(job->arena, job->shaders);
    job->input.code = unit->text;
    *shader = glslang_shader_create(&job->input);
    glslang_shader_set_preamble(*shader, unit->preamble);
    if (glslang_shader_preprocess(*shader, &job->input))
        return *shader;
    fail(job, glslang_shader_get_info_log(*shader), unit->section);
    return NULL;
}

static bool add_section(struct compilation *job, const struct input_section *section, bool lenient)
{
    struct unit unit = {.file = job->file, .section = section};
    dialect_prepare(job->arena, &unit, job->line_information);
    glslang_shader_t *shader = preprocess(job, &unit);
    if (!shader)
        return false;
    const char *preprocessed = glslang_shader_get_preprocessed_code(shader);
    dialect_adapt(job->arena, &unit, preprocessed, lenient);
    if (unit.text != preprocessed) {
        struct unit changed = unit;
        changed.preamble = "";
        if (!(shader = preprocess(job, &changed)))
            return false;
    }
    glslang_shader_set_preamble(shader, unit.preamble);
    if (!glslang_shader_parse(shader, &job->input))
        return fail(job, glslang_shader_get_info_log(shader), section);
    glslang_program_add_shader(job->program, shader);

    job->result->stages[job->stage].blend_equations |= unit.blend_equations;
    job->result->es |= unit.es;
    if (section != &passthrough)
        job->result->glsl_version = MAX(job->result->glsl_version, unit.version);
    return true;
}

static bool generate(struct compilation *job)
{
    glslang_spv_options_t options = {.generate_debug_info = job->line_information,
                                     .disable_optimizer = true};
    glslang_program_SPIRV_generate_with_options(job->program, job->input.stage, &options);
    const char *log = glslang_program_SPIRV_get_messages(job->program);
    const char *missing = log ? strstr(log, "Missing functionality") : NULL;
    if (missing)
        return fail(job, arena_format(job->arena, "glslang: %s", missing), job->sections.items[0]);
    struct input_stage *stage = &job->result->stages[job->stage];
    stage->word_count = (uint32_t)glslang_program_SPIRV_get_size(job->program);
    stage->words = arena_copy(job->arena, glslang_program_SPIRV_get_ptr(job->program),
                              stage->word_count, sizeof *stage->words);
    return true;
}

static void free_objects(struct compilation *job)
{
    if (job->program)
        glslang_program_delete(job->program);
    job->program = NULL;
    while (job->shaders.count)
        glslang_shader_delete(job->shaders.items[--job->shaders.count]);
}

static bool attempt(struct compilation *job, bool lenient)
{
    free_objects(job);
    job->program = glslang_program_create();
    for (uint32_t i = 0; i < job->sections.count; i++)
        if (!add_section(job, job->sections.items[i], lenient))
            return false;
    if (!glslang_program_link(job->program, job->input.messages))
        return fail(job, glslang_program_get_info_log(job->program), job->sections.items[0]);
    return generate(job);
}

static void compile(void *argument)
{
    struct compilation *job = argument;
    if (attempt(job, false))
        return;
    struct failure first = job->failure;
    if (attempt(job, true))
        return;
    /* The attempt that got further has met what really stands in the way. */
    struct failure failure = job->failure.line > first.line ? job->failure : first;
    refuse(job->arena, "%s: %s", source_position(job->arena, job->file, failure.line),
           failure.cause);
}

void compile_glsl_stage(struct arena *arena, const struct input_file *file, enum stage stage,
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
