/* Shared memory is one resource. Variables are packed into it as they are first used, unless they
 * are blocks, which all begin at its start. */
#include "ir/formulas.h"
#include "spirv/memory/memory.h"

enum { CLEARED_BYTES = 16 }; /* By one invocation, with one store. */

uint32_t spirv_shared_resource(struct spirv_translator *translator)
{
    require(translator, translator->stage == STAGE_COMPUTE, "this stage has no shared memory");
    uint32_t *number = &translator->linker->shared_resource;
    if (!*number)
        *number = spirv_add_resource(
            translator,
            (struct ir_resource){IR_RESOURCE_SHARED, "", .array_length = 1, .access = IR_COHERENT});
    return *number;
}

void spirv_declare_shared(struct spirv_translator *translator, struct spirv_variable *variable)
{
    const struct spirv_type *type = variable->type;
    variable->space = SPACE_MEMORY;
    variable->first = spirv_shared_resource(translator);
    variable->has_layout = type->is_block;
    struct ir_resource *shared = &translator->program->resources.items[variable->first];
    variable->offset = type->is_block ? 0 : align_up(shared->size, type->packed_alignment);
    uint64_t size = type->is_block ? spirv_laid_out_size(type, NULL) : type->packed_size;
    uint64_t end = align_up(variable->offset + size, 4);
    if (end > translator->features->max_shared_bytes)
        refuse(translator->arena, "shared memory is over the limit of %u bytes",
               translator->features->max_shared_bytes);
    shared->size = MAX(shared->size, end);
}

static void store_zeros(struct spirv_translator *translator, ir_ref offset)
{
    ir_ref zero = ir_const(&translator->builder, 0);
    ir_emit(&translator->builder,
            (struct ir_inst){.op = IR_STORE_MEMORY,
                             .count = IR_MEMORY_DATA + CLEARED_BYTES / 4,
                             .index = translator->linker->shared_resource},
            (ir_ref[]){offset, IR_NONE, zero, zero, zero, zero});
}

/* The invocations share the work, in rounds. Only the last round needs a test. */
static void clear(struct spirv_translator *translator, uint32_t size)
{
    struct ir_builder *builder = &translator->builder;
    const uint32_t *group = translator->program->local_size;
    uint32_t round = CLEARED_BYTES * group[0] * group[1] * group[2], whole = size - size % round;
    ir_ref own = ir_binary_imm(builder, IR_IMUL, ir_leaf(builder, IR_SYSTEM, IR_LOCAL_INDEX, 0),
                               CLEARED_BYTES);
    if (whole) {
        ir_ref zero = ir_const(builder, 0);
        ir_marker(builder, IR_LOOP);
        ir_ref done = ir_phi(builder, zero, IR_NONE);
        ir_unary(builder, IR_BREAK_IF, ir_binary_imm(builder, IR_UGE, done, whole));
        store_zeros(translator, ir_binary(builder, IR_IADD, own, done));
        ir_ref next = ir_binary_imm(builder, IR_IADD, done, round);
        builder->shader->insts[done].src[1] = next;
        ir_marker(builder, IR_END_LOOP);
    }
    if (whole < size) {
        ir_unary(builder, IR_IF, ir_binary_imm(builder, IR_ULT, own, size - whole));
        store_zeros(translator, ir_binary_imm(builder, IR_IADD, own, whole));
        ir_marker(builder, IR_END_IF);
    }
    ir_marker(builder, IR_MEMORY_BARRIER);
    ir_marker(builder, IR_BARRIER);
}

/* Variables with an initializer, which can only be zero, are placed first and cleared together.
 * Those of other entry points are left out, but for blocks, which overlap. */
void spirv_start_shared_memory(struct spirv_translator *translator)
{
    const bool *used = NULL;
    for (uint32_t at = 0; at < translator->globals.count; at++) {
        uint32_t id = translator->globals.items[at];
        spirv_instruction words = definition_of(translator, id);
        if (word(translator, words, 3) != SpvStorageClassWorkgroup)
            continue;
        bool is_block = spirv_variable_type(translator, words)->is_block;
        translator->has_shared_blocks |= is_block;
        if (!initializer_of(words))
            continue;
        require(translator,
                opcode_of(definition_of(translator, initializer_of(words))) == SpvOpConstantNull,
                "shared memory starts as other than zero");
        used = used ? used : spirv_find_used_ids(translator);
        if (used[id] || is_block)
            spirv_pointer_of(translator, id);
    }
    uint32_t number = translator->linker->shared_resource;
    if (number) {
        struct ir_resource *shared = &translator->program->resources.items[number];
        shared->size = align_up(shared->size, CLEARED_BYTES);
        clear(translator, shared->size);
    }
}
