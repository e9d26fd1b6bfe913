#include "neocog/face/rule.h"

#include <math.h>

#include "neocog/face/method.h"

/* A picture keeps at least this much on its shorter side as it is decoded. */
enum { KEPT_SIDE = 8 * NEOCOG_SIDE, MAX_EXAMPLES = 12 };

/* From forehead to chin, and no wider than the cheeks: hair and background change between photos.
 */
static const ncg_region USUAL_FRAMING = {0, 0, 0.75, 1, 0};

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
    double leeway = NCG_MAX(width, height) <= NCG_MIDDLING_SIDE ? 1.3 : 1.05;
    return cropping->mode == NEOCOG_FACES_AUTO &&
           is_within((double)width / height, crop_shape(cropping), leeway);
}

double ncg_rule_min_face(const ncg_crop_rule *rule, int width, int height)
{
    if (rule->cropping.min_face > 0) {
        return rule->cropping.min_face;
    }
    return fmax(fmin(40, NCG_MIN(width, height) / 4.0), NCG_MAX(width, height) / 48.0);
}

/* The smallest face keeps the pixels that its crop needs. */
int ncg_rule_reduction(const void *rule, int width, int height)
{
    int reduction = NCG_MIN(width, height) / KEPT_SIDE;
    if (((const ncg_crop_rule *)rule)->cropping.mode == NEOCOG_FACES_WHOLE) {
        return reduction;
    }
    return (int)fmin(reduction, ncg_rule_min_face(rule, width, height) / NEOCOG_SIDE);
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
    NCG_TRY(ncg_detect(detector, padded, min_face, error));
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
        rule->framing = mean.weight > 0 ? mean.region : USUAL_FRAMING;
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
