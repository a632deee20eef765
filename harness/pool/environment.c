/* Picks out the environment variables that can steer a compiler.
 *
 * What is picked goes into a database that people share, and an environment may hold secrets. So
 * the lists have whole names, or prefixes that only a driver would use: a pattern such as INTEL_*
 * would also take INTEL_API_KEY. Variables that only choose where output goes are left out.
 *
 * genc reads no variable that changes its code, so it inherits none. */
#include "harness/pool/environment.h"

#include "harness/system/files.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* These steer the drivers of `--driver mesa`. */
static const char *const mesa_variables[] = {
    /* Which copy of Mesa is loaded. */
    "LD_LIBRARY_PATH", "LD_PRELOAD", "LIBGL_DRIVERS_PATH", "GBM_BACKEND", "GBM_BACKENDS_PATH",
    "GBM_DRIVERS_PATH", "GBM_ALWAYS_SOFTWARE", "LIBGL_ALWAYS_SOFTWARE", "GALLIUM_DRIVER",
    "GALLIUM_NOOP", "__EGL_VENDOR_LIBRARY_DIRS", "__EGL_VENDOR_LIBRARY_FILENAMES",
    /* The GLSL front end, the state tracker and NIR. */
    "MESA_GLSL", "MESA_GLSL_DISABLE_IO_OPT", "MESA_GL_VERSION_OVERRIDE",
    "MESA_GLES_VERSION_OVERRIDE", "MESA_GLSL_VERSION_OVERRIDE", "MESA_EXTENSION_OVERRIDE",
    "MESA_EXTENSION_MAX_YEAR", "MESA_NO_ERROR", "MESA_MVP_DP4", "MESA_SHADER_READ_PATH",
    "MESA_NO_SHADER_REPLACEMENT", "MESA_SPIRV_READ_PATH", "MESA_SPIRV_FORCE_UNSTRUCTURED",
    "ST_DEBUG", "NIR_DEBUG", "NIR_SKIP",
    /* Intel's back end. */
    "INTEL_DEBUG", "INTEL_SIMD_DEBUG", "INTEL_SIMD_OPTIMISTIC", "INTEL_PRECISE_TRIG",
    "INTEL_DEVID_OVERRIDE", "INTEL_FORCE_PROBE", "INTEL_SHADER_ASM_READ_PATH",
    "INTEL_DISABLE_COMPACT_BINDING_TABLE", "INTEL_SCALAR_VS", "INTEL_SCALAR_TCS",
    "INTEL_SCALAR_TES", "INTEL_SCALAR_GS", "INTEL_LOWER_DPAS", "INTEL_MESH_HEADER_PACKING",
    "INTEL_MESH_COMPACTION", "INTEL_JAY", "JAY_DEBUG",
    /* Intel's Vulkan drivers. */
    "ANV_DEBUG", "ANV_ALWAYS_BINDLESS", "ANV_PRIMITIVE_REPLICATION_MAX_VIEWS", "ANV_NO_GPL",
    "ANV_EXPERIMENTAL_NV_MESH_SHADER", "HASVK_ALWAYS_BINDLESS", "anv_*", "intel_enable_wa_*",
    "intel_sampler_route_to_lsc", "intel_storage_cache_policy_wt", "fp64_workaround_enabled",
    "force_indirect_descriptors", "shader_spilling_rate",
    /* AMD. */
    "AMD_DEBUG", "ACO_DEBUG", "RADV_DEBUG", "RADV_PERFTEST", "RADV_EXPERIMENTAL", "RADV_FORCE_VRS",
    "RADV_FORCE_VRS_CONFIG_FILE", "R600_DEBUG", "RADEON_REPLACE_SHADERS", "radeonsi_*", "radv_*",
    "RADV_TRAP_HANDLER*", "AMD_FORCE_SHADER_USE_ACO", "AMD_IMAGE_OPCODES", "AMD_FAST_HS_MSG",
    /* Adreno, Apple and NVIDIA. */
    "FD_MESA_DEBUG", "IR3_SHADER_DEBUG", "IR3_SHADER_OVERRIDE_PATH", "TU_DEBUG", "AGX_MESA_DEBUG",
    "ASAHI_MESA_DEBUG", "HK_PERFTEST", "NAK_DEBUG", "NVK_DEBUG", "FD_DEV_FEATURES",
    "IR3_SHADER_BISECT_LO", "IR3_SHADER_BISECT_HI", "TU_DEBUG_FILE", "tu_allow_*", "tu_disable_*",
    "tu_dont_*", "tu_emulate_*", "tu_enable_*", "tu_ignore_*", "tu_restrict_*", "tu_use_*",
    "hk_disable_*", "hk_enable_*", "hk_fake_minmax", "hk_image_view_min_lod", "nvk_app_layer",
    /* A layer may rewrite the shaders. */
    "VK_INSTANCE_LAYERS",
    /* Which drirc settings apply. */
    "DRIRC_CONFIGDIR", "MESA_DRICONF_EXECUTABLE_OVERRIDE", "MESA_PROCESS_NAME",
    "GALLIUM_PROCESS_NAME",
    /* A variable with the name of a drirc option overrides that option. */
    "allow_glsl_*", "force_glsl_*", "disable_glsl_*", "force_compat_*", "vs_position_always_*",
    "glsl_zero_init", "glsl_correct_derivatives_after_discard", "glsl_ignore_write_to_readonly_var",
    "alias_shader_extension", "allow_extra_pp_tokens", "allow_higher_compat_version",
    "allow_vertex_texture_bias", "disable_arb_gpu_shader5", "disable_blend_func_extended",
    "disable_uniform_array_resize", "do_dce_before_clip_cull_analysis",
    "dual_color_blend_by_location", "limit_trig_input_range", "mesa_extension_override",
    "mesa_no_error", "shader_precompile", "precise_trig", "no_16bit",
    "vk_lower_terminate_to_discard", "MESA_VK_VERSION_OVERRIDE", NULL};

/* A `--compiler` command may use any driver. */
static const char *const other_driver_variables[] = {
    /* Which driver and GPU it is, and whether shaders are compiled at all. */
    "MESA_LOADER_DRIVER_OVERRIDE", "DRI_PRIME", "MESA_VK_DEVICE_SELECT", "VK_DRIVER_FILES",
    "VK_ADD_DRIVER_FILES", "VK_ICD_FILENAMES", "VK_LOADER_LAYERS_ENABLE",
    "VK_LOADER_DRIVERS_SELECT", "MESA_SHADER_CACHE_DISABLE", "MESA_GLSL_CACHE_DISABLE",
    /* The GPU that drm-shim pretends to be. */
    "INTEL_STUB_GPU_PLATFORM", "INTEL_STUB_GPU_DEVICE_ID", "AMDGPU_GPU_ID", "RADEON_GPU_ID",
    "FD_GPU_ID", "PAN_GPU_ID", "NOUVEAU_CHIPSET", "ETNA_SHIM_GPU", "AMD_FORCE_FAMILY",
    "SI_FORCE_FAMILY", "RADV_FORCE_FAMILY",
    /* Other drivers. Panfrost and several more name theirs alike. */
    "*_MESA_DEBUG", "R600_NIR_DEBUG", "RADEON_DEBUG", "NV50_PROG_DEBUG", "NV50_PROG_OPTIMIZE",
    "NV50_PROG_SCHED", "NV50_PROG_USE_TGSI", "NV50_PROG_USE_NIR", "PANVK_DEBUG", "LIMA_DEBUG",
    "V3D_DEBUG", "VC4_DEBUG", "I915_DEBUG", "PVR_DEBUG", "PCO_DEBUG", "PCO_SKIP_PASSES",
    "ROGUE_DEBUG", "SVGA_DEBUG", "VIRGL_DEBUG", "ZINK_DEBUG", "ZINK_INLINE_UNIFORMS", "LP_DEBUG",
    "LP_PERF", "LP_NATIVE_VECTOR_WIDTH", "GALLIVM_DEBUG", "GALLIVM_PERF",
    "GALLIUM_OVERRIDE_CPU_CAPS", NULL};

static const char *name_of(struct arena *arena, const char *assignment)
{
    return arena_string(arena, assignment, strcspn(assignment, "="));
}

static bool is_listed(const char *const *patterns, const char *name)
{
    while (*patterns && fnmatch(*patterns, name, 0) != 0)
        patterns++;
    return *patterns;
}

static bool affects_compiler(const struct compiler_settings *settings, const char *name)
{
    if (settings->command && is_listed(other_driver_variables, name))
        return true;
    return (settings->command || settings->driver) && is_listed(mesa_variables, name);
}

/* Mesa also takes options from two files of the user's. Their hash is kept among the variables, so
 * that runs which differ in it are told apart in the same ways. */
static void note_drirc(struct arena *arena, string_list *environment)
{
    static const char variable[] = "DRIRC_HASH=";
    const char *home = getenv("HOME");
    string_list others = {0};
    for (uint32_t i = 0; i < environment->count; i++) {
        const char *assignment = environment->items[i];
        if (string_starts_with(assignment, "HOME="))
            home = assignment + strlen("HOME=");
        if (!string_starts_with(assignment, variable))
            *APPEND(arena, others) = assignment;
    }
    uint64_t shared = file_hash("/etc/drirc");
    uint64_t own = home ? file_hash(path_join(arena, home, ".drirc")) : 0;
    if (shared || own)
        *APPEND(arena, others) =
            arena_format(arena, "%s%016" PRIx64, variable, file_hash_mix(shared, own));
    *environment = others;
}

void environment_inherit(struct arena *arena, struct compiler_settings *settings)
{
    string_list all = {0};
    for (char **assignment = environ; *assignment; assignment++)
        if (strchr(*assignment, '=') && affects_compiler(settings, name_of(arena, *assignment)))
            *APPEND(arena, all) = *assignment;
    strings_extend(arena, &all, settings->environment);
    if (settings->command || settings->driver)
        note_drirc(arena, &all);

    /* The last assignment to a name is the one that takes effect. */
    string_list names = {0}, effective = {0};
    for (uint32_t i = all.count; i--;) {
        const char *name = name_of(arena, all.items[i]);
        if (strings_contain(names, name))
            continue;
        *APPEND(arena, names) = name;
        *APPEND(arena, effective) = all.items[i];
    }
    strings_sort(effective);
    settings->environment = effective;
}
