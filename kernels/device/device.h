/* The GPU's memory and identity, in plain C types. A build without CUDA fails each with the reason.
 */
#ifndef NCG_KERNELS_DEVICE_DEVICE_H
#define NCG_KERNELS_DEVICE_DEVICE_H

#include <stdbool.h>

#include "base/error.h"
#include "kernels/batch.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Whether this process has started CUDA already, so that using it costs no start-up. */
bool ncg_device_started(void);

neocog_status ncg_device_count(int *count, ncg_error *error);

/* Its multiprocessors times their fp32 lanes, or 0 if there is no such GPU. */
int ncg_device_cores(int device);

/* `kind` is pinned or device memory. */
neocog_status ncg_device_allocate(int device, neocog_memory kind, size_t bytes, void **memory,
                                  ncg_error *error);
void ncg_device_free(int device, neocog_memory kind, void *memory);

/* Copies `rows` rows of `bytes` between memory of any kinds, and waits for it. */
neocog_status ncg_device_copy(int device, void *to, size_t to_stride, const void *from,
                              size_t from_stride, size_t bytes, size_t rows, ncg_error *error);

#ifdef __cplusplus
}
#endif
#endif
