/* genc-prove [RULE]: what `genc --prove` runs. */
#include "check/prove/prove.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { DEFAULT_SECONDS = 10, MAX_SECONDS = 1000000, ADVICE_MILLISECONDS = 1000, GRACE_SECONDS = 2 };
enum { ALL_PROVED, SOME_REFUTED, NO_VERDICT };

static unsigned time_limit(void)
{
    const char *text = getenv("GENC_PROVE_SECONDS");
    if (!text || !*text)
        return 1000 * DEFAULT_SECONDS;
    char *end;
    double seconds = strtod(text, &end);
    if (*end || !(seconds >= 0.001 && seconds <= MAX_SECONDS)) {
        fprintf(stderr, "genc: GENC_PROVE_SECONDS is `%s`, not a number from 0.001 to %d\n", text,
                MAX_SECONDS);
        exit(NO_VERDICT);
    }
    return (unsigned)(1000 * seconds);
}

/* Building a huge formula, and some of Z3's work, heed no time limit. Since a user's rule can be
 * anything, a second thread ends the process if it runs past the limit. The lock is that of stdout.
 */
struct watchdog {
    const struct rule *rule;
    unsigned milliseconds;
    int status; /* Once the verdict is printed; until then, -1. */
    sem_t done;
};

static void *run_watchdog(void *argument)
{
    struct watchdog *watchdog = argument;
    unsigned instances = 0;
    for (const struct rule *rule = watchdog->rule; rule; rule = rule->next_instance)
        instances++;
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    end.tv_sec += (time_t)instances * watchdog->milliseconds / 1000 + GRACE_SECONDS;
    if (sem_clockwait(&watchdog->done, CLOCK_MONOTONIC, &end) == 0 || errno != ETIMEDOUT)
        return NULL;
    flockfile(stdout);
    if (watchdog->status < 0)
        proof_print(stdout, watchdog->rule, &(struct proof){.verdict = PROOF_TIMED_OUT});
    _exit(fflush(stdout) != 0 || watchdog->status < 0 ? NO_VERDICT : watchdog->status);
}

static const struct rule *marked_inexact(struct arena *arena, const struct rule *rule)
{
    if (!rule)
        return NULL;
    struct rule *copy = arena_copy(arena, rule, 1, sizeof *rule);
    copy->inexact = true;
    copy->next_instance = marked_inexact(arena, rule->next_instance);
    return copy;
}

static void advise(struct arena *arena, const struct rule *rule)
{
    struct prover *prover =
        prover_create(arena, (struct proof_options){.milliseconds = ADVICE_MILLISECONDS});
    struct proof proof = prove_rule(prover, marked_inexact(arena, rule));
    if (proof.verdict == PROOF_OVER_REALS && !proof.vacuous)
        puts("    it holds over the reals: a `~` before its name marks it as inexact");
    prover_destroy(prover);
}

static int status_of(enum proof_verdict verdict)
{
    return verdict == PROOF_REFUTED  ? SOME_REFUTED
           : verdict < PROOF_REFUTED ? ALL_PROVED
                                     : NO_VERDICT;
}

static int prove_user_rule(struct arena *arena, const struct rule *rule, unsigned milliseconds)
{
    struct watchdog watchdog = {.rule = rule, .milliseconds = milliseconds, .status = -1};
    sem_init(&watchdog.done, 0, 0);
    pthread_t watcher;
    if (pthread_create(&watcher, NULL, run_watchdog, &watchdog) != 0) {
        fputs("genc: cannot start a thread\n", stderr);
        return NO_VERDICT;
    }
    struct prover *prover =
        prover_create(arena, (struct proof_options){.milliseconds = milliseconds});
    struct proof proof = prove_rule(prover, rule);
    flockfile(stdout);
    proof_print(stdout, rule, &proof);
    if (proof.verdict <= PROOF_OVER_REALS)
        proof_print_sizes(stdout, rule);
    watchdog.status = status_of(proof.verdict);
    funlockfile(stdout);
    if (proof.verdict == PROOF_REFUTED && !rule->inexact)
        advise(arena, rule);
    prover_destroy(prover);
    sem_post(&watchdog.done);
    pthread_join(watcher, NULL);
    return watchdog.status;
}

static int prove_table(struct arena *arena, const struct rule_table *table, const char *name,
                       unsigned milliseconds)
{
    struct prover *prover =
        prover_create(arena, (struct proof_options){.milliseconds = milliseconds});
    unsigned counts[PROOF_UNDECIDED + 1] = {0}, total = 0;
    for (uint32_t at = 0; at < table->rules.count; at++) {
        const struct rule *rule = &table->rules.items[at];
        if (!rule_answers_to(rule, name))
            continue;
        struct proof proof = prove_rule(prover, rule);
        proof_print(stdout, rule, &proof);
        fflush(stdout);
        counts[proof.verdict]++;
        total++;
    }
    prover_destroy(prover);
    unsigned unproved = counts[PROOF_TIMED_OUT] + counts[PROOF_UNDECIDED];
    if (total > 1) {
        printf("%u rules: %u proved, %u proved over the reals, %u refuted, %u unproved\n", total,
               counts[PROOF_EXACT], counts[PROOF_OVER_REALS], counts[PROOF_REFUTED], unproved);
    }
    return counts[PROOF_REFUTED] ? SOME_REFUTED : unproved ? NO_VERDICT : ALL_PROVED;
}

int main(int count, char **arguments)
{
    if (count > 2) {
        fputs("usage: genc --prove ['RULE' | NAME]\n", stderr);
        return NO_VERDICT;
    }
    unsigned milliseconds = time_limit();
    struct arena arena;
    arena_create(&arena, ARENA_DEFAULT_LIMIT);
    struct rule_table table = {0};
    const char *name = count == 2 ? arguments[1] : RULE_EVERY_GROUP;
    bool is_name = *name && !strpbrk(name, "(:>");
    const char *error = is_name ? rule_table_add_built_in(&arena, &table)
                                : rule_table_add_user(&arena, &table, name);
    if (!error && is_name && !rule_table_has_name(&table, name))
        error = arena_format(&arena, "genc: `%s` is neither a rule nor the name of one", name);
    if (error)
        fprintf(stderr, "%s\n", error);
    int status = error     ? NO_VERDICT
                 : is_name ? prove_table(&arena, &table, name, milliseconds)
                           : prove_user_rule(&arena, table.rules.items, milliseconds);
    arena_destroy(&arena);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("genc: standard output");
        return NO_VERDICT;
    }
    return status;
}
