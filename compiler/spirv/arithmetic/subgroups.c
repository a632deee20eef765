/* Subgroup operations. A subgroup is one hardware thread, so it has at most 32 lanes, and only the
 * first word of a ballot is ever set. */
#include "ir/formulas.h"
#include "spirv/arithmetic/arithmetic.h"
#include "spirv/interface/interface.h"
#include "spirv/module/ssa.h"

enum { MAX_LANES = 32, QUAD_LANES = 4 };

/* Swizzles of a quad, which have two bits for each lane: 3, 2, 1, 0; and 1 for every lane. */
enum { IDENTITY = 0xe4, EACH_LANE = 0x55 };

/* An instruction, whose operands after the scope begin at word `first`. */
struct operation {
    struct spirv_translator *translator;
    spirv_instruction words;
    uint32_t opcode, first;
};

static ir_ref emit(struct ir_builder *builder, unsigned op, uint32_t index, uint32_t detail,
                   ir_ref a)
{
    return ir_emit(builder,
                   (struct ir_inst){.op = op, .count = 1, .index = index, .detail = detail}, &a);
}

static ir_ref own_lane(struct ir_builder *builder)
{
    return ir_leaf(builder, IR_SYSTEM, IR_SUBGROUP_INVOCATION, 0);
}

static uint32_t constant_at(const struct operation *operation, uint32_t which)
{
    return spirv_constant_of(operation->translator, word(operation->translator, operation->words,
                                                         operation->first + which));
}

static ir_ref word_at(const struct operation *operation, uint32_t which)
{
    return word_operand(operation->translator, operation->words, operation->first + which);
}

/* 0 for the whole subgroup. */
static uint32_t cluster_at(const struct operation *operation, uint32_t which)
{
    uint32_t cluster = constant_at(operation, which);
    require(operation->translator, __builtin_popcount(cluster) == 1,
            "a cluster's size is no power of 2");
    return cluster < MAX_LANES ? cluster : 0;
}

static ir_ref shuffle_xor(struct ir_builder *builder, ir_ref a, ir_ref mask)
{
    const struct ir_inst *inst = &builder->shader->insts[mask];
    if (inst->op != IR_CONST || inst->index >= QUAD_LANES)
        return ir_binary(builder, IR_SHUFFLE, a,
                         ir_binary(builder, IR_IXOR, own_lane(builder), mask));
    return inst->index ? emit(builder, IR_QUAD_SWIZZLE, IDENTITY ^ inst->index * EACH_LANE, 0, a)
                       : a;
}

/* Reads the lane that has the bits of `lane` within `mask`, and the reader's own elsewhere. */
static ir_ref shuffle_within(struct ir_builder *builder, ir_ref a, ir_ref lane, uint32_t mask)
{
    ir_ref start = ir_binary_imm(builder, IR_IAND, own_lane(builder), ~mask);
    lane = ir_binary_imm(builder, IR_IAND, lane, mask);
    return ir_binary(builder, IR_SHUFFLE, a, ir_binary(builder, IR_IOR, start, lane));
}

static ir_ref rotate(const struct operation *operation, ir_ref a)
{
    struct ir_builder *builder = &operation->translator->builder;
    ir_ref delta = word_at(operation, 1);
    ir_ref lane = ir_binary(builder, IR_IADD, own_lane(builder), delta);
    uint32_t cluster =
        length_of(operation->words) > operation->first + 2 ? cluster_at(operation, 2) : 0;
    if (cluster)
        return shuffle_within(builder, a, lane, cluster - 1);
    ir_ref last =
        ir_binary_imm(builder, IR_IADD, spirv_thread_width(operation->translator), UINT32_MAX);
    return ir_binary(builder, IR_SHUFFLE, a, ir_binary(builder, IR_IAND, lane, last));
}

/* Gives each lane a scalar of some other lane. */
static ir_ref permute(const struct operation *operation, ir_ref a)
{
    struct ir_builder *builder = &operation->translator->builder;
    if (operation->opcode == SpvOpGroupNonUniformBroadcastFirst)
        return ir_unary(builder, IR_READ_FIRST, a);
    if (operation->opcode == SpvOpGroupNonUniformRotateKHR)
        return rotate(operation, a);
    ir_ref lane = word_at(operation, 1);
    switch (operation->opcode) {
    case SpvOpGroupNonUniformBroadcast: return ir_binary(builder, IR_READ_INVOCATION, a, lane);
    case SpvOpGroupNonUniformShuffle: return ir_binary(builder, IR_SHUFFLE, a, lane);
    case SpvOpGroupNonUniformShuffleXor: return shuffle_xor(builder, a, lane);
    case SpvOpGroupNonUniformQuadSwap:
        return shuffle_xor(builder, a, ir_binary_imm(builder, IR_IADD, lane, 1));
    case SpvOpGroupNonUniformQuadBroadcast:
        return ir_is_const(builder->shader, lane)
                   ? emit(builder, IR_QUAD_SWIZZLE,
                          builder->shader->insts[lane].index % QUAD_LANES * EACH_LANE, 0, a)
                   : shuffle_within(builder, a, lane, QUAD_LANES - 1);
    case SpvOpGroupNonUniformShuffleUp: lane = ir_unary(builder, IR_INEG, lane); break;
    default: break;
    }
    return ir_binary(builder, IR_SHUFFLE, a, ir_binary(builder, IR_IADD, own_lane(builder), lane));
}

static ir_ref combine(const struct operation *operation, ir_ref a)
{
    static const uint8_t reductions[] = {
        IR_REDUCE_IADD, IR_REDUCE_FADD, IR_REDUCE_IMUL, IR_REDUCE_FMUL,
        IR_REDUCE_IMIN, IR_REDUCE_UMIN, IR_REDUCE_FMIN, IR_REDUCE_IMAX,
        IR_REDUCE_UMAX, IR_REDUCE_FMAX, IR_REDUCE_IAND, IR_REDUCE_IOR,
        IR_REDUCE_IXOR, IR_REDUCE_IAND, IR_REDUCE_IOR,  IR_REDUCE_IXOR};
    struct ir_builder *builder = &operation->translator->builder;
    unsigned reduction = reductions[operation->opcode - SpvOpGroupNonUniformIAdd];
    uint32_t cluster = 0;
    switch (operation->words[operation->first]) {
    case SpvGroupOperationInclusiveScan: return emit(builder, IR_INCLUSIVE_SCAN, reduction, 0, a);
    case SpvGroupOperationExclusiveScan: return emit(builder, IR_EXCLUSIVE_SCAN, reduction, 0, a);
    case SpvGroupOperationClusteredReduce: cluster = cluster_at(operation, 2); break;
    case SpvGroupOperationReduce: break;
    default: spirv_unsupported(operation->translator, "partitioned subgroup operations");
    }
    if (!cluster && operation->opcode == SpvOpGroupNonUniformLogicalAnd)
        return ir_unary(builder, IR_VOTE_ALL, a);
    if (!cluster && operation->opcode == SpvOpGroupNonUniformLogicalOr)
        return ir_unary(builder, IR_VOTE_ANY, a);
    return cluster == 1 ? a : emit(builder, IR_REDUCE, reduction, cluster, a);
}

static ir_ref all_equal(struct ir_builder *builder, struct spirv_value value)
{
    ir_ref all = ir_const(builder, IR_TRUE);
    for (uint32_t at = 0; at < value.type->scalars; at++) {
        ir_ref same =
            ir_binary_exact(builder, value.type->scalar == IR_FLOAT ? IR_FEQ : IR_IEQ,
                            value.scalars[at], ir_unary(builder, IR_READ_FIRST, value.scalars[at]));
        all = at ? ir_binary(builder, IR_IAND, all, same) : same;
    }
    return ir_unary(builder, IR_VOTE_ALL, all);
}

static ir_ref test_bit(struct ir_builder *builder, ir_ref bits, ir_ref lane)
{
    ir_ref bit = ir_binary_imm(builder, IR_IAND, ir_binary(builder, IR_USHR, bits, lane), 1);
    return ir_binary_imm(builder, IR_INE, bit, 0);
}

/* Bits past the subgroup's size do not count. A ballot has none. */
static ir_ref within_subgroup(struct spirv_translator *translator, ir_ref bits)
{
    return inst_at(translator, bits)->op == IR_BALLOT
               ? bits
               : ir_binary(&translator->builder, IR_IAND, bits, spirv_subgroup_lanes(translator));
}

static ir_ref count_ballot(const struct operation *operation)
{
    struct spirv_translator *translator = operation->translator;
    ir_ref bits = word_at(operation, 1);
    uint32_t kind = operation->words[operation->first];
    if (kind == SpvGroupOperationReduce)
        bits = within_subgroup(translator, bits);
    else
        bits = ir_binary(&translator->builder, IR_IAND, bits,
                         spirv_load_built_in(translator,
                                             kind == SpvGroupOperationInclusiveScan
                                                 ? SpvBuiltInSubgroupLeMask
                                                 : SpvBuiltInSubgroupLtMask,
                                             0));
    return ir_unary(&translator->builder, IR_BIT_COUNT, bits);
}

/* The operations that give one word. */
static ir_ref vote(const struct operation *operation)
{
    struct spirv_translator *translator = operation->translator;
    struct ir_builder *builder = &translator->builder;
    switch (operation->opcode) {
    case SpvOpGroupNonUniformElect: {
        ir_ref lane = own_lane(builder);
        return ir_binary(builder, IR_IEQ, lane, ir_unary(builder, IR_READ_FIRST, lane));
    }
    case SpvOpGroupNonUniformAllEqual:
        return all_equal(builder, operand(translator, operation->words, operation->first));
    case SpvOpGroupNonUniformBallotBitCount: return count_ballot(operation);
    default: break;
    }
    ir_ref a = word_at(operation, 0);
    switch (operation->opcode) {
    case SpvOpGroupNonUniformAll: return ir_unary(builder, IR_VOTE_ALL, a);
    case SpvOpGroupNonUniformAny: return ir_unary(builder, IR_VOTE_ANY, a);
    case SpvOpGroupNonUniformBallot: return ir_unary(builder, IR_BALLOT, a);
    case SpvOpGroupNonUniformInverseBallot: return test_bit(builder, a, own_lane(builder));
    case SpvOpGroupNonUniformBallotBitExtract: return test_bit(builder, a, word_at(operation, 1));
    case SpvOpGroupNonUniformBallotFindLSB: return ir_unary(builder, IR_FIND_LSB, a);
    case SpvOpGroupNonUniformBallotFindMSB:
        return ir_unary(builder, IR_UFIND_MSB, within_subgroup(translator, a));
    default:
        return emit(builder, IR_REDUCE,
                    operation->opcode == OP_QUAD_ALL ? IR_REDUCE_IAND : IR_REDUCE_IOR, QUAD_LANES,
                    a);
    }
}

static bool combines(uint32_t opcode)
{
    return opcode >= SpvOpGroupNonUniformIAdd && opcode <= SpvOpGroupNonUniformLogicalXor;
}

static bool shuffles(uint32_t opcode)
{
    return (opcode >= SpvOpGroupNonUniformShuffle && opcode <= SpvOpGroupNonUniformShuffleDown) ||
           opcode == SpvOpGroupNonUniformQuadBroadcast || opcode == SpvOpGroupNonUniformQuadSwap ||
           opcode == SpvOpGroupNonUniformRotateKHR;
}

static void build(const struct operation *operation, const struct spirv_type *type, ir_ref *results)
{
    struct spirv_translator *translator = operation->translator;
    struct ir_builder *builder = &translator->builder;
    uint32_t opcode = operation->opcode;
    if (combines(opcode) || shuffles(opcode) || opcode == SpvOpGroupNonUniformBroadcast ||
        opcode == SpvOpGroupNonUniformBroadcastFirst) {
        const ir_ref *values = scalars_of(translator, operation->words,
                                          operation->first + combines(opcode), type->scalars);
        for (uint32_t at = 0; at < type->scalars; at++)
            results[at] = (combines(opcode) ? combine : permute)(operation, values[at]);
        return;
    }
    ir_ref first = ir_resize(builder, vote(operation), type->bit_size, false);
    for (uint32_t at = 0; at < type->scalars; at++)
        results[at] = at ? ir_const(builder, 0) : first;
}

/* A pixel that has terminated runs on in the IR, as a helper, but must not take part. */
static void build_unless(const struct operation *operation, ir_ref terminated,
                         const struct spirv_type *type, ir_ref *results)
{
    struct spirv_translator *translator = operation->translator;
    uint32_t vars = spirv_new_typed_vars(translator, type);
    struct spirv_join join;
    for (uint32_t at = 0; at < type->scalars; at++)
        write_ssa_var(translator, vars + at,
                      ir_sized_const(&translator->builder, type->bit_size, 0));
    spirv_begin_if(translator, &join, ir_inot(&translator->builder, terminated));
    build(operation, type, results);
    for (uint32_t at = 0; at < type->scalars; at++)
        write_ssa_var(translator, vars + at, results[at]);
    spirv_end_if(translator, &join, true);
    for (uint32_t at = 0; at < type->scalars; at++)
        results[at] = read_ssa_var(translator, vars + at);
}

/* The core instruction that does what this one does, or 0 if it is no subgroup operation. The
 * older ones have no scope. */
static uint32_t core_opcode(uint32_t opcode)
{
    switch (opcode) {
    case SpvOpSubgroupBallotKHR: return SpvOpGroupNonUniformBallot;
    case SpvOpSubgroupFirstInvocationKHR: return SpvOpGroupNonUniformBroadcastFirst;
    case SpvOpSubgroupReadInvocationKHR: return SpvOpGroupNonUniformBroadcast;
    case SpvOpSubgroupAllKHR: return SpvOpGroupNonUniformAll;
    case SpvOpSubgroupAnyKHR: return SpvOpGroupNonUniformAny;
    case SpvOpSubgroupAllEqualKHR: return SpvOpGroupNonUniformAllEqual;
    case SpvOpGroupNonUniformElect ... SpvOpGroupNonUniformQuadSwap:
    case SpvOpGroupNonUniformRotateKHR:
    case OP_QUAD_ALL:
    case OP_QUAD_ANY: return opcode;
    default: return 0;
    }
}

bool spirv_translate_subgroup(struct spirv_translator *translator, spirv_instruction words)
{
    struct operation operation = {translator, words, core_opcode(opcode_of(words)), 3};
    if (!operation.opcode)
        return false;
    bool of_quad = operation.opcode == OP_QUAD_ALL || operation.opcode == OP_QUAD_ANY;
    if (operation.opcode == opcode_of(words) && !of_quad) {
        if (constant_at(&operation, 0) != SpvScopeSubgroup)
            spirv_unsupported(translator, "group operations on more than a subgroup");
        operation.first++;
    }
    const struct spirv_type *type = result_type(translator, words);
    require(translator, type->kind == TYPE_SCALAR || type->kind == TYPE_VECTOR,
            "a subgroup operation has the wrong type");
    ir_ref *results = spirv_new_scalars(translator, type->scalars);
    ir_ref terminated = spirv_has_terminated(translator);
    if (shuffles(operation.opcode) || ir_is_bits(translator->builder.shader, terminated, 0))
        build(&operation, type, results);
    else
        build_unless(&operation, terminated, type, results);
    define_value(translator, words[2], (struct spirv_value){type, results});
    return true;
}
