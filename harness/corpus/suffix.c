/* Tells shaders by their names. */
#include "harness/corpus/suffix.h"

#include "generated/suffixes.h"
#include "input/stage_kind.h"

#include <strings.h>

bool suffix_is(const char *name, const char *suffix)
{
    size_t length = strlen(name), size = strlen(suffix);
    return length >= size && !strcasecmp(name + length - size, suffix);
}

bool suffix_is_archive(const char *name)
{
    return suffix_is(name, SUFFIXES_ARCHIVE);
}

bool suffix_is_container(const char *name)
{
    return suffix_is(name, SUFFIXES_SHADER_TEST) || suffix_is(name, SUFFIXES_SPIRV) ||
           suffix_is_archive(name);
}

bool suffix_is_glsl(const char *name)
{
    return !suffix_is_container(name) && input_glsl_name(name).kind != NAME_OTHER;
}

bool suffix_is_shader(const char *name)
{
    return suffix_is_container(name) || suffix_is_glsl(name);
}

const char *suffix_describe_all(struct arena *arena)
{
    return arena_format(arena, "%s", SUFFIXES_DESCRIPTION);
}
