/* A feed of files in which each video stands for its frames, and then for its end. */
#ifndef NCG_SCAN_VIDEOS_H
#define NCG_SCAN_VIDEOS_H

#include <pthread.h>

#include "neocog/scan/chunk.h"
#include "neocog/video/video.h"

/* What such an input is. It belongs to the feed until it has been reported. */
typedef struct ncg_moment {
    struct ncg_moment *next;
    double time;
    bool is_end;  /* then its entry has a status, so that nothing is cropped */
    bool damaged; /* for an end */
    ncg_picture picture;
    neocog_image image;
} ncg_moment;

/* Start from ncg_feed_videos(). */
typedef struct {
    ncg_feed feed;
    ncg_feed *files;
    neocog_video_mode mode;
    ncg_share share;
    int threads;

    bool is_open;
    ncg_video video;
    ncg_input file; /* the video's; its text lasts, since `files` waits meanwhile */
    size_t frames;  /* given so far, of all videos */
    ncg_error error;

    pthread_mutex_t mutex;
    pthread_cond_t reported;
    ncg_moment *oldest, *newest;
    size_t bytes; /* of their pictures */
} ncg_video_feed;

ncg_video_feed ncg_feed_videos(ncg_feed *files, neocog_video_mode mode, ncg_share share,
                               int threads);
/* Frees the oldest moment. Any thread may call this. */
void ncg_video_feed_reported(ncg_video_feed *feed);
void ncg_video_feed_release(ncg_video_feed *feed);

#endif
