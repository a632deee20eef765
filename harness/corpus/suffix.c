/* Tells shaders by their names. */
#include "harness/corpus/suffix.h"

#include "generated/reports.h"

#include <strings.h>

static const char *const containers[] = {REPORTS_CONTAINER_SUFFIXES, NULL};
static const char *const stages[] = {REPORTS_STAGE_SUFFIXES, NULL};

/* Looks at the first `length` characters of the name. */
static bool ends_in_one_of(const char *name, size_t length, const char *const *suffixes)
{
    for (; *suffixes; suffixes++) {
        size_t size = strlen(*suffixes);
        if (length >= size && !strncasecmp(name + length - size, *suffixes, size))
            return true;
    }
    return false;
}

bool suffix_is(const char *name, const char *suffix)
{
    return ends_in_one_of(name, strlen(name), (const char *const[]){suffix, NULL});
}

bool suffix_is_archive(const char *name)
{
    return suffix_is(name, ".foz");
}

bool suffix_is_glsl(const char *name)
{
    size_t optional = suffix_is(name, REPORTS_GLSL_SUFFIX) ? strlen(REPORTS_GLSL_SUFFIX) : 0;
    return ends_in_one_of(name, strlen(name) - optional, stages);
}

bool suffix_is_shader(const char *name)
{
    return ends_in_one_of(name, strlen(name), containers) || suffix_is_glsl(name);
}

const char *suffix_describe_all(struct arena *arena)
{
    string_list all = strings_of(arena, containers);
    strings_extend(arena, &all, strings_of(arena, stages));
    return strings_join(arena, all, ", ");
}
