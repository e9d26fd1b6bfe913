/* How a call ended. Callers of the library get these same values: neocog.h repeats the guarded
 * block so that it can be installed alone, and scripts/layers.py checks that the two agree. */
#ifndef NCG_BASE_STATUS_H
#define NCG_BASE_STATUS_H

#include <stddef.h>
#include <stdint.h>

#ifndef NEOCOG_HAS_STATUS
#define NEOCOG_HAS_STATUS
typedef enum neocog_status {
    NEOCOG_OK = 0,
    NEOCOG_ERROR_ARGUMENT = 1,    /* the call itself is wrong */
    NEOCOG_ERROR_MEMORY = 2,      /* an allocation failed */
    NEOCOG_ERROR_IO = 3,          /* the system refused to read or write */
    NEOCOG_ERROR_FORMAT = 4,      /* a file is damaged, or of another kind */
    NEOCOG_ERROR_LIMIT = 5,       /* input is past a documented limit */
    NEOCOG_ERROR_UNSUPPORTED = 6, /* this build or this network cannot do it */
    NEOCOG_ERROR_BACKEND = 7,     /* the back end cannot run here, or failed */
    NEOCOG_ERROR_DATA = 8,        /* the pictures or people do not allow it */
    NEOCOG_CANCELLED = 9          /* a callback asked to stop */
} neocog_status;
#endif

#endif
