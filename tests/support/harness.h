/* What every Check program shares. Each tests/test_NAME.c defines add_tests(). */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include <check.h>

#include "kernels/neocognitron/backend.h"
#include "neocog/neocog.h"

/* Adds the program's tests. Each runs in a process of its own. */
void add_tests(TCase *tests);

/* Call from add_tests() in place of adding tests that cannot run here. */
void skip_tests(const char *what, const char *why);

/* Call from add_tests(): whether the back end can run here. If not, `what` is skipped. */
bool backend_runs_here(const char *what, const ncg_backend *backend, const ncg_settings *settings);

/* A path in a folder that is this test's alone and is removed afterwards. The text is good for the
 * next 15 calls. */
const char *scratch_path(const char *name);

/* Writes a file at scratch_path(name), making its folders, and returns the path. */
const char *scratch_file(const char *name, const void *bytes, size_t count);

#define assert_ok(context, call)                                                                   \
    do {                                                                                           \
        neocog_status asserted = (call);                                                           \
        ck_assert_msg(asserted == NEOCOG_OK, "%s: %s", #call, neocog_error(context));              \
    } while (0)

#define assert_contains(text, part)                                                                \
    ck_assert_msg(strstr((text), (part)) != NULL, "\"%s\" lacks \"%s\"", (text), (part))

#endif
