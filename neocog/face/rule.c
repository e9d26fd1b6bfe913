#include "neocog/face/rule.h"

#include <math.h>
#include <string.h>

#include "neocog/face/method.h"

/* A picture keeps at least this much on its shorter side as it is decoded. */
enum { KEPT_SIDE = 8 * NEOCOG_SIDE, MAX_EXAMPLES = 12 };

/* The thorough search holds no larger picture than this, and looks for faces of LARGE_DEFAULT
 * pixels in up to 24 megapixels. */
enum { MAX_KEPT_BYTES = 110000000, LARGE_DEFAULT = 84 };

/* From forehead to chin, and no wider than the cheeks: hair and background change between photos.
 */
static const ncg_region USUAL_FRAMING = {0, 0, 0.75, 1, 0};
/* YuNet's points are exact enough for a frame from the brows to the lower lip. On the first split
 * of `news` it names 59% of faces, and the usual one 51%. */
static const ncg_region TIGHT_FRAMING = {0, 0.02, 0.62, 0.78, 0};

void ncg_rule_release(ncg_crop_rule *rule)
{
    neocog_graph_free(rule->yunet);
    rule->yunet = NULL;
}

neocog_status ncg_rule_open_detector(ncg_crop_rule *rule, neocog_context *context,
                                     ncg_detector *detector, ncg_error *error)
{
    const char *path = rule->cropping.detector;
    /* A model of the plain search was trained with OpenCV, if that can run its file. */
    bool opencv_first = rule->cropping.search == NCG_SEARCH_PLAIN && strcmp(path, NCG_YUNET) != 0;
    if (detector->method ||
        (path[0] && opencv_first && ncg_detector_open_opencv(detector, path, error) == NEOCOG_OK)) {
        return NEOCOG_OK;
    }
    pthread_mutex_lock(&rule->mutex);
    neocog_status status = NEOCOG_OK;
    if (path[0] && !rule->yunet_sought) {
        status = ncg_load_yunet(context, path, &rule->yunet, error);
        rule->yunet_sought = status == NEOCOG_OK;
    }
    pthread_mutex_unlock(&rule->mutex);
    NCG_TRY(status);
    if (!rule->yunet) {
        return ncg_detector_open_opencv(detector, path, error);
    }
    ncg_detector_open_yunet(detector, context, rule->yunet);
    return NEOCOG_OK;
}

static bool is_within(double value, double usual, double factor)
{
    return value <= usual * factor && value >= usual / factor;
}

/* Crops of unknown size are taken to be a little taller than wide. */
static double crop_shape(const ncg_cropping *cropping)
{
    return cropping->width > 0 && cropping->height > 0 ? (double)cropping->width / cropping->height
                                                       : 0.9;
}

bool ncg_rule_takes_whole(const ncg_crop_rule *rule, int width, int height)
{
    const ncg_cropping *cropping = &rule->cropping;
    int side = NCG_MAX(width, height);
    if (ncg_frame_has_points(&cropping->frame)) {
        return cropping->mode == NEOCOG_FACES_WHOLE && width == cropping->frame.width &&
               height == cropping->frame.height;
    }
    if (side <= NEOCOG_SIDE || cropping->mode != NEOCOG_FACES_AUTO) {
        return side <= NEOCOG_SIDE || cropping->mode == NEOCOG_FACES_WHOLE;
    }
    return side <= NCG_SMALL_SIDE ||
           (side <= 1.5 * NCG_MAX(cropping->width, cropping->height) &&
            is_within((double)width / height, crop_shape(cropping), 1.25));
}

bool ncg_rule_shaped_as_crop(const ncg_crop_rule *rule, int width, int height)
{
    const ncg_cropping *cropping = &rule->cropping;
    if (ncg_frame_has_points(&cropping->frame)) {
        return cropping->mode == NEOCOG_FACES_WHOLE ||
               NCG_MAX(width, height) <=
                   (cropping->mode == NEOCOG_FACES_AUTO ? NCG_SMALL_SIDE : NEOCOG_SIDE);
    }
    double leeway = NCG_MAX(width, height) <= NCG_MIDDLING_SIDE ? 1.3 : 1.05;
    return cropping->mode == NEOCOG_FACES_AUTO &&
           is_within((double)width / height, crop_shape(cropping), leeway);
}

double ncg_rule_min_face(const ncg_crop_rule *rule, int width, int height)
{
    if (rule->cropping.min_face > 0) {
        return rule->cropping.min_face;
    }
    double share = NCG_MAX(width, height) / 48.0;
    if (rule->cropping.search != NCG_SEARCH_PLAIN) {
        share = fmin(share, LARGE_DEFAULT * sqrt(fmax((double)width * height / 24e6, 1)));
    }
    return fmax(fmin(NCG_USUAL_MIN_FACE, NCG_MIN(width, height) / 4.0), share);
}

int ncg_rule_reduction(const ncg_crop_rule *rule, int width, int height, int pixels)
{
    const ncg_cropping *cropping = &rule->cropping;
    int wanted = NCG_MAX(cropping->frame.width, cropping->frame.whole * 2 * cropping->frame.height);
    int reduction = NCG_MIN(width, height) / NCG_MAX(KEPT_SIDE, wanted);
    if (cropping->mode != NEOCOG_FACES_WHOLE) {
        reduction = (int)fmin(reduction, ncg_rule_min_face(rule, width, height) / pixels);
    }
    if (cropping->search == NCG_SEARCH_PLAIN || cropping->mode == NEOCOG_FACES_WHOLE) {
        return reduction;
    }
    double bytes = (double)width * height * NCG_MAX(cropping->frame.channels, 1);
    int least = 1;
    while (bytes > (double)MAX_KEPT_BYTES * least * least) {
        least *= 2;
    }
    return NCG_MAX(reduction, least);
}

/* The example gets its shape back, and a margin, since the detector may need more than it shows. */
static neocog_status frame_example(const ncg_crop_rule *rule, const uint8_t *example,
                                   ncg_detector *detector, ncg_picture *padded, ncg_sighting *mean,
                                   ncg_error *error)
{
    const double span = 1.6;
    const double centre = NEOCOG_SIDE / 2.0;
    ncg_cut_region(&(ncg_picture){(uint8_t *)example, NEOCOG_SIDE, NEOCOG_SIDE, .channels = 1},
                   (ncg_region){centre, centre, span * NEOCOG_SIDE, span * NEOCOG_SIDE, 0}, padded);
    ncg_region whole = {padded->width / 2.0, padded->height / 2.0, padded->width / span,
                        padded->height / span, 0};
    double min_face = rule->cropping.width > NCG_SMALL_SIDE ? whole.width / 4 : whole.width / 2;
    NCG_TRY(ncg_find_faces(detector, padded, min_face, NCG_SEARCH_PLAIN, error));
    size_t count;
    const ncg_sighting *faces = ncg_sightings(detector, &count);
    if (count > 0) {
        ncg_blend(mean, ncg_region_within(faces[0].region, whole), 1);
    }
    return NEOCOG_OK;
}

static neocog_status measure_framing(ncg_crop_rule *rule, ncg_detector *detector, ncg_error *error)
{
    enum { WIDTH = 160 };
    size_t count = NCG_MIN(rule->examples.count, MAX_EXAMPLES);
    double shape = fmax(fmin(crop_shape(&rule->cropping), 2), 0.5);
    ncg_picture padded = {0};
    neocog_status status = ncg_picture_shape(&padded, WIDTH, (int)round(WIDTH / shape), 1)
                               ? NEOCOG_OK
                               : ncg_fail_memory(error);
    ncg_sighting mean = {.weight = 0};
    for (size_t i = 0; status == NEOCOG_OK && i < count; i++) {
        size_t index = i * rule->examples.count / count;
        status = frame_example(rule, rule->examples.pixels + index * NEOCOG_CROP_BYTES, detector,
                               &padded, &mean, error);
    }
    ncg_picture_release(&padded);
    if (status == NEOCOG_OK) {
        bool tight = count == 0 && detector->yunet.graph;
        rule->framing = mean.weight > 0 ? mean.region : tight ? TIGHT_FRAMING : USUAL_FRAMING;
        rule->framing.angle = 0;
    }
    return status;
}

neocog_status ncg_rule_framing(ncg_crop_rule *rule, ncg_detector *detector, ncg_region *framing,
                               ncg_error *error)
{
    pthread_mutex_lock(&rule->mutex);
    neocog_status status =
        rule->framing.width > 0 ? NEOCOG_OK : measure_framing(rule, detector, error);
    *framing = rule->framing;
    pthread_mutex_unlock(&rule->mutex);
    return status;
}
