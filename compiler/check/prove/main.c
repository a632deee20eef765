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
 * anything, a second thread ends the process if it runs past the limit. The lock is that of stdout. */
struct watch {
    const struct rule *rule;
    unsigned milliseconds;
    int status; /* Once the verdict is printed; until then, -1. */
    sem_t done;
};

static void *keep_watch(void *argument)
{
    struct watch *watch = argument;
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    end.tv_sec += watch->milliseconds / 1000 + GRACE_SECONDS;
    if (sem_clockwait(&watch->done, CLOCK_MONOTONIC, &end) == 0 || errno != ETIMEDOUT)
        return NULL;
    flockfile(stdout);
    if (watch->status < 0)
        print_proof(stdout, watch->rule, &(struct proof){.verdict = PROOF_TIMED_OUT});
    _exit(fflush(stdout) != 0 || watch->status < 0 ? NO_VERDICT : watch->status);
}

static void advise(struct arena *arena, struct rule rule)
{
    struct prover *prover =
        prover_create(arena, (struct proof_options){.milliseconds = ADVICE_MILLISECONDS});
    rule.inexact = true;
    struct proof proof = prove_rule(prover, &rule);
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
    struct watch watch = {.rule = rule, .milliseconds = milliseconds, .status = -1};
    sem_init(&watch.done, 0, 0);
    pthread_t watcher;
    if (pthread_create(&watcher, NULL, keep_watch, &watch) != 0) {
        fputs("genc: cannot start a thread\n", stderr);
        return NO_VERDICT;
    }
    struct prover *prover =
        prover_create(arena, (struct proof_options){.milliseconds = milliseconds});
    struct proof proof = prove_rule(prover, rule);
    flockfile(stdout);
    print_proof(stdout, rule, &proof);
    watch.status = status_of(proof.verdict);
    funlockfile(stdout);
    if (proof.verdict == PROOF_REFUTED && !rule->inexact)
        advise(arena, *rule);
    prover_destroy(prover);
    sem_post(&watch.done);
    pthread_join(watcher, NULL);
    return watch.status;
}

static int prove_book(struct arena *arena, const struct rule_book *book, const char *name,
                      unsigned milliseconds)
{
    struct prover *prover =
        prover_create(arena, (struct proof_options){.milliseconds = milliseconds});
    unsigned counts[PROOF_UNDECIDED + 1] = {0}, total = 0;
    for (uint32_t at = 0; at < book->rules.count; at++) {
        const struct rule *rule = &book->rules.items[at];
        if (!rule_answers_to(rule, name))
            continue;
        struct proof proof = prove_rule(prover, rule);
        print_proof(stdout, rule, &proof);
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
    struct rule_book book = {0};
    const char *name = count == 2 ? arguments[1] : RULE_EVERY_GROUP;
    bool is_name = *name && !strpbrk(name, "(:>");
    const char *error =
        is_name ? rules_add_built_in(&arena, &book) : rules_add_user(&arena, &book, name);
    if (!error && is_name && !rules_know_name(&book, name))
        error = arena_format(&arena, "genc: `%s` is neither a rule nor the name of one", name);
    if (error)
        fprintf(stderr, "%s\n", error);
    int status = error     ? NO_VERDICT
                 : is_name ? prove_book(&arena, &book, name, milliseconds)
                           : prove_user_rule(&arena, book.rules.items, milliseconds);
    arena_destroy(&arena);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("genc: standard output");
        return NO_VERDICT;
    }
    return status;
}
