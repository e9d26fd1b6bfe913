#include "kernels/neocognitron/cpu/spectrum.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STRIP_VECTORS = 3, MAX_SPECTRUM_FLOATS = 1 << 24 };

/* Reading a weight from the last-level cache takes about as long as this many multiplications. */
enum { WEIGHT_COST = 8 };

/* The transforms' products are short, and run at less than the full rate. */
static const double LEAST_GAIN = 1.5;

/* Those that are not another's conjugate. */
static int frequencies(int size)
{
    return (size * size + (size % 2 ? 1 : 4)) / 2;
}

/* False if it takes too many tiles. */
static bool lay_tiles(const ncg_layer *layer, ncg_span cells, ncg_tiling *tiling)
{
    const int *start = layer->start + cells.first;
    for (int first = 0, end = 0; first < cells.count; first = end) {
        while (end < cells.count && start[end] + layer->window <= start[first] + tiling->size) {
            end++;
        }
        if (tiling->count == NCG_MAX_TILES) {
            return false;
        }
        ncg_span read = {start[first], start[end - 1] + layer->window - start[first]};
        tiling->tiles[tiling->count++] = (ncg_tile){{first, end - first}, read};
    }
    return true;
}

ncg_tiling ncg_choose_tiling(const ncg_plan *plan, const ncg_layer *layer, ncg_span cells)
{
    double inputs = plan->layers[layer->input].planes;
    double least = (double)cells.count * cells.count * layer->planes *
                   (double)ncg_plan_connections(plan, layer) / LEAST_GAIN;
    ncg_tiling best = {0};
    for (int size = layer->window + 1; size <= NCG_MAX_TILE; size++) {
        ncg_tiling tiling = {.size = size};
        double weights = frequencies(size) * inputs * 2 * layer->planes;
        if (!lay_tiles(layer, cells, &tiling) || weights > MAX_SPECTRUM_FLOATS) {
            continue;
        }
        int tiles = tiling.count * tiling.count;
        double cost = weights * NCG_MAX(2 * tiles, WEIGHT_COST) +
                      tiles * size * size * size * (2 * inputs + layer->planes);
        if (cost < least) {
            least = cost;
            best = tiling;
        }
    }
    return best;
}

/* cos and sin of 2π·turns/size. Their zeros are exact, or products of them would be subnormal. */
static double wave(int size, int turns, bool sine)
{
    double angle = 2 * M_PI * turns / size;
    double value = sine ? sin(angle) : cos(angle);
    return fabs(value) < 1e-9 ? 0 : value;
}

float ncg_basis(int size, int slot, int n)
{
    return (float)wave(size, (slot + 1) / 2 * n, slot > 0 && slot % 2 == 0);
}

/* Two rows of [window][window], whose products with a window are its spectrum's two parts. */
static void fill_waves(int size, int window, int u, int v, float *waves)
{
    bool real = ncg_slots(size, u).count == 1 && ncg_slots(size, abs(v)).count == 1;
    double scale = (real ? 1.0 : 2.0) / (size * size);
    int area = window * window;
    for (int i = 0; i < area; i++) {
        int turns = u * (i / window) + v * (i % window);
        waves[i] = (float)(scale * wave(size, turns, false));
        waves[area + i] = (float)(-scale * wave(size, turns, true));
    }
}

/* Gives each frequency its waves and its place, in the order in which they are used. */
static void list_frequencies(ncg_spectra *spectra, int size, int window, const float *weights,
                             float *waves)
{
    for (int u = 0; u <= size / 2; u++) {
        for (int v = 0; v <= size / 2; v++) {
            int signs = NCG_MIN(ncg_slots(size, u).count, ncg_slots(size, v).count);
            for (int sign = 0; sign < signs; sign++) {
                spectra->weights[u][v][sign] = weights;
                fill_waves(size, window, u, sign ? -v : v, waves);
                weights += (size_t)spectra->input_planes * spectra->width;
                waves += 2 * window * window;
            }
        }
    }
}

/* `parts` is [real, imaginary][pitch], with room to be joined. */
static void scatter(const ncg_spectra *spectra, const ncg_connections *c, int input, float *parts,
                    float *weights)
{
    int planes = c->layer->planes;
    memmove(parts + planes, parts + c->pitch, c->pitch * sizeof *parts);
    memset(parts + planes + c->pitch, 0, (c->pitch - planes) * sizeof *parts);
    for (int i = 0; i < spectra->strips; i++) {
        ncg_span strip = ncg_strip(spectra, i);
        memcpy(weights + strip.first * c->input_planes + input * strip.count, parts + strip.first,
               strip.count * sizeof *parts);
    }
}

void ncg_transform_weights(ncg_program *program, const ncg_connections *connections, int size,
                           ncg_spectra *spectra)
{
    const ncg_connections *c = connections;
    spectra->input_planes = c->input_planes;
    spectra->lanes = program->isa->lanes;
    spectra->width = ncg_round_up(2 * c->layer->planes, spectra->lanes);
    spectra->strips = (spectra->width / spectra->lanes + STRIP_VECTORS - 1) / STRIP_VECTORS;

    int count = frequencies(size);
    int area = c->layer->window * c->layer->window;
    size_t each = (size_t)c->input_planes * spectra->width;
    float *weights = ncg_program_floats(program, count * each);
    float *waves = NCG_TAKE(&program->arena, float, 2 * count * area);
    float *parts = NCG_TAKE(&program->arena, float, 2 * count * c->pitch);
    int *offsets = NCG_TAKE(&program->arena, int, 2 * count);
    if (!weights || !waves || !parts || !offsets) {
        return;
    }
    list_frequencies(spectra, size, c->layer->window, weights, waves);
    for (int i = 0; i < 2 * count; i++) {
        offsets[i] = i * area;
    }
    for (int input = 0; input < c->input_planes; input++) {
        program->isa->product(&(ncg_product){
            .x = waves,
            .offsets = offsets,
            .cells = 2 * count,
            .rows = 1,
            .run = area,
            .a = c->a + (size_t)input * c->pitch,
            .width = c->pitch,
            .a_stride = c->input_planes * c->pitch,
            .sums = parts,
            .sums_stride = c->pitch,
        });
        for (int i = 0; i < count; i++) {
            scatter(spectra, c, input, parts + 2 * i * c->pitch, weights + i * each);
        }
    }
}
