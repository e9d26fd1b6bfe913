#include "neocog/scan/feed.h"

#include <stdio.h>

#include "neocog/tags/tags.h"

enum { PREVIEW_INPUTS = 256 };

static ncg_feed_outcome next_in_walk(ncg_feed *feed, ncg_input *input)
{
    ncg_walk_feed *self = (ncg_walk_feed *)feed;
    *input = (ncg_input){.index = self->given++, .tagged = self->tagged};
    bool more = ncg_walk_next(self->walk, &input->entry);
    input->image = input->entry.image;
    feed->total = ncg_walk_estimate(self->walk);
    return more ? NCG_FED : NCG_ENDED;
}

ncg_walk_feed ncg_feed_walk(ncg_walk *walk)
{
    return (ncg_walk_feed){.feed.next = next_in_walk, .walk = walk};
}

static ncg_feed_outcome next_in_array(ncg_feed *feed, ncg_input *input)
{
    ncg_array_feed *self = (ncg_array_feed *)feed;
    if (self->given == feed->total) {
        return NCG_ENDED;
    }
    size_t index = self->given++;
    *input = (ncg_input){.index = index,
                         .entry.path = self->paths ? self->paths[index] : NULL,
                         .entry.label = self->people ? self->people[index] : NULL,
                         .image = self->paths ? NULL : ncg_image_at(self->images, index)};
    return NCG_FED;
}

ncg_array_feed ncg_feed_array(const char *const *paths, const neocog_image *images,
                              const char *const *people, size_t count)
{
    return (ncg_array_feed){{.next = next_in_array, .total = count}, paths, images, people, 0};
}

bool ncg_all_given(const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!texts || !texts[i]) {
            return false;
        }
    }
    return true;
}

neocog_status ncg_check_images(const neocog_image *images, size_t count, ncg_error *error)
{
    if (count > 0 && (!images || images->size < offsetof(neocog_image, stride))) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "the images are missing, or their `size` is not set; start each from "
                        "NEOCOG_INIT(neocog_image)");
    }
    return NEOCOG_OK;
}

static ncg_feed_outcome next_in_preview(ncg_feed *feed, ncg_input *input)
{
    ncg_preview *self = (ncg_preview *)feed;
    if (self->given < self->count) {
        *input = self->inputs[self->given++];
        return NCG_FED;
    }
    if (!self->rest) {
        return NCG_ENDED;
    }
    ncg_feed_outcome outcome = self->rest->next(self->rest, input);
    feed->total = self->rest->total;
    return outcome;
}

static void keep_text(ncg_arena *arena, const char **text)
{
    *text = *text ? ncg_arena_string(arena, *text) : NULL;
}

neocog_status ncg_preview_feed(ncg_preview *preview, ncg_feed *feed, ncg_error *error)
{
    *preview = (ncg_preview){.feed = {next_in_preview, 0, feed->per_thread}, .rest = feed};
    if (feed->per_thread > 0) {
        return NEOCOG_OK;
    }
    preview->inputs = NCG_TAKE(&preview->arena, ncg_input, PREVIEW_INPUTS);
    for (bool in_video = false; preview->inputs && !in_video && preview->count < PREVIEW_INPUTS;
         preview->count++) {
        ncg_input *input = &preview->inputs[preview->count];
        if (feed->next(feed, input) == NCG_ENDED) {
            preview->rest = NULL;
            break;
        }
        keep_text(&preview->arena, &input->entry.path);
        keep_text(&preview->arena, &input->entry.label);
        keep_text(&preview->arena, &input->entry.error);
        in_video = input->moment != NULL;
    }
    preview->feed.total = feed->total;
    return preview->arena.failed ? ncg_fail_memory(error) : NEOCOG_OK;
}

ncg_source ncg_source_of(const ncg_input *input, int device, neocog_image *image)
{
    ncg_source source = {input->entry.path,
                         input->frame,
                         input->frame_bytes,
                         .device = device,
                         .listed = input->entry.listed,
                         .is_frame = input->moment != NULL,
                         .tagged = input->tagged && !input->image ? ncg_tagged_boxes : NULL};
    if (input->image) {
        ncg_read_options(image, sizeof *image, input->image);
        source.image = image;
        source.bytes = image->file;
        source.size = image->file_size;
    }
    return source;
}

const char *ncg_input_name(const ncg_input *input, char name[NCG_INPUT_NAME_BYTES])
{
    if (input->entry.path) {
        return input->entry.path;
    }
    snprintf(name, NCG_INPUT_NAME_BYTES, "%s %zu", input->image ? "image" : "frame", input->index);
    return name;
}
