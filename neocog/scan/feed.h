/* Where a scan's pictures come from: files, a caller's images, or a stream's frames. */
#ifndef NCG_SCAN_FEED_H
#define NCG_SCAN_FEED_H

#include "neocog/dataset/walk.h"
#include "neocog/picture/load.h"

/* A picture, or a failure in its place. Its text and bytes are good until the feed's next. */
typedef struct {
    size_t index;
    ncg_entry entry;
    const void *image; /* the caller's neocog_image, of whatever version */
    const uint8_t *frame;
    size_t frame_bytes;
    const struct ncg_moment *moment; /* of a video: see videos.h */
    bool tagged;                     /* the file's tags are to help the search */
} ncg_input;

typedef enum { NCG_FED, NCG_NOT_YET, NCG_ENDED } ncg_feed_outcome;

typedef struct ncg_feed ncg_feed;

struct ncg_feed {
    /* One thread at a time, but any. A stream gives up after a moment with NCG_NOT_YET. */
    ncg_feed_outcome (*next)(ncg_feed *feed, ncg_input *input);
    size_t total;   /* about how many there are, as `next` learns it; 0 if that is not known */
    int per_thread; /* for a stream: how many frames may be under way for each thread */
};

typedef struct {
    ncg_feed feed;
    ncg_walk *walk;
    size_t given;
    bool tagged; /* for each input */
} ncg_walk_feed;

ncg_walk_feed ncg_feed_walk(ncg_walk *walk);

typedef struct {
    ncg_feed feed;
    const char *const *paths;
    const neocog_image *images;
    const char *const *people;
    size_t given;
} ncg_array_feed;

/* Of paths, or else of images. `people` may be NULL. */
ncg_array_feed ncg_feed_array(const char *const *paths, const neocog_image *images,
                              const char *const *people, size_t count);

/* Element `index` of a caller's array, whose elements are as long as the first says. */
static inline const void *ncg_image_at(const neocog_image *images, size_t index)
{
    return (const char *)images + index * images->size;
}

/* Checks of what a caller gave. */
bool ncg_all_given(const char *const *texts, size_t count);
neocog_status ncg_check_images(const neocog_image *images, size_t count, ncg_error *error);

/* Another feed, whose first inputs have been read ahead and can be looked at. */
typedef struct {
    ncg_feed feed;
    ncg_feed *rest; /* NULL if it has ended */
    ncg_input *inputs;
    size_t count, given;
    ncg_arena arena; /* release this afterwards */
} ncg_preview;

/* Of a stream it reads nothing, and of a video one frame. */
neocog_status ncg_preview_feed(ncg_preview *preview, ncg_feed *feed, ncg_error *error);

/* `image` is room for our version of the caller's structure. */
ncg_source ncg_source_of(const ncg_input *input, int device, neocog_image *image);

/* What messages call an input. `name` is room for "image 12" or "frame 12". */
enum { NCG_INPUT_NAME_BYTES = 32 };
const char *ncg_input_name(const ncg_input *input, char name[NCG_INPUT_NAME_BYTES]);

#endif
