/* A back end: a table of functions that runs a whole plan on batches of crops.
 *
 * A face's results depend on the plan, the settings and its own pixels: never on the thread count,
 * and on the CPU never on the size of its batch or its place there. */
#ifndef NCG_KERNELS_NEOCOGNITRON_BACKEND_H
#define NCG_KERNELS_NEOCOGNITRON_BACKEND_H

#include <stdbool.h>

#include "base/error.h"
#include "kernels/batch.h"
#include "kernels/neocognitron/plan.h"
#include "kernels/settings.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A job's `layer`, to run through the read-out. */
enum { NCG_TO_SCORES = -1 };

/* One batch of any size. The outputs are in host memory, and complete when `run` returns. */
typedef struct {
    neocog_crops crops;
    int layer;
    float *cells; /* to a layer: [count][plane][row][column], all of them */

    /* To the scores; any may be NULL. */
    float *scores; /* [count][outputs] */
    int top;
    neocog_candidate *best; /* [count][top]: ncg_best_candidates() of each face's scores */
    uint8_t *featureless;   /* [count]: ncg_featureless() of each crop */
    /* [stages + 1], zeroed by the caller: the back end adds `seconds`, and sets `bytes`, `saved`
     * and the block's shape. The contrast counts under stage 1; the read-out under the last
     * element. */
    neocog_stage_cost *costs;

    /* A face's results must not depend on its batch, even if that makes a small one slower. */
    bool batch_invariant;
} ncg_job;

/* A plan made ready for one back end, with its scratch memory. It belongs to one thread. */
typedef struct ncg_engine ncg_engine;

typedef struct {
    const char *name;
    /* Can it run on this machine with these settings? If so `about` says on what, else `error`
     * says why not. */
    neocog_status (*probe)(const ncg_settings *settings, char *about, size_t size,
                           ncg_error *error);
    /* Can it map this plan? It starts nothing. */
    neocog_status (*supports)(const ncg_plan *plan, ncg_error *error);
    /* The plan, its arrays and the settings' threads outlive the engine. */
    neocog_status (*prepare)(const ncg_plan *plan, const ncg_settings *settings,
                             ncg_engine **engine, ncg_error *error);
    /* Device memory is passed only to the GPU's back ends. */
    neocog_status (*run)(ncg_engine *engine, const ncg_job *job, ncg_error *error);
    /* Which kernels lead to the scores, in a few words. */
    const char *(*kernels)(const ncg_engine *engine);
    void (*release)(ncg_engine *engine);
} ncg_backend;

extern const ncg_backend ncg_backend_reference;
extern const ncg_backend ncg_backend_cpu;
/* In a build without CUDA these two exist, and `probe` and `prepare` say what is missing. */
extern const ncg_backend ncg_backend_cuda;
extern const ncg_backend ncg_backend_cuda_chapter;

#ifdef __cplusplus
}
#endif
#endif
