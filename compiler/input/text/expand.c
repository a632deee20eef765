/* Includes are expanded here, not by the compiler, so that the cache's key covers them and Mesa's
 * OpenGL gets them too. Conditions are evaluated only to choose the includes: they stay in the
 * text, and the compiler has the last word. Where a condition is MAYBE, both branches are expanded.
 * An include that is not expanded becomes an #error, so it cannot be lost unseen. */
#include "input/text/expand.h"

#include "input/input_limits.h"
#include "input/text/lexer.h"

#include <xxhash.h>

/* An open #if. */
struct conditional {
    enum truth outer;       /* Whether the #if itself is reached. */
    enum truth branch;      /* Whether the present branch is taken, if so. */
    enum truth earlier;     /* Whether one before it was. */
    uint32_t mark;          /* For macros_make_unknown. */
    struct text_span guard; /* The macro of an #ifndef that has no other branch so far. */
    const struct input_stage_kind *stage; /* In whose section it opened. */
};

struct walk {
    struct text_expansion *result;
    struct arena *arena;
    const struct text_path *shader;
    struct macro_table macros;
    LIST(struct conditional) conditionals;
    LIST(const struct text_file *) open; /* The files that are being included. */
    const struct input_stage_kind *stage;
    /* In a branch that is not taken, of an #if that is part of another stage's text. */
    bool hidden;
    uint32_t include_count;
    size_t size; /* Of all the files that were entered. */
};

/* The part of a file that has not gone into a piece. */
struct cursor {
    const struct text_path *source;
    const char *at;
    uint32_t line;
};

static enum truth negated(enum truth truth)
{
    return YES - truth;
}

static enum truth is_reached(const struct walk *walk)
{
    if (!walk->conditionals.count)
        return YES;
    const struct conditional *inner = &walk->conditionals.items[walk->conditionals.count - 1];
    return MIN(inner->outer, inner->branch);
}

static struct input_place place_of(const struct cursor *cursor, const struct directive *directive)
{
    return (struct input_place){cursor->source->path, directive->line};
}

static struct text_piece *add_piece(struct walk *walk, struct text_span text,
                                    struct input_place place)
{
    struct text_piece *piece = APPEND(walk->arena, walk->result->pieces);
    *piece = (struct text_piece){text, place, walk->stage, false};
    return piece;
}

static void add_line(struct walk *walk, const char *line, struct input_place place)
{
    if (!walk->hidden)
        add_piece(walk, text_span_of(line), place);
}

static void copy_until(struct walk *walk, const struct cursor *cursor, const char *end)
{
    if (!walk->hidden && end > cursor->at)
        add_piece(walk, (struct text_span){cursor->at, end},
                  (struct input_place){cursor->source->path, cursor->line});
}

/* Takes a directive out of the text. */
static void cut(struct walk *walk, struct cursor *cursor, const struct directive *directive)
{
    copy_until(walk, cursor, directive->whole.start);
    cursor->at = directive->whole.end;
    cursor->line = directive->last_line;
}

/* Where only the compiler can tell whether the place is reached, it is left to say so. */
static void report(struct walk *walk, struct input_place place, const char *cause)
{
    if (is_reached(walk) != YES)
        add_line(walk, arena_format(walk->arena, "#error %s\n", cause), place);
    else if (!walk->result->mistake)
        walk->result->mistake =
            arena_format(walk->arena, "%s:%u: %s", place.path, place.line, cause);
}

static void open_conditional(struct walk *walk, enum truth branch, struct text_span guard)
{
    struct conditional opened = {is_reached(walk),           branch, NO,
                                 walk->macros.changed.count, guard,  walk->stage};
    *APPEND(walk->arena, walk->conditionals) = opened;
}

/* A macro that a MAYBE branch defines is known within it, and unknown after it. But after
 * `#ifndef X`, `#define X`, `#endif`, X is defined either way. */
static void end_branch(struct walk *walk, const struct conditional *conditional, bool is_last)
{
    if (conditional->branch != MAYBE || conditional->outer == NO)
        return;
    bool guards = is_last && conditional->guard.start &&
                  macros_is_defined(&walk->macros, conditional->guard) == YES;
    macros_make_unknown(&walk->macros, conditional->mark);
    if (guards)
        macros_define(&walk->macros, conditional->guard, (struct text_span){0});
}

static void close_conditional(struct walk *walk)
{
    end_branch(walk, &walk->conditionals.items[--walk->conditionals.count], true);
}

static enum truth evaluate(struct walk *walk, const struct directive *directive)
{
    switch (directive->kind) {
    case DIRECTIVE_IFDEF: return macros_is_defined(&walk->macros, directive->name);
    case DIRECTIVE_IFNDEF: return negated(macros_is_defined(&walk->macros, directive->name));
    case DIRECTIVE_ELSE: return YES;
    default: return macros_evaluate(&walk->macros, directive->operands);
    }
}

/* An #elif, #else or #endif. */
static void continue_conditional(struct walk *walk, struct cursor *cursor,
                                 const struct directive *directive)
{
    if (!walk->conditionals.count)
        return;
    struct conditional *inner = &walk->conditionals.items[walk->conditionals.count - 1];
    /* The directive goes to the text that has its #if. */
    bool moves = inner->stage != walk->stage;
    if (moves) {
        cut(walk, cursor, directive);
        add_piece(walk, directive->whole, place_of(cursor, directive))->stage = inner->stage;
        add_piece(walk, text_span_of("\n"), place_of(cursor, directive))->stage = inner->stage;
    }
    if (directive->kind == DIRECTIVE_ENDIF) {
        close_conditional(walk);
    } else {
        end_branch(walk, inner, false);
        inner->guard = (struct text_span){0};
        inner->earlier = MAX(inner->earlier, inner->branch);
        inner->branch = inner->outer == NO || inner->earlier == YES
                            ? NO
                            : MIN(negated(inner->earlier), evaluate(walk, directive));
    }
    if (moves)
        walk->hidden = inner->stage && is_reached(walk) == NO;
}

static bool is_blank(struct text_span text)
{
    return !token_in(text).length;
}

/* Some engines begin each section with its #version, and name the stage on the next line. */
static void move_version(struct walk *walk, const struct input_stage_kind *stage)
{
    for (uint32_t i = walk->result->pieces.count; walk->stage && i--;) {
        struct text_piece *piece = &walk->result->pieces.items[i];
        if (piece->is_version && piece->stage == walk->stage)
            piece->stage = stage;
        if (!is_blank(piece->text))
            return;
    }
}

static void begin_stage(struct walk *walk, const struct directive *directive,
                        struct input_place place)
{
    struct text_span name = directive->name;
    const struct input_stage_kind *stage = input_stage_named(name.start, text_length(name));
    if (!stage) {
        report(walk, place,
               arena_format(walk->arena,
                            "\"%.*s\" is no stage; expected one such as vertex or fragment",
                            (int)text_length(name), name.start));
        return;
    }
    if (is_reached(walk) == MAYBE && walk->stage && walk->stage != stage)
        refuse(walk->arena, "%s:%u: a section cannot depend on a macro that the compiler defines",
               place.path, place.line);
    move_version(walk, stage);
    walk->macros.scope = walk->stage = stage;
    for (uint32_t i = 0; i < walk->result->stages.count; i++)
        if (walk->result->stages.items[i].kind == stage)
            return;
    *APPEND(walk->arena, walk->result->stages) = (struct text_stage){stage, place};
}

/* The name of an include, in its quotes. All zeros once the reason against it is reported. */
static struct text_span included_name(struct walk *walk, const struct directive *directive,
                                      struct input_place place)
{
    if (text_is_quoted(directive->name))
        return directive->name;
    const char *cause = "expected #include \"FILE\"";
    struct text_span macro = directive->name;
    if (macros_is_defined(&walk->macros, macro) != NO) {
        const char *text = macros_expand(&walk->macros, directive->operands);
        /* A shell takes the quotes off -D NAME="FILE". */
        if (*text != '"' && *text != '<')
            text = arena_format(walk->arena, "\"%s\"", text);
        if (strchr(text, MACRO_UNKNOWN))
            cause = "the included name depends on a macro that the compiler defines";
        else if (text_is_quoted(text_span_of(text)))
            return text_span_of(text);
    } else if (text_length(macro) && macro.end == directive->operands.end) {
        cause = arena_format(walk->arena, "%s; %.*s is not defined, which -D can do", cause,
                             (int)text_length(macro), macro.start);
    }
    report(walk, place, cause);
    return (struct text_span){0};
}

/* Notes the file as included, and gives its number among those. */
static uint32_t note_file(struct walk *walk, const struct text_path *found)
{
    struct text_expansion *result = walk->result;
    for (uint32_t i = 0; i < result->included.count; i++)
        if (result->included.items[i]->file == found->file)
            return i;
    *APPEND(walk->arena, result->included) = found;
    return result->included.count - 1;
}

/* A file may be entered again while it is open, since a guard may then make it empty. */
static bool is_endless(const struct walk *walk, const struct text_file *file)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < walk->open.count; i++)
        count += walk->open.items[i] == file;
    return count > 1;
}

static void expand_file(struct walk *walk, const struct text_path *source);

/* `#pragma once` becomes a guard, so that the compiler can tell which copy is the first. */
static void enter(struct walk *walk, const struct text_path *found, uint32_t number,
                  struct input_place place)
{
    const struct text_outline *outline = text_outline_of(found->file);
    if (outline->guard.start && macros_is_defined(&walk->macros, outline->guard) == YES)
        return;
    const struct input_stage_kind *stage = walk->stage;
    if (outline->pragma_once) {
        const char *name = arena_format(walk->arena, "shaderstat_once_%u", number);
        struct text_span once = text_span_of(name);
        if (macros_is_defined(&walk->macros, once) == YES)
            return;
        add_line(walk, arena_format(walk->arena, "#ifndef %s\n", name), place);
        add_line(walk, arena_format(walk->arena, "#define %s\n", name), place);
        open_conditional(walk, negated(macros_is_defined(&walk->macros, once)), once);
        macros_define(&walk->macros, once, (struct text_span){0});
    }
    *APPEND(walk->arena, walk->open) = found->file;
    expand_file(walk, found);
    walk->open.count--;
    if (outline->pragma_once) {
        add_piece(walk, text_span_of("#endif\n"), place)->stage = stage;
        if (walk->conditionals.count)
            close_conditional(walk);
    }
}

static void include(struct walk *walk, const struct directive *directive, struct input_place place)
{
    struct text_expansion *result = walk->result;
    if (walk->open.count >= LIMIT_INCLUDE_DEPTH)
        refuse(walk->arena, "%s:%u: includes are nested deeper than the limit of %d", place.path,
               place.line, LIMIT_INCLUDE_DEPTH);
    if (++walk->include_count > LIMIT_INCLUDES)
        refuse(walk->arena, "%s:%u: past the limit of %d includes", place.path, place.line,
               LIMIT_INCLUDES);
    struct text_search search = {result->settings, walk->shader->path, place.path,
                                 included_name(walk, directive, place)};
    const struct text_path *found =
        search.name.start ? text_files_find(result->files, &search) : NULL;
    uint64_t hash = found ? found->file->hash : 0;
    result->hash = XXH3_64bits_withSeed(&hash, sizeof hash, result->hash);
    if (!found)
        *APPEND(walk->arena, result->missing) = search.name.start ? search.name : directive->name;
    if (!search.name.start)
        return;
    uint32_t number = found ? note_file(walk, found) : 0;
    if (found && found->file->failure && is_reached(walk) == YES && !result->mistake)
        result->mistake = found->file->failure;
    const char *cause = !found                          ? "is not found; name its folder with -I"
                        : found->file->failure          ? "cannot be read as text"
                        : is_endless(walk, found->file) ? "includes itself"
                                                        : NULL;
    if (cause)
        report(walk, place,
               arena_format(walk->arena, "%.*s %s", (int)text_length(search.name) - 2,
                            search.name.start + 1, cause));
    else
        enter(walk, found, number, place);
}

static void follow(struct walk *walk, struct cursor *cursor, const struct directive *directive)
{
    bool reached = is_reached(walk) != NO;
    struct input_place place = place_of(cursor, directive);
    switch (directive->kind) {
    case DIRECTIVE_IF:
    case DIRECTIVE_IFDEF:
    case DIRECTIVE_IFNDEF:
        open_conditional(walk, reached ? evaluate(walk, directive) : NO,
                         directive->kind == DIRECTIVE_IFNDEF ? directive->name
                                                             : (struct text_span){0});
        break;
    case DIRECTIVE_ELIF:
    case DIRECTIVE_ELSE:
    case DIRECTIVE_ENDIF: continue_conditional(walk, cursor, directive); break;
    case DIRECTIVE_DEFINE:
        if (reached)
            macros_define(&walk->macros, directive->name,
                          (struct text_span){directive->name.end, directive->whole.end});
        break;
    case DIRECTIVE_UNDEF:
        if (reached)
            macros_undefine(&walk->macros, directive->name);
        break;
    case DIRECTIVE_INCLUDE:
        cut(walk, cursor, directive);
        if (reached)
            include(walk, directive, place);
        else
            add_line(walk, "#error this include was taken to be under a false condition\n", place);
        break;
    case DIRECTIVE_VERSION:
        cut(walk, cursor, directive);
        if (reached)
            add_piece(walk, directive->whole, place)->is_version = true;
        break;
    case DIRECTIVE_STAGE:
        cut(walk, cursor, directive);
        if (reached)
            begin_stage(walk, directive, place);
        break;
    case DIRECTIVE_PLACEHOLDER: cut(walk, cursor, directive); break;
    }
}

void text_limit_size(struct arena *arena, const char *path, size_t size)
{
    if (size > (size_t)LIMIT_TEXT_MB * INPUT_MEGABYTE)
        refuse(arena, "%s: with its includes, the file is larger than the limit of %d MB", path,
               LIMIT_TEXT_MB);
}

static void expand_file(struct walk *walk, const struct text_path *source)
{
    walk->size += source->file->bytes.size;
    text_limit_size(walk->arena, walk->shader->path, walk->size);
    const struct text_outline *outline = text_outline_of(source->file);
    struct cursor cursor = {source, source->file->text, source->file->first_line};
    for (uint32_t i = 0; i < outline->directives.count; i++)
        follow(walk, &cursor, &outline->directives.items[i]);
    copy_until(walk, &cursor, cursor.at + strlen(cursor.at));
}

void text_expand(struct text_expansion *expansion, const struct text_path *shader)
{
    struct walk walk = {.result = expansion, .arena = expansion->arena, .shader = shader};
    expansion->hash = shader->file->hash;
    expansion->mistake = shader->file->failure;
    macros_open(&walk.macros, walk.arena, expansion->settings);
    expand_file(&walk, shader);
}

const char *text_without_dead_branches(struct arena *arena, const struct input_settings *settings,
                                       const char *text)
{
    struct text_file file = {.arena = arena, .text = text, .outlines_every_if = true};
    struct walk walk = {.result = &(struct text_expansion){0}, .arena = arena};
    struct cursor cursor = {&(struct text_path){"", &file}, text, 1};
    macros_open(&walk.macros, arena, settings);
    const struct text_outline *outline = text_outline_of(&file);
    char *copy = arena_string(arena, text, strlen(text));
    for (uint32_t i = 0; i + 1 < outline->directives.count; i++) {
        const struct directive *directive = &outline->directives.items[i];
        const char *start = directive->whole.start, *end = directive[1].whole.start;
        if (directive->kind < DIRECTIVE_INCLUDE)
            follow(&walk, &cursor, directive);
        if (is_reached(&walk) == NO)
            memset(copy + (start - text), ' ', (size_t)(end - start));
    }
    return copy;
}
