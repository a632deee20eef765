/* Subgroup operations and built-ins, and who takes part in them. */
#include "tests/compiler/spirv/running.h"

#define EXTENSION(name) "#extension GL_KHR_shader_subgroup_" #name " : enable\n"
// clang-format off
#define SUBGROUPS \
    EXTENSION(vote) EXTENSION(ballot) EXTENSION(arithmetic) EXTENSION(clustered) EXTENSION(quad) \
    EXTENSION(shuffle) EXTENSION(shuffle_relative) \
    "#extension GL_EXT_scalar_block_layout : enable\n"
// clang-format on

static const uint32_t *results_of(struct reading *reading, const char *body)
{
    return finish_kernel(prepare_kernel(reading, SUBGROUPS, body));
}

#define GIVES(expression, ...) \
    ASSERT_WORDS(results_of(*state, "results[i] = uint(" expression ");"), __VA_ARGS__)

static void votes_and_ballots_count_the_running_lanes(void **state)
{
    GIVES("subgroupAny(i == 2u)", 1, 1, 1, 1);
    GIVES("subgroupAll(i != 2u)", 0, 0, 0, 0);
    GIVES("subgroupAllEqual(uvec2(1, i / 3u))", 0, 0, 0, 0);
    GIVES("subgroupAllEqual(i == 1u ? -0.0 : 0.0)", 1, 1, 1, 1);
    GIVES("i > 0u ? uint(subgroupElect()) : 7u", 7, 1, 0, 0);
    GIVES("subgroupBallot(i != 1u).x", 13, 13, 13, 13);
    GIVES("subgroupBallotExclusiveBitCount(subgroupBallot(i != 1u))", 0, 1, 1, 2);
    GIVES("subgroupBallotInclusiveBitCount(subgroupBallot(i != 1u))", 1, 1, 2, 3);
    GIVES("subgroupInverseBallot(uvec4(6, 0, 0, 0))", 0, 1, 1, 0);
    GIVES("subgroupBallotBitExtract(uvec4(6, 0, 0, 0), 3u - i)", 0, 1, 1, 0);
    GIVES("subgroupBallotFindMSB(subgroupBallot(i < 3u))", 2, 2, 2, 2);
    GIVES("gl_SubgroupGtMask.x", ~1u, ~3u, ~7u, ~15u);
    GIVES("gl_SubgroupEqMask.x + gl_SubgroupLeMask.y", 1, 2, 4, 8);
}

static void lanes_exchange_and_combine_values(void **state)
{
    GIVES("subgroupBroadcast(10u * i, 2u)", 20, 20, 20, 20);
    GIVES("subgroupShuffle(10u * i, 3u - i)", 30, 20, 10, 0);
    GIVES("subgroupShuffleXor(i, 3u)", 3, 2, 1, 0);
    GIVES("mix(subgroupShuffleUp(i, 1u), 9u, i == 0u)", 9, 0, 1, 2);
    GIVES("mix(subgroupShuffleDown(i, 2u), 9u, i > 1u)", 2, 3, 9, 9);
    GIVES("subgroupQuadSwapHorizontal(i) + 10u * subgroupQuadSwapVertical(i)", 21, 30, 3, 12);
    GIVES("subgroupQuadBroadcast(i, 1u) + 10u * subgroupQuadBroadcast(i, results[9] + 2u)", 21, 21,
          21, 21);
    GIVES("subgroupAdd(dvec2(i, 1)).x", 6, 6, 6, 6);
    GIVES("subgroupExclusiveMul(i + 2u)", 1, 2, 6, 24);
    GIVES("subgroupInclusiveMin(1 - int(i))", 1, 0, -1, -2);
    GIVES("subgroupClusteredMax(i, 2u)", 1, 1, 3, 3);
    GIVES("subgroupInclusiveXor(i > 0u)", 0, 1, 0, 1);
}

#define ROTATED(cluster)                                                                   \
    finish_kernel(ASSEMBLED_KERNEL(                                                        \
        "OpCapability GroupNonUniformRotateKHR\n OpExtension \"SPV_KHR_subgroup_rotate\"", \
        .declarations = "%four = OpConstant %uint 4",                                      \
        .body = "%result = OpGroupNonUniformRotateKHR %uint %three %i %three " cluster))

static void a_rotation_stays_in_its_cluster(void **state)
{
    ASSERT_WORDS(ROTATED("%four"), 3, 0, 1, 2);
    ASSERT_WORDS(ROTATED("%two"), 1, 0, 3, 2);
}

/* OpGroupNonUniformQuadAllKHR and its neighbour, which the assembler lacks. */
#define QUAD_VOTE(first_word)                                                               \
    finish_kernel(ASSEMBLED_KERNEL("OpCapability !5087",                                    \
                                   .body = "%is_two = OpIEqual %bool %i %two\n " first_word \
                                           " %bool %vote %is_two\n"                         \
                                           "%result = OpSelect %uint %vote %one %zero"))

static void a_quad_votes(void **state)
{
    ASSERT_WORDS(QUAD_VOTE("!0x413f6"), 0, 0, 0, 0);
    ASSERT_WORDS(QUAD_VOTE("!0x413f7"), 1, 1, 1, 1);
}

static void lanes_meet_again_after_each_construct(void **state)
{
    ASSERT_WORDS(results_of(*state,
                            "for (uint k = 0u;; k++) {\n"
                            "  if (k == i % 2u) { results[i] = subgroupBallot(true).x; break; }\n"
                            "}\n results[i] += 100u * subgroupBallot(true).x;"),
                 1505, 1510, 1505, 1510);
    ASSERT_WORDS(results_of(*state, "if (i < 3u) { if (i == 0u) return; }\n"
                                    "results[i] = subgroupBallot(true).x;"),
                 0, 14, 14, 14);
    ASSERT_WORDS(results_of(*state,
                            "for (uint k = 0u; k < 2u; results[i] += subgroupAdd(1u), k++) {\n"
                            "  if (i == k) continue; results[i] += 10u * subgroupAdd(1u); }"),
                 38, 38, 68, 68);
}

static const uint32_t *ballot_after(struct reading *reading, const char *discard)
{
    write_file(reading, "a.frag",
               arena_format(&reading->arena,
                            "#version 450\n" SUBGROUPS
                            "#extension GL_EXT_demote_to_helper_invocation : enable\n"
                            "layout(location = 0) out uint lanes;\n"
                            "void main() { if (gl_SubgroupInvocationID == 1u) %s;\n"
                            "lanes = subgroupBallot(true).x; }\n",
                            discard));
    struct run *run = prepare_run(reading, translated_file(reading, "a.frag"));
    run_shader(run, STAGE_FRAGMENT, 4);
    return run->outputs[0];
}

static void a_terminated_pixel_takes_no_part(void **state)
{
    ASSERT_WORDS(ballot_after(*state, "discard"), 13);
    ASSERT_WORDS(ballot_after(*state, "demote"), 15);
    ASSERT_WORDS(ballot_after(*state, "demote; if (gl_SubgroupInvocationID == 2u) discard"), 11);
}

/* gl_SubgroupSize, gl_NumSubgroups and the last gl_SubgroupID of 24 invocations, at SIMD16. */
static const uint32_t *sizes_under(struct reading *reading, struct input_program state, bool varies)
{
    write_file(reading, "a.comp",
               "#version 450\n" SUBGROUPS "layout(local_size_x = 24) in;\n"
               "layout(binding = 0) buffer B { uvec3 r; };\n"
               "void main() { if (gl_LocalInvocationIndex == 23u)\n"
               "r = uvec3(gl_SubgroupSize, gl_NumSubgroups, gl_SubgroupID); }\n");
    state.vulkan = true;
    state.stages[STAGE_COMPUTE] = load_file(reading, "a.comp")->stages[STAGE_COMPUTE];
    state.stages[STAGE_COMPUTE].varying_subgroups = varies;
    struct run *run = prepare_run(reading, translated_input(reading, &state));
    run->world.subgroup_size = run->world.program->subgroup_size ?: 16;
    return finish_kernel(run);
}

static void the_size_is_the_stated_one_unless_it_may_vary(void **state)
{
    ASSERT_WORDS(sizes_under(*state, (struct input_program){0}, false), 32, 2, 1);
    ASSERT_WORDS(sizes_under(*state, (struct input_program){0}, true), 16, 2, 1);
    ASSERT_WORDS(sizes_under(*state, (struct input_program){.subgroup_size = 8}, false), 8, 3, 2);
    ASSERT_WORDS(sizes_under(*state, (struct input_program){.full_subgroups = true}, false), 32, 1,
                 0);
    ASSERT_WORDS(sizes_under(*state, (struct input_program){.full_subgroups = true}, true), 16, 2,
                 1);
}

static void opengl_has_the_older_forms(void **state)
{
    struct run *run = prepare_kernel(
        *state,
        "#extension GL_ARB_shader_ballot : enable\n#extension GL_ARB_gpu_shader_int64 : enable\n"
        "#extension GL_ARB_shader_group_vote : enable",
        "results[i] = uint(ballotARB(i > 0u) & gl_SubGroupLeMaskARB) + 100u * readInvocationARB(i, "
        "3u)"
        " + 1000u * uint(anyInvocationARB(i == 3u)) * gl_SubGroupSizeARB;");
    ASSERT_WORDS(finish_kernel(run), 8300, 8302, 8306, 8314);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(votes_and_ballots_count_the_running_lanes),
        READING_TEST(lanes_exchange_and_combine_values),
        READING_TEST(a_rotation_stays_in_its_cluster),
        READING_TEST(a_quad_votes),
        READING_TEST(lanes_meet_again_after_each_construct),
        READING_TEST(a_terminated_pixel_takes_no_part),
        READING_TEST(the_size_is_the_stated_one_unless_it_may_vary),
        READING_TEST(opengl_has_the_older_forms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
