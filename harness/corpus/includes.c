/* Finds includes with the compiler's own code. Those under a false condition count too: their files
 * are no programs, and a `--compiler` command may define macros of its own. So a permutation is
 * preprocessed only if a macro names one of its includes. */
#include "harness/corpus/includes.h"

#include "generated/suffixes.h"
#include "harness/corpus/paths.h"
#include "harness/corpus/suffix.h"
#include "harness/system/search_tree.h"
#include "input/text/expand.h"
#include "input/text/language.h"

/* A file that some shader includes or is linked with. */
struct header {
    struct file_identity identity;
    const char *last_path; /* By which it was last reached. */
    uint32_t last_shader;  /* The number of the latest shader that was found to need it. */
    bool is_part;          /* That shader is another file. */
    bool gets_version;     /* It is included by a shader that has a #version. */
};

static struct file_identity identity_of(const struct text_file *file)
{
    return (struct file_identity){file->identity.device, file->identity.inode};
}

void includes_open(struct includes *includes, struct arena *arena)
{
    *includes = (struct includes){.arena = arena, .files.arena = arena};
    arena_create(&includes->shader_arena, ARENA_DEFAULT_LIMIT);
    arena_create(&includes->scratch, ARENA_DEFAULT_LIMIT);
}

void includes_close(struct includes *includes)
{
    search_tree_free(includes->headers);
    search_tree_free(includes->places);
    arena_destroy(&includes->shader_arena);
    arena_destroy(&includes->scratch);
}

static const struct text_path *read_shader(struct includes *includes, const char *path)
{
    struct arena *arena = &includes->shader_arena;
    arena_release(&includes->scratch, 0);
    if (!includes->shader.path || strcmp(includes->shader.path, path) != 0) {
        arena_release(arena, 0);
        includes->shader.path = arena_string(arena, path, strlen(path));
        includes->shader.file = text_file_read(arena, path);
    }
    return &includes->shader;
}

static struct header *find_header(const struct includes *includes, struct file_identity identity)
{
    struct header **known = tfind(&identity, &includes->headers, file_identity_compare);
    return known ? *known : NULL;
}

static int by_text(const void *left, const void *right)
{
    return strcmp(left, right);
}

/* A file that links lead to is listed at each of its places, since a snapshot holds no links. */
static void list_path(struct includes *includes, const char *path)
{
    const char *place = path_from(&includes->scratch, "/", path);
    if (tfind(place, &includes->places, by_text))
        return;
    tsearch(arena_string(includes->arena, place, strlen(place)), &includes->places, by_text);
    *APPEND(includes->arena, includes->paths) = path;
}

static struct header *add_header(struct includes *includes, const struct text_path *source)
{
    struct header *header = find_header(includes, identity_of(source->file));
    if (!header) {
        header = NEW(includes->arena, struct header);
        header->identity = identity_of(source->file);
        tsearch(header, &includes->headers, file_identity_compare);
    }
    if (header->last_path != source->path)
        list_path(includes, header->last_path = source->path);
    return header;
}

static void note_missing(struct includes *includes, struct text_span name)
{
    enum { MOST_NAMES = 100 };
    if (text_is_quoted(name))
        name = (struct text_span){name.start + 1, name.end - 1};
    const char *text = arena_string(&includes->scratch, name.start, text_length(name));
    if (includes->missing.count < MOST_NAMES && !strings_contain(includes->missing, text))
        *APPEND(includes->arena, includes->missing) = arena_format(includes->arena, "%s", text);
}

/* The files of one shader, and what they have between them. */
struct survey {
    struct includes *includes;
    const struct text_path *shader;
    LIST(const struct text_path *) files; /* The shader is the first. */
    uint32_t followed;                    /* How many of those have had their includes added. */
    struct text_expansion expansion;
    uint64_t hash;
    bool includes_by_macro, has_version, has_stage, lacks_some;
};

static void add_file(struct survey *survey, const struct text_path *source)
{
    struct header *header = add_header(survey->includes, source);
    if (header->last_shader == survey->includes->shader_count)
        return;
    header->last_shader = survey->includes->shader_count;
    header->is_part |= !text_is_same_file(source->file, survey->shader->file);
    *APPEND(&survey->includes->scratch, survey->files) = source;
}

static void follow_names(struct survey *survey)
{
    while (survey->followed < survey->files.count) {
        const struct text_path *from = survey->files.items[survey->followed++];
        const struct text_outline *outline = text_outline_of(from->file);
        survey->includes_by_macro |= outline->includes_by_macro;
        survey->has_version |= outline->has_version;
        survey->has_stage |= outline->has_stage;
        for (uint32_t i = 0; i < outline->include_names.count; i++) {
            struct text_search search = {survey->expansion.settings, survey->shader->path,
                                         from->path, outline->include_names.items[i]};
            const struct text_path *found = text_files_find(&survey->includes->files, &search);
            survey->hash = file_hash_mix(survey->hash, found ? found->file->hash : 0);
            survey->lacks_some |= !found;
            if (found)
                add_file(survey, found);
            else
                note_missing(survey->includes, search.name);
        }
    }
}

static void expand(void *argument)
{
    struct survey *survey = argument;
    text_expand(&survey->expansion, survey->shader);
}

static void follow_macros(struct survey *survey)
{
    const struct text_expansion *expansion = &survey->expansion;
    /* The compiler refuses a shader that is past a limit, so the files up to there are enough. */
    arena_attempt(expansion->arena, expand, survey);
    survey->hash = file_hash_mix(survey->hash, expansion->hash);
    survey->lacks_some |= expansion->missing.count > 0;
    for (uint32_t i = 0; i < expansion->missing.count; i++)
        note_missing(survey->includes, expansion->missing.items[i]);
    for (uint32_t i = 0; i < expansion->included.count; i++)
        add_file(survey, expansion->included.items[i]);
    follow_names(survey);
}

static struct survey survey_of(struct includes *includes, const struct text_path *shader,
                               const struct input_settings *settings)
{
    struct survey survey = {includes, shader, .hash = shader->file->hash,
                            .expansion = {.arena = &includes->scratch,
                                          .files = &includes->files,
                                          .settings = settings}};
    includes->shader_count++;
    *APPEND(&includes->scratch, survey.files) = shader;
    follow_names(&survey);
    if (survey.includes_by_macro)
        follow_macros(&survey);
    for (uint32_t i = 1; i < survey.files.count && survey.has_version; i++)
        find_header(includes, identity_of(survey.files.items[i]->file))->gets_version = true;
    return survey;
}

static uint64_t hash_with_includes(struct includes *includes, const struct text_path *shader,
                                   const struct input_settings *settings)
{
    return strstr(shader->file->text, "include") ? survey_of(includes, shader, settings).hash
                                                 : shader->file->hash;
}

/* A linked file's name may be all that tells its stage. */
static uint64_t hash_link(struct includes *includes, const char *path,
                          const struct input_settings *settings)
{
    const struct text_path *linked = text_files_open(&includes->files, path);
    if (!linked)
        return 0;
    add_header(includes, linked)->is_part |=
        !text_is_same_file(linked->file, includes->shader.file);
    const struct input_stage_kind *stage = input_glsl_name(path).stage;
    return file_hash_mix(hash_with_includes(includes, linked, settings), stage ? stage->stage : 0);
}

uint64_t includes_hash_shader(struct includes *includes, const char *path,
                              const struct input_settings *settings)
{
    uint64_t of_settings = input_settings_hash(settings);
    bool is_container = suffix_is_container(path);
    if (is_container && !(suffix_is(path, SUFFIXES_SHADER_TEST) && settings->include_folders.count))
        return of_settings;
    uint64_t hash = hash_with_includes(includes, read_shader(includes, path), settings);
    for (uint32_t i = 0; i < settings->links.count && !is_container; i++)
        hash = file_hash_mix(hash, hash_link(includes, settings->links.items[i], settings));
    return of_settings ? file_hash_mix(hash, of_settings) : hash;
}

bool includes_contain(const struct includes *includes, struct file_identity file)
{
    return find_header(includes, file);
}

static bool has_main(const struct survey *survey)
{
    for (uint32_t i = 0; i < survey->files.count; i++)
        if (text_language_of(survey->files.items[i]->file).has_main)
            return true;
    return false;
}

bool includes_is_program(struct includes *includes, const char *path,
                         const struct input_settings *settings, bool named)
{
    struct stat status;
    if (suffix_is_container(path) || stat(path, &status) < 0)
        return true;
    struct glsl_name name = input_glsl_name(path);
    const struct header *header = find_header(includes, file_identity(&status));
    bool is_part = header && header->is_part;
    if (!is_part && (named || name.kind == NAME_CONCLUSIVE))
        return true;

    const struct text_path *shader = read_shader(includes, path);
    struct text_language language = text_language_of(shader->file);
    if (language.is_foreign && name.kind != NAME_CONCLUSIVE)
        return named && !is_part;
    if (!is_part && (language.has_main || !shader->file->bytes.data))
        return language.has_main || name.stage;
    struct survey survey = survey_of(includes, shader, settings);
    bool has_stage = name.stage || survey.has_stage;
    /* A part may be a whole shader too, which another file compiles with other macros. */
    if (is_part)
        return has_stage && has_main(&survey) &&
               (named || survey.has_version || !header->gets_version);
    /* Without a `main`, it is a shader with a mistake only if much else says so. */
    return has_main(&survey) || (has_stage && survey.has_version) ||
           (name.kind == NAME_SHARED && language.may_be_glsl && survey.lacks_some);
}
