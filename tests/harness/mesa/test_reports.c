/* The readers of what Gallium drivers report and print, on lines written for these tests. */
#include "harness/workers/mesa/opengl/listings.h"
#include "harness/workers/mesa/opengl/statistics.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static int set_up(void **state)
{
    struct arena *arena = *state = test_calloc(1, sizeof *arena);
    arena_create(arena, 1 << 20);
    return 0;
}

static int tear_down(void **state)
{
    arena_destroy(*state);
    test_free(*state);
    return 0;
}

/* The shader as "STAGE/VARIANT name=value ...", or "nothing". */
static const char *read_line(struct arena *arena, const char *message)
{
    struct opengl_reports reports = {0};
    if (!opengl_read_message(arena, &reports, message))
        return "nothing";
    const struct shader_result *shader = reports.shaders.items;
    const char *text = arena_format(arena, "%s/%s", shader->stage, shader->variant);
    for (uint32_t i = 0; i < shader->measure_count; i++)
        text = arena_format(arena, "%s %s=%g", text, shader->measures[i].name,
                            shader->measures[i].value);
    for (uint32_t i = 0; i < shader->label_count; i++)
        text =
            arena_format(arena, "%s %s='%s'", text, shader->labels[i].name, shader->labels[i].text);
    return text;
}

static void each_vendor_has_its_line(void **state)
{
    static const char *const cases[][2] = {
        {"FS SIMD16 shader: 31 inst, 2:5 spills:fills, scheduled with mode non-lifo, Promoted 3 "
         "constants, compacted 496 to 320 bytes.\n",
         "FS/SIMD16 instructions=31 spills=2 fills=5 promoted constants=3 uncompacted bytes=496 "
         "bytes=320 scheduler mode='non-lifo'"},
        {"CS SIMD32 shader: 7 instrs, 0.25 cycles, 12e4 source hash, top-down scheduler mode",
         "CS/SIMD32 instrs=7 cycles=0.25 source hash='12e4' scheduler mode='top-down'"},
        {"BVERT shader: 9 inst, 4 non-nops, 1 (ss), 16 waves\n",
         "BVERT/ instructions=9 non-nops=4 (ss)=1 waves=16"},
        {"Shader Stats: SGPRS: 24 Code Size: 96 Max Waves: 10 (PS, W64)",
         "PS/ SGPRS=24 Code Size=96 Max Waves=10 wave size=64"},
        {"Shader Stats: VGPRS: 8 DivergentLoop: 0, ParamExports: 2, (VS, W32)",
         "VS/ VGPRS=8 DivergentLoop=0 ParamExports=2 wave size=32"},
        {"FRAG shader: recompiling at draw time: global 0x00000010, 3 more", "nothing"},
        {"LLVM diagnostic (remark): 12 instructions in function", "nothing"},
        {"Shader Stats: ", "nothing"},
        {"", "nothing"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        assert_string_equal(read_line(*state, cases[i][0]), cases[i][1]);
}

static void assert_listing(struct arena *arena, struct listing listing, const char *expected)
{
    assert_string_equal(listing.size ? arena_string(arena, listing.data, listing.size) : "",
                        expected);
}

static void radeonsi_assembly_goes_to_the_next_shader_only(void **state)
{
    static const char *const messages[] = {
        "Shader Disassembly Begin",
        "s_nop 0",
        "; a shader: 1 inst",
        "Shader Disassembly End",
        "Shader Stats: SGPRS: 8 (VS, W64)",
        "Shader Stats: SGPRS: 16 (PS, W64)",
    };
    struct opengl_reports reports = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(messages); i++)
        opengl_read_message(*state, &reports, messages[i]);
    assert_int_equal(reports.shaders.count, 2);
    assert_listing(*state, reports.shaders.items[0].assembly, "s_nop 0\n; a shader: 1 inst\n");
    assert_listing(*state, reports.shaders.items[1].assembly, "");
}

static struct shader_result find(struct arena *arena, opengl_listing_finder *finder, char *printed,
                                 enum stage stage, const char *name, const char *variant)
{
    struct shader_result shader = {.stage = name, .variant = variant};
    finder(arena, (struct opengl_printout){printed, printed}, stage, &shader);
    return shader;
}

static void intel_listings_are_found_by_stage_and_width(void **state)
{
    char printed[] =
        "NIR (SSA form) for fragment shader:\nimpl main {\n\tearly\n}\n\n"
        "NIR (final form) for fragment shader:\nname: GLSL7\nimpl main {\n\tlate\n}\n\n"
        "Native code for unnamed fragment shader GLSL7\nSIMD8 shader: 2 instructions.\n"
        "if(8)\n\nLABEL0:\nendif(8)\n\n"
        "Native code for unnamed fragment shader GLSL7\nSIMD16 shader: 1 instructions.\n"
        "mov(16)\n\n";
    opengl_listing_finder *finder = opengl_find_intel_listings;
    struct shader_result wide = find(*state, finder, printed, STAGE_FRAGMENT, "FS", "SIMD16");
    assert_listing(*state, wide.assembly, "mov(16)\n");
    assert_listing(*state, wide.ir, "impl main {\n\tlate\n}\n");
    assert_listing(*state, find(*state, finder, printed, STAGE_VERTEX, "VS", "SIMD8").assembly, "");
    assert_listing(*state, find(*state, finder, printed, STAGE_FRAGMENT, "FS", "SIMD8").assembly,
                   "if(8)\n\nLABEL0:\nendif(8)\n");
    assert_listing(*state, find(*state, finder, printed, STAGE_FRAGMENT, "FS", "SIMD8").assembly,
                   "");
}

static void ir3_listings_lose_the_prefix_and_the_counts(void **state)
{
#define LOGGED(line) "MESA: info: " line "\n"
    /* clang-format off */
    char printed[] =
        LOGGED("NIR (final form) for VERT shader GLSL3:")
        LOGGED("impl main {") LOGGED("  all") LOGGED("}")
        LOGGED("Native code for unnamed VERT shader GLSL3 with blake3 ab") LOGGED("SIMD0")
        LOGGED("add.f r0.x") LOGGED("end") LOGGED("; VERT prog 4/1: 2 instr") LOGGED("")
        LOGGED("NIR (final form) for BVERT shader GLSL3:")
        LOGGED("impl main {") LOGGED("  few") LOGGED("}")
        LOGGED("Native code for unnamed BVERT shader GLSL3 with blake3 cd") LOGGED("SIMD0")
        LOGGED("end") LOGGED("; BVERT prog 4/2: 1 instr");
    /* clang-format on */
    opengl_listing_finder *finder = opengl_find_ir3_listings;
    struct shader_result whole = find(*state, finder, printed, STAGE_VERTEX, "VERT", "");
    struct shader_result binning = find(*state, finder, printed, STAGE_VERTEX, "BVERT", "");
    assert_listing(*state, whole.assembly, "add.f r0.x\nend\n");
    assert_listing(*state, whole.ir, "impl main {\n  all\n}\n");
    assert_listing(*state, binning.assembly, "end\n");
    assert_listing(*state, binning.ir, "impl main {\n  few\n}\n");
}

static void asahi_listings_are_those_of_the_last_shader(void **state)
{
    char printed[] = "shader: MESA_SHADER_COMPUTE\nimpl helper {\n}\n\n   0: 8800   stop\n"
                     "shader: MESA_SHADER_FRAGMENT\nface: 1\nimpl main {\n}\n\n"
                     "decl_function @preamble ()\n\nimpl @preamble {\n}\n\n"
                     "block0 {\n   r0 = fadd r1, r2\n}\n\n"
                     "   0: aa81946a2500   fadd  r0, r1, r2\n  1e: 8800           stop\n";
    struct shader_result shader =
        find(*state, opengl_find_asahi_listings, printed, STAGE_FRAGMENT, "FS", "");
    assert_listing(*state, shader.assembly, "fadd  r0, r1, r2\nstop\n");
    assert_listing(*state, shader.ir,
                   "impl main {\n}\n\ndecl_function @preamble ()\n\nimpl @preamble {\n}\n");
}

static void radeonsi_keeps_the_nir_of_the_stage_and_not_its_helper(void **state)
{
    char printed[] = "shader: MESA_SHADER_GEOMETRY\nimpl main {\n\temit\n}\n\n"
                     "shader: MESA_SHADER_VERTEX\nimpl copy {\n}\n";
    assert_listing(
        *state, find(*state, opengl_find_radeonsi_listings, printed, STAGE_GEOMETRY, "GS", "").ir,
        "impl main {\n\temit\n}\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_vendor_has_its_line),
        cmocka_unit_test(radeonsi_assembly_goes_to_the_next_shader_only),
        cmocka_unit_test(intel_listings_are_found_by_stage_and_width),
        cmocka_unit_test(ir3_listings_lose_the_prefix_and_the_counts),
        cmocka_unit_test(asahi_listings_are_those_of_the_last_shader),
        cmocka_unit_test(radeonsi_keeps_the_nir_of_the_stage_and_not_its_helper),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
