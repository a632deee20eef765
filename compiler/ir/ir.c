/* The walks over a shader that many users need. */
#include "ir/ir.h"

uint32_t *ir_count_uses(struct arena *arena, const struct ir_shader *shader)
{
    uint32_t *uses = NEW_ARRAY(arena, uint32_t, shader->count);
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        const ir_ref *sources = ir_sources(shader, inst);
        for (unsigned which = 0; which < inst->count; which++)
            uses[sources[which]]++;
    }
    return uses;
}

ir_ref *ir_match_markers(struct arena *arena, const struct ir_shader *shader)
{
    ir_ref *partner = NEW_UNSET(arena, ir_ref, shader->count);
    /* The entry of an open marker holds the one around it, which saves a stack. */
    ir_ref branch = IR_NONE, loop = IR_NONE;
    for (ir_ref at = 1; at < shader->count; at++) {
        ir_ref closed;
        switch (shader->insts[at].op) {
        case IR_IF:
        case IR_ELSE:
            partner[at] = branch;
            branch = at;
            break;
        case IR_END_IF:
            closed = branch;
            branch = partner[closed];
            partner[closed] = at;
            partner[at] = closed;
            if (shader->insts[closed].op == IR_ELSE) {
                partner[at] = branch;
                branch = partner[branch];
                partner[partner[at]] = closed;
            }
            break;
        case IR_LOOP:
            partner[at] = loop;
            loop = at;
            break;
        case IR_BREAK_IF: partner[at] = loop; break;
        case IR_END_LOOP:
            partner[at] = loop;
            loop = partner[loop];
            partner[partner[at]] = at;
            break;
        default: break;
        }
    }
    return partner;
}

uint32_t ir_size(const struct ir_shader *shader)
{
    uint32_t size = 0;
    for (ir_ref at = 1; at < shader->count; at++)
        size += ir_op_is_counted(shader->insts[at].op);
    return size;
}

#define COPY_LIST(arena, list)                                                           \
    ((list).items = arena_copy(arena, (list).items, (list).count, sizeof *(list).items), \
     (list).capacity = (list).count)

struct ir_program *ir_copy_program(struct arena *arena, const struct ir_program *program)
{
    struct ir_program *copy = arena_copy(arena, program, 1, sizeof *program);
    COPY_LIST(arena, copy->resources);
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
        if (!program->shaders[stage])
            continue;
        struct ir_shader *shader = arena_copy(arena, program->shaders[stage], 1, sizeof *shader);
        shader->program = copy;
        shader->insts = arena_copy(arena, shader->insts, shader->count, sizeof *shader->insts);
        COPY_LIST(arena, shader->lists);
        COPY_LIST(arena, shader->variables);
        copy->shaders[stage] = shader;
    }
    return copy;
}
