/* Whole numbers as files store them. */
#ifndef NCG_PICTURE_BYTES_H
#define NCG_PICTURE_BYTES_H

#include <stdint.h>

static inline uint32_t ncg_little_endian(const uint8_t *bytes, int count)
{
    uint32_t value = 0;
    while (count-- > 0) {
        value = value << 8 | bytes[count];
    }
    return value;
}

static inline uint32_t ncg_big_endian(const uint8_t *bytes, int count)
{
    uint32_t value = 0;
    for (int i = 0; i < count; i++) {
        value = value << 8 | bytes[i];
    }
    return value;
}

#endif
