/* Softmax and local response normalisation, each over one run of numbers. */
#ifndef NCG_KERNELS_GRAPH_CPU_VECTOR_NORMALISE_H
#define NCG_KERNELS_GRAPH_CPU_VECTOR_NORMALISE_H

#include "kernels/graph/cpu/vector/elementwise.h"

KERNEL void softmax(const float *x, float *y, int count)
{
    vector largest = splat(x[0]);
    int whole = count / LANES * LANES;
    for (int i = 0; i < whole; i += LANES) {
        largest = larger(largest, load(x + i));
    }
    float most = x[0];
    for (int lane = 0; lane < LANES; lane++) {
        most = NCG_MAX(most, largest[lane]);
    }
    for (int i = whole; i < count; i++) {
        most = NCG_MAX(most, x[i]);
    }
    double sum = 0;
    for (int i = 0; i < count; i += LANES) {
        store_some(y + i, exponential(load_some(x + i, count - i) - most), count - i);
        sum += sum_lanes(load_some(y + i, count - i));
    }
    for (int i = 0; i < count; i += LANES) {
        store_some(y + i, load_some(y + i, count - i) / (float)sum, count - i);
    }
}

/* Nearly every network has the power 3/4. */
INLINE vector raise_to(vector z, float power)
{
    if (power == 0.75F) {
        vector root = square_root(z);
        return root * square_root(root);
    }
    for (int lane = 0; lane < LANES; lane++) {
        z[lane] = powf(z[lane], power);
    }
    return z;
}

KERNEL void normalise(const float *x, float *y, int planes, float *squares, int size, float bias,
                      float scale, float power)
{
    for (int p = 0; p < planes; p += LANES) {
        vector value = load_some(x + p, planes - p);
        store(squares + (size - 1) / 2 + p, value * value);
    }
    for (int p = 0; p < planes; p += LANES) {
        vector sum = splat(0);
        for (int k = 0; k < size; k++) {
            sum += load(squares + p + k);
        }
        vector divisor = raise_to(multiply_add(sum, splat(scale), splat(bias)), power);
        store_some(y + p, load_some(x + p, planes - p) / divisor, planes - p);
    }
}

#endif
