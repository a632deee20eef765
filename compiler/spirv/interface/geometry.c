/* A geometry shader counts its vertices and collects its control data itself: a cut bit for each
 * vertex of a strip, or two stream bits for each point. They are SSA variables. */
#include "ir/formulas.h"
#include "spirv/interface/interface.h"
#include "spirv/module/ssa.h"

void spirv_start_geometry(struct spirv_translator *translator)
{
    struct ir_program *program = translator->program;
    bool points = program->geometry.output == IR_POINTS;
    program->geometry.stream_bits = points && translator->has_streams;
    uint32_t bits_each = points ? 2 * translator->has_streams : translator->ends_primitives;
    translator->state_count = 1 + (program->geometry.max_vertices * bits_each + 31) / 32;
    translator->state_var = spirv_new_ssa_vars(translator, translator->state_count);
    for (uint32_t at = 0; at < translator->state_count; at++)
        write_ssa_var(translator, translator->state_var + at, ir_const(&translator->builder, 0));
}

/* ORs `pattern` into the control data at `bit`. */
static void set_control_bits(struct spirv_translator *translator, ir_ref bit, uint32_t pattern)
{
    struct ir_builder *builder = &translator->builder;
    uint32_t word_count = translator->state_count - 1;
    ir_ref bits = spirv_shift_modulo(builder, IR_ISHL, ir_const(builder, pattern), bit);
    for (uint32_t at = 0; at < word_count; at++) {
        uint32_t var = translator->state_var + 1 + at;
        ir_ref own = bits;
        if (word_count > 1) {
            ir_ref here =
                ir_binary_imm(builder, IR_IEQ, ir_binary_imm(builder, IR_USHR, bit, 5), at);
            own = ir_binary(builder, IR_IAND, bits, here);
        }
        count_work(translator, 4);
        write_ssa_var(translator, var,
                      ir_binary(builder, IR_IOR, current_definition(translator, var), own));
    }
}

static void emit_vertex(struct spirv_translator *translator, uint32_t stream)
{
    struct ir_builder *builder = &translator->builder;
    ir_ref count = current_definition(translator, translator->state_var);
    ir_ref fits = ir_binary_imm(builder, IR_ULT, count, translator->program->geometry.max_vertices);
    if (ir_is_bits(builder->shader, fits, 0))
        return;
    struct spirv_join join;
    bool branches = !ir_is_const(builder->shader, fits);
    if (branches)
        spirv_begin_if(translator, &join, fits);
    spirv_write_outputs(translator);
    ir_emit(builder, (struct ir_inst){.op = IR_EMIT_VERTEX, .count = 1, .index = stream}, &count);
    if (stream)
        set_control_bits(translator, ir_binary_imm(builder, IR_ISHL, count, 1), stream);
    write_ssa_var(translator, translator->state_var, ir_binary_imm(builder, IR_IADD, count, 1));
    if (branches)
        spirv_end_if(translator, &join, true);
}

void spirv_translate_geometry(struct spirv_translator *translator, spirv_instruction words)
{
    require(translator, translator->stage == STAGE_GEOMETRY, "this stage cannot emit vertices");
    SpvOp opcode = opcode_of(words);
    uint32_t stream = opcode == SpvOpEmitStreamVertex
                          ? spirv_constant_of(translator, word(translator, words, 1))
                          : 0;
    if (stream > 3 || (stream && !translator->program->geometry.stream_bits))
        spirv_unsupported(translator, "streams past the fourth, or of anything but points,");
    if (opcode == SpvOpEmitVertex || opcode == SpvOpEmitStreamVertex) {
        emit_vertex(translator, stream);
    } else if (translator->program->geometry.output != IR_POINTS) {
        /* With no vertex yet, this sets no bit, or that of the last vertex there can be. */
        ir_ref count = current_definition(translator, translator->state_var);
        set_control_bits(translator,
                         ir_binary_imm(&translator->builder, IR_IADD, count, UINT32_MAX), 1);
    }
}

/* The hardware ends the last strip anyway. */
static bool only_cuts_at_end(const struct spirv_translator *translator, const ir_ref *state)
{
    const struct ir_shader *shader = translator->builder.shader;
    if (translator->program->geometry.stream_bits || !ir_is_const(shader, state[0]))
        return false;
    uint32_t last = shader->insts[state[0]].index - 1;
    for (uint32_t at = 0; at + 1 < translator->state_count; at++) {
        if (!ir_is_bits(shader, state[1 + at], 0) &&
            !(at == last / 32 && ir_is_bits(shader, state[1 + at], 1u << last % 32)))
            return false;
    }
    return true;
}

void spirv_finish_geometry(struct spirv_translator *translator)
{
    ir_ref *state = spirv_new_scalars(translator, translator->state_count);
    for (uint32_t at = 0; at < translator->state_count; at++)
        state[at] = current_definition(translator, translator->state_var + at);
    uint32_t count = only_cuts_at_end(translator, state) ? 1 : translator->state_count;
    ir_emit(&translator->builder, (struct ir_inst){.op = IR_END_VERTICES, .count = count}, state);
}
