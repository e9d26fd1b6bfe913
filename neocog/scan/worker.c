#include "neocog/scan/worker.h"

#include <string.h>

bool ncg_worker_start(ncg_worker *worker, ncg_crop_rule *rule, const ncg_team *team,
                      neocog_context *context)
{
    context = team->crew ? ncg_crew_join(team->crew) : context;
    *worker = (ncg_worker){NCG_CROPPER_INIT(rule, context), .owns_context = team->crew != NULL};
    if (context && team->on_gpu) {
        worker->photo.queue.device = context->settings.device;
        worker->cropper.loader.gpu = context->gpu_photo = &worker->photo;
        worker->cropper.loader.decoders = team->decoders;
    }
    return context != NULL;
}

void ncg_worker_release(ncg_worker *worker)
{
    ncg_cropper_release(&worker->cropper);
    ncg_gpu_photo_release(&worker->photo);
    ncg_buffer_release(&worker->crops);
    if (worker->owns_context) {
        neocog_context_free(worker->cropper.context);
    }
}

static void swap_buffers(ncg_buffer *first, ncg_buffer *second)
{
    ncg_buffer kept = *first;
    *first = *second;
    *second = kept;
}

/* The shelves of full chunks adjoin, so their batch needs no gathering by the one thread that must
 * keep up with all the others. Crops that do not fit stay in the buffer, and it with the chunk. */
void ncg_worker_do(ncg_worker *worker, ncg_chunk *chunk, const ncg_embedder *embedder,
                   uint8_t *shelf, const atomic_bool *stopping)
{
    ncg_cropper *cropper = &worker->cropper;
    ncg_buffer *crops = &chunk->cuttings.crops;
    worker->crops.size = 0;
    swap_buffers(crops, &worker->crops);
    for (size_t i = 0; i < chunk->count && !*stopping; i++) {
        ncg_chunk_crop(chunk, i, cropper, cropper->context->settings.device);
    }
    chunk->crops = crops->data;
    chunk->crop_bytes = ncg_frame_bytes(&cropper->rule->cropping.frame);
    if (embedder->run && !*stopping) {
        ncg_chunk_embed(chunk, embedder, cropper->context->gpu_photo != NULL, cropper->context);
    }
    if (crops->size > 0 && crops->size <= NCG_SHELF_BYTES) {
        chunk->crops = memcpy(shelf, crops->data, crops->size);
        swap_buffers(crops, &worker->crops);
    }
}
