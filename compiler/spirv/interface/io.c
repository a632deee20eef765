/* Reads inputs and writes outputs, at the locations that locations.c chose. */
#include "ir/formulas.h"
#include "spirv/interface/interface.h"
#include "spirv/module/ssa.h"

#include <spirv/unified1/GLSL.std.450.h>

void spirv_refuse_slots(struct spirv_translator *translator)
{
    refuse(translator->arena,
           "the %s is over the limit of %d varyings, 64 attributes or %d targets",
           stage_name(translator->stage), IR_SLOT_COUNT - IR_SLOT_GENERIC, IR_TARGET_COUNT);
}

static uint32_t location_of(struct spirv_translator *translator,
                            const struct spirv_io_scalar *scalar)
{
    if (scalar->location == NO_LOCATION)
        spirv_refuse_slots(translator);
    return scalar->location;
}

/* How many scalars, from `first` on, lie side by side in one slot. A wide one moves alone. */
static uint32_t run_length(const struct spirv_io_scalar *first, uint32_t most)
{
    uint32_t count = 1;
    most = first->bit_size == IR_64_BIT ? 1 : most;
    while (count < most && first[count].built_in == ABSENT && first[count].bit_size != IR_64_BIT &&
           first[count].location == first->location + count && first[count].location % 4)
        count++;
    return count;
}

static struct ir_inst entry_access(struct spirv_translator *translator,
                                   const struct spirv_pointer *pointer, unsigned op,
                                   const struct spirv_io_scalar *scalar, ir_ref *sources)
{
    require(translator, pointer->vertex || pointer->variable->of_patch, "a varying has no vertex");
    sources[IR_ENTRY_VERTEX] = spirv_bring_into_scope(translator, pointer->vertex);
    sources[IR_ENTRY_SLOT] = spirv_bring_into_scope(translator, pointer->offset.dynamic);
    if (location_of(translator, scalar) / 4 + pointer->further_slots >= IR_SLOT_COUNT)
        spirv_refuse_slots(translator);
    return (struct ir_inst){.op = op,
                            .count = IR_ENTRY_DATA,
                            .index = scalar->location,
                            .detail = 1 + pointer->further_slots};
}

static ir_ref default_barycentric(struct spirv_translator *translator, uint32_t flags)
{
    unsigned mode = flags & DECORATED_LINEAR ? IR_LINEAR_PIXEL : IR_PERSPECTIVE_PIXEL;
    if (flags & DECORATED_SAMPLE)
        mode += IR_PERSPECTIVE_SAMPLE;
    else if (flags & DECORATED_CENTROID)
        mode += IR_PERSPECTIVE_CENTROID;
    return ir_leaf(&translator->builder, IR_BARYCENTRIC, mode, 0);
}

/* In sixteenths of a pixel. The hardware cannot reach +0.5. */
static ir_ref pixel_offset(struct ir_builder *builder, ir_ref offset)
{
    return ir_binary_imm(builder, IR_IMIN,
                         ir_unary(builder, IR_F2I, ir_fmul_imm(builder, offset, 16)), 7);
}

static ir_ref chosen_barycentric(struct spirv_translator *translator, spirv_instruction words,
                                 uint32_t flags)
{
    struct ir_builder *builder = &translator->builder;
    if (words[4] == GLSLstd450InterpolateAtCentroid)
        return default_barycentric(translator, (flags & DECORATED_LINEAR) | DECORATED_CENTROID);
    struct ir_inst inst = {
        .op = IR_BARYCENTRIC_AT_SAMPLE, .count = 1, .index = !!(flags & DECORATED_LINEAR)};
    if (words[4] == GLSLstd450InterpolateAtSample)
        return ir_emit(builder, inst, spirv_words_of(translator, word(translator, words, 6), 1));
    const ir_ref *offset = spirv_words_of(translator, word(translator, words, 6), 2);
    ir_ref x = pixel_offset(builder, offset[0]);
    ir_ref y = pixel_offset(builder, spirv_flip_vertically(translator, offset[1]));
    inst.op = IR_BARYCENTRIC_AT_OFFSET;
    inst.count = 2;
    return ir_emit(builder, inst, (ir_ref[]){x, y});
}

static ir_ref load_fragment_input(struct spirv_translator *translator,
                                  const struct spirv_io_scalar *scalar, uint32_t location)
{
    if (scalar->flags & DECORATED_PER_VERTEX)
        spirv_unsupported(translator, "per-vertex inputs of a fragment shader");
    if (scalar->flags & DECORATED_FLAT)
        return ir_leaf(&translator->builder, IR_INPUT, location, 0);
    /* A pipeline turns sample shading on in order to have its inputs at each sample. */
    uint32_t flags =
        scalar->flags | (translator->linker->input->sample_shading ? DECORATED_SAMPLE : 0);
    ir_ref barycentric = translator->interpolation
                             ? chosen_barycentric(translator, translator->interpolation, flags)
                             : default_barycentric(translator, flags);
    return ir_emit(&translator->builder,
                   (struct ir_inst){.op = IR_INTERPOLATE, .count = 1, .index = location},
                   &barycentric);
}

/* Loads the words of one scalar, or of a run of up to `most`. Gives the number of scalars. */
static uint32_t load_words(struct spirv_translator *translator, const struct spirv_pointer *pointer,
                           const struct spirv_io_scalar *io, uint32_t most, ir_ref words[4])
{
    if (io->built_in != ABSENT) {
        for (uint32_t at = 0; at < words_in(io->bit_size); at++)
            words[at] = at ? ir_const(&translator->builder, 0)
                           : spirv_load_built_in(translator, io->built_in, io->location);
        return 1;
    }
    if (translator->stage == STAGE_VERTEX || translator->stage == STAGE_FRAGMENT) {
        for (uint32_t at = 0; at < words_in(io->bit_size); at++) {
            uint32_t location = location_of(translator, io) + at;
            words[at] = translator->stage == STAGE_FRAGMENT
                            ? load_fragment_input(translator, io, location)
                            : ir_leaf(&translator->builder, IR_INPUT, location, 0);
        }
        return 1;
    }
    bool own = pointer->variable->storage == SpvStorageClassOutput;
    ir_ref sources[IR_ENTRY_DATA];
    struct ir_inst inst =
        entry_access(translator, pointer, own ? IR_LOAD_OUTPUT : IR_LOAD_INPUT, io, sources);
    uint32_t run = run_length(io, most);
    inst.width = run * words_in(io->bit_size);
    ir_emit_vector(&translator->builder, inst, sources, words);
    return run;
}

void spirv_load_io(struct spirv_translator *translator, const struct spirv_pointer *pointer,
                   ir_ref *scalars)
{
    const struct spirv_io_scalar *io = pointer->variable->io + pointer->offset.constant;
    uint32_t count = pointer->type->scalars;
    for (uint32_t at = 0, run; at < count; at += run) {
        ir_ref words[4] = {0};
        run = load_words(translator, pointer, &io[at], count - at, words);
        for (uint32_t which = 0; which < run; which++)
            scalars[at + which] = spirv_from_words(&translator->builder, words + which,
                                                   io[at + which].type, io[at + which].bit_size);
    }
}

/* Whether the next stage or fixed function takes this scalar. If so, notes an invariant `value`. */
static bool is_live_output(struct spirv_translator *translator,
                           const struct spirv_io_scalar *scalar, ir_ref value)
{
    switch (scalar->built_in) {
    case ABSENT: break;
    /* Elements past those that the hardware has, or that the module says it uses. */
    case SpvBuiltInSampleMask:
    case SpvBuiltInClipDistance:
    case SpvBuiltInCullDistance: return false;
    default: spirv_refuse_built_in(translator, scalar->built_in);
    }
    if (scalar->flags & DECORATED_INVARIANT)
        *APPEND(translator->arena, translator->invariants) = value;
    return true;
}

void spirv_store_io(struct spirv_translator *translator, const struct spirv_pointer *pointer,
                    const ir_ref *scalars)
{
    require(translator, pointer->variable->storage == SpvStorageClassOutput, "an input is written");
    const struct spirv_io_scalar *io = pointer->variable->io + pointer->offset.constant;
    uint32_t count = pointer->type->scalars;
    for (uint32_t at = 0, run; at < count; at += run) {
        run = 1;
        if (!is_live_output(translator, &io[at], scalars[at]))
            continue;
        ir_ref sources[IR_ENTRY_DATA + 4];
        struct ir_inst inst = entry_access(translator, pointer, IR_STORE_OUTPUT, &io[at], sources);
        run = run_length(&io[at], count - at);
        for (uint32_t which = 0; which < run; which++) {
            require(translator,
                    size_of(&translator->builder, scalars[at + which]) == io[at + which].bit_size,
                    "a store has the wrong type");
            inst.count += spirv_to_words(&translator->builder, scalars[at + which],
                                         io[at + which].type, sources + inst.count);
            if (which)
                is_live_output(translator, &io[at + which], scalars[at + which]);
        }
        ir_emit(&translator->builder, inst, sources);
    }
}

void spirv_write_outputs(struct spirv_translator *translator)
{
    ir_ref values[IR_LOCATION_COUNT];
    uint32_t stored_at[IR_LOCATION_COUNT], end = 0, own_location = translator->builder.location;
    for (uint32_t which = 0; which < translator->outputs.count; which++) {
        const struct spirv_variable *variable = translator->outputs.items[which];
        if (variable->space != SPACE_SSA)
            continue;
        count_work(translator, variable->io_count);
        for (uint32_t at = 0; at < variable->io_count; at++) {
            ir_ref value = current_definition(translator, variable->first + at);
            if (inst_at(translator, value)->op == IR_NOP ||
                inst_at(translator, value)->op == IR_UNDEF ||
                !is_live_output(translator, &variable->io[at], value))
                continue;
            uint32_t location = location_of(translator, &variable->io[at]);
            ir_ref words[2];
            translator->builder.location = translator->vars.items[variable->first + at].stored_at;
            uint32_t count =
                spirv_to_words(&translator->builder, value, variable->io[at].type, words);
            count = MIN(count, words_in(variable->io[at].bit_size));
            while (end < location + count)
                values[end++] = IR_NONE;
            for (uint32_t part = 0; part < count; part++) {
                values[location + part] = words[part];
                stored_at[location + part] = translator->builder.location;
            }
        }
    }
    translator->builder.location = own_location;
    for (uint32_t location = 0; location < end; location++) {
        if (values[location])
            ir_emit(&translator->builder,
                    (struct ir_inst){.op = IR_OUTPUT,
                                     .count = 1,
                                     .index = location,
                                     .location = stored_at[location]},
                    &values[location]);
    }
}
