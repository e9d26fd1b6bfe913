/* A cascade says only yes or no to each window, and only to nearly upright faces. So every window
 * that passes is a vote. A quick sweep finds where any fall; there, a close look at several angles
 * gathers many, whose number tells a face from a chance pattern and whose mean is its pose.
 * Correcting that pose by OpenCV's eye cascades recognised no better. */
#include <math.h>

#include "neocog/face/method.h"

#define DEGREES (M_PI / 180)

/* Windows may reach MARGIN pixels past the picture's edge. A face gathers 50 to 250 votes, and a
 * chance pattern seldom 15. */
enum { MARGIN = 4, SWEEP_DEGREES = 20, LAST_OCTAVE_SIDE = 100 };
enum { STEP_DEGREES = 10, MAX_STEPS = 4, LEAST_VOTES = 22 };

static ncg_region window_of(const ncg_look *look, const ncg_hit *hit)
{
    return ncg_look_to_picture(look, (ncg_region){hit->x + hit->width / 2, hit->y + hit->height / 2,
                                                  hit->width, hit->width, 0});
}

/* From twice its own size on, OpenCV moves a cascade by single pixels, at four times the cost. That
 * is worth it only in the last and smallest picture. */
static bool is_last_octave(const ncg_picture *reduced)
{
    return NCG_MIN(reduced->width, reduced->height) <= LAST_OCTAVE_SIDE;
}

static neocog_status sweep_at(ncg_detector *detector, const ncg_picture *picture, int degrees,
                              ncg_error *error)
{
    const ncg_picture *reduced = &detector->reduced;
    double angle = degrees * DEGREES;
    double cosine = fabs(cos(angle));
    double sine = fabs(sin(angle));
    int width = (int)(reduced->width * cosine + reduced->height * sine) + 2 * MARGIN;
    int height = (int)(reduced->width * sine + reduced->height * cosine) + 2 * MARGIN;
    /* A long strip, turned, would be nearly all padding. */
    if (degrees != 0 && (double)width * height > 5.0 * reduced->width * reduced->height) {
        return NEOCOG_OK;
    }
    int largest = is_last_octave(reduced) ? width : 2 * detector->window - 1;
    ncg_look look = {{reduced->width / 2.0, reduced->height / 2.0, width, height, angle},
                     {NULL, width, height, detector->window, largest, 1.19},
                     .count = 0};
    NCG_TRY(ncg_take_look(detector, reduced, &look, error));
    ncg_region enlarged = {.width = (double)picture->width / reduced->width};
    for (size_t i = 0; i < look.count; i++) {
        ncg_add_sighting(detector, ncg_region_from(enlarged, window_of(&look, &look.hits[i])), 1);
    }
    return NEOCOG_OK;
}

static neocog_status sweep_turned(ncg_detector *detector, const ncg_picture *picture,
                                  ncg_error *error)
{
    NCG_TRY(sweep_at(detector, picture, -SWEEP_DEGREES, error));
    return sweep_at(detector, picture, SWEEP_DEGREES, error);
}

/* An octave of sizes at a time. Turned sweeps cost three times what the upright one does, which
 * misses only a quarter of tilted heads: so their first octave is left to a second attempt. */
static neocog_status sweep(ncg_detector *detector, const ncg_picture *picture, double scale,
                           ncg_attempt attempt, ncg_error *error)
{
    scale /= attempt == NCG_CLOSE_UP_SWEEP ? 1.5 : 1;
    NCG_TRY(ncg_reduce_for_sweep(detector, picture, scale, error));
    if (attempt == NCG_TILTED_SWEEP) {
        return sweep_turned(detector, picture, error);
    }
    NCG_TRY(sweep_at(detector, picture, 0, error));
    while (!is_last_octave(&detector->reduced)) {
        NCG_TRY(ncg_reduce_for_sweep(detector, &detector->reduced, 0.5, error));
        NCG_TRY(sweep_at(detector, picture, 0, error));
        if (attempt == NCG_FIRST_SWEEP) {
            NCG_TRY(sweep_turned(detector, picture, error));
        }
    }
    return NEOCOG_OK;
}

/* Adds the votes for a face near `guess`, turned by `angle` from it. */
static neocog_status gather_votes(ncg_detector *detector, const ncg_picture *picture,
                                  ncg_region guess, double angle, ncg_sighting *votes,
                                  ncg_error *error)
{
    /* Large enough for every position to be tried. */
    int face = 3 * detector->window;
    const double span = 1.6;
    int side = (int)(face * span);
    ncg_look look = {ncg_region_from(guess, (ncg_region){0, 0, span, span, angle}),
                     {NULL, side, side, face * 3 / 4, face * 4 / 3, 1.1},
                     .count = 0};
    NCG_TRY(ncg_take_look(detector, picture, &look, error));
    for (size_t i = 0; i < look.count; i++) {
        ncg_region window = window_of(&look, &look.hits[i]);
        if (ncg_same_face(window, guess)) {
            ncg_blend(votes, window, 1);
        }
    }
    return NEOCOG_OK;
}

static neocog_status confirm(ncg_detector *detector, const ncg_picture *picture,
                             ncg_sighting *sighting, ncg_error *error)
{
    ncg_sighting votes = {.weight = 0};
    NCG_TRY(gather_votes(detector, picture, sighting->region, 0, &votes, error));
    for (int way = -1; way <= 1; way += 2) {
        double before = -1;
        for (int step = 1; step <= MAX_STEPS && votes.weight > before; step++) {
            before = votes.weight;
            NCG_TRY(gather_votes(detector, picture, sighting->region,
                                 way * step * STEP_DEGREES * DEGREES, &votes, error));
        }
    }
    *sighting = votes.weight >= LEAST_VOTES ? votes : (ncg_sighting){.weight = 0};
    return NEOCOG_OK;
}

const ncg_method ncg_cascade_method = {.sweep = sweep,
                                       .confirm = confirm,
                                       .tiles = (const ncg_size[]){{1152, 1152}, {0, 0}},
                                       .least_distance = 0.55,
                                       .misses_tilted = true,
                                       .half_sure = 5.5,
                                       .pixel_bytes = 80};
