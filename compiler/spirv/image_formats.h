/* Conversion of storage images' texels, for the formats that Gen9 cannot read. */
#ifndef SPIRV_IMAGE_FORMATS_H
#define SPIRV_IMAGE_FORMATS_H

#include "ir/ir.h"

/* Sets `surface_format` in each image that needs it, and rewrites the loads and stores. */
void lower_image_formats(struct arena *arena, struct ir_program *program);

#endif
