#include "neocog/draw/draw.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { REPLACEMENT_CHARACTER = 0xfffd };

void ncg_blend_pixel(ncg_picture *picture, int x, int y, ncg_colour colour, int coverage)
{
    uint8_t *pixel = ncg_picture_at(picture, x, y);
    const uint8_t channels[] = {colour.red, colour.green, colour.blue};
    for (int i = 0; i < 3; i++) {
        pixel[i] = (uint8_t)((channels[i] * coverage + pixel[i] * (255 - coverage) + 127) / 255);
    }
}

/* With no glyph, all of the box is covered. */
static void paint(ncg_picture *picture, neocog_box box, ncg_colour colour, const ncg_glyph *glyph)
{
    for (int y = NCG_MAX(box.y, 0); y < NCG_MIN(box.y + box.height, picture->height); y++) {
        for (int x = NCG_MAX(box.x, 0); x < NCG_MIN(box.x + box.width, picture->width); x++) {
            ncg_blend_pixel(picture, x, y, colour,
                            glyph ? glyph->coverage[(y - box.y) * glyph->stride + x - box.x] : 255);
        }
    }
}

void ncg_fill(ncg_picture *picture, neocog_box box, ncg_colour colour)
{
    paint(picture, box, colour, NULL);
}

/* Plain faces with many scripts come first. */
static void list_fonts(glob_t *files)
{
#define FOLDERS "{/usr/share/fonts,/usr/local/share/fonts,~/.local/share/fonts,~/.fonts}/{,*/,*/*/}"
    static const char *const patterns[] = {
        FOLDERS "DejaVuSans.ttf", FOLDERS "{NotoSans,LiberationSans,NotoSansCJK}-Regular.tt[fc]",
        FOLDERS "*.[ot]t[fc]"};
#undef FOLDERS
    for (size_t i = 0; i < NCG_COUNT(patterns); i++) {
        glob(patterns[i], GLOB_BRACE | GLOB_TILDE | (i > 0 ? GLOB_APPEND : 0), NULL, files);
    }
}

neocog_status ncg_pen_open(ncg_pen *pen, ncg_error *error)
{
    const void *table;
    neocog_status status =
        ncg_module_load("freetype", NCG_FREETYPE_VERSION, "libfreetype-dev", &table, error);
    if (status == NEOCOG_ERROR_UNSUPPORTED) {
        return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED, "drawing text needs FreeType, and %s",
                        error->text);
    }
    NCG_TRY(status);
    pen->freetype = table;
    list_fonts(&pen->files);
    pen->path = getenv("NEOCOG_FONT");
    if (pen->path && pen->path[0]) {
        pen->font = pen->freetype->open(pen->path);
        return pen->font ? NEOCOG_OK
                         : ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                                    "%s: not a font that can be read; name a TrueType or OpenType "
                                    "file in NEOCOG_FONT, or unset it",
                                    pen->path);
    }
    for (size_t i = 0; !pen->font && i < pen->files.gl_pathc; i++) {
        pen->path = pen->files.gl_pathv[i];
        pen->font = pen->freetype->open(pen->path);
    }
    return pen->font ? NEOCOG_OK
                     : ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                                "there is no font to draw text with; install fonts-dejavu-core, or "
                                "name a TrueType file in NEOCOG_FONT");
}

void ncg_pen_release(ncg_pen *pen)
{
    if (pen->freetype) {
        pen->freetype->close(pen->font);
        pen->freetype->close(pen->spare);
        globfree(&pen->files);
    }
}

static bool find_glyph(ncg_pen *pen, uint32_t code, int size, ncg_glyph *glyph)
{
    const ncg_freetype *freetype = pen->freetype;
    if (freetype->render(pen->font, code, size, glyph) ||
        (pen->spare && freetype->render(pen->spare, code, size, glyph))) {
        return true;
    }
    for (size_t i = 0; i < pen->files.gl_pathc; i++) {
        ncg_font *other = freetype->open(pen->files.gl_pathv[i]);
        if (other && freetype->render(other, code, size, glyph)) {
            freetype->close(pen->spare);
            pen->spare = other;
            return true;
        }
        freetype->close(other);
    }
    return false;
}

int ncg_draw_text(ncg_pen *pen, ncg_picture *picture, const char *text, ncg_text_place place)
{
    int width = 0;
    for (size_t at = 0, end = strlen(text); at < end;) {
        uint32_t code = 0;
        size_t length = ncg_utf8_character((const uint8_t *)text + at, end - at, &code);
        at += NCG_MAX(length, 1);
        ncg_glyph glyph;
        if (!(length > 0 && code >= ' ' && find_glyph(pen, code, place.size, &glyph)) &&
            !find_glyph(pen, REPLACEMENT_CHARACTER, place.size, &glyph)) {
            continue;
        }
        if (width + glyph.advance > place.room) {
            break;
        }
        if (picture) {
            neocog_box box = {place.x + width + glyph.left, place.baseline - glyph.top, glyph.width,
                              glyph.height};
            paint(picture, box, place.colour, &glyph);
        }
        width += glyph.advance;
    }
    return width;
}

void ncg_draw_frame(ncg_picture *picture, neocog_box box, int line, ncg_colour colour)
{
    ncg_fill(picture, (neocog_box){box.x, box.y, box.width, line}, colour);
    ncg_fill(picture, (neocog_box){box.x, box.y + box.height - line, box.width, line}, colour);
    ncg_fill(picture, (neocog_box){box.x, box.y, line, box.height}, colour);
    ncg_fill(picture, (neocog_box){box.x + box.width - line, box.y, line, box.height}, colour);
}
