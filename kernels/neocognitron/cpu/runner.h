/* Runs a program on many faces and many threads: a face to a thread where there are enough faces,
 * and otherwise each step of a face shared among the threads. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CPU_RUNNER_H
#define NCG_KERNELS_NEOCOGNITRON_CPU_RUNNER_H

#include "kernels/neocognitron/cpu/program.h"

/* Start from all zeros. */
typedef struct {
    ncg_program program;
    ncg_threads *threads;
    struct ncg_worker *workers; /* NULL until it is ready */
    bool backwards;             /* the way that the next lone face goes through large weights */
} ncg_cpu_runner;

/* Forgets any earlier program. False without memory. */
bool ncg_cpu_runner_prepare(ncg_cpu_runner *runner, const ncg_plan *plan,
                            const ncg_settings *settings, int target);
void ncg_cpu_runner_release(ncg_cpu_runner *runner);

/* Writes face i's target layer, as [plane][row][column], at cells + i·stride. `costs` is a job's.
 * False without memory. */
bool ncg_cpu_runner_run(ncg_cpu_runner *runner, const uint8_t *crops, size_t count, float *cells,
                        size_t stride, neocog_stage_cost *costs);

#endif
