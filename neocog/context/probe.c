/* Which back ends and GPUs can run on this machine. */
#include <stdio.h>
#include <string.h>

#include "kernels/device/device.h"
#include "neocog/context/context.h"

static void report_probe(neocog_part part, const ncg_backend *backend, int device,
                         neocog_part_fn callback, void *user)
{
    char about[256];
    ncg_error error;
    ncg_settings settings = {.threads = ncg_threads_new(0), .device = device};
    part.available = backend->probe(&settings, about, sizeof about, &error) == NEOCOG_OK;
    ncg_threads_free(settings.threads);
    part.detail = part.available ? about : error.text;
    callback(user, &part);
}

static void list_devices(neocog_part_fn callback, void *user)
{
    int count;
    ncg_error error;
    if (ncg_device_count(&count, &error) != NEOCOG_OK) {
        return;
    }
    for (int device = 0; device < count; device++) {
        char name[16];
        snprintf(name, sizeof name, "%d", device);
        report_probe(
            (neocog_part){.kind = "device", .name = name, .processors = ncg_device_cores(device)},
            &ncg_backend_cuda, device, callback, user);
    }
}

void ncg_list_backend_parts(const char *kind, neocog_part_fn callback, void *user)
{
    for (int i = 0; i < NCG_BACKENDS && (!kind || strcmp(kind, "backend") == 0); i++) {
        neocog_part part = {.kind = "backend", .name = ncg_backends[i]->name};
        part.processors = ncg_backends[i] == &ncg_backend_cpu ? ncg_processors() : 0;
        report_probe(part, ncg_backends[i], 0, callback, user);
    }
    if (!kind || strcmp(kind, "device") == 0) {
        list_devices(callback, user);
    }
}
