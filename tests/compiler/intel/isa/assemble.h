/* A short way to write native instructions in tests. */
#ifndef TESTS_COMPILER_INTEL_ISA_ASSEMBLE_H
#define TESTS_COMPILER_INTEL_ISA_ASSEMBLE_H

#include "intel/isa/code.h"
#include "intel/isa/messages.h"

/* INST(ADD, 8, F(2), {F(3), FLOAT(1)}, .saturate = true) */
#define INST(name, channels, result, ...) \
    ((struct gen_inst){.op = GEN_##name, .size = (channels), .dst = (result), .src = __VA_ARGS__})
#define BRANCH(name, ...) ((struct gen_inst){.op = GEN_##name, .size = 8, __VA_ARGS__})
#define SEND(channels, result, payload, unit, ...) \
    INST(SEND, channels, result, {payload}, .sfid = GEN_SFID_##unit, .descriptor = __VA_ARGS__)
#define NOP ((struct gen_inst){.op = GEN_NOP, .size = 1})

#define VECTOR(number, type) gen_vector(number, GEN_##type)
#define F(number) VECTOR(number, F)
#define D(number) VECTOR(number, D)
#define UD(number) VECTOR(number, UD)
#define SCALAR(number, byte, type) gen_scalar(number, byte, GEN_##type)
#define STRIDED(number, byte, type, stride) gen_strided(number, byte, GEN_##type, stride)
#define REGION(number, byte, type, ...) gen_region(SCALAR(number, byte, type), __VA_ARGS__)
#define IMMEDIATE(bits, type) gen_immediate(bits, GEN_##type)
#define FLOAT(value) gen_immediate_float(value)
#define NOTHING(type) gen_null(GEN_##type)
#define PREDICATED .predicate = GEN_PREDICATE_NORMAL

/* Ends a vertex shader: the handles are in r112, and the one output is in r113. */
#define END_OF_VERTEX                                                                  \
    SEND(8, NOTHING(UD), UD(112), URB,                                                 \
         gen_lengths(2, 0, true) | gen_urb_descriptor(GEN_URB_WRITE, 0, false, false), \
         .end_of_thread = true)

#define PROGRAM(...)                                        \
    ((struct gen_program){(struct gen_inst[]){__VA_ARGS__}, \
                          sizeof((struct gen_inst[]){__VA_ARGS__}) / sizeof(struct gen_inst)})

#endif
