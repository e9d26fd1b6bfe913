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
    chunk->cuttings.faces.size = 0;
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
    ncg_set_error(&warning, NCG_DAMAGE_WARNING, ncg_input_name(&item->input, name), damage);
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
        item->min_face = cropper->min_face;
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

void ncg_chunk_embed(ncg_chunk *chunk, const ncg_embedder *embedder, bool one_batch,
                     neocog_context *context)
{
    size_t length = chunk->vector_length = embedder->length;
    size_t faces = ncg_cuttings_count(&chunk->cuttings);
    float *vectors = (float *)ncg_buffer_reserve(&chunk->vectors, faces * length * sizeof(float));
    for (size_t i = 0; i < (one_batch ? NCG_MIN(chunk->count, 1) : chunk->count); i++) {
        size_t first = chunk->items[i].first_face;
        size_t count = one_batch ? faces : chunk->items[i].face_count;
        neocog_status status = vectors ? NEOCOG_OK : ncg_fail_memory(&context->error);
        if (vectors && count > 0) {
            status = embedder->run(context, embedder->network, ncg_chunk_crop_at(chunk, first),
                                   count, vectors + first * length);
        }
        if (status != NEOCOG_OK) {
            chunk->status = status;
            chunk->error = ncg_arena_string(&chunk->messages, context->error.text);
            chunk->count = i;
        }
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

bool ncg_chunk_note_min_face(const ncg_chunk *chunk, const ncg_crop_rule *rule,
                             neocog_context *context)
{
    /* Ordinary photos with faces in them deserve no note. */
    enum { ORDINARY_MIN_FACE = 85 };
    for (const ncg_item *item = chunk->items; item < chunk->items + chunk->count; item++) {
        int expected = rule->cropping.min_face > 0 ? rule->cropping.min_face
                       : item->face_count > 0      ? ORDINARY_MIN_FACE
                                                   : NCG_USUAL_MIN_FACE;
        if (item->min_face > expected) {
            char name[NCG_INPUT_NAME_BYTES];
            ncg_note(context,
                     "%s: --min-face was raised to %d for its %d by %d pixels, so smaller faces "
                     "may be missed; %s",
                     ncg_input_name(&item->input, name), item->min_face, item->width, item->height,
                     rule->cropping.min_face > 0 ? "cut the picture into parts to find them"
                                                 : "give a smaller one to find them");
            return true;
        }
    }
    return false;
}

void ncg_chunk_release(ncg_chunk *chunk)
{
    ncg_buffer_release(&chunk->cuttings.faces);
    ncg_buffer_release(&chunk->cuttings.crops);
    ncg_buffer_release(&chunk->vectors);
    ncg_buffer_release(&chunk->copies);
    ncg_arena_release(&chunk->messages);
}
