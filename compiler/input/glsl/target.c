#include "input/glsl/target.h"

static const glslang_stage_t glslang_stages[STAGE_COUNT] = {
    GLSLANG_STAGE_VERTEX,   GLSLANG_STAGE_TESSCONTROL, GLSLANG_STAGE_TESSEVALUATION,
    GLSLANG_STAGE_GEOMETRY, GLSLANG_STAGE_FRAGMENT,    GLSLANG_STAGE_COMPUTE,
};

glslang_input_t glsl_target(const struct input_file *file, enum stage stage,
                            const glslang_resource_t *limits)
{
    glslang_input_t input = {
        .language = GLSLANG_SOURCE_GLSL,
        .stage = file->other_stage ? (glslang_stage_t)file->glslang_stage : glslang_stages[stage],
        .default_version = 100,
        .default_profile = GLSLANG_NO_PROFILE,
        .resource = limits,
    };
    if (file->vulkan) {
        input.client = GLSLANG_CLIENT_VULKAN;
        input.client_version = GLSLANG_TARGET_VULKAN_1_2;
        input.target_language = GLSLANG_TARGET_SPV;
        input.target_language_version = GLSLANG_TARGET_SPV_1_5;
        input.messages = GLSLANG_MSG_SPV_RULES_BIT | GLSLANG_MSG_VULKAN_RULES_BIT;
    }
    return input;
}
