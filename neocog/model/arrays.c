/* A model's numbers, by name. */
#include <stdlib.h>
#include <string.h>

#include "base/half.h"
#include "neocog/model/model.h"

typedef struct {
    const char *name;
    const void *values;
    size_t count;
    enum { FLOATS, INTEGERS, HALVES } type;
} array;

static array find(const array *arrays, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (arrays[i].values && strcmp(arrays[i].name, name) == 0) {
            return arrays[i];
        }
    }
    return (array){0};
}

#define FIND(name, ...)                                                                            \
    find((const array[]){__VA_ARGS__}, NCG_COUNT(((const array[]){__VA_ARGS__})), (name))

static array in_readout(const neocog_model *model, const char *name)
{
    const ncg_readout *readout = &model->network.plan.readout;
    size_t features = neocog_model_features(model);
    if (ncg_model_face_network(model)) {
        return FIND(name, {"templates", model->gallery.directions,
                           (size_t)model->pictures->people * features, FLOATS});
    }
    if (ncg_model_is_graph(model)) {
        const ncg_class_readout *own = &model->classifier;
        return FIND(name, {"owner", own->owner, features, INTEGERS},
                    {"mean", own->mean, features, FLOATS},
                    {"deviation", own->deviation, features, FLOATS},
                    {"weights", own->weights, own->classes * features, FLOATS},
                    {"bias", own->bias, own->classes, FLOATS});
    }
    return FIND(name, {"owner", readout->owner, (size_t)readout->answers, INTEGERS},
                {"mean", readout->mean, features, FLOATS},
                {"basis", readout->basis, (size_t)readout->rank * features, HALVES},
                {"templates", readout->templates, (size_t)readout->answers * features, HALVES});
}

static array in_contrast(const ncg_contrast *contrast, const char *name)
{
    return FIND(
        name, {"gamma", &contrast->gamma, 1, FLOATS}, {"floor", &contrast->floor, 1, FLOATS},
        {"surround", contrast->surround.taps, 2 * (size_t)contrast->surround.radius + 1, FLOATS},
        {"spread", contrast->spread.taps, 2 * (size_t)contrast->spread.radius + 1, FLOATS});
}

static array in_filter(const ncg_plan *plan, const ncg_layer *layer, const char *name)
{
    const ncg_filter *filter = &layer->filter;
    size_t subtractive = filter->output == NCG_FILTER_SUBTRACTIVE;
    return FIND(
        name,
        {ncg_layer_is_linear(layer) ? "m" : "a", filter->a, ncg_layer_weights(plan, layer), FLOATS},
        {"b", filter->b, (size_t)layer->planes, FLOATS},
        {"theta", filter->theta, (size_t)layer->planes, FLOATS},
        {"inhibition", &filter->inhibition, subtractive, FLOATS},
        {"softness", &filter->softness, subtractive, FLOATS});
}

static array in_layer(const ncg_plan *plan, const ncg_layer *layer, const char *name)
{
    size_t window = (size_t)layer->window;
    if (window > 0 && strcmp(name, "start") == 0) {
        return (array){name, layer->start, (size_t)layer->side, INTEGERS};
    }
    switch (layer->kind) {
    case NCG_LAYER_INPUT:
        break;
    case NCG_LAYER_CONTRAST:
        return in_contrast(&layer->contrast, name);
    case NCG_LAYER_INHIBITION:
        return FIND(name, {"c", layer->inhibition.c, window * window, FLOATS});
    case NCG_LAYER_FILTER:
        return in_filter(plan, layer, name);
    case NCG_LAYER_POOL:
        return FIND(name, {"d", layer->pool.d, window * window, FLOATS},
                    {"axis", layer->pool.axis, (size_t)layer->side * window, FLOATS});
    }
    return (array){0};
}

/* A name that ends in a number, as "a2", is that of a later bank or scale. "w" is its window's
 * side. */
static array in_level(const ncg_level *level, const char *name)
{
    char stem[2] = {name[0]};
    char *end;
    unsigned long number = name[0] && name[1] ? strtoul(name + 1, &end, 10) : 0;
    size_t index = number > 0 && !*end ? number - 1 : 0;
    name = number > 0 && !*end ? stem : name;
    if (level->kind == NCG_LEVEL_CONTRAST) {
        return in_contrast(&level->contrast, name);
    }
    if (level->kind == NCG_LEVEL_POOL && index < (size_t)level->scales) {
        size_t window = (size_t)level->pool.windows[index];
        return FIND(name, {"d", level->pool.d[index], window * window, FLOATS},
                    {"w", &level->pool.windows[index], 1, INTEGERS});
    }
    if (level->kind != NCG_LEVEL_FILTER || index >= (size_t)level->filter.bank_count) {
        return (array){0};
    }
    const ncg_s_bank *bank = &level->filter.banks[index];
    return FIND(name, {"a", bank->a, bank->planes * ncg_connections(level, bank), FLOATS},
                {"c", bank->c, (size_t)bank->window * (size_t)bank->window, FLOATS},
                {"w", &bank->window, 1, INTEGERS},
                {"b", level->filter.b, (size_t)level->planes, FLOATS},
                {"theta", level->filter.theta, (size_t)level->planes, FLOATS});
}

size_t neocog_model_array(const neocog_model *model, int layer, const char *name, float *values,
                          size_t capacity)
{
    const ncg_plan *plan = &model->network.plan;
    if (!name || layer < NEOCOG_READOUT || layer >= neocog_model_layers(model)) {
        return 0;
    }
    array found = layer == NEOCOG_READOUT ? in_readout(model, name)
                  : ncg_model_is_graph(model)
                      ? in_level(&model->network.hierarchy.levels[layer], name)
                      : in_layer(plan, &plan->layers[layer], name);
    for (size_t i = 0; values && i < NCG_MIN(capacity, found.count); i++) {
        values[i] = found.type == FLOATS ? ((const float *)found.values)[i]
                    : found.type == INTEGERS
                        ? (float)((const int32_t *)found.values)[i]
                        : ncg_half_to_float(((const uint16_t *)found.values)[i]);
    }
    return found.count;
}
