#include "neocog/picture/exposure.h"

/* The highlights are the brightest thousandth of a grid of pixels. A greater gain would show only
 * noise. */
enum { HIGHLIGHT_SHARE = 1000, DARK = 112, BRIGHT = 200, MAX_GAIN = 12 };

static int grid_step(int length)
{
    return length / NCG_EXPOSURE_SIDE + 1;
}

ncg_view ncg_exposure_grid(const ncg_picture *picture)
{
    ncg_view view = ncg_whole_view(picture);
    int across = grid_step(picture->width);
    int down = grid_step(picture->height);
    view.size = (ncg_size){(picture->width - 1) / across + 1, (picture->height - 1) / down + 1};
    view.across[0] = across;
    view.down[1] = down;
    view.orientation = 0;
    return view;
}

static int highlight_level(const ncg_picture *picture)
{
    int counts[256] = {0};
    int total = 0;
    for (int y = 0; y < picture->height; y += grid_step(picture->height)) {
        for (int x = 0; x < picture->width; x += grid_step(picture->width), total++) {
            const uint8_t *pixel = ncg_picture_at(picture, x, y);
            counts[NCG_MAX(pixel[0], pixel[picture->channels / 2])]++;
        }
    }
    int level = 255;
    for (int above = counts[level]; above <= total / HIGHLIGHT_SHARE && level > 0;) {
        above += counts[--level];
    }
    return level;
}

bool ncg_is_dark(const ncg_picture *picture)
{
    return highlight_level(picture) < DARK;
}

void ncg_brighten(ncg_picture *picture)
{
    int highlight = highlight_level(picture);
    if (highlight >= DARK) {
        return;
    }
    highlight = NCG_MAX(highlight, BRIGHT / MAX_GAIN);
    uint8_t levels[256];
    for (int level = 0; level < 256; level++) {
        levels[level] = (uint8_t)NCG_MIN((level * BRIGHT + highlight / 2) / highlight, 255);
    }
    const uint8_t *end = ncg_picture_at(picture, 0, picture->height);
    for (uint8_t *sample = picture->pixels; sample < end; sample++) {
        *sample = levels[*sample];
    }
}
