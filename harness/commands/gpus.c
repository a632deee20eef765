/* `shaderstat gpus`: asks genc and the Mesa worker what they can measure, and sorts it by GPU. */
#include "harness/pool/gpus.h"

#include "harness/commands/commands.h"
#include "harness/pool/environment.h"
#include "harness/system/files.h"

static void add_all(struct arena *arena, gpu_support_list *all, gpu_support_list more)
{
    for (uint32_t i = 0; i < more.count; i++)
        *APPEND(arena, *all) = more.items[i];
}

static gpu_support_list probe_mesa(struct run_context *context)
{
    struct compiler mesa = {.settings = context->options->settings};
    mesa.settings.driver = "mesa";
    environment_inherit(context->arena, &mesa.settings);
    gpu_support_list all = {0};
    for (uint32_t i = 0; i < MAX(gpus_listed(context->arena, &mesa.settings).count, 1); i++) {
        struct compiler one = gpus_compiler_for(context->arena, &mesa, i);
        add_all(context->arena, &all, gpus_probe(context->runtime, &one));
    }
    return all;
}

/* "genc, Mesa 25.0.7 (OpenGL: iris, Vulkan: ANV)" */
static const char *usable_text(struct arena *arena, gpu_support_list all, const char *gpu)
{
    string_list compilers = {0}, texts = {0};
    for (const struct gpu_support *each = all.items; each < all.items + all.count; each++)
        if (each->usable && !strcmp(each->gpu, gpu) && !strings_contain(compilers, each->detail))
            *APPEND(arena, compilers) = each->detail;
    for (uint32_t i = 0; i < compilers.count; i++) {
        string_list apis = {0};
        for (const struct gpu_support *each = all.items; each < all.items + all.count; each++)
            if (each->usable && !strcmp(each->gpu, gpu) &&
                !strcmp(each->detail, compilers.items[i]))
                *APPEND(arena, apis) = strcmp(each->driver, "genc") != 0
                                           ? arena_format(arena, "%s: %s", each->api, each->driver)
                                           : each->api;
        *APPEND(arena, texts) =
            arena_format(arena, "%s (%s)", compilers.items[i], strings_join(arena, apis, ", "));
    }
    return texts.count ? strings_join(arena, texts, ", ") : "nothing here";
}

static void print_gpus(struct arena *arena, gpu_support_list all)
{
    int name_width = strlen("GPU"), description_width = strlen("Hardware");
    for (uint32_t i = 0; i < all.count; i++) {
        name_width = MAX(name_width, (int)strlen(all.items[i].gpu));
        description_width = MAX(description_width, (int)strlen(all.items[i].description));
    }
    printf("%-*s  %-*s  Measured by\n", name_width, "GPU", description_width, "Hardware");
    string_list printed = {0};
    for (const struct gpu_support *first = all.items; first < all.items + all.count; first++) {
        if (strings_contain(printed, first->gpu))
            continue;
        *APPEND(arena, printed) = first->gpu;
        printf("%-*s  %-*s  %s\n", name_width, first->gpu, description_width, first->description,
               usable_text(arena, all, first->gpu));
        for (const struct gpu_support *each = first; each < all.items + all.count; each++)
            if (!each->usable && each->driver && !strcmp(each->gpu, first->gpu))
                printf("%*s  missing for %s: %s\n", name_width, "", each->api, each->detail);
    }
}

int command_gpus(struct run_context *context, struct options *options)
{
    struct arena *arena = context->arena;
    if (options->run.operands.count)
        refuse(arena, "gpus takes no names: use --option gpu=LIST, or --option build=DIR");
    /* Without the Mesa worker, genc's GPUs are still worth listing. */
    bool with_mesa = options->run.settings.options.count ||
                     file_exists(path_join(arena, context->runtime->programs, "genc-mesa"));
    gpu_support_list all = with_mesa ? probe_mesa(context) : (gpu_support_list){0};
    string_list asked = {0};
    for (uint32_t i = 0; i < all.count; i++)
        *APPEND(arena, asked) = all.items[i].gpu;
    struct compiler genc = {.genc = path_join(arena, context->runtime->programs, "genc")};
    gpu_support_list ours = gpus_probe(context->runtime, &genc);
    for (uint32_t i = 0; i < ours.count; i++)
        if (!with_mesa || strings_contain(asked, ours.items[i].gpu))
            *APPEND(arena, all) = ours.items[i];
    print_gpus(arena, all);
    if (!with_mesa)
        printf("\nThe other GPUs need Mesa, and %s\n", compiler_without_mesa);
    return EXIT_DONE;
}
