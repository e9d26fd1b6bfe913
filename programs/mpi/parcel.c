/* A result is its structure and then, in order, whatever each pointer that is not NULL points to.
 * The pointers travel too, only to say which those are. */
#include "programs/mpi/parcel.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = _Alignof(neocog_result) };
_Static_assert(ALIGNMENT == sizeof(void *), "pointers must lie side by side");

static size_t padded(size_t size)
{
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

bool cli_parcel_reserve(cli_parcel *parcel, size_t size)
{
    if (size > parcel->capacity) {
        char *bytes = realloc(parcel->bytes, size + size / 2);
        if (!bytes) {
            return false;
        }
        parcel->bytes = bytes;
        parcel->capacity = size + size / 2;
    }
    return true;
}

static bool put(cli_parcel *parcel, const void *bytes, size_t size)
{
    if (!bytes || size == 0) {
        return true;
    }
    if (!cli_parcel_reserve(parcel, parcel->size + padded(size))) {
        return false;
    }
    memcpy(parcel->bytes + parcel->size, bytes, size);
    memset(parcel->bytes + parcel->size + size, 0, padded(size) - size);
    parcel->size += padded(size);
    return true;
}

static bool put_text(cli_parcel *parcel, const char *text)
{
    return !text || put(parcel, text, strlen(text) + 1);
}

bool cli_parcel_add(cli_parcel *parcel, const neocog_result *result, bool with_crops)
{
    bool whole = put(parcel, result, sizeof *result) && put_text(parcel, result->file) &&
                 put_text(parcel, result->label) && put_text(parcel, result->error);
    for (size_t i = 0; whole && i < result->face_count; i++) {
        neocog_face face = *result->faces[i];
        face.crop = with_crops ? face.crop : NULL;
        face.aligned = (neocog_picture){0};
        face.vector = NULL;
        face.vector_length = 0;
        whole =
            put(parcel, &face, sizeof face) && put(parcel, face.crop, NEOCOG_CROP_BYTES) &&
            put(parcel, face.candidates, (size_t)face.candidate_count * sizeof *face.candidates);
    }
    return whole;
}

static void *take(char **cursor, size_t size)
{
    char *taken = *cursor;
    *cursor += padded(size);
    return taken;
}

static const char *take_text(char **cursor, const char *sent)
{
    return sent ? take(cursor, strlen(*cursor) + 1) : NULL;
}

bool cli_parcel_open(const cli_parcel *parcel, cli_scan *scan, cli_deliver_fn deliver, void *user)
{
    cli_parcel pointers = {0};
    bool whole = true;
    for (char *cursor = parcel->bytes; whole && cursor < parcel->bytes + parcel->size;) {
        neocog_result *result = take(&cursor, sizeof *result);
        result->file = take_text(&cursor, result->file);
        result->label = take_text(&cursor, result->label);
        result->error = take_text(&cursor, result->error);
        result->source = NULL;
        pointers.size = 0;
        for (size_t i = 0; whole && i < result->face_count; i++) {
            neocog_face *face = take(&cursor, sizeof *face);
            face->crop = face->crop ? take(&cursor, NEOCOG_CROP_BYTES) : NULL;
            face->candidates =
                take(&cursor, (size_t)face->candidate_count * sizeof *face->candidates);
            whole = put(&pointers, &face, sizeof(void *));
        }
        result->faces = (const neocog_face *const *)pointers.bytes;
        if (whole) {
            deliver(scan, result, user);
        }
    }
    free(pointers.bytes);
    return whole;
}
