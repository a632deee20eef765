/* An ordinary run offers only its GLSL, whose contents have been hashed in any case. It takes
 * nothing: its purpose may be to measure time, or to try the compiler. */
#include "harness/pool/run_reuse.h"

#include "harness/corpus/suffix.h"
#include "harness/store/snapshot.h"
#include "harness/system/files.h"

#include <inttypes.h>
#include <xxhash.h>

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return XXH3_64bits_withSeed(text, strlen(text), hash);
}

/* All but the shaders that the run's results depend on. */
static const char *build_hash(const struct provenance *provenance, int64_t run)
{
    const struct run_plan *plan = provenance->plan;
    const struct run_context *context = plan->context;
    struct arena *arena = context->arena;
    const struct compiler_settings *settings = &provenance->compiler.settings;
    const struct pool_greeting *greeting = &provenance->greeting;
    const char *compiler = run_property(context->database, run, "compiler hash");
    string_list parts = compiler_settings_arguments(arena, settings);
    ADD_STRINGS(arena, &parts, greeting->compiler,
                arena_format(arena, "%g %u", context->options->limits.seconds,
                             context->options->limits.megabytes),
                compiler);
    for (uint32_t i = 0; i < greeting->properties.count; i++)
        ADD_STRINGS(arena, &parts, greeting->properties.items[i].name,
                    greeting->properties.items[i].value);
    uint64_t hash =
        settings->driver ? file_hash(path_join(arena, context->runtime->programs, "genc-mesa")) : 0;
    /* What a command goes on to run is not seen, so its results last only as long as we do. */
    if (settings->command || settings->no_cache || !compiler)
        hash = file_hash_mix(hash, plan->shaders.command_id);
    for (uint32_t i = 0; i < parts.count; i++)
        hash = hash_text(hash, parts.items[i]);
    return arena_format(arena, "%016" PRIx64, hash);
}

/* NULL if the run has nothing to offer. */
static const uint64_t *entry_hashes(const struct run_plan *plan)
{
    struct arena *arena = plan->context->arena;
    uint64_t *hashes = NEW_ARRAY(arena, uint64_t, plan->corpus.files.count);
    bool any = plan->shaders.version;
    for (uint32_t i = 0; i < plan->corpus.files.count; i++) {
        const struct corpus_file *file = &plan->corpus.files.items[i];
        if (plan->shaders.version || suffix_is_glsl(file->file_name))
            hashes[i] = hash_text(corpus_file_hash(arena, &plan->corpus, file), file->name);
        any |= hashes[i] != 0;
    }
    return any ? hashes : NULL;
}

const bool *run_reuse_begin(struct reuse *reuse, const struct provenance *provenance, int64_t run)
{
    const struct run_plan *plan = provenance->plan;
    const struct compiler *compiler = &provenance->compiler;
    struct database *database = plan->context->database;
    bool is_of_another_compiler = plan->reuse_key || compiler->folder ||
                                  compiler->settings.command || compiler->settings.no_cache;
    if (!plan->shaders.version &&
        (is_of_another_compiler ||
         QUERY_INTEGER(database, "SELECT 1 FROM outcomes WHERE run = ?", INTEGER(run))))
        return NULL;
    const uint64_t *hashes = entry_hashes(plan);
    if (!hashes)
        return NULL;
    *reuse = (struct reuse){database, run, &plan->corpus, hashes};
    reuse_prepare(database, run, build_hash(provenance, run));
    if (!plan->shaders.version)
        return NULL;
    run_set_property(database, run, "shaders of", TEXT(plan->shaders.version));
    /* The recorder would keep the sources, but it does not start if all is taken over. */
    snapshot_keep(database, run, &plan->corpus);
    return reuse_take(reuse, provenance->greeting.rules);
}

void run_reuse_end(const struct reuse *reuse, bool finished)
{
    if (!reuse->run)
        return;
    /* The time of a part of the work would pass for that of the whole. */
    if (run_property(reuse->database, reuse->run, "reused"))
        EXECUTE(reuse->database, "UPDATE runs SET cpu_seconds = NULL WHERE id = ?",
                INTEGER(reuse->run));
    /* Such a fault is no one program's, and would go unreported in a run that took the results. */
    if (!run_property(reuse->database, reuse->run, "unclean exit"))
        reuse_offer(reuse, finished);
}
