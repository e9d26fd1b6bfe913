/* nvJPEG. The JPEG engines of a data centre's GPU each take one file of a batch, so only a batch
 * keeps them all busy. Other GPUs decode on their cores, a file at a time. */
#include "kernels/picture/modules/nvjpeg.h"

#include <nvjpeg.h>
#include <stdlib.h>

struct ncg_jpeg_decoder {
    nvjpegHandle_t library;
    nvjpegJpegState_t state;

    /* For the cores alone. */
    nvjpegJpegDecoder_t cores;
    nvjpegBufferPinned_t pinned;
    nvjpegBufferDevice_t scratch;
    nvjpegJpegStream_t parsed;
    nvjpegDecodeParams_t parameters;
};

/* Each of nvJPEG's calls gives 0 for success. Those that destroy refuse NULL, and do no harm. */
static void close_decoder(ncg_jpeg_decoder *self)
{
    nvjpegJpegStateDestroy(self->state);
    if (self->cores) {
        nvjpegDecodeParamsDestroy(self->parameters);
        nvjpegJpegStreamDestroy(self->parsed);
        nvjpegBufferDeviceDestroy(self->scratch);
        nvjpegBufferPinnedDestroy(self->pinned);
        nvjpegDecoderDestroy(self->cores);
    }
    nvjpegDestroy(self->library);
    free(self);
}

static bool open_library(ncg_jpeg_decoder *self, nvjpegBackend_t backend)
{
    return !nvjpegCreateEx(backend, NULL, NULL, NVJPEG_FLAGS_BITSTREAM_STRICT, &self->library);
}

static bool open_cores(ncg_jpeg_decoder *self)
{
    return open_library(self, NVJPEG_BACKEND_DEFAULT) &&
           !nvjpegDecoderCreate(self->library, NVJPEG_BACKEND_GPU_HYBRID, &self->cores) &&
           !nvjpegDecoderStateCreate(self->library, self->cores, &self->state) &&
           !nvjpegBufferPinnedCreate(self->library, NULL, &self->pinned) &&
           !nvjpegBufferDeviceCreate(self->library, NULL, &self->scratch) &&
           !nvjpegStateAttachPinnedBuffer(self->state, self->pinned) &&
           !nvjpegStateAttachDeviceBuffer(self->state, self->scratch) &&
           !nvjpegJpegStreamCreate(self->library, &self->parsed) &&
           !nvjpegDecodeParamsCreate(self->library, &self->parameters);
}

static ncg_jpeg_decoder *open_decoder(bool hardware)
{
    ncg_jpeg_decoder *self = calloc(1, sizeof *self);
    if (self && !(hardware && open_library(self, NVJPEG_BACKEND_HARDWARE)
                      ? !nvjpegJpegStateCreate(self->library, &self->state)
                      : open_cores(self))) {
        close_decoder(self);
        return NULL;
    }
    return self;
}

static nvjpegOutputFormat_t format_of(const ncg_jpeg_file *file)
{
    return file->colour ? NVJPEG_OUTPUT_RGBI : NVJPEG_OUTPUT_Y;
}

static nvjpegImage_t image_of(const ncg_jpeg_file *file)
{
    return (nvjpegImage_t){{file->pixels}, {(size_t)file->width * (file->colour ? 3 : 1)}};
}

static bool decode_on_engines(ncg_jpeg_decoder *self, const ncg_jpeg_file *files, int count,
                              cudaStream_t stream)
{
    const uint8_t *bytes[NCG_MOST_JPEG_FILES];
    size_t sizes[NCG_MOST_JPEG_FILES];
    nvjpegImage_t images[NCG_MOST_JPEG_FILES];
    for (int i = 0; i < count; i++) {
        bytes[i] = files[i].bytes;
        sizes[i] = files[i].size;
        images[i] = image_of(&files[i]);
    }
    return !nvjpegDecodeBatchedInitialize(self->library, self->state, count, 1, format_of(files)) &&
           !nvjpegDecodeBatched(self->library, self->state, bytes, sizes, images, stream);
}

/* The pinned buffer is in use until the stream has been waited for, so it takes just one file. */
static bool decode_on_cores(ncg_jpeg_decoder *self, const ncg_jpeg_file *file, cudaStream_t stream)
{
    nvjpegImage_t image = image_of(file);
    return !nvjpegDecodeParamsSetOutputFormat(self->parameters, format_of(file)) &&
           !nvjpegJpegStreamParse(self->library, file->bytes, file->size, 0, 0, self->parsed) &&
           !nvjpegDecodeJpegHost(self->library, self->cores, self->state, self->parameters,
                                 self->parsed) &&
           !nvjpegDecodeJpegTransferToDevice(self->library, self->cores, self->state, self->parsed,
                                             stream) &&
           !nvjpegDecodeJpegDevice(self->library, self->cores, self->state, &image, stream);
}

static int decode(ncg_jpeg_decoder *self, const ncg_jpeg_file *files, int count, void *stream)
{
    if (self->cores) {
        return decode_on_cores(self, files, stream);
    }
    return decode_on_engines(self, files, count, stream) ? count : 0;
}

NCG_MODULE_TABLE ncg_nvjpeg neocog_module = {
    {NCG_NVJPEG_VERSION, "nvJPEG"}, open_decoder, decode, close_decoder};
