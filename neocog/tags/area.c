#include "neocog/tags/area.h"

#include <math.h>

#include "neocog/tags/tags.h"

static ncg_area transposed(ncg_area area, int orientation)
{
    return orientation >= 5 ? (ncg_area){area.top, area.left, area.bottom, area.right} : area;
}

/* Reverses the stored axes that run backwards. */
static ncg_area mirrored(ncg_area area, int orientation)
{
    if (orientation == 2 || orientation == 3 || orientation >= 7) {
        area = (ncg_area){1 - area.right, area.top, 1 - area.left, area.bottom};
    }
    if (orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7) {
        area = (ncg_area){area.left, 1 - area.bottom, area.right, 1 - area.top};
    }
    return area;
}

static double within(double share)
{
    return fmin(fmax(share, 0), 1);
}

ncg_size ncg_stored_size(ncg_geometry geometry)
{
    ncg_size size = geometry.upright;
    return geometry.orientation >= 5 ? (ncg_size){size.height, size.width} : size;
}

neocog_box ncg_box_of_area(ncg_area area, ncg_geometry geometry)
{
    area = transposed(mirrored(area, geometry.orientation), geometry.orientation);
    neocog_box box = {.x = (int32_t)lround(within(area.left) * geometry.upright.width),
                      .y = (int32_t)lround(within(area.top) * geometry.upright.height)};
    box.width = (int32_t)lround(within(area.right) * geometry.upright.width) - box.x;
    box.height = (int32_t)lround(within(area.bottom) * geometry.upright.height) - box.y;
    return box.width > 0 && box.height > 0 ? box : (neocog_box){0};
}

ncg_area ncg_area_of_box(neocog_box box, ncg_geometry geometry)
{
    double width = geometry.upright.width;
    double height = geometry.upright.height;
    ncg_area area = {within(box.x / width), within(box.y / height),
                     within(((double)box.x + box.width) / width),
                     within(((double)box.y + box.height) / height)};
    return mirrored(transposed(area, geometry.orientation), geometry.orientation);
}

static bool is_taken(const int *face_of, size_t tag_count, size_t face)
{
    for (size_t tag = 0; tag < tag_count; tag++) {
        if (face_of[tag] == (int)face) {
            return true;
        }
    }
    return false;
}

/* The pair that overlaps most goes first. */
void ncg_match_tags(const ncg_tag *tags, size_t tag_count, const neocog_box *faces,
                    size_t face_count, int *face_of)
{
    for (size_t tag = 0; tag < tag_count; tag++) {
        face_of[tag] = -1;
    }
    for (;;) {
        double most = 0;
        size_t best_tag = 0;
        size_t best_face = 0;
        for (size_t tag = 0; tag < tag_count; tag++) {
            for (size_t face = 0; face < face_count && face_of[tag] < 0; face++) {
                double overlap = ncg_box_overlap(tags[tag].box, faces[face]);
                if (overlap > most && ncg_same_place(tags[tag].box, faces[face]) &&
                    !is_taken(face_of, tag_count, face)) {
                    most = overlap;
                    best_tag = tag;
                    best_face = face;
                }
            }
        }
        if (most == 0) {
            return;
        }
        face_of[best_tag] = (int)best_face;
    }
}
