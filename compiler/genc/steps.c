/* Most turns of a pass leave a shader as it is in memory, and only the others print it. */
#include "genc/steps.h"

#include "ir/text.h"

#include <stdlib.h>
#include <xxhash.h>

static uint64_t hash_memory(const struct ir_shader *shader)
{
    uint64_t hash = XXH3_64bits(shader->insts, shader->count * sizeof *shader->insts);
    return XXH3_64bits_withSeed(shader->lists.items, shader->lists.count * sizeof(ir_ref),
                                hash + shader->variables.count);
}

static uint64_t hash_text(const struct ir_shader *shader)
{
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    if (!file)
        abort();
    ir_print_shader(file, shader, IR_PRINT_RENUMBERED);
    fclose(file);
    uint64_t hash = XXH3_64bits(text, size);
    free(text);
    return hash;
}

static void after_pass(void *argument, const struct ir_shader *shader, const char *pass)
{
    struct genc_steps *steps = argument;
    uint64_t before = steps->latest[shader->stage].text_hash, memory = hash_memory(shader);
    uint64_t after =
        memory == steps->latest[shader->stage].memory_hash ? before : hash_text(shader);
    steps->latest[shader->stage].memory_hash = memory;
    steps->latest[shader->stage].text_hash = after;
    *APPEND(&steps->arena, steps->list) = (struct genc_step){
        pass, shader->stage, after, ir_size(shader), after != before, steps->firings.count};
}

static void after_firing(void *argument, enum stage stage, uint32_t rule, uint32_t location)
{
    struct genc_steps *steps = argument;
    *APPEND(&steps->arena, steps->firings) = (struct genc_firing){stage, rule, location};
}

void genc_start_steps(struct genc_steps *steps, struct options *options,
                      struct rule_matcher *matcher)
{
    if (!steps->arena.start)
        arena_create(&steps->arena, ARENA_DEFAULT_LIMIT);
    arena_reset(&steps->arena);
    *steps = (struct genc_steps){.arena = steps->arena, .tracer = {after_pass, steps}};
    options->tracer = &steps->tracer;
    matcher->observe = after_firing;
    matcher->observer_argument = steps;
}

void genc_stop_steps(struct options *options, struct rule_matcher *matcher)
{
    options->tracer = NULL;
    matcher->observe = NULL;
}

void genc_add_step(struct genc_steps *steps, const struct ir_program *program, const char *name)
{
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (program->shaders[stage])
            after_pass(steps, program->shaders[stage], name);
    }
}
