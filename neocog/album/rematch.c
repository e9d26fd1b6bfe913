#include "neocog/album/rematch.h"

#include <math.h>
#include <stdlib.h>

#include "base/half.h"

ncg_extent ncg_extent_of(neocog_box box)
{
    return (ncg_extent){box.x, box.y, (double)box.x + box.width, (double)box.y + box.height};
}

ncg_extent ncg_place_of(const ncg_rematch *self, const ncg_earlier_face *face)
{
    ncg_extent box = face->box;
    return face->own ? box
                     : (ncg_extent){box.left * self->scale[0] + self->shift[0],
                                    box.top * self->scale[1] + self->shift[1],
                                    box.right * self->scale[0] + self->shift[0],
                                    box.bottom * self->scale[1] + self->shift[1]};
}

double ncg_extent_size(ncg_extent box)
{
    return fmax(box.right - box.left, 0) * fmax(box.bottom - box.top, 0);
}

double ncg_extent_overlap(ncg_extent one, ncg_extent other)
{
    double shared =
        ncg_extent_size((ncg_extent){fmax(one.left, other.left), fmax(one.top, other.top),
                                     fmin(one.right, other.right), fmin(one.bottom, other.bottom)});
    return shared > 0 ? shared / (ncg_extent_size(one) + ncg_extent_size(other) - shared) : 0;
}

/* Of two tracks' times. */
static double time_overlap(const ncg_earlier_face *one, const ncg_outcome_face *other)
{
    const double frame = 0.25;
    return ncg_extent_overlap((ncg_extent){one->start, 0, one->end + frame, 1},
                              (ncg_extent){other->start, 0, other->end + frame, 1});
}

static double cosine(const uint16_t *one, const uint16_t *other, size_t features)
{
    double sum = 0;
    for (size_t i = 0; i < features; i++) {
        sum += ncg_half_to_float(one[i]) * ncg_half_to_float(other[i]);
    }
    return sum;
}

/* Above zero if they are one face, and the higher the surer. A face that has moved must be more
 * alike than one in the same place. Without a vector, the place alone decides. */
static double agreement(const ncg_rematch *self, const ncg_earlier_face *earlier,
                        const ncg_outcome_face *face)
{
    double place = ncg_extent_overlap(ncg_place_of(self, earlier), ncg_extent_of(face->box));
    if (self->outcome->is_video) {
        place = time_overlap(earlier, face) * (0.7 + 0.3 * place);
    }
    bool same_place = place >= (earlier->detected ? 0.5 : 0.3);
    if (!earlier->vector || (earlier->own && place > 0.9)) {
        return same_place ? place * (earlier->own ? 1 : 1.01) : 0;
    }
    double likeness = cosine(earlier->vector, ncg_part_of(self->outcome, face->vector_at),
                             self->outcome->features);
    double margin = (likeness - self->threshold) / self->deviation - !same_place;
    return margin > 0 || (earlier->own && same_place) ? 1 + place + fmax(margin, 0) : 0;
}

/* A face that has moved shows how the picture was cropped or resized. */
static void follow_face(ncg_rematch *self, const ncg_earlier_face *earlier)
{
    ncg_extent from = earlier->box;
    ncg_extent to = ncg_extent_of(self->faces[earlier->match].box);
    if (ncg_extent_overlap(ncg_place_of(self, earlier), to) < 0.8 && ncg_extent_size(from) > 0) {
        double scale = self->scale[0] = self->scale[1] =
            sqrt(ncg_extent_size(to) / ncg_extent_size(from));
        self->shift[0] = (to.left + to.right - scale * (from.left + from.right)) / 2;
        self->shift[1] = (to.top + to.bottom - scale * (from.top + from.bottom)) / 2;
    }
}

typedef struct {
    double agreement;
    size_t earlier, face;
} pair;

static int by_falling_agreement(const void *first, const void *second)
{
    double more = ((const pair *)second)->agreement - ((const pair *)first)->agreement;
    return (more > 0) - (more < 0);
}

/* Pairs the earlier faces that have a vector, or those that have none, the surest first. Returns
 * whether any was from before an edit. */
static bool match_surest(ncg_rematch *self, bool with_vector, ncg_buffer *pairs)
{
    pairs->size = 0;
    for (size_t k = 0; k < self->earlier_count; k++) {
        const ncg_earlier_face *face = &self->earlier[k];
        for (size_t i = 0; (face->vector != NULL) == with_vector && i < self->outcome->face_count;
             i++) {
            pair each = {agreement(self, face, &self->faces[i]), k, i};
            ncg_buffer_add(pairs, &each, each.agreement > 0 ? sizeof each : 0);
        }
    }
    size_t count = pairs->size / sizeof(pair);
    if (count > 1) {
        qsort(pairs->data, count, sizeof(pair), by_falling_agreement);
    }
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        pair each = ((const pair *)pairs->data)[i];
        ncg_earlier_face *face = &self->earlier[each.earlier];
        if (face->match < 0 && !self->matched[each.face]) {
            face->match = (ptrdiff_t)each.face;
            self->matched[each.face] = true;
            if (with_vector && !face->own && !any) {
                follow_face(self, face);
            }
            any |= !face->own;
        }
    }
    return any;
}

bool ncg_match_earlier(ncg_rematch *self)
{
    bool had_faces = false;
    for (size_t i = 0; i < self->earlier_count; i++) {
        had_faces |= !self->earlier[i].own && self->earlier[i].vector;
    }
    ncg_buffer pairs = {0};
    self->same_scene = match_surest(self, true, &pairs) || !had_faces;
    match_surest(self, false, &pairs);
    bool whole = !pairs.failed;
    ncg_buffer_release(&pairs);
    return whole;
}
