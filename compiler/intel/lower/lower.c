/* The table of lowering passes, and what runs them. */
#include "intel/lower/lower.h"

#include "intel/lower/passes.h"
#include "ir/validate.h"
#include "passes/dump.h"

static const struct intel_lowering lowerings[] = {
    {"lower_textures", intel_lower_textures},
    {"lower_image_atomics", intel_lower_image_atomics},
    {"lower_non_uniform", intel_lower_non_uniform}, /* After those, which change the accesses. */
    {"lower_multiview", intel_lower_multiview},
    {"lower_blend", intel_lower_blend},
    {"lower_image_formats", intel_lower_image_formats},
};

const struct intel_lowering *intel_find_lowering(const char *name)
{
    for (size_t at = 0; at < ARRAY_LENGTH(lowerings); at++) {
        if (!strcmp(lowerings[at].name, name))
            return &lowerings[at];
    }
    return NULL;
}

static void validate(struct arena *arena, const struct ir_program *program, const char *pass)
{
    const char *fault = ir_validate_program(arena, program);
    if (fault)
        refuse(arena, "the IR is not valid after %s: %s", pass, fault);
}

/* An access is marked exact only for the sake of the arithmetic that it is lowered to. */
static void clear_exact_accesses(struct ir_shader *shader)
{
    for (struct ir_inst *inst = shader->insts, *end = inst + shader->count; inst < end; inst++) {
        if (inst->flags && ir_op_has_list(inst->op))
            inst->flags &= ~IR_EXACT;
    }
}

void intel_lower(struct arena *arena, const struct options *options, struct ir_program *program)
{
    for (size_t at = 0; at < ARRAY_LENGTH(lowerings); at++) {
        const char *name = lowerings[at].name;
        bool changed = lowerings[at].run(arena, options->device, program);
        for (enum stage stage = 0; options->tracer && stage < STAGE_COUNT; stage++)
            trace_pass(options, program->shaders[stage], name);
        if (!changed)
            continue;
        if (is_listed(&options->dumped, name)) {
            printf("# program after %s\n", name);
            pass_dump_lowering(arena, stdout, program);
        }
        if (options->validate)
            validate(arena, program, name);
    }
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (program->shaders[stage])
            clear_exact_accesses(program->shaders[stage]);
    }
}
