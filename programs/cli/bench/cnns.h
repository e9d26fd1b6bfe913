/* `bench cnns`: the networks of Garrigus and Bulut's paper, and what is measured of them. */
#ifndef NCG_CLI_BENCH_CNNS_H
#define NCG_CLI_BENCH_CNNS_H

#include "neocog/neocog_graph.h"
#include "programs/cli/command.h"

bool cli_asks_for_cnns(const cli_session *session);
int cli_bench_cnns(cli_session *session);

typedef enum { CLI_VGG16, CLI_LENET, CLI_ALEXNET, CLI_DENSE } cli_cnn;

enum { CLI_DENSE_LAYERS = 4 };

/* The next of a seeded run of numbers between −1 and 1. */
static inline float cli_next_noise(uint32_t *seed)
{
    *seed = *seed * 1664525U + 1013904223U;
    return (float)(*seed >> 8) * 0x1p-23F - 1;
}

/* Builds it with seeded weights: for pictures of that side, or with dense layers of that width.
 * False, with a message, if it fails. */
bool cli_build_cnn(const cli_session *session, cli_cnn cnn, int size, neocog_graph **graph);

/* The ways of running that are timed. */
enum { CLI_PLAIN, CLI_ONE_CORE, CLI_ALL_CORES, CLI_GPU_FP32, CLI_TENSOR_CORES, CLI_CNN_WAYS };

typedef struct {
    double seconds[CLI_CNN_WAYS]; /* for one picture; NAN where it was not timed */
    bool estimated;               /* CLI_PLAIN's is, from a smaller picture */
} cli_cnn_times;

typedef struct {
    cli_session *session;
    char missing[512]; /* why the GPU was not timed, or "" */
} cli_cnn_timer;

/* Checks each way against the plain loops, on the network of the size `small`, and then times it at
 * `size`. False, with a message, if one fails or disagrees. */
bool cli_time_cnn(cli_cnn_timer *timer, cli_cnn cnn, int small, int size, cli_cnn_times *times);

#endif
