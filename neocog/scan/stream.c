/* A thread of its own reads the stream and leaves each frame in a mailbox. So a live source is
 * drained even while every worker is busy, and stale frames cannot pile up in the pipe. */
#include "neocog/scan/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/threads.h"
#include "neocog/scan/frames.h"

enum { READ_BYTES = 1 << 16, MAX_FRAME_BYTES = 256 << 20, WAIT_MILLISECONDS = 100 };

/* A frame, or a failure in its place. */
typedef struct {
    size_t index;
    ncg_buffer bytes;
    neocog_status status;
    ncg_error error;
} letter;

typedef struct {
    ncg_feed feed;
    int descriptor;
    bool live;
    pthread_t reader;
    atomic_bool closing;

    /* The reader's. */
    ncg_buffer unsplit;
    ncg_splitter splitter;
    size_t frames;
    bool in_junk;

    pthread_mutex_t mutex;
    pthread_cond_t changed;
    letter *waiting, *taken;
    bool full, ended;
    letter letters[2];
} stream;

/* `cause` is NULL for a frame. */
static void post(stream *self, const uint8_t *bytes, size_t size, neocog_status status,
                 const char *cause)
{
    pthread_mutex_lock(&self->mutex);
    /* Even in a live stream, a failure does not displace a frame. */
    while (self->full && (!self->live || cause) && !self->closing) {
        pthread_cond_wait(&self->changed, &self->mutex);
    }
    letter *next = self->waiting;
    next->index = self->frames++;
    next->bytes.size = 0;
    next->bytes.failed = false;
    ncg_buffer_add(&next->bytes, bytes, size);
    next->status = next->bytes.failed ? NEOCOG_ERROR_MEMORY : status;
    if (next->status != NEOCOG_OK) {
        ncg_set_error(&next->error, "frame %zu: %s", next->index,
                      cause ? cause : "out of memory; free some");
    }
    self->full = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->mutex);
}

/* Posts every whole frame, and keeps the rest. */
static void split(stream *self)
{
    ncg_buffer *unsplit = &self->unsplit;
    size_t at = 0;
    for (size_t length;; at += length) {
        ncg_frame_kind kind =
            ncg_split_frame(&self->splitter, unsplit->data + at, unsplit->size - at, &length);
        if (kind == NCG_FRAME_INCOMPLETE) {
            break;
        }
        if (kind == NCG_FRAME_WHOLE) {
            post(self, unsplit->data + at, length, NEOCOG_OK, NULL);
        } else if (kind == NCG_FRAME_JUNK && !self->in_junk) {
            post(self, NULL, 0, NEOCOG_ERROR_FORMAT,
                 "not a JPEG, PNM, PNG or BMP picture; send frames as `ffmpeg -i VIDEO -f "
                 "image2pipe -c:v pgm -` does");
        }
        self->in_junk = kind == NCG_FRAME_PADDING ? self->in_junk : kind == NCG_FRAME_JUNK;
    }
    if (at > 0) {
        unsplit->size -= at;
        memmove(unsplit->data, unsplit->data + at, unsplit->size);
    }
}

/* False at the end, or after a failure that nothing can follow. */
static bool read_more(stream *self)
{
    if (poll(&(struct pollfd){self->descriptor, POLLIN, 0}, 1, WAIT_MILLISECONDS) == 0) {
        return true;
    }
    uint8_t *end = ncg_buffer_reserve(&self->unsplit, READ_BYTES);
    if (!end || self->unsplit.size > MAX_FRAME_BYTES) {
        post(self, NULL, 0, end ? NEOCOG_ERROR_LIMIT : NEOCOG_ERROR_MEMORY,
             "past the limit of 256 MB, or the memory that is free; send smaller frames");
        return false;
    }
    ssize_t count = read(self->descriptor, end, READ_BYTES);
    if (count > 0) {
        self->unsplit.size += (size_t)count;
        split(self);
    } else if (count == 0 && self->unsplit.size > 0 && !self->in_junk) {
        post(self, self->unsplit.data, self->unsplit.size, NEOCOG_OK, NULL);
    } else if (count < 0 && errno != EINTR && errno != EAGAIN) {
        ncg_error error;
        ncg_set_system_error(&error, "the stream", "read it", errno);
        post(self, NULL, 0, NEOCOG_ERROR_IO, error.text);
        return false;
    }
    return count != 0;
}

static void *read_frames(void *argument)
{
    stream *self = argument;
    while (!self->closing && read_more(self)) {
    }
    pthread_mutex_lock(&self->mutex);
    self->ended = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->mutex);
    return NULL;
}

static ncg_feed_outcome next_frame(ncg_feed *feed, ncg_input *input)
{
    stream *self = (stream *)feed;
    struct timespec until = ncg_deadline(WAIT_MILLISECONDS);
    pthread_mutex_lock(&self->mutex);
    while (!self->full && !self->ended &&
           pthread_cond_timedwait(&self->changed, &self->mutex, &until) == 0) {
    }
    ncg_feed_outcome outcome = self->full ? NCG_FED : self->ended ? NCG_ENDED : NCG_NOT_YET;
    if (self->full) {
        letter *next = self->waiting;
        self->waiting = self->taken;
        self->taken = next;
        self->full = false;
        pthread_cond_broadcast(&self->changed);
        *input = (ncg_input){.index = next->index,
                             .entry.status = next->status,
                             .entry.error = next->status != NEOCOG_OK ? next->error.text : NULL,
                             .frame = next->bytes.data,
                             .frame_bytes = next->bytes.size};
    }
    pthread_mutex_unlock(&self->mutex);
    return outcome;
}

neocog_status ncg_stream_open(int descriptor, bool live, ncg_feed **feed, ncg_error *error)
{
    *feed = NULL;
    if (fcntl(descriptor, F_GETFD) < 0) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "descriptor %d is not open; give one that frames can be read from",
                        descriptor);
    }
    stream *self = malloc(sizeof *self);
    if (!self) {
        return ncg_fail_memory(error);
    }
    *self = (stream){.feed = {.next = next_frame, .per_thread = live ? 1 : 2},
                     .descriptor = descriptor,
                     .live = live,
                     .mutex = PTHREAD_MUTEX_INITIALIZER,
                     .changed = PTHREAD_COND_INITIALIZER,
                     .waiting = &self->letters[0],
                     .taken = &self->letters[1]};
    if (!ncg_thread_start(&self->reader, read_frames, self)) {
        free(self);
        return ncg_fail(error, NEOCOG_ERROR_MEMORY,
                        "no thread could be started to read the stream; raise the limit on "
                        "processes or memory");
    }
    *feed = &self->feed;
    return NEOCOG_OK;
}

void ncg_stream_close(ncg_feed *feed)
{
    stream *self = (stream *)feed;
    pthread_mutex_lock(&self->mutex);
    self->closing = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->mutex);
    pthread_join(self->reader, NULL);
    ncg_buffer_release(&self->unsplit);
    ncg_buffer_release(&self->letters[0].bytes);
    ncg_buffer_release(&self->letters[1].bytes);
    free(self);
}
