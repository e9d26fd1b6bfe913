/* Every kernel, for the instruction set whose file includes this. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CPU_VECTOR_TABLE_H
#define NCG_KERNELS_NEOCOGNITRON_CPU_VECTOR_TABLE_H

#include "kernels/neocognitron/cpu/vector/band.h"
#include "kernels/neocognitron/cpu/vector/blend.h"
#include "kernels/neocognitron/cpu/vector/cells.h"
#include "kernels/neocognitron/cpu/vector/dots.h"
#include "kernels/neocognitron/cpu/vector/mirrored.h"
#include "kernels/neocognitron/cpu/vector/product.h"

#define KERNEL_TABLE(title)                                                                        \
    {                                                                                              \
        .name = (title), .lanes = LANES, .product = product, .blend = blend, .dots = dots,         \
        .band = band, .mirrored = mirrored, .butterfly = butterfly, .add = add,                    \
        .respond = respond, .energy = energy, .saturate = saturate, .root = root,                  \
    }

#endif
