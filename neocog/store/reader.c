#include "neocog/store/reader.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/half.h"
#include "base/text.h"
#include "neocog/algebra/algebra.h"
#include "neocog/network/description.h"

/* Nothing that training stores is larger, and sums of such cannot overflow. */
static const float LARGEST_NUMBER = 1e9F;

void ncg_require(ncg_reader *self, bool condition, const char *otherwise)
{
    if (!condition && !self->fault) {
        self->fault = otherwise;
    }
}

const uint8_t *ncg_get_bytes(ncg_reader *self, size_t count, size_t size)
{
    ncg_require(self, count <= self->left / size, "it ends before its contents do");
    if (self->fault) {
        return NULL;
    }
    self->next += count * size;
    self->left -= count * size;
    return self->next - count * size;
}

void ncg_get(ncg_reader *self, void *values, size_t count, size_t size)
{
    const uint8_t *bytes = ncg_get_bytes(self, count, size);
    if (bytes) {
        memcpy(values, bytes, count * size);
    }
}

uint32_t ncg_get_count(ncg_reader *self, uint32_t most, const char *otherwise)
{
    uint32_t count = 0;
    ncg_get(self, &count, 1, sizeof count);
    ncg_require(self, count <= most, otherwise);
    return self->fault ? 0 : count;
}

const char *ncg_get_text(ncg_reader *self, size_t capacity)
{
    size_t length = strnlen((const char *)self->next, NCG_MIN(self->left, capacity));
    ncg_require(self, length < capacity, "a text is past its limit");
    const uint8_t *text = ncg_get_bytes(self, length + 1, 1);
    return text ? (const char *)text : "";
}

void ncg_get_floats_within(ncg_reader *self, float *values, size_t count, float largest)
{
    ncg_get(self, values, count, sizeof *values);
    bool sound = true;
    for (size_t i = 0; i < count; i++) {
        sound &= fabsf(values[i]) <= largest;
    }
    ncg_require(self, sound, "a number is NaN, infinite or too large");
}

void ncg_get_floats(ncg_reader *self, float *values, size_t count)
{
    ncg_get_floats_within(self, values, count, LARGEST_NUMBER);
}

void ncg_get_owners(ncg_reader *self, int32_t *owner, size_t count, int32_t people)
{
    ncg_get(self, owner, count, sizeof *owner);
    for (size_t i = 0; i < count; i++) {
        ncg_require(self, owner[i] >= NEOCOG_NOBODY && owner[i] < people,
                    "a plane stands for someone who is not there");
    }
}

void ncg_get_halves(ncg_reader *self, uint16_t *values, size_t count)
{
    ncg_get(self, values, count, sizeof *values);
    unsigned faults = 0;
    for (size_t i = 0; i < count; i++) {
        faults |= !ncg_half_is_finite(values[i]);
    }
    ncg_require(self, faults == 0, "a number of the read-out is NaN or infinite");
}

const char *ncg_get_description(ncg_reader *self)
{
    /* From Windows-1252, a description may have grown threefold. */
    const char *text = ncg_get_text(self, 3 * NCG_MAX_DESCRIPTION_BYTES + 1);
    ncg_require(self, ncg_is_utf8((const uint8_t *)text, strlen(text)), "its network is not text");
    return text;
}

void ncg_get_settings(ncg_reader *self, neocog_model *model)
{
    static const char bad_cropping[] = "how its faces were cropped makes no sense";
    ncg_thresholds *thresholds = &model->thresholds;
    ncg_cropping *cropping = &model->pictures->cropping;
    ncg_get(self, &model->seed, 1, sizeof model->seed);
    ncg_get_floats(self, &thresholds->false_accept, 1);
    ncg_get_floats(self, &thresholds->naming, 1);
    ncg_get_floats(self, &thresholds->pairs, 1);
    ncg_require(self, thresholds->false_accept >= 0 && thresholds->false_accept <= 1,
                "its false-accept rate is no share");
    snprintf(thresholds->method, NCG_METHOD_BYTES, "%s", ncg_get_text(self, NCG_METHOD_BYTES));
    cropping->mode = (neocog_face_mode)ncg_get_count(self, NEOCOG_FACES_DETECT, bad_cropping);
    cropping->min_face = (int)ncg_get_count(self, INT32_MAX, bad_cropping);
    cropping->width = (int)ncg_get_count(self, INT32_MAX, bad_cropping);
    cropping->height = (int)ncg_get_count(self, INT32_MAX, bad_cropping);
    snprintf(cropping->detector, sizeof cropping->detector, "%s",
             ncg_get_text(self, sizeof cropping->detector));
}

/* A reader of its own for the next `count` things of `size` bytes. */
static ncg_reader get_array(ncg_reader *self, size_t count, size_t size)
{
    const uint8_t *bytes = size > 0 ? ncg_get_bytes(self, count, size) : self->next;
    return (ncg_reader){.next = bytes, .left = bytes ? count * size : 0};
}

/* What a face network's set has for each picture beside its pixels. */
typedef struct {
    ncg_reader ids, qualities, vectors;
    float vector[NCG_MAX_VECTOR];
} measures;

static void get_measures(ncg_reader *self, measures *arrays, size_t features, ncg_sample *sample)
{
    ncg_get(&arrays->ids, &sample->id, 1, sizeof sample->id);
    ncg_get_floats(&arrays->qualities, &sample->quality, 1);
    ncg_get_floats(&arrays->vectors, arrays->vector, features);
    sample->vector = arrays->vector;
    ncg_require(self, sample->quality >= 0 && sample->quality <= 1, "a quality is not from 0 to 1");
    ncg_require(self, ncg_dot(arrays->vector, arrays->vector, features) < NCG_LONGEST_SQUARED,
                "a face's vector is NaN or too long");
}

static int get_width(ncg_reader *widths, const neocog_faces *faces)
{
    static const char bad_width[] = "a picture has a width that its network cannot take";
    if (!ncg_faces_vary(faces)) {
        return ncg_faces_shape(faces).width;
    }
    uint32_t width =
        ncg_get_count(widths, (uint32_t)ncg_frame_widest(&faces->cropping.frame), bad_width);
    ncg_require(widths, width > 0, bad_width);
    return (int)width;
}

/* Of all the pictures together. */
static size_t count_columns(ncg_reader *self, ncg_reader widths, const neocog_faces *faces,
                            size_t count)
{
    size_t columns = 0;
    for (size_t i = 0; i < count && !self->fault; i++) {
        columns += (size_t)get_width(&widths, faces);
        ncg_require(self, !widths.fault, widths.fault);
    }
    return columns;
}

neocog_status ncg_get_faces(ncg_reader *self, neocog_faces *faces, bool pictured, ncg_error *error)
{
    int32_t people =
        (int32_t)ncg_get_count(self, NCG_MAX_PEOPLE, "it has more people than the limit");
    for (int32_t i = 0; i < people && !self->fault; i++) {
        int32_t person = NEOCOG_NOBODY;
        const char *name = ncg_get_text(self, NCG_MAX_NAME_BYTES + 1);
        if (ncg_faces_enter(faces, name, &person, error) == NEOCOG_ERROR_MEMORY) {
            return NEOCOG_ERROR_MEMORY;
        }
        ncg_require(self, person == i, "a name is empty, repeated or not UTF-8");
    }
    size_t count = ncg_get_count(self, NCG_MAX_PICTURES, "it has more pictures than the limit");
    const uint8_t *persons = ncg_get_bytes(self, count, sizeof(int32_t));
    ncg_reader widths = get_array(self, count, ncg_faces_vary(faces) ? sizeof(uint32_t) : 0);
    neocog_picture shape = ncg_faces_shape(faces);
    size_t column = (size_t)shape.height * (size_t)shape.channels;
    const uint8_t *pixels = get_array(self, count_columns(self, widths, faces, count), column).next;
    size_t features = faces->network ? faces->network->features : 0;
    measures arrays = {0};
    if (faces->network) {
        arrays.ids = get_array(self, count, sizeof(uint32_t));
        arrays.qualities = get_array(self, count, sizeof(float));
        arrays.vectors = get_array(self, count, features * sizeof(float));
    }
    bool seen[NCG_MAX_PEOPLE] = {false};
    for (size_t i = 0; i < count && persons && pixels && !self->fault; i++) {
        int32_t person;
        memcpy(&person, persons + i * sizeof person, sizeof person);
        const char *source = ncg_get_text(self, SIZE_MAX);
        ncg_require(self, person >= 0 && person < people, "a picture is of nobody");
        ncg_sample sample = {pixels, .width = get_width(&widths, faces)};
        pixels += (size_t)sample.width * column;
        if (faces->network) {
            get_measures(self, &arrays, features, &sample);
        }
        if (!self->fault) {
            seen[person] = true;
            NCG_TRY(ncg_faces_append_sample(faces, &sample, person, source, error));
        }
    }
    ncg_require(self, !pictured || !memchr(seen, false, (size_t)people), "a person has no picture");
    return NEOCOG_OK;
}

neocog_status ncg_set_search(neocog_model *model, unsigned long search, const char *path,
                             ncg_error *error)
{
    if (search > NCG_SEARCH_LATEST) {
        return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                        "%s: the model searches for faces in a later way (%lu) than this neocog "
                        "knows; use a later neocog",
                        path, search);
    }
    model->pictures->cropping.search = (int)search;
    return NEOCOG_OK;
}

neocog_status ncg_finish_reading(ncg_reader *self, const char *path, ncg_error *error)
{
    ncg_require(self, self->left == 0, "it goes on after its contents");
    if (self->fault) {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT, "%s: the model is damaged: %s; " NCG_REMEDY,
                        path, self->fault);
    }
    return NEOCOG_OK;
}
