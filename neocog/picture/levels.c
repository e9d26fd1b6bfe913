#include "neocog/picture/levels.h"

typedef struct {
    double black, white;
} range;

/* The white of the fewest of 8, 10, 12, ... bits that hold a sample. */
static double white_for(double highest)
{
    double count = 256;
    while (count - 1 < highest) {
        count *= 4;
    }
    return count - 1;
}

static range range_of_whole_numbers(const ncg_levels *levels)
{
    range type = {levels->black, levels->white};
    if (levels->lowest < 0) {
        bool narrow = levels->highest - levels->lowest < (type.white - type.black) / 4;
        return narrow ? (range){levels->lowest, levels->highest} : type;
    }
    /* A picture that was widened from 8 bits to 16 is merely dark. */
    if (type.white == UINT16_MAX && !levels->has_low_bytes) {
        return type;
    }
    return (range){0, fmin(white_for(levels->highest), type.white)};
}

/* Editing leaves samples a little below 0, and highlights at a few times 1. */
static range range_of_fractions(const ncg_levels *levels)
{
    if (levels->lowest < -levels->highest / 4 || levels->highest < 1.0 / 16) {
        return (range){levels->lowest, levels->highest};
    }
    return (range){0, levels->highest > 16 ? white_for(levels->highest) : 1};
}

bool ncg_refit_levels(ncg_levels *levels)
{
    if (levels->refitted || !(levels->lowest < levels->highest)) {
        return false;
    }
    range used = levels->white == 1 ? range_of_fractions(levels) : range_of_whole_numbers(levels);
    if (used.black == levels->black && used.white == levels->white) {
        return false;
    }
    ncg_expect_levels(levels, used.black, used.white);
    levels->refitted = true;
    return true;
}
