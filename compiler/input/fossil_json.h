/* The JSON in the entries of a Fossilize archive, for genc's reader and for the replay on a Vulkan
 * driver. Its keys are mostly the names of Vulkan's members. Whatever is damaged is refused. */
#ifndef INPUT_FOSSIL_JSON_H
#define INPUT_FOSSIL_JSON_H

#include "input/archive.h"

#include <cjson/cJSON.h>

/* The reading of one pipeline. Start it with the first two members. */
struct fossil_reader {
    struct arena *arena;
    const struct archive *archive;
    LIST(cJSON *) documents; /* From malloc, so the arena does not free it. */
};

/* A value of an entry's JSON, which is NULL if it is absent, and the entry's name for messages. */
struct fossil_node {
    const cJSON *json;
    const char *what;
};

#define FOSSIL_EACH(item, array)                                     \
    for (struct fossil_node item = fossil_first(array); (item).json; \
         (item).json = (item).json->next)

/* The archive's entry for program `index` of a .foz file that input_open has opened. */
struct archive_entry fossil_pipeline(const struct input_file *file, uint32_t index);

/* As arena_attempt. Afterwards, no node of the reader is valid. */
const char *fossil_attempt(struct fossil_reader *reader, void (*read)(void *), void *argument);

/* The object that an entry describes. For an application, the whole document. */
struct fossil_node fossil_parse(struct fossil_reader *reader, struct archive_entry entry);

/* The entry whose hash the string `reference` holds. A hash of 0 gives none. */
struct archive_entry fossil_find(struct fossil_reader *reader, struct fossil_node reference,
                                 enum archive_tag tag);

/* The info of the application that made a pipeline, or none. */
struct archive_entry fossil_application(struct archive_entry pipeline);

/* Sets `words` and `word_count` to the code of a module, which is not validated. */
void fossil_read_module(struct fossil_reader *reader, struct archive_entry entry,
                        struct input_stage *stage);

struct fossil_node fossil_member(struct fossil_node node, const char *key);
struct fossil_node fossil_first(struct fossil_node array);

/* The struct of this sType in the node's pNext chain. */
struct fossil_node fossil_extension(struct fossil_node node, uint32_t type);

uint32_t fossil_number(struct fossil_reader *reader, struct fossil_node node, const char *key);
const char *fossil_string(struct fossil_reader *reader, struct fossil_node node, const char *key);
struct input_bytes fossil_base64(struct fossil_reader *reader, struct fossil_node node,
                                 const char *key);
_Noreturn void fossil_refuse_field(struct fossil_reader *reader, struct fossil_node node,
                                   const char *key);

#endif
