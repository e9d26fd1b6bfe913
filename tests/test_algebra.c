/* Sharing OpenBLAS with an application that uses it too, and its limits. */
#include <dlfcn.h>
#include <stdlib.h>

#include "neocog/algebra/algebra.h"
#include "tests/support/harness.h"
#include "tests/support/orl.h"

#define OPENBLAS "libopenblas.so.0"

static int (*get_threads)(void);
static void (*set_threads)(int count);

static void find_openblas(void)
{
    void *library = dlopen(OPENBLAS, RTLD_NOW);
    ck_assert_ptr_nonnull(library);
    *(void **)&get_threads = dlsym(library, "openblas_get_num_threads");
    *(void **)&set_threads = dlsym(library, "openblas_set_num_threads");
}

START_TEST(loading_it_first_leaves_it_the_threads_asked_for)
{
    setenv("OPENBLAS_NUM_THREADS", "2", 1);
    ncg_algebra algebra;
    ncg_error error;
    ck_assert_msg(ncg_algebra_open(&algebra, NULL, &error) == NEOCOG_OK, "%s", error.text);
    ncg_algebra_close(&algebra);
    find_openblas();
    ck_assert_int_eq(get_threads(), NCG_MIN(2, ncg_processors()));
}
END_TEST

static int check_threads(void *expected, const char *task, size_t done, size_t total)
{
    (void)task, (void)done, (void)total;
    ck_assert_int_eq(get_threads(), *(int *)expected);
    return 0;
}

START_TEST(its_thread_count_stays_and_changes_no_bit)
{
    find_openblas();
    neocog_context *context = neocog_context_new();
    neocog_faces *faces = orl_faces(context, 1, 3, 1, 2);
    ncg_buffer files[2];
    for (int count = 1; count <= 2; count++) {
        set_threads(count);
        neocog_on_progress(context, check_threads, &count);
        neocog_model *model = trained(context, faces, small_robust());
        ck_assert_int_eq(get_threads(), count);
        files[count - 1] = saved_bytes(context, model);
        neocog_model_free(model);
    }
    ck_assert(same_bytes(files[0], files[1]));
    ncg_buffer_release(&files[0]);
    ncg_buffer_release(&files[1]);
    neocog_faces_free(faces);
    neocog_context_free(context);
}
END_TEST

/* The least size whose workspace a float cannot count. */
START_TEST(a_large_matrix_has_eigenvalues)
{
    enum { SIZE = 2895 };
    ncg_algebra algebra;
    ncg_error error;
    ncg_arena arena = {0};
    ncg_matrix matrix = ncg_matrix_take(&arena, SIZE, SIZE);
    float *values = NCG_TAKE(&arena, float, SIZE);
    for (size_t i = 0; i < SIZE; i++) {
        ncg_row(matrix, i)[i] = (float)(i + 1);
    }
    ck_assert_msg(ncg_algebra_open(&algebra, NULL, &error) == NEOCOG_OK, "%s", error.text);
    ck_assert_msg(ncg_eigen(&algebra, matrix, values) == NEOCOG_OK, "%s", error.text);
    ck_assert_float_eq_tol(values[SIZE - 1], SIZE, 0.01);
    ncg_algebra_close(&algebra);
    ncg_arena_release(&arena);
}
END_TEST

void add_tests(TCase *tests)
{
    /* Loading it here, to ask, would spoil the first test. */
    if (system("PATH=$PATH:/sbin ldconfig -p | grep -q " OPENBLAS " && ! ls -l /etc/alternatives "
               "2>/dev/null | grep -q openblas-serial") != 0) {
        skip_tests("sharing OpenBLAS", "the system has no " OPENBLAS " with threads");
        return;
    }
    tcase_add_test(tests, loading_it_first_leaves_it_the_threads_asked_for);
    tcase_add_test(tests, its_thread_count_stays_and_changes_no_bit);
    tcase_add_test(tests, a_large_matrix_has_eigenvalues);
}
