/* The detectors, which find faces and their poses; search.h puts them to work.
 *
 * Whatever the detector, a face is a square that turns with the head, in which the eyes lie at
 * about (±0.17, −0.12) from the centre, in units of its side. */
#ifndef NCG_FACE_DETECTOR_H
#define NCG_FACE_DETECTOR_H

#include <limits.h>

#include "neocog/face/points.h"
#include "neocog/face/yunet_graph.h"

typedef struct {
    ncg_region region;
    double weight;   /* how sure the detector is; what is not a face has none */
    bool has_points; /* and a box */
    ncg_points points;
    ncg_region box;
} ncg_sighting;

/* One thread's detector. Start from all zeros. */
typedef struct {
    const struct ncg_method *method; /* NULL until it is open */
    double least_face;               /* the size that a sweep makes the smallest face */
    float least_score;               /* of YuNet's, that makes a face; 0 for the usual */

    /* One or the other. */
    ncg_yunet yunet;
    const ncg_opencv *opencv;
    ncg_classifier *classifier;
    int window; /* a cascade's width */

    ncg_picture tile, reduced, view;
    ncg_region placement; /* from the pixels of what is being swept to those of the picture */
    ncg_resizer resizer;
    ncg_warper warper;
    ncg_buffer hits;                 /* ncg_hit, from the last look */
    ncg_buffer sightings, set_aside; /* ncg_sighting */
    size_t confirmed;                /* the first of `sightings`, which are faces for sure */
} ncg_detector;

neocog_status ncg_opencv_load(const ncg_opencv **opencv, ncg_error *error);
/* Where the default cascade is. */
neocog_status ncg_find_cascade(const ncg_opencv *opencv, char path[PATH_MAX], ncg_error *error);

/* `path` may be NCG_YUNET. For a file that is not YuNet from 2023 on, `*graph` is NULL. */
neocog_status ncg_load_yunet(neocog_context *context, const char *path, neocog_graph **graph,
                             ncg_error *error);

/* Each opens a detector that is not open. The context and the graph must outlive it. */
void ncg_detector_open_yunet(ncg_detector *detector, neocog_context *context,
                             const neocog_graph *graph);
/* A cascade, or YuNet of 2022. `path` is "" for the default. */
neocog_status ncg_detector_open_opencv(ncg_detector *detector, const char *path, ncg_error *error);
void ncg_detector_release(ncg_detector *detector);

/* The detector's own, or else the usual ones. */
static inline ncg_points ncg_points_of(const ncg_sighting *face)
{
    return face->has_points ? face->points : ncg_usual_points(face->region);
}

/* The detector's own box or else the face's square, stood upright and cut to the picture, in the
 * pixels that the picture would have at `size`. */
neocog_box ncg_box_of(const ncg_sighting *face, const ncg_picture *picture, ncg_size size);

/* Moves a face that is given in `outer`'s terms to the picture's, as ncg_region_from() does. */
void ncg_place_sighting(ncg_region outer, ncg_sighting *face);

static inline ncg_sighting *ncg_sightings(const ncg_detector *detector, size_t *count)
{
    *count = detector->sightings.size / sizeof(ncg_sighting);
    return (ncg_sighting *)detector->sightings.data;
}

#endif
