/* Reads ranges of commits. */
#include "harness/history/revisions.h"

#include <stdio.h>

string_list revisions_in(struct arena *arena, const char *option, const char *text)
{
    const char *dots = strstr(text, "..");
    if (!dots)
        return STRINGS(arena, text);
    if (dots[2] == '.')
        refuse(arena, "%s takes a series as A..B, with two dots; it starts where B forked", option);
    return STRINGS(arena, dots > text ? arena_string(arena, text, dots - text) : "HEAD",
                   dots[2] ? dots + 2 : "HEAD");
}

void revisions_require_history(struct runtime *runtime, const char *repository, const char *what)
{
    if (git_is_shallow(runtime, repository))
        refuse(runtime->arena,
               "%s in %s, which is a shallow clone; to get its history: git fetch --unshallow",
               what, repository);
}

string_list revisions_series(struct runtime *runtime, const char *repository, string_list ends)
{
    struct arena *arena = runtime->arena;
    const char *range = strings_join(arena, ends, "..");
    const char *start = git_resolve(runtime, repository, ends.items[0]);
    const char *tip = git_resolve(runtime, repository, ends.items[1]);
    string_list commits =
        strings_split_lines(arena, GIT(runtime, repository, "rev-list", "--reverse",
                                       "--first-parent", tip, "--not", start, "--"));
    if (!commits.count)
        refuse(arena, "there are no commits in %s", range);
    /* If A has moved on since the series forked from it, that is none of the series' doing. */
    const char *base = git_find(runtime, repository, arena_format(arena, "%s^", commits.items[0]));
    if (!base) {
        const char *what = arena_format(arena, "no commit comes before %s", range);
        revisions_require_history(runtime, repository, what);
        refuse(arena, "%s", what);
    }
    string_list series = STRINGS(arena, base);
    strings_extend(arena, &series, commits);
    return series;
}

void revisions_warn_skipped(const char *commit, const char *failure)
{
    fprintf(stderr,
            "warning: the next commit's report includes %.12s, which cannot be measured: %s\n",
            commit, failure);
}
