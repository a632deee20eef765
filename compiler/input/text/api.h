/* Tells Vulkan's GLSL from OpenGL's. */
#ifndef INPUT_TEXT_API_H
#define INPUT_TEXT_API_H

#include "input/input.h"

/* By the text of its sections. */
bool text_is_for_vulkan(struct arena *arena, const struct input_file *file);

#endif
