/* Networks and crops to test back ends on, made from seeds alone. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/half.h"
#include "base/random.h"
#include "kernels/neocognitron/reference/layers.h"
#include "neocog/neocog.h"
#include "tests/support/agreement.h"

#define DIVISIVE(planes, side, window, edge)                                                       \
    "[filter]\nplanes=" #planes "\nside=" #side "\nwindow=" #window "\nedge=" #edge                \
    "\noutput=divisive\nc=mean\nlearning=seed-cells\nrate=1e4\ncolumns=all\nactive=0.3\n"
#define SUBTRACTIVE(planes, side, window, edge, c)                                                 \
    "[filter]\nplanes=" #planes "\nside=" #side "\nwindow=" #window "\nedge=" #edge "\nc=" #c      \
    "\noutput=subtractive\ninhibition=0.1\nsoftness=0.3\nlearning=whitened-windows\n"              \
    "samples=500\nrounds=2\nridge=0.3\n"
#define POOL(side, window, output, d)                                                              \
    "[pool]\nside=" #side "\nwindow=" #window "\noutput=" #output "\nd=" d "\n"
#define CONTRAST "[contrast]\ngamma=0.7\nsurround=2\nspread=4.5\nfloor=0.3\n"
#define STRONGEST "[readout]\nkind=strongest-plane\n"
#define COSINE "[readout]\nkind=whitened-cosine\nrank=8\nlambda=1\nridge=1\nmirror=no\nmoves=\n"

// clang-format off
static const char *const edited[SAMPLE_NETWORKS - 2] = {
    "name=two-stages\n"
    DIVISIVE(13, 19, 5, inside) POOL(10, 3, saturating, "1 .5 .2 .9 1 .4 .1 .3 .8")
    DIVISIVE(17, 4, 6, inside) POOL(1, 4, saturating, "ones") STRONGEST,

    "name=four-stages\n"
    DIVISIVE(5, 28, 4, zeros) POOL(28, 2, saturating, "ones")
    DIVISIVE(33, 13, 3, inside) POOL(7, 5, rms, "ones")
    DIVISIVE(1, 7, 3, zeros) POOL(5, 3, saturating, "gaussian\nsigma=0.8")
    DIVISIVE(70, 1, 5, inside) POOL(1, 1, saturating, "ones") STRONGEST,

    "name=narrow\n" CONTRAST
    SUBTRACTIVE(21, 29, 5, zeros, ones) POOL(7, 9, rms, "gaussian\nsigma=0.5")
    "[mix]\nplanes=11\nridge=1\n" COSINE,

    "name=two-wide\n" CONTRAST
    SUBTRACTIVE(8, 26, 3, inside, 1 .5 .2 .9 1 .4 .1 .3 .8) POOL(13, 3, rms, "mean")
    SUBTRACTIVE(19, 9, 3, zeros, ones) POOL(3, 5, saturating, "ones") COSINE,

    "name=no-contrast\n"
    SUBTRACTIVE(3, 57, 9, zeros, ones) POOL(2, 57, rms, "gaussian\nsigma=1") STRONGEST,
};
// clang-format on

static void need(bool condition, const char *otherwise)
{
    if (!condition) {
        fprintf(stderr, "sample network: %s\n", otherwise);
        abort();
    }
}

static void draw_shapes(uint8_t *crop, ncg_random *random)
{
    float plane[NEOCOG_CROP_BYTES] = {0};
    for (int shape = 0; shape < 24; shape++) {
        float x = NEOCOG_SIDE * ncg_random_unit(random);
        float y = NEOCOG_SIDE * ncg_random_unit(random);
        float wide = 1.5F + 12 * ncg_random_unit(random);
        float tall = 1.5F + 12 * ncg_random_unit(random);
        float level = 190 * ncg_random_unit(random) - 100;
        for (int row = 0; row < NEOCOG_SIDE; row++) {
            for (int column = 0; column < NEOCOG_SIDE; column++) {
                float across = ((float)column - x) / wide;
                float down = ((float)row - y) / tall;
                float reach = across * across + down * down;
                plane[row * NEOCOG_SIDE + column] += level / (1 + reach * reach * reach);
            }
        }
    }
    for (int i = 0; i < NEOCOG_CROP_BYTES; i++) {
        crop[i] = (uint8_t)fminf(fmaxf(120 + plane[i] + 8 * ncg_random_unit(random), 0), 255);
    }
}

void sample_crops(uint8_t *crops, size_t count, uint64_t seed)
{
    ncg_random random = {seed};
    for (size_t i = 0; i < count; i++) {
        uint8_t *crop = crops + i * NEOCOG_CROP_BYTES;
        if (i % 16 < 13) {
            draw_shapes(crop, &random);
            continue;
        }
        memset(crop, i % 16 == 14 ? 0 : 173, NEOCOG_CROP_BYTES);
        for (int k = 0; i % 16 == 13 && k < NEOCOG_CROP_BYTES; k++) {
            crop[k] = (uint8_t)ncg_random_bits(&random);
        }
    }
}

/* Copies the window of a random cell into `x`, as [plane][row][column]. */
static void take_window(const ncg_plan *plan, const ncg_layer *layer, const float *cells, float *x,
                        ncg_random *random)
{
    const ncg_layer *input = &plan->layers[layer->input];
    int top = layer->start[ncg_random_below(random, (size_t)layer->side)];
    int left = layer->start[ncg_random_below(random, (size_t)layer->side)];
    for (int plane = 0; plane < input->planes; plane++) {
        for (int row = top; row < top + layer->window; row++) {
            for (int column = left; column < left + layer->window; column++) {
                bool inside = row >= 0 && row < input->side && column >= 0 && column < input->side;
                *x++ = inside ? cells[(plane * input->side + row) * input->side + column] : 0;
            }
        }
    }
}

/* As if the plane had learned one window, at a rate from 10⁴ to 10⁶. */
static void seed_divisive(const ncg_plan *plan, const ncg_stage *stage, int plane, float *a,
                          ncg_random *random)
{
    const ncg_layer *layer = &plan->layers[stage->filter];
    const float *c = plan->layers[layer->filter.inhibitor].inhibition.c;
    float rate = 1e4F * powf(100, ncg_random_unit(random));
    float squares = 0;
    for (size_t i = 0; i < ncg_plan_connections(plan, layer); i++) {
        float x = a[i] + 0.02F * ncg_random_unit(random);
        a[i] = rate * c[i % (size_t)(layer->window * layer->window)] * x;
        squares += a[i] / rate * x;
    }
    stage->b[plane] = rate * sqrtf(squares);
    stage->theta[plane] = (layer->stage == 1 ? 0.93F : 0.45F) + 0.05F * ncg_random_unit(random);
}

static void scale_to_length(float *values, size_t count, float length)
{
    float squares = 0;
    for (size_t i = 0; i < count; i++) {
        squares += values[i] * values[i];
    }
    for (size_t i = 0; i < count; i++) {
        values[i] *= length / sqrtf(squares);
    }
}

static void add_noise(float *values, size_t count, float size, ncg_random *random)
{
    for (size_t i = 0; i < count; i++) {
        values[i] += size * (2 * ncg_random_unit(random) - 1);
    }
}

static void seed_stage(const ncg_plan *plan, const ncg_stage *stage, float *const *cells,
                       ncg_random *random)
{
    const ncg_layer *layer = &plan->layers[stage->filter];
    size_t connections = ncg_plan_connections(plan, layer);
    /* Of many planes, the last stays unused. */
    for (int plane = 0; plane < layer->planes - (layer->planes > 8); plane++) {
        float *a = stage->a + (size_t)plane * connections;
        take_window(plan, layer, cells[layer->input], a, random);
        if (stage->b) {
            seed_divisive(plan, stage, plane, a, random);
        } else {
            add_noise(a, connections, 0.2F, random);
            scale_to_length(a, connections, 1);
        }
    }
}

/* Rows of a given length, each noise plus up to `share` of the vector `towards`. */
static uint16_t *take_rows(ncg_arena *arena, int rows, size_t features, float length,
                           const float *towards, float share, ncg_random *random)
{
    uint16_t *halves = NCG_TAKE(arena, uint16_t, (size_t)rows * features);
    float *row = NCG_TAKE(arena, float, features);
    need(!arena->failed, "out of memory");
    for (size_t r = 0; r < (size_t)rows; r++) {
        memcpy(row, towards, features * sizeof *row);
        scale_to_length(row, features, share * (2 * ncg_random_unit(random) - 0.7F));
        add_noise(row, features, sqrtf(3.0F / (float)features), random);
        scale_to_length(row, features, length);
        for (size_t i = 0; i < features; i++) {
            halves[r * features + i] = ncg_half_from_float(row[i]);
        }
    }
    return halves;
}

static void seed_readout(ncg_network *network, int outputs, const float *u, ncg_random *random)
{
    ncg_arena *arena = &network->arena;
    size_t features = ncg_layer_cells(ncg_plan_last(&network->plan));
    bool cosine = network->readout == NCG_READOUT_COSINE;
    ncg_readout *readout = &network->plan.readout;
    *readout = (ncg_readout){.kind = network->readout,
                             .outputs = outputs,
                             .answers = cosine ? outputs + 3 : (int)features};
    int32_t *owner = NCG_TAKE(arena, int32_t, readout->answers);
    float *mean = NCG_TAKE(arena, float, features);
    need(!arena->failed, "out of memory");
    for (int i = 0; i < readout->answers; i++) {
        owner[i] = i == outputs + 1 ? -1 : i % outputs;
    }
    readout->owner = owner;
    if (cosine) {
        for (size_t i = 0; i < features; i++) {
            mean[i] = u[i] * (0.3F + 0.4F * ncg_random_unit(random));
        }
        readout->mean = mean;
        readout->rank = features > 2000 ? 256 : (int)features / 20;
        readout->basis = take_rows(arena, readout->rank, features, 0.9F, u, 0.08F, random);
        readout->templates = take_rows(arena, readout->answers, features, 1, u, 1, random);
    }
}

void sample_weights(ncg_network *network, int outputs, uint64_t seed)
{
    const ncg_plan *plan = &network->plan;
    ncg_random random = {seed};
    uint8_t crop[NEOCOG_CROP_BYTES];
    draw_shapes(crop, &random);
    ncg_arena scratch = {0};
    float *cells[NCG_MAX_LAYERS] = {0};
    for (int i = 0; i < plan->layer_count; i++) {
        const ncg_layer *layer = &plan->layers[i];
        cells[i] = NCG_TAKE(&scratch, float, ncg_layer_cells(layer));
        need(!scratch.failed, "out of memory");
        if (ncg_layer_has_s_cells(layer)) {
            seed_stage(plan, &network->stages[layer->stage - 1], cells, &random);
        } else if (ncg_layer_is_linear(layer)) {
            add_noise(network->mix, ncg_layer_weights(plan, layer), 0.3F, &random);
        }
        ncg_reference_layer(plan, i, crop, cells);
    }
    seed_readout(network, outputs, cells[plan->layer_count - 1], &random);
    ncg_arena_release(&scratch);
}

void sample_network(int which, int outputs, ncg_network *network)
{
    ncg_error error;
    neocog_status status =
        which > SAMPLE_ROBUST
            ? ncg_network_compile(network, edited[which - 2], "sample", &error)
            : ncg_network_load(network, which == SAMPLE_CHAPTER ? "chapter" : "robust", &error);
    need(status == NEOCOG_OK, error.text);
    sample_weights(network, outputs, (uint64_t)which);
}
