/* The faces are lined up: the old ones, then the fresh, and of those the poor ones last. Each fresh
 * face gets edges to its nearest among those before it. So each pair is compared once, no two old
 * faces are compared at all, and a burst's first frame has edges that lead out of the burst. */
#include "neocog/grouping/clustering.h"

#include <math.h>

enum {
    NEIGHBOURS = 10,
    /* A cluster's nearest two may be its own person's other looks. The next are its rivals. */
    OWN_LOOKS = 2,
    RIVALS = 6,
    NEAR_CLUSTERS = 1 + OWN_LOOKS + RIVALS,
};

/* In deviations above the network's threshold. */
static const float LINKING = 0.8F, LEAST_EDGE = 0.2F, USUAL_RIVAL = -0.65F, FARTHEST_RIVAL = -1.1F;

/* The reach that is lost as rivals come nearer by 1, and the most that can be, as a share. */
static const float CROWDING = 0.75F, MOST_CROWDING = 0.3F;
/* Around a larger cluster than this lie its own stragglers, so that rivals say ever less. */
static const float CROWDED_SIZE = 20;

static float cosine_at(const ncg_pile *pile, float deviations)
{
    return fmaxf(1 - ncg_distance_at(pile, deviations), 0);
}

/* Sets the job's counts, and returns the faces in line. */
static uint32_t *line_up(const ncg_pile *pile, ncg_neighbour_job *job, ncg_arena *arena)
{
    enum { OLD, FRESH, POOR, KINDS };
    uint32_t *line = NCG_TAKE(arena, uint32_t, pile->count);
    size_t ends[KINDS] = {0};
    size_t count = 0;
    for (int kind = 0; kind < KINDS && line; kind++) {
        for (uint32_t i = 0; i < pile->count; i++) {
            const ncg_pile_face *face = &pile->faces[i];
            if (kind == (!face->fresh ? OLD : ncg_is_poor(face) ? POOR : FRESH)) {
                line[count++] = i;
            }
        }
        ends[kind] = count;
    }
    job->visible = ends[OLD];
    job->target_count = ends[FRESH];
    job->query_count = ends[POOR] - ends[OLD];
    return line;
}

/* Adds an edge to each neighbour. The job's queries and targets stand for these faces. */
static void add_edges(ncg_clustering *self, const ncg_neighbour_job *job, const uint32_t *queries,
                      const uint32_t *targets)
{
    float least = cosine_at(&self->pile, LEAST_EDGE);
    const ncg_neighbour *found = job->found;
    for (size_t query = 0; query < job->query_count; query++) {
        for (int i = 0; i < job->wanted; i++, found++) {
            if (found->score > least && targets[found->target] != queries[query]) {
                self->edges[self->edge_count++] =
                    (ncg_edge){queries[query], targets[found->target], 1 - found->score};
            }
        }
    }
}

/* Where the network confuses people, one person's separate photos lie as close as a burst does
 * elsewhere. The face beside one in its photo shows that even before the cuts are tightened. */
static bool repeats(const ncg_clustering *self, uint32_t face, float distance)
{
    const ncg_pile *pile = &self->pile;
    if (!ncg_is_repeat(distance, self->scales[face] * (1 - pile->threshold))) {
        return false;
    }
    ncg_members photo = ncg_set_around(&self->linker.photos, face);
    for (size_t i = 0; i < photo.count; i++) {
        if (ncg_are_together(&pile->faces[face], &pile->faces[photo.at[i]])) {
            return ncg_is_repeat(distance, 1 - ncg_cosine_of(pile, face, photo.at[i]));
        }
    }
    return true;
}

void ncg_mark_repeats(ncg_clustering *clustering)
{
    ncg_pile_face *faces = clustering->pile.faces;
    for (size_t i = 0; i < clustering->pile.count; i++) {
        faces[i].repeat &= !faces[i].fresh;
    }
    for (size_t i = 0; i < clustering->edge_count; i++) {
        ncg_edge edge = clustering->edges[i];
        if (!faces[edge.one].repeat && !ncg_is_poor(&faces[edge.other])) {
            faces[edge.one].repeat = repeats(clustering, edge.one, edge.ratio);
        }
    }
}

static neocog_status find_edges(ncg_clustering *self, ncg_arena *scratch)
{
    const ncg_pile *pile = &self->pile;
    ncg_neighbour_job job = {pile->features, .least = cosine_at(pile, LEAST_EDGE),
                             .wanted = NEIGHBOURS};
    const uint32_t *line = line_up(pile, &job, scratch);
    job.targets = line ? ncg_gather_vectors(pile, line, pile->count, scratch) : NULL;
    size_t most_edges = job.query_count * (NEIGHBOURS + NEAR_CLUSTERS);
    self->edges = NCG_TAKE(&self->arena, ncg_edge, most_edges);
    self->spare = NCG_TAKE(&self->arena, ncg_edge, most_edges);
    if (!job.targets || self->arena.failed) {
        return ncg_fail_memory(&self->context->error);
    }
    job.queries = job.targets + job.visible * pile->features;
    NCG_TRY(ncg_find_neighbours(self->context, &job, "grouping", scratch));
    add_edges(self, &job, line + job.visible, line);
    return NEOCOG_OK;
}

neocog_status ncg_start_clustering(neocog_context *context, const ncg_pile *pile,
                                   ncg_clustering *clustering)
{
    *clustering = (ncg_clustering){.context = context, .pile = *pile};
    ncg_arena *arena = &clustering->arena;
    clustering->pile.faces = ncg_arena_copy(arena, pile->faces, pile->count, sizeof *pile->faces);
    clustering->scales = NCG_TAKE(arena, float, pile->count);
    if (arena->failed) {
        return ncg_fail_memory(&context->error);
    }
    for (size_t i = 0; i < pile->count; i++) {
        clustering->scales[i] = 1;
    }
    clustering->linker = ncg_linker_for(&clustering->pile, arena);
    ncg_arena scratch = {0};
    neocog_status status = find_edges(clustering, &scratch);
    ncg_arena_release(&scratch);
    return status;
}

static void link_afresh(ncg_clustering *self)
{
    const float *reaches = self->linker.reaches;
    for (size_t i = 0; i < self->edge_count; i++) {
        ncg_edge edge = self->edges[i];
        edge.ratio /= (reaches[edge.one] + reaches[edge.other]) / 2;
        self->spare[i] = edge;
    }
    ncg_reset_clusters(&self->linker);
    ncg_link(&self->linker, self->spare, self->edge_count);
}

void ncg_cluster_faces(ncg_clustering *clustering, float share)
{
    const ncg_pile *pile = &clustering->pile;
    float reach = share * ncg_distance_at(pile, LINKING);
    for (size_t i = 0; i < pile->count; i++) {
        clustering->linker.reaches[i] = reach * clustering->scales[i] * ncg_trust(&pile->faces[i]);
    }
    link_afresh(clustering);
}

/* Makes the job's targets the clusters' means, and its queries those that hold a fresh face.
 * Returns their roots. */
static uint32_t *list_means(const ncg_linker *linker, ncg_neighbour_job *job, ncg_arena *arena)
{
    const ncg_pile *pile = linker->pile;
    uint32_t *roots = NCG_TAKE(arena, uint32_t, pile->count);
    uint16_t *means = NCG_TAKE(arena, uint16_t, pile->count * pile->features);
    for (int fresh = 1; fresh >= 0 && !arena->failed; fresh--) {
        for (uint32_t i = 0; i < pile->count; i++) {
            const ncg_cluster *cluster = &linker->clusters[i];
            if (linker->parents[i] == i && cluster->sound && cluster->fresh == fresh) {
                ncg_narrow(linker->sums + i * pile->features, 1 / cluster->weight, pile->features,
                           means + job->target_count * pile->features);
                roots[job->target_count++] = i;
                job->query_count += (size_t)fresh;
            }
        }
    }
    job->queries = job->targets = means;
    job->visible = job->target_count;
    return roots;
}

/* The mean distance from one of the job's clusters to its rivals. One whose own reach is tightened
 * is no more than a usual rival to others. */
static float distance_to_rivals(const ncg_clustering *self, const ncg_neighbour_job *job,
                                const uint32_t *roots, size_t query)
{
    const ncg_neighbour *near = job->found + query * NEAR_CLUSTERS;
    float usual = cosine_at(&self->pile, USUAL_RIVAL);
    float sum = 0;
    for (int i = 0, others = 0; others < OWN_LOOKS + RIVALS; i++) {
        if (near[i].target != query && others++ >= OWN_LOOKS) {
            bool tighter = near[i].score > usual &&
                           self->scales[roots[near[i].target]] < self->scales[roots[query]];
            sum += tighter ? usual : near[i].score;
        }
    }
    return 1 - sum / RIVALS;
}

static void adjust_reaches(ncg_clustering *self, uint32_t root, float distance)
{
    const ncg_pile *pile = &self->pile;
    const ncg_cluster *clusters = self->linker.clusters;
    float usual = ncg_distance_at(pile, USUAL_RIVAL);
    float farthest = ncg_distance_at(pile, FARTHEST_RIVAL);
    float evidence = fminf(CROWDED_SIZE / clusters[root].weight, 1);
    uint32_t face = root;
    do {
        float nearer = usual - fminf(distance / self->scales[face], farthest);
        float loss = fminf(CROWDING * nearer / ncg_distance_at(pile, LINKING), MOST_CROWDING);
        self->linker.reaches[face] *= 1 - evidence * loss;
        face = clusters[face].next;
    } while (face != root);
}

neocog_status ncg_heed_rivals(ncg_clustering *clustering)
{
    ncg_arena scratch = {0};
    ncg_neighbour_job job = {clustering->pile.features,
                             .least = cosine_at(&clustering->pile, FARTHEST_RIVAL),
                             .wanted = NEAR_CLUSTERS};
    const uint32_t *roots = list_means(&clustering->linker, &job, &scratch);
    neocog_status status =
        ncg_find_neighbours(clustering->context, &job, "comparing groups", &scratch);
    if (status == NEOCOG_OK) {
        for (size_t i = 0; i < job.query_count; i++) {
            adjust_reaches(clustering, roots[i], distance_to_rivals(clustering, &job, roots, i));
        }
        add_edges(clustering, &job, roots, roots);
        link_afresh(clustering);
    }
    ncg_arena_release(&scratch);
    return status;
}

/* The most faces that a cluster has taken from one old group, and that group. */
typedef struct {
    uint32_t faces, group;
    uint32_t tally; /* for the group at hand */
} claim;

/* If all of an old group's faces are fresh, the cluster that took most of them may claim its
 * number. */
static void claim_number(ncg_linker *linker, ncg_members members, claim *claims)
{
    const ncg_pile_face *faces = linker->pile->faces;
    bool vacant = true;
    claim *most = &claims[ncg_root_of(linker, members.at[0])];
    for (size_t i = 0; i < members.count; i++) {
        claim *taker = &claims[ncg_root_of(linker, members.at[i])];
        taker->tally++;
        most = taker->tally > most->tally ? taker : most;
        vacant &= faces[members.at[i]].fresh;
    }
    if (vacant && most->tally > most->faces) {
        most->faces = most->tally;
        most->group = faces[members.at[0]].group;
    }
    for (size_t i = 0; i < members.count; i++) {
        claims[ncg_root_of(linker, members.at[i])].tally = 0;
    }
}

neocog_status ncg_number_groups(ncg_clustering *clustering)
{
    ncg_linker *linker = &clustering->linker;
    ncg_pile *pile = &clustering->pile;
    claim *claims = NCG_TAKE(&clustering->arena, claim, pile->count);
    if (!claims) {
        return ncg_fail_memory(&clustering->context->error);
    }
    for (size_t group = 0; group < linker->groups.count; group++) {
        claim_number(linker, ncg_members_of(&linker->groups, group), claims);
    }
    for (uint32_t i = 0; i < pile->count; i++) {
        uint32_t root = ncg_root_of(linker, i);
        ncg_cluster *cluster = &linker->clusters[root];
        if (!cluster->group && cluster->size > 1) {
            cluster->group = claims[root].group ? claims[root].group : pile->next_group++;
        }
        pile->faces[i].group = cluster->group;
    }
    return NEOCOG_OK;
}
