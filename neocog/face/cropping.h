/* How faces are searched for and framed, which a set of faces and a model remember. */
#ifndef NCG_FACE_CROPPING_H
#define NCG_FACE_CROPPING_H

#include <stdbool.h>

#include "neocog/neocog.h"

/* From the picture's left: the eyes, the nose's tip, the mouth's corners. */
enum { NCG_POINTS = 5 };

enum { NCG_MAX_FRAME_SIDE = 1024 };

/* The picture that a network takes. All zeros is a Neocognitron's crop: 57 by 57 grey bytes. */
typedef struct {
    int width, height, channels; /* 1 for grey, 3 for RGB; packed rows of bytes, top row first */
    float points[NCG_POINTS][2]; /* x, y; a pixel's centre is at whole numbers, as in OpenCV */
} ncg_frame;

static inline bool ncg_frame_has_points(const ncg_frame *frame)
{
    return frame->width > 0;
}

static inline size_t ncg_frame_bytes(const ncg_frame *frame)
{
    return ncg_frame_has_points(frame) ? (size_t)frame->width * frame->height * frame->channels
                                       : NEOCOG_CROP_BYTES;
}

/* Revisions of the search. A model keeps that with which it was trained, so that it goes on finding
 * the same faces. */
enum { NCG_SEARCH_PLAIN = 0, NCG_SEARCH_THOROUGH = 1, NCG_SEARCH_LATEST = NCG_SEARCH_THOROUGH };

/* In place of a detector's path: the pretrained model of that name. */
#define NCG_YUNET "yunet"

typedef struct {
    neocog_face_mode mode; /* AUTO where the caller brought crops, or the frame has points */
    int min_face;          /* 0 for the default */
    int width, height;     /* of a typical picture that was taken whole; 0 if not known */
    char detector[4096];   /* "" for the default cascade, NCG_YUNET, or an absolute path */
    int search;
    ncg_frame frame;
} ncg_cropping;

#endif
