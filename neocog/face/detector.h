/* Finding faces and their poses.
 *
 * Whatever the detector, a face is a square that turns with the head, in which the eyes lie at
 * about (±0.17, −0.12) from the centre, in units of its side. */
#ifndef NCG_FACE_DETECTOR_H
#define NCG_FACE_DETECTOR_H

#include <limits.h>

#include "neocog/face/modules/opencv.h"
#include "neocog/face/region.h"

typedef struct {
    ncg_region region;
    double weight; /* how sure the detector is; what is not a face has none */
} ncg_sighting;

/* One thread's detector. Start from all zeros. */
typedef struct {
    const ncg_opencv *opencv; /* NULL until it is open */
    ncg_classifier *classifier;
    int window; /* a cascade's width; 0 for YuNet */
    ncg_picture reduced, view;
    ncg_resizer resizer;
    ncg_buffer hits;      /* ncg_hit, from the last look */
    ncg_buffer sightings; /* ncg_sighting */
    size_t confirmed;     /* the first of them, which are faces for sure */
} ncg_detector;

neocog_status ncg_opencv_load(const ncg_opencv **opencv, ncg_error *error);
/* Where the default cascade is. */
neocog_status ncg_find_cascade(const ncg_opencv *opencv, char path[PATH_MAX], ncg_error *error);

/* Does nothing if it is open. `path` is "" for the default. */
neocog_status ncg_detector_open(ncg_detector *detector, const char *path, ncg_error *error);
void ncg_detector_release(ncg_detector *detector);

/* Leaves each face of a grey picture that is about `min_face` wide or more in `sightings`, the
 * largest first. */
neocog_status ncg_detect(ncg_detector *detector, const ncg_picture *picture, double min_face,
                         ncg_error *error);

/* About how much memory that takes. */
size_t ncg_detect_bytes(const ncg_detector *detector, const ncg_picture *picture, double min_face);

static inline ncg_sighting *ncg_sightings(const ncg_detector *detector, size_t *count)
{
    *count = detector->sightings.size / sizeof(ncg_sighting);
    return (ncg_sighting *)detector->sightings.data;
}

#endif
