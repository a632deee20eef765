/* What the tests of translation share. */
#include "tests/compiler/spirv/running.h"

#define kDefaultMaxIdBound assembler_id_bound /* As in input/spirv_file.c. */

#include "intel/lower/lower.h"
#include "ir/evaluate.h"
#include "ir/validate.h"

#include <math.h>
#include <spirv-tools/libspirv.h>
#include <stdio.h>

static struct ir_program *validated_and_lowered(struct reading *reading, struct ir_program *program)
{
    const char *fault = ir_validate_program(&reading->arena, program);
    if (fault)
        fail_msg("%s", fault);
    struct options options = intel_default_options();
    options.validate = 1;
    intel_lower(&reading->arena, &options, program);
    return program;
}

struct ir_program *translated_input(struct reading *reading, const struct input_program *input)
{
    if (input->refusal)
        fail_msg("%s", input->refusal);
    return validated_and_lowered(
        reading,
        spirv_translate_file(&reading->arena, &intel_devices[0].features, reading->file, 0, input));
}

struct ir_program *translated(struct reading *reading, const char *text)
{
    return translated_input(reading, load_text(reading, text));
}

struct ir_program *translated_file(struct reading *reading, const char *name)
{
    return translated_input(reading, load_file(reading, name));
}

static struct input_stage assembled(struct reading *reading, spv_target_env version,
                                    const char *text)
{
    spv_context context = spvContextCreate(version);
    spv_binary binary = NULL;
    spv_diagnostic diagnostic = NULL;
    if (spvTextToBinary(context, text, strlen(text), &binary, &diagnostic) != SPV_SUCCESS)
        fail_msg("line %zu: %s", diagnostic->position.line + 1, diagnostic->error);
    struct input_stage stage = {
        .words = arena_copy(&reading->arena, binary->code, binary->wordCount, sizeof(uint32_t)),
        .word_count = binary->wordCount,
        .entry_point = "main"};
    spvBinaryDestroy(binary);
    spvContextDestroy(context);
    return stage;
}

static const char *write_module(struct reading *reading, struct input_stage stage)
{
    FILE *file = fopen(write_file(reading, "a.spv", ""), "wb");
    assert_int_equal(fwrite(stage.words, 4, stage.word_count, file), stage.word_count);
    assert_int_equal(fclose(file), 0);
    return "a.spv";
}

const char *assemble(struct reading *reading, const char *text)
{
    return write_module(reading, assembled(reading, SPV_ENV_UNIVERSAL_1_3, text));
}

const char *kernel_module(struct reading *reading, struct kernel_parts parts)
{
    const char *text = arena_format(
        &reading->arena,
        "OpCapability Shader\n %s\n %%glsl = OpExtInstImport \"GLSL.std.450\"\n"
        "OpMemoryModel Logical GLSL450\n OpEntryPoint GLCompute %%main \"main\" %%index %%results "
        "%s\n"
        "OpExecutionMode %%main LocalSize 4 1 1\n %s\n"
        "OpDecorate %%index BuiltIn LocalInvocationIndex\n OpDecorate %%words ArrayStride 4\n"
        "OpDecorate %%block Block\n OpMemberDecorate %%block 0 Offset 0\n"
        "OpDecorate %%results Binding 0\n OpDecorate %%to_word ArrayStride 4\n %s\n"
        "%%void = OpTypeVoid\n %%procedure = OpTypeFunction %%void\n %%bool = OpTypeBool\n"
        "%%uint = OpTypeInt 32 0\n %%float = OpTypeFloat 32\n %%words = OpTypeRuntimeArray %%uint\n"
        "%%block = OpTypeStruct %%words\n %%to_block = OpTypePointer StorageBuffer %%block\n"
        "%%to_word = OpTypePointer StorageBuffer %%uint\n %%to_input = OpTypePointer Input %%uint\n"
        "%%index = OpVariable %%to_input Input\n %%results = OpVariable %%to_block StorageBuffer\n"
        "%%zero = OpConstant %%uint 0\n %%one = OpConstant %%uint 1\n %%two = OpConstant %%uint 2\n"
        "%%three = OpConstant %%uint 3\n %s\n"
        "%%main = OpFunction %%void None %%procedure\n %%entry = OpLabel\n"
        "%%i = OpLoad %%uint %%index\n %%place = OpAccessChain %%to_word %%results %%zero %%i\n"
        "%s\n OpStore %%place %%result\n OpReturn\n OpFunctionEnd\n",
        parts.capabilities ?: "", parts.interface ?: "", parts.modes ?: "", parts.decorations ?: "",
        parts.declarations ?: "", parts.body);
    return write_module(reading, assembled(reading, SPV_ENV_UNIVERSAL_1_6, text));
}

struct ir_program *translated_unvalidated(struct reading *reading, enum stage stage,
                                          const char *text)
{
    struct input_program input = {.vulkan = true};
    input.stages[stage] = assembled(reading, SPV_ENV_UNIVERSAL_1_3, text);
    return validated_and_lowered(
        reading, spirv_translate(&reading->arena, &intel_devices[0].features, &input, NULL));
}

struct refused {
    struct reading *reading;
    const struct input_program *input;
};

static void translate(void *argument)
{
    const struct refused *refused = argument;
    spirv_translate_file(&refused->reading->arena, &intel_devices[0].features,
                         refused->reading->file, 0, refused->input);
}

void assert_refused(struct reading *reading, const char *name, const char *beginning)
{
    struct refused refused = {reading, load_file(reading, name)};
    if (refused.input->refusal)
        fail_msg("%s", refused.input->refusal);
    const char *message = arena_attempt(&reading->arena, translate, &refused);
    if (!message ||
        strncmp(message + strlen(reading->folder) + 1, beginning, strlen(beginning)) != 0)
        fail_msg("expected \"%s\", but got \"%s\"", beginning, message ? message : "no refusal");
}

static uint32_t give_system(struct world *world, uint32_t invocation, enum ir_system system)
{
    bool counts = system == IR_LOCAL_INDEX || system == IR_VERTEX_ID || system == IR_INVOCATION_ID;
    uint32_t step = counts                 ? invocation
                    : system == IR_PIXEL_X ? invocation % 2
                    : system == IR_PIXEL_Y ? invocation / 2
                                           : 0;
    return ((struct run *)world)->systems[system] + step;
}

static uint32_t give_input(struct world *world, uint32_t invocation, uint32_t vertex,
                           uint32_t location)
{
    (void)invocation;
    return ((struct run *)world)->inputs[vertex == WORLD_NO_VERTEX ? 0 : vertex][location];
}

static void give_plane(struct world *world, uint32_t location, bool flat, uint32_t plane[3])
{
    (void)flat;
    plane[0] = plane[1] = 0;
    plane[2] = ((struct run *)world)->inputs[0][location];
}

static void give_barycentric(struct world *world, uint32_t invocation, enum ir_barycentric mode,
                             enum world_position position, int32_t x, int32_t y, uint32_t result[2])
{
    (void)invocation;
    memcpy(((struct run *)world)->interpolation, (int32_t[]){mode, position, x, y}, 16);
    result[0] = result[1] = 0;
}

static void give_sample(struct world *world, const struct world_sample *request, uint32_t result[4])
{
    struct run *run = (struct run *)world;
    assert_in_range(run->sample_count, 0, RUN_MOST_SAMPLES - 1);
    run->samples[run->sample_count++] = *request;
    for (uint32_t at = 0; at < 4; at++) {
        uint32_t number = 10 * run->sample_count + at;
        result[at] = request->kind == IR_QUERY_SIZE ? number : ir_as_bits((float)number);
    }
}

static void give_texel(struct world *world, uint32_t resource, const uint32_t at[3],
                       uint32_t texel[4])
{
    (void)resource;
    memcpy(((struct run *)world)->texel_place, at, 12);
    memcpy(texel, ((struct run *)world)->texel, 16);
}

static void take_texel(struct world *world, uint32_t resource, const uint32_t at[3],
                       const uint32_t texel[4])
{
    (void)resource;
    memcpy(((struct run *)world)->texel_place, at, 12);
    memcpy(((struct run *)world)->texel, texel, 16);
}

static void give_target(struct world *world, uint32_t invocation, uint32_t target,
                        uint32_t color[4])
{
    (void)invocation, (void)target;
    memcpy(color, ((struct run *)world)->target, 16);
}

static void take_output(struct world *world, uint32_t invocation, uint32_t vertex,
                        uint32_t location, uint32_t bits, bool defined)
{
    struct run *run = (struct run *)world;
    uint32_t row = vertex != WORLD_NO_VERTEX          ? vertex
                   : run->stage == STAGE_TESS_CONTROL ? RUN_ROWS - 1
                                                      : invocation;
    run->outputs[row][location] = bits;
    run->written[row][location] = defined;
}

static void keep_pixel(struct world *world, uint32_t invocation)
{
    ((struct run *)world)->kept[invocation] = true;
}

static void end_vertices(struct world *world, uint32_t invocation, uint32_t count,
                         const uint32_t *control)
{
    (void)invocation;
    ((struct run *)world)->vertex_count = count;
    if (control)
        memcpy(((struct run *)world)->control, control, 16);
}

static uint32_t *find_word(struct world *world, uint32_t descriptor, uint64_t offset)
{
    struct run *run = (struct run *)world;
    if (descriptor == WORLD_GLOBAL) {
        assert_in_range(offset, RUN_ADDRESS, RUN_ADDRESS + sizeof run->memory - 1);
        return &run->memory[(offset - RUN_ADDRESS) / 4];
    }
    assert_in_range(world_element(descriptor), 0, RUN_ELEMENTS - 1);
    return offset / 4 < RUN_BUFFER_WORDS && world_element(descriptor)
               ? &run->elements[world_element(descriptor)][offset / 4]
               : NULL;
}

struct run *prepare_run(struct reading *reading, const struct ir_program *program)
{
    struct run *run = NEW(&reading->arena, struct run);
    run->reading = reading;
    run->world = (struct world){
        program,
        .input_vertices = 6,
        .buffers = NEW_ARRAY(&reading->arena, struct world_buffer, program->resources.count),
        .find_word = find_word,
        .system = give_system,
        .input = give_input,
        .plane = give_plane,
        .barycentric = give_barycentric,
        .sample = give_sample,
        .load_image = give_texel,
        .store_image = take_texel,
        .load_target = give_target,
        .output = take_output,
        .keep_pixel = keep_pixel,
        .end_vertices = end_vertices};
    for (uint32_t at = 0; at < program->resources.count; at++) {
        const struct ir_resource *resource = &program->resources.items[at];
        uint32_t *words = NEW_ARRAY(&reading->arena, uint32_t, RUN_BUFFER_WORDS);
        if (resource->data)
            memcpy(words, resource->data, resource->size);
        run->world.buffers[at] = (struct world_buffer){words, 4 * RUN_BUFFER_WORDS};
    }
    for (uint32_t row = 0; row < run->world.input_vertices; row++) {
        for (uint32_t location = 0; location < IR_LOCATION_COUNT; location++)
            run->inputs[row][location] = ir_as_bits((float)(1000 * row + location));
    }
    return run;
}

void run_shader(struct run *run, enum stage stage, uint32_t invocations)
{
    run->stage = stage;
    run->world.invocation_count = invocations;
    run->sample_count = 0;
    assert_true(interpreter_run(&run->reading->arena, run->world.program->shaders[stage],
                                &run->world, &(struct interpreter_options){.step_limit = 10000000})
                    .ended);
}

const char *kernel_text(struct reading *reading, const char *declarations, const char *body)
{
    return arena_format(&reading->arena,
                        "#version 460\nlayout(local_size_x = 4) in;\n"
                        "layout(std430, binding = 0) buffer Results { uint results[]; };\n%s\n"
                        "void main() { uint i = gl_LocalInvocationIndex;\n%s }\n",
                        declarations, body);
}

struct run *prepare_kernel(struct reading *reading, const char *declarations, const char *body)
{
    write_file(reading, "a.comp", kernel_text(reading, declarations, body));
    return prepare_run(reading, translated_file(reading, "a.comp"));
}

const uint32_t *finish_kernel(struct run *run)
{
    run_shader(run, STAGE_COMPUTE, run->world.program->local_size[0]);
    return bound_words(run, 0);
}

const struct ir_symbol *symbol_named(const struct ir_program *program, const char *name)
{
    for (uint32_t at = 0; at < program->symbols.count; at++) {
        if (!strcmp(program->symbols.items[at].name, name))
            return &program->symbols.items[at];
    }
    fail_msg("no symbol is named %s", name);
    return NULL;
}

uint32_t *member_words(const struct run *run, const char *name)
{
    const struct ir_symbol *symbol = symbol_named(run->world.program, name);
    return run->world.buffers[symbol->resource].words + symbol->offset / 4;
}

uint32_t *bound_words(const struct run *run, uint32_t binding)
{
    const struct ir_program *program = run->world.program;
    for (uint32_t at = 1; at < program->resources.count; at++) {
        const struct ir_resource *resource = &program->resources.items[at];
        if (resource->binding + resource->element == binding &&
            resource->kind != IR_RESOURCE_TABLE && resource->kind != IR_RESOURCE_SHARED &&
            resource->kind != IR_RESOURCE_GLOBAL)
            return run->world.buffers[at].words;
    }
    fail_msg("nothing is bound to %u", binding);
    return NULL;
}

void set_floats(uint32_t *words, const float *values, size_t count)
{
    memcpy(words, values, count * sizeof *words);
}

void assert_floats(const uint32_t *words, const float *expected, size_t count)
{
    for (size_t at = 0; at < count; at++) {
        float actual = ir_as_float(words[at]);
        if (!(fabsf(actual - expected[at]) <= 2e-5f * MAX(1, fabsf(expected[at]))))
            fail_msg("component %zu is %.9g, not %.9g", at, actual, expected[at]);
    }
}

uint32_t count_of(const struct ir_shader *shader, unsigned op)
{
    uint32_t count = 0;
    for (ir_ref at = 1; at < shader->count; at++)
        count += shader->insts[at].op == op;
    return count;
}
