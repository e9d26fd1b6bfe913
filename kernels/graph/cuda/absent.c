/* Stands in for this folder in a build without nvcc. */
#include "kernels/device/device.h"
#include "kernels/graph/backend.h"

static neocog_status prepare(const ncg_schedule *schedule, const ncg_settings *settings,
                             ncg_graph_engine **engine, ncg_error *error)
{
    (void)schedule, (void)settings;
    *engine = NULL;
    int count;
    return ncg_device_count(&count, error); /* which says what is missing */
}

const ncg_graph_backend ncg_graph_cuda = {
    .name = "cuda", .channels_last = true, .prepare = prepare};
