/* The tuned CPU back end for graphs. It runs a batch in rounds, and a round in two stages.
 *
 * Early layers have large tensors and few weights. They take a group of items at a time, small
 * enough to stay in the cache. If there are items for all, each thread takes groups of its own and
 * never waits for another; otherwise the threads share each layer.
 *
 * Late layers have many weights and small tensors. They take the whole round at once, so that the
 * weights are read once for all its items, and the threads share each layer. The tensors that are
 * carried from the one stage to the other have places of their own. */
#ifndef NCG_KERNELS_GRAPH_CPU_ENGINE_H
#define NCG_KERNELS_GRAPH_CPU_ENGINE_H

#include "base/pages.h"
#include "kernels/graph/backend.h"
#include "kernels/graph/cpu/stage.h"

#define NCG_NOT_CARRIED SIZE_MAX

/* What one thread needs to run a stage. */
typedef struct {
    float **storages;     /* by tensor */
    ncg_step_time *times; /* by step */
} ncg_cpu_worker;

typedef struct {
    const ncg_schedule *schedule;
    const ncg_graph_loops *loops;
    ncg_team team;
    ncg_cpu_layer *layers;
    ncg_cpu_stage early_alone, early_shared, late;
    size_t *carried;                     /* by tensor: its place, or NCG_NOT_CARRIED */
    size_t carried_floats, input_floats; /* of one item */
    size_t weight_floats;
    double operations; /* for one item */
    ncg_cpu_worker *workers;
    ncg_pages pages;

    /* The kernels' weights are packed for any job but a first one of one item. */
    bool has_run, packed;
    ncg_pages weight_pages;

    /* The carried tensors of a round, and then the others. It grows to what a round needs. */
    float *tensors;
    size_t tensor_floats;
    ncg_pages tensor_pages;
} ncg_cpu_graph;

/* False without memory. */
bool ncg_run_rounds(ncg_cpu_graph *engine, const ncg_graph_job *job);

static inline int ncg_engine_threads(const ncg_cpu_graph *engine)
{
    return ncg_threads_count(engine->team.threads);
}

static inline bool ncg_has_late_stage(const ncg_cpu_graph *engine)
{
    return engine->late.first < engine->late.end;
}

#endif
