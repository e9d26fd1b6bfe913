/* The mean cosine between two clusters' faces is the dot product of their means. So a cluster needs
 * only the sum of its vectors, the linkage is exact, and the edges just say which pairs to try.
 *
 * In place of a heap, the edges are swept once for each of twenty rising levels. An edge whose
 * last ratio is within the level is measured again, for its clusters may have grown. They merge if
 * it still is, and otherwise it waits for a later level. At the end all that are left are tried
 * once more. */
#include "neocog/grouping/link.h"

#include <math.h>
#include <string.h>

#include "neocog/algebra/algebra.h"

enum {
    LEVELS = 20,
    LOOK_AHEAD = 12, /* this and the next count edges */
    LOOK_BACK = 4,
};

/* The mean distance between one person's faces from separate sittings, as a share of a reach. */
static const float USUAL_SPREAD = 0.69F;

ncg_linker ncg_linker_for(const ncg_pile *pile, ncg_arena *arena)
{
    ncg_linker linker = {.pile = pile};
    linker.photos = ncg_sets_by(pile, ncg_photo_key, arena);
    linker.groups = ncg_sets_by(pile, ncg_group_key, arena);
    linker.reaches = NCG_TAKE(arena, float, pile->count);
    linker.parents = NCG_TAKE(arena, uint32_t, pile->count);
    linker.clusters = NCG_TAKE(arena, ncg_cluster, pile->count);
    linker.sums = NCG_TAKE(arena, float, pile->count * pile->features);
    linker.next_rejection = NCG_TAKE(arena, uint32_t, pile->rejection_count);
    return linker;
}

uint32_t ncg_root_of(ncg_linker *linker, uint32_t face)
{
    uint32_t *parents = linker->parents;
    while (parents[face] != face) {
        parents[face] = parents[parents[face]];
        face = parents[face];
    }
    return face;
}

static float *sum_of(const ncg_linker *self, uint32_t root)
{
    return self->sums + root * self->pile->features;
}

static void measure_tightness(ncg_linker *self, uint32_t root)
{
    ncg_cluster *cluster = &self->clusters[root];
    cluster->tightness = ncg_dot(sum_of(self, root), sum_of(self, root), self->pile->features) /
                         (cluster->weight * cluster->weight);
}

/* All but the sums and the tightness. */
static void absorb(ncg_linker *self, uint32_t root, uint32_t absorbed)
{
    ncg_cluster *to = &self->clusters[root];
    ncg_cluster *from = &self->clusters[absorbed];
    self->parents[absorbed] = root;
    uint32_t next = to->next;
    to->next = from->next;
    from->next = next;
    to->size += from->size;
    to->sound += from->sound;
    to->person = to->person ? to->person : from->person;
    to->group = to->group ? to->group : from->group;
    to->weight += from->weight;
    to->reach += from->reach;
    to->fresh |= from->fresh;

    uint32_t *end = &from->rejection;
    while (*end != NCG_NO_INDEX) {
        end = &self->next_rejection[*end];
    }
    *end = to->rejection;
    to->rejection = from->rejection;
}

static void restore_group(ncg_linker *self, ncg_members members)
{
    uint32_t root = NCG_NO_INDEX;
    for (size_t i = 0; i < members.count; i++) {
        if (self->clusters[members.at[i]].fresh) {
            continue;
        }
        if (root == NCG_NO_INDEX) {
            root = members.at[i];
        } else {
            absorb(self, root, members.at[i]);
        }
    }
}

void ncg_reset_clusters(ncg_linker *linker)
{
    const ncg_pile *pile = linker->pile;
    for (uint32_t i = 0; i < pile->count; i++) {
        const ncg_pile_face *face = &pile->faces[i];
        float weight = ncg_weight_of(face);
        linker->parents[i] = i;
        linker->clusters[i] = (ncg_cluster){.next = i,
                                            .size = 1,
                                            .sound = !ncg_is_poor(face),
                                            .person = face->person,
                                            .group = face->fresh ? 0 : face->group,
                                            .rejection = NCG_NO_INDEX,
                                            .weight = weight,
                                            .reach = weight * linker->reaches[i],
                                            .tightness = 1,
                                            .fresh = face->fresh};
    }
    for (uint32_t i = 0; i < pile->rejection_count; i++) {
        ncg_cluster *cluster = &linker->clusters[pile->rejections[i].face];
        linker->next_rejection[i] = cluster->rejection;
        cluster->rejection = i;
    }
    for (size_t group = 0; group < linker->groups.count; group++) {
        restore_group(linker, ncg_members_of(&linker->groups, group));
    }
    /* A root comes before the rest of its cluster. */
    for (uint32_t i = 0; i < pile->count; i++) {
        if (linker->parents[i] == i) {
            memset(sum_of(linker, i), 0, pile->features * sizeof(float));
        }
        ncg_add_face(pile, i, ncg_weight_of(&pile->faces[i]), sum_of(linker, linker->parents[i]));
    }
    for (uint32_t i = 0; i < pile->count; i++) {
        if (linker->parents[i] == i && linker->clusters[i].size > 1) {
            measure_tightness(linker, i);
        }
    }
}

/* Whether any of a cluster's faces is the rejection's person's, or was in its group. */
static bool holds(const ncg_linker *self, uint32_t root, const ncg_rejection *rejection)
{
    const ncg_cluster *cluster = &self->clusters[root];
    if (rejection->person) {
        return cluster->person == rejection->person;
    }
    uint32_t face = root;
    do {
        if (self->pile->faces[face].group == rejection->group) {
            return true;
        }
        face = self->clusters[face].next;
    } while (face != root);
    return false;
}

static bool rejects(const ncg_linker *self, uint32_t root, uint32_t other)
{
    for (uint32_t i = self->clusters[root].rejection; i != NCG_NO_INDEX;
         i = self->next_rejection[i]) {
        if (holds(self, other, &self->pile->rejections[i])) {
            return true;
        }
    }
    return false;
}

static bool share_a_photo(ncg_linker *self, uint32_t smaller, uint32_t larger)
{
    const ncg_pile_face *faces = self->pile->faces;
    uint32_t face = smaller;
    do {
        ncg_members others = ncg_set_around(&self->photos, face);
        for (size_t i = 0; i < others.count; i++) {
            if (ncg_are_together(&faces[face], &faces[others.at[i]]) &&
                ncg_root_of(self, others.at[i]) == larger) {
                return true;
            }
        }
        face = self->clusters[face].next;
    } while (face != smaller);
    return false;
}

/* What holds once holds for good, since clusters only grow. */
static bool must_stay_apart(ncg_linker *self, uint32_t smaller, uint32_t larger)
{
    const ncg_cluster *one = &self->clusters[smaller];
    const ncg_cluster *other = &self->clusters[larger];
    return (one->group && other->group) ||
           (one->person && other->person && one->person != other->person) ||
           rejects(self, smaller, larger) || rejects(self, larger, smaller) ||
           share_a_photo(self, smaller, larger);
}

static bool is_founded(const ncg_cluster *cluster)
{
    return cluster->sound > 1 || cluster->group;
}

/* How much closer a cluster's faces lie to each other than one person's usually do. */
static float excess_tightness(const ncg_cluster *cluster, float reach)
{
    float usual = USUAL_SPREAD * reach * (1 - 1 / cluster->weight);
    return NCG_MAX(usual - (1 - cluster->tightness), 0);
}

/* Two people's clusters lie nearer on average if each is tight, as from one sitting. So what both
 * lack in spread is added to their distance. */
static float ratio_between(const ncg_linker *self, uint32_t root, uint32_t other_root)
{
    const ncg_cluster *one = &self->clusters[root];
    const ncg_cluster *other = &self->clusters[other_root];
    if (!(one->sound && other->sound) && !is_founded(one) && !is_founded(other)) {
        return INFINITY;
    }
    float cosine = ncg_dot(sum_of(self, root), sum_of(self, other_root), self->pile->features) /
                   (one->weight * other->weight);
    float reach = (one->reach / one->weight + other->reach / other->weight) / 2;
    float lacking = NCG_MIN(excess_tightness(one, reach), excess_tightness(other, reach));
    return (1 - cosine + lacking) / reach;
}

/* Returns whether the edge is done with. Its ends are two roots. */
static bool try_edge(ncg_linker *self, ncg_edge *edge, float level)
{
    uint32_t smaller = edge->one;
    uint32_t larger = edge->other;
    edge->ratio = ratio_between(self, smaller, larger);
    if (edge->ratio > level) {
        return false;
    }
    if (self->clusters[smaller].size > self->clusters[larger].size) {
        uint32_t swapped = smaller;
        smaller = larger;
        larger = swapped;
    }
    if (!must_stay_apart(self, smaller, larger)) {
        ncg_add_scaled(sum_of(self, larger), 1, sum_of(self, smaller), self->pile->features);
        absorb(self, larger, smaller);
        measure_tightness(self, larger);
    }
    return true;
}

/* The sums are too many for any cache, and an edge leads anywhere among them. */
static void prefetch_ends(ncg_linker *self, ncg_edge edge)
{
    enum { LINE = 64 / sizeof(float) };
    const uint32_t roots[] = {ncg_root_of(self, edge.one), ncg_root_of(self, edge.other)};
    for (int end = 0; end < 2 && roots[0] != roots[1]; end++) {
        __builtin_prefetch(&self->clusters[roots[end]]);
        for (size_t k = 0; k < self->pile->features; k += LINE) {
            __builtin_prefetch(sum_of(self, roots[end]) + k);
        }
    }
}

/* A face's edges come in a row, and most soon lead to the same cluster. */
static bool is_among_last(const ncg_edge *edges, size_t count, ncg_edge edge)
{
    for (size_t i = count; i > 0 && i + LOOK_BACK > count; i--) {
        if (edges[i - 1].one == edge.one && edges[i - 1].other == edge.other) {
            return true;
        }
    }
    return false;
}

/* Tries the edges whose last ratio is within `due`, and returns how many are left. */
static size_t sweep(ncg_linker *self, ncg_edge *edges, size_t count, float level, float due)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + LOOK_AHEAD < count && edges[i + LOOK_AHEAD].ratio <= due) {
            prefetch_ends(self, edges[i + LOOK_AHEAD]);
        }
        ncg_edge edge = edges[i];
        if (edge.ratio <= due) {
            edge.one = ncg_root_of(self, edge.one);
            edge.other = ncg_root_of(self, edge.other);
            if (edge.one == edge.other || is_among_last(edges, kept, edge) ||
                try_edge(self, &edge, level)) {
                continue;
            }
        }
        edges[kept++] = edge;
    }
    return kept;
}

void ncg_link(ncg_linker *linker, ncg_edge *edges, size_t count)
{
    for (int step = 1; step <= LEVELS; step++) {
        float level = sqrtf((float)step / LEVELS); /* finest near the cut */
        count = sweep(linker, edges, count, level, level);
    }
    sweep(linker, edges, count, 1, INFINITY);
}
