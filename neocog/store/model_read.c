/* Loading a model file. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/checksum.h"
#include "base/half.h"
#include "base/text.h"
#include "neocog/network/description.h"
#include "neocog/store/model_file.h"

#define REMEDY "restore a copy, or train again"

/* Nothing that training stores is larger, and sums of such cannot overflow. */
static const float LARGEST_NUMBER = 1e9F;

/* The first fault sticks, and reading then gives zeros and empty texts. */
typedef struct {
    const uint8_t *next;
    size_t left;
    const char *fault;
} reader;

static void require(reader *self, bool condition, const char *otherwise)
{
    if (!condition && !self->fault) {
        self->fault = otherwise;
    }
}

static const uint8_t *take(reader *self, size_t count, size_t size)
{
    require(self, count <= self->left / size, "it ends before its contents do");
    if (self->fault) {
        return NULL;
    }
    self->next += count * size;
    self->left -= count * size;
    return self->next - count * size;
}

static void get(reader *self, void *values, size_t count, size_t size)
{
    const uint8_t *bytes = take(self, count, size);
    if (bytes) {
        memcpy(values, bytes, count * size);
    }
}

static uint32_t get_count(reader *self, uint32_t most, const char *otherwise)
{
    uint32_t count = 0;
    get(self, &count, 1, sizeof count);
    require(self, count <= most, otherwise);
    return self->fault ? 0 : count;
}

static const char *get_text(reader *self, size_t capacity)
{
    size_t length = strnlen((const char *)self->next, NCG_MIN(self->left, capacity));
    require(self, length < capacity, "a text is past its limit");
    const uint8_t *text = take(self, length + 1, 1);
    return text ? (const char *)text : "";
}

static void get_floats(reader *self, float *values, size_t count)
{
    get(self, values, count, sizeof *values);
    bool sound = true;
    for (size_t i = 0; i < count; i++) {
        sound &= fabsf(values[i]) <= LARGEST_NUMBER;
    }
    require(self, sound, "a number is NaN, infinite or too large");
}

static void get_halves(reader *self, uint16_t *values, size_t count)
{
    get(self, values, count, sizeof *values);
    unsigned faults = 0;
    for (size_t i = 0; i < count; i++) {
        faults |= !ncg_half_is_finite(values[i]);
    }
    require(self, faults == 0, "a number of the read-out is NaN or infinite");
}

static neocog_status get_network(reader *self, const char *path, ncg_network *network,
                                 ncg_error *error)
{
    /* From Windows-1252, a description may have grown threefold. */
    const char *text = get_text(self, 3 * NCG_MAX_DESCRIPTION_BYTES + 1);
    require(self, ncg_is_utf8((const uint8_t *)text, strlen(text)), "its network is not text");
    if (self->fault) {
        return NEOCOG_OK;
    }
    neocog_status status = ncg_network_compile(network, text, "its network", error);
    if (status != NEOCOG_OK) {
        return ncg_fail(error, status, "%s: %s", path, error->text);
    }
    for (int i = 0; i < network->stage_count; i++) {
        const ncg_stage *stage = &network->stages[i];
        const ncg_layer *filter = ncg_stage_filter(network, i);
        get(self, stage->a, ncg_layer_weights(&network->plan, filter), sizeof(float));
        if (stage->b) {
            get(self, stage->b, (size_t)filter->planes, sizeof(float));
            get(self, stage->theta, (size_t)filter->planes, sizeof(float));
        }
        NCG_TRY(ncg_stage_check(network, i, path, error));
    }
    if (network->mix) {
        get_floats(self, network->mix,
                   ncg_layer_weights(&network->plan, ncg_plan_last(&network->plan)));
    }
    return NEOCOG_OK;
}

static void get_settings(reader *self, neocog_model *model)
{
    static const char bad_cropping[] = "how its faces were cropped makes no sense";
    ncg_thresholds *thresholds = &model->thresholds;
    ncg_cropping *cropping = &model->pictures->cropping;
    get(self, &model->seed, 1, sizeof model->seed);
    get_floats(self, &thresholds->false_accept, 1);
    get_floats(self, &thresholds->naming, 1);
    get_floats(self, &thresholds->pairs, 1);
    require(self, thresholds->false_accept >= 0 && thresholds->false_accept <= 1,
            "its false-accept rate is no share");
    snprintf(thresholds->method, NCG_METHOD_BYTES, "%s", get_text(self, NCG_METHOD_BYTES));
    cropping->mode = (neocog_face_mode)get_count(self, NEOCOG_FACES_DETECT, bad_cropping);
    cropping->min_face = (int)get_count(self, INT32_MAX, bad_cropping);
    cropping->width = (int)get_count(self, INT32_MAX, bad_cropping);
    cropping->height = (int)get_count(self, INT32_MAX, bad_cropping);
    snprintf(cropping->detector, sizeof cropping->detector, "%s",
             get_text(self, sizeof cropping->detector));
}

/* With `pictured`, everyone must have a picture. */
static neocog_status get_faces(reader *self, neocog_faces *faces, bool pictured, ncg_error *error)
{
    int32_t people = (int32_t)get_count(self, NCG_MAX_PEOPLE, "it has more people than the limit");
    for (int32_t i = 0; i < people && !self->fault; i++) {
        int32_t person = NEOCOG_NOBODY;
        const char *name = get_text(self, NCG_MAX_NAME_BYTES + 1);
        if (ncg_faces_enter(faces, name, &person, error) == NEOCOG_ERROR_MEMORY) {
            return NEOCOG_ERROR_MEMORY;
        }
        require(self, person == i, "a name is empty, repeated or not UTF-8");
    }
    size_t count = get_count(self, NCG_MAX_PICTURES, "it has more pictures than the limit");
    const uint8_t *persons = take(self, count, sizeof(int32_t));
    const uint8_t *crops = take(self, count, NEOCOG_CROP_BYTES);
    bool seen[NCG_MAX_PEOPLE] = {false};
    for (size_t i = 0; i < count && persons && crops && !self->fault; i++) {
        int32_t person;
        memcpy(&person, persons + i * sizeof person, sizeof person);
        const char *source = get_text(self, SIZE_MAX);
        require(self, person >= 0 && person < people, "a picture is of nobody");
        if (!self->fault) {
            seen[person] = true;
            NCG_TRY(ncg_faces_append(faces, crops + i * NEOCOG_CROP_BYTES, person, source, error));
        }
    }
    require(self, !pictured || !memchr(seen, false, (size_t)people), "a person has no picture");
    return NEOCOG_OK;
}

static neocog_status get_owners(reader *self, neocog_model *model, ncg_error *error)
{
    size_t features = neocog_model_features(model);
    NCG_TRY(ncg_model_allocate_gallery(model, 0, error));
    int32_t *owner = model->gallery.owner;
    get(self, owner, features, sizeof *owner);
    for (size_t i = 0; i < features; i++) {
        require(self, owner[i] >= NEOCOG_NOBODY && owner[i] < model->pictures->people,
                "a plane stands for someone who is not there");
    }
    return NEOCOG_OK;
}

static neocog_status get_whitening(reader *self, neocog_model *model, ncg_error *error)
{
    ncg_gallery *gallery = &model->gallery;
    size_t features = neocog_model_features(model);
    size_t people = (size_t)model->pictures->people;
    gallery->fitted = get_count(self, NCG_MAX_PICTURES, "it was fitted to too many pictures");
    size_t rank = get_count(self, NCG_MAX_WHITENED_RANK, "its whitening's rank is past the limit");
    require(self, (rank + 2 * people) * features * sizeof(uint16_t) <= self->left,
            "it ends before its contents do");
    if (self->fault) {
        return NEOCOG_OK;
    }
    NCG_TRY(ncg_model_allocate_gallery(model, (int)rank, error));
    get_floats(self, gallery->mean, features);
    get_floats(self, gallery->gain, rank);
    for (size_t i = 0; i < rank; i++) {
        require(self, gallery->gain[i] >= 0 && gallery->gain[i] <= 1, "a gain is not from 0 to 1");
    }
    get_halves(self, gallery->basis, rank * features);
    get_halves(self, gallery->means, people * features);
    get_halves(self, gallery->templates, people * features);
    return NEOCOG_OK;
}

neocog_status ncg_model_parse(const uint8_t *body, size_t size, const char *path,
                              neocog_model *model, ncg_error *error)
{
    reader self = {.next = body, .left = size};
    NCG_TRY(get_network(&self, path, &model->network, error));
    bool cosine = model->network.readout == NCG_READOUT_COSINE;
    get_settings(&self, model);
    NCG_TRY(get_faces(&self, model->pictures, cosine, error));
    NCG_TRY(get_faces(&self, model->background, true, error));
    if (!self.fault) {
        NCG_TRY(cosine ? get_whitening(&self, model, error) : get_owners(&self, model, error));
    }
    require(&self, self.left == 0, "it goes on after its contents");
    if (self.fault) {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT, "%s: the model is damaged: %s; " REMEDY, path,
                        self.fault);
    }
    return NEOCOG_OK;
}

static neocog_status cut_short(const char *path, ncg_error *error)
{
    return ncg_fail(error, NEOCOG_ERROR_FORMAT, "%s: the model file is cut short; " REMEDY, path);
}

static neocog_status read_header(FILE *file, const char *path, ncg_model_header *header,
                                 ncg_error *error)
{
    size_t count = fread(header, 1, sizeof *header, file);
    if (ferror(file)) {
        return ncg_fail_system(error, path, "read it", errno);
    }
    if (count == 0 ||
        memcmp(header->magic, NCG_MODEL_MAGIC, NCG_MIN(count, sizeof header->magic)) != 0) {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                        "%s: %snot a neocog model; give a file that `train` wrote, or a Delphi "
                        "repository's folder",
                        path, count == 0 ? "empty, so " : "");
    }
    if (count < sizeof *header) {
        return cut_short(path, error);
    }
    if (header->version != NCG_MODEL_VERSION) {
        return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                        "%s: the model has format version %" PRIu32
                        ", and this neocog reads version %d; use a later neocog",
                        path, header->version, NCG_MODEL_VERSION);
    }
    struct stat about;
    if (fstat(fileno(file), &about) == 0 && S_ISREG(about.st_mode) &&
        (uint64_t)about.st_size - sizeof *header < header->body_bytes) {
        return cut_short(path, error);
    }
    if (header->body_bytes > NCG_MAX_MODEL_BYTES) {
        return ncg_fail(error, NEOCOG_ERROR_LIMIT,
                        "%s: the model is past the limit of 8 GB; " REMEDY, path);
    }
    return NEOCOG_OK;
}

static neocog_status read_body(FILE *file, const char *path, const ncg_model_header *header,
                               uint8_t *body, ncg_error *error)
{
    if (fread(body, 1, header->body_bytes, file) < header->body_bytes) {
        return ferror(file) ? ncg_fail_system(error, path, "read it", errno)
                            : cut_short(path, error);
    }
    if (fgetc(file) != EOF || ncg_crc32(0, body, header->body_bytes) != header->checksum) {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                        "%s: the model file was altered or damaged, for its checksum or its length "
                        "does not match; " REMEDY,
                        path);
    }
    return NEOCOG_OK;
}

neocog_status ncg_model_read(const char *path, neocog_model *model, ncg_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return ncg_fail_system(error, path, "open the model", errno);
    }
    ncg_model_header header;
    uint8_t *body = NULL;
    neocog_status status = read_header(file, path, &header, error);
    if (status == NEOCOG_OK) {
        body = malloc(header.body_bytes + 1);
        ncg_note_refused(body ? 0 : header.body_bytes);
        status = body ? read_body(file, path, &header, body, error) : ncg_fail_memory(error);
    }
    fclose(file);
    if (status == NEOCOG_OK) {
        status = ncg_model_parse(body, header.body_bytes, path, model, error);
    }
    free(body);
    return status;
}
