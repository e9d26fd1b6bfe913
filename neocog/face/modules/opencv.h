/* What the OpenCV module offers: the bare detectors, on grey pictures. */
#ifndef NCG_FACE_MODULES_OPENCV_H
#define NCG_FACE_MODULES_OPENCV_H

#include "base/module.h"

#ifndef __cplusplus
#include <stdbool.h>
#endif

enum { NCG_OPENCV_VERSION = 2 };

typedef struct ncg_classifier ncg_classifier; /* for one thread at a time */

typedef struct {
    const uint8_t *pixels; /* packed */
    int width, height;
    /* For a cascade: the widths of its window, and the ratio of one to the next. */
    int smallest, largest;
    double ratio;
} ncg_search;

/* A cascade gives every window that passes, with no score and no points. */
typedef struct {
    float x, y, width, height;
    float points[5][2]; /* from the picture's left: the eyes, the nose, the mouth's corners */
    float score;
} ncg_hit;

typedef void ncg_hit_fn(void *user, const ncg_hit *hit);

typedef struct {
    ncg_module module;
    bool has_cascades, has_yunet;
    /* The messages give the cause alone. `window` receives a cascade's smallest width. */
    neocog_status (*open)(const char *path, bool yunet, ncg_classifier **classifier, int *window,
                          ncg_error *error);
    neocog_status (*search)(ncg_classifier *classifier, const ncg_search *search, ncg_hit_fn *found,
                            void *user, ncg_error *error);
    void (*close)(ncg_classifier *classifier);
} ncg_opencv;

#endif
