/* Linking a program makes the driver compile it for the most likely state, and report each shader
 * through KHR_debug. Those reports are synchronous, so all have come when the link returns. */
#include "harness/workers/mesa/opengl/opengl.h"

#include "harness/workers/mesa/dump.h"
#include "harness/workers/mesa/opengl/context.h"
#include "harness/workers/mesa/opengl/source.h"
#include "harness/workers/mesa/opengl/statistics.h"
#include "harness/workers/mesa/opengl/vendors.h"
#include "input/glsl/program.h"
#include "input/source.h"
#include "support/stopwatch.h"

#include <stdlib.h>

static const GLenum shader_types[STAGE_COUNT] = {
    GL_VERTEX_SHADER,   GL_TESS_CONTROL_SHADER, GL_TESS_EVALUATION_SHADER,
    GL_GEOMETRY_SHADER, GL_FRAGMENT_SHADER,     GL_COMPUTE_SHADER,
};

struct opengl_driver {
    const struct mesa_target *target;
    const struct opengl_vendor *vendor;
    struct opengl_context *context;
    const struct opengl_functions *gl;
    bool assembly;
    /* Of the program being compiled. */
    struct arena *arena;
    const struct input_file *file;
    uint64_t source_hash;
    GLuint program;
    double compile_seconds, link_seconds;
    struct opengl_reports reports;
    struct mesa_dump dump;
    LIST(size_t) printed; /* For each shader, the size of the dump when it was reported. */
};

static void on_message(GLenum source, GLenum type, GLuint id, GLenum severity, GLsizei length,
                       const GLchar *message, const void *argument)
{
    (void)id, (void)length;
    struct opengl_driver *driver = (struct opengl_driver *)argument;
    if (driver->program && source == GL_DEBUG_SOURCE_SHADER_COMPILER &&
        type == GL_DEBUG_TYPE_OTHER && severity == GL_DEBUG_SEVERITY_NOTIFICATION &&
        opengl_read_message(driver->arena, &driver->reports, message) && driver->assembly)
        *APPEND(driver->arena, driver->printed) = mesa_dump_size(&driver->dump);
}

/* Like arena_attempt. Drivers differ in when they read their flags, so they have them throughout.
 */
static const char *attempt_with_flags(struct opengl_driver *driver, void (*work)(void *))
{
    const char *before =
        driver->assembly ? opengl_enable_listings(driver->arena, driver->vendor) : NULL;
    const char *refusal = arena_attempt(driver->arena, work, driver);
    if (driver->assembly)
        opengl_disable_listings(driver->vendor, before);
    return refusal;
}

static void open_context(void *argument)
{
    struct opengl_driver *driver = argument;
    driver->context = opengl_context_open(driver->arena, driver->target, on_message, driver);
}

struct opengl_driver *opengl_driver_open(struct arena *arena, const struct mesa_target *target,
                                         bool assembly)
{
    struct opengl_driver *driver = NEW(arena, struct opengl_driver);
    *driver = (struct opengl_driver){
        .target = target,
        .vendor = opengl_prepare_vendor(arena, target->gpu->platform->vendor, assembly),
        .assembly = assembly,
        .arena = arena,
    };
    const char *refusal = attempt_with_flags(driver, open_context);
    if (refusal)
        refuse(arena, "%s", refusal);
    return driver;
}

/* A log has lines such as "0:12(3): error: cause" and "error: cause", among warnings. */
_Noreturn static void refuse_with_log(const struct opengl_driver *driver, const char *log,
                                      const struct input_section *section, int added_lines)
{
    const char *error = strstr(log, "error: "), *start = error ? error : log;
    while (start > log && start[-1] != '\n')
        start--;
    uint32_t line = 0;
    if (section && !strncmp(start, "0:", 2))
        line = section->line - 1 + (uint32_t)strtoul(start + 2, NULL, 10) - added_lines;
    const char *cause = error ? error + strlen("error: ") : start;
    refuse(driver->arena, "%s: %.*s", input_line_position(driver->arena, driver->file, line),
           (int)strcspn(cause, "\n"), *cause ? cause : "Mesa gives no reason");
}

/* Returns NULL once the shader is attached, or else the driver's log. */
static const char *try_to_attach(struct opengl_driver *driver, enum stage stage,
                                 const char *version_line, const char *text)
{
    const char *parts[] = {version_line, text};
    GLuint shader = driver->gl->CreateShader(shader_types[stage]);
    driver->gl->ShaderSource(shader, ARRAY_LENGTH(parts), parts, NULL);
    double started = stopwatch_process_seconds();
    driver->gl->CompileShader(shader);
    GLint compiled = GL_FALSE;
    driver->gl->GetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    driver->compile_seconds += stopwatch_process_seconds() - started;
    char *log = compiled ? NULL : NEW_ARRAY(driver->arena, char, ARENA_MESSAGE_SIZE);
    if (compiled)
        driver->gl->AttachShader(driver->program, shader);
    else
        driver->gl->GetShaderInfoLog(shader, ARENA_MESSAGE_SIZE, NULL, log);
    driver->gl->DeleteShader(shader);
    return log;
}

/* The driver names its version as "4.60". */
static const char *newest_version_line(const struct opengl_driver *driver)
{
    const char *name = (const char *)driver->gl->GetString(GL_SHADING_LANGUAGE_VERSION);
    char *minor;
    unsigned long version = strtoul(name, &minor, 10) * 100;
    version += strtoul(minor + 1, NULL, 10);
    return arena_format(driver->arena, "#version %lu%s\n", version,
                        version >= 150 ? " compatibility" : "");
}

static void attach(struct opengl_driver *driver, enum stage stage, const char *text,
                   const struct input_section *section)
{
    const char *version_line = opengl_version_line(driver->arena, driver->file, text);
    const char *log = try_to_attach(driver, stage, version_line, text);
    const char *plain = log ? opengl_plain_text(driver->arena, text) : text;
    if (plain != text)
        log = try_to_attach(driver, stage, version_line, plain);
    if (log && *version_line && driver->file->any_version)
        log = try_to_attach(driver, stage, newest_version_line(driver), plain);
    if (log)
        refuse_with_log(driver, log, section, *version_line != '\0');
}

/* `stages` has a bit for each stage that was attached. */
static void require_every_stage(const struct opengl_driver *driver, unsigned stages)
{
    if (driver->reports.shaders.count)
        stages &= ~driver->vendor->optional_stages;
    for (uint32_t i = 0; i < driver->reports.shaders.count; i++)
        stages &=
            ~(1u << opengl_stage_named(driver->vendor, driver->reports.shaders.items[i].stage));
    if (stages)
        refuse(driver->arena, "%s: Mesa linked the program but reported no %s shader",
               driver->file->path, stage_name(__builtin_ctz(stages)));
}

static void link_program(void *argument)
{
    struct opengl_driver *driver = argument;
    const struct input_file *file = driver->file;
    if (driver->assembly && driver->vendor->remembers_shaders)
        opengl_context_restart(driver->arena, driver->context);
    driver->gl = opengl_context_use(driver->arena, driver->context, file->es);
    driver->program = driver->gl->CreateProgram();
    unsigned stages = 0;
    if (input_find_section(file, PASSTHROUGH_SECTION)) {
        attach(driver, STAGE_VERTEX, PASSTHROUGH_SHADER, NULL);
        stages |= 1u << STAGE_VERTEX;
    }
    for (const struct input_section *section = file->sections;
         section < file->sections + file->section_count; section++)
        if (section->stage != STAGE_COUNT) {
            attach(driver, section->stage, section->text, section);
            stages |= 1u << section->stage;
        }
    /* A stage that stands alone keeps its whole interface. */
    driver->gl->ProgramParameteri(driver->program, GL_PROGRAM_SEPARABLE,
                                  file->separate || __builtin_popcount(stages) == 1);
    double started = stopwatch_process_seconds();
    driver->gl->LinkProgram(driver->program);
    char log[ARENA_MESSAGE_SIZE] = "";
    GLint linked = GL_FALSE;
    driver->gl->GetProgramiv(driver->program, GL_LINK_STATUS, &linked);
    driver->link_seconds = stopwatch_process_seconds() - started;
    driver->gl->GetProgramInfoLog(driver->program, sizeof log, NULL, log);
    if (!linked)
        refuse_with_log(driver, log, NULL, 0);
    require_every_stage(driver, stages);
}

static void add_listings(struct opengl_driver *driver, char *dump)
{
    size_t size = driver->printed.items[driver->printed.count - 1];
    const char *unmarked = arena_copy(driver->arena, dump, size, 1);
    for (uint32_t i = 0; i < driver->reports.shaders.count; i++) {
        struct shader_result *shader = &driver->reports.shaders.items[i];
        size_t start = i ? driver->printed.items[i - 1] : 0;
        struct opengl_printout printout = {
            dump, arena_string(driver->arena, unmarked + start, driver->printed.items[i] - start)};
        enum stage stage = opengl_stage_named(driver->vendor, shader->stage);
        if (stage != STAGE_COUNT)
            driver->vendor->find_listings(driver->arena, printout, stage, shader);
        if (!shader->assembly.size)
            refuse(driver->arena, "%s: Mesa printed no listing of %s%s%s", driver->file->path,
                   shader->stage, *shader->variant ? " " : "", shader->variant);
    }
}

static void compile(void *argument)
{
    struct opengl_driver *driver = argument;
    struct arena *arena = driver->arena;
    driver->source_hash = glsl_source_hash(arena, driver->file);
    if (!driver->assembly) {
        link_program(driver);
        return;
    }
    driver->dump = mesa_dump_begin(arena);
    const char *refusal = attempt_with_flags(driver, link_program);
    char *dump = mesa_dump_end(arena, &driver->dump);
    if (refusal)
        refuse(arena, "%s", refusal);
    add_listings(driver, dump);
}

void opengl_compile_file(struct arena *arena, struct opengl_driver *driver,
                         const struct input_file *file, struct result_sink *sink)
{
    if (!sink_begin(sink, ""))
        return;
    *driver = (struct opengl_driver){.target = driver->target,
                                     .vendor = driver->vendor,
                                     .context = driver->context,
                                     .assembly = driver->assembly,
                                     .arena = arena,
                                     .file = file};
    struct program_result result = {.refusal = arena_attempt(arena, compile, driver)};
    GLuint program = driver->program;
    driver->program = 0;
    if (program)
        driver->gl->DeleteProgram(program);
    result.source_hash = driver->source_hash;
    const struct pass_time times[] = {{"glCompileShader", driver->compile_seconds},
                                      {"glLinkProgram", driver->link_seconds}};
    result.times = times;
    result.time_count = ARRAY_LENGTH(times);
    if (!result.refusal) {
        result.shaders = driver->reports.shaders.items;
        result.shader_count = driver->reports.shaders.count;
    }
    sink_finish(sink, &result);
}
