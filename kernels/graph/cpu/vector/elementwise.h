/* ncg_elementwise, and the functions of activation.h on vectors. */
#ifndef NCG_KERNELS_GRAPH_CPU_VECTOR_ELEMENTWISE_H
#define NCG_KERNELS_GRAPH_CPU_VECTOR_ELEMENTWISE_H

#include "kernels/graph/cpu/vector/sink.h"
#include "kernels/vector/exponential.h"

KERNEL vector activate_lanes(const ncg_activation *f, vector z)
{
    for (int lane = 0; lane < LANES; lane++) {
        z[lane] = ncg_activate(*f, z[lane]);
    }
    return z;
}

KERNEL vector gather_apart(const float *from, ptrdiff_t stride, int count)
{
    return gather(from, stride, count);
}

/* A case of a switch that sets each z[v]. */
#define EACH_VECTOR(label, value)                                                                  \
    label:                                                                                         \
    UNROLLED (int v = 0; v < vectors; v++) {                                                       \
        z[v] = (value);                                                                            \
    }                                                                                              \
    break

INLINE void activate(const ncg_activation *f, vector *z, int vectors)
{
    switch (f->function) {
        EACH_VECTOR(case NCG_CLIP, clip(z[v], splat(f->alpha), splat(f->beta)));
        EACH_VECTOR(case NCG_LEAKY, choose(z[v] < 0, z[v] * f->alpha, z[v]));
        EACH_VECTOR(case NCG_SIGMOID, 1 / (1 + exponential(-z[v])));
        EACH_VECTOR(case NCG_TANH, hyperbolic_tangent(z[v]));
        EACH_VECTOR(case NCG_HARD_SIGMOID, clip(z[v] * f->alpha + f->beta, splat(0), splat(1)));
        EACH_VECTOR(case NCG_HARD_SWISH,
                    z[v] * clip(z[v] * f->alpha + f->beta, splat(0), splat(1)));
        EACH_VECTOR(case NCG_ABS, (vector)((integers)z[v] & INT32_MAX));
        EACH_VECTOR(case NCG_SQRT, square_root(z[v]));
        EACH_VECTOR(default, activate_lanes(f, z[v]));
    }
}

INLINE void combine(ncg_arithmetic arithmetic, vector *z, const vector *other, int vectors)
{
    switch (arithmetic) {
        EACH_VECTOR(case NCG_ADD, z[v] + other[v]);
        EACH_VECTOR(case NCG_SUBTRACT, z[v] - other[v]);
        EACH_VECTOR(case NCG_MULTIPLY, z[v] * other[v]);
        EACH_VECTOR(case NCG_DIVIDE, z[v] / other[v]);
        EACH_VECTOR(case NCG_LARGER, larger(z[v], other[v]));
        EACH_VECTOR(case NCG_PRELU, choose(z[v] < 0, z[v] * other[v], z[v]));
    }
}

/* These work on several vectors for each choice that they make. The last has `count` lanes. */
enum { BUNCH = 4 };

INLINE void fetch(const ncg_operand *operand, int row, int column, vector *z, int vectors,
                  int count)
{
    ptrdiff_t stride = operand->column_stride;
    const float *at = operand->at + row * operand->row_stride + column * stride;
    if (stride == 1) {
        UNROLLED (int v = 0; v < vectors; v++) {
            z[v] = load_some(at + v * LANES, count);
        }
        return;
    }
    UNROLLED (int v = 0; v < vectors; v++) {
        z[v] = stride == 0 ? splat(*at) : gather_apart(at + v * LANES * stride, stride, count);
    }
}

INLINE void elementwise_bunch(const ncg_elementwise *e, int row, int column, int vectors, int count)
{
    vector z[BUNCH];
    vector other[BUNCH];
    fetch(&e->a, row, column, z, vectors, count);
    if (e->b.at) {
        fetch(&e->b, row, column, other, vectors, count);
        combine(e->arithmetic, z, other, vectors);
    }
    if (e->c.at) {
        fetch(&e->c, row, column, other, vectors, count);
        combine(NCG_ADD, z, other, vectors);
    }
    if (e->activation.function != NCG_IDENTITY) {
        activate(&e->activation, z, vectors);
    }
    UNROLLED (int v = 0; v < vectors; v++) {
        store_some(e->y + row * e->pitch + column + v * LANES, z[v], count);
    }
}

KERNEL void copy_rows(const ncg_elementwise *e)
{
    int columns = e->columns;
    for (int row = 0; row < e->rows; row++) {
        const float *from = e->a.at + row * e->a.row_stride;
        float *to = e->y + row * e->pitch;
        if (columns < LANES) {
            store_first(to, load_first(from, columns), columns);
            continue;
        }
        for (int column = 0; column < columns - LANES; column += LANES) {
            vector z = load(from + column);
            IN_REGISTER(to); /* which also keeps it from becoming a call to memcpy */
            store(to + column, z);
        }
        store(to + columns - LANES, load(from + columns - LANES));
    }
}

KERNEL void elementwise(const ncg_elementwise *e)
{
    if (!e->b.at && !e->c.at && e->activation.function == NCG_IDENTITY && e->a.column_stride == 1) {
        copy_rows(e);
        return;
    }
    for (int row = 0; row < e->rows; row++) {
        int column = 0;
        for (; column + BUNCH * LANES <= e->columns; column += BUNCH * LANES) {
            elementwise_bunch(e, row, column, BUNCH, LANES);
        }
        for (; column < e->columns; column += LANES) {
            elementwise_bunch(e, row, column, 1, e->columns - column);
        }
    }
}

#endif
