/* ncg_band: one vector of planes at a time, so that its weights and its four rows of S-cells stay
 * in the first-level cache. */
#ifndef NCG_KERNELS_CPU_VECTOR_BAND_H
#define NCG_KERNELS_CPU_VECTOR_BAND_H

enum { BAND_COLUMNS = 4 };

/* Adds one point's sums along the row, in which neighbouring columns share their values. */
INLINE void band_point(vector sums[BAND_COLUMNS], const float *x, const float *a, int point,
                       int columns, bool fresh)
{
    x += point * NCG_BAND_STRIDE;
    a += point * NCG_BAND_WINDOW * LANES;
    UNROLLED (int k = 0; k < NCG_BAND_WINDOW; k++) {
        vector weights = load(a + k * LANES);
        UNROLLED (int c = 0; c < columns; c++) {
            vector value = splat(x[c + k]);
            sums[c] = fresh && k == 0 ? value * weights : multiply_add(value, weights, sums[c]);
        }
    }
}

/* Row i is Σ pⁱ·(the sums at p), and ∞ goes to the last row alone. */
INLINE void band_tile(const ncg_band *b, const float *a, int column, int columns,
                      vector squares[][NCG_BAND_ROWS])
{
    const float *x = b->x + column;
    vector y[NCG_BAND_ROWS][BAND_COLUMNS];
    UNROLLED (int row = 0; row < NCG_BAND_ROWS; row++) {
        UNROLLED (int c = 0; c < columns; c++) {
            y[row][c] = splat(b->bias[row * NCG_BAND_STRIDE + column + c]);
        }
    }
    band_point(y[0], x, a, 0, columns, false);
    band_point(y[NCG_BAND_ROWS - 1], x, a, 1, columns, false);
    UNROLLED (int pair = 0; pair < NCG_BAND_POINTS / 2 - 1; pair++) {
        const float p = NCG_BAND_POINT(pair);
        vector plus[BAND_COLUMNS];
        vector minus[BAND_COLUMNS];
        band_point(plus, x, a, 2 * pair + 2, columns, true);
        band_point(minus, x, a, 2 * pair + 3, columns, true);
        UNROLLED (int c = 0; c < columns; c++) {
            vector even = plus[c] + minus[c];
            vector odd = plus[c] - minus[c];
            y[0][c] += even;
            y[1][c] = multiply_add(splat(p), odd, y[1][c]);
            y[2][c] = multiply_add(splat(p * p), even, y[2][c]);
            y[3][c] = multiply_add(splat(p * p * p), odd, y[3][c]);
        }
    }
    const float *scale = b->scale + column;
    UNROLLED (int c = 0; c < columns; c++) {
        UNROLLED (int row = 0; row < NCG_BAND_ROWS; row++) {
            vector s = rectify(y[row][c]) * splat(scale[row * NCG_BAND_STRIDE + c]);
            squares[column + c][row] = s * s;
        }
    }
}

INLINE void band_pool(const ncg_band *b, vector squares[][NCG_BAND_ROWS], float *pooled)
{
    for (int i = 0; i < b->pooled_columns; i++) {
        vector sums[NCG_BAND_ROWS] = {0};
        for (int tap = 0; tap < b->reach[i].count; tap++) {
            vector weight = splat(b->taps[i][tap]);
            UNROLLED (int row = 0; row < NCG_BAND_ROWS; row++) {
                sums[row] = multiply_add(weight, squares[b->reach[i].first + tap][row], sums[row]);
            }
        }
        UNROLLED (int row = 0; row < NCG_BAND_ROWS; row++) {
            store(pooled + (row * b->pooled_columns + i) * b->pitch, sums[row]);
        }
    }
}

KERNEL void band(const ncg_band *given)
{
    const ncg_band b = *given;
    vector squares[NCG_MAX_SIDE][NCG_BAND_ROWS];
    for (int plane = 0; plane < b.pitch; plane += LANES) {
        const float *a = b.a + plane * NCG_BAND_POINTS * NCG_BAND_WINDOW;
        int column = 0;
        for (; column + BAND_COLUMNS <= b.columns; column += BAND_COLUMNS) {
            band_tile(&b, opaque(a), column, BAND_COLUMNS, squares);
        }
        for (; column < b.columns; column++) {
            band_tile(&b, opaque(a), column, 1, squares);
        }
        band_pool(&b, squares, b.pooled + plane);
    }
}

#endif
