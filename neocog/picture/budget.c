#include "neocog/picture/budget.h"

/* Small claims are not worth a lock. */
enum { SMALL_BYTES = 1 << 20 };

void ncg_claim_more(ncg_claim *claim, size_t bytes)
{
    ncg_budget *budget = claim->budget;
    if (bytes < SMALL_BYTES) {
        return;
    }
    if (budget) {
        pthread_mutex_lock(&budget->mutex);
        budget->stalled += claim->held;
        while (budget->used + bytes > budget->limit && budget->used > budget->stalled) {
            pthread_cond_wait(&budget->freed, &budget->mutex);
        }
        budget->stalled -= claim->held;
        budget->used += bytes;
        pthread_mutex_unlock(&budget->mutex);
    }
    claim->held += bytes;
}

void ncg_claim_end(ncg_claim *claim)
{
    ncg_budget *budget = claim->budget;
    if (budget && claim->held > 0) {
        pthread_mutex_lock(&budget->mutex);
        budget->used -= claim->held;
        pthread_cond_broadcast(&budget->freed);
        pthread_mutex_unlock(&budget->mutex);
    }
    claim->held = 0;
}
