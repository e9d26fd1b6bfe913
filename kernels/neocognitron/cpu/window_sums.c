#include "kernels/neocognitron/window_sums.h"

#include "kernels/neocognitron/cpu/isa.h"

/* From this length on, a row of weights is worth keeping in the cache for all the cells. */
enum { LONG_RUN = 64 };

void ncg_window_sums(const ncg_windows *windows)
{
    const ncg_cpu_isa *isa = ncg_cpu_isa_find(NCG_ISA_AUTO);
    ncg_product product = {
        .offsets = windows->offsets,
        .cells = windows->cells,
        .rows = windows->run < LONG_RUN ? windows->rows : 1,
        .run = windows->run,
        .row_stride = windows->row_stride,
        .width = windows->planes,
        .a_stride = windows->stride,
        .sums = windows->sums,
        .sums_stride = windows->stride,
    };
    for (int row = 0; row < windows->rows; row += product.rows) {
        product.x = windows->x + (ptrdiff_t)row * windows->row_stride;
        product.a = windows->a + (size_t)row * windows->run * windows->stride;
        product.add = row > 0;
        isa->product(&product);
    }
}
