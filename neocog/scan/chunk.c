#include "neocog/scan/chunk.h"

#include <string.h>

#include "neocog/context/context.h"

static void copy_text(ncg_buffer *copies, const char *text)
{
    if (text) {
        ncg_buffer_add(copies, text, strlen(text) + 1);
    }
}

static void point_to_copy(const char **text, const uint8_t **copy)
{
    if (*text) {
        *text = (const char *)*copy;
        *copy += strlen(*text) + 1;
    }
}

/* Only now, since the buffer moved as it grew. */
static void point_to_copies(ncg_chunk *chunk)
{
    const uint8_t *copy = chunk->copies.data;
    for (size_t i = 0; i < chunk->count; i++) {
        ncg_input *input = &chunk->items[i].input;
        point_to_copy(&input->entry.path, &copy);
        point_to_copy(&input->entry.label, &copy);
        point_to_copy(&input->entry.error, &copy);
        if (input->frame) {
            input->frame = copy;
            copy += input->frame_bytes;
        }
    }
}

bool ncg_chunk_fill(ncg_chunk *chunk, ncg_feed *feed, ncg_share share, size_t wanted)
{
    chunk->count = chunk->copies.size = 0;
    chunk->cuttings.boxes.size = 0;
    ncg_arena_release(&chunk->messages);
    ncg_feed_outcome outcome = NCG_FED;
    ncg_input input;
    while (chunk->count < wanted && (outcome = feed->next(feed, &input)) == NCG_FED) {
        if (ncg_in_share(share, input.index)) {
            chunk->items[chunk->count++] = (ncg_item){.input = input};
            copy_text(&chunk->copies, input.entry.path);
            copy_text(&chunk->copies, input.entry.label);
            copy_text(&chunk->copies, input.entry.error);
            if (input.frame) {
                ncg_buffer_add(&chunk->copies, input.frame, input.frame_bytes);
            }
        }
    }
    if (chunk->copies.failed) {
        chunk->status = NEOCOG_ERROR_MEMORY;
        chunk->count = 0;
        return false;
    }
    point_to_copies(chunk);
    return outcome != NCG_ENDED;
}

static void keep_warning(ncg_chunk *chunk, size_t index, const char *damage)
{
    ncg_item *item = &chunk->items[index];
    char name[NCG_INPUT_NAME_BYTES];
    ncg_error warning;
    ncg_set_error(&warning,
                  "%s: the picture is damaged (%s), so its result may be wrong; look at it, and "
                  "copy it again",
                  ncg_input_name(&item->input, name), damage);
    item->warning = ncg_arena_string(&chunk->messages, warning.text);
    if (!item->warning) {
        chunk->status = NEOCOG_ERROR_MEMORY;
        chunk->count = index;
    }
}

void ncg_chunk_crop(ncg_chunk *chunk, size_t index, ncg_cropper *cropper, int device)
{
    ncg_item *item = &chunk->items[index];
    ncg_entry *entry = &item->input.entry;
    item->first_face = ncg_cuttings_count(&chunk->cuttings);
    if (entry->status != NEOCOG_OK) {
        return;
    }
    ncg_error error;
    neocog_image image;
    ncg_source source = ncg_source_of(&item->input, device, &image);
    entry->status = ncg_crop(cropper, &source, &chunk->cuttings, &error);
    if (entry->status == NEOCOG_OK) {
        item->width = cropper->loader.width;
        item->height = cropper->loader.height;
        item->face_count = ncg_cuttings_count(&chunk->cuttings) - item->first_face;
        if (cropper->loader.sink.damage[0]) {
            keep_warning(chunk, index, cropper->loader.sink.damage);
        }
        return;
    }
    if (!cropper->detector_missing) {
        char name[NCG_INPUT_NAME_BYTES];
        ncg_set_error(&error, "%s: %s", ncg_input_name(&item->input, name), error.text);
    }
    entry->error = ncg_arena_string(&chunk->messages, error.text);
    if (!entry->error || cropper->detector_missing) {
        chunk->status = entry->error ? entry->status : NEOCOG_ERROR_MEMORY;
        chunk->error = entry->error;
        chunk->count = index;
    }
}

void ncg_chunks_warn(const ncg_chunk *chunks, size_t count, neocog_context *context)
{
    for (const ncg_chunk *chunk = chunks; chunk < chunks + count; chunk++) {
        for (size_t i = 0; i < chunk->count; i++) {
            if (chunk->items[i].warning) {
                ncg_warn(context, "%s", chunk->items[i].warning);
            }
        }
    }
}

void ncg_chunk_release(ncg_chunk *chunk)
{
    ncg_buffer_release(&chunk->cuttings.boxes);
    ncg_buffer_release(&chunk->cuttings.crops);
    ncg_buffer_release(&chunk->copies);
    ncg_arena_release(&chunk->messages);
}
