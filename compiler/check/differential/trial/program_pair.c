/* Works out, once for a program, each stage's inputs and outputs, and which of them linking may
 * have changed. */
#include "check/differential/trial/trial.h"

static bool is_kept(unsigned source_reads, unsigned reads)
{
    return reads && !(reads & READ_BY_INDEX) &&
           (source_reads & READ_INTERPOLATED) == (reads & READ_INTERPOLATED);
}

static void list_io_indices(struct check_program_pair *pair, struct check_stage_pair *paired,
                            const struct interpreter_interface *final)
{
    struct arena *arena = pair->arena;
    const struct interpreter_interface *source = paired->interfaces[FORM_SOURCE];
    const struct interpreter_interface *candidate = paired->interfaces[FORM_OPTIMISED];
    for (uint32_t io_index = 0; io_index < IO_INDEX_COUNT; io_index++) {
        if (source->reads[io_index] || candidate->reads[io_index])
            interpreter_add_io_index(arena, &paired->inputs, io_index);
        if (source->writes[io_index])
            interpreter_add_io_index(arena, &paired->outputs, io_index);
    }
    paired->kept = NEW_ARRAY(arena, bool, paired->inputs.indices.count);
    for (uint32_t at = 0; at < paired->inputs.indices.count; at++) {
        uint32_t io_index = paired->inputs.indices.items[at], slot = io_index / 4;
        bool fixed_function = true;
        if (paired->producer && !pair->program->separate) {
            fixed_function = io_index >= FIRST_PATCH_IO_INDEX
                                 ? paired->producer->stage != STAGE_TESS_CONTROL
                                 : (slot == IR_SLOT_PRIMITIVE_ID || slot == IR_SLOT_POINT_COORD) &&
                                       !paired->producer->outputs.numbers[io_index];
        }
        paired->kept[at] =
            fixed_function || (is_kept(source->reads[io_index], final->reads[io_index]) &&
                               is_kept(source->reads[io_index], candidate->reads[io_index]));
        paired->needs_producer |= !paired->kept[at];
    }
}

static bool is_required(const struct check_program_pair *pair,
                        const struct check_stage_pair *paired, uint32_t io_index)
{
    const struct check_stage_pair *next = paired + 1;
    if (next == pair->stages + pair->stage_count)
        next = NULL;
    uint32_t slot = io_index % IR_LOCATION_COUNT / 4;
    if (is_absent_level(pair->program, io_index))
        return false;
    if (paired->stage == STAGE_FRAGMENT || pair->program->separate ||
        pair->program->keeps_outputs[paired->stage])
        return true;
    if (io_index >= FIRST_PATCH_IO_INDEX && slot < IR_PATCH_GENERIC)
        return true;
    /* With no stage after it, nothing says that an output is unused, unless it has been removed. */
    if (!next && paired->interfaces[FORM_OPTIMISED]->writes[io_index])
        return true;
    bool rasterised =
        paired->stage != STAGE_TESS_CONTROL && (!next || next->stage == STAGE_FRAGMENT);
    if (rasterised && slot < IR_SLOT_COLOR)
        return true;
    if (rasterised && (slot == IR_SLOT_BACK_COLOR || slot == IR_SLOT_BACK_SECONDARY_COLOR))
        io_index -= 4;
    return next && next->interfaces[FORM_OPTIMISED]->reads[io_index];
}

const struct check_program_pair *
check_pair_programs(struct arena *arena, const struct ir_features *features,
                    const struct check_use_analysis *analysis, const struct ir_program *source,
                    const struct ir_program *candidate, const struct ir_program *optimised)
{
    struct check_program_pair *pair = NEW(arena, struct check_program_pair);
    pair->arena = arena;
    pair->program = optimised;
    pair->features = features;
    pair->analysis = analysis;
    uint32_t resources = optimised->resources.count;
    for (uint32_t at = resources; at-- > 0;) {
        if (optimised->resources.items[at].kind == IR_RESOURCE_GLOBAL)
            pair->global = at;
    }
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
        if (!source->shaders[stage])
            continue;
        struct check_stage_pair *paired = &pair->stages[pair->stage_count++];
        paired->stage = stage;
        paired->shaders[FORM_SOURCE] = source->shaders[stage];
        paired->shaders[FORM_OPTIMISED] = candidate->shaders[stage];
        for (unsigned form = 0; form < FORM_COUNT; form++) {
            paired->interfaces[form] =
                interpreter_find_interface(arena, paired->shaders[form], resources);
            paired->writes_memory |= paired->interfaces[form]->writes_memory;
            paired->has_subgroups |= paired->interfaces[form]->has_subgroups;
        }
        if (pair->stage_count > 1 && stage != STAGE_COMPUTE)
            paired->producer = paired - 1;
        list_io_indices(pair, paired,
                        candidate == optimised ? paired->interfaces[FORM_OPTIMISED]
                                               : interpreter_find_interface(
                                                     arena, optimised->shaders[stage], resources));
    }
    for (uint32_t index = 0; index < pair->stage_count; index++) {
        struct check_stage_pair *paired = &pair->stages[index];
        paired->required = NEW_ARRAY(arena, bool, paired->outputs.indices.count);
        for (uint32_t at = 0; at < paired->outputs.indices.count; at++)
            paired->required[at] = is_required(pair, paired, paired->outputs.indices.items[at]);
    }
    return pair;
}
