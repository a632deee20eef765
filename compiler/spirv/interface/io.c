/* Reads inputs and writes outputs, at the locations that interface.c chose. */
#include "ir/formulas.h"
#include "spirv/cells.h"

#include <spirv/unified1/GLSL.std.450.h>

void refuse_slots(struct translator *translator)
{
    refuse(translator->arena,
           "the %s is over the limit of %d varyings, 64 attributes or %d targets",
           stage_name(translator->stage), IR_SLOT_COUNT - IR_SLOT_GENERIC, IR_TARGET_COUNT);
}

static uint32_t location_of(struct translator *translator, const struct port *port)
{
    if (port->location == NO_LOCATION)
        refuse_slots(translator);
    return port->location;
}

/* How many ports, from `first` on, lie side by side in one slot. */
static uint32_t run_length(const struct port *first, uint32_t most)
{
    uint32_t count = 1;
    while (count < most && first[count].built_in == ABSENT &&
           first[count].location == first->location + count && first[count].location % 4)
        count++;
    return count;
}

static struct ir_inst entry_access(struct translator *translator, const struct pointer *pointer,
                                   unsigned op, const struct port *port, ir_ref *sources)
{
    require(translator, pointer->vertex || pointer->variable->of_patch, "a varying has no vertex");
    sources[IR_ENTRY_VERTEX] = in_scope(translator, pointer->vertex);
    sources[IR_ENTRY_SLOT] = in_scope(translator, pointer->offset.dynamic);
    if (location_of(translator, port) / 4 + pointer->further_slots >= IR_SLOT_COUNT)
        refuse_slots(translator);
    return (struct ir_inst){.op = op,
                            .count = IR_ENTRY_DATA,
                            .index = port->location,
                            .detail = 1 + pointer->further_slots};
}

static ir_ref default_barycentric(struct translator *translator, uint32_t flags)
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

static ir_ref chosen_barycentric(struct translator *translator, instruction words, uint32_t flags)
{
    struct ir_builder *builder = &translator->builder;
    if (words[4] == GLSLstd450InterpolateAtCentroid)
        return default_barycentric(translator, (flags & DECORATED_LINEAR) | DECORATED_CENTROID);
    struct ir_inst inst = {
        .op = IR_BARYCENTRIC_AT_SAMPLE, .count = 1, .index = !!(flags & DECORATED_LINEAR)};
    if (words[4] == GLSLstd450InterpolateAtSample)
        return ir_emit(builder, inst, scalars_of(translator, words, 6, 1));
    const ir_ref *offset = scalars_of(translator, words, 6, 2);
    ir_ref x = pixel_offset(builder, offset[0]);
    ir_ref y = pixel_offset(builder, flip_vertically(translator, offset[1]));
    inst.op = IR_BARYCENTRIC_AT_OFFSET;
    inst.count = 2;
    return ir_emit(builder, inst, (ir_ref[]){x, y});
}

static ir_ref load_fragment_input(struct translator *translator, const struct port *port)
{
    uint32_t location = location_of(translator, port);
    if (port->flags & DECORATED_PER_VERTEX)
        unsupported(translator, "per-vertex inputs of a fragment shader");
    if (port->flags & DECORATED_FLAT)
        return ir_leaf(&translator->builder, IR_INPUT, location, 0);
    /* A pipeline turns sample shading on in order to have its inputs at each sample. */
    uint32_t flags =
        port->flags | (translator->linker->input->sample_shading ? DECORATED_SAMPLE : 0);
    ir_ref barycentric = translator->interpolation
                             ? chosen_barycentric(translator, translator->interpolation, flags)
                             : default_barycentric(translator, flags);
    return ir_emit(&translator->builder,
                   (struct ir_inst){.op = IR_INTERPOLATE, .count = 1, .index = location},
                   &barycentric);
}

/* Whether the pointer is to all the vertices, which were then accessed one by one. */
static bool access_vertices(struct translator *translator, const struct pointer *pointer,
                            ir_ref *scalars, bool stores)
{
    if (!pointer->variable->per_vertex || pointer->vertex)
        return false;
    for (uint32_t at = 0; at < pointer->type->length; at++) {
        struct pointer vertex = *pointer;
        spend(translator, 1);
        step_into(translator, &vertex, (struct sum){at, IR_NONE});
        ir_ref *own = scalars + (size_t)at * vertex.type->scalars;
        if (stores)
            store_ports(translator, &vertex, own);
        else
            load_ports(translator, &vertex, own);
    }
    return true;
}

void load_ports(struct translator *translator, const struct pointer *pointer, ir_ref *scalars)
{
    if (access_vertices(translator, pointer, scalars, false))
        return;
    const struct port *ports = pointer->variable->ports + pointer->offset.constant;
    uint32_t count = pointer->type->scalars;
    for (uint32_t at = 0, run; at < count; at += run) {
        run = 1;
        if (ports[at].built_in != ABSENT) {
            scalars[at] = load_built_in(translator, ports[at].built_in, ports[at].location);
        } else if (translator->stage == STAGE_FRAGMENT) {
            scalars[at] = load_fragment_input(translator, &ports[at]);
        } else if (translator->stage == STAGE_VERTEX) {
            scalars[at] =
                ir_leaf(&translator->builder, IR_INPUT, location_of(translator, &ports[at]), 0);
        } else {
            bool own = pointer->variable->storage == SpvStorageClassOutput;
            ir_ref sources[IR_ENTRY_DATA];
            struct ir_inst inst = entry_access(
                translator, pointer, own ? IR_LOAD_OUTPUT : IR_LOAD_INPUT, &ports[at], sources);
            inst.width = run = run_length(&ports[at], count - at);
            ir_emit_vector(&translator->builder, inst, sources, scalars + at);
        }
    }
}

/* Whether a written port goes anywhere. */
static bool is_handed_on(struct translator *translator, const struct port *port, ir_ref value)
{
    switch (port->built_in) {
    case ABSENT: break;
    /* Elements past those that the hardware has, or that the module says it uses. */
    case SpvBuiltInSampleMask:
    case SpvBuiltInClipDistance:
    case SpvBuiltInCullDistance: return false;
    default: refuse_built_in(translator, port->built_in);
    }
    if (port->flags & DECORATED_INVARIANT)
        *APPEND(translator->arena, translator->invariants) = value;
    return true;
}

void store_ports(struct translator *translator, const struct pointer *pointer,
                 const ir_ref *scalars)
{
    require(translator, pointer->variable->storage == SpvStorageClassOutput, "an input is written");
    if (access_vertices(translator, pointer, (ir_ref *)scalars, true))
        return;
    const struct port *ports = pointer->variable->ports + pointer->offset.constant;
    uint32_t count = pointer->type->scalars;
    for (uint32_t at = 0, run; at < count; at += run) {
        run = 1;
        if (!is_handed_on(translator, &ports[at], scalars[at]))
            continue;
        ir_ref sources[IR_ENTRY_DATA + 4];
        struct ir_inst inst =
            entry_access(translator, pointer, IR_STORE_OUTPUT, &ports[at], sources);
        run = run_length(&ports[at], count - at);
        for (uint32_t which = 0; which < run; which++) {
            sources[inst.count++] = scalars[at + which];
            if (which)
                is_handed_on(translator, &ports[at + which], scalars[at + which]);
        }
        ir_emit(&translator->builder, inst, sources);
    }
}

void translate_interpolation(struct translator *translator, instruction words)
{
    const struct pointer *pointer = pointer_of(translator, word(translator, words, 5));
    require(translator,
            translator->stage == STAGE_FRAGMENT && pointer->variable->space == SPACE_PORTS &&
                pointer->type->scalars == result_type(translator, words)->scalars,
            "only an input of a fragment shader can be interpolated");
    ir_ref *scalars = new_scalars(translator, pointer->type->scalars);
    translator->interpolation = words;
    load(translator, pointer, scalars);
    translator->interpolation = NULL;
    define_value(translator, words[2], (struct value){pointer->type, scalars});
}

void write_outputs(struct translator *translator)
{
    ir_ref values[IR_LOCATION_COUNT];
    uint32_t end = 0;
    for (uint32_t which = 0; which < translator->outputs.count; which++) {
        const struct variable *variable = translator->outputs.items[which];
        spend(translator, variable->port_count);
        for (uint32_t at = 0; at < variable->port_count; at++) {
            ir_ref value = peek_cell(translator, variable->first + at);
            if (inst_at(translator, value)->op == IR_NOP ||
                inst_at(translator, value)->op == IR_UNDEF ||
                !is_handed_on(translator, &variable->ports[at], value))
                continue;
            uint32_t location = location_of(translator, &variable->ports[at]);
            while (end <= location)
                values[end++] = IR_NONE;
            values[location] = value;
        }
    }
    for (uint32_t location = 0; location < end; location++) {
        if (values[location])
            ir_emit(&translator->builder,
                    (struct ir_inst){.op = IR_OUTPUT, .count = 1, .index = location},
                    &values[location]);
    }
}
