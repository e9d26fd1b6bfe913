/* One face, followed from frame to frame and named once. */
#ifndef NCG_SCAN_TRACK_H
#define NCG_SCAN_TRACK_H

#include "neocog/scan/naming.h"

enum { NCG_BEST_FRAMES = 5 };

typedef struct ncg_track {
    struct ncg_track *next; /* by their starts */
    size_t first, last;     /* frames, counted from the video's first */
    double last_time;
    neocog_box last_box;
    int32_t last_person; /* the latest name that one of its faces had by itself */
    bool closed;
    /* Its best face, with the track's number and times; once it is closed, with its name. */
    neocog_face face;
    ncg_arena arena;

    /* Until it is closed. */
    size_t kept; /* of its best faces */
    float merits[NCG_BEST_FRAMES];
    float *vectors; /* [NCG_BEST_FRAMES + 1]: theirs, and that of the latest good face */
    uint8_t *crops; /* [NCG_BEST_FRAMES] */
    ncg_arena working;
} ncg_track;

/* For faces like that one, which is not added yet. NULL without memory. */
ncg_track *ncg_track_new(const neocog_face *face, int32_t number, size_t frame, double time);
void ncg_track_free(ncg_track *track);

/* How well a face of a later frame continues the track: above 0 if it may, and more is better. */
double ncg_track_affinity(const ncg_track *track, const ncg_namer *namer, const neocog_face *face);
void ncg_track_add(ncg_track *track, const neocog_face *face, size_t frame, double time);

/* Names it. `limit` is the latest that it can end. */
neocog_status ncg_track_close(ncg_track *track, const ncg_namer *namer, double limit);

#endif
