/* The person whom a picture's path names. */
#ifndef NCG_DATASET_LABEL_H
#define NCG_DATASET_LABEL_H

#include <regex.h>

#include "base/memory.h"

/* An extended POSIX expression, in which \d and \D mean what they do elsewhere. */
neocog_status ncg_compile_label_pattern(const char *text, regex_t *pattern, ncg_error *error);

/* For a path inside a set's folder: what the pattern captures in the file's name or else in the
 * path; without a pattern, the first folder, or the person in the file's name. Returns the
 * buffer's text, in UTF-8, or NULL for nobody. */
const char *ncg_label_of(const char *path, const regex_t *pattern, ncg_buffer *label);

/* Is it a file name as cameras, phones and programs give them, which says nobody? */
bool ncg_is_camera_name(const char *name);

#endif
