#include "tests/compiler/intel/simulator/rig.h"

#include <stdlib.h>

int rig_begin(void **state)
{
    struct rig *rig = *state = calloc(1, sizeof *rig);
    arena_create(&rig->arena, 16 << 20);
    plain_world_start(&rig->plain, 0);
    SET(rig, 2, WORDS(0, 1, 2, 3, 4, 5, 6, 7));
    return 0;
}

int rig_end(void **state)
{
    struct rig *rig = *state;
    arena_destroy(&rig->arena);
    free(rig);
    return 0;
}

void rig_load(struct rig *rig, enum stage stage, uint32_t width, struct gen_program program)
{
    gen_resolve_branches(&rig->arena, program);
    rig->binary =
        plain_binary(stage, width, gen_encode(&rig->arena, INTEL_DEFAULT_DEVICE, program));
    rig->layout = &rig->binary.layout;
}

void rig_run(struct rig *rig, uint32_t invocations)
{
    struct plain_world *plain = &rig->plain;
    plain->world.invocation_count = invocations;
    plain->written = plain->undefined = plain->kept = 0;
    memset(plain->outputs, 0, sizeof plain->outputs);
    rig->result = simulator_run(simulator_load(&rig->arena, &rig->binary), &plain->world, 1000);
}

void rig_run_vertex(struct rig *rig, struct gen_program body)
{
    struct gen_inst end[] = {INST(MOV, 8, UD(112), {UD(1)}), INST(MOV, 8, UD(113), {UD(10)}),
                             END_OF_VERTEX};
    struct gen_program program = {.count = body.count + ARRAY_LENGTH(end)};
    program.insts = NEW_ARRAY(&rig->arena, struct gen_inst, program.count);
    memcpy(program.insts, body.insts, body.count * sizeof *end);
    memcpy(program.insts + body.count, end, sizeof end);
    rig_load(rig, STAGE_VERTEX, 8, program);
    rig_run(rig, 8);
}

const char *rig_complaint(const struct rig *rig)
{
    return rig->result.end == SIMULATION_OUT_OF_STEPS ? "out of steps"
           : rig->result.fault                        ? rig->result.fault
           : rig->result.undefined                    ? rig->result.undefined_read
                                                      : "";
}

void assert_complaint(const struct rig *rig, const char *part)
{
    if (!strstr(rig_complaint(rig), part))
        fail_msg("expected \"%s\" in \"%s\"", part, rig_complaint(rig));
}
