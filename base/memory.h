/* Allocation that checks its arithmetic, and bytes that grow. */
#ifndef NCG_BASE_MEMORY_H
#define NCG_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#ifdef __cplusplus
extern "C" {
#endif

#define NCG_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NCG_MIN(a, b) ((a) < (b) ? (a) : (b))
#define NCG_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Allocations that are released together. Take what you need, then test `failed` once. Start from
 * all zeros. */
typedef struct {
    struct ncg_block *blocks;
    bool failed;
} ncg_arena;

/* count × size zeroed bytes on a 64-byte boundary, or NULL with `failed` set. */
void *ncg_arena_take(ncg_arena *arena, size_t count, size_t size);
void *ncg_arena_copy(ncg_arena *arena, const void *from, size_t count, size_t size);
char *ncg_arena_string(ncg_arena *arena, const char *text);
void ncg_arena_release(ncg_arena *arena);

#define NCG_TAKE(arena, type, count) ((type *)ncg_arena_take((arena), (count), sizeof(type)))

/* Bytes that grow at the end, always followed by a NUL that `size` does not count. After a failure
 * it ignores what is added, so test `failed` once. Start from all zeros. */
typedef struct {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
} ncg_buffer;

/* Makes room for `more` bytes past `size` and returns where they would go, or NULL. */
uint8_t *ncg_buffer_reserve(ncg_buffer *buffer, size_t more);
void ncg_buffer_add(ncg_buffer *buffer, const void *bytes, size_t count);
void ncg_buffer_printf(ncg_buffer *buffer, const char *format, ...) NCG_PRINTF(2, 3);
void ncg_buffer_release(ncg_buffer *buffer);

/* Whether so much more could be had just now. Ask before calling a library that cannot fail. */
bool ncg_memory_has_room(size_t bytes);

/* Copies a caller's structure that begins with its size into ours, which may be newer or older.
 * What the caller lacks, or all of it for NULL, becomes zero. */
void ncg_read_options(void *ours, size_t our_size, const void *theirs);

#ifdef __cplusplus
}
#endif
#endif
