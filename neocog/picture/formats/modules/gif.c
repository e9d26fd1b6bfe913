/* The first frame of a GIF, through giflib. */
#include <gif_lib.h>
#include <stdlib.h>
#include <string.h>

#include "neocog/picture/decoder.h"
#include "neocog/picture/exif.h"

typedef struct {
    const uint8_t *next;
    size_t left;
    bool cut_short;
    ncg_sink *sink;
} reader;

static int read_bytes(GifFileType *gif, GifByteType *to, int wanted)
{
    reader *self = gif->UserData;
    size_t count = NCG_MIN((size_t)wanted, self->left);
    memcpy(to, self->next, count);
    self->next += count;
    self->left -= count;
    self->cut_short |= count < (size_t)wanted;
    return (int)count;
}

static neocog_status fail(const reader *self, int code)
{
    const char *cause = GifErrorString(code);
    if (code == D_GIF_ERR_NOT_ENOUGH_MEM) {
        return ncg_fail_memory(self->sink->error);
    }
    return self->cut_short ? ncg_fail_cut_short(self->sink)
                           : ncg_fail_damaged(self->sink, "%s", cause ? cause : "it has no frame");
}

static bool find_frame(GifFileType *gif)
{
    GifRecordType kind;
    while (DGifGetRecordType(gif, &kind) && kind != TERMINATE_RECORD_TYPE) {
        if (kind == IMAGE_DESC_RECORD_TYPE) {
            return DGifGetImageDesc(gif);
        }
        int code;
        GifByteType *block;
        bool read = DGifGetExtension(gif, &code, &block);
        while (read && block) {
            read = DGifGetExtensionNext(gif, &block);
        }
        if (!read) {
            break;
        }
    }
    return false;
}

static bool read_indices(GifFileType *gif, uint8_t *screen, size_t stride)
{
    static const struct {
        int first, step;
    } passes[] = {{0, 8}, {4, 8}, {2, 4}, {1, 2}, {0, 1}};
    const GifImageDesc *frame = &gif->Image;
    for (int pass = frame->Interlace ? 0 : 4; pass < (frame->Interlace ? 4 : 5); pass++) {
        for (int y = passes[pass].first; y < frame->Height; y += passes[pass].step) {
            if (!DGifGetLine(gif, screen + (frame->Top + y) * stride + frame->Left, frame->Width)) {
                return false;
            }
        }
    }
    return true;
}

static void give_rows(const ColorMapObject *palette, const uint8_t *screen, size_t width,
                      size_t height, GifColorType *row, ncg_sink *sink)
{
    for (size_t y = 0; y < height; y++) {
        for (size_t x = 0; x < width; x++, screen++) {
            row[x] = palette->Colors[*screen < palette->ColorCount ? *screen : 0];
        }
        sink->row(sink, (const uint8_t *)row, NEOCOG_RGB);
    }
}

static neocog_status read_picture(reader *self, GifFileType *gif)
{
    if (!find_frame(gif)) {
        return fail(self, gif->Error);
    }
    const GifImageDesc *frame = &gif->Image;
    int width = NCG_MAX(gif->SWidth, frame->Left + frame->Width);
    int height = NCG_MAX(gif->SHeight, frame->Top + frame->Height);
    NCG_TRY(ncg_start_rows(self->sink, (ncg_header){width, height, 1, false}));
    const ColorMapObject *palette = frame->ColorMap ? frame->ColorMap : gif->SColorMap;
    if (!palette || frame->Width < 1 || frame->Height < 1) {
        return ncg_fail_damaged(self->sink, "its first frame has no colours or no pixels");
    }
    uint8_t *screen = calloc((size_t)width, (size_t)height);
    GifColorType *row = calloc((size_t)width, sizeof *row);
    neocog_status status = NEOCOG_OK;
    if (!screen || !row) {
        status = ncg_fail_memory(self->sink->error);
    } else if (!read_indices(gif, screen, (size_t)width)) {
        status = fail(self, gif->Error);
    } else {
        give_rows(palette, screen, (size_t)width, (size_t)height, row, self->sink);
    }
    free(row);
    free(screen);
    return status;
}

/* An XMP packet lies in its extension as plain text, before or after any frame. */
static int orientation_of(const uint8_t *bytes, size_t size)
{
    static const char extension[] = "\x21\xff\x0bXMP DataXMP";
    const uint8_t *packet = memmem(bytes, size, extension, strlen(extension));
    return packet ? ncg_xmp_orientation(packet, size - (size_t)(packet - bytes)) : 0;
}

static neocog_status decode(const uint8_t *bytes, size_t size, ncg_sink *sink)
{
    reader self = {.next = bytes, .left = size, .sink = sink};
    int code = 0;
    GifFileType *gif = DGifOpen(&self, read_bytes, &code);
    if (!gif) {
        return fail(&self, code);
    }
    neocog_status status = read_picture(&self, gif);
    DGifCloseFile(gif, &code);
    sink->orientation = orientation_of(bytes, size);
    return status;
}

NCG_MODULE_TABLE ncg_codec neocog_module = {{NCG_CODEC_VERSION, "giflib"}, decode, NULL};
