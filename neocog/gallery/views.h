/* Warps of a crop: the views under which it is enrolled, and distortions that make another face. */
#ifndef NCG_GALLERY_VIEWS_H
#define NCG_GALLERY_VIEWS_H

#include "neocog/neocog.h"
#include "neocog/network/network.h"

typedef struct {
    size_t count;
    struct ncg_sample *samples; /* [count][pixel]: where each pixel is read from */
} ncg_warps;

/* The crop itself, then each move; then, if the enrolment mirrors, all of those mirrored. After
 * these two, test the arena's `failed`. */
ncg_warps ncg_views(const ncg_enrolment *enrolment, ncg_arena *arena);

static inline size_t ncg_view_count(const ncg_enrolment *enrolment)
{
    return (1 + (size_t)enrolment->move_count) * (enrolment->mirror ? 2 : 1);
}

/* One of those views of a picture of any size. */
void ncg_view_picture(const ncg_enrolment *enrolment, size_t view, neocog_picture picture,
                      uint8_t *pixels);

/* Smooth random distortions, strong enough to change who a face is. Always the same ones. */
ncg_warps ncg_distortions(size_t count, ncg_arena *arena);

void ncg_warp(const ncg_warps *warps, size_t which, const uint8_t *crop, uint8_t *warped);
/* Fills warped[count][pixel]. */
void ncg_warp_all(const ncg_warps *warps, const uint8_t *crop, uint8_t *warped);

#endif
