#ifndef NCG_BASE_CLOCK_H
#define NCG_BASE_CLOCK_H

#include <time.h>

/* Seconds since some fixed moment; it never goes back. */
static inline double ncg_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* For pthread_cond_timedwait(). */
static inline struct timespec ncg_deadline(long milliseconds)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    long nanoseconds = now.tv_nsec + milliseconds * 1000000;
    now.tv_sec += nanoseconds / 1000000000;
    now.tv_nsec = nanoseconds % 1000000000;
    return now;
}

#endif
