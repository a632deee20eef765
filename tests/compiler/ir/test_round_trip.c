/* Real programs survive printing and parsing. They are compared without the printer's help. */
#include "intel/device.h"
#include "ir/text.h"
#include "ir/validate.h"
#include "spirv/spirv.h"

#include <glob.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static ir_ref next_line(const struct ir_shader *shader, ir_ref at)
{
    do
        at++;
    while (ir_op_is(shader->insts[at].op, IR_INLINE) || shader->insts[at].op == IR_COMPONENT);
    return at;
}

static void assert_same_fields(const struct ir_inst *a, const struct ir_inst *b)
{
    assert_true(a->op == b->op && a->count == b->count && a->width == b->width);
    assert_true(a->index == b->index && a->detail == b->detail);
}

static void assert_same_shader(struct arena *arena, const struct ir_shader *a,
                               const struct ir_shader *b)
{
    ir_ref *twins = NEW_ARRAY(arena, ir_ref, a->count);
    for (ir_ref at = 0, other = 0; at + 1 < a->count;) {
        at = next_line(a, at);
        twins[at] = other = next_line(b, other);
        assert_same_fields(&a->insts[at], &b->insts[other]);
        assert_int_equal(a->insts[at].flags, b->insts[other].flags);
    }
    for (ir_ref at = 1; at < a->count; at++) {
        for (unsigned which = 0; twins[at] && which < a->insts[at].count; which++) {
            ir_ref ours = ir_source(a, &a->insts[at], which);
            ir_ref theirs = ir_source(b, &b->insts[twins[at]], which);
            assert_same_fields(&a->insts[ours], &b->insts[theirs]);
            if (twins[ours])
                assert_int_equal(twins[ours], theirs);
            else
                assert_int_equal(twins[a->insts[ours].src[0]], b->insts[theirs].src[0]);
        }
    }
    assert_int_equal(a->variables.count, b->variables.count);
    for (uint32_t at = 0; at < a->variables.count; at++) {
        const struct ir_variable *ours = &a->variables.items[at], *theirs = &b->variables.items[at];
        assert_int_equal(ours->member_count, theirs->member_count);
        assert_memory_equal(ours->lengths, theirs->lengths, 4 * ours->member_count);
    }
}

static void assert_same_declarations(const struct ir_program *a, const struct ir_program *b)
{
    assert_memory_equal(&a->vulkan, &b->vulkan, sizeof *a - offsetof(struct ir_program, vulkan));
    assert_int_equal(a->symbols.count, b->symbols.count);
    for (uint32_t at = 0; at < a->symbols.count; at++) {
        const struct ir_symbol *ours = &a->symbols.items[at], *theirs = &b->symbols.items[at];
        assert_string_equal(ours->name, theirs->name);
        assert_memory_equal(&ours->type, &theirs->type,
                            offsetof(struct ir_symbol, row_major) -
                                offsetof(struct ir_symbol, type));
    }
    assert_int_equal(a->resources.count, b->resources.count);
    for (uint32_t at = 0; at < a->resources.count; at++) {
        const struct ir_resource *ours = &a->resources.items[at], *theirs = &b->resources.items[at];
        assert_true(ours->kind == theirs->kind && ours->dimension == theirs->dimension &&
                    ours->texel_type == theirs->texel_type && !ours->data == !theirs->data);
        assert_memory_equal(&ours->set, &theirs->set,
                            offsetof(struct ir_resource, open_stride) + sizeof ours->open_stride -
                                offsetof(struct ir_resource, set));
        if (ours->data)
            assert_memory_equal(ours->data, theirs->data, ours->size);
    }
}

static void check_file(struct arena *arena, const char *path)
{
    const struct input_file *file = input_open(arena, path);
    const struct input_program *input = input_load(arena, file, 0, &(struct input_options){0});
    assert_null(input->refusal);
    const struct ir_program *program =
        spirv_translate(arena, &intel_devices[0].features, input, NULL);
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    ir_print_program(stream, program, 0);
    fclose(stream);
    const struct ir_program *again = ir_parse(arena, path, 1, text);
    free(text);
    const char *fault = ir_validate_program(arena, again);
    if (fault)
        fail_msg("%s: %s", path, fault);
    assert_same_declarations(program, again);
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
        assert_true(!program->shaders[stage] == !again->shaders[stage]);
        if (program->shaders[stage])
            assert_same_shader(arena, program->shaders[stage], again->shaders[stage]);
    }
}

static void the_default_corpus_survives(void **state)
{
    (void)state;
    glob_t paths;
    assert_int_equal(glob("shaders/*/*.{shader_test,comp,frag}", GLOB_BRACE, NULL, &paths), 0);
    struct arena arena;
    arena_create(&arena, ARENA_DEFAULT_LIMIT);
    for (size_t at = 0; at < paths.gl_pathc; at++) {
        check_file(&arena, paths.gl_pathv[at]);
        arena_reset(&arena);
    }
    arena_destroy(&arena);
    globfree(&paths);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_default_corpus_survives)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
