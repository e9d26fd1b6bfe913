/* Keeps the memory that threads hold for large pictures within a bound, by making them take turns.
 */
#ifndef NCG_PICTURE_BUDGET_H
#define NCG_PICTURE_BUDGET_H

#include <pthread.h>
#include <stddef.h>

typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t freed;
    size_t limit;
    size_t used;
    size_t stalled; /* the part of it that waiting threads hold */
} ncg_budget;

/* Enough for two threads. */
enum { NCG_BUDGET_BYTES = 256 << 20 };

#define NCG_BUDGET_INIT                                                                            \
    ((ncg_budget){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .limit = NCG_BUDGET_BYTES})

/* One thread's part. With no budget, nothing waits. */
typedef struct {
    ncg_budget *budget;
    size_t held;
} ncg_claim;

/* Waits until `bytes` more fit, or until no other thread could give any back. */
void ncg_claim_more(ncg_claim *claim, size_t bytes);
void ncg_claim_end(ncg_claim *claim);

#endif
