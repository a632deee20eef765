/* Fuzzes all that takes Gen9 binaries: decoder, printer, estimate, validator, encoder, simulator.
 */
#include "tests/compiler/intel/simulator/plain_world.h"
#include "tests/fuzz/fuzz.h"

#include <assert.h>

static void simulate(struct arena *arena, struct gen_code code)
{
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        uint32_t width = stage < STAGE_FRAGMENT ? 8 : 8 << code.bytes[1] % 3;
        struct gen_binary binary = plain_binary(stage, width, code);
        struct plain_world plain;
        plain_world_start(&plain, stage == STAGE_TESS_CONTROL ? 3 : 12);
        struct simulation result = simulator_run(simulator_load(arena, &binary), &plain.world, 200);
        assert(!result.fault == (result.end != SIMULATION_FAULT));
    }
}

static void use_code(void *argument)
{
    const struct fuzz_input *input = argument;
    struct arena *arena = input->arena;
    struct gen_code code = {input->data, input->size};
    struct gen_statistics statistics = gen_measure(arena, INTEL_DEFAULT_DEVICE, code);
    struct gen_program program = gen_decode(arena, INTEL_DEFAULT_DEVICE, code);
    assert(statistics.instructions <= program.count);
    static FILE *nowhere;
    nowhere = nowhere ? nowhere : fopen("/dev/null", "w");
    gen_print(arena, nowhere, program);
    if (gen_validate(arena, INTEL_DEFAULT_DEVICE, program))
        return;

    /* From here on, a refusal is a finding. */
    arena->on_refusal = NULL;
    struct gen_code first = gen_encode(arena, INTEL_DEFAULT_DEVICE, program);
    struct gen_program decoded = gen_decode(arena, INTEL_DEFAULT_DEVICE, first);
    assert(!gen_validate(arena, INTEL_DEFAULT_DEVICE, decoded));
    struct gen_code second = gen_encode(arena, INTEL_DEFAULT_DEVICE, decoded);
    assert(first.size == second.size && !memcmp(first.bytes, second.bytes, first.size));
    assert(gen_measure(arena, INTEL_DEFAULT_DEVICE, first).instructions == statistics.instructions);
    simulate(arena, code);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_with_arena(use_code, data, size);
}
