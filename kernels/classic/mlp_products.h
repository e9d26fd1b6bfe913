/* A perceptron's batch as a list of matrix products, which the CPU and the GPU both run. All arrays
 * lie in one workspace of floats, and are named by their offsets in it. */
#ifndef NCG_KERNELS_CLASSIC_MLP_PRODUCTS_H
#define NCG_KERNELS_CLASSIC_MLP_PRODUCTS_H

#include "kernels/classic/mlp.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Offsets and pitches are multiples of 4. */
typedef struct {
    size_t at;
    int pitch;
    bool transposed;
} ncg_mlp_matrix;

/* C = A·B, or with `add` C + A·B, where C is m×n and A is m×k. Then C becomes f(C); or with
 * `backward` it is multiplied by f′, at the states `y` that lie as C does. */
typedef struct {
    int m, n, k;
    ncg_mlp_matrix a, b, c;
    bool add, backward;
    ncg_mlp_function function;
    size_t y;
} ncg_mlp_product;

/* A batch loads its inputs, runs the products up to `forward_end`, and sets the output's errors
 * from the loss. To learn, it runs the rest and updates the weights. The products from
 * `backward_end` on are the links' gradients, and do not depend on each other. */
typedef struct {
    size_t floats;
    size_t weights, gradients, means, squares;
    size_t past[NCG_MLP_MAX_LAYERS];   /* [memory][width][pitch], directly before the states */
    size_t states[NCG_MLP_MAX_LAYERS]; /* [steps][width][pitch] */
    size_t errors[NCG_MLP_MAX_LAYERS]; /* the same: the loss's gradient by each weighted sum */
    ncg_mlp_product *products;
    int forward_end, backward_end, count;
} ncg_mlp_program;

/* False without memory. */
bool ncg_mlp_compile(const ncg_mlp_job *job, ncg_arena *arena, ncg_mlp_program *program);

#ifdef __cplusplus
}
#endif
#endif
