/* Mistakes that could be made with bit sizes, merged accesses, subgroups and messages. */
#include "tests/check/faults/faults.h"

#include "intel/isa/messages.h"

static bool is_sized(const struct ir_shader *shader, ir_ref at)
{
    const struct ir_inst *inst = &shader->insts[at];
    return inst->bit_size != IR_32_BIT || ir_operating_size(shader, inst) != IR_32_BIT;
}

static bool become(struct ir_shader *shader, ir_ref at, unsigned op)
{
    struct ir_inst *inst = &shader->insts[at];
    if (!op || !(ir_op_sizes(op) & 1u << ir_operating_size(shader, inst)))
        return false;
    inst->op = op;
    return true;
}

static bool mistake_sign(struct ir_shader *shader, ir_ref at)
{
    static const uint8_t twins[IR_OP_COUNT] = {[IR_I2I32] = IR_U2U32,
                                               [IR_U2U32] = IR_I2I32,
                                               [IR_I2I64] = IR_U2U64,
                                               [IR_U2U64] = IR_I2I64,
                                               [IR_I2F16] = IR_U2F16,
                                               [IR_EXTRACT_I8] = IR_EXTRACT_U8,
                                               [IR_EXTRACT_U8] = IR_EXTRACT_I8,
                                               [IR_EXTRACT_U16] = IR_EXTRACT_I16,
                                               [IR_UMUL_HIGH] = IR_IMUL_HIGH,
                                               [IR_UMUL_2X32_64] = IR_IMUL_2X32_64,
                                               [IR_IMUL_2X32_64] = IR_UMUL_2X32_64};
    return become(shader, at, twins[shader->insts[at].op]);
}

static bool take_sized_twin(struct ir_shader *shader, ir_ref at)
{
    static const uint8_t twins[IR_OP_COUNT] = {
        [IR_FADD] = IR_FMUL,       [IR_FMUL] = IR_FADD,        [IR_FMAX] = IR_FMIN,
        [IR_IADD] = IR_IOR,        [IR_IAND] = IR_IOR,         [IR_ISHL] = IR_USHR,
        [IR_USHR] = IR_ISHL,       [IR_IEQ] = IR_INE,          [IR_FLT] = IR_FGE,
        [IR_F2F16] = IR_F2F16_RTZ, [IR_UNPACK_64_Y] = IR_U2U32};
    return is_sized(shader, at) && become(shader, at, twins[shader->insts[at].op]);
}

static bool swap_sized_sources(struct ir_shader *shader, ir_ref at)
{
    struct ir_inst *inst = &shader->insts[at];
    return is_sized(shader, at) && fault_swap_sources(ir_sources(shader, inst), inst->count == 3);
}

static bool take_other_half(struct ir_shader *shader, ir_ref at)
{
    return become(shader, at,
                  shader->insts[at].op == IR_UNPACK_HALF_X ? IR_UNPACK_HALF_Y : IR_UNPACK_HALF_X);
}

/* With a constant that is in scope already. */
static bool extract_other_field(struct ir_shader *shader, ir_ref at)
{
    struct ir_inst *inst = &shader->insts[at];
    for (ir_ref other = 1; other < at; other++) {
        if (ir_bit_size_of(shader, other) == IR_32_BIT &&
            ir_is_bits(shader, other, shader->insts[inst->src[1]].index ^ 1)) {
            inst->src[1] = other;
            return true;
        }
    }
    return false;
}

static bool drop_constant_offset(struct ir_shader *shader, ir_ref at)
{
    ir_ref *offset = &ir_sources(shader, &shader->insts[at])[IR_MEMORY_OFFSET];
    const struct ir_inst *sum = &shader->insts[*offset];
    if (sum->op != IR_IADD || !ir_is_const(shader, sum->src[1]))
        return false;
    *offset = sum->src[0];
    return true;
}

static bool swap_stored_words(struct ir_shader *shader, ir_ref at)
{
    const struct ir_inst *inst = &shader->insts[at];
    return inst->count > IR_MEMORY_DATA + 1 &&
           fault_swap_sources(ir_sources(shader, inst), IR_MEMORY_DATA);
}

static bool decide_comparison(struct ir_shader *shader, ir_ref at)
{
    shader->insts[at] = (struct ir_inst){.op = IR_CONST, .index = at % 2 ? IR_TRUE : 0};
    return true;
}

static bool restart_phi(struct ir_shader *shader, ir_ref at)
{
    struct ir_inst *inst = &shader->insts[at];
    if (inst->count != 2 || inst->src[1] <= at)
        return false;
    inst->src[1] = inst->src[0];
    return true;
}

static bool drop_unused_effect(struct ir_shader *shader, ir_ref at)
{
    if (shader->insts[at].width)
        return false;
    ir_make_nop(shader, at);
    return true;
}

static bool take_subgroup_twin(struct ir_shader *shader, ir_ref at)
{
    static const uint8_t twins[IR_OP_COUNT] = {[IR_VOTE_ANY] = IR_VOTE_ALL,
                                               [IR_VOTE_ALL] = IR_VOTE_ANY,
                                               [IR_SHUFFLE] = IR_READ_INVOCATION,
                                               [IR_REDUCE] = IR_INCLUSIVE_SCAN,
                                               [IR_INCLUSIVE_SCAN] = IR_EXCLUSIVE_SCAN,
                                               [IR_EXCLUSIVE_SCAN] = IR_INCLUSIVE_SCAN};
    shader->insts[at].detail = 0;
    return become(shader, at, twins[shader->insts[at].op]);
}

static bool change_reduction(struct ir_shader *shader, ir_ref at)
{
    uint32_t *reduction = &shader->insts[at].index;
    if (*reduction >= IR_REDUCE_FADD)
        *reduction = *reduction == IR_REDUCE_FMAX ? IR_REDUCE_FMIN : IR_REDUCE_FMAX;
    else
        *reduction = *reduction == IR_REDUCE_UMAX ? IR_REDUCE_UMIN : IR_REDUCE_UMAX;
    return true;
}

static bool halve_cluster(struct ir_shader *shader, ir_ref at)
{
    uint32_t *cluster = &shader->insts[at].detail;
    if (*cluster == 1 || *cluster == 2)
        return false;
    *cluster = MIN(*cluster ?: 8, 8) / 2;
    return true;
}

/* A source in the general registers whose type is not 32 bits wide, or NULL. */
static struct gen_operand *sized_source(struct gen_inst *inst)
{
    for (unsigned which = 0; which < gen_source_count(inst); which++) {
        struct gen_operand *source = &inst->src[which];
        if (source->file == GEN_GRF && !source->indirect && gen_type_size(source->type) != 4)
            return source;
    }
    return NULL;
}

static bool read_neighbouring_element(struct gen_program program, uint32_t at)
{
    struct gen_operand *source = sized_source(&program.insts[at]);
    if (!source || (source->horizontal == 1 && program.insts[at].size > 1))
        return false;
    source->offset ^= gen_type_size(source->type);
    return true;
}

static bool write_neighbouring_element(struct gen_program program, uint32_t at)
{
    struct gen_operand *result = &program.insts[at].dst;
    if (result->file != GEN_GRF || result->horizontal < 2)
        return false;
    result->offset ^= gen_type_size(result->type);
    return true;
}

static bool halve_stride(struct gen_program program, uint32_t at)
{
    struct gen_operand *source = sized_source(&program.insts[at]);
    if (!source || source->horizontal < 2)
        return false;
    source->horizontal /= 2;
    source->vertical /= 2;
    return true;
}

static bool extend_wrongly(struct gen_program program, uint32_t at)
{
    struct gen_operand *source = sized_source(&program.insts[at]);
    if (!source || source->type < GEN_UW || source->type > GEN_B ||
        gen_type_size(program.insts[at].dst.type) <= gen_type_size(source->type))
        return false;
    source->type ^= 1;
    return true;
}

/* A value that differs between channels is taken to be uniform. */
static bool read_first_channel(struct gen_program program, uint32_t at)
{
    struct gen_operand *source = &program.insts[at].src[0];
    if (source->file != GEN_GRF || source->indirect || program.insts[at].size < 8 ||
        !source->vertical)
        return false;
    source->vertical = source->horizontal = 0;
    source->width = 1;
    return true;
}

static bool drop_float_mode(struct gen_program program, uint32_t at)
{
    struct gen_inst *inst = &program.insts[at];
    if (inst->dst.file != GEN_ARF || inst->dst.number != GEN_ARF_CONTROL)
        return false;
    inst->src[1] = gen_immediate(0, inst->src[1].type);
    return true;
}

/* Only a step that combines lanes, since a scalar's channel is most often running anyway. */
static bool heed_execution_mask(struct gen_program program, uint32_t at)
{
    struct gen_inst *inst = &program.insts[at];
    if (!inst->no_mask || inst->size < 2 || inst->dst.file != GEN_GRF || inst->op == GEN_MOV)
        return false;
    inst->no_mask = false;
    return true;
}

static bool move_indirect_source(struct gen_program program, uint32_t at)
{
    struct gen_operand *source = &program.insts[at].src[0];
    if (source->indirect)
        source->displacement += (int16_t)gen_type_size(source->type);
    return source->indirect;
}

static bool is_port(const struct gen_inst *inst, enum gen_sfid unit, unsigned first,
                    unsigned second)
{
    unsigned type = gen_port_type(inst->descriptor);
    return inst->sfid == unit && !inst->descriptor_in_a0 && (type == first || type == second);
}

static bool is_global(const struct gen_inst *inst)
{
    return inst->sfid == GEN_SFID_DATA1 && gen_is_a64(inst->descriptor);
}

static bool change_byte_count(struct gen_inst *inst, enum gen_sfid unit, unsigned type)
{
    if (!is_port(inst, unit, type, type))
        return false;
    unsigned code = gen_bits(inst->descriptor, 11, 10);
    inst->descriptor ^= (code ^ (code ? code - 1 : 1)) << 10;
    return true;
}

static bool read_too_few_bytes(struct gen_program program, uint32_t at)
{
    struct gen_inst *inst = &program.insts[at];
    return gen_scattered_bytes(inst->descriptor) > 1 &&
           (change_byte_count(inst, GEN_SFID_DATA0, GEN_BYTE_READ) ||
            change_byte_count(inst, GEN_SFID_DATA1, GEN_A64_BYTE_READ));
}

static bool write_other_bytes(struct gen_program program, uint32_t at)
{
    return change_byte_count(&program.insts[at], GEN_SFID_DATA0, GEN_BYTE_WRITE) ||
           change_byte_count(&program.insts[at], GEN_SFID_DATA1, GEN_A64_BYTE_WRITE);
}

static bool skip_first_component(struct gen_program program, uint32_t at)
{
    struct gen_inst *inst = &program.insts[at];
    unsigned components = gen_port_components(inst->descriptor);
    if (!is_port(inst, GEN_SFID_DATA1, GEN_UNTYPED_READ, GEN_A64_UNTYPED_READ) || components & 8)
        return false;
    inst->descriptor ^= (components ^ components << 1) << 8;
    return true;
}

static bool change_atomic(struct gen_program program, uint32_t at)
{
    struct gen_inst *inst = &program.insts[at];
    if (!is_port(inst, GEN_SFID_DATA1, GEN_UNTYPED_ATOMIC, GEN_A64_ATOMIC) ||
        gen_atomic_operand_count(inst->descriptor) != 1)
        return false;
    unsigned operation = gen_atomic_operation(inst->descriptor);
    inst->descriptor ^= (operation ^ (operation == GEN_ATOMIC_ADD ? GEN_ATOMIC_OR : GEN_ATOMIC_ADD))
                        << 8;
    return true;
}

static bool name_other_buffer(struct gen_program program, uint32_t at)
{
    struct gen_inst *inst = &program.insts[at];
    if ((inst->sfid != GEN_SFID_DATA0 && inst->sfid != GEN_SFID_DATA1) ||
        gen_surface(inst->descriptor) >= GEN_SURFACE_BINDLESS ||
        (inst->sfid == GEN_SFID_DATA0 &&
         (inst->descriptor & GEN_SCRATCH_BLOCK || gen_port_type(inst->descriptor) == GEN_FENCE)))
        return false;
    inst->descriptor ^= 1;
    return true;
}

static bool shorten_block(struct gen_program program, uint32_t at)
{
    struct gen_inst *inst = &program.insts[at];
    bool is_block = is_port(inst, GEN_SFID_DATA0, GEN_BLOCK_READ, GEN_UNALIGNED_BLOCK_READ) ||
                    is_port(inst, GEN_SFID_CONSTANT, GEN_BLOCK_READ, GEN_UNALIGNED_BLOCK_READ) ||
                    is_port(inst, GEN_SFID_DATA1, GEN_A64_BLOCK_READ, GEN_A64_BLOCK_READ);
    if (!is_block || gen_block_bytes(inst->descriptor) != 32)
        return false;
    inst->descriptor &= ~(7u << 8);
    return true;
}

static bool send_wrong_address(struct gen_program program, uint32_t at)
{
    struct gen_inst *inst = &program.insts[at];
    if (!is_global(inst) || inst->src[0].number < 4)
        return false;
    inst->src[0].number -= 2;
    return true;
}

static bool ignore_guard(struct gen_program program, uint32_t at)
{
    struct gen_inst *inst = &program.insts[at];
    if (!inst->predicate || !inst->second_length ||
        (inst->sfid != GEN_SFID_DATA0 && inst->sfid != GEN_SFID_DATA1))
        return false;
    inst->predicate = GEN_PREDICATE_NONE;
    inst->invert_predicate = false;
    return true;
}

// clang-format off
const struct fault modern_faults[] = {
    {"sized_wrong_sign", "i2i32 u2u32 i2i64 u2u64 i2f16 extract_i8 extract_u8 extract_u16 "
     "umul_high umul_2x32_64 imul_2x32_64", mistake_sign, NULL},
    {"sized_wrong_opcode", "fadd fmul fmax iadd iand ishl ushr ieq flt f2f16 "
     "unpack_64_2x32_split_y", take_sized_twin, NULL},
    {"sized_swapped_operands", "ffma bcsel pack_32_2x16_split pack_64_2x32_split",
     swap_sized_sources, NULL},
    {"sized_wrong_half", "unpack_half_2x16_split_x unpack_half_2x16_split_y",
     take_other_half, NULL},
    {"pass_wrong_field", "extract_u8 extract_i8 extract_u16", extract_other_field, NULL},
    {"pass_dropped_offset", "load_memory store_memory", drop_constant_offset, NULL},
    {"pass_swapped_words", "store_memory", swap_stored_words, NULL},
    {"pass_decided_comparison", "ult uge ieq ine", decide_comparison, NULL},
    {"pass_lost_iteration", "phi", restart_phi, NULL},
    {"pass_dropped_effect", "barrier atomic", drop_unused_effect, NULL},
    {"subgroup_wrong_opcode", "vote_any vote_all shuffle reduce inclusive_scan exclusive_scan",
     take_subgroup_twin, NULL},
    {"subgroup_dropped_operation", "vote_any vote_all ballot read_first read_invocation shuffle "
     "quad_swizzle reduce inclusive_scan", fault_skip_operation, NULL},
    {"subgroup_wrong_reduction", "reduce inclusive_scan exclusive_scan", change_reduction, NULL},
    {"subgroup_wrong_cluster", "reduce", halve_cluster, NULL},
    {"subgroup_masked_step", "add sel", NULL, heed_execution_mask},
    {"subgroup_wrong_lane", "mov", NULL, move_indirect_source},
    {"subgroup_taken_as_uniform", "mov add mul", NULL, read_first_channel},
    {"sized_wrong_source_element", "mov add mul and shr cmp", NULL, read_neighbouring_element},
    {"sized_wrong_result_element", "mov add", NULL, write_neighbouring_element},
    {"sized_wrong_stride", "mov add mul and", NULL, halve_stride},
    {"sized_wrong_extension", "mov add mul", NULL, extend_wrongly},
    {"sized_dropped_float_mode", "or", NULL, drop_float_mode},
    {"message_short_read", "send", NULL, read_too_few_bytes},
    {"message_wrong_write_size", "send", NULL, write_other_bytes},
    {"message_wrong_components", "send", NULL, skip_first_component},
    {"message_wrong_atomic", "send", NULL, change_atomic},
    {"message_wrong_buffer", "send", NULL, name_other_buffer},
    {"message_short_block", "send", NULL, shorten_block},
    {"message_wrong_address", "send", NULL, send_wrong_address},
    {"message_unguarded_write", "send", NULL, ignore_guard},
    {0},
};
// clang-format on
