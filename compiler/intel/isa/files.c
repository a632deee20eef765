/* The commands that take binaries from files, whichever compiler made them. */
#include "intel/isa/code.h"

#include <errno.h>

enum { LARGEST_BINARY = 64 << 20 };

struct job {
    struct arena arena;
    const struct intel_device *device;
    const char *path;
    void (*report)(struct job *job, struct gen_code code);
};

struct gen_code gen_load(struct arena *arena, const char *path)
{
    /* One byte more shows a file that is too large. Pages that stay unread cost nothing. */
    uint8_t *bytes = arena_allocate(arena, LARGEST_BINARY + 1, 1);
    FILE *file = fopen(path, "rb");
    if (!file)
        refuse(arena, "%s", strerror(errno));
    size_t size = fread(bytes, 1, LARGEST_BINARY + 1, file);
    int error = ferror(file) ? errno : 0;
    fclose(file);
    if (error)
        refuse(arena, "%s", strerror(error));
    if (size == 0)
        refuse(arena, "the file is empty");
    if (size > LARGEST_BINARY)
        refuse(arena, "larger than the limit of %d MB for a binary", LARGEST_BINARY >> 20);
    return (struct gen_code){bytes, size};
}

static void run(void *argument)
{
    struct job *job = argument;
    job->report(job, gen_load(&job->arena, job->path));
}

static int report_each(const struct intel_device *device, char *const *paths, int count,
                       void (*report)(struct job *, struct gen_code))
{
    struct job job = {.device = device, .report = report};
    arena_create(&job.arena, ARENA_DEFAULT_LIMIT);
    int status = 0;
    for (int i = 0; i < count; i++) {
        job.path = paths[i];
        const char *refusal = arena_attempt(&job.arena, run, &job);
        if (refusal) {
            fprintf(stderr, "%s: %s\n", job.path, refusal);
            status = 2;
        }
        arena_release(&job.arena, 0);
    }
    arena_destroy(&job.arena);
    return status;
}

static void estimate(struct job *job, struct gen_code code)
{
    struct gen_statistics statistics = gen_measure(&job->arena, job->device, code);
    printf("%s: %u inst, %u cycles\n", job->path, statistics.instructions, statistics.cycles);
}

static void disassemble(struct job *job, struct gen_code code)
{
    struct gen_program program = gen_decode(&job->arena, job->device, code);
    printf("%s:\n", job->path);
    gen_print(&job->arena, stdout, program);
}

int gen_estimate_files(const struct intel_device *device, char *const *paths, int count)
{
    return report_each(device, paths, count, estimate);
}

int gen_disassemble_files(const struct intel_device *device, char *const *paths, int count)
{
    return report_each(device, paths, count, disassemble);
}
