#include "neocog/draw/modules/freetype.h"

#include <ft2build.h>
#include FT_FREETYPE_H
#include <stdlib.h>

/* Threads may not share a library, so each font has its own. */
struct ncg_font {
    FT_Library library;
    FT_Face face;
};

static void close_font(ncg_font *font)
{
    if (font) {
        FT_Done_FreeType(font->library);
        free(font);
    }
}

static ncg_font *open_font(const char *path)
{
    ncg_font *font = calloc(1, sizeof *font);
    if (font && FT_Init_FreeType(&font->library) == 0 &&
        FT_New_Face(font->library, path, 0, &font->face) == 0 && FT_IS_SCALABLE(font->face)) {
        return font;
    }
    close_font(font);
    return NULL;
}

static bool render(ncg_font *font, uint32_t code, int size, ncg_glyph *glyph)
{
    FT_UInt index = FT_Get_Char_Index(font->face, code);
    if (index == 0 || FT_Set_Pixel_Sizes(font->face, 0, (FT_UInt)size) != 0 ||
        FT_Load_Glyph(font->face, index, FT_LOAD_RENDER | FT_LOAD_NO_BITMAP) != 0) {
        return false;
    }
    FT_GlyphSlot slot = font->face->glyph;
    *glyph = (ncg_glyph){.coverage = slot->bitmap.buffer,
                         .width = (int)slot->bitmap.width,
                         .height = (int)slot->bitmap.rows,
                         .stride = slot->bitmap.pitch,
                         .left = slot->bitmap_left,
                         .top = slot->bitmap_top,
                         .advance = (int)((slot->advance.x + 32) / 64)};
    return true;
}

NCG_MODULE_TABLE ncg_freetype neocog_module = {
    {NCG_FREETYPE_VERSION, "FreeType"}, open_font, render, close_font};
