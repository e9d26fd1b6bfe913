/* ncg_elementwise, and the functions of activation.h on vectors. */
#ifndef NCG_KERNELS_GRAPH_CPU_VECTOR_ELEMENTWISE_H
#define NCG_KERNELS_GRAPH_CPU_VECTOR_ELEMENTWISE_H

#include "kernels/graph/cpu/vector/sink.h"

/* eᶻ = power·(1 + rest), where `power` is a power of two. Kept apart, they also give eᶻ − 1 without
 * cancellation. Below e⁻⁸⁷·⁷ the power is 0, and above e⁸⁸ it grows no more. */
typedef struct {
    vector power, rest;
} exponential_parts;

INLINE exponential_parts split_exponential(vector z)
{
    z = clip(z, splat(-88), splat(88));
    /* Adding this rounds to a whole number n, and leaves n + 127 in the lowest bits. */
    const vector rounder = splat(0x1.8p23F + 127);
    vector shifted = multiply_add(z, splat(1.44269504F), rounder);
    vector n = shifted - rounder;
    /* r = z − n·ln 2, with ln 2 in two parts; then Taylor's series for eʳ − 1. */
    vector r = multiply_add(n, splat(-0.693145752F), z);
    r = multiply_add(n, splat(-1.42860682e-6F), r);
    vector series = splat(1.0F / 5040);
    const float terms[] = {1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1};
    UNROLLED (size_t i = 0; i < NCG_COUNT(terms); i++) {
        series = multiply_add(series, r, splat(terms[i]));
    }
    return (exponential_parts){(vector)(((integers)shifted & 0xff) << 23), series * r};
}

INLINE vector exponential(vector z)
{
    exponential_parts e = split_exponential(z);
    return multiply_add(e.power, e.rest, e.power);
}

INLINE vector hyperbolic_tangent(vector z)
{
    exponential_parts e = split_exponential(smaller(splat(40), z + z));
    vector less_one = multiply_add(e.power, e.rest, e.power - 1);
    return less_one / (less_one + 2);
}

KERNEL vector activate_lanes(ncg_activation f, vector z)
{
    for (int lane = 0; lane < LANES; lane++) {
        z[lane] = ncg_activate(f, z[lane]);
    }
    return z;
}

INLINE vector activate(ncg_activation f, vector z)
{
    switch (f.function) {
    case NCG_IDENTITY:
        return z;
    case NCG_CLIP:
        return clip(z, splat(f.alpha), splat(f.beta));
    case NCG_LEAKY:
        return choose(z < 0, z * f.alpha, z);
    case NCG_SIGMOID:
        return 1 / (1 + exponential(-z));
    case NCG_TANH:
        return hyperbolic_tangent(z);
    case NCG_HARD_SIGMOID:
        return clip(z * f.alpha + f.beta, splat(0), splat(1));
    case NCG_HARD_SWISH:
        return z * clip(z * f.alpha + f.beta, splat(0), splat(1));
    case NCG_ABS:
        return (vector)((integers)z & INT32_MAX);
    case NCG_SQRT:
        return square_root(z);
    default:
        return activate_lanes(f, z);
    }
}

INLINE vector combine(ncg_arithmetic arithmetic, vector a, vector b)
{
    switch (arithmetic) {
    case NCG_ADD:
        return a + b;
    case NCG_SUBTRACT:
        return a - b;
    case NCG_MULTIPLY:
        return a * b;
    case NCG_DIVIDE:
        return a / b;
    case NCG_LARGER:
        return larger(a, b);
    default:
        return choose(a < 0, a * b, a);
    }
}

INLINE vector fetch(const ncg_operand *operand, int row, int column, int count)
{
    const float *at = operand->at + row * operand->row_stride;
    if (operand->column_stride == 1) {
        return load_some(at + column, count);
    }
    if (operand->column_stride == 0) {
        return splat(*at);
    }
    return gather(at + column * operand->column_stride, operand->column_stride, count);
}

INLINE void elementwise_vector(const ncg_elementwise *e, int row, int column, int count)
{
    vector z = fetch(&e->a, row, column, count);
    if (e->b.at) {
        z = combine(e->arithmetic, z, fetch(&e->b, row, column, count));
    }
    if (e->c.at) {
        z += fetch(&e->c, row, column, count);
    }
    store_some(e->y + row * e->pitch + column, activate(e->activation, z), count);
}

KERNEL void elementwise(const ncg_elementwise *given)
{
    const ncg_elementwise e = *given; /* a copy, which no store can change */
    bool copies =
        !e.b.at && !e.c.at && e.activation.function == NCG_IDENTITY && e.a.column_stride == 1;
    for (int row = 0; row < e.rows; row++) {
        if (copies && e.columns >= 8 * LANES) {
            memmove(e.y + row * e.pitch, e.a.at + row * e.a.row_stride, e.columns * sizeof *e.y);
            continue;
        }
        int column = 0;
        for (; column + LANES <= e.columns; column += LANES) {
            elementwise_vector(&e, row, column, LANES);
        }
        if (column < e.columns) {
            elementwise_vector(&e, row, column, e.columns - column);
        }
    }
}

#endif
