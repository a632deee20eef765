/* Sections, the forms in which people save files, and where errors are said to be. */
#include "tests/compiler/input/reading.h"

#include <spirv/unified1/spirv.h>

#define REQUIRE "[require]\nGLSL >= 1.20\n"
#define BODY "uniform vec4 c[2];\nuniform int i;\nvoid main() { gl_FragColor = c[i]; }\n"
#define CLEAN REQUIRE "[fragment shader]\n" BODY

static void sections_keep_their_text_and_line(void **state)
{
    struct reading *reading = *state;
    const struct input_program *program =
        compiled(reading, "# A comment.\n[require]\nGLSL >= 1.3\nSSO ENABLED\n"
                          "[vertex shader passthrough]\n[fragment shader]\n" BODY
                          "[test]\ndraw rect -1 -1 2 2");
    const struct input_section *test = input_find_section(reading->file, "test");
    assert_string_equal(test->text, "draw rect -1 -1 2 2\n");
    assert_int_equal(test->line, 11);
    assert_null(input_find_section(reading->file, "vertex data"));
    assert_int_equal(program->glsl_version, 130);
    assert_true(program->separate && !program->es && !program->vulkan);
    assert_true(program->stages[STAGE_VERTEX].passthrough);
    assert_has(disassembly(reading, &program->stages[STAGE_VERTEX]), "piglit_vertex");
    assert_null(program->stages[STAGE_GEOMETRY].words);
}

static void saved_forms_give_the_same_code(void **state)
{
    static const char *const forms[] = {
        "\xef\xbb\xbf" CLEAN,
        "[require]\r\nGLSL >= 1.20\r\n[fragment shader]\r\nuniform vec4 c[2];\r\n"
        "uniform int i;\r\nvoid main() { gl_FragColor = c[i]; }\r\n",
        "[require]\rGLSL >= 1.20\r[fragment shader]\runiform vec4 c[2];\r"
        "uniform int i;\rvoid main() { gl_FragColor = c[i]; }",
        "[require] \t\n  GLSL  >=1.20 \n  [Fragment Shader]  # lit\n" BODY,
        CLEAN "// caf\xe9 \xa9\n/* \xff */\n",
        CLEAN "/*\n[vertex shader]\n*/\n",
        CLEAN "// Not a comment: /*\n[test]\nprobe all rgba 0 0 0 0\n",
        REQUIRE "[fragment shader]\nuniform vec4 c\n[2];\nuniform int i;\n"
                "void main() { gl_FragColor = c\n[i]\n; }\n",
        "[fragment shader]\n" BODY REQUIRE,
    };
    const struct input_program *clean = compiled(*state, CLEAN);
    for (size_t i = 0; i < ARRAY_LENGTH(forms); i++) {
        const struct input_program *program = compiled(*state, forms[i]);
        assert_same_code(clean, program);
        assert_true(i > 3 || program->source_hash == clean->source_hash);
    }
    write_file(*state, "l'\xc3\xa9t\xc3\xa9 - \"1\".SHADER_TEST", CLEAN);
    assert_same_code(clean, load_file(*state, "l'\xc3\xa9t\xc3\xa9 - \"1\".SHADER_TEST"));
}

#define VERTEX "[vertex shader passthrough]\n"

static void blanks_and_comments_in_a_header_lose_no_stage(void **state)
{
    static const char *const headers[] = {
        "[fragment shader] /* main */", "[fragment shader]/**/ // a",
        "[fragment\tshader]",           "[ fragment   shader ]",
        "[fragment\xc2\xa0shader]",     "\xa0[fragment\xa0shader]\xc2\xa0",
    };
    struct reading *reading = *state;
    const struct input_program *clean = compiled(reading, VERTEX "[fragment shader]\n" BODY);
    for (size_t i = 0; i < ARRAY_LENGTH(headers); i++)
        assert_same_code(clean, compiled(reading, arena_format(&reading->arena, VERTEX "%s\n" BODY,
                                                               headers[i])));
    assert_same_code(clean, compiled(reading, "A test of the fragment shader, as in [1].\n"
                                              "/* void main() {}\n[...] */\n# [x\n" VERTEX
                                              "[fragment shader]\n" BODY
                                              "[test]\nuniform vec4 fragment_shader[0] 1 1 1 1\n"));
}

static void a_mistyped_header_is_refused_after_any_section(void **state)
{
    static const char *const headers[] = {
        "[fragment_shader]",
        "[fragment shader",
        "fragment shader]",
        "(fragment shader)",
        "[fragment shader] main",
        "[fragment shader] /* open",
        "[fragment\xe2\x80\x83shader]",
        "\xef\xbb\xbf[fragment shader]",
        "[fragment shader 2]",
        "fragmnet shader]",
        "x [fragment shader]",
        "[[fragment shader]]",
        "vertex shader passthrough",
        "require]",
    };
    static const char *const sections[] = {"\n", "[require]\n", VERTEX, "[test]\n",
                                           "[vertex data]\n"};
    struct reading *reading = *state;
    for (size_t i = 0; i < ARRAY_LENGTH(headers); i++)
        for (size_t j = 0; j < ARRAY_LENGTH(sections); j++)
            assert_refusal(load_text(reading, arena_format(&reading->arena, "%s%s\n" BODY VERTEX,
                                                           sections[j], headers[i])),
                           "a.shader_test:2: malformed section header");
    assert_refusal(load_text(reading, VERTEX "# [fragment shader]\n" BODY),
                   "a.shader_test:5: GLSL outside a shader's section");
    assert_refusal(load_text(reading, CLEAN "[vertex_shader]\nvoid main() {}\n"),
                   "a.shader_test:7: malformed section header");
    assert_refusal(load_text(reading, VERTEX "fragment\nvoid\nmain() {}\n"),
                   "a.shader_test:3: GLSL outside a shader's section");
}

static void the_source_hash_covers_only_what_is_compiled(void **state)
{
    uint64_t clean = compiled(*state, CLEAN)->source_hash;
    assert_true(compiled(*state, CLEAN "[test]\nclear\n")->source_hash == clean);
    assert_true(compiled(*state, CLEAN "uniform int j;\n")->source_hash != clean);
    assert_true(compiled(*state, CLEAN "[require]\nGLSL >= 1.30\n")->source_hash != clean);
    assert_true(compiled(*state, CLEAN "[require]\nSSO ENABLED\n")->source_hash != clean);
}

static void refusals_name_line_and_cause(void **state)
{
    static const char *const cases[][2] = {
        {"", ":1: no shader section"},
        {"\xff\xfe[", ":1: the file is in UTF-16"},
        {REQUIRE "[fragmnet shader]\n", ":3: unknown section [fragmnet shader]"},
        {CLEAN "[vertex shadr]\n", ":7: unknown section [vertex shadr]"},
        {REQUIRE "[fragment program]\n", ":3: ARB assembly programs are not supported"},
        {"[require]\n\nGLSL >= new\n", ":3: expected a GLSL version"},
        {CLEAN "/* open\n[test]\n", ":7: this comment is never closed"},
        {CLEAN "\nfloat f() { return nothing; }\n", ":8: 'nothing' : undeclared identifier"},
        {CLEAN "#line 900 2\nfloat f() { return x; }\n", ":8: 'x' : undeclared identifier"},
        {CLEAN "int l = __LINE__;\nfloat f() { return x; }\n", ":8: 'x' : undeclared identifier"},
        {CLEAN "[fragment shader]\n\n#version 120\nfloat 1;\n", ":10: syntax error"},
        {CLEAN "#error stop\n", ":7: '#error' : stop"},
        {CLEAN "#include \"a.shader_test\"\n", ":7: '#error' : only a GLSL file can include"},
        {"\n[vertex shader]\n#version new\n", ":3: #version needs a number"},
        {"\n[vertex shader]\nvoid f();\nvoid main() { f(); }\n",
         ":2: Linking vertex stage: No function definition (body) found: f("},
        {"[vertex shader]\n#version 400\n\nsubroutine void f();\n", ":4: subroutines are not"},
        {"[vertex shader]\n#version 400\n#extension GL_ARB_bindless_texture : require\n",
         ":3: bindless textures"},
        {"[vertex shader]\n#version 400\n#extension GL_ARB_bindless_texture : enable\n"
         "layout(bindless_sampler) uniform sampler2D t;\n",
         ":4: bindless textures"},
        {"[vertex shader]\n#extension GL_X_y : require\nvoid main() { y(); }\n",
         ":3: 'y' : no matching overloaded function found; extension not supported: GL_X_y"},
    };
    struct reading *reading = *state;
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        assert_refusal(load_text(reading, cases[i][0]),
                       arena_format(&reading->arena, "a.shader_test%s", cases[i][1]));
    assert_refusal(load_file(reading, "absent.frag"), "absent.frag: No such file");
    assert_refusal(load_file(reading, "a.txt"), "a.txt: unknown kind of file");
}

static void instructions_lead_back_to_their_lines(void **state)
{
    static const char *const texts[] = {
        REQUIRE "[fragment shader]\nvoid f();\nvoid main() { f(); }\n"
                "[fragment shader]\n#line 50\nvoid f() {\ndiscard; }\n",
        "[fragment shader]\n#version 300 es\n\n\n\n\n\nvoid main() {\ndiscard; }\n",
    };
    struct reading *reading = *state;
    reading->options.line_information = true;
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
        const struct input_stage *stage = &compiled(reading, texts[i])->stages[STAGE_FRAGMENT];
        uint32_t at = 5;
        while ((stage->words[at] & SpvOpCodeMask) != SpvOpKill)
            at += stage->words[at] >> SpvWordCountShift;
        assert_string_equal(input_position(&reading->arena, reading->file, stage, at),
                            arena_format(&reading->arena, "%s:9", reading->file->path));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(sections_keep_their_text_and_line),
        READING_TEST(saved_forms_give_the_same_code),
        READING_TEST(blanks_and_comments_in_a_header_lose_no_stage),
        READING_TEST(a_mistyped_header_is_refused_after_any_section),
        READING_TEST(the_source_hash_covers_only_what_is_compiled),
        READING_TEST(refusals_name_line_and_cause),
        READING_TEST(instructions_lead_back_to_their_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
