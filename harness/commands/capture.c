/* `shaderstat capture`: runs an application while Mesa writes out each program that it links.
 * Mesa names them by their OpenGL numbers, which differ the next time it runs; here they are
 * named by their contents, so capturing again adds only what is new. */
#include "harness/commands/commands.h"
#include "harness/system/files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static const char suffix[] = ".shader_test";

typedef LIST(uint64_t) hash_list;

static string_list programs_in(struct arena *arena, const char *folder)
{
    string_list names = folder_entries(arena, folder), paths = {0};
    for (uint32_t i = 0; i < names.count; i++)
        if (string_ends_with(names.items[i], suffix))
            *APPEND(arena, paths) = path_join(arena, folder, names.items[i]);
    return paths;
}

static bool add_if_new(struct arena *arena, hash_list *known, uint64_t hash)
{
    for (uint32_t i = 0; i < known->count; i++)
        if (known->items[i] == hash)
            return false;
    *APPEND(arena, *known) = hash;
    return true;
}

/* Returns how many were new. */
static uint32_t keep_new_programs(struct arena *arena, string_list captured, const char *folder)
{
    hash_list known = {0};
    string_list present = programs_in(arena, folder);
    for (uint32_t i = 0; i < present.count; i++)
        add_if_new(arena, &known, file_hash(present.items[i]));
    uint32_t added = 0;
    for (uint32_t i = 0; i < captured.count; i++) {
        uint64_t hash = file_hash(captured.items[i]);
        if (!add_if_new(arena, &known, hash))
            continue;
        const char *path = arena_format(arena, "%s/%016" PRIx64 "%s", folder, hash, suffix);
        /* This program was captured before, and the user has edited the file since. */
        if (file_exists(path))
            continue;
        if (rename(captured.items[i], path) < 0)
            refuse(arena, "cannot move %s to %s: %s", captured.items[i], path, strerror(errno));
        added++;
    }
    return added;
}

int command_capture(struct run_context *context, struct options *options)
{
    struct arena *arena = context->arena;
    string_list words = options->run.operands;
    uint32_t start = words.count > 1 && !strcmp(words.items[1], "--") ? 2 : 1;
    if (words.count <= start)
        refuse(arena, "give a folder and a command: shaderstat capture FOLDER -- COMMAND...");
    const char *folder = words.items[0];
    folder_make(arena, folder);
    /* Hidden, so that it is no part of the corpus if we are killed. */
    char *staging = arena_format(arena, "%s/.capture-XXXXXX", path_absolute(arena, folder));
    if (!mkdtemp(staging))
        refuse(arena, "cannot write in %s: %s", folder, strerror(errno));

    struct process_command application = {
        .arguments = strings_from(words, start),
        .environment = STRINGS(arena, arena_format(arena, "MESA_SHADER_CAPTURE_PATH=%s", staging)),
    };
    int status = process_run_forwarding_signals(context->runtime, &application);
    string_list captured = programs_in(arena, staging);
    uint32_t added = keep_new_programs(arena, captured, folder);
    path_remove_tree(arena, staging);
    if (status)
        fprintf(stderr, "warning: %s ended with status %d\n", words.items[start], status);
    if (!captured.count) {
        rmdir(folder);
        refuse(arena, "no program was captured: the application must link GLSL programs on one of "
                      "Mesa's OpenGL drivers (LIBGL_ALWAYS_SOFTWARE=1 picks llvmpipe)");
    }
    printf("%s: %u new program%s, %u duplicate%s dropped\n", folder, added, string_plural(added),
           captured.count - added, string_plural(captured.count - added));
    return EXIT_DONE;
}
