/* A feed of the frames that come down a file descriptor. */
#ifndef NCG_SCAN_STREAM_H
#define NCG_SCAN_STREAM_H

#include "neocog/scan/feed.h"

/* If `live`, a frame that nobody has taken gives way to the next. */
neocog_status ncg_stream_open(int descriptor, bool live, ncg_feed **feed, ncg_error *error);
void ncg_stream_close(ncg_feed *feed);

#endif
