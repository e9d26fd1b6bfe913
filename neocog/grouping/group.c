/* Grouping a pile's fresh faces, and splitting a group. */
#include <string.h>

#include "neocog/grouping/clustering.h"
#include "neocog/grouping/tightening.h"

/* Each try at a split keeps this share of the last one's reach. */
static const float SPLIT_STEP = 0.93F, LEAST_SPLIT_SHARE = 0.05F;

static neocog_status tighten(ncg_clustering *self)
{
    const ncg_pile *pile = &self->pile;
    ncg_tightening tightening;
    NCG_TRY(ncg_measure_tightening(self->context, pile, &self->linker.photos, &tightening,
                                   &self->arena));
    NCG_TRY(
        ncg_tighten(self->context, pile, &tightening, pile->vectors, pile->count, self->scales));
    size_t concerned = 0;
    for (size_t i = 0; i < pile->count; i++) {
        concerned += self->scales[i] < 1;
    }
    if (concerned > 0) {
        ncg_mark_repeats(self);
        ncg_note(self->context,
                 "different people look more alike here than the network expects: of %zu pairs of "
                 "faces that share a photo, %zu pass for one person. The cuts are tightened by "
                 "%.0f%% for the %zu faces that resemble those, so expect smaller groups of them, "
                 "or try another network",
                 tightening.pairs, tightening.close, 100.0 * (1 - tightening.scale), concerned);
    }
    return NEOCOG_OK;
}

static neocog_status group(neocog_context *context, ncg_pile *pile, ncg_clustering *clustering)
{
    NCG_TRY(ncg_start_clustering(context, pile, clustering));
    ncg_mark_repeats(clustering);
    NCG_TRY(tighten(clustering));
    ncg_cluster_faces(clustering, 1);
    NCG_TRY(ncg_heed_rivals(clustering));
    NCG_TRY(ncg_number_groups(clustering));
    memcpy(pile->faces, clustering->pile.faces, pile->count * sizeof *pile->faces);
    pile->next_group = clustering->pile.next_group;
    return NEOCOG_OK;
}

neocog_status ncg_group(neocog_context *context, ncg_pile *pile)
{
    size_t fresh = 0;
    for (size_t i = 0; i < pile->count; i++) {
        fresh += pile->faces[i].fresh;
    }
    ncg_clustering clustering = {0};
    neocog_status status = fresh > 0 ? group(context, pile, &clustering) : NEOCOG_OK;
    ncg_arena_release(&clustering.arena);
    return ncg_memory_was_for(&context->error, status, "grouping %zu faces", pile->count);
}

/* A pile of the chosen faces alone, all fresh. Test the arena's `failed`. */
static ncg_pile pile_of(const ncg_pile *pile, const uint32_t *chosen, size_t count,
                        ncg_arena *arena)
{
    ncg_pile part = *pile;
    part.count = count;
    part.vectors = ncg_gather_vectors(pile, chosen, count, arena);
    part.faces = NCG_TAKE(arena, ncg_pile_face, count);
    uint32_t *places = NCG_TAKE(arena, uint32_t, pile->count); /* from 1 */
    ncg_rejection *rejections = NCG_TAKE(arena, ncg_rejection, pile->rejection_count);
    part.rejections = rejections;
    part.rejection_count = 0;
    for (uint32_t i = 0; i < count && !arena->failed; i++) {
        part.faces[i] = pile->faces[chosen[i]];
        part.faces[i].fresh = true;
        places[chosen[i]] = i + 1;
    }
    for (size_t i = 0; i < pile->rejection_count && !arena->failed; i++) {
        ncg_rejection rejection = pile->rejections[i];
        if (places[rejection.face]) {
            rejection.face = places[rejection.face] - 1;
            rejections[part.rejection_count++] = rejection;
        }
    }
    return part;
}

/* The sizes are in faces that are not poor. */
typedef struct {
    size_t parts, sound, largest, second;
} parting;

static parting measure_parts(const ncg_linker *linker)
{
    parting found = {0};
    for (uint32_t i = 0; i < linker->pile->count; i++) {
        if (linker->parents[i] == i) {
            size_t size = linker->clusters[i].sound;
            found.parts++;
            found.sound += size;
            found.second = NCG_MAX(found.second, NCG_MIN(found.largest, size));
            found.largest = NCG_MAX(found.largest, size);
        }
    }
    return found;
}

/* Less reach first sheds single faces, so it goes on until a second group stands apart. If the
 * first group crumbles before that, there is no second, and the first shedding is the answer. */
static void cluster_apart(ncg_clustering *clustering)
{
    float share = 1;
    float first_shedding = 0;
    while (share > LEAST_SPLIT_SHARE) {
        share *= SPLIT_STEP;
        ncg_cluster_faces(clustering, share);
        parting found = measure_parts(&clustering->linker);
        first_shedding = first_shedding == 0 && found.second > 0 ? share : first_shedding;
        if (found.second >= NCG_MAX(2, found.sound / 100) &&
            (first_shedding == share || 4 * (found.largest + found.second) >= 3 * found.sound)) {
            return;
        }
        if (2 * (found.largest + found.second) < found.sound) {
            break;
        }
    }
    ncg_cluster_faces(clustering, first_shedding > 0 ? first_shedding : share);
}

neocog_status ncg_split_group(neocog_context *context, ncg_pile *pile, const uint32_t *chosen,
                              size_t count, size_t *parts)
{
    ncg_arena arena = {0};
    ncg_clustering clustering = {0};
    ncg_pile part = pile_of(pile, chosen, count, &arena);
    neocog_status status = arena.failed ? ncg_fail_memory(&context->error)
                                        : ncg_start_clustering(context, &part, &clustering);
    if (status == NEOCOG_OK) {
        cluster_apart(&clustering);
        status = ncg_number_groups(&clustering);
    }
    if (status == NEOCOG_OK) {
        for (size_t i = 0; i < count; i++) {
            pile->faces[chosen[i]].group = clustering.pile.faces[i].group;
        }
        pile->next_group = clustering.pile.next_group;
        *parts = measure_parts(&clustering.linker).parts;
    }
    ncg_arena_release(&clustering.arena);
    ncg_arena_release(&arena);
    return status;
}
