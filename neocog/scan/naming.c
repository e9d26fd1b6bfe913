#include "neocog/scan/naming.h"

#include <string.h>

#include "neocog/context/context.h"
#include "neocog/model/cells.h"
#include "neocog/model/embed.h"
#include "neocog/model/vectors.h"

static neocog_status embed_probes(neocog_context *context, const void *model,
                                  const uint8_t *pictures, size_t count, float *rows)
{
    return ncg_embed_probes(context, model, pictures, count, rows);
}

static neocog_status embed(neocog_context *context, const void *network, const uint8_t *pictures,
                           size_t count, float *vectors)
{
    return ncg_embed(context, network, pictures, count, vectors);
}

ncg_embedder ncg_naming_embedder(const ncg_namer *namer)
{
    const ncg_face_network *network = namer->network;
    if (namer->model && ncg_model_is_graph(namer->model)) {
        return (ncg_embedder){ncg_features_of_cuttings, namer->model,
                              neocog_model_features(namer->model)};
    }
    if (network && namer->model) {
        return (ncg_embedder){embed_probes, namer->model, 2 * network->features};
    }
    return network && namer->with_features ? (ncg_embedder){embed, network, network->features}
                                           : (ncg_embedder){0};
}

void ncg_namer_release(ncg_namer *namer)
{
    ncg_buffer_release(&namer->crops);
    ncg_buffer_release(&namer->vectors);
    ncg_buffer_release(&namer->qualities);
    ncg_buffer_release(&namer->people);
    ncg_buffer_release(&namer->candidates);
    ncg_buffer_release(&namer->faces);
    ncg_buffer_release(&namer->pointers);
}

static neocog_status begin_batch(ncg_namer *self, size_t faces)
{
    size_t top = (size_t)self->match.top;
    self->taken = 0;
    if (!ncg_buffer_reserve(&self->people, faces * sizeof(int32_t)) ||
        !ncg_buffer_reserve(&self->candidates, faces * top * sizeof(neocog_candidate)) ||
        !ncg_buffer_reserve(&self->faces, faces * sizeof(neocog_face)) ||
        !ncg_buffer_reserve(&self->pointers, faces * sizeof(void *))) {
        return ncg_fail_memory(&self->context->error);
    }
    return NEOCOG_OK;
}

neocog_status ncg_name_crops(ncg_namer *namer, neocog_crops crops, size_t remaining)
{
    neocog_context *context = namer->context;
    NCG_TRY(begin_batch(namer, crops.count));
    if (!namer->model || crops.count == 0) {
        return NEOCOG_OK;
    }
    neocog_expect(context, remaining);
    context->batch_invariant = !namer->streaming;
    neocog_status status =
        neocog_recognize(context, namer->model, crops, &namer->match, (int32_t *)namer->people.data,
                         (neocog_candidate *)namer->candidates.data);
    context->batch_invariant = false;
    if (status != NEOCOG_OK || !(namer->with_features || namer->for_tracks)) {
        return status;
    }
    size_t bytes = crops.count * neocog_model_features(namer->model) * sizeof(float);
    void *features = ncg_buffer_reserve(&namer->vectors, bytes);
    return features ? neocog_features(context, namer->model, crops, features)
                    : ncg_fail_memory(&context->error);
}

/* They are copied only if they do not lie one after another already. */
static neocog_status gather_crops(ncg_namer *self, const ncg_chunk *chunks, size_t count,
                                  neocog_crops *crops)
{
    *crops = (neocog_crops){.pixels = chunks->crops};
    bool adjoining = true;
    for (size_t i = 0; i < count; i++) {
        adjoining &= (uintptr_t)chunks[i].crops ==
                     (uintptr_t)crops->pixels + crops->count * NEOCOG_CROP_BYTES;
        crops->count += ncg_cuttings_count(&chunks[i].cuttings);
    }
    if (adjoining || !self->model) {
        return NEOCOG_OK;
    }
    self->crops.size = 0;
    for (size_t i = 0; i < count; i++) {
        ncg_buffer_add(&self->crops, chunks[i].crops,
                       ncg_cuttings_count(&chunks[i].cuttings) * NEOCOG_CROP_BYTES);
    }
    crops->pixels = self->crops.data;
    return self->crops.failed ? ncg_fail_memory(&self->context->error) : NEOCOG_OK;
}

/* It goes by the items, for a chunk that ends in a failure may have faces without vectors. */
static neocog_status name_vectors(ncg_namer *self, const ncg_chunk *chunks, size_t count)
{
    size_t features = neocog_model_features(self->model);
    self->vectors.size = self->qualities.size = 0;
    for (const ncg_chunk *chunk = chunks; chunk < chunks + count; chunk++) {
        for (const ncg_item *item = chunk->items; item < chunk->items + chunk->count; item++) {
            for (size_t i = item->first_face; i < item->first_face + item->face_count; i++) {
                const float *probe = ncg_chunk_vector(chunk, i) + chunk->vector_length - features;
                ncg_buffer_add(&self->vectors, probe, features * sizeof *probe);
                ncg_buffer_add(&self->qualities, &ncg_chunk_face(chunk, i)->quality, sizeof(float));
            }
        }
    }
    if (self->vectors.failed || self->qualities.failed) {
        return ncg_fail_memory(&self->context->error);
    }
    neocog_vectors faces = {(const float *)self->vectors.data, self->qualities.size / sizeof(float),
                            (const float *)self->qualities.data};
    NCG_TRY(begin_batch(self, faces.count));
    return faces.count == 0 ? NEOCOG_OK
                            : neocog_recognize_vectors(self->context, self->model, faces,
                                                       &self->match, (int32_t *)self->people.data,
                                                       (neocog_candidate *)self->candidates.data);
}

neocog_status ncg_name_chunks(ncg_namer *namer, const ncg_chunk *chunks, size_t count,
                              size_t remaining)
{
    if (namer->model && !neocog_model_takes_crops(namer->model)) {
        return name_vectors(namer, chunks, count);
    }
    neocog_crops crops;
    NCG_TRY(gather_crops(namer, chunks, count, &crops));
    return ncg_name_crops(namer, crops, remaining);
}

void ncg_give_candidates(neocog_face *face, const neocog_candidate *candidates, int top)
{
    face->candidates = candidates;
    while (face->candidate_count < top &&
           candidates[face->candidate_count].person != NEOCOG_NOBODY) {
        face->candidate_count++;
    }
}

/* Gives a face what the model made of the next of the batch. */
static void take_answer(ncg_namer *self, bool with_features, neocog_face *face)
{
    size_t index = self->taken++;
    face->person = ((const int32_t *)self->people.data)[index];
    ncg_give_candidates(face,
                        (const neocog_candidate *)self->candidates.data + index * self->match.top,
                        self->match.top);
    if (with_features && neocog_model_takes_crops(self->model)) {
        face->vector_length = neocog_model_features(self->model);
        face->vector = (const float *)self->vectors.data + index * face->vector_length;
    }
}

/* False without memory. */
static bool take_picture(ncg_namer *self, ncg_cut_faces cut, size_t index, neocog_face *face)
{
    if (cut.vectors) {
        size_t length = ncg_naming_embedder(self).length;
        face->vector_length = self->network ? self->network->features : length;
        face->vector = cut.vectors + index * length;
    }
    face->aligned = ncg_frame_picture(&self->frame, cut.pictures, index);
    if (!self->network && !self->frame.whole) {
        face->crop = face->aligned.pixels;
        return true;
    }
    uint8_t *crop = self->crops.data + index * NEOCOG_CROP_BYTES;
    face->crop = crop;
    return ncg_shrink_face(face->aligned, NEOCOG_SIDE, 1, crop);
}

static void take_place(const ncg_found *found, neocog_face *face)
{
    face->box = found->box;
    face->confidence = found->confidence;
    face->quality = found->quality;
    memcpy(face->points, found->points, sizeof face->points);
}

/* Nobody is in a picture twice: of two faces with one name, the one that scores less loses it. */
static void name_each_once(neocog_face *faces, size_t count)
{
    for (neocog_face *one = faces; one < faces + count; one++) {
        for (neocog_face *other = faces; other < one && one->person != NEOCOG_NOBODY; other++) {
            if (other->person == one->person) {
                bool better = one->candidates->score > other->candidates->score;
                (better ? other : one)->person = NEOCOG_NOBODY;
            }
        }
    }
}

neocog_status ncg_named_faces(ncg_namer *namer, ncg_cut_faces cut, neocog_result *result)
{
    if ((namer->network || namer->frame.whole) &&
        !ncg_buffer_reserve(&namer->crops, cut.count * NEOCOG_CROP_BYTES)) {
        return ncg_fail_memory(&namer->context->error);
    }
    neocog_face *faces = (neocog_face *)namer->faces.data;
    const neocog_face **pointers = (const neocog_face **)namer->pointers.data;
    const ncg_found *found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < cut.count; i++) {
        bool alternative = found && cut.found[i].box.width == 0;
        found = alternative ? found : &cut.found[i];
        neocog_face face = {.person = NEOCOG_NOBODY};
        take_place(found, &face);
        if (!take_picture(namer, cut, i, &face)) {
            return ncg_fail_memory(&namer->context->error);
        }
        if (namer->model) {
            take_answer(namer, namer->with_features || cut.in_video, &face);
        }
        if (!alternative) {
            pointers[count] = &faces[count];
            faces[count++] = face;
        } else if (face.candidate_count > 0 &&
                   face.candidates->score > faces[count - 1].candidates->score) {
            faces[count - 1] = face;
        }
    }
    if (namer->model && ncg_model_cropping(namer->model)->search != NCG_SEARCH_PLAIN) {
        name_each_once(faces, count);
    }
    result->face_count = count;
    result->faces = pointers;
    return NEOCOG_OK;
}
