/* Runs a script's commands in order, and holds those that only set a piece of state. */
#include "check/piglit/pipeline.h"

const char *const piglit_comparison_names[] = {"never",    "less",   "equal",  "lequal", "greater",
                                               "notequal", "gequal", "always", NULL};

static void run_command(struct piglit_context *context, const struct piglit_command *command)
{
    context->script->line = command->rest.number;
    if (command->kind->run)
        command->kind->run(context, command);
}

static void switch_capability(struct piglit_context *context, const struct piglit_command *command)
{
    static const char *const names[] = {
        "GL_CLIP_PLANE0",
        "GL_CLIP_PLANE1",
        "GL_CLIP_PLANE2",
        "GL_CLIP_PLANE3",
        "GL_CLIP_PLANE4",
        "GL_CLIP_PLANE5",
        "GL_CLIP_PLANE6",
        "GL_CLIP_PLANE7",
        "GL_DEPTH_TEST",
        "GL_PROGRAM_POINT_SIZE",
        "GL_VERTEX_PROGRAM_TWO_SIDE",
        NULL,
    };
    uint32_t bit = 1U << piglit_choose_word(context->script, names, command->words[0]);
    context->enabled = command->kind->variant ? context->enabled | bit : context->enabled & ~bit;
}

static void set_depth_comparison(struct piglit_context *context,
                                 const struct piglit_command *command)
{
    static const char *const names[] = {"GL_NEVER",  "GL_LESS",    "GL_EQUAL",
                                        "GL_LEQUAL", "GL_GREATER", "GL_NOTEQUAL",
                                        "GL_GEQUAL", "GL_ALWAYS",  NULL};
    context->depth_comparison = piglit_choose_word(context->script, names, command->words[0]);
}

static void set_polygon_mode(struct piglit_context *context, const struct piglit_command *command)
{
    static const char *const names[] = {"GL_FILL", "GL_LINE", "GL_POINT", "GL_FILL_RECTANGLE_NV",
                                        NULL};
    context->polygon_mode = piglit_choose_word(context->script, names, command->words[0]);
}

static void set_provoking_vertex(struct piglit_context *context,
                                 const struct piglit_command *command)
{
    context->provokes_first = command->kind->variant;
}

static void set_shade_model(struct piglit_context *context, const struct piglit_command *command)
{
    context->shades_flat = command->kind->variant;
}

static void set_viewport(struct piglit_context *context, const struct piglit_command *command)
{
    uint32_t index =
        piglit_whole_number(context->script, command->numbers[0], VIEWPORT_COUNT - 1, "a viewport");
    for (unsigned i = 0; i < 4; i++) {
        double value = command->numbers[1 + i];
        if (!(value >= (i < 2 ? -LONGEST_SIDE : 0) && value <= LONGEST_SIDE))
            piglit_fail_test(context->script, "%g is out of range for a viewport", value);
        context->viewports[index][i] = value;
    }
}

static void set_patch_vertices(struct piglit_context *context, const struct piglit_command *command)
{
    context->patch_vertices =
        piglit_whole_number(context->script, command->numbers[0],
                            context->script->features->max_patch_vertices, "a patch's size");
    if (!context->patch_vertices)
        piglit_fail_test(context->script, "a patch needs a vertex");
}

static void set_default_levels(struct piglit_context *context, const struct piglit_command *command)
{
    memcpy(context->default_levels[command->kind->variant], command->numbers,
           sizeof *context->default_levels);
}

static uint32_t command_index(const struct piglit_context *context,
                              const struct piglit_command *command)
{
    return (uint32_t)(command - context->script->commands.items);
}

static void begin_list(struct piglit_context *context, const struct piglit_command *command)
{
    context->list.first = context->list.end = command_index(context, command) + 1;
    context->list.defers = command->kind->variant;
}

static void end_list(struct piglit_context *context, const struct piglit_command *command)
{
    if (!context->list.first)
        piglit_fail_test(context->script, "no list has been begun");
    context->list.end = command_index(context, command);
    context->list.defers = false;
}

static void delete_list(struct piglit_context *context, const struct piglit_command *command)
{
    (void)command;
    context->list.first = context->list.end = 0;
}

static void call_list(struct piglit_context *context, const struct piglit_command *command);

/* Reading back is done at once, and never recorded in a display list. */
static bool is_recorded(const struct piglit_command *command)
{
    return !(command->kind->flags & COMMAND_READS_PIXELS) && command->kind->run != end_list &&
           command->kind->run != call_list && command->kind->run != delete_list;
}

static void call_list(struct piglit_context *context, const struct piglit_command *command)
{
    (void)command;
    for (uint32_t at = context->list.first; at < context->list.end; at++) {
        if (is_recorded(&context->script->commands.items[at]))
            run_command(context, &context->script->commands.items[at]);
    }
}

const struct piglit_command_kind piglit_state_commands[] = {
    {"enable %s", switch_capability, true, 0},
    {"disable %s", switch_capability, false, 0},
    {"depthfunc %s", set_depth_comparison, 0, 0},
    {"polygon mode GL_FRONT_AND_BACK %s", set_polygon_mode, 0, 0},
    {"provoking vertex first", set_provoking_vertex, true, 0},
    {"provoking vertex last", set_provoking_vertex, false, 0},
    {"shade model flat", set_shade_model, true, 0},
    {"shade model smooth", set_shade_model, false, 0},
    {"viewport indexed %5", set_viewport, 0, 0},
    {"patch parameter vertices %1", set_patch_vertices, 0, 0},
    {"patch parameter default level outer %4", set_default_levels, IR_PATCH_OUTER, 0},
    {"patch parameter default level inner %2", set_default_levels, IR_PATCH_INNER, 0},
    {"newlist GL_COMPILE", begin_list, true, 0},
    {"newlist GL_COMPILE_AND_EXECUTE", begin_list, false, 0},
    {"endlist", end_list, 0, 0},
    {"calllist", call_list, 0, 0},
    {"deletelist", delete_list, 0, 0},
    {"link success", NULL, 0, 0},
    {"link error", NULL, 0, COMMAND_EXPECTS_REFUSAL},
    /* Every command is complete before the next begins. */
    {"memory barrier %s", NULL, 0, 0},
    {"blend barrier", NULL, 0, 0},
    {"hint %s %s", NULL, 0, 0},
    {0},
};

static void start_state(struct piglit_context *context)
{
    context->depth_comparison = COMPARE_LESS;
    context->patch_vertices = 3;
    for (unsigned i = 0; i < 4; i++) {
        context->default_levels[IR_PATCH_OUTER][i] = context->default_levels[IR_PATCH_INNER][i] = 1;
        context->tolerance[i] = 0.01;
    }
    for (unsigned i = 0; i < VIEWPORT_COUNT; i++) {
        context->viewports[i][2] = context->script->window[0];
        context->viewports[i][3] = context->script->window[1];
    }
}

/* Finds the parts of the window that some probe reads. */
static void plan_probes(struct piglit_context *context)
{
    const struct piglit_script *script = context->script;
    if (script->flags & COMMAND_MOVES_PIXELS)
        return;
    size_t tiles = tile_index(context, context->window.width, context->window.height) + 1;
    context->probed_tiles = NEW_ARRAY(context->arena, bool, tiles);
    context->planning = true;
    for (uint32_t at = 0; at < script->commands.count; at++) {
        if (script->commands.items[at].kind->flags & COMMAND_READS_PIXELS)
            run_command(context, &script->commands.items[at]);
    }
    context->planning = false;
}

void piglit_run_script(struct piglit_script *script, const struct ir_program *program,
                       const struct gen_binary *const binaries[STAGE_COUNT])
{
    struct arena *arena = script->arena;
    struct piglit_context *context = NEW(arena, struct piglit_context);
    context->script = script;
    context->arena = arena;
    context->program = program;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (program->shaders[stage])
            context->interfaces[stage] = interpreter_find_interface(arena, program->shaders[stage],
                                                                    program->resources.count);
        if (binaries[stage])
            context->simulators[stage] = simulator_load(arena, binaries[stage]);
    }
    start_state(context);
    piglit_start_resources(context);
    piglit_start_framebuffer(context);
    piglit_start_fixed_function(context);
    piglit_start_pipeline(context);
    piglit_read_vertex_data(context);
    plan_probes(context);
    for (uint32_t at = 0; at < script->commands.count; at++) {
        const struct piglit_command *command = &script->commands.items[at];
        if (!context->list.defers || !is_recorded(command))
            run_command(context, command);
    }
}
