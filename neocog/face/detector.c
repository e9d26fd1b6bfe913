#include "neocog/face/detector.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "neocog/face/method.h"

enum { YUNET_LEAST_FACE = 16, MAX_SWEEP_BYTES = 512 << 20 };

neocog_status ncg_opencv_load(const ncg_opencv **opencv, ncg_error *error)
{
    const void *table;
    neocog_status status =
        ncg_module_load("opencv", NCG_OPENCV_VERSION, "libopencv-objdetect-dev", &table, error);
    if (status == NEOCOG_ERROR_UNSUPPORTED) {
        return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                        "finding faces needs OpenCV, and %s, or give crops with --faces whole",
                        error->text);
    }
    NCG_TRY(status);
    *opencv = table;
    return NEOCOG_OK;
}

neocog_status ncg_find_cascade(const ncg_opencv *opencv, char path[PATH_MAX], ncg_error *error)
{
    if (!opencv->has_cascades) {
        return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                        "%s has no cascades here; install its module xobjdetect (of "
                        "opencv_contrib) and build neocog again, or name YuNet with --detector",
                        opencv->module.library);
    }
    const char *const folders[] = {getenv("NEOCOG_CASCADES"),
                                   "/usr/share/opencv4/haarcascades",
                                   "/usr/local/share/opencv4/haarcascades",
                                   "/usr/share/opencv5/haarcascades",
                                   "/usr/local/share/opencv5/haarcascades",
                                   "/usr/share/opencv/haarcascades"};
    const char *name = "haarcascade_frontalface_alt2.xml";
    for (size_t i = 0; i < NCG_COUNT(folders); i++) {
        if (folders[i] && snprintf(path, PATH_MAX, "%s/%s", folders[i], name) < PATH_MAX &&
            access(path, R_OK) == 0) {
            return NEOCOG_OK;
        }
    }
    return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                    "the detector %s is missing; install opencv-data, or name its folder in "
                    "NEOCOG_CASCADES",
                    name);
}

/* The content decides: ONNX begins with its version, which is field 1 of a protocol buffer. */
static neocog_status open_classifier(const ncg_opencv *opencv, const char *path,
                                     ncg_classifier **classifier, int *window, ncg_error *error)
{
    enum { FIRST_FIELD = 0x08 };
    uint8_t first = 0;
    int descriptor = ncg_open_regular(path);
    int code = descriptor < 0 || read(descriptor, &first, 1) < 0 ? errno : 0;
    if (descriptor >= 0) {
        close(descriptor);
    }
    if (code != 0) {
        return ncg_fail_system(error, path, "read the detector", code);
    }
    neocog_status status = opencv->open(path, first == FIRST_FIELD, classifier, window, error);
    if (status == NEOCOG_ERROR_FORMAT) {
        ncg_set_error(error,
                      "%s: not a detector that %s can run (%s); give a cascade's XML or YuNet's "
                      "ONNX, which before OpenCV 4.8 must be the model of March 2022",
                      path, opencv->module.library, error->text);
    }
    return status;
}

neocog_status ncg_detector_open(ncg_detector *detector, const char *path, ncg_error *error)
{
    if (detector->opencv) {
        return NEOCOG_OK;
    }
    const ncg_opencv *opencv;
    char found[PATH_MAX];
    NCG_TRY(ncg_opencv_load(&opencv, error));
    if (path[0] == '\0') {
        NCG_TRY(ncg_find_cascade(opencv, found, error));
    }
    NCG_TRY(open_classifier(opencv, path[0] ? path : found, &detector->classifier,
                            &detector->window, error));
    detector->opencv = opencv;
    return NEOCOG_OK;
}

void ncg_detector_release(ncg_detector *detector)
{
    if (detector->opencv) {
        detector->opencv->close(detector->classifier);
    }
    ncg_picture_release(&detector->reduced);
    ncg_picture_release(&detector->view);
    ncg_resizer_release(&detector->resizer);
    ncg_buffer_release(&detector->hits);
    ncg_buffer_release(&detector->sightings);
    *detector = (ncg_detector){0};
}

static int by_falling_weight(const void *first, const void *second)
{
    double more = ((const ncg_sighting *)second)->weight - ((const ncg_sighting *)first)->weight;
    return (more > 0) - (more < 0);
}

static int by_falling_size(const void *first, const void *second)
{
    double more =
        ((const ncg_sighting *)second)->region.width - ((const ncg_sighting *)first)->region.width;
    return (more > 0) - (more < 0);
}

/* No face has its centre inside another. */
static bool overlap(ncg_region first, ncg_region second)
{
    return hypot(first.x - second.x, first.y - second.y) < 0.55 * fmax(first.width, second.width);
}

/* The likeliest come first, and spare a close look at whatever overlaps them. */
static neocog_status keep_faces(ncg_detector *detector, const ncg_method *method,
                                const ncg_picture *picture, ncg_error *error)
{
    size_t count;
    size_t kept = detector->confirmed;
    ncg_sighting *sightings = ncg_sightings(detector, &count);
    qsort(sightings + kept, count - kept, sizeof *sightings, by_falling_weight);
    for (size_t i = kept; i < count; i++) {
        ncg_sighting next = sightings[i];
        for (int step = 0; step < 2 && next.weight > 0; step++) {
            if (step == 1) {
                NCG_TRY(method->confirm(detector, picture, &next, error));
            }
            for (size_t j = 0; j < kept; j++) {
                next.weight = overlap(sightings[j].region, next.region) ? 0 : next.weight;
            }
        }
        if (next.weight > 0) {
            sightings[kept++] = next;
        }
    }
    qsort(sightings, kept, sizeof *sightings, by_falling_size);
    detector->confirmed = kept;
    detector->sightings.size = kept * sizeof *sightings;
    return NEOCOG_OK;
}

static const ncg_method *method_of(const ncg_detector *detector)
{
    return detector->window ? &ncg_cascade_method : &ncg_yunet_method;
}

/* That which makes the smallest face a little more than the detector's least. */
static double sweep_scale(const ncg_detector *detector, const ncg_picture *picture, double min_face)
{
    double scale = 1.1 * (detector->window ? detector->window : YUNET_LEAST_FACE) / min_face;
    double room = (double)MAX_SWEEP_BYTES / method_of(detector)->pixel_bytes;
    return fmin(fmin(scale, 1), sqrt(room / picture->width / picture->height));
}

size_t ncg_detect_bytes(const ncg_detector *detector, const ncg_picture *picture, double min_face)
{
    return (size_t)(pow(sweep_scale(detector, picture, min_face), 2) * picture->width *
                    picture->height * method_of(detector)->pixel_bytes);
}

neocog_status ncg_detect(ncg_detector *detector, const ncg_picture *picture, double min_face,
                         ncg_error *error)
{
    const ncg_method *method = method_of(detector);
    double scale = sweep_scale(detector, picture, min_face);
    detector->sightings.size = detector->confirmed = 0;
    detector->sightings.failed = false;
    if (scale * NCG_MIN(picture->width, picture->height) < YUNET_LEAST_FACE / 2.0) {
        return NEOCOG_OK; /* too narrow for any face */
    }
    for (int attempt = 0; attempt < method->attempts; attempt++) {
        NCG_TRY(method->sweep(detector, picture, scale, attempt, error));
        if (detector->sightings.failed) {
            return ncg_fail_memory(error);
        }
        if (detector->sightings.size > 0) {
            NCG_TRY(keep_faces(detector, method, picture, error));
        }
    }
    return NEOCOG_OK;
}
