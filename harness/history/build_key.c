/* A build inherits the caller's environment, since it may need CC or PKG_CONFIG_PATH to work at
 * all. What it makes is therefore kept under the values of the variables that it can read. Keying
 * on the whole environment would make every terminal and every CI job start afresh. */
#include "harness/history/build_key.h"

#include "harness/system/files.h"
#include "harness/system/git.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

static const char conventional[] =
    "AR AS CC CXX CPP LD CC_LD CXX_LD RUSTC CFLAGS CXXFLAGS CPPFLAGS LDFLAGS LDLIBS RUSTFLAGS "
    "CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH COMPILER_PATH GCC_EXEC_PREFIX "
    "LD_LIBRARY_PATH LD_RUN_PATH PKG_CONFIG PKG_CONFIG_PATH PKG_CONFIG_LIBDIR "
    "PKG_CONFIG_SYSROOT_DIR CMAKE_PREFIX_PATH CMAKE_BUILD_TYPE CMAKE_TOOLCHAIN_FILE";

/* A build never sees the caller's value of these: its shell sets them, or we remove them. */
static const char not_inherited[] = "_ PWD OLDPWD SHLVL MAKEFLAGS MFLAGS MAKELEVEL MAKEOVERRIDES";

static const char *const makefile_patterns[] = {"Makefile*", "makefile", "GNUmakefile", "*.mk",
                                                "*.make"};

const char *build_key_hash(struct arena *arena, string_list texts)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < texts.count; i++)
        hash = XXH3_64bits_withSeed(texts.items[i], strlen(texts.items[i]), hash);
    return arena_format(arena, "%016" PRIx64, hash);
}

static bool in_word(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; *word && (at = strstr(at, word)); at++)
        if ((at == text || !in_word(at[-1])) && !in_word(at[strlen(word)]))
            return true;
    return false;
}

string_list build_key_variables_in(struct arena *arena, const char *text)
{
    string_list variables = {0};
    for (char **entry = environ; text && *entry; entry++) {
        const char *name = arena_string(arena, *entry, strcspn(*entry, "="));
        if (has_word(text, name) && !has_word(not_inherited, name))
            *APPEND(arena, variables) = *entry;
    }
    strings_sort(variables);
    return variables;
}

string_list build_key_standard_variables(struct arena *arena)
{
    return build_key_variables_in(arena, conventional);
}

static struct process_result ask_toolchain(struct runtime *runtime, const char *request)
{
    struct arena *arena = runtime->arena;
    struct process_command command = {
        .arguments = STRINGS(arena, "sh", "-c", arena_format(arena, "exec sh \"$0\" %s", request),
                             path_join(arena, runtime->home, "harness/system/toolchain.sh")),
        .folder = "/",
    };
    return process_capture(runtime, &command);
}

const char *build_key_toolchain(struct runtime *runtime)
{
    struct process_result outcome = ask_toolchain(
        runtime, "identity ${CC:-cc} $CPPFLAGS $CFLAGS $LDFLAGS ${GLSLANG_PREFIX:+"
                 "-isystem \"$GLSLANG_PREFIX/include\" \"-L$GLSLANG_PREFIX/lib\"} "
                 "$(IFS=:; for folder in $LD_LIBRARY_PATH; do echo \"-L$folder\"; done)");
    if (outcome.status)
        refuse(runtime->arena, "cannot identify the C compiler: %s", outcome.errors);
    return outcome.output;
}

const char *build_key_cached_cc(struct runtime *runtime)
{
    const char *compiler = getenv("CC") ? getenv("CC") : "cc";
    struct process_result launcher = ask_toolchain(runtime, "launcher");
    if (launcher.status || strstr(compiler, "ccache"))
        return NULL;
    return arena_format(runtime->arena, "%s %s", launcher.output, compiler);
}

bool build_key_is_makefile(const char *path)
{
    for (size_t i = 0; i < ARRAY_LENGTH(makefile_patterns); i++)
        if (!fnmatch(makefile_patterns[i], basename(path), 0))
            return true;
    return false;
}

const char *build_key_makefiles(struct runtime *runtime, const char *repository, const char *commit)
{
    struct arena *arena = runtime->arena;
    string_list words = STRINGS(arena, "grep", "-h", "--no-color", "-e", ".", commit, "--");
    for (size_t i = 0; i < ARRAY_LENGTH(makefile_patterns); i++)
        ADD_STRINGS(arena, &words, arena_format(arena, ":(glob)**/%s", makefile_patterns[i]));
    const char *text = git_output(runtime, git_command(arena, repository, words), false);
    return text ? text : "";
}
