#include "neocog/model/embed.h"

#include <math.h>
#include <string.h>

#include "kernels/neocognitron/verdict.h"
#include "neocog/algebra/algebra.h"
#include "neocog/graph/crew.h"
#include "neocog/model/extractor.h"

static neocog_status extract(neocog_context *context, const ncg_face_network *network,
                             const uint8_t *pictures, size_t count, float *vectors)
{
    int output = network->graph->onnx.graph.outputs[0];
    if (context->gpu_photo) {
        ncg_picture_network batched = {network->graph,
                                       {{network->form.shape}, {output}, 1},
                                       network->form,
                                       .output_floats = {network->features}};
        return ncg_crew_run_pictures(context, &batched, pictures, count, &vectors);
    }
    ncg_extractor extractor;
    NCG_TRY(ncg_graph_extractor(context, network->graph, &network->form, output, &extractor));
    return ncg_extract(&extractor, pictures, count, vectors);
}

static neocog_status run(neocog_context *context, const ncg_face_network *network,
                         const uint8_t *pictures, size_t count, float *vectors)
{
    NCG_TRY(ncg_face_network_load(context, network));
    NCG_TRY(extract(context, network, pictures, count, vectors));
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(ncg_normalise(vectors + i * network->features, network->features))) {
            return ncg_fail(&context->error, NEOCOG_ERROR_DATA,
                            "the %s network gave NaN or infinity for a face; check its `mean` and "
                            "`spread`, or try --precision fp32",
                            network->name);
        }
    }
    return NEOCOG_OK;
}

neocog_status ncg_embed(neocog_context *context, const ncg_face_network *network,
                        const uint8_t *pictures, size_t count, float *vectors)
{
    NCG_TRY(run(context, network, pictures, count, vectors));
    for (size_t i = 0; i < count; i++) {
        uint8_t crop[NEOCOG_CROP_BYTES];
        if (!ncg_shrink_face(ncg_aligned_at(network, pictures, i), NEOCOG_SIDE, 1, crop)) {
            return ncg_fail_memory(&context->error);
        }
        if (ncg_featureless(crop)) {
            memset(vectors + i * network->features, 0, network->features * sizeof *vectors);
        }
    }
    return NEOCOG_OK;
}

static void mirror_rows(const ncg_frame *frame, const uint8_t *from, size_t rows, uint8_t *to)
{
    size_t channels = (size_t)frame->channels;
    size_t row_bytes = (size_t)frame->width * channels;
    for (size_t row = 0; row < rows; row++, from += row_bytes, to += row_bytes) {
        for (size_t at = 0; at < row_bytes; at += channels) {
            for (size_t channel = 0; channel < channels; channel++) {
                to[at + channel] = from[row_bytes - channels - at + channel];
            }
        }
    }
}

neocog_status ncg_add_mirrored(neocog_context *context, const ncg_face_network *network,
                               const uint8_t *pictures, size_t count, float *vectors)
{
    size_t features = network->features;
    if (!network->mirror || count == 0) {
        return NEOCOG_OK;
    }
    ncg_arena arena = {0};
    uint8_t *images = ncg_arena_take(&arena, count, ncg_frame_bytes(&network->frame));
    float *others = NCG_TAKE(&arena, float, count *features);
    neocog_status status = arena.failed ? ncg_fail_memory(&context->error) : NEOCOG_OK;
    if (status == NEOCOG_OK) {
        mirror_rows(&network->frame, pictures, count * (size_t)network->frame.height, images);
        status = run(context, network, images, count, others);
    }
    for (size_t i = 0; status == NEOCOG_OK && i < count; i++) {
        float *vector = vectors + i * features;
        if (ncg_dot(vector, vector, features) > 0) {
            ncg_add_scaled(vector, 1, others + i * features, features);
            ncg_normalise(vector, features);
        }
    }
    ncg_arena_release(&arena);
    return status;
}
