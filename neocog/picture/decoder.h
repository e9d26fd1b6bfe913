/* What a decoder is, in the library or in a module: it reads a whole file from memory and hands its
 * rows to a sink, top row first. Its messages give the cause alone; the caller adds the rest. */
#ifndef NCG_PICTURE_DECODER_H
#define NCG_PICTURE_DECODER_H

#include "neocog/base/memory.h"
#include "neocog/base/module.h"

/* What a file's header says, as stored: before any turning. */
typedef struct {
    int64_t width, height;
    int working_bytes; /* what the decoder is going to hold for each pixel */
    bool can_shrink;   /* it can give its rows at 1/2, 1/4 and 1/8 of the size */
} ncg_header;

typedef struct ncg_sink ncg_sink;

struct ncg_sink {
    ncg_error *error;
    bool colour;     /* if not, grey rows serve as well */
    int shrink;      /* set by `start`: the rows are to be of ⌈size / shrink⌉ */
    int orientation; /* EXIF's 1 to 8, which the decoder sets at any time */
    /* Call this before allocating for the pixels, and return at once what it fails with. */
    neocog_status (*start)(ncg_sink *sink, ncg_header header);
    void (*row)(ncg_sink *sink, const uint8_t *pixels, neocog_pixel_format format);
};

typedef neocog_status ncg_decoder(const uint8_t *bytes, size_t size, ncg_sink *sink);

ncg_decoder ncg_decode_jpeg, ncg_decode_png, ncg_decode_pnm, ncg_decode_bmp;

enum { NCG_CODEC_VERSION = 1 };

typedef struct {
    ncg_module module;
    ncg_decoder *decode;
} ncg_codec;

#define ncg_fail_damaged(sink, ...) ncg_fail((sink)->error, NEOCOG_ERROR_FORMAT, __VA_ARGS__)
#define ncg_fail_cut_short(sink) ncg_fail_damaged((sink), "it is cut short")

#endif
