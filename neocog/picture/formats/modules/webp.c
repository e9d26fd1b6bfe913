/* WebP, through libwebp; of an animation, the first frame. */
#include <webp/decode.h>
#include <webp/demux.h>

#include "neocog/picture/decoder.h"
#include "neocog/picture/exif.h"

static neocog_status report(VP8StatusCode code, ncg_sink *sink)
{
    switch (code) {
    case VP8_STATUS_OK:
        return NEOCOG_OK;
    case VP8_STATUS_OUT_OF_MEMORY:
        return ncg_fail_memory(sink->error);
    case VP8_STATUS_NOT_ENOUGH_DATA:
        return ncg_fail_cut_short(sink);
    default:
        return ncg_fail_damaged(sink, "its data is damaged");
    }
}

static neocog_status decode_frame(WebPData frame, ncg_sink *sink)
{
    enum { LOSSY = 1 };
    WebPDecoderConfig config;
    if (!WebPInitDecoderConfig(&config)) {
        return ncg_fail(sink->error, NEOCOG_ERROR_UNSUPPORTED,
                        "libwebp has changed since neocog was built; build it again");
    }
    NCG_TRY(report(WebPGetFeatures(frame.bytes, frame.size, &config.input), sink));
    int width = config.input.width;
    int height = config.input.height;
    NCG_TRY(
        sink->start(sink, (ncg_header){width, height, config.input.format == LOSSY ? 3 : 7, true}));
    config.options.use_scaling = sink->shrink > 1;
    config.options.scaled_width = (width + sink->shrink - 1) / sink->shrink;
    config.options.scaled_height = (height + sink->shrink - 1) / sink->shrink;
    config.output.colorspace = MODE_RGB;
    neocog_status status = report(WebPDecode(frame.bytes, frame.size, &config), sink);
    if (status == NEOCOG_OK) {
        status = sink->shape(sink, config.output.width, config.output.height);
    }
    const WebPRGBABuffer *rows = &config.output.u.RGBA;
    for (int y = 0; status == NEOCOG_OK && y < config.output.height; y++) {
        sink->row(sink, rows->rgba + (size_t)y * rows->stride, NEOCOG_RGB);
    }
    WebPFreeDecBuffer(&config.output);
    return status;
}

static neocog_status decode(const uint8_t *bytes, size_t size, ncg_sink *sink)
{
    /* If the container is damaged, the decoder is given all of it and tells how. */
    WebPData frame = {bytes, size};
    WebPDemuxer *container = WebPDemux(&frame);
    WebPIterator first;
    if (container && WebPDemuxGetFrame(container, 1, &first)) {
        frame = first.fragment;
        WebPDemuxReleaseIterator(&first);
    }
    WebPChunkIterator found;
    if (container && WebPDemuxGetChunk(container, "EXIF", 1, &found)) {
        sink->orientation = ncg_exif_orientation(found.chunk.bytes, found.chunk.size);
        WebPDemuxReleaseChunkIterator(&found);
    }
    if (container && sink->orientation == 0 && WebPDemuxGetChunk(container, "XMP ", 1, &found)) {
        sink->orientation = ncg_xmp_orientation(found.chunk.bytes, found.chunk.size);
        WebPDemuxReleaseChunkIterator(&found);
    }
    WebPDemuxDelete(container);
    return decode_frame(frame, sink);
}

NCG_MODULE_TABLE ncg_codec neocog_module = {{NCG_CODEC_VERSION, "libwebp"}, decode, NULL};
