#include "neocog/face/detector.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "neocog/face/method.h"
#include "neocog/fetch/pretrained.h"

/* The newer files lose faces quickly below this: at 20 pixels, a third or more. */
enum { YUNET_LEAST_FACE = 24, YUNET_2022_LEAST_FACE = 16 };

neocog_status ncg_opencv_load(const ncg_opencv **opencv, ncg_error *error)
{
    const void *table;
    neocog_status status =
        ncg_module_load("opencv", NCG_OPENCV_VERSION, "libopencv-objdetect-dev", &table, error);
    if (status == NEOCOG_ERROR_UNSUPPORTED) {
        return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                        "this detector needs OpenCV, and %s, or use --detector yunet, or give "
                        "crops with --faces whole",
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
                        "opencv_contrib) and build neocog again, or use --detector yunet",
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
static neocog_status is_onnx(const char *path, bool *onnx, ncg_error *error)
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
    *onnx = first == FIRST_FIELD;
    return NEOCOG_OK;
}

static neocog_status open_classifier(const ncg_opencv *opencv, const char *path,
                                     ncg_classifier **classifier, int *window, ncg_error *error)
{
    bool onnx;
    NCG_TRY(is_onnx(path, &onnx, error));
    neocog_status status = opencv->open(path, onnx, classifier, window, error);
    if (status == NEOCOG_ERROR_FORMAT) {
        ncg_set_error(error,
                      "%s: not a detector that neocog or %s can run (%s); give a cascade's XML or "
                      "YuNet's ONNX, or use --detector yunet",
                      path, opencv->module.library, error->text);
    }
    return status;
}

neocog_status ncg_load_yunet(neocog_context *context, const char *path, neocog_graph **graph,
                             ncg_error *error)
{
    char found[PATH_MAX];
    bool named = strcmp(path, NCG_YUNET) == 0;
    *graph = NULL;
    if (named) {
        NCG_TRY(ncg_pretrained_find(ncg_pretrained_named(NCG_YUNET), found, error));
    }
    bool onnx;
    NCG_TRY(is_onnx(named ? found : path, &onnx, error));
    if (!onnx) {
        return NEOCOG_OK;
    }
    neocog_status status = neocog_graph_load(context, named ? found : path, graph);
    if (status != NEOCOG_OK && (named || status == NEOCOG_ERROR_MEMORY)) {
        return ncg_fail(error, status, "%s", neocog_error(context));
    }
    if (*graph && !ncg_is_yunet(*graph)) {
        neocog_graph_free(*graph);
        *graph = NULL;
    }
    return NEOCOG_OK;
}

void ncg_detector_open_yunet(ncg_detector *detector, neocog_context *context,
                             const neocog_graph *graph)
{
    detector->yunet = (ncg_yunet){context, .graph = graph};
    detector->method = &ncg_yunet_method;
    detector->least_face = YUNET_LEAST_FACE;
}

neocog_status ncg_detector_open_opencv(ncg_detector *detector, const char *path, ncg_error *error)
{
    const ncg_opencv *opencv;
    char found[PATH_MAX];
    NCG_TRY(ncg_opencv_load(&opencv, error));
    if (path[0] == '\0') {
        NCG_TRY(ncg_find_cascade(opencv, found, error));
    }
    NCG_TRY(open_classifier(opencv, path[0] ? path : found, &detector->classifier,
                            &detector->window, error));
    detector->opencv = opencv;
    detector->method = detector->window ? &ncg_cascade_method : &ncg_yunet_2022_method;
    detector->least_face = 1.1 * (detector->window ? detector->window : YUNET_2022_LEAST_FACE);
    return NEOCOG_OK;
}

void ncg_detector_release(ncg_detector *detector)
{
    if (detector->opencv) {
        detector->opencv->close(detector->classifier);
    }
    ncg_yunet_release(&detector->yunet);
    ncg_warper_release(&detector->warper);
    ncg_picture_release(&detector->tile);
    ncg_picture_release(&detector->reduced);
    ncg_picture_release(&detector->view);
    ncg_resizer_release(&detector->resizer);
    ncg_buffer_release(&detector->hits);
    ncg_buffer_release(&detector->sightings);
    ncg_buffer_release(&detector->set_aside);
    *detector = (ncg_detector){0};
}

neocog_box ncg_box_of(const ncg_sighting *face, const ncg_picture *picture, ncg_size size)
{
    ncg_region box = face->has_points ? face->box : face->region;
    bool on_its_side = fabs(sin(box.angle)) > M_SQRT1_2;
    double half_width = (on_its_side ? box.height : box.width) / 2;
    double half_height = (on_its_side ? box.width : box.height) / 2;
    double across = (double)size.width / picture->width;
    double down = (double)size.height / picture->height;
    int left = (int)fmin(fmax(round((box.x - half_width) * across), 0), size.width - 1);
    int top = (int)fmin(fmax(round((box.y - half_height) * down), 0), size.height - 1);
    int right = (int)fmax(fmin(round((box.x + half_width) * across), size.width), left + 1);
    int bottom = (int)fmax(fmin(round((box.y + half_height) * down), size.height), top + 1);
    return (neocog_box){left, top, right - left, bottom - top};
}

void ncg_place_sighting(ncg_region outer, ncg_sighting *face)
{
    face->region = ncg_region_from(outer, face->region);
    face->box = ncg_region_from(outer, face->box);
    face->points = ncg_points_from(outer, &face->points);
}
