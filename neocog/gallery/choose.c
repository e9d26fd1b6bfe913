/* Which of a photo's faces is the person that it is filed under? Each face gets a merit, in the
 * network's deviations, from
 *
 *   support      its cosine with the best match in each of the person's other photos
 *   prominence   its size and the detector's confidence, which decide only when nothing else does
 *   being taken  it loses if it is more like someone whose faces have been chosen already
 *
 * People whose choice is clearest choose first. So if Ana appears only beside Ben, and Ben also
 * alone, Ben takes his face and Ana is left with hers. */
#include <math.h>
#include <stdlib.h>

#include "neocog/gallery/nearest_mean.h"

enum { MOST_WITNESSES = 16 }; /* photos of each kind that a face is compared with */

static const float PROMINENCE = 0.5F, TAKEN = 2;
static const float CLEAR_LEAD = 1; /* in merit; a choice by less is a guess */

typedef struct {
    size_t first, count; /* its faces */
    int32_t person;
} photo;

typedef struct {
    const photo *photos;
    size_t count;
    size_t alone; /* the first so many of the photos have one face */
    float clarity;
} subject;

typedef struct {
    neocog_context *context;
    const neocog_faces *faces;
    const ncg_contender *contenders;
    const ncg_face_network *network;
    photo *photos;
    subject *subjects;  /* [people], the clearest first once they are sorted */
    ncg_matrix settled; /* the mean of the faces that each subject has chosen */
    float *supports, *merits;
    bool *chosen;
} chooser;

static float cosine(const chooser *self, size_t face, const float *other)
{
    return ncg_dot(neocog_faces_vector(self->faces, face), other, self->network->features);
}

/* The mean of a face's best match in each of these photos but its own; NaN if there is none. */
static float agreement(const chooser *self, size_t face, const photo *own, const photo *photos,
                       size_t count)
{
    size_t step = count / MOST_WITNESSES + 1;
    float total = 0;
    size_t witnesses = 0;
    for (size_t i = 0; i < count; i += step) {
        float best = -1;
        for (size_t j = 0; &photos[i] != own && j < photos[i].count; j++) {
            const float *other = neocog_faces_vector(self->faces, photos[i].first + j);
            best = fmaxf(best, cosine(self, face, other));
        }
        total += &photos[i] != own ? best : 0;
        witnesses += &photos[i] != own;
    }
    return witnesses > 0 ? total / (float)witnesses : NAN;
}

/* Photos of the person alone weigh as much as all the others, however few they are. */
static float support(const chooser *self, const subject *person, const photo *own, size_t face)
{
    float alone = agreement(self, face, own, person->photos, person->alone);
    float together =
        agreement(self, face, own, person->photos + person->alone, person->count - person->alone);
    if (isnan(alone) || isnan(together)) {
        return fmaxf(fmaxf(alone, together), -1);
    }
    return (alone + together) / 2;
}

/* A pattern that only looks like a face gets less confidence, which must outweigh its size. */
static float weight_of(const ncg_contender *face)
{
    return face->area * powf(face->confidence, 8);
}

/* The photo's face of most merit, and by how much it leads. */
static size_t best_face(const chooser *self, const photo *it, float *lead)
{
    size_t best = it->first;
    float second = -INFINITY;
    for (size_t face = it->first + 1; face < it->first + it->count; face++) {
        second = fmaxf(second, fminf(self->merits[face], self->merits[best]));
        best = self->merits[face] > self->merits[best] ? face : best;
    }
    *lead = self->merits[best] - second;
    return best;
}

static void weigh_faces(void *shared, size_t index, int worker)
{
    (void)worker;
    const chooser *self = shared;
    subject *person = &self->subjects[index];
    size_t groups = person->count - person->alone;
    person->clarity = groups == 0 ? INFINITY : 0;
    for (const photo *it = person->photos; groups > 0 && it < person->photos + person->count;
         it++) {
        float heaviest = 1e-9F;
        for (size_t face = it->first; face < it->first + it->count; face++) {
            heaviest = fmaxf(heaviest, weight_of(&self->contenders[face]));
        }
        for (size_t face = it->first; face < it->first + it->count; face++) {
            self->supports[face] = support(self, person, it, face);
            self->merits[face] = self->supports[face] / self->network->deviation +
                                 PROMINENCE * weight_of(&self->contenders[face]) / heaviest;
        }
        float lead;
        best_face(self, it, &lead);
        person->clarity += it->count > 1 ? lead / (float)groups : 0;
    }
}

/* By one of the first `turn` subjects. */
static bool is_taken(const chooser *self, size_t face, size_t turn)
{
    double rate = NCG_DESCRIBED_RATE / self->faces->people;
    float least = fmaxf(ncg_expected_threshold(self->network, rate),
                        self->supports[face] - self->network->deviation);
    for (size_t other = 0; other < turn; other++) {
        if (cosine(self, face, ncg_row(self->settled, other)) > least) {
            return true;
        }
    }
    return false;
}

static void tell(const chooser *self, const photo *it, size_t face, bool clear)
{
    const char *file = ncg_faces_mention(self->faces, face);
    const char *name = ncg_faces_name_at(self->faces, face);
    if (!clear) {
        ncg_warn(self->context,
                 "%s: %zu faces, of which face %zu is taken, though little shows that it is %s; if "
                 "it is not, crop the picture, or add one of %s alone",
                 file, it->count, face - it->first + 1, name, name);
    } else if (face != it->first) {
        ncg_note(self->context, "%s: of its %zu faces, face %zu is taken to be %s", file, it->count,
                 face - it->first + 1, name);
    }
}

/* The face of most merit in all the person's photos stands for them, so that where two people
 * always appear together, the same one is chosen each time. */
static void settle(const chooser *self, size_t turn)
{
    const subject *person = &self->subjects[turn];
    const photo *end = person->photos + person->count;
    size_t anchor = person->photos->first;
    for (const photo *it = person->photos; it < end; it++) {
        for (size_t face = it->first; face < it->first + it->count; face++) {
            self->merits[face] -= it->count > 1 && is_taken(self, face, turn) ? TAKEN : 0;
            anchor = self->merits[face] > self->merits[anchor] ? face : anchor;
        }
    }
    const float *likeness = neocog_faces_vector(self->faces, anchor);
    for (const photo *it = person->photos; it < end; it++) {
        float lead;
        size_t unaided = best_face(self, it, &lead);
        bool clear = lead >= CLEAR_LEAD;
        for (size_t face = it->first; face < it->first + it->count; face++) {
            self->merits[face] += cosine(self, face, likeness) / self->network->deviation;
        }
        size_t best = best_face(self, it, &lead);
        self->chosen[best] = true;
        tell(self, it, best, person->alone > 0 ? lead >= CLEAR_LEAD : clear && best == unaided);
        ncg_add_scaled(ncg_row(self->settled, turn), 1, neocog_faces_vector(self->faces, best),
                       self->settled.columns);
    }
    ncg_normalise(ncg_row(self->settled, turn), self->settled.columns);
}

static int compare_photos(const void *first, const void *second)
{
    const photo *one = first;
    const photo *other = second;
    if (one->person != other->person) {
        return one->person - other->person;
    }
    if ((one->count > 1) != (other->count > 1)) {
        return one->count > 1 ? 1 : -1;
    }
    return one->first < other->first ? -1 : 1;
}

static int compare_clarity(const void *first, const void *second)
{
    const subject *one = first;
    const subject *other = second;
    if (one->clarity != other->clarity) {
        return one->clarity > other->clarity ? -1 : 1;
    }
    return one->photos->person - other->photos->person;
}

static void group_photos(const chooser *self)
{
    size_t count = 0;
    for (size_t face = 0; face < self->faces->count; face++) {
        if (self->contenders[face].place == 0) {
            self->photos[count++] = (photo){face, 0, neocog_faces_person(self->faces, face)};
        }
        self->photos[count - 1].count++;
    }
    qsort(self->photos, count, sizeof *self->photos, compare_photos);
    for (const photo *it = self->photos; it < self->photos + count; it++) {
        subject *person = &self->subjects[it->person];
        person->photos = person->count++ == 0 ? it : person->photos;
        person->alone += it->count == 1;
    }
}

neocog_status ncg_choose_faces(neocog_context *context, neocog_faces *faces,
                               const ncg_contender *contenders)
{
    size_t people = (size_t)faces->people;
    ncg_arena arena = {0};
    chooser self = {.context = context,
                    .faces = faces,
                    .contenders = contenders,
                    .network = faces->network,
                    .photos = NCG_TAKE(&arena, photo, faces->count),
                    .subjects = NCG_TAKE(&arena, subject, people),
                    .settled = ncg_matrix_take(&arena, people, faces->network->features),
                    .supports = NCG_TAKE(&arena, float, faces->count),
                    .merits = NCG_TAKE(&arena, float, faces->count),
                    .chosen = NCG_TAKE(&arena, bool, faces->count)};
    neocog_status status = arena.failed ? ncg_fail_memory(&context->error) : NEOCOG_OK;
    if (status == NEOCOG_OK) {
        group_photos(&self);
        ncg_parallel(context->settings.threads, people, weigh_faces, &self);
        qsort(self.subjects, people, sizeof *self.subjects, compare_clarity);
        for (size_t turn = 0; turn < people; turn++) {
            settle(&self, turn);
        }
        ncg_faces_filter(faces, self.chosen);
    }
    ncg_arena_release(&arena);
    return status;
}
