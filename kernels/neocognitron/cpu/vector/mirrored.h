/* ncg_mirrored: rows that share their weights are added first. Each column then gives three sums,
 * for the windows whose edge, next column or centre it is: 9 multiplications a cell for 25. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CPU_VECTOR_MIRRORED_H
#define NCG_KERNELS_NEOCOGNITRON_CPU_VECTOR_MIRRORED_H

INLINE void mirrored_column(const ncg_mirrored *m, vector d[][NCG_MIRRORED_HALF], int at,
                            vector sums[NCG_MIRRORED_HALF])
{
    vector outer = load(m->rows[0] + at) + load(m->rows[4] + at);
    vector inner = load(m->rows[1] + at) + load(m->rows[3] + at);
    vector centre = load(m->rows[2] + at);
    UNROLLED (int i = 0; i < NCG_MIRRORED_HALF; i++) {
        sums[i] = multiply_add(d[0][i], outer, multiply_add(d[1][i], inner, d[2][i] * centre));
    }
}

KERNEL void mirrored(const ncg_mirrored *given)
{
    const ncg_mirrored m = *given;
    vector d[NCG_MIRRORED_HALF][NCG_MIRRORED_HALF];
    UNROLLED (int row = 0; row < NCG_MIRRORED_HALF; row++) {
        UNROLLED (int i = 0; i < NCG_MIRRORED_HALF; i++) {
            d[row][i] = splat(m.d[row * NCG_MIRRORED_WINDOW + i]);
        }
    }
    for (int plane = 0; plane < m.pitch; plane += LANES) {
        /* The windows that have had one, two, three and four columns. */
        vector open[NCG_MIRRORED_WINDOW - 1] = {0};
        for (int cell = 1 - NCG_MIRRORED_WINDOW, column = m.start; cell < m.cells;
             cell++, column++) {
            vector sums[NCG_MIRRORED_HALF] = {0};
            if (column >= 0 && column < m.columns) {
                mirrored_column(&m, d, column * m.pitch + plane, sums);
            }
            if (cell >= 0) {
                store(m.sums + cell * m.pitch + plane, open[3] + sums[0]);
            }
            open[3] = open[2] + sums[1];
            open[2] = open[1] + sums[2];
            open[1] = open[0] + sums[1];
            open[0] = sums[0];
        }
    }
}

#endif
