/* Dense linear algebra for training, the same to the last bit on any number of threads. */
#ifndef NCG_ALGEBRA_ALGEBRA_H
#define NCG_ALGEBRA_ALGEBRA_H

#include "base/memory.h"
#include "base/threads.h"

/* Row-major. `rows` and `columns` are those of the matrix meant, even if it is stored transposed.
 */
typedef struct {
    float *at;
    size_t rows, columns;
    size_t stride;
    bool transposed;
} ncg_matrix;

static inline ncg_matrix ncg_matrix_at(float *at, size_t rows, size_t columns)
{
    return (ncg_matrix){at, rows, columns, columns, false};
}

/* Zeros; test the arena's `failed`. */
static inline ncg_matrix ncg_matrix_take(ncg_arena *arena, size_t rows, size_t columns)
{
    return ncg_matrix_at(NCG_TAKE(arena, float, rows *columns), rows, columns);
}

static inline ncg_matrix ncg_transpose(ncg_matrix m)
{
    return (ncg_matrix){m.at, m.columns, m.rows, m.stride, !m.transposed};
}

static inline ncg_matrix ncg_rows(ncg_matrix m, size_t first, size_t count)
{
    m.at += first * (m.transposed ? 1 : m.stride);
    m.rows = count;
    return m;
}

static inline ncg_matrix ncg_columns(ncg_matrix m, size_t first, size_t count)
{
    return ncg_transpose(ncg_rows(ncg_transpose(m), first, count));
}

/* Of a matrix that is not transposed. */
static inline float *ncg_row(ncg_matrix m, size_t row)
{
    return m.at + row * m.stride;
}

float ncg_dot(const float *one, const float *other, size_t count);
/* to += factor · from */
void ncg_add_scaled(float *to, float factor, const float *from, size_t count);
void ncg_scale(float *values, float factor, size_t count);
/* Scales to length 1, unless all are zero, and returns the length before. */
float ncg_normalise(float *values, size_t count);
void ncg_normalise_rows(ncg_matrix rows);

typedef struct {
    const struct ncg_linalg *library;
    ncg_threads *threads;
    size_t lanes;  /* threads that may be in the library at once */
    bool reserved; /* they were set aside under a limit on memory */
    ncg_error *error;
} ncg_algebra;

/* Loads the library. Closing is safe after a failure too. */
neocog_status ncg_algebra_open(ncg_algebra *algebra, ncg_threads *threads, ncg_error *error);
void ncg_algebra_close(ncg_algebra *algebra);
const char *ncg_algebra_library(const ncg_algebra *algebra);

/* c = a·b, and c += factor·a·b. */
void ncg_multiply(const ncg_algebra *algebra, ncg_matrix c, ncg_matrix a, ncg_matrix b);
void ncg_multiply_add(const ncg_algebra *algebra, ncg_matrix c, float factor, ncg_matrix a,
                      ncg_matrix b);

/* Replaces a symmetric matrix by its eigenvectors, one a row, the smallest value first. */
neocog_status ncg_eigen(const ncg_algebra *algebra, ncg_matrix symmetric, float *values);
/* Replaces rows, no more of them than columns, by orthonormal ones with the same span. */
neocog_status ncg_orthonormalise(const ncg_algebra *algebra, ncg_matrix rows);
/* rows ← rows·positive⁻¹, for a positive definite matrix, which is overwritten. */
neocog_status ncg_solve(const ncg_algebra *algebra, ncg_matrix positive, ncg_matrix rows);

#endif
