/* Every kernel, for the instruction set whose file includes this. */
#ifndef NCG_KERNELS_CPU_VECTOR_TABLE_H
#define NCG_KERNELS_CPU_VECTOR_TABLE_H

#include "kernels/cpu/vector/band.h"
#include "kernels/cpu/vector/blend.h"
#include "kernels/cpu/vector/cells.h"
#include "kernels/cpu/vector/dots.h"
#include "kernels/cpu/vector/mirrored.h"
#include "kernels/cpu/vector/product.h"

#define KERNEL_TABLE(title)                                                                        \
    {                                                                                              \
        .name = (title), .lanes = LANES, .product = product, .blend = blend, .dots = dots,         \
        .band = band, .mirrored = mirrored, .butterfly = butterfly, .add = add,                    \
        .respond = respond, .energy = energy, .saturate = saturate, .root = root,                  \
    }

#endif
