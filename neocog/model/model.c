/* A model's life, and plain questions about it. */
#include "neocog/model/model.h"

#include <stdio.h>
#include <stdlib.h>

neocog_status ncg_model_new(neocog_model **model, ncg_error *error)
{
    neocog_model *made = calloc(1, sizeof *made);
    *model = NULL;
    if (!made) {
        return ncg_fail_memory(error);
    }
    atomic_init(&made->holders, 1);
    made->pictures = neocog_faces_new();
    made->background = neocog_faces_new();
    if (!made->pictures || !made->background) {
        neocog_model_free(made);
        return ncg_fail_memory(error);
    }
    *model = made;
    return NEOCOG_OK;
}

neocog_model *ncg_model_hold(const neocog_model *model)
{
    neocog_model *held = (neocog_model *)model;
    atomic_fetch_add(&held->holders, 1);
    return held;
}

void neocog_model_free(neocog_model *model)
{
    if (model && atomic_fetch_sub(&model->holders, 1) == 1) {
        ncg_network_release(&model->network);
        neocog_faces_free(model->pictures);
        neocog_faces_free(model->background);
        free(model);
    }
}

void ncg_model_use_face_network(neocog_model *model, const ncg_face_network *network)
{
    model->pictures->network = ncg_face_network_hold(network);
    model->background->network = ncg_face_network_hold(network);
    model->network.name = network->name;
    model->network.text = network->text;
}

neocog_status ncg_model_copy_network(neocog_model *model, const neocog_model *other,
                                     ncg_error *error)
{
    if (!ncg_model_face_network(other)) {
        return ncg_network_copy(&model->network, &other->network, error);
    }
    ncg_model_use_face_network(model, ncg_model_face_network(other));
    return NEOCOG_OK;
}

neocog_status ncg_need_neocognitron(const neocog_model *model, const char *task, ncg_error *error)
{
    if (ncg_model_face_network(model)) {
        return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                        "%s is a pretrained face network, not a Neocognitron, so it cannot %s",
                        model->network.name, task);
    }
    return NEOCOG_OK;
}

neocog_status ncg_model_allocate_gallery(neocog_model *model, int rank, ncg_error *error)
{
    ncg_arena *arena = &model->network.arena;
    ncg_gallery *gallery = &model->gallery;
    size_t features = neocog_model_features(model);
    int people = model->pictures->people;
    if (ncg_model_face_network(model)) {
        gallery->directions = NCG_TAKE(arena, float, (size_t)people *features);
        return arena->failed ? ncg_fail_memory(error) : NEOCOG_OK;
    }
    bool cosine = model->network.readout == NCG_READOUT_COSINE;
    int answers = cosine ? people : (int)features;
    gallery->owner = NCG_TAKE(arena, int32_t, answers);
    if (cosine) {
        gallery->rank = rank;
        gallery->mean = NCG_TAKE(arena, float, features);
        gallery->gain = NCG_TAKE(arena, float, rank);
        gallery->basis = NCG_TAKE(arena, uint16_t, (size_t)rank * features);
        gallery->means = NCG_TAKE(arena, uint16_t, (size_t)people * features);
        gallery->templates = NCG_TAKE(arena, uint16_t, (size_t)people * features);
    }
    if (arena->failed) {
        return ncg_fail_memory(error);
    }
    for (int i = 0; i < answers; i++) {
        gallery->owner[i] = cosine ? i : NEOCOG_NOBODY;
    }
    model->network.plan.readout = (ncg_readout){.kind = model->network.readout,
                                                .outputs = people,
                                                .answers = answers,
                                                .owner = gallery->owner,
                                                .mean = gallery->mean,
                                                .rank = gallery->rank,
                                                .basis = gallery->basis,
                                                .templates = gallery->templates};
    return NEOCOG_OK;
}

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

static void describe_layers(neocog_model *model)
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
                                          .needed_count = layer->needed.count};
    }
}

neocog_status ncg_model_finish(neocog_model *model, neocog_status status, neocog_model **out)
{
    if (status == NEOCOG_OK) {
        describe_layers(model);
        *out = model;
    } else {
        neocog_model_free(model);
        *out = NULL;
    }
    return status;
}

const char *neocog_model_network(const neocog_model *model)
{
    return model->network.name;
}

const char *neocog_model_description(const neocog_model *model)
{
    return model->network.text;
}

int32_t neocog_model_people(const neocog_model *model)
{
    return model->pictures->people;
}

const char *neocog_model_name(const neocog_model *model, int32_t person)
{
    return neocog_faces_name(model->pictures, person);
}

int32_t neocog_model_find(const neocog_model *model, const char *name)
{
    return name ? ncg_faces_find(model->pictures, name) : NEOCOG_NOBODY;
}

float neocog_model_threshold(const neocog_model *model)
{
    return model->thresholds.naming;
}

const char *neocog_model_threshold_method(const neocog_model *model)
{
    return model->thresholds.method;
}

size_t neocog_model_features(const neocog_model *model)
{
    const ncg_face_network *network = ncg_model_face_network(model);
    return network ? network->features : ncg_layer_cells(ncg_plan_last(&model->network.plan));
}

const char *neocog_model_weights(const neocog_model *model)
{
    const ncg_face_network *network = ncg_model_face_network(model);
    return network ? network->hash.text : NULL;
}

neocog_picture neocog_model_input(const neocog_model *model)
{
    const ncg_face_network *network = ncg_model_face_network(model);
    return network ? (neocog_picture){NULL, network->frame.width, network->frame.height,
                                      network->frame.channels}
                   : (neocog_picture){NULL, NEOCOG_SIDE, NEOCOG_SIDE, 1};
}

const ncg_cropping *ncg_model_cropping(const neocog_model *model)
{
    return &model->pictures->cropping;
}

neocog_face_mode neocog_model_face_mode(const neocog_model *model)
{
    return model->pictures->cropping.mode;
}

const char *neocog_model_detector(const neocog_model *model)
{
    return model->pictures->cropping.detector;
}

const neocog_faces *neocog_model_pictures(const neocog_model *model)
{
    return model->pictures;
}

uint32_t neocog_model_picture_id(const neocog_model *model, size_t index)
{
    return ncg_faces_id(model->pictures, index);
}

const neocog_faces *neocog_model_strangers(const neocog_model *model)
{
    return model->background;
}

uint32_t neocog_model_stranger_id(const neocog_model *model, size_t index)
{
    return ncg_faces_id(model->background, index);
}

int neocog_model_layers(const neocog_model *model)
{
    return model->network.plan.layer_count;
}

const neocog_layer *neocog_model_layer(const neocog_model *model, int layer)
{
    return layer >= 0 && layer < neocog_model_layers(model) ? &model->layers[layer] : NULL;
}
