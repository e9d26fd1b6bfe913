/* Holds a decoder to its contract: a message if it fails, and else exactly the rows it promised. */
#ifndef TESTS_FUZZ_DECODING_H
#define TESTS_FUZZ_DECODING_H

#include "neocog/picture/decoder.h"
#include "neocog/picture/picture.h"
#include "tests/fuzz/fuzz.h"

/* Far below the real limit, so that no run takes long. */
enum { FUZZ_PIXELS = 1 << 12 };

typedef struct {
    ncg_sink sink;
    ncg_resizer resizer;
    ncg_picture picture;
} fuzz_sink;

static neocog_status fuzz_start(ncg_sink *sink, ncg_header header)
{
    if (header.width < 1 || header.height < 1 || header.width * header.height > FUZZ_PIXELS) {
        return ncg_fail(sink->error, NEOCOG_ERROR_LIMIT, "refused");
    }
    return NEOCOG_OK;
}

static neocog_status fuzz_shape(ncg_sink *sink, int64_t width, int64_t height)
{
    fuzz_sink *self = (fuzz_sink *)sink;
    REQUIRE(ncg_picture_shape(&self->picture, 5, 3, 1));
    REQUIRE(ncg_resizer_start(&self->resizer, (int)width, (int)height, &self->picture));
    return NEOCOG_OK;
}

static void fuzz_row(ncg_sink *sink, const uint8_t *pixels, neocog_pixel_format format)
{
    fuzz_sink *self = (fuzz_sink *)sink;
    REQUIRE(self->resizer.rows_in < self->resizer.height);
    ncg_resizer_add(&self->resizer, pixels, format);
}

static void fuzz_decoder(ncg_decoder *decode, const uint8_t *bytes, size_t size)
{
    ncg_error error;
    error.text[0] = '\0';
    fuzz_sink self = {.sink = {.error = &error,
                               .shrink = 1,
                               .start = fuzz_start,
                               .shape = fuzz_shape,
                               .row = fuzz_row}};
    if (decode(bytes, size, &self.sink) == NEOCOG_OK) {
        REQUIRE(self.resizer.rows_out == 3 && self.resizer.rows_in == self.resizer.height);
    } else {
        REQUIRE(error.text[0] != '\0');
    }
    ncg_resizer_release(&self.resizer);
    ncg_picture_release(&self.picture);
}

#endif
