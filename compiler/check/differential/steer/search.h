/* Searches for the sizes under which a compute shader does its work.
 *
 * Such a shader leaves at once unless the sizes in its uniforms exceed its position, skips its
 * unrolled loops unless they exceed a few blocks, and runs for ever if they are too large. Solving
 * for one guard at a time seldom gets through all that. So its integer uniforms and its workgroup's
 * position are mutated as a fuzzer would, and each mutant is probed by one short run of the
 * optimised IR. Those that execute something new, or execute it to better effect, are kept.
 *
 * As with steering, only inputs are chosen: the probes themselves judge nothing. */
#ifndef CHECK_DIFFERENTIAL_STEER_SEARCH_H
#define CHECK_DIFFERENTIAL_STEER_SEARCH_H

#include "check/differential/trial/trial.h"

enum { MOST_FOUND_TRIALS = 16 };

struct check_search {
    /* Between them they execute all that the probes which ended did. The first executes most. */
    struct check_trial_spec found[MOST_FOUND_TRIALS];
    uint32_t found_count;
    /* The first again, with all 32 bits in the strides and offsets that no branch depends on. If
     * the shader has products of 64 bits, then each again, with the top bit of those set. */
    struct check_trial_spec large[1 + MOST_FOUND_TRIALS];
    uint32_t large_count;
    /* More code ran only in probes that were cut off than in those that ended. */
    bool is_mostly_cut_off;
};

/* The pair's last stage is a compute shader. */
void check_search_sizes(const struct check_program_pair *pair, unsigned subgroup_size,
                        struct check_search *search);

#endif
