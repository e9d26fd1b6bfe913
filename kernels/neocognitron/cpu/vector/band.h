/* ncg_band: one vector of planes at a time, so that its weights and its six rows of S-cells stay
 * in the first-level cache. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CPU_VECTOR_BAND_H
#define NCG_KERNELS_NEOCOGNITRON_CPU_VECTOR_BAND_H

enum { BAND_PAIRS = 7 };

/* One point's sums along the row, for pairs of columns. The two of a pair share four products:
 *
 *   a₀·x₀ + a₁·x₁ = (a₀ + a₁)·x₁ + a₀·(x₀ − x₁)
 *   a₀·x₁ + a₁·x₂ = (a₀ + a₁)·x₁ − a₁·(x₁ − x₂) */
INLINE void band_point(const float *x, const float *steps, const float *a, int pairs,
                       vector sums[][NCG_BAND_POINTS], int point)
{
    enum { LAST = NCG_BAND_WINDOW - 1 };
    vector common[BAND_PAIRS];
    UNROLLED (int k = LAST; k >= 0; k -= 2) {
        vector weights = load(a + (k == LAST ? k : NCG_BAND_WINDOW + k / 2) * LANES);
        UNROLLED (int i = 0; i < pairs; i++) {
            vector value = splat(x[2 * i + k + 1]);
            common[i] = k == LAST ? value * weights : multiply_add(value, weights, common[i]);
        }
    }
    UNROLLED (int second = 0; second < 2; second++) {
        vector own[BAND_PAIRS];
        UNROLLED (int k = second; k <= LAST; k += 2) {
            vector weights = load(a + k * LANES);
            UNROLLED (int i = 0; i < pairs; i++) {
                own[i] = multiply_add(splat(steps[2 * i + k]), weights,
                                      k == second ? common[i] : own[i]);
            }
        }
        UNROLLED (int i = 0; i < pairs; i++) {
            sums[2 * i + second][point] = own[i];
        }
    }
}

/* Row i is Σ pⁱ·(the sum at p), and ∞ goes to the last row alone. */
INLINE void band_column(const vector sums[NCG_BAND_POINTS], const float *bias, const float *scale,
                        vector squares[NCG_BAND_ROWS])
{
    vector y[NCG_BAND_ROWS];
    UNROLLED (int row = 0; row < NCG_BAND_ROWS; row++) {
        y[row] = splat(bias[row * NCG_BAND_STRIDE]);
    }
    y[0] += sums[0];
    y[NCG_BAND_ROWS - 1] += sums[1];
    UNROLLED (int pair = 0; pair < NCG_BAND_POINTS / 2 - 1; pair++) {
        vector even = sums[2 * pair + 2] + sums[2 * pair + 3];
        vector odd = sums[2 * pair + 2] - sums[2 * pair + 3];
        float power = 1;
        UNROLLED (int row = 0; row < NCG_BAND_ROWS; row++) {
            vector term = row % 2 ? odd : even;
            y[row] =
                pair == 0 || row == 0 ? y[row] + term : multiply_add(splat(power), term, y[row]);
            power *= NCG_BAND_POINT(pair);
        }
    }
    UNROLLED (int row = 0; row < NCG_BAND_ROWS; row++) {
        vector s = rectify(y[row]) * splat(scale[row * NCG_BAND_STRIDE]);
        squares[row] = s * s;
    }
}

INLINE void band_tile(const ncg_band *b, const float *a, int column, int pairs,
                      vector squares[][NCG_BAND_ROWS])
{
    vector sums[2 * BAND_PAIRS][NCG_BAND_POINTS];
    ROLLED (int point = 0; point < NCG_BAND_POINTS; point++) {
        int at = point * NCG_BAND_STRIDE + column;
        band_point(b->x + at, b->steps + at, a + point * NCG_BAND_WEIGHTS * LANES, pairs, sums,
                   point);
    }
    for (int i = 0; i < 2 * pairs && column + i < b->columns; i++) {
        band_column(sums[i], b->bias + column + i, b->scale + column + i, squares[column + i]);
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
    for (int i = b.vectors.first; i < b.vectors.first + b.vectors.count; i++) {
        int plane = i * LANES;
        const float *a = b.a + plane * NCG_BAND_POINTS * NCG_BAND_WEIGHTS;
        int column = 0;
        for (; column + 2 * BAND_PAIRS - 1 <= b.columns; column += 2 * BAND_PAIRS) {
            band_tile(&b, a, column, BAND_PAIRS, squares);
        }
        for (; column < b.columns; column += 2) {
            band_tile(&b, a, column, 1, squares);
        }
        band_pool(&b, squares, b.pooled + plane);
    }
}

#endif
