#include "neocog/face/cropper.h"

#include <math.h>
#include <stdlib.h>

/* OpenCV keeps the memory of the largest picture that it has searched. After one that needed more
 * than this, opening the detector again is the small part of the work. */
enum { LARGE_BYTES = 16 << 20 };

/* Where the new face's crop goes, or NULL. */
static uint8_t *add_face(ncg_cuttings *cuttings, neocog_box box)
{
    uint8_t *crop = ncg_buffer_reserve(&cuttings->crops, NEOCOG_CROP_BYTES);
    ncg_buffer_add(&cuttings->boxes, &box, sizeof box);
    if (!crop || cuttings->boxes.failed) {
        return NULL;
    }
    cuttings->crops.size += NEOCOG_CROP_BYTES;
    return crop;
}

/* `box` is what is reported, and `part` the same in the loaded picture. A smaller part than the
 * crop is interpolated: averaging would leave steps in it, which the network takes for edges. */
static neocog_status cut_box(ncg_loader *loader, neocog_box box, neocog_box part,
                             ncg_cuttings *cuttings, ncg_error *error)
{
    ncg_picture crop = {add_face(cuttings, box), NEOCOG_SIDE, NEOCOG_SIDE, .channels = 1};
    if (crop.pixels && part.width < NEOCOG_SIDE && part.height < NEOCOG_SIDE) {
        ncg_region region = {part.x + part.width / 2.0, part.y + part.height / 2.0, part.width,
                             part.height, 0};
        ncg_cut_region(&loader->picture, region, &crop);
        return NEOCOG_OK;
    }
    return crop.pixels && ncg_resize(&loader->resizer, &loader->picture, part, &crop)
               ? NEOCOG_OK
               : ncg_fail_memory(error);
}

static neocog_status cut_whole(ncg_loader *loader, ncg_cuttings *cuttings, ncg_error *error)
{
    return cut_box(loader, (neocog_box){0, 0, loader->width, loader->height},
                   (neocog_box){0, 0, loader->picture.width, loader->picture.height}, cuttings,
                   error);
}

/* Of pointers into one array, so that equal boxes keep their order. */
static int by_falling_area(const void *first, const void *second)
{
    const neocog_box *a = *(const neocog_box *const *)first;
    const neocog_box *b = *(const neocog_box *const *)second;
    int64_t more = (int64_t)b->width * b->height - (int64_t)a->width * a->height;
    return more != 0 ? (more > 0) - (more < 0) : (a > b) - (a < b);
}

static neocog_status cut_given_box(ncg_loader *loader, neocog_box box, ncg_cuttings *cuttings,
                                   ncg_error *error)
{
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
    return cut_box(loader, box, part, cuttings, error);
}

static neocog_status cut_given_boxes(ncg_loader *loader, const neocog_image *image,
                                     ncg_cuttings *cuttings, ncg_error *error)
{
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
        status = cut_given_box(loader, *(const neocog_box *)order[i], cuttings, error);
    }
    free(order);
    return status;
}

/* The face's square stood upright, in the pixels of the picture before it was reduced. */
static neocog_box box_of(const ncg_loader *loader, ncg_region face)
{
    double across = (double)loader->width / loader->picture.width;
    double down = (double)loader->height / loader->picture.height;
    double half = face.width / 2;
    int left = (int)fmin(fmax(round((face.x - half) * across), 0), loader->width - 1);
    int top = (int)fmin(fmax(round((face.y - half) * down), 0), loader->height - 1);
    int right = (int)fmax(fmin(round((face.x + half) * across), loader->width), left + 1);
    int bottom = (int)fmax(fmin(round((face.y + half) * down), loader->height), top + 1);
    return (neocog_box){left, top, right - left, bottom - top};
}

/* People's own crops are not aligned, so a face is like them only in about the same framing. More
 * framings than these name more known faces, and more strangers than the threshold promises. */
static neocog_status cut_face(ncg_cropper *cropper, ncg_region face, ncg_region framing,
                              ncg_cuttings *cuttings, ncg_error *error)
{
    static const struct {
        double x, y, zoom;
    } moves[] = {{0, 0, 1},    {-0.065, 0, 1}, {0.065, 0, 1}, {0, -0.06, 1},
                 {0, 0.06, 1}, {0, 0, 0.93},   {0, 0, 1.075}};
    const ncg_crop_rule *rule = cropper->rule;
    size_t count = rule->alternatives && rule->examples.count > 0 ? NCG_COUNT(moves) : 1;
    for (size_t i = 0; i < count; i++) {
        neocog_box box = i == 0 ? box_of(&cropper->loader, face) : (neocog_box){0};
        ncg_picture crop = {add_face(cuttings, box), NEOCOG_SIDE, NEOCOG_SIDE, .channels = 1};
        if (!crop.pixels) {
            return ncg_fail_memory(error);
        }
        ncg_region moved = {framing.x + moves[i].x, framing.y + moves[i].y,
                            framing.width * moves[i].zoom, framing.height * moves[i].zoom, 0};
        ncg_cut_region(&cropper->loader.picture, ncg_region_from(face, moved), &crop);
    }
    return NEOCOG_OK;
}

/* A crop that is only larger than the model's would be framed almost as it is. */
static bool fills(ncg_region framed, const ncg_picture *picture)
{
    return framed.width > 0.7 * picture->width && framed.height > 0.7 * picture->height;
}

static neocog_status cut_faces(ncg_cropper *cropper, ncg_cuttings *cuttings, ncg_error *error)
{
    ncg_crop_rule *rule = cropper->rule;
    ncg_loader *loader = &cropper->loader;
    ncg_region framing;
    NCG_TRY(ncg_rule_framing(rule, &cropper->detector, &framing, error));
    double min_face = ncg_rule_min_face(rule, loader->width, loader->height) *
                      loader->picture.width / loader->width;
    ncg_claim_more(&loader->claim,
                   ncg_detect_bytes(&cropper->detector, &loader->picture, min_face));
    NCG_TRY(ncg_memory_was_for(error,
                               ncg_detect(&cropper->detector, &loader->picture, min_face, error),
                               "finding faces in %d by %d pixels", loader->width, loader->height));
    size_t count;
    const ncg_sighting *faces = ncg_sightings(&cropper->detector, &count);
    if (count == 0 ? ncg_rule_shaped_as_crop(rule, loader->width, loader->height)
                   : rule->cropping.mode == NEOCOG_FACES_AUTO &&
                         fills(ncg_region_from(faces[0].region, framing), &loader->picture)) {
        return cut_whole(loader, cuttings, error);
    }
    for (size_t i = 0; i < count; i++) {
        NCG_TRY(cut_face(cropper, faces[i].region, framing, cuttings, error));
    }
    return NEOCOG_OK;
}

static neocog_status search_and_cut(ncg_cropper *cropper, ncg_cuttings *cuttings, ncg_error *error)
{
    const ncg_cropping *cropping = &cropper->rule->cropping;
    ncg_loader *loader = &cropper->loader;
    neocog_status status = ncg_detector_open(&cropper->detector, cropping->detector, error);
    if (status == NEOCOG_OK) {
        return cut_faces(cropper, cuttings, error);
    }
    cropper->detector_missing = cropping->mode == NEOCOG_FACES_DETECT || cropping->detector[0];
    /* A build without OpenCV still serves for crops. */
    if (status == NEOCOG_ERROR_UNSUPPORTED && !cropper->detector_missing &&
        ncg_rule_shaped_as_crop(cropper->rule, loader->width, loader->height)) {
        return cut_whole(loader, cuttings, error);
    }
    return status;
}

static neocog_status load_and_cut(ncg_cropper *cropper, const ncg_source *source,
                                  ncg_cuttings *cuttings, ncg_error *error)
{
    ncg_loader *loader = &cropper->loader;
    bool has_boxes = source->image && source->image->boxes;
    loader->reduction = has_boxes ? NULL : ncg_rule_reduction;
    loader->user = cropper->rule;
    loader->claim.budget = &cropper->rule->budget;
    NCG_TRY(ncg_load(loader, source, error));
    if (has_boxes) {
        return cut_given_boxes(loader, source->image, cuttings, error);
    }
    return ncg_rule_takes_whole(cropper->rule, loader->width, loader->height)
               ? cut_whole(loader, cuttings, error)
               : search_and_cut(cropper, cuttings, error);
}

neocog_status ncg_crop(ncg_cropper *cropper, const ncg_source *source, ncg_cuttings *cuttings,
                       ncg_error *error)
{
    size_t before = ncg_cuttings_count(cuttings);
    neocog_status status = load_and_cut(cropper, source, cuttings, error);
    if (cropper->loader.claim.held > LARGE_BYTES) {
        ncg_detector_release(&cropper->detector);
    }
    ncg_loader_rest(&cropper->loader);
    if (status != NEOCOG_OK) {
        cuttings->boxes.size = before * sizeof(neocog_box);
        cuttings->crops.size = before * NEOCOG_CROP_BYTES;
        cuttings->boxes.failed = cuttings->crops.failed = false;
    }
    return status;
}

void ncg_cropper_release(ncg_cropper *cropper)
{
    ncg_loader_release(&cropper->loader);
    ncg_detector_release(&cropper->detector);
}
