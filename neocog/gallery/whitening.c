/* With uᵢ and σᵢ the strongest right singular vectors and values of the residuals R, W multiplies
 * the part along uᵢ by gainᵢ = (1 + σᵢ²/λ)^−½ and leaves the rest. Written with
 * basisᵢ = sqrt(1 − gainᵢ²)·uᵢ:
 *
 *     W·f = f − Σ basisᵢ·(basisᵢ·f) / (1 + gainᵢ)        |W·f|² = |f|² − Σ (basisᵢ·f)²
 *
 * A person's template is their whitened mean z turned away from the rivals' by ridge regression:
 *
 *     t = z − Zᵀ(Z·Zᵀ + ridge·I)⁻¹·Z·z,  scaled to length 1
 *
 * which has the same direction whether or not z is itself among the rivals. */
#include "neocog/gallery/whitening.h"

#include <math.h>
#include <string.h>

#include "base/half.h"

enum { OVERSAMPLING = 10, POWER_STEPS = 2 };

/* Below this share of the largest, a squared singular value is rounding. */
static const float LEAST_VALUE = 1e-5F;

void ncg_to_halves(uint16_t *halves, const float *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        halves[i] = ncg_half_from_float(values[i]);
    }
}

void ncg_from_halves(float *values, const uint16_t *halves, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        values[i] = ncg_half_to_float(halves[i]);
    }
}

void ncg_scale_halves(uint16_t *halves, float factor, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        halves[i] = ncg_half_from_float(factor * ncg_half_to_float(halves[i]));
    }
}

static neocog_status allocate(ncg_whitening *whitening, const ncg_algebra *algebra, size_t rank,
                              size_t features)
{
    *whitening = (ncg_whitening){.algebra = algebra};
    ncg_arena *arena = &whitening->arena;
    whitening->mean = NCG_TAKE(arena, float, features);
    whitening->basis = ncg_matrix_take(arena, rank, features);
    whitening->gain = NCG_TAKE(arena, float, rank);
    whitening->scratch =
        NCG_TAKE(arena, float, NCG_WHITENING_BLOCK *(rank + 2 * NCG_WHITENING_BLOCK));
    return arena->failed ? ncg_fail_memory(algebra->error) : NEOCOG_OK;
}

static void zero_columns(ncg_matrix m, const bool *unused)
{
    for (size_t row = 0; row < m.rows; row++) {
        for (size_t column = 0; column < m.columns; column++) {
            ncg_row(m, row)[column] *= unused[column] ? 0 : 1;
        }
    }
}

/* Randomised SVD: P = Q·R, for orthonormal rows Q near R's strongest left singular vectors. */
static neocog_status project(const ncg_algebra *algebra, ncg_matrix residuals, const bool *unused,
                             ncg_random *random, ncg_matrix q, ncg_matrix p)
{
    for (size_t i = 0; i < q.rows * q.columns; i++) {
        q.at[i] = ncg_random_unit(random) - 0.5F;
    }
    for (int step = 0;; step++) {
        zero_columns(q, unused);
        ncg_multiply(algebra, p, q, residuals);
        if (step == POWER_STEPS) {
            return NEOCOG_OK;
        }
        ncg_multiply(algebra, q, p, ncg_transpose(residuals));
        zero_columns(q, unused);
        NCG_TRY(ncg_orthonormalise(algebra, q));
    }
}

static double mean_squared_length(ncg_matrix residuals, const bool *unused)
{
    double total = 0;
    double used = 0;
    for (size_t i = 0; i < residuals.rows; i++) {
        if (!unused[i]) {
            total += ncg_dot(ncg_row(residuals, i), ncg_row(residuals, i), residuals.columns);
            used++;
        }
    }
    return total / used;
}

static neocog_status find_basis(ncg_whitening *whitening, double lambda, ncg_matrix residuals,
                                const bool *unused, size_t tried, ncg_random *random,
                                ncg_arena *scratch)
{
    const ncg_algebra *algebra = whitening->algebra;
    ncg_matrix q = ncg_matrix_take(scratch, tried, residuals.rows);
    ncg_matrix p = ncg_matrix_take(scratch, tried, residuals.columns);
    ncg_matrix vectors = ncg_matrix_take(scratch, tried, tried);
    float *values = NCG_TAKE(scratch, float, tried);
    if (scratch->failed) {
        return ncg_fail_memory(algebra->error);
    }
    NCG_TRY(project(algebra, residuals, unused, random, q, p));
    ncg_multiply(algebra, vectors, p, ncg_transpose(p));
    NCG_TRY(ncg_eigen(algebra, vectors, values));
    ncg_matrix *basis = &whitening->basis;
    while (basis->rows > 0 && values[tried - basis->rows] <= LEAST_VALUE * values[tried - 1]) {
        basis->rows--;
    }
    size_t first = tried - basis->rows;
    for (size_t i = 0; i < basis->rows; i++) {
        double squared = values[first + i];
        whitening->gain[i] = (float)sqrt(lambda / (lambda + squared));
        ncg_scale(ncg_row(vectors, first + i), (float)(1 / sqrt(lambda + squared)), tried);
    }
    ncg_multiply(algebra, *basis, ncg_rows(vectors, first, basis->rows), p);
    /* Templates must be made with the very basis that the plan will hold. */
    for (size_t i = 0; i < basis->rows * basis->columns; i++) {
        basis->at[i] = ncg_half_to_float(ncg_half_from_float(basis->at[i]));
    }
    return NEOCOG_OK;
}

neocog_status ncg_whitening_fit(ncg_whitening *whitening, const ncg_algebra *algebra,
                                const ncg_enrolment *enrolment, ncg_matrix residuals,
                                const bool *unused, size_t freedom, ncg_random *random)
{
    size_t most = NCG_MIN(freedom, residuals.columns);
    double spread = mean_squared_length(residuals, unused);
    size_t rank = spread > 1e-12 ? NCG_MIN((size_t)enrolment->rank, most) : 0;
    NCG_TRY(allocate(whitening, algebra, rank, residuals.columns));
    if (rank == 0) {
        return NEOCOG_OK;
    }
    ncg_arena scratch = {0};
    neocog_status status = find_basis(whitening, enrolment->lambda * spread, residuals, unused,
                                      NCG_MIN(rank + OVERSAMPLING, most), random, &scratch);
    ncg_arena_release(&scratch);
    return status;
}

neocog_status ncg_whitening_load(ncg_whitening *whitening, const ncg_algebra *algebra,
                                 const neocog_model *model)
{
    const ncg_gallery *gallery = &model->gallery;
    size_t rank = (size_t)gallery->rank;
    size_t features = neocog_model_features(model);
    NCG_TRY(allocate(whitening, algebra, rank, features));
    memcpy(whitening->mean, gallery->mean, features * sizeof(float));
    memcpy(whitening->gain, gallery->gain, rank * sizeof(float));
    ncg_from_halves(whitening->basis.at, gallery->basis, rank * features);
    return NEOCOG_OK;
}

void ncg_whitening_store(const ncg_whitening *whitening, ncg_gallery *gallery)
{
    ncg_matrix basis = whitening->basis;
    memcpy(gallery->mean, whitening->mean, basis.columns * sizeof(float));
    memcpy(gallery->gain, whitening->gain, basis.rows * sizeof(float));
    ncg_to_halves(gallery->basis, basis.at, basis.rows * basis.columns);
}

static ncg_matrix block_from(ncg_matrix rows, size_t first)
{
    return ncg_rows(rows, first, NCG_MIN(NCG_WHITENING_BLOCK, rows.rows - first));
}

static void multiply_by_w(const ncg_whitening *whitening, ncg_matrix block)
{
    ncg_matrix along = ncg_matrix_at(whitening->scratch, block.rows, whitening->basis.rows);
    ncg_multiply(whitening->algebra, along, block, ncg_transpose(whitening->basis));
    for (size_t row = 0; row < along.rows; row++) {
        for (size_t i = 0; i < along.columns; i++) {
            ncg_row(along, row)[i] /= 1 + whitening->gain[i];
        }
    }
    ncg_multiply_add(whitening->algebra, block, -1, along, whitening->basis);
}

void ncg_whiten(const ncg_whitening *whitening, ncg_matrix rows)
{
    for (size_t first = 0; first < rows.rows; first += NCG_WHITENING_BLOCK) {
        ncg_matrix block = block_from(rows, first);
        for (size_t row = 0; row < block.rows; row++) {
            ncg_add_scaled(ncg_row(block, row), -1, whitening->mean, block.columns);
        }
        multiply_by_w(whitening, block);
        ncg_normalise_rows(block);
    }
}

neocog_status ncg_rivals_begin(ncg_whitening *whitening, size_t count)
{
    count = NCG_MIN(count, NCG_WHITENING_BLOCK);
    whitening->rivals = ncg_matrix_take(&whitening->arena, count, whitening->basis.columns);
    whitening->weights = ncg_matrix_take(&whitening->arena, count, count);
    return whitening->arena.failed ? ncg_fail_memory(whitening->algebra->error) : NEOCOG_OK;
}

neocog_status ncg_rivals_settle(ncg_whitening *whitening, float ridge)
{
    ncg_matrix z = whitening->rivals;
    ncg_matrix gram = ncg_matrix_at(whitening->scratch, z.rows, z.rows);
    ncg_whiten(whitening, z);
    ncg_multiply(whitening->algebra, gram, z, ncg_transpose(z));
    for (size_t i = 0; i < z.rows; i++) {
        ncg_row(gram, i)[i] += ridge;
        ncg_row(whitening->weights, i)[i] = 1;
    }
    return ncg_solve(whitening->algebra, gram, whitening->weights);
}

void ncg_make_templates(const ncg_whitening *whitening, ncg_matrix rows)
{
    ncg_whiten(whitening, rows);
    size_t rivals = whitening->rivals.rows;
    for (size_t first = 0; first < rows.rows; first += NCG_WHITENING_BLOCK) {
        ncg_matrix block = block_from(rows, first);
        ncg_matrix likeness = ncg_matrix_at(whitening->scratch, block.rows, rivals);
        ncg_matrix shares = ncg_matrix_at(likeness.at + block.rows * rivals, block.rows, rivals);
        ncg_multiply(whitening->algebra, likeness, block, ncg_transpose(whitening->rivals));
        ncg_multiply(whitening->algebra, shares, likeness, whitening->weights);
        ncg_multiply_add(whitening->algebra, block, -1, shares, whitening->rivals);
        ncg_normalise_rows(block);
    }
}

void ncg_store_templates(const ncg_whitening *whitening, ncg_matrix rows, uint16_t *templates)
{
    for (size_t first = 0; first < rows.rows; first += NCG_WHITENING_BLOCK) {
        multiply_by_w(whitening, block_from(rows, first));
    }
    ncg_to_halves(templates, rows.at, rows.rows * rows.columns);
}
