/* Three sweeps: each instruction's own shape; the nesting of markers, which gives the end of every
 * value's scope; then sources and meaning. Each may rely on what the ones before have checked. */
#include "ir/validate.h"

#include "ir/builder.h"
#include "ir/form.h"
#include "ir/text.h"

#include <stdarg.h>

struct place {
    ir_ref block; /* The marker that opened the arm or body that holds the instruction, or 0. */
    ir_ref end;   /* Of a marker that opens a block: the marker that closes it. */
    ir_ref loop;  /* Of a marker that opens a block: the innermost loop at or around it. */
    /* A loop's breaks are a chain from its `end_loop`. The `loop` holds the last of them. */
    ir_ref next_break;
};

struct validator {
    struct arena *arena;
    const struct ir_shader *shader;
    ir_ref at;
    struct place *places;
    ir_ref phi_marker;   /* The marker that a phi here would belong to, or 0. */
    ir_ref first_output; /* Since the last `emit_vertex`. */
    ir_ref end_vertices;
    ir_ref outputs[IR_LOCATION_COUNT];
};

__attribute__((format(printf, 2, 3))) static _Noreturn void fault(const struct validator *validator,
                                                                  const char *format, ...)
{
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    refuse(validator->arena, "%s", message);
}

#define REQUIRE(condition, ...) ((condition) ? (void)0 : fault(validator, __VA_ARGS__))

static void check_operands(const struct validator *validator, const struct ir_inst *inst)
{
    const ir_ref *sources = ir_sources(validator->shader, inst);
    unsigned stray = 0;
    for (unsigned which = 0; which < inst->count; which++) {
        REQUIRE(sources[which] < validator->shader->count, "there is no %%%u", sources[which]);
        stray += sources[which] != IR_NONE;
    }
    struct ir_inst rest = *inst;
    struct ir_operand operand;
    bool is_plain_list = ir_op_is(inst->op, IR_VARIADIC);
    for (unsigned which = 0; !is_plain_list && ir_operand_of(inst->op, which, &operand); which++) {
        if (operand.kind == IR_OPERAND_SOURCE) {
            bool present = ir_source(validator->shader, inst, operand.place) != IR_NONE;
            REQUIRE(present || operand.optional, "`%s` is missing", operand.label);
            stray -= present;
        } else {
            REQUIRE(!operand.words || ir_word(operand.words, ir_get_immediate(inst, &operand)),
                    "there is no such `%s`", operand.label);
            ir_set_immediate(&rest, &operand, 0);
        }
    }
    if (is_plain_list)
        REQUIRE(stray == inst->count, "a source is missing");
    else
        REQUIRE(!stray, "it has a source too many");
    REQUIRE(!inst->count || sources[inst->count - 1], "its last source is absent");
    REQUIRE(!rest.index && !rest.detail, "unused bits of its immediates are set");
}

static void check_shape(const struct validator *validator, const struct ir_inst *inst)
{
    const struct ir_shader *shader = validator->shader;
    REQUIRE(inst->op < IR_OP_COUNT, "there is no such opcode");
    REQUIRE((inst->op == IR_END) == (validator->at + 1 == shader->count),
            "`end` must be the last instruction, and only that");
    bool listed = inst->count > IR_INLINE_SOURCES;
    REQUIRE(!listed || (uint64_t)inst->src[0] + inst->count <= shader->lists.count,
            "its sources lie outside the shader's lists");
    for (unsigned which = listed ? 1 : inst->count; which < IR_INLINE_SOURCES; which++)
        REQUIRE(!inst->src[which], "an unused source is set");
    if (ir_op_is(inst->op, IR_VECTOR))
        REQUIRE(inst->width >= 1 && inst->width <= (inst->op == IR_TEXTURE ? IR_MAX_WIDTH : 4),
                "a vector has 1 to 4 components, and a sparse texture 5");
    else
        REQUIRE(!inst->width, "only a vector has a width");
    bool accesses_memory = ir_op_is(inst->op, IR_MUTABLE);
    bool has_resource = inst->op == IR_TEXTURE || ir_op_is(inst->op, IR_BUFFER | IR_IMAGE);
    bool may_be_unaligned = inst->op == IR_LOAD_MEMORY || inst->op == IR_STORE_MEMORY;
    REQUIRE(inst->bit_size < IR_BIT_SIZE_COUNT, "there is no such bit size");
    REQUIRE(!(inst->flags &
              ~(IR_EXACT | (accesses_memory ? IR_VOLATILE : 0) |
                (may_be_unaligned ? IR_UNALIGNED : 0) | (has_resource ? IR_NON_UNIFORM : 0))),
            "it has a flag that does not suit it");
    check_operands(validator, inst);
}

/* Until the loop ends, its breaks are a ring, in which the last leads to the first. */
static void add_break(struct validator *validator, ir_ref loop)
{
    struct place *places = validator->places;
    ir_ref at = validator->at, last = places[loop].next_break;
    places[at].next_break = last ? places[last].next_break : at;
    if (last)
        places[last].next_break = at;
    places[loop].next_break = at;
}

static void cut_ring(struct place *places, ir_ref loop, ir_ref end_loop)
{
    ir_ref last = places[loop].next_break;
    places[end_loop].next_break = places[last].next_break;
    places[last].next_break = IR_NONE;
}

static void check_nesting(struct validator *validator)
{
    const struct ir_inst *insts = validator->shader->insts;
    struct place *places = validator->places;
    ir_ref block = IR_NONE;
    unsigned depth = 0;
    for (ir_ref at = validator->at = 1; at < validator->shader->count; validator->at = ++at) {
        unsigned op = insts[at].op, open = insts[block].op;
        places[at].block = block;
        if (op == IR_ELSE || op == IR_END_IF || op == IR_END_LOOP) {
            REQUIRE(op == IR_END_LOOP ? open == IR_LOOP
                                      : open == IR_IF || (open == IR_ELSE && op == IR_END_IF),
                    "it closes nothing of its kind");
            places[block].end = at;
            if (op == IR_END_LOOP)
                cut_ring(places, block, at);
            block = places[block].block;
            if (op == IR_ELSE)
                places[at].block = block;
            depth--;
        }
        if (op == IR_IF || op == IR_ELSE || op == IR_LOOP) {
            places[at].loop = op == IR_LOOP ? at : places[block].loop;
            block = at;
            REQUIRE(++depth <= IR_MAX_NESTING, "it is nested over %d levels deep", IR_MAX_NESTING);
        } else if (op == IR_BREAK_IF) {
            REQUIRE(places[block].loop, "it is in no loop");
            add_break(validator, places[block].loop);
        }
    }
    validator->at = block;
    REQUIRE(!block, "it is never closed");
    places[IR_NONE].end = validator->shader->count;
}

/* `where` is the place at which the value is read: for a phi, the end of one way into it. */
static void check_source(const struct validator *validator, ir_ref value, ir_ref where)
{
    const struct ir_inst *user = &validator->shader->insts[validator->at];
    const struct ir_inst *source = &validator->shader->insts[value];
    REQUIRE(ir_ops[source->op].result != IR_VOID, "%%%u, a %s, gives no value", value,
            ir_ops[source->op].name);
    bool floating = ir_op_is(source->op, IR_FLOATING);
    REQUIRE(value < (floating ? MAX(where, validator->at) : where), "%%%u is not defined by then",
            value);
    REQUIRE(floating || where <= validator->places[validator->places[value].block].end,
            "%%%u is out of scope", value);
    REQUIRE(ir_op_is(source->op, IR_VECTOR) == (user->op == IR_COMPONENT),
            "%%%u: `component` reads vectors, and nothing else does", value);
    REQUIRE(ir_op_is(source->op, IR_BARYCENTRICS) == (user->op == IR_INTERPOLATE),
            "%%%u: `interpolate` reads barycentrics, and nothing else does", value);
}

static void check_phi(const struct validator *validator, const struct ir_inst *inst)
{
    const struct place *places = validator->places;
    const ir_ref *sources = ir_sources(validator->shader, inst);
    ir_ref marker = validator->phi_marker;
    REQUIRE(marker, "a phi must follow `end_if`, `loop` or `end_loop`");
    unsigned op = validator->shader->insts[marker].op;
    if (op == IR_END_LOOP) {
        ir_ref way = places[marker].next_break;
        unsigned which = 0;
        for (; way && which < inst->count; way = places[way].next_break)
            check_source(validator, sources[which++], way);
        REQUIRE(!way && which == inst->count, "it must have one source for each `break_if`");
        return;
    }
    REQUIRE(inst->count == 2, "it must have two sources");
    ir_ref opening = places[marker].block;
    bool has_else = op == IR_END_IF && validator->shader->insts[opening].op == IR_ELSE;
    check_source(validator, sources[0], has_else ? opening : marker);
    check_source(validator, sources[1],
                 op == IR_LOOP ? places[marker].end
                 : has_else    ? marker
                               : opening);
}

static void check_sources(const struct validator *validator, const struct ir_inst *inst)
{
    const ir_ref *sources = ir_sources(validator->shader, inst);
    for (unsigned which = 0; which < inst->count; which++) {
        if (!sources[which])
            continue;
        check_source(validator, sources[which], validator->at);
        const struct ir_inst *source = &validator->shader->insts[sources[which]];
        if (ir_source_type(inst->op, which) == IR_BOOL) {
            REQUIRE(source->op == IR_CONST ? source->index == 0 || source->index == IR_TRUE
                                           : ir_ops[source->op].result != IR_FLOAT,
                    "%%%u is no boolean", sources[which]);
        }
    }
}

static const struct ir_resource *check_resource(const struct validator *validator,
                                                const struct ir_inst *inst)
{
    const struct ir_program *program = validator->shader->program;
    REQUIRE(program && inst->index < program->resources.count, "there is no resource %u",
            inst->index);
    const struct ir_resource *resource = &program->resources.items[inst->index];
    REQUIRE(resource->kind < IR_RESOURCE_KIND_COUNT &&
                ir_ops[inst->op].resources & 1u << resource->kind,
            "resource %u is of the wrong kind", inst->index);
    REQUIRE(resource->kind != IR_RESOURCE_SHARED || validator->shader->stage == STAGE_COMPUTE,
            "only a CS has shared memory");
    REQUIRE(!(resource->access & IR_READ_ONLY) || !ir_op_is(inst->op, IR_EFFECT),
            "resource %u is read-only", inst->index);
    return resource;
}

static void check_no_gap(const struct validator *validator, const struct ir_inst *inst,
                         unsigned first, unsigned count)
{
    for (unsigned which = first + 1; which < first + count; which++) {
        REQUIRE(ir_source(validator->shader, inst, which - 1) ||
                    !ir_source(validator->shader, inst, which),
                "a vector among its sources has a gap");
    }
}

static void check_texture(const struct validator *validator, const struct ir_inst *inst,
                          const struct ir_resource *resource)
{
    const struct ir_shader *shader = validator->shader;
    union ir_texture texture = {.bits = inst->detail};
    unsigned kind = texture.kind;
    bool asks_shape = kind == IR_QUERY_SIZE || kind == IR_QUERY_SAMPLES;
    REQUIRE(resource->kind == IR_RESOURCE_TEXTURE || asks_shape ||
                (kind == IR_FETCH && inst->width == IR_MAX_WIDTH),
            "an image cannot be sampled");
    REQUIRE(shader->stage >= STAGE_FRAGMENT || (kind > IR_SAMPLE_BIAS && kind != IR_QUERY_LOD),
            "only a FS or CS has an implicit level of detail");
    REQUIRE(asks_shape || ir_source(shader, inst, IR_TEXTURE_COORDINATE), "it has no coordinate");
    check_no_gap(validator, inst, IR_TEXTURE_COORDINATE, 4);
    check_no_gap(validator, inst, IR_TEXTURE_DDX, 3);
    check_no_gap(validator, inst, IR_TEXTURE_DDY, 3);
    bool across = ir_source(shader, inst, IR_TEXTURE_DDX);
    bool down = ir_source(shader, inst, IR_TEXTURE_DDY);
    REQUIRE(kind == IR_SAMPLE_GRADIENT ? across && down : !down && (!across || kind == IR_GATHER),
            "gradients belong to sample_gradient, which needs both");
    REQUIRE(!texture.gather_component || kind == IR_GATHER, "only a gather picks a component");
    bool has_offsets = texture.offset_u || texture.offset_v || texture.offset_r;
    REQUIRE(kind < IR_FETCH || !has_offsets, "a fetch or a query takes no offsets");
    REQUIRE(!ir_source(shader, inst, IR_TEXTURE_OFFSETS) || (kind < IR_GATHER && !has_offsets),
            "`offsets` belongs to a sample that has no constant ones");
}

static void check_atomic(const struct validator *validator, const struct ir_inst *inst,
                         unsigned first_data)
{
    unsigned wanted = inst->detail == IR_ATOMIC_COMPARE_EXCHANGE ? 2 : 1;
    REQUIRE(inst->count == first_data + wanted, "it takes %u values as data", wanted);
    REQUIRE(inst->width == 1, "it gives one value");
}

static void check_entry(const struct validator *validator, const struct ir_inst *inst)
{
    bool stores = inst->op == IR_STORE_OUTPUT;
    REQUIRE(!stores || inst->count > IR_ENTRY_DATA, "it stores nothing");
    REQUIRE(inst->index % 4 + (stores ? inst->count - IR_ENTRY_DATA : inst->width) <= 4,
            "it reaches past the end of its slot");
    REQUIRE(inst->detail >= 1 && (uint64_t)inst->index / 4 + inst->detail <= IR_SLOT_COUNT,
            "it must reach at least one slot, and none past the last");
    REQUIRE(validator->shader->stage != STAGE_GEOMETRY ||
                ir_source(validator->shader, inst, IR_ENTRY_VERTEX),
            "a GS has no patch inputs");
}

static void check_output(struct validator *validator, const struct ir_inst *inst)
{
    enum stage stage = validator->shader->stage;
    ir_ref at = validator->at;
    REQUIRE(inst->index <
                (stage == STAGE_FRAGMENT ? IR_LOCATION_SAMPLE_MASK + 1 : IR_LOCATION_COUNT),
            "there is no such location");
    REQUIRE(stage == STAGE_GEOMETRY || !validator->places[at].block, "it is inside control flow");
    if (!validator->first_output)
        validator->first_output = at;
    REQUIRE(validator->outputs[inst->index] < validator->first_output,
            "the location is written twice");
    validator->outputs[inst->index] = at;
}

/* In a geometry shader, the outputs that wait for a vertex share their block with what follows. */
static void check_vertex_block(struct validator *validator, unsigned op)
{
    const struct place *places = validator->places;
    ir_ref waiting = validator->first_output, at = validator->at;
    if (waiting && (op == IR_OUTPUT || op == IR_EMIT_VERTEX || op == IR_END_VERTICES) &&
        (op == IR_END_VERTICES || places[waiting].block != places[at].block)) {
        validator->at = waiting;
        fault(validator, "no `emit_vertex` of its block takes it");
    }
    if (op == IR_EMIT_VERTEX)
        validator->first_output = IR_NONE;
    if (op == IR_END)
        REQUIRE(validator->end_vertices, "a GS must end with `end_vertices`");
    else if (op != IR_NOP && !ir_op_is(op, IR_FLOATING))
        REQUIRE(!validator->end_vertices, "it comes after `end_vertices`");
    if (op == IR_END_VERTICES)
        validator->end_vertices = at;
}

static unsigned system_stages(enum ir_system value)
{
    return value <= IR_DRAW_ID             ? IR_IN_VS
           : value == IR_PRIMITIVE_ID      ? IR_IN_TCS | IR_IN_TES | IR_IN_GS
           : value == IR_INVOCATION_ID     ? IR_IN_TCS | IR_IN_GS
           : value <= IR_TESS_COORD_Z      ? IR_IN_TES
           : value <= IR_HELPER_INVOCATION ? IR_IN_FS
           : value <= IR_SUBGROUP_ID       ? IR_IN_CS
                                           : 0;
}

/* The size that an instruction's own sizes and sources give to its result. */
static enum ir_bit_size check_operating_size(const struct validator *validator,
                                             const struct ir_inst *inst)
{
    const struct ir_shader *shader = validator->shader;
    bool follows_sources =
        ir_op_is(inst->op, IR_ARITHMETIC | IR_SUBGROUP) || inst->op == IR_COMPONENT;
    enum ir_bit_size size = follows_sources ? ir_operating_size(shader, inst) : inst->bit_size;
    REQUIRE(ir_op_sizes(inst->op) & 1u << size, "it does not work on %u bits", ir_bits(size));
    REQUIRE(inst->bit_size == ir_result_size(inst->op, size), "its result has %u bits",
            ir_bits(ir_result_size(inst->op, size)));
    return size;
}

static void check_sizes(const struct validator *validator, const struct ir_inst *inst,
                        const struct ir_resource *resource)
{
    const struct ir_shader *shader = validator->shader;
    enum ir_bit_size size = check_operating_size(validator, inst);
    bool is_buffer = ir_op_is(inst->op, IR_BUFFER);
    if (is_buffer) {
        size = ir_access_size(shader, inst);
        unsigned values = inst->op == IR_STORE_MEMORY ? inst->count - IR_MEMORY_DATA : inst->width;
        REQUIRE(size != IR_64_BIT || inst->op == IR_ATOMIC, "64 bits are stored as two words");
        REQUIRE(values == 1 || (size == IR_32_BIT && !(inst->flags & IR_UNALIGNED)),
                "a narrow or unaligned access moves one value");
        REQUIRE(size != IR_8_BIT || !(inst->flags & IR_UNALIGNED), "a byte is always aligned");
    }
    for (unsigned which = 0; which < inst->count; which++) {
        ir_ref source = ir_source(shader, inst, which);
        enum ir_bit_size wanted =
            is_buffer && which == IR_MEMORY_OFFSET && resource->kind == IR_RESOURCE_GLOBAL
                ? IR_64_BIT
            : ir_op_is(inst->op, IR_IMAGE) ? (which >= IR_IMAGE_DATA ? size : IR_32_BIT)
            : is_buffer                    ? (which >= IR_MEMORY_DATA ? size : IR_32_BIT)
            : ir_op_has_list(inst->op) || ir_source_is_sized(inst->op, which) ? size
                                                                              : IR_32_BIT;
        REQUIRE(!source || ir_bit_size_of(shader, source) == wanted, "source %u must have %u bits",
                which + 1, ir_bits(wanted));
    }
    REQUIRE(inst->op != IR_CONST || ir_constant(inst) <= ir_all_ones(size),
            "it has bits above its size");
}

static void check_reduction(const struct validator *validator, const struct ir_inst *inst)
{
    REQUIRE(ir_op_sizes(ir_reduction_op(inst->index)) & 1u << inst->bit_size,
            "there are no floats of 8 bits");
    REQUIRE(!(inst->detail & (inst->detail - 1)), "a cluster's size is a power of two");
}

static void check_meaning(struct validator *validator, const struct ir_inst *inst)
{
    const struct ir_shader *shader = validator->shader;
    unsigned stages = inst->op == IR_SYSTEM ? system_stages(inst->index) : ir_ops[inst->op].stages;
    REQUIRE(!stages || stages & 1u << shader->stage, "this stage cannot have it");
    const struct ir_resource *resource =
        ir_ops[inst->op].resources ? check_resource(validator, inst) : NULL;
    check_sizes(validator, inst, resource);
    switch (inst->op) {
    case IR_REDUCE:
    case IR_INCLUSIVE_SCAN:
    case IR_EXCLUSIVE_SCAN: check_reduction(validator, inst); break;
    case IR_UNIFORM: REQUIRE(inst->detail % 4 == 0, "its offset is no multiple of 4"); break;
    case IR_INPUT:
    case IR_INTERPOLATE:
        REQUIRE(inst->index < IR_LOCATION_COUNT, "there is no such location");
        break;
    case IR_COMPONENT:
        REQUIRE(inst->index < shader->insts[inst->src[0]].width, "the vector is not that wide");
        break;
    case IR_TEXTURE: check_texture(validator, inst, resource); break;
    case IR_STORE_MEMORY: check_no_gap(validator, inst, IR_MEMORY_DATA, 4); break;
    case IR_ATOMIC: check_atomic(validator, inst, IR_MEMORY_DATA); break;
    case IR_IMAGE_ATOMIC: check_atomic(validator, inst, IR_IMAGE_DATA); break;
    case IR_SHADER_CLOCK: REQUIRE(inst->width <= 2, "it gives two words"); break;
    case IR_BUFFER_SIZE: REQUIRE(inst->width == 1, "it gives one value"); break;
    case IR_LOAD_VARIABLE:
    case IR_STORE_VARIABLE:
        REQUIRE(inst->index < shader->variables.count, "there is no such variable");
        REQUIRE(inst->detail < shader->variables.items[inst->index].member_count &&
                    shader->variables.items[inst->index].lengths[inst->detail],
                "there is no such member, or it has no elements");
        break;
    case IR_OUTPUT: check_output(validator, inst); break;
    case IR_LOAD_INPUT:
    case IR_LOAD_OUTPUT:
    case IR_STORE_OUTPUT: check_entry(validator, inst); break;
    case IR_EMIT_VERTEX: REQUIRE(inst->index < 4, "there are four streams"); break;
    case IR_END_VERTICES: REQUIRE(inst->count, "it lacks the number of vertices"); break;
    case IR_LOAD_TARGET: REQUIRE(inst->index < IR_TARGET_COUNT, "there is no such target"); break;
    default: break;
    }
}

static void check_shader(void *argument)
{
    struct validator *validator = argument;
    const struct ir_shader *shader = validator->shader;
    REQUIRE(shader->count >= 2 && shader->insts[0].op == IR_NOP,
            "a shader runs from a nop to `end`");
    for (validator->at = 0; validator->at < shader->count; validator->at++)
        check_shape(validator, &shader->insts[validator->at]);
    validator->places = NEW_ARRAY(validator->arena, struct place, shader->count);
    check_nesting(validator);
    for (validator->at = 1; validator->at < shader->count; validator->at++) {
        const struct ir_inst *inst = &shader->insts[validator->at];
        if (inst->op == IR_PHI)
            check_phi(validator, inst);
        else
            check_sources(validator, inst);
        check_meaning(validator, inst);
        if (shader->stage == STAGE_GEOMETRY)
            check_vertex_block(validator, inst->op);
        if (inst->op == IR_END_IF || inst->op == IR_LOOP || inst->op == IR_END_LOOP)
            validator->phi_marker = validator->at;
        else if (inst->op != IR_NOP && inst->op != IR_PHI && !ir_op_is(inst->op, IR_FLOATING))
            validator->phi_marker = IR_NONE;
    }
}

static struct ir_fault shader_fault(struct arena *arena, const struct ir_shader *shader)
{
    size_t mark = arena->used;
    struct validator validator = {.arena = arena, .shader = shader};
    const char *message = arena_attempt(arena, check_shader, &validator);
    arena_release(arena, mark);
    return (struct ir_fault){message ? arena_string(arena, message, strlen(message)) : NULL,
                             IR_FAULT_IN_SHADER, shader->stage, validator.at};
}

static const char *describe_in_shader(struct arena *arena, const struct ir_shader *shader,
                                      struct ir_fault found)
{
    if (!found.message)
        return NULL;
    if (!found.number)
        return arena_format(arena, "%s: %s", stage_name(found.stage), found.message);
    return arena_format(arena, "%s: `%s`: %s", stage_name(found.stage),
                        ir_format_inst(arena, shader, found.number), found.message);
}

const char *ir_validate_shader(struct arena *arena, const struct ir_shader *shader)
{
    return describe_in_shader(arena, shader, shader_fault(arena, shader));
}

static const char *resource_fault(const struct ir_program *program, uint32_t number)
{
    const struct ir_resource *resource = &program->resources.items[number];
    if ((resource->kind == IR_RESOURCE_UNIFORMS) != (number == IR_DEFAULT_UNIFORMS))
        return "the loose uniforms are resource 0, and nothing else is";
    if (resource->kind == IR_RESOURCE_TABLE && (!resource->data || resource->size % 4))
        return "a table needs whole words of data";
    if (resource->element >= resource->array_length)
        return "its element is not below its array's length";
    if (resource->bindless ? resource->array_length != 1 : resource->descriptor_count)
        return "a bindless resource has a descriptor_count in place of an array_length";
    bool continues = number && resource[-1].element + 1 < resource[-1].array_length;
    bool is_cut =
        number + 1 == program->resources.count && resource->element + 1 < resource->array_length;
    if (is_cut || resource->element != (continues ? resource[-1].element + 1 : 0) ||
        (continues && (resource->kind != resource[-1].kind ||
                       resource->array_length != resource[-1].array_length)))
        return "the elements of an array must be alike and have consecutive numbers";
    return NULL;
}

static const char *symbol_fault(struct arena *arena, const struct ir_program *program,
                                const struct ir_symbol *symbol)
{
    if (!symbol->rows || !symbol->columns || !symbol->array_length)
        return "it is empty";
    if (symbol->kind == IR_SYMBOL_BUFFER_MEMBER && symbol->resource >= program->resources.count)
        return arena_format(arena, "there is no resource %u", symbol->resource);
    return NULL;
}

struct ir_fault ir_find_fault(struct arena *arena, const struct ir_program *program)
{
    if (program->resources.count > IR_MAX_RESOURCES)
        return (struct ir_fault){
            .message = arena_format(arena, "there are more than %d resources", IR_MAX_RESOURCES)};
    for (uint32_t at = 0; at < program->resources.count; at++) {
        const char *message = resource_fault(program, at);
        if (message)
            return (struct ir_fault){message, IR_FAULT_IN_RESOURCE, .number = at};
    }
    for (uint32_t at = 0; at < program->symbols.count; at++) {
        const char *message = symbol_fault(arena, program, &program->symbols.items[at]);
        if (message)
            return (struct ir_fault){message, IR_FAULT_IN_SYMBOL, .number = at};
    }
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
        const struct ir_shader *shader = program->shaders[stage];
        if (!shader)
            continue;
        if (shader->stage != stage || shader->program != program)
            return (struct ir_fault){"it belongs to another stage or program", IR_FAULT_IN_SHADER,
                                     stage, IR_NONE};
        struct ir_fault found = shader_fault(arena, shader);
        if (found.message)
            return found;
    }
    return (struct ir_fault){0};
}

const char *ir_validate_program(struct arena *arena, const struct ir_program *program)
{
    struct ir_fault found = ir_find_fault(arena, program);
    switch (found.part) {
    case IR_FAULT_IN_RESOURCE:
        return arena_format(arena, "resource %u: %s", found.number, found.message);
    case IR_FAULT_IN_SYMBOL:
        return arena_format(arena, "symbol %u: %s", found.number, found.message);
    case IR_FAULT_IN_SHADER: return describe_in_shader(arena, program->shaders[found.stage], found);
    default: return found.message;
    }
}
