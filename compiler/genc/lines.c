/* Sums a shader's instructions by source line. */
#include "genc/lines.h"

#include "intel/isa/messages.h"

#include <inttypes.h>
#include <stdlib.h>

struct placed_instruction {
    const struct ir_location *place;
    const struct intel_instruction *inst;
};

static int compare_lines(const struct ir_location *a, const struct ir_location *b)
{
    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

static int by_line(const void *left, const void *right)
{
    const struct placed_instruction *a = left, *b = right;
    return compare_lines(a->place, b->place) ?: (a->inst > b->inst) - (a->inst < b->inst);
}

static void add_instruction(struct genc_line *line, const struct intel_instruction *inst)
{
    line->instructions++;
    line->cycles += inst->charge.cycles;
    line->weighted_cycles += inst->charge.weighted_cycles;
    line->registers = MAX(line->registers, inst->registers);
    if (!gen_is_send(&inst->native))
        return;
    enum gen_scratch_access access = gen_scratch_access(&inst->native);
    line->sends += access == GEN_NOT_SCRATCH;
    line->spills += access == GEN_SCRATCH_WRITE;
    line->fills += access == GEN_SCRATCH_READ;
}

struct genc_lines genc_sum_lines(struct arena *arena, const struct ir_locations *locations,
                                 const struct intel_width *width)
{
    uint32_t count = width->code.count;
    struct placed_instruction *placed = NEW_UNSET(arena, struct placed_instruction, count);
    for (uint32_t at = 0; at < count; at++) {
        const struct intel_instruction *inst = &width->code.items[at];
        placed[at] = (struct placed_instruction){&locations->list.items[inst->location], inst};
    }
    qsort(placed, count, sizeof *placed, by_line);
    struct genc_lines lines = {0};
    for (uint32_t at = 0; at < count; at++) {
        if (!at || compare_lines(placed[at - 1].place, placed[at].place) != 0)
            *APPEND(arena, lines.list) = (struct genc_line){.place = *placed[at].place};
        add_instruction(&lines.list.items[lines.list.count - 1], placed[at].inst);
    }
    return lines;
}

void genc_print_lines(struct arena *arena, FILE *file, const struct ir_locations *locations,
                      const struct intel_explanation *explanation)
{
    for (uint32_t number = 0; number < explanation->widths.count; number++) {
        const struct intel_width *width = &explanation->widths.items[number];
        if (!width->binary)
            continue;
        struct genc_lines lines = genc_sum_lines(arena, locations, width);
        for (uint32_t at = 0; at < lines.list.count; at++) {
            const struct genc_line *line = &lines.list.items[at];
            fprintf(file, "%s:%u - %s SIMD%u: %u inst, %" PRIu64 " cycles, %u registers\n",
                    locations->files.items[line->place.file].path, line->place.line,
                    stage_name(width->stage), width->width, line->instructions, line->cycles,
                    line->registers);
        }
    }
}
