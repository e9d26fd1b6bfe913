/* The model file. docs/formats.md gives the layout. */
#ifndef NCG_STORE_MODEL_FILE_H
#define NCG_STORE_MODEL_FILE_H

#include "neocog/model/model.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "the stores copy little-endian numbers as they lie in memory"
#endif

#define NCG_MODEL_MAGIC "\x89NCG\r\n\x1a\n"
#define NCG_MAX_MODEL_BYTES (UINT64_C(1) << 33)

enum { NCG_MODEL_VERSION = 1 };

typedef struct {
    char magic[8];
    uint32_t version;
    uint32_t checksum; /* of the body, which is all that follows the header */
    uint64_t body_bytes;
} ncg_model_header;

/* Each of these fills a new model, which the caller then finishes. */
neocog_status ncg_model_read(const char *path, neocog_model *model, ncg_error *error);
/* A body whose checksum has been checked, and in which nothing else is trusted. */
neocog_status ncg_model_parse(const uint8_t *body, size_t size, const char *path,
                              neocog_model *model, ncg_error *error);

#endif
