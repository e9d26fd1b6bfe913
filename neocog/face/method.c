#include "neocog/face/method.h"

#include <math.h>

neocog_status ncg_reduce_for_sweep(ncg_detector *detector, const ncg_picture *picture, double scale,
                                   ncg_error *error)
{
    if (!ncg_picture_shape(&detector->view, (int)ceil(picture->width * scale),
                           (int)ceil(picture->height * scale), 1) ||
        !ncg_resize(&detector->resizer, picture,
                    (neocog_box){0, 0, picture->width, picture->height}, &detector->view)) {
        return ncg_fail_memory(error);
    }
    ncg_picture spare = detector->reduced;
    detector->reduced = detector->view;
    detector->view = spare;
    return NEOCOG_OK;
}

neocog_status ncg_sweep_view(ncg_detector *detector, const ncg_view *view, ncg_region region,
                             ncg_attempt attempt, ncg_error *error)
{
    const ncg_method *method = detector->method;
    detector->placement = ncg_placement(region, view->size);
    if (method->sweep_view) {
        return method->sweep_view(detector, view, error);
    }
    ncg_picture *tile = &detector->tile;
    if (!ncg_picture_shape(tile, view->size.width, view->size.height, view->source->channels) ||
        !ncg_draw_view(&detector->warper, view, tile)) {
        return ncg_fail_memory(error);
    }
    return method->sweep(detector, tile, 1, attempt, error);
}

static void keep_hit(void *hits, const ncg_hit *hit)
{
    ncg_buffer_add(hits, hit, sizeof *hit);
}

neocog_status ncg_take_look(ncg_detector *detector, const ncg_picture *picture, ncg_look *look,
                            ncg_error *error)
{
    if (!ncg_picture_shape(&detector->view, look->search.width, look->search.height, 1)) {
        return ncg_fail_memory(error);
    }
    if (picture->channels == 1) {
        ncg_cut_region(picture, look->region, &detector->view);
    } else {
        ncg_view view = ncg_view_of_region(picture, look->region,
                                           (ncg_size){look->search.width, look->search.height});
        if (!ncg_draw_view(&detector->warper, &view, &detector->view)) {
            return ncg_fail_memory(error);
        }
    }
    look->search.pixels = detector->view.pixels;
    detector->hits.size = 0;
    detector->hits.failed = false;
    neocog_status status = detector->opencv->search(detector->classifier, &look->search, keep_hit,
                                                    &detector->hits, error);
    if (status == NEOCOG_ERROR_FORMAT) {
        return ncg_fail(error, status, "the detector failed (%s); try another --detector",
                        error->text);
    }
    look->hits = (const ncg_hit *)detector->hits.data;
    look->count = detector->hits.size / sizeof(ncg_hit);
    return detector->hits.failed ? ncg_fail_memory(error) : status;
}

ncg_region ncg_look_to_picture(const ncg_look *look, ncg_region region)
{
    double width = look->search.width;
    ncg_region view = {width / 2, look->search.height / 2.0, .width = width};
    return ncg_region_from(look->region, ncg_region_within(view, region));
}

bool ncg_same_face(ncg_region first, ncg_region second)
{
    double smaller = fmin(first.width, second.width);
    return hypot(first.x - second.x, first.y - second.y) < 0.25 * smaller &&
           fmax(first.width, second.width) < 1.5 * smaller;
}

void ncg_blend(ncg_sighting *sighting, ncg_region region, double weight)
{
    ncg_region *mean = &sighting->region;
    sighting->weight += weight;
    double share = weight / sighting->weight;
    mean->x += share * (region.x - mean->x);
    mean->y += share * (region.y - mean->y);
    mean->width += share * (region.width - mean->width);
    mean->height += share * (region.height - mean->height);
    mean->angle += share * (region.angle - mean->angle);
}

void ncg_add_sighting(ncg_detector *detector, ncg_region region, double weight)
{
    region = ncg_region_from(detector->placement, region);
    size_t count;
    ncg_sighting *sightings = ncg_sightings(detector, &count);
    for (size_t i = detector->confirmed; i < count; i++) {
        if (ncg_same_face(sightings[i].region, region)) {
            ncg_blend(&sightings[i], region, weight);
            return;
        }
    }
    ncg_buffer_add(&detector->sightings, &(ncg_sighting){region, .weight = weight},
                   sizeof(ncg_sighting));
}
