/* Every function comes from eglGetProcAddress, so that it is the chosen Mesa's whether or not that
 * was built for libglvnd. The surfaceless platform needs no other part of Mesa, such as GBM. */
#include "harness/workers/mesa/opengl/context.h"

#define EGL_NO_PLATFORM_SPECIFIC_TYPES
#define EGL_EGLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

// clang-format off
#define EGL_FUNCTIONS(X) \
    X(BindAPI) X(CreateContext) X(GetDisplayDriverName) X(GetError) X(GetPlatformDisplayEXT) \
    X(Initialize) X(MakeCurrent) X(Terminate)
// clang-format on

struct opengl_context {
    struct {
#define DECLARE(name) __typeof__(egl##name) *name; /* NOLINT(bugprone-macro-parentheses) */
        EGL_FUNCTIONS(DECLARE)
#undef DECLARE
    } egl;
    struct opengl_functions gl;
    EGLDisplay display;
    EGLContext desktop, es, current;
    GLDEBUGPROC listener;
    void *argument;
};

static void select_driver(struct arena *arena, const struct mesa_target *target)
{
    const char *path = target->libraries[MESA_OPENGL]->path;
    setenv("LIBGL_DRIVERS_PATH", arena_string(arena, path, strrchr(path, '/') - path), true);
    setenv("MESA_LOADER_DRIVER_OVERRIDE", target->gpu->platform->drivers[MESA_OPENGL].module, true);
    /* When a driver fails, EGL tries zink and then the software renderer that this names. */
    setenv("GALLIUM_DRIVER", "none", true);
    /* libglvnd would ask every vendor that is installed. */
    int vendor = memfd_create("EGL vendor", MFD_CLOEXEC);
    if (vendor < 0 || dprintf(vendor, "{\"file_format_version\": \"1.0.0\", "
                                      "\"ICD\": {\"library_path\": \"libEGL_mesa.so.0\"}}") < 0)
        refuse(arena, "cannot name Mesa to libglvnd: %s", strerror(errno));
    setenv("__EGL_VENDOR_LIBRARY_FILENAMES", arena_format(arena, "/proc/self/fd/%d", vendor), true);
}

static void *load(struct arena *arena, const char *name)
{
    void *library = dlopen(name, RTLD_LAZY);
    if (!library)
        refuse(arena, "%s", dlerror());
    return library;
}

typedef __eglMustCastToProperFunctionPointerType any_function;

static any_function find_function(struct arena *arena, void *egl, const char *name)
{
    PFNEGLGETPROCADDRESSPROC find = (PFNEGLGETPROCADDRESSPROC)dlsym(egl, "eglGetProcAddress");
    any_function function = find ? find(name) : NULL;
    if (!function)
        refuse(arena, "EGL has no %s", name);
    return function;
}

static void initialize(struct arena *arena, struct opengl_context *context)
{
    if (!context->egl.Initialize(context->display, NULL, NULL))
        refuse(arena, "EGL error 0x%x", context->egl.GetError());
}

struct opengl_context *opengl_context_open(struct arena *arena, const struct mesa_target *target,
                                           GLDEBUGPROC listener, void *argument)
{
    struct opengl_context *context = NEW(arena, struct opengl_context);
    context->listener = listener;
    context->argument = argument;
    select_driver(arena, target);
    /* libglvnd passes over a vendor that does not load without saying why. */
    const struct mesa_library *own_egl = mesa_build_find_egl(arena, target->build);
    if (own_egl)
        load(arena, own_egl->path);
    void *egl = load(arena, "libEGL.so.1");
#define FIND(name) \
    context->egl.name = (__typeof__(&egl##name))find_function(arena, egl, "egl" #name);
    EGL_FUNCTIONS(FIND)
#undef FIND
#define FIND(name) context->gl.name = (__typeof__(&gl##name))find_function(arena, egl, "gl" #name);
    OPENGL_FUNCTIONS(FIND)
#undef FIND
    context->display =
        context->egl.GetPlatformDisplayEXT(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    initialize(arena, context);
    const char *name = context->egl.GetDisplayDriverName(context->display);
    if (!name || strcmp(name, target->gpu->platform->drivers[MESA_OPENGL].module) != 0)
        refuse(arena, "EGL loaded %s instead", name ? name : "another driver");
    if (!mesa_library_is_loaded(target->libraries[MESA_OPENGL]))
        refuse(arena, "EGL loaded another copy than %s", target->libraries[MESA_OPENGL]->path);
    return context;
}

const struct opengl_functions *opengl_context_use(struct arena *arena,
                                                  struct opengl_context *context, bool es)
{
    EGLContext *wanted = es ? &context->es : &context->desktop;
    if (*wanted && *wanted == context->current)
        return &context->gl;
    context->egl.BindAPI(es ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
    /* Mesa gives the newest version that is compatible with the one asked for. */
    const EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION, 2, EGL_NONE};
    if (!*wanted)
        *wanted = context->egl.CreateContext(context->display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT,
                                             attributes);
    if (!*wanted ||
        !context->egl.MakeCurrent(context->display, EGL_NO_SURFACE, EGL_NO_SURFACE, *wanted))
        refuse(arena, "Mesa gives no OpenGL%s context (EGL error 0x%x)", es ? " ES" : "",
               context->egl.GetError());
    context->current = *wanted;
    context->gl.DebugMessageCallback(context->listener, context->argument);
    context->gl.Enable(GL_DEBUG_OUTPUT_SYNCHRONOUS);
    context->gl.Enable(GL_DEBUG_OUTPUT);
    return &context->gl;
}

void opengl_context_restart(struct arena *arena, struct opengl_context *context)
{
    context->egl.MakeCurrent(context->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    context->egl.Terminate(context->display);
    context->desktop = context->es = context->current = EGL_NO_CONTEXT;
    initialize(arena, context);
}
