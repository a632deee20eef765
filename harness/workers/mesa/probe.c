/* Only starting a driver shows that it works. Each GPU needs an environment of its own, so the
 * program runs itself for each, all at once. */
#include "harness/workers/mesa/probe.h"

#include "harness/workers/mesa/child.h"

#include <stdio.h>
#include <unistd.h>

static void print_line(struct arena *arena, const struct mesa_target *target, enum mesa_api api,
                       const char *missing)
{
    const struct mesa_gpu *gpu = target->gpu;
    const char *driver = gpu->platform->drivers[api].name;
    printf("%s\t%s\t%s\t%s\t%s\t%s\n", gpu->name, gpu->description, mesa_api_name(api),
           driver ? driver : "-", missing ? "missing" : "ok",
           missing ? missing : mesa_library_version(arena, target->libraries[api]));
}

void mesa_probe_gpu(struct mesa_drivers *drivers)
{
    for (enum mesa_api api = 0; api < MESA_API_COUNT; api++)
        print_line(drivers->arena, &drivers->target, api, mesa_drivers_try(drivers, api));
}

static struct mesa_child start_probe(struct arena *arena, const struct mesa_target *target)
{
    const char *folder = target->build->folder;
    const char *arguments[] = {
        "genc-mesa", "--probe", arena_format(arena, "--option=gpu=%s", target->gpu->name),
        folder ? arena_format(arena, "--option=build=%s", folder) : NULL, NULL};
    struct mesa_child child = mesa_child_start(arena);
    if (!child.id) {
        dup2(child.answer, STDOUT_FILENO);
        dup2(child.answer, STDERR_FILENO);
        execv("/proc/self/exe", (char *const *)arguments);
        _exit(1);
    }
    return child;
}

struct trial {
    struct mesa_target target;
    const struct trial *like; /* An earlier GPU whose success stands for this one's. */
    struct mesa_child child;
    bool works; /* Every driver whose files are there starts. */
};

/* AMD has dozens of families. Those of a generation that a driver knows start alike. */
static bool starts_alike(const struct mesa_target *a, const struct mesa_target *b)
{
    return a->gpu->platform->vendor == MESA_AMD && a->gpu->platform == b->gpu->platform &&
           a->gpu->generation == b->gpu->generation &&
           !memcmp(a->libraries, b->libraries, sizeof a->libraries);
}

static void finish_trial(struct arena *arena, struct trial *trial)
{
    const struct mesa_target *target = &trial->target;
    if (trial->like && !trial->like->works)
        trial->child = start_probe(arena, target);
    int status = 0;
    const char *answer = trial->child.id ? mesa_child_finish(arena, trial->child, &status) : NULL;
    if (answer && !status) {
        fputs(answer, stdout);
        int failures = 0;
        for (const char *at = answer; (at = strstr(at, "\tmissing\t")); at++)
            failures++;
        trial->works = failures == !!target->missing[MESA_OPENGL] + !!target->missing[MESA_VULKAN];
        return;
    }
    for (enum mesa_api api = 0; api < MESA_API_COUNT; api++)
        print_line(arena, target, api,
                   status && !target->missing[api]
                       ? mesa_target_explain(arena, target, api, "it crashes", answer)
                       : target->missing[api]);
}

void mesa_probe_every_gpu(struct arena *arena, struct mesa_build *build)
{
    struct trial *trials = NEW_ARRAY(arena, struct trial, mesa_gpu_count);
    for (uint32_t i = 0; i < mesa_gpu_count; i++) {
        struct trial *trial = &trials[i];
        trial->target = mesa_target_find(arena, build, &mesa_gpus[i]);
        if (!trial->target.libraries[MESA_OPENGL] && !trial->target.libraries[MESA_VULKAN])
            continue;
        for (uint32_t j = 0; j < i && !trial->like; j++)
            trial->like = starts_alike(&trials[j].target, &trial->target) ? &trials[j] : NULL;
        if (!trial->like)
            trial->child = start_probe(arena, &trial->target);
    }
    for (uint32_t i = 0; i < mesa_gpu_count; i++)
        finish_trial(arena, &trials[i]);
}
