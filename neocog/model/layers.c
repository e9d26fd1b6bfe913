/* A model's layers, as the library's callers see them. */
#include <stdio.h>

#include "neocog/model/model.h"

static const char *output_name(const ncg_layer *layer)
{
    if (ncg_layer_has_s_cells(layer)) {
        return layer->filter.output == NCG_FILTER_DIVISIVE ? "divisive" : "subtractive";
    }
    if (layer->kind == NCG_LAYER_POOL) {
        return layer->pool.output == NCG_POOL_RMS ? "rms" : "saturating";
    }
    return "";
}

static void describe_plan(neocog_model *model)
{
    static const struct naming {
        const char *kind;
        char letter;
    } kinds[] = {[NCG_LAYER_INPUT] = {"input", 0},
                 [NCG_LAYER_CONTRAST] = {"contrast", 0},
                 [NCG_LAYER_INHIBITION] = {"inhibition", 'V'},
                 [NCG_LAYER_FILTER] = {"filter", 'S'},
                 [NCG_LAYER_POOL] = {"pool", 'C'}},
      linear = {"mix", 0};
    for (int i = 0; i < model->network.plan.layer_count; i++) {
        const ncg_layer *layer = &model->network.plan.layers[i];
        const struct naming *naming = ncg_layer_is_linear(layer) ? &linear : &kinds[layer->kind];
        const char *kind = naming->kind;
        char *numbered = model->layer_names[i];
        snprintf(numbered, sizeof model->layer_names[i], "%c%d", naming->letter, layer->stage);
        model->layers[i] = (neocog_layer){.name = numbered[0] ? numbered : kind,
                                          .kind = kind,
                                          .output = output_name(layer),
                                          .input = layer->input,
                                          .stage = layer->stage,
                                          .planes = layer->planes,
                                          .side = layer->side,
                                          .window = layer->window,
                                          .needed_first = layer->needed.first,
                                          .needed_count = layer->needed.count,
                                          .scales = 1};
    }
}

/* A picture of any width counts as square. */
static void describe_level(neocog_model *model, int index)
{
    static const char *const kinds[] = {"input", "contrast", "filter", "pool", "mix"};
    const ncg_hierarchy *hierarchy = &model->network.hierarchy;
    const ncg_level *level = &hierarchy->levels[index];
    bool windowed =
        level->kind == NCG_LEVEL_FILTER || (level->kind == NCG_LEVEL_POOL && !level->pool.whole);
    ncg_map maps[NCG_MAX_MAPS];
    ncg_level_maps(hierarchy, index, hierarchy->width > 0 ? hierarchy->width : hierarchy->height,
                   maps);
    model->layers[index] =
        (neocog_layer){.name = level->name,
                       .kind = kinds[level->kind],
                       .output = ncg_output_name(level),
                       .input = index - 1,
                       .stage = level->stage,
                       .planes = level->planes,
                       .side = maps->height,
                       .window = windowed ? ncg_level_windows(level, 0, 0).size : 0,
                       .needed_count = maps->height,
                       .scales = level->scales};
}

void ncg_describe_layers(neocog_model *model)
{
    describe_plan(model);
    for (int i = 0; ncg_model_is_graph(model) && i < neocog_model_layers(model); i++) {
        describe_level(model, i);
    }
}
