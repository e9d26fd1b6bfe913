/* How a long job reports. It stops with any status but NEOCOG_OK that it is given back. */
#ifndef NCG_KERNELS_CLASSIC_PROGRESS_H
#define NCG_KERNELS_CLASSIC_PROGRESS_H

#include "base/error.h"

typedef struct {
    neocog_status (*report)(void *user, size_t done, size_t total); /* or NULL */
    void *user;
} ncg_classic_progress;

static inline neocog_status ncg_classic_report(ncg_classic_progress to, size_t done, size_t total)
{
    return to.report ? to.report(to.user, done, total) : NEOCOG_OK;
}

#endif
