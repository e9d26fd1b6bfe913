/* Suggesting names. A face is compared with every look through its probe: halfway between its own
 * vector and its group's mean, so that a group vouches for its hard faces and an unnamed group
 * holds back the ones that stray toward somebody. Distances are means over a look's faces, as in
 * linking. */
#include <math.h>
#include <string.h>

#include "neocog/grouping/looks.h"
#include "neocog/grouping/tightening.h"

enum {
    NEAR_LOOKS = 12,
    FEW_PEOPLE = 64, /* if more have changed, every face is scored again */
};

/* In deviations above the network's threshold: where a suggestion starts, where another person
 * starts to cast doubt on it, and where two single faces are likely one person's. */
static const float SUGGESTING = 0.55F, DOUBTING = -0.1F, ALIKE = 0.8F;
/* The distance that is added as the next person comes nearer by 1. */
static const float DOUBT = 0.5F;

typedef struct {
    ncg_arena arena;
    neocog_context *context;
    const ncg_pile *pile;
    ncg_sets photos, groups;
    ncg_looks looks;
    bool *stale; /* for each face: its suggestion may change */
    size_t count;
    uint32_t *chosen;          /* [count]: the stale faces that are not confirmed */
    uint32_t *first_rejection; /* for each face, from 1 */
    uint32_t *next_rejection;  /* for each rejection, likewise */
    neocog_candidate *best;    /* for each face: a look and a cosine; nobody if none fits */
} suggesting;

static ncg_neighbour_job job_for_looks(const ncg_pile *pile, const uint16_t *means, size_t count)
{
    return (ncg_neighbour_job){pile->features,
                               .targets = means,
                               .target_count = count,
                               .visible = count,
                               .least = fmaxf(1 - ncg_distance_at(pile, DOUBTING), 0),
                               .wanted = 1};
}

/* Marks every face of each set that has a stale one. */
static void spread(bool *stale, const ncg_sets *sets)
{
    for (size_t set = 0; set < sets->count; set++) {
        ncg_members faces = ncg_members_of(sets, set);
        bool any = false;
        for (size_t i = 0; i < faces.count && !any; i++) {
            any = stale[faces.at[i]];
        }
        for (size_t i = 0; i < faces.count && any; i++) {
            stale[faces.at[i]] = true;
        }
    }
}

static bool is_listed(const uint32_t *people, size_t count, uint32_t person)
{
    for (size_t i = 0; i < count && person; i++) {
        if (people[i] == person) {
            return true;
        }
    }
    return false;
}

/* Marks the faces that these people have or might get, those that share a group with a fresh face
 * or with one of theirs, and all others in the same photos. */
static neocog_status mark_stale(suggesting *self, const uint32_t *people, size_t count)
{
    const ncg_pile *pile = self->pile;
    size_t features = pile->features;
    uint16_t *means = NCG_TAKE(&self->arena, uint16_t, self->looks.count * features);
    size_t theirs = 0;
    for (size_t i = 0; i < self->looks.count && means; i++) {
        if (is_listed(people, count, self->looks.looks[i].person)) {
            memcpy(means + theirs++ * features, self->looks.means + i * features,
                   features * sizeof *means);
        }
    }
    ncg_neighbour_job job = job_for_looks(pile, means, theirs);
    job.queries = pile->vectors;
    job.query_count = theirs > 0 ? pile->count : 0;
    NCG_TRY(ncg_find_neighbours(self->context, &job, NULL, &self->arena));

    for (size_t i = 0; i < pile->count; i++) {
        self->stale[i] = pile->faces[i].fresh || is_listed(people, count, pile->faces[i].person);
    }
    spread(self->stale, &self->groups);
    for (size_t i = 0; i < pile->count; i++) {
        self->stale[i] |= is_listed(people, count, pile->faces[i].suggested) ||
                          (theirs > 0 && job.found[i].target != NCG_NO_NEIGHBOUR);
    }
    spread(self->stale, &self->photos);
    return NEOCOG_OK;
}

/* Test the arena's `failed`. */
static uint16_t *make_probes(suggesting *self)
{
    const ncg_pile *pile = self->pile;
    size_t features = pile->features;
    uint16_t *probes = ncg_gather_vectors(pile, self->chosen, self->count, &self->arena);
    float *means =
        NCG_TAKE(&self->arena, float, NCG_MIN(self->groups.count, self->count) * features);
    float **mean_of = NCG_TAKE(&self->arena, float *, self->groups.count);
    float *sum = NCG_TAKE(&self->arena, float, features);
    for (size_t i = 0; i < self->count && !self->arena.failed; i++) {
        uint32_t group = self->groups.set_of[self->chosen[i]];
        if (group == NCG_NO_INDEX) {
            continue;
        }
        if (!mean_of[group]) {
            ncg_mean_of(pile, ncg_members_of(&self->groups, group), means);
            mean_of[group] = means;
            means += features;
        }
        memcpy(sum, mean_of[group], features * sizeof *sum);
        ncg_add_face(pile, self->chosen[i], 1, sum);
        ncg_narrow(sum, 0.5F, features, probes + i * features);
    }
    return probes;
}

/* Whether the user's answers leave it open that this is that look's person. */
static bool may_be(const suggesting *self, uint32_t index, const ncg_look *look)
{
    const ncg_pile *pile = self->pile;
    const ncg_pile_face *face = &pile->faces[index];
    for (uint32_t i = self->first_rejection[index]; i > 0; i = self->next_rejection[i - 1]) {
        if (pile->rejections[i - 1].person == look->person) {
            return false;
        }
    }
    ncg_members others = ncg_set_around(&self->photos, index);
    for (size_t i = 0; i < others.count; i++) {
        const ncg_pile_face *other = &pile->faces[others.at[i]];
        if (other->person == look->person && ncg_are_together(face, other)) {
            return false;
        }
    }
    return !face->day || !look->born || face->day >= look->born;
}

/* The look that a face is taken for, or NEOCOG_NOBODY. `job` holds the nearest to its probe. */
static int32_t choose_look(const suggesting *self, const ncg_neighbour_job *job, size_t query,
                           float scale)
{
    uint32_t face = self->chosen[query];
    const ncg_neighbour *near = job->found + query * NEAR_LOOKS;
    const ncg_neighbour *best = NULL;
    const ncg_look *look = NULL;
    float next = 1 - scale * (1 - job->least);
    for (int i = 0; i < NEAR_LOOKS && near[i].target != NCG_NO_NEIGHBOUR; i++) {
        const ncg_look *other = &self->looks.looks[near[i].target];
        if (!may_be(self, face, other)) {
            continue;
        }
        if (!look) {
            best = &near[i];
            look = other;
        } else if (other->person != look->person) {
            next = fmaxf(next, near[i].score);
        }
    }
    if (!look) {
        return NEOCOG_NOBODY;
    }
    const ncg_pile_face *it = &self->pile->faces[face];
    float doubt = DOUBT * (scale * (1 - job->least) - (1 - next));
    float reach = scale * ncg_trust(it) * look->trust * ncg_distance_at(self->pile, SUGGESTING);
    bool grouped_with_it = it->group && it->group == look->group;
    return grouped_with_it || 1 - best->score + doubt <= reach ? (int32_t)best->target
                                                               : NEOCOG_NOBODY;
}

static float cosine_with(const suggesting *self, uint32_t face, int32_t look)
{
    const ncg_pile *pile = self->pile;
    const uint16_t *mean = self->looks.means + (size_t)look * pile->features;
    return fminf(ncg_dot_halves(ncg_vector_of(pile, face), mean, pile->features) /
                     self->looks.looks[look].length,
                 1);
}

static neocog_status score_chosen(suggesting *self)
{
    const ncg_pile *pile = self->pile;
    ncg_neighbour_job job = job_for_looks(pile, self->looks.means, self->looks.count);
    job.queries = make_probes(self);
    job.query_count = self->count;
    job.wanted = NEAR_LOOKS;
    float *scales = NCG_TAKE(&self->arena, float, self->count);
    ncg_tightening tightening;
    NCG_TRY(ncg_find_neighbours(self->context, &job, NULL, &self->arena));
    NCG_TRY(ncg_measure_tightening(self->context, pile, &self->photos, &tightening, &self->arena));
    NCG_TRY(ncg_tighten(self->context, pile, &tightening, job.queries, self->count, scales));
    for (size_t i = 0; i < self->count; i++) {
        int32_t look = choose_look(self, &job, i, scales[i]);
        self->best[self->chosen[i]] = (neocog_candidate){
            look, look == NEOCOG_NOBODY ? 0 : cosine_with(self, self->chosen[i], look)};
    }
    return NEOCOG_OK;
}

/* The person of a face's best look, unless a face beside it is more like that person. */
static uint32_t person_for(const suggesting *self, uint32_t face)
{
    const ncg_pile_face *faces = self->pile->faces;
    neocog_candidate own = self->best[face];
    if (own.person == NEOCOG_NOBODY) {
        return 0;
    }
    uint32_t person = self->looks.looks[own.person].person;
    ncg_members others = ncg_set_around(&self->photos, face);
    for (size_t i = 0; i < others.count; i++) {
        neocog_candidate theirs = self->best[others.at[i]];
        if (theirs.person != NEOCOG_NOBODY && self->looks.looks[theirs.person].person == person &&
            ncg_are_together(&faces[face], &faces[others.at[i]]) &&
            (theirs.score > own.score || (theirs.score == own.score && others.at[i] < face))) {
            return 0;
        }
    }
    return person;
}

static neocog_status prepare(suggesting *self)
{
    const ncg_pile *pile = self->pile;
    ncg_arena *arena = &self->arena;
    self->photos = ncg_sets_by(pile, ncg_photo_key, arena);
    self->groups = ncg_sets_by(pile, ncg_group_key, arena);
    self->looks = ncg_gather_looks(pile, arena);
    self->stale = NCG_TAKE(arena, bool, pile->count);
    self->chosen = NCG_TAKE(arena, uint32_t, pile->count);
    self->best = NCG_TAKE(arena, neocog_candidate, pile->count);
    self->first_rejection = NCG_TAKE(arena, uint32_t, pile->count);
    self->next_rejection = NCG_TAKE(arena, uint32_t, pile->rejection_count);
    if (arena->failed) {
        return ncg_fail_memory(&self->context->error);
    }
    for (uint32_t i = 0; i < pile->rejection_count; i++) {
        self->next_rejection[i] = self->first_rejection[pile->rejections[i].face];
        self->first_rejection[pile->rejections[i].face] = i + 1;
    }
    return NEOCOG_OK;
}

static neocog_status suggest(suggesting *self, const uint32_t *changed, size_t count)
{
    const ncg_pile *pile = self->pile;
    NCG_TRY(prepare(self));
    if (changed) {
        NCG_TRY(mark_stale(self, changed, count));
    }
    for (uint32_t i = 0; i < pile->count; i++) {
        self->stale[i] |= !changed || pile->faces[i].person;
        self->best[i].person = NEOCOG_NOBODY;
        if (self->stale[i] && !pile->faces[i].person && self->looks.count > 0) {
            self->chosen[self->count++] = i;
        }
    }
    NCG_TRY(score_chosen(self));
    for (uint32_t i = 0; i < pile->count; i++) {
        if (self->stale[i]) {
            pile->faces[i].suggested = person_for(self, i);
            pile->faces[i].score = pile->faces[i].suggested ? self->best[i].score : 0;
        }
    }
    return NEOCOG_OK;
}

neocog_status ncg_suggest(neocog_context *context, ncg_pile *pile, const uint32_t *changed,
                          size_t count)
{
    /* A fresh face that has a name changes its person too. */
    uint32_t people[FEW_PEOPLE + 1];
    bool few = changed && count <= FEW_PEOPLE;
    for (size_t i = 0; i < count && few; i++) {
        people[i] = changed[i];
    }
    for (const ncg_pile_face *face = pile->faces; face < pile->faces + pile->count && few; face++) {
        if (face->fresh && face->person && !is_listed(people, count, face->person)) {
            people[count++] = face->person;
            few = count <= FEW_PEOPLE;
        }
    }
    suggesting self = {.context = context, .pile = pile};
    neocog_status status = suggest(&self, few ? people : NULL, count);
    ncg_arena_release(&self.arena);
    return status;
}

neocog_status ncg_find_like(neocog_context *context, const ncg_pile *pile, const float *vector,
                            float *scores, float *cut)
{
    uint16_t target[NCG_MAX_VECTOR];
    ncg_narrow(vector, 1, pile->features, target);
    ncg_arena arena = {0};
    ncg_neighbour_job job = job_for_looks(pile, target, 1);
    job.queries = pile->vectors;
    job.query_count = pile->count;
    job.least = -1;
    ncg_sets photos = ncg_sets_by(pile, ncg_photo_key, &arena);
    ncg_tightening tightening;
    float scale = 1;
    neocog_status status = ncg_find_neighbours(context, &job, NULL, &arena);
    if (status == NEOCOG_OK) {
        status = ncg_measure_tightening(context, pile, &photos, &tightening, &arena);
    }
    if (status == NEOCOG_OK) {
        status = ncg_tighten(context, pile, &tightening, target, 1, &scale);
    }
    for (size_t i = 0; i < pile->count && status == NEOCOG_OK; i++) {
        scores[i] = fminf(job.found[i].score, 1);
    }
    *cut = 1 - scale * ncg_distance_at(pile, ALIKE);
    ncg_arena_release(&arena);
    return status;
}
