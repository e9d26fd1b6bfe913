/* XMP documents, through the exempi module. */
#ifndef NCG_TAGS_XMP_H
#define NCG_TAGS_XMP_H

#include "base/memory.h"
#include "base/module.h"

typedef enum { NCG_XMP_TEXT, NCG_XMP_STRUCTURE, NCG_XMP_BAG } ncg_xmp_kind;

enum { NCG_XMP_VERSION = 1 };

/* A path is like "mwg-rs:Regions/mwg-rs:RegionList[1]/mwg-rs:Name", with the usual prefixes,
 * whichever a document uses. Any thread may call these, and none prints. */
typedef struct {
    ncg_module module;
    void *(*parse)(const char *text, size_t size); /* NULL if it is damaged */
    void (*release)(void *document);
    /* False if there is no such property. A value that does not fit is given as "". */
    bool (*get)(void *document, const char *path, char *value, size_t size);
    /* A path one past the end of an array adds an item. Only text has a value. */
    bool (*set)(void *document, const char *path, ncg_xmp_kind kind, const char *value);
    void (*remove)(void *document, const char *path);
    char *(*write)(void *document); /* for free(); NULL without memory */
} ncg_xmp_library;

#ifndef __cplusplus
#include "neocog/dataset/name.h"

typedef struct {
    const ncg_xmp_library *library;
    void *document;
    bool changed;
    bool failed; /* a change could not be made */
} ncg_xmp;

neocog_status ncg_load_xmp_library(const ncg_xmp_library **library, ncg_error *error);

/* `text` is UTF-8, or "" for a new document. `file` names it in messages. Close it either way. */
neocog_status ncg_xmp_open(ncg_xmp *xmp, const char *text, const char *file, ncg_error *error);
void ncg_xmp_close(ncg_xmp *xmp);
/* Adds the whole document to a buffer. */
void ncg_xmp_write(const ncg_xmp *xmp, ncg_buffer *text);

typedef struct {
    char text[128];
} ncg_xmp_path;

/* Of an array's item, from 1, and then of a field if that is not "". */
ncg_xmp_path ncg_xmp_item(const char *array, size_t item, const char *field);

bool ncg_xmp_has(const ncg_xmp *xmp, const char *path);
size_t ncg_xmp_count(const ncg_xmp *xmp, const char *array);
/* Returns value->text, which is "" if there is none. */
char *ncg_xmp_text(const ncg_xmp *xmp, const char *path, ncg_name *value);
/* NaN if there is none. */
double ncg_xmp_number(const ncg_xmp *xmp, const char *path);

/* These do nothing if the document is so already. */
void ncg_xmp_make(ncg_xmp *xmp, const char *path, ncg_xmp_kind kind);
void ncg_xmp_set(ncg_xmp *xmp, const char *path, const char *value);
void ncg_xmp_remove(ncg_xmp *xmp, const char *path);

/* Where a simple property's value begins in a document's text, or NULL. It needs no module. */
const char *ncg_xmp_peek(const char *text, const char *property);
#endif

#endif
