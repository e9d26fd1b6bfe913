/* Optional libraries sit behind modules, which are loaded only when a run needs them.
 *
 * Module NAME is the file neocog-NAME.so. It exports one table, `neocog_module`, which begins with
 * an ncg_module. It is looked for in `modules/`, `neocog-modules/` and `../lib/neocog-modules/`
 * from the program or library that holds this code, and then where `make install` puts it. */
#ifndef NCG_BASE_MODULE_H
#define NCG_BASE_MODULE_H

#include "neocog/base/error.h"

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
 * it is missing. */
neocog_status ncg_module_load(const char *name, uint32_t version, const char *package,
                              const void **table, ncg_error *error);

#ifdef __cplusplus
}
#endif
#endif
