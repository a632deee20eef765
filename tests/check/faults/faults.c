/* The kinds of mistake that a pass or the back end could make. */
#include "tests/check/faults/faults.h"

#include "intel/isa/messages.h"

bool fault_swap_sources(ir_ref *sources, unsigned first)
{
    ir_ref kept = sources[first];
    if (!kept || !sources[first + 1] || kept == sources[first + 1])
        return false;
    sources[first] = sources[first + 1];
    sources[first + 1] = kept;
    return true;
}

static bool swap_first_sources(struct ir_shader *shader, ir_ref at)
{
    return shader->insts[at].count >= 2 &&
           fault_swap_sources(ir_sources(shader, &shader->insts[at]), 0);
}

static bool swap_last_sources(struct ir_shader *shader, ir_ref at)
{
    return fault_swap_sources(shader->insts[at].src, 1);
}

bool fault_skip_operation(struct ir_shader *shader, ir_ref at)
{
    for (ir_ref user = at + 1; user < shader->count; user++) {
        ir_ref *sources = ir_sources(shader, &shader->insts[user]);
        for (unsigned which = 0; which < shader->insts[user].count; which++)
            sources[which] = sources[which] == at ? shader->insts[at].src[0] : sources[which];
    }
    return true;
}

static bool drop_effect(struct ir_shader *shader, ir_ref at)
{
    ir_make_nop(shader, at);
    return true;
}

static bool take_neighbour(struct ir_shader *shader, ir_ref at)
{
    struct ir_inst *inst = &shader->insts[at];
    if (inst->op == IR_COMPONENT && (inst->index ^ 1) >= shader->insts[inst->src[0]].width)
        return false;
    if (inst->op == IR_UNIFORM)
        inst->detail ^= 4;
    else
        inst->index ^= 1;
    return true;
}

static bool take_twin(struct ir_shader *shader, ir_ref at)
{
    static const uint8_t twins[IR_OP_COUNT] = {
        [IR_FMIN] = IR_FMAX, [IR_FFLOOR] = IR_FTRUNC, [IR_FSIN] = IR_FCOS, [IR_FRSQ] = IR_FRCP,
        [IR_ILT] = IR_ULT,   [IR_USHR] = IR_ISHR,     [IR_I2F] = IR_U2F,   [IR_F2I] = IR_F2U,
        [IR_IAND] = IR_IOR,  [IR_FDDX] = IR_FDDY,     [IR_FEQ] = IR_FGE,   [IR_IMIN] = IR_UMIN};
    shader->insts[at].op = twins[shader->insts[at].op];
    return true;
}

static bool is_direct(struct gen_operand operand)
{
    return operand.file == GEN_GRF && !operand.indirect;
}

static bool are_alike(struct gen_operand left, struct gen_operand right)
{
    return left.type == right.type && left.file == right.file && left.negate == right.negate &&
           left.absolute == right.absolute && left.indirect == right.indirect &&
           left.number == right.number && left.offset == right.offset &&
           left.immediate == right.immediate;
}

static bool swap_operands(struct gen_program program, uint32_t at)
{
    struct gen_inst *inst = &program.insts[at];
    unsigned count = gen_source_count(inst), first = count == 3 && inst->op != GEN_MAD;
    bool commutes =
        (inst->op == GEN_SEL && !inst->predicate) ||
        (inst->op == GEN_CMP && (inst->condition == GEN_EQ || inst->condition == GEN_NE));
    if (count < 2 || commutes || !is_direct(inst->src[first + 1]) ||
        are_alike(inst->src[first], inst->src[first + 1]))
        return false;
    struct gen_operand kept = inst->src[first];
    inst->src[first] = inst->src[first + 1];
    inst->src[first + 1] = kept;
    return true;
}

#define DROP_MODIFIER(name, field)                                          \
    static bool name(struct gen_program program, uint32_t at)               \
    {                                                                       \
        struct gen_inst *inst = &program.insts[at];                         \
        for (unsigned which = 0; which < gen_source_count(inst); which++) { \
            if (inst->src[which].field) {                                   \
                inst->src[which].field = false;                             \
                return true;                                                \
            }                                                               \
        }                                                                   \
        return false;                                                       \
    }
DROP_MODIFIER(drop_negation, negate)
DROP_MODIFIER(drop_absolute, absolute)

#define DROP_FIELD(name, field)                               \
    static bool name(struct gen_program program, uint32_t at) \
    {                                                         \
        bool had = program.insts[at].field;                   \
        program.insts[at].field = 0;                          \
        return had;                                           \
    }
DROP_FIELD(drop_saturation, saturate)
DROP_FIELD(drop_predicate, predicate)
DROP_FIELD(drop_channel_offset, channel_offset)

static bool move_register(struct gen_operand *operand)
{
    if (!is_direct(*operand) || operand->number < 2)
        return false;
    operand->number -= 2;
    return true;
}

static bool read_wrong_register(struct gen_program program, uint32_t at)
{
    return move_register(&program.insts[at].src[gen_source_count(&program.insts[at]) - 1]);
}

static bool write_wrong_register(struct gen_program program, uint32_t at)
{
    return move_register(&program.insts[at].dst);
}

static bool read_wrong_flag(struct gen_program program, uint32_t at)
{
    if (program.insts[at].predicate)
        program.insts[at].flag ^= 2;
    return program.insts[at].predicate;
}

static bool invert_predicate(struct gen_program program, uint32_t at)
{
    if (program.insts[at].predicate)
        program.insts[at].invert_predicate ^= 1;
    return program.insts[at].predicate;
}

static bool misjudge_ties(struct gen_program program, uint32_t at)
{
    static const uint8_t others[16] = {
        [GEN_GT] = GEN_GE, [GEN_GE] = GEN_GT, [GEN_LT] = GEN_LE, [GEN_LE] = GEN_LT};
    uint8_t other = others[program.insts[at].condition];
    if (other)
        program.insts[at].condition = other;
    return other;
}

static bool change_immediate(struct gen_program program, uint32_t at)
{
    struct gen_operand *operand = &program.insts[at].src[gen_source_count(&program.insts[at]) - 1];
    if (operand->file != GEN_IMMEDIATE || !operand->immediate)
        return false;
    uint32_t change = operand->type == GEN_F ? 1 << 12 : 1;
    *operand = gen_immediate(operand->immediate ^ change, operand->type);
    return true;
}

static bool name_wrong_surface(struct gen_program program, uint32_t at)
{
    if (program.insts[at].sfid == GEN_SFID_SAMPLER)
        program.insts[at].descriptor ^= 1;
    return program.insts[at].sfid == GEN_SFID_SAMPLER;
}

/* The jump goes one instruction too far. */
static bool overshoot(struct gen_program program, uint32_t at)
{
    struct gen_inst *inst = &program.insts[at];
    uint32_t *target = inst->op == GEN_BREAK || inst->op == GEN_HALT ? &inst->uip : &inst->jip;
    if (*target + 1 >= program.count)
        return false;
    ++*target;
    return true;
}

/* The jump trades places with what follows it, so that it is still well formed. */
static bool delay_jump(struct gen_program program, uint32_t at)
{
    if (at + 1 >= program.count || gen_is_branch(&program.insts[at + 1]) ||
        gen_writes_flag(&program.insts[at + 1]) || program.insts[at + 1].end_of_thread)
        return false;
    struct gen_inst jump = program.insts[at];
    program.insts[at] = program.insts[at + 1];
    program.insts[at + 1] = jump;
    for (struct gen_inst *inst = program.insts; inst < program.insts + program.count; inst++) {
        if (!gen_is_branch(inst))
            continue;
        /* An `if` jumps to just after its `else`. */
        inst->jip +=
            inst->jip == at || (inst->op == GEN_IF && jump.op == GEN_ELSE && inst->jip == at + 1);
        inst->uip += inst->uip == at;
    }
    return true;
}

// clang-format off
const struct fault faults[] = {
    {"ir_swapped_operands", "flt fge ilt ishl ushr fpow flrp udiv texture phi",
     swap_first_sources, NULL},
    {"ir_swapped_last_operands", "ffma flrp bcsel", swap_last_sources, NULL},
    {"ir_dropped_operation", "fneg fabs fsat inot ineg ffloor ffract fmax fmin",
     fault_skip_operation, NULL},
    {"ir_dropped_effect", "discard_if output store_memory store_image", drop_effect, NULL},
    {"ir_wrong_component", "uniform input interpolate component", take_neighbour, NULL},
    {"ir_wrong_opcode", "fmin ffloor fsin frsq ilt ushr i2f32 f2i32 iand fddx feq",
     take_twin, NULL},
    {"swapped_operands", "cmp sel shl math mad lrp csel", NULL, swap_operands},
    {"dropped_negation", "mov add mul mad cmp sel math and", NULL, drop_negation},
    {"dropped_absolute", "mov add mul cmp sel math", NULL, drop_absolute},
    {"dropped_saturation", "mov add mul mad lrp math", NULL, drop_saturation},
    {"dropped_predicate", "cmp if break", NULL, drop_predicate},
    {"dropped_channel_offset", "cmp sel", NULL, drop_channel_offset},
    {"wrong_source_register", "mov add mul mad pln math sel send", NULL, read_wrong_register},
    {"wrong_result_register", "mov add mad pln send", NULL, write_wrong_register},
    {"wrong_flag", "sel if", NULL, read_wrong_flag},
    {"wrong_tie", "cmp csel", NULL, misjudge_ties},
    {"wrong_immediate", "mov add mul and", NULL, change_immediate},
    {"wrong_surface", "send", NULL, name_wrong_surface},
    {"wrong_jump_sense", "if break while halt", NULL, invert_predicate},
    {"wrong_jump_target", "if else while break halt", NULL, overshoot},
    {"wrong_jump_place", "if else endif", NULL, delay_jump},
    {0},
};
// clang-format on
