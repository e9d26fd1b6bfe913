/* Any layer's cells for a picture, whether the model runs on the plan or on the graph. */
#include "neocog/model/cells.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "neocog/context/context.h"

neocog_status ncg_model_cells(neocog_context *context, const neocog_model *model, int level,
                              const neocog_picture *pictures, size_t count, float *cells)
{
    neocog_model *shared = (neocog_model *)model;
    ncg_probe *probe = &shared->probes[level];
    pthread_mutex_lock(&shared->mutex);
    neocog_status status =
        probe->graph ? NEOCOG_OK
                     : ncg_probe_open(probe, &model->network.hierarchy, level, &context->error);
    pthread_mutex_unlock(&shared->mutex);
    NCG_TRY(status);
    return ncg_probe_run(context, probe, pictures, count, cells);
}

neocog_status ncg_model_features(neocog_context *context, const neocog_model *model,
                                 const neocog_picture *pictures, size_t count, float *features)
{
    int last = model->network.hierarchy.level_count - 1;
    NCG_TRY(ncg_model_cells(context, model, last, pictures, count, features));
    bool sound = true;
    for (size_t i = count * neocog_model_features(model); i-- > 0;) {
        sound &= fabsf(features[i]) <= NCG_LARGEST_FEATURE;
    }
    return sound ? NEOCOG_OK
                 : ncg_fail(&context->error, NEOCOG_ERROR_DATA,
                            "the %s network's last layer is NaN or past %g for a picture; use "
                            "smaller `c` and `d` or a smaller θ, or try --precision fp32",
                            model->network.name, NCG_LARGEST_FEATURE);
}

neocog_status ncg_features_of_set(neocog_context *context, const neocog_model *model,
                                  const neocog_faces *faces, size_t first, size_t count,
                                  float *features)
{
    neocog_picture *pictures = calloc(count + 1, sizeof *pictures);
    if (!pictures) {
        return ncg_fail_memory(&context->error);
    }
    for (size_t i = 0; i < count; i++) {
        pictures[i] = neocog_faces_picture(faces, first + i);
    }
    neocog_status status = ncg_model_features(context, model, pictures, count, features);
    free(pictures);
    return status;
}

neocog_status ncg_features_of_cuttings(neocog_context *context, const void *model,
                                       const uint8_t *cuttings, size_t count, float *features)
{
    neocog_picture *pictures = calloc(count + 1, sizeof *pictures);
    if (!pictures) {
        return ncg_fail_memory(&context->error);
    }
    for (size_t i = 0; i < count; i++) {
        pictures[i] = ncg_frame_picture(&ncg_model_cropping(model)->frame, cuttings, i);
    }
    neocog_status status = ncg_model_features(context, model, pictures, count, features);
    free(pictures);
    return status;
}

int neocog_model_find_layer(const neocog_model *model, const char *name)
{
    for (int i = 0; name && i < neocog_model_layers(model); i++) {
        const char *own = model->layers[i].name;
        size_t length = strlen(own);
        /* HMAX's layers are also known as S2b and C2b. */
        if (strncasecmp(name, own, length) == 0 &&
            (!name[length] || (length == 2 && strcasecmp(name + length, "b") == 0))) {
            return i;
        }
    }
    return -1;
}

int neocog_layer_maps(const neocog_model *model, int layer, int width, neocog_map *maps,
                      int capacity)
{
    const neocog_layer *found = neocog_model_layer(model, layer);
    const ncg_hierarchy *hierarchy = &model->network.hierarchy;
    width = hierarchy->width > 0 ? hierarchy->width : width;
    if (!found || width < 1 || width > ncg_widest(hierarchy)) {
        return 0;
    }
    ncg_map all[NCG_MAX_MAPS] = {{found->planes, found->side, found->side}};
    int count = hierarchy->planned ? 1 : ncg_level_maps(hierarchy, layer, width, all);
    for (int i = 0; maps && i < NCG_MIN(count, capacity); i++) {
        maps[i] = (neocog_map){all[i].planes, all[i].height, all[i].width};
    }
    return count;
}

neocog_status ncg_check_picture(const neocog_model *model, neocog_picture picture, ncg_error *error)
{
    const ncg_hierarchy *hierarchy = &model->network.hierarchy;
    if (!picture.pixels || picture.height != hierarchy->height ||
        picture.channels != hierarchy->levels[0].planes ||
        picture.width < NCG_MAX(hierarchy->width, 1) || picture.width > ncg_widest(hierarchy)) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "a picture is not of the size that the %s network takes; give a face's "
                        "`aligned`, from a scan `like` this model",
                        model->network.name);
    }
    return NEOCOG_OK;
}

neocog_status neocog_picture_activity(neocog_context *context, const neocog_model *model,
                                      const neocog_picture *pictures, size_t count, int layer,
                                      float *cells)
{
    if (!model || (count > 0 && (!pictures || !cells))) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "a model, the pictures or the array for the cells is NULL");
    }
    NCG_TRY(ncg_check_layer(model, layer, &context->error));
    for (size_t i = 0; i < count; i++) {
        NCG_TRY(ncg_check_picture(model, pictures[i], &context->error));
    }
    if (ncg_model_is_graph(model)) {
        return ncg_model_cells(context, model, layer, pictures, count, cells);
    }
    size_t each = ncg_layer_cells(&model->network.plan.layers[layer]);
    for (size_t i = 0; i < count; i++) {
        neocog_crops crop = {.pixels = pictures[i].pixels, .count = 1};
        NCG_TRY(neocog_activity(context, model, crop, layer, cells + i * each));
    }
    return NEOCOG_OK;
}
