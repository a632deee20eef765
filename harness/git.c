/* Runs git. */
#include "harness/git.h"

struct command git_command(struct arena *arena, const char *folder, string_list arguments)
{
    struct command command = {
        .arguments = STRINGS(arena, "git", "--no-optional-locks", "-c", "core.quotePath=false",
                             "-C", folder),
        /* Hooks and `git rebase --exec` set these, and they would override the folder. */
        .environment = STRINGS(arena, "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"),
    };
    strings_extend(arena, &command.arguments, arguments);
    return command;
}

const char *git_output(struct session *session, struct command command, bool required)
{
    struct outcome outcome = command_capture(session, &command);
    if (outcome.status && required)
        refuse(session->arena, "`%s` failed: %s",
               join_strings(session->arena, command.arguments, " "), outcome.errors);
    return outcome.status ? NULL : outcome.output;
}

const char *git_resolve(struct session *session, const char *repository, const char *revision)
{
    const char *commit = TRY_GIT(session, repository, "rev-parse", "--verify", "--end-of-options",
                                 arena_format(session->arena, "%s^{commit}", revision));
    if (!commit || *commit == '^')
        refuse(session->arena, "'%s' is not a commit of %s", revision, repository);
    return commit;
}

const char *git_subject(struct session *session, const char *repository, const char *commit)
{
    return GIT(session, repository, "log", "-1", "--no-show-signature", "--format=%s", commit,
               "--");
}

struct git_state git_state(struct session *session, const char *repository)
{
    static const char head[] = "# branch.oid ";
    const char *status = TRY_GIT(session, repository, "status", "--porcelain=v2", "--branch",
                                 "--no-ahead-behind", "--untracked-files=normal");
    string_list lines = split_lines(session->arena, status ? status : "");
    struct git_state state = {0};
    for (uint32_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        if (starts_with(line, head) && !ends_with(line, "(initial)"))
            state.commit = line + strlen(head);
        /* Our build finds sources by folder, so a new one counts before it is added; a log not. */
        state.dirty |= *line == '?' ? starts_with(line, "? compiler/") : *line != '#';
    }
    return state;
}
