/* The settings are those under which shader-db's `run` measures each driver. */
#include "harness/workers/mesa/opengl/vendors.h"

#include <stdlib.h>

static const struct opengl_vendor vendors[] = {
    [MESA_INTEL] =
        {
            .stage_names = {"VS", "TCS", "TES", "GS", "FS", "CS"},
            .listings = {"INTEL_DEBUG", "vs,tcs,tes,gs,fs,cs"},
            .find_listings = opengl_find_intel_listings,
        },
    [MESA_AMD] =
        {
            .stage_names = {"VS", "TCS", "TES", "GS", "PS", "CS"},
            /* A newer Mesa prints only what is asked for, and an older all that is not turned off.
             */
            .listings = {"AMD_DEBUG", "vs,tcs,tes,gs,ps,cs,nir,noir,noasm"},
            .find_listings = opengl_find_radeonsi_listings,
            .remembers_shaders = true,
        },
    [MESA_QUALCOMM] =
        {
            .stage_names = {"VERT", "TCS", "TES", "GEOM", "FRAG", "CL"},
            .statistics = {"FD_MESA_DEBUG", "shaderdb"},
            .listings = {"IR3_SHADER_DEBUG", "vs,tcs,tes,gs,fs,cs"},
            .find_listings = opengl_find_ir3_listings,
        },
    [MESA_APPLE] =
        {
            .stage_names = {"VS", "TCS", "TES", "GS", "FS", "CS"},
            /* Before tessellation or a geometry shader, a stage runs as a compute shader and is
             * reported as one. Tessellation evaluation is compiled only for a draw. */
            .optional_stages =
                1u << STAGE_VERTEX | 1u << STAGE_TESS_CONTROL | 1u << STAGE_TESS_EVALUATION,
            .statistics = {"ASAHI_MESA_DEBUG", "precompile"},
            .listings = {"AGX_MESA_DEBUG", "shaders,internal"},
            .find_listings = opengl_find_asahi_listings,
        },
};

static const struct setting {
    const char *name, *value;
    bool forced; /* Otherwise the user's own value stands. */
} settings[] = {
    {"GALLIUM_THREAD", "0", true},
    {"mesa_glthread", "false", true},
    {"shader_precompile", "true", true},
    /* Applications that need these get them from Mesa by name; a captured shader has no name. */
    {"allow_glsl_120_subset_in_110", "true", false},
    {"allow_glsl_builtin_variable_redeclaration", "true", false},
    {"allow_glsl_compat_shaders", "true", false},
    {"allow_glsl_extension_directive_midshader", "true", false},
};

static const char *add_flags(struct arena *arena, struct opengl_flags added)
{
    const char *users = getenv(added.variable);
    users = users ? arena_format(arena, "%s", users) : NULL;
    setenv(added.variable, users ? arena_format(arena, "%s,%s", added.flags, users) : added.flags,
           true);
    return users;
}

const struct opengl_vendor *opengl_prepare_vendor(struct arena *arena, enum mesa_vendor vendor,
                                                  bool assembly)
{
    for (size_t i = 0; i < ARRAY_LENGTH(settings); i++)
        setenv(settings[i].name, settings[i].value, settings[i].forced);
    if (vendors[vendor].statistics.variable)
        add_flags(arena, vendors[vendor].statistics);
    if (assembly && vendor == MESA_AMD)
        setenv("radeonsi_debug_disassembly", "true", true);
    return &vendors[vendor];
}

const char *opengl_enable_listings(struct arena *arena, const struct opengl_vendor *vendor)
{
    return add_flags(arena, vendor->listings);
}

void opengl_disable_listings(const struct opengl_vendor *vendor, const char *before)
{
    if (before)
        setenv(vendor->listings.variable, before, true);
    else
        unsetenv(vendor->listings.variable);
}

enum stage opengl_stage_named(const struct opengl_vendor *vendor, const char *name)
{
    /* ir3's second vertex shader, which computes only positions; and an older Asahi's names. */
    static const char *const other_names[][STAGE_COUNT] = {
        {"BVERT"},
        {"MESA_SHADER_VERTEX", "MESA_SHADER_TESS_CTRL", "MESA_SHADER_TESS_EVAL",
         "MESA_SHADER_GEOMETRY", "MESA_SHADER_FRAGMENT", "MESA_SHADER_COMPUTE"},
    };
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (!strcmp(name, vendor->stage_names[stage]))
            return stage;
        for (size_t i = 0; i < ARRAY_LENGTH(other_names); i++)
            if (other_names[i][stage] && !strcmp(name, other_names[i][stage]))
                return stage;
    }
    return STAGE_COUNT;
}
