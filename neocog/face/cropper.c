#include "neocog/face/cropper.h"

#include <math.h>
#include <stdlib.h>

#include "neocog/face/cut.h"
#include "neocog/face/tagged.h"

/* OpenCV keeps the memory of the largest picture that it has searched. After one that needed more
 * than this, opening the detector again is the small part of the work. */
enum { LARGE_BYTES = 16 << 20 };

/* A pretrained network names a face of ENOUGH_PIXELS about as well as a large one. Most faces are
 * far larger than the least, so a picture that decodes quickly at a small scale is first decoded
 * for SEARCH_PIXELS, and again only if a face turns out to need it. */
enum { SEARCH_PIXELS = 28, ENOUGH_PIXELS = 50 };

static bool aligns(const ncg_cropper *cropper)
{
    return ncg_frame_has_points(&cropper->rule->cropping.frame);
}

/* An ncg_reduction_fn. */
static int choose_reduction(const void *user, int width, int height)
{
    const ncg_cropper *cropper = user;
    bool can_wait = cropper->loader.can_shrink && !cropper->loading_again;
    int pixels = !aligns(cropper) ? NEOCOG_SIDE : can_wait ? SEARCH_PIXELS : ENOUGH_PIXELS;
    return ncg_rule_reduction(cropper->rule, width, height, pixels);
}

static neocog_status cut_whole(ncg_cropper *cropper, ncg_cuttings *cuttings, ncg_error *error)
{
    const ncg_loader *loader = &cropper->loader;
    return ncg_cut_box(cropper, (neocog_box){0, 0, loader->width, loader->height},
                       (neocog_box){0, 0, loader->picture.width, loader->picture.height}, cuttings,
                       error);
}

static neocog_status open_detector(ncg_cropper *cropper, ncg_error *error)
{
    const ncg_cropping *cropping = &cropper->rule->cropping;
    neocog_status status =
        ncg_rule_open_detector(cropper->rule, cropper->context, &cropper->detector, error);
    cropper->detector_missing =
        status != NEOCOG_OK && (cropping->mode == NEOCOG_FACES_DETECT || cropping->detector[0]);
    return status;
}

/* Of pointers into one array, so that equal boxes keep their order. */
static int by_falling_area(const void *first, const void *second)
{
    const neocog_box *a = *(const neocog_box *const *)first;
    const neocog_box *b = *(const neocog_box *const *)second;
    int64_t more = (int64_t)b->width * b->height - (int64_t)a->width * a->height;
    return more != 0 ? (more > 0) - (more < 0) : (a > b) - (a < b);
}

static neocog_status cut_given_box(ncg_cropper *cropper, neocog_box box, ncg_cuttings *cuttings,
                                   ncg_error *error)
{
    const ncg_loader *loader = &cropper->loader;
    neocog_box part = {.x = NCG_MAX(box.x, 0), .y = NCG_MAX(box.y, 0)};
    int64_t width = NCG_MIN((int64_t)box.x + box.width, loader->width) - part.x;
    int64_t height = NCG_MIN((int64_t)box.y + box.height, loader->height) - part.y;
    if (width < 1 || height < 1) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "the box (%d, %d, %d, %d) holds none of its pixels; give x, y, width and "
                        "height inside the picture",
                        box.x, box.y, box.width, box.height);
    }
    part.width = (int32_t)width;
    part.height = (int32_t)height;
    return ncg_cut_box(cropper, box, part, cuttings, error);
}

static neocog_status cut_given_boxes(ncg_cropper *cropper, const neocog_image *image,
                                     ncg_cuttings *cuttings, ncg_error *error)
{
    if (aligns(cropper)) {
        NCG_TRY(open_detector(cropper, error));
    }
    const void **order = calloc(image->box_count + 1, sizeof *order);
    if (!order) {
        return ncg_fail_memory(error);
    }
    for (size_t i = 0; i < image->box_count; i++) {
        order[i] = &image->boxes[i];
    }
    qsort(order, image->box_count, sizeof *order, by_falling_area);
    neocog_status status = NEOCOG_OK;
    for (size_t i = 0; status == NEOCOG_OK && i < image->box_count; i++) {
        status = cut_given_box(cropper, *(const neocog_box *)order[i], cuttings, error);
    }
    free(order);
    return status;
}

/* A crop that is only larger than the model's would be framed almost as it is. */
static bool fills(ncg_region framed, const ncg_picture *picture)
{
    return framed.width > 0.7 * picture->width && framed.height > 0.7 * picture->height;
}

static neocog_status search(ncg_cropper *cropper, ncg_error *error)
{
    ncg_loader *loader = &cropper->loader;
    ncg_picture *picture = &loader->picture;
    int revision = cropper->rule->cropping.search;
    double asked = ncg_rule_min_face(cropper->rule, loader->width, loader->height);
    double min_face = asked * picture->width / loader->width;
    if (revision != NCG_SEARCH_PLAIN) {
        double reduction = round((double)loader->width / picture->width);
        cropper->min_face = (int)fmax(asked, reduction > 1 ? NCG_LEAST_FACE * reduction : 0);
        NCG_TRY(ncg_gpu_photo_brighten(loader->gpu, picture, error));
    }
    if (cropper->detector.opencv) {
        NCG_TRY(ncg_gpu_photo_fetch(loader->gpu, NULL, error));
    }
    ncg_claim_more(&loader->claim,
                   ncg_search_bytes(&cropper->detector, picture, min_face, revision));
    neocog_status status = ncg_find_faces(&cropper->detector, picture, min_face, revision, error);
    return ncg_memory_was_for(error, status, "finding faces in %d by %d pixels", loader->width,
                              loader->height);
}

static neocog_status load_for_small_faces(ncg_cropper *cropper, const ncg_source *source,
                                          ncg_error *error)
{
    ncg_loader *loader = &cropper->loader;
    size_t count;
    ncg_sighting *faces = ncg_sightings(&cropper->detector, &count);
    int before = loader->picture.width;
    cropper->loading_again = true;
    int reduction = NCG_MAX(choose_reduction(cropper, loader->width, loader->height), 1);
    if (faces[count - 1].region.width >= ENOUGH_PIXELS ||
        loader->width < 1.5 * before * reduction) {
        return NEOCOG_OK;
    }
    NCG_TRY(ncg_load_again(loader, source, error));
    NCG_TRY(ncg_gpu_photo_brighten(loader->gpu, &loader->picture, error));
    ncg_region enlarged = {.width = (double)loader->picture.width / before};
    for (ncg_sighting *face = faces; face < faces + count; face++) {
        ncg_place_sighting(enlarged, face);
    }
    return NEOCOG_OK;
}

static neocog_status cut_faces(ncg_cropper *cropper, const ncg_source *source,
                               ncg_cuttings *cuttings, ncg_error *error)
{
    ncg_crop_rule *rule = cropper->rule;
    const ncg_loader *loader = &cropper->loader;
    ncg_region framing = {0};
    if (!aligns(cropper)) {
        NCG_TRY(ncg_rule_framing(rule, &cropper->detector, &framing, error));
    }
    NCG_TRY(search(cropper, error));
    if (source->tagged) {
        NCG_TRY(ncg_find_tagged_faces(&cropper->detector, loader, source, error));
    }
    size_t count;
    const ncg_sighting *faces = ncg_sightings(&cropper->detector, &count);
    if (count == 0
            ? !source->is_frame && ncg_rule_shaped_as_crop(rule, loader->width, loader->height)
            : rule->cropping.mode == NEOCOG_FACES_AUTO &&
                  fills(ncg_region_from(faces[0].region, framing), &loader->picture)) {
        return cut_whole(cropper, cuttings, error);
    }
    if (count > 0 && aligns(cropper)) {
        NCG_TRY(load_for_small_faces(cropper, source, error));
        count = rule->cropping.mode == NEOCOG_FACES_WHOLE ? 1 : count;
    }
    for (size_t i = 0; i < count; i++) {
        NCG_TRY(ncg_cut_face(cropper, &faces[i], framing, cuttings, error));
    }
    return NEOCOG_OK;
}

static neocog_status load_and_cut(ncg_cropper *cropper, const ncg_source *source,
                                  ncg_cuttings *cuttings, ncg_error *error)
{
    ncg_crop_rule *rule = cropper->rule;
    ncg_loader *loader = &cropper->loader;
    bool has_boxes = source->image && source->image->boxes;
    loader->colour = rule->cropping.frame.channels == 3;
    loader->reduction = has_boxes ? NULL : choose_reduction;
    loader->user = cropper;
    loader->unbounded = rule->cropping.search == NCG_SEARCH_PLAIN;
    loader->claim.budget = &rule->budget;
    NCG_TRY(ncg_load(loader, source, error));
    if (has_boxes) {
        return cut_given_boxes(cropper, source->image, cuttings, error);
    }
    if (ncg_rule_takes_whole(rule, loader->width, loader->height)) {
        return cut_whole(cropper, cuttings, error);
    }
    neocog_status status = open_detector(cropper, error);
    /* A build without OpenCV still serves for crops. */
    if (status == NEOCOG_ERROR_UNSUPPORTED && !cropper->detector_missing &&
        ncg_rule_shaped_as_crop(rule, loader->width, loader->height)) {
        return cut_whole(cropper, cuttings, error);
    }
    NCG_TRY(status);
    status = cut_faces(cropper, source, cuttings, error);
    cropper->detector_missing =
        status == NEOCOG_ERROR_BACKEND || status == NEOCOG_ERROR_UNSUPPORTED;
    return status;
}

neocog_status ncg_crop(ncg_cropper *cropper, const ncg_source *source, ncg_cuttings *cuttings,
                       ncg_error *error)
{
    size_t faces_before = cuttings->faces.size;
    size_t crops_before = cuttings->crops.size;
    cropper->loading_again = false;
    cropper->min_face = 0;
    neocog_status status = load_and_cut(cropper, source, cuttings, error);
    if (cropper->detector.opencv && cropper->loader.claim.held > LARGE_BYTES) {
        ncg_detector_release(&cropper->detector);
    }
    ncg_loader_rest(&cropper->loader);
    if (status != NEOCOG_OK) {
        cuttings->faces.size = faces_before;
        cuttings->crops.size = crops_before;
        cuttings->faces.failed = cuttings->crops.failed = false;
    }
    return status;
}

void ncg_cropper_release(ncg_cropper *cropper)
{
    ncg_loader_release(&cropper->loader);
    ncg_detector_release(&cropper->detector);
}
