/* From a file, a file's bytes or a caller's pixels to an upright picture, no larger than needed. */
#ifndef NCG_PICTURE_LOAD_H
#define NCG_PICTURE_LOAD_H

#include "neocog/picture/budget.h"
#include "neocog/picture/decoder.h"
#include "neocog/picture/gpu_jpeg.h"

/* One of: a path; bytes; an image. An image that holds a file comes with that file's bytes. */
typedef struct {
    const char *path;
    const uint8_t *bytes;
    size_t size;
    const neocog_image *image; /* in our own version of the structure */
    int device;                /* the GPU that an image may lie on */
    bool listed;               /* a list or a folder gave the path, so a pipe there is refused */
    bool is_frame;             /* of a video, so it is never a crop that shows no face */
    /* NULL, or what gives the boxes that the file's tags mark as faces, and returns how many. */
    size_t (*tagged)(const char *path, int width, int height, neocog_box *boxes, size_t capacity);
} ncg_source;

/* How many times smaller a picture of that size may be made. It is asked before the picture is
 * upright, so the sides may have changed places. */
typedef int ncg_reduction_fn(const void *user, int width, int height);

/* One thread's means of loading. Start from all zeros, and set what you need of those before
 * `picture`. */
typedef struct {
    bool colour;
    ncg_reduction_fn *reduction; /* NULL for full size */
    const void *user;
    ncg_claim claim;
    bool unbounded;          /* as the sink has it */
    ncg_gpu_photo *gpu;      /* NULL, or where `picture` may lie */
    ncg_jpeg_pool *decoders; /* NULL, or those of that GPU */

    ncg_picture picture;
    int width, height; /* of the upright picture before it was reduced */

    ncg_sink sink; /* whose `damage` is empty unless the picture deserves a warning */
    int wanted_width, wanted_height; /* of `picture`, as stored */
    bool can_shrink; /* its decoder can; known by the time that `reduction` is asked */
    size_t claimed;  /* for decoding this picture, which may take a second try */
    ncg_resizer resizer;
    ncg_buffer file;
} ncg_loader;

/* The message does not name the source. */
neocog_status ncg_load(ncg_loader *loader, const ncg_source *source, ncg_error *error);
/* The last source once more, for another reduction. A file is not read again. */
neocog_status ncg_load_again(ncg_loader *loader, const ncg_source *source, ncg_error *error);
/* Call when done with the picture: if it was large, its memory is given back. */
void ncg_loader_rest(ncg_loader *loader);
void ncg_loader_release(ncg_loader *loader);

/* The warning for a picture with such `damage`, as a format for its name and that text. */
#define NCG_DAMAGE_WARNING                                                                         \
    "%s: the picture is damaged (%s), so its result may be wrong; look at it, and copy it again"

#endif
