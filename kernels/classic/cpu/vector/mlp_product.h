/* Packing a product's B, and multiplying a block's rows of A by one panel, densely or by their
 * entries that are not zero. ../mlp_loops.h has the layout. */
#ifndef NCG_KERNELS_CLASSIC_CPU_VECTOR_MLP_PRODUCT_H
#define NCG_KERNELS_CLASSIC_CPU_VECTOR_MLP_PRODUCT_H

#include "kernels/classic/cpu/mlp_loops.h"
#include "kernels/classic/cpu/vector/target.h"
#include "kernels/vector/tile.h"

enum { CELLS = TILE_SUMS / TILE_VECTORS, DENSE_WIDTH = TILE_VECTORS * LANES, MAX_DEPTH = 256 };
enum { TERM_GROUP = 6 };
/* Eight sums keep two pipelines busy for the four cycles that each takes. */
enum { SPARSE_VECTORS = 8, SPARSE_WIDTH = SPARSE_VECTORS * LANES, PANEL_FLOATS = 6144 };

/* Into the second cache. */
INLINE void prefetch(const float *from, int count)
{
    for (int i = 0; i < count; i += NCG_MAX_LANES) {
        __builtin_prefetch(from + i, 0, 2);
    }
}

static void shape(ncg_mlp_packed *packed)
{
    int k = NCG_MAX(packed->product->k, 1);
    packed->sparse &= packed->product->n >= SPARSE_WIDTH;
    packed->width = packed->sparse ? SPARSE_WIDTH : DENSE_WIDTH;
    packed->width = NCG_MIN(packed->width, ncg_round_up(packed->product->n, LANES));
    int most = NCG_MIN(PANEL_FLOATS / packed->width, MAX_DEPTH);
    int parts = (k + most - 1) / most;
    packed->depth = (k + parts - 1) / parts;
}

/* The panels lie [part of k][panel][k][width], so that a block reads them in order. */
INLINE float *panel_at(const ncg_mlp_packed *packed, int first_k, int depth, int first_column)
{
    size_t columns = (size_t)ncg_round_up(packed->product->n, packed->width);
    return packed->panels + first_k * columns + (size_t)first_column * depth;
}

KERNEL void pack(const ncg_mlp_packed *packed, int first_k)
{
    const ncg_mlp_product *product = packed->product;
    const float *b = packed->workspace + product->b.at;
    size_t pitch = (size_t)product->b.pitch;
    int width = packed->width;
    int depth = NCG_MIN(packed->depth, product->k - first_k);
    for (int k = 0; !product->b.transposed && k < depth; k++) {
        const float *from = b + (first_k + k) * pitch;
        for (int first = 0; first < product->n; first += width) {
            float *to = panel_at(packed, first_k, depth, first) + k * width;
            for (int j = 0; j < NCG_MIN(width, product->n - first); j += LANES) {
                store(to + j, load_some(from + first + j, product->n - first - j));
            }
        }
    }
    for (int j = 0; product->b.transposed && j < product->n; j++) {
        const float *from = b + j * pitch + first_k;
        float *to = panel_at(packed, first_k, depth, j - j % width) + j % width;
        prefetch(from + NCG_MIN(4, product->n - 1 - j) * pitch, depth);
        for (int k = 0; k < depth; k++) {
            to[k * width] = from[k];
        }
    }
}

/* A block's rows of A for one part of k, a panel, and where their product goes. */
typedef struct {
    const float *a, *panel;
    float *c;
    size_t a_pitch, c_pitch;
    int rows, columns, depth;
    bool add;
} part;

INLINE void dense_tiles(part self, int panel_width, int vectors)
{
    for (int first = 0; first < self.rows; first += CELLS) {
        vector sums[CELLS][TILE_VECTORS];
        const float *x[CELLS];
        float *c[CELLS];
        /* Past the last row, a tile does that row again. */
        UNROLLED (int i = 0; i < CELLS; i++) {
            x[i] = self.a + NCG_MIN(first + i, self.rows - 1) * self.a_pitch;
            c[i] = self.c + NCG_MIN(first + i, self.rows - 1) * self.c_pitch;
            UNROLLED (int v = 0; v < vectors; v++) {
                int count = v < vectors - 1 ? LANES : self.columns - v * LANES;
                sums[i][v] = self.add ? load_some(c[i] + v * LANES, count) : splat(0);
            }
        }
        const float *row = self.panel;
        for (ptrdiff_t k = 0; k < self.depth; k++, row += panel_width) {
            tile_step(sums, x, k, row, CELLS, vectors);
        }
        UNROLLED (int i = 0; i < CELLS; i++) {
            UNROLLED (int v = 0; v < vectors; v++) {
                int count = v < vectors - 1 ? LANES : self.columns - v * LANES;
                store_some(c[i] + v * LANES, sums[i][v], count);
            }
        }
    }
}

KERNEL void dense_part(const part *self, int panel_width)
{
    int vectors = (self->columns + LANES - 1) / LANES;
    UNROLLED (int v = 1; v <= TILE_VECTORS; v++) {
        if (v == vectors) {
            dense_tiles(*self, panel_width, v);
        }
    }
}

/* The entries of A that are not zero, row after row. */
typedef struct {
    int ends[NCG_MLP_BLOCK_ROWS];
    struct term {
        union {
            uint32_t bits;
            float value;
        };
        int32_t place; /* of its row in a panel */
    } terms[NCG_MLP_BLOCK_ROWS * PANEL_FLOATS / SPARSE_WIDTH + 1];
} sparse_rows;

_Static_assert(sizeof(sparse_rows) <= NCG_MLP_SCRATCH_BYTES, "scratch memory is too small");

/* Appends those of `group` entries that are not zero. All are loaded first, since a load may have
 * to wait for the address of any store before it. */
INLINE struct term *append_terms(const float *from, size_t step, int group, int k, struct term *end)
{
    uint32_t bits[TERM_GROUP];
    UNROLLED (int i = 0; i < group; i++) {
        memcpy(&bits[i], from + (k + i) * step, sizeof *bits);
    }
    UNROLLED (int i = 0; i < group; i++) {
        *end = (struct term){{bits[i]}, (k + i) * SPARSE_WIDTH};
        end += bits[i] << 1 != 0;
    }
    return end;
}

KERNEL void compress(const float *a, size_t row_step, size_t k_step, int rows, int depth,
                     sparse_rows *sparse)
{
    struct term *end = sparse->terms;
    for (int i = 0; i < rows; i++, a += row_step) {
        int k = 0;
        for (; k + TERM_GROUP <= depth; k += TERM_GROUP) {
            end = append_terms(a, k_step, TERM_GROUP, k, end);
        }
        for (; k < depth; k++) {
            end = append_terms(a, k_step, 1, k, end);
        }
        sparse->ends[i] = (int)(end - sparse->terms);
    }
}

INLINE void sparse_tiles(part self, const sparse_rows *sparse, int columns, int vectors)
{
    const struct term *term = sparse->terms;
    for (int i = 0; i < self.rows; i++, self.c += self.c_pitch) {
        vector sums[SPARSE_VECTORS];
        prefetch(self.c + NCG_MIN(2, self.rows - 1 - i) * self.c_pitch, columns);
        prefetch(self.panel + self.depth * SPARSE_WIDTH + i * SPARSE_WIDTH,
                 i < self.depth ? SPARSE_WIDTH : 0);

        UNROLLED (int v = 0; v < vectors; v++) {
            int count = columns - v * LANES;
            sums[v] = self.add && count > 0 ? load_some(self.c + v * LANES, count) : splat(0);
        }
        for (const struct term *end = sparse->terms + sparse->ends[i]; term < end; term++) {
            const float *row = self.panel + term->place;
            __asm__("" : "+r"(row)); /* an indexed address would cost Intel a second operation */

            UNROLLED (int v = 0; v < vectors; v++) {
                sums[v] = multiply_add(splat(term->value), load(row + v * LANES), sums[v]);
            }
        }
        UNROLLED (int v = 0; v < vectors; v++) {
            if (columns > v * LANES) {
                store_some(self.c + v * LANES, sums[v], columns - v * LANES);
            }
        }
    }
}

KERNEL void sparse_part(const part *self, const sparse_rows *sparse)
{
    if (self->columns == SPARSE_WIDTH) {
        sparse_tiles(*self, sparse, SPARSE_WIDTH, SPARSE_VECTORS);
    } else if (self->columns <= 3 * LANES) {
        sparse_tiles(*self, sparse, self->columns, 3);
    } else {
        sparse_tiles(*self, sparse, self->columns, SPARSE_VECTORS);
    }
}

#endif
