/* The plain search sweeps the whole picture at once, upright.
 *
 * The thorough one sweeps it in tiles, so that memory does not limit how small a face may be. If it
 * finds no face that it is sure of, it tries the picture as a close-up, and then on its sides and
 * upside down at half the scale. Together those cost less than the first sweep. */
#include "neocog/face/search.h"

#include <math.h>
#include <stdlib.h>

#include "neocog/face/tiles.h"

enum { MAX_SWEEP_BYTES = 512 << 20, NARROWEST_SWEEP = 8, TILTED_DEGREES = 15 };

/* A sweep for tilted heads costs more than the first, unless that is so small that looking closely
 * at a face costs as much. */
enum { SMALL_SWEEP_PIXELS = 30000 };

/* Confidences. Most upright faces reach SURE. To YuNet, one that is upside down may come close.
 * A turn must give LIKELY at least, and be clearly better than the others. */
static const double SURE = 0.91, LIKELY = 0.8, CLEARLY = 0.01;

/* In least faces: a close-up's shorter side, and the side of the view that has it in its middle. */
static const double CLOSE_UP_SIDE = 2, CLOSE_UP_VIEW = 4.5;

static int by_falling_weight(const void *first, const void *second)
{
    double more = ((const ncg_sighting *)second)->weight - ((const ncg_sighting *)first)->weight;
    return (more > 0) - (more < 0);
}

static int by_falling_size(const void *first, const void *second)
{
    double more =
        ((const ncg_sighting *)second)->region.width - ((const ncg_sighting *)first)->region.width;
    return (more > 0) - (more < 0);
}

static bool overlap(const ncg_method *method, ncg_region first, ncg_region second)
{
    return hypot(first.x - second.x, first.y - second.y) <
           method->least_distance * fmax(first.width, second.width);
}

neocog_status ncg_look_closely(ncg_detector *detector, const ncg_picture *picture,
                               ncg_sighting *sighting, ncg_error *error)
{
    return detector->method->confirm(detector, picture, sighting, error);
}

/* The likeliest come first, and spare a close look at whatever overlaps them. */
static neocog_status keep_faces(ncg_detector *detector, const ncg_picture *picture,
                                ncg_error *error)
{
    size_t count;
    size_t kept = detector->confirmed;
    ncg_sighting *sightings = ncg_sightings(detector, &count);
    if (detector->sightings.failed || count == 0) {
        return detector->sightings.failed ? ncg_fail_memory(error) : NEOCOG_OK;
    }
    qsort(sightings + kept, count - kept, sizeof *sightings, by_falling_weight);
    for (size_t i = kept; i < count; i++) {
        ncg_sighting next = sightings[i];
        for (int step = 0; step < 2 && next.weight > 0; step++) {
            if (step == 1) {
                NCG_TRY(ncg_look_closely(detector, picture, &next, error));
            }
            for (size_t j = 0; j < kept; j++) {
                next.weight =
                    overlap(detector->method, sightings[j].region, next.region) ? 0 : next.weight;
            }
        }
        if (next.weight > 0) {
            sightings[kept++] = next;
        }
    }
    qsort(sightings, kept, sizeof *sightings, by_falling_size);
    detector->confirmed = kept;
    detector->sightings.size = kept * sizeof *sightings;
    return NEOCOG_OK;
}

static void forget_faces(ncg_detector *detector)
{
    detector->sightings.size = detector->confirmed = 0;
    detector->sightings.failed = false;
}

/* A face of `half_sure` weight has a confidence of one half. */
double ncg_confidence(const ncg_detector *detector, const ncg_sighting *face)
{
    double half_sure = detector->method->half_sure;
    return half_sure > 0 ? face->weight / (face->weight + half_sure) : face->weight;
}

static double best_confidence(const ncg_detector *detector)
{
    size_t count;
    const ncg_sighting *faces = ncg_sightings(detector, &count);
    double best = 0;
    for (size_t i = 0; i < count; i++) {
        best = fmax(best, ncg_confidence(detector, &faces[i]));
    }
    return best;
}

static bool is_tilted_group(const ncg_detector *detector)
{
    size_t count;
    const ncg_sighting *faces = ncg_sightings(detector, &count);
    size_t tilted = 0;
    for (size_t i = 0; i < count; i++) {
        tilted += fabs(faces[i].region.angle) > TILTED_DEGREES * M_PI / 180;
    }
    return count > 1 && 8 * tilted >= count;
}

static bool is_plain(const ncg_detector *detector, int revision)
{
    return revision == NCG_SEARCH_PLAIN && detector->opencv;
}

static double plain_scale(const ncg_detector *detector, const ncg_picture *picture, double min_face)
{
    double room = (double)MAX_SWEEP_BYTES / detector->method->pixel_bytes;
    return fmin(fmin(detector->least_face / min_face, 1),
                sqrt(room / picture->width / picture->height));
}

static neocog_status search_plainly(ncg_detector *detector, const ncg_picture *picture,
                                    double scale, ncg_error *error)
{
    const ncg_method *method = detector->method;
    detector->placement = (ncg_region){.width = 1};
    NCG_TRY(method->sweep(detector, picture, scale, NCG_FIRST_SWEEP, error));
    NCG_TRY(keep_faces(detector, picture, error));
    if (method->misses_tilted && (detector->confirmed == 0 || is_tilted_group(detector))) {
        NCG_TRY(method->sweep(detector, picture, scale, NCG_TILTED_SWEEP, error));
        NCG_TRY(keep_faces(detector, picture, error));
    }
    return NEOCOG_OK;
}

static neocog_status search_tiles(ncg_detector *detector, const ncg_picture *picture,
                                  ncg_tiling tiling, ncg_error *error)
{
    NCG_TRY(ncg_sweep_tiles(detector, picture, tiling, error));
    return keep_faces(detector, picture, error);
}

static neocog_status search_upright(ncg_detector *detector, const ncg_picture *picture,
                                    ncg_tiling tiling, ncg_error *error)
{
    tiling.attempt = NCG_FIRST_SWEEP;
    NCG_TRY(search_tiles(detector, picture, tiling, error));
    bool is_small = pow(tiling.scale, 2) * picture->width * picture->height <= SMALL_SWEEP_PIXELS;
    if (detector->method->misses_tilted &&
        (is_tilted_group(detector) || (detector->confirmed == 0 && is_small))) {
        tiling.attempt = NCG_TILTED_SWEEP;
        NCG_TRY(search_tiles(detector, picture, tiling, error));
    }
    return NEOCOG_OK;
}

/* A detector needs to see around a face, so the picture gets a wide margin. */
static neocog_status search_close_up(ncg_detector *detector, const ncg_picture *picture,
                                     ncg_error *error)
{
    double span = NCG_MIN(picture->width, picture->height) * CLOSE_UP_VIEW / CLOSE_UP_SIDE;
    ncg_region around = {picture->width / 2.0, picture->height / 2.0, span, span, 0};
    int side = (int)(CLOSE_UP_VIEW * detector->least_face);
    ncg_view view = ncg_view_of_region(picture, around, (ncg_size){side, side});
    NCG_TRY(ncg_sweep_view(detector, &view, around, NCG_CLOSE_UP_SWEEP, error));
    return keep_faces(detector, picture, error);
}

static void swap_sightings(ncg_detector *detector)
{
    ncg_buffer kept = detector->set_aside;
    detector->set_aside = detector->sightings;
    detector->sightings = kept;
    detector->confirmed = kept.size / sizeof(ncg_sighting);
}

/* The faces of the turn that has the surest replace those found so far. */
static neocog_status search_turned(ncg_detector *detector, const ncg_picture *picture, double scale,
                                   ncg_error *error)
{
    static const int turns[] = {1, 3, 2};
    double to_beat = fmax(best_confidence(detector) + CLEARLY, LIKELY);
    int best_turn = 0;
    for (size_t i = 0; i < NCG_COUNT(turns) && best_confidence(detector) < SURE; i++) {
        swap_sightings(detector);
        forget_faces(detector);
        NCG_TRY(search_tiles(detector, picture, (ncg_tiling){scale / 2, turns[i], NCG_QUICK_SWEEP},
                             error));
        if (best_confidence(detector) >= to_beat) {
            to_beat = best_confidence(detector) + CLEARLY;
            best_turn = turns[i];
        } else {
            swap_sightings(detector);
        }
    }
    /* Now for the smaller faces. */
    ncg_tiling full = {scale, best_turn, NCG_QUICK_SWEEP};
    return best_turn ? search_tiles(detector, picture, full, error) : NEOCOG_OK;
}

static double thorough_scale(const ncg_detector *detector, double min_face)
{
    double most = fmax(detector->least_face / NCG_LEAST_FACE, 1);
    return fmin(detector->least_face / min_face, detector->opencv ? 1 : most);
}

static double visible_area(const ncg_sighting *face, const ncg_picture *picture)
{
    neocog_box box = ncg_box_of(face, picture, (ncg_size){picture->width, picture->height});
    return (double)box.width * box.height;
}

/* A bystander whom the edge cuts may have the larger square. They are nearly in order already. */
static void sort_by_visible_area(ncg_detector *detector, const ncg_picture *picture)
{
    size_t count;
    ncg_sighting *faces = ncg_sightings(detector, &count);
    for (size_t i = 1; i < count; i++) {
        ncg_sighting next = faces[i];
        size_t at = i;
        for (; at > 0 && visible_area(&faces[at - 1], picture) < visible_area(&next, picture);
             at--) {
            faces[at] = faces[at - 1];
        }
        faces[at] = next;
    }
}

static neocog_status search_thoroughly(ncg_detector *detector, const ncg_picture *picture,
                                       double scale, ncg_error *error)
{
    NCG_TRY(search_upright(detector, picture, (ncg_tiling){.scale = scale}, error));
    if (best_confidence(detector) < SURE) {
        NCG_TRY(search_close_up(detector, picture, error));
    }
    NCG_TRY(search_turned(detector, picture, scale, error));
    sort_by_visible_area(detector, picture);
    return NEOCOG_OK;
}

neocog_status ncg_find_faces(ncg_detector *detector, const ncg_picture *picture, double min_face,
                             int revision, ncg_error *error)
{
    bool plain = is_plain(detector, revision);
    double scale =
        plain ? plain_scale(detector, picture, min_face) : thorough_scale(detector, min_face);
    forget_faces(detector);
    if (scale * NCG_MIN(picture->width, picture->height) < NARROWEST_SWEEP) {
        return NEOCOG_OK;
    }
    return plain ? search_plainly(detector, picture, scale, error)
                 : search_thoroughly(detector, picture, scale, error);
}

size_t ncg_search_bytes(const ncg_detector *detector, const ncg_picture *picture, double min_face,
                        int revision)
{
    double pixels = (double)picture->width * picture->height;
    int pixel_bytes = detector->method->pixel_bytes;
    if (is_plain(detector, revision)) {
        return (size_t)(pow(plain_scale(detector, picture, min_face), 2) * pixels * pixel_bytes);
    }
    pixels *= pow(thorough_scale(detector, min_face), 2);
    return (size_t)(fmin(pixels, ncg_largest_tile(detector->method)) * pixel_bytes);
}
