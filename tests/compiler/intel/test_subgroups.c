/* Subgroup operations at each size and width, with all channels running and with some not. Each
 * shader runs against the interpreter. */
#include "tests/compiler/intel/kernels.h"

#include "intel/isa/code.h"
#include "ir/evaluate.h"

enum setting { FULL_THREADS, PARTIAL_THREAD, DIVERGENT, SPILLING, SETTING_COUNT };

typedef void add_operations(struct kernel *kernel, unsigned bits, enum setting setting);

static void run_in_all_settings(struct arena *arena, add_operations *add, unsigned bits)
{
    for (unsigned width = 8; width <= 32; width *= 2) {
        for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
            struct kernel kernel = {arena, width,
                                    .invocations = setting == PARTIAL_THREAD ? width + 5 : width};
            struct options options = intel_default_options();
            kernel_line(&kernel,
                        "%%lane = system subgroup_invocation\n%%size = system subgroup_size");
            kernel_line(&kernel, "%%last = iadd %%size, -1");
            const char *kept[48];
            unsigned kept_count = setting == SPILLING ? ARRAY_LENGTH(kept) : 0;
            for (unsigned at = 0; at < kept_count; at++) {
                kept[at] = kernel_value(&kernel, "udiv %%a0, %u", at + 3);
                options.registers = 48;
            }
            options.validate = width == 16 && setting == DIVERGENT ? 2 : 1;
            kernel_line(&kernel, setting == DIVERGENT ? "if %%t" : "if %%once");
            add(&kernel, bits, setting);
            kernel_line(&kernel, "end_if");
            for (unsigned at = 0; at < kept_count; at++)
                kernel_store(&kernel, kept[at], 32);
            assert_int_equal(kernel_run(&kernel, options).counts.spills > 0, setting == SPILLING);
            arena_reset(arena);
        }
    }
}

static void add_votes(struct kernel *kernel, unsigned bits, enum setting setting)
{
    (void)setting;
    const char *conditions[] = {
        "%t",
        "%once",
        "true",
        kernel_value(kernel, "inot %%t"),
        kernel_value(kernel, "ine %%lane, 3"),
        kernel_value(kernel, "ieq %%lane, %%last"),
        kernel_value(kernel, "ilt %s, %s", kernel_input(kernel, 'a', 1, bits),
                     kernel_input(kernel, 'a', 2, bits)),
        kernel_value(kernel, "iand %s, %s", kernel_value(kernel, "ult %%a0, %%a1"),
                     kernel_value(kernel, "ult %%a2, %%a3")),
    };
    static const char *const votes[] = {"vote_any", "vote_all", "ballot"};
    for (size_t at = 0; at < ARRAY_LENGTH(conditions); at++) {
        for (size_t vote = 0; vote < ARRAY_LENGTH(votes); vote++)
            kernel_store(kernel, kernel_value(kernel, "%s %s", votes[vote], conditions[at]), 32);
    }
}

static void add_reads(struct kernel *kernel, unsigned bits, enum setting setting)
{
    const char *value = kernel_input(kernel, 'a', 0, bits);
    const char *running = kernel_value(kernel, "ufind_msb %s", kernel_value(kernel, "ballot true"));
    const char *spread =
        kernel_value(kernel, "iadd %s, %s", running, kernel_value(kernel, "iand %%a0, 0"));
    kernel_store(kernel, kernel_value(kernel, "read_first:%u %s", bits, value), bits);
    kernel_store(kernel,
                 kernel_value(kernel, "read_first:%u %s", bits, kernel_input(kernel, 'u', 1, bits)),
                 bits);
    const char *lanes[] = {running, spread};
    for (size_t at = 0; at < ARRAY_LENGTH(lanes); at++) {
        kernel_store(kernel,
                     kernel_value(kernel, "read_invocation:%u %s, %s", bits, value, lanes[at]),
                     bits);
        kernel_store(kernel, kernel_value(kernel, "shuffle:%u %s, %s", bits, value, lanes[at]),
                     bits);
    }
    if (setting == PARTIAL_THREAD || setting == DIVERGENT)
        return;
    static const char *const patterns[] = {
        "ixor %lane, 1", "ixor %lane, 2",  "ixor %lane, 3",   "ixor %lane, 4",
        "ixor %lane, 8", "ixor %lane, 16", "ixor %lane, 7",   "iand %lane, 24",
        "iand %lane, 7", "ior %lane, 1",   "ushr %lane, 1",   "ishl %lane, 1",
        "iadd %lane, 1", "iadd %lane, 4",  "iadd %lane, %a1", "iadd %last, -2"};
    for (size_t at = 0; at < ARRAY_LENGTH(patterns); at++) {
        const char *lane =
            kernel_value(kernel, "iand %s, %%last", kernel_value(kernel, "%s", patterns[at]));
        kernel_store(kernel, kernel_value(kernel, "shuffle:%u %s, %s", bits, value, lane), bits);
    }
    /* A lane past either end is undefined, so those channels keep their own value. */
    static const int steps[] = {1, -1, 3, -4};
    for (size_t at = 0; at < ARRAY_LENGTH(steps); at++) {
        const char *lane = kernel_value(kernel, "iadd %%lane, %d", steps[at]);
        const char *moved = kernel_value(kernel, "shuffle:%u %s, %s", bits, value, lane);
        const char *inside = kernel_value(kernel, "ult %s, %%size", lane);
        kernel_store(kernel,
                     kernel_value(kernel, "bcsel:%u %s, %s, %s", bits, inside, moved, value), bits);
    }
    const char *swapped = kernel_value(kernel, "quad_swizzle:%u %s, 0xb1", bits, value);
    kernel_store(kernel, kernel_value(kernel, "quad_swizzle:%u %s, 0x1b", bits, swapped), bits);
    kernel_store(kernel,
                 kernel_value(kernel, "shuffle:%u %s, %s", bits, swapped,
                              kernel_value(kernel, "iand %%a2, 7")),
                 bits);
    kernel_store(kernel, kernel_value(kernel, "reduce:%u umax, %s, cluster=8", bits, swapped),
                 bits);
    static const unsigned swizzles[] = {0x00, 0xaa, 0xb1, 0x4e, 0x1b, 0xe4, 0x93};
    for (size_t at = 0; at < ARRAY_LENGTH(swizzles); at++)
        kernel_store(kernel,
                     kernel_value(kernel, "quad_swizzle:%u %s, %u", bits, value, swizzles[at]),
                     bits);
}

static void add_reductions(struct kernel *kernel, unsigned bits, enum setting setting)
{
    const char *integer =
        kernel_value(kernel, "ior:%u %s, 1:%u", bits, kernel_input(kernel, 'a', 1, bits), bits);
    /* Sums and products of these are exact in any order. */
    const char *number = kernel_value(kernel, "bcsel:%u %s, -1.0:%u, 1.0:%u", bits,
                                      kernel_value(kernel, "ult %%a1, %%a2"), bits, bits);
    for (enum ir_reduction reduction = 0; reduction < IR_REDUCTION_COUNT; reduction++) {
        unsigned op = ir_reduction_op(reduction), cluster = 1u << (reduction + setting) % 6;
        const char *operands = arena_format(kernel->arena, "%s, %s", ir_ops[op].name,
                                            ir_ops[op].result == IR_FLOAT ? number : integer);
        kernel_store(kernel, kernel_value(kernel, "reduce:%u %s", bits, operands), bits);
        kernel_store(kernel,
                     kernel_value(kernel, "reduce:%u %s, cluster=%u", bits, operands, cluster),
                     bits);
        kernel_store(kernel, kernel_value(kernel, "inclusive_scan:%u %s", bits, operands), bits);
        kernel_store(kernel, kernel_value(kernel, "exclusive_scan:%u %s", bits, operands), bits);
    }
    kernel_store(
        kernel,
        kernel_value(kernel, "reduce:%u iadd, %s", bits, kernel_input(kernel, 'u', 0, bits)), bits);
    kernel_store(kernel, kernel_value(kernel, "exclusive_scan:%u iadd, 3:%u", bits, bits), bits);
}

static void votes_count_the_running_channels(void **state)
{
    for (unsigned bits = 16; bits <= 64; bits *= 2)
        run_in_all_settings(*state, add_votes, bits);
}

static void each_lane_can_be_read(void **state)
{
    for (unsigned bits = 16; bits <= 64; bits *= 2)
        run_in_all_settings(*state, add_reads, bits);
}

static void reductions_and_scans_combine_the_running_channels(void **state)
{
    for (unsigned bits = 16; bits <= 64; bits *= 2)
        run_in_all_settings(*state, add_reductions, bits);
}

static void the_graphics_stages_have_subgroups(void **state)
{
    static const char body[] = "%f = read_first %a\n%s = inclusive_scan iadd, %a\n%t = ult %a, %f\n"
                               "if %t\n%g = read_first %a\n%m = reduce umax, %s\n%b = ballot true\n"
                               "%x = ixor %g, %m\n%y = ixor %x, %b\nend_if\n%r = phi %y, %s\n";
    compile_and_run(*state, intel_default_options(),
                    arena_format(*state, "shader VS\n%%a = input 0\n%soutput 1.x, %%r\n", body));
    compile_and_run(
        *state, intel_default_options(),
        arena_format(*state,
                     "shader FS\n%%x0 = system pixel_x\n%%y0 = system pixel_y\n"
                     "%%z = imul %%x0, 0x9e3779b1\n%%a = ixor %%z, %%y0\n%soutput 0.x, %%r\n",
                     body));
}

static unsigned count_indirect_moves(struct arena *arena, const char *lane)
{
    struct kernel kernel = {arena, 16, .invocations = 16};
    kernel_line(&kernel, "%%lane = system subgroup_invocation\n%%from = %s", lane);
    kernel_store(&kernel, kernel_value(&kernel, "shuffle %%a0, %%from"), 32);
    struct gen_binary binary = kernel_run(&kernel, intel_default_options());
    struct gen_program program =
        gen_decode(arena, binary.device, (struct gen_code){binary.code, binary.size});
    unsigned count = 0;
    for (uint32_t at = 0; at < program.count; at++)
        count += program.insts[at].op == GEN_MOV && program.insts[at].src[0].indirect;
    return count;
}

static void a_known_pattern_needs_no_addresses(void **state)
{
    assert_int_equal(count_indirect_moves(*state, "ixor %lane, 2"), 0);
    assert_int_equal(count_indirect_moves(*state, "ixor %lane, 4"), 0);
    assert_int_equal(count_indirect_moves(*state, "iand %lane, 8"), 0);
    assert_int_equal(count_indirect_moves(*state, "ixor %lane, 7"), 1);
    assert_int_equal(count_indirect_moves(*state, "iand %a1, 15"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(votes_count_the_running_channels),
        ARENA_TEST(each_lane_can_be_read),
        ARENA_TEST(reductions_and_scans_combine_the_running_channels),
        ARENA_TEST(the_graphics_stages_have_subgroups),
        ARENA_TEST(a_known_pattern_needs_no_addresses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
