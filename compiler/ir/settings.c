/* The translator refuses a program whose settings are missing or beyond the GPU. These are the same
 * checks for a program that was written as IR, in the words of the IR's text. */
#include "ir/validate.h"

enum {
    MAX_DISTANCES = 8, /* They have two slots. */
    MAX_INPUT_VERTICES = 6,
    MAX_WORDS = 1 << 20, /* Of the loose uniforms, or of a variable. */
};

static const char *outside(struct arena *arena, const char *setting, uint64_t value, uint32_t least,
                           uint32_t most)
{
    if (value >= least && value <= most)
        return NULL;
    return arena_format(arena, "the `program` line must give %s from %u to %u", setting, least,
                        most);
}

static const char *compute_fault(struct arena *arena, const struct ir_features *features,
                                 const struct ir_program *program)
{
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
        if (stage != STAGE_COMPUTE && program->shaders[stage])
            return "a CS cannot be linked with another stage";
    }
    uint64_t invocations = 1;
    for (unsigned axis = 0; axis < 3; axis++)
        invocations = MIN(invocations * program->local_size[axis], UINT32_MAX);
    uint32_t width = program->subgroup_size;
    if (width && width != 8 && width != 16 && width != 32)
        return "subgroup_size is 8, 16 or 32";
    return outside(arena, "local_size_x, local_size_y and local_size_z, with a product",
                   invocations, 1, features->max_workgroup_invocations);
}

static const char *geometry_fault(struct arena *arena, const struct ir_features *features,
                                  const struct ir_program *program)
{
    return outside(arena, "input_vertices", program->geometry.input_vertices, 1, MAX_INPUT_VERTICES)
               ?: outside(arena, "invocations", program->geometry.invocations, 1,
                          features->max_geometry_invocations)
               ?: outside(arena, "max_vertices", program->geometry.max_vertices, 0,
                          features->max_geometry_vertices);
}

static const char *shader_fault(struct arena *arena, const struct ir_features *features,
                                const struct ir_shader *shader)
{
    for (uint32_t at = 0; at < shader->variables.count; at++) {
        const struct ir_variable *variable = &shader->variables.items[at];
        uint64_t words = 0;
        for (uint32_t member = 0; member < variable->member_count; member++)
            words += variable->lengths[member];
        if (words > MAX_WORDS)
            return arena_format(arena, "variable %u is over the limit of %d elements", at,
                                MAX_WORDS);
    }
    switch (shader->stage) {
    case STAGE_COMPUTE: return compute_fault(arena, features, shader->program);
    case STAGE_GEOMETRY: return geometry_fault(arena, features, shader->program);
    case STAGE_TESS_CONTROL:
    case STAGE_TESS_EVALUATION:
        return outside(arena, "patch_vertices", shader->program->tessellation.output_vertices,
                       shader->stage == STAGE_TESS_CONTROL, features->max_patch_vertices);
    default: return NULL;
    }
}

static const char *resource_fault(struct arena *arena, const struct ir_features *features,
                                  const struct ir_resource *resource, uint32_t number)
{
    if (number >= features->max_resources)
        return arena_format(arena, "it is over the limit of %u resources", features->max_resources);
    uint32_t most = resource->kind == IR_RESOURCE_SHARED     ? features->max_shared_bytes
                    : resource->kind == IR_RESOURCE_UNIFORMS ? 4 * MAX_WORDS
                                                             : UINT32_MAX;
    return resource->size > most ? arena_format(arena, "it is over the limit of %u bytes", most)
                                 : NULL;
}

/* The first access to a buffer at a constant offset that is no multiple of its size, or IR_NONE. */
static ir_ref find_misaligned_access(const struct ir_shader *shader)
{
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        ir_ref offset = ir_source(shader, inst, IR_MEMORY_OFFSET);
        if (ir_op_is(inst->op, IR_BUFFER) && ir_is_const(shader, offset) &&
            !(inst->flags & IR_UNALIGNED) &&
            shader->insts[offset].index % (ir_bits(ir_access_size(shader, inst)) / 8))
            return at;
    }
    return IR_NONE;
}

struct ir_fault ir_find_settings_fault(struct arena *arena, const struct ir_features *features,
                                       const struct ir_program *program)
{
    for (uint32_t at = 0; at < program->resources.count; at++) {
        const char *message = resource_fault(arena, features, &program->resources.items[at], at);
        if (message)
            return (struct ir_fault){message, IR_FAULT_IN_RESOURCE, .number = at};
    }
    bool has_shader = false;
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
        const struct ir_shader *shader = program->shaders[stage];
        const char *message = shader ? shader_fault(arena, features, shader) : NULL;
        if (message)
            return (struct ir_fault){message, IR_FAULT_IN_SHADER, stage, IR_NONE};
        ir_ref access = shader ? find_misaligned_access(shader) : IR_NONE;
        if (access)
            return (struct ir_fault){
                arena_format(arena, "its offset is no multiple of %u",
                             ir_bits(ir_access_size(shader, &shader->insts[access])) / 8),
                IR_FAULT_IN_SHADER, stage, access};
        has_shader |= shader != NULL;
    }
    if (!has_shader)
        return (struct ir_fault){.message = "the program has no shader"};
    return (struct ir_fault){.message = outside(arena, "clip_count and cull_count, with a sum",
                                                (uint64_t)program->clip_count + program->cull_count,
                                                0, MAX_DISTANCES)};
}
