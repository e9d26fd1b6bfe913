#include "neocog/picture/gpu_jpeg.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/batcher.h"

/* Below this, the CPU decodes a file sooner than the GPU can be told of it. */
enum { LEAST_FILE_BYTES = 256 << 10 };
/* nvJPEG spends a third as long on the host as an engine then does, so three keep seven busy. */
enum { DECODERS = 3 };
/* A batch holds no more than so many photos of the usual size, and no photo is larger than it. */
enum {
    USUAL_PIXELS = 13000000,
    BATCH_PIXELS = NCG_MOST_JPEG_FILES * USUAL_PIXELS,
    MOST_SIDE = 16384
};

typedef struct {
    ncg_gpu_queue queue;
    ncg_jpeg_decoder *nvjpeg;
    ncg_gpu_buffer pixels; /* a batch, at its full size */
} decoder;

struct ncg_jpeg_pool {
    ncg_batcher batcher;
    decoder decoders[DECODERS];
    bool hardware;
    int cpu_share; /* so many decode on the CPU before the GPU is asked */
    atomic_int on_cpu;
    atomic_bool unusable;
};

typedef struct {
    ncg_order order;
    ncg_jpeg_file file;
    ncg_view view; /* the photo, as a view of the whole file */
    uint8_t *photo;
    bool done;
} jpeg_order;

neocog_status ncg_nvjpeg_load(const ncg_nvjpeg **nvjpeg, ncg_error *error)
{
    const void *table;
    NCG_TRY(ncg_module_load("nvjpeg", NCG_NVJPEG_VERSION, "the CUDA toolkit's libnvjpeg-dev",
                            &table, error));
    *nvjpeg = table;
    return NEOCOG_OK;
}

ncg_jpeg_pool *ncg_jpeg_pool_new(int device, int threads, bool hardware)
{
    ncg_jpeg_pool *pool = malloc(sizeof *pool);
    if (!pool) {
        return NULL;
    }
    /* The other threads are for reading files, for nvJPEG's own part and for searching. */
    *pool = (ncg_jpeg_pool){
        .batcher.mutex = PTHREAD_MUTEX_INITIALIZER, .hardware = hardware, .cpu_share = threads / 2};
    for (int i = 0; i < DECODERS; i++) {
        pool->decoders[i].queue.device = device;
        pool->batcher.room[i] = BATCH_PIXELS;
    }
    return pool;
}

void ncg_jpeg_pool_free(ncg_jpeg_pool *pool)
{
    for (size_t i = 0; pool && i < NCG_COUNT(pool->decoders); i++) {
        decoder *each = &pool->decoders[i];
        const ncg_nvjpeg *nvjpeg;
        ncg_error ignored;
        if (each->nvjpeg && ncg_nvjpeg_load(&nvjpeg, &ignored) == NEOCOG_OK) {
            ncg_gpu_close_decoder(&each->queue, nvjpeg, each->nvjpeg);
        }
        ncg_gpu_free(&each->queue, &each->pixels);
        ncg_gpu_close(&each->queue);
    }
    free(pool);
}

bool ncg_jpeg_pool_wants(ncg_jpeg_pool *pool, size_t file_size)
{
    return pool && file_size >= LEAST_FILE_BYTES && pool->on_cpu >= pool->cpu_share &&
           !pool->unusable;
}

void ncg_jpeg_pool_count(ncg_jpeg_pool *pool, int decoding)
{
    if (pool) {
        pool->on_cpu += decoding;
    }
}

static neocog_status reduce_all(decoder *self, ncg_order *batch, const ncg_jpeg_file *files,
                                ncg_error *error)
{
    for (; batch; batch = batch->next, files++) {
        const jpeg_order *order = (const jpeg_order *)batch;
        ncg_gpu_view view = ncg_gpu_view_of(&order->view, files->pixels);
        NCG_TRY(ncg_gpu_draw(&self->queue, &view, view.channels, order->photo, error));
    }
    return ncg_gpu_wait(&self->queue, true, error);
}

/* An ncg_batch_fn. nvJPEG does not say which file of a batch failed, so the CPU gets them all. */
static void decode_batch(void *shared, int runner, ncg_order *batch)
{
    enum { ALIGNMENT = 256 };
    ncg_jpeg_pool *pool = shared;
    decoder *self = &pool->decoders[runner];
    ncg_jpeg_file files[NCG_MOST_JPEG_FILES];
    size_t starts[NCG_MOST_JPEG_FILES + 1] = {0};
    int count = 0;
    for (const ncg_order *each = batch; each; each = each->next, count++) {
        const jpeg_order *order = (const jpeg_order *)each;
        files[count] = order->file;
        starts[count + 1] =
            starts[count] + (ncg_picture_bytes(order->view.source) / ALIGNMENT + 1) * ALIGNMENT;
    }
    /* Room for a full batch at once, since growing stalls the GPU. */
    size_t usual = NCG_MIN(NCG_MOST_JPEG_FILES * starts[1], (size_t)3 * BATCH_PIXELS);
    const ncg_nvjpeg *nvjpeg;
    ncg_error ignored;
    if (pool->unusable || ncg_nvjpeg_load(&nvjpeg, &ignored) != NEOCOG_OK ||
        ncg_gpu_reserve(&self->queue, &self->pixels, NCG_MAX(starts[count], usual), &ignored) !=
            NEOCOG_OK) {
        pool->unusable = true;
        return;
    }
    for (int i = 0; i < count; i++) {
        files[i].pixels = self->pixels.data + starts[i];
    }
    bool done = ncg_gpu_decode(&self->queue, nvjpeg, &self->nvjpeg, pool->hardware, files, count) &&
                reduce_all(self, batch, files, &ignored) == NEOCOG_OK;
    pool->unusable |= !self->nvjpeg;
    for (; batch; batch = batch->next) {
        ((jpeg_order *)batch)->done = done;
    }
}

bool ncg_jpeg_pool_decode(ncg_jpeg_pool *pool, const uint8_t *bytes, size_t size, ncg_size stored,
                          ncg_size reduced, int orientation, ncg_gpu_photo *photo)
{
    ncg_picture whole = {NULL, stored.width, stored.height, .channels = photo->picture->channels};
    size_t pixels = (size_t)stored.width * stored.height;
    ncg_error ignored;
    if (pixels > BATCH_PIXELS || NCG_MAX(stored.width, stored.height) > MOST_SIDE ||
        ncg_gpu_reserve(&photo->queue, &photo->pixels, ncg_picture_bytes(photo->picture),
                        &ignored) != NEOCOG_OK) {
        return false;
    }
    jpeg_order order = {
        .order.weight = NCG_MAX(pixels, USUAL_PIXELS),
        .file = {bytes, size, NULL, stored.width, stored.height, whole.channels == 3},
        .view = ncg_view_of_box(&whole, ncg_whole_view(&whole).box, reduced, orientation),
        .photo = photo->pixels.data};
    ncg_batcher_serve(&pool->batcher, &order.order, decode_batch, pool);
    photo->on_gpu = order.done;
    photo->on_host = !order.done;
    return order.done;
}
