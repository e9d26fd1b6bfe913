/* A view's pixel (x, y), measured from the centre with y down, samples the crop bilinearly at
 *
 *     Rot(angle)·(x, y)/zoom + (dx + yaw·bx, dy + pitch·bx·by),   bx = 1 − (x/28)², by likewise
 *
 * with the edge repeated. Yaw and pitch move the middle of a face and leave its outline, as turning
 * the head does. */
#include "neocog/gallery/views.h"

#include <math.h>

#include "base/random.h"
#include "neocog/neocog.h"

enum { SIDE = NEOCOG_SIDE, AREA = NEOCOG_CROP_BYTES, CENTRE = SIDE / 2, ONE = 256 };

/* A distortion is noise blurred by SMOOTHNESS and scaled to a deviation of REACH, both in pixels.
 */
static const float SMOOTHNESS = 9;
static const float REACH = 4;

struct ncg_sample {
    uint16_t first;        /* the upper left of four pixels */
    uint16_t right, lower; /* the share of those sides, out of ONE */
};

static struct ncg_sample sample_at(float x, float y)
{
    x = fminf(fmaxf(x + CENTRE, 0), SIDE - 1);
    y = fminf(fmaxf(y + CENTRE, 0), SIDE - 1);
    int column = NCG_MIN((int)x, SIDE - 2);
    int row = NCG_MIN((int)y, SIDE - 2);
    return (struct ncg_sample){(uint16_t)(row * SIDE + column),
                               (uint16_t)lroundf((x - (float)column) * ONE),
                               (uint16_t)lroundf((y - (float)row) * ONE)};
}

static void place_view(const ncg_move *move, bool mirrored, struct ncg_sample *samples)
{
    float cosine = cosf(move->angle) / move->zoom;
    float sine = sinf(move->angle) / move->zoom;
    for (int row = -CENTRE; row <= CENTRE; row++) {
        for (int column = -CENTRE; column <= CENTRE; column++) {
            float x = (float)(mirrored ? -column : column);
            float y = (float)row;
            float bx = 1 - x * x / (CENTRE * CENTRE);
            float by = 1 - y * y / (CENTRE * CENTRE);
            *samples++ = sample_at(cosine * x - sine * y + move->dx + move->yaw * bx,
                                   sine * x + cosine * y + move->dy + move->pitch * bx * by);
        }
    }
}

ncg_warps ncg_views(const ncg_enrolment *enrolment, ncg_arena *arena)
{
    static const ncg_move still = {.zoom = 1};
    size_t poses = 1 + (size_t)enrolment->move_count;
    ncg_warps views = {.count = enrolment->mirror ? 2 * poses : poses};
    views.samples = NCG_TAKE(arena, struct ncg_sample, views.count * AREA);
    for (size_t i = 0; views.samples && i < views.count; i++) {
        place_view(i % poses == 0 ? &still : &enrolment->moves[i % poses - 1], i >= poses,
                   views.samples + i * AREA);
    }
    return views;
}

/* Blurs the rows, the edge repeated, and transposes. */
static void smooth_and_turn(const float *from, float *to)
{
    enum { RADIUS = 27 };
    float taps[RADIUS + 1];
    for (int i = 0; i <= RADIUS; i++) {
        taps[i] = expf((float)(-i * i) / (2 * SMOOTHNESS * SMOOTHNESS));
    }
    for (int row = 0; row < SIDE; row++) {
        const float *line = from + row * SIDE;
        for (int column = 0; column < SIDE; column++) {
            float sum = line[column];
            for (int i = 1; i <= RADIUS; i++) {
                sum +=
                    taps[i] * (line[NCG_MAX(column - i, 0)] + line[NCG_MIN(column + i, SIDE - 1)]);
            }
            to[column * SIDE + row] = sum;
        }
    }
}

static void place_distortion(ncg_random *random, struct ncg_sample *samples)
{
    float shift[2][AREA];
    float turned[AREA];
    float squares = 0;
    for (int axis = 0; axis < 2; axis++) {
        for (int i = 0; i < AREA; i++) {
            shift[axis][i] = ncg_random_unit(random) - 0.5F;
        }
        smooth_and_turn(shift[axis], turned);
        smooth_and_turn(turned, shift[axis]);
        for (int i = 0; i < AREA; i++) {
            squares += shift[axis][i] * shift[axis][i];
        }
    }
    float scale = REACH / sqrtf(squares / (2 * AREA));
    for (int row = 0, i = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++, i++) {
            samples[i] = sample_at((float)(column - CENTRE) + scale * shift[0][i],
                                   (float)(row - CENTRE) + scale * shift[1][i]);
        }
    }
}

ncg_warps ncg_distortions(size_t count, ncg_arena *arena)
{
    ncg_warps warps = {count, NCG_TAKE(arena, struct ncg_sample, count * AREA)};
    ncg_random random = {0};
    for (size_t i = 0; warps.samples && i < count; i++) {
        place_distortion(&random, warps.samples + i * AREA);
    }
    return warps;
}

void ncg_warp(const ncg_warps *warps, size_t which, const uint8_t *crop, uint8_t *warped)
{
    const struct ncg_sample *sample = warps->samples + which * AREA;
    for (int i = 0; i < AREA; i++, sample++) {
        const uint8_t *at = crop + sample->first;
        int upper = at[0] * (ONE - sample->right) + at[1] * sample->right;
        int lower = at[SIDE] * (ONE - sample->right) + at[SIDE + 1] * sample->right;
        warped[i] =
            (uint8_t)((upper * (ONE - sample->lower) + lower * sample->lower + ONE * ONE / 2) /
                      (ONE * ONE));
    }
}

void ncg_warp_all(const ncg_warps *warps, const uint8_t *crop, uint8_t *warped)
{
    for (size_t i = 0; i < warps->count; i++) {
        ncg_warp(warps, i, crop, warped + i * AREA);
    }
}
