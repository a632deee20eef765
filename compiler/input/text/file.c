/* Reads GLSL files, and finds the ones that they include. */
#include "input/text/file.h"

#include "input/input_limits.h"

#include <limits.h>
#include <sys/stat.h>
#include <xxhash.h>

enum { BUCKET_COUNT = 1024 };

struct text_bucket {
    struct text_bucket *next;
    struct text_path entry; /* Its `file` is NULL if the path leads to none. */
};

struct reading {
    struct text_file *file;
    const char *path;
};

static void read_text(void *argument)
{
    const struct reading *reading = argument;
    struct text_file *file = reading->file;
    if (!file->bytes.data)
        file->bytes = input_read_bytes(file->arena, reading->path, LIMIT_TEXT_MB);
    file->hash = XXH3_64bits(file->bytes.data, file->bytes.size);
    file->text = input_clean_text(file->arena, reading->path, file->bytes).data;
}

struct text_file *text_file_of_bytes(struct arena *arena, const char *path,
                                     struct input_bytes bytes)
{
    struct text_file *file = NEW(arena, struct text_file);
    *file = (struct text_file){.arena = arena, .bytes = bytes, .text = "", .first_line = 1};
    struct stat status;
    if (!stat(path, &status))
        file->identity = (struct text_identity){status.st_dev, status.st_ino};
    const char *failure = arena_attempt(arena, read_text, &(struct reading){file, path});
    file->failure = failure ? arena_string(arena, failure, strlen(failure)) : NULL;
    return file;
}

struct text_file *text_file_read(struct arena *arena, const char *path)
{
    return text_file_of_bytes(arena, path, (struct input_bytes){0});
}

static struct text_bucket *add_entry(struct arena *arena, struct text_bucket **bucket,
                                     struct text_path entry)
{
    struct text_bucket *added = NEW(arena, struct text_bucket);
    *added = (struct text_bucket){*bucket, entry};
    return *bucket = added;
}

static struct text_file *file_at(struct text_files *files, const char *path)
{
    if (files->before_looking)
        files->before_looking(files->context, path);
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode))
        return NULL;
    const struct text_file wanted = {.identity = {status.st_dev, status.st_ino}};
    struct text_bucket **bucket = &files->by_identity[status.st_ino % BUCKET_COUNT];
    for (const struct text_bucket *known = *bucket; known; known = known->next)
        if (text_is_same_file(known->entry.file, &wanted))
            return known->entry.file;
    struct text_path entry = {path, text_file_read(files->arena, path)};
    return add_entry(files->arena, bucket, entry)->entry.file;
}

const struct text_path *text_files_open(struct text_files *files, const char *path)
{
    if (!files->by_path) {
        files->by_path = NEW_ARRAY(files->arena, struct text_bucket *, BUCKET_COUNT);
        files->by_identity = NEW_ARRAY(files->arena, struct text_bucket *, BUCKET_COUNT);
    }
    size_t length = strlen(path);
    struct text_bucket **bucket = &files->by_path[XXH3_64bits(path, length) % BUCKET_COUNT];
    struct text_bucket *known = *bucket;
    while (known && strcmp(known->entry.path, path) != 0)
        known = known->next;
    if (!known) {
        path = arena_string(files->arena, path, length);
        known = add_entry(files->arena, bucket, (struct text_path){path, file_at(files, path)});
    }
    return known->entry.file ? &known->entry : NULL;
}

/* Shaders that were written on Windows have backslashes between folders. */
static const struct text_path *look_in(struct text_files *files, struct text_span folder,
                                       struct text_span name)
{
    char path[PATH_MAX];
    if (text_length(folder) + text_length(name) + 2 > sizeof path)
        return NULL;
    char *end = mempcpy(path, folder.start, text_length(folder));
    if (end > path && end[-1] != '/')
        *end++ = '/';
    for (const char *at = name.start; at < name.end; at++)
        *end++ = (char)(*at == '\\' ? '/' : *at);
    *end = '\0';
    return text_files_open(files, path);
}

static const struct text_path *look_beside(struct text_files *files, const char *neighbour,
                                           struct text_span name)
{
    const char *slash = strrchr(neighbour, '/');
    return look_in(files, (struct text_span){neighbour, slash ? slash + 1 : neighbour}, name);
}

static const struct text_path *look_nearby(struct text_files *files,
                                           const struct text_search *search, struct text_span name)
{
    const struct text_path *found = look_beside(files, search->includer, name);
    return found ? found : look_beside(files, search->shader, name);
}

const struct text_path *text_files_find(struct text_files *files, const struct text_search *search)
{
    struct text_span name = {search->name.start + 1, search->name.end - 1};
    /* In ARB_shading_language_include, "/" is the root of the application's own tree. */
    bool rooted = *name.start == '/', nearby_first = *search->name.start == '"' && !rooted;
    const struct text_path *found = rooted         ? look_in(files, text_span_of(""), name)
                                    : nearby_first ? look_nearby(files, search, name)
                                                   : NULL;
    name.start += rooted;
    const struct input_words *folders = &search->settings->include_folders;
    for (uint32_t i = 0; i < folders->count && !found; i++)
        found = look_in(files, text_span_of(folders->items[i]), name);
    if (found || nearby_first)
        return found;
    return rooted ? look_beside(files, search->shader, name) : look_nearby(files, search, name);
}
