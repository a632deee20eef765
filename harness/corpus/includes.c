/* Follows `#include` as the compiler does, and with the same lexer. The compiler
 * expands includes before it evaluates any #if, so every directive outside a comment counts. */
#include "harness/corpus/includes.h"

#include "input/glsl/token.h"
#include "input/input_limits.h"

#include <search.h>
#include <xxhash.h>

/* A file, and the folder that it was reached in. A link to the file from another folder has other
 * neighbours, so its own includes may lead elsewhere. */
struct header_key {
    struct file_identity file, folder;
};

struct header {
    struct header_key key;
    const char *path;
    uint64_t hash;
    string_list names;    /* As its directives spell them. */
    uint32_t last_shader; /* The number of the latest shader that included it. */
    struct header *next;  /* In the queue of that shader's headers. */
};

static int by_key(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct header_key));
}

void includes_open(struct includes *includes, struct arena *arena)
{
    *includes = (struct includes){.arena = arena};
    arena_create(&includes->texts, ARENA_DEFAULT_LIMIT);
}

/* The nodes are the arena's. */
static void free_nothing(void *node)
{
    (void)node;
}

void includes_close(struct includes *includes)
{
    tdestroy(includes->headers, free_nothing);
    arena_destroy(&includes->texts);
}

/* The lexer knows only "\n" as the end of a line, and no byte-order mark. */
static const char *plain_text(char *text)
{
    char *out = text;
    for (const char *at = text; *at; at++)
        if (*at != '\r' || at[1] != '\n')
            *out++ = (char)(*at == '\r' ? '\n' : *at);
    *out = '\0';
    return text + (string_starts_with(text, "\xef\xbb\xbf") ? 3 : 0);
}

static void read_header(struct includes *includes, const char *path, struct header *header)
{
    struct stat status;
    size_t size;
    arena_release(&includes->texts, 0);
    bool readable = stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                    (size_t)status.st_size <= (size_t)LIMIT_TEXT_MB * INPUT_MEGABYTE;
    char *text = readable ? file_contents(&includes->texts, path, &size) : NULL;
    if (!text)
        return; /* The compiler refuses it, whatever it holds. */
    header->hash = XXH3_64bits(text, size);
    if (!strstr(text, "include"))
        return;
    for (struct token token = token_first(plain_text(text), 1); token.length;
         token = token_next(token)) {
        if (!token_is_directive(token, "include"))
            continue;
        const char *name = token_next(token_next(token)).text;
        if (*name != '"' && *name != '<')
            continue;
        size_t length = strcspn(++name, "\">\n");
        *APPEND(includes->arena, header->names) = arena_string(includes->arena, name, length);
        /* Go on after the name, in which `//` begins no comment. */
        token.length = (size_t)(name + length - token.text);
    }
}

/* The path is valid until the next file is read. */
static const char *beside(struct includes *includes, const char *neighbour, const char *name)
{
    int folder = *name == '/' ? 0 : (int)(strrchr(neighbour, '/') + 1 - neighbour);
    return arena_format(&includes->texts, "%.*s%s", folder, neighbour, name);
}

/* The compiler looks beside the file that has the directive, then beside the shader. */
static struct header *find_header(struct includes *includes, const char *shader, const char *from,
                                  const char *name)
{
    const char *const neighbours[] = {from, shader};
    for (size_t i = 0; i < ARRAY_LENGTH(neighbours); i++) {
        const char *path = beside(includes, neighbours[i], name);
        struct stat file, folder;
        if (stat(path, &file) < 0 || !S_ISREG(file.st_mode) ||
            stat(beside(includes, path, "."), &folder) < 0)
            continue;
        struct header_key key = {file_identity(&file), file_identity(&folder)};
        struct header **known = tfind(&key, &includes->headers, by_key);
        if (known)
            return *known;
        struct header *header = NEW(includes->arena, struct header);
        header->key = key;
        header->path = arena_string(includes->arena, path, strlen(path));
        read_header(includes, header->path, header);
        tsearch(header, &includes->headers, by_key);
        *APPEND(includes->arena, includes->paths) = header->path;
        return header;
    }
    return NULL;
}

uint64_t includes_hash_shader(struct includes *includes, const char *path)
{
    struct header shader = {.path = path}, *last = &shader;
    read_header(includes, path, &shader);
    uint64_t hash = shader.hash;
    uint32_t number = ++includes->shader_count;
    for (const struct header *from = &shader; from; from = from->next) {
        for (uint32_t i = 0; i < from->names.count; i++) {
            struct header *header = find_header(includes, path, from->path, from->names.items[i]);
            hash = file_hash_mix(hash, header ? header->hash : 0);
            if (!header || header->last_shader == number)
                continue;
            header->last_shader = number;
            header->next = NULL;
            last = last->next = header;
        }
    }
    return hash;
}

static int by_file(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct file_identity));
}

bool includes_contain(const struct includes *includes, struct file_identity file)
{
    /* The tree is in order of file first, so a search may ignore the folder. */
    return tfind(&file, &includes->headers, by_file);
}
