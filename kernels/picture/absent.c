/* Stands in for this folder's CUDA files in a build without nvcc. */
#include "kernels/device/device.h"
#include "kernels/picture/gpu.h"

static neocog_status absent(ncg_error *error)
{
    int count;
    return ncg_device_count(&count, error);
}

neocog_status ncg_gpu_reserve(ncg_gpu_queue *queue, ncg_gpu_buffer *buffer, size_t bytes,
                              ncg_error *error)
{
    (void)queue, (void)buffer, (void)bytes;
    return absent(error);
}

void ncg_gpu_free(ncg_gpu_queue *queue, ncg_gpu_buffer *buffer)
{
    (void)queue, (void)buffer;
}

void ncg_gpu_close(ncg_gpu_queue *queue)
{
    (void)queue;
}

neocog_status ncg_gpu_wait(ncg_gpu_queue *queue, bool sleep, ncg_error *error)
{
    (void)queue, (void)sleep;
    return absent(error);
}

neocog_status ncg_gpu_copy(ncg_gpu_queue *queue, void *to, const void *from, size_t stride,
                           size_t bytes, size_t rows, ncg_error *error)
{
    (void)queue, (void)to, (void)from, (void)stride, (void)bytes, (void)rows;
    return absent(error);
}

// NOLINTBEGIN(readability-non-const-parameter): the real ones write there
neocog_status ncg_gpu_draw(ncg_gpu_queue *queue, const ncg_gpu_view *view, int channels,
                           uint8_t *pixels, ncg_error *error)
{
    (void)queue, (void)view, (void)channels, (void)pixels;
    return absent(error);
}

neocog_status ncg_gpu_draw_inputs(ncg_gpu_queue *queue, const ncg_gpu_view views[NCG_MOST_VIEWS],
                                  int count, const ncg_gpu_form *form, float *inputs,
                                  ncg_error *error)
{
    (void)queue, (void)views, (void)count, (void)form, (void)inputs;
    return absent(error);
}
// NOLINTEND(readability-non-const-parameter)

bool ncg_gpu_decode(ncg_gpu_queue *queue, const ncg_nvjpeg *nvjpeg, ncg_jpeg_decoder **decoder,
                    bool hardware, const ncg_jpeg_file *files, int count)
{
    (void)queue, (void)nvjpeg, (void)decoder, (void)hardware, (void)files, (void)count;
    return false;
}

void ncg_gpu_close_decoder(ncg_gpu_queue *queue, const ncg_nvjpeg *nvjpeg,
                           ncg_jpeg_decoder *decoder)
{
    (void)queue, (void)nvjpeg, (void)decoder;
}
