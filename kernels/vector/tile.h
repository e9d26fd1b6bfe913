/* The heart of every matrix product: a tile of sums, cells × vectors of planes, that stays in
 * registers. */
#ifndef NCG_KERNELS_VECTOR_TILE_H
#define NCG_KERNELS_VECTOR_TILE_H

enum { TILE_CELLS = 8, TILE_VECTORS = REGISTERS == 32 ? 4 : 3, TILE_SUMS = REGISTERS * 3 / 4 };

/* Loads a row of weights, and adds its product with each cell's value x[cell][k]. */
INLINE void tile_step(vector sums[][TILE_VECTORS], const float *const *x, ptrdiff_t k,
                      const float *row, int cells, int vectors)
{
    vector weights[TILE_VECTORS];
    UNROLLED (int v = 0; v < vectors; v++) {
        weights[v] = load(row + v * LANES);
    }
    UNROLLED (int c = 0; c < cells; c++) {
        vector value = splat(x[c][k]);
        UNROLLED (int v = 0; v < vectors; v++) {
            sums[c][v] = multiply_add(value, weights[v], sums[c][v]);
        }
    }
}

#endif
