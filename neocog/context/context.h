/* The context, as the rest of the library sees it. */
#ifndef NCG_CONTEXT_CONTEXT_H
#define NCG_CONTEXT_CONTEXT_H

#include "base/file.h"
#include "kernels/neocognitron/backend.h"
#include "neocog/neocog.h"

/* A plan prepared on a back end. */
typedef struct {
    const ncg_backend *backend;
    ncg_engine *engine;
} ncg_runner;

struct neocog_context {
    ncg_error error;
    const ncg_backend *backend; /* NULL for auto */
    ncg_settings settings;      /* `threads` is never NULL */

    neocog_notice_fn notice;
    void *notice_user;
    neocog_progress_fn progress;
    void *progress_user;
    bool warned_of_accents; /* by ncg_check_name() */

    bool keep_files;      /* the setting `overwrite` is `no` */
    bool batch_invariant; /* for neocog_recognize()'s jobs: a scan's batches depend on timing */

    /* What `auto` goes by. */
    int processors;
    size_t faces_expected;
    double cpu_operations;
    bool gpu_failed;

    /* The last model that ran, held, and its engine. Whoever holds it says how it is let go. */
    neocog_model *model;
    void (*free_model)(neocog_model *model);
    ncg_runner runner;
    const char *backend_used;
    char kernels_used[256];

    /* The graphs that it has prepared, or NULL. Whoever makes them says how they are freed. */
    struct ncg_graphs *graphs;
    void (*free_graphs)(struct ncg_graphs *graphs);

    /* NULL, or the crew that it belongs to (graph/crew.h), which runs its ncg_graph_jobs. */
    struct ncg_crew *crew;
    neocog_status (*run_in_crew)(neocog_context *context, void *prepared, const void *job);
    /* NULL, or for a member of a crew on the GPU, its photo there (picture/gpu_photo.h). */
    struct ncg_gpu_photo *gpu_photo;
};

/* Only the thread that owns the context may call these. */
void ncg_notify(neocog_context *context, neocog_notice_kind kind, const char *format, ...)
    NCG_PRINTF(3, 4);
#define ncg_note(context, ...) ncg_notify((context), NEOCOG_NOTE, __VA_ARGS__)
#define ncg_warn(context, ...) ncg_notify((context), NEOCOG_WARNING, __VA_ARGS__)
/* NEOCOG_CANCELLED, with its message, if the callback asks to stop. */
neocog_status ncg_progress(neocog_context *context, const char *task, size_t done, size_t total);

/* Warns of what a committed file could not take over from the one that it replaced. */
void ncg_warn_of_losses(neocog_context *context, const ncg_output *output);
/* Commits a user's file as the setting `overwrite` allows, and warns likewise. */
neocog_status ncg_finish_output(neocog_context *context, ncg_output *output);

enum { NCG_BACKENDS = 4 };
extern const ncg_backend *const ncg_backends[NCG_BACKENDS];
/* The back ends and the devices, for neocog_list_parts(). */
void ncg_list_backend_parts(const char *kind, neocog_part_fn callback, void *user);

/* Whether to try the GPU for a batch of `count` items, of `each` operations. */
bool ncg_wants_gpu(neocog_context *context, double each, size_t count, neocog_memory memory);

/* Whether the back end is `auto`, and there is a GPU that would do so many operations sooner than
 * the CPU, its start included. */
bool ncg_gpu_is_worth_starting(neocog_context *context, double operations);

/* Prepares a plan on the context's back end, or on the one that would finish `faces` soonest. */
neocog_status ncg_runner_start(neocog_context *context, const ncg_plan *plan, size_t faces,
                               ncg_runner *runner);
/* The same, where the caller says whether `auto` should try the GPU. */
neocog_status ncg_runner_start_on(neocog_context *context, const ncg_plan *plan, bool try_gpu,
                                  ncg_runner *runner);
bool ncg_runner_on_gpu(const ncg_runner *runner);
neocog_status ncg_runner_run(neocog_context *context, const ncg_runner *runner, const ncg_job *job);
/* Runs crops in host memory to a layer. */
neocog_status ncg_runner_cells(neocog_context *context, const ncg_runner *runner,
                               const uint8_t *crops, size_t count, int layer, float *cells);
void ncg_runner_stop(ncg_runner *runner);

/* Lets go of the last model that ran, and of its engine. */
void ncg_drop_engine(neocog_context *context);

#endif
