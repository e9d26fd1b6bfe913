/* Stands in for this folder in a build without nvcc. */
#include "kernels/device/device.h"
#include "kernels/neighbours/neighbours.h"

static neocog_status find(const ncg_neighbour_job *job, const ncg_settings *settings,
                          ncg_error *error)
{
    (void)job, (void)settings;
    int count;
    return ncg_device_count(&count, error); /* which says what is missing */
}

const ncg_neighbour_backend ncg_neighbours_cuda = {"cuda", 1, find};
