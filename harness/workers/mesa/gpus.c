/* An AMD family is known by the kernel's family number and a revision within that family's range
 * (as addrlib numbers them). The sizes are those of each family's largest part. */
#include "harness/workers/mesa/gpus.h"

#include <fnmatch.h>

static const struct mesa_platform
    crocus = {.vendor = MESA_INTEL,
              .drivers = {{"crocus", "crocus", "crocus"}, {"hasvk", "intel_hasvk", "intel_hasvk"}}},
    broadwell = {.vendor = MESA_INTEL,
                 .drivers = {{"iris", "iris", "iris"}, {"hasvk", "intel_hasvk", "intel_hasvk"}}},
    iris = {.vendor = MESA_INTEL, .drivers = {{"iris", "iris", "iris"}, {"ANV", "intel", "intel"}}},
    radeon = {MESA_AMD,
              {{"radeonsi", "radeonsi", "radeonsi"}, {"RADV", "radeon", "amd"}},
              {"libamdgpu_noop_drm_shim.so", "AMDGPU_GPU_ID"}},
    adreno = {MESA_QUALCOMM,
              {{"freedreno", "msm", "freedreno"}, {"Turnip", "freedreno", "freedreno"}},
              {"libfreedreno_noop_drm_shim.so", "FD_GPU_ID"}},
    asahi = {MESA_APPLE,
             {{"Asahi", "asahi", "asahi"}, {"Honeykrisp", "asahi", "asahi"}},
             {"libasahi_noop_drm_shim.so", NULL}},
    nouveau = {MESA_NVIDIA,
               {[MESA_VULKAN] = {"NVK", "nouveau", "nouveau"}},
               {"libnouveau_noop_drm_shim.so", "NOUVEAU_CHIPSET"}};

#define INTEGRATED false
#define DISCRETE true
#define INTEL(name, description, platform, generation, kind, ...)                               \
    {                                                                                           \
        name, "Intel " description, &platform, NULL, generation, kind, .intel = { __VA_ARGS__ } \
    }
#define AMD(name, former_name, description, generation, kind, ...)                               \
    {                                                                                            \
        name, "AMD " description, &radeon, former_name, generation, kind, .amd = { __VA_ARGS__ } \
    }

/* clang-format off */
const struct mesa_gpu mesa_gpus[] = {
    INTEL("ivb", "Ivy Bridge",   crocus,     70, INTEGRATED, 0x0162,  1, 16),
    INTEL("hsw", "Haswell",      crocus,     75, INTEGRATED, 0x0412,  2, 10),
    INTEL("bdw", "Broadwell",    broadwell,  80, INTEGRATED, 0x1616,  3,  8),
    INTEL("kbl", "Kaby Lake",    iris,       90, INTEGRATED, 0x5912,  3,  8),
    INTEL("icl", "Ice Lake",     iris,      110, INTEGRATED, 0x8a52,  8,  8),
    INTEL("tgl", "Tiger Lake",   iris,      120, INTEGRATED, 0x9a49,  6, 16),
    INTEL("dg2", "Alchemist",    iris,      125, DISCRETE,   0x56a0, 32, 16),
    INTEL("mtl", "Meteor Lake",  iris,      125, INTEGRATED, 0x7d55,  8, 16),
    INTEL("lnl", "Lunar Lake",   iris,      200, INTEGRATED, 0x64a0,  8,  8),
    INTEL("bmg", "Battlemage",   iris,      200, DISCRETE,   0xe20b, 20,  8),
    INTEL("ptl", "Panther Lake", iris,      300, INTEGRATED, 0xb080, 12,  8),

    AMD("tahiti",     NULL,         "GCN 1",     60, DISCRETE,   110, 0x06, 2, 2,  8,  8),
    AMD("pitcairn",   NULL,         "GCN 1",     60, DISCRETE,   110, 0x15, 2, 2,  5,  8),
    AMD("verde",      NULL,         "GCN 1",     60, DISCRETE,   110, 0x29, 1, 2,  5,  4),
    AMD("oland",      NULL,         "GCN 1",     60, DISCRETE,   110, 0x3c, 1, 1,  6,  2),
    AMD("hainan",     NULL,         "GCN 1",     60, DISCRETE,   110, 0x46, 1, 1,  5,  1),
    AMD("bonaire",    NULL,         "GCN 2",     70, DISCRETE,   120, 0x15, 2, 1,  7,  4),
    AMD("kaveri",     NULL,         "GCN 2",     70, INTEGRATED, 125, 0x01, 1, 1,  8,  2),
    AMD("kabini",     NULL,         "GCN 2",     70, INTEGRATED, 125, 0x81, 1, 1,  2,  1),
    AMD("hawaii",     NULL,         "GCN 2",     70, DISCRETE,   120, 0x28, 4, 1, 11, 16),
    AMD("tonga",      NULL,         "GCN 3",     80, DISCRETE,   130, 0x14, 4, 1,  8,  8),
    AMD("iceland",    NULL,         "GCN 3",     80, DISCRETE,   130, 0x01, 1, 1,  6,  2),
    AMD("carrizo",    NULL,         "GCN 3",     80, INTEGRATED, 135, 0x01, 1, 1,  8,  2),
    AMD("fiji",       NULL,         "GCN 3",     80, DISCRETE,   130, 0x3c, 4, 1, 16, 16),
    AMD("stoney",     NULL,         "GCN 3",     80, INTEGRATED, 135, 0x61, 1, 1,  3,  1),
    AMD("polaris10",  NULL,         "GCN 4",     80, DISCRETE,   130, 0x51, 4, 1,  9,  8),
    AMD("polaris11",  NULL,         "GCN 4",     80, DISCRETE,   130, 0x5b, 2, 1,  8,  4),
    AMD("polaris12",  NULL,         "GCN 4",     80, DISCRETE,   130, 0x64, 2, 1,  5,  4),
    AMD("vegam",      NULL,         "GCN 4",     80, DISCRETE,   130, 0x6e, 4, 1,  6, 16),
    AMD("vega10",     NULL,         "GCN 5",     90, DISCRETE,   141, 0x01, 4, 1, 16, 16),
    AMD("vega12",     NULL,         "GCN 5",     90, DISCRETE,   141, 0x14, 4, 1,  5,  8),
    AMD("vega20",     NULL,         "GCN 5",     90, DISCRETE,   141, 0x28, 4, 1, 16, 16),
    AMD("raven",      NULL,         "GCN 5",     90, INTEGRATED, 142, 0x01, 1, 1, 11,  2),
    AMD("raven2",     NULL,         "GCN 5",     90, INTEGRATED, 142, 0x81, 1, 1,  3,  1),
    AMD("renoir",     NULL,         "GCN 5",     90, INTEGRATED, 142, 0x91, 1, 1,  8,  2),
    AMD("navi10",     NULL,         "RDNA 1",   101, DISCRETE,   143, 0x01, 2, 2, 10, 16),
    AMD("navi12",     NULL,         "RDNA 1",   101, DISCRETE,   143, 0x0a, 2, 2, 10, 16),
    AMD("navi14",     NULL,         "RDNA 1",   101, DISCRETE,   143, 0x14, 1, 2, 12,  8),
    AMD("gfx1013",    NULL,         "RDNA 1",   101, INTEGRATED, 143, 0x84, 2, 2, 10, 16),
    AMD("navi21",     NULL,         "RDNA 2",   103, DISCRETE,   143, 0x29, 4, 2, 10, 16),
    AMD("navi22",     NULL,         "RDNA 2",   103, DISCRETE,   143, 0x32, 2, 2, 10,  8),
    AMD("navi23",     NULL,         "RDNA 2",   103, DISCRETE,   143, 0x3c, 2, 2,  8,  8),
    AMD("navi24",     NULL,         "RDNA 2",   103, DISCRETE,   143, 0x46, 1, 2,  8,  4),
    AMD("vangogh",    NULL,         "RDNA 2",   103, INTEGRATED, 144, 0x01, 1, 1,  8,  2),
    AMD("rembrandt",  NULL,         "RDNA 2",   103, INTEGRATED, 146, 0x01, 1, 2,  6,  4),
    AMD("raphael_mendocino", "gfx1036", "RDNA 2", 103, INTEGRATED, 149, 0x01, 1, 1, 2, 1),
    AMD("navi31",     "gfx1100",    "RDNA 3",   110, DISCRETE,   145, 0x01, 6, 2,  8, 24),
    AMD("navi32",     "gfx1101",    "RDNA 3",   110, DISCRETE,   145, 0x20, 3, 2, 10, 12),
    AMD("navi33",     "gfx1102",    "RDNA 3",   110, DISCRETE,   145, 0x10, 2, 2,  8,  8),
    AMD("phoenix",    "gfx1103_r1", "RDNA 3",   110, INTEGRATED, 148, 0x01, 1, 2,  6,  4),
    AMD("phoenix2",   "gfx1103_r2", "RDNA 3",   110, INTEGRATED, 148, 0x80, 1, 1,  4,  1),
    AMD("strix1",     "gfx1150",    "RDNA 3.5", 115, INTEGRATED, 150, 0x01, 1, 2,  8,  4),
    AMD("strix_halo", "gfx1151",    "RDNA 3.5", 115, INTEGRATED, 150, 0xc0, 2, 2, 10,  8),
    AMD("krackan1",   "gfx1152",    "RDNA 3.5", 115, INTEGRATED, 150, 0x40, 1, 1,  8,  2),
    AMD("gfx1153",    NULL,         "RDNA 3.5", 115, INTEGRATED, 150, 0x50, 1, 1,  4,  1),
    AMD("gfx1200",    NULL,         "RDNA 4",   120, DISCRETE,   152, 0x40, 2, 2,  8,  8),
    AMD("gfx1201",    NULL,         "RDNA 4",   120, DISCRETE,   152, 0x50, 4, 2,  8, 16),

    {"a630",  "Qualcomm Adreno 630", &adreno,  .other_name = "630"},
    {"m1",    "Apple M1",            &asahi,   .other_name = NULL},
    {"tu102", "NVIDIA Turing",       &nouveau, .other_name = "162"},
};
/* clang-format on */

const uint32_t mesa_gpu_count = ARRAY_LENGTH(mesa_gpus);

const struct mesa_gpu *mesa_find_gpu(struct arena *arena, const char *name)
{
    for (const struct mesa_gpu *gpu = mesa_gpus; gpu < mesa_gpus + mesa_gpu_count; gpu++)
        if (!strcmp(name, gpu->name) ||
            (gpu->platform == &radeon && gpu->other_name && !strcmp(name, gpu->other_name)))
            return gpu;
    if (fnmatch("gfx1[0-9][0-9][0-9a-f]", name, 0))
        refuse(arena,
               "the Mesa driver has no GPU '%s'; `shaderstat gpus` lists them: kbl, tgl, lnl, "
               "navi21, a630, m1, tu102 and more",
               name);
    struct mesa_gpu *gpu = NEW(arena, struct mesa_gpu);
    *gpu = (struct mesa_gpu){.name = name, .description = "AMD", .platform = &radeon};
    return gpu;
}

const char *mesa_api_name(enum mesa_api api)
{
    return api == MESA_OPENGL ? "OpenGL" : "Vulkan";
}
