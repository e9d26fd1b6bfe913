/* The work that `bench classic` times. All of it is drawn from a fixed seed. */
#include <math.h>
#include <stdlib.h>

#include "programs/cli/bench/classic.h"
#include "programs/cli/bench/onnx_writer.h"
#include "programs/cli/console.h"

enum { ROWS = 100000, COLUMNS = 64, CLUSTERS = 10 };

static size_t share_of(size_t count, double share)
{
    return (size_t)ceil((double)count * share);
}

/* Each row is of the next cluster in turn, and its numbers lie between 0 and 1. With `labelled`,
 * the last is that cluster. The caller frees the values, also after a failure. */
static neocog_status draw_table(neocog_context *context, size_t rows, size_t columns, bool labelled,
                                float **values, neocog_table **table)
{
    *table = NULL;
    *values = malloc((rows + CLUSTERS) * columns * sizeof **values);
    if (!*values) {
        cli_out_of_memory();
        return NEOCOG_ERROR_MEMORY;
    }
    uint32_t seed = 1;
    float *centres = *values + rows * columns;
    for (size_t i = 0; i < CLUSTERS * columns; i++) {
        centres[i] = 0.5F + 0.2F * cli_next_noise(&seed);
    }
    for (size_t row = 0; row < rows; row++) {
        float *x = *values + row * columns;
        for (size_t k = 0; k < columns; k++) {
            x[k] = centres[row % CLUSTERS * columns + k] + 0.3F * cli_next_noise(&seed);
        }
        x[columns - 1] = labelled ? (float)(row % CLUSTERS) : x[columns - 1];
    }
    return neocog_table_of_floats(context, *values, rows, (int)columns, table);
}

typedef struct {
    float *values;
    neocog_table *table, *answers;
    neocog_classic *network;
} held;

static neocog_status release(held *self, neocog_status status)
{
    neocog_classic_free(self->network);
    neocog_table_free(self->answers);
    neocog_table_free(self->table);
    free(self->values);
    return status;
}

static neocog_status run_som(neocog_context *context, double share, cli_classic_run *run)
{
    held self = {0};
    size_t rows = share_of(ROWS, share);
    int passes = share < 0.01 ? 2 : 20;
    neocog_som_options options = {sizeof options, 50, 50, .passes = passes};
    neocog_status status = draw_table(context, rows, COLUMNS, false, &self.values, &self.table);
    double start = cli_seconds();
    if (status == NEOCOG_OK &&
        (status = neocog_som_learn(context, self.table, &options, &self.network)) == NEOCOG_OK) {
        *run = (cli_classic_run){cli_seconds() - start, (double)rows * (passes + 2),
                                 neocog_classic_figure(self.network, "quantization_error")};
    }
    return release(&self, status);
}

static neocog_status run_mlp(neocog_context *context, double share, cli_classic_run *run)
{
    held self = {0};
    size_t rows = share_of(ROWS, share) + CLUSTERS;
    neocog_mlp_options options = {sizeof options, "784-512-10", .target = "last",
                                  .unscaled = 1,  .test = -1,   .passes = share < 0.01 ? 1 : 5,
                                  .batch = 1024,  .rate = 0.001};
    neocog_status status = draw_table(context, rows, 784 + 1, true, &self.values, &self.table);
    if (status == NEOCOG_OK &&
        (status = neocog_mlp_learn(context, self.table, &options, &self.network)) == NEOCOG_OK) {
        *run = (cli_classic_run){neocog_classic_figure(self.network, "seconds"),
                                 (double)rows * options.passes,
                                 *neocog_classic_array(self.network, "losses", NULL, NULL)};
    }
    return release(&self, status);
}

static neocog_status run_hopfield(neocog_context *context, double share, cli_classic_run *run)
{
    enum { NEURONS = 4096, PATTERNS = 400, PROBES = 4096 };
    size_t probes = share_of(PROBES, share);
    held self = {.values = malloc(sizeof(float) * PATTERNS * NEURONS)};
    int8_t *states = calloc(probes, NEURONS);
    neocog_recollection *results = calloc(probes, sizeof *results);
    neocog_status status = NEOCOG_ERROR_MEMORY;
    if (self.values && states && results) {
        uint32_t seed = 1;
        for (size_t i = 0; i < (size_t)PATTERNS * NEURONS; i++) {
            self.values[i] = cli_next_noise(&seed);
        }
        for (size_t i = 0; i < probes * NEURONS; i++) {
            bool kept = cli_next_noise(&seed) > -0.6F;
            states[i] = (int8_t)((self.values[i % ((size_t)PATTERNS * NEURONS)] > 0) == kept);
        }
        status = neocog_table_of_floats(context, self.values, PATTERNS, NEURONS, &self.table);
    } else {
        cli_out_of_memory();
    }
    neocog_hopfield_options options = {sizeof options, .hebb = 1};
    double start = cli_seconds();
    if (status == NEOCOG_OK && (status = neocog_hopfield_learn(context, self.table, &options,
                                                               &self.network)) == NEOCOG_OK) {
        status = neocog_hopfield_recall(context, self.network, states, probes, results);
    }
    *run = (cli_classic_run){.seconds = cli_seconds() - start};
    for (size_t i = 0; status == NEOCOG_OK && i < probes; i++) {
        run->work += results[i].steps + 1;
        run->result += results[i].overlap;
    }
    free(states);
    free(results);
    return release(&self, status);
}

/* The work is the meetings of a row and a category, and the result is the sum of the labels. */
static neocog_status learn_art(neocog_context *context, double share, held *self,
                               cli_classic_run *run)
{
    size_t rows = share_of(ROWS, share);
    neocog_art_options options = {sizeof options, .vigilance = 0.4};
    neocog_status status = draw_table(context, rows, COLUMNS, false, &self->values, &self->table);
    double start = cli_seconds();
    if (status == NEOCOG_OK) {
        status = neocog_art_learn(context, self->table, &options, &self->network);
    }
    *run = (cli_classic_run){.seconds = cli_seconds() - start};
    double categories = 0;
    for (size_t row = 0; status == NEOCOG_OK && row < rows; row++) {
        double label = neocog_classic_array(self->network, "labels", NULL, NULL)[row];
        categories = fmax(categories, label + 1);
        run->work += categories;
        run->result += label;
    }
    return status;
}

static neocog_status run_art_learning(neocog_context *context, double share, cli_classic_run *run)
{
    held self = {0};
    return release(&self, learn_art(context, share, &self, run));
}

static neocog_status run_art_recall(neocog_context *context, double share, cli_classic_run *run)
{
    held self = {0};
    neocog_status status = learn_art(context, share, &self, run);
    double start = cli_seconds();
    if (status == NEOCOG_OK) {
        status = neocog_classic_apply(context, self.network, self.table, &self.answers);
    }
    *run = (cli_classic_run){.seconds = cli_seconds() - start};
    for (size_t row = 0; status == NEOCOG_OK && row < neocog_table_rows(self.table); row++) {
        run->work += neocog_classic_figure(self.network, "categories");
        run->result += neocog_table_number(self.answers, row, 0);
    }
    return release(&self, status);
}

/* The plain loops visit every cell in every step. */
static neocog_status run_segment(neocog_context *context, double share, cli_classic_run *run)
{
    enum { SIDE = 512 };
    static uint8_t pixels[SIDE * SIDE];
    int side = (int)share_of(SIDE, sqrt(share));
    uint32_t seed = 1;
    for (int i = 0; i < side * side; i++) {
        int region = 2 * (i / side >= side / 2) + (i % side >= side / 2);
        pixels[i] = (uint8_t)(40 + 60 * region + lrintf(25 * cli_next_noise(&seed)));
    }
    neocog_image image = {.size = sizeof image,
                          .pixels = pixels,
                          .width = side,
                          .height = side,
                          .format = NEOCOG_GREY};
    held self = {0};
    neocog_status status = neocog_segment(context, NULL, &image, NULL, &self.network);
    if (status == NEOCOG_OK) {
        double steps = neocog_classic_figure(self.network, "steps");
        *run = (cli_classic_run){neocog_classic_figure(self.network, "seconds"),
                                 (steps + 1) * side * side, steps};
    }
    return release(&self, status);
}

static neocog_status run_spikes(neocog_context *context, double share, cli_classic_run *run)
{
    neocog_spikes_options options = NEOCOG_INIT(neocog_spikes_options);
    options.neurons = (int)share_of(100000, share);
    options.synapses = options.neurons < 100 ? options.neurons : 100;
    held self = {0};
    neocog_status status = neocog_spikes_run(context, &options, &self.network);
    if (status == NEOCOG_OK) {
        *run = (cli_classic_run){neocog_classic_figure(self.network, "seconds"), options.neurons,
                                 neocog_classic_figure(self.network, "spikes")};
    }
    return release(&self, status);
}

const cli_classic_row cli_classic_rows[] = {
    {"SOM", "a 50x50 map of 100,000 rows of 64 numbers, 20 passes in batch", "0.8-5.3, 2-4", 0.002,
     0.01, run_som},
    {"MLP", "784-512-10 on 100,000 rows, 5 passes at a batch of 1,024", "20, 200, 2", 0.002, 0.01,
     run_mlp},
    {"Hopfield", "400 patterns in 4,096 neurons, and 4,096 recalls with a fifth of them turned",
     "2", 0.004, 0, run_hopfield},
    {"Fuzzy ART, learning", "100,000 rows of 64 numbers at a vigilance of 0.4", "2.2e-6, 1/87-1/14",
     0.04, 0, run_art_learning},
    {"Fuzzy ART, recall", "those rows among the finished categories", "25-46", 0.04, 0,
     run_art_recall},
    {"Integrate and fire", "segmenting 512x512 pixels into four noisy regions", "5-10", 0.06, 0,
     run_segment},
    {"Izhikevich", "a second of 100,000 neurons with ten million synapses", "25", 0.01, 0,
     run_spikes},
    {0}};
