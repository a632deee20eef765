/* Stores what a run is made from, and holds a run that is resumed to it. */
#include "harness/pool/provenance.h"

#include "harness/pool/kept_builds.h"
#include "harness/system/files.h"

#include <inttypes.h>

static const char *hash_text(struct arena *arena, uint64_t hash)
{
    return hash ? arena_format(arena, "%016" PRIx64, hash) : NULL;
}

const char *provenance_typed_prefix(const struct run_plan *plan)
{
    return corpus_typed_prefix(plan->context->arena,
                               plan->corpus.files.count ? &plan->corpus : &plan->left_out);
}

static void store_arguments(const struct run_plan *plan, int64_t run)
{
    struct run_context *context = plan->context;
    struct arena *arena = context->arena;
    const struct run_options *options = context->options;
    string_list words = compiler_settings_arguments(arena, &plan->compiler.settings);
    ADD_STRINGS(arena, &words, arena_format(arena, "--timeout=%g", options->limits.seconds),
                arena_format(arena, "--memory-limit=%u", options->limits.megabytes));
    if (options->log)
        ADD_STRINGS(arena, &words, "--log", options->log);
    if (options->shard.count)
        ADD_STRINGS(
            arena, &words,
            arena_format(arena, "--shard=%u/%u", options->shard.index, options->shard.count));
    if (options->only_changed.count)
        ADD_STRINGS(arena, &words, "--only-changed", options->only_changed.items[0],
                    options->only_changed.items[1]);
    strings_extend(arena, &words,
                   corpus_request_words(arena, &plan->corpus, CORPUS_PATHS_ABSOLUTE));
    strings_extend(arena, &words, plan->report_arguments);
    ADD_STRINGS(arena, &words, plan->corpus.project ? "--project" : "--no-project",
                plan->corpus.project);
    ADD_STRINGS(arena, &words, "--");
    strings_extend(arena, &words, options->operands);
    for (uint32_t i = 0; i < words.count; i++)
        run_set_property(context->database, run, arena_format(arena, "argument %09u", i),
                         TEXT(words.items[i]));
    run_set_property(context->database, run, "folder", TEXT(path_absolute(arena, ".")));
}

string_list provenance_arguments(struct database *database, int64_t run, const char **folder)
{
    *folder = run_property(database, run, "folder");
    string_list arguments = {0};
    sqlite3_stmt *query =
        QUERY(database,
              "SELECT value FROM run_properties WHERE run = ? AND key GLOB 'argument *' "
              "ORDER BY key",
              INTEGER(run));
    while (database_next_row(database, query))
        *APPEND(database->arena, arguments) = database_column_copy(database, query, 0);
    return arguments;
}

static const char *build_text(const struct provenance *provenance)
{
    struct run_context *context = provenance->plan->context;
    uint64_t stated = provenance->greeting.build_hash;
    return hash_text(context->arena,
                     stated ? stated : compiler_hash(context->runtime, &provenance->compiler));
}

/* The project file is left out: it counts among the shaders, and may change as they do. */
static const char *options_text(const struct provenance *provenance)
{
    struct arena *arena = provenance->plan->context->arena;
    const char *compiler = compiler_options_text(arena, &provenance->compiler);
    string_list lines = STRINGS(arena, *compiler ? compiler : NULL);
    strings_extend(arena, &lines,
                   corpus_request_words(arena, &provenance->plan->corpus, CORPUS_PATHS_FROM_ROOT));
    return strings_join(arena, lines, "\n");
}

/* What reports/program_inputs.py needs in order to compile a program again. */
static void store_settings(const struct run_plan *plan, int64_t run)
{
    struct arena *arena = plan->context->arena;
    for (uint32_t i = 0; i < plan->corpus.files.count; i++) {
        const struct corpus_file *file = &plan->corpus.files.items[i];
        string_list words =
            corpus_settings_words(arena, &plan->corpus, file, CORPUS_PATHS_FROM_ROOT);
        if (!words.count && !strcmp(file->name, file->file_name))
            continue;
        EXECUTE(
            plan->context->database,
            "WITH RECURSIVE cut (word, rest) AS (SELECT NULL, ?4 || char(10) UNION ALL "
            "  SELECT substr(rest, 1, instr(rest, char(10)) - 1), "
            "    substr(rest, instr(rest, char(10)) + 1) FROM cut WHERE rest <> '') "
            "INSERT INTO run_properties SELECT ?1, 'settings ' || ?2, "
            "  json_object('file', ?3, 'words', json_group_array(word)) FROM cut WHERE word <> ''",
            INTEGER(run), TEXT(file->name), TEXT(file->file_name),
            TEXT(strings_join(arena, words, "\n")));
    }
}

static const char *property_key(struct arena *arena, const struct worker_property *property)
{
    return arena_format(arena, "worker %s", property->name);
}

/* What a report needs in order to tell a file that was not asked for from one that went missing. */
static void store_scope(const struct run_plan *plan, int64_t run)
{
    struct database *database = plan->context->database;
    uint32_t own_files = 0;
    for (uint32_t i = 0; i < plan->corpus.files.count; i++)
        own_files += plan->corpus.files.items[i].shard == plan->context->options->shard.index;
    run_set_property(database, run, "files", INTEGER(own_files));
    run_set_property(database, run, "project", TEXT(plan->corpus.project));
    run_set_property(database, run, "partial project",
                     INTEGER_OR_NULL(plan->corpus.project && plan->corpus.partial));
    run_set_property(database, run, "skipped", TEXT(plan->corpus.skipped));
    for (uint32_t i = 0; i < plan->left_out.files.count; i++)
        EXECUTE(database, "INSERT INTO run_properties VALUES (?, 'left out ' || ?, 1)",
                INTEGER(run), TEXT(plan->left_out.files.items[i].name));
}

void provenance_store(const struct provenance *provenance, int64_t run)
{
    const struct run_plan *plan = provenance->plan;
    const struct pool_greeting *greeting = &provenance->greeting;
    struct run_context *context = plan->context;
    struct arena *arena = context->arena;
    struct database *database = context->database;
    const struct compiler *compiler = &provenance->compiler;
    EXECUTE(database,
            "UPDATE runs SET compiler = ?, git_commit = ?, dirty = ?, options = ?, env = ?, "
            "corpus = ?, prefix = ?, shard = ?, shard_count = ? WHERE id = ?",
            TEXT(greeting->compiler), TEXT(compiler->source.commit),
            INTEGER(compiler->source.dirty), TEXT(options_text(provenance)),
            TEXT(strings_join(arena, compiler->settings.environment, "\n")),
            TEXT(plan->corpus.root), TEXT(provenance_typed_prefix(plan)),
            INTEGER_OR_NULL(context->options->shard.index),
            INTEGER_OR_NULL(context->options->shard.count), INTEGER(run));
    const char *build = build_text(provenance);
    run_set_property(database, run, "compiler hash", TEXT(build));
    if (compiler_is_genc(&compiler->settings))
        kept_builds_add(arena, compiler->genc, build);
    for (uint32_t i = 0; i < greeting->properties.count; i++)
        run_set_property(database, run, property_key(arena, &greeting->properties.items[i]),
                         TEXT(greeting->properties.items[i].value));
    store_scope(plan, run);
    store_settings(plan, run);
    run_set_property(database, run, "corpus hash", TEXT(hash_text(arena, plan->corpus_hash)));
    run_set_property(database, run, "check", INTEGER_OR_NULL(compiler->settings.check));
    run_set_property(database, run, "subject", TEXT(compiler->subject));
    run_set_property(database, run, "reuse key", TEXT(plan->reuse_key));
    if (!compiler->folder && !plan->reuse_key)
        store_arguments(plan, run);
    for (uint32_t i = 0; i < greeting->rules.count; i++)
        EXECUTE(database, "INSERT OR IGNORE INTO rule_firings (run, rule, count) VALUES (?, ?, 0)",
                INTEGER(run), TEXT(greeting->rules.items[i]));
}

/* NULL, or what the run was begun with in place of what the worker states. */
static const char *changed_property(const struct run_plan *plan, int64_t run,
                                    const struct pool_greeting *greeting)
{
    struct run_context *context = plan->context;
    for (uint32_t i = 0; i < greeting->properties.count; i++) {
        const struct worker_property *property = &greeting->properties.items[i];
        const char *stored =
            run_property(context->database, run, property_key(context->arena, property));
        if (!stored || strcmp(stored, property->value) != 0)
            return arena_format(context->arena, "%s %s, not %s", property->name,
                                stored ? stored : "unknown", property->value);
    }
    return NULL;
}

/* Half a run from one compiler and half from another would be worse than none. */
void provenance_check(const struct provenance *provenance, int64_t run)
{
    const struct run_plan *plan = provenance->plan;
    const struct pool_greeting *greeting = &provenance->greeting;
    struct run_context *context = plan->context;
    struct arena *arena = context->arena;
    const struct compiler *compiler = &provenance->compiler;
    const char *difference = QUERY_TEXT(
        context->database,
        "SELECT CASE WHEN options <> ?2 OR ?4 <> EXISTS (SELECT 1 FROM run_properties "
        "    WHERE run = ?1 AND key = 'check') THEN 'other options' "
        "WHEN env <> ?3 THEN printf('other options: the environment (%s), not (%s)', "
        "    replace(env, char(10), ' '), replace(?3, char(10), ' ')) "
        "WHEN (shard, shard_count) IS NOT (?5, ?6) THEN 'another --shard' "
        "WHEN compiler <> ?7 OR ?8 IS NOT (SELECT value FROM run_properties "
        "    WHERE run = ?1 AND key = 'compiler hash') THEN 'another build of the compiler' "
        "WHEN ?9 IS NOT (SELECT value FROM run_properties "
        "    WHERE run = ?1 AND key = 'corpus hash') THEN 'other shaders' END "
        "FROM runs WHERE id = ?1",
        INTEGER(run), TEXT(options_text(provenance)),
        TEXT(strings_join(arena, compiler->settings.environment, "\n")),
        INTEGER(compiler->settings.check), INTEGER_OR_NULL(context->options->shard.index),
        INTEGER_OR_NULL(context->options->shard.count), TEXT(greeting->compiler),
        TEXT(build_text(provenance)), TEXT(hash_text(arena, plan->corpus_hash)));
    if (!difference)
        difference = changed_property(plan, run, greeting);
    if (difference)
        refuse(arena, "cannot resume '%s': it was begun with %s; --replace starts it afresh",
               run_name(context->database, run), difference);
}
