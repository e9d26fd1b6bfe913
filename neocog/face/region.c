#include "neocog/face/region.h"

#include <math.h>

/* Each way, for one pixel of the target. */
enum { MAX_SAMPLES = 8 };

ncg_region ncg_region_from(ncg_region outer, ncg_region inner)
{
    double cosine = outer.width * cos(outer.angle);
    double sine = outer.width * sin(outer.angle);
    return (ncg_region){outer.x + cosine * inner.x - sine * inner.y,
                        outer.y + sine * inner.x + cosine * inner.y, outer.width * inner.width,
                        outer.width * inner.height, outer.angle + inner.angle};
}

ncg_region ncg_region_within(ncg_region outer, ncg_region region)
{
    region.x -= outer.x;
    region.y -= outer.y;
    return ncg_region_from((ncg_region){.width = 1 / outer.width, .angle = -outer.angle}, region);
}

ncg_region ncg_placement(ncg_region region, ncg_size view)
{
    double pixel = 1.0 / view.width;
    return ncg_region_from(region, (ncg_region){-0.5, -0.5 * view.height * pixel, pixel, pixel, 0});
}

neocog_box ncg_bounds_of(ncg_region region, double margin, const ncg_picture *source)
{
    double cosine = fabs(cos(region.angle));
    double sine = fabs(sin(region.angle));
    double across = (region.width * cosine + region.height * sine) / 2 + margin;
    double down = (region.width * sine + region.height * cosine) / 2 + margin;
    int left = (int)fmin(fmax(region.x - across, 0), source->width - 1);
    int top = (int)fmin(fmax(region.y - down, 0), source->height - 1);
    int right = (int)fmax(fmin(ceil(region.x + across), source->width), left + 1);
    int bottom = (int)fmax(fmin(ceil(region.y + down), source->height), top + 1);
    return (neocog_box){left, top, right - left, bottom - top};
}

ncg_view ncg_view_of_region(const ncg_picture *source, ncg_region region, ncg_size size)
{
    /* Bilinear sampling blurs enough by itself up to this many source pixels to one of the view. */
    const double most_step = 1.3;
    double step = region.width / size.width;
    ncg_view view = {source,
                     {0, 0, source->width, source->height},
                     {source->width, source->height},
                     .size = size};
    if (step > most_step) {
        view.box = ncg_bounds_of(region, step, source);
        view.shrunk =
            (ncg_size){(int)ceil(view.box.width / step), (int)ceil(view.box.height / step)};
    }
    double centre[2] = {region.x - view.box.x, region.y - view.box.y};
    double scale[2] = {(double)view.shrunk.width / view.box.width,
                       (double)view.shrunk.height / view.box.height};
    double across[2] = {step * cos(region.angle), step * sin(region.angle)};
    double down[2] = {-across[1], across[0]};
    for (int i = 0; i < 2; i++) {
        view.across[i] = across[i] * scale[i];
        view.down[i] = down[i] * scale[i];
        view.first[i] = centre[i] * scale[i] - 0.5 - view.across[i] * (size.width - 1) / 2 -
                        view.down[i] * (size.height - 1) / 2;
    }
    return view;
}

/* Bilinear, with pixels at whole numbers. */
static inline float sample(const ncg_picture *source, float x, float y)
{
    x = NCG_MAX(NCG_MIN(x, (float)(source->width - 1)), 0);
    y = NCG_MAX(NCG_MIN(y, (float)(source->height - 1)), 0);
    int left = (int)x;
    int top = (int)y;
    const uint8_t *above = source->pixels + (size_t)top * source->width + left;
    const uint8_t *below = above + (top + 1 < source->height ? source->width : 0);
    int right = left + 1 < source->width;
    float upper = above[0] + (x - (float)left) * (float)(above[right] - above[0]);
    float lower = below[0] + (x - (float)left) * (float)(below[right] - below[0]);
    return upper + (y - (float)top) * (lower - upper);
}

/* A target pixel is the mean of a grid of samples, which lie about a source pixel apart. */
void ncg_cut_region(const ncg_picture *source, ncg_region region, ncg_picture *target)
{
    double wide = region.width / target->width;
    double tall = region.height / target->height;
    int samples = (int)fmax(fmin(round(fmax(wide, tall)), MAX_SAMPLES), 1);
    float across[2] = {wide * cos(region.angle) / samples, wide * sin(region.angle) / samples};
    float down[2] = {-tall * sin(region.angle) / samples, tall * cos(region.angle) / samples};
    float centre[2] = {region.x - 0.5, region.y - 0.5};
    float left = (float)(1 - target->width * samples) / 2;
    float top = (float)(1 - target->height * samples) / 2;
    float weight = 1 / (float)(samples * samples);
    uint8_t *to = target->pixels;
    for (int y = 0; y < target->height * samples; y += samples) {
        for (int x = 0; x < target->width * samples; x += samples) {
            float sum = 0;
            for (int row = y; row < y + samples; row++) {
                for (int column = x; column < x + samples; column++) {
                    float u = left + (float)column;
                    float v = top + (float)row;
                    sum += sample(source, centre[0] + u * across[0] + v * down[0],
                                  centre[1] + u * across[1] + v * down[1]);
                }
            }
            *to++ = (uint8_t)(sum * weight + 0.5F);
        }
    }
}
