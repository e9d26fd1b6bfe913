/* A frame is taken at each tick of a steady clock: the one that is on show then. So the frame rate
 * does not matter, nor whether it varies. */
#include "neocog/video/video.h"

#include <math.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/file.h"
#include "base/threads.h"

/* A frame that lasts longer is taken for a break in the recording. */
static const double LONGEST_FRAME_SECONDS = 60;
/* Containers round their times to milliseconds. */
static const double ROUNDING_SECONDS = 1e-3;
/* The sound may outlast the pictures by this much. */
static const double SHORTFALL_SECONDS = 2;

bool ncg_named_as_video(const char *path)
{
    static const char *const extensions[] = {"mp4",  "mov", "m4v", "mkv", "webm", "avi", "mts",
                                             "m2ts", "m2t", "ts",  "mpg", "mpeg", "vob", "3gp",
                                             "3g2",  "wmv", "asf", "flv", "ogv",  "dv",  "mxf",
                                             "qt",   "y4m", "nut", "f4v"};
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < NCG_COUNT(extensions); i++) {
        if (strcasecmp(dot + 1, extensions[i]) == 0) {
            return true;
        }
    }
    return false;
}

int neocog_named_as_video(const char *path)
{
    return path && ncg_named_as_video(path);
}

neocog_status ncg_load_video_library(const ncg_video_library **library, ncg_error *error)
{
    return ncg_module_load("libav", NCG_VIDEO_VERSION,
                           "libavformat-dev, libavcodec-dev and libswscale-dev",
                           (const void **)library, error);
}

static neocog_status refuse_without_module(const char *path, ncg_error *error)
{
    bool plain = path[strcspn(path, "'\n")] == '\0';
    return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                    "%s: video needs FFmpeg's libraries, and %s; or send its frames: ffmpeg -i "
                    "'%s' -vf fps=%d -f image2pipe -c:v ppm - | neocog recognize MODEL -",
                    path, error->text, plain ? path : "VIDEO", NCG_FRAMES_A_SECOND);
}

static neocog_status open_decoder(ncg_video *video, const char *path, int threads, ncg_error *error)
{
    *video = (ncg_video){.descriptor = ncg_open_regular(path)};
    if (video->descriptor < 0) {
        return ncg_fail_system(error, path, "open it", errno);
    }
    neocog_status status = ncg_load_video_library(&video->library, error);
    if (status == NEOCOG_ERROR_UNSUPPORTED) {
        return refuse_without_module(path, error);
    }
    if (status == NEOCOG_OK) {
        status =
            video->library->open(video->descriptor, threads, &video->decoder, &video->facts, error);
    }
    if (status == NEOCOG_ERROR_FORMAT) {
        return ncg_fail(error, status, "%s: unreadable video: %s; copy or save it again", path,
                        error->text);
    }
    return status == NEOCOG_OK ? status : ncg_fail(error, status, "%s: %s", path, error->text);
}

static void decode_next(ncg_video *video)
{
    video->held = video->has_next ? video->next : video->held;
    video->has_next = video->library->next(video->decoder, &video->next, &video->damaged);
}

static neocog_status decode_first(ncg_video *video, const char *path, ncg_error *error)
{
    decode_next(video);
    if (!video->has_next) {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                        "%s: unreadable video: no frame can be decoded; copy or save it again",
                        path);
    }
    decode_next(video);
    return NEOCOG_OK;
}

neocog_status ncg_video_open(ncg_video *video, const char *path, int threads, ncg_error *error)
{
    NCG_TRY(open_decoder(video, path, NCG_MAX(threads, 1), error));
    NCG_TRY(decode_first(video, path, error));
    video->tick = llround(video->held.time * NCG_FRAMES_A_SECOND);
    return NEOCOG_OK;
}

void ncg_video_close(ncg_video *video)
{
    if (video->decoder) {
        video->library->close(video->decoder);
    }
    if (video->descriptor >= 0) {
        close(video->descriptor);
    }
    *video = (ncg_video){.descriptor = -1};
}

static void decode_until(ncg_video *video, double time)
{
    while (video->has_next && video->next.time <= time + ROUNDING_SECONDS) {
        decode_next(video);
    }
}

double ncg_video_end(const ncg_video *video)
{
    return video->held.time + fmin(video->held.duration, LONGEST_FRAME_SECONDS);
}

bool ncg_video_advance(ncg_video *video, double *time)
{
    double previous = (double)(video->tick - 1) / NCG_FRAMES_A_SECOND;
    if (video->has_next && previous > video->held.time + LONGEST_FRAME_SECONDS) {
        video->tick = NCG_MAX(video->tick, llround(ceil(video->next.time * NCG_FRAMES_A_SECOND)));
    }
    *time = (double)video->tick++ / NCG_FRAMES_A_SECOND;
    decode_until(video, *time);
    bool first = !video->begun;
    video->begun = true;
    if (first || video->has_next || *time < ncg_video_end(video) - ROUNDING_SECONDS) {
        return true;
    }
    video->damaged |= ncg_video_end(video) < video->facts.duration - SHORTFALL_SECONDS;
    return false;
}

bool ncg_video_picture(ncg_video *video, ncg_picture *picture)
{
    return ncg_picture_shape(picture, video->held.size.width, video->held.size.height, 3) &&
           video->library->convert(video->decoder, picture) &&
           ncg_turn_upright(picture, video->held.orientation);
}

/* A container without an index may seek to after the time; then it is tried from further back. */
static neocog_status find_frame(ncg_video *video, const char *path, double time, ncg_error *error)
{
    static const double margins[] = {0, 15};
    int threads = ncg_processors();
    for (size_t i = 0; i < NCG_COUNT(margins) && time > margins[i]; i++) {
        NCG_TRY(open_decoder(video, path, threads, error));
        video->library->seek(video->decoder, time - margins[i]);
        if (decode_first(video, path, error) == NEOCOG_OK &&
            video->held.time <= time + ROUNDING_SECONDS) {
            return NEOCOG_OK;
        }
        ncg_video_close(video);
    }
    return ncg_video_open(video, path, threads, error);
}

neocog_status ncg_video_frame_at(const char *path, double time, ncg_picture *frame,
                                 ncg_error *error)
{
    ncg_video video;
    neocog_status status = find_frame(&video, path, time, error);
    if (status == NEOCOG_OK) {
        decode_until(&video, time);
        status = ncg_video_picture(&video, frame) ? NEOCOG_OK : ncg_fail_memory(error);
    }
    ncg_video_close(&video);
    return status;
}

void ncg_video_date(const char *path, char date[NCG_VIDEO_DATE_BYTES])
{
    ncg_video video;
    ncg_error unused;
    open_decoder(&video, path, 0, &unused);
    memcpy(date, video.facts.date, NCG_VIDEO_DATE_BYTES);
    ncg_video_close(&video);
}
