/* The table of the module that decodes JPEG files on the GPU. The caller makes that GPU current. */
#ifndef NCG_KERNELS_PICTURE_MODULES_NVJPEG_H
#define NCG_KERNELS_PICTURE_MODULES_NVJPEG_H

#include <stdbool.h>

#include "base/module.h"

/* Two for each of the seven JPEG engines of an H100. */
enum { NCG_NVJPEG_VERSION = 1, NCG_MOST_JPEG_FILES = 14 };

typedef struct ncg_jpeg_decoder ncg_jpeg_decoder;

/* A baseline JPEG of one scan, and where its packed rows of grey or RGB go on the GPU. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
    uint8_t *pixels;
    int width, height;
    bool colour; /* the same throughout a batch */
} ncg_jpeg_file;

typedef struct {
    ncg_module module;
    /* NULL if it fails. */
    ncg_jpeg_decoder *(*open)(bool hardware);
    /* Queues as many of the files as it can take at once on a CUDA stream, and returns how many: 0
     * if it fails. Wait for the stream before the next call. */
    int (*decode)(ncg_jpeg_decoder *decoder, const ncg_jpeg_file *files, int count, void *stream);
    void (*close)(ncg_jpeg_decoder *decoder);
} ncg_nvjpeg;

#endif
