/* What `bench` measures. */
#ifndef NCG_CLI_BENCH_TIMING_H
#define NCG_CLI_BENCH_TIMING_H

#include "programs/cli/command.h"

enum { CLI_MAX_STAGES = 8, CLI_MAX_RATES = 6 };

/* The ways of running that are timed. */
enum {
    CLI_REFERENCE,
    CLI_ONE_THREAD,
    CLI_EIGHT_THREADS,
    CLI_ALL_THREADS,
    CLI_CUDA_CHAPTER,
    CLI_CUDA,
    CLI_WAYS
};

typedef struct {
    size_t batch;
    neocog_memory memory;
    double faces_per_second; /* the median */
    double spread;           /* between the quartiles, as a share of it */
} cli_rate;

typedef struct {
    const char *backend;
    int processors; /* threads, or a GPU's cores */
    bool timed;
    char note[512];    /* the kernels that ran, or why it was not timed */
    double difference; /* from the reference's scores, as a share of the largest */
    neocog_stage_cost stages[CLI_MAX_STAGES + 1]; /* for one face alone */
    double seconds;                               /* for one face alone, the whole call */
    int rate_count;
    cli_rate rates[CLI_MAX_RATES];
} cli_timing;

typedef struct {
    int stage_count;
    char processor[256], device[256];
    cli_timing ways[CLI_WAYS];
} cli_timings;

/* Checks each back end that can run against the reference, then times it on session->model. False,
 * with a message, if one fails or disagrees. */
bool cli_take_timings(cli_session *session, cli_timings *timings);

/* The chapter's Tables 12 and 14 to 17, and the throughput. */
void cli_put_timings(const cli_session *session, const cli_timings *timings);

#endif
