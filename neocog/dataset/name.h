/* People's names. Spellings that look the same in print are one person's. */
#ifndef NCG_DATASET_NAME_H
#define NCG_DATASET_NAME_H

#include <stdbool.h>

#include "base/error.h"
#include "neocog/neocog.h"

enum { NCG_MAX_NAME_BYTES = 1024 };

typedef struct {
    char text[NCG_MAX_NAME_BYTES + 1];
} ncg_name;

/* The spelling by which names are compared, returned as normal->text: accents are composed (NFC),
 * each run of blanks is one space, and there are none at the ends, nor any invisible marks. A name
 * past the limit, or of blanks alone, is returned itself. */
const char *ncg_normal_name(const char *name, ncg_name *normal);
bool ncg_same_name(const char *first, const char *second);

/* Composing accents takes the utf8proc module, which is loaded for the first name that needs it.
 * This loads it now, or says why it cannot. */
neocog_status ncg_load_unicode(ncg_error *error);
/* Warns, once for each context, if the name needs that module and it is missing. */
void ncg_check_name(neocog_context *context, const char *name);

#endif
