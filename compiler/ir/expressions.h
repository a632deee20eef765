/* What the expressions of opcodes.h call in the same way at every size. */
#ifndef IR_EXPRESSIONS_H
#define IR_EXPRESSIONS_H

#include <stdbool.h>
#include <stdint.h>
#include <tgmath.h>

static inline uint32_t truth(bool value)
{
    return value ? 0xffffffffu : 0;
}

/* A NaN loses against a number. -0 is below +0, which makes the operation commutative. */
static inline double extreme(double x, double y, bool greatest)
{
    if (isnan(x) || isnan(y))
        return isnan(x) ? y : x;
    if (x == y)
        return !signbit(x) == greatest ? x : y;
    return (x > y) == greatest ? x : y;
}

#endif
