/* `bench cnns` and `bench hmax`: networks that run on the graph, and what is measured of them. */
#ifndef NCG_CLI_BENCH_CNNS_H
#define NCG_CLI_BENCH_CNNS_H

#include "programs/cli/bench/onnx_writer.h"

int cli_bench_cnns(cli_session *session);
int cli_bench_hmax(cli_session *session);

typedef enum { CLI_VGG16, CLI_LENET, CLI_ALEXNET, CLI_DENSE } cli_cnn;

enum { CLI_DENSE_LAYERS = 4 };

extern cli_network *const cli_cnns[CLI_DENSE + 1];

/* The ways of running that are timed. */
enum { CLI_PLAIN, CLI_ONE_CORE, CLI_ALL_CORES, CLI_GPU_FP32, CLI_TENSOR_CORES, CLI_CNN_WAYS };

typedef struct {
    double seconds[CLI_CNN_WAYS]; /* for one picture; NAN where it was not timed */
    bool estimated;               /* CLI_PLAIN's is, from a smaller picture */
} cli_cnn_times;

typedef struct {
    cli_session *session;
    bool skips_plain_loops; /* but for the check */
    char missing[512];      /* why the GPU was not timed, or "" */
} cli_cnn_timer;

/* Checks each way against the plain loops, on the network of the size `small`, and then times it at
 * `size`. False, with a message, if one fails or disagrees. */
bool cli_time_cnn(cli_cnn_timer *timer, cli_network *network, int small, int size,
                  cli_cnn_times *times);

/* The last section: the machine, how it was timed, and those of `more` that are not empty. */
void cli_put_cnn_notes(const cli_cnn_timer *timer, const char *const *more, size_t count);

#endif
