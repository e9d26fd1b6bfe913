/* Stands in for this folder in a build without nvcc. */
#include "kernels/device/device.h"
#include "kernels/neocognitron/backend.h"

/* Asking for a GPU gives the reason why there is none. */
static neocog_status absent(ncg_error *error)
{
    int count;
    return ncg_device_count(&count, error);
}

static neocog_status probe(const ncg_settings *settings, char *about, size_t size, ncg_error *error)
{
    (void)settings;
    if (size > 0) {
        about[0] = '\0';
    }
    return absent(error);
}

static neocog_status supports(const ncg_plan *plan, ncg_error *error)
{
    (void)plan;
    return absent(error);
}

static neocog_status prepare(const ncg_plan *plan, const ncg_settings *settings,
                             ncg_engine **engine, ncg_error *error)
{
    (void)plan, (void)settings;
    *engine = NULL;
    return absent(error);
}

const ncg_backend ncg_backend_cuda = {
    .name = "cuda", .probe = probe, .supports = supports, .prepare = prepare};
const ncg_backend ncg_backend_cuda_chapter = {
    .name = "cuda-chapter", .probe = probe, .supports = supports, .prepare = prepare};
