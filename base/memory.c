#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { ALIGNMENT = 64 };

struct ncg_block {
    struct ncg_block *next;
};

void *ncg_arena_take(ncg_arena *arena, size_t count, size_t size)
{
    enum { EXTRA = sizeof(struct ncg_block) + ALIGNMENT };
    /* calloc, unlike aligned_alloc and memset, leaves large blocks untouched until they are used.
     */
    struct ncg_block *block = NULL;
    if (size == 0 || count <= (SIZE_MAX / 2) / size) {
        block = calloc(1, count * size + EXTRA);
    }
    if (!block) {
        ncg_note_refused(count * size);
        arena->failed = true;
        return NULL;
    }
    block->next = arena->blocks;
    arena->blocks = block;
    uint8_t *bytes = (uint8_t *)(block + 1);
    return bytes + (ALIGNMENT - (uintptr_t)bytes % ALIGNMENT);
}

void *ncg_arena_copy(ncg_arena *arena, const void *from, size_t count, size_t size)
{
    void *copy = ncg_arena_take(arena, count, size);
    if (copy && count > 0) {
        memcpy(copy, from, count * size);
    }
    return copy;
}

char *ncg_arena_string(ncg_arena *arena, const char *text)
{
    return ncg_arena_copy(arena, text, strlen(text) + 1, 1);
}

void ncg_arena_release(ncg_arena *arena)
{
    while (arena->blocks) {
        struct ncg_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
    arena->failed = false;
}

uint8_t *ncg_buffer_reserve(ncg_buffer *buffer, size_t more)
{
    if (buffer->failed || more > SIZE_MAX / 4 - buffer->size) {
        buffer->failed = true;
        return NULL;
    }
    size_t wanted = buffer->size + more + 1;
    if (wanted > buffer->capacity) {
        size_t capacity = NCG_MAX(wanted, buffer->capacity + buffer->capacity / 2);
        uint8_t *data = realloc(buffer->data, capacity);
        if (!data) {
            ncg_note_refused(capacity - buffer->capacity);
            buffer->failed = true;
            return NULL;
        }
        buffer->data = data;
        buffer->capacity = capacity;
        data[buffer->size] = 0;
    }
    return buffer->data + buffer->size;
}

void ncg_buffer_add(ncg_buffer *buffer, const void *bytes, size_t count)
{
    uint8_t *end = ncg_buffer_reserve(buffer, count);
    if (end && count > 0) {
        memcpy(end, bytes, count);
        end[count] = 0;
        buffer->size += count;
    }
}

void ncg_buffer_printf(ncg_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *end = (char *)ncg_buffer_reserve(buffer, length < 0 ? SIZE_MAX : (size_t)length);
    if (end) {
        va_start(arguments, format);
        vsnprintf(end, (size_t)length + 1, format, arguments);
        va_end(arguments);
        buffer->size += (size_t)length;
    }
}

void ncg_buffer_release(ncg_buffer *buffer)
{
    free(buffer->data);
    *buffer = (ncg_buffer){0};
}

bool ncg_memory_has_room(size_t bytes)
{
    void *trial = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

void ncg_read_options(void *ours, size_t our_size, const void *theirs)
{
    memset(ours, 0, our_size);
    if (theirs) {
        size_t their_size = *(const size_t *)theirs;
        memcpy(ours, theirs, NCG_MIN(our_size, their_size));
    }
    *(size_t *)ours = our_size;
}
