#include "neocog/face/tagged.h"

#include <math.h>

#include "neocog/face/search.h"
#include "neocog/picture/box.h"

enum { MAX_TAGGED = 256 };

static const float TAGGED_SCORE = 0.3F;
/* What a face must gain by being turned. */
static const double TURN_MARGIN = 0.1;

static neocog_box box_of(const ncg_sighting *face, const ncg_loader *loader)
{
    return ncg_box_of(face, &loader->picture, (ncg_size){loader->width, loader->height});
}

static bool is_found(const ncg_detector *detector, const ncg_loader *loader, neocog_box box)
{
    size_t count;
    const ncg_sighting *faces = ncg_sightings(detector, &count);
    for (size_t i = 0; i < count; i++) {
        if (ncg_same_place(box_of(&faces[i], loader), box)) {
            return true;
        }
    }
    return false;
}

/* The picture may lie on its side, where only a sidecar knows its orientation. */
static neocog_status look_inside(ncg_detector *detector, const ncg_loader *loader, neocog_box box,
                                 ncg_sighting *best, ncg_error *error)
{
    double scale = (double)loader->picture.width / loader->width;
    double side = scale * sqrt((double)box.width * box.height);
    *best = (ncg_sighting){0};
    for (int turn = 0; turn < 4; turn++) {
        ncg_sighting face = {{scale * (box.x + box.width / 2.0), scale * (box.y + box.height / 2.0),
                              side, side, turn * M_PI / 2},
                             .weight = 0};
        NCG_TRY(ncg_look_closely(detector, &loader->picture, &face, error));
        if (face.weight > best->weight + (best->weight > 0 ? TURN_MARGIN : 0) &&
            ncg_same_place(box_of(&face, loader), box)) {
            *best = face;
        }
    }
    return NEOCOG_OK;
}

static bool insert(ncg_detector *detector, const ncg_sighting *face)
{
    ncg_buffer_add(&detector->sightings, face, sizeof *face);
    size_t at;
    ncg_sighting *faces = ncg_sightings(detector, &at);
    if (detector->sightings.failed) {
        return false;
    }
    for (at--; at > 0 && faces[at - 1].region.width < face->region.width; at--) {
        faces[at] = faces[at - 1];
    }
    faces[at] = *face;
    detector->confirmed++;
    return true;
}

neocog_status ncg_find_tagged_faces(ncg_detector *detector, const ncg_loader *loader,
                                    const ncg_source *source, ncg_error *error)
{
    neocog_box boxes[MAX_TAGGED];
    size_t count = source->tagged(source->path, loader->width, loader->height, boxes, MAX_TAGGED);
    neocog_status status = NEOCOG_OK;
    detector->least_score = TAGGED_SCORE;
    for (size_t i = 0; status == NEOCOG_OK && i < count; i++) {
        ncg_sighting face = {0};
        if (!is_found(detector, loader, boxes[i])) {
            status = look_inside(detector, loader, boxes[i], &face, error);
        }
        if (status == NEOCOG_OK && face.weight > 0 &&
            !is_found(detector, loader, box_of(&face, loader)) && !insert(detector, &face)) {
            status = ncg_fail_memory(error);
        }
    }
    detector->least_score = 0;
    return status;
}
