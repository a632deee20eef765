/* Gives a module's specialisation constants the values of --constant. */
#ifndef INPUT_CONSTANTS_H
#define INPUT_CONSTANTS_H

#include "input/input.h"

struct input_constant_value {
    struct input_specialization constant;
    uint32_t size; /* In bytes, as Vulkan counts them: 4 for a bool. */
};

struct input_constant_values {
    struct input_constant_value *items;
    uint32_t count, capacity;
};

/* The values of those constants that the module has, each read as its own type. One that does not
 * suit its type is refused, with `what` as the module's name. The module need not be valid.
 * The values are mixed into `hash`. */
struct input_constant_values input_constants_for(struct arena *arena, const char *what,
                                                 const struct input_settings *settings,
                                                 const struct input_stage *module, uint64_t *hash);

/* Gives them to each stage of a program, in place of the values that its pipeline has. */
void input_apply_constants(struct arena *arena, const struct input_file *file,
                           struct input_program *program);

#endif
