/* Saving a model file. */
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
} writer;

static void put(writer *self, const void *bytes, size_t count)
{
    if (self->output) {
        ncg_output_write(self->output, bytes, count);
    } else {
        self->header.checksum = ncg_crc32(self->header.checksum, bytes, count);
        self->header.body_bytes += count;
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
    put(self, faces->pixels.data, faces->pixels.size);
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

static void put_body(writer *self, const neocog_model *model)
{
    put_text(self, model->network.text);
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

neocog_status neocog_model_save(neocog_context *context, const neocog_model *model,
                                const char *path)
{
    ncg_error *error = &context->error;
    if (!model || !path) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT, "saving needs a model and a path");
    }
    writer self = {.header.version = NCG_MODEL_VERSION};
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
