#include "neocog/gallery/batch.h"

enum { BATCH_CROPS = 640, BATCH_VALUES = 1 << 22 };

ncg_batch ncg_make_batch(neocog_context *context, const neocog_model *model,
                         ncg_extractor *extractor, ncg_warps warps, ncg_arena *arena)
{
    size_t features = neocog_model_features(model);
    size_t capacity = NCG_MAX(NCG_MIN(BATCH_CROPS, BATCH_VALUES / features) / warps.count, 1);
    return (ncg_batch){.context = context,
                       .extractor = extractor,
                       .warps = warps,
                       .capacity = capacity,
                       .crops = ncg_arena_take(arena, capacity * warps.count, NEOCOG_CROP_BYTES),
                       .features = ncg_matrix_take(arena, capacity * warps.count, features)};
}

static void warp_portrait(void *shared, size_t index, int worker)
{
    (void)worker;
    const ncg_batch *batch = shared;
    ncg_warp_all(&batch->warps, batch->portraits[index].crop,
                 batch->crops + index * batch->warps.count * NEOCOG_CROP_BYTES);
}

neocog_status ncg_run_batch(ncg_batch *batch, const ncg_portrait *portraits, size_t count)
{
    batch->portraits = portraits;
    ncg_parallel(batch->context->settings.threads, count, warp_portrait, batch);
    return ncg_extract(batch->extractor, batch->crops, count * batch->warps.count,
                       batch->features.at);
}

void ncg_add_batch_mean(const ncg_batch *batch, size_t index, float share, float *sum)
{
    size_t warps = batch->warps.count;
    for (size_t i = 0; i < warps; i++) {
        ncg_add_scaled(sum, share / (float)warps, ncg_row(batch->features, index * warps + i),
                       batch->features.columns);
    }
}
