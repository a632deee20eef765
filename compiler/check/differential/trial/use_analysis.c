/* Walks back from the uses of values to the uniforms, inputs and memory that they come from. */
#include "check/differential/trial/use_analysis.h"

#include "check/differential/trial/draw.h"
#include "ir/evaluate.h"

#include <math.h>

enum {
    MOST_WORDS = 1 << 14,
    OPEN_ELEMENTS = 160,
    MOST_THRESHOLDS = 48,
    DEEPEST_TRACE = 6,
};

struct walk {
    struct arena *arena;
    struct check_use_analysis *analysis;
    const struct ir_shader *shader;
    struct check_hint **loads;
};

static struct check_hint *word_hint(struct walk *walk, uint32_t resource, uint32_t word)
{
    struct check_resource_uses *analysis = &walk->analysis->resources[resource];
    if (word >= analysis->word_count)
        return NULL;
    if (!analysis->words[word])
        analysis->words[word] = NEW(walk->arena, struct check_hint);
    return analysis->words[word];
}

static void add_threshold(struct walk *walk, struct check_hint *hint, uint32_t bits)
{
    for (uint32_t at = 0; at < hint->thresholds.count; at++) {
        if (hint->thresholds.items[at] == bits)
            return;
    }
    if (hint->thresholds.count < MOST_THRESHOLDS)
        *APPEND(walk->arena, hint->thresholds) = bits;
}

static struct check_hint *absorb(struct walk *walk, struct check_hint *hint,
                                 const struct check_hint *other)
{
    if (!other || other == hint)
        return hint;
    hint->uses |= other->uses;
    for (uint32_t at = 0; at < other->thresholds.count; at++)
        add_threshold(walk, hint, other->thresholds.items[at]);
    return hint;
}

/* The constant term of a sum. */
static uint32_t constant_term(const struct ir_shader *shader, ir_ref value, unsigned depth)
{
    const struct ir_inst *inst = &shader->insts[value];
    if (inst->op == IR_IADD && depth < DEEPEST_TRACE)
        return constant_term(shader, inst->src[0], depth + 1) +
               constant_term(shader, inst->src[1], depth + 1);
    return inst->op == IR_CONST ? inst->index : 0;
}

/* For an indexed load whose address has `offset` as its constant term. The same word of each of the
 * array's elements shares one hint, so that one array's uses do not decide another's values. NULL
 * if no array is there. */
static struct check_hint *array_hint(struct walk *walk, uint32_t resource, uint32_t offset)
{
    const struct ir_program *program = walk->shader->program;
    struct check_resource_uses *analysis = &walk->analysis->resources[resource];
    for (const struct ir_symbol *symbol = program->symbols.items;
         symbol < program->symbols.items + program->symbols.count; symbol++) {
        uint32_t stride = symbol->array_stride / 4, word = (offset - symbol->offset) / 4;
        if (symbol->kind != IR_SYMBOL_BUFFER_MEMBER || symbol->resource != resource ||
            symbol->array_length < 2 || !stride || offset < symbol->offset ||
            word / stride >= symbol->array_length || symbol->columns > 1 ||
            word % stride >= symbol->rows)
            continue;
        uint32_t first = symbol->offset / 4 + word % stride;
        struct check_hint *hint = word_hint(walk, resource, first);
        if (!hint || hint->is_shared)
            return hint;
        hint->is_shared = true;
        for (uint64_t at = first, left = symbol->array_length; left && at < analysis->word_count;
             at += stride, left--)
            analysis->words[at] = absorb(walk, hint, analysis->words[at]);
        return hint;
    }
    return NULL;
}

/* NULL unless the value is loaded from a buffer. */
static struct check_hint *load_hint(struct walk *walk, ir_ref value)
{
    const struct ir_inst *inst = &walk->shader->insts[value];
    if (inst->op != IR_COMPONENT || !ir_op_is(walk->shader->insts[inst->src[0]].op, IR_BUFFER))
        return NULL;
    struct check_hint **hints = &walk->loads[inst->src[0]];
    if (!*hints)
        *hints = NEW_ARRAY(walk->arena, struct check_hint, walk->shader->insts[inst->src[0]].width);
    return &(*hints)[inst->index];
}

/* NULL unless the value comes straight from outside. */
static struct check_hint *hint_of(struct walk *walk, ir_ref value)
{
    const struct ir_shader *shader = walk->shader;
    const struct ir_inst *inst = &shader->insts[value];
    struct check_hint *inputs = walk->analysis->inputs[shader->stage];
    switch (inst->op) {
    case IR_UNIFORM: return word_hint(walk, inst->index, inst->detail / 4);
    case IR_INPUT:
    case IR_INTERPOLATE: return &inputs[inst->index];
    case IR_SYSTEM: return &walk->analysis->systems[inst->index];
    case IR_COMPONENT: break;
    default: return NULL;
    }
    const struct ir_inst *load = &shader->insts[inst->src[0]];
    if (load->op == IR_LOAD_INPUT)
        return &inputs[entry_io_index(shader, load) + inst->index];
    if (!names_resource(load->op) || load->op == IR_BUFFER_SIZE)
        return NULL;
    if (ir_op_is(load->op, IR_BUFFER) && load->bit_size == IR_32_BIT) {
        ir_ref offset = ir_source(shader, load, IR_MEMORY_OFFSET);
        if (ir_is_const(shader, offset))
            return word_hint(walk, load->index, shader->insts[offset].index / 4 + inst->index);
        struct check_hint *hint =
            array_hint(walk, load->index, constant_term(shader, offset, 0) + 4 * inst->index);
        if (hint)
            return hint;
    }
    return &walk->analysis->resources[load->index].anywhere;
}

/* What the other source must be, for `op` with the constant to give `wanted`. */
static bool undo(unsigned op, uint32_t constant, uint32_t *wanted)
{
    float number = ir_as_float(*wanted);
    switch (op) {
    case IR_FADD: *wanted = ir_as_bits(number - ir_as_float(constant)); return true;
    case IR_FMUL: *wanted = ir_as_bits(number / ir_as_float(constant)); return constant << 1;
    case IR_IADD: *wanted -= constant; return true;
    case IR_IAND: *wanted = *wanted ? *wanted : constant; return true;
    case IR_USHR:
    case IR_ISHR: *wanted <<= constant & 31; return true;
    default: return ir_op_is(op, IR_EXTREME);
    }
}

/* Looks for an outside value that could make `value` equal `wanted`. */
static void trace(struct walk *walk, ir_ref value, uint32_t wanted, unsigned depth)
{
    const struct ir_shader *shader = walk->shader;
    const struct ir_inst *inst = &shader->insts[value];
    struct check_hint *hint = hint_of(walk, value);
    if (hint)
        add_threshold(walk, hint, wanted);
    if (load_hint(walk, value))
        add_threshold(walk, load_hint(walk, value), wanted);
    if (hint || (inst->bit_size != IR_32_BIT && ir_ops[inst->op].result == IR_FLOAT) ||
        depth++ == DEEPEST_TRACE)
        return;
    switch (inst->op) {
    case IR_FNEG:
    case IR_INEG:
    case IR_FRCP: trace(walk, inst->src[0], ir_evaluate(inst->op, wanted, 0, 0), depth); return;
    case IR_FABS:
    case IR_IABS:
    case IR_U2U32:
    case IR_I2I32:
    case IR_U2U64:
    case IR_I2I64:
    case IR_PACK_64:
    case IR_FSAT:
    case IR_FFLOOR:
    case IR_FCEIL:
    case IR_FTRUNC:
    case IR_FROUND_EVEN: trace(walk, inst->src[0], wanted, depth); return;
    case IR_F2I:
    case IR_F2U: trace(walk, inst->src[0], ir_evaluate(IR_I2F, wanted, 0, 0), depth); return;
    case IR_I2F:
    case IR_U2F: trace(walk, inst->src[0], ir_evaluate(IR_F2I, wanted, 0, 0), depth); return;
    case IR_BCSEL:
    case IR_PHI:
        for (unsigned which = inst->op == IR_BCSEL; which < MIN(inst->count, 3u); which++)
            trace(walk, ir_source(shader, inst, which), wanted, depth);
        return;
    default: break;
    }
    for (unsigned which = 0; inst->count == 2 && which < 2; which++) {
        uint32_t before = wanted;
        if (ir_is_const(shader, inst->src[which]) &&
            undo(inst->op, shader->insts[inst->src[which]].index, &before))
            trace(walk, inst->src[!which], before, depth);
    }
}

static void trace_comparison(struct walk *walk, unsigned op, ir_ref value, uint32_t constant)
{
    trace(walk, value, constant, 0);
    if (op == IR_FLT || op == IR_FGE) {
        float number = ir_as_float(constant), step = number == 0 ? 0.5f : fabsf(number) / 4;
        trace(walk, value, ir_as_bits(number - step), 0);
        trace(walk, value, ir_as_bits(number + step), 0);
    } else if (op == IR_ILT || op == IR_IGE || op == IR_ULT || op == IR_UGE) {
        trace(walk, value, constant || ir_source_type(op, 0) == IR_INT ? constant - 1 : 0, 0);
        trace(walk, value, constant + 1, 0);
    }
}

static void walk_shader(struct walk *walk)
{
    const struct ir_shader *shader = walk->shader;
    const uint32_t *uses = check_find_uses(walk->arena, shader);
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        struct check_hint *hint = hint_of(walk, at);
        if (hint)
            hint->uses |= uses[at] | (inst->op == IR_INTERPOLATE ? USED_AS_FLOAT : 0);
        if (load_hint(walk, at))
            load_hint(walk, at)->uses |= uses[at];
        for (unsigned which = 0; is_comparison(inst->op) && which < 2; which++) {
            if (ir_is_const(shader, inst->src[which]) &&
                (ir_operating_size(shader, inst) == IR_32_BIT || !ir_op_compares_floats(inst->op)))
                trace_comparison(walk, inst->op, inst->src[!which],
                                 shader->insts[inst->src[which]].index);
        }
    }
}

static unsigned declared_use(enum ir_type type)
{
    return type == IR_FLOAT ? USED_AS_FLOAT : type == IR_BOOL ? USED_AS_SWITCH : USED_AS_INTEGER;
}

static void declare_member(struct check_resource_uses *analysis, const struct ir_symbol *symbol)
{
    uint32_t vectors = symbol->row_major ? symbol->rows : symbol->columns;
    uint32_t length = symbol->row_major ? symbol->columns : symbol->rows;
    for (uint64_t element = 0; element < MIN(symbol->array_length, MOST_WORDS); element++) {
        for (uint64_t at = 0; at < (uint64_t)vectors * length; at++) {
            uint64_t offset = symbol->offset + element * symbol->array_stride +
                              at / length * symbol->matrix_stride + at % length * 4;
            if (offset / 4 < analysis->word_count)
                analysis->declared[offset / 4] = declared_use(symbol->type);
        }
    }
}

static void size_resources(struct arena *arena, struct check_use_analysis *analysis,
                           const struct ir_program *program)
{
    analysis->resource_count = program->resources.count;
    analysis->resources = NEW_ARRAY(arena, struct check_resource_uses, analysis->resource_count);
    for (uint32_t at = 0; at < analysis->resource_count; at++) {
        const struct ir_resource *resource = &program->resources.items[at];
        struct check_resource_uses *own = &analysis->resources[at];
        uint64_t bytes = resource->size + (uint64_t)resource->open_stride * OPEN_ELEMENTS;
        if (resource->kind == IR_RESOURCE_TEXTURE || resource->kind == IR_RESOURCE_IMAGE)
            own->anywhere.uses = declared_use(resource->texel_type);
        else
            own->word_count = MIN((bytes + 3) / 4, MOST_WORDS);
        if (resource->kind == IR_RESOURCE_COUNTERS)
            own->anywhere.uses = USED_AS_INTEGER;
        own->words = NEW_ARRAY(arena, struct check_hint *, own->word_count);
        own->declared = NEW_ARRAY(arena, uint8_t, own->word_count);
    }
    for (uint32_t at = 0; at < program->symbols.count; at++) {
        const struct ir_symbol *symbol = &program->symbols.items[at];
        if (symbol->kind == IR_SYMBOL_BUFFER_MEMBER)
            declare_member(&analysis->resources[symbol->resource], symbol);
    }
    for (uint32_t at = 0; at < analysis->resource_count; at++) {
        const struct ir_resource *resource = &program->resources.items[at];
        struct check_resource_uses *own = &analysis->resources[at];
        uint32_t stride = resource->open_stride / 4;
        for (uint32_t word = resource->size / 4 + stride; stride && word < own->word_count; word++)
            own->declared[word] = own->declared[word - stride];
    }
}

const struct check_use_analysis *check_analyse_uses(struct arena *arena,
                                                    const struct ir_program *source,
                                                    const struct ir_program *optimised)
{
    struct check_use_analysis *analysis = NEW(arena, struct check_use_analysis);
    size_resources(arena, analysis, optimised);
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
        if (!source->shaders[stage])
            continue;
        for (ir_ref at = 1; at < source->shaders[stage]->count; at++) {
            const struct ir_inst *inst = &source->shaders[stage]->insts[at];
            analysis->salt = mix(analysis->salt, inst->index);
            /* By name, so that a new opcode does not change the trials of every shader. */
            for (const char *letter = ir_ops[inst->op].name; *letter; letter++)
                analysis->salt = mix(analysis->salt, (uint8_t)*letter);
        }
        analysis->inputs[stage] = NEW_ARRAY(arena, struct check_hint, IO_INDEX_COUNT);
        for (unsigned form = 0; form < 2; form++) {
            const struct ir_shader *shader = (form ? optimised : source)->shaders[stage];
            analysis->loads[stage][form] = NEW_ARRAY(arena, struct check_hint *, shader->count);
            walk_shader(&(struct walk){arena, analysis, shader, analysis->loads[stage][form]});
        }
    }
    return analysis;
}
