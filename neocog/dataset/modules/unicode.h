/* The table of the `utf8proc` module. */
#ifndef NCG_DATASET_MODULES_UNICODE_H
#define NCG_DATASET_MODULES_UNICODE_H

#include "base/module.h"
#include "neocog/dataset/name.h"

enum { NCG_UNICODE_VERSION = 1 };

typedef struct {
    ncg_module module;
    /* Brings a name to Normalization Form C, in place. One that is not UTF-8, or would no longer
     * fit, stays as it is. */
    void (*compose)(ncg_name *name);
} ncg_unicode;

#endif
