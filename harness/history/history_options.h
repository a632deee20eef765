/* The part of the command line that says which runs to make and compare. */
#ifndef HARNESS_HISTORY_HISTORY_OPTIONS_H
#define HARNESS_HISTORY_HISTORY_OPTIONS_H

#include "harness/system/strings.h"

struct history_options {
    string_list without, tried_rules;
    const char *against, *repository, *build, *measure;
    const char *shaders_against, *shaders_of;
    bool of_shaders;              /* Bisect is told that its commits are the shaders'. */
    string_list report_arguments; /* For `compare`, one word each. */
};

#endif
