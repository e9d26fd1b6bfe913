/* Saving a model file. */
#include <stdio.h>
#include <string.h>

#include "base/checksum.h"
#include "base/file.h"
#include "base/temporary.h"
#include "neocog/context/context.h"
#include "neocog/store/model_file.h"

/* The body is gone through twice: for the header's sums, with no output, and then to write it. */
typedef struct {
    ncg_model_header header;
    ncg_output *output;
    bool measuring; /* only the length is wanted */
} writer;

static void put(writer *self, const void *bytes, size_t count)
{
    if (self->output) {
        ncg_output_write(self->output, bytes, count);
        return;
    }
    self->header.body_bytes += count;
    if (!self->measuring) {
        self->header.checksum = ncg_crc32(self->header.checksum, bytes, count);
    }
}

static void put_count(writer *self, size_t count)
{
    put(self, &(uint32_t){(uint32_t)count}, sizeof(uint32_t));
}

static void put_text(writer *self, const char *text)
{
    put(self, text, strlen(text) + 1);
}

static void put_faces(writer *self, const neocog_faces *faces)
{
    put_count(self, (size_t)faces->people);
    for (int32_t person = 0; person < faces->people; person++) {
        put_text(self, neocog_faces_name(faces, person));
    }
    put_count(self, faces->count);
    put(self, faces->persons.data, faces->persons.size);
    for (size_t i = 0; ncg_faces_vary(faces) && i < faces->count; i++) {
        put_count(self, (size_t)neocog_faces_picture(faces, i).width);
    }
    put(self, faces->pixels.data, faces->pixels.size);
    /* These three are empty for a Neocognitron. */
    put(self, faces->ids.data, faces->ids.size);
    put(self, faces->qualities.data, faces->qualities.size);
    put(self, faces->vectors.data, faces->vectors.size);
    for (size_t i = 0; i < faces->count; i++) {
        put_text(self, neocog_faces_source(faces, i));
    }
}

static void put_settings(writer *self, const neocog_model *model)
{
    const ncg_thresholds *thresholds = &model->thresholds;
    const ncg_cropping *cropping = &model->pictures->cropping;
    put(self, &model->seed, sizeof model->seed);
    put(self, &thresholds->false_accept, sizeof(float));
    put(self, &thresholds->naming, sizeof(float));
    put(self, &thresholds->pairs, sizeof(float));
    put_text(self, thresholds->method);
    put_count(self, cropping->mode);
    put_count(self, (size_t)cropping->min_face);
    put_count(self, (size_t)cropping->width);
    put_count(self, (size_t)cropping->height);
    put_text(self, cropping->detector);
}

static void put_gallery(writer *self, const neocog_model *model)
{
    const ncg_gallery *gallery = &model->gallery;
    size_t features = neocog_model_features(model);
    if (model->network.readout == NCG_READOUT_STRONGEST) {
        put(self, gallery->owner, features * sizeof *gallery->owner);
        return;
    }
    size_t rank = (size_t)gallery->rank;
    size_t people = (size_t)model->pictures->people;
    put_count(self, gallery->fitted);
    put_count(self, rank);
    put(self, gallery->mean, features * sizeof(float));
    put(self, gallery->gain, rank * sizeof(float));
    put(self, gallery->basis, rank * features * sizeof(uint16_t));
    put(self, gallery->means, people * features * sizeof(uint16_t));
    put(self, gallery->templates, people * features * sizeof(uint16_t));
}

static void put_version1(writer *self, const neocog_model *model)
{
    char search[64] = "";
    if (model->pictures->cropping.search != NCG_SEARCH_PLAIN) {
        snprintf(search, sizeof search, NCG_SEARCH_COMMENT "%d\n",
                 model->pictures->cropping.search);
    }
    put(self, model->network.text, strlen(model->network.text));
    put_text(self, search);
    ncg_weights arrays[NCG_MAX_WEIGHT_ARRAYS];
    int count = ncg_network_weights(&model->network, arrays);
    for (int i = 0; i < count; i++) {
        put(self, arrays[i].values, arrays[i].count * sizeof(float));
    }
    put_settings(self, model);
    put_faces(self, model->pictures);
    put_faces(self, model->background);
    put_gallery(self, model);
}

static void put_levels(writer *self, const ncg_hierarchy *hierarchy)
{
    for (const ncg_level *level = hierarchy->levels;
         level < hierarchy->levels + hierarchy->level_count; level++) {
        ncg_weights arrays[NCG_MAX_LEVEL_ARRAYS];
        int count = ncg_level_weights(level, arrays);
        if (count > 0) {
            put_count(self, (size_t)level->planes);
        }
        for (int i = 0; i < count; i++) {
            put(self, arrays[i].values, arrays[i].count * sizeof(float));
        }
    }
}

static void put_classifier(writer *self, const ncg_class_readout *classifier)
{
    size_t row = classifier->features * sizeof(float);
    if (classifier->kind == NCG_BY_BOOSTING) {
        put(self, classifier->stumps, classifier->classes * classifier->rounds * sizeof(ncg_stump));
    } else if (classifier->kind == NCG_BY_STRONGEST_PLANE) {
        put(self, classifier->owner, classifier->features * sizeof(int32_t));
    } else {
        put(self, classifier->mean, row);
        put(self, classifier->deviation, row);
        put(self, classifier->weights, classifier->classes * row);
        put(self, classifier->bias, classifier->classes * sizeof(float));
    }
}

static void put_set(writer *self, const neocog_model *model, const neocog_faces *faces)
{
    neocog_picture shape = ncg_faces_shape(model->pictures);
    put_count(self, (size_t)shape.width);
    put_count(self, (size_t)shape.height);
    put_count(self, (size_t)shape.channels);
    put_count(self, faces->network ? faces->network->features : 0);
    put_faces(self, faces);
}

static void put_section(writer *self, const neocog_model *model, int section)
{
    const ncg_face_network *network = ncg_model_face_network(model);
    switch (section) {
    case NCG_NETWORK_SECTION:
        put_text(self, model->network.text);
        break;
    case NCG_WEIGHTS_SECTION:
        if (!network) {
            put_levels(self, &model->network.hierarchy);
            break;
        }
        put_text(self, network->hash.text);
        put_text(self, network->path);
        put_count(self, network->features);
        break;
    case NCG_SETTINGS_SECTION:
        put_settings(self, model);
        put_count(self, (size_t)model->pictures->cropping.search);
        break;
    case NCG_PEOPLE_SECTION:
        put_set(self, model, model->pictures);
        break;
    case NCG_BACKGROUND_SECTION:
        put_set(self, model, model->background);
        break;
    default:
        if (!network) {
            put_classifier(self, &model->classifier);
            break;
        }
        put(self, model->gallery.directions,
            (size_t)model->pictures->people * network->features * sizeof(float));
    }
}

static void put_version2(writer *self, const neocog_model *model)
{
    for (int section = 0; section < NCG_SECTIONS; section++) {
        writer measure = {.measuring = true};
        put_section(&measure, model, section);
        put(self, ncg_tag(section), NCG_TAG_BYTES);
        put(self, &measure.header.body_bytes, sizeof measure.header.body_bytes);
        put_section(self, model, section);
    }
}

static void put_body(writer *self, const neocog_model *model)
{
    (self->header.version == 1 ? put_version1 : put_version2)(self, model);
}

neocog_status neocog_model_save(neocog_context *context, const neocog_model *model,
                                const char *path)
{
    ncg_error *error = &context->error;
    if (!model || !path) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT, "saving needs a model and a path");
    }
    /* The earliest version that can hold it, so that earlier programs read what they can. */
    writer self = {.header.version = neocog_model_takes_crops(model) ? 1 : 2};
    memcpy(self.header.magic, NCG_MODEL_MAGIC, sizeof self.header.magic);
    put_body(&self, model);
    ncg_output output;
    NCG_TRY(ncg_output_open(&output, path, error));
    char folder[PATH_MAX];
    ncg_folder_of(output.path, folder);
    if (!output.direct) {
        ncg_remove_abandoned(folder);
    }
    self.output = &output;
    put(&self, &self.header, sizeof self.header);
    put_body(&self, model);
    ncg_output_sync(&output, error);
    NCG_TRY(ncg_finish_output(context, &output));
    ncg_sync_folder(folder);
    return NEOCOG_OK;
}
