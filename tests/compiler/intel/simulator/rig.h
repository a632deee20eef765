/* Runs instructions that are written by hand on the simulator, in a plain world. */
#ifndef TESTS_COMPILER_INTEL_SIMULATOR_RIG_H
#define TESTS_COMPILER_INTEL_SIMULATOR_RIG_H

#include "tests/compiler/intel/isa/assemble.h"
#include "tests/compiler/intel/simulator/plain_world.h"

#include <stdarg.h>

#include <cmocka.h>

struct rig {
    struct arena arena;
    struct plain_world plain;
    struct simulation result;
    struct gen_layout *layout; /* Of the binary that was loaded last. */
    struct gen_binary binary;
};

int rig_begin(void **state);
int rig_end(void **state);
#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, rig_begin, rig_end)

/* Branch targets are filled in as by gen_resolve_branches. */
void rig_load(struct rig *rig, enum stage stage, uint32_t width, struct gen_program program);
void rig_run(struct rig *rig, uint32_t invocations);

/* A vertex shader for eight vertices. Its inputs are r2 to r9, of which r2 starts as the channel's
 * number, and what `body` leaves in r10 is its result. */
void rig_run_vertex(struct rig *rig, struct gen_program body);
#define RUN(rig, ...) rig_run_vertex(rig, PROGRAM(__VA_ARGS__))

/* Eight values; those left out are 0. */
#define WORDS(...) ((const uint32_t[8]){__VA_ARGS__})
#define FLOATS(...) ((const float[8]){__VA_ARGS__})
#define SET(rig, number, values) memcpy((rig)->plain.inputs[(number)-2], values, GEN_REGISTER_SIZE)

/* The run finished and used nothing undefined, and the first eight results have these bits. */
#define ASSERT_RESULT(rig, values)                                               \
    do {                                                                         \
        assert_string_equal(rig_complaint(rig), "");                             \
        assert_memory_equal((rig)->plain.outputs[0], values, GEN_REGISTER_SIZE); \
    } while (0)

/* The fault or the undefined read, or "". */
const char *rig_complaint(const struct rig *rig);
void assert_complaint(const struct rig *rig, const char *part);

#endif
