/* A context's settings, and how it talks to the caller. */
#include "neocog/context/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { MAX_DEVICE = 1023 };

const char *neocog_version(void)
{
    return NEOCOG_VERSION;
}

neocog_context *neocog_context_new(void)
{
    neocog_context *context = calloc(1, sizeof *context);
    if (context) {
        context->backend_used = "";
        context->processors = ncg_processors();
        context->settings.threads = ncg_threads_new(0);
        if (!context->settings.threads) {
            free(context);
            return NULL;
        }
    }
    return context;
}

static void drop_graphs(neocog_context *context)
{
    if (context->graphs) {
        context->free_graphs(context->graphs);
        context->graphs = NULL;
    }
}

void neocog_context_free(neocog_context *context)
{
    if (context) {
        ncg_drop_engine(context);
        drop_graphs(context);
        ncg_threads_free(context->settings.threads);
        free(context);
    }
}

const char *neocog_error(const neocog_context *context)
{
    return context->error.text;
}

/* The value's place among `choices`, which end with NULL. */
static neocog_status choose(neocog_context *context, const char *name, const char *value,
                            const char *const *choices, int *place)
{
    char listed[256] = "";
    for (*place = 0; choices[*place]; ++*place) {
        if (strcmp(value, choices[*place]) == 0) {
            return NEOCOG_OK;
        }
        size_t used = strlen(listed);
        snprintf(listed + used, sizeof listed - used, "%s%s", used ? ", " : "", choices[*place]);
    }
    return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                    "%s cannot be \"%.60s\"; choose from: %s", name, value, listed);
}

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

static neocog_status read_count(neocog_context *context, const char *name, const char *value,
                                int most, int *count)
{
    char *end;
    long number = strtol(value, &end, 10);
    if (end == value || *end || number < 0 || number > most) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "%s cannot be \"%.60s\"; give a whole number from 0 to %d", name, value,
                        most);
    }
    *count = (int)number;
    return NEOCOG_OK;
}

static neocog_status set_backend(neocog_context *context, const char *value)
{
    const char *names[NCG_BACKENDS + 2] = {"auto"};
    for (int i = 0; i < NCG_BACKENDS; i++) {
        names[i + 1] = ncg_backends[i]->name;
    }
    int place;
    NCG_TRY(choose(context, "backend", value, names, &place));
    context->backend = place > 0 ? ncg_backends[place - 1] : NULL;
    return NEOCOG_OK;
}

static neocog_status set_threads(neocog_context *context, const char *value)
{
    int count;
    NCG_TRY(read_count(context, "threads", value, NCG_MAX_THREADS, &count));
    ncg_threads *threads = ncg_threads_new(count);
    if (!threads) {
        return ncg_fail_memory(&context->error);
    }
    ncg_threads_free(context->settings.threads);
    context->settings.threads = threads;
    return NEOCOG_OK;
}

neocog_status neocog_set(neocog_context *context, const char *name, const char *value)
{
    enum { BACKEND, THREADS, DEVICE, KERNELS, PRECISION, ISA, OVERWRITE };
    if (!name || !value) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "neocog_set needs a name and a value");
    }
    int setting;
    NCG_TRY(
        choose(context, "a setting's name", name,
               CHOICES("backend", "threads", "device", "kernels", "precision", "isa", "overwrite"),
               &setting));
    int place;
    if (setting == OVERWRITE) {
        NCG_TRY(choose(context, name, value, CHOICES("yes", "no"), &place));
        context->keep_files = place == 1;
        return NEOCOG_OK;
    }
    ncg_drop_engine(context);
    drop_graphs(context);
    context->gpu_failed = false;
    ncg_settings *settings = &context->settings;
    switch (setting) {
    case BACKEND:
        return set_backend(context, value);
    case THREADS:
        return set_threads(context, value);
    case DEVICE:
        return read_count(context, name, value, MAX_DEVICE, &settings->device);
    case KERNELS:
        NCG_TRY(choose(context, name, value, CHOICES("fused", "general"), &place));
        settings->general = place == 1;
        return NEOCOG_OK;
    case PRECISION:
        NCG_TRY(choose(context, name, value, CHOICES("fast", "fp32"), &place));
        settings->fp32 = place == 1;
        return NEOCOG_OK;
    default:
        NCG_TRY(
            choose(context, name, value, CHOICES("auto", "avx512", "avx2", "portable"), &place));
        settings->isa = (ncg_isa)place;
        return NEOCOG_OK;
    }
}

void neocog_on_notice(neocog_context *context, neocog_notice_fn callback, void *user)
{
    context->notice = callback;
    context->notice_user = user;
}

void neocog_on_progress(neocog_context *context, neocog_progress_fn callback, void *user)
{
    context->progress = callback;
    context->progress_user = user;
}

void ncg_notify(neocog_context *context, neocog_notice_kind kind, const char *format, ...)
{
    if (context->notice) {
        char text[NCG_MESSAGE_BYTES];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(text, sizeof text, format, arguments);
        va_end(arguments);
        context->notice(context->notice_user, kind, text);
    }
}

neocog_status ncg_progress(neocog_context *context, const char *task, size_t done, size_t total)
{
    if (context->progress && context->progress(context->progress_user, task, done, total) != 0) {
        return ncg_fail(&context->error, NEOCOG_CANCELLED, "stopped while %s", task);
    }
    return NEOCOG_OK;
}

void ncg_warn_of_losses(neocog_context *context, const ncg_output *output)
{
    if (output->not_kept) {
        ncg_warn(context,
                 "%s: saved, but its %s could not be kept; check that those who use it still can",
                 output->path, output->not_kept);
    }
    if (output->other_names > 0) {
        ncg_warn(context,
                 "%s: saved as a new file, so %zu other hard link%s the earlier contents; link "
                 "again, or use a symbolic link",
                 output->path, output->other_names,
                 output->other_names == 1 ? " to it keeps" : "s to it keep");
    }
}

neocog_status ncg_finish_output(neocog_context *context, ncg_output *output)
{
    output->only_new = context->keep_files;
    NCG_TRY(ncg_output_commit(output, &context->error));
    ncg_warn_of_losses(context, output);
    return NEOCOG_OK;
}
