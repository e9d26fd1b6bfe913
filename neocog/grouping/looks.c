/* Grouping has already sorted a person's faces by likeness. So their confirmed faces in each group
 * are a look, and so is each one that stands alone. Someone with several also has the mean of all.
 */
#include "neocog/grouping/looks.h"

#include <math.h>
#include <string.h>

#include "neocog/algebra/algebra.h"

enum {
    SAMPLE_FACES = 48,
    LONE_LOOKS = 16, /* for one person */
};

void ncg_mean_of(const ncg_pile *pile, ncg_members faces, float *mean)
{
    size_t sampled = NCG_MIN(faces.count, SAMPLE_FACES);
    float total = 0;
    memset(mean, 0, pile->features * sizeof *mean);
    for (size_t i = 0; i < sampled; i++) {
        uint32_t face = faces.at[i * faces.count / sampled];
        float weight = ncg_weight_of(&pile->faces[face]);
        ncg_add_face(pile, face, weight, mean);
        total += weight;
    }
    ncg_scale(mean, 1 / total, pile->features);
}

static uint64_t person_key(const ncg_pile_face *face)
{
    return face->person;
}

static uint64_t look_key(const ncg_pile_face *face)
{
    return face->person && face->group ? (uint64_t)face->person << 32 | face->group : 0;
}

typedef struct {
    const ncg_pile *pile;
    ncg_sets grouped;
    ncg_looks made;
    float *mean;
} gathering;

/* Poor faces alone make no look, unless it is to be the person's only one. */
static void add_look(gathering *self, ncg_members faces, ncg_look look, bool needed)
{
    const ncg_pile *pile = self->pile;
    for (size_t i = 0; i < faces.count && look.trust < 1; i++) {
        needed |= !ncg_is_poor(&pile->faces[faces.at[i]]);
        look.trust = fmaxf(look.trust, ncg_trust(&pile->faces[faces.at[i]]));
    }
    if (needed) {
        ncg_mean_of(pile, faces, self->mean);
        look.length = sqrtf(ncg_dot(self->mean, self->mean, pile->features));
        ncg_narrow(self->mean, 1, pile->features,
                   self->made.means + self->made.count * pile->features);
        self->made.looks[self->made.count++] = look;
    }
}

static int32_t birth_of(const ncg_pile *pile, uint32_t person)
{
    for (size_t i = 0; i < pile->birth_count; i++) {
        if (pile->births[i].person == person) {
            return pile->births[i].day;
        }
    }
    return 0;
}

static void add_person(gathering *self, ncg_members faces)
{
    const ncg_pile *pile = self->pile;
    uint32_t person = pile->faces[faces.at[0]].person;
    int32_t born = birth_of(pile, person);
    size_t first = self->made.count;
    size_t lone = 0;
    for (size_t i = 0; i < faces.count; i++) {
        const ncg_pile_face *face = &pile->faces[faces.at[i]];
        ncg_members fellows = ncg_set_around(&self->grouped, faces.at[i]);
        ncg_look look = {.person = person, .group = face->group, .born = born};
        if (fellows.count > 0 && fellows.at[0] == faces.at[i]) {
            add_look(self, fellows, look, false);
        } else if (fellows.count == 0 && !ncg_is_poor(face) && lone++ < LONE_LOOKS) {
            add_look(self, (ncg_members){faces.at + i, 1}, look, false);
        }
    }
    if (self->made.count != first + 1) {
        add_look(self, faces, (ncg_look){.person = person, .born = born}, true);
    }
}

ncg_looks ncg_gather_looks(const ncg_pile *pile, ncg_arena *arena)
{
    ncg_sets people = ncg_sets_by(pile, person_key, arena);
    gathering self = {.pile = pile, .grouped = ncg_sets_by(pile, look_key, arena)};
    size_t most = self.grouped.count + people.count * (LONE_LOOKS + 1);
    self.made.looks = NCG_TAKE(arena, ncg_look, most);
    self.made.means = NCG_TAKE(arena, uint16_t, most * pile->features);
    self.mean = NCG_TAKE(arena, float, pile->features);
    for (size_t person = 0; person < people.count && !arena->failed; person++) {
        add_person(&self, ncg_members_of(&people, person));
    }
    return self.made;
}
