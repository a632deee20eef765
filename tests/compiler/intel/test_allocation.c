/* Phis, register pressure, spilling, the choice of widths, and the allocation checker. */
#include "tests/compiler/intel/compiling.h"

#include "intel/mir/liveness.h"
#include "intel/mir/text.h"
#include "intel/mir/validate.h"
#include "intel/pipeline.h"
#include "tests/compiler/ir/cases.h"

static const char counted_loop[] = "shader VS\n"
                                   "%a = input 0\n%b = input 1\n%c = input 2\n%n = iand %c, 7\n"
                                   "loop\n"
                                   "%i = phi 0, %next\n%x = phi %a, %y\n%y = phi %b, %x\n"
                                   "%done = uge %i, %n\nbreak_if %done\n"
                                   "%next = iadd %i, 1\n"
                                   "end_loop\n"
                                   "%r = phi %x\n%s = iadd %r, %b\noutput 1.x, %s\n";

/* `count` values that are all live at a branch, so that no order can shorten their lives. */
static const char *crowded(struct arena *arena, unsigned count)
{
    const char *text = "%p = barycentric pixel\n%v0 = interpolate 20.x, %p\n"
                       "%w = interpolate 20.y, %p\n";
    for (unsigned at = 1; at <= count; at++)
        text = arena_format(arena, "%s%%v%u = iadd %%v%u, %%w\n", text, at, at - 1);
    text = arena_format(arena,
                        "%s%%t = flt %%v0, %%w\nif %%t\n%%e = fsign %%w\nend_if\n"
                        "%%s0 = phi %%e, %%w\n",
                        text);
    for (unsigned at = 1; at <= count; at++)
        text = arena_format(arena, "%s%%m%u = imul %%s%u, 3\n%%s%u = ixor %%m%u, %%v%u\n", text, at,
                            at - 1, at, at, at);
    return arena_format(arena, "%soutput 0.x, %%s%u\n", text, count);
}

static void phis_may_swap(void **state)
{
    struct intel_result result = compile_and_run(*state, intel_default_options(), counted_loop);
    assert_int_equal(result.binaries[0].counts.loops, 1);
}

static void a_width_that_would_spill_is_left_out(void **state)
{
    static const struct {
        unsigned values, widths;
        bool spills;
    } cases[] = {{50, 2, false}, {70, 1, false}, {120, 1, false}, {140, 1, true}};
    for (size_t at = 0; at < ARRAY_LENGTH(cases); at++) {
        struct intel_result result =
            compile_and_run(*state, intel_default_options(), crowded(*state, cases[at].values));
        assert_int_equal(result.count, cases[at].widths);
        assert_int_equal(result.binaries[0].counts.spills > 0, cases[at].spills);
        assert_in_range(result.binaries[0].counts.registers, MIN(cases[at].values, 100), 128);
    }
}

static void a_smaller_file_spills_more(void **state)
{
    uint32_t before = 0;
    for (uint32_t registers = 96; registers >= 32; registers -= 16) {
        struct options options = intel_default_options();
        options.registers = registers;
        struct gen_counts counts =
            compile_and_run(*state, options, crowded(*state, 100)).binaries[0].counts;
        assert_true(counts.spills > before);
        assert_true(counts.registers <= registers);
        before = counts.spills;
    }
}

static void simd32_is_kept_only_if_it_is_faster(void **state)
{
    static const char start[] = "resource 1 texture dimension=2d type=float\nshader FS\n"
                                "%p = barycentric pixel\n%u = interpolate 20.x, %p\n"
                                "%a = texture.1 sample, resource=1, at=%u, %u\n";
    const char *bound_by_writes = arena_format(*state, "%soutput 0.x, %%a.x\n", start);
    const char *bound_by_latency = arena_format(
        *state, "%s%%b = texture.1 sample, resource=1, at=%%a.x, %%u\noutput 0.x, %%b.x\n", start);
    assert_int_equal(compile_and_run(*state, intel_default_options(), bound_by_writes).count, 2);
    assert_int_equal(compile_and_run(*state, intel_default_options(), bound_by_latency).count, 3);
}

struct compute_job {
    struct arena *arena;
    struct ir_program *program;
    struct intel_result result;
};

static void compile_job(void *argument)
{
    struct compute_job *job = argument;
    struct options options = intel_default_options();
    intel_compile(job->arena, &options, job->program, &job->result);
}

static void a_required_subgroup_size_is_the_width(void **state)
{
    struct compute_job job = {.arena = *state, .program = program_from_text(*state, "shader CS\n")};
    memcpy(job.program->local_size, (uint32_t[]){64, 1, 1}, sizeof job.program->local_size);
    for (uint32_t size = 8; size <= 32; size *= 2) {
        job.program->subgroup_size = size;
        assert_null(arena_attempt(*state, compile_job, &job));
        assert_true(job.result.count == 1 && job.result.binaries[0].width == size);
    }
    job.program->subgroup_size = 8;
    job.program->local_size[1] = 8;
    assert_non_null(strstr(arena_attempt(*state, compile_job, &job), "56 subgroups"));
}

static void independent_messages_overlap(void **state)
{
    const char *text = "resource 1 texture dimension=2d type=float\nshader FS\n"
                       "%p = barycentric pixel\n%s0 = interpolate 20.x, %p\n";
    for (unsigned at = 1; at <= 8; at++)
        text = arena_format(*state,
                            "%s%%t%u = texture.1 sample, resource=1, at=%%s0, %u.5\n"
                            "%%s%u = fadd %%s%u, %%t%u.x\n",
                            text, at, at, at, at - 1, at);
    text = arena_format(*state, "%soutput 0.x, %%s8\n", text);
    /* One look-up takes about 750 cycles. */
    assert_in_range(
        compile_and_run(*state, intel_default_options(), text).binaries[0].counts.cycles, 750,
        1200);
}

static const char swapping_loop[] = "machine VS SIMD8 coalesced\n"
                                    "group %out ends_thread\n"
                                    "mov (8) %x:f 1:f\nmov (8) %y:f 2:f\nmov (8) %n:f 3:f\n"
                                    "loop (8) defs=%x,%y uses=%x,%y\n"
                                    "    cmp.ge.f0.0 (8) null:f %x:f %n:f\n"
                                    "    mov (8) %r:f %x:f\n"
                                    "    (f0.0) break (8) uses=%r\n"
                                    "    add (8) %t:f %x:f %y:f\n"
                                    "    mov (8) %x:f %y:f\n    mov (8) %y:f %t:f\n"
                                    "while (8) defs=%r uses=%x,%y\n"
                                    "frc (8) %out:f %r:f\n"
                                    "send (8) null:ud %out:ud sfid=urb mlen=1 EOT\n";

/* Every two values that are live together, put in one register in turn. */
static void the_checker_finds_each_overlap(void **state)
{
    struct arena *arena = *state;
    struct options options = intel_default_options();
    struct mir_shader good = mir_parse(arena, &options, "text", 1, swapping_loop);
    assert_true(intel_run_named_pass(&good, "allocate"));
    assert_null(mir_validate(&good));

    const struct mir_lifetime *lives = mir_get_liveness(&good)->values;
    uint32_t count = good.values.count, overlaps = 0;
    for (mir_ref a = 1; a < count; a++) {
        for (mir_ref b = 1; b < count; b++) {
            if (a == b || !lives[a].start || b == good.thread_header ||
                lives[a].start >= lives[b].end || lives[b].start >= lives[a].end)
                continue;
            struct mir_shader bad = good;
            uint8_t *registers = arena_copy(arena, good.registers, count, 1);
            registers[a] = registers[b];
            bad.registers = registers;
            assert_non_null(mir_validate(&bad));
            overlaps++;
        }
    }
    assert_true(overlaps > 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(phis_may_swap),
        ARENA_TEST(a_width_that_would_spill_is_left_out),
        ARENA_TEST(a_smaller_file_spills_more),
        ARENA_TEST(simd32_is_kept_only_if_it_is_faster),
        ARENA_TEST(a_required_subgroup_size_is_the_width),
        ARENA_TEST(independent_messages_overlap),
        ARENA_TEST(the_checker_finds_each_overlap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
