/* The worker's end of the protocol. Replies are flushed only where the harness must know how far
 * we got, should we crash: an ordinary file costs one write. */
#include "harness/workers/protocol.h"
#include "harness/workers/sink.h"
#include "input/settings.h"

#include <fcntl.h>
#include <search.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum { REPLY_BUFFER_SIZE = 1 << 18 };

struct pipe_sink {
    struct result_sink sink;
    FILE *replies;
    uint32_t rule_count;
    void *described; /* A `tsearch` tree of the names of measures. */

    /* Of the request that is being served. */
    uint32_t first, limit; /* The limit is UINT32_MAX if there is none. */
    uint32_t next, count;  /* The index of the next program, and the file's number so far. */
    struct input_settings settings;
    struct arena arena; /* For the settings. */
};

/* A payload is always some fixed-size fields followed by text or bytes. */
static void put(FILE *replies, enum record_tag tag, const void *head, size_t head_size,
                const void *tail, size_t tail_size)
{
    uint32_t size = head_size + tail_size;
    fputc(tag, replies);
    fwrite(&size, sizeof size, 1, replies);
    if (head_size)
        fwrite(head, head_size, 1, replies);
    if (tail_size)
        fwrite(tail, tail_size, 1, replies);
}

static void put_text(FILE *replies, enum record_tag tag, const void *head, size_t head_size,
                     const char *text)
{
    put(replies, tag, head, head_size, text, strlen(text) + 1);
}

static void put_listing(FILE *replies, enum record_tag tag, const struct listing *listing,
                        struct listing *previous)
{
    if (!listing->size)
        return;
    bool repeated = listing->data == previous->data && listing->size == previous->size;
    if (!repeated)
        *previous = (struct listing){listing->data, listing->size,
                                     XXH3_64bits(listing->data, listing->size)};
    put(replies, tag, &previous->hash, sizeof previous->hash, listing->data,
        repeated ? 0 : listing->size);
}

static void put_shader(FILE *replies, const struct shader_result *shader,
                       struct shader_result *previous)
{
    put_text(replies, RECORD_SHADER, shader->stage, strlen(shader->stage) + 1, shader->variant);
    for (uint32_t i = 0; i < shader->measure_count; i++)
        put_text(replies, RECORD_MEASURE, &shader->measures[i].value, sizeof(double),
                 shader->measures[i].name);
    for (uint32_t i = 0; i < shader->label_count; i++)
        put_text(replies, RECORD_LABEL, shader->labels[i].name, strlen(shader->labels[i].name) + 1,
                 shader->labels[i].text);
    put_listing(replies, RECORD_CODE, &shader->code, &previous->code);
    put_listing(replies, RECORD_ASSEMBLY, &shader->assembly, &previous->assembly);
    put_listing(replies, RECORD_IR, &shader->ir, &previous->ir);
    const struct check_result *check = &shader->check;
    if (check->verdict != VERDICT_NONE) {
        uint32_t fields[] = {check->verdict, check->reached, check->total};
        put_text(replies, RECORD_CHECK, fields, sizeof fields, check->detail ? check->detail : "");
    }
}

static void put_firings(FILE *replies, const uint32_t *firings, uint32_t rule_count)
{
    uint32_t pairs[rule_count + 1][2];
    uint32_t count = 0;
    for (uint32_t rule = 0; rule < rule_count; rule++) {
        pairs[count][0] = rule;
        pairs[count][1] = firings[rule];
        count += firings[rule] != 0;
    }
    put(replies, RECORD_FIRINGS, pairs, count * sizeof pairs[0], NULL, 0);
}

static struct program_range range_piped(struct result_sink *sink, uint32_t program_count)
{
    struct pipe_sink *piped = (struct pipe_sink *)sink;
    piped->count = program_count;
    piped->next = piped->first < program_count ? piped->first : program_count;
    bool limited = piped->limit < program_count - piped->next;
    return (struct program_range){piped->next,
                                  limited ? piped->next + piped->limit : program_count};
}

static bool begin_piped(struct result_sink *sink, const char *suffix)
{
    struct pipe_sink *piped = (struct pipe_sink *)sink;
    uint32_t index = piped->next++;
    if (piped->count < piped->next)
        piped->count = piped->next;
    if (index < piped->first || index - piped->first >= piped->limit)
        return false;
    put_text(piped->replies, RECORD_BEGIN, NULL, 0, suffix);
    if (*suffix)
        fflush(piped->replies);
    return true;
}

static int by_text(const void *left, const void *right)
{
    return strcmp(left, right);
}

static void describe_piped(struct result_sink *sink, const struct measure_description *measure)
{
    struct pipe_sink *piped = (struct pipe_sink *)sink;
    if (tfind(measure->name, &piped->described, by_text))
        return;
    char *name = strdup(measure->name), *texts;
    int size = asprintf(&texts, "%s%c%s%c%s", measure->name, 0, measure->unit ? measure->unit : "",
                        0, measure->text ? measure->text : "");
    if (size < 0 || !name || !tsearch(name, &piped->described, by_text))
        abort();
    put(piped->replies, RECORD_DESCRIPTION, &(uint32_t){measure->direction}, sizeof(uint32_t),
        texts, (size_t)size + 1);
    free(texts);
}

static void stop_piped(struct result_sink *sink, const char *reason)
{
    put_text(((struct pipe_sink *)sink)->replies, RECORD_ABANDON, NULL, 0, reason);
}

static void finish_piped(struct result_sink *sink, const struct program_result *result)
{
    struct pipe_sink *piped = (struct pipe_sink *)sink;
    FILE *replies = piped->replies;
    put(replies, RECORD_SOURCE_HASH, &result->source_hash, sizeof result->source_hash, NULL, 0);
    if (result->refusal)
        put_text(replies, RECORD_REFUSAL, NULL, 0, result->refusal);
    if (result->rule_firings)
        put_firings(replies, result->rule_firings, piped->rule_count);
    if (result->aside_seconds)
        put(replies, RECORD_ASIDE, &result->aside_seconds, sizeof(double), NULL, 0);
    for (uint32_t i = 0; i < result->time_count; i++)
        put_text(replies, RECORD_TIME, &result->times[i].seconds, sizeof(double),
                 result->times[i].name);
    struct shader_result previous = {0};
    for (uint32_t i = 0; i < result->shader_count; i++)
        put_shader(replies, &result->shaders[i], &previous);
    put(replies, RECORD_FINISH, NULL, 0, NULL, 0);
}

static void greet(FILE *replies, const struct worker_compiler *compiler)
{
    fputs(PROTOCOL_GREETING, replies);
    put_text(replies, RECORD_COMPILER, NULL, 0, compiler->name);
    if (compiler->build_hash)
        put(replies, RECORD_BUILD, &compiler->build_hash, sizeof compiler->build_hash, NULL, 0);
    for (uint32_t i = 0; i < compiler->property_count; i++) {
        const struct worker_property *property = &compiler->properties[i];
        put_text(replies, RECORD_PROPERTY, property->name, strlen(property->name) + 1,
                 property->value);
    }
    for (uint32_t rule = 0; rule < compiler->rule_count; rule++)
        put_text(replies, RECORD_RULE, NULL, 0, compiler->rule_names[rule]);
    put(replies, RECORD_SHARES, NULL, 0, NULL, 0);
    put(replies, RECORD_TAKES_SETTINGS, NULL, 0, NULL, 0);
    put(replies, RECORD_READY, NULL, 0, NULL, 0);
}

static void serve_file(const struct worker_compiler *compiler, struct pipe_sink *piped,
                       const char *path)
{
    piped->next = piped->count = 0;
    compiler->compile_file(compiler->context, path, &piped->settings, &piped->sink);
    if (piped->limit != UINT32_MAX)
        put(piped->replies, RECORD_COUNT, &piped->count, sizeof piped->count, NULL, 0);
    if (!piped->count)
        put(piped->replies, RECORD_NO_PROGRAM, NULL, 0, NULL, 0);
    put(piped->replies, RECORD_FILE_DONE, NULL, 0, NULL, 0);
    piped->limit = UINT32_MAX;
    piped->settings = (struct input_settings){0};
    arena_release(&piped->arena, 0);
}

struct settings_record {
    struct pipe_sink *piped;
    const char *payload;
    uint32_t size;
};

static void read_settings(void *argument)
{
    const struct settings_record *record = argument;
    struct arena *arena = &record->piped->arena;
    struct input_words words = {0};
    for (uint32_t at = 0; at < record->size; at += strlen(record->payload + at) + 1)
        *APPEND(arena, words) = record->payload + at;
    *APPEND(arena, words) = NULL;
    input_settings_parse(arena, &record->piped->settings, words.items);
}

/* Returns false at the end of the input. */
static bool serve_request(const struct worker_compiler *compiler, struct pipe_sink *piped)
{
    int tag = getchar();
    uint32_t size;
    if (fread(&size, sizeof size, 1, stdin) != 1 || size > RECORD_SIZE_LIMIT)
        return false;
    char *payload = calloc((size_t)size + 1, 1);
    bool whole = payload && fread(payload, 1, size, stdin) == size;
    if (whole && tag == RECORD_LIMIT && size >= sizeof piped->limit)
        memcpy(&piped->limit, payload, sizeof piped->limit);
    /* A newer harness may know of a setting that we do not, and must not get figures without it. */
    if (whole && tag == RECORD_SETTINGS &&
        arena_attempt(&piped->arena, read_settings,
                      &(struct settings_record){piped, payload, size}))
        sink_stop(&piped->sink, piped->arena.message);
    if (whole && tag == RECORD_COMPILE && size > sizeof piped->first) {
        memcpy(&piped->first, payload, sizeof piped->first);
        serve_file(compiler, piped, payload + sizeof piped->first);
    }
    free(payload);
    return whole;
}

int worker_serve(const struct worker_compiler *compiler)
{
    /* A `printf` in a pass that is being debugged must not land among the records. */
    FILE *replies = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "w");
    if (!replies || dup2(STDERR_FILENO, STDOUT_FILENO) < 0) {
        perror("worker");
        return 2;
    }
    char *buffer = malloc(REPLY_BUFFER_SIZE);
    setvbuf(replies, buffer, _IOFBF, REPLY_BUFFER_SIZE);
    __fsetlocking(replies, FSETLOCKING_BYCALLER);

    struct pipe_sink piped = {
        .sink = {range_piped, begin_piped, describe_piped, finish_piped, stop_piped},
        .limit = UINT32_MAX,
        .replies = replies,
        .rule_count = compiler->rule_count,
    };
    arena_create(&piped.arena, ARENA_DEFAULT_LIMIT);
    greet(replies, compiler);
    while (fflush(replies) == 0 && serve_request(compiler, &piped))
        fflush(stdout);
    int status = fclose(replies) == 0 ? 0 : 2;
    free(buffer);
    arena_destroy(&piped.arena);
    tdestroy(piped.described, free);
    return status;
}
