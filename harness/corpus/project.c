/* Finds the project file, and reads what project.py makes of it. */
#include "harness/corpus/project.h"

#include "harness/corpus/paths.h"
#include "harness/corpus/walk.h"
#include "harness/system/git.h"
#include "harness/system/python.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

enum { KIND, LINE, FIRST_VALUE }; /* The fields of a line of the answer. */

static bool is_top_of_repository(struct arena *arena, const char *folder)
{
    return file_exists(path_join(arena, folder, ".git"));
}

const char *project_named(struct arena *arena, const char *typed)
{
    return path_absolute(
        arena, walk_is_folder(arena, typed) ? path_join(arena, typed, PROJECT_FILE_NAME) : typed);
}

/* It stops at a repository's top, so a checkout inside a game does not get the game's project. */
const char *project_above(struct arena *arena, const char *folder)
{
    for (;; folder = path_parent(arena, folder)) {
        const char *file = path_join(arena, folder, PROJECT_FILE_NAME);
        if (lstat(file, &(struct stat){0}) == 0)
            return file;
        if (!folder[1] || is_top_of_repository(arena, folder))
            return NULL;
    }
}

void project_refuse_misnamed(struct arena *arena, const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    char name[NAME_MAX + 1] = "";
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *bare = entry->d_name + (*entry->d_name == '.');
        if (!strcasecmp(bare, PROJECT_FILE_NAME) || !strcasecmp(bare, PROJECT_FILE_NAME ".txt"))
            snprintf(name, sizeof name, "%s", entry->d_name);
    }
    closedir(listing);
    if (*name)
        refuse(arena, "%s is not read under that name; rename it to " PROJECT_FILE_NAME, name);
}

const char *project_in_repository(struct runtime *runtime, const char *folder)
{
    struct arena *arena = runtime->arena;
    if (!is_top_of_repository(arena, folder))
        return NULL;
    const char *listed =
        TRY_GIT(runtime, folder, "ls-files", "--cached", "--others", "--exclude-standard", "--",
                path_join(arena, "*", PROJECT_FILE_NAME));
    string_list names = git_paths(arena, listed ? listed : ""), found = {0};
    for (uint32_t i = 0; i < names.count; i++)
        if (file_exists(path_join(arena, folder, names.items[i])) &&
            !strings_contain(found, names.items[i]))
            *APPEND(arena, found) = names.items[i];
    if (found.count > 1)
        refuse(arena, "there are several project files here (%s); choose one with --project",
               strings_join(arena, found, ", "));
    return found.count ? path_join(arena, folder, found.items[0]) : NULL;
}

static string_list ask(struct runtime *runtime, const struct project *project, const char *listing)
{
    string_list words = STRINGS(runtime->arena, project->copy ? "lenient" : "strict",
                                project->shown, project->folder, listing);
    return strings_split_lines(runtime->arena,
                               python_ask(runtime, "harness.corpus.project", words));
}

static string_list fields_of(struct arena *arena, const char *line)
{
    string_list fields = {0};
    char *rest = arena_format(arena, "%s", line);
    for (const char *field; (field = strsep(&rest, "\t"));)
        *APPEND(arena, fields) = field;
    return fields;
}

/* Where a path of the project file leads. */
static const char *located(struct arena *arena, const struct project *project, const char *path,
                           bool shaders_below)
{
    const struct corpus_copy *copy = project->copy;
    if (!copy)
        return path_from(arena, project->folder, path);
    path = *path == '/' ? path_from(arena, copy->folder, path + 1)
                        : path_from(arena, project->folder, path);
    copy->fetch(copy->context, path, shaders_below);
    return path;
}

static const char *option_of(struct arena *arena, const struct project *project, const char *text)
{
    static const char build[] = "build=";
    if (!string_starts_with(text, build))
        return text;
    return arena_format(arena, "%s%s", build,
                        path_from(arena, project->folder, text + strlen(build)));
}

void project_read(struct runtime *runtime, struct project *project)
{
    struct arena *arena = runtime->arena;
    project->shown = path_shown(arena, project->file);
    if (!project->outline.count)
        project->outline = ask(runtime, project, NULL);
    string_list lines = project->outline;
    for (uint32_t i = 0; i < lines.count; i++) {
        const char *const *fields = fields_of(arena, lines.items[i]).items;
        if (!strcmp(fields[KIND], "path")) {
            *APPEND(arena, project->paths) = located(arena, project, fields[FIRST_VALUE], true);
        } else if (!strcmp(fields[KIND], "gpu")) {
            if (!project->gpus.count)
                project->gpus_at = arena_format(arena, "%s:%s", project->shown, fields[LINE]);
            *APPEND(arena, project->gpus) = fields[FIRST_VALUE];
        } else if (!strcmp(fields[KIND], "option")) {
            *APPEND(arena, project->options) = option_of(arena, project, fields[FIRST_VALUE]);
        } else {
            project->has_budgets = true;
        }
    }
}

struct question {
    struct runtime *runtime;
    const struct project *project;
    const char *listing;
    string_list answer;
};

static void ask_question(void *argument)
{
    struct question *question = argument;
    question->answer = ask(question->runtime, question->project, question->listing);
}

/* The names go by a file in memory, since a game may have more than fit on a command line. */
static string_list ask_about_files(struct runtime *runtime, const struct project *project,
                                   const char *root, const struct walk *walk)
{
    struct arena *arena = runtime->arena;
    FILE *listing = fdopen(memfd_create("listing", 0), "w");
    if (!listing)
        refuse(arena, "cannot list the files for %s: %s", project->shown, strerror(errno));
    for (uint32_t i = 0; i < walk->files.count; i++) {
        size_t mark = arena->used;
        const struct walk_file *file = &walk->files.items[i];
        fprintf(listing, "%c%s%c", file->is_shader ? '+' : '-',
                path_relative(arena, project->folder, path_join(arena, root, file->place.name)), 0);
        arena_release(arena, mark);
    }
    struct question question = {
        runtime, project,
        .listing = arena_format(arena, "/proc/%d/fd/%d", (int)getpid(), fileno(listing))};
    const char *refusal =
        fflush(listing) ? strerror(errno) : arena_attempt(arena, ask_question, &question);
    fclose(listing);
    if (refusal)
        refuse(arena, "%s", refusal);
    return question.answer;
}

struct rule_reader {
    struct arena *arena;
    const struct project *project;
    string_list fields;
    struct project_rule *rule;
};

static void add_to_rule(void *argument)
{
    const struct rule_reader *reader = argument;
    struct arena *arena = reader->arena;
    struct project_rule *rule = reader->rule;
    const char *kind = reader->fields.items[KIND];
    string_list values = strings_from(reader->fields, FIRST_VALUE);
    if (!strcmp(kind, "shader")) {
        rule->is_shader = true;
    } else if (!strcmp(kind, "exclude")) {
        rule->excluded = true;
    } else if (!strcmp(kind, "skip")) {
        *APPEND(arena, rule->skips) = values;
    } else if (!strcmp(kind, "vary")) {
        input_variation_vary(
            arena, &rule->variation,
            (struct input_axis){values.items[0],
                                {values.items + 1, values.count - 1, values.count - 1}});
    } else {
        bool is_path = !strcmp(kind, "-I") || !strcmp(kind, "--link");
        input_settings_set(arena, &rule->variation.settings, kind,
                           is_path ? located(arena, reader->project, values.items[0], false)
                                   : values.items[0]);
    }
}

const struct project_rule **project_rules(struct runtime *runtime, const struct project *project,
                                          const char *root, const struct walk *walk)
{
    struct arena *arena = runtime->arena;
    string_list lines = ask_about_files(runtime, project, root, walk);
    const struct project_rule **rules =
        NEW_ARRAY(arena, const struct project_rule *, walk->files.count);
    struct rule_reader reader = {arena, project, .rule = NEW(arena, struct project_rule)};
    for (uint32_t i = 0; i < lines.count; i++) {
        string_list fields = reader.fields = fields_of(arena, lines.items[i]);
        if (!strcmp(fields.items[KIND], "files")) {
            for (uint32_t at = FIRST_VALUE; at < fields.count; at++)
                rules[strtoul(fields.items[at], NULL, 10)] = reader.rule;
            reader.rule = NEW(arena, struct project_rule);
        } else if (arena_attempt(arena, add_to_rule, &reader)) {
            const char *message = arena_format(arena, "%s", arena->message);
            refuse(arena, "%s:%s: %s", project->shown, fields.items[LINE], message);
        }
    }
    return rules;
}
