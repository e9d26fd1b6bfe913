/* Telling pictures from the files that lie among them. */
#ifndef NCG_DATASET_KIND_H
#define NCG_DATASET_KIND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { NCG_FILE_UNREADABLE, NCG_FILE_PICTURE, NCG_FILE_TEXT, NCG_FILE_OTHER } ncg_file_kind;

/* By its extension, in any letter case. */
bool ncg_named_as_picture(const char *path);

/* By its first bytes. NCG_FILE_UNREADABLE leaves the cause in errno. */
ncg_file_kind ncg_kind_of_file(const char *path);

#endif
