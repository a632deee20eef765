/* Values of 8, 16 and 64 bits, scalars, and the modes of floats. Each shader runs against the
 * interpreter. */
#include "tests/compiler/intel/kernels.h"

#include "intel/isa/code.h"
#include "ir/evaluate.h"

enum source_kind {
    VECTOR,
    SCALAR,
    CONSTANT,
    SMALL_CONSTANT,
    UPPER_PART,
    SIGN_EXTENDED,
    ZERO_EXTENDED,
    NEGATED,
    KIND_COUNT,
};

static const char *make_source(struct kernel *kernel, enum source_kind kind, unsigned which,
                               unsigned bits, bool is_float)
{
    unsigned smaller = MAX(bits / (which % 2 ? 2 : 4), 8);
    switch (kind) {
    case SCALAR: return kernel_input(kernel, 'u', which, bits);
    case CONSTANT:
    case SMALL_CONSTANT: {
        uint64_t number = kind == CONSTANT ? 0xc00a3d70c0a3c2e1u : which % 2 ? 37 : -(uint64_t)5;
        return arena_format(kernel->arena, "0x%llx:%u",
                            (unsigned long long)(number & ir_all_ones(ir_bit_size_with(bits))),
                            bits);
    }
    case UPPER_PART:
        if (bits < 32)
            return kernel_value(kernel, "u2u%u:%u %s", bits, bits,
                                kernel_value(kernel, "extract_u%u %%a%u, 1", bits, which));
        if (bits == 32)
            return kernel_value(kernel, "unpack_64_2x32_split_y %s",
                                kernel_input(kernel, 'a', which, 64));
        break;
    case SIGN_EXTENDED:
    case ZERO_EXTENDED:
        if (bits > 8 && !is_float)
            return kernel_value(kernel, "%s%u:%u %s", kind == SIGN_EXTENDED ? "i2i" : "u2u", bits,
                                bits, kernel_input(kernel, 'a', which, smaller));
        break;
    case NEGATED:
        if (bits > 8)
            return kernel_value(kernel, "%s:%u %s", is_float ? "fneg" : "ineg", bits,
                                kernel_input(kernel, 'a', which, bits));
        break;
    default: break;
    }
    return kernel_input(kernel, 'a', which, bits);
}

/* `second` is the kind of the second source, and `first` that of the others. */
static void add_operation(struct kernel *kernel, unsigned op, enum ir_bit_size size,
                          enum source_kind first, enum source_kind second)
{
    const char *sources = "";
    for (unsigned which = 0; which < ir_ops[op].source_count; which++) {
        enum ir_type type = ir_source_type(op, which);
        const char *source =
            type == IR_BOOL
                ? (first == SCALAR ? "%once" : "%t")
                : make_source(kernel, which == 1 ? second : first, which,
                              ir_source_is_sized(op, which) ? ir_bits(size) : 32, type == IR_FLOAT);
        sources = arena_format(kernel->arena, "%s %s", sources, source);
    }
    unsigned bits = ir_bits(ir_result_size(op, size));
    const char *result = kernel_value(kernel, "%s:%u exact %s", ir_ops[op].name, bits, sources);
    /* A store would have it made in a vector. */
    bool is_float = ir_ops[op].result == IR_FLOAT;
    if (bits == 32)
        result = kernel_value(kernel, is_float ? "fneg exact %s" : "inot %s", result);
    kernel_store(kernel, result, bits);
}

static bool is_selected(unsigned op, enum ir_bit_size size)
{
    const struct ir_features *features = intel_default_options().features;
    return ir_op_is(op, IR_ARITHMETIC) && ir_op_sizes(op) >> size & 1 &&
           !(features->lacks_sizes[op] >> size & 1) &&
           (!ir_ops[op].definition || features->has_defined_opcode[op]);
}

static void every_opcode_is_right_at_every_size(void **state)
{
    unsigned turn = 0;
    for (unsigned op = 0; op < IR_OP_COUNT; op++) {
        for (enum ir_bit_size size = 0; size < IR_BIT_SIZE_COUNT; size++) {
            if (!is_selected(op, size))
                continue;
            /* Each kind with itself, and with a third of the others at each width. */
            for (unsigned width = 8; width <= 32; width *= 2) {
                struct kernel kernel = {*state, width, .invocations = width};
                for (unsigned pair = 0; pair < KIND_COUNT * KIND_COUNT; pair++) {
                    if (pair / KIND_COUNT == pair % KIND_COUNT ||
                        (ir_ops[op].source_count > 1 && width == 8u << (turn + pair) % 3))
                        add_operation(&kernel, op, size, pair / KIND_COUNT, pair % KIND_COUNT);
                }
                struct options options = intel_default_options();
                options.validate = 1;
                kernel_run(&kernel, options);
                arena_reset(*state);
            }
            turn++;
        }
    }
}

/* Bits for which rounding and denormals matter: products that are inexact or very small. */
static void add_sensitive_arithmetic(struct kernel *kernel, unsigned bits)
{
    const char *a = kernel_input(kernel, 'a', 0, bits), *b = kernel_input(kernel, 'a', 2, bits);
    enum ir_bit_size size = ir_bit_size_with(bits);
    uint64_t fraction = ~ir_float_bits(size, -__builtin_inf()) & ir_all_ones(size);
    const char *tiny =
        kernel_value(kernel, "iand:%u %s, 0x%llx:%u", bits, a, (unsigned long long)fraction, bits);
    const char *near_one = kernel_value(kernel, "ior:%u %s, 1.0:%u", bits, tiny, bits);
    const char *results[] = {
        kernel_value(kernel, "fadd:%u exact %s, %s", bits, tiny, tiny),
        kernel_value(kernel, "fmul:%u exact %s, %s", bits, near_one, near_one),
        kernel_value(kernel, "ffma:%u exact %s, %s, %s", bits, near_one, b, near_one),
        kernel_value(kernel, "fmax:%u exact %s, 0.0:%u", bits, tiny, bits),
        kernel_value(kernel, "i2f%u:%u exact %s", bits, bits, b),
    };
    for (size_t at = 0; at < ARRAY_LENGTH(results); at++)
        kernel_store(kernel, results[at], bits);
    kernel_store(kernel, kernel_value(kernel, "flt exact 0.0:%u, %s", bits, tiny), 32);
    for (unsigned to = 16; to <= 64; to *= 2) {
        for (unsigned which = 0; to != bits && which < 2; which++)
            kernel_store(kernel,
                         kernel_value(kernel, "f2f%u:%u exact %s", to, to, which ? tiny : near_one),
                         to);
    }
    if (bits == 16)
        return;
    kernel_store(kernel, kernel_value(kernel, "f2f16_rtz:16 exact %s", near_one), 16);
    kernel_store(kernel, kernel_value(kernel, "f2f16_rtne:16 exact %s", near_one), 16);
}

static void each_float_mode_is_followed(void **state)
{
    for (unsigned modes = 0; modes < 2 * IR_FLUSH_DENORMALS_64; modes = MAX(2 * modes, 1)) {
        struct kernel kernel = {*state, 16, 16,
                                .settings = arena_format(*state, "cs_float_modes=%u", modes)};
        for (unsigned bits = 16; bits <= 64; bits *= 2) {
            add_sensitive_arithmetic(&kernel, bits);
            kernel_line(&kernel, "if %%t");
            add_sensitive_arithmetic(&kernel, bits);
            kernel_line(&kernel, "end_if");
        }
        kernel_run(&kernel, intel_default_options());
        arena_reset(*state);
    }
}

/* A loop that channels leave at different times, with `count` phis that pass their values on, and
 * an `if` inside that changes each for some channels. With the kind 'u', all of that is uniform. */
static void add_loop(struct kernel *kernel, char kind, unsigned bits, unsigned count)
{
    const char *starts[32], *changed[32];
    for (unsigned at = 0; at < count; at++)
        starts[at] = at == 1 && bits < 64 ? kernel_value(kernel, "u2u%u:%u %s", bits, bits,
                                                         kernel_input(kernel, kind, at, 64))
                                          : kernel_input(kernel, kind, at, bits);
    kernel_line(kernel, "%%trips = iand %%%c1, 3\nloop\n%%i = phi 0, %%next", kind);
    for (unsigned at = 0; at < count; at++)
        kernel_line(kernel, "%%p%u = phi:%u %s, %%q%u", at, bits, starts[at], (at + 1) % count);
    kernel_line(kernel, "%%done = uge %%i, %%trips\nbreak_if %%done\nif %s",
                kind == 'u' ? "%once" : "%t");
    unsigned work = MAX(bits, 16);
    for (unsigned at = 0; at < count; at++) {
        const char *phi = arena_format(kernel->arena, "%%p%u", at);
        changed[at] =
            kernel_value(kernel, "iadd:%u %s, %u:%u", work,
                         bits == 8 ? kernel_value(kernel, "u2u16:16 %s", phi) : phi, at + 1, work);
        changed[at] = bits == 8 ? kernel_value(kernel, "u2u8:8 %s", changed[at]) : changed[at];
    }
    kernel_line(kernel, "end_if");
    for (unsigned at = 0; at < count; at++)
        kernel_line(kernel, "%%q%u = phi:%u %s, %%p%u", at, bits, changed[at], at);
    kernel_line(kernel, "%%next = iadd %%i, 1\nend_loop");
    for (unsigned at = 0; at < count; at++)
        kernel_line(kernel, "%%r%u = phi:%u %%p%u", at, bits, at);
    for (unsigned at = 0; at < count; at++)
        kernel_store(kernel, arena_format(kernel->arena, "%%r%u", at), bits);
}

static void phis_of_every_size_survive_spilling(void **state)
{
    for (unsigned bits = 8; bits <= 64; bits *= 2) {
        for (unsigned variant = 0; variant < 12; variant++) {
            unsigned width = 8u << variant % 3;
            bool spills = variant / 3 % 2;
            struct kernel kernel = {*state, width, .invocations = width};
            add_loop(&kernel, variant < 6 ? 'a' : 'u', bits, spills ? 32 : 3);
            struct options options = intel_default_options();
            options.validate = spills && width != 16 ? 1 : 2;
            options.registers = spills ? 32 : options.registers;
            assert_int_equal(kernel_run(&kernel, options).counts.spills > 0, spills);
            arena_reset(*state);
        }
    }
}

/* Both arms of a divergent `if` run, so the first may not change a scalar that the second reads. */
static void a_scalar_is_shared_by_both_arms(void **state)
{
    struct kernel kernel = {*state, 16, .invocations = 16};
    kernel_line(&kernel, "%%s = iand %%u0, 3\nif %%t\nloop\n%%i = phi %%s, %%j\n%%j = iadd %%i, 1\n"
                         "%%done = uge %%j, 6\nbreak_if %%done\nend_loop\n%%last = phi %%j");
    kernel_store(&kernel, kernel_value(&kernel, "iadd %%last, %%a0"), 32);
    kernel_line(&kernel, "else");
    kernel_store(&kernel, kernel_value(&kernel, "iadd %%s, %%a1"), 32);
    kernel_line(&kernel, "end_if");
    kernel_run(&kernel, intel_default_options());
}

/* A scalar selection writes a flag's first bit, whichever arm that channel is in. */
static void a_scalar_test_spoils_the_flags_of_the_other_arm(void **state)
{
    struct kernel kernel = {*state, 16, .invocations = 16};
    kernel_line(&kernel, "%%c = ult %%a1, %%a2");
    kernel_store(&kernel, kernel_value(&kernel, "bcsel %%c, %%a0, %%a3"), 32);
    kernel_line(&kernel, "if %%t");
    for (unsigned at = 0; at < 8; at++) {
        const char *test = kernel_value(&kernel, "ult %%u%u, %%u%u", at % 4, (at + 1 + at / 4) % 4);
        const char *chosen = kernel_value(&kernel, "bcsel %s, %%u1, %%u2", test);
        kernel_store(&kernel, kernel_value(&kernel, "iadd %s, %%a0", chosen), 32);
    }
    kernel_line(&kernel, "else");
    kernel_store(&kernel, kernel_value(&kernel, "bcsel %%c, %%a1, %%a0"), 32);
    kernel_line(&kernel, "end_if");
    kernel_run(&kernel, intel_default_options());
}

/* Each body gives the word %r at SIMD8. */
static const struct {
    const char *body, *expected;
} foldings[] = {
    {"%x = extract_i8 %a0, 1\n%y = extract_u8 %a1, 3\n%r = imul %x, %y", "mul"},
    {"%x = u2u8:8 %a0\n%y = i2i32 %x\n%r = iadd %y, %a1", "add"},
    {"%x = extract_i16 %a0, 1\n%r = ushr %x, 3", "mov shr"},
    {"%x = extract_u16 %a0, 1\n%h = u2u16:16 %x\n%r = f2f32 %h", "mov"},
    {"%x = f2f16:16 %a0\n%y = f2f16:16 %a1\n%r = pack_32_2x16_split %x, %y", "mov mov"},
    {"%x = pack_64_2x32_split:64 %u0, %u1\n%y = u2u64:64 %a0\n%s = iadd:64 %x, %y\n"
     "%h = unpack_64_2x32_split_y %s\n%r = ixor %h, %a1",
     "add xor"},
    {"%h = umul_high %a0, %a1\n%r = ushr %h, 5", "mul shr"},
    {"%x = u2u16:16 %a0\n%y = fadd:16 %x, 1.5:16\n%r = f2f32 %y", "or add mov"},
};

static void changes_of_size_fold_into_operands(void **state)
{
    for (size_t at = 0; at < ARRAY_LENGTH(foldings); at++) {
        const char *text =
            arena_format(*state,
                         "resource 0 uniforms size=8\nshader VS\n%%a0 = input 0\n%%a1 = input 1\n"
                         "%%u0 = uniform 0, 0\n%%u1 = uniform 0, 4\n%s\n%%out = ixor %%r, "
                         "1\noutput 1.x, %%out\n",
                         foldings[at].body);
        struct intel_result result = compile_and_run(*state, intel_default_options(), text);
        expect_mnemonics(*state, &result.binaries[0],
                         arena_format(*state, "%s xor mov send", foldings[at].expected));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(every_opcode_is_right_at_every_size),
        ARENA_TEST(each_float_mode_is_followed),
        ARENA_TEST(phis_of_every_size_survive_spilling),
        ARENA_TEST(a_scalar_is_shared_by_both_arms),
        ARENA_TEST(a_scalar_test_spoils_the_flags_of_the_other_arm),
        ARENA_TEST(changes_of_size_fold_into_operands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
