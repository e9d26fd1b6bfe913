/* The `linalg` module. LAPACK is column-major, so it sees our rows as its columns. */
#include <cblas.h>
#include <lapacke.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

#include "neocog/algebra/library.h"

/* OpenBLAS has one thread count for the whole process. It is 1 only while one of our operations
 * runs, and then the application has its own back. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int users;
static int threads_before;

static void enter(void)
{
    pthread_mutex_lock(&mutex);
    if (users++ == 0) {
        threads_before = openblas_get_num_threads();
        if (threads_before > 1) {
            openblas_set_num_threads(1);
        }
    }
    pthread_mutex_unlock(&mutex);
}

static void leave(void)
{
    pthread_mutex_lock(&mutex);
    /* A count that the application has set meanwhile stands. */
    if (--users == 0 && threads_before > 1 && openblas_get_num_threads() == 1) {
        openblas_set_num_threads(threads_before);
    }
    pthread_mutex_unlock(&mutex);
}

/* OpenBLAS exports these, but its headers do not promise them. */
void *blas_memory_alloc(int position) __attribute__((weak));
void blas_memory_free(void *buffer) __attribute__((weak));

static void *take_buffer(void)
{
    return blas_memory_alloc && blas_memory_free ? blas_memory_alloc(0) : NULL;
}

static void give_buffer(void *buffer)
{
    if (buffer) {
        blas_memory_free(buffer);
    }
}

static const char *version(void)
{
    return openblas_get_config();
}

static void multiply(ncg_matrix c, float beta, float alpha, ncg_matrix a, ncg_matrix b)
{
    cblas_sgemm(CblasRowMajor, a.transposed ? CblasTrans : CblasNoTrans,
                b.transposed ? CblasTrans : CblasNoTrans, (int)c.rows, (int)c.columns,
                (int)a.columns, alpha, a.at, (int)NCG_MAX(a.stride, 1), b.at,
                (int)NCG_MAX(b.stride, 1), beta, c.at, (int)c.stride);
}

/* LAPACK reports the size of its workspace as a float. Past 2²⁴ that may round down, and it then
 * refuses the workspace that it asked for. So large ones are sized here, by its documented formula.
 */
static int eigen(ncg_matrix symmetric, float *values)
{
    size_t n = symmetric.rows;
    size_t floats = 1 + 6 * n + 2 * n * n;
    size_t integers = 3 + 5 * n;
    if (floats <= 1 << 24) {
        return LAPACKE_ssyevd(LAPACK_COL_MAJOR, 'V', 'L', (int)n, symmetric.at,
                              (int)symmetric.stride, values);
    }
    float *work = floats <= INT_MAX ? malloc(floats * sizeof *work) : NULL;
    lapack_int *integer_work = malloc(integers * sizeof *integer_work);
    int info = work && integer_work
                   ? LAPACKE_ssyevd_work(LAPACK_COL_MAJOR, 'V', 'L', (int)n, symmetric.at,
                                         (int)symmetric.stride, values, work, (int)floats,
                                         integer_work, (int)integers)
                   : LAPACK_WORK_MEMORY_ERROR;
    free(work);
    free(integer_work);
    return info;
}

static int orthonormalise(ncg_matrix rows, float *scratch)
{
    int length = (int)rows.columns;
    int count = (int)rows.rows;
    int info = LAPACKE_sgeqrf(LAPACK_COL_MAJOR, length, count, rows.at, (int)rows.stride, scratch);
    return info != 0 ? info
                     : LAPACKE_sorgqr(LAPACK_COL_MAJOR, length, count, count, rows.at,
                                      (int)rows.stride, scratch);
}

static int solve(ncg_matrix positive, ncg_matrix rows)
{
    return LAPACKE_sposv(LAPACK_COL_MAJOR, 'L', (int)positive.rows, (int)rows.rows, positive.at,
                         (int)positive.stride, rows.at, (int)rows.stride);
}

NCG_MODULE_TABLE struct ncg_linalg neocog_module = {{NCG_LINALG_VERSION, "OpenBLAS"},
                                                    enter,
                                                    leave,
                                                    take_buffer,
                                                    give_buffer,
                                                    version,
                                                    multiply,
                                                    eigen,
                                                    orthonormalise,
                                                    solve};
