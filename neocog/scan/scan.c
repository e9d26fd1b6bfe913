/* Naming every face in files, images and streams. */
#include <string.h>

#include "neocog/context/context.h"
#include "neocog/context/memory.h"
#include "neocog/scan/pipeline.h"
#include "neocog/scan/stream.h"

enum { READY_BATCH = 4096 };

typedef struct {
    neocog_context *context;
    const neocog_model *model;
    neocog_read_options read;
    neocog_match_options match;
    ncg_share share;
    bool live;
    neocog_result_fn callback;
    void *user;
    bool streaming; /* each frame's answer is wanted at once */

    /* For the batch at hand. */
    ncg_buffer crops, people, candidates, faces, pointers;
    size_t reported; /* of its faces */
} scanner;

static neocog_status start_scan(scanner *self, neocog_context *context, const neocog_model *model,
                                const neocog_scan_options *given, neocog_result_fn callback,
                                void *user)
{
    neocog_scan_options options;
    ncg_read_options(&options, sizeof options, given);
    *self = (scanner){.context = context,
                      .model = model,
                      .share = {options.share, options.shares},
                      .live = options.live != 0,
                      .callback = callback,
                      .user = user};
    ncg_read_options(&self->read, sizeof self->read, options.read);
    ncg_read_options(&self->match, sizeof self->match, options.match);
    self->read.like = self->read.like ? self->read.like : model;
    if (!callback || options.share >= NCG_MAX(options.shares, 1) || self->match.top < 0) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "a scan needs a callback, `share` below `shares`, and `top` from 0 up");
    }
    int people = model ? neocog_model_people(model) : 0;
    self->match.top = NCG_MAX(NCG_MIN(self->match.top, people), 1);
    return NEOCOG_OK;
}

static void end_scan(scanner *self)
{
    ncg_buffer_release(&self->crops);
    ncg_buffer_release(&self->people);
    ncg_buffer_release(&self->candidates);
    ncg_buffer_release(&self->faces);
    ncg_buffer_release(&self->pointers);
}

/* `remaining` counts these too. */
static neocog_status name_faces(scanner *self, neocog_crops crops, size_t remaining)
{
    size_t top = (size_t)self->match.top;
    void *people = ncg_buffer_reserve(&self->people, crops.count * sizeof(int32_t));
    void *candidates =
        ncg_buffer_reserve(&self->candidates, crops.count * top * sizeof(neocog_candidate));
    self->reported = 0;
    if (!people || !candidates ||
        !ncg_buffer_reserve(&self->faces, crops.count * sizeof(neocog_face)) ||
        !ncg_buffer_reserve(&self->pointers, crops.count * sizeof(void *))) {
        return ncg_fail_memory(&self->context->error);
    }
    if (!self->model || crops.count == 0) {
        return NEOCOG_OK;
    }
    neocog_expect(self->context, remaining);
    self->context->batch_invariant = !self->streaming;
    neocog_status status =
        neocog_recognize(self->context, self->model, crops, &self->match, people, candidates);
    self->context->batch_invariant = false;
    return status;
}

/* The next of the batch. */
static neocog_face next_face(scanner *self, neocog_box box, const uint8_t *crop)
{
    neocog_face face = {box, crop, .person = NEOCOG_NOBODY};
    size_t index = self->reported++;
    if (self->model) {
        face.person = ((const int32_t *)self->people.data)[index];
        face.candidates = (const neocog_candidate *)self->candidates.data + index * self->match.top;
        while (face.candidate_count < self->match.top &&
               face.candidates[face.candidate_count].person != NEOCOG_NOBODY) {
            face.candidate_count++;
        }
    }
    return face;
}

static neocog_status report(scanner *self, const ncg_item *item, const ncg_found *found,
                            const uint8_t *crops)
{
    neocog_face *faces = (neocog_face *)self->faces.data;
    const neocog_face **pointers = (const neocog_face **)self->pointers.data;
    size_t count = 0;
    for (size_t i = item->first_face; i < item->first_face + item->face_count; i++) {
        neocog_face face = next_face(self, found[i].box, crops + i * NEOCOG_CROP_BYTES);
        if (face.box.width > 0) {
            pointers[count] = &faces[count];
            faces[count++] = face;
        } else if (face.candidate_count > 0 &&
                   face.candidates->score > faces[count - 1].candidates->score) {
            face.box = faces[count - 1].box;
            faces[count - 1] = face;
        }
    }
    const ncg_entry *entry = &item->input.entry;
    neocog_image image;
    ncg_source source = ncg_source_of(&item->input, self->context->settings.device, &image);
    neocog_result result = {.index = item->input.index,
                            .file = entry->path,
                            .label = entry->label,
                            .status = entry->status,
                            .error = entry->error,
                            .width = item->width,
                            .height = item->height,
                            .face_count = count,
                            .faces = pointers,
                            .source = &source};
    if (self->callback(self->user, &result) != 0) {
        return ncg_fail(&self->context->error, NEOCOG_CANCELLED, "stopped by the caller");
    }
    return NEOCOG_OK;
}

/* They are copied only if they do not lie one after another already. */
static neocog_status gather_crops(scanner *self, const ncg_chunk *chunks, size_t count,
                                  neocog_crops *crops)
{
    *crops = (neocog_crops){.pixels = chunks->crops};
    bool adjoining = true;
    for (size_t i = 0; i < count; i++) {
        adjoining &= (uintptr_t)chunks[i].crops ==
                     (uintptr_t)crops->pixels + crops->count * NEOCOG_CROP_BYTES;
        crops->count += ncg_cuttings_count(&chunks[i].cuttings);
    }
    if (adjoining || !self->model) {
        return NEOCOG_OK;
    }
    self->crops.size = 0;
    for (size_t i = 0; i < count; i++) {
        ncg_buffer_add(&self->crops, chunks[i].crops,
                       ncg_cuttings_count(&chunks[i].cuttings) * NEOCOG_CROP_BYTES);
    }
    crops->pixels = self->crops.data;
    return self->crops.failed ? ncg_fail_memory(&self->context->error) : NEOCOG_OK;
}

static neocog_status name_batch(void *user, const ncg_chunk *chunks, size_t count, size_t remaining)
{
    scanner *self = user;
    neocog_crops crops;
    NCG_TRY(gather_crops(self, chunks, count, &crops));
    NCG_TRY(name_faces(self, crops, remaining));
    for (const ncg_chunk *chunk = chunks; chunk < chunks + count; chunk++) {
        for (size_t i = 0; i < chunk->count; i++) {
            NCG_TRY(report(self, &chunk->items[i], ncg_chunk_face(chunk, 0), chunk->crops));
        }
    }
    return NEOCOG_OK;
}

static const char *task_of(const scanner *self)
{
    return self->model ? "recognising" : "cropping";
}

static neocog_status scan_feed(scanner *self, ncg_feed *feed)
{
    ncg_pipeline_job job = {.feed = feed,
                            .read = self->read,
                            .share = self->share,
                            .alternatives = self->model != NULL,
                            .task = task_of(self),
                            .consume = name_batch,
                            .user = self};
    neocog_status status = ncg_run_pipeline(self->context, &job);
    end_scan(self);
    return status;
}

/* Whether the images are crops already, one after another in one kind of memory. */
static bool are_ready(const neocog_image *images, size_t count, neocog_crops *crops)
{
    for (size_t i = 0; i < count; i++) {
        neocog_image image;
        ncg_read_options(&image, sizeof image, ncg_image_at(images, i));
        *crops = i == 0 ? (neocog_crops){image.pixels, count, image.memory} : *crops;
        if (image.width != NEOCOG_SIDE || image.height != NEOCOG_SIDE || image.boxes ||
            image.file || image.format != NEOCOG_GREY ||
            (image.stride != 0 && image.stride != NEOCOG_SIDE) || !crops->pixels ||
            image.pixels != crops->pixels + i * NEOCOG_CROP_BYTES ||
            image.memory != crops->memory) {
            return false;
        }
    }
    return count > 0;
}

/* They go to the network from where they lie. The callback needs them on the host. */
static neocog_status scan_ready_batch(scanner *self, const neocog_image *images, size_t first,
                                      neocog_crops all)
{
    neocog_context *context = self->context;
    neocog_crops crops = {all.pixels + first * NEOCOG_CROP_BYTES,
                          NCG_MIN(all.count - first, READY_BATCH), all.memory};
    NCG_TRY(name_faces(self, crops, all.count - first));
    if (crops.memory == NEOCOG_MEMORY_DEVICE) {
        size_t bytes = crops.count * NEOCOG_CROP_BYTES;
        uint8_t *copy = ncg_buffer_reserve(&self->crops, bytes);
        if (!copy) {
            return ncg_fail_memory(&context->error);
        }
        NCG_TRY(ncg_download_rows(context->settings.device, copy, crops.pixels, bytes, bytes, 1,
                                  &context->error));
        crops.pixels = copy;
    }
    const ncg_found whole = {{0, 0, NEOCOG_SIDE, NEOCOG_SIDE}, .confidence = 1, .quality = 1};
    for (size_t i = 0; i < crops.count; i++) {
        ncg_item item = {{.index = first + i, .image = ncg_image_at(images, first + i)},
                         NEOCOG_SIDE,
                         NEOCOG_SIDE,
                         .face_count = 1};
        NCG_TRY(report(self, &item, &whole, crops.pixels + i * NEOCOG_CROP_BYTES));
    }
    return ncg_progress(context, task_of(self), first + crops.count, all.count);
}

neocog_status neocog_scan_images(neocog_context *context, const neocog_model *model,
                                 const neocog_image *images, size_t count,
                                 const neocog_scan_options *options, neocog_result_fn callback,
                                 void *user)
{
    scanner self;
    NCG_TRY(start_scan(&self, context, model, options, callback, user));
    NCG_TRY(ncg_check_images(images, count, &context->error));
    neocog_crops crops = {0};
    if (self.share.shares > 1 || !are_ready(images, count, &crops)) {
        ncg_array_feed pictures = ncg_feed_array(NULL, images, NULL, count);
        return scan_feed(&self, &pictures.feed);
    }
    neocog_status status = NEOCOG_OK;
    for (size_t first = 0; status == NEOCOG_OK && first < count; first += READY_BATCH) {
        status = scan_ready_batch(&self, images, first, crops);
    }
    end_scan(&self);
    return status;
}

neocog_status neocog_scan_files(neocog_context *context, const neocog_model *model,
                                const char *const *inputs, size_t count,
                                const neocog_scan_options *options, neocog_result_fn callback,
                                void *user)
{
    scanner self;
    NCG_TRY(start_scan(&self, context, model, options, callback, user));
    if (!ncg_all_given(inputs, count)) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "an input is NULL; name a picture, a folder or a list");
    }
    ncg_walk *walk;
    NCG_TRY(ncg_walk_new(inputs, count, &self.read, NCG_WALK_FOR_SCAN, &walk, &context->error));
    ncg_walk_feed files = ncg_feed_walk(walk);
    neocog_status status = scan_feed(&self, &files.feed);
    /* Every share walks the same files. */
    if (self.share.share == 0) {
        ncg_walk_notify(walk, context);
    }
    ncg_walk_free(walk);
    return status;
}

neocog_status neocog_scan_stream(neocog_context *context, const neocog_model *model, int descriptor,
                                 const neocog_scan_options *options, neocog_result_fn callback,
                                 void *user)
{
    scanner self;
    NCG_TRY(start_scan(&self, context, model, options, callback, user));
    self.streaming = true;
    ncg_feed *frames;
    NCG_TRY(ncg_stream_open(descriptor, self.live, &frames, &context->error));
    neocog_status status = scan_feed(&self, frames);
    ncg_stream_close(frames);
    return status;
}
