/* Stands in for this folder in a build without nvcc. */
#include "kernels/graph/backend.h"

static neocog_status prepare(const ncg_schedule *schedule, const ncg_settings *settings,
                             ncg_graph_engine **engine, ncg_error *error)
{
    (void)schedule;
    *engine = NULL;
    char about[1];
    return ncg_backend_cuda.probe(settings, about, sizeof about, error);
}

const ncg_graph_backend ncg_graph_cuda = {
    .name = "cuda", .channels_last = true, .prepare = prepare};
