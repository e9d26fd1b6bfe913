#include "neocog/album/outcome.h"

#include <string.h>

#include "base/half.h"
#include "neocog/album/pictures.h"

/* Adds zeros up to a multiple of 8 and then `bytes` more, and returns where those begin. */
static size_t add_room(ncg_buffer *outcomes, size_t bytes)
{
    size_t padding = (8 - outcomes->size % 8) % 8;
    uint8_t *room = ncg_buffer_reserve(outcomes, padding + bytes);
    if (!room) {
        return 0;
    }
    memset(room, 0, padding + bytes);
    outcomes->size += padding + bytes;
    return outcomes->size - bytes;
}

static void put(ncg_buffer *outcomes, size_t at, const void *bytes, size_t count)
{
    if (!outcomes->failed) {
        memcpy(outcomes->data + at, bytes, count);
    }
}

static void finish(ncg_buffer *outcomes, size_t start, ncg_outcome *outcome)
{
    outcome->bytes = add_room(outcomes, 0) - start;
    put(outcomes, start, outcome, sizeof *outcome);
}

void ncg_add_ending(ncg_buffer *outcomes, ncg_outcome_kind kind, size_t index, neocog_status status,
                    const char *error)
{
    ncg_outcome outcome = {
        .kind = kind, .status = status, .error_at = sizeof outcome, .file = index};
    size_t start = add_room(outcomes, sizeof outcome);
    ncg_add_text(outcomes, error);
    finish(outcomes, start, &outcome);
}

static void add_tags(neocog_context *context, ncg_buffer *outcomes, size_t start, const char *path,
                     ncg_outcome *outcome)
{
    ncg_tags tags = {0};
    ncg_error error;
    if (ncg_tags_read(path, outcome->width, outcome->height, &tags, &error) != NEOCOG_OK) {
        ncg_warn(context, "%s", error.text);
    }
    memcpy(outcome->taken, tags.taken, sizeof outcome->taken);
    outcome->tag_count = tags.count;
    outcome->tags_at = add_room(outcomes, tags.count * sizeof(ncg_outcome_tag)) - start;
    for (size_t i = 0; i < tags.count; i++) {
        ncg_outcome_tag tag = {tags.tags[i].box, outcomes->size - start};
        ncg_add_text(outcomes, tags.tags[i].name);
        put(outcomes, start + outcome->tags_at + i * sizeof tag, &tag, sizeof tag);
    }
    ncg_tags_release(&tags);
}

void ncg_add_tags_read(neocog_context *context, ncg_buffer *outcomes, size_t index,
                       const char *path, int width, int height)
{
    ncg_outcome outcome = {.kind = NCG_TAGS_READ, .file = index, .width = width, .height = height};
    size_t start = add_room(outcomes, sizeof outcome);
    add_tags(context, outcomes, start, path, &outcome);
    finish(outcomes, start, &outcome);
}

static ncg_outcome_face add_face(ncg_buffer *outcomes, size_t start, const neocog_face *found)
{
    ncg_outcome_face face = {found->box, found->quality, found->start, found->end,
                             .time = found->time};
    size_t vector = add_room(outcomes, found->vector_length * sizeof(uint16_t));
    for (size_t i = 0; !outcomes->failed && i < found->vector_length; i++) {
        ((uint16_t *)(outcomes->data + vector))[i] = ncg_half_from_float(found->vector[i]);
    }
    face.vector_at = vector - start;
    face.thumbnail_at = outcomes->size - start;
    neocog_picture aligned = found->aligned;
    ncg_picture picture = {(uint8_t *)aligned.pixels, aligned.width, aligned.height,
                           .channels = aligned.channels};
    outcomes->failed |= !ncg_add_thumbnail(outcomes, &picture,
                                           (neocog_box){0, 0, aligned.width, aligned.height}, 1);
    face.thumbnail_size = outcomes->size - start - face.thumbnail_at;
    return face;
}

/* The file is hashed only now, while the system still has it in memory. */
void ncg_add_decoded(neocog_context *context, ncg_buffer *outcomes, size_t index,
                     const ncg_album_file *file, const neocog_result *result)
{
    ncg_outcome outcome = {.kind = NCG_DECODED,
                           .file = index,
                           .width = result->width,
                           .height = result->height,
                           .is_video = result->is_video != 0,
                           .face_count = result->face_count,
                           .faces_at = sizeof outcome};
    if (result->error) {
        ncg_add_ending(outcomes, NCG_FAILED, index, result->status, result->error);
        return;
    }
    int code = ncg_hash_content(file->path, file->state, &outcome.hash);
    if (code != 0) {
        ncg_error error;
        ncg_set_system_error(&error, file->path, "read it", code);
        if (code == ESTALE) {
            ncg_set_error(&error, "%s: it changed while it was read; scan again", file->path);
        }
        ncg_add_ending(outcomes, NCG_FAILED, index, NEOCOG_ERROR_IO, error.text);
        return;
    }
    size_t start =
        add_room(outcomes, sizeof outcome + outcome.face_count * sizeof(ncg_outcome_face));
    for (size_t i = 0; i < outcome.face_count; i++) {
        outcome.features = result->faces[i]->vector_length;
        ncg_outcome_face face = add_face(outcomes, start, result->faces[i]);
        put(outcomes, start + outcome.faces_at + i * sizeof face, &face, sizeof face);
    }
    add_tags(context, outcomes, start, file->path, &outcome);
    finish(outcomes, start, &outcome);
}
