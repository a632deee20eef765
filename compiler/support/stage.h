/* The pipeline's stages, in the order in which data flows through them. */
#ifndef SUPPORT_STAGE_H
#define SUPPORT_STAGE_H

enum stage {
    STAGE_VERTEX,
    STAGE_TESS_CONTROL,
    STAGE_TESS_EVALUATION,
    STAGE_GEOMETRY,
    STAGE_FRAGMENT,
    STAGE_COMPUTE,
    STAGE_COUNT,
};

/* The name that log lines use. */
static inline const char *stage_name(enum stage stage)
{
    static const char *const names[STAGE_COUNT] = {"VS", "TCS", "TES", "GS", "FS", "CS"};
    return names[stage];
}

#endif
