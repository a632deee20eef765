/* Runs git. */
#include "harness/system/git.h"

#include <ctype.h>
#include <stdlib.h>

enum { SHA1_DIGITS = 40 };

struct process_command git_command(struct arena *arena, const char *folder, string_list arguments)
{
    struct process_command command = {
        .arguments = STRINGS(arena, "git", "--no-optional-locks", "-c", "core.quotePath=false",
                             "-C", folder),
        /* Hooks and `git rebase --exec` set these, and they would override the folder. */
        .environment = STRINGS(arena, "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"),
    };
    /* A partial clone would store any object that it is asked about. */
    ADD_STRINGS(arena, &command.environment, "GIT_NO_LAZY_FETCH=1");
    strings_extend(arena, &command.arguments, arguments);
    return command;
}

const char *git_output(struct runtime *runtime, struct process_command command, bool required)
{
    struct process_result outcome = process_capture(runtime, &command);
    if (outcome.status && required)
        refuse(runtime->arena, "`%s` failed: %s",
               strings_join(runtime->arena, command.arguments, " "), outcome.errors);
    return outcome.status ? NULL : outcome.output;
}

const char *git_find(struct runtime *runtime, const char *repository, const char *revision)
{
    /* In two steps, since `^{commit}` would become part of the pattern in `:/pattern`. */
    const char *object =
        TRY_GIT(runtime, repository, "rev-parse", "--verify", "--end-of-options", revision);
    if (!object || *object == '^')
        return NULL;
    return TRY_GIT(runtime, repository, "rev-parse", "--verify",
                   arena_format(runtime->arena, "%s^{commit}", object));
}

bool git_is_shallow(struct runtime *runtime, const char *repository)
{
    const char *answer = TRY_GIT(runtime, repository, "rev-parse", "--is-shallow-repository");
    return answer && !strcmp(answer, "true");
}

/* The arguments of the `git fetch` that brings a revision into a shallow clone. */
static const char *fetch_arguments(struct runtime *runtime, const char *repository,
                                   const char *revision)
{
    struct arena *arena = runtime->arena;
    char *steps = (char *)revision + strcspn(revision, "~^");
    const char *name = arena_string(arena, revision, steps - revision);
    unsigned long depth = 0;
    while (*steps == '~' || *steps == '^') {
        bool counted = *steps++ == '~' && isdigit((unsigned char)*steps);
        unsigned long number = strtoul(steps, &steps, 10);
        depth += counted ? number : 1;
    }
    if (depth && git_find(runtime, repository, name))
        return arena_format(arena, "--deepen=%lu", depth);
    /* A server is asked for a commit by its whole hash, or by the name of a branch or a tag. */
    bool is_hash = !name[strspn(name, "0123456789abcdef")];
    if (*steps || (is_hash && strlen(name) < SHA1_DIGITS))
        return "--unshallow";
    const char *wanted =
        is_hash ? name
        : string_starts_with(name, "origin/")
            ? arena_format(arena, "%s:refs/remotes/%s", name + strlen("origin/"), name)
            : arena_format(arena, "%s:%s", name, name);
    return arena_format(arena, "--depth=%lu origin %s", depth + 1,
                        string_shell_quoted(arena, wanted));
}

const char *git_resolve(struct runtime *runtime, const char *repository, const char *revision)
{
    const char *commit = git_find(runtime, repository, revision);
    if (!commit && git_is_shallow(runtime, repository))
        refuse(runtime->arena,
               "'%s' is not a commit of %s, which is a shallow clone; to get it: git fetch %s",
               revision, repository, fetch_arguments(runtime, repository, revision));
    if (!commit)
        refuse(runtime->arena, "'%s' is not a commit of %s", revision, repository);
    return commit;
}

const char *git_subject(struct runtime *runtime, const char *repository, const char *commit)
{
    return GIT(runtime, repository, "log", "-1", "--no-show-signature", "--format=%s", commit,
               "--");
}

/* Git quotes a path as C does a string. */
static const char *unquoted(struct arena *arena, const char *text)
{
    static const char letters[] = "abtnvfr"; /* For the characters from '\a' on. */
    if (*text != '"')
        return text;
    char *path = NEW_ARRAY(arena, char, strlen(text)), *out = path;
    for (text++; *text && *text != '"'; text++) {
        if (*text != '\\') {
            *out++ = *text;
        } else if (strspn(++text, "01234567") >= 3) {
            *out++ = (char)strtol(arena_string(arena, text, 3), NULL, 8);
            text += 2;
        } else {
            const char *letter = strchr(letters, *text);
            *out++ = (char)(letter ? '\a' + (letter - letters) : *text);
        }
    }
    return path;
}

string_list git_paths(struct arena *arena, const char *output)
{
    string_list paths = strings_split_lines(arena, output);
    for (uint32_t i = 0; i < paths.count; i++)
        paths.items[i] = unquoted(arena, paths.items[i]);
    return paths;
}

/* `git diff` would write to the index, and `diff-index` takes a file that was touched as edited. */
string_list git_edited_files(struct runtime *runtime, const char *repository)
{
    string_list lines =
        strings_split_lines(runtime->arena, GIT(runtime, repository, "status", "--porcelain",
                                                "--no-renames", "--untracked-files=no"));
    for (uint32_t i = 0; i < lines.count; i++)
        lines.items[i] = unquoted(runtime->arena, lines.items[i] + strlen("XY "));
    return lines;
}

struct git_state git_state(struct runtime *runtime, const char *repository)
{
    static const char head[] = "# branch.oid ";
    const char *status = TRY_GIT(runtime, repository, "status", "--porcelain=v2", "--branch",
                                 "--no-ahead-behind", "--untracked-files=normal");
    string_list lines = strings_split_lines(runtime->arena, status ? status : "");
    struct git_state state = {0};
    for (uint32_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        if (string_starts_with(line, head) && !string_ends_with(line, "(initial)"))
            state.commit = line + strlen(head);
        /* Our build finds its files by folder, so a new one counts before it is added. */
        bool is_built =
            string_starts_with(line, "? compiler/") || string_starts_with(line, "? make/");
        state.dirty |= *line == '?' ? is_built : *line != '#';
    }
    return state;
}
