/* The opcode table as data. evaluate.c and form.c take their own parts of the `meaning` column. */
#include "ir/program.h"

#include <assert.h>

#define KIND(kind) (1u << IR_RESOURCE_##kind)
#define CONSTANT_BUFFERS (KIND(UNIFORMS) | KIND(UNIFORM_BLOCK) | KIND(TABLE))
#define MEMORY (KIND(STORAGE) | KIND(COUNTERS) | KIND(SHARED) | KIND(GLOBAL))

// clang-format off
#define OP(opcode, ...) (&(const struct ir_term){IR_##opcode, 0, {__VA_ARGS__}})
#define BITS(bits) (&(const struct ir_term){.op = IR_CONST, .value = (bits)})
#define SOURCE(number) (&(const struct ir_term){.op = IR_NOP, .value = (number)})
// clang-format on
#define A SOURCE(0)
#define B SOURCE(1)
#define C SOURCE(2)

#define BYTE_PRODUCT(first, second, which) \
    OP(IMUL, OP(first, A, BITS(which)), OP(second, B, BITS(which)))
#define DOT_4X8(first, second)                                                            \
    OP(IADD,                                                                              \
       OP(IADD, OP(IADD, BYTE_PRODUCT(first, second, 0), BYTE_PRODUCT(first, second, 1)), \
          OP(IADD, BYTE_PRODUCT(first, second, 2), BYTE_PRODUCT(first, second, 3))),      \
       C)

#define TERM_DEFINE(term) term
#define TERM_COMPUTE(expression) NULL
#define TERM_EACH_SIZE(expression) NULL
#define TERM_RESIZE(expression) NULL
#define TERM_OPERANDS(...) NULL
#define TERM_SOURCES NULL

const struct ir_op_info ir_ops[IR_OP_COUNT] = {
#define X(constant, name, result, sources, properties, meaning, ...) \
    {name, sources, sizeof(sources) - 1, IR_##result, .definition = TERM_##meaning, __VA_ARGS__},
    IR_OPCODES(X)
#undef X
};

const uint32_t ir_op_properties[IR_OP_COUNT] = {
#define X(constant, name, result, sources, properties, ...) properties,
    IR_OPCODES(X)
#undef X
};

#define IS_ARITHMETIC_DEFINE(term) true
#define IS_ARITHMETIC_COMPUTE(expression) true
#define IS_ARITHMETIC_EACH_SIZE(expression) true
#define IS_ARITHMETIC_RESIZE(expression) true
#define IS_ARITHMETIC_OPERANDS(...) false
#define IS_ARITHMETIC_SOURCES false
#define X(constant, name, result, sources, properties, meaning, ...)         \
    static_assert(!((properties)&IR_ARITHMETIC) == !IS_ARITHMETIC_##meaning, \
                  name ": arithmetic, and nothing else, needs a definition or an expression");
IR_OPCODES(X)
#undef X

static_assert(IR_NOP == 0, "an absent source reads as a nop");
static_assert(IR_OP_COUNT <= UINT8_MAX, "an opcode is kept in a byte");
