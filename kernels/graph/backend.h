/* A back end for graphs: a table of functions that runs a whole schedule on batches.
 *
 * On the CPU an item's results never depend on the thread count. They may depend, in the last bits,
 * on the size of its batch, for which kernels are chosen. */
#ifndef NCG_KERNELS_GRAPH_BACKEND_H
#define NCG_KERNELS_GRAPH_BACKEND_H

#include "kernels/batch.h"
#include "kernels/graph/schedule.h"
#include "kernels/settings.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Steps that a back end fuses are timed under the last of them. */
typedef struct {
    double seconds; /* for the whole batch; by CUDA events on a GPU */
    bool fused_with_next;
    const char *kernel; /* a literal: what ran it, in a word or two */
} ncg_step_time;

/* One batch of any size. The outputs are complete when `run` returns. */
typedef struct {
    size_t count;               /* items */
    const float *const *inputs; /* for each of the schedule's: [count][its shape], row-major */
    float *const *outputs;      /* likewise */
    neocog_memory memory;       /* of all those arrays; device memory goes only to the GPU */
    ncg_step_time *times;       /* NULL, or one for each step, zeroed by the caller */
} ncg_graph_job;

/* A schedule made ready for one back end, with its packed weights and its scratch memory, which
 * does not grow with the batch beyond a bound. It belongs to one thread. */
typedef struct ncg_graph_engine ncg_graph_engine;

typedef struct {
    const char *name;   /* that of the ncg_backend whose `probe` tells whether it can run here */
    bool channels_last; /* compile its schedules so */
    /* The schedule and the settings' threads outlive the engine. */
    neocog_status (*prepare)(const ncg_schedule *schedule, const ncg_settings *settings,
                             ncg_graph_engine **engine, ncg_error *error);
    neocog_status (*run)(ncg_graph_engine *engine, const ncg_graph_job *job, ncg_error *error);
    void (*release)(ncg_graph_engine *engine);
    /* NULL, or lets an engine that has not yet run read another's packed weights, and pack none
     * itself. They are of the same graph, shapes and settings, and the lender lives longer. */
    void (*lend_weights)(ncg_graph_engine *lender, ncg_graph_engine *borrower);
} ncg_graph_backend;

extern const ncg_graph_backend ncg_graph_reference;
extern const ncg_graph_backend ncg_graph_cpu;
/* In a build without CUDA it exists, and `prepare` says what is missing. */
extern const ncg_graph_backend ncg_graph_cuda;

#ifdef __cplusplus
}
#endif
#endif
