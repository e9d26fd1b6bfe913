/* JPEG, through the libjpeg interface of libjpeg-turbo. */
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>
/* Only now: the numbers of its messages depend on the version that jpeglib.h declares. */
#include <jerror.h>

#include "neocog/picture/decoder.h"
#include "neocog/picture/exif.h"

/* Version 3 brought lossless files, and samples of other than 8 bits. */
#if LIBJPEG_TURBO_VERSION_NUMBER >= 3000000
#define HAS_DEEP_SAMPLES 1
#else
#define HAS_DEEP_SAMPLES 0
#endif

/* Each scan of a progressive file is a pass over the picture, and encoders write about ten. */
enum { MAX_SCANS = 100 };

typedef struct {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    ncg_sink *sink;
    neocog_status status;
    bool ran_out; /* the bytes ended before the end marker, and libjpeg made one up */
} reader;

static bool needs_version_3(const struct jpeg_error_mgr *errors)
{
    enum { LOSSLESS_FRAME = 0xc3 };
    int detail = errors->msg_parm.i[0];
    return (errors->msg_code == JERR_BAD_PRECISION && detail >= 2 && detail <= 16) ||
           (errors->msg_code == JERR_SOF_UNSUPPORTED && detail == LOSSLESS_FRAME);
}

static void fail(j_common_ptr jpeg)
{
    reader *self = jpeg->client_data;
    if (jpeg->err->msg_code == JERR_OUT_OF_MEMORY) {
        self->status = ncg_fail_memory(self->sink->error);
    } else if (self->ran_out) {
        self->status = ncg_fail_cut_short(self->sink);
    } else if (!HAS_DEEP_SAMPLES && needs_version_3(jpeg->err)) {
        self->status = ncg_fail(self->sink->error, NEOCOG_ERROR_UNSUPPORTED,
                                "a JPEG that is lossless or has more than 8 bits needs "
                                "libjpeg-turbo 3; build neocog with that, or save it as PNG");
    } else {
        char cause[JMSG_LENGTH_MAX];
        jpeg->err->format_message(jpeg, cause);
        self->status = ncg_fail_damaged(self->sink, "%s", cause);
    }
    longjmp(self->escape, 1);
}

/* Bytes that are left over after a scan mean that the decoder lost its place in it. But some
 * programs leave bytes among the headers, and webcams pad a scan with a few zeros. */
static bool are_harmless(const struct jpeg_decompress_struct *jpeg, int count)
{
    static const uint8_t zeros[16];
    return jpeg->input_scan_number == 0 ||
           ((size_t)count <= sizeof zeros &&
            memcmp(jpeg->src->next_input_byte - count, zeros, (size_t)count) == 0);
}

static void warn(j_common_ptr jpeg, int level)
{
    _Static_assert(NCG_DAMAGE_BYTES >= JMSG_LENGTH_MAX, "format_message() needs this much");
    reader *self = jpeg->client_data;
    int code = jpeg->err->msg_code;
    if (level >= 0) {
        return;
    }
    self->ran_out |= code == JWRN_JPEG_EOF;
    /* Here pixels are lost, and libjpeg would fill in grey. */
    if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC) {
        fail(jpeg);
    }
#ifdef D_ARITH_CODING_SUPPORTED
    if (code == JWRN_ARITH_BAD_CODE) {
        jpeg->err->format_message(jpeg, self->sink->damage);
    }
#endif
    if (code == JWRN_BOGUS_PROGRESSION || (code == JWRN_EXTRANEOUS_DATA && !self->ran_out &&
                                           !are_harmless(&self->jpeg, jpeg->err->msg_parm.i[0]))) {
        jpeg->err->format_message(jpeg, self->sink->damage);
    }
}

static void count_scans(j_common_ptr jpeg)
{
    reader *self = jpeg->client_data;
    if (self->jpeg.input_scan_number > MAX_SCANS) {
        self->status = ncg_fail_damaged(self->sink, "it has more than %d scans", MAX_SCANS);
        longjmp(self->escape, 1);
    }
}

/* In place. Adobe's programs store 255 for no ink, and mark the file. */
static void cmyk_to_rgb(uint8_t *row, size_t width, bool adobe)
{
    int flip = adobe ? 0 : 255;
    for (size_t x = 0; x < width; x++) {
        int white = row[4 * x + 3] ^ flip;
        for (size_t channel = 0; channel < 3; channel++) {
            row[3 * x + channel] = (uint8_t)(((row[4 * x + channel] ^ flip) * white + 127) / 255);
        }
    }
}

static int orientation_of(const struct jpeg_decompress_struct *jpeg)
{
    static const char xmp[] = "http://ns.adobe.com/xap/1.0/";
    int in_xmp = 0;
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next) {
        int in_exif = ncg_exif_orientation(marker->data, marker->data_length);
        if (in_exif) {
            return in_exif;
        }
        if (!in_xmp && marker->data_length > sizeof xmp &&
            memcmp(marker->data, xmp, sizeof xmp) == 0) {
            in_xmp = ncg_xmp_orientation(marker->data, marker->data_length);
        }
    }
    return in_xmp;
}

/* A lossless scan names a predictor where others have their first coefficient. */
static bool is_lossless(const struct jpeg_decompress_struct *jpeg)
{
    return !jpeg->progressive_mode && jpeg->Ss > 0 && jpeg->Se == 0;
}

/* libjpeg does not turn the colours of a lossless file into grey. */
static J_COLOR_SPACE colours_to_ask(const struct jpeg_decompress_struct *jpeg, bool colour)
{
    if (jpeg->num_components == 4) {
        return JCS_CMYK;
    }
    return jpeg->num_components > 1 && (colour || is_lossless(jpeg)) ? JCS_RGB : JCS_GRAYSCALE;
}

/* `row` has room for two bytes a sample, and receives one. */
static void read_row(struct jpeg_decompress_struct *jpeg, uint8_t *row, ncg_levels *levels)
{
    size_t samples = (size_t)jpeg->output_width * (size_t)jpeg->output_components;
    uint16_t *deep = (uint16_t *)row;
    if (jpeg->data_precision <= 8) {
        jpeg_read_scanlines(jpeg, &row, 1);
#if HAS_DEEP_SAMPLES
    } else if (jpeg->data_precision <= 12) {
        jpeg12_read_scanlines(jpeg, &(J12SAMPROW){(J12SAMPLE *)deep}, 1);
    } else {
        jpeg16_read_scanlines(jpeg, &deep, 1);
#endif
    }
    for (size_t i = 0; jpeg->data_precision != 8 && i < samples; i++) {
        row[i] = ncg_byte_level(levels, jpeg->data_precision > 8 ? deep[i] : row[i]);
    }
}

/* A file that ends within a scan draws a warning, unless its coding is arithmetic. One that ends
 * between scans leaves a component or a coefficient unfinished. */
static bool has_every_scan(const struct jpeg_decompress_struct *jpeg)
{
    for (int i = 0; i < jpeg->num_components; i++) {
        for (int k = 0; jpeg->progressive_mode && k < DCTSIZE2; k++) {
            if (jpeg->coef_bits[i][k] != 0) {
                return false;
            }
        }
        if (is_lossless(jpeg) ? jpeg->comps_in_scan < jpeg->num_components &&
                                    jpeg->input_scan_number < jpeg->num_components
                              : !jpeg->comp_info[i].quant_table) {
            return false;
        }
    }
    return !jpeg->arith_code;
}

static neocog_status read_picture(reader *self)
{
    struct jpeg_decompress_struct *jpeg = &self->jpeg;
    ncg_sink *sink = self->sink;
    int coefficient_bytes = jpeg_has_multiple_scans(jpeg) ? 2 * jpeg->num_components : 0;
    NCG_TRY(sink->start(
        sink, (ncg_header){jpeg->image_width, jpeg->image_height, coefficient_bytes, true}));

    jpeg->out_color_space = colours_to_ask(jpeg, sink->colour);
    jpeg->scale_denom = (unsigned)sink->shrink;
    jpeg_start_decompress(jpeg);
    NCG_TRY(sink->shape(sink, jpeg->output_width, jpeg->output_height));
    ncg_expect_levels(&sink->levels, 0, (1 << jpeg->data_precision) - 1);
    size_t row_bytes = sizeof(uint16_t) * jpeg->output_width * (size_t)jpeg->output_components;
    uint8_t *row = jpeg->mem->alloc_large((j_common_ptr)jpeg, JPOOL_IMAGE, row_bytes);
    while (jpeg->output_scanline < jpeg->output_height) {
        read_row(jpeg, row, &sink->levels);
        if (jpeg->out_color_space == JCS_CMYK) {
            cmyk_to_rgb(row, jpeg->output_width, jpeg->saw_Adobe_marker);
        }
        sink->row(sink, row, jpeg->output_components == 1 ? NEOCOG_GREY : NEOCOG_RGB);
    }
    if (self->ran_out && !has_every_scan(jpeg)) {
        return ncg_fail_cut_short(sink);
    }
    jpeg_finish_decompress(jpeg);
    return NEOCOG_OK;
}

/* Within a scan, 0xff is followed by 0, or by the next of eight restart markers in turn. */
static bool runs_to_end_marker(const uint8_t *scan, size_t size)
{
    const uint8_t *last = scan + size - 1;
    for (int restarts = 0; scan < last && (scan = memchr(scan, 0xff, (size_t)(last - scan)));
         scan += 2) {
        if (scan[1] != 0 && scan[1] != JPEG_RST0 + restarts++ % 8) {
            return scan[1] == JPEG_EOI;
        }
    }
    return false;
}

static bool has_usual_sampling(const struct jpeg_decompress_struct *jpeg)
{
    bool usual = jpeg->jpeg_color_space == JCS_YCbCr || jpeg->jpeg_color_space == JCS_GRAYSCALE;
    for (int i = 0; i < jpeg->num_components; i++) {
        int most = i == 0 && jpeg->num_components > 1 ? 2 : 1;
        usual &=
            jpeg->comp_info[i].h_samp_factor <= most && jpeg->comp_info[i].v_samp_factor <= most;
    }
    return usual;
}

static neocog_status start_if_plain(reader *self)
{
    struct jpeg_decompress_struct *jpeg = &self->jpeg;
    if (jpeg->data_precision != 8 || jpeg->arith_code || is_lossless(jpeg) ||
        jpeg_has_multiple_scans(jpeg) || !has_usual_sampling(jpeg) ||
        !runs_to_end_marker(jpeg->src->next_input_byte, jpeg->src->bytes_in_buffer)) {
        return NEOCOG_ERROR_UNSUPPORTED;
    }
    return self->sink->start(self->sink,
                             (ncg_header){jpeg->image_width, jpeg->image_height, 0, true});
}

/* What is done with a file once its header has been read. */
typedef neocog_status reading(reader *self);

/* Apart from its caller, whose variables longjmp() may then not disturb. */
static void read_guarded(reader *self, const uint8_t *bytes, size_t size, reading *go_on)
{
    if (setjmp(self->escape) == 0) {
        jpeg_create_decompress(&self->jpeg);
        self->jpeg.progress = &self->progress;
        jpeg_mem_src(&self->jpeg, bytes, size);
        jpeg_save_markers(&self->jpeg, JPEG_APP0 + 1, 0xffff);
        jpeg_read_header(&self->jpeg, TRUE);
        self->sink->orientation = orientation_of(&self->jpeg);
        self->status = go_on(self);
    }
}

static neocog_status read_file(const uint8_t *bytes, size_t size, ncg_sink *sink, reading *go_on)
{
    reader self = {.sink = sink, .progress.progress_monitor = count_scans};
    self.jpeg.client_data = &self;
    self.jpeg.err = jpeg_std_error(&self.errors);
    self.errors.error_exit = fail;
    self.errors.emit_message = warn;
    read_guarded(&self, bytes, size, go_on);
    jpeg_destroy_decompress(&self.jpeg);
    return self.status;
}

neocog_status ncg_decode_jpeg(const uint8_t *bytes, size_t size, ncg_sink *sink)
{
    return read_file(bytes, size, sink, read_picture);
}

bool ncg_start_plain_jpeg(const uint8_t *bytes, size_t size, ncg_sink *sink)
{
    return read_file(bytes, size, sink, start_if_plain) == NEOCOG_OK;
}
