#include "neocog/scan/tracker.h"

#include <math.h>
#include <string.h>

#include "neocog/context/context.h"

/* A track outlasts two frames in which its face is missed. */
static const double LONGEST_GAP_SECONDS = 1.1;

typedef struct {
    double time;
    int width, height;
    size_t box_count;
} waiting_frame;

typedef struct {
    ncg_track *track;
    neocog_box box;
    float points[NEOCOG_POINTS][2];
    float confidence, quality;
} waiting_box;

static neocog_status out_of_memory(const ncg_tracker *self)
{
    return ncg_fail_memory(&self->namer->context->error);
}

static ncg_track **open_tracks(const ncg_tracker *self, size_t *count)
{
    *count = self->open.size / sizeof(void *);
    return (ncg_track **)self->open.data;
}

/* Closes those that were last seen before a time. */
static neocog_status close_tracks(ncg_tracker *self, double before, double limit)
{
    size_t count;
    ncg_track **open = open_tracks(self, &count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (open[i]->last_time < before) {
            NCG_TRY(ncg_track_close(open[i], self->namer, limit));
        } else {
            open[kept++] = open[i];
        }
    }
    self->open.size = kept * sizeof(void *);
    return NEOCOG_OK;
}

/* Gives faces the open tracks that suit them, the best pair first. */
static bool continue_tracks(ncg_tracker *self, const neocog_result *frame, waiting_box *boxes)
{
    size_t count;
    ncg_track **open = open_tracks(self, &count);
    size_t pairs = count * frame->face_count;
    ncg_arena arena = {0};
    double *affinities = NCG_TAKE(&arena, double, pairs);
    for (size_t i = 0; affinities && i < pairs; i++) {
        affinities[i] = ncg_track_affinity(open[i % count], self->namer, frame->faces[i / count]);
    }
    while (affinities && pairs > 0) {
        size_t best = 0;
        for (size_t i = 1; i < pairs; i++) {
            best = affinities[i] > affinities[best] ? i : best;
        }
        if (!(affinities[best] > 0)) {
            break;
        }
        boxes[best / count].track = open[best % count];
        for (size_t i = 0; i < pairs; i++) {
            affinities[i] *= i / count != best / count && i % count != best % count;
        }
    }
    bool had_memory = !arena.failed;
    ncg_arena_release(&arena);
    return had_memory;
}

static ncg_track *start_track(ncg_tracker *self, const neocog_face *face, double time)
{
    ncg_track *track = ncg_track_new(face, ++self->numbered, self->seen, time);
    if (track) {
        *(self->tracks ? &self->newest->next : &self->tracks) = track;
        self->newest = track;
        ncg_buffer_add(&self->open, (const void *)&track, sizeof(void *));
    }
    return self->open.failed ? NULL : track;
}

static neocog_status follow_faces(ncg_tracker *self, const neocog_result *frame, double time)
{
    size_t bytes = frame->face_count * sizeof(waiting_box);
    waiting_box *boxes = (waiting_box *)ncg_buffer_reserve(&self->boxes, bytes);
    if (!boxes || !continue_tracks(self, frame, memset(boxes, 0, bytes))) {
        return out_of_memory(self);
    }
    for (size_t i = 0; i < frame->face_count; i++) {
        const neocog_face *face = frame->faces[i];
        ncg_track *track = boxes[i].track ? boxes[i].track : start_track(self, face, time);
        if (!track) {
            return out_of_memory(self);
        }
        ncg_track_add(track, face, self->seen, time);
        boxes[i] = (waiting_box){track, face->box, .confidence = face->confidence, face->quality};
        memcpy(boxes[i].points, face->points, sizeof face->points);
    }
    self->seen++;
    if (!self->whole_tracks) {
        self->boxes.size += bytes;
        ncg_buffer_add(&self->frames,
                       &(waiting_frame){time, self->width, self->height, frame->face_count},
                       sizeof(waiting_frame));
    }
    return self->frames.failed ? out_of_memory(self) : NEOCOG_OK;
}

/* Nobody is in two places at once: of two such tracks, the one that scores less loses the name. */
static void name_each_once(ncg_track *tracks, size_t until)
{
    for (ncg_track *one = tracks; one && one->first < until; one = one->next) {
        for (ncg_track *other = one->next; other && other->first <= one->last;
             other = other->next) {
            if (one->face.person != NEOCOG_NOBODY && one->face.person == other->face.person) {
                bool better = other->face.candidates->score > one->face.candidates->score;
                (better ? one : other)->face.person = NEOCOG_NOBODY;
            }
        }
    }
}

/* The number of frames that only closed tracks touch, none of which goes on past them. The latest
 * frame always waits, since it may be the last. */
static size_t settled_frames(const ncg_tracker *self)
{
    size_t settled = self->reported;
    size_t reach = 0; /* past the last frame of the tracks so far */
    for (const ncg_track *track = self->tracks; track; track = track->next) {
        settled = track->first >= reach ? track->first : settled;
        if (!track->closed) {
            return settled;
        }
        reach = NCG_MAX(reach, track->last + 1);
    }
    return self->seen - 1;
}

static void add_face(ncg_tracker *self, neocog_face face)
{
    if (!self->with_vectors && !self->namer->network) {
        face.vector = NULL;
        face.vector_length = 0;
    }
    ncg_buffer_add(&self->faces, &face, sizeof face);
}

/* With the faces that were added since the last. */
static neocog_status report_faces(ncg_tracker *self, neocog_result result)
{
    result.face_count = self->faces.size / sizeof(neocog_face);
    const neocog_face **pointers = (const neocog_face **)ncg_buffer_reserve(
        &self->pointers, result.face_count * sizeof(void *));
    if (!pointers || self->faces.failed) {
        return out_of_memory(self);
    }
    for (size_t i = 0; i < result.face_count; i++) {
        pointers[i] = (const neocog_face *)self->faces.data + i;
    }
    result.faces = pointers;
    self->faces.size = 0;
    return self->report(self->user, &result);
}

static neocog_result result_of(const ncg_tracker *self, const neocog_result *video)
{
    return (neocog_result){video->index,         video->file,  video->label,
                           .width = self->width, self->height, .is_video = 1};
}

static void drop_front(ncg_buffer *buffer, size_t bytes)
{
    if (bytes > 0) {
        buffer->size -= bytes;
        memmove(buffer->data, buffer->data + bytes, buffer->size);
    }
}

static void drop_tracks(ncg_tracker *self, size_t until)
{
    while (self->tracks && self->tracks->first < until) {
        ncg_track *track = self->tracks;
        self->tracks = track->next;
        ncg_track_free(track);
    }
}

static neocog_status report_frames(ncg_tracker *self, const neocog_result *video, size_t until)
{
    size_t frames = 0;
    size_t boxes = 0;
    name_each_once(self->tracks, until);
    for (; self->reported < until; self->reported++) {
        const waiting_frame *frame = (const waiting_frame *)self->frames.data + frames++;
        for (size_t i = 0; i < frame->box_count; i++) {
            const waiting_box *box = (const waiting_box *)self->boxes.data + boxes++;
            neocog_face face = box->track->face;
            face.is_best = face.time == frame->time;
            face.time = frame->time;
            face.box = box->box;
            face.confidence = box->confidence;
            face.quality = box->quality;
            memcpy(face.points, box->points, sizeof face.points);
            add_face(self, face);
        }
        neocog_result result = result_of(self, video);
        result.width = frame->width;
        result.height = frame->height;
        result.time = frame->time;
        result.continues = self->reported + 1 < self->seen || video->error;
        NCG_TRY(report_faces(self, result));
    }
    drop_front(&self->frames, frames * sizeof(waiting_frame));
    drop_front(&self->boxes, boxes * sizeof(waiting_box));
    drop_tracks(self, until);
    return NEOCOG_OK;
}

neocog_status ncg_tracker_add(ncg_tracker *tracker, const neocog_result *frame, double time)
{
    tracker->width = frame->width;
    tracker->height = frame->height;
    NCG_TRY(close_tracks(tracker, time - LONGEST_GAP_SECONDS, INFINITY));
    NCG_TRY(follow_faces(tracker, frame, time));
    return tracker->whole_tracks ? NEOCOG_OK
                                 : report_frames(tracker, frame, settled_frames(tracker));
}

static neocog_status report_tracks(ncg_tracker *self, const neocog_result *video)
{
    name_each_once(self->tracks, self->seen);
    for (const ncg_track *track = self->tracks; track; track = track->next) {
        add_face(self, track->face);
    }
    neocog_result result = result_of(self, video);
    result.time = self->tracks ? self->tracks->face.time : 0;
    return report_faces(self, result);
}

neocog_status ncg_tracker_finish(ncg_tracker *tracker, const neocog_result *video, double end)
{
    NCG_TRY(close_tracks(tracker, INFINITY, end));
    if (!tracker->whole_tracks) {
        NCG_TRY(report_frames(tracker, video, tracker->seen));
    } else if (!video->error) {
        NCG_TRY(report_tracks(tracker, video));
    }
    drop_tracks(tracker, SIZE_MAX);
    tracker->seen = tracker->reported = 0;
    tracker->numbered = 0;
    return video->error ? tracker->report(tracker->user, video) : NEOCOG_OK;
}

void ncg_tracker_release(ncg_tracker *tracker)
{
    drop_tracks(tracker, SIZE_MAX);
    ncg_buffer_release(&tracker->open);
    ncg_buffer_release(&tracker->frames);
    ncg_buffer_release(&tracker->boxes);
    ncg_buffer_release(&tracker->faces);
    ncg_buffer_release(&tracker->pointers);
}
