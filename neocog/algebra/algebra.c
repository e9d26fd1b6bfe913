/* OpenBLAS gives different bits on one thread and on two, so it runs on one, over tiles of a fixed
 * size that our own threads share out. */
#include "neocog/algebra/algebra.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "neocog/algebra/library.h"

enum { TILE = 384, MAX_LANES = 16, MAX_BUFFERS = 48 };

float ncg_dot(const float *one, const float *other, size_t count)
{
    enum { WIDTH = 16 }; /* independent sums, which the compiler keeps in vectors */
    float sums[WIDTH] = {0};
    size_t i = 0;
    for (; i + WIDTH <= count; i += WIDTH) {
        for (size_t k = 0; k < WIDTH; k++) {
            sums[k] += one[i + k] * other[i + k];
        }
    }
    float sum = 0;
    for (; i < count; i++) {
        sum += one[i] * other[i];
    }
    for (size_t k = 0; k < WIDTH; k++) {
        sum += sums[k];
    }
    return sum;
}

void ncg_add_scaled(float *to, float factor, const float *from, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        to[i] += factor * from[i];
    }
}

void ncg_scale(float *values, float factor, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        values[i] *= factor;
    }
}

float ncg_normalise(float *values, size_t count)
{
    float length = sqrtf(ncg_dot(values, values, count));
    ncg_scale(values, length > 1e-15F ? 1 / length : 0, count);
    return length;
}

void ncg_normalise_rows(ncg_matrix rows)
{
    for (size_t row = 0; row < rows.rows; row++) {
        ncg_normalise(ncg_row(rows, row), rows.columns);
    }
}

/* For the whole process, and only under a limit on memory. */
static atomic_size_t buffers_mapped, lanes_reserved;

/* OpenBLAS tries for ever to map a buffer that does not fit. So it is made to map them here, each
 * just after there was seen to be room. Returns how many of `wanted` it has. */
static size_t map_buffers(const struct ncg_linalg *library, size_t wanted)
{
    size_t mapped = atomic_load(&buffers_mapped);
    if (wanted <= mapped) {
        return wanted;
    }
    void *buffers[MAX_BUFFERS];
    size_t count = 0;
    while (count < NCG_MIN(wanted, MAX_BUFFERS) &&
           (count < mapped || ncg_memory_has_room(NCG_BLAS_BUFFER_BYTES))) {
        buffers[count++] = library->take_buffer();
    }
    for (size_t i = 0; i < count; i++) {
        library->give_buffer(buffers[i]);
    }
    atomic_store(&buffers_mapped, count);
    /* So many fit only under a limit that is no danger. */
    return count == MAX_BUFFERS ? wanted : count;
}

static neocog_status reserve_lanes(ncg_algebra *algebra)
{
    size_t useful = NCG_MIN((size_t)ncg_threads_count(algebra->threads), MAX_LANES);
    size_t allowed = ncg_blas_buffers_allowed();
    size_t wanted = NCG_MAX(1, NCG_MIN(useful, allowed));
    size_t others = atomic_fetch_add(&lanes_reserved, wanted);
    size_t buffers = map_buffers(algebra->library, others + wanted);
    algebra->lanes = buffers > others ? buffers - others : 0;
    algebra->reserved = true;
    atomic_fetch_sub(&lanes_reserved, wanted - algebra->lanes);
    if (algebra->lanes == 0) {
        ncg_note_refused(NCG_BLAS_BUFFER_BYTES);
        return ncg_memory_was_for(algebra->error, ncg_fail_memory(algebra->error),
                                  "OpenBLAS's working buffer");
    }
    return NEOCOG_OK;
}

neocog_status ncg_algebra_open(ncg_algebra *algebra, ncg_threads *threads, ncg_error *error)
{
    *algebra = (ncg_algebra){.threads = threads, .lanes = MAX_LANES, .error = error};
    const void *table;
    NCG_TRY(ncg_module_load("linalg", NCG_LINALG_VERSION, "libopenblas-dev and liblapacke-dev",
                            &table, error));
    algebra->library = table;
    return ncg_memory_limit() == SIZE_MAX ? NEOCOG_OK : reserve_lanes(algebra);
}

void ncg_algebra_close(ncg_algebra *algebra)
{
    if (algebra->reserved) {
        atomic_fetch_sub(&lanes_reserved, algebra->lanes);
    }
    algebra->reserved = false;
    algebra->library = NULL;
}

const char *ncg_algebra_library(const ncg_algebra *algebra)
{
    return algebra->library->version();
}

typedef struct {
    const struct ncg_linalg *library;
    ncg_matrix c, a, b;
    float alpha, beta;
    size_t across, tiles;
    atomic_size_t next;
} product;

static size_t tiles_in(size_t count)
{
    return (count + TILE - 1) / TILE;
}

static void multiply_tiles(void *shared, size_t lane, int worker)
{
    (void)lane, (void)worker;
    product *p = shared;
    for (size_t tile; (tile = atomic_fetch_add(&p->next, 1)) < p->tiles;) {
        size_t top = tile / p->across * TILE;
        size_t left = tile % p->across * TILE;
        size_t rows = NCG_MIN(TILE, p->c.rows - top);
        size_t columns = NCG_MIN(TILE, p->c.columns - left);
        p->library->multiply(ncg_columns(ncg_rows(p->c, top, rows), left, columns), p->beta,
                             p->alpha, ncg_rows(p->a, top, rows), ncg_columns(p->b, left, columns));
    }
}

static void multiply(const ncg_algebra *algebra, ncg_matrix c, float beta, float alpha,
                     ncg_matrix a, ncg_matrix b)
{
    size_t across = tiles_in(c.columns);
    product p = {algebra->library, c, a, b, alpha, beta, across, across * tiles_in(c.rows), 0};
    algebra->library->enter();
    ncg_parallel(algebra->threads, NCG_MIN(p.tiles, algebra->lanes), multiply_tiles, &p);
    algebra->library->leave();
}

void ncg_multiply(const ncg_algebra *algebra, ncg_matrix c, ncg_matrix a, ncg_matrix b)
{
    multiply(algebra, c, 0, 1, a, b);
}

void ncg_multiply_add(const ncg_algebra *algebra, ncg_matrix c, float factor, ncg_matrix a,
                      ncg_matrix b)
{
    multiply(algebra, c, 1, factor, a, b);
}

/* Leaves the library after a factorisation of `matrix` that gave `info`. */
static neocog_status finish(const ncg_algebra *algebra, ncg_matrix matrix, int info)
{
    enum { LAPACKE_OUT_OF_MEMORY = -1010 };
    algebra->library->leave();
    if (info <= LAPACKE_OUT_OF_MEMORY) {
        return ncg_memory_was_for(algebra->error, ncg_fail_memory(algebra->error),
                                  "factorising a matrix of %zu by %zu", matrix.rows,
                                  matrix.columns);
    }
    if (info != 0) {
        return ncg_fail(algebra->error, NEOCOG_ERROR_DATA,
                        "LAPACK could not factorise a matrix made from these pictures (code %d); "
                        "try another seed, or more varied pictures",
                        info);
    }
    return NEOCOG_OK;
}

neocog_status ncg_eigen(const ncg_algebra *algebra, ncg_matrix symmetric, float *values)
{
    algebra->library->enter();
    return finish(algebra, symmetric, algebra->library->eigen(symmetric, values));
}

neocog_status ncg_orthonormalise(const ncg_algebra *algebra, ncg_matrix rows)
{
    float *scratch = malloc(rows.rows * sizeof *scratch);
    if (!scratch) {
        return ncg_fail_memory(algebra->error);
    }
    algebra->library->enter();
    neocog_status status = finish(algebra, rows, algebra->library->orthonormalise(rows, scratch));
    free(scratch);
    return status;
}

neocog_status ncg_solve(const ncg_algebra *algebra, ncg_matrix positive, ncg_matrix rows)
{
    algebra->library->enter();
    return finish(algebra, positive, algebra->library->solve(positive, rows));
}
