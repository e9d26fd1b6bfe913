#include "tests/support/harness.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

static char root[256];
static char folder[512];
static int skipped;

void skip_tests(const char *what, const char *why)
{
    printf("skipped: %s (%s)\n", what, why);
    fflush(stdout);
    skipped++;
}

/* Asked in a child, because CUDA would not survive the fork that starts each test. */
bool backend_runs_here(const char *what, const ncg_backend *backend, const ncg_settings *settings)
{
    enum { CANNOT_RUN = 77 };
    pid_t child = fork();
    if (child == 0) {
        char about[256];
        ncg_error why;
        if (backend->probe(settings, about, sizeof about, &why) == NEOCOG_OK) {
            _exit(0);
        }
        skip_tests(what, why.text);
        _exit(CANNOT_RUN);
    }
    int status = 0;
    waitpid(child, &status, 0);
    bool refused = WIFEXITED(status) && WEXITSTATUS(status) == CANNOT_RUN;
    skipped += refused;
    return !refused;
}

static void make_scratch(void)
{
    snprintf(folder, sizeof folder, "%s/XXXXXX", root);
    ck_assert_ptr_nonnull(mkdtemp(folder));
}

const char *scratch_path(const char *name)
{
    static char paths[16][PATH_MAX];
    static unsigned next;
    char *path = paths[next++ % NCG_COUNT(paths)];
    snprintf(path, PATH_MAX, "%s/%s", folder, name);
    return path;
}

const char *scratch_file(const char *name, const void *bytes, size_t count)
{
    const char *path = scratch_path(name);
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%.*s", (int)(strrchr(path, '/') - path), path);
    ncg_error error;
    ck_assert_msg(ncg_make_folders(parent, &error) == NEOCOG_OK &&
                      ncg_write_file(path, bytes, count, &error) == NEOCOG_OK,
                  "%s", error.text);
    return path;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk)
{
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

int main(void)
{
    const char *temporary = getenv("TMPDIR");
    snprintf(root, sizeof root, "%s/neocog-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(root)) {
        perror(root);
        return EXIT_FAILURE;
    }
    const char *name = program_invocation_short_name;
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, 300);
    tcase_add_checked_fixture(tests, make_scratch, NULL);
    add_tests(tests);
    Suite *suite = suite_create(name);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    printf("%s: %d passed, %d failed, %d skipped\n", name, srunner_ntests_run(runner) - failed,
           failed, skipped);
    srunner_free(runner);
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
