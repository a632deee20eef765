/* A binary replaces only another. The test is on the content, since a shader can be reached under a
 * binary's name through a link. */
#include "genc/binaries.h"

#include "intel/isa/code.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

struct existing_file {
    struct arena *arena;
    const struct intel_device *device;
    const char *path;
};

static _Noreturn void give_up(const char *path, const char *reason)
{
    fprintf(stderr, "genc: %s: %s\n", path, reason);
    exit(2);
}

static void require_machine_code(void *argument)
{
    const struct existing_file *file = argument;
    struct gen_program program =
        gen_decode(file->arena, file->device, gen_load(file->arena, file->path));
    for (uint32_t at = 0; at < program.count; at++) {
        if (program.insts[at].end_of_thread)
            return;
    }
    refuse(file->arena, "no instruction ends the thread");
}

static bool may_replace(struct arena *arena, const struct intel_device *device, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return true;
    size_t mark = arena->used;
    bool is_code =
        !arena_attempt(arena, require_machine_code, &(struct existing_file){arena, device, path});
    arena_release(arena, mark);
    return is_code;
}

void genc_write_binaries(struct arena *arena, const char *folder, const char *suffix,
                         const struct intel_result *code)
{
    /* The programs of an archive are told apart by their suffixes, which begin with a colon. */
    const char *prefix = *suffix ? arena_format(arena, "%s-", suffix + 1) : "";
    const char *paths[INTEL_MAX_BINARIES];
    for (uint32_t at = 0; at < code->count; at++) {
        const struct gen_binary *binary = &code->binaries[at];
        paths[at] = arena_format(arena, "%s/%s%s-SIMD%u.bin", folder, prefix,
                                 stage_name(binary->stage), binary->width);
        if (!may_replace(arena, binary->device, paths[at]))
            give_up(paths[at], "this is not machine code, so --binary will not overwrite it");
    }
    for (uint32_t at = 0; at < code->count; at++) {
        const struct gen_binary *binary = &code->binaries[at];
        FILE *file = fopen(paths[at], "wb");
        if (!file || fwrite(binary->code, binary->size, 1, file) != 1 || fclose(file) != 0)
            give_up(paths[at], strerror(errno));
    }
}
