/* A model's life, and plain questions about it. */
#include "neocog/model/model.h"

#include <stdlib.h>

neocog_status ncg_model_new(neocog_model **model, ncg_error *error)
{
    neocog_model *made = calloc(1, sizeof *made);
    *model = NULL;
    if (!made) {
        return ncg_fail_memory(error);
    }
    atomic_init(&made->holders, 1);
    pthread_mutex_init(&made->mutex, NULL);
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
        for (int i = 0; i < NCG_MAX_LEVELS; i++) {
            ncg_probe_close(&model->probes[i]);
        }
        pthread_mutex_destroy(&model->mutex);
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
    if (ncg_model_is_graph(model)) {
        return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                        "the description of %s goes beyond a chain on 57x57 crops, so it cannot %s",
                        model->network.name, task);
    }
    return NEOCOG_OK;
}

neocog_status ncg_check_layer(const neocog_model *model, int layer, ncg_error *error)
{
    if (ncg_model_face_network(model)) {
        return ncg_need_neocognitron(model, "give a layer's cells; take its vectors", error);
    }
    if (!neocog_model_layer(model, layer)) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "there is no layer %d; this model's run from 0 to %d", layer,
                        neocog_model_layers(model) - 1);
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
    if (ncg_model_is_graph(model)) {
        model->classifier = ncg_class_readout_new(&model->network.hierarchy, (size_t)people, arena);
        gallery->owner = model->classifier.owner;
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

neocog_status ncg_model_finish(neocog_model *model, neocog_status status, neocog_model **out)
{
    if (status == NEOCOG_OK) {
        ncg_describe_layers(model);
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
    return network ? network->features : ncg_hierarchy_features(&model->network.hierarchy);
}

const char *neocog_model_weights(const neocog_model *model)
{
    const ncg_face_network *network = ncg_model_face_network(model);
    return network ? network->hash.text : NULL;
}

neocog_picture neocog_model_input(const neocog_model *model)
{
    const ncg_face_network *network = ncg_model_face_network(model);
    ncg_frame frame = network ? network->frame : ncg_hierarchy_frame(&model->network.hierarchy);
    return ncg_frame_shape(&frame);
}

int neocog_model_takes_crops(const neocog_model *model)
{
    return model->network.hierarchy.planned;
}

int neocog_model_takes_whole(const neocog_model *model)
{
    return model->network.hierarchy.whole;
}

const char *neocog_model_readout(const neocog_model *model)
{
    return ncg_model_face_network(model)
               ? "nearest-mean"
               : ncg_readout_name(model->network.hierarchy.enrolment.kind);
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
    return ncg_model_is_graph(model) ? model->network.hierarchy.level_count
                                     : model->network.plan.layer_count;
}

const neocog_layer *neocog_model_layer(const neocog_model *model, int layer)
{
    return layer >= 0 && layer < neocog_model_layers(model) ? &model->layers[layer] : NULL;
}
