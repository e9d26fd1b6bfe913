/* The GPU's JPEG decoders, which the threads of a scan share. They take the large photos that come
 * while the CPU's threads are busy decoding others. */
#ifndef NCG_PICTURE_GPU_JPEG_H
#define NCG_PICTURE_GPU_JPEG_H

#include "neocog/picture/gpu_photo.h"

typedef struct ncg_jpeg_pool ncg_jpeg_pool;

neocog_status ncg_nvjpeg_load(const ncg_nvjpeg **nvjpeg, ncg_error *error);

/* `threads` are the CPU's. With `hardware` it uses the GPU's JPEG engines, if there are any, and
 * else its cores. Nothing is loaded until it is needed. NULL without memory. */
ncg_jpeg_pool *ncg_jpeg_pool_new(int device, int threads, bool hardware);
void ncg_jpeg_pool_free(ncg_jpeg_pool *pool);

/* Whether a file should go to the GPU just now. That goes by how many threads are decoding
 * on the CPU: count each with 1 before it does, and with −1 after. Both accept NULL. */
bool ncg_jpeg_pool_wants(ncg_jpeg_pool *pool, size_t file_size);
void ncg_jpeg_pool_count(ncg_jpeg_pool *pool, int decoding);

/* Decodes a file of the size `stored` to be the photo: averaged down to `reduced`, and set upright.
 * The photo's picture has that shape already. False leaves the file to the CPU. */
bool ncg_jpeg_pool_decode(ncg_jpeg_pool *pool, const uint8_t *bytes, size_t size, ncg_size stored,
                          ncg_size reduced, int orientation, ncg_gpu_photo *photo);

#endif
