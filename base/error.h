/* A failure's message, on its way to the caller. */
#ifndef NCG_BASE_ERROR_H
#define NCG_BASE_ERROR_H

#include <errno.h>

#include "base/status.h"

#ifdef __cplusplus
extern "C" {
#endif

#define NCG_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

enum { NCG_MESSAGE_BYTES = 2048 };

/* An errno value that open() never gives, for a pipe or a device where a file must be. */
enum { NCG_NOT_A_FILE = ESPIPE };

/* By habit "FILE: cause; remedy", in lower case and without a full stop. */
typedef struct {
    char text[NCG_MESSAGE_BYTES];
} ncg_error;

/* The arguments may include error->text itself, to put a file's name before an earlier message. */
void ncg_set_error(ncg_error *error, const char *format, ...) NCG_PRINTF(2, 3);
/* "PATH: cannot ACTION: reason; remedy" for errno value `code`. */
void ncg_set_system_error(ncg_error *error, const char *path, const char *action, int code);
/* "out of memory: ...", with the size that was refused and the limit in force, where known. */
void ncg_set_memory_error(ncg_error *error);
/* Tells this thread's next memory error how much was asked for. */
void ncg_note_refused(size_t bytes);
/* Returns `status`. If that is the memory error, it first puts before the message what was too
 * large: "training on 400 pictures", say. */
neocog_status ncg_memory_was_for(ncg_error *error, neocog_status status, const char *format, ...)
    NCG_PRINTF(3, 4);
/* The least of `ulimit -v` and `ulimit -d` in bytes, or SIZE_MAX. */
size_t ncg_memory_limit(void);

/* These set the message and yield the status. As macros, they let an analyser see which. */
#define ncg_fail(error, status, ...) (ncg_set_error((error), __VA_ARGS__), (status))
#define ncg_fail_system(error, path, action, code)                                                 \
    (ncg_set_system_error((error), (path), (action), (code)), NEOCOG_ERROR_IO)
#define ncg_fail_memory(error) (ncg_set_memory_error(error), NEOCOG_ERROR_MEMORY)

/* Returns a failure to the caller. For functions that have nothing to release. */
#define NCG_TRY(call)                                                                              \
    do {                                                                                           \
        neocog_status ncg_tried = (call);                                                          \
        if (ncg_tried != NEOCOG_OK) {                                                              \
            return ncg_tried;                                                                      \
        }                                                                                          \
    } while (0)

#ifdef __cplusplus
}
#endif
#endif
