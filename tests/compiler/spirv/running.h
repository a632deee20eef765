/* What the tests of translation share: they translate a source, and run it on the interpreter. */
#ifndef TESTS_COMPILER_SPIRV_RUNNING_H
#define TESTS_COMPILER_SPIRV_RUNNING_H

#include "check/interpreter/interpreter.h"
#include "spirv/spirv.h"
#include "tests/compiler/input/reading.h"

enum { RUN_ROWS = 40, RUN_BUFFER_WORDS = 4096, RUN_MOST_SAMPLES = 16, RUN_ELEMENTS = 4 };

/* Where `memory` lies. An address within it can carry into the high word. */
#define RUN_ADDRESS 0x7ffffffc0u

/* Unless a test changes them: an input is its location plus 1000 times its vertex, as a float,
 * and a texel is 10 times the number of its request, from 1, plus the component. */
struct run {
    struct world world;
    struct reading *reading;
    enum stage stage;
    uint32_t systems[IR_SYSTEM_COUNT]; /* Indices of invocations and vertices are added. */
    uint32_t inputs[RUN_ROWS][IR_LOCATION_COUNT];
    /* By emitted or patch vertex, else by invocation; the last row is the patch's own. */
    uint32_t outputs[RUN_ROWS][IR_LOCATION_COUNT];
    bool written[RUN_ROWS][IR_LOCATION_COUNT], kept[RUN_ROWS];
    uint32_t vertex_count, control[4];
    uint32_t target[4];
    struct world_sample samples[RUN_MOST_SAMPLES];
    uint32_t sample_count;
    uint32_t texel_place[3], texel[4]; /* Of the latest image access. */
    int32_t interpolation[4];          /* The latest mode, position, x and y. */
    uint32_t memory[RUN_BUFFER_WORDS]; /* Behind device addresses. */
    /* The first elements of any bindless array of buffers. Element 0 is in the world's buffers. */
    uint32_t elements[RUN_ELEMENTS][RUN_BUFFER_WORDS];
};

/* These lower for the default GPU, and assert that the IR is valid. `translated` takes a
 * .shader_test. */
struct ir_program *translated(struct reading *reading, const char *text);
struct ir_program *translated_file(struct reading *reading, const char *name);
struct ir_program *translated_input(struct reading *reading, const struct input_program *input);

/* Writes SPIR-V's assembly language to a file as a module, and gives its name. */
const char *assemble(struct reading *reading, const char *text);

/* Translates assembly for Vulkan, past the validator. It may refuse. */
struct ir_program *translated_unvalidated(struct reading *reading, enum stage stage,
                                          const char *text);

/* Asserts that translation refuses the file, with this message after the folder's name. */
void assert_refused(struct reading *reading, const char *name, const char *beginning);

struct run *prepare_run(struct reading *reading, const struct ir_program *program);
void run_shader(struct run *run, enum stage stage, uint32_t invocations);

/* A compute shader of 4 invocations. `i` is the invocation, and `results` is at binding 0. */
const char *kernel_text(struct reading *reading, const char *declarations, const char *body);
struct run *prepare_kernel(struct reading *reading, const char *declarations, const char *body);
/* Runs a workgroup, and gives the results. */
const uint32_t *finish_kernel(struct run *run);

/* The same from parts of SPIR-V's assembly language, through the validator. `body` has %i, and ends
 * by defining %result, which goes to that invocation's word of the results. */
struct kernel_parts {
    const char *capabilities, *modes, *decorations, *declarations, *body;
    const char *interface; /* The variables that `declarations` adds. */
};
const char *kernel_module(struct reading *reading, struct kernel_parts parts);
#define ASSEMBLED_KERNEL(...)            \
    prepare_run(*state, translated_file( \
                            *state, kernel_module(*state, (struct kernel_parts){__VA_ARGS__})))

const struct ir_symbol *symbol_named(const struct ir_program *program, const char *name);

/* The words of a uniform or a member of a buffer, and of a whole buffer. */
uint32_t *member_words(const struct run *run, const char *name);
uint32_t *bound_words(const struct run *run, uint32_t binding);

void set_floats(uint32_t *words, const float *values, size_t count);
void assert_floats(const uint32_t *words, const float *expected, size_t count);
#define FLOATS(...) (const float[]){__VA_ARGS__}, sizeof((float[]){__VA_ARGS__}) / sizeof(float)
#define ASSERT_WORDS(words, ...) \
    assert_memory_equal(words, ((uint32_t[]){__VA_ARGS__}), sizeof((uint32_t[]){__VA_ARGS__}))

uint32_t count_of(const struct ir_shader *shader, unsigned op);

#endif
