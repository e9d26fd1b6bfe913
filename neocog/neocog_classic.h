/* The classic networks, on tables of numbers and on pictures. The conventions are neocog.h's, and
 * docs/classic.md explains each network. Nothing in the face recogniser depends on them. */
#ifndef NEOCOG_CLASSIC_H
#define NEOCOG_CLASSIC_H

#include "neocog.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Neither changes once it is made, so threads may share it. */
typedef struct neocog_table neocog_table;     /* rows of cells */
typedef struct neocog_classic neocog_classic; /* a network of any kind, and what its run measured */

/* ---- Tables ------------------------------------------------------------------------------ */

/* A list of columns has commas between them. Each is a heading, a number from 1, `last`, or a
 * range such as 3-10. Where a list is NULL, all the columns that hold numbers are taken. */

typedef enum neocog_header_mode {
    NEOCOG_HEADER_AUTO = 0,
    NEOCOG_HEADER_YES = 1,
    NEOCOG_HEADER_NO = 2
} neocog_header_mode;

typedef struct neocog_table_options {
    size_t size;
    neocog_header_mode header;
    char decimal; /* '.' or ','; the default goes by the cells */
} neocog_table_options;

/* A .npy file, or text as a spreadsheet saves it. */
neocog_status neocog_table_read(neocog_context *context, const char *path,
                                const neocog_table_options *options, neocog_table **table);
/* These do not copy the packed rows, which must outlive the table. */
neocog_status neocog_table_of_floats(neocog_context *context, const float *values, size_t rows,
                                     int columns, neocog_table **table);
neocog_status neocog_table_of_doubles(neocog_context *context, const double *values, size_t rows,
                                      int columns, neocog_table **table);
void neocog_table_free(neocog_table *table);

size_t neocog_table_rows(const neocog_table *table);
int neocog_table_columns(const neocog_table *table);
/* Here rows and columns count from 0. */
const char *neocog_table_heading(const neocog_table *table, int column);          /* or "" */
double neocog_table_number(const neocog_table *table, size_t row, int column);    /* or NaN */
const char *neocog_table_text(const neocog_table *table, size_t row, int column); /* or NULL */
/* Every neocog_table_number(), row after row. */
void neocog_table_numbers(const neocog_table *table, double *numbers);

/* ---- Networks of any kind ---------------------------------------------------------------- */

void neocog_classic_free(neocog_classic *network);
const char *neocog_classic_kind(const neocog_classic *network); /* "mlp", "som" and so on */

/* Something that the network's run measured, by the name in its function's comment; else NaN.
 * Figures are not saved. */
double neocog_classic_figure(const neocog_classic *network, const char *name);
/* One of its arrays, in packed rows, or NULL. `rows` and `columns` may be NULL. */
const float *neocog_classic_array(const neocog_classic *network, const char *name, size_t *rows,
                                  size_t *columns);

/* The answers have a row for each of the table's. The columns that the network learned from are
 * found by their headings, or without those by their places. */
neocog_status neocog_classic_apply(neocog_context *context, const neocog_classic *network,
                                   const neocog_table *table, neocog_table **answers);

/* Draws the network and its run, as a PNG or by the name as a JPEG. */
neocog_status neocog_classic_plot(neocog_context *context, const neocog_classic *network,
                                  const char *path);

/* The file is written whole or not at all. */
neocog_status neocog_classic_save(neocog_context *context, const neocog_classic *network,
                                  const char *path);
neocog_status neocog_classic_load(neocog_context *context, const char *path,
                                  neocog_classic **network);
/* The file's bytes. Returns their number, and writes them if they fit in `room`. */
size_t neocog_classic_to_bytes(const neocog_classic *network, void *bytes, size_t room);
neocog_status neocog_classic_from_bytes(neocog_context *context, const void *bytes, size_t size,
                                        neocog_classic **network);

/* ---- Perceptrons ------------------------------------------------------------------------- */

typedef enum neocog_mlp_task {
    NEOCOG_MLP_AUTO = 0, /* by the target's cells and the number of outputs */
    NEOCOG_MLP_CLASSIFY = 1,
    NEOCOG_MLP_REGRESS = 2
} neocog_mlp_task;

typedef struct neocog_mlp_options {
    size_t size;
    const char *topology;        /* sizes such as "64-100-10", or a file's path */
    const char *activation;      /* for hidden layers that name none: relu, tanh, sigmoid, linear */
    const char *target;          /* the columns to predict */
    const neocog_table *targets; /* the table that has them, if it is another */
    const char *columns;         /* the inputs; by default all but the target */
    neocog_mlp_task task;
    int unscaled; /* take the inputs as they are */
    int levels;   /* forecast from the values themselves, and not from their changes */
    /* The last share of the rows, which is held out. With 0, `accuracy` or `mae` is of the rows
     * learned; if it is negative, neocog_mlp_learn() saves the time of measuring that. */
    double test;
    /* The last share of the other rows, whose loss picks the pass to keep. The default is none to
     * classify, and else 0.2 of 200 rows or more. Negative for none. */
    double validation;
    int passes;   /* default: enough for 10,000 updates, and from 10 to 2,000 */
    int batch;    /* rows in an update, or with delays sequences; default 32, or 8 */
    int steps;    /* with delays: the rows that the gradient goes back through; default 16 */
    int sgd;      /* gradient descent with a momentum of 0.9, in place of Adam */
    double rate;  /* default 0.003, or 0.01 for `sgd` */
    double decay; /* each weight times this is added to its gradient */
    uint64_t seed;
} neocog_mlp_options;

/* Figures   accuracy or mae; loss, passes, learned_rows, tested_rows, weights, seconds
 * Arrays    losses; "link 1" and so on, with a row for each neuron that the link leads to, of its
 *           weights and then its bias
 * Answers   the class, and each class's probability; or a number for each target
 *
 * Learning that diverges gives NEOCOG_ERROR_DATA. */
neocog_status neocog_mlp_learn(neocog_context *context, const neocog_table *table,
                               const neocog_mlp_options *options, neocog_classic **network);

/* Learns the next value of the column `target` from a window as wide as the input layer. It has the
 * figures above, and naive_mae, the error of "the last value again", and next, the forecast past
 * the end. A row's answer is the forecast for the row after it, or NaN until the window is full. */
neocog_status neocog_forecast_learn(neocog_context *context, const neocog_table *table,
                                    const neocog_mlp_options *options, neocog_classic **network);

/* ---- Kohonen's map ----------------------------------------------------------------------- */

typedef struct neocog_som_options {
    size_t size;
    int width, height;   /* of the grid; default 20 each */
    const char *columns; /* the inputs */
    int scale;           /* give each column a deviation of 1 */
    int online;          /* learn row by row, in place of a pass at a time */
    int passes;          /* default 20 */
    /* The deviation of the Gaussian neighbourhood, in units. It falls from the first to the last;
     * by default from a quarter of the longer side to 0.85. */
    double first_radius, last_radius;
    double rate; /* online, at first; default 0.5 */
    uint64_t seed;
} neocog_som_options;

/* Units count from 0, along each row of the grid in turn.
 *
 * Figures   quantization_error, topographic_error, units_used, passes, rows, seconds
 * Arrays    u_matrix and hits, shaped as the grid; and these, which are not saved: weights, with a
 *           row for each unit on the table's own scale; labels, each row's unit
 * Answers   unit, its x and y, and the distance to it */
neocog_status neocog_som_learn(neocog_context *context, const neocog_table *table,
                               const neocog_som_options *options, neocog_classic **network);

/* ---- Fuzzy ART --------------------------------------------------------------------------- */

typedef struct neocog_art_options {
    size_t size;
    double vigilance;    /* from 0, for one category, to 1, for one of each different row */
    const char *columns; /* the inputs; one that is not within 0 and 1 is scaled to lie there */
} neocog_art_options;

/* Categories count from 0, in the order that they began.
 *
 * Figures   categories, scaled_columns, rows, seconds
 * Arrays    weights, with a row for each category of its least values and then 1 less its greatest;
 *           members, its number of rows; labels, each row's category, which is not saved
 * Answers   category, whatever the vigilance; match, which is below it for a novel row */
neocog_status neocog_art_learn(neocog_context *context, const neocog_table *table,
                               const neocog_art_options *options, neocog_classic **network);

/* ---- Hopfield's network ------------------------------------------------------------------ */

typedef struct neocog_hopfield_options {
    size_t size;
    int hebb;       /* Hebb's rule, in place of the pseudo-inverse */
    int most_steps; /* of a recall; default 100 */
} neocog_hopfield_options;

typedef struct neocog_recollection {
    int32_t nearest; /* the pattern, from 0 */
    int32_t overlap; /* the neurons that agree with it, less those that do not */
    int32_t steps;
    int32_t settled; /* a further step would change nothing */
} neocog_recollection;

/* Stores each row as a pattern. A number above 0 is a neuron that is on.
 *
 * Figures   patterns, neurons, seconds
 * Arrays    patterns, of 1 and −1
 * Answers   nearest, overlap as a share of the neurons, steps, settled */
neocog_status neocog_hopfield_learn(neocog_context *context, const neocog_table *table,
                                    const neocog_hopfield_options *options,
                                    neocog_classic **network);
/* Lets `count` packed states settle, and leaves them as 1 and −1. */
neocog_status neocog_hopfield_recall(neocog_context *context, const neocog_classic *network,
                                     int8_t *states, size_t count, neocog_recollection *results);

/* Stores pictures of one size, in which light pixels are on. Unless `damaged` is NULL, it recalls
 * from that picture, and unless `output` is NULL too, writes the result there.
 *
 * Figures   also stable, the patterns that are; after a recall, its answers */
neocog_status neocog_hopfield_pictures(neocog_context *context, const char *const *paths,
                                       size_t count, const char *damaged, const char *output,
                                       const neocog_hopfield_options *options,
                                       neocog_classic **network);
/* A picture of the stored ones' size as a table of one row, for neocog_classic_apply(). */
neocog_status neocog_hopfield_read_picture(neocog_context *context, const neocog_classic *network,
                                           const char *path, neocog_table **table);

/* ---- Spiking networks, which are not saved ------------------------------------------------ */

typedef struct neocog_segment_options {
    size_t size;
    double tolerance; /* neighbours whose levels differ by less are alike; default 4 */
    int least;        /* pixels in a region; default 1/2000 of the picture, and 30 at least */
    uint64_t seed;
} neocog_segment_options;

/* Parts a picture into regions with integrate-and-fire cells. Give its path or else its image.
 *
 * Figures   regions, noise (its deviation, in levels), steps, seconds
 * Arrays    regions, of the picture's size and counted from 0; means, a colour for each; activity,
 *           the cells that fired in each step */
neocog_status neocog_segment(neocog_context *context, const char *path, const neocog_image *image,
                             const neocog_segment_options *options, neocog_classic **network);
/* A picture of each region in its mean colour. */
neocog_status neocog_segment_write(neocog_context *context, const neocog_classic *network,
                                   const char *path);

typedef struct neocog_spikes_options {
    size_t size;
    int neurons;  /* default 1,000, or as many as the tables have */
    int synapses; /* from each; default all up to 1,000 neurons, and else 100; negative for none */
    double seconds;                    /* default 1 */
    int delays;                        /* excitatory synapses take from 1 ms to this long */
    int stdp;                          /* their weights learn from the timing of spikes */
    const neocog_table *synapse_table; /* in place of random ones: from, to, weight, delay */
    const neocog_table *neuron_table;  /* any of a, b, c, d, current, noise */
    int keep_spikes, keep_synapses;    /* as arrays; a plot needs the spikes */
    uint64_t seed;
} neocog_spikes_options;

/* Simulates Izhikevich's neurons.
 *
 * Figures   rate_hz, spikes, neurons, synapses, simulated_seconds, seconds, gpu_bytes
 * Arrays    rates, for each neuron; voltage, of neuron 0 in each step; spikes, as ms and neuron;
 *           synapses, as from, to, weight and delay */
neocog_status neocog_spikes_run(neocog_context *context, const neocog_spikes_options *options,
                                neocog_classic **network);
/* The array "spikes" or "synapses", as CSV. */
neocog_status neocog_spikes_write(neocog_context *context, const neocog_classic *network,
                                  const char *array, const char *path);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
