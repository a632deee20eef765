/* genc-prove [RULE]: what `genc --prove` runs. */
#include "check/prove/prove.h"

#include <stdlib.h>

enum { DEFAULT_SECONDS = 10, MAX_SECONDS = 1000000, ADVICE_MILLISECONDS = 1000 };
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

static int prove_book(struct arena *arena, const struct rule_book *book, const char *name)
{
    struct prover *prover =
        prover_create(arena, (struct proof_options){.milliseconds = time_limit()});
    unsigned counts[PROOF_UNDECIDED + 1] = {0}, total = 0;
    for (uint32_t at = 0; at < book->rules.count; at++) {
        const struct rule *rule = &book->rules.items[at];
        if (!rule_answers_to(rule, name))
            continue;
        struct proof proof = prove_rule(prover, rule);
        print_proof(stdout, rule, &proof);
        if (proof.verdict == PROOF_REFUTED && !rule->inexact)
            advise(arena, *rule);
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
    int status = error ? NO_VERDICT : prove_book(&arena, &book, is_name ? name : RULE_EVERY_GROUP);
    arena_destroy(&arena);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("genc: standard output");
        return NO_VERDICT;
    }
    return status;
}
