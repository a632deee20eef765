/* Leads from a device to its generation's encoder and decoder. */
#include "intel/isa/encoding.h"

struct gen_code gen_encode(struct arena *arena, const struct intel_device *device,
                           struct gen_program program)
{
    return device->generation->encoding->encode(arena, device, program);
}

struct gen_program gen_decode(struct arena *arena, const struct intel_device *device,
                              struct gen_code code)
{
    return device->generation->encoding->decode(arena, device, code);
}
