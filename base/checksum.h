#ifndef NCG_BASE_CHECKSUM_H
#define NCG_BASE_CHECKSUM_H

#include <stdint.h>
#include <zlib.h>

/* The CRC-32 of zip and PNG, continued from `crc`; begin with 0. */
static inline uint32_t ncg_crc32(uint32_t crc, const void *bytes, size_t count)
{
    return count > 0 ? (uint32_t)crc32_z(crc, bytes, count) : crc;
}

#endif
