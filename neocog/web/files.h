/* The files of page/, compiled in. */
#ifndef NCG_WEB_FILES_H
#define NCG_WEB_FILES_H

#include "base/memory.h"

typedef struct {
    const char *name, *type, *text;
} ncg_page_file;

const ncg_page_file *ncg_find_page_file(const char *name); /* or NULL */
/* Adds its text, with the token wherever that says {token}. */
void ncg_add_page_file(ncg_buffer *body, const ncg_page_file *file, const char *token);

#endif
