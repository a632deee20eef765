/* A trial keeps only the lines of memory that were touched. Here they are laid into real buffers,
 * with zeros between them. To lavapipe a device address is a pointer of this process, so the pages
 * around those lines are mapped at the very addresses that the trial drew. */
#include "tests/check/lavapipe/trial.h"

#include "check/differential/trial/compare.h"

#include <math.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGEST_BUFFER = 1 << 24, MOST_PAGES = 1 << 14 };

struct layout {
    const struct check_trial *trial;
    struct lavapipe_buffer buffers[IR_MAX_RESOURCES];
};

/* Of global memory. A signal handler adds to them, in the one thread that runs the workgroup. */
static struct {
    uint8_t *items[MOST_PAGES];
    uint32_t count;
} pages;

static const struct ir_resource *resource_of(const struct layout *layout, uint32_t number)
{
    return &layout->trial->pair->program->resources.items[number];
}

static uint32_t line_count(const struct layout *layout)
{
    return layout->trial->memory ? layout->trial->memory->line_count : 0;
}

/* NULL for a line of shared memory, which is lavapipe's own. */
static uint8_t *place_of(const struct layout *layout, const struct check_line *line, size_t *size)
{
    *size = LINE_BYTES;
    if (line->descriptor == WORLD_GLOBAL)
        return (uint8_t *)(uintptr_t)check_line_offset(line); // NOLINT(performance-no-int-to-ptr)
    const struct lavapipe_buffer *buffer = &layout->buffers[line->descriptor];
    *size = MIN(LINE_BYTES, buffer->size - check_line_offset(line));
    return buffer->bytes ? buffer->bytes + check_line_offset(line) : NULL;
}

static bool map_page(uint8_t *address)
{
    uint8_t *page = address - (uintptr_t)address % getpagesize();
    for (uint32_t at = pages.count; at--;) {
        if (pages.items[at] == page)
            return true;
    }
    if (pages.count == MOST_PAGES ||
        mmap(page, getpagesize(), PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED)
        return false;
    pages.items[pages.count++] = page;
    return true;
}

/* lavapipe may load what the translator leaves out because nothing uses it. Such a page is made of
 * zeros, so a result that does depend on it differs. */
static void map_on_demand(int number, siginfo_t *fault, void *context)
{
    (void)context;
    if (fault->si_code != SEGV_MAPERR || !is_allocated((uintptr_t)fault->si_addr) ||
        (uintptr_t)fault->si_addr <= UINT32_MAX || !map_page(fault->si_addr))
        signal(number, SIG_DFL);
}

/* A buffer whose size the shader may see has that size. Any other ends after its last line. */
static uint64_t storage_size(const struct layout *layout, uint32_t resource)
{
    const struct check_memory *memory = layout->trial->memory;
    if (memory->sizes[resource] <= LARGEST_BUFFER)
        return MAX(memory->sizes[resource], 4);
    uint64_t size = LINE_BYTES;
    for (uint32_t at = 0; at < memory->line_count; at++) {
        if (memory->lines[at].descriptor == resource)
            size = MAX(size, check_line_offset(&memory->lines[at]) + LINE_BYTES);
    }
    return size;
}

static bool lay_out(struct layout *layout, struct lavapipe *lavapipe, struct lavapipe_limits limits)
{
    const struct check_trial *trial = layout->trial;
    for (uint32_t at = 0; at < trial->pair->program->resources.count; at++) {
        if (resource_of(layout, at)->kind == IR_RESOURCE_UNIFORM_BLOCK) {
            layout->buffers[at] = lavapipe_allocate(lavapipe, MAX(trial->buffers[at].size, 4));
            memcpy(layout->buffers[at].bytes, trial->buffers[at].words, trial->buffers[at].size);
        } else if (resource_of(layout, at)->kind == IR_RESOURCE_STORAGE) {
            uint32_t first = trial->memory->aliases[at];
            uint64_t size = storage_size(layout, first);
            if (size > MIN(LARGEST_BUFFER, limits.buffer_bytes))
                return false;
            layout->buffers[at] =
                first < at ? layout->buffers[first] : lavapipe_allocate(lavapipe, size);
        }
    }
    for (uint32_t at = 0; at < line_count(layout); at++) {
        const struct check_line *line = &trial->memory->lines[at];
        size_t size;
        uint8_t *place = place_of(layout, line, &size);
        if (line->descriptor == WORLD_GLOBAL && !map_page(place))
            return false;
        if (place)
            memcpy(place, &trial->memory->words[(size_t)at * LINE_WORDS], size);
    }
    return true;
}

/* Moves the lines into `actual`, and leaves zeros in their place. */
static void take_lines(const struct layout *layout, struct check_run *actual)
{
    for (uint32_t at = 0; at < line_count(layout); at++) {
        const struct check_line *line = &layout->trial->memory->lines[at];
        size_t size;
        uint8_t *place = place_of(layout, line, &size);
        if (!place)
            continue;
        memcpy(world_word(&actual->world, line->descriptor, check_line_offset(line)), place, size);
        memset(place, 0, size);
    }
}

/* Vulkan lets a quotient be off by 2.5 units in the last place. The interpreter's error bounds do
 * not cover that where the divisor is a constant, since the IR has only a product. So floats of an
 * ordinary size may be a millionth apart, or a millionth of their size. */
static void forgive_last_places(const struct check_run *expected, struct check_run *actual)
{
    for (uint32_t word = 0; word < LINE_WORDS * actual->memory.line_count; word++) {
        uint32_t wanted = check_word_after(expected, word), *found = &actual->memory.words[word];
        float size = fabsf(ir_as_float(wanted)),
              error = fabsf(ir_as_float(*found) - ir_as_float(wanted));
        if (size > 0x1p-10f && size < 0x1p30f && error <= 1e-6f * MAX(size, 1))
            *found = wanted;
    }
}

static bool is_zero(const uint8_t *bytes, size_t size)
{
    return !bytes[0] && !memcmp(bytes, bytes + 1, size - 1);
}

static bool has_stray_write(const struct layout *layout)
{
    bool found = false;
    for (uint32_t at = 0; at < layout->trial->pair->program->resources.count; at++) {
        found |= resource_of(layout, at)->kind == IR_RESOURCE_STORAGE &&
                 !is_zero(layout->buffers[at].bytes, layout->buffers[at].size);
    }
    for (uint32_t at = 0; at < pages.count; at++)
        found |= !is_zero(pages.items[at], getpagesize());
    return found;
}

static const char *run_and_compare(const struct layout *layout, struct lavapipe *lavapipe,
                                   struct lavapipe_limits limits, const struct check_run *expected)
{
    struct arena *arena = layout->trial->pair->arena;
    const struct world_buffer *uniforms = &layout->trial->buffers[IR_DEFAULT_UNIFORMS];
    uint8_t *push_constants = NEW_ARRAY(arena, uint8_t, limits.push_bytes);
    uint32_t start = layout->trial->pair->program->push_constant_offset;
    memcpy(push_constants, uniforms->words + start / 4,
           MIN(uniforms->size - start, limits.push_bytes));
    uint32_t position[3];
    for (unsigned axis = 0; axis < 3; axis++)
        position[axis] = check_system_value(expected->batch, 0, IR_WORKGROUP_X + axis);
    struct sigaction before;
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = map_on_demand, .sa_flags = SA_SIGINFO},
              &before);
    lavapipe_dispatch(lavapipe, layout->buffers, push_constants, position);
    sigaction(SIGSEGV, &before, NULL);

    struct check_run *actual = check_start_run(expected->batch, FORM_SOURCE);
    take_lines(layout, actual);
    forgive_last_places(expected, actual);
    struct check_difference difference = check_compare_runs(expected, actual);
    if (difference.text)
        return arena_format(arena, "%s%s", difference.text,
                            check_describe_inputs(expected, difference));
    return has_stray_write(layout) ? "lavapipe writes to memory that the interpreter does not touch"
                                   : NULL;
}

struct repetition repeat_on_lavapipe(struct lavapipe *lavapipe, struct lavapipe_limits limits,
                                     const struct check_run *expected)
{
    struct layout layout = {.trial = expected->batch->trial};
    struct repetition result = {.has_run = lay_out(&layout, lavapipe, limits)};
    if (result.has_run)
        result.difference = run_and_compare(&layout, lavapipe, limits, expected);
    while (pages.count)
        munmap(pages.items[--pages.count], getpagesize());
    lavapipe_release(lavapipe);
    return result;
}
