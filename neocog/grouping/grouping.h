/* Grouping faces and suggesting names, on plain arrays. Nothing is kept between calls: all that a
 * later call needs is in the fields of ncg_pile_face. docs/grouping.md explains the method. */
#ifndef NCG_GROUPING_GROUPING_H
#define NCG_GROUPING_GROUPING_H

#include "neocog/context/context.h"
#include "neocog/face/face_network.h"

/* Photos, groups and people are known by the caller's numbers, which need not be consecutive. 0 is
 * none. */
typedef struct {
    uint32_t photo;   /* faces that share one at the same time are different people */
    float start, end; /* seconds in a video; both 0 in a photo */
    int32_t day;      /* when it was taken, on the same rising scale as ncg_birth's; 0: unknown */
    float quality;    /* from 0 to 1 */
    uint32_t person;  /* whose the user has said it is */
    bool fresh;       /* it has not been grouped since it got its vector */

    /* Read and written by grouping. */
    bool repeat;    /* in a burst or a copy, it repeats another face and so counts for little */
    uint32_t group; /* 0: it stands alone */

    /* Read and written by ncg_suggest(). Both are 0 for no suggestion, as for a confirmed face. */
    uint32_t suggested;
    float score; /* a cosine */
} ncg_pile_face;

/* The face at this index is not that person, or does not belong in that group. */
typedef struct {
    uint32_t face;
    uint32_t person, group; /* one of them is 0 */
} ncg_rejection;

typedef struct {
    uint32_t person;
    int32_t day;
} ncg_birth;

/* Leave out the faces that are ignored or have no vector. */
typedef struct {
    size_t count, features;
    const uint16_t
        *vectors;         /* [count][features] halves (base/half.h) of length 1; zeros join none */
    ncg_pile_face *faces; /* [count] */

    const ncg_rejection *rejections;
    size_t rejection_count;
    const ncg_birth *births;
    size_t birth_count;

    float threshold, deviation; /* the face network's own, from which every cut follows */
    uint32_t next_group;        /* a number above all that were ever given; grouping raises it */
} ncg_pile;

/* Compares the fresh faces with all the others, and puts them in groups. Other faces keep their
 * groups, and no two of those merge; one that stood alone may join a group. A fresh face leaves the
 * group that it had, and the new group that takes most of an old one's faces takes its number if
 * that is free. So to regroup a whole pile, make every face fresh.
 *
 * It reports progress, and notes it if faces that share photos made it tighten the cuts. After a
 * failure or a cancellation the pile is as it was. `fresh` is left for the caller to clear. */
neocog_status ncg_group(neocog_context *context, ncg_pile *pile);

/* Regroups the faces at these indices among themselves, ever more strictly until they part. The
 * largest part of a group keeps its number. `parts` counts the groups and lone faces that result.
 * A face left alone could later rejoin: reject it from its old group to prevent that. */
neocog_status ncg_split_group(neocog_context *context, ncg_pile *pile, const uint32_t *chosen,
                              size_t count, size_t *parts);

/* Brings the suggestions up to date. `changed` lists the people who have gained or lost a confirmed
 * face, a rejection or a birthday since the last call; only the faces that this could concern, and
 * the fresh ones, are scored again. With `changed` NULL, all are. */
neocog_status ncg_suggest(neocog_context *context, ncg_pile *pile, const uint32_t *changed,
                          size_t count);

/* Fills scores[pile->count] with each face's cosine to a vector of length 1, and `cut` with the
 * score from which a face is likely to be the same person. */
neocog_status ncg_find_like(neocog_context *context, const ncg_pile *pile, const float *vector,
                            float *scores, float *cut);

#endif
