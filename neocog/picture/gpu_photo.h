/* The GPU's copy of the photo that a thread is working on, from which its views are drawn. A photo
 * that was decoded there may never reach the host, but for the parts that are fetched. */
#ifndef NCG_PICTURE_GPU_PHOTO_H
#define NCG_PICTURE_GPU_PHOTO_H

#include "kernels/picture/gpu.h"
#include "neocog/picture/view.h"

/* Start from all zeros, and set the queue's device. */
typedef struct ncg_gpu_photo {
    ncg_gpu_queue queue;
    ncg_picture *picture; /* the photo: its shape, and the host's room for its pixels */
    bool on_gpu, on_host; /* where they are; in one place at least */
    ncg_gpu_buffer pixels;
    ncg_gpu_buffer other; /* the last source that was not the photo, or the last view */
} ncg_gpu_photo;

/* Each of these accepts NULL, for a thread that has no GPU. */

/* Says that `picture` is the photo from now on, and that the host has new pixels for it. */
void ncg_gpu_photo_reset(ncg_gpu_photo *photo, ncg_picture *picture);
/* Makes sure that the host has the photo's pixels in a box, or all of them. */
neocog_status ncg_gpu_photo_fetch(ncg_gpu_photo *photo, const neocog_box *box, ncg_error *error);
/* ncg_brighten(), for a picture that may be the photo. */
neocog_status ncg_gpu_photo_brighten(ncg_gpu_photo *photo, ncg_picture *picture, ncg_error *error);
/* ncg_draw_view(), on the GPU if only that has the source. */
neocog_status ncg_gpu_photo_draw(ncg_gpu_photo *photo, ncg_warper *warper, const ncg_view *view,
                                 ncg_picture *target, ncg_error *error);
void ncg_gpu_photo_release(ncg_gpu_photo *photo);

/* Sends a picture to the GPU, unless it is there. One that is not the photo stays there only until
 * the next call on `photo`. */
neocog_status ncg_gpu_photo_send(ncg_gpu_photo *photo, const ncg_picture *picture,
                                 const uint8_t **pixels, ncg_error *error);

/* The view, for a source whose pixels lie there on the GPU. */
ncg_gpu_view ncg_gpu_view_of(const ncg_view *view, const uint8_t *pixels);

#endif
