/* Linking a program makes iris compile it for the most likely state, and report each shader
 * through KHR_debug. Those reports are synchronous, so all have come when the link returns. */
#include "harness/workers/mesa/driver.h"

#include "harness/workers/mesa/device.h"
#include "harness/workers/mesa/listings.h"
#include "harness/workers/mesa/statistics.h"
#include "input/glsl/program.h"
#include "input/glsl/token.h"
#include "input/source.h"

#include <epoxy/egl.h>
#include <epoxy/gl.h>
#include <errno.h>
#include <gbm.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PACKAGES "install libgl1-mesa-dri and libegl-mesa0"

static const struct setting {
    const char *name, *value;
    bool forced; /* Otherwise the user's own value stands. */
} settings[] = {
    {"MESA_LOADER_DRIVER_OVERRIDE", "iris", true},
    {"INTEL_NO_HW", "1", true},
    {"MESA_SHADER_CACHE_DISABLE", "true", true},
    {"GALLIUM_THREAD", "0", true},
    {"mesa_glthread", "false", true},
    {"shader_precompile", "true", true},
    {"MESA_DEBUG", "silent", false},
    /* Applications that need these get them from Mesa by name; a captured shader has no name. */
    {"allow_glsl_120_subset_in_110", "true", false},
    {"allow_glsl_builtin_variable_redeclaration", "true", false},
    {"allow_glsl_compat_shaders", "true", false},
    {"allow_glsl_extension_directive_midshader", "true", false},
};

static const GLenum shader_types[STAGE_COUNT] = {
    GL_VERTEX_SHADER,   GL_TESS_CONTROL_SHADER, GL_TESS_EVALUATION_SHADER,
    GL_GEOMETRY_SHADER, GL_FRAGMENT_SHADER,     GL_COMPUTE_SHADER,
};

struct mesa_driver {
    struct gbm_device *device;
    EGLDisplay display;
    EGLContext desktop, es;
    const char *version;
    int dump, standard_error; /* Mesa prints listings on standard error, which we divert. */
    /* Of the program being compiled. */
    struct arena *arena;
    const struct input_file *file;
    GLuint program;
    LIST(struct shader_result) shaders;
};

static void on_message(GLenum source, GLenum type, GLuint id, GLenum severity, GLsizei length,
                       const GLchar *message, const void *argument)
{
    (void)id, (void)length;
    struct mesa_driver *driver = (struct mesa_driver *)argument;
    struct shader_result shader;
    if (!driver->program || source != GL_DEBUG_SOURCE_SHADER_COMPILER ||
        type != GL_DEBUG_TYPE_OTHER || severity != GL_DEBUG_SEVERITY_NOTIFICATION ||
        !mesa_read_statistics(driver->arena, message, &shader))
        return;
    *APPEND(driver->arena, driver->shaders) = shader;
}

static void use_context(struct arena *arena, struct mesa_driver *driver, bool es)
{
    EGLContext *context = es ? &driver->es : &driver->desktop;
    if (*context && *context == eglGetCurrentContext())
        return;
    eglBindAPI(es ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
    /* Mesa gives the newest version that is compatible with the one asked for. */
    const EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION, 2, EGL_NONE};
    if (!*context)
        *context = eglCreateContext(driver->display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes);
    if (!*context || !eglMakeCurrent(driver->display, EGL_NO_SURFACE, EGL_NO_SURFACE, *context))
        refuse(arena, "Mesa gives no OpenGL%s context (EGL error 0x%x)", es ? " ES" : "",
               eglGetError());
    glDebugMessageCallback(on_message, driver);
    glEnable(GL_DEBUG_OUTPUT_SYNCHRONOUS);
    glEnable(GL_DEBUG_OUTPUT);
}

struct mesa_driver *mesa_driver_open(struct arena *arena, uint16_t pci_id, bool assembly)
{
    struct mesa_driver *driver = NEW(arena, struct mesa_driver);
    for (size_t i = 0; i < ARRAY_LENGTH(settings); i++)
        setenv(settings[i].name, settings[i].value, settings[i].forced);
    driver->dump = assembly ? memfd_create("assembly", MFD_CLOEXEC) : -1;
    if (assembly && driver->dump < 0)
        refuse(arena, "cannot make a file for Mesa's listings: %s", strerror(errno));
    if (assembly) {
        const char *flags = getenv("INTEL_DEBUG");
        setenv("INTEL_DEBUG", arena_format(arena, "vs,tcs,tes,gs,fs,cs,%s", flags ? flags : ""),
               true);
        driver->standard_error = dup(STDERR_FILENO);
    }

    int descriptor = mesa_null_device_open(pci_id);
    if (descriptor < 0)
        refuse(arena, "cannot make a device for Mesa: %s", strerror(errno));
    driver->device = gbm_create_device(descriptor);
    if (!driver->device || !epoxy_has_egl() ||
        !epoxy_has_egl_extension(EGL_NO_DISPLAY, "EGL_MESA_platform_gbm"))
        refuse(arena, "Mesa's iris driver does not load; " PACKAGES);
    driver->display = eglGetPlatformDisplayEXT(EGL_PLATFORM_GBM_MESA, driver->device, NULL);
    if (!eglInitialize(driver->display, NULL, NULL))
        refuse(arena, "Mesa's EGL does not start (error 0x%x); " PACKAGES, eglGetError());
    use_context(arena, driver, false);
    const char *renderer = (const char *)glGetString(GL_RENDERER);
    const char *version = strstr((const char *)glGetString(GL_VERSION), "Mesa");
    if (!version || !strstr(renderer, "Intel"))
        refuse(arena, "Mesa loaded %s instead of iris; " PACKAGES, renderer);
    driver->version = arena_format(arena, "%s", version);
    return driver;
}

const char *mesa_driver_version(const struct mesa_driver *driver)
{
    return driver->version;
}

static const char *version_line(struct arena *arena, const struct input_file *file,
                                const char *text)
{
    if (token_is_directive(token_first(text, 1), "version"))
        return "";
    return arena_format(arena, "#version %u%s\n", file->glsl_version,
                        file->es && file->glsl_version >= 300 ? " es" : "");
}

/* A log has lines such as "0:12(3): error: cause" and "error: cause", among warnings. */
_Noreturn static void refuse_with_log(const struct mesa_driver *driver, const char *log,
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

static void attach(struct mesa_driver *driver, enum stage stage, const char *text,
                   const struct input_section *section)
{
    const char *parts[] = {version_line(driver->arena, driver->file, text), text};
    GLuint shader = glCreateShader(shader_types[stage]);
    glShaderSource(shader, ARRAY_LENGTH(parts), parts, NULL);
    glCompileShader(shader);
    char log[ARENA_MESSAGE_SIZE] = "";
    GLint compiled = GL_FALSE;
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    glGetShaderInfoLog(shader, sizeof log, NULL, log);
    glAttachShader(driver->program, shader);
    glDeleteShader(shader);
    if (!compiled)
        refuse_with_log(driver, log, section, *parts[0] != '\0');
}

static void add_listings(struct mesa_driver *driver)
{
    size_t size = (size_t)lseek(driver->dump, 0, SEEK_CUR);
    char *dump = NEW_ARRAY(driver->arena, char, size + 1);
    if (pread(driver->dump, dump, size, 0) < 0)
        refuse(driver->arena, "%s: cannot read Mesa's listings: %s", driver->file->path,
               strerror(errno));
    for (uint32_t i = 0; i < driver->shaders.count; i++) {
        struct shader_result *shader = &driver->shaders.items[i];
        shader->assembly = mesa_take_listing(driver->arena, dump, shader);
        if (!shader->assembly.size)
            refuse(driver->arena, "%s: Mesa printed no listing of %s %s", driver->file->path,
                   shader->stage, shader->variant);
    }
}

/* `stages` has a bit for each stage that was attached. */
static void require_every_stage(const struct mesa_driver *driver, unsigned stages)
{
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
        bool missing = stages >> stage & 1;
        for (uint32_t i = 0; missing && i < driver->shaders.count; i++)
            missing = strcmp(driver->shaders.items[i].stage, stage_name(stage)) != 0;
        if (missing)
            refuse(driver->arena, "%s: Mesa linked the program but reported no %s shader",
                   driver->file->path, stage_name(stage));
    }
}

static void link_program(void *argument)
{
    struct mesa_driver *driver = argument;
    const struct input_file *file = driver->file;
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
    glProgramParameteri(driver->program, GL_PROGRAM_SEPARABLE,
                        file->separate || __builtin_popcount(stages) == 1);
    glLinkProgram(driver->program);
    char log[ARENA_MESSAGE_SIZE] = "";
    GLint linked = GL_FALSE;
    glGetProgramiv(driver->program, GL_LINK_STATUS, &linked);
    glGetProgramInfoLog(driver->program, sizeof log, NULL, log);
    if (!linked)
        refuse_with_log(driver, log, NULL, 0);
    require_every_stage(driver, stages);
    if (driver->dump >= 0)
        add_listings(driver);
}

void mesa_driver_compile(struct arena *arena, struct mesa_driver *driver,
                         const struct input_file *file, struct program_result *result)
{
    if (!file->section_count || file->vulkan)
        refuse(arena, "%s: the Mesa driver takes GLSL for OpenGL, not Vulkan shaders or SPIR-V",
               file->path);
    result->source_hash = glsl_source_hash(arena, file);
    use_context(arena, driver, file->es);
    driver->arena = arena;
    driver->file = file;
    memset(&driver->shaders, 0, sizeof driver->shaders);
    if (driver->dump >= 0 &&
        (ftruncate(driver->dump, 0) < 0 || lseek(driver->dump, 0, SEEK_SET) < 0 ||
         dup2(driver->dump, STDERR_FILENO) < 0))
        refuse(arena, "%s: cannot collect Mesa's listings: %s", file->path, strerror(errno));
    driver->program = glCreateProgram();
    const char *refusal = arena_attempt(arena, link_program, driver);
    if (driver->dump >= 0)
        dup2(driver->standard_error, STDERR_FILENO);
    glDeleteProgram(driver->program);
    driver->program = 0;
    if (refusal)
        refuse(arena, "%s", refusal);
    result->shaders = driver->shaders.items;
    result->shader_count = driver->shaders.count;
}
