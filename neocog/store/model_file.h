/* The model file. docs/formats.md gives the layout. */
#ifndef NCG_STORE_MODEL_FILE_H
#define NCG_STORE_MODEL_FILE_H

#include "neocog/model/model.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "the stores copy little-endian numbers as they lie in memory"
#endif

#define NCG_MODEL_MAGIC "\x89NCG\r\n\x1a\n"
#define NCG_MAX_MODEL_BYTES (UINT64_C(1) << 33)

enum { NCG_LATEST_VERSION = 2 };

/* In version 1, this and a number end the description of a model with a later search. */
#define NCG_SEARCH_COMMENT "\n# neocog's search for faces: "

/* Version 2's sections, in the order in which they are written. */
enum {
    NCG_NETWORK_SECTION,
    NCG_WEIGHTS_SECTION,
    NCG_SETTINGS_SECTION,
    NCG_PEOPLE_SECTION,
    NCG_BACKGROUND_SECTION,
    NCG_READOUT_SECTION,
    NCG_SECTIONS
};

enum { NCG_TAG_BYTES = 4 };

static inline const char *ncg_tag(int section)
{
    static const char *const tags[NCG_SECTIONS] = {"NETW", "WGHT", "SETT", "PEOP", "BACK", "READ"};
    return tags[section];
}

typedef struct {
    char magic[8];
    uint32_t version;
    uint32_t checksum; /* of the body, which is all that follows the header */
    uint64_t body_bytes;
} ncg_model_header;

/* Each of these fills a new model, which the caller then finishes. */
neocog_status ncg_model_read(const char *path, neocog_model *model, ncg_error *error);
/* A body whose checksum has been checked, and in which nothing else is trusted: of version 1, and
 * of version 2. */
neocog_status ncg_model_parse(const uint8_t *body, size_t size, const char *path,
                              neocog_model *model, ncg_error *error);
neocog_status ncg_model_parse_sections(const uint8_t *body, size_t size, const char *path,
                                       neocog_model *model, ncg_error *error);

#endif
