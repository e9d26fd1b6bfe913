/* Callers' memory, which may lie on a GPU. The rest of the library reaches it only through here. */
#ifndef NCG_CONTEXT_MEMORY_H
#define NCG_CONTEXT_MEMORY_H

#include "base/error.h"

/* Copies `rows` rows of `bytes` from that GPU's memory, and packs them. Any thread may call it. */
neocog_status ncg_download_rows(int device, void *to, const void *from, size_t from_stride,
                                size_t bytes, size_t rows, ncg_error *error);

#endif
