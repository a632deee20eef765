/* Looks for the values at which an inexact rule has a hazard. */
#ifndef CHECK_PROVE_HAZARD_SEARCH_H
#define CHECK_PROVE_HAZARD_SEARCH_H

#include "check/prove/hazard.h"

/* Tries the combinations of zero, plain, tiny and huge values, the rule's literals, NaN and
 * infinity. `seed` is NULL, or values that meet the condition: its constants are then kept.
 * `applies` tells whether any combination of numbers met the condition. */
bool prove_find_hazard(const struct rule *rule, prove_hazard_test *test, const uint64_t *seed,
                       struct prove_example *example, bool *applies);

#endif
