/* What got worse between two runs, and whether a third run shows it too. */
#include "harness/symptoms.h"

#include <math.h>
#include <stdlib.h>

enum { SYMPTOMS_SHOWN = 20 };

struct yardstick yardstick_for(struct database *database, const char *name, int64_t run)
{
    struct yardstick yardstick = {.database = database, .name = name};
    yardstick.measure = QUERY_INTEGER(
        database,
        "SELECT id FROM measures WHERE name = iif(?1 = 'inst', 'instructions', ?1) AND EXISTS "
        "(SELECT 1 FROM measurements WHERE run = ?2 AND measure = id)",
        TEXT(name), INTEGER(run));
    const char *known = QUERY_TEXT(database, "SELECT group_concat(atom, ', ') FROM json_each(?)",
                                   TEXT(run_property(database, run, "measures")));
    if (!known)
        refuse(database->arena, "no program compiles at the good commit: %s",
               QUERY_TEXT(database, "SELECT message FROM outcomes WHERE run = ?", INTEGER(run)));
    if (!yardstick.measure)
        refuse(database->arena, "there is no measure '%s'; --measure takes one of: %s", name,
               known);
    yardstick.higher_is_better =
        QUERY_INTEGER(database, "SELECT direction = 'higher' FROM measures WHERE id = ?",
                      INTEGER(yardstick.measure));
    return yardstick;
}

/* What one run says of a symptom's shader. */
struct reading {
    bool compiled, present, wrong, measured;
    double value;
};

static struct reading take_reading(const struct yardstick *yardstick, const struct symptom *symptom,
                                   int64_t run)
{
    struct database *database = yardstick->database;
    struct reading reading = {0};
    sqlite3_stmt *query =
        QUERY(database,
              "SELECT status = 'compiled', EXISTS (SELECT 1 FROM results WHERE run = ?1 AND shader "
              "= ?3), "
              "(SELECT verdict = 'wrong' FROM verdicts WHERE run = ?1 AND shader = ?3) "
              "FROM outcomes WHERE run = ?1 AND program = ?2",
              INTEGER(run), INTEGER(symptom->program), INTEGER(symptom->shader));
    while (next_row(database, query)) {
        reading.compiled = sqlite3_column_int(query, 0);
        reading.present = sqlite3_column_int(query, 1);
        reading.wrong = sqlite3_column_int(query, 2);
    }
    reading.measured =
        run_value(database, run, yardstick->measure, symptom->shader, &reading.value);
    return reading;
}

static enum finding finding_of(bool can_tell, bool bad)
{
    return !can_tell ? FOUND_NOTHING : bad ? FOUND_BAD : FOUND_GOOD;
}

enum finding examine(const struct yardstick *yardstick, const struct symptom *symptom,
                     int64_t baseline, int64_t run)
{
    if (!run)
        return FOUND_NOTHING;
    struct reading was = take_reading(yardstick, symptom, baseline);
    struct reading now = take_reading(yardstick, symptom, run);
    switch (symptom->kind) {
    case SYMPTOM_WRONG: return finding_of(now.present, now.wrong && !was.wrong);
    case SYMPTOM_FAILS: return finding_of(true, was.compiled && !now.compiled);
    case SYMPTOM_LOST: return finding_of(now.compiled, was.present && !now.present);
    default:
        return finding_of(was.measured && now.measured, yardstick->higher_is_better
                                                            ? now.value < was.value
                                                            : now.value > was.value);
    }
}

symptom_list find_symptoms(const struct yardstick *yardstick, int64_t good_run, int64_t bad_run)
{
    struct database *database = yardstick->database;
    symptom_list symptoms = {0};
    /* Every program and every shader of the good run is a suspect. */
    sqlite3_stmt *query = QUERY(
        database,
        "SELECT program, 0, path, path FROM outcomes JOIN programs ON id = program WHERE run = ?1 "
        "UNION ALL SELECT program, results.shader, path, shader_names.shader FROM results "
        "JOIN shaders ON shaders.id = results.shader JOIN shader_names USING (id) WHERE run = ?1",
        INTEGER(good_run));
    while (next_row(database, query)) {
        struct symptom symptom = {.program = sqlite3_column_int64(query, 0),
                                  .shader = sqlite3_column_int64(query, 1)};
        for (symptom.kind = SYMPTOM_WRONG; symptom.kind <= SYMPTOM_LOST; symptom.kind++) {
            if ((symptom.kind == SYMPTOM_FAILS) != !symptom.shader ||
                examine(yardstick, &symptom, good_run, bad_run) != FOUND_BAD)
                continue;
            symptom.path = column_copy(database, query, 2);
            symptom.name = column_copy(database, query, 3);
            *APPEND(database->arena, symptoms) = symptom;
        }
    }
    return symptoms;
}

struct ranked {
    struct symptom symptom;
    double before, after;
};

static double harm(const struct ranked *ranked)
{
    return fabs(ranked->after - ranked->before) / fmax(fabs(ranked->before), 1);
}

static int worst_first(const void *left, const void *right)
{
    const struct ranked *first = left, *second = right;
    if (first->symptom.kind != second->symptom.kind)
        return first->symptom.kind < second->symptom.kind ? -1 : 1;
    if (harm(first) != harm(second))
        return harm(first) > harm(second) ? -1 : 1;
    return strcmp(first->symptom.name, second->symptom.name);
}

static void print_symptom(const struct yardstick *yardstick, const struct ranked *ranked,
                          int64_t run)
{
    struct database *database = yardstick->database;
    const struct symptom *symptom = &ranked->symptom;
    if (symptom->kind == SYMPTOM_LOST) {
        printf("  LOST: %s\n", symptom->name);
    } else if (symptom->kind == SYMPTOM_HURT) {
        printf("  %s HURT: %s: %.15g -> %.15g", yardstick->name, symptom->name, ranked->before,
               ranked->after);
        if (ranked->before != 0)
            printf(" (%.2f%%)", 100 * (ranked->after / ranked->before - 1));
        putchar('\n');
    } else {
        const char *line = QUERY_TEXT(
            database,
            "SELECT iif(?3, 'WRONG', status) || ': ' || ?4 || ': ' || replace(coalesce(message, "
            "(SELECT detail FROM verdicts WHERE run = ?1 AND shader = ?3), ''), char(10), "
            "char(10) || '    ') FROM outcomes WHERE run = ?1 AND program = ?2",
            INTEGER(run), INTEGER(symptom->program), INTEGER(symptom->shader), TEXT(symptom->name));
        printf("  %s\n", line ? line : arena_format(database->arena, "LOST: %s", symptom->name));
    }
}

void print_symptoms(const struct yardstick *yardstick, symptom_list symptoms, int64_t before,
                    int64_t after)
{
    struct ranked *ranked = NEW_ARRAY(yardstick->database->arena, struct ranked, symptoms.count);
    for (uint32_t i = 0; i < symptoms.count; i++)
        ranked[i] = (struct ranked){symptoms.items[i],
                                    take_reading(yardstick, &symptoms.items[i], before).value,
                                    take_reading(yardstick, &symptoms.items[i], after).value};
    qsort(ranked, symptoms.count, sizeof *ranked, worst_first);
    for (uint32_t i = 0; i < symptoms.count; i++) {
        symptoms.items[i] = ranked[i].symptom;
        if (i < SYMPTOMS_SHOWN)
            print_symptom(yardstick, &ranked[i], after);
    }
    if (symptoms.count > SYMPTOMS_SHOWN)
        printf("  and %u more\n", symptoms.count - SYMPTOMS_SHOWN);
}
