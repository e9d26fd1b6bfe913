/* YuNet's file of March 2022, through OpenCV, for the models that were trained with it. */
#include <math.h>

#include "neocog/face/method.h"

/* It finds faces of about 16 to 200 pixels, and works in cells of 32, two at least. */
enum { LEVEL_RATIO = 4, LAST_LEVEL_SIDE = 320, CELL = 32, CLOSE_SIDE = 160 };
static const double CLOSE_SPAN = 1.8; /* in faces */
static const double SURE_SCORE = 0.9;

static ncg_region pose_of(const ncg_look *look, const ncg_hit *hit)
{
    ncg_points points;
    for (int i = 0; i < NCG_POINTS; i++) {
        points.at[i][0] = hit->points[i][0];
        points.at[i][1] = hit->points[i][1];
    }
    return ncg_look_to_picture(look, ncg_square_of(&points));
}

static neocog_status sweep_level(ncg_detector *detector, const ncg_picture *picture, double scale,
                                 ncg_error *error)
{
    NCG_TRY(ncg_reduce_for_sweep(detector, picture, scale, error));
    const ncg_picture *reduced = &detector->reduced;
    int width = NCG_MAX(reduced->width / CELL + 1, 2) * CELL;
    int height = NCG_MAX(reduced->height / CELL + 1, 2) * CELL;
    ncg_look look = {{width / 2.0, height / 2.0, width, height, 0},
                     {.width = width, .height = height},
                     .count = 0};
    NCG_TRY(ncg_take_look(detector, reduced, &look, error));
    ncg_region enlarged = {.width = (double)picture->width / reduced->width};
    for (size_t i = 0; i < look.count; i++) {
        ncg_region face = ncg_region_from(enlarged, pose_of(&look, &look.hits[i]));
        ncg_add_sighting(detector, face, look.hits[i].score);
    }
    return NEOCOG_OK;
}

static neocog_status sweep(ncg_detector *detector, const ncg_picture *picture, double scale,
                           ncg_attempt attempt, ncg_error *error)
{
    (void)attempt;
    NCG_TRY(sweep_level(detector, picture, scale, error));
    while (scale * NCG_MIN(picture->width, picture->height) > LAST_LEVEL_SIDE / 2.0) {
        scale /= LEVEL_RATIO;
        NCG_TRY(sweep_level(detector, picture, scale, error));
    }
    return NEOCOG_OK;
}

/* The points are most exact on a face that is upright and of a middling size. */
static neocog_status confirm(ncg_detector *detector, const ncg_picture *picture,
                             ncg_sighting *sighting, ncg_error *error)
{
    ncg_region around =
        ncg_region_from(sighting->region, (ncg_region){0, 0, CLOSE_SPAN, CLOSE_SPAN, 0});
    ncg_look look = {around, {.width = CLOSE_SIDE, .height = CLOSE_SIDE}, .count = 0};
    NCG_TRY(ncg_take_look(detector, picture, &look, error));
    ncg_sighting best = {sighting->region, .weight = 0};
    for (size_t i = 0; i < look.count; i++) {
        ncg_region face = pose_of(&look, &look.hits[i]);
        if (look.hits[i].score > fmax(best.weight, SURE_SCORE) &&
            ncg_same_face(face, sighting->region)) {
            best = (ncg_sighting){face, .weight = look.hits[i].score};
        }
    }
    *sighting = best;
    return NEOCOG_OK;
}

const ncg_method ncg_yunet_2022_method = {.sweep = sweep,
                                          .confirm = confirm,
                                          .tiles = (const ncg_size[]){{768, 768}, {0, 0}},
                                          .least_distance = 0.55,
                                          .pixel_bytes = 160};
