/* JPEG, through the libjpeg interface of libjpeg-turbo. */
#include <setjmp.h>
#include <stdio.h>

#include <jerror.h>
#include <jpeglib.h>

#include "neocog/picture/decoder.h"
#include "neocog/picture/exif.h"

/* Each scan of a progressive file is a pass over the picture, and encoders write about ten. */
enum { MAX_SCANS = 100 };

typedef struct {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    ncg_sink *sink;
    neocog_status status;
} reader;

static void fail(j_common_ptr jpeg)
{
    reader *self = jpeg->client_data;
    if (jpeg->err->msg_code == JERR_OUT_OF_MEMORY) {
        self->status = ncg_fail_memory(self->sink->error);
    } else if (jpeg->err->msg_code == JWRN_JPEG_EOF) {
        self->status = ncg_fail_cut_short(self->sink);
    } else {
        char cause[JMSG_LENGTH_MAX];
        jpeg->err->format_message(jpeg, cause);
        self->status = ncg_fail_damaged(self->sink, "%s", cause);
    }
    longjmp(self->escape, 1);
}

/* Where pixels are lost, libjpeg only warns, and fills in grey. */
static void warn(j_common_ptr jpeg, int level)
{
    int code = jpeg->err->msg_code;
    if (level < 0 && (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER ||
                      code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC)) {
        fail(jpeg);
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

static neocog_status read_picture(struct jpeg_decompress_struct *jpeg, ncg_sink *sink)
{
    jpeg_save_markers(jpeg, JPEG_APP0 + 1, 0xffff);
    jpeg_read_header(jpeg, TRUE);
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker && sink->orientation == 0;
         marker = marker->next) {
        sink->orientation = ncg_exif_orientation(marker->data, marker->data_length);
    }
    int coefficient_bytes = jpeg_has_multiple_scans(jpeg) ? 2 * jpeg->num_components : 0;
    NCG_TRY(sink->start(
        sink, (ncg_header){jpeg->image_width, jpeg->image_height, coefficient_bytes, true}));

    bool inks = jpeg->num_components == 4;
    jpeg->out_color_space = inks ? JCS_CMYK : sink->colour ? JCS_RGB : JCS_GRAYSCALE;
    jpeg->scale_denom = (unsigned)sink->shrink;
    jpeg_start_decompress(jpeg);
    JSAMPARRAY row =
        jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, 4 * jpeg->output_width, 1);
    while (jpeg->output_scanline < jpeg->output_height) {
        jpeg_read_scanlines(jpeg, row, 1);
        if (inks) {
            cmyk_to_rgb(row[0], jpeg->output_width, jpeg->saw_Adobe_marker);
        }
        sink->row(sink, row[0], jpeg->output_components == 1 ? NEOCOG_GREY : NEOCOG_RGB);
    }
    jpeg_finish_decompress(jpeg);
    return NEOCOG_OK;
}

/* Apart from its caller, whose variables longjmp() may then not disturb. */
static void read_guarded(reader *self, const uint8_t *bytes, size_t size)
{
    if (setjmp(self->escape) == 0) {
        jpeg_create_decompress(&self->jpeg);
        self->jpeg.progress = &self->progress;
        jpeg_mem_src(&self->jpeg, bytes, size);
        self->status = read_picture(&self->jpeg, self->sink);
    }
}

neocog_status ncg_decode_jpeg(const uint8_t *bytes, size_t size, ncg_sink *sink)
{
    reader self = {.sink = sink, .progress.progress_monitor = count_scans};
    self.jpeg.client_data = &self;
    self.jpeg.err = jpeg_std_error(&self.errors);
    self.errors.error_exit = fail;
    self.errors.emit_message = warn;
    read_guarded(&self, bytes, size);
    jpeg_destroy_decompress(&self.jpeg);
    return self.status;
}
