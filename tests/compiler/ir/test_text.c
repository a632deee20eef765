/* The printer, the parser and the validator. */
#include "ir/text.h"
#include "ir/validate.h"
#include "tests/compiler/ir/cases.h"

#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static void reparse(struct arena *arena, struct ir_program *program, const char *words)
{
    (void)words;
    char *text;
    size_t length;
    FILE *file = open_memstream(&text, &length);
    ir_print_program(file, program, 0);
    fclose(file);
    const char *copy = arena_string(arena, text, length);
    free(text);
    *program = *ir_parse(arena, "printed", 1, copy);
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
        if (program->shaders[stage])
            program->shaders[stage]->program = program;
    }
}

static void cases_hold(void **state)
{
    (void)state;
    assert_int_equal(run_ir_cases("tests/compiler/ir/text.ir", reparse), 0);
    assert_int_equal(run_ir_cases("tests/compiler/ir/validate.ir", reparse), 0);
}

static void prints_as_documented(void **state)
{
    const char *text = "program per_sample\n"
                       "resource 1 storage \"a\\22\" binding=3 restrict open_stride=4\n"
                       "shader FS\n"
                       "variable 0 lengths=8, 8\n"
                       "%1 = input 20.y\n"
                       "%2 = flt exact %1, 0.1\n"
                       "if %2\n"
                       "    %3 = load_memory.2 volatile resource=1, offset=16\n"
                       "    %4 = iand %3.y, 0xff00\n"
                       "else\n"
                       "    store_memory resource=1, offset=0, data=-1, 2.0\n"
                       "end_if\n"
                       "%5 = phi %4, undef\n"
                       "output 0.w, %5\n";
    assert_string_equal(program_as_text(*state, program_from_text(*state, text)), text);
}

static void texture_fields_match_the_union(void **state)
{
    const struct ir_shader *shader =
        program_from_text(*state,
                          "resource 1 texture\ntexture gather, 1, 0.0, sampler=201, gather=2, "
                          "offset_u=-8, offset_v=7, offset_r=-3")
            ->shaders[STAGE_FRAGMENT];
    union ir_texture wanted = {.bits = 0};
    wanted.kind = IR_GATHER;
    wanted.gather_component = 2;
    wanted.sampler = 201;
    wanted.offset_u = -8;
    wanted.offset_v = 7;
    wanted.offset_r = -3;
    assert_int_equal(shader->insts[2].detail, wanted.bits);
}

static void constants_keep_their_bits(void **state)
{
    static const char *const uses[] = {[IR_FLOAT] = "fneg %s",
                                       [IR_INT] = "ineg %s",
                                       [IR_UINT] = "inot %s",
                                       [IR_BOOL] = "b2i32 %s",
                                       [IR_ANY] = "output 0, %s"};
    static const uint32_t edges[] = {0,          1,          4097,       0x80000000, 0x7f800000,
                                     0xff800000, 0x7fc00000, 0xffffffff, 0x7f7fffff, 0x4f000000};
    uint32_t random = 1;
    for (unsigned round = 0; round < 2000; round++) {
        random = random * 1664525 + 1013904223;
        uint32_t bits = round < ARRAY_LENGTH(edges) ? edges[round] : random;
        for (enum ir_type type = IR_FLOAT; type <= IR_ANY; type++) {
            char constant[IR_CONSTANT_TEXT_SIZE], line[64];
            snprintf(line, sizeof line, uses[type], ir_format_constant(constant, bits, type));
            const struct ir_program *program = ir_parse(*state, "text", 1, line);
            assert_int_equal(program->shaders[STAGE_FRAGMENT]->insts[1].index, bits);
            arena_reset(*state);
        }
    }
}

static void parse_third_line(void *arena)
{
    ir_parse(arena, "a.ir", 10, "\xef\xbb\xbf# one\r\n\r\noutput 0, %a\r\nnop\r\n");
}

static void mistakes_have_a_line(void **state)
{
    assert_string_equal(arena_attempt(*state, parse_third_line, *state),
                        "a.ir:12: %a is not defined");
}

static void damage_that_text_cannot_spell_is_found(void **state)
{
    static const struct {
        struct ir_inst inst;
        const char *message;
    } damages[] = {
        {{.op = 250}, "no such opcode"},
        {{.op = IR_FNEG, .count = 1, .src = {99}}, "there is no %99"},
        {{.op = IR_FNEG, .count = 1, .src = {1, 1}}, "an unused source is set"},
        {{.op = IR_FNEG, .count = 2, .src = {1, 1}}, "a source too many"},
        {{.op = IR_FADD, .count = 1, .src = {1}}, "is missing"},
        {{.op = IR_FNEG, .count = 1, .src = {2}}, "%2, a nop, gives no value"},
        {{.op = IR_FNEG, .count = 1, .src = {1}, .detail = 1}, "unused bits"},
        {{.op = IR_FNEG, .count = 1, .src = {1}, .width = 1}, "only a vector has a width"},
        {{.op = IR_LOAD_TARGET}, "1 to 4 components"},
        {{.op = IR_LOAD_UBO, .width = 1, .count = 2, .src = {1}}, "its last source is absent"},
        {{.op = IR_PHI, .count = 9}, "outside the shader's lists"},
        {{.op = IR_SYSTEM, .index = IR_SYSTEM_COUNT}, "there is no such `value`"},
    };
    struct ir_program *program = program_from_text(*state, "%a = input 0\nnop\nnop");
    for (size_t at = 0; at < ARRAY_LENGTH(damages); at++) {
        program->shaders[STAGE_FRAGMENT]->insts[3] = damages[at].inst;
        const char *message = ir_validate_program(*state, program);
        if (!message || !strstr(message, damages[at].message))
            fail_msg("expected \"%s\", found \"%s\"", damages[at].message, message ? message : "");
        assert_non_null(program_as_text(*state, program));
    }
}

static void the_manual_s_example_is_valid(void **state)
{
    char page[8192] = "";
    FILE *file = fopen("docs/contributor/ir.md", "r");
    assert_true(file && fread(page, 1, sizeof page - 1, file) > 0);
    fclose(file);
    char *example = strstr(page, "```") + 3;
    *strstr(example, "```") = '\0';
    assert_int_equal(ir_size(program_from_text(*state, example)->shaders[STAGE_FRAGMENT]), 18);
}

int main(void)
{
    struct arena arena;
    arena_create(&arena, ARENA_DEFAULT_LIMIT);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cases_hold),
        cmocka_unit_test_prestate(prints_as_documented, &arena),
        cmocka_unit_test_prestate(texture_fields_match_the_union, &arena),
        cmocka_unit_test_prestate(constants_keep_their_bits, &arena),
        cmocka_unit_test_prestate(mistakes_have_a_line, &arena),
        cmocka_unit_test_prestate(damage_that_text_cannot_spell_is_found, &arena),
        cmocka_unit_test_prestate(the_manual_s_example_is_valid, &arena),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_destroy(&arena);
    return failures;
}
