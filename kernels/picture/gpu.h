/* Pictures in the GPU's memory: decoding them, and drawing views of them. The views' plain twin is
 * neocog/picture/view.c. A build without CUDA fails each call with the reason. */
#ifndef NCG_KERNELS_PICTURE_GPU_H
#define NCG_KERNELS_PICTURE_GPU_H

#include <stdbool.h>

#include "base/error.h"
#include "kernels/picture/modules/nvjpeg.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Work for the GPU, which it does in order. It belongs to one thread at a time. Start from all
 * zeros, and set `device`. */
typedef struct {
    int device;
    void *stream, *event;
} ncg_gpu_queue;

/* Memory on the GPU, or pinned. Start from all zeros. */
typedef struct {
    uint8_t *data;
    size_t capacity;
    bool pinned;
} ncg_gpu_buffer;

/* Makes room for so many bytes. What it held may be lost. */
neocog_status ncg_gpu_reserve(ncg_gpu_queue *queue, ncg_gpu_buffer *buffer, size_t bytes,
                              ncg_error *error);
void ncg_gpu_free(ncg_gpu_queue *queue, ncg_gpu_buffer *buffer);
void ncg_gpu_close(ncg_gpu_queue *queue);

/* Waits for what is queued. For a long wait, `sleep` leaves the processor to others. */
neocog_status ncg_gpu_wait(ncg_gpu_queue *queue, bool sleep, ncg_error *error);

/* Queues a copy of `rows` rows of `bytes`, which lie `stride` apart at both ends, and waits. */
neocog_status ncg_gpu_copy(ncg_gpu_queue *queue, void *to, const void *from, size_t stride,
                           size_t bytes, size_t rows, ncg_error *error);

/* An ncg_view whose source is on the GPU. `pixels` is the first of its box. */
typedef struct {
    const uint8_t *pixels;
    int stride, channels;
    int box[2], shrunk[2], size[2]; /* widths and heights */
    float first[2], across[2], down[2];
} ncg_gpu_view;

enum { NCG_VIEW_OUTSIDE = 120, NCG_MOST_VIEWS = 48 };

/* A network's input: plane p is (colour − mean[p]) / spread[p]. A smaller view is padded with
 * black. */
typedef struct {
    int width, height, planes;
    bool planes_last, bgr;
    float mean[3], spread[3];
} ncg_gpu_form;

/* These queue their work: one view as packed rows of grey or RGB, or a batch of inputs. */
neocog_status ncg_gpu_draw(ncg_gpu_queue *queue, const ncg_gpu_view *view, int channels,
                           uint8_t *pixels, ncg_error *error);
neocog_status ncg_gpu_draw_inputs(ncg_gpu_queue *queue, const ncg_gpu_view views[NCG_MOST_VIEWS],
                                  int count, const ncg_gpu_form *form, float *inputs,
                                  ncg_error *error);

/* Decodes a batch, and waits. `*decoder` is opened at the first call: on the GPU's own JPEG
 * engines, if it has any and `hardware` is set. False if any of it fails. */
bool ncg_gpu_decode(ncg_gpu_queue *queue, const ncg_nvjpeg *nvjpeg, ncg_jpeg_decoder **decoder,
                    bool hardware, const ncg_jpeg_file *files, int count);
void ncg_gpu_close_decoder(ncg_gpu_queue *queue, const ncg_nvjpeg *nvjpeg,
                           ncg_jpeg_decoder *decoder);

#ifdef __cplusplus
}
#endif
#endif
