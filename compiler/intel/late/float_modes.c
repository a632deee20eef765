/* The pass `float_modes`: writes cr0, so that each instruction rounds and treats denormals as the
 * shader asks. It follows scheduling, so no instruction depends on a mode until here.
 *
 * Each size of float has a bit for its denormals, which is set once. All sizes share one rounding
 * mode, so that is changed where an instruction needs the other. Invariant: at every branch and
 * every target of one, it is the mode of 32-bit floats. */
#include "intel/mir/mir.h"

#include "ir/program.h"

static unsigned wanted_denormals(unsigned modes, const struct gen_inst *inst)
{
    /* A move or a conversion keeps the denormals of halves in any mode. One of a double is a zero
     * in every other type. */
    if (inst->op == GEN_MOV && !inst->saturate)
        return 0;
    enum gen_type type = inst->op == GEN_MOV ? inst->dst.type : inst->src[0].type;
    if (type == GEN_HF)
        return modes & IR_FLUSH_DENORMALS_16 ? 0 : GEN_KEEP_DENORMALS_16;
    return type == GEN_DF && !(modes & IR_FLUSH_DENORMALS_64) ? GEN_KEEP_DENORMALS_64 : 0;
}

static bool may_round(const struct gen_inst *inst)
{
    unsigned from = gen_type_size(inst->src[0].type), to = gen_type_size(inst->dst.type);
    if (!gen_type_is_float(inst->dst.type) || gen_is_send(inst))
        return false;
    if (inst->op == GEN_MOV)
        return gen_type_is_float(inst->src[0].type) ? from > to : from >= to;
    return inst->op != GEN_CMP && !(gen_opcodes[inst->op].traits & GEN_SELECTS);
}

static bool rounds_to_zero(unsigned modes, const struct mir_inst *inst)
{
    if (inst->rounding)
        return inst->rounding == MIR_ROUND_TO_ZERO;
    return modes & (inst->native.dst.type == GEN_HF   ? IR_TOWARD_ZERO_16
                    : inst->native.dst.type == GEN_DF ? IR_TOWARD_ZERO_64
                                                      : IR_TOWARD_ZERO_32);
}

/* The pipeline does not track cr0, so the thread must be switched out after a write. */
static struct mir_inst change_control(bool set, uint32_t bits)
{
    struct gen_operand control = gen_register(GEN_ARF, GEN_ARF_CONTROL, 0, GEN_UD);
    return (struct mir_inst){
        .native = {.op = set ? GEN_OR : GEN_AND,
                   .size = 1,
                   .no_mask = true,
                   .thread_control = GEN_THREAD_SWITCH,
                   .dst = control,
                   .src = {control, gen_immediate(set ? bits : ~bits, GEN_UD)}}};
}

mir_pass late_float_modes;

bool late_float_modes(struct mir_shader *machine)
{
    const struct mir_inst *insts = machine->insts.items;
    unsigned modes = machine->float_modes;
    bool usual = modes & IR_TOWARD_ZERO_32, may_change = modes;
    uint32_t initial = (usual ? GEN_ROUND_TO_ZERO : 0) |
                       (modes & IR_KEEP_DENORMALS_32 ? GEN_KEEP_DENORMALS_32 : 0);
    for (uint32_t at = 1; at < machine->insts.count; at++) {
        initial |= wanted_denormals(modes, &insts[at].native);
        may_change |= insts[at].rounding == MIR_ROUND_TO_ZERO;
    }
    struct mir_edits edits = {0};
    if (initial) {
        mir_insert_before(machine, &edits, 1, change_control(true, initial));
        edits.list.items[0].inserted.native.origin = 0; /* It is for the whole shader. */
    }
    bool to_zero = usual;
    for (uint32_t at = 1; may_change && at < machine->insts.count; at++) {
        const struct mir_inst *inst = &insts[at];
        bool wanted = gen_is_branch(&inst->native) || inst->role == MIR_ROLE_LOOP ? usual
                      : may_round(&inst->native) ? rounds_to_zero(modes, inst)
                                                 : to_zero;
        if (wanted != to_zero)
            mir_insert_before(machine, &edits, at, change_control(wanted, GEN_ROUND_TO_ZERO));
        to_zero = wanted;
    }
    return mir_apply_edits(machine, &edits);
}
