/* Builds what a rule's pattern describes, and evaluates straight-line IR. */
#ifndef TESTS_COMPILER_RULES_INSTANCES_H
#define TESTS_COMPILER_RULES_INSTANCES_H

#include "rules/matcher.h"

#include <math.h>

static inline uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return *state >> 32;
}

#define ONE_OF(state, array) ((array)[next_random(state) % ARRAY_LENGTH(array)])

/* Mostly values at which some opcode or condition changes its mind. */
static inline uint32_t telling_bits(uint64_t *state, enum ir_type type)
{
    static const float floats[] = {0,     -0.0f,  1,   -1,    2,        -2,        0.5f,
                                   -0.5f, 0.25f,  3,   1.5f,  1e-40f,   -1e-40f,   1e-30f,
                                   3e38f, -3e38f, 255, 1e10f, INFINITY, -INFINITY, NAN};
    static const uint32_t integers[] = {0,  1,    2,   3,         4,      5,          7,
                                        8,  16,   24,  31,        32,     255,        -1,
                                        -2, -256, 256, ~0u << 16, 0xffff, 0x7fffffff, 0x80000000};
    if (type == IR_BOOL)
        return next_random(state) & 1 ? IR_TRUE : 0;
    if (next_random(state) % 16 == 0)
        return next_random(state);
    bool as_float = type == IR_ANY ? next_random(state) & 1 : type == IR_FLOAT;
    return as_float ? ir_as_bits(ONE_OF(state, floats)) : ONE_OF(state, integers);
}

static inline uint64_t telling_sized_bits(uint64_t *state, enum ir_type type, enum ir_bit_size size)
{
    bool as_float =
        size != IR_8_BIT && (type == IR_ANY ? next_random(state) & 1 : type == IR_FLOAT);
    uint32_t word = telling_bits(state, as_float ? IR_FLOAT : type == IR_BOOL ? IR_BOOL : IR_INT);
    if (size == IR_32_BIT)
        return word;
    uint64_t sign = ir_sign_bit(size);
    uint64_t edges[] = {word, sign, sign - 1, (uint64_t)word << 32 | next_random(state), 63};
    if (next_random(state) % 4 == 0)
        return ONE_OF(state, edges) & ir_all_ones(size);
    return as_float ? ir_float_bits(size, ir_as_float(word))
                    : (uint64_t)(int32_t)word & ir_all_ones(size);
}

/* An empty shader, in a program of its own. */
static inline void start_shader(struct ir_builder *builder, struct arena *arena)
{
    struct ir_shader *shader = NEW(arena, struct ir_shader);
    shader->program = NEW(arena, struct ir_program);
    ir_start(builder, arena, shader, 0);
}

/* An input or a uniform of any size. No real shader has one, but it hides nothing from a rule. */
static inline ir_ref sized_leaf(struct ir_builder *builder, unsigned op, uint32_t index,
                                enum ir_bit_size size)
{
    return ir_emit(builder, (struct ir_inst){.op = op, .index = index, .bit_size = size}, NULL);
}

/* With `shared`, each operation that may have other users seems to have one. */
static inline ir_ref build_pattern(struct ir_builder *builder, const struct rule *rule,
                                   const ir_ref *variables, bool shared)
{
    ir_ref values[RULE_MAX_NODES] = {0};
    for (unsigned at = 0; at <= rule->pattern; at++) {
        const struct rule_node *node = &rule->nodes[at];
        ir_ref sources[3] = {0};
        if (node->kind != RULE_OPERATION) {
            values[at] = node->kind == RULE_LITERAL
                             ? ir_sized_const(builder, node->size, node->value)
                             : variables[node->value];
            continue;
        }
        for (unsigned which = 0; which < ir_ops[node->op].source_count; which++)
            sources[which] = values[node->src[which]];
        values[at] = ir_build(builder, node->op, sources[0], sources[1], sources[2]);
        builder->notes[values[at]].uses = shared && !node->once ? 2 : 1;
    }
    return values[rule->pattern];
}

/* The value of every instruction. `inputs` is indexed by location. */
static inline uint64_t *evaluate_all(struct arena *arena, const struct ir_shader *shader,
                                     const uint64_t *inputs)
{
    uint64_t *values = NEW_ARRAY(arena, uint64_t, shader->count);
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (ir_op_is(inst->op, IR_ARITHMETIC))
            values[at] =
                ir_evaluate_sized(inst->op, ir_operating_size(shader, inst), ir_float_modes(shader),
                                  values[inst->src[0]], values[inst->src[1]], values[inst->src[2]]);
        else
            values[at] = inst->op == IR_CONST ? ir_constant(inst)
                                              : inputs[inst->index] & ir_all_ones(inst->bit_size);
    }
    return values;
}

#endif
