/* The perceptron's inner loops. A product's B is first packed into panels, [k][width] each, of
 * which `depth` rows fill most of the nearest cache. Blocks of C then go through the panels.
 *
 * Much of A is often zero: a picture's background, and a rectified layer's states and errors. Then
 * each row of A is gone through by its other entries alone. Every sum adds its terms in the order
 * of k either way, so the two ways give the same bits, on any number of threads. */
#ifndef NCG_KERNELS_CLASSIC_CPU_MLP_LOOPS_H
#define NCG_KERNELS_CLASSIC_CPU_MLP_LOOPS_H

#include "kernels/classic/cpu/loops.h"
#include "kernels/classic/mlp_products.h"

/* A block has at most so many rows, and needs so many bytes of scratch memory. */
enum { NCG_MLP_BLOCK_ROWS = 132, NCG_MLP_SCRATCH_BYTES = 256 << 10 };

typedef struct {
    const ncg_mlp_product *product;
    float *workspace, *panels;
    bool sparse;
    int width, depth;
} ncg_mlp_packed;

typedef struct {
    int first_row, rows, first_panel, panels;
} ncg_mlp_block;

typedef struct {
    /* Sets `width` and `depth`. */
    void (*shape)(ncg_mlp_packed *packed);
    void (*pack)(const ncg_mlp_packed *packed, int first_k);
    void (*multiply)(const ncg_mlp_packed *packed, ncg_mlp_block block, void *scratch);
    void (*load_row)(const ncg_mlp_job *job, int32_t row, int32_t next_row, float *state);
    void (*update)(const ncg_mlp_job *job, const ncg_mlp_program *program, float *workspace,
                   float step, size_t first, size_t end);
} ncg_mlp_loops;

NCG_DECLARE_LOOPS(ncg_mlp_loops, ncg_mlp_loops);

#endif
