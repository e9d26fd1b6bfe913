/* A view's pixel (x, y), measured from the centre with y down, samples the crop bilinearly at
 *
 *     Rot(angle)·(x, y)/zoom + (dx + yaw·bx, dy + pitch·bx·by),   bx = 1 − (x/28)², by likewise
 *
 * with the edge repeated; in a picture of another size, 28 is the way from the centre to the edge.
 * Yaw and pitch move the middle of a face and leave its outline, as turning the head does. */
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

typedef struct {
    ncg_move move;
    bool mirrored;
    float cosine, sine;
} pose;

typedef struct {
    float x, y;
} point;

static pose pose_of(const ncg_enrolment *enrolment, size_t view)
{
    size_t poses = 1 + (size_t)enrolment->move_count;
    ncg_move move = view % poses == 0 ? (ncg_move){.zoom = 1} : enrolment->moves[view % poses - 1];
    return (pose){move, view >= poses, cosf(move.angle) / move.zoom, sinf(move.angle) / move.zoom};
}

/* Both points are measured from the centre, which lies at `half`. */
static point source_of(const pose *p, point half, float x, float y)
{
    x = p->mirrored ? -x : x;
    float bx = 1 - x * x / fmaxf(half.x * half.x, 1);
    float by = 1 - y * y / fmaxf(half.y * half.y, 1);
    return (point){p->cosine * x - p->sine * y + p->move.dx + p->move.yaw * bx,
                   p->sine * x + p->cosine * y + p->move.dy + p->move.pitch * bx * by};
}

ncg_warps ncg_views(const ncg_enrolment *enrolment, ncg_arena *arena)
{
    ncg_warps views = {.count = ncg_view_count(enrolment)};
    struct ncg_sample *next = views.samples =
        NCG_TAKE(arena, struct ncg_sample, views.count * AREA);
    for (size_t i = 0; next && i < views.count; i++) {
        pose p = pose_of(enrolment, i);
        for (int row = -CENTRE; row <= CENTRE; row++) {
            for (int column = -CENTRE; column <= CENTRE; column++) {
                point from = source_of(&p, (point){CENTRE, CENTRE}, (float)column, (float)row);
                *next++ = sample_at(from.x, from.y);
            }
        }
    }
    return views;
}

void ncg_view_picture(const ncg_enrolment *enrolment, size_t view, neocog_picture picture,
                      uint8_t *pixels)
{
    pose p = pose_of(enrolment, view);
    point half = {(float)(picture.width - 1) / 2, (float)(picture.height - 1) / 2};
    size_t line = (size_t)picture.width * (size_t)picture.channels;
    for (int row = 0; row < picture.height; row++) {
        for (int column = 0; column < picture.width; column++) {
            point from = source_of(&p, half, (float)column - half.x, (float)row - half.y);
            float x = fminf(fmaxf(from.x + half.x, 0), 2 * half.x);
            float y = fminf(fmaxf(from.y + half.y, 0), 2 * half.y);
            const uint8_t *at = picture.pixels + (size_t)y * line + (size_t)x * picture.channels;
            x -= floorf(x);
            y -= floorf(y);
            size_t right = x > 0 ? (size_t)picture.channels : 0;
            size_t down = y > 0 ? line : 0;
            for (int channel = 0; channel < picture.channels; channel++, at++) {
                float upper = (float)at[0] + x * (float)(at[right] - at[0]);
                float lower = (float)at[down] + x * (float)(at[down + right] - at[down]);
                *pixels++ = (uint8_t)lrintf(upper + y * (lower - upper));
            }
        }
    }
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
