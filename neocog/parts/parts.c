/* What this build can do on this machine. */
#include <stdio.h>
#include <string.h>

#include "kernels/device/device.h"
#include "neocog/algebra/algebra.h"
#include "neocog/context/context.h"
#include "neocog/dataset/name.h"
#include "neocog/fetch/fetch.h"
#include "neocog/parts/pictures.h"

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

static void list_algebra(neocog_part_fn callback, void *user)
{
    ncg_algebra algebra;
    ncg_error error;
    neocog_part part = {.kind = "library", .name = "openblas", .detail = error.text};
    if (ncg_algebra_open(&algebra, NULL, &error) == NEOCOG_OK) {
        part.available = 1;
        part.detail = ncg_algebra_library(&algebra);
    }
    callback(user, &part);
    ncg_algebra_close(&algebra);
}

static void list_unicode(neocog_part_fn callback, void *user)
{
    ncg_error error;
    neocog_part part = {.kind = "library", .name = "utf8proc"};
    part.available = ncg_load_unicode(&error) == NEOCOG_OK;
    part.detail = part.available ? "makes one name of the two spellings of an accent" : error.text;
    callback(user, &part);
}

static void list_downloader(neocog_part_fn callback, void *user)
{
    const ncg_downloader *downloader;
    ncg_error error;
    neocog_part part = {.kind = "library", .name = "libcurl"};
    part.available = ncg_load_downloader(&downloader, &error) == NEOCOG_OK;
    part.detail = part.available ? "downloads pretrained models, when you ask" : error.text;
    callback(user, &part);
}

void neocog_list_parts(const char *kind, neocog_part_fn callback, void *user)
{
    for (int i = 0; i < NCG_BACKENDS && (!kind || strcmp(kind, "backend") == 0); i++) {
        neocog_part part = {.kind = "backend", .name = ncg_backends[i]->name};
        part.processors = ncg_backends[i] == &ncg_backend_cpu ? ncg_processors() : 0;
        report_probe(part, ncg_backends[i], 0, callback, user);
    }
    if (!kind || strcmp(kind, "device") == 0) {
        list_devices(callback, user);
    }
    ncg_list_picture_parts(kind, callback, user);
    if (!kind || strcmp(kind, "library") == 0) {
        list_algebra(callback, user);
        list_unicode(callback, user);
        list_downloader(callback, user);
    }
}
