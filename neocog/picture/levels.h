/* From samples of more than 8 bits to 256 levels.
 *
 * A file says how wide its samples are, but not how much of that width they use: cameras put 10 or
 * 12 bits into 16, and floating point may run to 1 or to 255. So a picture is first read by the
 * range of its type. If its samples turn out to have another range, it is read again by that. */
#ifndef NCG_PICTURE_LEVELS_H
#define NCG_PICTURE_LEVELS_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* Start from all zeros. */
typedef struct {
    double black, white;    /* the samples that become 0 and 255 */
    double scale;           /* levels for each unit of a sample */
    double lowest, highest; /* of the samples so far */
    bool has_low_bytes;     /* some sample is not an 8-bit one times 256 or 257 */
    bool refitted;
} ncg_levels;

/* A decoder gives the range of its type before the first sample: 0 to 1 for floating point. */
static inline void ncg_expect_levels(ncg_levels *levels, double black, double white)
{
    if (!levels->refitted) {
        *levels = (ncg_levels){black, white, 255 / (white - black), INFINITY, -INFINITY, 0, 0};
    }
}

static inline uint8_t ncg_byte_level(ncg_levels *levels, double sample)
{
    if (!isfinite(sample)) {
        return sample > 0 ? 255 : 0;
    }
    levels->lowest = sample < levels->lowest ? sample : levels->lowest;
    levels->highest = sample > levels->highest ? sample : levels->highest;
    if (!levels->has_low_bytes && sample >= 0 && sample <= UINT16_MAX) {
        levels->has_low_bytes = (unsigned)sample % 256 != 0 && (unsigned)sample % 257 != 0;
    }
    double level = (sample - levels->black) * levels->scale + 0.5;
    return level >= 255 ? 255 : level > 0 ? (uint8_t)level : 0;
}

/* After the last sample. True if the range has changed, so that the picture must be read again. */
bool ncg_refit_levels(ncg_levels *levels);

#endif
