/* What a caller may ask of any back end, for a plan or for a graph. */
#ifndef NCG_KERNELS_SETTINGS_H
#define NCG_KERNELS_SETTINGS_H

#include <stdbool.h>

#include "base/threads.h"
#include "kernels/vector/isa.h"

/* All zeros is the default. */
typedef struct {
    ncg_threads *threads; /* NULL: the calling thread alone */
    int device;
    bool general; /* no fused kernels */
    bool fp32;    /* no reduced precision */
    ncg_isa isa;
} ncg_settings;

#endif
