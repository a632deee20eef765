/* Input just inside each limit is read, and input past it is refused by name. The arena caps the
 * memory, and the process has a cap on CPU time. */
#include "input/input_limits.h"
#include "tests/compiler/input/reading.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct input_program *load_body(struct reading *reading, const char *before,
                                             const char *middle, const char *after, size_t count)
{
    return load_text(reading,
                     arena_format(&reading->arena,
                                  "[fragment shader]\n#define TWICE(x) x + x\nuniform float u;\n"
                                  "void main() { float a = u; %s%s%s; gl_FragColor = vec4(a); }\n",
                                  repeated(reading, before, count), middle,
                                  repeated(reading, after, count)));
}

static void files_have_a_size_limit(void **state)
{
    static const struct {
        const char *name, *refusal;
        off_t megabytes;
    } cases[] = {
        {"a.shader_test", "a.shader_test: the file is larger than the limit of 16 MB",
         LIMIT_TEXT_MB},
        {"a.spv", "a.spv: the file is larger than the limit of 64 MB", LIMIT_MODULE_MB},
    };
    struct reading *reading = *state;
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        const char *path = write_file(reading, cases[i].name, "");
        assert_int_equal(truncate(path, cases[i].megabytes * INPUT_MEGABYTE + 1), 0);
        assert_refusal(load_file(reading, cases[i].name), cases[i].refusal);
    }
    assert_int_equal(truncate(write_file(reading, "a.frag", "\n\n"), 3), 0);
    assert_refusal(load_file(reading, "a.frag"), "a.frag:3: a NUL byte");
    mkfifo(arena_format(&reading->arena, "%s/pipe.frag", reading->folder), 0600);
    assert_refusal(load_file(reading, "pipe.frag"), "pipe.frag: not a regular file");
}

static void nesting_has_a_limit(void **state)
{
    const char *refusal = "a.shader_test:4: nested deeper than the limit of 1000";
    assert_null(load_body(*state, "sin(", "a", ")", LIMIT_NESTING - 1)->refusal);
    assert_null(load_body(*state, "if (a > u) {", "a++;", "}", LIMIT_NESTING - 1)->refusal);
    assert_refusal(load_body(*state, "(", "a", ")", LIMIT_NESTING), refusal);
    assert_refusal(load_body(*state, "{", "", "}", 100000), refusal);
    assert_refusal(load_body(*state, "TWICE(", "a", ")", 100000), refusal);
    assert_refusal(load_body(*state, "if (a > u) a++; else ", "a--", "", 20000),
                   "a.shader_test:4: statements are nested deeper than the limit");
    struct reading *reading = *state;
    assert_refusal(load_text(reading, arena_format(&reading->arena, "[vertex shader]\n#if %s1\n",
                                                   repeated(reading, "!", 1000000))),
                   "a.shader_test:2: nested deeper");
}

static void chains_of_operators_have_a_limit(void **state)
{
    const char *refusal = "a.shader_test:4: an expression is past the limit of 4000 operators";
    assert_null(load_body(*state, "a + ", "a", "", LIMIT_OPERATORS - 2)->refusal);
    assert_refusal(load_body(*state, "a + ", "a", "", 100000), refusal);
    assert_refusal(load_body(*state, "(a), ", "a", "", 100000), refusal);
    struct reading *reading = *state;
    compiled(reading, arena_format(&reading->arena,
                                   "[vertex shader]\n#version 120\nconst float table[] = "
                                   "float[](%s0.0);\nvoid main() {}\n",
                                   repeated(reading, "-1.0, ", 2 * (size_t)LIMIT_OPERATORS)));
}

static void macro_expansion_has_a_limit(void **state)
{
    assert_null(load_body(*state, "TWICE(", "a", ")", 10)->refusal);
    assert_refusal(load_body(*state, "TWICE(", "a", ")", 60),
                   "a.shader_test:4: macros expand past the limit of 4000000 tokens");
    struct reading *reading = *state;
    const char *text = "[vertex shader]\n#define M0\n";
    for (int i = 1; i <= 60; i++)
        text = arena_format(&reading->arena, "%s#define M%d M%d M%d\n", text, i, i - 1, i - 1);
    assert_refusal(load_text(reading, arena_format(&reading->arena, "%sM60\n", text)),
                   "a.shader_test:63: macros expand past the limit");
}

static void write_headers(struct reading *reading, int count, bool guarded, int copies)
{
    struct arena *arena = &reading->arena;
    for (int i = 0; i < count; i++) {
        const char *body = repeated(reading, arena_format(arena, "#include \"%d.h\"\n", i + 1),
                                    i + 1 < count ? copies : 0);
        write_file(reading, arena_format(arena, "%d.h", i),
                   guarded ? arena_format(arena, "#ifndef H%d\n#define H%d\n%s#endif\n", i, i, body)
                           : body);
    }
}

static void includes_have_limits(void **state)
{
    write_file(*state, "a.vert", "#include \"0.h\"\nvoid main() {}\n");
    write_headers(*state, LIMIT_INCLUDE_DEPTH, true, 2);
    assert_null(load_file(*state, "a.vert")->refusal);
    write_headers(*state, LIMIT_INCLUDE_DEPTH + 1, false, 1);
    assert_refusal(load_file(*state, "a.vert"),
                   "63.h:1: includes are nested deeper than the limit");
    write_headers(*state, 40, false, 2);
    assert_has(load_file(*state, "a.vert")->refusal, "past the limit of 10000 includes");
    write_file(*state, "39.h", repeated(*state, "// A long header.\n", 10000));
    assert_refusal(load_file(*state, "a.vert"), "a.vert: with its includes, the file is larger");
}

int main(void)
{
    setrlimit(RLIMIT_CPU, &(struct rlimit){60, 60});
    const struct CMUnitTest tests[] = {
        READING_TEST(files_have_a_size_limit),
        READING_TEST(nesting_has_a_limit),
        READING_TEST(chains_of_operators_have_a_limit),
        READING_TEST(macro_expansion_has_a_limit),
        READING_TEST(includes_have_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
