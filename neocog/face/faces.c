#include "neocog/face/faces.h"

#include <stdlib.h>
#include <string.h>

#include "base/checksum.h"
#include "base/text.h"
#include "neocog/context/context.h"

neocog_faces *neocog_faces_new(void)
{
    return calloc(1, sizeof(neocog_faces));
}

void neocog_faces_free(neocog_faces *faces)
{
    if (faces) {
        ncg_buffer_release(&faces->pixels);
        ncg_buffer_release(&faces->ends);
        ncg_buffer_release(&faces->vectors);
        ncg_buffer_release(&faces->ids);
        ncg_buffer_release(&faces->qualities);
        ncg_face_network_free(faces->network);
        ncg_buffer_release(&faces->persons);
        ncg_buffer_release(&faces->sources);
        ncg_buffer_release(&faces->names);
        ncg_buffer_release(&faces->text);
        free(faces->slots);
        free(faces);
    }
}

static const char *text_at(const neocog_faces *faces, const ncg_buffer *offsets, size_t index)
{
    return (const char *)faces->text.data + ((const size_t *)offsets->data)[index];
}

/* Reserves first and leaves the buffer usable, so that a failed addition changes nothing. */
static bool has_room(ncg_buffer *buffer, size_t more)
{
    bool room = ncg_buffer_reserve(buffer, more) != NULL;
    buffer->failed = false;
    return room;
}

static bool add_text(neocog_faces *faces, ncg_buffer *offsets, const char *text)
{
    size_t bytes = strlen(text) + 1;
    if (!has_room(offsets, sizeof(size_t)) || !has_room(&faces->text, bytes)) {
        return false;
    }
    ncg_buffer_add(offsets, &faces->text.size, sizeof(size_t));
    ncg_buffer_add(&faces->text, text, bytes);
    return true;
}

/* The slot that holds the name, or the empty one where it belongs. All the spellings of a name have
 * one hash; unless `exact`, the first that was entered will do. */
static int32_t *slot_of(const neocog_faces *faces, const char *name, bool exact)
{
    ncg_name room;
    const char *normal = ncg_normal_name(name, &room);
    for (size_t at = ncg_crc32(0, normal, strlen(normal));; at++) {
        int32_t *slot = &faces->slots[at % faces->slot_count];
        const char *held = neocog_faces_name(faces, *slot - 1);
        if (!held || (exact ? strcmp(held, name) == 0 : ncg_same_name(held, name))) {
            return slot;
        }
    }
}

static bool has_slot(neocog_faces *faces)
{
    if (2 * (size_t)faces->people < faces->slot_count) {
        return true;
    }
    size_t count = 4 * (size_t)faces->people + 16;
    int32_t *slots = calloc(count, sizeof *slots);
    if (!slots) {
        return false;
    }
    free(faces->slots);
    faces->slots = slots;
    faces->slot_count = count;
    for (int32_t person = 0; person < faces->people; person++) {
        *slot_of(faces, neocog_faces_name(faces, person), true) = person + 1;
    }
    return true;
}

const size_t *ncg_faces_counts(const neocog_faces *faces, ncg_arena *arena)
{
    size_t *counts = NCG_TAKE(arena, size_t, faces->people);
    for (size_t i = 0; counts && i < faces->count; i++) {
        counts[neocog_faces_person(faces, i)]++;
    }
    return counts;
}

int32_t ncg_faces_find_exact(const neocog_faces *faces, const char *name)
{
    return faces->people > 0 ? *slot_of(faces, name, true) - 1 : NEOCOG_NOBODY;
}

int32_t ncg_faces_find(const neocog_faces *faces, const char *name)
{
    int32_t person = ncg_faces_find_exact(faces, name);
    return person == NEOCOG_NOBODY && faces->people > 0 ? *slot_of(faces, name, false) - 1 : person;
}

neocog_status ncg_faces_enter(neocog_faces *faces, const char *name, int32_t *person,
                              ncg_error *error)
{
    *person = ncg_faces_find_exact(faces, name);
    if (*person != NEOCOG_NOBODY) {
        return NEOCOG_OK;
    }
    size_t length = strlen(name);
    if (length == 0 || !ncg_is_utf8((const uint8_t *)name, length)) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "a person's name is empty or not UTF-8; give the name as UTF-8 text");
    }
    if (length > NCG_MAX_NAME_BYTES) {
        return ncg_fail(error, NEOCOG_ERROR_LIMIT,
                        "a person's name has %zu bytes and the limit is %d; shorten it", length,
                        NCG_MAX_NAME_BYTES);
    }
    if (faces->people == NCG_MAX_PEOPLE) {
        return ncg_fail(error, NEOCOG_ERROR_LIMIT,
                        "more people than the limit of %d; share them among several models",
                        NCG_MAX_PEOPLE);
    }
    if (!has_slot(faces) || !add_text(faces, &faces->names, name)) {
        return ncg_fail_memory(error);
    }
    *person = faces->people++;
    *slot_of(faces, name, true) = *person + 1;
    return NEOCOG_OK;
}

static size_t vector_bytes(const neocog_faces *faces)
{
    return faces->network ? faces->network->features * sizeof(float) : 0;
}

static bool has_room_for_sample(neocog_faces *faces, size_t bytes)
{
    return has_room(&faces->pixels, bytes) &&
           (!ncg_faces_vary(faces) || has_room(&faces->ends, sizeof(size_t))) &&
           has_room(&faces->persons, sizeof(int32_t)) &&
           (!faces->network || (has_room(&faces->vectors, vector_bytes(faces)) &&
                                has_room(&faces->ids, sizeof(uint32_t)) &&
                                has_room(&faces->qualities, sizeof(float))));
}

neocog_status ncg_faces_append_sample(neocog_faces *faces, const ncg_sample *sample, int32_t person,
                                      const char *source, ncg_error *error)
{
    if (faces->count == NCG_MAX_PICTURES) {
        return ncg_fail(error, NEOCOG_ERROR_LIMIT,
                        "more pictures than the limit of %d in one set; use fewer of each person",
                        NCG_MAX_PICTURES);
    }
    neocog_picture shape = ncg_faces_shape(faces);
    shape.width = ncg_faces_vary(faces) ? sample->width : shape.width;
    size_t bytes = ncg_pixel_bytes(shape);
    if (!has_room_for_sample(faces, bytes) ||
        !add_text(faces, &faces->sources, source ? source : "")) {
        return ncg_fail_memory(error);
    }
    ncg_buffer_add(&faces->pixels, sample->pixels, bytes);
    if (ncg_faces_vary(faces)) {
        ncg_buffer_add(&faces->ends, &faces->pixels.size, sizeof(size_t));
    }
    ncg_buffer_add(&faces->persons, &person, sizeof person);
    if (faces->network) {
        ncg_buffer_add(&faces->vectors, sample->vector, vector_bytes(faces));
        ncg_buffer_add(&faces->ids, &sample->id, sizeof sample->id);
        ncg_buffer_add(&faces->qualities, &sample->quality, sizeof sample->quality);
    }
    faces->count++;
    return NEOCOG_OK;
}

neocog_status ncg_faces_append(neocog_faces *faces, const uint8_t *crop, int32_t person,
                               const char *source, ncg_error *error)
{
    return ncg_faces_append_sample(faces, &(ncg_sample){.pixels = crop}, person, source, error);
}

static void filter_buffer(ncg_buffer *buffer, size_t count, const bool *kept)
{
    size_t each = buffer->size / count;
    buffer->size = 0;
    for (size_t i = 0; each > 0 && i < count; i++) {
        if (kept[i]) {
            memmove(buffer->data + buffer->size, buffer->data + i * each, each);
            buffer->size += each;
        }
    }
}

void ncg_faces_filter(neocog_faces *faces, const bool *kept)
{
    ncg_buffer *const buffers[] = {&faces->pixels,    &faces->vectors, &faces->ids,
                                   &faces->qualities, &faces->persons, &faces->sources};
    for (size_t i = 0; faces->count > 0 && i < NCG_COUNT(buffers); i++) {
        filter_buffer(buffers[i], faces->count, kept);
    }
    faces->count = faces->persons.size / sizeof(int32_t);
}

neocog_status ncg_faces_keep(neocog_faces *faces, const neocog_faces *other, size_t index,
                             ncg_error *error)
{
    const char *name = ncg_faces_name_at(other, index);
    int32_t person = ncg_faces_find(faces, name);
    if (person == NEOCOG_NOBODY) {
        NCG_TRY(ncg_faces_enter(faces, name, &person, error));
    }
    const char *source = text_at(other, &other->sources, index);
    const char *slash = strrchr(source, '/');
    neocog_picture picture = neocog_faces_picture(other, index);
    ncg_sample sample = {picture.pixels, .width = picture.width};
    if (ncg_faces_are_whole(other)) {
        faces->cropping.frame = other->cropping.frame;
    }
    if (other->network) {
        faces->network = faces->network ? faces->network : ncg_face_network_hold(other->network);
        sample.vector = neocog_faces_vector(other, index);
        sample.id = ncg_faces_id(other, index);
        sample.quality = ncg_faces_vectors(other).qualities[index];
    }
    return ncg_faces_append_sample(faces, &sample, person, slash ? slash + 1 : source, error);
}

/* A name stays as it was typed, unless it comes in two spellings: then it takes the normal one. */
static neocog_status respell(neocog_faces *faces, int32_t person, ncg_error *error)
{
    ncg_name room;
    const char *normal = ncg_normal_name(neocog_faces_name(faces, person), &room);
    size_t offset = faces->text.size;
    if (ncg_faces_find_exact(faces, normal) != NEOCOG_NOBODY) {
        return NEOCOG_OK;
    }
    if (!has_room(&faces->text, strlen(normal) + 1)) {
        return ncg_fail_memory(error);
    }
    ncg_buffer_add(&faces->text, normal, strlen(normal) + 1);
    ((size_t *)faces->names.data)[person] = offset;
    return NEOCOG_OK;
}

neocog_status ncg_faces_add_sample(neocog_context *context, neocog_faces *faces,
                                   const ncg_sample *sample, const char *person, const char *source)
{
    int32_t index = ncg_faces_find(faces, person);
    if (index == NEOCOG_NOBODY) {
        NCG_TRY(ncg_faces_enter(faces, person, &index, &context->error));
        ncg_check_name(context, person);
    } else if (strcmp(neocog_faces_name(faces, index), person) != 0) {
        NCG_TRY(respell(faces, index, &context->error));
    }
    return ncg_faces_append_sample(faces, sample, index, source, &context->error);
}

size_t neocog_faces_count(const neocog_faces *faces)
{
    return faces->count;
}

size_t neocog_faces_failures(const neocog_faces *faces)
{
    return faces->failures;
}

int32_t neocog_faces_person(const neocog_faces *faces, size_t index)
{
    return index < faces->count ? ((const int32_t *)faces->persons.data)[index] : NEOCOG_NOBODY;
}

const char *neocog_faces_source(const neocog_faces *faces, size_t index)
{
    return index < faces->count ? text_at(faces, &faces->sources, index) : NULL;
}

int32_t neocog_faces_people(const neocog_faces *faces)
{
    return faces->people;
}

const char *neocog_faces_name(const neocog_faces *faces, int32_t person)
{
    return person >= 0 && person < faces->people ? text_at(faces, &faces->names, (size_t)person)
                                                 : NULL;
}
