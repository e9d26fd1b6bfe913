#include "neocog/scan/videos.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"

/* Decoding waits while so much is under way: 40 frames of full HD. */
enum { MAX_BYTES = 256 << 20, WAIT_MILLISECONDS = 20 };

static size_t bytes_of(const ncg_moment *moment)
{
    return (size_t)3 * moment->picture.width * moment->picture.height;
}

static bool has_room(ncg_video_feed *self)
{
    struct timespec until = ncg_deadline(WAIT_MILLISECONDS);
    pthread_mutex_lock(&self->mutex);
    while (self->bytes > MAX_BYTES &&
           pthread_cond_timedwait(&self->reported, &self->mutex, &until) == 0) {
    }
    bool room = self->bytes <= MAX_BYTES;
    pthread_mutex_unlock(&self->mutex);
    return room;
}

static void keep(ncg_video_feed *self, ncg_moment *moment)
{
    pthread_mutex_lock(&self->mutex);
    *(self->oldest ? &self->newest->next : &self->oldest) = moment;
    self->newest = moment;
    self->bytes += bytes_of(moment);
    pthread_mutex_unlock(&self->mutex);
}

void ncg_video_feed_reported(ncg_video_feed *feed)
{
    pthread_mutex_lock(&feed->mutex);
    ncg_moment *moment = feed->oldest;
    feed->oldest = moment->next;
    feed->bytes -= bytes_of(moment);
    pthread_cond_signal(&feed->reported);
    pthread_mutex_unlock(&feed->mutex);
    ncg_picture_release(&moment->picture);
    free(moment);
}

static void close_video(ncg_video_feed *self)
{
    if (self->is_open) {
        ncg_video_close(&self->video);
        self->is_open = false;
    }
}

static void fail(ncg_video_feed *self, ncg_input *input, neocog_status status)
{
    input->entry.status = status;
    input->entry.error = self->error.text;
    close_video(self);
}

static void give_moment(ncg_video_feed *self, ncg_input *input)
{
    ncg_video *video = &self->video;
    *input = self->file;
    ncg_moment *moment = calloc(1, sizeof *moment);
    if (moment && !ncg_video_advance(video, &moment->time)) {
        *moment = (ncg_moment){.time = ncg_video_end(video), true, video->damaged};
        input->entry.status = NEOCOG_CANCELLED;
        close_video(self);
    } else if (moment && ncg_video_picture(video, &moment->picture)) {
        const ncg_picture *picture = &moment->picture;
        moment->image = (neocog_image){sizeof(neocog_image), picture->pixels, picture->width,
                                       picture->height, .format = NEOCOG_RGB};
        input->image = &moment->image;
        double to_come = fmax(video->facts.duration - moment->time, 0) * NCG_FRAMES_A_SECOND;
        self->feed.total = self->files->total + ++self->frames + (size_t)to_come;
    } else {
        if (moment) {
            ncg_picture_release(&moment->picture);
        }
        free(moment);
        ncg_set_memory_error(&self->error);
        fail(self, input,
             ncg_fail(&self->error, NEOCOG_ERROR_MEMORY, "%s: %s", input->entry.path,
                      self->error.text));
        return;
    }
    keep(self, moment);
    input->moment = moment;
}

static bool is_ours_to_open(const ncg_video_feed *self, const ncg_input *input)
{
    return input->entry.status == NEOCOG_OK && !input->image &&
           ncg_named_as_video(input->entry.path) && ncg_in_share(self->share, input->index);
}

static neocog_status open_video(ncg_video_feed *self, const ncg_input *input)
{
    if (input->entry.listed && self->mode != NEOCOG_VIDEOS_ALL) {
        return ncg_fail(&self->error, NEOCOG_ERROR_FORMAT,
                        "%s: a video, not a picture; give --videos to read those in lists",
                        input->entry.path);
    }
    self->file = *input;
    self->is_open = true;
    return ncg_video_open(&self->video, input->entry.path, self->threads, &self->error);
}

static ncg_feed_outcome next(ncg_feed *feed, ncg_input *input)
{
    ncg_video_feed *self = (ncg_video_feed *)feed;
    if (!self->is_open) {
        ncg_feed_outcome outcome = self->files->next(self->files, input);
        feed->total = self->files->total + self->frames;
        if (outcome != NCG_FED || !is_ours_to_open(self, input)) {
            return outcome;
        }
        neocog_status status = open_video(self, input);
        if (status != NEOCOG_OK) {
            fail(self, input, status);
            return NCG_FED;
        }
    }
    if (!has_room(self)) {
        return NCG_NOT_YET;
    }
    give_moment(self, input);
    return NCG_FED;
}

ncg_video_feed ncg_feed_videos(ncg_feed *files, neocog_video_mode mode, ncg_share share,
                               int threads)
{
    return (ncg_video_feed){.feed.next = next,
                            .files = files,
                            .mode = mode,
                            .share = share,
                            .threads = threads,
                            .mutex = PTHREAD_MUTEX_INITIALIZER,
                            .reported = PTHREAD_COND_INITIALIZER};
}

void ncg_video_feed_release(ncg_video_feed *feed)
{
    close_video(feed);
    while (feed->oldest) {
        ncg_video_feed_reported(feed);
    }
}
