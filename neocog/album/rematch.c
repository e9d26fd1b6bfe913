#include "neocog/album/rematch.h"

#include <stdlib.h>

#include "base/half.h"

/* EXIF's orientations: as it was, turned by a quarter either way or a half, and mirrored. */
static const int TURNS[] = {1, 6, 8, 3, 2, 4};

static ncg_size turned_size(const ncg_rematch *self, int turn)
{
    return ncg_stored_size((ncg_geometry){self->earlier_size, turn});
}

/* The whole of the earlier picture, turned and stretched to fill the new one. */
static ncg_edit filling(const ncg_rematch *self, int turn)
{
    ncg_size size = turned_size(self, turn);
    return (ncg_edit){turn, .scale = {self->outcome->width / fmax(size.width, 1),
                                      self->outcome->height / fmax(size.height, 1)}};
}

static bool keeps_shape(ncg_edit edit)
{
    return fabs(edit.scale[0] - edit.scale[1]) <= 0.02 * edit.scale[0];
}

static neocog_box place_after(const ncg_rematch *self, ncg_edit edit, neocog_box box)
{
    if (box.width == 0 || edit.turn == 0) {
        return (neocog_box){0};
    }
    if (edit.turn != 1) {
        box = ncg_box_of_area(ncg_area_of_box(box, (ncg_geometry){self->earlier_size, 1}),
                              (ncg_geometry){turned_size(self, edit.turn), edit.turn});
    }
    return (neocog_box){(int32_t)lround(box.x * edit.scale[0] + edit.shift[0]),
                        (int32_t)lround(box.y * edit.scale[1] + edit.shift[1]),
                        (int32_t)lround(box.width * edit.scale[0]),
                        (int32_t)lround(box.height * edit.scale[1])};
}

neocog_box ncg_place_of(const ncg_rematch *self, const ncg_earlier_face *face)
{
    return face->own ? face->box : place_after(self, self->edit, face->box);
}

/* The intersection over the union of two tracks' times. */
static double time_overlap(const ncg_earlier_face *one, const ncg_outcome_face *other)
{
    const double frame = 0.25;
    return fmax(fmin(one->end, other->end) + frame - fmax(one->start, other->start), 0) /
           (fmax(one->end, other->end) + frame - fmin(one->start, other->start));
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
    double place = ncg_box_overlap(ncg_place_of(self, earlier), face->box);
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

/* Takes the turn that lays one box best on the other, if they then overlap by more than `least`. A
 * later one must do clearly better, since a face in the middle fits several. Returns what a further
 * one would have to pass. */
static double try_turns(ncg_rematch *self, neocog_box from, neocog_box to, double least)
{
    for (size_t i = 0; i < NCG_COUNT(TURNS); i++) {
        ncg_edit edit = filling(self, TURNS[i]);
        double overlap = ncg_box_overlap(place_after(self, edit, from), to);
        if (keeps_shape(edit) && overlap > least) {
            self->edit = edit;
            least = overlap + 0.1;
        }
    }
    return least;
}

/* A face that has moved shows how the picture was turned, or else cropped. */
static void follow_face(ncg_rematch *self, neocog_box from, neocog_box to)
{
    const double least = 0.7;
    if (try_turns(self, from, to, least) == least && from.width > 0 && from.height > 0 &&
        ncg_box_overlap(place_after(self, self->edit, from), to) < 0.8) {
        double scale = sqrt((double)to.width * to.height / from.width / from.height);
        self->edit = (ncg_edit){1,
                                {scale, scale},
                                {to.x + to.width / 2.0 - scale * (from.x + from.width / 2.0),
                                 to.y + to.height / 2.0 - scale * (from.y + from.height / 2.0)}};
    }
}

/* With no face to follow, a quarter turn still shows in the picture's shape. Which way it went
 * shows only if a face is now found where a box was. */
static void follow_shape(ncg_rematch *self)
{
    if (keeps_shape(self->edit) || !keeps_shape(filling(self, TURNS[1]))) {
        return;
    }
    self->edit.turn = 0;
    double least = 0.3;
    for (size_t k = 0; k < self->earlier_count; k++) {
        for (size_t i = 0; !self->earlier[k].own && i < self->outcome->face_count; i++) {
            least = try_turns(self, self->earlier[k].box, self->faces[i].box, least);
        }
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
                follow_face(self, face->box, self->faces[each.face].box);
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
    self->edit = filling(self, 1);
    bool followed = match_surest(self, true, &pairs);
    if (!followed) {
        follow_shape(self);
    }
    self->same_scene = followed || !had_faces;
    match_surest(self, false, &pairs);
    bool whole = !pairs.failed;
    ncg_buffer_release(&pairs);
    return whole;
}
