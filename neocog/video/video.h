/* A video file's frames, a few a second. */
#ifndef NCG_VIDEO_VIDEO_H
#define NCG_VIDEO_VIDEO_H

#include "base/module.h"
#include "neocog/picture/picture.h"

enum { NCG_FRAMES_A_SECOND = 3, NCG_VIDEO_DATE_BYTES = 32, NCG_VIDEO_VERSION = 1 };

/* What the decoder tells of a frame. Times are in seconds from the video's beginning. */
typedef struct {
    double time, duration;
    ncg_size size;   /* in square pixels, as stored */
    int orientation; /* as EXIF's */
} ncg_video_frame;

typedef struct {
    double duration; /* as the file states it; 0 if it does not */
    char date[NCG_VIDEO_DATE_BYTES];
} ncg_video_facts;

/* The libav module. Its messages give the cause alone. */
typedef struct {
    ncg_module module;
    /* It reads that file and no other. With no threads, it only finds the date. */
    neocog_status (*open)(int descriptor, int threads, void **decoder, ncg_video_facts *facts,
                          ncg_error *error);
    void (*close)(void *decoder);
    /* To a key frame at or before that time. */
    void (*seek)(void *decoder, double time);
    /* Decodes the next frame, and keeps the one before it as the held frame. False at the end,
     * when the last is held. Damage is passed over, and sets *damaged. */
    bool (*next)(void *decoder, ncg_video_frame *frame, bool *damaged);
    /* Fills an RGB picture, which has its shape, with the held frame. */
    bool (*convert)(void *decoder, ncg_picture *picture);
} ncg_video_library;

neocog_status ncg_load_video_library(const ncg_video_library **library, ncg_error *error);

typedef struct {
    const ncg_video_library *library;
    void *decoder;
    int descriptor;
    ncg_video_facts facts;
    ncg_video_frame held, next;
    bool begun, has_next;
    bool damaged; /* a part could not be read, or it is shorter than it says */
    int64_t tick; /* the next frame to give is the one on show at tick / NCG_FRAMES_A_SECOND */
} ncg_video;

/* By its extension, in any letter case. */
bool ncg_named_as_video(const char *path);

/* The message names the file. Close the video either way. */
neocog_status ncg_video_open(ncg_video *video, const char *path, int threads, ncg_error *error);
void ncg_video_close(ncg_video *video);

/* Moves on to the next frame to look at, and gives its time. False at the end. */
bool ncg_video_advance(ncg_video *video, double *time);
/* That frame, upright and in RGB. False without memory. */
bool ncg_video_picture(ncg_video *video, ncg_picture *picture);
/* After the end: when the last frame stops being shown. */
double ncg_video_end(const ncg_video *video);

/* The upright RGB frame that a scan gave that time. The message names the file. */
neocog_status ncg_video_frame_at(const char *path, double time, ncg_picture *frame,
                                 ncg_error *error);

/* When it was filmed, as the file writes it; "" if it does not say or cannot be read. */
void ncg_video_date(const char *path, char date[NCG_VIDEO_DATE_BYTES]);

#endif
