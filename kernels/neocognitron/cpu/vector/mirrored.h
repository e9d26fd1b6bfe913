/* One row of a 5×5 pool whose weights are the same when mirrored either way; see ncg_mirrored in
 * isa.h. Cells lie as [column][plane], and it takes one vector of planes at a time along the
 * row.
 *
 * Rows that have the same weights are added first. Each column then gives three sums: one for
 * the windows of which it is an edge, one for those where it is next to the edge, and one for
 * that of which it is the centre. That is 9 multiplications for a cell in place of 25. */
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
