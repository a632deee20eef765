/* Checks one program, given as IR text, against another. */
#ifndef TESTS_CHECK_DIFFERENTIAL_VERDICTS_H
#define TESTS_CHECK_DIFFERENTIAL_VERDICTS_H

#include "tests/compiler/intel/compiling.h"

#include "check/differential/check.h"
#include "tests/compiler/ir/cases.h"

static inline struct check_result judged(struct arena *arena, enum stage stage, const char *start,
                                         const char *source, const char *optimised)
{
    struct check_subject subject = {
        .source = program_from_text(arena, arena_format(arena, "%s\n%s\n", start, source)),
        .optimised = program_from_text(arena, arena_format(arena, "%s\n%s\n", start, optimised)),
    };
    struct check_result results[STAGE_COUNT];
    check_optimisation(arena, &subject, results);
    return results[stage];
}

static inline void expect(struct check_result result, enum verdict verdict, const char *part)
{
    if (result.verdict != verdict || (part && !strstr(result.detail, part)))
        fail_msg("verdict %d: %s", result.verdict, result.detail ?: "");
}

/* The three bodies follow `start`. `report` is a part of what is said about the last. */
static inline void tell_apart(void **state, enum stage stage, const char *start, const char *source,
                              const char *right, const char *wrong, const char *report)
{
    expect(judged(*state, stage, start, source, right), VERDICT_RIGHT, NULL);
    expect(judged(*state, stage, start, source, wrong), VERDICT_WRONG, report);
}

#define VERTEX "resource 0 uniforms size=4\nshader VS\n%a = input 0\n%b = input 1\n%c = input 2"
#define PIXEL                                                                         \
    "resource 1 texture dimension=2d type=float\nshader FS\n%p = barycentric pixel\n" \
    "%a = interpolate 20.x, %p\n%b = interpolate 20.y, %p"
#define GROUP                                                                            \
    "program local_size_x=8 local_size_y=1 local_size_z=1\n"                             \
    "resource 1 storage open_stride=4\n"                                                 \
    "resource 2 storage binding=1 open_stride=4\nresource 3 shared size=32\nshader CS\n" \
    "%i = system local_index\n%at = ishl %i, 2"
#define RESULT "\noutput 1.x, %r"
#define COLOR "\noutput 0.x, %r"

#endif
