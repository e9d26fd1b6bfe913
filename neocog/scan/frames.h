/* Finding where each picture of a stream ends, without decoding it. */
#ifndef NCG_SCAN_FRAMES_H
#define NCG_SCAN_FRAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How far the search for the present frame's end has come. Start from all zeros. */
typedef struct {
    size_t at;
    uint64_t samples; /* of a plain PNM, up to `at` */
} ncg_splitter;

typedef enum {
    NCG_FRAME_INCOMPLETE, /* call again with the same bytes and more */
    NCG_FRAME_WHOLE,      /* JPEG, PNM, PNG or BMP; perhaps damaged, but this is its end */
    NCG_FRAME_PADDING,    /* white space and zeros */
    NCG_FRAME_JUNK        /* something else, up to where a frame may begin */
} ncg_frame_kind;

/* Tells what the bytes begin with, and its `length`. After anything but NCG_FRAME_INCOMPLETE, call
 * again with the bytes that follow. How the bytes arrive changes nothing but the pieces in which
 * padding and junk are given. */
ncg_frame_kind ncg_split_frame(ncg_splitter *splitter, const uint8_t *bytes, size_t size,
                               size_t *length);

#endif
