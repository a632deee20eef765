/* Runs a script's commands in order, and holds those that only set a piece of state. */
#include "check/piglit/pipeline.h"

const char *const comparison_names[] = {"never",    "less",   "equal",  "lequal", "greater",
                                        "notequal", "gequal", "always", NULL};

static void run_command(struct session *session, const struct command *command)
{
    session->script->line = command->rest.number;
    if (command->kind->run)
        command->kind->run(session, command);
}

static void switch_capability(struct session *session, const struct command *command)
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
    uint32_t bit = 1U << choose_word(session->script, names, command->words[0]);
    session->enabled = command->kind->variant ? session->enabled | bit : session->enabled & ~bit;
}

static void set_depth_comparison(struct session *session, const struct command *command)
{
    static const char *const names[] = {"GL_NEVER",  "GL_LESS",    "GL_EQUAL",
                                        "GL_LEQUAL", "GL_GREATER", "GL_NOTEQUAL",
                                        "GL_GEQUAL", "GL_ALWAYS",  NULL};
    session->depth_comparison = choose_word(session->script, names, command->words[0]);
}

static void set_polygon_mode(struct session *session, const struct command *command)
{
    static const char *const names[] = {"GL_FILL", "GL_LINE", "GL_POINT", "GL_FILL_RECTANGLE_NV",
                                        NULL};
    session->polygon_mode = choose_word(session->script, names, command->words[0]);
}

static void set_provoking_vertex(struct session *session, const struct command *command)
{
    session->provokes_first = command->kind->variant;
}

static void set_shade_model(struct session *session, const struct command *command)
{
    session->shades_flat = command->kind->variant;
}

static void set_viewport(struct session *session, const struct command *command)
{
    uint32_t index =
        whole_number(session->script, command->numbers[0], VIEWPORT_COUNT - 1, "a viewport");
    for (unsigned i = 0; i < 4; i++) {
        double value = command->numbers[1 + i];
        if (!(value >= (i < 2 ? -LONGEST_SIDE : 0) && value <= LONGEST_SIDE))
            fail_test(session->script, "%g is out of range for a viewport", value);
        session->viewports[index][i] = value;
    }
}

static void set_patch_vertices(struct session *session, const struct command *command)
{
    session->patch_vertices =
        whole_number(session->script, command->numbers[0],
                     session->script->features->max_patch_vertices, "a patch's size");
    if (!session->patch_vertices)
        fail_test(session->script, "a patch needs a vertex");
}

static void set_default_levels(struct session *session, const struct command *command)
{
    memcpy(session->default_levels[command->kind->variant], command->numbers,
           sizeof *session->default_levels);
}

static uint32_t command_index(const struct session *session, const struct command *command)
{
    return (uint32_t)(command - session->script->commands.items);
}

static void begin_list(struct session *session, const struct command *command)
{
    session->list.first = session->list.end = command_index(session, command) + 1;
    session->list.defers = command->kind->variant;
}

static void end_list(struct session *session, const struct command *command)
{
    if (!session->list.first)
        fail_test(session->script, "no list has been begun");
    session->list.end = command_index(session, command);
    session->list.defers = false;
}

static void delete_list(struct session *session, const struct command *command)
{
    (void)command;
    session->list.first = session->list.end = 0;
}

static void call_list(struct session *session, const struct command *command);

/* Reading back is done at once, and never recorded in a display list. */
static bool is_recorded(const struct command *command)
{
    return !(command->kind->flags & COMMAND_READS_PIXELS) && command->kind->run != end_list &&
           command->kind->run != call_list && command->kind->run != delete_list;
}

static void call_list(struct session *session, const struct command *command)
{
    (void)command;
    for (uint32_t at = session->list.first; at < session->list.end; at++) {
        if (is_recorded(&session->script->commands.items[at]))
            run_command(session, &session->script->commands.items[at]);
    }
}

const struct command_kind state_commands[] = {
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

static void start_state(struct session *session)
{
    session->depth_comparison = COMPARE_LESS;
    session->patch_vertices = 3;
    for (unsigned i = 0; i < 4; i++) {
        session->default_levels[IR_PATCH_OUTER][i] = session->default_levels[IR_PATCH_INNER][i] = 1;
        session->tolerance[i] = 0.01;
    }
    for (unsigned i = 0; i < VIEWPORT_COUNT; i++) {
        session->viewports[i][2] = session->script->window[0];
        session->viewports[i][3] = session->script->window[1];
    }
}

/* Finds the parts of the window that some probe reads. */
static void plan_probes(struct session *session)
{
    const struct script *script = session->script;
    if (script->flags & COMMAND_MOVES_PIXELS)
        return;
    size_t tiles = tile_index(session, session->window.width, session->window.height) + 1;
    session->probed_tiles = NEW_ARRAY(session->arena, bool, tiles);
    session->planning = true;
    for (uint32_t at = 0; at < script->commands.count; at++) {
        if (script->commands.items[at].kind->flags & COMMAND_READS_PIXELS)
            run_command(session, &script->commands.items[at]);
    }
    session->planning = false;
}

void run_script(struct script *script, const struct ir_program *program,
                const struct gen_binary *const binaries[STAGE_COUNT])
{
    struct arena *arena = script->arena;
    struct session *session = NEW(arena, struct session);
    session->script = script;
    session->arena = arena;
    session->program = program;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (program->shaders[stage])
            session->interfaces[stage] =
                find_interface(arena, program->shaders[stage], program->resources.count);
        if (binaries[stage])
            session->simulators[stage] = simulator_load(arena, binaries[stage]);
    }
    start_state(session);
    start_resources(session);
    start_framebuffer(session);
    start_fixed_function(session);
    start_pipeline(session);
    read_vertex_data(session);
    plan_probes(session);
    for (uint32_t at = 0; at < script->commands.count; at++) {
        const struct command *command = &script->commands.items[at];
        if (!session->list.defers || !is_recorded(command))
            run_command(session, command);
    }
}
