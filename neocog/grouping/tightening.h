/* Tightening the cuts where the network tells people apart badly, as it may children. */
#ifndef NCG_GROUPING_TIGHTENING_H
#define NCG_GROUPING_TIGHTENING_H

#include "neocog/grouping/index.h"

typedef struct {
    size_t pairs;        /* of faces that share a photo, in the sample */
    size_t close;        /* of those, the ones that pass the network's threshold */
    size_t landmarks;    /* some of the close pairs, which mark where the trouble is */
    uint16_t *midpoints; /* [landmarks][features] */
    float near;          /* the score with a midpoint from which a face lies near it */
    float scale;         /* of every reach near them; 1 if nothing is amiss */
} ncg_tightening;

neocog_status ncg_measure_tightening(neocog_context *context, const ncg_pile *pile,
                                     const ncg_sets *photos, ncg_tightening *tightening,
                                     ncg_arena *arena);

/* Fills scales[count] with the tightening's for the vectors that it concerns, and 1 for the rest.
 */
neocog_status ncg_tighten(neocog_context *context, const ncg_pile *pile,
                          const ncg_tightening *tightening, const uint16_t *vectors, size_t count,
                          float *scales);

#endif
