/* Optional libraries sit behind modules, which are loaded only when a run needs them.
 *
 * Module NAME is the file neocog-NAME.so. It exports one table, `neocog_module`, which begins with
 * an ncg_module. It is looked for in `modules/`, `neocog-modules/` and `../lib/neocog-modules/`
 * from the program or library that holds this code, and then where `make install` puts it. */
#ifndef NCG_BASE_MODULE_H
#define NCG_BASE_MODULE_H

#include "base/error.h"

#ifdef __cplusplus
#define NCG_MODULE_TABLE extern "C" __attribute__((visibility("default"))) const
extern "C" {
#else
#define NCG_MODULE_TABLE __attribute__((visibility("default"))) const
#endif

typedef struct {
    uint32_t version;    /* of this kind of table: raise it whenever the table changes */
    const char *library; /* what the module wraps, for `info` */
} ncg_module;

/* Gives the module's table, which stays loaded. Any thread may call this. `name` is kept, so give a
 * literal. `package` names the Debian package that the module is built from, for the message when
 * it is missing. NEOCOG_ERROR_MEMORY means that it is there, but does not fit. */
neocog_status ncg_module_load(const char *name, uint32_t version, const char *package,
                              const void **table, ncg_error *error);

/* OpenBLAS maps this much for each thread that works in it. Under a limit on memory, a quarter of
 * the limit may go to such buffers. */
enum { NCG_BLAS_BUFFER_BYTES = 129 << 20 };

static inline size_t ncg_blas_buffers_allowed(void)
{
    return ncg_memory_limit() / 4 / NCG_BLAS_BUFFER_BYTES;
}

#ifdef __cplusplus
}
#endif
#endif
