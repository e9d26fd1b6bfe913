#include "base/pages.h"

#include <sys/mman.h>

enum { LINE = 64, HUGE_PAGE = 2 << 20, LEAST_BYTES = 128 << 10, CHUNK_BYTES = 32 << 20 };

float *ncg_pages_take(ncg_pages *pages, size_t floats)
{
    size_t bytes = (floats * sizeof(float) + LINE - 1) / LINE * LINE;
    /* Small networks do not earn a huge page, and the address sanitizer wants blocks apart. */
#if defined(__SANITIZE_ADDRESS__)
    bool apart = true;
#else
    bool apart = bytes < LEAST_BYTES && bytes >= pages->free_bytes;
#endif
    if (apart) {
        return NCG_TAKE(&pages->arena, float, floats);
    }
    if (bytes > pages->free_bytes) {
        size_t size = (NCG_MAX(bytes, CHUNK_BYTES) + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
        char *chunk = NCG_TAKE(&pages->arena, char, size + HUGE_PAGE);
        if (!chunk) {
            return NULL;
        }
        pages->free = chunk + (HUGE_PAGE - (uintptr_t)chunk % HUGE_PAGE);
        pages->free_bytes = size;
#if defined(MADV_HUGEPAGE)
        madvise(pages->free, size, MADV_HUGEPAGE);
#endif
    }
    pages->free += bytes;
    pages->free_bytes -= bytes;
    return (float *)(pages->free - bytes);
}

void ncg_pages_release(ncg_pages *pages)
{
    ncg_arena_release(&pages->arena);
    *pages = (ncg_pages){0};
}
