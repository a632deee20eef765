#include "tests/compiler/intel/kernels.h"

#include <stdio.h>

enum { LONGEST_LINE = 200 };

void kernel_line(struct kernel *kernel, const char *format, ...)
{
    char line[LONGEST_LINE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (const char *letter = line; *letter; letter++)
        *APPEND(kernel->arena, kernel->body) = *letter;
    *APPEND(kernel->arena, kernel->body) = '\n';
}

const char *kernel_value(struct kernel *kernel, const char *format, ...)
{
    char line[LONGEST_LINE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    const char *name = arena_format(kernel->arena, "%%v%u", kernel->values++);
    kernel_line(kernel, "%s = %s", name, line);
    return name;
}

const char *kernel_input(struct kernel *kernel, char kind, unsigned which, unsigned bits)
{
    const char *word = arena_format(kernel->arena, "%%%c%u", kind, which % 4);
    if (bits == 64)
        return kernel_value(kernel, "pack_64_2x32_split:64 %s, %%%c%u", word, kind,
                            (which + 1) % 4);
    return bits == 32 ? word : kernel_value(kernel, "u2u%u:%u %s", bits, bits, word);
}

void kernel_store(struct kernel *kernel, const char *value, unsigned bits)
{
    const char *low = bits == 32 ? value : kernel_value(kernel, "u2u32 %s", value);
    const char *high = bits == 64 ? kernel_value(kernel, "unpack_64_2x32_split_y %s", value) : NULL;
    const char *offset =
        kernel_value(kernel, "iadd %%own, %u", 16 * kernel->invocations * kernel->stores++);
    kernel_line(kernel, "store_memory resource=2, offset=%s, data=%s%s%s", offset, low,
                high ? ", " : "", high ? high : "");
}

struct gen_binary kernel_run(const struct kernel *kernel, struct options options)
{
    const char *text = arena_format(
        kernel->arena,
        "program vulkan local_size_x=%u local_size_y=1 local_size_z=1 subgroup_size=%u %s\n"
        "resource 0 uniforms size=16\nresource 1 storage size=%u\nresource 2 storage size=%u\n"
        "shader CS\n%%u0 = uniform 0, 0\n%%u1 = uniform 0, 4\n%%u2 = uniform 0, 8\n"
        "%%u3 = uniform 0, 12\n%%index = system local_index\n%%own = ishl %%index, 4\n"
        "%%in = load_memory.4 resource=1, offset=%%own\n"
        "%%a0 = ixor %%in.x, 0\n%%a1 = ixor %%in.y, 0\n%%a2 = ixor %%in.z, 0\n%%a3 = ixor %%in.w, "
        "0\n"
        "%%t = ult %%a0, %%a3\n%%once = ult %%u0, %%u3\n%.*s",
        kernel->invocations, kernel->width, kernel->settings ? kernel->settings : "",
        16 * kernel->invocations, 16 * kernel->invocations * kernel->stores,
        (int)kernel->body.count, kernel->body.items);
    return compile_and_run(kernel->arena, options, text).binaries[0];
}
