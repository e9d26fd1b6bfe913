#include "neocog/picture/view.h"

#include <math.h>
#include <string.h>

#include "kernels/picture/gpu.h"
#include "neocog/picture/shrink.h"

/* Places have 16 bits after the point, and weights 6, so that a pixel's three weighted sums fit
 * side by side in 64 bits. */
enum { PLACE_BITS = 16, WEIGHT_BITS = 6, LANE_BITS = 21 };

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

typedef uint8_t eight_bytes __attribute__((vector_size(8)));
typedef uint16_t eight_levels __attribute__((vector_size(16)));
typedef uint32_t four_sums __attribute__((vector_size(16)));

static inline eight_levels levels_at(const uint8_t *pixel)
{
    eight_bytes bytes;
    memcpy(&bytes, pixel, sizeof bytes);
    return __builtin_convertvector(bytes, eight_levels);
}

/* Whether blend_colours() may read two rows of eight bytes there. */
static inline bool is_well_inside(const ncg_picture *source, int64_t x, int64_t y)
{
    return x >= 0 && y >= 0 && x >> PLACE_BITS < source->width - 2 &&
           y >> PLACE_BITS < source->height - 1;
}

/* The same as sample() for colour, with both pixels of a row in one vector. */
static inline void blend_colours(const ncg_picture *source, int64_t x, int64_t y, uint8_t *colours)
{
    enum { ONE = 1 << WEIGHT_BITS };
    uint32_t right = (uint64_t)x >> (PLACE_BITS - WEIGHT_BITS) & (ONE - 1);
    uint16_t lower = (uint64_t)y >> (PLACE_BITS - WEIGHT_BITS) & (ONE - 1);
    const uint8_t *above = ncg_picture_at(source, (int)(x >> PLACE_BITS), (int)(y >> PLACE_BITS));
    eight_levels both = levels_at(above) * (uint16_t)(ONE - lower) +
                        levels_at(above + (size_t)3 * source->width) * lower;
    four_sums sums = (four_sums){both[0], both[1], both[2], both[3]} * (ONE - right) +
                     (four_sums){both[3], both[4], both[5], both[6]} * right + ONE * ONE / 2;
    sums >>= 2 * WEIGHT_BITS;
    for (int channel = 0; channel < 3; channel++) {
        colours[channel] = (uint8_t)sums[channel];
    }
}

static inline void sample_all(ncg_picture source, int channels, const ncg_view *map,
                              ncg_picture target)
{
    const double rounding = 0.5 / (1 << WEIGHT_BITS);
    int64_t step[2] = {fixed(map->across[0]), fixed(map->across[1])};
    uint8_t *to = target.pixels;
    for (int row = 0; row < target.height; row++) {
        int64_t x = fixed(map->first[0] + row * map->down[0] + rounding);
        int64_t y = fixed(map->first[1] + row * map->down[1] + rounding);
        for (int column = 0; column < target.width; column++, x += step[0], y += step[1]) {
            uint8_t colours[3] = {NCG_VIEW_OUTSIDE, NCG_VIEW_OUTSIDE, NCG_VIEW_OUTSIDE};
            if (channels == 3 && is_well_inside(&source, x, y)) {
                blend_colours(&source, x, y, colours);
            } else if (is_inside(x, source.width) && is_inside(y, source.height)) {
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

ncg_view ncg_view_of_box(const ncg_picture *source, neocog_box box, ncg_size shrunk,
                         int orientation)
{
    ncg_view view = {source, box, shrunk, shrunk, .orientation = NCG_MAX(orientation, 1)};
    ncg_turning turning = ncg_turning_of(orientation);
    view.first[0] = turning.right_to_left ? shrunk.width - 1 : 0;
    view.first[1] = turning.bottom_up ? shrunk.height - 1 : 0;
    (turning.transposed ? view.down : view.across)[0] = turning.right_to_left ? -1 : 1;
    (turning.transposed ? view.across : view.down)[1] = turning.bottom_up ? -1 : 1;
    view.size = turning.transposed ? (ncg_size){shrunk.height, shrunk.width} : shrunk;
    return view;
}

ncg_view ncg_whole_view(const ncg_picture *source)
{
    return ncg_view_of_box(source, (neocog_box){0, 0, source->width, source->height},
                           (ncg_size){source->width, source->height}, 1);
}

static bool shrink(ncg_warper *warper, const ncg_view *view, ncg_picture *shrunk)
{
    return ncg_picture_shape(shrunk, view->shrunk.width, view->shrunk.height,
                             view->source->channels) &&
           ncg_shrink(&warper->scratch, view->source, view->box, shrunk);
}

NCG_WIDE_VECTORS
bool ncg_draw_view(ncg_warper *warper, const ncg_view *view, ncg_picture *target)
{
    if (view->orientation) {
        return shrink(warper, view, target) && ncg_turn_upright(target, view->orientation);
    }
    const ncg_picture *source = view->source;
    if (view->shrunk.width != source->width || view->shrunk.height != source->height) {
        if (!shrink(warper, view, &warper->shrunk)) {
            return false;
        }
        source = &warper->shrunk;
    }
    if (source->channels == 1) {
        sample_all(*source, 1, view, *target);
    } else {
        sample_all(*source, 3, view, *target);
    }
    return true;
}

void ncg_warper_release(ncg_warper *warper)
{
    ncg_picture_release(&warper->shrunk);
    ncg_buffer_release(&warper->scratch);
}
