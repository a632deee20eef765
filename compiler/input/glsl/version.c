/* The version of glslang, which decides the SPIR-V and so belongs to a run and to a cache key. */
#include "input/input.h"

#include <glslang/Include/glslang_c_interface.h>
#include <glslang/build_info.h>
#include <pthread.h>
#include <stdio.h>

static char version_text[64]; /* Written once. */

/* A current glslang is a shared library, which may be upgraded after genc is built, so it is asked.
 * The older ones cannot be asked, and Debian links them statically. */
static void format_version(void)
{
#if GLSLANG_VERSION_MAJOR >= 15
    glslang_version_t version;
    glslang_get_version(&version);
    const int numbers[] = {version.major, version.minor, version.patch};
#else
    const int numbers[] = {GLSLANG_VERSION_MAJOR, GLSLANG_VERSION_MINOR, GLSLANG_VERSION_PATCH};
#endif
    snprintf(version_text, sizeof version_text, "%d.%d.%d", numbers[0], numbers[1], numbers[2]);
}

const char *input_glslang_version(void)
{
    static pthread_once_t spelt = PTHREAD_ONCE_INIT;
    pthread_once(&spelt, format_version);
    return version_text;
}
