/* Runs the parts of shaderstat that are written in Python. */
#include "harness/system/python.h"

/* Not `python3 -m`, which would prefer a folder called `reports` where the user stands. We use
 * only the standard library, so `-S` spares each start whatever the installed packages would load.
 */
struct process_command python_command(const struct runtime *runtime, const char *module,
                                      string_list arguments)
{
    static const char loader[] = "import runpy, sys; sys.path[0] = sys.argv.pop(1); "
                                 "runpy.run_module(sys.argv.pop(1), run_name='__main__')";
    struct process_command command = {
        .arguments = STRINGS(runtime->arena, "python3", "-S", "-c", loader, runtime->home, module),
        .environment =
            STRINGS(runtime->arena,
                    arena_format(runtime->arena, "SHADERSTAT_GENC=%s/genc", runtime->programs)),
    };
    strings_extend(runtime->arena, &command.arguments, arguments);
    return command;
}

const char *python_ask(struct runtime *runtime, const char *module, string_list arguments)
{
    struct process_command command = python_command(runtime, module, arguments);
    struct process_result result = process_capture(runtime, &command);
    if (result.status)
        refuse(runtime->arena, "%s", *result.errors ? result.errors : "python3 failed");
    return result.output;
}
