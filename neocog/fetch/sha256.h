/* SHA-256 (FIPS 180-4) of bytes that arrive in pieces. */
#ifndef NCG_FETCH_SHA256_H
#define NCG_FETCH_SHA256_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A SHA-256 in lower-case hexadecimal. */
typedef struct {
    char text[65];
} ncg_hash;

typedef struct {
    uint32_t state[8];
    uint64_t count;      /* of all bytes so far */
    uint8_t waiting[64]; /* the last count % 64 of them */
    bool plain;          /* keep from the processor's own instructions; for tests */
} ncg_sha256;

ncg_sha256 ncg_sha256_start(void);
void ncg_sha256_add(ncg_sha256 *sum, const void *bytes, size_t count);
ncg_hash ncg_sha256_finish(ncg_sha256 *sum);

#endif
