/* Joins the faces of a video's frames into tracks, and reports the frames once their tracks have
 * ended and been named. */
#ifndef NCG_SCAN_TRACKER_H
#define NCG_SCAN_TRACKER_H

#include "neocog/scan/track.h"

/* Set the members down to the gap, and zero the rest. */
typedef struct {
    const ncg_namer *namer;
    bool whole_tracks; /* one result for the video, in place of one for each frame */
    bool with_vectors; /* the caller is to see a Neocognitron's too */
    neocog_status (*report)(void *user, const neocog_result *result);
    void *user;

    /* For the video at hand. */
    ncg_track *tracks, *newest; /* not yet reported */
    ncg_buffer open;            /* pointers to those that may go on */
    size_t seen, reported;      /* frames */
    int width, height;
    int32_t numbered;
    ncg_buffer frames, boxes; /* those that wait */
    ncg_buffer faces, pointers;
} ncg_tracker;

/* `frame` is a result as for a picture, with vectors if there can be any. */
neocog_status ncg_tracker_add(ncg_tracker *tracker, const neocog_result *frame, double time);
/* Reports the rest, with the file, label and index of `video`, and is then ready for the next. If
 * that has failed, it is the last result. */
neocog_status ncg_tracker_finish(ncg_tracker *tracker, const neocog_result *video, double end);
void ncg_tracker_release(ncg_tracker *tracker);

#endif
