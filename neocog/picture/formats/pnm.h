/* The header of Netpbm's P1 to P6, which a stream needs as well as the decoder. */
#ifndef NCG_PICTURE_FORMATS_PNM_H
#define NCG_PICTURE_FORMATS_PNM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { NCG_PNM_OK, NCG_PNM_ENDED, NCG_PNM_WRONG } ncg_pnm_outcome;

typedef struct {
    uint32_t width, height, maximum;
    int channels;
    bool plain; /* samples in decimal */
    bool bits;  /* PBM, where 1 is black */
    size_t header_bytes;
    uint64_t row_bytes; /* of a raw file */
} ncg_pnm;

ncg_pnm_outcome ncg_pnm_header(const uint8_t *bytes, size_t size, ncg_pnm *pnm);

/* Reads the sample of a plain file that follows *at, and moves past it. A number that ends where
 * the bytes do counts as read. */
ncg_pnm_outcome ncg_pnm_sample(const ncg_pnm *pnm, const uint8_t *bytes, size_t size, size_t *at,
                               uint32_t *sample);

#endif
