/* Every loop, for the instruction set whose file includes this. */
#ifndef NCG_KERNELS_GRAPH_CPU_VECTOR_TABLE_H
#define NCG_KERNELS_GRAPH_CPU_VECTOR_TABLE_H

#include "kernels/graph/cpu/vector/elementwise.h"
#include "kernels/graph/cpu/vector/normalise.h"
#include "kernels/graph/cpu/vector/planewise.h"
#include "kernels/graph/cpu/vector/product.h"
#include "kernels/graph/cpu/vector/row_sum.h"
#include "kernels/graph/cpu/vector/spectra.h"
#include "kernels/graph/cpu/vector/winograd.h"

#define LOOP_TABLE                                                                                 \
    {                                                                                              \
        .lanes = LANES, .product = product, .planewise = planewise, .row_sum = row_sum,            \
        .row_dots = row_dots, .elementwise = elementwise, .softmax = softmax,                      \
        .normalise = normalise, .pack = pack, .spread_row = spread_row,                            \
        .transform_input = transform_input, .transform_weights = transform_weights,                \
        .multiply_points = multiply_points, .transform_output = transform_output,                  \
        .transform_tiles = transform_tiles, .largest_in_tiles = largest_in_tiles,                  \
        .least_in_tiles = least_in_tiles, .least_directly = least_directly,                        \
    }

#endif
