/* A video file's frames, a few a second. */
#ifndef NCG_VIDEO_VIDEO_H
#define NCG_VIDEO_VIDEO_H

#include "neocog/picture/picture.h"

/* By its extension, in any letter case. */
bool ncg_named_as_video(const char *path);

/* The upright RGB frame that a scan gave that time. The message names the file. */
neocog_status ncg_video_frame_at(const char *path, double time, ncg_picture *frame,
                                 ncg_error *error);

#endif
