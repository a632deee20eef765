/* Works out, once for a program, which ports each stage has and what linking may have done. */
#include "check/differential/trial/trial.h"

static bool is_kept(unsigned source_reads, unsigned reads)
{
    return reads && !(reads & READ_BY_INDEX) &&
           (source_reads & READ_INTERPOLATED) == (reads & READ_INTERPOLATED);
}

static void list_ports(struct pairing *pairing, struct paired_stage *paired,
                       const struct interface *final)
{
    struct arena *arena = pairing->arena;
    const struct interface *source = paired->interfaces[FORM_SOURCE];
    const struct interface *candidate = paired->interfaces[FORM_OPTIMISED];
    for (uint32_t port = 0; port < PORT_COUNT; port++) {
        if (source->reads[port] || candidate->reads[port])
            add_port(arena, &paired->inputs, port);
        if (source->writes[port])
            add_port(arena, &paired->outputs, port);
    }
    paired->kept = NEW_ARRAY(arena, bool, paired->inputs.ports.count);
    for (uint32_t at = 0; at < paired->inputs.ports.count; at++) {
        uint32_t port = paired->inputs.ports.items[at], slot = port / 4;
        bool fixed_function = true;
        if (paired->producer && !pairing->program->separate) {
            fixed_function = port >= FIRST_PATCH_PORT
                                 ? paired->producer->stage != STAGE_TESS_CONTROL
                                 : (slot == IR_SLOT_PRIMITIVE_ID || slot == IR_SLOT_POINT_COORD) &&
                                       !paired->producer->outputs.numbers[port];
        }
        paired->kept[at] = fixed_function || (is_kept(source->reads[port], final->reads[port]) &&
                                              is_kept(source->reads[port], candidate->reads[port]));
        paired->needs_producer |= !paired->kept[at];
    }
}

static bool is_required(const struct pairing *pairing, const struct paired_stage *paired,
                        uint32_t port)
{
    const struct paired_stage *next = paired + 1;
    if (next == pairing->stages + pairing->stage_count)
        next = NULL;
    uint32_t slot = port % IR_LOCATION_COUNT / 4;
    if (is_absent_level(pairing->program, port))
        return false;
    if (paired->stage == STAGE_FRAGMENT || pairing->program->separate ||
        pairing->program->keeps_outputs[paired->stage])
        return true;
    if (port >= FIRST_PATCH_PORT && slot < IR_PATCH_GENERIC)
        return true;
    bool rasterised =
        paired->stage != STAGE_TESS_CONTROL && (!next || next->stage == STAGE_FRAGMENT);
    if (rasterised && slot < IR_SLOT_COLOR)
        return true;
    if (rasterised && (slot == IR_SLOT_BACK_COLOR || slot == IR_SLOT_BACK_SECONDARY_COLOR))
        port -= 4;
    return next && next->interfaces[FORM_OPTIMISED]->reads[port];
}

const struct pairing *pair_programs(struct arena *arena, const struct ir_features *features,
                                    const struct usage *usage, const struct ir_program *source,
                                    const struct ir_program *candidate,
                                    const struct ir_program *optimised)
{
    struct pairing *pairing = NEW(arena, struct pairing);
    pairing->arena = arena;
    pairing->program = optimised;
    pairing->features = features;
    pairing->usage = usage;
    uint32_t resources = optimised->resources.count;
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
        if (!source->shaders[stage])
            continue;
        struct paired_stage *paired = &pairing->stages[pairing->stage_count++];
        paired->stage = stage;
        paired->shaders[FORM_SOURCE] = source->shaders[stage];
        paired->shaders[FORM_OPTIMISED] = candidate->shaders[stage];
        for (unsigned form = 0; form < FORM_COUNT; form++) {
            paired->interfaces[form] = find_interface(arena, paired->shaders[form], resources);
            paired->writes_memory |= paired->interfaces[form]->writes_memory;
        }
        if (pairing->stage_count > 1 && stage != STAGE_COMPUTE)
            paired->producer = paired - 1;
        list_ports(pairing, paired,
                   candidate == optimised
                       ? paired->interfaces[FORM_OPTIMISED]
                       : find_interface(arena, optimised->shaders[stage], resources));
    }
    for (uint32_t index = 0; index < pairing->stage_count; index++) {
        struct paired_stage *paired = &pairing->stages[index];
        paired->required = NEW_ARRAY(arena, bool, paired->outputs.ports.count);
        for (uint32_t at = 0; at < paired->outputs.ports.count; at++)
            paired->required[at] = is_required(pairing, paired, paired->outputs.ports.items[at]);
    }
    return pairing;
}
