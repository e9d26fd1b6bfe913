/* JPEG XL, through libjxl 0.7 or later; of an animation, the first frame. */
#include <jxl/decode.h>
#include <stdlib.h>
#include <string.h>

#include "neocog/picture/decoder.h"
#include "neocog/picture/exif.h"

enum { MAX_XMP_BYTES = 1 << 20 };

typedef struct {
    JxlDecoder *decoder;
    JxlBasicInfo info;
    JxlPixelFormat format;
    uint8_t *pixels;
    size_t stride;
    ncg_sink *sink;
} reader;

static neocog_status report(JxlDecoderStatus status, JxlDecoderStatus expected, ncg_sink *sink)
{
    if (status == expected) {
        return NEOCOG_OK;
    }
    return status == JXL_DEC_NEED_MORE_INPUT ? ncg_fail_cut_short(sink)
                                             : ncg_fail_damaged(sink, "its data is damaged");
}

static neocog_status read_until(reader *self, JxlDecoderStatus event)
{
    return report(JxlDecoderProcessInput(self->decoder), event, self->sink);
}

static neocog_status read_header(reader *self)
{
    const JxlBasicInfo *info = &self->info;
    NCG_TRY(read_until(self, JXL_DEC_BASIC_INFO));
    NCG_TRY(
        report(JxlDecoderGetBasicInfo(self->decoder, &self->info), JXL_DEC_SUCCESS, self->sink));
    /* libjxl holds floating-point planes of its own. */
    NCG_TRY(self->sink->start(self->sink, (ncg_header){info->xsize, info->ysize, 20, false}));
    NCG_TRY(read_until(self, JXL_DEC_COLOR_ENCODING));
    bool grey = info->num_color_channels == 1;
    /* A lossy file that has an ICC profile would come out in linear light. */
    if (!info->uses_original_profile) {
        JxlColorEncoding srgb = {.color_space = grey ? JXL_COLOR_SPACE_GRAY : JXL_COLOR_SPACE_RGB,
                                 .white_point = JXL_WHITE_POINT_D65,
                                 .primaries = JXL_PRIMARIES_SRGB,
                                 .transfer_function = JXL_TRANSFER_FUNCTION_SRGB,
                                 .rendering_intent = JXL_RENDERING_INTENT_RELATIVE};
        JxlDecoderSetPreferredColorProfile(self->decoder, &srgb);
    }
    bool deep = info->bits_per_sample == 16 && info->exponent_bits_per_sample == 0;
    self->format = (JxlPixelFormat){grey ? 1 : 3, deep ? JXL_TYPE_UINT16 : JXL_TYPE_UINT8,
                                    JXL_NATIVE_ENDIAN, 0};
    return NEOCOG_OK;
}

/* libjxl aborts the process if an allocation of its own fails, so room is sought beforehand. */
static neocog_status check_room(const reader *self)
{
    enum { FIXED_BYTES = 24 << 20, BYTES_A_PIXEL = 24 };
    size_t bytes = FIXED_BYTES + (size_t)self->info.xsize * self->info.ysize * BYTES_A_PIXEL;
    if (ncg_memory_limit() == SIZE_MAX) {
        return NEOCOG_OK;
    }
    void *volatile room = malloc(bytes);
    if (!room) {
        ncg_note_refused(bytes);
        return ncg_fail_memory(self->sink->error);
    }
    free(room);
    return NEOCOG_OK;
}

static neocog_status read_frame(reader *self)
{
    size_t size;
    NCG_TRY(check_room(self));
    NCG_TRY(read_until(self, JXL_DEC_NEED_IMAGE_OUT_BUFFER));
    NCG_TRY(report(JxlDecoderImageOutBufferSize(self->decoder, &self->format, &size),
                   JXL_DEC_SUCCESS, self->sink));
    self->stride = size / self->info.ysize;
    self->pixels = malloc(size);
    if (!self->pixels) {
        return ncg_fail_memory(self->sink->error);
    }
    NCG_TRY(report(JxlDecoderSetImageOutBuffer(self->decoder, &self->format, self->pixels, size),
                   JXL_DEC_SUCCESS, self->sink));
    return read_until(self, JXL_DEC_FULL_IMAGE);
}

static neocog_status give_rows(reader *self)
{
    ncg_sink *sink = self->sink;
    bool deep = self->format.data_type == JXL_TYPE_UINT16;
    size_t samples = self->stride / (deep ? 2 : 1);
    NCG_TRY(sink->shape(sink, (int64_t)(samples / self->format.num_channels), self->info.ysize));
    ncg_expect_levels(&sink->levels, 0, UINT16_MAX);
    for (size_t y = 0; y < self->info.ysize; y++) {
        uint8_t *row = self->pixels + y * self->stride;
        for (size_t i = 0; deep && i < samples; i++) {
            row[i] = ncg_byte_level(&sink->levels, ((const uint16_t *)row)[i]);
        }
        sink->row(sink, row, self->format.num_channels == 1 ? NEOCOG_GREY : NEOCOG_RGB);
    }
    return NEOCOG_OK;
}

/* A pass of its own, since the box may follow frames that are not decoded. */
static int orientation_in_xmp(JxlDecoder *decoder, const uint8_t *bytes, size_t size)
{
    JxlDecoderReset(decoder);
    JxlDecoderSubscribeEvents(decoder, JXL_DEC_BOX);
    JxlDecoderSetDecompressBoxes(decoder, JXL_TRUE);
    JxlDecoderSetInput(decoder, bytes, size);
    JxlDecoderCloseInput(decoder);
    bool found = false;
    while (!found && JxlDecoderProcessInput(decoder) == JXL_DEC_BOX) {
        JxlBoxType type;
        found = JxlDecoderGetBoxType(decoder, type, JXL_TRUE) == JXL_DEC_SUCCESS &&
                memcmp(type, "xml ", sizeof type) == 0;
    }
    uint8_t *packet = found ? malloc(MAX_XMP_BYTES) : NULL;
    int orientation = 0;
    if (packet && JxlDecoderSetBoxBuffer(decoder, packet, MAX_XMP_BYTES) == JXL_DEC_SUCCESS) {
        JxlDecoderProcessInput(decoder);
        orientation =
            ncg_xmp_orientation(packet, MAX_XMP_BYTES - JxlDecoderReleaseBoxBuffer(decoder));
    }
    free(packet);
    return orientation;
}

static neocog_status read_picture(reader *self, const uint8_t *bytes, size_t size)
{
    JxlDecoderSubscribeEvents(self->decoder,
                              JXL_DEC_BASIC_INFO | JXL_DEC_COLOR_ENCODING | JXL_DEC_FULL_IMAGE);
    JxlDecoderSetKeepOrientation(self->decoder, JXL_TRUE);
    JxlDecoderSetInput(self->decoder, bytes, size);
    NCG_TRY(read_header(self));
    NCG_TRY(read_frame(self));
    bool has_boxes = self->info.have_container && self->info.orientation == JXL_ORIENT_IDENTITY;
    self->sink->orientation =
        has_boxes ? orientation_in_xmp(self->decoder, bytes, size) : (int)self->info.orientation;
    return give_rows(self);
}

static neocog_status decode(const uint8_t *bytes, size_t size, ncg_sink *sink)
{
    reader self = {.decoder = JxlDecoderCreate(NULL), .sink = sink};
    if (!self.decoder) {
        return ncg_fail_memory(sink->error);
    }
    neocog_status status = read_picture(&self, bytes, size);
    JxlDecoderDestroy(self.decoder);
    free(self.pixels);
    return status;
}

NCG_MODULE_TABLE ncg_codec neocog_module = {{NCG_CODEC_VERSION, "libjxl"}, decode, NULL};
