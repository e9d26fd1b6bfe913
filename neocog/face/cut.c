#include "neocog/face/cut.h"

#include <math.h>

#include "neocog/face/quality.h"
#include "neocog/face/whole.h"
#include "neocog/picture/exposure.h"

/* Where the new face's crop goes. It has no pixels without memory. */
static ncg_picture add_face(const ncg_cropper *cropper, const ncg_found *found,
                            ncg_cuttings *cuttings)
{
    const ncg_frame *frame = &cropper->rule->cropping.frame;
    uint8_t *crop = ncg_buffer_reserve(&cuttings->crops, ncg_frame_bytes(frame));
    ncg_buffer_add(&cuttings->faces, found, sizeof *found);
    if (!crop || cuttings->faces.failed) {
        return (ncg_picture){0};
    }
    cuttings->crops.size += ncg_frame_bytes(frame);
    return ncg_frame_has_points(frame)
               ? (ncg_picture){crop, frame->width, frame->height, .channels = frame->channels}
               : (ncg_picture){crop, NEOCOG_SIDE, NEOCOG_SIDE, .channels = 1};
}

static ncg_found describe(const ncg_loader *loader, neocog_box box, const ncg_points *points,
                          double confidence)
{
    ncg_found found = {box, .confidence = (float)confidence,
                       .quality = (float)ncg_quality(&loader->picture, points, confidence)};
    for (int i = 0; i < NCG_POINTS; i++) {
        found.points[i][0] = (float)(points->at[i][0] * loader->width / loader->picture.width);
        found.points[i][1] = (float)(points->at[i][1] * loader->height / loader->picture.height);
    }
    return found;
}

static neocog_status align(ncg_cropper *cropper, const ncg_found *found, const ncg_points *points,
                           ncg_cuttings *cuttings, ncg_error *error)
{
    ncg_picture aligned = add_face(cropper, found, cuttings);
    ncg_region region = ncg_frame_region(&cropper->rule->cropping.frame, points);
    ncg_view view = ncg_view_of_region(&cropper->loader.picture, region,
                                       (ncg_size){aligned.width, aligned.height});
    if (!aligned.pixels) {
        return ncg_fail_memory(error);
    }
    NCG_TRY(
        ncg_gpu_photo_draw(cropper->loader.gpu, &cropper->detector.warper, &view, &aligned, error));
    /* The face may be in shadow, though the picture is bright. */
    ncg_brighten(&aligned);
    return NEOCOG_OK;
}

/* People's own crops are not aligned, so a face is like them only in about the same framing. More
 * framings than these name more known faces, and more strangers than the threshold promises. */
static neocog_status crop_face(ncg_cropper *cropper, ncg_found found, ncg_region face,
                               ncg_region framing, ncg_cuttings *cuttings, ncg_error *error)
{
    static const struct {
        double x, y, zoom;
    } moves[] = {{0, 0, 1},    {-0.065, 0, 1}, {0.065, 0, 1}, {0, -0.06, 1},
                 {0, 0.06, 1}, {0, 0, 0.93},   {0, 0, 1.075}};
    const ncg_crop_rule *rule = cropper->rule;
    size_t count = rule->alternatives && rule->examples.count > 0 ? NCG_COUNT(moves) : 1;
    for (size_t i = 0; i < count; i++, found.box = (neocog_box){0}) {
        ncg_picture crop = add_face(cropper, &found, cuttings);
        if (!crop.pixels) {
            return ncg_fail_memory(error);
        }
        ncg_region moved = {framing.x + moves[i].x, framing.y + moves[i].y,
                            framing.width * moves[i].zoom, framing.height * moves[i].zoom, 0};
        ncg_region region = ncg_region_from(face, moved);
        neocog_box needed = ncg_bounds_of(region, 2, &cropper->loader.picture);
        NCG_TRY(ncg_gpu_photo_fetch(cropper->loader.gpu, &needed, error));
        ncg_cut_region(&cropper->loader.picture, region, &crop);
    }
    return NEOCOG_OK;
}

neocog_status ncg_cut_face(ncg_cropper *cropper, const ncg_sighting *face, ncg_region framing,
                           ncg_cuttings *cuttings, ncg_error *error)
{
    const ncg_loader *loader = &cropper->loader;
    ncg_points points = ncg_points_of(face);
    neocog_box judged = ncg_quality_box(&loader->picture, &points);
    NCG_TRY(ncg_gpu_photo_fetch(loader->gpu, &judged, error));
    ncg_found found = describe(
        loader, ncg_box_of(face, &loader->picture, (ncg_size){loader->width, loader->height}),
        &points, ncg_confidence(&cropper->detector, face));
    return ncg_frame_has_points(&cropper->rule->cropping.frame)
               ? align(cropper, &found, &points, cuttings, error)
               : crop_face(cropper, found, face->region, framing, cuttings, error);
}

/* What a tall box has over a square is mostly forehead and hair. */
static ncg_region square_in(neocog_box part)
{
    double side = NCG_MIN(part.width, part.height);
    return (ncg_region){part.x + part.width / 2.0,
                        part.y + part.height / 2.0 + 0.4 * (part.height - side), side, side, 0};
}

static neocog_status align_box(ncg_cropper *cropper, neocog_box box, neocog_box part,
                               ncg_cuttings *cuttings, ncg_error *error)
{
    ncg_sighting face = {square_in(part), .weight = 0};
    if (cropper->detector.method) {
        NCG_TRY(ncg_look_closely(&cropper->detector, &cropper->loader.picture, &face, error));
    }
    ncg_points points = face.weight > 0 ? ncg_points_of(&face) : ncg_usual_points(square_in(part));
    ncg_found found = describe(&cropper->loader, box, &points, 1);
    return align(cropper, &found, &points, cuttings, error);
}

/* A smaller part than the crop is interpolated: averaging would leave steps in it, which the
 * network takes for edges. */
neocog_status ncg_cut_box(ncg_cropper *cropper, neocog_box box, neocog_box part,
                          ncg_cuttings *cuttings, ncg_error *error)
{
    const ncg_frame *frame = &cropper->rule->cropping.frame;
    ncg_loader *loader = &cropper->loader;
    NCG_TRY(ncg_gpu_photo_fetch(loader->gpu, NULL, error));
    if (frame->whole) {
        return ncg_cut_whole(cropper, box, part, cuttings, error);
    }
    if (ncg_frame_has_points(frame) &&
        !ncg_rule_takes_whole(cropper->rule, part.width, part.height)) {
        return align_box(cropper, box, part, cuttings, error);
    }
    ncg_points points = ncg_usual_points(square_in(part));
    for (int i = 0; ncg_frame_has_points(frame) && i < NCG_POINTS; i++) {
        points.at[i][0] = part.x + 0.5 + frame->points[i][0];
        points.at[i][1] = part.y + 0.5 + frame->points[i][1];
    }
    ncg_found found = describe(loader, box, &points, 1);
    ncg_picture crop = add_face(cropper, &found, cuttings);
    if (crop.pixels && part.width < crop.width && part.height < crop.height) {
        ncg_region region = {part.x + part.width / 2.0, part.y + part.height / 2.0, part.width,
                             part.height, 0};
        ncg_cut_region(&loader->picture, region, &crop);
        return NEOCOG_OK;
    }
    return crop.pixels && ncg_resize(&loader->resizer, &loader->picture, part, &crop)
               ? NEOCOG_OK
               : ncg_fail_memory(error);
}
