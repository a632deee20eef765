/* Accesses to what has byte addresses: uniforms, storage buffers, shared memory and atomic
 * counters. Scalars that lie side by side share a message, up to four of them. */
#include "ir/formulas.h"
#include "spirv/memory/memory.h"

struct access {
    struct spirv_translator *translator;
    const struct spirv_pointer *pointer;
    bool stores;
    ir_ref *scalars; /* The first of the run. */
    uint32_t offset, count;
    uint32_t flags; /* The decorations of any scalar of the run. */
    uint32_t
        booleans; /* A bit for each scalar of the run that the application gives as a number. */
};

void spirv_emit_access(struct spirv_translator *translator, struct ir_inst inst,
                       const ir_ref *sources, ir_ref *results)
{
    struct ir_builder *builder = &translator->builder;
    inst.flags |= builder->flags;
    if (translator->has_non_uniform && ir_varying_indices(builder->shader, &inst, sources))
        inst.flags |= IR_NON_UNIFORM;
    ir_emit_vector(builder, inst, sources, results);
}

/* An instruction on the pointer's resource, and its first two sources. */
static struct ir_inst address(struct spirv_translator *translator,
                              const struct spirv_pointer *pointer, uint32_t flags, unsigned op,
                              uint32_t offset, ir_ref *sources)
{
    const struct spirv_variable *variable = pointer->variable;
    struct ir_inst inst = {.op = op, .count = IR_MEMORY_DATA, .index = variable->first};
    require(translator, offset % 4 == 0, "an offset is no multiple of 4");
    sources[IR_MEMORY_OFFSET] =
        spirv_build_offset(translator, (struct spirv_offset){offset, pointer->offset.dynamic});
    sources[IR_MEMORY_RESOURCE] = IR_NONE;
    if (variable->has_layout) {
        inst.index += pointer->element.constant;
        if (pointer->element.dynamic)
            sources[IR_MEMORY_RESOURCE] =
                spirv_bring_into_scope(translator, pointer->element.dynamic);
    }
    if (flags & DECORATED_VOLATILE && op != IR_LOAD_UBO)
        inst.flags = IR_VOLATILE;
    if (flags & DECORATED_COHERENT && op != IR_LOAD_UBO)
        spirv_make_coherent(translator, variable->first);
    return inst;
}

static void load_run(const struct access *access)
{
    struct spirv_translator *translator = access->translator;
    struct ir_builder *builder = &translator->builder;
    const struct spirv_pointer *pointer = access->pointer;
    bool uniform = pointer->variable->space == SPACE_UNIFORM;
    bool of_block = pointer->variable->has_layout;
    if (uniform && !pointer->offset.dynamic && !(of_block && pointer->element.dynamic)) {
        uint32_t resource = pointer->variable->first + (of_block ? pointer->element.constant : 0);
        require(translator, access->offset % 4 == 0, "an offset is no multiple of 4");
        for (uint32_t at = 0; at < access->count; at++)
            access->scalars[at] = ir_leaf(builder, IR_UNIFORM, resource, access->offset + 4 * at);
        /* The driver stores a loose boolean as the IR has it. An index may stray to other words. */
        if (!of_block)
            return;
    } else {
        ir_ref sources[IR_MEMORY_DATA];
        struct ir_inst inst =
            address(translator, pointer, access->flags, uniform ? IR_LOAD_UBO : IR_LOAD_MEMORY,
                    access->offset, sources);
        inst.width = access->count;
        spirv_emit_access(translator, inst, sources, access->scalars);
    }
    for (uint32_t at = 0; access->booleans >> at; at++) {
        if (access->booleans >> at & 1)
            access->scalars[at] = ir_binary_imm(builder, IR_INE, access->scalars[at], 0);
    }
}

static void end_run(struct access *access)
{
    if (access->count && access->stores) {
        ir_ref sources[IR_MEMORY_DATA + 4];
        struct ir_inst inst = address(access->translator, access->pointer, access->flags,
                                      IR_STORE_MEMORY, access->offset, sources);
        memcpy(sources + IR_MEMORY_DATA, access->scalars, access->count * sizeof *sources);
        inst.count += access->count;
        spirv_emit_access(access->translator, inst, sources, NULL);
    } else if (access->count) {
        load_run(access);
    }
    access->scalars += access->count;
    access->count = access->booleans = access->flags = 0;
}

static void load_handles(struct access *access, const struct spirv_pointer *pointer)
{
    struct spirv_translator *translator = access->translator;
    require(translator, pointer->variable->handles, "an image or sampler is in a buffer");
    end_run(access);
    /* A handle has no room for qualifiers, so they go to the image that it names. */
    if (pointer->type->storage) {
        uint32_t image = pointer->variable->handles[pointer->member];
        translator->linker->volatile_images[image] |= !!(pointer->flags & DECORATED_VOLATILE);
        if (pointer->flags & DECORATED_COHERENT)
            spirv_make_coherent(translator, image);
    }
    for (uint32_t at = 0; at < pointer->type->scalars; at += HANDLE_SCALARS) {
        access->scalars[HANDLE_FIRST] =
            ir_const(&translator->builder, pointer->variable->handles[pointer->member + at]);
        access->scalars[HANDLE_INDEX] = spirv_build_offset(translator, pointer->element);
        access->scalars += HANDLE_SCALARS;
    }
}

static void visit(struct access *access, const struct spirv_pointer *pointer)
{
    const struct spirv_type *type = pointer->type;
    count_work(access->translator, 1);
    if (type->kind > TYPE_STRUCT) {
        load_handles(access, pointer);
    } else if (type->kind > TYPE_VECTOR) {
        require(access->translator, type->kind != TYPE_ARRAY || !type->is_block,
                "an array of blocks is accessed as a whole");
        for (uint32_t at = 0; at < type->length; at++) {
            struct spirv_pointer part = *pointer;
            spirv_step_into(access->translator, &part, (struct spirv_offset){at, IR_NONE});
            visit(access, &part);
        }
    } else {
        uint32_t stride = pointer->component_stride ? pointer->component_stride : 4;
        for (uint32_t at = 0; at < type->scalars; at++) {
            uint32_t offset = pointer->offset.constant + at * stride;
            if (access->count == 4 || offset != access->offset + 4 * access->count) {
                end_run(access);
                access->offset = offset;
            }
            access->flags |= pointer->flags;
            access->booleans |= (uint32_t)(type->scalar == IR_BOOL) << access->count++;
        }
    }
}

void spirv_load_buffer(struct spirv_translator *translator, const struct spirv_pointer *pointer,
                       ir_ref *scalars)
{
    struct access access = {translator, pointer, .scalars = scalars};
    visit(&access, pointer);
    end_run(&access);
}

static void require_writable(struct spirv_translator *translator,
                             const struct spirv_pointer *pointer)
{
    require(translator, pointer->variable->space == SPACE_MEMORY && !pointer->type->has_handles,
            "a uniform is written");
    spirv_allow_writes(translator, pointer->variable->first);
}

void spirv_store_buffer(struct spirv_translator *translator, const struct spirv_pointer *pointer,
                        const ir_ref *scalars)
{
    require_writable(translator, pointer);
    struct access access = {translator, pointer, true, .scalars = (ir_ref *)scalars};
    visit(&access, pointer);
    end_run(&access);
}

static void fence_if(struct spirv_translator *translator, uint32_t semantics, uint32_t orders)
{
    const uint32_t memories =
        SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsWorkgroupMemoryMask |
        SpvMemorySemanticsAtomicCounterMemoryMask | SpvMemorySemanticsImageMemoryMask;
    orders |= SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsSequentiallyConsistentMask;
    if (semantics & memories && semantics & orders)
        ir_marker(&translator->builder, IR_MEMORY_BARRIER);
}

/* Before version 3 of its generator, glslang gave barrier() no memory semantics, although in a
 * compute shader it orders shared memory. */
static bool has_bare_barriers(const struct spirv_translator *translator)
{
    enum { GENERATOR_WORD = 2, GLSLANG = 8 };
    uint32_t generator = translator->words[GENERATOR_WORD];
    return translator->stage == STAGE_COMPUTE && generator >> 16 == GLSLANG &&
           (generator & 0xffff) < 3;
}

void spirv_translate_barrier(struct spirv_translator *translator, spirv_instruction words)
{
    bool waits = opcode_of(words) == SpvOpControlBarrier;
    uint32_t semantics =
        spirv_require_feature(translator, FEATURE_MEMORY_SEMANTICS, words, waits ? 3 : 2);
    if (waits && !semantics && has_bare_barriers(translator))
        semantics = SpvMemorySemanticsWorkgroupMemoryMask | SpvMemorySemanticsAcquireReleaseMask;
    /* Old versions of glslang name the memory but no order. */
    fence_if(translator, semantics, ABSENT);
    if (waits && spirv_constant_of(translator, words[1]) != SpvScopeSubgroup) {
        require(translator,
                translator->stage == STAGE_COMPUTE || translator->stage == STAGE_TESS_CONTROL,
                "this stage has no barrier");
        ir_marker(&translator->builder, IR_BARRIER);
    }
}

static enum ir_atomic atomic_operands(struct spirv_translator *translator, spirv_instruction words,
                                      ir_ref data[2])
{
    struct ir_builder *builder = &translator->builder;
    switch (opcode_of(words)) {
    case SpvOpAtomicLoad: data[0] = ir_const(builder, 0); return IR_ATOMIC_OR;
    case SpvOpAtomicStore: data[0] = scalar_of(translator, words, 4); return IR_ATOMIC_EXCHANGE;
    case SpvOpAtomicIIncrement: data[0] = ir_const(builder, 1); return IR_ATOMIC_ADD;
    case SpvOpAtomicIDecrement: data[0] = ir_const(builder, UINT32_MAX); return IR_ATOMIC_ADD;
    case SpvOpAtomicCompareExchange:
    case SpvOpAtomicCompareExchangeWeak:
        data[0] = scalar_of(translator, words, 8);
        data[1] = scalar_of(translator, words, 7);
        return IR_ATOMIC_COMPARE_EXCHANGE;
    default: data[0] = scalar_of(translator, words, 6);
    }
    switch (opcode_of(words)) {
    case SpvOpAtomicISub: data[0] = ir_unary(builder, IR_INEG, data[0]); return IR_ATOMIC_ADD;
    case SpvOpAtomicIAdd: return IR_ATOMIC_ADD;
    case SpvOpAtomicSMin: return IR_ATOMIC_IMIN;
    case SpvOpAtomicUMin: return IR_ATOMIC_UMIN;
    case SpvOpAtomicSMax: return IR_ATOMIC_IMAX;
    case SpvOpAtomicUMax: return IR_ATOMIC_UMAX;
    case SpvOpAtomicAnd: return IR_ATOMIC_AND;
    case SpvOpAtomicOr: return IR_ATOMIC_OR;
    case SpvOpAtomicXor: return IR_ATOMIC_XOR;
    default: return IR_ATOMIC_EXCHANGE;
    }
}

static ir_ref buffer_atomic(struct spirv_translator *translator,
                            const struct spirv_pointer *pointer, spirv_instruction words)
{
    ir_ref sources[IR_MEMORY_DATA + 2] = {0}, result;
    require(translator, pointer->variable->space == SPACE_MEMORY && pointer->type->scalars == 1,
            "an atomic operation is on no scalar in memory");
    struct ir_inst inst = address(translator, pointer, pointer->flags, IR_LOAD_MEMORY,
                                  pointer->offset.constant, sources);
    inst.width = 1;
    inst.flags = IR_VOLATILE;
    if (opcode_of(words) != SpvOpAtomicLoad) {
        require_writable(translator, pointer);
        inst.op = IR_ATOMIC;
        inst.flags = 0;
        inst.count = ARRAY_LENGTH(sources);
        inst.detail = atomic_operands(translator, words, sources + IR_MEMORY_DATA);
    }
    spirv_emit_access(translator, inst, sources, &result);
    return result;
}

void spirv_translate_atomic(struct spirv_translator *translator, spirv_instruction words)
{
    bool has_result = opcode_of(words) != SpvOpAtomicStore;
    uint32_t first = has_result ? 3 : 1;
    uint32_t semantics =
        spirv_require_feature(translator, FEATURE_MEMORY_SEMANTICS, words, first + 2);
    const struct spirv_pointer *pointer = spirv_pointer_of(translator, words[first]);
    if (has_result)
        require(translator, result_type(translator, words)->scalars == 1, "an atomic is no scalar");
    fence_if(translator, semantics, SpvMemorySemanticsReleaseMask);
    ir_ref result, data[2] = {0};
    if (pointer->texel) {
        enum ir_atomic operation = atomic_operands(translator, words, data);
        result = spirv_image_atomic(translator, pointer->texel, operation, data);
    } else {
        result = buffer_atomic(translator, pointer, words);
    }
    fence_if(translator, semantics, SpvMemorySemanticsAcquireMask);
    if (has_result)
        *spirv_define_result(translator, words) = result;
}

void spirv_translate_array_length(struct spirv_translator *translator, spirv_instruction words)
{
    struct ir_builder *builder = &translator->builder;
    struct spirv_pointer array = *spirv_pointer_of(translator, word(translator, words, 3));
    spirv_step_into(translator, &array, (struct spirv_offset){word(translator, words, 4), IR_NONE});
    require(translator,
            array.variable->space == SPACE_MEMORY && array.variable->has_layout &&
                array.type->array_stride && result_type(translator, words)->scalars == 1,
            "only an array in a buffer has an open length");
    ir_ref sources[IR_MEMORY_DATA], size;
    struct ir_inst inst = address(translator, &array, 0, IR_BUFFER_SIZE, 0, sources);
    inst.width = 1;
    spirv_emit_access(translator, inst, sources, &size);
    if (array.offset.constant)
        size = ir_binary_imm(builder, IR_IMAX,
                             ir_binary_imm(builder, IR_IADD, size, -array.offset.constant), 0);
    *spirv_define_result(translator, words) =
        ir_binary_imm(builder, IR_UDIV, size, array.type->array_stride);
}
