/* Turns a file into the linked programs of SPIR-V that it holds.
 * Everything returned lives in the caller's arena. */
#ifndef INPUT_INPUT_H
#define INPUT_INPUT_H

#include "input/settings.h"
#include "support/arena.h"
#include "support/stage.h"

#include <stdbool.h>

struct input_specialization {
    uint32_t id; /* The SpecId decoration. */
    uint64_t value;
};

struct input_stage {
    const uint32_t *words; /* A whole SPIR-V module, or NULL if the program lacks this stage. */
    uint32_t word_count;
    const char *entry_point;
    const struct input_specialization *specializations;
    uint32_t specialization_count;
    uint32_t blend_equations; /* A mask of enum ir_blend_equation, from `layout(...) out`. */
    /* A module from outside as it came, with its debug information; otherwise NULL. */
    const uint32_t *original_words;
    uint32_t original_word_count;
    bool passthrough;       /* Stands for `[vertex shader passthrough]`. */
    bool varying_subgroups; /* The pipeline lets the size of this stage's subgroups vary. */
};

/* One section of a .shader_test file, or one stage of a GLSL file with its includes and macros. */
struct input_section {
    const char *name; /* Without the brackets: "require", "vertex shader", "test". */
    const char *text; /* Ends in NUL. Every line, the last too, ends in a bare "\n". */
    size_t length;
    uint32_t line;    /* Of the text's start, from 1. input_line_place gives the user's. */
    enum stage stage; /* STAGE_COUNT unless the text is GLSL. */
};

/* A binding of a pipeline's layout. Its count is the length of an array that has none in SPIR-V. */
struct input_binding {
    uint32_t set, binding, count;
    bool variable_count; /* The count is only an upper bound. */
};

struct input_program {
    const char *suffix;  /* What follows the path in the program's name. Often empty. */
    const char *refusal; /* If set, why this program cannot be had; `stages` is then empty. */
    uint64_t source_hash;
    struct input_stage stages[STAGE_COUNT];
    bool vulkan;             /* Otherwise OpenGL, which links by name where there is no location. */
    bool es;                 /* The language is GLSL ES. */
    bool separate;           /* Separate shader objects: each stage keeps its whole interface. */
    uint32_t glsl_version;   /* The highest that the user's stages have, as in #version; or 0. */
    uint32_t patch_vertices; /* Of a patch as drawn, where a pipeline states it; or 0. */
    uint32_t subgroup_size;  /* The SIMD width that a compute pipeline requires: 8, 16, 32 or 0. */
    bool sample_shading;     /* The pipeline runs its fragment shader once for each sample. */
    bool full_subgroups;     /* A compute pipeline requires that its subgroups be full. */
    bool robust;             /* Accesses past the end of a buffer must be harmless. */
    bool wants_locations;    /* For the caller to set: see spirv_translate_file. */
    bool has_view_mask;      /* A pipeline states its views, which may be none. */
    uint32_t view_mask;      /* A bit for each view that it draws. */
    const struct input_binding *bindings; /* None unless a pipeline has a layout. */
    uint32_t binding_count;
};

struct input_file {
    const char *path;
    const struct input_settings *settings; /* Never NULL. */
    struct input_words other_paths;        /* Of the files that it includes or is linked with. */
    const struct input_section *sections;  /* In the file's order. None for binary files. */
    uint32_t section_count;
    uint32_t program_count; /* 0 for an archive that holds only parts of pipelines. */
    uint32_t glsl_version;  /* For GLSL without #version: what [require] names, or 110. */
    bool es, compatibility; /* The same for the profile. */
    bool any_version;       /* Nothing states that version: the application may put any in front. */
    bool separate;          /* [require] has SSO ENABLED. */
    bool vulkan;            /* The GLSL is written for Vulkan. */
    /* For mesh and ray tracing GLSL, which has no `enum stage` and so stands in the place of a
     * compute shader: what it is called, and its glslang_stage_t. Otherwise NULL and 0. */
    const char *other_stage;
    int glslang_stage;
    struct input_source *source; /* Private: what input_load works from. */
};

struct input_options {
    /* From input_default_cache. With NULL, glslang runs on everything and nothing is stored. */
    const char *cache_folder;
    /* Adds OpLine instructions to what GLSL becomes, and changes nothing else. It is for a program
     * that is being explained, or that was refused, to find out where the cause lies. */
    bool line_information;
    bool other_stages; /* Without this, a file that has `other_stage` is refused. */
};

/* Reads and splits the file; no shader is compiled yet. A file that cannot be used at all is
 * refused (see `refuse`). Like every message from here, the reason begins "FILE:LINE: ", or
 * "FILE: " where no line applies. */
const struct input_file *input_open(struct arena *arena, const char *path);

/* The same with settings, which must outlast the file. NULL stands for none. */
const struct input_file *input_open_with(struct arena *arena, const char *path,
                                         const struct input_settings *settings);

/* The same for bytes in memory, which must outlast the file. The suffix selects the format. */
const struct input_file *input_open_bytes(struct arena *arena, const char *path, const void *bytes,
                                          size_t size, const struct input_settings *settings);

/* The `suffix` of program `index`, without the work of loading it. It lasts until the next call. */
const char *input_suffix(const struct input_file *file, uint32_t index);

/* Gives program `index` of the file, or the reason against it in `refusal`; it never jumps.
 * The caller may release what this allocates before it loads the next program. */
const struct input_program *input_load(struct arena *arena, const struct input_file *file,
                                       uint32_t index, const struct input_options *options);

/* The first section of this name, or NULL. */
const struct input_section *input_find_section(const struct input_file *file, const char *name);

/* "FILE:LINE" for the instruction that starts at stage->words[offset], by the last OpLine before
 * it; the file's path alone if there is none. */
const char *input_position(struct arena *arena, const struct input_file *file,
                           const struct input_stage *stage, uint32_t offset);

/* The version of the glslang that compiles GLSL, such as "12.0.0". */
const char *input_glslang_version(void);

/* $XDG_CACHE_HOME/shaderstat or its usual default, from malloc. NULL if there is no home. */
char *input_default_cache(void);

#endif
