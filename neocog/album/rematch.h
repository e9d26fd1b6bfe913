/* Telling which of a decoded photo's faces are those that the album had before, by box and
 * likeness. */
#ifndef NCG_ALBUM_REMATCH_H
#define NCG_ALBUM_REMATCH_H

#include "neocog/album/outcome.h"

typedef struct {
    double left, top, right, bottom;
} ncg_extent;

ncg_extent ncg_extent_of(neocog_box box);
double ncg_extent_size(ncg_extent box);
/* Their intersection over their union. */
double ncg_extent_overlap(ncg_extent one, ncg_extent other);

typedef struct {
    int64_t id;
    bool own; /* it is of this very content, and not from before an edit */
    bool detected, answered;
    ncg_extent box;
    double start, end;
    const uint16_t *vector; /* or NULL */
    ptrdiff_t match;        /* among the new faces, or -1 */
} ncg_earlier_face;

typedef struct {
    const ncg_outcome *outcome;
    const ncg_outcome_face *faces; /* its own */
    ncg_earlier_face *earlier;
    size_t earlier_count;
    double threshold, deviation; /* the network's */

    /* From the pixels before an edit to the new ones: x·scale[0] + shift[0], and so for y. Start
     * with the ratio of the sizes; matching corrects it. */
    double scale[2], shift[2];
    bool *matched;   /* for each new face */
    bool same_scene; /* as far as its faces tell, the edit did not put another picture there */
} ncg_rematch;

/* Sets each earlier face's `match`. False without memory. */
bool ncg_match_earlier(ncg_rematch *self);

/* Where an earlier face's box is in the new picture. */
ncg_extent ncg_place_of(const ncg_rematch *self, const ncg_earlier_face *face);

#endif
