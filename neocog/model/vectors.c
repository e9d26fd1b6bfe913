/* For a face network, with v a face's vector, q its quality, and d the network's deviation:
 *
 *     score for a person = template·v − POOR_DEVIATIONS·d·max(1 − q/GOOD_QUALITY, 0)
 *
 * Small, blurred and turned faces drift towards each other, whoever they show. Taking that from the
 * score, rather than adding it to the threshold, leaves a model with one threshold. */
#include "neocog/model/vectors.h"

#include <math.h>
#include <string.h>

#include "kernels/neocognitron/verdict.h"
#include "neocog/algebra/algebra.h"
#include "neocog/context/context.h"
#include "neocog/model/embed.h"

static const float GOOD_QUALITY = 0.5F, POOR_DEVIATIONS = 0.5F;

/* A face gets a second look if its best score is within so many deviations of the threshold. */
static const float DOUBTFUL_DEVIATIONS = 0.4F;

float ncg_vector_score(const neocog_model *model, const float *vector, int32_t person)
{
    size_t features = ncg_model_face_network(model)->features;
    return ncg_dot(model->gallery.directions + (size_t)person * features, vector, features);
}

static bool is_doubtful(const neocog_model *model, const float *vector)
{
    float best = -1;
    for (int32_t person = 0; person < model->pictures->people; person++) {
        best = fmaxf(best, ncg_vector_score(model, vector, person));
    }
    float margin = DOUBTFUL_DEVIATIONS * ncg_model_face_network(model)->deviation;
    return fabsf(best - model->thresholds.naming) < margin;
}

neocog_status ncg_embed_probes(neocog_context *context, const neocog_model *model,
                               const uint8_t *pictures, size_t count, float *rows)
{
    const ncg_face_network *network = ncg_model_face_network(model);
    size_t features = network->features;
    NCG_TRY(ncg_embed(context, network, pictures, count, rows));
    /* The vectors fill the first half of `rows`, so they are spread out from the last. */
    for (size_t i = count; i-- > 0;) {
        float *own = rows + 2 * i * features;
        float *probe = memcpy(own + features, rows + i * features, features * sizeof *rows);
        memcpy(own, probe, features * sizeof *rows);
        if (is_doubtful(model, probe)) {
            const uint8_t *picture = ncg_aligned_at(network, pictures, i).pixels;
            NCG_TRY(ncg_add_mirrored(context, network, picture, 1, probe));
        }
    }
    return NEOCOG_OK;
}

neocog_status ncg_check_faces_suit(const neocog_model *model, const neocog_faces *faces,
                                   ncg_error *error)
{
    ncg_frame frame = ncg_hierarchy_frame(&model->network.hierarchy);
    if (faces->count == 0 ||
        (ncg_same_face_network(faces->network, ncg_model_face_network(model)) &&
         ncg_take_alike(&frame, &faces->cropping.frame))) {
        return NEOCOG_OK;
    }
    return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                    "these faces were made for %s%s, not for this %s network; read the pictures "
                    "with `network` or `like` set to it in the read options",
                    faces->network               ? "another face network, "
                    : ncg_faces_are_whole(faces) ? "a network that takes other whole pictures"
                                                 : "a Neocognitron",
                    faces->network ? faces->network->name : "", model->network.name);
}

neocog_status neocog_faces_add_face(neocog_context *context, neocog_faces *faces,
                                    const neocog_model *model, const neocog_face *face,
                                    const char *person, const char *source)
{
    if (!faces || !model || !face || !person) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "neocog_faces_add_face needs a set, a model, a face and a name");
    }
    neocog_picture input = neocog_model_input(model);
    neocog_picture aligned = face->aligned;
    int widest = ncg_frame_widest(&ncg_model_cropping(model)->frame);
    if (!aligned.pixels || aligned.width < NCG_MAX(input.width, 1) || aligned.width > widest ||
        aligned.height != input.height || aligned.channels != input.channels ||
        !(face->quality >= 0 && face->quality <= 1)) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "this face was not aligned for the %s network; take it from a scan with "
                        "that model",
                        model->network.name);
    }
    NCG_TRY(ncg_check_faces_suit(model, faces, &context->error));
    const ncg_face_network *network = ncg_model_face_network(model);
    if (neocog_model_takes_whole(model)) {
        faces->cropping = *ncg_model_cropping(model);
        ncg_sample sample = {aligned.pixels, .width = aligned.width};
        return ncg_faces_add_sample(context, faces, &sample, person, source);
    }
    if (!network) {
        return neocog_faces_add(context, faces, aligned.pixels, person, source);
    }
    float vector[NCG_MAX_VECTOR];
    NCG_TRY(ncg_embed(context, network, aligned.pixels, 1, vector));
    NCG_TRY(ncg_add_mirrored(context, network, aligned.pixels, 1, vector));
    ncg_face_network_free(faces->network);
    faces->network = ncg_face_network_hold(network);
    faces->cropping = *ncg_model_cropping(model);
    return ncg_faces_add_aligned(context, faces, aligned, vector, face->quality, person, source);
}

static neocog_status check_network(neocog_context *context, const neocog_model *model)
{
    if (neocog_model_takes_crops(model)) {
        return ncg_fail(&context->error, NEOCOG_ERROR_UNSUPPORTED,
                        "the %s network scores crops, not vectors; use neocog_recognize() or "
                        "neocog_verify()",
                        model->network.name);
    }
    return NEOCOG_OK;
}

/* Copies a caller's vector: standardised for a classifier, and else scaled to length 1. */
static neocog_status take_vector(neocog_context *context, const neocog_model *model,
                                 const float *given, size_t features, float *vector)
{
    memcpy(vector, given, features * sizeof *vector);
    ncg_standardise(&model->classifier, vector);
    if (!isfinite(ncg_model_is_graph(model) ? ncg_dot(given, given, features)
                                            : ncg_normalise(vector, features))) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "a vector holds NaN or infinity; give one from a face of this model's");
    }
    return NEOCOG_OK;
}

static void fill_scores(const neocog_model *model, const float *vector, float quality,
                        float *scores)
{
    const ncg_face_network *network = ncg_model_face_network(model);
    if (!network) {
        ncg_classify(&model->classifier, vector, scores);
        return;
    }
    bool blank = ncg_dot(vector, vector, network->features) == 0;
    float poorness = blank ? 0 : fminf(fmaxf(1 - quality / GOOD_QUALITY, 0), 1);
    for (int32_t person = 0; person < model->pictures->people; person++) {
        scores[person] = ncg_vector_score(model, vector, person) -
                         POOR_DEVIATIONS * network->deviation * poorness;
    }
}

neocog_status neocog_recognize_vectors(neocog_context *context, const neocog_model *model,
                                       neocog_vectors faces, const neocog_match_options *options,
                                       int32_t *people, neocog_candidate *candidates)
{
    if (!model || (faces.count > 0 && (!faces.values || !people))) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "a model, the vectors or the array for the results is NULL");
    }
    neocog_match_options match;
    NCG_TRY(check_network(context, model));
    NCG_TRY(ncg_read_match(model, options, &match, &context->error));
    size_t features = neocog_model_features(model);
    int top = candidates ? match.top : 1;
    ncg_arena arena = {0};
    float *vector = NCG_TAKE(&arena, float, features);
    float *scores = NCG_TAKE(&arena, float, model->pictures->people);
    neocog_status status = arena.failed ? ncg_fail_memory(&context->error) : NEOCOG_OK;
    for (size_t i = 0; status == NEOCOG_OK && i < faces.count; i++) {
        status = take_vector(context, model, faces.values + i * features, features, vector);
        neocog_candidate only;
        neocog_candidate *best = candidates ? candidates + i * (size_t)top : &only;
        fill_scores(model, vector, faces.qualities ? faces.qualities[i] : 1, scores);
        ncg_best_candidates(scores, model->pictures->people, top, best);
        people[i] = best->score > match.threshold ? best->person : NEOCOG_NOBODY;
    }
    ncg_arena_release(&arena);
    return status;
}

neocog_status ncg_check_verifies(const neocog_model *model, ncg_error *error)
{
    if (ncg_model_is_graph(model)) {
        return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                        "the %s network tells its own classes apart, and has no threshold for "
                        "pairs, so it cannot verify; recognize both pictures, or compare what "
                        "`features` gives",
                        model->network.name);
    }
    return NEOCOG_OK;
}

neocog_status neocog_verify_vectors(neocog_context *context, const neocog_model *model,
                                    const float *first, const float *second,
                                    const neocog_match_options *options, neocog_verdict *verdict)
{
    if (!model || !first || !second || !verdict) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "neocog_verify_vectors needs a model, two vectors and a verdict to fill");
    }
    NCG_TRY(check_network(context, model));
    NCG_TRY(ncg_check_verifies(model, &context->error));
    size_t features = neocog_model_features(model);
    float pair[2][NCG_MAX_VECTOR];
    NCG_TRY(take_vector(context, model, first, features, pair[0]));
    NCG_TRY(take_vector(context, model, second, features, pair[1]));
    neocog_match_options match;
    ncg_read_options(&match, sizeof match, options);
    verdict->threshold = match.has_threshold ? match.threshold : model->thresholds.pairs;
    verdict->score = ncg_dot(pair[0], pair[1], features);
    verdict->same = verdict->score > fmaxf(verdict->threshold, 0);
    return NEOCOG_OK;
}
