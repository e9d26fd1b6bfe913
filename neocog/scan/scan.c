/* Naming every face in files, videos, images and streams. */
#include <math.h>

#include "neocog/context/context.h"
#include "neocog/context/memory.h"
#include "neocog/model/embed.h"
#include "neocog/model/model.h"
#include "neocog/scan/naming.h"
#include "neocog/scan/pipeline.h"
#include "neocog/scan/stream.h"
#include "neocog/scan/tracker.h"
#include "neocog/scan/videos.h"

enum { READY_BATCH = 4096 };

typedef struct {
    neocog_context *context;
    neocog_read_options read;
    ncg_share share;
    neocog_scan_options options;
    neocog_result_fn callback;
    void *user;
    ncg_namer namer;
    ncg_video_feed *videos; /* NULL unless they are read */
    ncg_tracker tracker;
    bool in_failed_video; /* whose failure has been reported, so that the rest of it is dropped */
} scanner;

static neocog_status call_back(void *user, const neocog_result *result)
{
    scanner *self = user;
    return self->callback(self->user, result) == 0
               ? NEOCOG_OK
               : ncg_fail(&self->context->error, NEOCOG_CANCELLED, "stopped by the caller");
}

static neocog_status start_scan(scanner *self, neocog_context *context, const neocog_model *model,
                                const neocog_scan_options *given, neocog_result_fn callback,
                                void *user)
{
    neocog_scan_options options;
    ncg_read_options(&options, sizeof options, given);
    *self = (scanner){
        .context = context,
        .share = {options.share, options.shares},
        .options = options,
        .callback = callback,
        .user = user,
        .namer = {context, model, .with_features = options.vectors != 0},
        .tracker = {&self->namer, options.tracks != 0, options.vectors != 0, call_back, self}};
    neocog_match_options *match = &self->namer.match;
    ncg_read_options(&self->read, sizeof self->read, options.read);
    ncg_read_options(match, sizeof *match, options.match);
    self->read.like = self->read.like ? self->read.like : model;
    if (!callback || options.share >= NCG_MAX(options.shares, 1) || match->top < 0 ||
        (unsigned)options.videos > NEOCOG_VIDEOS_ALL) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "a scan needs a callback, `share` below `shares`, `top` from 0 up, and "
                        "`videos` a mode");
    }
    if (model && (!ncg_same_face_network(ncg_model_face_network(model),
                                         ncg_model_face_network(self->read.like)) ||
                  !ncg_take_alike(&ncg_model_cropping(model)->frame,
                                  &ncg_model_cropping(self->read.like)->frame))) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "`like` frames faces for another network than the model's; leave it out");
    }
    int people = model ? neocog_model_people(model) : 0;
    match->top = NCG_MAX(NCG_MIN(match->top, people), 1);
    return NEOCOG_OK;
}

/* A frame that fails ends its video. */
static neocog_status report_moment(scanner *self, const ncg_moment *moment, neocog_result *result)
{
    if (self->in_failed_video) {
        self->in_failed_video = moment && !moment->is_end;
        return NEOCOG_OK;
    }
    if (result->error) {
        self->in_failed_video = moment != NULL;
        result->is_video = 1;
        return ncg_tracker_finish(&self->tracker, result, INFINITY);
    }
    if (moment->damaged) {
        ncg_warn(self->context,
                 "%s: the video is damaged or cut short, so faces may be missed; play it, and "
                 "copy it again",
                 result->file);
    }
    return moment->is_end ? ncg_tracker_finish(&self->tracker, result, moment->time)
                          : ncg_tracker_add(&self->tracker, result, moment->time);
}

static neocog_status report(scanner *self, const ncg_item *item, ncg_cut_faces cut)
{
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
                            .source = &source};
    NCG_TRY(ncg_named_faces(&self->namer, cut, &result));
    const ncg_moment *moment = item->input.moment;
    bool ends_video = result.error && (self->tracker.seen > 0 || self->in_failed_video);
    if (!moment && !ends_video) {
        return call_back(self, &result);
    }
    neocog_status status = report_moment(self, moment, &result);
    if (moment) {
        ncg_video_feed_reported(self->videos);
    }
    return status;
}

static bool has_video(const ncg_chunk *chunks, size_t count)
{
    for (const ncg_chunk *chunk = chunks; chunk < chunks + count; chunk++) {
        for (size_t i = 0; i < chunk->count; i++) {
            if (chunk->items[i].input.moment) {
                return true;
            }
        }
    }
    return false;
}

static neocog_status name_batch(void *user, const ncg_chunk *chunks, size_t count, size_t remaining)
{
    scanner *self = user;
    self->namer.for_tracks = self->videos && has_video(chunks, count);
    NCG_TRY(ncg_name_chunks(&self->namer, chunks, count, remaining));
    for (const ncg_chunk *chunk = chunks; chunk < chunks + count; chunk++) {
        for (const ncg_item *item = chunk->items; item < chunk->items + chunk->count; item++) {
            ncg_cut_faces cut = {0};
            if (item->face_count > 0) {
                cut = (ncg_cut_faces){item->face_count, ncg_chunk_face(chunk, item->first_face),
                                      ncg_chunk_crop_at(chunk, item->first_face),
                                      ncg_chunk_vector(chunk, item->first_face),
                                      item->input.moment != NULL};
            }
            NCG_TRY(report(self, item, cut));
        }
    }
    return NEOCOG_OK;
}

static const char *task_of(const scanner *self)
{
    return self->namer.model ? "recognising" : "cropping";
}

static neocog_status scan_feed(scanner *self, ncg_feed *feed)
{
    const neocog_model *model = self->namer.model;
    ncg_face_network *network;
    ncg_cropping wanted;
    NCG_TRY(ncg_face_network_for(self->context, &self->read, &network, &wanted));
    self->namer.network = network;
    self->namer.frame = wanted.frame;
    ncg_pipeline_job job = {.feed = feed,
                            .read = self->read,
                            .share = self->share,
                            .alternatives = model != NULL,
                            .task = task_of(self),
                            .consume = name_batch,
                            .user = self,
                            .wanted = &wanted,
                            .embedder = ncg_naming_embedder(&self->namer)};
    /* Missing weights are told of before any picture is read. */
    neocog_status status =
        network && job.embedder.run
            ? ncg_face_network_load(self->context, model ? ncg_model_face_network(model) : network)
            : NEOCOG_OK;
    if (status == NEOCOG_OK) {
        status = ncg_run_pipeline(self->context, &job);
    }
    ncg_namer_release(&self->namer);
    ncg_face_network_free(network);
    return status;
}

static bool takes_crops(const scanner *self)
{
    const neocog_model *model = self->namer.model ? self->namer.model : self->read.like;
    return model ? neocog_model_takes_crops(model) : !self->read.network;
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
    NCG_TRY(ncg_name_crops(&self->namer, crops, all.count - first));
    if (crops.memory == NEOCOG_MEMORY_DEVICE) {
        size_t bytes = crops.count * NEOCOG_CROP_BYTES;
        uint8_t *copy = ncg_buffer_reserve(&self->namer.crops, bytes);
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
        NCG_TRY(
            report(self, &item,
                   (ncg_cut_faces){1, &whole, .pictures = crops.pixels + i * NEOCOG_CROP_BYTES}));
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
    if (self.share.shares > 1 || !takes_crops(&self) || !are_ready(images, count, &crops)) {
        ncg_array_feed pictures = ncg_feed_array(NULL, images, NULL, count);
        return scan_feed(&self, &pictures.feed);
    }
    neocog_status status = NEOCOG_OK;
    for (size_t first = 0; status == NEOCOG_OK && first < count; first += READY_BATCH) {
        status = scan_ready_batch(&self, images, first, crops);
    }
    ncg_namer_release(&self.namer);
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
    files.tagged = self.options.tagged != 0;
    if (self.options.videos == NEOCOG_VIDEOS_ALL) {
        ncg_walk_take_videos(walk);
    }
    ncg_video_feed videos = ncg_feed_videos(&files.feed, self.options.videos, self.share,
                                            ncg_threads_count(context->settings.threads));
    self.videos = self.options.videos != NEOCOG_VIDEOS_NONE ? &videos : NULL;
    neocog_status status = scan_feed(&self, self.videos ? &videos.feed : &files.feed);
    ncg_video_feed_release(&videos);
    ncg_tracker_release(&self.tracker);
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
    self.namer.streaming = true;
    ncg_feed *frames;
    NCG_TRY(ncg_stream_open(descriptor, self.options.live != 0, &frames, &context->error));
    neocog_status status = scan_feed(&self, frames);
    ncg_stream_close(frames);
    return status;
}
