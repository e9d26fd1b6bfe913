/* The context, as the rest of the library sees it. */
#ifndef NCG_CONTEXT_H
#define NCG_CONTEXT_H

#include "kernels/backend.h"

struct neocog_context {
    ncg_error error;
    const ncg_backend *backend; /* NULL for auto */
    ncg_settings settings;      /* `threads` is never NULL */

    neocog_notice_fn notice;
    void *notice_user;
    neocog_progress_fn progress;
    void *progress_user;

    /* What `auto` goes by. */
    size_t faces_expected;
    double cpu_operations;
    bool gpu_failed;

    /* The last model that ran, held, and its engine. */
    neocog_model *model;
    const ncg_backend *engine_backend;
    ncg_engine *engine;
    const char *backend_used;
    char kernels_used[256];
};

/* Only the thread that owns the context may call these. */
void ncg_note(neocog_context *context, const char *format, ...) NCG_PRINTF(2, 3);
void ncg_warn(neocog_context *context, const char *format, ...) NCG_PRINTF(2, 3);
/* NEOCOG_CANCELLED, with its message, if the callback asks to stop. */
neocog_status ncg_progress(neocog_context *context, const char *task, size_t done, size_t total);

/* Prepares a plan on the context's back end, or on the one that would finish `faces` soonest. */
neocog_status ncg_start_engine(neocog_context *context, const ncg_plan *plan, size_t faces,
                               const ncg_backend **backend, ncg_engine **engine);

/* Runs a job through a model, keeping the engine for the next. */
neocog_status ncg_run(neocog_context *context, const neocog_model *model, const ncg_job *job);

#endif
