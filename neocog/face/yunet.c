/* Finding faces with YuNet. A sweep takes whatever scores a little, since small faces score low. A
 * close look at each, upright and at the size that suits the network best, then decides whether it
 * is a face and gives its points. */
#include <math.h>

#include "neocog/face/method.h"

enum { CLOSE_SIDE = 128, MAX_LOOKS = 5 };
static const double SETTLED_ANGLE = 3 * M_PI / 180, SETTLED_SIZE = 0.1, SEEN_TILT = 0.4;
static const double HALF_PROFILE = 0.2; /* a yaw */
static const double BOX_SHARE = 0.85; /* of its height, which is less than a frontal face's side */
static const double CLOSE_SPAN = 1.8; /* in faces */
static const float SWEEP_SCORE = 0.2F, LOOK_SCORE = 0.3F, FACE_SCORE = 0.75F;
/* Cells that score within this of a face's best have a say in its points. */
static const float SCORE_LEEWAY = 0.1F;

/* With the face network, these are as many as a context keeps prepared. The largest have the shape
 * of a camera's photos. */
static const ncg_size TILES[] = {{CLOSE_SIDE, CLOSE_SIDE},
                                 {192, 192},
                                 {384, 384},
                                 {608, 480},
                                 {480, 608},
                                 {1152, 864},
                                 {864, 1152},
                                 {0, 0}};

/* Of hits[0], which is the best of its face; those that overlap it lose their scores. */
static ncg_sighting take_face(ncg_hit *hits, size_t count)
{
    ncg_hit best = hits[0];
    ncg_sighting face = {
        .weight = best.score,
        .has_points = true,
        .box = {best.x + best.width / 2, best.y + best.height / 2, best.width, best.height, 0}};
    int voters = 0;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && !ncg_hits_overlap(&best, &hits[i])) {
            continue;
        }
        if (hits[i].score > best.score - SCORE_LEEWAY) {
            voters++;
            for (int k = 0; k < 2 * NCG_POINTS; k++) {
                double *mean = &face.points.at[k / 2][k % 2];
                *mean += (hits[i].points[k / 2][k % 2] - *mean) / voters;
            }
        }
        hits[i].score = 0;
    }
    face.region = ncg_square_of(&face.points);
    /* In profile the points lie close together, and the box tells the size better. */
    double box_side = fmin(BOX_SHARE * best.height, 2 * face.region.width);
    face.region.width = face.region.height = fmax(face.region.width, box_side);
    return face;
}

/* The next of the last run's faces, the best first. False after the last. */
static bool next_face(ncg_detector *detector, size_t *next, ncg_sighting *face)
{
    ncg_hit *hits = (ncg_hit *)detector->hits.data;
    size_t count = detector->hits.size / sizeof *hits;
    for (; *next < count; ++*next) {
        if (hits[*next].score > 0) {
            *face = take_face(hits + *next, count - *next);
            if (face->region.width >= 1) {
                return true;
            }
        }
    }
    return false;
}

static neocog_status sweep_view(ncg_detector *detector, const ncg_view *tile, ncg_error *error)
{
    const ncg_size *size = TILES;
    while (size->width < tile->size.width || size->height < tile->size.height) {
        size++;
    }
    NCG_TRY(ncg_yunet_run(&detector->yunet, tile, *size, SWEEP_SCORE, &detector->hits, error));
    ncg_sighting face;
    for (size_t next = 0; next_face(detector, &next, &face);) {
        ncg_add_sighting(detector, face.region, face.weight);
    }
    return NEOCOG_OK;
}

static neocog_status look_closely(ncg_detector *detector, const ncg_picture *picture,
                                  ncg_sighting *sighting, ncg_error *error)
{
    ncg_region around =
        ncg_region_from(sighting->region, (ncg_region){0, 0, CLOSE_SPAN, CLOSE_SPAN, 0});
    ncg_view view = ncg_view_of_region(picture, around, TILES[0]);
    NCG_TRY(ncg_yunet_run(&detector->yunet, &view, TILES[0], LOOK_SCORE, &detector->hits, error));
    ncg_region placement = ncg_placement(around, view.size);
    ncg_region guess = sighting->region;
    sighting->weight = 0;
    ncg_sighting face;
    for (size_t next = 0; next_face(detector, &next, &face);) {
        ncg_place_sighting(placement, &face);
        if (hypot(face.region.x - guess.x, face.region.y - guess.y) < 0.3 * guess.width &&
            face.region.width > guess.width / 2) {
            *sighting = face;
            break;
        }
    }
    return NEOCOG_OK;
}

static void tilt(ncg_sighting *face, double angle)
{
    ncg_points own = ncg_points_within(face->region, &face->points);
    face->region.angle += angle;
    face->points = ncg_points_from(face->region, &own);
}

/* The network sees only part of a head's tilt. So the rest is added, unless the head is
 * turned aside, which skews the points too; and looks follow until they
 * agree. */
static neocog_status confirm(ncg_detector *detector, const ncg_picture *picture,
                             ncg_sighting *sighting, ncg_error *error)
{
    float enough = detector->least_score > 0 ? detector->least_score : FACE_SCORE;
    ncg_sighting next = *sighting;
    sighting->weight = 0;
    for (int look = 0; look < MAX_LOOKS; look++) {
        ncg_region before = next.region;
        NCG_TRY(look_closely(detector, picture, &next, error));
        if (next.weight < (look < 2 ? LOOK_SCORE : enough)) {
            break;
        }
        double seen = remainder(next.region.angle - before.angle, 2 * M_PI);
        tilt(&next,
             seen * (1 / SEEN_TILT - 1) * fmax(1 - ncg_yaw_of(&next.points) / HALF_PROFILE, 0));
        *sighting = next.weight >= enough ? next : *sighting;
        if (fabs(seen) < SETTLED_ANGLE &&
            fabs(next.region.width / before.width - 1) < SETTLED_SIZE) {
            break;
        }
    }
    return NEOCOG_OK;
}

const ncg_method ncg_yunet_method = {.sweep_view = sweep_view,
                                     .confirm = confirm,
                                     .tiles = TILES,
                                     .pads_tiles = true,
                                     .least_distance = 0.35,
                                     .most_face = 256};
