/* How faces are searched for and framed, which a set of faces and a model remember. */
#ifndef NCG_FACE_CROPPING_H
#define NCG_FACE_CROPPING_H

#include <stdbool.h>
#include <string.h>

#include "neocog/neocog.h"

/* From the picture's left: the eyes, the nose's tip, the mouth's corners. */
enum { NCG_POINTS = 5 };

enum { NCG_MAX_FRAME_SIDE = 1024 };

/* The picture that a network takes. All zeros is a Neocognitron's crop: 57 by 57 grey bytes. */
typedef struct {
    int width, height, channels; /* 1 for grey, 3 for RGB; packed rows of bytes, top row first */
    float points[NCG_POINTS][2]; /* x, y; a pixel's centre is at whole numbers, as in OpenCV */
    /* A whole picture has no points, and is only scaled. With a width of 0 it keeps its shape. */
    bool whole;
    int widest;
} ncg_frame;

static inline bool ncg_frame_has_points(const ncg_frame *frame)
{
    return frame->width > 0 && !frame->whole;
}

static inline size_t ncg_pixel_bytes(neocog_picture picture)
{
    return (size_t)picture.width * (size_t)picture.height * (size_t)picture.channels;
}

/* The size of its pictures, without their pixels. */
static inline neocog_picture ncg_frame_shape(const ncg_frame *frame)
{
    return frame->height > 0 ? (neocog_picture){NULL, frame->width, frame->height, frame->channels}
                             : (neocog_picture){NULL, NEOCOG_SIDE, NEOCOG_SIDE, 1};
}

/* Whether neither takes pictures whole, or both do and at one size. */
static inline bool ncg_take_alike(const ncg_frame *one, const ncg_frame *other)
{
    return one->whole == other->whole &&
           (!one->whole || (one->width == other->width && one->height == other->height &&
                            one->channels == other->channels));
}

static inline int ncg_frame_widest(const ncg_frame *frame)
{
    return frame->whole ? frame->widest : ncg_frame_shape(frame).width;
}

/* In an array of a frame's pictures, each has room for the widest. Where their widths differ, that
 * room begins with the width, as an int. */
static inline size_t ncg_frame_header(const ncg_frame *frame)
{
    return ncg_frame_shape(frame).width > 0 ? 0 : sizeof(int);
}

static inline size_t ncg_frame_bytes(const ncg_frame *frame)
{
    neocog_picture widest = ncg_frame_shape(frame);
    widest.width = ncg_frame_widest(frame);
    return ncg_frame_header(frame) + ncg_pixel_bytes(widest);
}

static inline neocog_picture ncg_frame_picture(const ncg_frame *frame, const uint8_t *pictures,
                                               size_t index)
{
    const uint8_t *room = pictures + index * ncg_frame_bytes(frame);
    neocog_picture picture = ncg_frame_shape(frame);
    picture.pixels = room + ncg_frame_header(frame);
    memcpy(&picture.width, room, ncg_frame_header(frame));
    return picture;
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
