/* The product at the heart of a filter, for the learners, whose weights change at every face. */
#ifndef NCG_KERNELS_NEOCOGNITRON_WINDOW_SUMS_H
#define NCG_KERNELS_NEOCOGNITRON_WINDOW_SUMS_H

#include <stddef.h>

enum { NCG_SUMS_PLANE_BLOCK = 16 };

/* sums[cell][p] = Σ_row Σ_k x[offsets[cell] + row·row_stride + k] · a[row·run + k][p]
 *
 * With x as [row][column][plane], a window is `rows` runs of window × planes values. A cell's sums
 * do not depend on which other cells are in the call. No alignment is needed. */
typedef struct {
    const float *x;
    const int *offsets; /* [cells] */
    int cells;
    int rows, run, row_stride;
    const float *a; /* [rows·run][stride] */
    int planes;     /* how many to compute: a multiple of NCG_SUMS_PLANE_BLOCK */
    int stride;     /* of `a` and `sums`: at least `planes` */
    float *sums;    /* [cells][stride] */
} ncg_windows;

/* On the calling thread, with the best instructions that this processor has. */
void ncg_window_sums(const ncg_windows *windows);

#endif
