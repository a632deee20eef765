/* `shaderstat merge`: joins shards into whole runs, and copies whole runs as they are. Every
 * source is examined before anything is written. */
#include "harness/commands/commands.h"
#include "harness/store/copy.h"
#include "harness/store/runs.h"
#include "harness/store/summary.h"
#include "harness/system/files.h"

/* What the shards of one run must agree on, in the order of `parts_query`. */
static const char *const shared_settings[] = {
    "numbers of shards",   "compilers", "options",   "settings of --env or of the environment",
    "settings of --check", "shaders",   "libraries",
};

static const char parts_query[] =
    "SELECT shard_count, compiler, replace(options, char(10), ' '), replace(env, char(10), ' '), "
    "  (SELECT '--check' FROM run_properties WHERE run = id AND key = 'check'), "
    "  (SELECT 'corpus ' || value FROM run_properties WHERE run = id AND key = 'corpus hash'), "
    "  (SELECT group_concat(substr(key, length('worker ') + 1) || ' ' || value, ', ') "
    "   FROM (SELECT * FROM run_properties WHERE run = id AND key GLOB 'worker *' ORDER BY key)), "
    "  (SELECT value FROM run_properties WHERE run = id AND key = 'compiler hash'), "
    "  (SELECT value FROM run_properties WHERE run = id AND key = 'gpu'), "
    "  git_commit, dirty, name, id, shard, finished FROM runs ORDER BY id";

struct part {
    const char *path, *name;
    const char *gpu; /* Empty unless it was made for a list. */
    int64_t run;
    const char *shared_settings[ARRAY_LENGTH(shared_settings)], *build, *commit;
    struct corpus_shard shard;
    bool dirty, finished;
};

typedef LIST(struct part) part_list;
typedef LIST(part_list) group_list;

static void read_parts(struct run_context *context, const char *path, part_list *parts)
{
    struct database *source = context->database;
    if (file_is_same(path, run_context_database_path(context)))
        refuse(context->arena, "%s cannot be merged into itself; name another with --db", path);
    database_open(source, context->runtime, path, DATABASE_EXISTING);
    sqlite3_stmt *query = QUERY(source, parts_query);
    while (database_next_row(source, query)) {
        struct part *part = APPEND(context->arena, *parts);
        int column = 0;
        part->path = path;
        part->shard.count = sqlite3_column_int(query, column);
        for (size_t i = 0; i < ARRAY_LENGTH(shared_settings); i++)
            part->shared_settings[i] = database_column_copy(source, query, column++);
        part->build = database_column_copy(source, query, column++);
        part->gpu = database_column_copy(source, query, column++);
        part->commit = database_column_copy(source, query, column++);
        part->dirty = sqlite3_column_int(query, column++);
        part->name = database_column_copy(source, query, column++);
        part->run = sqlite3_column_int64(query, column++);
        part->shard.index = sqlite3_column_int(query, column++);
        part->finished = sqlite3_column_int(query, column);
    }
    database_close(source);
}

static bool any_shard_repeats(part_list parts)
{
    for (uint32_t i = 0; i < parts.count; i++)
        for (uint32_t j = 0; parts.items[i].shard.count && j < i; j++)
            if (parts.items[i].shard.index == parts.items[j].shard.index &&
                !strcmp(parts.items[i].gpu, parts.items[j].gpu))
                return true;
    return false;
}

/* Names matter only when there are shards of several runs. */
static group_list group_parts(struct arena *arena, part_list parts)
{
    bool by_name = any_shard_repeats(parts);
    group_list groups = {0};
    for (const struct part *part = parts.items; part < parts.items + parts.count; part++) {
        part_list *group = NULL;
        for (uint32_t i = 0; i < groups.count; i++) {
            const struct part *first = groups.items[i].items;
            bool shards = first->shard.count && part->shard.count;
            bool same_name = !strcmp(first->name, part->name);
            if (same_name && !shards)
                refuse(arena,
                       "%s and %s both have a run called '%s', and they are not shards; "
                       "merge them one at a time, with --name",
                       first->path, part->path, part->name);
            if (shards && (by_name ? same_name : !strcmp(first->gpu, part->gpu)))
                group = &groups.items[i];
        }
        if (!group)
            *(group = APPEND(arena, groups)) = (part_list){0};
        *APPEND(arena, *group) = *part;
    }
    return groups;
}

static void check_alike(struct arena *arena, const struct part *one, const struct part *other)
{
    for (size_t i = 0; i < ARRAY_LENGTH(shared_settings); i++)
        if (strcmp(one->shared_settings[i], other->shared_settings[i]) != 0)
            refuse(arena, "the shards have different %s: '%s' in %s, '%s' in %s",
                   shared_settings[i], one->shared_settings[i], one->path,
                   other->shared_settings[i], other->path);
    /* Two machines' builds of one commit need not be the same bytes. */
    bool same_commit = !strcmp(one->commit, other->commit);
    bool same_source = *one->commit && same_commit && !one->dirty && !other->dirty;
    bool same_build = !strcmp(one->build, other->build) && (same_commit || *one->build);
    if (!same_source && !same_build)
        refuse(arena, "the shards in %s and %s have different compilers: two builds of %s",
               one->path, other->path, one->shared_settings[1]);
}

static void check_shards(struct arena *arena, part_list group)
{
    const struct part *first = group.items;
    const char **holders = NEW_ARRAY(arena, const char *, first->shard.count + 1);
    for (const struct part *part = first; part < first + group.count; part++) {
        check_alike(arena, first, part);
        struct corpus_shard shard = part->shard;
        if (!part->finished)
            refuse(arena, "shard %u/%u in %s is unfinished; `run --resume` finishes it",
                   shard.index, shard.count, part->path);
        if (shard.index > shard.count)
            refuse(arena, "%s is damaged: it has a shard %u/%u", part->path, shard.index,
                   shard.count);
        if (holders[shard.index])
            refuse(arena, "shard %u/%u of '%s' is in both %s and %s", shard.index, shard.count,
                   part->name, holders[shard.index], part->path);
        holders[shard.index] = part->path;
    }
    string_list missing = {0};
    for (uint32_t i = 1; i <= first->shard.count; i++)
        if (!holders[i])
            *APPEND(arena, missing) = arena_format(arena, "%u/%u", i, first->shard.count);
    if (missing.count)
        refuse(arena, "'%s' is missing shard%s %s", first->name, string_plural(missing.count),
               strings_join(arena, missing, ", "));
}

/* The runs that get one name: a run, or one for each GPU of a list. */
struct target {
    const char *name;
    string_list gpus;
    group_list runs;
};

typedef LIST(struct target) target_list;

static target_list find_targets(struct arena *arena, group_list runs)
{
    target_list targets = {0};
    for (const part_list *run = runs.items; run < runs.items + runs.count; run++) {
        const struct part *first = run->items;
        const char *at = *first->gpu ? strrchr(first->name, '@') : NULL;
        const char *name = at ? arena_string(arena, first->name, at - first->name) : first->name;
        struct target *target = NULL;
        for (uint32_t i = 0; i < targets.count; i++)
            if (!strcmp(targets.items[i].name, name))
                target = &targets.items[i];
        if (target && !(at && target->gpus.count))
            refuse(arena,
                   "'%s' is the name of a run and of a list of GPUs; merge them one at a time, "
                   "with --name",
                   name);
        if (!target)
            *(target = APPEND(arena, targets)) = (struct target){.name = name};
        if (at)
            *APPEND(arena, target->gpus) = first->gpu;
        *APPEND(arena, target->runs) = *run;
    }
    return targets;
}

static struct run_naming naming_for(const struct run_context *context,
                                    const struct options *options, const struct target *target)
{
    const char *name = options->name ? options->name : target->name;
    run_list holders = runs_find(context->database, name);
    bool cut_short = false;
    for (uint32_t i = 0; i < holders.count; i++)
        cut_short |= run_property(context->database, holders.items[i], "merging") != NULL;
    return (struct run_naming){name,
                               options->replace || cut_short ? NAME_REPLACES : NAME_MUST_BE_FREE};
}

static void merge_run(struct database *database, int64_t run, part_list parts)
{
    for (uint32_t i = 0; i < parts.count; i++)
        copy_run(database, run, parts.items[i].path, parts.items[i].run);
    EXECUTE(database, "DELETE FROM run_properties WHERE run = ? AND key = 'merging'", INTEGER(run));
    if (parts.items->finished)
        run_finish(database, run);
    else
        fprintf(stderr, "warning: the run '%s' is unfinished\n", parts.items->name);
}

/* Joining shards ends a run, so it gives the run's verdict. A whole run that is only copied gave
 * its verdict when it was made. */
static enum exit_status merge_target(const struct run_context *context,
                                     const struct options *options, const struct target *target)
{
    struct database *database = context->database;
    EXECUTE(database, "BEGIN IMMEDIATE");
    database_update_measures(database);
    run_list runs = runs_create(database, naming_for(context, options, target), target->gpus);
    for (uint32_t i = 0; i < runs.count; i++)
        run_set_property(database, runs.items[i], "merging", INTEGER(1));
    EXECUTE(database, "COMMIT");
    bool joins_shards = target->runs.items->items->shard.count;
    for (uint32_t i = 0; i < runs.count; i++) {
        merge_run(database, runs.items[i], target->runs.items[i]);
        if (joins_shards)
            run_summary_print_faults(database, runs.items[i], stderr);
    }
    struct run_summary faults = run_summary_print_each(database, runs, stdout);
    run_summary_print_wrong_count(database, runs.items[0], &faults, stdout);
    return joins_shards ? run_summary_status(&faults) : EXIT_DONE;
}

int command_merge(struct run_context *context, struct options *options)
{
    string_list paths = options->run.operands;
    if (!paths.count)
        refuse(context->arena, "name the databases to merge: shaderstat merge --db INTO FROM...");
    part_list parts = {0};
    for (uint32_t i = 0; i < paths.count; i++)
        read_parts(context, paths.items[i], &parts);
    if (!parts.count)
        refuse(context->arena, "there are no runs in %s",
               strings_join(context->arena, paths, ", "));
    group_list groups = group_parts(context->arena, parts);
    for (uint32_t i = 0; i < groups.count; i++)
        if (groups.items[i].items->shard.count)
            check_shards(context->arena, groups.items[i]);
    target_list targets = find_targets(context->arena, groups);
    if (options->name && targets.count > 1)
        refuse(context->arena, "--name is for one run, but these databases make %u", targets.count);

    run_context_open_database(context, DATABASE_CREATE);
    for (const struct target *each = targets.items; each < targets.items + targets.count; each++)
        run_check_name(context->database, naming_for(context, options, each), each->gpus);
    enum exit_status status = EXIT_DONE;
    for (uint32_t i = 0; i < targets.count; i++)
        if (merge_target(context, options, &targets.items[i]) != EXIT_DONE)
            status = EXIT_FAULT_FOUND;
    return status;
}
