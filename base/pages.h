/* Memory for weights and tensors, in huge pages where the system gives them: a fresh process then
 * takes one fault for each 2 MB and not 512, and the products miss fewer address translations. */
#ifndef NCG_BASE_PAGES_H
#define NCG_BASE_PAGES_H

#include "base/memory.h"

/* Start from all zeros; take what you need, then test `arena.failed` once. */
typedef struct {
    ncg_arena arena;
    char *free;
    size_t free_bytes;
} ncg_pages;

/* Zeros on a 64-byte boundary, or NULL. They take up no memory until they are touched. */
float *ncg_pages_take(ncg_pages *pages, size_t floats);
void ncg_pages_release(ncg_pages *pages);

#endif
