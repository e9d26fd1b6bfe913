#include "neocog/face/warp.h"

#include <math.h>

#include "neocog/picture/shrink.h"

/* Bilinear sampling blurs enough by itself up to this many source pixels to one of the target. */
static const double MOST_STEP = 1.3;

/* Places have 16 bits after the point, and weights 6, so that a pixel's three weighted sums fit
 * side by side in 64 bits. */
enum { PLACE_BITS = 16, WEIGHT_BITS = 6, LANE_BITS = 21 };

/* Detectors find a face that the edge cuts far more often against grey than against streaks of the
 * edge's own pixels. */
enum { OUTSIDE = 120 };

/* For x and for y: where the target's first pixel lies in the source, and the steps from it. */
typedef struct {
    double first[2], across[2], down[2];
} affine;

static int64_t fixed(double place)
{
    return llround(place * (1 << PLACE_BITS));
}

static inline bool is_inside(int64_t place, int length)
{
    return (uint64_t)(place + (1 << (PLACE_BITS - 1))) <= (uint64_t)length << PLACE_BITS;
}

static inline uint64_t lanes_of(const uint8_t *pixel, int channels)
{
    return channels == 1
               ? pixel[0]
               : pixel[0] | (uint64_t)pixel[1] << LANE_BITS | (uint64_t)pixel[2] << 2 * LANE_BITS;
}

static inline void sample(const ncg_picture *source, int channels, int64_t x, int64_t y,
                          uint8_t *colours)
{
    const uint64_t one = 1 << WEIGHT_BITS;
    x = NCG_MAX(NCG_MIN(x, (int64_t)(source->width - 1) << PLACE_BITS), 0);
    y = NCG_MAX(NCG_MIN(y, (int64_t)(source->height - 1) << PLACE_BITS), 0);
    uint64_t right = (uint64_t)x >> (PLACE_BITS - WEIGHT_BITS) & (one - 1);
    uint64_t lower = (uint64_t)y >> (PLACE_BITS - WEIGHT_BITS) & (one - 1);
    const uint8_t *above =
        source->pixels + ((y >> PLACE_BITS) * source->width + (x >> PLACE_BITS)) * channels;
    const uint8_t *below = above + (lower ? source->width * channels : 0);
    int next = right ? channels : 0;
    uint64_t top =
        (one - right) * lanes_of(above, channels) + right * lanes_of(above + next, channels);
    uint64_t bottom =
        (one - right) * lanes_of(below, channels) + right * lanes_of(below + next, channels);
    uint64_t sum = (one - lower) * top + lower * bottom +
                   one * one / 2 * lanes_of((const uint8_t[]){1, 1, 1}, channels);
    for (int channel = 0; channel < channels; channel++) {
        colours[channel] = (uint8_t)(sum >> (channel * LANE_BITS + 2 * WEIGHT_BITS));
    }
}

static inline void sample_all(ncg_picture source, int channels, const affine *map,
                              ncg_picture target)
{
    const double rounding = 0.5 / (1 << WEIGHT_BITS);
    int64_t step[2] = {fixed(map->across[0]), fixed(map->across[1])};
    uint8_t *to = target.pixels;
    for (int row = 0; row < target.height; row++) {
        int64_t x = fixed(map->first[0] + row * map->down[0] + rounding);
        int64_t y = fixed(map->first[1] + row * map->down[1] + rounding);
        for (int column = 0; column < target.width; column++, x += step[0], y += step[1]) {
            uint8_t colours[3] = {OUTSIDE, OUTSIDE, OUTSIDE};
            if (is_inside(x, source.width) && is_inside(y, source.height)) {
                sample(&source, channels, x, y, colours);
            }
            if (target.channels == 1) {
                *to++ = channels == 1 ? colours[0] : ncg_grey(colours[0], colours[1], colours[2]);
                continue;
            }
            for (int channel = 0; channel < 3; channel++) {
                *to++ = colours[channels == 1 ? 0 : channel];
            }
        }
    }
}

/* The pixels that the region touches, with a margin; one at least. */
static neocog_box bounds_of(ncg_region region, double margin, const ncg_picture *source)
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

bool ncg_warp_region(ncg_warper *warper, const ncg_picture *source, ncg_region region,
                     ncg_picture *target)
{
    double step = region.width / target->width;
    double centre[2] = {region.x, region.y};
    double scale[2] = {1, 1};
    if (step > MOST_STEP) {
        neocog_box box = bounds_of(region, step, source);
        ncg_picture *shrunk = &warper->shrunk;
        if (!ncg_picture_shape(shrunk, (int)ceil(box.width / step), (int)ceil(box.height / step),
                               source->channels) ||
            !ncg_shrink(&warper->scratch, source, box, shrunk)) {
            return false;
        }
        scale[0] = (double)shrunk->width / box.width;
        scale[1] = (double)shrunk->height / box.height;
        centre[0] -= box.x;
        centre[1] -= box.y;
        source = shrunk;
    }
    double cosine = step * cos(region.angle);
    double sine = step * sin(region.angle);
    affine map = {.across = {cosine * scale[0], sine * scale[1]},
                  .down = {-sine * scale[0], cosine * scale[1]}};
    for (int i = 0; i < 2; i++) {
        map.first[i] = centre[i] * scale[i] - 0.5 - map.across[i] * (target->width - 1) / 2 -
                       map.down[i] * (target->height - 1) / 2;
    }
    if (source->channels == 1) {
        sample_all(*source, 1, &map, *target);
    } else {
        sample_all(*source, 3, &map, *target);
    }
    return true;
}

void ncg_warper_release(ncg_warper *warper)
{
    ncg_picture_release(&warper->shrunk);
    ncg_buffer_release(&warper->scratch);
}
