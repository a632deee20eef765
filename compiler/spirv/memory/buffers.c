/* Accesses to what has byte addresses: uniforms, storage buffers, device addresses, shared memory
 * and atomic counters. Scalars of one size that lie side by side form a run of up to 16 bytes,
 * which moves in as few messages as its alignment allows. */
#include "ir/formulas.h"
#include "spirv/memory/memory.h"
#include "spirv/module/ssa.h"

enum { MAX_RUN_BYTES = 16 };

struct access {
    struct spirv_translator *translator;
    struct spirv_pointer pointer; /* Its flags are those of the run. */
    bool stores;
    ir_ref *scalars; /* The first of the run. */
    uint32_t offset, count;
    enum ir_bit_size size;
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

static void emit_on_resource(struct spirv_translator *translator,
                             const struct spirv_pointer *pointer, uint32_t resource,
                             struct ir_inst inst, ir_ref *sources, ir_ref *results)
{
    const struct ir_resource *first = &translator->program->resources.items[resource];
    struct spirv_offset element = pointer->element;
    if (!pointer->variable->has_layout ||
        (!first->bindless && first->array_length == 1 && !pointer->variable->id))
        element = (struct spirv_offset){0};
    inst.index = resource;
    if (!first->bindless) {
        inst.index += MIN(element.constant, first->array_length - 1);
        element.constant = 0;
    }
    bool is_indexed = element.constant || element.dynamic;
    sources[IR_MEMORY_RESOURCE] = is_indexed ? spirv_build_offset(translator, element) : IR_NONE;
    /* Nothing promises that a variable pointer is the same in all channels. */
    if (!pointer->variable->id && ir_varying_indices(translator->builder.shader, &inst, sources))
        inst.flags |= IR_NON_UNIFORM;
    if (pointer->flags & DECORATED_COHERENT && inst.op != IR_LOAD_UBO)
        spirv_make_coherent(translator, resource);
    if (ir_op_is(inst.op, IR_EFFECT))
        spirv_allow_writes(translator, resource);
    spirv_emit_access(translator, inst, sources, results);
}

/* A message names one resource, so each that a variable pointer may lead into gets a branch. */
static void emit_on_each_target(struct spirv_translator *translator,
                                const struct spirv_pointer *pointer, struct ir_inst inst,
                                ir_ref *sources, ir_ref *results)
{
    ir_ref chosen = spirv_bring_into_scope(translator, pointer->variable->chosen);
    uint32_t vars = spirv_new_ssa_vars(translator, inst.width);
    for (uint32_t at = 0; at < inst.width; at++)
        translator->vars.items[vars + at].bit_size = inst.bit_size;
    for (uint32_t which = 0; which < translator->pointer_targets.count; which++) {
        uint32_t resource = translator->pointer_targets.items[which];
        struct spirv_join join;
        count_work(translator, 4);
        spirv_begin_if(translator, &join,
                       ir_binary_imm(&translator->builder, IR_IEQ, chosen, resource));
        emit_on_resource(translator, pointer, resource, inst, sources, results);
        for (uint32_t at = 0; at < inst.width; at++)
            write_ssa_var(translator, vars + at, results[at]);
        spirv_end_if(translator, &join, true);
    }
    for (uint32_t at = 0; at < inst.width; at++)
        results[at] = read_ssa_var(translator, vars + at);
}

void spirv_emit_at(struct spirv_translator *translator, const struct spirv_pointer *pointer,
                   uint32_t offset, struct ir_inst inst, const ir_ref *data, uint32_t data_count,
                   ir_ref *results)
{
    const struct spirv_variable *variable = pointer->variable;
    ir_ref sources[IR_MEMORY_DATA + 4] = {
        spirv_build_offset(translator, (struct spirv_offset){offset, pointer->offset.dynamic})};
    for (uint32_t at = 0; at < data_count; at++)
        sources[IR_MEMORY_DATA + at] = data[at];
    inst.count = IR_MEMORY_DATA + data_count;
    if (pointer->flags & DECORATED_VOLATILE && ir_op_is(inst.op, IR_MUTABLE) &&
        inst.op != IR_BUFFER_SIZE && inst.op != IR_ATOMIC)
        inst.flags |= IR_VOLATILE;
    bool writes = ir_op_is(inst.op, IR_EFFECT);
    require(translator, !writes || variable->space >= SPACE_MEMORY, "a uniform is written");
    if (variable->chosen) {
        emit_on_each_target(translator, pointer, inst, sources, results);
        return;
    }
    uint32_t resource = variable->first;
    if (variable->space == SPACE_GLOBAL)
        resource =
            spirv_global_resource(translator, pointer->flags & ~(writes * DECORATED_READ_ONLY));
    emit_on_resource(translator, pointer, resource, inst, sources, results);
}

/* The lowest two bits of the address at `offset`, with any that is not known set. */
static uint32_t misalignment(const struct access *access, uint32_t offset)
{
    return ((offset + access->pointer.skew) | access->pointer.unknown_bits) % 4;
}

static void load_words(const struct access *access, uint32_t offset, uint32_t count, ir_ref *words)
{
    struct spirv_translator *translator = access->translator;
    const struct spirv_pointer *pointer = &access->pointer;
    const struct spirv_variable *variable = pointer->variable;
    bool uniform = variable->space == SPACE_UNIFORM;
    struct spirv_offset element =
        variable->has_layout ? pointer->element : (struct spirv_offset){0};
    const struct ir_resource *first = &translator->program->resources.items[variable->first];
    if (uniform && !pointer->offset.dynamic && !element.dynamic && !first->bindless) {
        uint32_t resource = variable->first + MIN(element.constant, first->array_length - 1);
        for (uint32_t at = 0; at < count; at++)
            words[at] = ir_leaf(&translator->builder, IR_UNIFORM, resource, offset + 4 * at);
        return;
    }
    spirv_emit_at(translator, pointer, offset,
                  (struct ir_inst){.op = uniform ? IR_LOAD_UBO : IR_LOAD_MEMORY, .width = count},
                  NULL, 0, words);
}

/* Loads the whole words around narrow scalars whose place in them is known. */
static void load_from_words(const struct access *access)
{
    uint32_t bytes = bytes_in(access->size), first = misalignment(access, access->offset);
    uint32_t count = (first + access->count * bytes + 3) / 4;
    struct access aligned = *access;
    /* A device address may itself lie within the word. */
    if (first > access->offset && access->pointer.variable->space == SPACE_GLOBAL) {
        ir_ref start = spirv_bring_into_scope(access->translator, access->pointer.offset.dynamic);
        aligned.pointer.offset.dynamic =
            ir_binary_imm(&access->translator->builder, IR_IADD, start, -(uint64_t)first);
        aligned.offset += first;
    }
    ir_ref words[MAX_RUN_BYTES / 4 + 1];
    for (uint32_t at = 0; at < count; at += 4)
        load_words(&aligned, aligned.offset - first + 4 * at, MIN(count - at, 4), words + at);
    for (uint32_t at = 0, byte = first; at < access->count; at++, byte += bytes)
        access->scalars[at] = spirv_part_of_word(&access->translator->builder, words[byte / 4],
                                                 byte % 4, access->size);
}

/* A uniform can only be read as words, so each scalar is shifted out of its own. */
static void load_by_shifting(const struct access *access)
{
    struct ir_builder *builder = &access->translator->builder;
    for (uint32_t at = 0; at < access->count; at++) {
        struct access aligned = *access;
        ir_ref bits, address = spirv_build_offset(
                         access->translator,
                         (struct spirv_offset){access->offset + at * bytes_in(access->size),
                                               access->pointer.offset.dynamic});
        aligned.pointer.offset.dynamic = ir_binary_imm(builder, IR_IAND, address, ~3u);
        load_words(&aligned, 0, 1, &bits);
        bits =
            spirv_shift_modulo(builder, IR_USHR, bits, ir_binary_imm(builder, IR_ISHL, address, 3));
        access->scalars[at] = spirv_convert(builder, bits, IR_UINT, access->size);
    }
}

/* Moves the run as aligned words, or else in pieces of one word, half a word or one byte. */
static void move_exactly(const struct access *access)
{
    struct spirv_translator *translator = access->translator;
    uint32_t bytes = bytes_in(access->size), total = access->count * bytes;
    for (uint32_t done = 0, moved; done < total; done += moved) {
        uint32_t offset = access->offset + done, rest = total - done;
        enum ir_bit_size size = rest >= 4 ? IR_32_BIT : rest >= 2 ? IR_16_BIT : IR_8_BIT;
        /* Every scalar is aligned to its own size, or to a word. */
        bool aligned =
            bytes >= bytes_in(size) || misalignment(access, offset) % bytes_in(size) == 0;
        uint32_t count = aligned && size == IR_32_BIT ? rest / 4 : 1;
        struct ir_inst inst = {.op = IR_STORE_MEMORY, .flags = aligned ? 0 : IR_UNALIGNED};
        ir_ref pieces[MAX_RUN_BYTES / 4], *scalars = access->scalars + done / bytes;
        moved = count * bytes_in(size);
        if (access->stores) {
            for (uint32_t at = 0; at < moved / bytes; at++)
                require(translator, size_of(&translator->builder, scalars[at]) == access->size,
                        "a store has the wrong type");
            spirv_recast(&translator->builder, scalars, moved / bytes, size, pieces);
            spirv_emit_at(translator, &access->pointer, offset, inst, pieces, count, NULL);
            continue;
        }
        inst.op = IR_LOAD_MEMORY;
        inst.width = 1;
        inst.bit_size = size;
        if (aligned && size == IR_32_BIT)
            load_words(access, offset, count, pieces);
        else
            spirv_emit_at(translator, &access->pointer, offset, inst, NULL, 0, pieces);
        spirv_recast(&translator->builder, pieces, count, access->size, scalars);
    }
}

/* Whether a load may take in the rest of its words. Then neighbouring loads are equal or merge.
 * Nothing may be writing those bytes, and a robust buffer may end among them. */
static bool may_load_more(const struct access *access)
{
    uint32_t flags = access->pointer.flags & (DECORATED_READ_ONLY | DECORATED_COHERENT);
    return flags == DECORATED_READ_ONLY && !access->translator->program->robust;
}

static void move_run(const struct access *access)
{
    struct spirv_translator *translator = access->translator;
    const struct spirv_pointer *pointer = &access->pointer;
    uint32_t bytes = MIN(bytes_in(access->size), 4);
    bool uniform = pointer->variable->space == SPACE_UNIFORM;
    /* Only the shader knows the alignment of a pointer that was a value or has no type. */
    bool is_promised = !pointer->variable->id || translator->is_unvalidated;
    require(translator, is_promised || misalignment(access, access->offset) % bytes == 0,
            "an offset is no multiple of its scalar's size");
    if (!access->stores && access->size == IR_32_BIT)
        load_words(access, access->offset, access->count, access->scalars);
    else if (access->stores || bytes == 4)
        move_exactly(access);
    else if (!pointer->unknown_bits && (uniform || may_load_more(access)))
        load_from_words(access);
    else
        (uniform ? load_by_shifting : move_exactly)(access);
    /* The driver stores a loose boolean as the IR has it. An index may stray to other words. */
    if (access->stores || (uniform && !pointer->variable->has_layout && !pointer->offset.dynamic))
        return;
    for (uint32_t at = 0; access->booleans >> at; at++) {
        if (access->booleans >> at & 1)
            access->scalars[at] =
                ir_binary_imm(&translator->builder, IR_INE, access->scalars[at], 0);
    }
}

static void end_run(struct access *access)
{
    if (access->count)
        move_run(access);
    access->scalars += access->count;
    access->count = access->booleans = 0;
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
        require(access->translator,
                type->kind != TYPE_ARRAY || !type->is_block ||
                    pointer->variable->space == SPACE_GLOBAL,
                "an array of blocks is accessed as a whole");
        for (uint32_t at = 0; at < type->length; at++) {
            struct spirv_pointer part = *pointer;
            spirv_step_into(access->translator, &part, (struct spirv_offset){at, IR_NONE});
            visit(access, &part);
        }
    } else {
        uint32_t bytes = bytes_in(type->bit_size);
        uint32_t stride = pointer->component_stride ? pointer->component_stride : bytes;
        for (uint32_t at = 0; at < type->scalars; at++) {
            uint32_t offset = pointer->offset.constant + at * stride,
                     length = bytes * access->count;
            if (!length || length == MAX_RUN_BYTES || type->bit_size != access->size ||
                offset != access->offset + length) {
                end_run(access);
                access->offset = offset;
                access->size = type->bit_size;
                access->pointer.flags = pointer->flags;
            }
            /* A run is read-only if all of it is. It has any other decoration that a part has. */
            access->pointer.flags |= pointer->flags & ~DECORATED_READ_ONLY;
            access->pointer.flags &= pointer->flags | ~DECORATED_READ_ONLY;
            access->booleans |= (uint32_t)(type->scalar == IR_BOOL) << access->count++;
        }
    }
}

void spirv_load_buffer(struct spirv_translator *translator, const struct spirv_pointer *pointer,
                       ir_ref *scalars)
{
    struct access access = {translator, *pointer, .scalars = scalars};
    visit(&access, pointer);
    end_run(&access);
}

void spirv_store_buffer(struct spirv_translator *translator, const struct spirv_pointer *pointer,
                        const ir_ref *scalars)
{
    require(translator, !pointer->type->has_handles, "a uniform is written");
    struct access access = {translator, *pointer, true, .scalars = (ir_ref *)scalars};
    visit(&access, pointer);
    end_run(&access);
}

void spirv_translate_array_length(struct spirv_translator *translator, spirv_instruction words)
{
    struct ir_builder *builder = &translator->builder;
    bool is_untyped = opcode_of(words) == OP_UNTYPED_ARRAY_LENGTH;
    struct spirv_pointer array =
        *spirv_pointer_of(translator, word(translator, words, 3 + is_untyped));
    if (is_untyped)
        spirv_retype(translator, &array, spirv_type_of(translator, words[3]));
    spirv_step_into(translator, &array,
                    (struct spirv_offset){word(translator, words, 4 + is_untyped), IR_NONE});
    const struct spirv_type *type = result_type(translator, words);
    require(translator,
            array.variable->space == SPACE_MEMORY && array.variable->has_layout &&
                array.type->array_stride && type->scalars == 1,
            "only an array in a buffer has an open length");
    ir_ref size;
    array.flags = 0;
    array.offset.dynamic = IR_NONE;
    spirv_emit_at(translator, &array, 0, (struct ir_inst){.op = IR_BUFFER_SIZE, .width = 1}, NULL,
                  0, &size);
    /* A surface covers whole words. The driver adds the padding once more to the size that it
     * states, so that the lowest two bits give the true one. */
    if ((array.type->array_stride | array.offset.constant) % 4) {
        ir_ref padding = ir_unary(builder, IR_INEG, ir_binary_imm(builder, IR_IAND, size, 3));
        size = ir_binary(builder, IR_IADD, ir_binary_imm(builder, IR_IAND, size, ~3u), padding);
    }
    if (array.offset.constant)
        size = ir_binary_imm(builder, IR_IMAX,
                             ir_binary_imm(builder, IR_IADD, size, -array.offset.constant), 0);
    size = ir_binary_imm(builder, IR_UDIV, size, array.type->array_stride);
    *spirv_define_result(translator, words) = spirv_convert(builder, size, IR_UINT, type->bit_size);
}
