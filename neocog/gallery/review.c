/* What a user should hear about a set before it is enrolled. */
#include <stdlib.h>

#include "kernels/neocognitron/verdict.h"
#include "neocog/gallery/readout.h"

enum { WARNINGS_SHOWN = 20, UNEVEN = 5 };

typedef struct {
    uint32_t checksum, index;
} fingerprint;

static int compare_fingerprints(const void *one, const void *other)
{
    const fingerprint *a = one;
    const fingerprint *b = other;
    if (a->checksum != b->checksum) {
        return a->checksum < b->checksum ? -1 : 1;
    }
    return a->index < b->index ? -1 : 1;
}

static void warn_of_shared_pictures(neocog_context *context, const neocog_faces *faces, size_t from,
                                    fingerprint *prints)
{
    for (size_t i = 0; i < faces->count; i++) {
        prints[i] = (fingerprint){ncg_faces_id(faces, i), (uint32_t)i};
    }
    qsort(prints, faces->count, sizeof *prints, compare_fingerprints);
    size_t shared = 0;
    for (size_t i = 1; i < faces->count; i++) {
        size_t one = prints[i - 1].index;
        size_t other = prints[i].index;
        if (other >= from && neocog_faces_person(faces, one) != neocog_faces_person(faces, other) &&
            ncg_faces_same(faces, one, faces, other) && ++shared <= WARNINGS_SHOWN) {
            ncg_warn(context,
                     "the same picture is under %s (%s) and %s (%s), so they will be confused; "
                     "remove the wrong one",
                     ncg_faces_name_at(faces, one), ncg_faces_mention(faces, one),
                     ncg_faces_name_at(faces, other), ncg_faces_mention(faces, other));
        }
    }
    if (shared > WARNINGS_SHOWN) {
        ncg_warn(context, "%zu more pictures are under two people", shared - WARNINGS_SHOWN);
    }
}

static bool is_featureless(const neocog_faces *faces, size_t index)
{
    const float *vector = neocog_faces_vector(faces, index);
    return vector ? ncg_dot(vector, vector, faces->network->features) == 0
                  : ncg_featureless(ncg_faces_crop(faces, index));
}

static void warn_of_featureless(neocog_context *context, const neocog_faces *faces, size_t from)
{
    size_t count = 0;
    size_t first = 0;
    for (size_t i = from; i < faces->count; i++) {
        if (is_featureless(faces, i) && count++ == 0) {
            first = i;
        }
    }
    if (count > 0) {
        ncg_warn(context,
                 "%s, of %s, is blank or noise and would never be named (%zu such in all); leave "
                 "such pictures out",
                 ncg_faces_mention(faces, first), ncg_faces_name_at(faces, first), count);
    }
}

static void note_counts(neocog_context *context, const neocog_faces *faces, const size_t *counts)
{
    int32_t fewest = 0;
    int32_t most = 0;
    for (int32_t person = 1; person < faces->people; person++) {
        fewest = counts[person] < counts[fewest] ? person : fewest;
        most = counts[person] > counts[most] ? person : most;
    }
    if (faces->people == 1 && !faces->network) {
        ncg_warn(context,
                 "there is only one person, so nothing shows what other people look like and "
                 "strangers are told apart less surely; add people, or give --strangers");
    }
    if (counts[most] == 1) {
        ncg_warn(context,
                 "there is only one picture of each person, so faces in another pose or light will "
                 "more often be missed; five pictures each are much better");
    } else if (counts[most] >= UNEVEN * counts[fewest]) {
        ncg_warn(context,
                 "the counts are uneven (%zu of %s, %zu of %s), and people with few pictures will "
                 "more often be missed; add pictures of them",
                 counts[most], neocog_faces_name(faces, most), counts[fewest],
                 neocog_faces_name(faces, fewest));
    }
}

neocog_status ncg_review_faces(neocog_context *context, const neocog_faces *faces, size_t from)
{
    ncg_arena arena = {0};
    fingerprint *prints = NCG_TAKE(&arena, fingerprint, faces->count);
    const size_t *counts = ncg_faces_counts(faces, &arena);
    neocog_status status = arena.failed ? ncg_fail_memory(&context->error) : NEOCOG_OK;
    if (status == NEOCOG_OK) {
        warn_of_shared_pictures(context, faces, from, prints);
    }
    if (status == NEOCOG_OK && !ncg_faces_are_whole(faces)) {
        warn_of_featureless(context, faces, from);
        if (from == 0) {
            note_counts(context, faces, counts);
        }
    } else if (status == NEOCOG_OK && faces->people == 1) {
        ncg_warn(context, "there is only one class, so only --strangers can show what is not in "
                          "it; add a class, such as a background");
    }
    ncg_arena_release(&arena);
    return status;
}
