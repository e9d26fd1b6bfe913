/* What a decoder is, in the library or in a module: it reads a whole file from memory and hands its
 * rows to a sink, top row first. Its messages give the cause alone; the caller adds the rest. */
#ifndef NCG_PICTURE_DECODER_H
#define NCG_PICTURE_DECODER_H

#include "base/memory.h"
#include "base/module.h"
#include "neocog/neocog.h"
#include "neocog/picture/levels.h"

/* What a file's header says, as stored: before any turning. */
typedef struct {
    int64_t width, height;
    int working_bytes; /* what the decoder is going to hold for each pixel */
    bool can_shrink;   /* it may be able to give its rows at 1/2, 1/4 and 1/8 of the size */
} ncg_header;

typedef struct ncg_sink ncg_sink;

enum { NCG_DAMAGE_BYTES = 200 };

/* A decoder calls `start`, `shape` and then `row` for each row, and returns at once what the first
 * two fail with. */
struct ncg_sink {
    ncg_error *error;
    bool colour;                   /* if not, grey rows serve as well */
    bool unbounded;                /* a format that is decoded whole has no limit of its own */
    int shrink;                    /* set by `start`: rows of ⌈size / shrink⌉ would do */
    int orientation;               /* EXIF's 1 to 8, which the decoder sets at any time */
    ncg_levels levels;             /* for samples of more than 8 bits */
    char damage[NCG_DAMAGE_BYTES]; /* what the decoder found wrong but could go on from */
    /* Before allocating for the pixels. */
    neocog_status (*start)(ncg_sink *sink, ncg_header header);
    /* The size of the rows that follow, as the decoding library reports it. That need be neither
     * the header's nor what `shrink` asks for. */
    neocog_status (*shape)(ncg_sink *sink, int64_t width, int64_t height);
    void (*row)(ncg_sink *sink, const uint8_t *pixels, neocog_pixel_format format);
};

/* `start` and `shape`, for a decoder that lays out its rows itself by the header. */
static inline neocog_status ncg_start_rows(ncg_sink *sink, ncg_header header)
{
    NCG_TRY(sink->start(sink, header));
    return sink->shape(sink, header.width, header.height);
}

typedef neocog_status ncg_decoder(const uint8_t *bytes, size_t size, ncg_sink *sink);

ncg_decoder ncg_decode_jpeg, ncg_decode_png, ncg_decode_pnm, ncg_decode_bmp;

/* Whether a file is the kind of JPEG that every decoder reads alike: one baseline scan that runs to
 * its end marker, of grey or the usual samplings of YCbCr. If so, this calls the sink's `start`. */
bool ncg_start_plain_jpeg(const uint8_t *bytes, size_t size, ncg_sink *sink);

enum { NCG_CODEC_VERSION = 3 };

typedef struct {
    ncg_module module;
    ncg_decoder *decode;
    /* NULL, or whether the library has the plug-in that the format needs. */
    neocog_status (*check)(ncg_error *error);
} ncg_codec;

#define ncg_fail_damaged(sink, ...) ncg_fail((sink)->error, NEOCOG_ERROR_FORMAT, __VA_ARGS__)
#define ncg_fail_cut_short(sink) ncg_fail_damaged((sink), "it is cut short")

#endif
