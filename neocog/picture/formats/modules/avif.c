/* AVIF, through libavif 0.11 or later; of a sequence, the first frame. */
#include <avif/avif.h>
#include <stdlib.h>

#include "neocog/picture/decoder.h"
#include "neocog/picture/exif.h"

static neocog_status check_av1(ncg_error *error)
{
    if (!avifCodecName(AVIF_CODEC_CHOICE_AUTO, AVIF_CODEC_FLAG_CAN_DECODE)) {
        return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                        "this libavif has no AV1 decoder; install one that is built with dav1d");
    }
    return NEOCOG_OK;
}

static neocog_status report(avifResult result, ncg_sink *sink)
{
    switch (result) {
    case AVIF_RESULT_OK:
        return NEOCOG_OK;
    case AVIF_RESULT_OUT_OF_MEMORY:
        return ncg_fail_memory(sink->error);
    case AVIF_RESULT_TRUNCATED_DATA:
        return ncg_fail_cut_short(sink);
    default:
        NCG_TRY(check_av1(sink->error));
        return ncg_fail_damaged(sink, "%s", avifResultToString(result));
    }
}

/* The file's own boxes give quarter turns anticlockwise, and then a mirror. Metadata as a rule only
 * repeats what they say. */
static int orientation_of(const avifImage *image)
{
    /* With no mirror; with top and bottom exchanged; with left and right exchanged. */
    static const int orientations[3][4] = {{1, 8, 3, 6}, {4, 5, 2, 7}, {2, 7, 4, 5}};
    bool turned = image->transformFlags & AVIF_TRANSFORM_IROT;
    bool mirrored = image->transformFlags & AVIF_TRANSFORM_IMIR;
    if (!turned && !mirrored && ncg_exif_orientation(image->exif.data, image->exif.size) == 0) {
        return ncg_xmp_orientation(image->xmp.data, image->xmp.size);
    }
#if AVIF_VERSION_MAJOR >= 1
    int axis = image->imir.axis & 1;
#else
    int axis = image->imir.mode & 1;
#endif
    return orientations[mirrored ? 1 + axis : 0][turned ? image->irot.angle & 3 : 0];
}

static neocog_status give_rows(const avifImage *image, ncg_sink *sink)
{
    NCG_TRY(sink->shape(sink, image->width, image->height));
    avifRGBImage rgb;
    avifRGBImageSetDefaults(&rgb, image);
    rgb.format = AVIF_RGB_FORMAT_RGBA; /* without alpha, it would multiply the colours by it */
    rgb.depth = 8;
    rgb.rowBytes = 4 * rgb.width;
    rgb.pixels = calloc(rgb.height, rgb.rowBytes);
    if (!rgb.pixels) {
        return ncg_fail_memory(sink->error);
    }
    neocog_status status = report(avifImageYUVToRGB(image, &rgb), sink);
    for (size_t y = 0; status == NEOCOG_OK && y < rgb.height; y++) {
        sink->row(sink, rgb.pixels + y * rgb.rowBytes, NEOCOG_RGBA);
    }
    free(rgb.pixels);
    return status;
}

static neocog_status read_picture(avifDecoder *decoder, const uint8_t *bytes, size_t size,
                                  ncg_sink *sink)
{
    decoder->strictFlags = AVIF_STRICT_DISABLED; /* early encoders left out some boxes */
    NCG_TRY(report(avifDecoderSetIOMemory(decoder, bytes, size), sink));
    NCG_TRY(report(avifDecoderParse(decoder), sink));
    NCG_TRY(
        sink->start(sink, (ncg_header){decoder->image->width, decoder->image->height, 10, false}));
    NCG_TRY(report(avifDecoderNextImage(decoder), sink));
    sink->orientation = orientation_of(decoder->image);
    return give_rows(decoder->image, sink);
}

static neocog_status decode(const uint8_t *bytes, size_t size, ncg_sink *sink)
{
    avifDecoder *decoder = avifDecoderCreate();
    if (!decoder) {
        return ncg_fail_memory(sink->error);
    }
    neocog_status status = read_picture(decoder, bytes, size, sink);
    avifDecoderDestroy(decoder);
    return status;
}

NCG_MODULE_TABLE ncg_codec neocog_module = {{NCG_CODEC_VERSION, "libavif"}, decode, check_av1};
