/* Runs glslang's preprocessor and parser alone on a file's sections. */
#include "check/reduce/reduce.h"

#include "input/glsl/dialect.h"
#include "input/glsl/target.h"

#include <cjson/cJSON.h>
#include <glslang/Public/resource_limits_c.h>

static struct glsl_unit prepared(struct arena *arena, const struct input_file *file,
                                 const struct input_section *section, bool lenient)
{
    struct glsl_unit unit = {arena, file, section, .lenient = lenient};
    glsl_prepare_text(&unit);
    glsl_limit_macros(&unit);
    return unit;
}

/* The preprocessed text, or NULL if there is an error. Parsing goes by the letter of GLSL. */
static const char *run_glslang(const struct glsl_unit *unit, bool parses)
{
    glslang_input_t input =
        glsl_target(unit->file, unit->section->stage, glslang_default_resource());
    input.code = unit->text;
    if (!parses)
        input.messages |= GLSLANG_MSG_RELAXED_ERRORS_BIT;
    glslang_initialize_process();
    glslang_shader_t *shader = glslang_shader_create(&input);
    glslang_shader_set_preamble(shader, unit->preamble);
    const char *text = NULL;
    if (glslang_shader_preprocess(shader, &input) &&
        (!parses || glslang_shader_parse(shader, &input)))
        text = arena_format(unit->arena, "%s", glslang_shader_get_preprocessed_code(shader));
    glslang_shader_delete(shader);
    return text;
}

void reduce_audit_text(struct arena *arena, const struct input_file *file,
                       struct reduce_flaws *flaws)
{
    for (uint32_t at = 0; at < file->section_count; at++) {
        if (file->sections[at].stage == STAGE_COUNT)
            continue;
        struct glsl_unit unit = prepared(arena, file, &file->sections[at], false);
        if (!run_glslang(&unit, true)) {
            *APPEND(arena, *flaws) = REDUCE_NOT_STANDARD;
            return;
        }
    }
}

void reduce_print_sources(struct arena *arena, const struct input_file *file, FILE *output)
{
    /* This may refuse, so it comes before cJSON has anything to free. */
    const char **preprocessed = NEW_ARRAY(arena, const char *, file->section_count);
    for (uint32_t at = 0; at < file->section_count; at++) {
        const struct input_section *section = &file->sections[at];
        for (int lenient = 0; lenient < 2 && section->stage != STAGE_COUNT && !preprocessed[at];
             lenient++) {
            struct glsl_unit unit = prepared(arena, file, section, lenient);
            preprocessed[at] = run_glslang(&unit, false);
        }
    }
    cJSON *document = cJSON_CreateObject();
    cJSON_AddBoolToObject(document, "vulkan", file->vulkan);
    cJSON *sections = cJSON_AddArrayToObject(document, "sections");
    for (uint32_t at = 0; at < file->section_count; at++) {
        cJSON *section = cJSON_CreateObject();
        cJSON_AddItemToArray(sections, section);
        cJSON_AddStringToObject(section, "name", file->sections[at].name);
        cJSON_AddStringToObject(section, "text", file->sections[at].text);
        cJSON_AddBoolToObject(section, "is_glsl", file->sections[at].stage != STAGE_COUNT);
        if (preprocessed[at])
            cJSON_AddStringToObject(section, "preprocessed", preprocessed[at]);
    }
    char *text = cJSON_PrintUnformatted(document);
    fprintf(output, "%s\n", text);
    cJSON_free(text);
    cJSON_Delete(document);
}
