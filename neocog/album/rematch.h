/* Telling which of a decoded photo's faces are those that the album had before, by box and
 * likeness. */
#ifndef NCG_ALBUM_REMATCH_H
#define NCG_ALBUM_REMATCH_H

#include "neocog/album/outcome.h"
#include "neocog/tags/area.h"

typedef struct {
    int64_t id;
    bool own; /* it is of this very content, and not from before an edit */
    bool detected, answered;
    neocog_box box;
    double start, end;
    const uint16_t *vector; /* or NULL */
    ptrdiff_t match;        /* among the new faces, or -1 */
} ncg_earlier_face;

/* What became of the earlier picture: it was turned, and then x went to x·scale[0] + shift[0], and
 * so for y. */
typedef struct {
    int turn; /* as an EXIF orientation; 0 if it was turned, but nothing shows which way */
    double scale[2], shift[2];
} ncg_edit;

typedef struct {
    const ncg_outcome *outcome;
    const ncg_outcome_face *faces; /* its own */
    ncg_earlier_face *earlier;
    size_t earlier_count;
    double threshold, deviation; /* the network's */
    ncg_size earlier_size;       /* of the picture before an edit */

    ncg_edit edit;
    bool *matched;   /* for each new face */
    bool same_scene; /* as far as its faces tell, the edit did not put another picture there */
} ncg_rematch;

/* Sets each earlier face's `match`. False without memory. */
bool ncg_match_earlier(ncg_rematch *self);

/* Where an earlier face's box is now, perhaps outside the picture; all zeros if nothing tells. */
neocog_box ncg_place_of(const ncg_rematch *self, const ncg_earlier_face *face);

#endif
