/* Camera raw, through LibRaw. The camera's own JPEG preview serves where it is large enough, and
 * else the sensor's data is developed. Either way the picture has the sensor's size. */
#include <libraw/libraw.h>
#include <stdio.h>
#include <string.h>

#include "neocog/picture/decoder.h"
#include "neocog/picture/exif.h"

/* A preview that does not serve is still better than nothing, if it is this long. */
enum { LEAST_PREVIEW = 1000 };

/* These are there if LibRaw was built with OpenMP. They concern the calling thread alone. */
__attribute__((weak)) int omp_get_max_threads(void);
__attribute__((weak)) void omp_set_num_threads(int count);

static neocog_status report(int code, ncg_sink *sink)
{
    switch (code) {
    case LIBRAW_SUCCESS:
        return NEOCOG_OK;
    case LIBRAW_UNSUFFICIENT_MEMORY:
        return ncg_fail_memory(sink->error);
    case LIBRAW_IO_ERROR:
        return ncg_fail_cut_short(sink);
    case LIBRAW_FILE_UNSUPPORTED:
    case LIBRAW_NOT_IMPLEMENTED:
        return ncg_fail(sink->error, NEOCOG_ERROR_UNSUPPORTED,
                        "LibRaw %s does not know this kind of raw file, or it is damaged; install "
                        "a newer LibRaw, or export the photo as JPEG",
                        libraw_version());
    default:
        return ncg_fail_damaged(sink, "%s", libraw_strerror(code));
    }
}

/* LibRaw's own handler would print. */
#if LIBRAW_COMPILE_CHECK_VERSION_NOTLESS(0, 22)
static void keep_damage(void *user, const char *file, const INT64 offset)
#else
static void keep_damage(void *user, const char *file, const int offset)
#endif
{
    (void)file, (void)offset;
    ncg_sink *sink = user;
    snprintf(sink->damage, sizeof sink->damage, "LibRaw reports corrupt data");
}

/* Passes a preview's rows on to a sink that has been started with the sensor's size. */
typedef struct {
    ncg_sink sink;
    ncg_sink *target;
    const libraw_image_sizes_t *sensor;
    double least_width;
} preview_sink;

/* A camera that is set to another shape than its sensor's crops or pads the preview. */
static neocog_status start_preview(ncg_sink *sink, ncg_header header)
{
    const preview_sink *self = (const preview_sink *)sink;
    double width = (double)header.width;
    double shapes = width * self->sensor->height / ((double)header.height * self->sensor->width);
    if (width < self->least_width || width > 2.0 * self->sensor->width || fabs(shapes - 1) > 0.03) {
        return NEOCOG_CANCELLED;
    }
    sink->shrink = 1;
    while (sink->shrink < 8 && width / (2 * sink->shrink) >= self->least_width) {
        sink->shrink *= 2;
    }
    return NEOCOG_OK;
}

static neocog_status shape_preview(ncg_sink *sink, int64_t width, int64_t height)
{
    ncg_sink *target = ((preview_sink *)sink)->target;
    return target->shape(target, width, height);
}

static void add_preview_row(ncg_sink *sink, const uint8_t *pixels, neocog_pixel_format format)
{
    ncg_sink *target = ((preview_sink *)sink)->target;
    target->row(target, pixels, format);
}

/* False if there is none that is wide enough and whole. */
static bool read_preview(const libraw_data_t *raw, const libraw_image_sizes_t *sensor,
                         double least_width, ncg_sink *sink)
{
    const libraw_thumbnail_t *preview = &raw->thumbnail;
    ncg_error unused;
    preview_sink self = {{.error = &unused,
                          .colour = sink->colour,
                          .start = start_preview,
                          .shape = shape_preview,
                          .row = add_preview_row},
                         sink,
                         sensor,
                         least_width};
    return preview->thumb && preview->tformat == LIBRAW_THUMBNAIL_JPEG &&
           ncg_decode_jpeg((const uint8_t *)preview->thumb, preview->tlength, &self.sink) ==
               NEOCOG_OK &&
           !self.sink.damage[0];
}

static neocog_status give_rows(const libraw_processed_image_t *image, ncg_sink *sink)
{
    if (image->bits != 8 || (image->colors != 1 && image->colors != 3)) {
        return report(LIBRAW_NOT_IMPLEMENTED, sink);
    }
    NCG_TRY(sink->shape(sink, image->width, image->height));
    for (size_t y = 0; y < image->height; y++) {
        sink->row(sink, image->data + y * image->width * image->colors,
                  image->colors == 1 ? NEOCOG_GREY : NEOCOG_RGB);
    }
    return NEOCOG_OK;
}

/* To sRGB as the camera exposed and balanced it, and not yet upright. */
static neocog_status develop(libraw_data_t *raw, ncg_sink *sink)
{
    enum { BILINEAR = 0 };
    libraw_output_params_t *settings = &raw->params;
    settings->half_size = sink->shrink > 1;
    settings->user_qual = BILINEAR;
    settings->user_flip = 0;
    settings->use_camera_wb = raw->color.cam_mul[0] > 0; /* or LibRaw would guess one */
    settings->no_auto_bright = 1;
    settings->adjust_maximum_thr = 0;
    settings->gamm[0] = 1 / 2.4;
    settings->gamm[1] = 12.92;
    NCG_TRY(report(libraw_unpack(raw), sink));
    NCG_TRY(report(libraw_dcraw_process(raw), sink));
    int code = LIBRAW_SUCCESS;
    libraw_processed_image_t *image = libraw_dcraw_make_mem_image(raw, &code);
    if (!image) {
        return code < 0 ? report(code, sink) : ncg_fail_memory(sink->error);
    }
    neocog_status status = give_rows(image, sink);
    libraw_dcraw_clear_mem(image);
    return status;
}

/* LibRaw's `flip` has a bit each for right to left, bottom up, and transposed. */
static int orientation_of(const libraw_data_t *raw, const uint8_t *bytes, size_t size)
{
    static const int orientations[] = {1, 2, 4, 3, 5, 8, 6, 7};
    if (raw->sizes.flip == 0 && raw->idata.xmpdata && ncg_exif_orientation(bytes, size) == 0) {
        return ncg_xmp_orientation((const uint8_t *)raw->idata.xmpdata, raw->idata.xmplen);
    }
    return orientations[raw->sizes.flip & 7];
}

static neocog_status read_picture(libraw_data_t *raw, const uint8_t *bytes, size_t size,
                                  ncg_sink *sink)
{
    libraw_set_dataerror_handler(raw, keep_damage, sink);
    NCG_TRY(report(libraw_open_buffer(raw, (void *)bytes, size), sink));
    const libraw_image_sizes_t sensor = raw->sizes;
    NCG_TRY(sink->start(sink, (ncg_header){sensor.width, sensor.height, 13, true}));
    sink->orientation = orientation_of(raw, bytes, size);
    bool has_preview = libraw_unpack_thumb(raw) == LIBRAW_SUCCESS;
    /* A preview of the full size lacks the sensor's margins. */
    if (has_preview && read_preview(raw, &sensor, 0.9 * sensor.width / sink->shrink, sink)) {
        return NEOCOG_OK;
    }
    neocog_status status = develop(raw, sink);
    return status == NEOCOG_ERROR_UNSUPPORTED && has_preview &&
                   read_preview(raw, &sensor, LEAST_PREVIEW, sink)
               ? NEOCOG_OK
               : status;
}

static neocog_status decode(const uint8_t *bytes, size_t size, ncg_sink *sink)
{
#if LIBRAW_COMPILE_CHECK_VERSION_NOTLESS(0, 21)
    libraw_data_t *raw = libraw_init(0);
#else
    libraw_data_t *raw = libraw_init(LIBRAW_OPIONS_NO_MEMERR_CALLBACK); /* which would print */
#endif
    if (!raw) {
        return ncg_fail_memory(sink->error);
    }
    /* Each of our threads has a picture of its own. */
    int threads = omp_get_max_threads ? omp_get_max_threads() : 0;
    if (threads > 1) {
        omp_set_num_threads(1);
    }
    neocog_status status = read_picture(raw, bytes, size, sink);
    if (threads > 1) {
        omp_set_num_threads(threads);
    }
    libraw_close(raw);
    return status;
}

NCG_MODULE_TABLE ncg_codec neocog_module = {{NCG_CODEC_VERSION, "LibRaw"}, decode, NULL};
