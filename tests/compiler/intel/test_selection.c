/* What is folded away, and the near misses that must not be. Each case also runs. */
#include "tests/compiler/intel/compiling.h"

#include "ir/opcodes.h"

/* The bodies are of a vertex shader with the inputs %a, %b and %c, and give %r. */
static const struct {
    const char *body, *expected;
} vertex_cases[] = {
    {"%n = fneg %a\n %m = fabs %b\n %s = fadd %n, %m\n %r = fsat %s", "add"},
    {"%s = fadd %a, %b\n %t = fsat %s\n %r = fmul %s, %t", "add mov mul"},
    {"%r = ffma %a, 2.5, 0.125", "mad"},
    {"%n = inot %a\n %r = iand %n, %b", "and"},
    {"%n = ineg %a\n %r = iadd %n, %b", "add"},
    {"%n = ineg %a\n %r = imin %n, %b", "mov sel"},
    {"%e = extract_u8 %a, 2\n %r = u2f32 %e", "mov"},
    {"%e = extract_i8 %a, 2\n %r = u2f32 %e", "mov mov"},
    {"%t = flt %a, %b\n %r = bcsel %t, %b, %c", "cmp sel"},
    {"%t = flt %a, 0.0\n %s = bcsel %t, %b, %c\n %r = fmul %s, %a", "csel mul"},
    {"%s = iand %a, 4\n %t = ine %s, 0\n %r = bcsel %t, %b, %c", "and sel"},
    {"%s = iadd %a, %b\n %t = ilt %s, 0\n %r = bcsel %t, %b, %c", "add cmp sel"},
    {"%t = flt %a, %b\n %u = flt %b, %c\n %v = iand %t, %u\n %r = bcsel %v, %b, %c", "cmp cmp sel"},
    {"%t = flt %a, %b\n %s = fmul %b, %c\n %p = fadd %a, %c\n %r = bcsel %t, %s, %p",
     "add cmp mul"},
    {"%t = flt %a, %b\n %s = fmin %b, %c\n %r = bcsel %t, %s, %a", "cmp sel sel"},
    {"%n = iand %a, 7\n loop\n %i = phi %b, %j\n %j = iadd %i, 1\n %k = iand %j, 7\n"
     "%t = ieq %k, %n\n break_if %t\n end_loop\n %r = phi %j",
     "and add and cmp while"},
    {"%t = flt %a, %b\n if %t\n %s = fadd %a, %c\n end_if\n %r = phi %s, %a", "add cmp endif if"},
    {"%t = flt %a, %b\n if %t\n %s = fadd %a, %c\n else\n %p = fmul %a, %c\n end_if\n"
     "%r = phi %s, %p",
     "add cmp else endif if mul"},
};

static void folds_what_it_can(void **state)
{
    struct arena *arena = *state;
    for (size_t at = 0; at < ARRAY_LENGTH(vertex_cases); at++) {
        /* The `ixor` keeps the result apart from the registers that end the thread. */
        const char *text = arena_format(arena,
                                        "shader VS\n%%a = input 0\n%%b = input 1\n%%c = input 2\n"
                                        "%s\n%%out = ixor %%r, 1\noutput 1.x, %%out\n",
                                        vertex_cases[at].body);
        struct intel_result result = compile_and_run(arena, intel_default_options(), text);
        expect_mnemonics(arena, &result.binaries[0],
                         arena_format(arena, "%s xor mov send", vertex_cases[at].expected));
    }
}

/* From vectors, from scalars that are computed once for a thread, and from constants. */
static void every_opcode_is_right_with_every_kind_of_source(void **state)
{
    struct arena *arena = *state;
    static const char *const kinds[][3] = {
        {"%a", "%b", "%c"}, {"%u", "%v", "%w"}, {"%u", "%b", "%w"}, {"%a", "0x40400003", "%c"}};
    for (unsigned op = 0; op < IR_OP_COUNT; op++) {
        bool is_lowered =
            ir_ops[op].definition && !intel_default_options().features->has_defined_opcode[op];
        if (!ir_op_is(op, IR_ARITHMETIC) || !ir_op_works_on_words(op) || is_lowered)
            continue;
        for (size_t kind = 0; kind < ARRAY_LENGTH(kinds); kind++) {
            const char *sources = "";
            for (unsigned which = 0; which < ir_ops[op].source_count; which++)
                sources =
                    arena_format(arena, "%s %s", sources,
                                 ir_source_type(op, which) == IR_BOOL ? "%t" : kinds[kind][which]);
            compile_and_run(
                arena, intel_default_options(),
                arena_format(arena,
                             "resource 0 uniforms size=12\nshader FS\n"
                             "%%u = uniform 0, 0\n%%v = uniform 0, 4\n%%w = uniform 0, 8\n"
                             "%%p = barycentric pixel\n%%a = interpolate 20.x, %%p\n"
                             "%%b = interpolate 20.y, %%p\n%%c = interpolate 20.z, %%p\n"
                             "%%t = flt %%a, %%u\n%%r = %s exact %s\n%%x = ixor %%r, 1\n"
                             "output 0.x, %%x\n",
                             ir_ops[op].name, sources));
            arena_reset(arena);
        }
    }
}

static void expect_fragment_code(struct arena *arena, const char *body, const char *expected)
{
    const char *text = arena_format(arena,
                                    "resource 0 uniforms size=16\n"
                                    "resource 1 texture dimension=2d type=float\nshader FS\n"
                                    "%%p = barycentric pixel\n%%a = interpolate 20.x, %%p\n%s",
                                    body);
    struct intel_result result = compile_and_run(arena, intel_default_options(), text);
    expect_mnemonics(arena, &result.binaries[0], expected);
}

static void a_discard_halts_only_before_slow_work(void **state)
{
    expect_fragment_code(*state, "%t = flt %a, 0.5\ndiscard_if %t\noutput 0.x, %a\n",
                         "pln cmp send");
    /* The `mov` reads the flag of the `if`, which the `halt` may skip. */
    expect_fragment_code(*state,
                         "%t = flt %a, 0.5\ndiscard_if %t\n%u = flt %a, 0.75\nif %u\n"
                         "%c = texture.1 sample_lod, resource=1, at=%a, 0, lod=0\nend_if\n"
                         "%r = phi %c.x, undef\noutput 0.x, %r\n",
                         "pln cmp halt cmp if send endif halt mov send");
}

static void targets_share_their_payload_and_header(void **state)
{
    const char *outputs = "";
    for (unsigned target = 0; target < 4; target++)
        outputs = arena_format(*state, "%soutput %u.x, %%a\noutput %u.y, 0.5\noutput %u.z, 0.5\n",
                               outputs, target, target, target);
    /* One move for both constants, one for the header, and one for each later target's index. */
    expect_fragment_code(*state, outputs, "pln mov mov mov mov mov send send send send");
}

static void a_wide_response_lands_in_the_last_payload(void **state)
{
    struct intel_result result = compile_and_run(
        *state, intel_default_options(),
        "resource 0 uniforms size=4\nresource 1 texture dimension=2d type=float\nshader FS\n"
        "%p = barycentric pixel\n%s = interpolate 20.x, %p\n%t = interpolate 20.y, %p\n"
        "%c = texture.4 sample, resource=1, at=%s, %t\n"
        "%r = fmul %c.y, %c.w\n%g = fmul %c.z, %c.w\n%b = fmul %c.x, %c.w\n"
        "output 0.x, %r\noutput 0.y, %g\noutput 0.z, %b\noutput 0.w, %c.w\n");
    assert_int_equal(result.binaries[1].width, 16);
    expect_mnemonics(*state, &result.binaries[1], "pln pln send mul mul mul send");
}

static unsigned cycles_to_index(struct arena *arena, const char *resource)
{
    const char *text = arena_format(arena,
                                    "resource 0 uniforms size=4\nresource 1 %s\nshader VS\n"
                                    "%%a = input 0\n%%offset = iand %%a, 4\n"
                                    "%%v = load_ubo.2 resource=1, offset=%%offset\n"
                                    "output 1.x, %%v.x\noutput 1.y, %%v.y\n",
                                    resource);
    return compile_and_run(arena, intel_default_options(), text).binaries[0].counts.cycles;
}

static void a_table_does_not_wait_for_the_sampler(void **state)
{
    assert_true(2 * cycles_to_index(*state, "table data=3, 5, 7") <
                cycles_to_index(*state, "uniform_block size=12"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(folds_what_it_can),
        ARENA_TEST(a_discard_halts_only_before_slow_work),
        ARENA_TEST(targets_share_their_payload_and_header),
        ARENA_TEST(a_wide_response_lands_in_the_last_payload),
        ARENA_TEST(a_table_does_not_wait_for_the_sampler),
        ARENA_TEST(every_opcode_is_right_with_every_kind_of_source),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
