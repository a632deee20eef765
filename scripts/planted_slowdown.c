/* For bench_time.py: linked into genc with --wrap, it has the pass `schedule` waste STEPS steps on
 * each instruction. With MEASURE it also prints how much that adds to the time of compiling, from
 * clocks of its own. */
#include "intel/intel.h"
#include "intel/mir/mir.h"
#include "spirv/spirv.h"
#include "support/stopwatch.h"

mir_pass __real_schedule_for_latency;
__typeof__(spirv_translate_file) __real_spirv_translate_file;
__typeof__(intel_compile) __real_intel_compile;

static uint64_t wasted, compiling, began;

static uint64_t now(void)
{
    return MEASURE ? stopwatch_now() : 0;
}

bool __wrap_schedule_for_latency(struct mir_shader *machine)
{
    /* The first difference is what reading the clock costs. */
    uint64_t first = now(), second = now(), state = 1;
    for (uint64_t step = 0; step < (uint64_t)STEPS * machine->insts.count; step++) {
        state = state * 6364136223846793005u + 1;
        __asm__ volatile("" : "+r"(state));
    }
    wasted += now() - second - (second - first);
    compiling -= 3 * (second - first);
    return __real_schedule_for_latency(machine);
}

struct ir_program *__wrap_spirv_translate_file(struct arena *arena,
                                               const struct ir_features *features,
                                               const struct input_file *file, uint32_t index,
                                               const struct input_program *program)
{
    began = now();
    return __real_spirv_translate_file(arena, features, file, index, program);
}

void __wrap_intel_compile(struct arena *arena, const struct options *options,
                          const struct ir_program *program, struct intel_result *result)
{
    __real_intel_compile(arena, options, program, result);
    compiling += now() - began;
}

__attribute__((destructor)) static void print_slowdown(void)
{
    if (MEASURE)
        printf("slowdown: %f\n", (double)(int64_t)wasted / (double)(compiling - wasted));
}
