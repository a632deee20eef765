/* GLSL files: their stage, their API and their includes. */
#include "tests/compiler/input/reading.h"

#include <sys/stat.h>

#define MAIN "out float c;\nvoid main() { c = f(); }\n"
#define FUNCTION "float f() { return 2.0; }\n"

static const struct input_program *load_glsl(struct reading *reading, const char *name,
                                             const char *text)
{
    write_file(reading, name, arena_format(&reading->arena, "#version 450\n%s", text));
    return load_file(reading, name);
}

static void the_suffix_gives_the_stage(void **state)
{
    const struct input_program *program = load_glsl(*state, "a.vert", FUNCTION MAIN);
    assert_true(program->stages[STAGE_VERTEX].words && program->separate);
    assert_non_null(load_glsl(*state, "a.frag.glsl", FUNCTION MAIN)->stages[STAGE_FRAGMENT].words);
    assert_refusal(load_glsl(*state, "a.rgen", ""),
                   "a.rgen: ray tracing shaders are not supported");
    write_file(*state, "empty.frag", "");
    assert_refusal(load_file(*state, "empty.frag"), "empty.frag:1: Linking fragment stage");
}

static void vulkan_is_known_by_its_words(void **state)
{
    static const struct {
        const char *text;
        bool vulkan;
    } cases[] = {
        {"layout(set = 1, binding = 0) uniform sampler2D s;", true},
        {"layout(push_constant) uniform P { int i; };", true},
        {"layout(binding = 0) uniform texture2D t;", true},
        {"int f() { return gl_VertexIndex; }", true},
        {"uniform float loose; void f() { int set = 1; } // push_constant", false},
    };
    struct reading *reading = *state;
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        const struct input_program *program = load_glsl(
            reading, "a.vert", arena_format(&reading->arena, "%s\nvoid main() {}", cases[i].text));
        assert_null(program->refusal);
        assert_int_equal(program->vulkan, cases[i].vulkan);
    }
}

static void includes_give_the_code_of_their_text(void **state)
{
    struct reading *reading = *state;
    mkdir(arena_format(&reading->arena, "%s/lib", reading->folder), 0700);
    write_file(reading, "lib/outer.h", "\xef\xbb\xbf#include \"inner.h\"\r\n#include <once.h>");
    write_file(reading, "lib/inner.h", "#ifndef I\n#define I\n#include \"inner.h\"\n#endif\n");
    write_file(reading, "once.h", "#pragma once\n" FUNCTION);
    static const char *const texts[] = {
        "#include \"lib/outer.h\"\n#include \"lib/../once.h\" // again\n" MAIN,
        "#if 0\n#include \"once.h\"\n#include \"absent.h\"\n#endif\n #  include \"once.h\"\n" MAIN,
        "#if 1\n#include \"once.h\"\n#endif\n#include \"once.h\"\n/*\n#include 1\n*/\n" MAIN,
    };
    const struct input_program *plain = load_glsl(reading, "a.frag", FUNCTION MAIN);
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
        assert_same_code(plain, load_glsl(reading, "a.frag", texts[i]));
}

static void errors_are_placed_in_the_file_that_has_them(void **state)
{
    write_file(*state, "good.h", "\n\n\n" FUNCTION);
    write_file(*state, "bad.h", "#include \"good.h\"\n\nfloat g() { return x; }\n");
    write_file(*state, "loop.h", "\n#include \"loop.h\"\n");
    static const char *const cases[][2] = {
        {"#include \"bad.h\"\n", "bad.h:3: 'x' : undeclared identifier"},
        {"#include \"good.h\"\n\nfloat g() { return y; }\n", "a.frag:4: 'y' : undeclared"},
        {"\n#include \"absent.h\"\n", "a.frag:3: absent.h is not found"},
        {"#include \"loop.h\"\n", "loop.h:2: loop.h includes itself"},
        {"#include good.h\n", "a.frag:2: expected #include \"FILE\""},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        assert_refusal(load_glsl(*state, "a.frag", cases[i][0]), cases[i][1]);
}

static void a_changed_header_is_not_served_from_the_cache(void **state)
{
    struct reading *reading = *state;
    reading->options.cache_folder = reading->folder;
    write_file(reading, "f.h", FUNCTION);
    assert_null(load_glsl(reading, "a.frag", "#include \"f.h\"\n" MAIN)->refusal);
    write_file(reading, "f.h", "float f() { return 5.0; }\n");
    assert_has(disassembly(reading, &load_file(reading, "a.frag")->stages[STAGE_FRAGMENT]),
               "float_5");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(the_suffix_gives_the_stage),
        READING_TEST(vulkan_is_known_by_its_words),
        READING_TEST(includes_give_the_code_of_their_text),
        READING_TEST(errors_are_placed_in_the_file_that_has_them),
        READING_TEST(a_changed_header_is_not_served_from_the_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
