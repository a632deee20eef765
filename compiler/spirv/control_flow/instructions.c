/* Hands each instruction of a block to the file that knows it. */
#include "ir/formulas.h"
#include "spirv/arithmetic/arithmetic.h"
#include "spirv/control_flow/control_flow.h"
#include "spirv/memory/memory.h"
#include "spirv/module/ssa.h"

/* What the memory operands at word `*next` say. Moves `*next` past them. */
static struct spirv_qualifiers memory_operands(struct spirv_translator *translator,
                                               spirv_instruction words, uint32_t *next)
{
    const uint32_t scoped =
        SpvMemoryAccessMakePointerAvailableMask | SpvMemoryAccessMakePointerVisibleMask;
    struct spirv_qualifiers qualifiers = {0};
    if (*next >= length_of(words))
        return qualifiers;
    uint32_t mask = spirv_require_feature(translator, FEATURE_MEMORY_OPERANDS, words, (*next)++);
    if (mask & SpvMemoryAccessAlignedMask)
        qualifiers.alignment = word(translator, words, (*next)++);
    *next += __builtin_popcount(mask & scoped);
    /* Vulkan's memory model says on each access what GLSL's says on the variable. */
    qualifiers.flags =
        (mask & SpvMemoryAccessVolatileMask ? DECORATED_VOLATILE : 0) |
        (mask & (scoped | SpvMemoryAccessNonPrivatePointerMask) ? DECORATED_COHERENT : 0);
    return qualifiers;
}

/* The pointer of a load or store, which is word `which`. Memory operands begin at word `first`. */
static inline const struct spirv_pointer *accessed_pointer(struct spirv_translator *translator,
                                                           spirv_instruction words, uint32_t which,
                                                           uint32_t first,
                                                           const struct spirv_type *type)
{
    uint32_t id = word(translator, words, which);
    if (length_of(words) <= first && !translator->is_unvalidated)
        return spirv_pointer_of(translator, id);
    struct spirv_qualifiers qualifiers = memory_operands(translator, words, &first);
    qualifiers.type = type;
    return spirv_qualified_pointer(translator, id, qualifiers);
}

static void translate_load(struct spirv_translator *translator, spirv_instruction words)
{
    const struct spirv_type *type = result_type(translator, words);
    const struct spirv_pointer *pointer = accessed_pointer(translator, words, 3, 4, type);
    require(translator, pointer->type->scalars == type->scalars && !pointer->texel,
            "a load has the wrong type");
    ir_ref *scalars = spirv_new_scalars(translator, type->scalars);
    spirv_load(translator, pointer, scalars);
    define_value(translator, words[2], (struct spirv_value){type, scalars});
}

static void translate_store(struct spirv_translator *translator, spirv_instruction words)
{
    const struct spirv_type *type =
        translator->is_unvalidated ? value_of(translator, words[2]).type : NULL;
    const struct spirv_pointer *pointer = accessed_pointer(translator, words, 1, 3, type);
    /* glslang stores a constant array anew wherever it is indexed, however long it is. */
    if (pointer->variable->space != SPACE_CONSTANT)
        spirv_store(translator, pointer, value_of(translator, words[2]));
}

static const struct spirv_type *declared_pointee(struct spirv_translator *translator, uint32_t id)
{
    return spirv_pointee_of(translator,
                            spirv_type_of(translator, definition_of(translator, id)[1]));
}

/* What OpCopyMemorySized copies. */
static const struct spirv_type *row_of_bytes(struct spirv_translator *translator, uint32_t size_id)
{
    static const struct spirv_type byte = {TYPE_SCALAR,      IR_UINT,          IR_8_BIT,
                                           .scalars = 1,     .packed_size = 1, .has_numbers = true,
                                           .has_sizes = true};
    const struct ir_inst *size = inst_at(translator, *vector_of(translator, size_id, 1));
    if (size->op != IR_CONST)
        spirv_unsupported(translator, "copies whose size is not constant");
    struct spirv_type *row = arena_copy(translator->arena, &byte, 1, sizeof byte);
    row->kind = TYPE_ARRAY;
    row->element = &byte;
    row->length = row->scalars = MIN(ir_constant(size), LIMIT_SCALARS + 1);
    return row;
}

/* One set of memory operands is for both sides. Of two, the first is the target's. One side may be
 * untyped, or both if the copy has a size. */
static void copy_memory(struct spirv_translator *translator, spirv_instruction words)
{
    bool has_size = opcode_of(words) == SpvOpCopyMemorySized;
    uint32_t next = 3 + has_size;
    struct spirv_qualifiers target = memory_operands(translator, words, &next);
    struct spirv_qualifiers source =
        next < length_of(words) ? memory_operands(translator, words, &next) : target;
    source.type = declared_pointee(translator, word(translator, words, 2));
    target.type = declared_pointee(translator, word(translator, words, 1));
    source.type = source.type->kind == TYPE_VOID ? target.type : source.type;
    target.type = target.type->kind == TYPE_VOID ? source.type : target.type;
    if (has_size) {
        source.type = target.type = row_of_bytes(translator, word(translator, words, 3));
        require(translator,
                translator->is_unvalidated &&
                    spirv_pointer_of(translator, words[1])->variable->has_layout &&
                    spirv_pointer_of(translator, words[2])->variable->has_layout,
                "bytes are copied where there is no layout");
    }
    const struct spirv_pointer *from = spirv_qualified_pointer(translator, words[2], source);
    if (from->type->unsupported)
        spirv_unsupported(translator, from->type->unsupported);
    ir_ref *scalars = spirv_new_scalars(translator, from->type->scalars);
    spirv_load(translator, from, scalars);
    spirv_store(translator, spirv_qualified_pointer(translator, words[1], target),
                (struct spirv_value){from->type, scalars});
}

/* The predecessors have written the phi's SSA variables. Clearing them afterwards keeps the
 * enclosing constructs from making further phis for them. */
static void take_phi(struct spirv_translator *translator, spirv_instruction words)
{
    uint32_t count = result_type(translator, words)->scalars;
    uint32_t first = translator->ids[words[2]].first_var;
    ir_ref *scalars = spirv_define_result(translator, words);
    for (uint32_t at = 0; at < count; at++) {
        scalars[at] = read_ssa_var(translator, first + at);
        write_ssa_var(translator, first + at, IR_NONE);
    }
}

static void point_at_texel(struct spirv_translator *translator, spirv_instruction words)
{
    struct spirv_pointer *pointer = NEW(translator->arena, struct spirv_pointer);
    *pointer = *spirv_pointer_of(translator, word(translator, words, 3));
    pointer->texel = words;
    spirv_define_pointer(translator, words[2], pointer);
}

/* The code that a sparse access gives is opaque to the shader. Here it is the IR's boolean. */
static void test_residency(struct spirv_translator *translator, spirv_instruction words)
{
    require(translator, result_type(translator, words)->scalars == 1, "a test is no scalar");
    ir_ref resident =
        ir_binary_imm(&translator->builder, IR_INE, scalar_of(translator, words, 3), 0);
    *spirv_define_result(translator, words) = resident;
}

static void read_clock(struct spirv_translator *translator, spirv_instruction words)
{
    const struct spirv_type *type = result_type(translator, words);
    require(translator, type->kind <= TYPE_VECTOR && type->packed_size == 8,
            "a time has the wrong type");
    if (spirv_constant_of(translator, word(translator, words, 3)) != SpvScopeSubgroup)
        spirv_unsupported(translator, "clocks for the whole device");
    ir_ref time[2];
    ir_emit_vector(&translator->builder, (struct ir_inst){.op = IR_SHADER_CLOCK, .width = 2}, NULL,
                   time);
    spirv_recast(&translator->builder, time, 2, type->bit_size,
                 spirv_define_result(translator, words));
}

static void translate_by_range(struct spirv_translator *translator, spirv_instruction words)
{
    SpvOp opcode = opcode_of(words);
    if (spirv_translate_arithmetic(translator, words) ||
        spirv_translate_composite(translator, words) ||
        spirv_translate_subgroup(translator, words) ||
        spirv_translate_integer_function(translator, words))
        return;
    if (opcode >= SpvOpVectorTimesMatrix && opcode <= SpvOpOuterProduct)
        spirv_translate_product(translator, words);
    else if ((opcode >= SpvOpImageSampleImplicitLod && opcode <= SpvOpImageDrefGather) ||
             (opcode >= SpvOpImageSparseSampleImplicitLod && opcode <= SpvOpImageSparseDrefGather))
        spirv_translate_texture(translator, words);
    else if (opcode >= SpvOpImageQuerySizeLod && opcode <= SpvOpImageQuerySamples)
        spirv_translate_query(translator, words);
    else if (opcode >= SpvOpEmitVertex && opcode <= SpvOpEndStreamPrimitive)
        spirv_translate_geometry(translator, words);
    else if ((opcode >= SpvOpAtomicLoad && opcode <= SpvOpAtomicXor) ||
             opcode == SpvOpAtomicFMinEXT || opcode == SpvOpAtomicFMaxEXT)
        spirv_translate_atomic(translator, words);
    else
        spirv_unsupported_instruction(translator, words);
}

static bool has_exact_floats(const struct spirv_translator *translator, uint32_t id)
{
    const struct spirv_id *entry = id < translator->id_count ? &translator->ids[id] : NULL;
    const struct spirv_type *type = !entry                    ? NULL
                                    : entry->kind == ID_TYPE  ? entry->type
                                    : entry->kind == ID_VALUE ? entry->value.type
                                                              : NULL;
    return type && type->scalar == IR_FLOAT && translator->exact_sizes >> type->bit_size & 1;
}

/* Whether the float controls make it exact, by the type of its result or of its first operands. */
static bool is_exact_by_mode(struct spirv_translator *translator, spirv_instruction words)
{
    if (!translator->exact_sizes || length_of(words) < 4)
        return false;
    if (translator->exact_sizes & 1 << IR_32_BIT)
        return true;
    if (words[1] < translator->id_count && opcode_of(words) != SpvOpAtomicStore)
        spirv_type_of(translator, words[1]);
    uint32_t first = opcode_of(words) == SpvOpExtInst ? 5 : 3;
    bool exact = has_exact_floats(translator, words[1]);
    for (uint32_t at = first; at < MIN(first + 2, length_of(words)); at++)
        exact |= has_exact_floats(translator, words[at]);
    return exact;
}

static void translate_operation(struct spirv_translator *translator, spirv_instruction words)
{
    uint32_t result = length_of(words) > 2 ? words[2] : 0;
    bool exact = result < translator->id_count && translator->ids[result].exact;
    translator->builder.flags = exact || is_exact_by_mode(translator, words) ? IR_EXACT : 0;
    if (opcode_of(words) == SpvOpExtInst)
        spirv_translate_extended(translator, words);
    else
        translate_by_range(translator, words);
    translator->builder.flags = 0;
}

void spirv_translate_instruction(struct spirv_translator *translator, spirv_instruction words)
{
    switch (opcode_of(words)) {
    case SpvOpNop:
    case SpvOpLine:
    case SpvOpNoLine:
    case SpvOpAssumeTrueKHR:
    case SpvOpUndef: break;
    case SpvOpLoad: translate_load(translator, words); break;
    case SpvOpStore: translate_store(translator, words); break;
    case SpvOpAccessChain:
    case SpvOpPtrAccessChain:
    case SpvOpInBoundsPtrAccessChain:
    case OP_UNTYPED_ACCESS_CHAIN:
    case OP_UNTYPED_IN_BOUNDS_ACCESS_CHAIN:
    case OP_UNTYPED_PTR_ACCESS_CHAIN:
    case OP_UNTYPED_IN_BOUNDS_PTR_ACCESS_CHAIN:
    case SpvOpInBoundsAccessChain: spirv_translate_access_chain(translator, words); break;
    case SpvOpVariable: spirv_declare_local(translator, words); break;
    case SpvOpCopyMemorySized:
    case SpvOpCopyMemory: copy_memory(translator, words); break;
    case SpvOpPhi: take_phi(translator, words); break;
    case SpvOpFunctionCall:
        spirv_inline_function(translator, word(translator, words, 3), words);
        break;
    case SpvOpTranspose: spirv_translate_transpose(translator, words); break;
    case SpvOpPtrEqual:
    case SpvOpPtrNotEqual:
    case SpvOpPtrDiff: spirv_translate_pointer_comparison(translator, words); break;
    case OP_UNTYPED_ARRAY_LENGTH:
    case SpvOpArrayLength: spirv_translate_array_length(translator, words); break;
    case SpvOpImageTexelPointer: point_at_texel(translator, words); break;
    case SpvOpImageSparseTexelsResident: test_residency(translator, words); break;
    case SpvOpImageSparseRead:
    case SpvOpImageRead:
    case SpvOpImageWrite: spirv_translate_image_access(translator, words); break;
    case SpvOpControlBarrier:
    case SpvOpMemoryBarrier: spirv_translate_barrier(translator, words); break;
    case SpvOpBeginInvocationInterlockEXT:
    case SpvOpEndInvocationInterlockEXT: spirv_translate_interlock(translator, words); break;
    case SpvOpReadClockKHR: read_clock(translator, words); break;
    case SpvOpDemoteToHelperInvocation:
        spirv_discard_if(translator, ir_const(&translator->builder, IR_TRUE), false);
        break;
    case SpvOpIsHelperInvocationEXT:
        require(translator, result_type(translator, words)->scalars == 1, "a test is no scalar");
        *spirv_define_result(translator, words) =
            spirv_load_built_in(translator, SpvBuiltInHelperInvocation, 0);
        break;
    case SpvOpCopyObject:
        if (spirv_type_of(translator, words[1])->kind == TYPE_POINTER)
            spirv_define_pointer(translator, words[2], spirv_pointer_of(translator, words[3]));
        else
            spirv_translate_composite(translator, words);
        break;
    default: translate_operation(translator, words);
    }
}
