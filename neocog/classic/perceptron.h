/* What `mlp` and `forecast` share: a perceptron that learns from rows of numbers, and runs on them.
 *
 * It saves "topology", its text; "activations", for each layer; "link 1" and so on; "input scale"
 * and "output scale", each a row of shifts and a row of factors; and "losses", a row for the rows
 * that it learns from and any second for those that validate. */
#ifndef NCG_CLASSIC_PERCEPTRON_H
#define NCG_CLASSIC_PERCEPTRON_H

#include "neocog/classic/network.h"
#include "neocog/classic/topology.h"
#include "neocog/context/form.h"

typedef struct {
    const char *source; /* for messages */
    ncg_float_rows inputs;
    const float *targets; /* [rows][the output's size]; or with classes, [rows] */
    int classes;
} ncg_examples;

/* Copies the caller's options, checks them, and reads their topology. */
neocog_status ncg_perceptron_options(neocog_context *context, const neocog_mlp_options *given,
                                     ncg_arena *arena, neocog_mlp_options *options,
                                     ncg_topology **topology);

/* Adds the arrays above to the network, and the figures of the learning. */
neocog_status ncg_perceptron_learn(neocog_context *context, const neocog_mlp_options *options,
                                   ncg_topology *topology, const ncg_examples *examples,
                                   ncg_arena *arena, neocog_classic *network);

/* The outputs from the row `first` on, in the targets' own units. Earlier rows only fill a
 * recurrent network's memory. */
neocog_status ncg_perceptron_run(neocog_context *context, const neocog_classic *network,
                                 ncg_float_rows inputs, size_t first, ncg_arena *arena,
                                 ncg_float_rows *outputs);

/* A network's topology; NULL if its arrays do not fit that, or without memory. */
ncg_topology *ncg_perceptron_topology(const neocog_classic *network, ncg_arena *arena);
/* [the link's `to`][its `from`, and the bias] */
const float *ncg_perceptron_link(const neocog_classic *network, const ncg_mlp_net *net, int link);
void ncg_perceptron_keep(neocog_classic *network, const ncg_topology *topology,
                         const float *weights);

/* ---- A job on the back end that suits it ---- */

typedef struct {
    const ncg_mlp_backend *backend;
    void *engine;
    const ncg_mlp_job *job;
    int32_t *order;
    double started; /* by ncg_seconds(), once CUDA had started */
} ncg_perceptron_engine;

/* `passes` is the work to come, in passes that learn. Close it also after a failure. */
neocog_status ncg_perceptron_open(neocog_context *context, ncg_mlp_job *job, double passes,
                                  ncg_arena *arena, ncg_perceptron_engine *engine);
void ncg_perceptron_close(ncg_perceptron_engine *engine);
/* Lays rows out in engine->order as the job's sequences, each a run of neighbours, or without
 * delays simply in order. Returns the batches that they fill. */
size_t ncg_perceptron_deal(const ncg_perceptron_engine *engine, size_t first, size_t end);

/* ---- In perceptron_plot.c ---- */

neocog_status ncg_mlp_plot(neocog_context *context, const neocog_classic *network,
                           const char *path);
neocog_status ncg_forecast_plot(neocog_context *context, const neocog_classic *network,
                                const char *path);

#endif
