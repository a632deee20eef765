/* The cache: hits, damage, its cap, and writers that race. */
#include "input/cache.h"
#include "input/input_limits.h"
#include "tests/compiler/input/reading.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#define PROGRAM                                                                               \
    "[vertex shader passthrough]\n[require]\nGLSL ES >= 3.10\n[fragment shader]\n"            \
    "#extension GL_KHR_blend_equation_advanced : enable\nlayout(blend_support_darken) out;\n" \
    "void main() {}\n"

struct contents {
    size_t count, bytes;
    const char *path; /* Of one entry. */
    ino_t inode;
};

static struct contents contents_of(struct reading *reading)
{
    glob_t found = {0};
    struct contents contents = {0};
    glob(arena_format(&reading->arena, "%s/new/cache/*/*", reading->folder), 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat status;
        assert_int_equal(stat(found.gl_pathv[i], &status), 0);
        contents = (struct contents){i + 1, contents.bytes + (size_t)status.st_size,
                                     arena_format(&reading->arena, "%s", found.gl_pathv[i]),
                                     status.st_ino};
    }
    globfree(&found);
    return contents;
}

static struct reading *with_cache(void **state)
{
    struct reading *reading = *state;
    reading->options.cache_folder = arena_format(&reading->arena, "%s/new/cache", reading->folder);
    return reading;
}

static void a_hit_gives_the_same_program_under_any_path(void **state)
{
    struct reading *reading = with_cache(state);
    const struct input_program *made = compiled(reading, PROGRAM);
    ino_t stored = contents_of(reading).inode;
    write_file(reading, "other.shader_test", PROGRAM);
    const struct input_program *found = load_file(reading, "other.shader_test");
    assert_same_code(made, found);
    assert_true(found->es && found->glsl_version == 310 && found->stages[STAGE_VERTEX].passthrough);
    assert_string_equal(found->stages[STAGE_FRAGMENT].entry_point, "main");
    assert_int_equal(contents_of(reading).count, 1);
    assert_int_equal(contents_of(reading).inode, stored);
}

static void a_damaged_entry_is_made_again(void **state)
{
    struct reading *reading = with_cache(state);
    const struct input_program *made = compiled(reading, PROGRAM);
    struct contents whole = contents_of(reading);
    for (size_t size = 0; size < whole.bytes; size = 3 * size + 4) {
        assert_int_equal(truncate(whole.path, (off_t)size), 0);
        assert_same_code(made, compiled(reading, PROGRAM));
        assert_int_equal(contents_of(reading).bytes, whole.bytes);
        int entry = open(whole.path, O_WRONLY);
        assert_int_equal(pwrite(entry, "junk", 4, (off_t)size), 4);
        close(entry);
        assert_same_code(made, compiled(reading, PROGRAM));
    }
}

static void a_cache_that_cannot_be_written_does_no_harm(void **state)
{
    write_file(with_cache(state), "new", "a file where the folder should be");
    assert_non_null(compiled(*state, PROGRAM)->stages[STAGE_FRAGMENT].words);
}

static struct cache_key key_of(uint64_t number)
{
    XXH128_hash_t hash = XXH3_128bits(&number, sizeof number);
    return (struct cache_key){hash.high64, hash.low64};
}

static void the_cache_keeps_to_its_cap(void **state)
{
    struct reading *reading = with_cache(state);
    struct input_bytes entry = {repeated(reading, "x", 1000), 1000};
    setenv("SHADERSTAT_CACHE_MB", "1", true);
    for (uint64_t i = 0; i < 3000; i++)
        cache_store(&reading->arena, reading->options.cache_folder, key_of(i), entry);
    unsetenv("SHADERSTAT_CACHE_MB");
    assert_in_range(contents_of(reading).bytes, INPUT_MEGABYTE / 2, INPUT_MEGABYTE);
}

static void a_reader_never_misses_an_entry_that_is_being_replaced(void **state)
{
    struct reading *reading = with_cache(state);
    const char *folder = reading->options.cache_folder;
    struct input_bytes entry = {repeated(reading, "x", 100000), 100000};
    cache_store(&reading->arena, folder, key_of(0), entry);
    pid_t writer = fork();
    for (int i = 0; i < 200; i++) {
        cache_store(&reading->arena, folder, key_of(0), entry);
        if (writer)
            assert_int_equal(cache_find(&reading->arena, folder, key_of(0)).size, entry.size);
    }
    if (!writer)
        _exit(0);
    waitpid(writer, NULL, 0);
    assert_int_equal(contents_of(reading).count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(a_hit_gives_the_same_program_under_any_path),
        READING_TEST(a_damaged_entry_is_made_again),
        READING_TEST(a_cache_that_cannot_be_written_does_no_harm),
        READING_TEST(the_cache_keeps_to_its_cap),
        READING_TEST(a_reader_never_misses_an_entry_that_is_being_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
