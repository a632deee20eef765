/* Finds the files whose counts, code or outcome differ between two stored runs. */
#include "harness/store/only_changed.h"

#include "harness/store/runs.h"
#include "harness/system/files.h"

#include <stdio.h>

/* The two runs and this corpus may start from different folders. */
static int64_t locate_program(struct database *database, const struct corpus *corpus,
                              const char *root, const char *program)
{
    size_t mark = database->arena->used;
    const char *path = path_join(database->arena, root, program);
    const char *here = path_join(database->arena, corpus->root, "");
    int64_t index =
        string_starts_with(path, here) ? corpus_file_of(corpus, path + strlen(here)) : -1;
    arena_release(database->arena, mark);
    return index >= 0 ? index : corpus_file_of(corpus, program);
}

static string_list paths_of_run(struct database *database, int64_t run, const char *root)
{
    if (!*root)
        refuse(database->arena, "'%s' does not say where its shaders are; give their folder",
               run_name(database, run));
    const char *typed = QUERY_TEXT(database, "SELECT prefix FROM runs WHERE id = ?", INTEGER(run));
    bool still_right = file_exists(typed) && !strcmp(path_absolute(database->arena, typed), root);
    return STRINGS(database->arena, still_right ? typed : root);
}

/* Otherwise "nothing differs" would be said of programs that were never compared. */
static void check_comparable(struct database *database, int64_t before, int64_t after)
{
    const int64_t runs[] = {before, after};
    for (size_t i = 0; i < ARRAY_LENGTH(runs); i++)
        if (!run_is_finished(database, runs[i]))
            fprintf(stderr, "warning: the run '%s' is unfinished\n", run_name(database, runs[i]));
    if (!QUERY_INTEGER(database,
                       "SELECT 1 FROM outcomes AS was JOIN outcomes AS now USING (program) "
                       "WHERE was.run = ? AND now.run = ?",
                       INTEGER(before), INTEGER(after)))
        refuse(database->arena, "'%s' and '%s' share no program", run_name(database, before),
               run_name(database, after));
}

static const char changed_programs[] =
    "WITH changed (shader) AS ("
    "  SELECT shader FROM results WHERE run IN (?1, ?2) GROUP BY shader "
    "    HAVING count(*) = 1 OR min(code_hash) <> max(code_hash) UNION "
    "  SELECT was.shader FROM measurements AS was JOIN measurements AS now "
    "    ON (now.run, now.measure, now.shader) = (?2, was.measure, was.shader) "
    "    WHERE was.run = ?1 AND was.value <> now.value "
    "    AND was.measure IN (SELECT id FROM measures WHERE direction <> 'none')) "
    "SELECT path FROM outcomes AS was JOIN outcomes AS now USING (program) "
    "JOIN programs ON id = program WHERE was.run = ?1 AND now.run = ?2 AND ?1 <> ?2 "
    "AND (was.status <> now.status OR program IN "
    "  (SELECT program FROM changed JOIN shaders ON shaders.id = shader))";

/* No gate looks at a file that is left out. So besides the files that differ, those that were never
 * compared are wanted: new programs of the later run, and what an unfinished run did not reach.
 * Files that one of the runs itself left out stay out. */
static void want_uncompared(struct database *database, const struct corpus *corpus,
                            const char *root, int64_t before, int64_t after, bool *wanted)
{
    bool cut_short = !run_is_finished(database, before) || !run_is_finished(database, after);
    bool *paired = NEW_ARRAY(database->arena, bool, corpus->files.count);
    bool *unpaired = NEW_ARRAY(database->arena, bool, corpus->files.count);
    sqlite3_stmt *query = QUERY(database,
                                "SELECT path, max(run = ?1), max(run = ?2) FROM outcomes "
                                "JOIN programs ON id = program WHERE run IN (?1, ?2) GROUP BY id",
                                INTEGER(before), INTEGER(after));
    while (database_next_row(database, query)) {
        int64_t index = locate_program(database, corpus, root, database_column_text(query, 0));
        bool in_before = sqlite3_column_int(query, 1), in_after = sqlite3_column_int(query, 2);
        if (index >= 0 && in_before && in_after)
            paired[index] = true;
        else if (index >= 0 && (in_after || cut_short))
            unpaired[index] = true;
    }
    for (uint32_t i = 0; i < corpus->files.count; i++) {
        if (!unpaired[i] && (paired[i] || !cut_short))
            continue;
        const char *key = arena_format(database->arena, "left out %s", corpus->files.items[i].name);
        wanted[i] |= !run_property(database, before, key) && !run_property(database, after, key);
    }
}

struct run_pair {
    int64_t before, after;
};

typedef LIST(struct run_pair) pair_list;

static bool is_for_gpu(struct database *database, int64_t run, const char *gpu)
{
    if (run_gpu(database, run))
        return !strcmp(run_gpu(database, run), gpu);
    return QUERY_INTEGER(
        database,
        "SELECT instr(options || char(10), "
        "  '--option gpu=' || replace(?1, 'mesa:', '') || char(10)) "
        "AND (?1 NOT GLOB 'mesa:*' OR compiler GLOB 'Mesa*') FROM runs WHERE id = ?2",
        TEXT(gpu), INTEGER(run));
}

static void warn_of_unpaired(struct database *database, run_list runs, pair_list pairs)
{
    for (const int64_t *run = runs.items; run < runs.items + runs.count; run++) {
        bool paired = false;
        for (uint32_t i = 0; i < pairs.count; i++)
            paired |= pairs.items[i].before == *run || pairs.items[i].after == *run;
        if (!paired)
            fprintf(stderr, "warning: '%s' has no run of its GPU to be compared with\n",
                    run_name(database, *run));
    }
}

/* Two runs, or of two groups, those of the same GPU. */
static pair_list pair_runs(struct database *database, string_list names)
{
    run_list earlier = runs_require(database, names.items[0]);
    run_list later = runs_require(database, names.items[1]);
    pair_list pairs = {0};
    for (const int64_t *before = earlier.items; before < earlier.items + earlier.count; before++)
        for (const int64_t *after = later.items; after < later.items + later.count; after++)
            if (earlier.count > 1 ? is_for_gpu(database, *after, run_gpu(database, *before))
                : later.count > 1 ? is_for_gpu(database, *before, run_gpu(database, *after))
                                  : true)
                *APPEND(database->arena, pairs) = (struct run_pair){*before, *after};
    if (!pairs.count)
        refuse(database->arena, "'%s' and '%s' share no GPU", names.items[0], names.items[1]);
    warn_of_unpaired(database, earlier, pairs);
    warn_of_unpaired(database, later, pairs);
    return pairs;
}

/* The programs of a run are made by its macros and its project as well as by its files. */
static struct corpus_request request_like(struct database *database, int64_t run, const char *root,
                                          struct corpus_request request)
{
    struct arena *arena = database->arena;
    string_list lines = strings_split_lines(
        arena, QUERY_TEXT(database, "SELECT options FROM runs WHERE id = ?", INTEGER(run)));
    struct corpus typed = {.request = request};
    if (!corpus_request_words(arena, &typed, CORPUS_PATHS_ABSOLUTE).count)
        for (uint32_t i = 0; i < lines.count; i++)
            corpus_request_add(arena, &request, root, lines.items[i]);
    if (request.paths.count || request.project)
        return request;
    request.project = request.no_project ? NULL : run_property(database, run, "project");
    request.no_project = !request.project;
    if (!request.project)
        request.paths = paths_of_run(database, run, root);
    return request;
}

struct only_changed_parts only_changed_split(struct runtime *runtime, struct database *database,
                                             string_list names, struct corpus_request request)
{
    string_list paths = request.paths;
    pair_list pairs = pair_runs(database, names);
    for (uint32_t i = 0; i < pairs.count; i++)
        check_comparable(database, pairs.items[i].before, pairs.items[i].after);
    int64_t after = pairs.items->after;
    const char *root = QUERY_TEXT(database, "SELECT corpus FROM runs WHERE id = ?", INTEGER(after));
    request = request_like(database, after, root, request);
    struct corpus corpus = corpus_find(runtime, &request);

    bool *wanted = NEW_ARRAY(database->arena, bool, corpus.files.count);
    bool any_gone = false;
    for (const struct run_pair *pair = pairs.items; pair < pairs.items + pairs.count; pair++) {
        want_uncompared(database, &corpus, root, pair->before, pair->after, wanted);
        sqlite3_stmt *query =
            QUERY(database, changed_programs, INTEGER(pair->before), INTEGER(pair->after));
        while (database_next_row(database, query)) {
            const char *program = database_column_text(query, 0);
            int64_t index = locate_program(database, &corpus, root, program);
            if (index >= 0) {
                wanted[index] = true;
            } else if (!paths.count) {
                fprintf(stderr, "warning: %s is no longer in %s\n", program, root);
                any_gone = true;
            }
        }
    }
    struct only_changed_parts split = {.changed = corpus_subset(database->arena, &corpus, wanted)};
    if (any_gone && !split.changed.files.count)
        refuse(database->arena, "none of the files that differ is still in %s", root);
    for (uint32_t i = 0; i < corpus.files.count; i++)
        wanted[i] = !wanted[i];
    split.left_out = corpus_subset(database->arena, &corpus, wanted);
    return split;
}
