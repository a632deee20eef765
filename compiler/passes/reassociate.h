/* The part of the pass `reassociate` that deals with integers. */
#ifndef PASSES_REASSOCIATE_H
#define PASSES_REASSOCIATE_H

#include "passes/pass.h"

/* Each returns whether it changed the shader. */
bool reassociate_offsets(struct pass *pass);
bool reassociate_invariants(struct pass *pass);

#endif
