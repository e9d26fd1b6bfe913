#include "base/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/threads.h"

static char home[PATH_MAX]; /* the folder of the program or library that holds this code */

/* At start-up, because a relative path is only good until the working folder changes. */
__attribute__((constructor)) static void find_home(void)
{
    Dl_info info;
    struct link_map *map = NULL;
    bool in_library = dladdr1(home, &info, (void **)&map, RTLD_DL_LINKMAP) && map->l_name[0];
    // NOLINTNEXTLINE(performance-no-int-to-ptr): how the kernel passes it, where /proc is missing
    const char *started_as = (const char *)getauxval(AT_EXECFN);
    if (realpath(in_library ? map->l_name : "/proc/self/exe", home) ||
        (!in_library && started_as && realpath(started_as, home))) {
        *strrchr(home, '/') = '\0';
    } else {
        home[0] = '\0';
    }
}

static bool find_module(const char *name, char path[PATH_MAX])
{
    static const char *const near_home[] = {"modules", "neocog-modules", "../lib/neocog-modules"};
    for (size_t i = 0; home[0] && i < NCG_COUNT(near_home); i++) {
        if (snprintf(path, PATH_MAX, "%s/%s/neocog-%s.so", home, near_home[i], name) < PATH_MAX &&
            access(path, F_OK) == 0) {
            return true;
        }
    }
    return snprintf(path, PATH_MAX, "%s/neocog-%s.so", NCG_MODULE_FOLDER, name) < PATH_MAX &&
           access(path, F_OK) == 0;
}

static void *open_library(const char *path)
{
    return dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
}

static void *open_on_one_processor(const char *path)
{
    cpu_set_t allowed;
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET(sched_getcpu(), &here);
    bool confined = sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
                    sched_setaffinity(0, sizeof here, &here) == 0;
    void *library = open_library(path);
    if (confined) {
        sched_setaffinity(0, sizeof allowed, &allowed);
    }
    return library;
}

/* OpenBLAS, which OpenCV links too, starts a thread for each processor that it sees as it loads.
 * Each maps a buffer, and tries for ever if it cannot. Where they might not fit, it is shown one
 * processor. Elsewhere it is not, for the application would be left with one thread too. */
static neocog_status open_module(const char *name, const char *path, const char *package,
                                 void **library, ncg_error *error)
{
    size_t limit = ncg_memory_limit();
    size_t processors = (size_t)ncg_processors();
    size_t ample = (processors + 2) * NCG_BLAS_BUFFER_BYTES; /* the libraries take some too */
    bool tight = limit != SIZE_MAX &&
                 (processors > ncg_blas_buffers_allowed() || !ncg_memory_has_room(ample));
    *library = tight ? open_on_one_processor(path) : open_library(path);
    if (*library) {
        return NEOCOG_OK;
    }
    const char *reason = dlerror();
    if (limit != SIZE_MAX && (strstr(reason, " map ") || strstr(reason, " allocate "))) {
        ncg_set_memory_error(error);
        return ncg_fail(error, NEOCOG_ERROR_MEMORY, "loading the %s module and its libraries: %s",
                        name, error->text);
    }
    return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED, "the %s module does not load (%s); install %s",
                    name, reason, package);
}

/* The modules loaded so far. The list only grows, and has no lock that fork() could leave held. */
typedef struct loaded {
    const char *name;
    const ncg_module *module;
    struct loaded *next;
} loaded;

static _Atomic(loaded *) latest;

static const ncg_module *find_loaded(const char *name, uint32_t version)
{
    for (const loaded *one = atomic_load(&latest); one; one = one->next) {
        if (strcmp(one->name, name) == 0 && one->module->version == version) {
            return one->module;
        }
    }
    return NULL;
}

/* One that finds no place is only looked for again. */
static void remember(const char *name, const ncg_module *module)
{
    static loaded places[64];
    static atomic_size_t taken;
    size_t place = atomic_fetch_add(&taken, 1);
    if (place < NCG_COUNT(places)) {
        loaded *added = &places[place];
        *added = (loaded){name, module, atomic_load(&latest)};
        while (!atomic_compare_exchange_weak(&latest, &added->next, added)) {
        }
    }
}

neocog_status ncg_module_load(const char *name, uint32_t version, const char *package,
                              const void **table, ncg_error *error)
{
    *table = find_loaded(name, version);
    if (*table) {
        return NEOCOG_OK;
    }
    char path[PATH_MAX];
    if (!find_module(name, path)) {
        return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                        "this build has no %s module; install %s and build neocog again", name,
                        package);
    }
    void *library;
    NCG_TRY(open_module(name, path, package, &library, error));
    const ncg_module *module = dlsym(library, "neocog_module");
    if (!module || module->version != version) {
        dlclose(library);
        return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                        "%s: made for another version of neocog; build or install both together",
                        path);
    }
    remember(name, module);
    *table = module;
    return NEOCOG_OK;
}
